#pragma once

#include <iosfwd>

#include "results/result.hpp"

namespace kapbench {

struct TerminalStyle {
  bool colour = false;
  int columns = 0;  ///< 0 for a file or pipe
};

/// For a file descriptor: colour only on a terminal, and never with NO_COLOR set.
TerminalStyle terminal_style(int descriptor);

/// For each device and experiment, the table and the verdicts.
void print_summary(std::ostream& out, const Result& result, const TerminalStyle& style);

}  // namespace kapbench
