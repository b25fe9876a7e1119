#include "run/tune.hpp"

#include <algorithm>
#include <optional>

#include "measure/sampler.hpp"
#include "run/prepare.hpp"

namespace kapbench {
namespace {

/// Seconds for a requested byte, since a candidate may change how many are requested. Nothing if the
/// candidate cannot run, or its first launch shows that it will not beat `best`.
std::optional<Estimate> time_candidate(Backend& backend, Supervisor& supervisor,
                                       const PatternDeclaration& pattern, const PlannedCase& planned,
                                       const Params& choices, MeasureSettings settings,
                                       const std::optional<Estimate>& best) {
  supervisor.working_on(planned.name);
  try {
    const bool cold = is_cold(planned.params);
    const Allocated allocated(
        backend, make_variant(backend, pattern, planned.params, choices, planned.name).workload, cold);
    Workload& workload = allocated.workload();
    const Traffic traffic = workload.traffic();
    const auto bytes = static_cast<double>(std::max<Index>(1, traffic.read_bytes + traffic.written_bytes));
    if (backend.facts().is_gpu) {
      workload.launch();  // loads the kernel, and may find it unsupported
      backend.wait();
    } else if (const double first = time_launches(backend, workload, 1); first >= settings.max_seconds) {
      // A launch this long needs no warm-up. It gets so few samples that each would have to beat the best's.
      if (best && first / bytes >= best->low) return std::nullopt;
      settings.min_samples = std::min<Index>(settings.min_samples, 3);
    }
    const Estimate time =
        estimate_median(sample_alone(backend, supervisor, {planned.name, &workload, settings, cold}).seconds);
    return Estimate{time.value / bytes, time.low / bytes, time.high / bytes};
  } catch (const Unsupported&) {
    return std::nullopt;
  } catch (const BadParameter&) {
    return std::nullopt;
  }
}

bool clearly_faster(const Estimate& candidate, const Estimate& best) {
  constexpr double least_gain = 1.005;
  return candidate.high < best.low && candidate.value * least_gain < best.value;
}

}  // namespace

Index count_trials(const PatternDeclaration& pattern, const Params& asked) {
  Index others = 0;
  for (const Parameter* parameter : auto_parameters(pattern, asked)) {
    others += std::ssize(parameter->auto_candidates) - 1;
  }
  return others > 0 ? others + 1 : 0;
}

MeasureSettings trial_settings(const MeasureSettings& settings) {
  return {.precision = settings.precision,
          .max_seconds = settings.max_seconds / 10,
          .min_samples = std::min<Index>(settings.min_samples, 5),
          .max_samples = std::min<Index>(settings.max_samples, 30)};
}

Variant tune(Backend& backend, Supervisor& supervisor, const PatternDeclaration& pattern,
             const PlannedCase& planned, const MeasureSettings& settings) {
  Variant first = first_variant(backend, pattern, planned.params, planned.name);
  if (count_trials(pattern, planned.params) == 0) return first;
  std::optional<Estimate> best_time;
  const auto time = [&](const Params& choices) {
    return time_candidate(backend, supervisor, pattern, planned, choices, trial_settings(settings),
                          best_time);
  };
  Params best = first.choices;
  best_time = time(best);
  for (const Parameter* parameter : auto_parameters(pattern, planned.params)) {
    const Index tried = best.number(parameter->name);
    for (const Index candidate : parameter->auto_candidates) {
      if (candidate == tried) continue;
      Params choices = best;
      choices.set(parameter->name, candidate);
      const std::optional<Estimate> its_time = time(choices);
      if (!its_time || (best_time && !clearly_faster(*its_time, *best_time))) continue;
      best = std::move(choices);
      best_time = its_time;
    }
  }
  return make_variant(backend, pattern, planned.params, std::move(best), planned.name);
}

}  // namespace kapbench
