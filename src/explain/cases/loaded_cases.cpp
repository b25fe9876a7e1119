#include "explain/cases/loaded_cases.hpp"

#include <algorithm>
#include <cctype>

#include "core/refusal.hpp"
#include "core/text.hpp"
#include "experiment/kernel_pattern.hpp"
#include "experiment/sweeps/cases.hpp"
#include "kernel/cases/kernel_case.hpp"
#include "kernel/ptx/module.hpp"

namespace kapbench::explain {
namespace {

std::multiset<std::string> words_of_formulas(const std::string& formulas) {
  std::multiset<std::string> words;
  std::string word;
  for (const char letter : formulas + " ") {
    if (std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_') {
      word += letter;
    } else if (!word.empty()) {
      words.insert(std::exchange(word, {}));
    }
  }
  return words;
}

/// It goes by the text, since only a compiler could tell which arguments are pointers.
bool passes_an_array_twice(const kernel::KernelCase& asked) {
  std::string formulas = join(asked.args);
  for (const kernel::DescriptorSettings& descriptor : asked.descriptors) {
    for (const auto& [key, value] : descriptor.keys) formulas += " " + value;
  }
  const std::multiset<std::string> words = words_of_formulas(formulas);
  return std::ranges::any_of(asked.arrays, [&](const auto& array) { return words.count(array.name) > 1; });
}

using FilesBySource = std::map<kernel::Source, std::set<std::filesystem::path>>;

const std::set<std::filesystem::path>& files_of_source(kernel::Source source, FilesBySource& known) {
  source.defines.clear();
  const auto [entry, is_new] = known.try_emplace(source);
  if (is_new) {
    for (const std::filesystem::path& file : kernel::find_own_files(source).files)
      entry->second.insert(kernel::in_real_folder(file));
  }
  return entry->second;
}

}  // namespace

LoadedCases::LoadedCases(const std::vector<experiment::Experiment>& experiments,
                         const experiment::Catalog& catalog) {
  FilesBySource files;
  for (const experiment::Experiment& each : experiments) {
    if (each.pattern != experiment::kernel_pattern) continue;
    const std::vector<std::string> swept = swept_parameters(each);
    for (const experiment::Params& params : expand_cases(each, find_pattern(catalog, each.pattern))) {
      try {
        const kernel::KernelCase asked = kernel::read_case(each, params);
        by_name_.emplace(case_name(each, swept, params),
                         patch::OtherCase{files_of_source(asked.source, files),
                                          kernel::ptx::split_name(asked.kernel).last(), asked.block,
                                          passes_an_array_twice(asked)});
      } catch (const std::runtime_error&) {
        // No patch can break a case that cannot be launched as it is.
        continue;
      } catch (const std::invalid_argument&) {
        continue;
      }
    }
  }
}

std::vector<const patch::OtherCase*> LoadedCases::all_but(const std::string& name) const {
  std::vector<const patch::OtherCase*> others;
  for (const auto& [its_name, each] : by_name_) {
    if (its_name != name) others.push_back(&each);
  }
  return others;
}

}  // namespace kapbench::explain
