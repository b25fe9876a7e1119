#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <iostream>

#include "cli/command.hpp"
#include "core/diagnostic.hpp"
#include "core/text.hpp"
#include "core/typed_text.hpp"
#include "experiment/declaration.hpp"
#include "experiment/quantity.hpp"
#include "explain/access_text.hpp"
#include "explain/explanation_json.hpp"
#include "explain/explanation_text.hpp"

namespace kapbench::cli {
namespace {

constexpr Index max_count = std::numeric_limits<int>::max();

Index integer_in(const std::string& option, const std::string& text) {
  try {
    return parse_integer(text);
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

access::Architecture architecture_in(const Arguments& arguments) {
  const std::string name = arguments.value("--arch", "sm90");
  const auto known = access::find_architecture(name, static_cast<int>(sysconf(_SC_LEVEL1_DCACHE_LINESIZE)));
  if (!known) {
    throw InputError(fmt::format("--arch: unknown architecture '{}'; expected one of {}", printable(name),
                                 access::known_architectures()));
  }
  access::Geometry geometry = known->geometry;
  geometry.warp_size = power_of_two(arguments, "--warp-size", geometry.warp_size, access::widest_warp);
  geometry.line_bytes = power_of_two(arguments, "--line-bytes", geometry.line_bytes, 4096);
  geometry.sector_bytes = power_of_two(arguments, "--sector-bytes", geometry.sector_bytes, 4096);
  geometry.banks = static_cast<int>(number(arguments, "--banks", geometry.banks, 1, 256));
  geometry.bank_bytes = power_of_two(arguments, "--bank-bytes", geometry.bank_bytes, 16);
  if (geometry.line_bytes <= 0)
    throw InputError("this system does not tell its line size: give --line-bytes");
  if (geometry.sector_bytes > geometry.line_bytes) {
    throw InputError(fmt::format("a sector of {} bytes does not fit in a line of {}", geometry.sector_bytes,
                                 geometry.line_bytes));
  }
  if ((geometry.banks == 0) != (geometry.bank_bytes == 0)) {
    throw InputError(known->name + " has no banks: give both --banks and --bank-bytes");
  }
  return known->with(geometry);
}

bool any_expression_has(const Arguments& arguments, std::initializer_list<std::string_view> words) {
  std::vector<std::string> texts = arguments.values("--other-index");
  texts.insert(texts.end(), {arguments.value("--index"), arguments.value("--when")});
  const std::string all = join(texts);
  return std::any_of(words.begin(), words.end(),
                     [&](auto word) { return all.find(word) != std::string::npos; });
}

/// One team says nothing of the others' alignment. More are assumed only where their number changes no index.
void assume_more_teams(const Arguments& arguments, access::Scope& scope) {
  constexpr Index assumed_teams = 64;
  if (!any_expression_has(arguments, {"team", "blockIdx"}) ||
      any_expression_has(arguments, {"teams", "gridDim"}))
    return;
  if (scope.teams == 1 && scope.grid_width == 0 && scope.grid_height == 0) scope.grid_width = assumed_teams;
  // Enough for a second row and a second plane.
  const Index plane = scope.grid_width * std::max<Index>(1, scope.grid_height);
  const Index grid = arguments.has("--grid-width") ? 2 * std::min(plane, max_count / 2) : 0;
  scope.teams = std::max({scope.teams, assumed_teams, grid});
}

access::Scope scope_in(const Arguments& arguments, int warp_size) {
  access::Scope scope;
  scope.warp_size = warp_size;
  scope.team_size = number(arguments, "--team-size", scope.team_size, 1, max_team_size);
  scope.teams = number(arguments, "--teams", number(arguments, "--team", 0, 0, max_count) + 1, 1, max_count);
  const Index step = number(arguments, "--step", 0, 0, max_count);
  scope.steps = number(arguments, "--steps", std::max(access::default_steps, step + 1), 1, max_count);
  scope.team_width = number(arguments, "--team-width", 0, 0, max_team_size);
  scope.grid_width = number(arguments, "--grid-width", 0, 0, max_count);
  scope.team_height = number(arguments, "--team-height", 0, 0, max_team_size);
  scope.grid_height = number(arguments, "--grid-height", 0, 0, max_count);
  if (!arguments.has("--teams")) assume_more_teams(arguments, scope);
  scope.seed = number(arguments, "--seed", 0, 0, std::numeric_limits<Index>::max());
  for (const std::string& assignment : arguments.values("--var")) {
    const std::size_t equals = assignment.find('=');
    if (equals == std::string::npos)
      throw InputError("--var: expected NAME=VALUE, not '" + printable(assignment) + "'");
    const std::string name(typed::trim(assignment.substr(0, equals)));
    const std::string option = "--var " + printable(name);
    if (!scope.vars.emplace(name, integer_in(option, assignment.substr(equals + 1))).second) {
      throw InputError(option + " is given twice");
    }
  }
  return scope;
}

access::Question question_in(const Arguments& arguments) {
  access::Question question{{}, architecture_in(arguments)};
  const int warp_size = question.architecture.geometry.warp_size;
  const access::Scope scope = scope_in(arguments, warp_size);
  if (arguments.value("--space", "global") != "global") question.space = access::Space::scratch;
  const access::ArrayAccess first{
      {arguments.value("--index"), arguments.value("--when"), scope},
      arguments.value("--access") == "write" ? access::Operation::write : access::Operation::read,
      power_of_two(arguments, "--element-bytes", 4, 16)};
  question.accesses.push_back(first);
  for (const std::string& text : arguments.values("--other-index"))
    question.accesses.push_back(access::other_access(text, first, "other-index"));
  question.first = {number(arguments, "--warp", 0, 0, (scope.team_size - 1) / warp_size) * warp_size,
                    number(arguments, "--team", 0, 0, scope.teams - 1),
                    number(arguments, "--step", 0, 0, scope.steps - 1)};
  question.is_chosen = arguments.has("--warp") || arguments.has("--team") || arguments.has("--step");
  return question;
}

std::string option_for(std::string source) {
  for (const char* option : {"index", "when", "other-index", "team_width", "team_height", "grid_height"}) {
    if (source != option) continue;
    std::replace(source.begin(), source.end(), '_', '-');
    return "--" + source;
  }
  return "--var";
}

ExitStatus explain(const Arguments& arguments) {
  try {
    const access::Question question = question_in(arguments);
    const access::Explanation explanation = access::explain(question);
    if (arguments.has("--json")) {
      std::cout << access::explanation_json(question, explanation) << '\n';
    } else {
      std::cout << to_text(question, explanation);
    }
    if (!explanation.fault.empty()) {
      std::cerr << "kapbench: warning: some requests are left out; check --team-size, --teams and --steps: "
                << explanation.fault << '\n';
    }
  } catch (const access::ExpressionError& error) {
    throw InputError(option_for(error.source()) + ": " + error.what());
  }
  return done;
}

const CommandRegistration explain_registration(
    {"explain",
     "Predict an index's sectors or bank conflicts, and suggest a fix; needs no GPU",
     {"kapbench explain --index 'thread * 8'",
      "kapbench explain --index 'thread % 32 * 32 + step % 32' --space scratch --arch gfx942",
      "kapbench explain --index 'thread % 32 * 32 + thread / 32' --space shared --other-index 'write 16: "
      "thread'",
      "kapbench explain --index 'threadIdx.x * n + threadIdx.y' --team-width 32 --var n=4096 --json"},
     {{"--index", "The element that a thread accesses: a C expression of thread, team and step", Arity::one,
       "EXPR", true},
      {"--when", "Threads are idle where this is 0", Arity::one, "EXPR"},
      {"--var", "A name of your own", Arity::many, "NAME=VALUE"},
      {"--space",
       "Default global; scratch and shared both mean CUDA's shared memory",
       Arity::one,
       "",
       false,
       {"global", "scratch", "shared"}},
      {"--access", "Default read", Arity::one, "", false, {"read", "write"}},
      {"--element-bytes", "1, 2, 4, 8 or 16; default 4", Arity::one, "N"},
      {"--arch", access::known_architectures() + "; default sm90", Arity::one, "NAME"},
      {"--other-index", "Another access to the array, such as 'write 16: thread when thread < 64'",
       Arity::many, "[ACCESS BYTES:]EXPR"},
      {"--json", "Print JSON", Arity::flag},
      {"--team-size", "Threads in a team; default 256", Arity::one, "N"},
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
      {"--step", "The step to show instead of the worst", Arity::one, "N"},
      {"--warp-size", "Geometry: threads in a request", Arity::one, "N"},
      {"--sector-bytes", "Geometry: the least that is fetched", Arity::one, "N"},
      {"--line-bytes", "Geometry: a cache line", Arity::one, "N"},
      {"--banks", "Geometry: banks of scratch", Arity::one, "N"},
      {"--bank-bytes", "Geometry: the width of a bank", Arity::one, "N"}},
     explain});

}  // namespace
}  // namespace kapbench::cli
