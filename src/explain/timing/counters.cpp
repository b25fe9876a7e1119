#include "explain/timing/counters.hpp"

#include "explain/timing/demand.hpp"
#include "explain/timing/line_cache.hpp"

namespace kapbench::explain {

Counters request_counters(const Program& program, const ExecutionCounts& counts) {
  // The first index is the kind of memory, and the second tells reads, writes and atomics.
  std::array<std::array<double, 3>, AccessSite::kinds> transactions{};
  for (std::size_t at = 0; at < counts.sites.size(); ++at) {
    const AccessSite site = AccessSite::at(at);
    const Op& op = program.ops[site.op];
    // Neither counter of wavefronts sees what an asynchronous copy writes, and bulk copies go past the L1.
    if ((op.kind == Op::Kind::copy && site.memory == AccessSite::shared) || op.is_bulk) continue;
    const int use = op.kind == Op::Kind::atomic ? 2 : op.writes_its_address() ? 1 : 0;
    const AccessCount count = counts.of(site.op, site.memory);
    transactions[site.memory][use] += count.transactions;
    transactions[site.memory][0] += count.reloads;
  }
  return {{"read_sectors", transactions[AccessSite::global][0]},
          {"write_sectors", transactions[AccessSite::global][1]},
          {"atomic_sectors", transactions[AccessSite::global][2]},
          {"read_wavefronts", transactions[AccessSite::shared][0]},
          {"write_wavefronts", transactions[AccessSite::shared][1]}};
}

Counters machine_counters(const Workload& workload, const DeviceProfile& device) {
  Movement all;
  double instructions = 0;
  for (const WorkInstruction& instruction : workload.instructions) {
    all.add(with_stacks(instruction, workload, device), instruction.executions);
    instructions += instruction.executions;
  }
  return {{"l2_sectors", all.l2.read_sectors + all.l2.written_sectors},
          {"memory_read_bytes", all.memory.read_sectors * LineCache::sector_bytes},
          {"memory_written_bytes", all.memory.written_sectors * LineCache::sector_bytes},
          {"instructions", instructions}};
}

}  // namespace kapbench::explain
