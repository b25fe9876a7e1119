#pragma once

// The edits that are worth a trial. Each file here proposes one family of them, from a kernel's report and
// its source.
//
// A trial shows only that one case keeps its outputs. So an edit is proposed only where the source's form
// shows that it serves every input, and what it asks of a caller is said in its `change`.

#include <algorithm>

#include "explain/advice/kernel_report.hpp"
#include "explain/patch/edits/other_launches.hpp"
#include "explain/patch/source/text_edit.hpp"

namespace kapbench::explain::patch {

/// A launch that has been explained, and has no fault.
struct Subject {
  const kernel::Launch& launch;
  const kernel::ptx::Module& module;
  const Program& program;
  const KernelSource& source;
  const KernelSettings& settings;
  const KernelReport& report;
  bool is_cuda;  ///< false for HIP, whose compiler for AMD reads some qualifiers otherwise
  std::vector<OtherCase> other_cases = {};  ///< of the same kernel

  /// The time of one of the model's limits, as a share of the whole.
  double share_of(std::string_view limit) const;
  /// What the assembler tells, or 0.
  double resource(const std::string& name) const;
  /// The line on which the accesses that `counts` take the most transactions above their ideal, or else the
  /// most. It is the kernel's own if there are none.
  SourceLine worst_line(const std::function<bool(const AccessReport&)>& counts) const;
  std::vector<const AccessReport*> accesses_to(const std::string& array) const;
  /// Whether any of its threads wait for others, or exchange values with them.
  bool synchronizes() const;
};

struct LaunchShape {
  Extents grid;
  Extents block;
};

struct Candidate {
  AdviceKind kind;
  SourceLine place;
  std::string problem;  ///< what is slow, as a sentence
  std::string change;   ///< what to do, as a sentence
  TextEdits edits = {};
  double hope = 0;  ///< the most that it could save, as a share of the time
  std::string array = {};
  std::optional<LaunchShape> shape = {};  ///< if the launch changes too
  /// Whether the edit is all that advice of its kind asks for, so that its failure refutes that advice.
  bool refutes = true;
  /// It only steers the compiler's schedule, whose effect the model knows least well.
  bool is_hint = false;
  std::vector<std::string> other_arrays = {};  ///< those that the same edit changes
  /// If it would break another launch of the kernel, a clause that says so. It then gets no patch.
  std::string harm = {};

  bool is_about(const std::string& name) const {
    return array.empty() || array == name || std::ranges::count(other_arrays, name) > 0;
  }
};
using Candidates = std::vector<Candidate>;

inline bool is_layout(AdviceKind kind) { return kind == AdviceKind::padding || kind == AdviceKind::swizzle; }
SourceLine place_of(const Node& node);
inline bool is_in_shared(const AccessReport& access) {
  return access.space.empty() && access.worst.request.space == device::access::Space::scratch;
}

Candidates propose_layouts(const Subject& subject);
Candidates propose_alignments(const Subject& subject);
Candidates propose_loads_in_flight(const Subject& subject);
Candidates propose_registers_for_locals(const Subject& subject);
Candidates propose_launch_bounds(const Subject& subject);
Candidates propose_launch_shapes(const Subject& subject);

/// All of those that could gain enough, the most promising first.
Candidates propose_edits(const Subject& subject);

}  // namespace kapbench::explain::patch
