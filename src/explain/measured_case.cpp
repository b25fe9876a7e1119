#include "explain/measured_case.hpp"

#include <cmath>

#include "device/runtime.hpp"
#include "explain/explain.hpp"
#include "explain/print/kernel.hpp"
#include "kernel/compile/source.hpp"

namespace kapbench::explain {
namespace {

/// The shipped profile of that GPU, or else the default one.
DeviceProfile profile_for(const device::DeviceFacts& device) {
  for (const std::string& name : shipped_profiles()) {
    if (DeviceProfile profile = find_profile(name); profile.name == device.name) return profile;
  }
  return find_profile(FileOptions().device);
}

/// A plan of the case alone, as it was measured. Its output was checked then, and to check it again every
/// block would have to run.
measure::Plan plan_of_one(const measure::Plan& plan, std::size_t position,
                          const results::CaseResult& measured) {
  measure::Plan alone{{plan.experiment_of(position)}, {{measured.name, 0, measured.params}}, {{0}}, {}};
  for (const auto& [name, value] : measured.resolved) {
    if (measured.params.is(name, "auto")) alone.cases[0].params.set(name, value);
  }
  for (experiment::ArrayText& array : alone.experiments[0].code.arrays) {
    array.keys.erase("expect");
    array.keys.erase("tolerance");
  }
  return alone;
}

results::CaseExplanation summary_of(const KernelReport& report, const DeviceProfile& device) {
  results::CaseExplanation summary{device.name, report.timing.seconds, report.timing.limits[0].name};
  for (const auto& [name, count] : report.counters) summary.counters[name] = std::round(count);
  for (const Advice& advice : report.advice) {
    summary.advice.push_back(
        {kind_of(advice), advice.place.file(), advice.place.line, advice.message, advice.predicted_seconds});
  }
  return summary;
}

}  // namespace

std::optional<results::CaseExplanation> explain_measured_case(const measure::Plan& plan,
                                                              const results::CaseResult& measured,
                                                              const device::DeviceFacts& device) {
  const std::optional<std::size_t> position = plan.find(measured.name);
  if (!position || kernel::language_of(measured.params.text("file")) == kernel::Language::kokkos)
    return std::nullopt;
  try {
    const CaseSettings settings{true, {find_rules(device.architecture), profile_for(device)}, std::nullopt};
    const std::optional<KernelReport> report =
        report_cases(plan_of_one(plan, *position, measured), {0}, device::pattern_catalog(), settings,
                     [](const CaseReport&) {})
            .at(0)
            .kernel;
    if (!report || !has_time(*report) || !report->unjudged.empty()) return std::nullopt;
    return summary_of(*report, settings.kernels.device);
  } catch (const InputError&) {
    // The measured GPU has taken what the model refuses, as a larger block of shared memory.
    return std::nullopt;
  }
}

}  // namespace kapbench::explain
