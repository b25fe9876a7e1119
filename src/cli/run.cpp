#include "run/run.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <iostream>
#include <random>

#include "backends/runtime.hpp"
#include "batch/signals.hpp"
#include "cli/backend_choice.hpp"
#include "cli/benchmark_output.hpp"
#include "cli/build_facts.hpp"
#include "cli/claims_gate.hpp"
#include "cli/command.hpp"
#include "cli/run_output.hpp"
#include "core/files.hpp"
#include "core/installation.hpp"
#include "core/text.hpp"
#include "experiment/quantity.hpp"
#include "present/summary.hpp"
#include "results/file/result_file.hpp"
#include "results/judge/analysis.hpp"

namespace kapbench::cli {
namespace {

namespace fs = std::filesystem;

/// A file of that name, or else the shipped config.
std::string find_experiment(const std::string& name) {
  std::error_code ignored;
  if (fs::exists(name, ignored) && !fs::is_directory(name, ignored)) return name;
  const fs::path configs = shared_files() / "configs";
  for (const fs::path& shipped : {configs / (name + ".yaml"), configs / name}) {
    if (fs::is_regular_file(shipped, ignored)) return fs::canonical(shipped).string();
  }
  if (name.find_first_of("./") != std::string::npos || fs::exists(name, ignored)) return name;
  throw InputError(fmt::format("'{}' is neither a file nor a shipped config; {}", printable(name),
                               suggest_name(name, shipped_configs())));
}

/// Nothing if the option is not given.
template <class Parse>
auto parsed_option(const Arguments& arguments, const char* option, const Parse& parse) {
  try {
    return arguments.has(option) ? std::optional(parse(arguments.value(option))) : std::nullopt;
  } catch (const std::invalid_argument& error) {
    throw InputError({Diagnostic{{option}, error.what()}});
  }
}

std::uint64_t parse_seed(std::string_view text) {
  const Index seed = parse_integer(text);
  if (seed < 0) throw std::invalid_argument("a seed is 0 or more");
  return static_cast<std::uint64_t>(seed);
}

std::optional<int> chosen_device(const Arguments& arguments) {
  if (!arguments.has("--device")) return std::nullopt;
  const std::string text = arguments.value("--device");
  int number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error == std::errc() && end == text.data() + text.size() && number >= 0) return number;
  throw InputError(
      {Diagnostic{{"--device"}, "'" + printable(text) + "' is not a GPU's number, counted from 0"}});
}

RunOptions run_options(const Arguments& arguments) {
  RunOptions options{.filter = arguments.value("--filter"),
                     .profile = arguments.has("--profile"),
                     .dry = arguments.has("--dry-run"),
                     .counters = arguments.has("--counters")};
  if (options.profile && options.counters)
    throw InputError("--profile leaves the counters to a profiler, so --counters cannot have them");
  options.seed = parsed_option(arguments, "--seed", parse_seed).value_or(std::random_device()());
  options.step_timeout = parsed_option(arguments, "--timeout", parse_seconds);
  if (arguments.has("--shard")) options.shard = parse_shard(arguments.value("--shard"), process_environment);
  return options;
}

void warn_of_unused_gpu(const std::string& warning) {
  if (warning.empty()) return;
  const bool colour = terminal_style(STDERR_FILENO).colour;
  std::cerr << fmt::format("\n{}kapbench: WARNING: {}{}\n\n", colour ? "\x1b[1;33m" : "", warning,
                           colour ? "\x1b[0m" : "");
}

void warn_if_not_kept(const RunOutput& output) {
  if (output.why_not_kept.empty()) return;
  std::cerr << fmt::format(
      "kapbench: warning: the result is not saved in a file: {}. Give --out, or set XDG_STATE_HOME.\n",
      output.why_not_kept);
}

/// Sends the result to the stream of `--out`, and the tables to standard output. False if either is lost.
bool send_to_streams(const Result& result, const Analysis& analysis, const RunOutput& output,
                     const Arguments& arguments, const std::function<std::string()>& stop_cause) {
  bool is_sent = false;
  try {
    if (!output.stream.empty()) write_result(result, output.stream);
    is_sent = true;
    if (is_standard_output(output.stream)) return true;
    replace_file("-", [&](std::ostream& out) { print_result(out, analysis, arguments); });
    return true;
  } catch (const OutputError& error) {
    const bool is_stopped = !stop_cause().empty();
    if (is_sent && is_stopped) return true;  // nobody wants the rest of the tables, as under `| head`
    std::cerr << fmt::format("kapbench: error: {}\n", error.what());
    // A run that was stopped ends as such, if what it has is safe.
    return is_stopped && analysis.is_partial() && !output.file.path.empty();
  }
}

/// The last lines of the run, and its exit status.
ExitStatus conclude(const Outcome& outcome, const RunOutput& output) {
  const Result& result = outcome.result;
  const fs::path& out = output.file.path;
  const std::string left = fmt::format("{} of {} cases are not finished", result.pending.size(),
                                       result.pending.size() + result.cases.size());
  const std::string advice = out.empty() ? "with --out FILE, a run can be resumed."
                                         : "--resume goes on from here:\n  " + output.resume_command;
  warn_if_not_kept(output);
  if (!outcome.write_error.empty()) {
    std::cerr << fmt::format("kapbench: error: {}\nEarlier results are whole; once there is room, {}\n",
                             outcome.write_error, advice);
    return cannot_write;
  }
  if (outcome.kept == Outcome::Kept::in_the_journal) {
    std::cerr << fmt::format("{} stays as it was until this run is complete. The partial result is in {}\n",
                             printable(out.string()), printable(journal_path(out).string()));
  } else if (!out.empty()) {
    std::cerr << fmt::format("The {}result is in {}\n", result.pending.empty() ? "" : "partial ",
                             printable(out.string()));
  }
  if (!outcome.breakdown.empty()) {
    std::cerr << fmt::format("kapbench: error: {}. {}; {}\n", printable(outcome.breakdown), left, advice);
    return failed;
  }
  if (!result.pending.empty()) {
    std::cerr << fmt::format("Stopped by {}. {}; {}\n", outcome.stopped_by, left, advice);
    return partial;
  }
  return has_failed_case(result) ? failed : done;
}

/// Of a dry run, or of one that ended before its device was open.
ExitStatus conclude_without_result(const Outcome& outcome) {
  if (!outcome.breakdown.empty()) throw std::runtime_error(outcome.breakdown);
  std::cout << outcome.listing;
  if (outcome.stopped_by.empty()) return outcome.lists_a_failure ? failed : done;
  std::cerr << fmt::format("Stopped by {} before anything ran.\n", outcome.stopped_by);
  return partial;
}

LoadedExperiments load(const std::vector<std::string>& files, const Arguments& arguments) {
  LoadedExperiments loaded = load_experiments(files, arguments.values("--set"), pattern_catalog());
  for (const Diagnostic& warning : loaded.warnings) {
    std::cerr << to_string(Diagnostic{warning.position, "warning: " + warning.message}) + '\n';
  }
  if (loaded.experiments.empty() && !loaded.errors.empty()) throw InputError(std::move(loaded.errors));
  if (arguments.has("--require-claims") && loaded.errors.empty()) require_some_claim(loaded.experiments);
  return loaded;
}

ExitStatus run_command(const Arguments& arguments) {
  const auto clock = [start = std::chrono::steady_clock::now()] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  const std::optional<double> limit = parsed_option(arguments, "--time-limit", parse_seconds);
  StopRule stop_rule(clock, stop_signal, limit);
  const auto stop_cause = [clock, limit] {
    const std::string signal = stop_signal();
    return signal.empty() && limit && clock() >= *limit ? "the time limit" : signal;
  };
  const bool dry = arguments.has("--dry-run");
  if (!dry) {
    catch_stop_signals();
    stop_waiting_on(stop_cause);
  }
  check_benchmark_options(arguments);
  const Placement placement = find_placement(process_environment);
  RunOptions options = run_options(arguments);
  const std::optional<int> device = chosen_device(arguments);
  std::vector<std::string> files = arguments.values("FILE");
  for (std::string& file : files) file = find_experiment(file);
  LoadedExperiments loaded = load(files, arguments);
  const BackendChoice choice(arguments, loaded.experiments);
  const RunOutput output = choose_output(arguments, files, placement, options.shard);
  options.destination = output.file;

  const DeviceRequest request{device, placement.local_rank, placement.local_ranks};
  const auto with_backends = [&](const Machine::Use& use) {
    const std::vector<std::string> backends = choice.on_this_machine();
    Runtime runtime(backends, request);
    std::vector<Backend*> opened;
    opened.reserve(backends.size());
    for (const std::string& name : backends) opened.push_back(&runtime.backend(name));
    use(opened);
  };
  const std::string unused_gpu = choice.has_kokkos_cases() ? unused_gpu_warning() : "";
  warn_of_unused_gpu(unused_gpu);
  options.on_start = [&] {
    warn_if_not_kept(output);
    // A run that is killed has no last lines.
    if (output.is_in_state_folder && !output.file.path.empty())
      std::cerr << fmt::format("Saving to {}\n", printable(output.file.path.string()));
  };
  Progress progress(std::cerr, terminal_style(STDERR_FILENO).columns);
  const Outcome outcome =
      run_experiments(std::move(loaded), options,
                      {&pattern_catalog(), with_backends, build_facts(), placement}, progress, stop_rule);
  if (outcome.result.devices.empty()) return conclude_without_result(outcome);

  const Result so_far = with_unfinished_cases(outcome.result);
  const Analysis analysis(so_far);
  const bool is_sent = send_to_streams(outcome.result, analysis, output, arguments, stop_cause);
  warn_of_unused_gpu(unused_gpu);  // the tables have pushed the first one off the screen
  const ExitStatus gate = arguments.has("--require-claims") ? gate_on_claims(std::cerr, analysis) : done;
  const ExitStatus status = conclude(outcome, output);
  if (!is_sent || status == cannot_write) return cannot_write;
  return status == done || gate == failed ? gate : status;
}

const CommandRegistration run_registration({
    .name = "run",
    .summary = "Measure experiments, verify the results and judge the claims",
    .examples = {"kapbench run questions", "kapbench run survey --out survey.json",
                 "kapbench run mine.yaml --set teams=1 --filter 'layout:chunked'",
                 "kapbench run sweep.yaml --shard auto --resume --out 'part-{shard}.json'",
                 "srun kapbench run survey --out '{host}-{rank}.json'"},
    .options =
        {
            {"FILE", "Experiment files, Spatter suites, results to run again, or names of shipped configs",
             Arity::many, "FILE", true},
            {"--out",
             "The result file, or - for standard output; may hold {host}, {rank}, {job} and {shard}. By "
             "default a new file in ~/.local/state/kapbench",
             Arity::one, "RESULT.json"},
            {"--backend", "One of those that `info` lists, or all; by default the first", Arity::one, "NAME"},
            {"--device", "Which of the visible GPUs, counted from 0", Arity::one, "N"},
            {"--filter", "Only the cases whose names match; with - before it, only the others", Arity::one,
             "REGEX"},
            {"--set", "Replace a parameter's values", Arity::many, "[EXPERIMENT.]KEY=VALUE"},
            {"--dry-run", "List the cases with their memory and an upper bound on time", Arity::flag},
            {"--shard", "Only part I of N, counted from 0; auto for a task of a Slurm array", Arity::one,
             "I/N"},
            {"--resume", "Run only the cases that --out, or else this command's last run, still lacks",
             Arity::flag},
            {"--force", "Replace an existing result", Arity::flag},
            {"--time-limit", "Stop in time with a partial result: 90s, 20min, 1:30:00", Arity::one, "TIME"},
            {"--timeout", "A launch or other step that takes this long has hung, and fails its case",
             Arity::one, "TIME"},
            {"--seed", "Of the order in which samples are taken; by default a new one", Arity::one, "N"},
            {"--require-claims", "Exit with 1 if a claim fails, and with 3 if one is undecided", Arity::flag},
            {"--profile", "Launch each case once, for a profiler", Arity::flag},
            {"--counters", "Also read an NVIDIA GPU's counters for each case, apart from the timing",
             Arity::flag},
            benchmark_format_option(),
            benchmark_rounds_option(),
        },
    .run = run_command,
});

}  // namespace
}  // namespace kapbench::cli
