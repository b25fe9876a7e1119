#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "device/backend.hpp"
#include "experiment/declaration.hpp"
#include "measure/job/launcher.hpp"
#include "measure/journal/result_store.hpp"
#include "measure/sampling/sampling_context.hpp"
#include "measure/worker/messages.hpp"
#include "results/commands/commands.hpp"

namespace kapbench::measure {

struct Plan;

/// Gives `explain`'s account of a measured kernel, if there is one.
using Explainer = std::function<std::optional<results::CaseExplanation>(
    const Plan& plan, const results::CaseResult& measured, const device::DeviceFacts& device)>;

/// What `run` is asked to do. The manual describes each field under its flag.
struct RunOptions {
  std::vector<std::string> files = {};      ///< experiment files, or names of shipped configs
  std::vector<std::string> overrides = {};  ///< each is [EXPERIMENT.]KEY=VALUE, as for --set
  std::string filter = {};
  results::Shard shard = {};
  std::optional<std::string> backend = {};  ///< a name or "all"; by default those that the experiments need
  std::optional<int> device = {};
  /// The path may be a stream or hold placeholders. If it is empty, the result goes to the state folder.
  Destination destination = {};
  bool profile = false;
  bool dry = false;
  bool counters = false;
  bool lockstep = false;
  std::optional<std::uint64_t> seed = {};   ///< decides the samples' order; a resumed run keeps its own
  std::optional<double> time_limit = {};    ///< in seconds, from the call of `run`
  std::optional<double> hang_timeout = {};  ///< replaces the timeout that follows from each case's size
  bool require_claims = false;
  results::PrintOptions print = {};
  /// Whether the run may install signal handlers (job/stop_rule.hpp), which stay. Otherwise it installs none.
  bool handles_signals = false;
  std::string program = "kapbench";  ///< starts the command that the log gives for resuming
  Explainer explain = {};            ///< if set, it gives the answers their reasons; not in lockstep
};

/// What a run runs on. Tests put a fake device and a worker in their own process here.
struct Platform {
  using Warn = std::function<void(const std::string&)>;
  using Use = std::function<void(const std::vector<device::Backend*>&)>;

  const experiment::Catalog* catalog = nullptr;
  /// Opens the backends for as long as `use` runs. Only a worker calls it, and only in lockstep does it know
  /// its `local` rank. May throw InputError.
  std::function<void(const std::optional<LocalRank>& local, const Warn& warn, const Use& use)> with_backends;
  results::BuildFacts build = {};
  Placement placement = {};
  std::function<WorkerEnd(const Work&, WorkerMonitor&)> start_worker = work_in_child_process;
  std::function<std::unique_ptr<Consensus>(std::uint64_t seed)> make_consensus = [](std::uint64_t seed) {
    return std::make_unique<Consensus>(seed);
  };
};

}  // namespace kapbench::measure
