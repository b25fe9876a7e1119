#include "results/compare.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/text.hpp"
#include "results/between_runs.hpp"
#include "results/ratio.hpp"

namespace kapbench {
namespace {

std::vector<std::pair<std::string, std::string>> facts_of(const DeviceRecord& device) {
  const DeviceFacts& facts = device.facts;
  std::vector<std::string> caches;
  caches.reserve(facts.caches.size());
  for (const CacheLevel& cache : facts.caches) {
    caches.push_back(fmt::format("{} {} x {}", cache.name, cache.instances, format_bytes(cache.bytes)));
  }
  return {{"device", facts.name},
          {"backend", facts.backend},
          {"architecture", facts.architecture},
          {"host", device.host},
          {"identifier", facts.identifier},
          {"driver", facts.driver},
          {"compute units", std::to_string(facts.compute_units)},
          {"memory", format_bytes(facts.memory_bytes)},
          {"caches", join(caches)},
          {"peak", facts.peak_bytes_per_second > 0 ? format_rate(facts.peak_bytes_per_second) : ""},
          {"timer", facts.timer},
          {"thread binding", facts.thread_binding},
          {"version", device.build.version},
          {"commit", device.build.commit},
          {"compiler", device.build.compiler},
          {"flags", device.build.flags},
          {"Kokkos", device.build.kokkos},
          {"Kokkos Kernels", device.build.kokkos_kernels},
          {"warnings", join(device.warnings, "; ")}};
}

std::vector<FactChange> compare_facts(const DeviceRecord& base, const DeviceRecord& now) {
  const auto before = facts_of(base);
  const auto after = facts_of(now);
  std::vector<FactChange> changes;
  for (std::size_t at = 0; at < before.size(); ++at) {
    if (before[at] != after[at]) changes.push_back({before[at].first, before[at].second, after[at].second});
  }
  return changes;
}

bool both_ok(const CasePair& pair) {
  return pair.base->status == Status::ok && pair.row->result->status == Status::ok;
}

Change change_of_status(Status base, Status now) {
  if (now == Status::failed && base != Status::failed) return Change::newly_failing;
  if (now == Status::ok) return Change::newly_measured;
  return base == Status::ok ? Change::newly_skipped : Change::unmeasured;
}

CaseChange compare_case(const CasePair& pair, double drift, double threshold) {
  const CaseResult& now = *pair.row->result;
  if (!both_ok(pair)) return {pair, change_of_status(pair.base->status, now.status), std::nullopt};
  const Estimate faster = speedup_between_runs(now, *pair.base, drift);
  const double limit = 1 + threshold;
  Change change = Change::undecided;
  if (faster.high < 1 / limit) change = Change::slower;
  if (faster.low > limit) change = Change::faster;
  if (faster.low >= 1 / limit && faster.high <= limit) change = Change::same;
  const std::size_t samples = std::min(now.samples_seconds.size(), pair.base->samples_seconds.size());
  const bool is_judged = samples >= fewest_samples_to_judge;
  return {pair, is_judged ? change : Change::undecided, faster, is_judged};
}

/// The claims that held and now fail somewhere, or the reverse.
std::vector<AnswerChange> compare_answers(const Analysis& base, const Analysis& now, DevicePair devices) {
  std::map<std::string_view, const Sheet*> earlier;
  for (const Sheet& sheet : base.sheets_of(devices.base)) earlier.emplace(sheet.experiment->name, &sheet);
  std::vector<AnswerChange> changes;
  for (const Sheet& sheet : now.sheets_of(devices.now)) {
    if (!earlier.contains(sheet.experiment->name)) continue;
    for (const Answer& after : now.answers_of(sheet)) {
      for (const Answer& before : base.answers_of(*earlier.at(sheet.experiment->name))) {
        const bool decided = before.verdict != Verdict::undecided && after.verdict != Verdict::undecided;
        if (decided && before.verdict != after.verdict && before.claim() == after.claim())
          changes.push_back({&before, &after});
      }
    }
  }
  return changes;
}

DeviceChanges compare_devices(const Analysis& base, const Analysis& now, DevicePair devices,
                              double threshold) {
  const DeviceRecord& before = base.result.devices[devices.base];
  const DeviceRecord& after = now.result.devices[devices.now];
  MatchedCases matched = match_cases(base.sheets_of(devices.base), now.sheets_of(devices.now));
  DeviceChanges changes;
  changes.devices = devices;
  changes.facts = compare_facts(before, after);
  if (device_kind(before.facts) == device_kind(after.facts)) {
    std::vector<double> moves;
    for (const CasePair& pair : matched.pairs) {
      if (both_ok(pair)) moves.push_back(std::log(speedup(*pair.row->result, *pair.base).value));
    }
    changes.drift = estimate_drift(std::move(moves));
  }
  for (const CasePair& pair : matched.pairs)
    changes.cases.push_back(compare_case(pair, changes.drift, threshold));
  changes.only_in_base = std::move(matched.only_in_base);
  changes.only_in_new = std::move(matched.only_in_new);
  changes.answers = compare_answers(base, now, devices);
  return changes;
}

}  // namespace

std::string to_string(Change change) {
  constexpr std::array names{"slower",    "newly_failing", "faster",         "same",
                             "undecided", "newly_skipped", "newly_measured", "unmeasured"};
  return names.at(static_cast<std::size_t>(change));
}

bool Changes::is_incomplete() const {
  const auto lacks_cases = [](const DeviceChanges& pair) { return !pair.only_in_base.empty(); };
  return now->is_partial() && std::any_of(pairs.begin(), pairs.end(), lacks_cases);
}

Changes compare_results(const Analysis& base, const Analysis& now, double threshold) {
  Changes changes{&base, &now, threshold, {}, base.devices.distinct(), now.devices.distinct(), {}};
  for (const DevicePair devices : pair_devices(base, now)) {
    const DeviceChanges& pair = changes.pairs.emplace_back(compare_devices(base, now, devices, threshold));
    std::erase(changes.devices_only_in_base, devices.base);
    std::erase(changes.devices_only_in_new, devices.now);
    for (const CaseChange& change : pair.cases) ++changes.counts[change.change];
    for (const UnmatchedCase& added : pair.only_in_new) {
      if (added.result->status == Status::failed) ++changes.counts[Change::newly_failing];
    }
  }
  return changes;
}

}  // namespace kapbench
