#include "measure/run.hpp"

#include <cerrno>

#include "cli/print_options.hpp"
#include "core/expression/quantity.hpp"
#include "device/gpus/gpu_choice.hpp"
#include "explain/measured_case.hpp"

namespace kapbench::cli {
namespace {

std::uint64_t parse_seed(std::string_view text) {
  const Index seed = parse_integer(text);
  if (seed < 0) throw std::invalid_argument("a seed is 0 or more");
  return static_cast<std::uint64_t>(seed);
}

measure::Destination destination(const Arguments& arguments) {
  if (arguments.has("--resume") && arguments.has("--force"))
    throw InputError("--resume keeps earlier results and --force replaces them; give one of the two");
  if (arguments.has("--force") && !arguments.has("--out")) throw InputError("--force needs --out");
  if (arguments.find("--out") == "") throw InputError({Diagnostic{{"--out"}, "the name is empty"}});
  using enum measure::Earlier;
  return {arguments.value("--out"), arguments.has("--resume")  ? resume
                                    : arguments.has("--force") ? replace
                                                               : refuse};
}

ExitStatus run_command(const Arguments& arguments) {
  const measure::RunOptions options{.files = arguments.values("FILE"),
                                    .overrides = arguments.values("--set"),
                                    .filter = arguments.value("--filter"),
                                    .shard = measure::parse_shard(arguments.value("--shard", "0/1")),
                                    .backend = arguments.find("--backend"),
                                    .device = arguments.parsed("--device", device::parse_device_number),
                                    .destination = destination(arguments),
                                    .profile = arguments.has("--profile"),
                                    .dry = arguments.has("--dry-run"),
                                    .counters = arguments.has("--counters"),
                                    .lockstep = arguments.has("--in-step"),
                                    .seed = arguments.parsed("--seed", parse_seed),
                                    .time_limit = arguments.parsed("--time-limit", parse_seconds),
                                    .hang_timeout = arguments.parsed("--timeout", parse_seconds),
                                    .require_claims = arguments.has("--require-claims"),
                                    .print = print_options(arguments),
                                    .handles_signals = true,
                                    .program = program_invocation_name,
                                    .explain = explain::explain_measured_case};
  return measure::run(options, standard_console()).status;
}

const CommandRegistration run_registration({
    .name = "run",
    .summary = "Measure experiments, verify the results and answer the questions",
    .examples = {"kapbench run questions", "kapbench run survey --out survey.json",
                 "kapbench run mine.yaml --set teams=1 --filter 'layout:chunked'",
                 "kapbench run sweep.yaml --shard auto --resume --out 'part-{shard}.json'",
                 "mpirun -n 8 kapbench run survey --in-step --out node.json",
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
            {"--in-step",
             "Under mpirun or srun: all ranks measure each case at the same moment, into one result",
             Arity::flag},
            {"--resume", "Run only the cases that --out, or else this command's last run, still lacks",
             Arity::flag},
            {"--force", "Replace an existing result", Arity::flag},
            {"--time-limit", "Stop in time with a partial result: 90s, 20min, 1:30:00", Arity::one, "TIME"},
            {"--timeout", "A launch or other step that takes this long has hung, and fails its case",
             Arity::one, "TIME"},
            {"--seed", "Of the order in which samples are taken; by default a new one", Arity::one, "N"},
            require_claims_option(),
            {"--profile", "Launch each case once, for a profiler", Arity::flag},
            {"--counters", "Also read an NVIDIA GPU's counters for each case, apart from the timing",
             Arity::flag},
            tables_option(),
            benchmark_format_option(),
            benchmark_rounds_option(),
        },
    .run = run_command,
});

}  // namespace
}  // namespace kapbench::cli
