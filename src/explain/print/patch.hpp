#pragma once

#include "explain/cases/cases.hpp"

namespace kapbench::explain {

/// Which cases' advice is only estimated, and why. Empty if every promising edit has had its trial.
std::string untried_note(const std::vector<CaseReport>& cases, patch::Effort effort);

experiment::Json trials_json(const patch::Fixes& fixes);

/// What `--fix` has written to the file for a case, or why it has written nothing.
std::string patch_text(const CaseReport& report, const std::string& file);
/// The same for the JSON, where it is null without a patch.
experiment::Json patch_json(const CaseReport& report, const std::string& file);

}  // namespace kapbench::explain
