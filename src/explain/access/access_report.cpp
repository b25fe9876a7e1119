#include "explain/access/access_report.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "core/text.hpp"

namespace kapbench::explain {
namespace {

/// How a request's distinct elements lie in memory, in bytes.
struct Spacing {
  explicit Spacing(const Request& request) {
    std::map<Index, Index> threads_at;
    for (const std::optional<Index>& element : request.elements) {
      if (element) sharing = std::max(sharing, ++threads_at[*element * request.element_bytes]);
    }
    std::set<Index> gaps;
    for (const auto& [start, threads] : threads_at) {
      collisions += threads - 1;
      if (!starts.empty()) gaps.insert(start - starts.back());
      if (starts.empty() || start != starts.back() + request.element_bytes) ++runs;
      starts.push_back(start);
    }
    stride = gaps.size() == 1 ? *gaps.begin() : 0;
  }

  std::vector<Index> starts = {};
  Index sharing = 0;     ///< the most threads on one element
  Index collisions = 0;  ///< the threads that are not the first on their element
  Index runs = 0;        ///< the number of runs of adjacent elements
  Index stride = 0;      ///< 0 unless the elements are evenly spaced
};

std::string cause_in_banks(Request request, const Spacing& spacing, const Architecture& rules) {
  // An atomic's turns on one word are not conflicts.
  if (request.operation == Operation::atomic) request.operation = Operation::write;
  return fmt::format(
      "A bank conflict: {}up to {} different words of a request lie in one bank, which serves one at a time.",
      spacing.stride != 0 ? fmt::format("the threads are {} bytes apart, so ", spacing.stride) : "",
      std::ranges::max(cost_of(request, rules).phases, {}, &device::access::Phase::wavefronts).wavefronts);
}

}  // namespace

Totals totals_of(const std::vector<AccessReport>& accesses) {
  Totals sum;
  for (const AccessReport& access : accesses) sum.add(access.totals);
  return sum;
}

double most_waste_of(const std::vector<AccessReport>& accesses) {
  double most = 0;
  for (const AccessReport& access : accesses) most = std::max(most, access.most_wasteful.waste());
  return most;
}

std::string cause_of(const Request& request, const Architecture& rules, const AccessContext& context) {
  const device::access::Cost cost = cost_of(request, rules);
  const Index excess = cost.prediction.transactions - cost.prediction.ideal_transactions;
  if (excess <= 0) return {};
  const Spacing spacing(request);
  // Each collision adds a turn, and scattered elements may add more.
  if (request.operation == Operation::atomic && 2 * spacing.collisions >= excess) {
    return fmt::format(
        "Up to {} threads of a warp update one element, and take turns. Add up within the warp or "
        "the block first.",
        spacing.sharing);
  }
  if (is_banked(request.space, rules)) return cause_in_banks(request, spacing, rules);

  const int fetch_bytes = rules.geometry.fetch_bytes();
  const std::string use =
      fmt::format("so a request uses {} of the {} bytes that it moves.", cost.used_bytes, cost.fetched_bytes);
  if (spacing.runs == 1) {
    return fmt::format(
        "The elements are contiguous, but start {} past a {}-byte boundary, {} Align their start.",
        counted(spacing.starts[0] % fetch_bytes, "byte"), fetch_bytes, use);
  }
  if (context.struct_bytes > request.element_bytes) {
    return fmt::format(
        "Each thread takes {} of a structure of {}, {}{}", counted(request.element_bytes, "byte"),
        context.struct_bytes, use,
        context.struct_bytes % (2 * Index{request.element_bytes}) == 0 && request.element_bytes < 16
            ? " If it uses all members, align the structure, so that they move together."
            : "");
  }
  std::string shape = "are scattered";
  if (spacing.stride != 0) {
    shape = fmt::format("lie {} bytes apart", spacing.stride);
  } else if (2 * spacing.runs <= std::ssize(spacing.starts)) {
    const bool is_narrow = context.block_width != 0 && context.block_width < rules.geometry.warp_size;
    shape = fmt::format(
        "lie in {} separate runs{}, which do not fill their {}-byte {}", spacing.runs,
        is_narrow ? ", as the block is only " + counted(context.block_width, "thread") + " wide" : "",
        fetch_bytes, cost.prediction.unit);
  }
  return fmt::format(
      "The elements {}, {} Let neighbouring threads take neighbouring elements, if need be by way of a tile "
      "that the threads share.",
      shape, use);
}

void offer_fix(const std::vector<AccessReport*>& accesses, const std::vector<double>& shares, Fix fix,
               double most_left) {
  for (std::size_t at = 0; at < accesses.size(); ++at) {
    fix.all_before += accesses[at]->totals.transactions;
    fix.all_after += accesses[at]->totals.transactions * shares[at];
  }
  for (std::size_t at = 0; fix.all_after < most_left * fix.all_before && at < accesses.size(); ++at) {
    fix.transactions = accesses[at]->totals.transactions * shares[at];
    if (shares[at] < most_left && !accesses[at]->cause.empty()) accesses[at]->fixes.push_back(fix);
  }
}

}  // namespace kapbench::explain
