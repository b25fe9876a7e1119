#pragma once

#include <optional>
#include <string>
#include <vector>

#include "experiment/declaration.hpp"
#include "experiment/experiment.hpp"

namespace kapbench {

/// The cases in order, each once, and each without the parameters that do not apply to it.
std::vector<Params> expand_cases(const Experiment& experiment, const PatternDeclaration& pattern);

/// The parameters that tell the experiment's cases apart.
std::vector<std::string> swept_parameters(const Experiment& experiment);

/// "chunks/layout:chunked/in_flight:16": unique among the experiment's cases.
std::string case_name(const std::string& experiment, const std::vector<std::string>& swept,
                      const Params& params);

bool selects(const Selector& selector, const Params& params);

/// One judgement of a claim. The numbers are positions in the list of cases.
struct Comparison {
  std::size_t subject = 0;
  std::size_t reference = 0;
  std::optional<std::size_t> minus;
  Params setting;  ///< what tells it from the claim's other judgements
};

/// Pairs the cases that agree in all that the claim leaves open. `cases` may be any part of an experiment's.
std::vector<Comparison> pair_cases(const Claim& claim, const std::vector<std::string>& swept,
                                   const std::vector<Params>& cases);

/// For each case, the one that tables give its ratio to: the baseline at the same setting.
std::vector<std::optional<std::size_t>> find_baselines(const Experiment& experiment,
                                                       const std::vector<Params>& cases);

}  // namespace kapbench
