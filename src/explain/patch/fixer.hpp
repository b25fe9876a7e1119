#pragma once

// Start here for patch/, which tries a kernel's fixes before they are offered.
//
// source/ parses the user's files, and edits/ proposes changes to them or to the launch. The most promising
// get a trial (trials.hpp): a copy is edited and compiled, the interpreter shows that it leaves the same
// outputs, and the model predicts its time. One that gains enough becomes advice with a patch, and one that
// does not refutes the estimate that it stood for (offers.hpp). Last, the edits that have helped are tried
// together. The user's files are only read.

#include "experiment/experiment.hpp"
#include "explain/advice/kernel_report.hpp"
#include "explain/patch/edits/other_launches.hpp"
#include "explain/patch/outcome.hpp"
#include "kernel/compile/request.hpp"

namespace kapbench::explain::patch {

enum class Effort {
  estimates,  ///< no trials
  advice,     ///< a trial of each edit
  patch       ///< and one of the edits together
};

/// A case of an experiment, and what has been made of it.
struct ExplainedCase {
  const experiment::Experiment& experiment;
  const experiment::Params& params;
  const kernel::CompileRequest& request;
  const kernel::Launch& launch;
  std::vector<const OtherCase*> others = {};  ///< all other cases that were read, whatever their kernel
};

/// The edits that gain most.
struct Patch {
  std::string diff;
  std::filesystem::path folder;  ///< where it applies: the experiment's, unless a file lies outside that
  std::vector<std::string> changes;
  double seconds;
};

struct TriedEdit {
  std::string change;
  Outcome outcome;
  double seconds;  ///< it counts only with the same outputs
};

struct Fixes {
  std::size_t proposed = 0;
  std::vector<TriedEdit> tried = {};
  std::string obstacle = {};  ///< why no edit could be tried, as a clause; else empty
  std::string harm = {};      ///< what keeps an edit that helps out of a patch, as a clause; else empty
  std::optional<Patch> best = {};
};

/// Revises the report's advice and its accesses' fixes. Throws OutputError.
Fixes try_fixes(const ExplainedCase& explained, const KernelSettings& settings, Effort effort,
                KernelReport& report);

}  // namespace kapbench::explain::patch
