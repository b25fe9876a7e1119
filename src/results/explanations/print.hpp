#pragma once

#include <iosfwd>

#include "results/explanations/changes.hpp"
#include "results/print/document.hpp"

namespace kapbench::results {

/// With `only_changed`, it leaves out the cases that are the same.
void print_changes(Document& document, const ExplainedChanges& changes, bool only_changed);

void write_changes_json(std::ostream& out, const ExplainedChanges& changes);

/// The cases, for a JUnit file.
std::vector<CheckedDevice> as_checks(const ExplainedChanges& changes);

}  // namespace kapbench::results
