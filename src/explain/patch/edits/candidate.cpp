#include "explain/patch/edits/candidate.hpp"

#include <algorithm>

#include "explain/advice/resources.hpp"

namespace kapbench::explain::patch {
namespace {

/// What the model's own advice of that kind would save, if there is any.
std::optional<double> estimated_gain(const Candidate& candidate, const KernelReport& report) {
  for (const Advice& advice : report.advice) {
    if (advice.kind == candidate.kind && advice.predicted_seconds && candidate.is_about(advice.array))
      return 1 - *advice.predicted_seconds / report.timing.seconds;
  }
  return std::nullopt;
}

}  // namespace

double Subject::share_of(std::string_view limit) const {
  const auto found = std::ranges::find(report.timing.limits, limit, &HardwareLimit::name);
  return found != report.timing.limits.end() ? found->seconds / report.timing.seconds : 0;
}

double Subject::resource(const std::string& name) const { return resource_in(report.resources, name); }

SourceLine Subject::worst_line(const std::function<bool(const AccessReport&)>& counts) const {
  SourceLine worst = place_of(*declared_name(source.kernel()));
  std::pair most(0.0, 0.0);
  for (const LineReport& line : report.lines) {
    for (const AccessReport& access : line.accesses) {
      const std::pair cost(access.totals.excess(), access.totals.transactions);
      if (counts(access) && cost > most) std::tie(worst, most) = std::pair(line.place, cost);
    }
  }
  return worst;
}

std::vector<const AccessReport*> Subject::accesses_to(const std::string& array) const {
  std::vector<const AccessReport*> found;
  for (const LineReport& line : report.lines) {
    for (const AccessReport& access : line.accesses) {
      if (access.array == array) found.push_back(&access);
    }
  }
  return found;
}

bool Subject::synchronizes() const {
  return program.communicates || std::ranges::any_of(program.ops, [](const Op& op) {
           using enum Op::Kind;
           return op.is_collective() || op.is_volatile || op.kind == barrier || op.kind == cluster_barrier ||
                  op.kind == mbarrier || op.kind == fence || op.kind == warp_barrier;
         });
}

SourceLine place_of(const Node& node) { return {node.file->path(), node.line}; }

Candidates propose_edits(const Subject& subject) {
  Candidates all;
  for (const auto propose : {propose_layouts, propose_alignments, propose_launch_shapes,
                             propose_launch_bounds, propose_registers_for_locals, propose_loads_in_flight}) {
    for (Candidate& candidate : propose(subject)) {
      // An estimate is nearer to the truth than a hope is.
      const std::optional<double> estimate = estimated_gain(candidate, subject.report);
      if (!estimate && candidate.hope < 2 * (1 - worthwhile_share)) continue;
      candidate.hope = std::max(estimate.value_or(0), std::min(candidate.hope, 1.0) / 4);
      if (are_compatible(candidate.edits)) all.push_back(std::move(candidate));
    }
  }
  std::ranges::stable_sort(all, std::greater(), &Candidate::hope);
  return all;
}

}  // namespace kapbench::explain::patch
