#include "results/health/readings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"
#include "results/judge/wording.hpp"

namespace kapbench {
namespace {

using Faults = std::vector<std::string>;

Faults those_found(Faults faults) {
  std::erase(faults, std::string());
  return faults;
}

/// Of a machine with several, the one that gives far less for each core than the best.
std::string slow_numa_node(const DeviceRecord& device) {
  std::multimap<double, int> nodes;
  for (const CeilingRecord& each : device.ceilings) {
    if (each.node) nodes.emplace(each.bytes_per_second / std::max(1, each.cores), *each.node);
  }
  if (nodes.empty() || nodes.begin()->first > 0.85 * nodes.rbegin()->first) return {};
  return fmt::format("NUMA node {} gives {} of what node {} does, as with a missing memory module",
                     nodes.begin()->second, format_percent(nodes.begin()->first / nodes.rbegin()->first),
                     nodes.rbegin()->second);
}

}  // namespace

std::optional<Index> DeviceState::reading(const std::string& name) const {
  const auto found = device_.readings.find(name);
  return found != device_.readings.end() ? std::optional(found->second) : std::nullopt;
}

std::string DeviceState::shortfall(const std::string& name, const std::string& title, double least_share,
                                   Index unit) const {
  const std::optional<Index> has = reading(name);
  const std::optional<Index> expected = usual_.contains(name) ? usual_.at(name) : reading("most_" + name);
  if (!has || !expected || static_cast<double>(*has) >= least_share * static_cast<double>(*expected))
    return {};
  return fmt::format(fmt::runtime(title), *has / unit) + ", expected " + std::to_string(*expected / unit);
}

Faults DeviceState::link_faults() const {
  return those_found({shortfall("link_width", "the link is {} lanes wide", 1),
                      shortfall("link_generation", "the link runs at PCIe generation {}", 1)});
}

Faults DeviceState::clock_faults() const {
  return those_found({shortfall("clock_mhz", "the clock is {} MHz", 0.9),
                      shortfall("memory_clock_mhz", "the memory's clock is {} MHz", 0.98),
                      shortfall("power_limit_milliwatts", "the power limit is {} W", 0.98, 1000)});
}

std::string DeviceState::other_users() const {
  constexpr Index noticeable_percent = 10;
  if (const Index others = reading("other_processes").value_or(0); others > 0)
    return others == 1 ? "another process uses the GPU"
                       : fmt::format("{} other processes use the GPU", others);
  const Index percent = reading("others_percent").value_or(0);
  return percent >= noticeable_percent ? fmt::format("other processes took {}% of the CPUs' time", percent)
                                       : "";
}

Check DeviceState::check_of(const std::string& title, const std::string& needs, const Faults& faults,
                            const std::string& if_sound) const {
  if (!faults.empty()) return {title, Standard::failed, join(faults, "; ")};
  if (reading(needs)) return {title, Standard::passed, if_sound};
  if (usual_.contains(needs))
    return {title, Standard::undecided, "the driver does not tell, though the baseline's did"};
  return {title, Standard::skipped, "the driver does not tell"};
}

std::vector<Check> DeviceState::checks() const {
  const auto number = [&](const char* name) { return reading(name).value_or(0); };
  std::vector<Check> found;
  if (device_.facts.is_gpu) {
    found.push_back(check_of(
        "link", "link_width", link_faults(),
        fmt::format("PCIe generation {}, {} lanes", number("link_generation"), number("link_width"))));
  }
  found.push_back(
      check_of("clocks", "clock_mhz", clock_faults(), fmt::format("{} MHz", number("clock_mhz"))));
  const auto tells_nothing = [](const std::string& warning) {
    return warning.starts_with("cannot tell") && warning.find("thrott") != std::string::npos;
  };
  if (was_throttled_) {
    const std::string heat = reading("celsius") ? fmt::format(", at {} C", number("celsius")) : "";
    found.push_back({"throttling", other_users().empty() ? Standard::failed : Standard::undecided,
                     "heat, power or a quota held the device back" + heat});
  } else {
    const bool is_known = std::ranges::none_of(device_.warnings, tells_nothing);
    found.push_back({"throttling", is_known ? Standard::passed : Standard::skipped,
                     is_known ? "none" : "the driver does not tell"});
  }
  const Faults memory_faults = those_found(
      {number("ecc_uncorrected") > 0
           ? counted(number("ecc_uncorrected"), "uncorrected error") + ", expected none"
           : "",
       number("rows_not_remapped") > 0 ? "a bad row waits for a reset, or cannot be remapped" : ""});
  found.push_back(check_of("ECC", "ecc_uncorrected", memory_faults,
                           counted(number("ecc_corrected"), "corrected error") + ", none uncorrected"));
  Check alone =
      check_of("other processes", device_.facts.is_gpu ? "other_processes" : "others_percent", {}, "none");
  if (!other_users().empty()) alone = {alone.name, Standard::undecided, other_users()};
  found.push_back(alone);
  return found;
}

std::string DeviceState::likely_cause(const CaseResult& slow, std::optional<double> usual_huge_pages) const {
  Faults causes = slow.traffic.crosses_link ? link_faults() : clock_faults();
  if (slow.traffic.crosses_link && reading("device_node") != reading("thread_node")) {
    causes.push_back(fmt::format("the process ran on NUMA node {}, and the GPU is on node {}",
                                 reading("thread_node").value_or(0), reading("device_node").value_or(0)));
  }
  if (has_mark(slow, "throttled")) causes.emplace_back("heat, power or a quota held the device back");
  if (slow.huge_page_share && usual_huge_pages && *slow.huge_page_share < *usual_huge_pages - 0.25) {
    causes.push_back(fmt::format("{:.0f}% of its memory was in huge pages, against {:.0f}%",
                                 100 * *slow.huge_page_share, 100 * *usual_huge_pages));
  }
  causes.insert(causes.end(), {slow.level == "memory" ? slow_numa_node(device_) : "", other_users()});
  causes = those_found(causes);
  return causes.empty() ? "no reading explains it" : join(causes, "; ");
}

}  // namespace kapbench
