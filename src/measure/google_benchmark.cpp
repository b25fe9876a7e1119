#include "measure/google_benchmark.hpp"

#include <benchmark/benchmark.h>

#include <array>
#include <sstream>

#include "core/diagnostic.hpp"
#include "core/text.hpp"

namespace kapbench {
namespace {

/// Keeps the repetitions' times by benchmark, and prints nothing.
class Collector : public benchmark::BenchmarkReporter {
 public:
  explicit Collector(std::size_t benchmarks) : samples(benchmarks) {
    SetOutputStream(&messages);
    SetErrorStream(&messages);
  }

  bool ReportContext(const Context& /*context*/) override { return true; }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.run_type != Run::RT_Iteration || run.real_accumulated_time <= 0) continue;
      samples.at(static_cast<std::size_t>(run.family_index)).push_back(run.real_accumulated_time);
    }
  }

  std::vector<std::vector<double>> samples;
  std::ostringstream messages;
};

/// The library also takes its flags from BENCHMARK_* variables, which may be set for another program.
bool set_flags() {
  static std::array<std::string, 6> flags{"kapbench",
                                          "--benchmark_enable_random_interleaving=true",
                                          "--benchmark_list_tests=false",
                                          "--benchmark_out=",
                                          "--benchmark_report_aggregates_only=false",
                                          "--benchmark_display_aggregates_only=false"};
  std::vector<char*> arguments;
  arguments.reserve(flags.size());
  for (std::string& flag : flags) arguments.push_back(flag.data());
  int count = static_cast<int>(arguments.size());
  arguments.push_back(nullptr);
  benchmark::Initialize(&count, arguments.data());
  return true;
}

void run_registered(Collector& collector, const std::string& filter) {
  [[maybe_unused]] static const bool once = set_flags();
  benchmark::RunSpecifiedBenchmarks(&collector, filter);
  benchmark::ClearRegisteredBenchmarks();
}

}  // namespace

std::vector<bool> filter_names(const std::vector<std::string>& names, const std::string& filter) {
  std::vector<bool> selected(names.size());
  for (std::size_t at = 0; at < names.size(); ++at) {
    benchmark::RegisterBenchmark(names[at].c_str(), [&selected, at](benchmark::State& state) {
      selected[at] = true;
      state.SkipWithError("only selected");
    });
  }
  Collector collector(names.size());
  run_registered(collector, filter);
  if (collector.messages.str().starts_with("Could not compile")) {
    throw InputError({Diagnostic{{"--filter"}, "'" + printable(filter) + "' is not a regular expression"}});
  }
  return selected;
}

std::vector<std::vector<double>> run_interleaved(const std::vector<TakeSample>& benchmarks, int repetitions) {
  for (const TakeSample& take_sample : benchmarks) {
    const auto body = [&take_sample](benchmark::State& state) {
      while (state.KeepRunning()) state.SetIterationTime(take_sample());
    };
    // A fixed count, since with manual time the library's own calibration has no wall-clock bound.
    benchmark::RegisterBenchmark("sample", body)->UseManualTime()->Iterations(1)->Repetitions(repetitions);
  }
  Collector collector(benchmarks.size());
  run_registered(collector, "all");
  return std::move(collector.samples);
}

}  // namespace kapbench
