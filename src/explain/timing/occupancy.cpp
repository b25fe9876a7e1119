#include "explain/timing/occupancy.hpp"

#include <cmath>

#include "device/architecture/registers.hpp"

namespace kapbench::explain {

Occupancy occupancy_of(Index grid_blocks, const BlockNeeds& needs, const DeviceProfile& device) {
  static const std::map<std::string, Index> fewer_blocks{{"sm75", 16},  {"sm86", 16},  {"sm87", 16},
                                                         {"sm89", 24},  {"sm101", 24}, {"sm110", 24},
                                                         {"sm120", 24}, {"sm121", 24}};
  const Index most_blocks =
      fewer_blocks.contains(device.architecture) ? fewer_blocks.at(device.architecture) : 32;
  const Index most_warps = static_cast<Index>(device.threads_per_multiprocessor) / warp_size;
  // The driver reserves 1 KiB for each block, and allocates in units of 128 bytes.
  const Index shared_bytes = needs.shared_bytes > 0 ? needs.shared_bytes + kib : 0;
  const auto multiprocessors = static_cast<Index>(std::ceil(device.multiprocessors));
  using Bound = Occupancy::Bound;
  const auto [blocks, bound] = std::min<std::pair<Index, Bound>>(
      {{most_warps / needs.warps, Bound::threads},
       {most_blocks, Bound::blocks},
       {device::access::warps_within_registers(needs.registers) / needs.warps, Bound::registers},
       {static_cast<Index>(device.shared_bytes_per_multiprocessor) /
            std::max<Index>(1, round_up(shared_bytes, 128)),
        Bound::shared_memory},
       {divide_up(grid_blocks, multiprocessors), Bound::grid}});
  const Index waves = divide_up(grid_blocks, std::max<Index>(1, blocks) * multiprocessors);
  return {blocks, blocks * shared_bytes, bound, static_cast<double>(most_warps),
          static_cast<double>(grid_blocks) * static_cast<double>(needs.warps) /
              static_cast<double>(waves * multiprocessors)};
}

}  // namespace kapbench::explain
