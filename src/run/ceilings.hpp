#pragma once

#include <map>
#include <optional>
#include <string>

#include "run/device_run.hpp"

namespace kapbench {

/// The size of each array of the probes for main memory, if there is room.
Index memory_probe_bytes(const DeviceFacts& facts);

/// What a device can do at best. Each figure is measured when it is first asked for, with a pattern as the
/// probe, and is 0 if that pattern is not in the catalog or cannot run.
class Ceilings {
 public:
  explicit Ceilings(DeviceRun& run) : run_(run) {}

  double bytes_per_second(const std::string& level);
  /// What a kernel that does nothing takes.
  double launch_seconds(bool cold);

 private:
  struct Reading {
    double seconds = 0;
    double bytes_per_second = 0;
  };

  Reading probe(const std::string& name, const std::string& pattern, const Params& given);
  std::optional<Traffic> probe_traffic(const std::string& pattern, const Params& given);
  double measure_cache(const std::string& name, const std::string& level);
  double measure_memory(const std::string& name);

  DeviceRun& run_;
  std::map<std::string, double> rates_;
  std::map<bool, double> launches_;
};

}  // namespace kapbench
