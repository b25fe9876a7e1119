#pragma once

#include <map>
#include <string>

namespace kapbench::explain {

/// One of the figures that the assembler tells of a kernel, such as "registers", or 0 if it has not.
inline double resource_in(const std::map<std::string, double>& resources, const std::string& name) {
  const auto found = resources.find(name);
  return found != resources.end() ? found->second : 0;
}

}  // namespace kapbench::explain
