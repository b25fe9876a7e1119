#pragma once

// The words for a kernel's report, which the terminal and the JSON share, and its text for the terminal.

#include "explain/advice/kernel_report.hpp"
#include "explain/cases/source_texts.hpp"

namespace kapbench::explain {

const char* kind_of(const Finding& finding);
const char* kind_of(const Advice& advice);
const char* bound_of(const Occupancy& occupancy);

/// A report may have counts and no time, as when the machine code could not be read.
inline bool has_time(const KernelReport& report) {
  return report.has_counts && !report.timing.limits.empty();
}

/// The time, its limit and what that means.
std::string headline_of(const KernelReport& report, const DeviceProfile& device);
/// How near the kernel comes to the GPU's ceilings, and its occupancy. The report must have a time.
std::string utilization_of(const KernelReport& report, const DeviceProfile& device);
/// Which blocks the counts are from.
std::string basis_of(const KernelReport& report);
/// What was not looked at, in sentences.
std::string unjudged_in(const KernelReport& report);
/// What the advice would save, and how that is known.
std::string gain_of(const Advice& advice, const KernelReport& report);
/// The line's share of the time. Empty if there is no time.
std::string share_of(const LineReport& line, const KernelReport& report);

/// For a table: a fault, or else the line with the most wasteful request.
std::string worst_line_of(const KernelReport& report);
/// For a table: the first advice, or else the share of the nearest ceiling. Empty if there is no time.
std::string top_advice_of(const KernelReport& report, const DeviceProfile& device);

/// With `is_alone`, the worst request is drawn too.
std::string kernel_text(const KernelReport& report, const KernelSettings& settings, bool is_alone,
                        SourceTexts& texts);

}  // namespace kapbench::explain
