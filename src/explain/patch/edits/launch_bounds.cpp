#include <fmt/format.h>

#include "explain/patch/edits/candidate.hpp"

namespace kapbench::explain::patch {
namespace {

/// Gives the candidate the edit for bounds of so many blocks, and the present number of threads.
bool ask_for_blocks(const Subject& subject, Index blocks, Candidate& candidate) {
  const Node& kernel = subject.source.kernel();
  if (const Node* const bounds = kernel.child_of_type("launch_bounds")) {
    const Nodes parts = bounds->parts();
    if (bounds->has_error || parts.empty()) return false;
    candidate.edits = {parts.size() == 1 ? after(*parts[0], fmt::format(", {}", blocks))
                                         : replacing(*parts[1], std::to_string(blocks))};
    candidate.change =
        fmt::format("Declare the kernel with __launch_bounds__({}, {}).", parts[0]->text(), blocks);
    return true;
  }
  // Another instance of a template may well be launched with larger blocks.
  if (!template_parameters_of(kernel).empty() || kernel.has_error || kernel.child("type") == nullptr)
    return false;
  const Index threads = subject.launch.block.count();
  const std::string bounds = fmt::format("__launch_bounds__({}, {})", threads, blocks);
  candidate.edits = {after(*kernel.child("type"), " " + bounds)};
  candidate.change = fmt::format(
      "Declare the kernel with {}, which promises that no block has more than {} threads.", bounds, threads);
  if (std::ranges::any_of(subject.other_cases,
                          [&](const OtherCase& other) { return other.block.count() > threads; }))
    candidate.harm = "another case of the kernel has larger blocks";
  return true;
}

Candidates against_spills(const Subject& subject, const SourceLine& place) {
  Candidates found;
  const Node* const bounds = subject.source.kernel().child_of_type("launch_bounds");
  const Nodes parts = bounds != nullptr ? bounds->parts() : Nodes{};
  const Index present = parts.size() > 1 ? subject.source.value_of(*parts[1]).value_or(2) : 0;
  for (const Index blocks : std::set<Index>{1, std::max<Index>(1, present / 2)}) {
    Candidate candidate{
        .kind = AdviceKind::spills,
        .place = place,
        .problem = fmt::format("A thread has {:.0f} registers, and spills {:.0f} bytes to local memory.",
                               subject.resource("registers"), subject.resource("spill_store_bytes")),
        .change = {},
        .hope = 1,
        .refutes = false};
    if (blocks != present && ask_for_blocks(subject, blocks, candidate))
      found.push_back(std::move(candidate));
  }
  return found;
}

}  // namespace

Candidates propose_launch_bounds(const Subject& subject) {
  // For AMD's compiler the second bound counts warps.
  if (!subject.is_cuda) return {};
  const SourceLine place = place_of(*declared_name(subject.source.kernel()));
  if (subject.resource("spill_store_bytes") > 0) return against_spills(subject, place);
  const Occupancy& occupancy = subject.report.occupancy;
  if (occupancy.bound != Occupancy::Bound::registers) return {};
  const double latency = subject.share_of("latency");
  Candidate candidate{
      .kind = AdviceKind::occupancy,
      .place = place,
      .problem = fmt::format("With {:.0f} registers a thread, a multiprocessor holds only {} of these "
                             "blocks, too few to hide its waits.",
                             subject.resource("registers"), occupancy.blocks),
      .change = {},
      .hope = latency * latency / static_cast<double>(occupancy.blocks + 1),
      .refutes = false,
      .is_hint = true};
  return ask_for_blocks(subject, occupancy.blocks + 1, candidate) ? Candidates{candidate} : Candidates{};
}

}  // namespace kapbench::explain::patch
