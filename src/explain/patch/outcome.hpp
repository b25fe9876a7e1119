#pragma once

namespace kapbench::explain::patch {

/// How far an edit has come in its trial.
enum class Outcome {
  not_compiled,
  too_large,  ///< its shared memory does not fit, or that of another kernel in the file
  not_run,    ///< it has a fault, cannot be followed, or does not fit the device
  other_outputs,
  same_outputs
};

}  // namespace kapbench::explain::patch
