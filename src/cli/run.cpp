#include "run/run.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <iostream>

#include "batch/signals.hpp"
#include "cli/build_facts.hpp"
#include "cli/command.hpp"
#include "cli/installation.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "device/runtime.hpp"
#include "experiment/quantity.hpp"
#include "results/summary.hpp"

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

std::vector<std::string> chosen_backends(const Arguments& arguments) {
  std::vector<std::string> names = compiled_backends();
  const std::string name = lower_case(arguments.value("--backend", names.front()));
  if (name == "all") return names;
  if (std::find(names.begin(), names.end(), name) != names.end()) return {name};
  throw InputError(
      {Diagnostic{{"--backend"},
                  fmt::format("this build has no backend '{}'; it has {}", printable(name), join(names))}});
}

std::optional<double> time_limit(const Arguments& arguments) {
  if (!arguments.has("--time-limit")) return std::nullopt;
  try {
    return parse_seconds(arguments.value("--time-limit"));
  } catch (const std::invalid_argument& error) {
    throw InputError({Diagnostic{{"--time-limit"}, error.what()}});
  }
}

RunOptions run_options(const Arguments& arguments, const Placement& placement) {
  RunOptions options{.filter = arguments.value("--filter"), .profile = arguments.has("--profile")};
  if (arguments.has("--shard")) options.shard = parse_shard(arguments.value("--shard"), process_environment);
  if (arguments.has("--resume") && arguments.has("--force")) {
    throw InputError("--resume keeps earlier results and --force replaces them; give one of the two");
  }
  for (const auto& [flag, earlier] :
       {std::pair{"--resume", Earlier::resume}, {"--force", Earlier::replace}}) {
    if (!arguments.has(flag)) continue;
    if (!arguments.has("--out")) throw InputError(std::string(flag) + " needs --out");
    options.destination.earlier = earlier;
  }
  options.destination.path = fill_placeholders(arguments.value("--out"), placement, options.shard);
  if (arguments.has("--out") && options.destination.path.empty())
    throw InputError({Diagnostic{{"--out"}, "the name is empty"}});
  return options;
}

/// Nobody could have made it beforehand. If this fails, the check of --out gives the cause.
void make_folder_with_placeholder(const fs::path& typed, const fs::path& filled) {
  std::error_code ignored;
  if (typed.parent_path() != filled.parent_path()) fs::create_directories(filled.parent_path(), ignored);
}

void warn_of_unused_gpu(const std::string& warning) {
  if (warning.empty()) return;
  const bool colour = terminal_style(STDERR_FILENO).colour;
  std::cerr << fmt::format("\n{}kapbench: WARNING: {}{}\n\n", colour ? "\x1b[1;33m" : "", warning,
                           colour ? "\x1b[0m" : "");
}

/// The last lines of the run, and its exit status.
ExitStatus conclude(const Outcome& outcome, const fs::path& out) {
  const Result& result = outcome.result;
  const std::string left = fmt::format("{} of {} cases have not run", result.pending.size(),
                                       result.pending.size() + result.cases.size());
  const char* const advice = out.empty() ? "with --out, a run can be resumed" : "--resume goes on from here";
  if (!outcome.write_error.empty()) {
    std::cerr << fmt::format("kapbench: error: {}\nEarlier results are whole; once there is room, {}.\n",
                             outcome.write_error, advice);
    return cannot_write;
  }
  if (!out.empty()) {
    std::cerr << fmt::format("The {}result is in {}\n", result.pending.empty() ? "" : "partial ",
                             printable(out.string()));
  }
  if (!outcome.device_lost_in.empty()) {
    std::cerr << fmt::format("kapbench: error: the device was lost in {}. {}; {}.\n",
                             printable(outcome.device_lost_in), left, advice);
    return failed;
  }
  if (!result.pending.empty()) {
    std::cerr << fmt::format("Stopped by {}. {}; {}.\n", outcome.stopped_by, left, advice);
    return partial;
  }
  return has_failed_case(result) ? failed : done;
}

LoadedExperiments load(const Arguments& arguments) {
  std::vector<std::string> files = arguments.values("FILE");
  for (std::string& file : files) file = find_experiment(file);
  LoadedExperiments loaded = load_experiments(files, arguments.values("--set"), pattern_catalog());
  for (const Diagnostic& warning : loaded.warnings) {
    std::cerr << to_string(Diagnostic{warning.position, "warning: " + warning.message}) + '\n';
  }
  if (loaded.experiments.empty() && !loaded.errors.empty()) throw InputError(std::move(loaded.errors));
  return loaded;
}

ExitStatus run_command(const Arguments& arguments) {
  const auto clock = [start = std::chrono::steady_clock::now()] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  StopRule stop_rule(clock, stop_signal, time_limit(arguments));
  const bool dry = arguments.has("--dry-run");
  if (!dry) catch_stop_signals();
  Machine machine{&pattern_catalog(), {}, build_facts(), find_placement(process_environment)};
  const RunOptions options = run_options(arguments, machine.placement);
  const std::vector<std::string> backends = chosen_backends(arguments);
  LoadedExperiments loaded = load(arguments);

  Runtime runtime({.local_rank = machine.placement.local_rank});
  for (const std::string& name : backends) machine.backends.push_back(&runtime.backend(name));
  const Run run(std::move(loaded), options, std::move(machine));
  const std::string unused_gpu = unused_gpu_warning();
  warn_of_unused_gpu(unused_gpu);
  if (dry) {
    run.print_plan(std::cout);
    return done;
  }

  const fs::path& out = options.destination.path;
  make_folder_with_placeholder(arguments.value("--out"), out);
  catch_crashes();
  Progress progress(std::cerr, terminal_style(STDERR_FILENO).columns);
  const auto tell = [&](const Outcome& outcome) {
    if (!is_standard_output(out)) print_summary(std::cout, outcome.result, terminal_style(STDOUT_FILENO));
    std::cout.flush();
    warn_of_unused_gpu(unused_gpu);  // the tables have pushed the first one off the screen
    return conclude(outcome, out);
  };
  // An ordinary exit would wait for the kernel.
  return tell(run.measure(progress, stop_rule, [&](const Outcome& outcome) { std::_Exit(tell(outcome)); }));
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
            {"--out", "The result file; may hold {host}, {rank}, {job} and {shard}", Arity::one,
             "RESULT.json"},
            {"--backend", "One of those that `info` lists, or all; by default the first", Arity::one, "NAME"},
            {"--filter", "Only the cases whose names match; with - before it, only the others", Arity::one,
             "REGEX"},
            {"--set", "Replace a parameter's values", Arity::many, "[EXPERIMENT.]KEY=VALUE"},
            {"--dry-run", "List the cases with their memory and an upper bound on time", Arity::flag},
            {"--shard", "Only part I of N, counted from 0; auto for a task of a Slurm array", Arity::one,
             "I/N"},
            {"--resume", "Run only the cases that --out still lacks", Arity::flag},
            {"--force", "Replace an existing result", Arity::flag},
            {"--time-limit", "Stop in time with a partial result: 90s, 20min, 1:30:00", Arity::one, "TIME"},
            {"--profile", "Launch each case once, for a profiler", Arity::flag},
        },
    .run = run_command,
});

}  // namespace
}  // namespace kapbench::cli
