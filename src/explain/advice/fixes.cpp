#include "explain/advice/fixes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/lists.hpp"
#include "explain/access/layouts.hpp"
#include "explain/timing/sample.hpp"

namespace kapbench::explain {
namespace {

using AccessList = std::vector<KernelAccess*>;

/// A fix that leaves more of the transactions is not worth a change.
constexpr double worthwhile = 0.9;

std::vector<AccessReport*> reports_of(const AccessList& accesses) {
  return transformed(accesses, [](KernelAccess* access) { return &access->report; });
}

/// For each access, the sum of one count over its sites.
std::vector<double> sums_of(const AccessList& accesses, const ExecutionCounts& counts,
                            double AccessCount::*part) {
  std::vector<double> sums;
  for (const KernelAccess* access : accesses) sums.push_back(access->count_in(counts).*part);
  return sums;
}

std::vector<double> shares_of(std::vector<double> after, const std::vector<double>& before) {
  for (std::size_t at = 0; at < after.size(); ++at) after[at] = before[at] > 0 ? after[at] / before[at] : 1;
  return after;
}

void try_layouts(const AccessList& accesses, const LaunchCounts& launch, const Architecture& rules) {
  constexpr std::size_t most_requests = 1024;
  std::vector<std::vector<WeightedRequest>> requests;
  for (const KernelAccess* access : accesses) {
    std::vector<WeightedRequest>& own = requests.emplace_back();
    const std::size_t of_each_site =
        std::max<std::size_t>(2, most_requests / accesses.size() / access->sites.size());
    for (const AccessSite& site : access->sites) {
      std::size_t taken = 0;
      // They are in the order of a hash, so the first few stand for all.
      for (const auto& [key, seen] : launch.examples[site.position()].at(access->region).distinct) {
        if (taken++ == of_each_site) break;
        own.push_back(seen);
      }
    }
  }
  offer_layouts(reports_of(accesses), requests, accesses[0]->report.array, rules, worthwhile);
}

void try_splitting(const AccessList& accesses, const ExecutionCounts& counts) {
  const std::string& array = accesses[0]->report.array;
  offer_fix(
      reports_of(accesses),
      shares_of(sums_of(accesses, counts, &AccessCount::if_split),
                sums_of(accesses, counts, &AccessCount::transactions)),
      {"split", "Split " + array + " into an array for each member of its structure", "accesses to " + array},
      worthwhile);
}

/// Whether the kernel would compute something else if other threads made up its warps.
bool knows_its_warps(const Program& program) {
  return std::ranges::any_of(program.ops, &Op::is_collective) ||
         std::ranges::any_of(program.specials,
                             [](const auto& each) { return each.first >= SpecialRegister::lane; });
}

void try_axes(const AccessList& accesses, const Program& program, const KernelSettings& settings) {
  constexpr Index work = 10'000'000;
  Index blocks = 0;
  // Counts the same few blocks, with warps that are formed along these axes.
  const auto count_with = [&](std::array<int, 3> axes) {
    GlobalMemory memory(program, {.is_serial = true});
    Interpreter interpreter(program, memory, {settings.most_instructions, axes, false});
    ExecutionCounter counter(program, settings.rules);
    ExecutionCounts counts(program);
    counter.count_into(counts);
    counter.looks_closely = false;
    BlockSample sample(program.clusters(), true);
    const bool decides = blocks == 0;
    for (Index run = 0; decides ? run < program.clusters().count() && interpreter.work() + counter.work < work
                                : run < blocks;
         ++run) {
      if (!interpreter.run_cluster(sample.next().second, counter)) throw CannotRun(no_index, "it never ends");
      if (decides) ++blocks;
    }
    return sums_of(accesses, counts, &AccessCount::transactions);
  };
  const std::vector<double> before = count_with({0, 1, 2});
  for (const int axis : {1, 2}) {
    if (program.block[axis] == 1) continue;
    std::array<int, 3> axes{0, 1, 2};
    std::swap(axes[0], axes[axis]);
    const std::string shape = fmt::format("{}, {}", program.block[axes[0]], program.block[axes[1]]) +
                              (program.block.z > 1 ? fmt::format(", {}", program.block[axes[2]]) : "");
    const std::string advice = fmt::format(
        "Exchange the block's axes: swap threadIdx.x and threadIdx.{0}, and blockDim.x and "
        "blockDim.{0}, in the kernel, and launch blocks of {1}",
        "xyz"[axis], shape);
    offer_fix(reports_of(accesses), shares_of(count_with(axes), before), {"axes", advice, "of the kernel"},
              worthwhile);
  }
}

}  // namespace

void add_fixes(std::vector<KernelAccess>& accesses, const Program& program, const LaunchCounts& launch,
               const KernelSettings& settings) {
  AccessList all;
  std::map<const MemoryRegion*, AccessList> by_array;
  for (KernelAccess& access : accesses) {
    if (access.memory() <= AccessSite::shared) by_array[access.region].push_back(all.emplace_back(&access));
  }
  const auto could_gain = [](const AccessList& some) {
    Totals sum;
    for (const KernelAccess* access : some) sum.add(access->report.totals);
    return sum.ideal < worthwhile * sum.transactions;
  };
  for (const auto& [region, own] : by_array) {
    if (region == nullptr || !could_gain(own)) continue;
    region->space == kernel::ptx::Space::shared ? try_layouts(own, launch, settings.rules)
                                                : try_splitting(own, launch.counts);
  }
  try {
    if (could_gain(all) && program.block.count() > program.block.x && !knows_its_warps(program) &&
        !program.communicates)
      try_axes(all, program, settings);
  } catch (const CannotRun&) {
    // A kernel that does not run with other warps gets no such advice.
  }
  const auto gain = [](const Fix& fix) { return fix.all_before - fix.all_after; };
  for (KernelAccess& access : accesses) {
    std::vector<Fix>& fixes = access.report.fixes;
    std::ranges::stable_sort(fixes, std::greater(), gain);
    while (!fixes.empty() && gain(fixes.back()) < gain(fixes.front()) / 2) fixes.pop_back();
  }
}

}  // namespace kapbench::explain
