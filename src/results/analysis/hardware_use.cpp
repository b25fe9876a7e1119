#include "results/analysis/hardware_use.hpp"

#include <array>

#include "core/text.hpp"
#include "results/judge/wording.hpp"

namespace kapbench::results {

std::string short_count(Index count) {
  constexpr std::array suffixes{"", "k", "M", "G", "T", "P", "E"};
  auto value = static_cast<double>(count);
  std::size_t step = 0;
  for (; value >= 999.5; ++step) value /= 1000;
  return step == 0 ? std::to_string(count) : format_number(value) + suffixes.at(step);
}

Cells resource_cells(const CaseResult& result) {
  const auto of = [&](const char* name) { return value_at(result.resources, name).value_or(0); };
  const auto bytes = [](double count) { return count > 0 ? format_bytes(static_cast<Index>(count)) : ""; };
  return {{"registers", of("registers") > 0 ? std::to_string(static_cast<Index>(of("registers"))) : ""},
          {"spills", bytes(of("spill_store_bytes"))},
          {"local", bytes(of("local_bytes"))},
          {"shared", bytes(of("static_shared_bytes") + of("dynamic_shared_bytes"))},
          {"occupancy", of("occupancy") > 0 ? format_percent(of("occupancy")) : ""}};
}

Cells counter_cells(const CaseResult& result) {
  const auto of = [&](const char* name) { return value_at(result.counters, name).value_or(0); };
  const auto count = [&](const char* name) { return of(name) > 0 ? short_count(of(name)) : ""; };
  const auto moved =
      static_cast<double>(of("memory_read_bytes")) + static_cast<double>(of("memory_written_bytes"));
  return {{"read sectors", count("read_sectors")},
          {"write sectors", count("write_sectors")},
          {"atomic sectors", count("atomic_sectors")},
          {"read wavefronts", count("read_wavefronts")},
          {"write wavefronts", count("write_wavefronts")},
          {"L2 sectors", count("l2_sectors")},
          {"memory GB/s", moved > 0 ? format_number(moved / result.median_seconds.value / 1e9) : ""},
          {"instructions", count("instructions")}};
}

}  // namespace kapbench::results
