#pragma once

#include "explain/access/access_report.hpp"
#include "explain/advice/source_map.hpp"
#include "explain/timing/time_model.hpp"

namespace kapbench::explain {

/// What one line reads, writes or updates of one array, with the instructions that do it.
struct KernelAccess {
  SourceLine place;
  AccessReport report;
  std::vector<AccessSite> sites = {};  ///< spills have none
  const MemoryRegion* region = nullptr;

  AccessSite::Memory memory() const { return sites.empty() ? AccessSite::local : sites[0].memory; }
  AccessCount count_in(const ExecutionCounts& counts) const;
};

struct LineReport {
  SourceLine place;
  std::vector<AccessReport> accesses = {};  ///< the worst first; a line that only computes has none
  double seconds = 0;                       ///< its share of the predicted time
};

/// Sums a launch's requests by line and array, and names the cause of each waste.
std::vector<KernelAccess> gather_accesses(const Program& program, const LaunchCounts& launch,
                                          const SourceMap& map, const Architecture& rules);
/// The same for spills, which only the machine code shows.
std::vector<KernelAccess> gather_spills(const Workload& workload, const SourceMap& map,
                                        const Architecture& rules);

/// The longest first, or without times the most wasteful.
std::vector<LineReport> ranked_lines(std::vector<KernelAccess> accesses,
                                     const std::map<SourceLine, double>& seconds);

}  // namespace kapbench::explain
