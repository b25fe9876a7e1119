#pragma once

#include <memory>
#include <string>
#include <vector>

#include "experiment/declaration.hpp"
#include "measure/backend.hpp"

namespace kapbench {

/// A case as one device will run it.
struct Variant {
  Params choices;   ///< a number for each `auto`
  Params resolved;  ///< those, and what `full` and relative sizes came to
  std::unique_ptr<Workload> workload;
};

/// The parameters that are `auto` in this case.
std::vector<const Parameter*> auto_parameters(const PatternDeclaration& pattern, const Params& asked);

using Maker = decltype(&Backend::make_workload);

/// Allocates nothing. Throws what the workload's constructor throws, and Unsupported for a relative size that
/// means nothing on this device.
Variant make_variant(Backend& backend, const PatternDeclaration& pattern, const Params& asked, Params choices,
                     const std::string& name, Maker make = &Backend::make_workload);

/// With the first candidate of each `auto`, or if the pattern refuses that, with the nearest that it takes.
Variant first_variant(Backend& backend, const PatternDeclaration& pattern, const Params& asked,
                      const std::string& name, Maker make = &Backend::make_workload);

/// Every parameter that applies, from `given` or else at its default.
Params with_defaults(const PatternDeclaration& pattern, const Params& given);

inline bool is_cold(const Params& params) { return params.is("cache", "cold"); }

}  // namespace kapbench
