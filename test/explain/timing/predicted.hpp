#pragma once

#include "explain/machine/literal_code.hpp"
#include "explain/timing/counters.hpp"
#include "explain/timing/time_model.hpp"

namespace kapbench::explain::test {

inline DeviceProfile h100() { return find_profile(KAPBENCH_SOURCE_DIR "/configs/devices/h100.json"); }

/// A small part of what `explain` allows itself.
inline constexpr Index little_work = 20'000'000;

inline LaunchCounts counts_of(const PtxKernel& kernel, Index work,
                              const std::function<void(double, Index)>& on_estimate = {}) {
  const device::access::Architecture rules = device::access::find_architecture("sm90", 0).value();
  return with_precautions(kernel.program(), [&](const Precautions& precautions) {
    GlobalMemory memory(kernel.program(), precautions);
    return count_launch(
        kernel.program(), rules, memory,
        {.resident_blocks = 1056, .work_for_all = work, .work_for_sample = work, .on_estimate = on_estimate});
  });
}

struct Predicted {
  PredictedTime time;
  std::map<std::string, double> counters;
};

/// The whole model, on a kernel of 32 registers whose machine code follows its PTX.
inline Predicted predict(const std::string& body, const KernelSetup& setup,
                         const DeviceProfile& device = h100(), bool is_warm = false) {
  const PtxKernel kernel(one_to_a_line(body), setup);
  const Program& program = kernel.program();
  Index largest = no_index;
  const LaunchCounts launch =
      counts_of(kernel, little_work, [&](double /*work*/, Index block) { largest = block; });
  // These kernels are written for their traffic, and many store to one place or read what nobody wrote.
  for (const InstructionFinding& finding : launch.findings) {
    using Kind = InstructionFinding::Kind;
    if (finding.kind != Kind::race && finding.kind != Kind::uninitialized) ADD_FAILURE() << finding.message;
  }
  const Occupancy occupancy =
      occupancy_of(program.grid.count(), {program.warps(), 32, program.shared_bytes}, device);
  const CacheSimulation simulation = simulate_caches(
      program, {}, device, occupancy, launch.blocks_run == setup.grid.count(), little_work, largest);
  const LaunchTraffic traffic = traffic_of(program, launch, simulation, device, is_warm);
  Machine machine{read_machine_code(literal_code(program), program), {}};
  machine.copies = find_copies(machine.code, program);
  const Workload workload = workload_of(program, machine, launch, simulation, traffic, device, occupancy,
                                        static_cast<double>(program.stack_bytes));
  const Counters counters = machine_counters(workload, device);
  return {predict_time(workload, device), {counters.begin(), counters.end()}};
}

/// A loop in which %r8 counts from 0.
inline std::string repeated(Index times, const std::string& code) {
  return "mov.u32 %r8, 0; LOOP:" + code + "add.u32 %r8, %r8, 1; setp.lt.u32 %p3, %r8, " +
         std::to_string(times) + "; @%p3 bra LOOP;";
}

}  // namespace kapbench::explain::test
