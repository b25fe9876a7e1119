#pragma once

// Explains memory accesses with no GPU: what they cost, why, and what would cost less.
//
// There are two ways in. An index is a C expression, whose requests are counted directly (index/). A kernel
// is compiled to PTX and run a warp at a time (interpreter/), which gives its faults, its requests and, with
// a device's profile, its time (timing/); advice/ sums that up by source line, and patch/ tries the fixes. An
// experiment has cases of either kind (cases/).
//
// Both ways end in the same value for each access, with one function that names its cause (access/). print/
// has its text and its JSON, and one gate here judges its waste.
//
// These functions read no arguments and keep no state. They print results to `out`, and to `err` what keeps
// the status from being `done`. It is `failed` if a kernel has a fault or cannot be followed, or a request
// wastes too much, and else `partial` if something was not judged. For the reports as values there are
// `report_index`, `report_kernel` and `report_cases`.

#include <iosfwd>

#include "core/exit_status.hpp"
#include "experiment/reading/load.hpp"
#include "explain/cases/cases.hpp"

namespace kapbench::explain {

struct Options {
  bool prints_json = false;
  std::optional<double> max_waste = {};  ///< no request may take more than so many times its ideal
};

struct FileOptions {
  std::vector<std::string> files;
  std::optional<experiment::KernelOptions> source =
      {};                                   ///< the settings, if the one file is a kernel's source
  std::vector<std::string> overrides = {};  ///< each KEY=VALUE, as for `load_experiments`
  std::string filter = {};
  std::string device = "h100";    ///< as for `find_profile`
  std::string architecture = {};  ///< empty for the device's
  Geometry geometry = {};         ///< as for `find_rules`; only for indices
  Index most_instructions = InterpreterSettings{}.most_instructions;
  double seconds = KernelSettings{}.seconds;
  std::optional<std::string> folder_for_arrays = {};
  bool replaces_files = false;
  bool tries_fixes = true;
  std::optional<std::string> file_for_patch = {};
};

/// An architecture's rules, with each part of its geometry replaced that is not 0 in `changes`. Throws
/// InputError.
Architecture find_rules(const std::string& name, const Geometry& changes = {});

/// Throws as `report_index` does.
ExitStatus explain_index(IndexQuery query, const Options& options, std::ostream& out, std::ostream& err);

/// Explains the cases of the patterns `kernel` and `custom`. Throws InputError and OutputError.
ExitStatus explain_files(const FileOptions& asked, const Options& options, std::ostream& out,
                         std::ostream& err);

}  // namespace kapbench::explain
