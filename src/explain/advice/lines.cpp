#include "explain/advice/lines.hpp"

#include <fmt/format.h>

namespace kapbench::explain {
namespace {

std::string name_of_array(const MemoryRegion* region, AccessSite::Memory memory) {
  return memory == AccessSite::local ? "local memory" : region != nullptr ? region->name : "no array";
}

std::string cause_in_kernel(const KernelAccess& access, const Program& program, const Architecture& rules) {
  const Prediction& worst = access.report.worst.cost.prediction;
  if (worst.transactions <= worst.ideal_transactions) return {};
  if (access.memory() == AccessSite::constant) {
    return fmt::format(
        "The threads of a warp read up to {} different addresses, and constant memory serves one at a time.",
        worst.transactions);
  }
  if (access.memory() == AccessSite::local) {
    return "The threads of a warp index their own arrays differently. Local memory interleaves those arrays, "
           "so only equal indices share a sector.";
  }
  if (program.ops[access.sites[0].op].is_bulk) {
    return "The rows of the copy do not start and end at whole sectors. Make them, and their stride, "
           "multiples of 32 bytes.";
  }
  const Index block_width = program.block.count() > program.block.x ? program.block.x : 0;
  return cause_of(access.report.worst.request, rules, {block_width, struct_bytes_of(access.region)});
}

void add_site(KernelAccess& access, AccessSite site, const AccessCount& count, const SiteExamples& examples) {
  AccessReport& report = access.report;
  if (access.sites.empty() ||
      severity(examples.worst.cost.prediction) > severity(report.worst.cost.prediction))
    report.worst = examples.worst;
  if (examples.most_wasteful.waste() > report.most_wasteful.waste())
    report.most_wasteful = examples.most_wasteful;
  if (access.sites.empty() || access.sites.back().op != site.op) access.sites.push_back(site);
  report.totals.add(count);
}

}  // namespace

AccessCount KernelAccess::count_in(const ExecutionCounts& counts) const {
  AccessCount sum;
  for (const AccessSite& site : sites) {
    for (const auto& [own, count] : counts.at(site)) {
      if (own == region || site.memory == AccessSite::local) sum.add(count);
    }
  }
  return sum;
}

std::vector<KernelAccess> gather_accesses(const Program& program, const LaunchCounts& launch,
                                          const SourceMap& map, const Architecture& rules) {
  std::map<std::tuple<SourceLine, std::string, AccessSite::Memory, Operation>, KernelAccess> gathered;
  for (std::size_t at = 0; at < launch.counts.sites.size(); ++at) {
    const AccessSite site = AccessSite::at(at);
    for (const auto& [region, count] : launch.counts.sites[at]) {
      if (count.requests == 0) continue;
      const SiteExamples& examples = launch.examples[at].at(region);
      const SourceLine place = map.line_of(site.op);
      const Operation operation = program.ops[site.op].kind == Op::Kind::atomic
                                      ? Operation::atomic
                                      : examples.worst.request.operation;
      AccessReport first{name_of_array(region, site.memory), operation};
      if (site.memory >= AccessSite::local)
        first.space = site.memory == AccessSite::local ? "local" : "constant";
      add_site(gathered
                   .try_emplace({place, first.array, site.memory, operation},
                                KernelAccess{place, first, {}, region})
                   .first->second,
               site, count, examples);
    }
  }
  std::vector<KernelAccess> accesses;
  accesses.reserve(gathered.size());
  for (auto& [key, access] : gathered) {
    access.report.cause = cause_in_kernel(access, program, rules);
    accesses.push_back(std::move(access));
  }
  return accesses;
}

std::vector<KernelAccess> gather_spills(const Workload& workload, const SourceMap& map,
                                        const Architecture& rules) {
  std::map<std::pair<SourceLine, Operation>, Totals> gathered;
  int last_op = 0;
  for (const WorkInstruction& instruction : workload.instructions) {
    if (instruction.op != no_index) last_op = instruction.op;
    if (!instruction.is_spill || instruction.executions == 0) continue;
    const bool reads = instruction.role == MachineInstruction::Role::load;
    const double sectors = instruction.moves.local_sectors;
    gathered[{map.line_of(last_op), reads ? Operation::read : Operation::write}].add({1, sectors, sectors},
                                                                                     instruction.executions);
  }
  std::vector<KernelAccess> spills;
  for (const auto& [key, totals] : gathered) {
    // All threads spill the same register, so every request is a whole line.
    Request request{device::access::Space::global, key.second, 4, {}};
    for (Index lane = 0; lane < warp_size; ++lane) request.elements.emplace_back(lane);
    AccessReport report{
        "spilled registers", key.second, totals, {request, cost_of(request, rules)}, {1, 4, 4}};
    report.space = "local";
    spills.push_back({key.first, std::move(report)});
  }
  return spills;
}

std::vector<LineReport> ranked_lines(std::vector<KernelAccess> accesses,
                                     const std::map<SourceLine, double>& seconds) {
  std::map<SourceLine, LineReport> by_place;
  for (const auto& [place, own] : seconds) by_place[place] = {place, {}, own};
  for (KernelAccess& access : accesses)
    by_place.try_emplace(access.place, LineReport{access.place})
        .first->second.accesses.push_back(std::move(access.report));
  std::vector<LineReport> lines;
  for (auto& [place, line] : by_place) {
    std::ranges::stable_sort(line.accesses, std::greater(),
                             [](const auto& each) { return each.totals.excess(); });
    lines.push_back(std::move(line));
  }
  std::ranges::stable_sort(lines, std::greater(), [](const LineReport& line) {
    const Totals totals = totals_of(line.accesses);
    return std::tuple(line.seconds, totals.excess(), totals.transactions);
  });
  return lines;
}

}  // namespace kapbench::explain
