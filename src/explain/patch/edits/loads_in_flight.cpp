#include <fmt/format.h>

#include <algorithm>

#include "core/lists.hpp"
#include "core/text.hpp"
#include "explain/patch/edits/candidate.hpp"
#include "explain/patch/edits/loops.hpp"

namespace kapbench::explain::patch {
namespace {

bool is_global_read(const AccessReport& access) {
  return access.space.empty() && !is_in_shared(access) && access.operation == Operation::read;
}

/// Whether a load may come after a store, which is all that `__restrict__` can help.
bool loads_after_storing(const Program& program) {
  const auto store = std::ranges::find_if(
      program.ops, [](const Op& op) { return op.may_touch_global() && op.writes_memory(); });
  const auto first = store - program.ops.begin();
  return std::any_of(store, program.ops.end(), [&](const Op& op) {
    return (op.kind == Op::Kind::load && op.may_touch_global()) ||
           (op.kind == Op::Kind::branch && op.target <= first);
  });
}

/// Whether the launch reaches this parameter's buffer in no other way.
bool has_buffer_to_itself(const kernel::Launch& launch, std::size_t parameter) {
  if (launch.arguments[parameter].pointers.size() != 1) return false;
  const std::size_t buffer = launch.arguments[parameter].pointers[0].buffer;
  Index pointers = 0;
  for (const kernel::Argument& argument : launch.arguments)
    pointers += std::ranges::count(argument.pointers, buffer, &kernel::Pointer::buffer);
  return pointers == 1 && launch.buffers[buffer].storage() == kernel::Storage::allocated;
}

/// Whether the user's own code launches the kernel with one array for two of its pointers.
bool is_launched_in_place(const Subject& subject) {
  const std::string name = declared_name(subject.source.kernel())->text();
  for (const Node* syntax : subject.source.all("kernel_call_syntax")) {
    if (!syntax->parent->is("call_expression") || callee_of(*syntax->parent).text() != name) continue;
    const Nodes arguments = arguments_of(*syntax->parent);
    std::set<std::string> arrays;
    for (std::size_t at = 0; at < std::min(arguments.size(), subject.launch.arguments.size()); ++at) {
      if (!subject.launch.arguments[at].pointers.empty() &&
          !arrays.insert(spelling_of(*operands_of(*arguments[at], "+")[0])).second)
        return true;
    }
  }
  return false;
}

/// As a clause; empty if no launch is known to pass overlapping arrays.
std::string overlap_elsewhere(const Subject& subject) {
  if (is_launched_in_place(subject)) return "the source launches it with one array for two pointers";
  return std::ranges::any_of(subject.other_cases, &OtherCase::may_overlap)
             ? "another case passes one array twice"
             : "";
}

/// Null unless the parameter is a plain pointer without that qualifier.
const Node* unrestricted_pointer(const Node& parameter) {
  const Node* const pointer = parameter.child("declarator");
  if (pointer == nullptr || !pointer->type.ends_with("pointer_declarator") || parameter.has_error)
    return nullptr;
  const Node* const inner = pointer->child("declarator");
  const bool is_plain = (inner == nullptr || inner->is_name()) && !has_specifier(parameter, "volatile");
  return is_plain && parameter.text().find("__restrict") == std::string::npos ? pointer : nullptr;
}

TextEdit restrict_pointer(const Node& pointer) {
  const Node* const name = pointer.child("declarator");
  if (name == nullptr) return after(pointer, " __restrict__");
  return before(*name, "__restrict__ ");
}

/// Adds to the candidate, and returns false if there is nothing to add.
bool add_restrict(const Subject& subject, Candidate& candidate) {
  const Nodes parameters = parameters_of(subject.source.kernel());
  if (parameters.size() != subject.launch.arguments.size() || subject.launch.buffers.size() < 2 ||
      !loads_after_storing(subject.program))
    return false;
  std::vector<std::string> names;
  for (std::size_t at = 0; at < parameters.size(); ++at) {
    // The compiler may keep what a restricted pointer has read across a barrier, and miss others' writes.
    const bool may_be_shared = subject.synchronizes() && !has_specifier(*parameters[at], "const");
    if (unrestricted_pointer(*parameters[at]) == nullptr || declared_name(*parameters[at]) == nullptr ||
        may_be_shared || !has_buffer_to_itself(subject.launch, at))
      continue;
    names.push_back(declared_name(*parameters[at])->text());
    for (const Node* declaration : subject.source.kernel_declarations()) {
      if (const Node* const pointer = unrestricted_pointer(*parameters_of(*declaration)[at]))
        candidate.edits.push_back(restrict_pointer(*pointer));
    }
  }
  if (names.empty()) return false;
  candidate.problem = "A load cannot start before an earlier store that might be to the same array.";
  candidate.change = fmt::format(
      "Declare {} __restrict__, which promises that no caller passes an array that overlaps another.",
      listed(names));
  candidate.harm = overlap_elsewhere(subject);
  if (!candidate.harm.empty())
    candidate.change += fmt::format(" As {}, do that in a copy of the kernel.", candidate.harm);
  return true;
}

/// The requests to global memory that a loop's own lines read.
double reads_in(const Node& loop, const KernelReport& report) {
  const int last_line = last_line_of(loop);
  double requests = 0;
  for (const LineReport& line : report.lines) {
    if (line.place.path != loop.file->path() || line.place.line < loop.line || line.place.line > last_line)
      continue;
    for (const AccessReport& access : line.accesses)
      requests += is_global_read(access) ? access.totals.requests : 0;
  }
  return requests;
}

/// The innermost loops that make a good part of the kernel's reads, and that the compiler leaves rolled.
Nodes reading_loops(const Subject& subject) {
  constexpr Index unrolled_anyway = 16;
  const auto is_short = [&](const Node* loop) {
    return trip_count_of(*loop, subject.source).value_or(unrolled_anyway + 1) <= unrolled_anyway;
  };
  double all_reads = 0;
  for (const LineReport& line : subject.report.lines) {
    for (const AccessReport& access : line.accesses)
      all_reads += is_global_read(access) ? access.totals.requests : 0;
  }
  const auto warps = static_cast<double>(subject.report.blocks * subject.program.warps());
  Nodes loops = subject.source.all("for_statement");
  std::erase_if(loops, [&](const Node* loop) {
    return reads_in(*loop, subject.report) < std::max(all_reads / 10, 8 * warps) || loop->has_error ||
           !std::ranges::all_of(loops_in(*loop->child("body")), is_short) ||
           !loop->names("__syncthreads").empty();
  });
  return loops;
}

bool add_unrolling(const Subject& subject, int factor, Candidate& candidate) {
  std::vector<std::string> lines;
  for (const Node* loop : reading_loops(subject)) {
    if (std::optional<TextEdit> edit = unroll(*loop, factor)) {
      candidate.edits.push_back(std::move(*edit));
      lines.push_back(std::to_string(loop->line));
    }
  }
  if (lines.empty()) return false;
  candidate.problem = "A warp waits for each few loads before it starts the next.";
  candidate.change +=
      fmt::format("{}Put `#pragma unroll {}` before the {} {}.", candidate.change.empty() ? "" : " ", factor,
                  lines.size() == 1 ? "loop on line" : "loops on lines", listed(lines));
  return true;
}

}  // namespace

Candidates propose_loads_in_flight(const Subject& subject) {
  const double latency = subject.share_of("latency");
  Candidate plain{.kind = AdviceKind::loads_in_flight,
                  .place = subject.worst_line(is_global_read),
                  .problem = {},
                  .change = {},
                  .hope = latency * latency * latency,
                  .refutes = false,
                  .is_hint = true};
  Candidates found;
  Candidate restricted = plain;
  if (add_restrict(subject, restricted)) found.push_back(restricted);
  for (const int factor : {16, 8}) {
    Candidate unrolled = restricted.harm.empty() ? restricted : plain;
    if (factor == 8) unrolled.hope /= 2;
    if (add_unrolling(subject, factor, unrolled)) found.push_back(std::move(unrolled));
  }
  return found;
}

}  // namespace kapbench::explain::patch
