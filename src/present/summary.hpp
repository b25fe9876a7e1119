#pragma once

#include <iosfwd>
#include <string>
#include <vector>

#include "present/terminal.hpp"
#include "results/file/result.hpp"

namespace kapbench {

struct Analysis;

struct SummaryOptions {
  bool tables = true;
  bool every_setting = false;  ///< a line for each judgement of a claim
  /// If any, only these, and each in full though it is a member of a fleet.
  std::vector<std::size_t> devices = {};
  /// If any, only these.
  std::vector<std::string> experiments = {};

  bool shows(const Experiment& experiment) const;
};

/// For each device and experiment, the table and the verdicts. A fleet is shown as one device.
void print_summary(std::ostream& out, const Result& result, const TerminalStyle& style);
void print_summary(std::ostream& out, const Analysis& analysis, const TerminalStyle& style,
                   const SummaryOptions& options = {});

}  // namespace kapbench
