#pragma once

#include "explain/cases/cases.hpp"
#include "explain/cases/source_texts.hpp"

namespace kapbench::explain {

/// What the reports of all the cases rest on.
std::string caveats_of(const std::vector<CaseReport>& cases, const CaseSettings& settings);

/// With `is_alone`, the worst request is drawn too.
std::string case_text(const CaseReport& report, const CaseSettings& settings, bool is_alone,
                      SourceTexts& texts);
/// A row for each case.
std::string cases_table(const std::vector<CaseReport>& cases, const CaseSettings& settings);

/// What `explain --json` prints for experiments, and `report` draws.
experiment::Json cases_json(const std::vector<CaseReport>& cases, const CaseSettings& settings);

}  // namespace kapbench::explain
