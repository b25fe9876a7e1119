#pragma once

// Turns a launch into what its author reads: the accesses of each source line, its faults and its time.
//
// The interpreter runs all blocks or a sample, and counts the requests of each instruction. Those are summed
// by source line and array into reports of accesses. A fix is offered only once it has been counted: layouts
// on the requests that were kept, and other axes by running a few blocks again. Meanwhile a second thread
// simulates the caches, for the time model, which then prices the advice (adviser.hpp).

#include "explain/advice/advice.hpp"
#include "explain/advice/faults.hpp"
#include "explain/advice/lines.hpp"
#include "explain/advice/parameter_copies.hpp"
#include "explain/timing/counters.hpp"

namespace kapbench::explain {

struct KernelSettings {
  Architecture rules;
  DeviceProfile device;
  Index most_instructions = InterpreterSettings{}.most_instructions;
  bool is_warm = true;
  /// If this is not empty, all blocks run, and each array is left there as NAME.npy.
  std::filesystem::path folder_for_arrays = {};
  /// All blocks run if that takes about this long on two cores, or some times as long if a sample will not
  /// do.
  double seconds = 2;
  bool advises = true;  ///< false leaves out the advice and the accesses' fixes
};

struct KernelReport {
  Index blocks = 0;
  Index blocks_run = 0;
  double uncertainty = 0;
  std::vector<Finding> findings = {};
  bool ends = true;
  std::vector<std::string> unjudged = {};  ///< what was not looked at, and why
  std::vector<std::string> verified = {};  ///< what was found to be as expected
  // A kernel of which no block has ended has none of the rest.
  bool has_counts = false;
  std::vector<LineReport> lines = {};  ///< the longest first
  std::vector<Advice> advice = {};     ///< the largest gain first
  Occupancy occupancy = {};
  std::vector<ParameterCopy> copies = {};
  Counters counters = {};
  PredictedTime timing = {};  ///< without machine code it has no limits, and there is no advice
  std::map<std::string, double> resources = {};
};

/// The kernel could not be followed. The message starts with the line.
class CannotExplain : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// About the most memory that it takes to work out a launch's arrays and save them.
Index bytes_to_save_arrays(const kernel::Launch& launch);

/// Throws CannotExplain, BadParameter, and Unsupported for a block that the device has no room for.
KernelReport report_kernel(const kernel::Launch& launch, const KernelSettings& settings);

}  // namespace kapbench::explain
