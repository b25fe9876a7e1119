#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"
#include "explain/patch/edits/candidate.hpp"
#include "explain/patch/edits/loops.hpp"

namespace kapbench::explain::patch {
namespace {

/// No more of a thread's values fit into its registers.
constexpr Index most_trips = 192;

/// Adds the loops that must be unrolled for the index to be a constant. Returns false if none would do.
bool add_loops_behind(const Node& index, const KernelSource& source, std::set<const Node*>& loops,
                      int depth = 0) {
  constexpr int deepest_definition = 8;
  const Node& node = uncast(index);
  if (source.value_of(node)) return true;
  if (node.is("binary_expression")) {
    return add_loops_behind(*node.child("left"), source, loops, depth) &&
           add_loops_behind(*node.child("right"), source, loops, depth);
  }
  const Node* const declared = node.is_name() ? source.declaration_of(node) : nullptr;
  if (declared == nullptr || depth > deepest_definition) return false;
  for (const Node* loop = node.enclosing("for_statement"); loop != nullptr;
       loop = loop->enclosing("for_statement")) {
    const Node* const update = loop->child("update");
    if (update == nullptr || update->names(node.text()).empty()) continue;
    loops.insert(loop);
    return trip_count_of(*loop, source).value_or(most_trips + 1) <= most_trips;
  }
  const Node* const value = initial_value_of(*declared);
  return value != nullptr && add_loops_behind(*value, source, loops, depth + 1);
}

/// Nothing if no unrolling makes all the array's indices constants.
std::optional<std::set<const Node*>> loops_indexing(const Node& array, const KernelSource& source) {
  const std::optional<Nodes> uses = source.uses_of(array);
  if (!uses) return std::nullopt;
  std::set<const Node*> loops;
  for (const Node* use : *uses) {
    for (; use->parent->is("subscript_expression"); use = use->parent) {
      const Node* const index = index_of(*use->parent);
      if (index == nullptr || !add_loops_behind(*index, source, loops)) return std::nullopt;
    }
  }
  return loops;
}

std::optional<Candidate> unrolling_candidate(const Subject& subject) {
  std::vector<std::string> arrays;
  std::set<TextEdit> edits;
  SourceLine place;
  for (const Node* declarator : subject.source.body().all("array_declarator")) {
    const Node& name = *declarator->child("declarator");
    if (!name.is_name() || has_specifier(owner_of(name), "__shared__")) continue;
    for (const Node* loop : loops_indexing(name, subject.source).value_or(std::set<const Node*>{})) {
      const std::optional<TextEdit> edit = unroll(*loop, 0);
      if (!edit) continue;
      if (edits.empty()) place = place_of(name);
      edits.insert(*edit);
      add_once(arrays, name.text());
    }
  }
  if (edits.empty()) return std::nullopt;
  return Candidate{
      .kind = AdviceKind::local_memory,
      .place = place,
      .problem = "An array that a loop's counter indexes lies in local memory, unless the loop is unrolled.",
      .change = fmt::format("Put `#pragma unroll` before the loops over {}.", listed(arrays)),
      .edits = {edits.begin(), edits.end()},
      .hope = 1,
      .refutes = false};
}

/// A kernel that changes the parameter no longer compiles, and so gets no such fix.
std::optional<Candidate> parameter_candidate(const Subject& subject, const ParameterCopy& copy) {
  const Nodes parameters = parameters_of(subject.source.kernel());
  const auto named = std::ranges::find_if(parameters, [&](const Node* each) {
    return declared_name(*each) != nullptr && declared_name(*each)->text() == copy.parameter;
  });
  if (named == parameters.end() || !subject.is_cuda) return std::nullopt;
  Candidate candidate{.kind = AdviceKind::local_memory,
                      .place = copy.place,
                      .problem = fmt::format("Every thread copies the {} bytes of {} to local memory.",
                                             copy.bytes, copy.parameter),
                      .change = fmt::format("Declare {} const __grid_constant__.", copy.parameter),
                      .hope = 1,
                      .refutes = false};
  for (const Node* declaration : subject.source.kernel_declarations()) {
    const Node& parameter = *parameters_of(*declaration)[named - parameters.begin()];
    if (parameter.child("type") == nullptr) return std::nullopt;
    candidate.edits.push_back(before(*parameter.child("type"), has_specifier(parameter, "const")
                                                                   ? "__grid_constant__ "
                                                                   : "const __grid_constant__ "));
  }
  return candidate;
}

}  // namespace

Candidates propose_registers_for_locals(const Subject& subject) {
  Candidates found;
  for (const ParameterCopy& copy : subject.report.copies) {
    if (std::optional<Candidate> candidate = parameter_candidate(subject, copy))
      found.push_back(std::move(*candidate));
  }
  if (subject.resource("local_bytes") > 0 && subject.resource("spill_store_bytes") == 0) {
    if (std::optional<Candidate> candidate = unrolling_candidate(subject))
      found.push_back(std::move(*candidate));
  }
  return found;
}

}  // namespace kapbench::explain::patch
