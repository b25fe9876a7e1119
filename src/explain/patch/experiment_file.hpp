#pragma once

#include "experiment/experiment.hpp"
#include "explain/patch/edits/candidate.hpp"

namespace kapbench::explain::patch {

/// Edits of a case's `grid` and `block`, and the text of the file that they are for.
struct LaunchEdits {
  FileTexts texts;
  TextEdits edits;
};

/// Writes another shape into the experiment's file. Nothing if the launch comes from the command line, if
/// other cases share those values, or if an array or an argument depends on them.
std::optional<LaunchEdits> edit_launch(const experiment::Experiment& experiment,
                                       const experiment::Params& params, const kernel::Launch& launch,
                                       const LaunchShape& shape);

}  // namespace kapbench::explain::patch
