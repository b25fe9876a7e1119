#include "explain/patch/experiment_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <regex>

#include "core/files.hpp"
#include "core/lists.hpp"
#include "core/text.hpp"
#include "experiment/kernel_pattern.hpp"
#include "experiment/reading/document.hpp"
#include "kernel/cases/case_launch.hpp"

namespace kapbench::explain::patch {
namespace {

using Setting = experiment::Node;

bool is_number(const std::string& text) { return text.find_first_not_of("0123456789") == std::string::npos; }

/// Lists a node again for each alias that leads to it.
void add_settings(const Setting& setting, std::vector<const Setting*>& all) {
  all.push_back(&setting);
  for (const Setting::Entry& entry : setting.entries) add_settings(*entry.value, all);
}

bool sweeps(const Setting* mapping) {
  return mapping != nullptr && std::ranges::any_of(mapping->entries, [](const Setting::Entry& entry) {
           const bool takes_words =
               entry.key->text == "args" || entry.key->text == "flags" || entry.key->text == "include";
           return !entry.value->is(Setting::Kind::scalar) && !takes_words;
         });
}

bool describes(const Setting& mapping, const experiment::Params& params) {
  return std::ranges::all_of(std::array{"file", "kernel", "grid", "block"}, [&](const char* key) {
    const Setting* const value = mapping.find(key);
    return replace_all(value != nullptr ? value->text : "", " ", "") ==
           replace_all(experiment::to_string(*params.find(key)), " ", "");
  });
}

/// The mapping of `params` that makes this case and no other, or null.
const Setting* own_mapping(const std::vector<const Setting*>& all, const experiment::Experiment& experiment,
                           const experiment::Params& params) {
  const auto own = std::ranges::find_if(all, [&](const Setting* each) {
    return each->position() == experiment.position && each->find("params") != nullptr;
  });
  if (own == all.end() || sweeps((*own)->find("vars")) || sweeps((*own)->find("defines"))) return nullptr;
  std::vector<const Setting*> mappings = experiment::one_or_many((*own)->find("params"));
  std::erase_if(mappings, [&](const Setting* each) { return sweeps(each) || !describes(*each, params); });
  return mappings.size() == 1 ? mappings[0] : nullptr;
}

/// A formula for `wanted` in the manner of the one that gives `present`, so that it follows the same vars.
/// A number will do for an odd ratio, unless the launch `covers_a_size`, which the formula has to follow.
std::string scaled(const std::string& formula, Index present, Index wanted, bool covers_a_size) {
  if (present == wanted) return formula;
  const bool is_odd_ratio = present % wanted != 0 && wanted % present != 0;
  if (is_number(formula) || (is_odd_ratio && !covers_a_size)) return std::to_string(wanted);
  static const std::regex quotient(R"(^(.*/ *|cdiv\(.*, *)(\d{1,9})(\)?)$)");
  std::smatch parts;
  if (std::regex_match(formula, parts, quotient) && formula.find_first_of("+-") == std::string::npos &&
      std::stoll(parts[2]) * present % wanted == 0)
    return parts.str(1) + std::to_string(std::stoll(parts[2]) * present / wanted) + parts.str(3);
  const std::string operand = is_identifier(formula) ? formula : "(" + formula + ")";
  const Index common = std::gcd(present, wanted);
  if (is_odd_ratio) return fmt::format("{} * {} / {}", operand, wanted / common, present / common);
  return present > wanted ? fmt::format("{} / {}", operand, present / wanted)
                          : fmt::format("{} * {}", operand, wanted / present);
}

std::string scaled(const std::string& formulas, const Extents& present, const Extents& wanted,
                   bool covers_a_size) {
  std::vector<std::string> parts = experiment::split_outside_brackets(formulas);
  parts.resize(std::max<std::size_t>(parts.size(), wanted.z > 1 ? 3 : wanted.y > 1 ? 2 : 1), "1");
  for (int axis = 0; axis < std::min<Index>(3, std::ssize(parts)); ++axis)
    parts[axis] = scaled(std::string(trim(parts[axis])), present[axis], wanted[axis], covers_a_size);
  return join(parts);
}

/// Whether the parameters give that shape, and leave the rest of the launch as it is.
bool only_reshapes(const experiment::Experiment& experiment, const experiment::Params& params,
                   const kernel::Launch& launch, const LaunchShape& shape) {
  try {
    const kernel::Launch other = kernel::make_launch(kernel::read_case(experiment, params), launch.code);
    const auto bytes = [](const kernel::Argument& argument) { return argument.bytes; };
    const auto key = [](const kernel::Buffer& buffer) { return std::pair(buffer.key(), buffer.bytes()); };
    return other.grid == shape.grid && other.block == shape.block &&
           other.shared_bytes == launch.shared_bytes &&
           transformed(other.arguments, bytes) == transformed(launch.arguments, bytes) &&
           transformed(other.buffers, key) == transformed(launch.buffers, key);
  } catch (const BadParameter&) {
    return false;
  }
}

/// Nothing unless the value stands there as it reads, on one line.
std::optional<TextEdit> rewrite_value(const Setting& value, std::string formula,
                                      const FileTexts::value_type& file) {
  const std::string& text = file.second;
  std::size_t at = text.starts_with("\xef\xbb\xbf") ? 3 : 0;
  for (int line = 1; line < value.location.line; ++line) at = text.find('\n', at) + 1;
  at = std::min(at + value.location.column - 1, text.size() - 1);
  const bool is_quoted = text[at] == '"' || text[at] == '\'';
  if (is_quoted) ++at;
  if (text.compare(at, value.text.size(), value.text) != 0) return std::nullopt;
  if (!is_quoted && formula.find(',') != std::string::npos) formula = '"' + formula + '"';
  return TextEdit{file.first, at, at + value.text.size(), formula};
}

}  // namespace

std::optional<LaunchEdits> edit_launch(const experiment::Experiment& experiment,
                                       const experiment::Params& params, const kernel::Launch& launch,
                                       const LaunchShape& shape) {
  std::error_code ignored;
  if (experiment.position.line == 0 || !std::filesystem::is_regular_file(experiment.position.file, ignored))
    return std::nullopt;
  LaunchEdits found{{{kernel::in_real_folder(experiment.position.file), read_file(experiment.position.file)}},
                    {}};
  experiment::ReadContext context(experiment::max_cases);
  experiment::Document document(experiment.position.file, context);
  experiment::parse_yaml(found.texts.begin()->second, document);
  std::vector<const Setting*> all;
  for (const Setting* root : document.roots()) add_settings(*root, all);
  const Setting* const mapping = own_mapping(all, experiment, params);
  if (mapping == nullptr) return std::nullopt;
  const bool keeps_threads =
      shape.grid.count() * shape.block.count() == launch.grid.count() * launch.block.count();
  experiment::Params changed = params;
  for (const std::string key : {"block", "grid"}) {
    // A grid may follow from the block.
    if (only_reshapes(experiment, changed, launch, shape)) break;
    const Setting& value = *mapping->find(key);
    const std::string formula = key == "block" ? scaled(value.text, launch.block, shape.block, false)
                                               : scaled(value.text, launch.grid, shape.grid, keeps_threads);
    if (formula == value.text) continue;
    const std::optional<TextEdit> edit = rewrite_value(value, formula, *found.texts.begin());
    if (!edit || std::ranges::count(all, &value) > 1) return std::nullopt;
    found.edits.push_back(*edit);
    changed.set(key, formula);
  }
  return only_reshapes(experiment, changed, launch, shape) ? std::optional(std::move(found)) : std::nullopt;
}

}  // namespace kapbench::explain::patch
