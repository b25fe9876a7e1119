#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "core/text.hpp"
#include "experiment/cases.hpp"
#include "experiment/draft.hpp"
#include "experiment/fields.hpp"
#include "experiment/reference.hpp"
#include "experiment/typed_text.hpp"
#include "experiment/values.hpp"

namespace kapbench::input {
namespace {

Grid default_grid(const PatternDeclaration& pattern) {
  Grid grid;
  for (const Parameter& parameter : pattern.parameters) {
    const std::string* text = std::get_if<std::string>(&parameter.fallback);
    const bool has_unit = parameter.kind == ParameterKind::size && text != nullptr;
    grid.push_back({parameter.name, {has_unit ? parse_value(parameter, *text) : parameter.fallback}});
  }
  return grid;
}

Grid read_grid(const Node& mapping, const PatternDeclaration& pattern, Reading& reading) {
  Grid grid = default_grid(pattern);
  for (const Node::Entry& entry : mapping.entries) {
    if (const Parameter* parameter = pattern.find(entry.key->text)) {
      grid[parameter - pattern.parameters.data()].values = read_values(*entry.value, *parameter, reading);
    } else {
      report_unknown(entry, "parameter", pattern.parameter_names(), reading);
    }
  }
  return grid;
}

bool is_identifier(const std::string& name) {
  const auto fits = [](unsigned char byte) { return std::isalnum(byte) != 0 || byte == '_' || byte >= 0x80; };
  return !name.empty() && std::ssize(name) <= limits::name_bytes && (name[0] < '0' || name[0] > '9') &&
         std::all_of(name.begin(), name.end(), fits);
}

/// No less than the text in one of the grid's cases.
Index text_bytes(const Grid& grid) {
  std::size_t total = 0;
  for (const Axis& axis : grid) {
    std::size_t longest = 0;
    for (const Value& value : axis.values) {
      if (const std::string* text = std::get_if<std::string>(&value))
        longest = std::max(longest, text->size());
    }
    total += longest;
  }
  return static_cast<Index>(total);
}

}  // namespace

bool applies_in(const Grid& grid, const std::string& name, const PatternDeclaration& pattern) {
  const Parameter* parameter = pattern.find(name);
  if (parameter == nullptr || parameter->applies.parameter.empty()) return true;
  const Condition& condition = parameter->applies;
  const Axis* controller = find_axis(grid, condition.parameter);
  return controller != nullptr && applies_in(grid, condition.parameter, pattern) &&
         std::any_of(controller->values.begin(), controller->values.end(),
                     [&](const Value& value) { return condition.holds_for(value); });
}

void read_grids(const Node* params, Draft& draft, Reading& reading) {
  const PatternDeclaration& pattern = *draft.pattern;
  Experiment& experiment = draft.experiment;
  const std::vector<const Node*> mappings = one_or_many(params);
  reading.grids.take(std::max<Index>(std::ssize(mappings), 1), experiment.position);
  if (mappings.empty()) experiment.grids.push_back(default_grid(pattern));

  const Index errors = reading.error_count();
  std::map<std::string, const Node*> unused;
  for (const Node* mapping : mappings) {
    if (!expect(*mapping, Node::Kind::mapping, "params", reading)) continue;
    const Grid& grid = experiment.grids.emplace_back(read_grid(*mapping, pattern, reading));
    for (const auto& [key, value] : mapping->entries) {
      const auto [position, is_first] = experiment.value_positions.emplace(key->text, value->position());
      if (!is_first) position->second = params->position();
      // Mappings that share keys through `<<` need not all use them.
      const auto use = unused.emplace(key->text, key).first;
      if (applies_in(grid, key->text, pattern)) use->second = nullptr;
    }
  }
  if (reading.error_count() != errors) return;
  for (const auto& [name, key] : unused) {
    if (key == nullptr) continue;
    reading.error(key->position(), fmt::format("{} would have no effect: it applies {}", name,
                                               describe_condition(*pattern.find(name))));
  }
}

void read_vars(const Node& vars, Draft& draft, Reading& reading) {
  if (!expect(vars, Node::Kind::mapping, "vars", reading) || vars.entries.empty()) return;
  if (!draft.pattern->takes_vars) {
    return reading.error(vars.position(),
                         "pattern '" + draft.pattern->name + "' takes no vars; use 'params'");
  }
  if (std::ssize(vars.entries) > limits::vars) {
    refuse(vars.position(), fmt::format("more than {} vars, which is the limit", limits::vars));
  }
  for (const auto& [key, value] : vars.entries) {
    const std::string& name = key->text;
    if (!is_identifier(name)) {
      reading.error(key->position(),
                    typed::quote(name) + " is no name for a variable; use letters, digits and _");
    } else if (draft.pattern->find(name) != nullptr) {
      reading.error(key->position(), typed::quote(name) + " is a parameter; put it under 'params'");
    } else {
      draft.vars.push_back({name, read_values(*value, variable(name), reading)});
      draft.experiment.vars.push_back(name);
      draft.experiment.value_positions.emplace(name, value->position());
    }
  }
}

void complete_grids(Draft& draft, Reading& reading) {
  Experiment& experiment = draft.experiment;
  for (Grid& grid : experiment.grids) {
    for (std::size_t axis = grid.size(); axis-- > 0;) {
      if (!applies_in(grid, grid[axis].name, *draft.pattern))
        grid.erase(grid.begin() + static_cast<Index>(axis));
    }
    grid.insert(grid.end(), draft.vars.begin(), draft.vars.end());
    const Index cases = count_cases(grid, *draft.pattern, reading.cases.left());
    reading.cases.take(cases, experiment.position);
    reading.claim_cases.take(cases * std::ssize(experiment.claims), experiment.position);
    reading.case_text.take(cases * text_bytes(grid), experiment.position);
  }
}

}  // namespace kapbench::input
