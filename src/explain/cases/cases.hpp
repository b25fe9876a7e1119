#pragma once

#include <functional>

#include "explain/advice/kernel_report.hpp"
#include "explain/cases/loaded_cases.hpp"
#include "explain/index/index_report.hpp"
#include "explain/patch/fixer.hpp"
#include "measure/schedule/plan.hpp"

namespace kapbench::explain {

/// One case of an experiment. It has the report of a kernel or of an index, or else a reason.
struct CaseReport {
  std::string name = {};
  std::string experiment = {};
  experiment::Params params = {};
  std::optional<KernelReport> kernel = {};
  std::optional<IndexReport> index = {};
  bool is_skipped = false;
  std::string reason = {};
  patch::Fixes fixes = {};
  std::map<std::string, Index> array_bytes = {};
};

/// Trials take far longer than a report, and a sweep's cases tend to need the same fix. So of each kernel in
/// an experiment, only the first few cases that have something to try get them.
inline constexpr std::size_t most_tried_cases = 3;

struct CaseSettings {
  bool has_kernels;  ///< false if all cases are of `custom`
  KernelSettings kernels;
  /// Unlike a kernel's rules, these may be any vendor's. There are none for a device that is not known.
  std::optional<Architecture> index_rules;
  std::vector<std::string> inputs = {};  ///< files that no saved array may replace
  bool replaces_files = false;           ///< whether one may replace any other file
  patch::Effort effort = patch::Effort::estimates;
  LoadedCases loaded = {};  ///< only trials need them
};

/// Reports the plan's cases at `positions`, which are of the patterns `kernel` and `custom`, and calls
/// `on_report` as each is done. Throws InputError for a case that `run` would refuse, before the first call
/// unless only running it shows that.
std::vector<CaseReport> report_cases(const measure::Plan& plan, const std::vector<std::size_t>& positions,
                                     const experiment::Catalog& catalog, const CaseSettings& settings,
                                     const std::function<void(const CaseReport&)>& on_report);

}  // namespace kapbench::explain
