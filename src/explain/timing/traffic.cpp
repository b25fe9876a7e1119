#include "explain/timing/traffic.hpp"

#include <algorithm>
#include <cmath>

#include "explain/timing/line_cache.hpp"

namespace kapbench::explain {
namespace {

/// Adds to the misses, and leaves the requests that they are among.
void add(MissTraffic& to, MissTraffic from, double times) {
  from.requests = 0;
  to.add(from, times);
}

void scale(MissTraffic& misses, double times) { add(misses, misses, times - 1); }

/// Scales what was simulated to all of an op's requests. If none of them was simulated, all miss.
MissTraffic for_launch(const MissTraffic& seen, const AccessCount& count, bool writes) {
  if (seen.requests == 0)
    return {count.requests, count.requests, writes ? 0 : count.transactions, writes ? count.transactions : 0,
            count.lines};
  MissTraffic all{count.requests};
  add(all, seen, count.requests / seen.requests);
  return all;
}

/// What all ops move of one array, in bytes.
struct ArrayTraffic {
  double read = 0;
  double written = 0;
  double stored = 0;  ///< the bytes that the threads store, without the rest of their sectors
  double loaded = 0;  ///< the bytes that they load at addresses that come from no data
  Bits lowest = ~Bits{0};
  Bits highest = 0;

  /// The few blocks that were run in a row may all have shared one part of the array. But loads that take
  /// many times the bytes that they span most likely cover them.
  double least_read() const {
    const double span = highest > lowest ? static_cast<double>(highest - lowest) : 0;
    return loaded > 4 * span ? span : 0;
  }
};

}  // namespace

LaunchTraffic traffic_of(const Program& program, const LaunchCounts& launch,
                         const CacheSimulation& simulation, const DeviceProfile& device, bool is_warm) {
  const auto ops = static_cast<int>(program.ops.size());
  LaunchTraffic traffic{std::vector<MissTraffic>(ops), std::vector<MissTraffic>(ops),
                        std::vector<double>(ops)};
  const auto region_of = [&](int op) {
    return std::ranges::max(launch.counts.at({op}), {},
                            [](const auto& entry) {
                              return std::pair(entry.second.transactions,
                                               entry.first != nullptr ? entry.first->address : 0);
                            })
        .first;
  };
  std::map<const MemoryRegion*, ArrayTraffic> uses;
  for (int at = 0; at < ops; ++at) {
    const AccessCount count = launch.counts.of(at);
    const Op& op = program.ops[at];
    if (count.requests == 0) continue;
    const bool writes = op.writes_its_address();
    traffic.l2[at] = for_launch(simulation.l1_misses[at], count, writes);
    if (op.kind == Op::Kind::atomic) traffic.l2[at].written_sectors = count.transactions;
    const MissTraffic& memory = traffic.memory[at] = for_launch(simulation.cold_misses[at], count, writes);
    for (const auto& [region, own] : launch.counts.at({at})) {
      ArrayTraffic& use = uses[region];
      use.read += memory.read_sectors * LineCache::sector_bytes * own.requests / count.requests;
      use.written += memory.written_sectors * LineCache::sector_bytes * own.requests / count.requests;
      if (writes) use.stored += own.used_bytes;
      if (writes || op.is_indirect) continue;
      const SiteExamples& examples = launch.examples[AccessSite{at}.position()].at(region);
      use.loaded += own.used_bytes;
      use.lowest = std::min(use.lowest, examples.lowest);
      use.highest = std::max(use.highest, examples.highest);
    }
  }
  const auto bytes_of = [](const MemoryRegion* region) {
    return region != nullptr ? static_cast<double>(region->bytes) : HUGE_VAL;
  };
  double footprint = 0;
  for (const auto& [region, use] : uses)
    footprint += std::min(bytes_of(region), std::max({use.read, use.written, use.least_read()}));
  // A cache that is not quite least-recently-used starts to lose lines before it is full, and keeps some
  // beyond.
  const double missing = is_warm ? std::clamp((footprint / device.l2_bytes - 0.7) / 0.6, 0.0, 1.0) : 1;
  for (int at = 0; at < ops; ++at) {
    MissTraffic& memory = traffic.memory[at];
    if (memory.requests == 0) continue;
    const MemoryRegion* const region = region_of(at);
    const ArrayTraffic& use = uses[region];
    if (const Op& op = program.ops[at];
        use.least_read() > use.read && !op.writes_its_address() && !op.is_indirect) {
      const AccessCount count = launch.counts.of(at);
      const double sectors =
          (use.least_read() - use.read) / use.loaded * count.used_bytes / LineCache::sector_bytes;
      add(memory, {0, count.requests, count.transactions, 0, count.lines}, sectors / count.transactions);
    }
    // A sector that is only partly written has to be read first.
    if (use.read == 0 && use.stored < 0.9 * use.written) memory.read_sectors = memory.written_sectors;
    // The few blocks that were run in a row may not show that all of a small array stays in the cache.
    const bool stays = 2 * bytes_of(region) <= device.l2_bytes;
    scale(memory,
          missing * (stays ? std::min(1.0, bytes_of(region) / std::max({1.0, use.read, use.written})) : 1));
    const MissTraffic& lost = simulation.capacity_misses[at];
    if (lost.requests == 0) continue;
    add(memory, lost, missing * memory.requests / lost.requests);
    traffic.evicted_sectors[at] = lost.read_sectors * missing * memory.requests / lost.requests;
  }
  return traffic;
}

}  // namespace kapbench::explain
