#pragma once

#include "experiment/declaration.hpp"
#include "experiment/experiment.hpp"
#include "explain/patch/edits/other_launches.hpp"

namespace kapbench::explain {

/// All cases of kernels in the files that were read. A patch must not break one that a filter leaves out.
class LoadedCases {
 public:
  LoadedCases() = default;
  LoadedCases(const std::vector<experiment::Experiment>& experiments, const experiment::Catalog& catalog);

  std::vector<const patch::OtherCase*> all_but(const std::string& name) const;

 private:
  std::multimap<std::string, patch::OtherCase> by_name_;
};

}  // namespace kapbench::explain
