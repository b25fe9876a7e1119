#include "results/matching.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/typed_text.hpp"

namespace kapbench {
namespace {

/// Not the name, which changes when a sweep gains a second value of some parameter.
using CaseKey = std::tuple<std::string, std::string, std::map<std::string, Value>>;

CaseKey key_of(const CaseResult& result) {
  return {result.experiment, result.pattern, {result.params.begin(), result.params.end()}};
}

/// Empty if they agree in all that both have. A later version may have added a parameter.
std::string disagreement(const CaseResult& base, const CaseResult& now) {
  constexpr std::size_t longest = 40;
  const auto describe = [&](const std::string& name, const std::string& before, const std::string& after) {
    return fmt::format("{} changed from {} to {}", name, typed::abbreviate(before, longest),
                       typed::abbreviate(after, longest));
  };
  if (base.pattern != now.pattern) return describe("the pattern", base.pattern, now.pattern);
  for (const auto& [name, value] : base.params) {
    const Value* other = now.params.find(name);
    if (other != nullptr && *other != value) return describe(name, to_string(value), to_string(*other));
  }
  return {};
}

}  // namespace

std::vector<DevicePair> pair_devices(const Analysis& base, const Analysis& now) {
  // From the closest likeness to the loosest.
  const auto likenesses = [](const DeviceRecord& device) {
    return std::vector{device_identity(device), device_kind(device.facts), device.facts.backend};
  };
  std::map<std::string, std::size_t> partners;
  for (const std::size_t device : base.devices.distinct()) {
    for (const std::string& likeness : likenesses(base.result.devices[device]))
      partners.try_emplace(likeness, device);
  }
  std::vector<DevicePair> pairs;
  for (const std::size_t device : now.devices.distinct()) {
    for (const std::string& likeness : likenesses(now.result.devices[device])) {
      if (!partners.contains(likeness)) continue;
      pairs.push_back({partners.at(likeness), device});
      break;
    }
  }
  if (pairs.empty() && !partners.empty()) {
    for (const std::size_t device : now.devices.distinct()) pairs.push_back({0, device});
  }
  return pairs;
}

MatchedCases match_cases(std::span<const Sheet> base, std::span<const Sheet> now) {
  std::map<CaseKey, const CaseResult*> by_key;
  std::map<std::string_view, const CaseResult*> by_name;
  for (const Sheet& sheet : base) {
    for (const Sheet::Row& row : sheet.rows) {
      by_key.emplace(key_of(*row.result), row.result);
      by_name.emplace(row.result->name, row.result);
    }
  }
  MatchedCases matched;
  std::set<const CaseResult*> used;
  std::map<const CaseResult*, std::string> reasons;
  for (const Sheet& sheet : now) {
    for (const Sheet::Row& row : sheet.rows) {
      const CaseResult* partner = nullptr;
      std::string reason;
      if (const auto same = by_key.find(key_of(*row.result)); same != by_key.end()) {
        partner = same->second;
      } else if (const auto namesake = by_name.find(row.result->name); namesake != by_name.end()) {
        reason = reasons[namesake->second] = disagreement(*namesake->second, *row.result);
        if (reason.empty()) partner = namesake->second;
      }
      if (partner == nullptr) {
        matched.only_in_new.push_back({row.result, reason});
        continue;
      }
      used.insert(partner);
      matched.pairs.push_back({partner, &sheet, &row});
    }
  }
  for (const Sheet& sheet : base) {
    for (const Sheet::Row& row : sheet.rows) {
      if (!used.contains(row.result)) matched.only_in_base.push_back({row.result, reasons[row.result]});
    }
  }
  return matched;
}

}  // namespace kapbench
