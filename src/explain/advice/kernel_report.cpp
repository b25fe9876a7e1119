#include "explain/advice/kernel_report.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstring>
#include <future>

#include "core/parallel.hpp"
#include "device/architecture/launch_limits.hpp"
#include "device/workload.hpp"
#include "explain/advice/adviser.hpp"
#include "explain/advice/fixes.hpp"
#include "explain/advice/resources.hpp"
#include "explain/machine/requests.hpp"
#include "kernel/check/check.hpp"

namespace kapbench::explain {
namespace {

/// A launch that a sample cannot stand for may take so many times the usual work.
constexpr double longer_if_needed = 9;
/// What one core interprets in a second, with room for the cache model and the advice beside it.
constexpr double work_a_second = 0.55e9;

void save_arrays(const Program& program, GlobalMemory& memory, const std::filesystem::path& folder) {
  in_parallel(std::ssize(program.regions), [&](Index at) {
    const MemoryRegion& region = program.regions[at];
    if (region.array != nullptr)
      write_npy(folder / (region.array->name() + ".npy"), region.array->members(),
                region.array->element().bytes, region.array->count(), memory.contents(region).data());
  });
}

bool is_expected(const MemoryRegion& region) {
  return region.array != nullptr && region.array->expectation().values != nullptr;
}

/// Empty if a sample of the blocks will do.
std::string why_all_must_run(const Program& program) {
  if (program.communicates) return "its counts and faults, as its blocks depend on each other";
  if (program.follows_data) return "its counts and faults, as its data decide how many accesses it makes";
  return std::ranges::any_of(program.regions, is_expected) ? "its `expect`" : "";
}

BlockNeeds needs_of(const Program& program, const kernel::CompiledKernel& compiled) {
  return {program.warps(), static_cast<Index>(resource_in(compiled.resources, "registers")),
          program.shared_bytes};
}

/// Also notes in the program what the assembler has done to its requests. Throws sass::Unreadable.
Machine read_machine(const kernel::CompiledKernel& compiled, Program& program) {
  if (!compiled.read_machine_code) throw sass::Unreadable("its PTX was not assembled");
  Machine machine{read_machine_code(compiled.read_machine_code(), program), {}};
  machine.copies = find_copies(machine.code, program);
  note_requests(program, machine.code, machine.copies);
  return machine;
}

/// Runs one launch, and puts its report together.
class KernelReporter {
 public:
  KernelReporter(const kernel::Launch& launch, const Program& program, const std::optional<Machine>& machine,
                 const SourceMap& map, const Occupancy& occupancy, const KernelSettings& settings)
      : launch_(launch),
        program_(program),
        machine_(machine),
        map_(map),
        occupancy_(occupancy),
        settings_(settings) {}

  KernelReport report(const kernel::ptx::Function& kernel) && {
    // An expectation that cannot be worked out is refused before the run.
    for (const MemoryRegion& region : program_.regions) {
      if (is_expected(region)) checks_.try_emplace(&region, launch_, *region.array);
    }
    const LaunchCounts counts = with_precautions(program_, [&](const Precautions& precautions) {
      return count_launch(program_, settings_.rules, memory_.emplace(program_, precautions),
                          counting_settings());
    });
    report_ = {program_.grid.count(), counts.blocks_run, counts.uncertainty, {}, counts.ends};
    judge(counts);
    if (!counts.ends || counts.blocks_run == 0) return std::move(report_);
    if (saves_) save_arrays(program_, *memory_, settings_.folder_for_arrays);
    memory_.reset();
    report_.has_counts = true;
    report_.copies = find_parameter_copies(kernel, *launch_.code, program_, counts.counts, map_);
    std::vector<KernelAccess> accesses = gather_accesses(program_, counts, map_, settings_.rules);
    if (settings_.advises) add_fixes(accesses, program_, counts, settings_);
    report_.counters = request_counters(program_, counts.counts);
    report_.occupancy = occupancy_;
    const std::map<SourceLine, double> seconds =
        machine_ ? predict(counts, accesses) : std::map<SourceLine, double>();
    report_.lines = ranked_lines(std::move(accesses), seconds);
    report_.resources = launch_.code->resources;
    report_.resources["blocks_per_multiprocessor"] = static_cast<double>(occupancy_.blocks);
    return std::move(report_);
  }

 private:
  /// Adds the time and the advice to the report, and the spills to the accesses. Returns each line's time.
  std::map<SourceLine, double> predict(const LaunchCounts& counts, std::vector<KernelAccess>& accesses) {
    const DeviceProfile& device = settings_.device;
    const CacheSimulation simulation = simulating_.get();
    const LaunchTraffic traffic = traffic_of(program_, counts, simulation, device, settings_.is_warm);
    const Workload workload = workload_of(program_, *machine_, counts, simulation, traffic, device,
                                          occupancy_, resource_in(launch_.code->resources, "local_bytes"));
    std::ranges::move(machine_counters(workload, device), std::back_inserter(report_.counters));
    report_.timing = predict_time(workload, device);
    if (settings_.advises)
      report_.advice = advise({program_, machine_->code, counts, traffic, accesses, workload, report_.timing,
                               map_, device, needs_of(program_, *launch_.code)});
    std::ranges::move(gather_spills(workload, map_, settings_.rules), std::back_inserter(accesses));
    std::map<SourceLine, double> seconds;
    for (std::size_t at = 0; at < workload.instructions.size(); ++at) {
      const WorkInstruction& instruction = workload.instructions[at];
      if (instruction.op != no_index && instruction.executions > 0)
        seconds[map_.line_of(instruction.op)] += report_.timing.by_instruction[at];
    }
    return seconds;
  }

  CountingSettings counting_settings() {
    const double seconds = saves_ ? 1e9 : settings_.seconds * (must_run_.empty() ? 1 : longer_if_needed);
    CountingSettings counting{{settings_.most_instructions},
                              occupancy_.blocks * program_.multiprocessors,
                              static_cast<Index>(std::min(seconds, 1e9) * work_a_second)};
    counting.on_estimate = [this, limits = counting.interpreter](double work, Index largest) {
      if (simulating_.valid() || !machine_) return;
      simulating_ = std::async(std::launch::async, [this, limits, work, largest] {
        // A large launch needs more blocks to show what it reuses, as a stencil does of its last plane.
        const double share = std::clamp(work / 6, 1e8, 3e8);
        return simulate_caches(program_, limits, settings_.device, occupancy_, work < 1.5 * share,
                               static_cast<Index>(share), largest);
      });
    };
    return counting;
  }

  void judge(const LaunchCounts& counts) {
    using Kind = InstructionFinding::Kind;
    std::vector<InstructionFinding> faults;
    std::vector<InstructionFinding> unsupported;
    for (const InstructionFinding& finding : counts.findings) {
      if (finding.kind != Kind::unsupported) {
        faults.push_back(finding);
      } else if (finding.op == no_index) {
        report_.unjudged.push_back(finding.message);
      } else if (finding.region == no_index || saves_ || is_expected(program_.regions[finding.region])) {
        unsupported.push_back(finding);
      }
    }
    // A missing barrier is easiest to see where a thread reads too early, from another warp.
    std::ranges::stable_sort(faults, {}, [&](const InstructionFinding& fault) {
      return std::pair(fault.detail == InstructionFinding::Detail::within_warp,
                       fault.kind == Kind::race && program_.ops[fault.op].writes_memory());
    });
    report_.findings = findings_by_fault(std::move(faults), map_);
    for (const Finding& each : findings_by_fault(std::move(unsupported), map_))
      report_.unjudged.push_back(each.place.shown() + " and what depends on it, as " + each.message);
    if (!counts.ends) return;
    if (counts.blocks_run < program_.grid.count() && !must_run_.empty()) {
      const double seconds = counts.all_work / work_a_second / (memory_->precautions.is_serial ? 1 : 2);
      const std::string all = counts.blocks_run == 0 || seconds < settings_.seconds * longer_if_needed
                                  ? "All blocks would take too long"
                                  : fmt::format("All blocks would take about {:.0f} s on two cores", seconds);
      report_.unjudged.push_back(must_run_ + ". " + all + "; make the launch smaller, or raise --budget");
    } else if (report_.findings.empty() && report_.unjudged.empty()) {
      check_expectations(counts);
    }
  }

  void check_expectations(const LaunchCounts& counts) {
    for (const auto& [region, check] : checks_) {
      const std::byte* const bytes = memory_->contents(*region).data();
      const Index width = region->array->element().bytes;
      const std::string fault = check.first_fault([&](Index first, Index count, std::byte* to) {
        std::memcpy(to, bytes + first * width, count * width);
      });
      if (!fault.empty())
        return report_.findings.push_back(
            {InstructionFinding::Kind::wrong_output, map_.line_of(writer_of(*region, counts)), fault});
      report_.verified.push_back(check.extent());
    }
  }

  /// The op to blame for an array's values.
  int writer_of(const MemoryRegion& region, const LaunchCounts& counts) const {
    for (int op = static_cast<int>(program_.ops.size()) - 1; op > 0; --op) {
      if (program_.ops[op].writes_its_address() &&
          std::ranges::any_of(counts.counts.at({op}),
                              [&](const auto& entry) { return entry.first == &region; }))
        return op;
    }
    return 0;
  }

  const kernel::Launch& launch_;
  const Program& program_;
  const std::optional<Machine>& machine_;
  const SourceMap& map_;
  const Occupancy& occupancy_;
  const KernelSettings& settings_;
  bool saves_ = !settings_.folder_for_arrays.empty();
  std::string must_run_ = why_all_must_run(program_);
  std::map<const MemoryRegion*, kernel::OutputCheck> checks_;
  std::optional<GlobalMemory> memory_;
  std::future<CacheSimulation> simulating_;
  KernelReport report_;
};

Occupancy checked_occupancy(const Program& program, const kernel::CompiledKernel& compiled,
                            const DeviceProfile& device) {
  const BlockNeeds needs = needs_of(program, compiled);
  const Occupancy occupancy = occupancy_of(program.grid.count(), needs, device);
  if (occupancy.blocks > 0) return occupancy;
  if (static_cast<double>(program.shared_bytes + kib) > device.shared_bytes_per_multiprocessor) {
    throw Unsupported(fmt::format("a block takes {} bytes of shared memory, more than the {} has for one",
                                  program.shared_bytes, device.name));
  }
  throw Unsupported(fmt::format("a block's {} threads of {} registers do not fit a multiprocessor of the {}",
                                program.block.count(), needs.registers, device.name));
}

}  // namespace

Index bytes_to_save_arrays(const kernel::Launch& launch) {
  // Threads, resident blocks and the model of the caches take about this, whatever the arrays' size.
  Index bytes = 256 * mib;
  // The records of which blocks have touched what add a quarter.
  for (const kernel::Buffer& array : launch.buffers)
    bytes = checked_sum({bytes, array.bytes(), array.bytes() / 4});
  return bytes;
}

KernelReport report_kernel(const kernel::Launch& launch, const KernelSettings& settings) {
  require_consistent(launch);
  const kernel::CompiledKernel& compiled = *launch.code;
  if (!compiled.read_ptx) throw Unsupported("only CUDA, HIP and PTX files are explained");
  const std::shared_ptr<const kernel::ptx::Module> ptx = compiled.read_ptx();
  const kernel::ptx::Module& module = *ptx;
  const kernel::ptx::Function* const function = module.find(compiled.symbol);
  if (function == nullptr) throw CannotExplain("its PTX lacks the kernel");
  const device::Cooperation cooperation = device::check_launch_limits(launch);
  std::optional<Program> program;
  try {
    program = load_program(module, *function, launch,
                           static_cast<Index>(std::ceil(settings.device.multiprocessors)));
    const SourceMap map(module, *program, compiled.sources);
    const Occupancy occupancy = checked_occupancy(*program, compiled, settings.device);
    if (cooperation.whole_grid) {
      device::require_resident(launch.grid,
                               occupancy.blocks * static_cast<Index>(settings.device.multiprocessors),
                               "the " + settings.device.name);
    }
    std::optional<Machine> machine;
    std::string lack;
    try {
      machine = read_machine(compiled, *program);
    } catch (const sass::Unreadable& error) {
      lack = error.what();
    }
    KernelReport report =
        KernelReporter(launch, *program, machine, map, occupancy, settings).report(*function);
    if (!machine)
      report.unjudged.push_back("its time and advice, and what the assembler joins or spills, as " + lack);
    return report;
  } catch (const CannotRun& error) {
    const std::string place = error.op == no_index
                                  ? compiled.defined_at
                                  : SourceMap(module, *program, compiled.sources).line_of(error.op).shown();
    throw CannotExplain(place + ": " + error.what());
  }
}

}  // namespace kapbench::explain
