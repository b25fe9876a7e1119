#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>

#include "device/host_machine.hpp"

namespace kapbench {
namespace {

namespace fs = std::filesystem;

/// The number that starts the file, or that follows `key` in it. Nothing for "max" or a missing file.
std::optional<Index> read_number(const fs::path& path, const std::string& key = {}) {
  std::ifstream file(path);
  for (std::string word; !key.empty() && file >> word && word != key;) {
  }
  Index number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

/// The folders of this process's control group and its ancestors, in version 1 or 2.
std::vector<fs::path> control_groups(const std::string& controller) {
  std::vector<fs::path> folders;
  std::ifstream file("/proc/self/cgroup");
  for (std::string id, controllers, group;
       std::getline(file, id, ':') && std::getline(file, controllers, ':') && std::getline(file, group);) {
    if (!controllers.empty() && ("," + controllers + ",").find("," + controller + ",") == std::string::npos) {
      continue;
    }
    folders.push_back(fs::path("/sys/fs/cgroup") / controllers);
    for (const fs::path& part : fs::path(group).relative_path()) folders.push_back(folders.back() / part);
  }
  return folders;
}

}  // namespace

Index available_host_bytes() {
  const Index page = sysconf(_SC_PAGESIZE);
  const std::optional<Index> available_kib = read_number("/proc/meminfo", "MemAvailable:");
  Index bytes = available_kib ? *available_kib * kib : sysconf(_SC_AVPHYS_PAGES) * page;
  for (const fs::path& group : control_groups("memory")) {
    // Cached files count towards the limit too, but give way.
    for (const auto& [limit_file, used_key] :
         {std::pair{"memory.max", "anon"}, {"memory.limit_in_bytes", "total_rss"}}) {
      if (const auto limit = read_number(group / limit_file)) {
        bytes = std::min(bytes, *limit - read_number(group / "memory.stat", used_key).value_or(0));
      }
    }
  }
  return std::max<Index>(bytes, 0);
}

std::optional<double> cpu_quota() {
  std::optional<double> cpus;
  for (const fs::path& group : control_groups("cpu")) {
    Index quota = read_number(group / "cpu.cfs_quota_us").value_or(0);
    Index period = read_number(group / "cpu.cfs_period_us").value_or(0);
    if (period == 0) std::ifstream(group / "cpu.max") >> quota >> period;
    if (quota <= 0 || period <= 0) continue;
    const double allowed = static_cast<double>(quota) / static_cast<double>(period);
    cpus = std::min(cpus.value_or(allowed), allowed);
  }
  return cpus;
}

Index throttle_events() {
  static const std::vector<fs::path> groups = control_groups("cpu");
  Index events =
      read_number("/sys/devices/system/cpu/cpu0/thermal_throttle/package_throttle_count").value_or(0);
  for (const fs::path& group : groups) events += read_number(group / "cpu.stat", "nr_throttled").value_or(0);
  return events;
}

CpuTicks CpuTicks::read(const std::string& path) {
  std::ifstream file(path);
  std::string label;
  std::array<Index, 8> ticks{};
  file >> label;
  for (Index& each : ticks) file >> each;
  const auto [user, nice, system, idle, waiting, interrupts, soft_interrupts, stolen] = ticks;
  return {user + nice + system + interrupts + soft_interrupts, stolen};
}

std::vector<std::string> gpu_vendors_present() {
  std::vector<std::string> vendors;
  for (const auto& [vendor, file] : {std::pair{"NVIDIA", "/dev/nvidiactl"},
                                     {"AMD", "/dev/kfd"},
                                     {"Intel", "/sys/module/xe"},
                                     {"Intel", "/sys/module/i915"}}) {
    std::error_code unreadable;
    if (fs::exists(file, unreadable) && (vendors.empty() || vendors.back() != vendor))
      vendors.emplace_back(vendor);
  }
  return vendors;
}

}  // namespace kapbench
