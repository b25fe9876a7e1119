#include "explain/patch/edits/other_launches.hpp"

#include <algorithm>

namespace kapbench::explain::patch {

std::vector<OtherCase> cases_of_kernel(const KernelSource& source,
                                       const std::vector<const OtherCase*>& cases) {
  const std::string name = declared_name(source.kernel())->text();
  std::vector<OtherCase> found;
  for (const OtherCase* each : cases) {
    if ((each->kernel.empty() || each->kernel == name) && each->files.contains(source.kernel().file->path()))
      found.push_back(*each);
  }
  return found;
}

bool is_launched_in_source(const KernelSource& source) {
  const std::string name = declared_name(source.kernel())->text();
  const Nodes declarations = source.kernel_declarations();
  const auto is_use = [&](const Node* word) {
    return word->enclosing("template_instantiation") == nullptr &&
           std::ranges::none_of(declarations, [&](const Node* each) { return each->contains(*word); });
  };
  return std::ranges::any_of(source.names(name), is_use) ||
         std::ranges::any_of(source.all("translation_unit"),
                             [&](const Node* file) { return source.is_hidden_in_macro(name, *file); });
}

}  // namespace kapbench::explain::patch
