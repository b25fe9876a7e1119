#include "team/registry.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>

#include "backends/runtime.hpp"
#include "experiment/kernel_pattern.hpp"

namespace kapbench {
namespace {

struct Registry {
  Catalog catalog{kernel_declaration()};
  std::map<std::string, Factory> factories;
};

Registry& registry() {
  static Registry registry;
  return registry;
}

}  // namespace

Registration::Registration(Factory factory, PatternDeclaration declaration) {
  // This runs before main, where nothing could catch an exception.
  if (declaration.name == kernel_pattern || !registry().factories.emplace(declaration.name, factory).second) {
    std::fprintf(stderr, "kapbench: error: two patterns are named '%s'\n", declaration.name.c_str());
    std::_Exit(2);
  }
  declaration.parameters.push_back(cache_parameter());
  Catalog& catalog = registry().catalog;
  const auto later = std::find_if(catalog.begin(), catalog.end(), [&](const PatternDeclaration& other) {
    return other.name > declaration.name;
  });
  catalog.insert(later, std::move(declaration));
}

Factory pattern_factory(const std::string& name) { return registry().factories.at(name); }

const Catalog& pattern_catalog() { return registry().catalog; }

}  // namespace kapbench
