#pragma once

// The two forms of `explain`, and what they share.

#include <optional>

#include "cli/command.hpp"
#include "core/arithmetic.hpp"
#include "model/architecture.hpp"

namespace kapbench::cli {

ExitStatus explain_index(const Arguments& arguments);
ExitStatus explain_kernels(const Arguments& arguments);

/// The settings of an experiment, for a source file that comes without one.
std::vector<Option> source_options();

// These throw InputError.
void refuse_options(const Arguments& arguments, const std::vector<Option>& options,
                    const std::string& their_use);
Index integer_in(const std::string& option, const std::string& text);
access::Architecture architecture_in(const Arguments& arguments, const std::string& usual);
std::optional<double> most_waste_in(const Arguments& arguments);

/// Says so on standard error if it does.
bool exceeds(std::optional<double> most_waste, const std::string& what, double transactions, double ideal);

}  // namespace kapbench::cli
