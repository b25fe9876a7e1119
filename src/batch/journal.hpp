#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "results/result.hpp"

namespace kapbench {

// A journal is one JSON object a line: the result so far when the run began, then what has happened since.

/// A case or probe during which the process crashed or the device was lost.
struct Fault {
  std::size_t device = 0;
  std::string name;

  bool operator==(const Fault&) const = default;
};

struct Journal {
  /// Nothing if the first line was never finished. `pending` is as it was at the start.
  std::optional<Result> result;
  std::vector<Fault> faults;
  std::size_t whole_bytes = 0;  ///< up to the end of the last whole line; what follows is a torn write
  Index damaged_lines = 0;      ///< whole but unreadable; their cases are measured again
};

/// Takes any bytes. Throws std::invalid_argument if the first line is whole but does not start a journal.
Journal parse_journal(std::string_view text);

std::string start_record(const Result& so_far);
/// `position` is in Result::devices: the next one, or an earlier one to replace.
std::string device_record(std::size_t position, const DeviceRecord& device);
std::string case_record(const CaseResult& result);
std::string fault_record(const Fault& fault);

}  // namespace kapbench
