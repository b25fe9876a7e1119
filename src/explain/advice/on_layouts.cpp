// Advice on requests that take more transactions than their bytes need.

#include <fmt/format.h>

#include <set>

#include "core/text.hpp"
#include "explain/advice/adviser.hpp"

namespace kapbench::explain {
namespace {

/// Leaves a share of the transactions. Caches may have spared the levels beyond them some of the waste, or
/// all of it.
void leave_share(Workload& changed, const Adviser& adviser, const KernelAccess& access, double share) {
  const Totals& totals = access.report.totals;
  const Adviser::Instructions own = adviser.instructions_of({&access});
  const double lines = std::max(1.0, share * totals.transactions / totals.requests / 4);
  for (const int at : own) {
    Movement& moves = changed.instructions[at].moves;
    moves.wavefronts *= share;
    moves.shared_conflicts *= share;
    moves.lines = std::min(moves.lines, lines);
    moves.passes = std::min(moves.passes, lines);
  }
  for (MissTraffic Movement::*level : {&Movement::l2, &Movement::memory}) {
    double moved = 0;
    for (const int at : own) {
      const MissTraffic& misses = changed.instructions[at].moves.*level;
      moved += changed.instructions[at].executions * std::max(misses.read_sectors, misses.written_sectors);
    }
    const double left = std::min(1.0, share * totals.transactions / std::max(1.0, moved));
    for (const int at : own) {
      MissTraffic& misses = changed.instructions[at].moves.*level;
      // A store that fills its sectors need not read them.
      misses.read_sectors *= misses.written_sectors > 0 ? 0 : left;
      misses.written_sectors *= left;
      misses.lines = std::min(misses.lines, (misses.read_sectors + misses.written_sectors) / 4);
    }
  }
}

AdviceKind kind_of_fix(const std::string& kind) {
  return kind == "padding"   ? AdviceKind::padding
         : kind == "swizzle" ? AdviceKind::swizzle
         : kind == "axes"    ? AdviceKind::axes
         : kind == "split"   ? AdviceKind::split
                             : AdviceKind::alignment;
}

std::string waste_in_words(const Adviser::Accesses& some) {
  Totals sum;
  for (const KernelAccess* access : some) sum.add(access->report.totals);
  return fmt::format("Accesses to {} take {:.3g} times the {} that they need.", Adviser::arrays_of(some),
                     sum.waste(), some[0]->report.unit());
}

/// Those that were counted for the accesses. One fix may serve several.
void offer_counted_fixes(Adviser& adviser) {
  std::map<std::string, std::vector<std::pair<const KernelAccess*, const Fix*>>> by_advice;
  for (const KernelAccess& access : adviser.accesses) {
    for (const Fix& fix : access.report.fixes) by_advice[fix.advice].emplace_back(&access, &fix);
  }
  for (const auto& [advice, served] : by_advice) {
    Workload changed = adviser.workload;
    Adviser::Accesses accesses;
    for (const auto& [access, fix] : served) {
      leave_share(changed, adviser, *access, fix->transactions / access->report.totals.transactions);
      accesses.push_back(access);
    }
    const AdviceKind kind = kind_of_fix(served[0].second->kind);
    adviser.offer({kind,
                   adviser.place_of(adviser.instructions_of(accesses)),
                   waste_in_words(accesses) + " " + advice + ".",
                   {},
                   kind == AdviceKind::axes ? "" : accesses[0]->report.array},
                  changed);
  }
}

bool is_one_run(const Request& request) {
  std::set<std::optional<Index>> elements(request.elements.begin(), request.elements.end());
  elements.erase(std::nullopt);
  return **elements.rbegin() - **elements.begin() < std::ssize(elements);
}

/// Waste for which no fix was found is priced as if it could all be removed. That of a gather cannot.
void offer_ideal_accesses(Adviser& adviser) {
  std::map<std::pair<AdviceKind, std::string>, Adviser::Accesses> by_kind;
  for (const KernelAccess& access : adviser.accesses) {
    const AccessReport& report = access.report;
    if (access.memory() > AccessSite::shared || report.totals.waste() < 1.1 || !report.fixes.empty() ||
        report.operation == Operation::atomic || !adviser.is_regular(access))
      continue;
    const AdviceKind kind = access.memory() == AccessSite::shared ? AdviceKind::swizzle
                            : is_one_run(report.worst.request)    ? AdviceKind::alignment
                                                                  : AdviceKind::axes;
    by_kind[{kind, kind == AdviceKind::swizzle ? report.array : ""}].push_back(&access);
  }
  for (const auto& [key, accesses] : by_kind) {
    Workload changed = adviser.workload;
    for (const KernelAccess* access : accesses)
      leave_share(changed, adviser, *access, 1 / access->report.totals.waste());
    const char* const remedy =
        key.first == AdviceKind::swizzle
            ? "No one padding or swizzle suits all its accesses. Change which thread takes which element, so "
              "that neighbouring threads take neighbouring words."
        : key.first == AdviceKind::alignment
            ? "Their elements are contiguous, but do not start at a multiple of 32 bytes. Pad the rows, or "
              "shift the index, so that they do."
            : "Let threads with neighbouring threadIdx.x take neighbouring elements: exchange the indices' "
              "roles, or go by way of a tile in shared memory.";
    adviser.offer({key.first,
                   adviser.place_of(adviser.instructions_of(accesses)),
                   waste_in_words(accesses) + " " + remedy,
                   {},
                   key.second},
                  changed);
  }
}

}  // namespace

void advise_on_layouts(Adviser& adviser) {
  offer_counted_fixes(adviser);
  offer_ideal_accesses(adviser);
}

}  // namespace kapbench::explain
