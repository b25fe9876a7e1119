#pragma once

// Finds what to change in a kernel, and what each change would gain.
//
// Each kind of advice looks for its symptom in the counts and the machine code. It then changes a copy of the
// workload as following the advice would, and has the time model price that. Advice that gains little is
// dropped, so a bank conflict in a kernel that waits for memory gets none. These are estimates: patch/ tries
// those that it can write as edits.

#include "explain/advice/advice.hpp"
#include "explain/advice/lines.hpp"

namespace kapbench::explain {

/// What is known of a launch.
struct Diagnosis {
  const Program& program;
  const MachineCode& code;
  const LaunchCounts& launch;
  const LaunchTraffic& traffic;
  const std::vector<KernelAccess>& accesses;
  const Workload& workload;
  const PredictedTime& time;
  const SourceMap& map;
  const DeviceProfile& device;
  BlockNeeds needs;
};

class Adviser : public Diagnosis {
 public:
  /// Positions among the workload's instructions.
  using Instructions = std::vector<int>;
  using Accesses = std::vector<const KernelAccess*>;

  explicit Adviser(const Diagnosis& diagnosis);

  Accesses accesses_where(const std::function<bool(const KernelAccess&)>& test) const;
  /// Those that ever run.
  Instructions instructions_where(const std::function<bool(const WorkInstruction&)>& test) const;
  Instructions instructions_of(const Accesses& some) const;
  double executions_of(const Instructions& some) const;
  /// The line of the one that takes most time.
  SourceLine place_of(const Instructions& some) const;
  /// The line that takes most time.
  SourceLine busiest_line() const;
  /// The machine loop that an instruction is in, or no_index.
  int loop_of(int instruction) const;
  bool has_barriers() const;
  /// How many threads of a warp run an op, on average.
  double lanes_at(int op) const;
  /// How often a warp does.
  double runs_of(int op) const;
  /// Whether the addresses follow a pattern that another assignment of threads could make use of. Those that
  /// come from data or a hash do not, unless each thread walks on from where it starts.
  bool is_regular(const KernelAccess& access) const;
  /// "a and b"
  static std::string arrays_of(const Accesses& some);

  /// The workload with so many blocks of these needs, which do the same work together.
  Workload relaunched(Workload changed, double blocks, const BlockNeeds& own) const;
  /// Keeps the advice, with the changed workload's time, if that is enough of a gain.
  void offer(Advice advice, const Workload& changed);

  std::vector<Advice> given;

 private:
  double least_seconds_;  ///< the memory takes this for the bytes that the kernel cannot do without
};

// Each of these offers the advice of a few kinds.
void advise_on_layouts(Adviser& adviser);   ///< padding, swizzle, axes, split, alignment
void advise_on_loads(Adviser& adviser);     ///< vector_width, loads_in_flight, reuse
void advise_on_launch(Adviser& adviser);    ///< small_grid, partial_warps, occupancy, divergence
void advise_on_memories(Adviser& adviser);  ///< local_memory, spills, constant_memory, atomics

/// The largest gain first.
std::vector<Advice> advise(const Diagnosis& diagnosis);

}  // namespace kapbench::explain
