#include "explain/explain.hpp"

#include <fmt/format.h>

#include <bit>
#include <charconv>
#include <cmath>
#include <iostream>

#include "cli/command.hpp"
#include "core/expression/quantity.hpp"
#include "core/text.hpp"
#include "experiment/limits.hpp"
#include "kernel/compile/source.hpp"

namespace kapbench::cli {
namespace {

std::vector<Option> options_for_both() {
  return {{"FILE", "Experiment files with the pattern `kernel` or `custom`, or one .cu, .hip or .ptx file",
           Arity::many, "FILE"},
          {"--index",
           "In place of a file, the element that a thread accesses: a C expression of thread, team and step",
           Arity::one, "EXPR"},
          {"--var", "A name of your own", Arity::many, "NAME=VALUE"},
          {"--arch", device::access::known_architectures() + "; default sm90, or that of --device",
           Arity::one, "NAME"},
          {"--max-waste",
           "Exit with 1 if a request takes more than so many times its ideal, and with 3 if any is left out",
           Arity::one, "RATIO"},
          {"--json", "Print JSON", Arity::flag}};
}

std::vector<Option> options_for_files() {
  return {
      {"--device", "The GPU for times and `teams: full`: h100, h200, or a survey's result; default h100",
       Arity::one, "NAME"},
      {"--filter", "Only the cases whose names match", Arity::one, "REGEX"},
      {"--set", "Replace a parameter's values", Arity::many, "[EXPERIMENT.]KEY=VALUE"},
      {"--max-instructions", "Of one block, before its loop counts as endless; default 2^26", Arity::one,
       "N"},
      {"--budget",
       "Run all blocks if that takes about this long; default 2 s. Five times that if no sample will do",
       Arity::one, "TIME"},
      {"--save-arrays", "Run all blocks, and leave each array there as NAME.npy", Arity::one, "FOLDER"},
      {"--fix", "Write the best edits that were tried for one case there, as a patch for `git apply`",
       Arity::one, "FILE"},
      {"--no-trials", "Only estimate what each fix would gain, and do not compile and run it", Arity::flag},
      {"--force", "Replace saved arrays or a patch", Arity::flag}};
}

std::vector<Option> options_for_an_index() {
  return {{"--when", "Threads are idle where this is 0", Arity::one, "EXPR"},
          {"--space",
           "Default global; scratch and shared both mean CUDA's shared memory",
           Arity::one,
           "",
           false,
           {"global", "scratch", "shared"}},
          {"--access", "Default read", Arity::one, "", false, explain::instruction_names()},
          {"--element-bytes", "1, 2, 4, 8 or 16; default 4", Arity::one, "N"},
          {"--other-index", "Another access to the array, such as 'write 16: thread when thread < 64'",
           Arity::many, "[ACCESS BYTES:]EXPR"},
          {"--team-size", "Threads in a team, which is a CUDA block; default 256", Arity::one, "N"},
          {"--teams", "Teams in the launch; default 64 if an index has the team but not their number, else 1",
           Arity::one, "N"},
          {"--steps", "Steps of each thread; default 256", Arity::one, "N"},
          {"--team-width", "blockDim.x of a two-dimensional team", Arity::one, "N"},
          {"--team-height", "blockDim.y of a three-dimensional team", Arity::one, "N"},
          {"--grid-width", "gridDim.x of a two-dimensional grid", Arity::one, "N"},
          {"--grid-height", "gridDim.y of a three-dimensional grid", Arity::one, "N"},
          {"--seed", "The seed of hash(); default 0", Arity::one, "N"},
          {"--warp", "The warp to show instead of the worst", Arity::one, "N"},
          {"--team", "The team to show instead of the worst", Arity::one, "N"},
          {"--step", "The step to show instead of the worst", Arity::one, "N"}};
}

std::vector<Option> geometry_options() {
  return {{"--warp-size", "Geometry: threads in a request", Arity::one, "N"},
          {"--sector-bytes", "Geometry: the least that is fetched", Arity::one, "N"},
          {"--line-bytes", "Geometry: a cache line", Arity::one, "N"},
          {"--banks", "Geometry: banks of scratch", Arity::one, "N"},
          {"--bank-bytes", "Geometry: the width of a bank", Arity::one, "N"}};
}

/// The settings of an experiment, for a source file that comes without one.
std::vector<Option> source_options() {
  return {
      {"--kernel", "Of a source file: the kernel's name, if there are several", Arity::one, "NAME"},
      {"--grid", "Blocks along x, y and z: 'n / 32, n / 32'", Arity::one, "FORMULAS"},
      {"--block", "Threads along x, y and z", Arity::one, "FORMULAS"},
      {"--shared-bytes", "Of dynamic shared memory", Arity::one, "FORMULA"},
      {"--array", "Its count, a .npy file, or its keys: 'ids={count: n, values: i * 7 % n}'", Arity::many,
       "NAME=COUNT"},
      {"--define", "A macro, which is a var too", Arity::many, "NAME=VALUE"},
      {"--args", "The arguments in order, in place of matching by name: 'out, in, n'", Arity::one, "LIST"},
      {"--include", "A folder with headers", Arity::many, "FOLDER"},
      {"--flags", "Options for the compiler, as in --flags=-use_fast_math", Arity::one, "WORDS"},
      {"--cache",
       "Whether the launch before has left its data there; default warm",
       Arity::one,
       "",
       false,
       {"warm", "cold"}}};
}

std::vector<Option> explain_options() {
  std::vector<Option> all;
  for (const auto& part : {options_for_both(), options_for_files(), source_options(), options_for_an_index(),
                           geometry_options()})
    all.insert(all.end(), part.begin(), part.end());
  return all;
}

void refuse_options(const Arguments& arguments, const std::vector<Option>& options,
                    const std::string& their_use) {
  for (const Option& option : options) {
    if (arguments.has(option.name)) throw InputError(option.name + " goes only with " + their_use);
  }
}

std::optional<double> max_waste_in(const Arguments& arguments) {
  if (!arguments.has("--max-waste")) return std::nullopt;
  const std::string text = arguments.value("--max-waste");
  double ratio = 0;
  const std::string_view rest(std::from_chars(text.data(), text.data() + text.size(), ratio).ptr);
  if ((!rest.empty() && rest != "x") || ratio < 1 || !std::isfinite(ratio))
    throw InputError("--max-waste: expected a ratio of at least 1, such as 1.5, not " + quote(text));
  return ratio;
}

constexpr Index max_count = std::numeric_limits<int>::max();

Index integer_in(const std::string& option, const std::string& text,
                 const std::map<std::string, Index>& vars = {}) {
  try {
    return parse_integer(text, vars);
  } catch (const std::invalid_argument& error) {
    throw InputError(option + ": " + error.what());
  }
}

Index number(const Arguments& arguments, const std::string& option, Index absent, Index least, Index most) {
  if (!arguments.has(option)) return absent;
  const Index value = integer_in(option, arguments.value(option));
  if (value < least || value > most) {
    throw InputError(fmt::format("{}: {} is out of range ({} to {})", option, value, least, most));
  }
  return value;
}

int power_of_two(const Arguments& arguments, const std::string& option, int absent, int most) {
  const Index value = number(arguments, option, absent, 1, most);
  if (value != absent && !std::has_single_bit(static_cast<unsigned>(value))) {
    throw InputError(fmt::format("{}: {} is not a power of two", option, value));
  }
  return static_cast<int>(value);
}

explain::Geometry geometry_in(const Arguments& arguments) {
  return {power_of_two(arguments, "--warp-size", 0, device::access::widest_warp),
          power_of_two(arguments, "--sector-bytes", 0, 4096),
          power_of_two(arguments, "--line-bytes", 0, 4096),
          static_cast<int>(number(arguments, "--banks", 0, 1, device::access::most_banks)),
          power_of_two(arguments, "--bank-bytes", 0, 16)};
}

Scope scope_in(const Arguments& arguments, int warp_size) {
  Scope scope;
  scope.warp_size = warp_size;
  scope.team_size = number(arguments, "--team-size", scope.team_size, 1, experiment::max_team_size);
  scope.teams = number(arguments, "--teams", number(arguments, "--team", 0, 0, max_count) + 1, 1, max_count);
  const Index step = number(arguments, "--step", 0, 0, max_count);
  scope.steps = number(arguments, "--steps", std::max(default_steps, step + 1), 1, max_count);
  scope.team_width = number(arguments, "--team-width", 0, 0, experiment::max_team_size);
  scope.grid_width = number(arguments, "--grid-width", 0, 0, max_count);
  scope.team_height = number(arguments, "--team-height", 0, 0, experiment::max_team_size);
  scope.grid_height = number(arguments, "--grid-height", 0, 0, max_count);
  std::vector<std::string> expressions = arguments.values("--other-index");
  expressions.insert(expressions.end(), {arguments.value("--index"), arguments.value("--when")});
  if (!arguments.has("--teams")) explain::assume_more_teams(scope, expressions);
  scope.seed = number(arguments, "--seed", 0, 0, std::numeric_limits<Index>::max());
  for (const std::string& assignment : arguments.values("--var")) {
    const std::size_t equals = assignment.find('=');
    if (equals == std::string::npos)
      throw InputError("--var: expected NAME=VALUE, not '" + printable(assignment) + "'");
    const std::string name(trim(assignment.substr(0, equals)));
    const std::string option = "--var " + printable(name);
    if (!scope.vars.emplace(name, integer_in(option, assignment.substr(equals + 1), scope.vars)).second) {
      throw InputError(option + " is given twice");
    }
  }
  return scope;
}

explain::IndexQuery query_in(const Arguments& arguments) {
  explain::IndexQuery query{{},
                            explain::find_rules(arguments.value("--arch", "sm90"), geometry_in(arguments))};
  const int warp_size = query.rules.geometry.warp_size;
  const Scope scope = scope_in(arguments, warp_size);
  explain::IndexAccess first{.indexing = {arguments.value("--index"), arguments.value("--when"), scope},
                             .element_bytes = power_of_two(arguments, "--element-bytes", 4, 16)};
  explain::take_instruction(arguments.value("--access", "read"), first);
  if (first.matrices != 0 && power_of_two(arguments, "--element-bytes", 16, 16) != 16)
    throw InputError("--element-bytes: the index of ldmatrix and stmatrix counts rows of 16 bytes");
  if (arguments.value("--space", first.matrices == 0 ? "global" : "shared") != "global")
    first.space = device::access::Space::scratch;
  query.accesses.push_back(first);
  for (const std::string& text : arguments.values("--other-index"))
    query.accesses.push_back(explain::other_access(text, first, "other-index"));
  if (arguments.has("--warp") || arguments.has("--team") || arguments.has("--step")) {
    query.chosen = Point{number(arguments, "--warp", 0, 0, (scope.team_size - 1) / warp_size) * warp_size,
                         number(arguments, "--team", 0, 0, scope.teams - 1),
                         number(arguments, "--step", 0, 0, scope.steps - 1)};
  }
  return query;
}

std::string option_for(std::string source) {
  for (const char* option : {"index", "when", "other-index", "team_width", "team_height", "grid_height"}) {
    if (source != option) continue;
    std::replace(source.begin(), source.end(), '_', '-');
    return "--" + source;
  }
  return "--var";
}

ExitStatus explain_index(const Arguments& arguments, const explain::Options& options) {
  try {
    return explain::explain_index(query_in(arguments), options, std::cout, std::cerr);
  } catch (const ExpressionError& error) {
    throw InputError(option_for(error.source()) + ": " + error.what());
  }
}

experiment::KernelOptions kernel_options_in(const Arguments& arguments) {
  return {.file = arguments.value("FILE"),
          .kernel = arguments.find("--kernel"),
          .grid = arguments.find("--grid"),
          .block = arguments.find("--block"),
          .shared_bytes = arguments.find("--shared-bytes"),
          .args = arguments.find("--args"),
          .flags = arguments.find("--flags"),
          .cache = arguments.find("--cache"),
          .include = arguments.values("--include"),
          .vars = arguments.values("--var"),
          .defines = arguments.values("--define"),
          .arrays = arguments.values("--array")};
}

ExitStatus explain_files(const Arguments& arguments, const explain::Options& options) {
  explain::FileOptions asked{.files = arguments.values("FILE"),
                             .overrides = arguments.values("--set"),
                             .filter = arguments.value("--filter"),
                             .architecture = arguments.value("--arch"),
                             .geometry = geometry_in(arguments),
                             .folder_for_arrays = arguments.find("--save-arrays"),
                             .replaces_files = arguments.has("--force"),
                             .tries_fixes = !arguments.has("--no-trials"),
                             .file_for_patch = arguments.find("--fix")};
  asked.device = arguments.value("--device", asked.device);
  try {
    if (arguments.has("--budget")) asked.seconds = parse_seconds(arguments.value("--budget"));
  } catch (const ExpressionError& error) {
    throw InputError(std::string("--budget: ") + error.what());
  }
  asked.most_instructions =
      number(arguments, "--max-instructions", asked.most_instructions, 1, std::numeric_limits<Index>::max());
  if (std::ranges::any_of(asked.files,
                          [](const auto& file) { return kernel::language_of(file).has_value(); })) {
    if (asked.files.size() > 1)
      throw InputError("a source file must be the only file; list several in an experiment");
    asked.source = kernel_options_in(arguments);
  } else {
    refuse_options(arguments, source_options(), "a source file; for an experiment there is --set");
    refuse_options(arguments, {{"--var", ""}}, "a source file or --index; for an experiment there is --set");
  }
  return explain::explain_files(asked, options, std::cout, std::cerr);
}

ExitStatus run_explain(const Arguments& arguments) {
  const bool has_files = arguments.has("FILE");
  if (has_files == arguments.has("--index"))
    throw InputError("give either a file or --index, as in: kapbench explain --index 'threadIdx.x * 8'");
  if (has_files) {
    refuse_options(arguments, options_for_an_index(), "--index");
  } else {
    if (arguments.has("--block") || arguments.has("--grid"))
      throw InputError("--block and --grid go only with a file; an index takes --team-size and --teams");
    for (const auto& options : {options_for_files(), source_options()})
      refuse_options(arguments, options, "a file");
  }
  const explain::Options options{arguments.has("--json"), max_waste_in(arguments)};
  return has_files ? explain_files(arguments, options) : explain_index(arguments, options);
}

const CommandRegistration explain_registration(
    {"explain",
     "Count a kernel's or an index's sectors and bank conflicts, and suggest a fix; needs no GPU",
     {"kapbench explain transpose.yaml --max-waste 2",
      "kapbench explain transpose.yaml --filter PAD:0 --fix fix.patch",
      "kapbench explain scale.cu --var n=1e6 --grid 'cdiv(n, 256)' --block 256 --array in=n --array out=n",
      "kapbench explain --index 'thread * 8'",
      "kapbench explain --index 'thread % 32 * 32 + step % 32' --space scratch --arch gfx942",
      "kapbench explain --index 'thread % 32 * 32 + thread / 32' --space shared --other-index 'write 16: "
      "thread'",
      "kapbench explain --index 'threadIdx.x * n + threadIdx.y' --team-width 32 --var n=4096 --json"},
     explain_options(),
     run_explain});

}  // namespace
}  // namespace kapbench::cli
