#include "explain/advice/adviser.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/text.hpp"
#include "explain/timing/line_cache.hpp"

namespace kapbench::explain {
namespace {

/// Each array is read or written once, as far as the threads use it and it does not stay in the L2.
double needed_bytes(const Diagnosis& diagnosis) {
  std::map<std::pair<const MemoryRegion*, Operation>, std::pair<double, double>> used_and_moved;
  for (const KernelAccess& access : diagnosis.accesses) {
    if (access.memory() != AccessSite::global || access.region == nullptr) continue;
    auto& [used, moved] = used_and_moved[{access.region, access.report.operation}];
    used += access.count_in(diagnosis.launch.counts).used_bytes;
    for (const AccessSite& site : access.sites) {
      const MissTraffic& misses = diagnosis.traffic.memory[site.op];
      moved += LineCache::sector_bytes * std::max(misses.read_sectors, misses.written_sectors);
    }
  }
  double bytes = 0;
  for (const auto& [key, own] : used_and_moved)
    bytes += std::min({static_cast<double>(key.first->bytes), own.first, own.second});
  return bytes;
}

}  // namespace

Adviser::Adviser(const Diagnosis& diagnosis)
    : Diagnosis(diagnosis),
      least_seconds_(device.launch_seconds + needed_bytes(diagnosis) / device.memory_read_rate) {}

Adviser::Accesses Adviser::accesses_where(const std::function<bool(const KernelAccess&)>& test) const {
  Accesses found;
  for (const KernelAccess& access : accesses) {
    if (test(access)) found.push_back(&access);
  }
  return found;
}

Adviser::Instructions Adviser::instructions_where(
    const std::function<bool(const WorkInstruction&)>& test) const {
  Instructions found;
  for (int at = 0; at < std::ssize(workload.instructions); ++at) {
    const WorkInstruction& instruction = workload.instructions[at];
    if (instruction.executions > 0 && test(instruction)) found.push_back(at);
  }
  return found;
}

Adviser::Instructions Adviser::instructions_of(const Accesses& some) const {
  std::set<int> lines;
  for (const KernelAccess* access : some) {
    for (const AccessSite& site : access->sites) lines.insert(program.instruction_of(site.op).line);
  }
  return instructions_where([&](const WorkInstruction& each) {
    return each.moves_data() && lines.contains(program.instruction_of(each.op).line);
  });
}

double Adviser::executions_of(const Instructions& some) const {
  double sum = 0;
  for (const int at : some) sum += workload.instructions[at].executions;
  return sum;
}

SourceLine Adviser::place_of(const Instructions& some) const {
  std::map<SourceLine, double> seconds;
  for (const int at : some) {
    if (const int op = workload.instructions[at].op; op != no_index)
      seconds[map.line_of(op)] += time.by_instruction[at];
  }
  return seconds.empty()
             ? map.line_of(0)
             : std::ranges::max_element(seconds, {}, [](const auto& each) { return each.second; })->first;
}

SourceLine Adviser::busiest_line() const {
  return place_of(instructions_where([](const WorkInstruction& /*each*/) { return true; }));
}

int Adviser::loop_of(int instruction) const {
  return std::ranges::upper_bound(code.blocks, instruction, {}, &MachineBlock::end)->loop;
}

bool Adviser::has_barriers() const {
  return std::ranges::count(program.ops, Op::Kind::barrier, &Op::kind) > 0;
}

double Adviser::lanes_at(int op) const {
  return runs_of(op) > 0 ? launch.counts.lanes[program.basic_block_of(op)] / runs_of(op) : warp_size;
}

double Adviser::runs_of(int op) const { return launch.counts.basic_blocks[program.basic_block_of(op)]; }

bool Adviser::is_regular(const KernelAccess& access) const {
  constexpr std::size_t most_steps = 6;
  // Lookups in a small table wrap around it, which makes even a hash's steps few.
  constexpr Index largest_table = 8 * kib;
  if (access.memory() == AccessSite::global && access.region != nullptr &&
      access.region->bytes <= largest_table && access.report.totals.waste() > 2)
    return false;
  if (program.ops[access.sites[0].op].is_indirect) {
    return std::ranges::any_of(access.sites, [&](const AccessSite& site) {
      const Op& op = program.ops[site.op];
      return std::cmp_equal(op.offset, op.bytes) &&
             program.basic_blocks[program.basic_block_of(site.op)].loop != no_index;
    });
  }
  const std::vector<std::optional<Index>>& elements = access.report.worst.request.elements;
  std::set<Index> steps;
  for (std::size_t lane = 1; lane < elements.size(); ++lane) {
    const std::optional<Index>& own = elements[lane];
    const std::optional<Index>& before = elements[lane - 1];
    if (own && before) steps.insert(*own - *before);
  }
  return steps.size() <= most_steps;
}

std::string Adviser::arrays_of(const Accesses& some) {
  std::vector<std::string> names;
  for (const KernelAccess* access : some) add_once(names, access->report.array);
  return listed(names, "and", 4);
}

Workload Adviser::relaunched(Workload changed, double blocks, const BlockNeeds& own) const {
  changed.blocks = std::max(1.0, std::ceil(blocks));
  const Occupancy occupancy = occupancy_of(static_cast<Index>(changed.blocks), own, device);
  changed.warps = static_cast<int>(own.warps);
  changed.resident = static_cast<int>(std::max<Index>(1, occupancy.blocks));
  changed.l1_bytes = l1_bytes_left(device, occupancy);
  return changed;
}

void Adviser::offer(Advice advice, const Workload& changed) {
  advice.predicted_seconds = std::max(least_seconds_, predict_seconds(changed, device));
  if (*advice.predicted_seconds <= worthwhile_share * time.seconds) given.push_back(std::move(advice));
}

std::vector<Advice> advise(const Diagnosis& diagnosis) {
  Adviser adviser(diagnosis);
  for (const auto part : {advise_on_layouts, advise_on_launch, advise_on_memories, advise_on_loads})
    part(adviser);
  std::ranges::stable_sort(adviser.given, {}, &Advice::predicted_seconds);
  return std::move(adviser.given);
}

}  // namespace kapbench::explain
