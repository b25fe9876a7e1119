#pragma once

// Turns what an instruction moves into the time that it takes of each part of the GPU, by the device's rates.

#include "explain/timing/workload.hpp"

namespace kapbench::explain {

/// The parts that all warps of a multiprocessor share. From `from_l2` on, all multiprocessors do.
/// `to_l2` carries stores, and the requests of loads.
enum class Station { l1, banks, constant, shared_atomics, from_l2, to_l2, memory, atomics, stations };

template <class Enumeration, Enumeration count>
struct CyclesBy : std::array<double, static_cast<std::size_t>(count)> {
  double& operator()(Enumeration which) { return (*this)[static_cast<std::size_t>(which)]; }
  double operator()(Enumeration which) const { return (*this)[static_cast<std::size_t>(which)]; }
};
using StationCycles = CyclesBy<Station, Station::stations>;
using PipeCycles = CyclesBy<Pipe, Pipe::pipes>;

/// What one execution of an instruction asks for, in cycles of one multiprocessor. Where all share a part,
/// this one has its share of the rate.
struct Demand {
  double issue = 1;
  PipeCycles pipes = {};  ///< each scheduler has its own
  StationCycles stations = {};
  double memory_writes = 0;  ///< the part of the memory's cycles that is for writing
  double latency = 0;        ///< until its result is there, if it misses no cache and waits for no other
  double lines = 1;          ///< that it asks the L2 for, if it misses
  double past_l1 = 0;        ///< how likely it is to wait for the L2
  double past_l2 = 0;        ///< how likely it is then to wait for the memory
};

/// With what the threads' stacks add to the traffic beyond the L1.
Movement with_stacks(const WorkInstruction& instruction, const Workload& workload,
                     const DeviceProfile& device);

/// The blocks that the busiest multiprocessor runs.
double busiest_blocks(const Workload& workload, const DeviceProfile& device);

/// An entry for each instruction.
std::vector<Demand> demands_of(const Workload& workload, const DeviceProfile& device);

}  // namespace kapbench::explain
