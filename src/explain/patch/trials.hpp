#pragma once

#include "explain/patch/edits/candidate.hpp"
#include "explain/patch/outcome.hpp"
#include "explain/patch/outputs.hpp"
#include "kernel/compile/request.hpp"

namespace kapbench::explain::patch {

/// What has come of an edit.
struct Trial {
  Candidate candidate;
  Outcome outcome = Outcome::not_compiled;
  // Only `same_outputs` has these.
  KernelReport report = {};
  double seconds = 0;
};

/// Compiles edited copies of one launch's kernel, runs them, and holds them against the original.
class TrialRunner {
 public:
  /// Runs a sample of the original.
  TrialRunner(const Subject& subject, const kernel::CompileRequest& request, const FileTexts& texts);

  /// How many trials fit the budget. It is counted and not timed, so that every host gives the same advice,
  /// and it is 0 if the original's outputs could not be had.
  std::size_t affordable() const;
  /// They run side by side.
  std::vector<Trial> run(Candidates candidates);

 private:
  std::vector<kernel::Launch> compile(std::vector<Trial>& trials) const;
  Outcome compare_outputs(const kernel::Launch& launch) const;
  void judge(Trial& trial, const kernel::Launch& launch) const;

  const Subject& subject_;
  const kernel::CompileRequest& request_;
  const FileTexts& texts_;
  KernelSettings settings_;
  std::optional<Outputs> original_;
  /// The original's time by the trials' smaller sample, against which theirs count.
  double sampled_seconds_ = 0;
};

}  // namespace kapbench::explain::patch
