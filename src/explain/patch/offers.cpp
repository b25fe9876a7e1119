#include "explain/patch/offers.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "explain/advice/resources.hpp"

namespace kapbench::explain::patch {
namespace {

/// A hint to the compiler must leave at most this share of the time, since its gain is the least certain.
constexpr double worthwhile_share_for_hints = 0.9;

double spilled_by(const KernelReport& report) { return resource_in(report.resources, "spill_store_bytes"); }

std::string message_of(const Candidate& candidate) { return candidate.problem + " " + candidate.change; }
std::string as_clause(const std::string& sentence) { return sentence.substr(0, sentence.size() - 1); }

/// Whether one access could take an element, and the kernel reads or writes about all the array's bytes.
bool is_moved_whole(const kernel::Buffer& buffer, const KernelReport& report) {
  constexpr double sector_bytes = 32;
  std::map<Operation, double> sectors;
  for (const LineReport& line : report.lines) {
    for (const AccessReport& access : line.accesses)
      sectors[access.operation] += access.array == buffer.name() ? access.totals.ideal : 0;
  }
  return 16 % buffer.element().bytes == 0 && std::ranges::any_of(sectors, [&](const auto& each) {
           return each.second * sector_bytes > 0.9 * static_cast<double>(buffer.bytes());
         });
}

/// The name of the same fix on an access; null if there is none.
const char* fix_kind_of(const Candidate& candidate) {
  switch (candidate.kind) {
    case AdviceKind::padding:
      return "padding";
    case AdviceKind::swizzle:
      return "swizzle";
    case AdviceKind::alignment:
      return "alignment";
    case AdviceKind::axes:
      return candidate.edits.empty() ? nullptr : "axes";
    default:
      return nullptr;
  }
}

bool is_about(const Advice& advice, const Candidate& candidate) {
  return advice.kind == candidate.kind && !advice.was_tried && candidate.is_about(advice.array);
}

/// The line of the edited file that a line has become.
int line_after(const SourceLine& place, const Candidate& candidate) {
  int line = place.line;
  for (const TextEdit& edit : candidate.edits) {
    if (edit.file == place.path && edit.line != 0 && edit.line <= place.line) ++line;
  }
  return line;
}

/// The transactions of the accesses for which `counts(place, access)` holds.
template <class Counts>
double transactions_in(const KernelReport& report, const Counts& counts) {
  double sum = 0;
  for (const LineReport& line : report.lines) {
    for (const AccessReport& access : line.accesses)
      sum += counts(line.place, access) ? access.totals.transactions : 0;
  }
  return sum;
}

/// The fix with its counts from the trial, but for those of one access.
Fix counted_fix(const Trial& trial, const KernelReport& original) {
  const Candidate& candidate = trial.candidate;
  const auto is_changed = [&](const SourceLine&, const AccessReport& access) {
    return candidate.is_about(access.array);
  };
  std::vector<std::string> arrays = candidate.other_arrays;
  arrays.insert(arrays.begin(), candidate.array);
  return {.kind = fix_kind_of(candidate),
          .advice = as_clause(candidate.change),
          .reach = arrays[0].empty() ? "of the kernel" : "accesses to " + listed(arrays),
          .all_before = transactions_in(original, is_changed),
          .all_after = transactions_in(trial.report, is_changed)};
}

void add_counted_fix(const Trial& trial, KernelReport& report) {
  Fix fix = counted_fix(trial, report);
  for (LineReport& line : report.lines) {
    const int moved = line_after(line.place, trial.candidate);
    for (AccessReport& access : line.accesses) {
      if (access.cause.empty() || !trial.candidate.is_about(access.array)) continue;
      fix.transactions =
          transactions_in(trial.report, [&](const SourceLine& place, const AccessReport& other) {
            return place.line == moved && place.file() == line.place.file() && other.array == access.array &&
                   other.operation == access.operation;
          });
      if (fix.transactions == 0 || fix.transactions >= worthwhile_share * access.totals.transactions)
        continue;
      // A structure that is moved whole needs no splitting.
      if (fix.kind == "alignment")
        std::erase_if(access.fixes, [](const Fix& other) { return other.kind == "split"; });
      access.fixes.push_back(fix);
      std::ranges::stable_sort(access.fixes, std::greater(),
                               [](const Fix& each) { return each.all_before - each.all_after; });
    }
  }
}

bool has_fix(const KernelReport& report, const std::string& array, const std::string& kind) {
  return transactions_in(report, [&](const SourceLine&, const AccessReport& access) {
           return access.array == array && std::ranges::count(access.fixes, kind, &Fix::kind) > 0;
         }) > 0;
}

void withdraw_fix(const Candidate& candidate, KernelReport& report) {
  for (LineReport& line : report.lines) {
    for (AccessReport& access : line.accesses) {
      if (candidate.is_about(access.array))
        std::erase_if(access.fixes, [&](const Fix& fix) { return fix.kind == fix_kind_of(candidate); });
    }
  }
}

void put_winning_paddings_first(std::vector<Advice>& all) {
  for (auto swizzle = all.begin(); swizzle != all.end(); ++swizzle) {
    if (swizzle->kind != AdviceKind::swizzle || !swizzle->was_tried) continue;
    const auto padding = std::find_if(swizzle, all.end(), [&](const Advice& each) {
      return each.kind == AdviceKind::padding && each.was_tried && each.array == swizzle->array &&
             padding_wins(*each.predicted_seconds, *swizzle->predicted_seconds);
    });
    if (padding != all.end()) std::rotate(swizzle, padding, padding + 1);
  }
}

}  // namespace

bool is_worthwhile(const Trial& trial, const KernelReport& original) {
  const double share = trial.candidate.is_hint ? worthwhile_share_for_hints : worthwhile_share;
  return trial.outcome == Outcome::same_outputs && trial.seconds <= share * original.timing.seconds &&
         spilled_by(trial.report) <= spilled_by(original);
}

void prefer_alignment(const Candidate& candidate, const kernel::Launch& launch, KernelReport& report) {
  for (const kernel::Buffer& buffer : launch.buffers) {
    if (candidate.kind != AdviceKind::alignment || !candidate.is_about(buffer.name()) ||
        !is_moved_whole(buffer, report))
      continue;
    for (LineReport& line : report.lines) {
      for (AccessReport& access : line.accesses) {
        const auto split = std::ranges::find(access.fixes, "split", &Fix::kind);
        if (access.array == buffer.name() && split != access.fixes.end())
          std::tie(split->kind, split->advice) = std::pair("alignment", as_clause(candidate.change));
      }
    }
    for (Advice& advice : report.advice) {
      if (advice.kind == AdviceKind::split && advice.array == buffer.name())
        std::tie(advice.kind, advice.message) = std::pair(candidate.kind, message_of(candidate));
    }
  }
}

void correct_estimates(const Trial& trial, KernelReport& report) {
  const Candidate& candidate = trial.candidate;
  // Any other failure is this edit's, and says nothing of the advice.
  const bool is_telling = trial.outcome == Outcome::same_outputs || trial.outcome == Outcome::too_large;
  if (!is_telling || !candidate.refutes) return;
  const bool helps = is_worthwhile(trial, report);
  if (!helps) std::erase_if(report.advice, [&](const Advice& advice) { return is_about(advice, candidate); });
  if (fix_kind_of(candidate) == nullptr) return;
  withdraw_fix(candidate, report);
  // An alignment costs nothing, so it is still the answer to a wasteful access where the time hardly shows
  // it.
  const bool is_free = candidate.kind == AdviceKind::alignment && trial.outcome == Outcome::same_outputs &&
                       trial.seconds <= report.timing.seconds;
  if (helps || is_free) add_counted_fix(trial, report);
  std::erase_if(report.advice, [&](const Advice& advice) {
    return advice.kind == AdviceKind::split && has_fix(report, advice.array, "alignment") &&
           !has_fix(report, advice.array, "split");
  });
}

void offer(const Trial& trial, std::string diff, KernelReport& report) {
  const Candidate& candidate = trial.candidate;
  // An estimate stays if it is for a change by hand that would gain far more.
  constexpr double far_less = 0.7;
  std::erase_if(report.advice, [&](const Advice& advice) {
    if (is_layout(candidate.kind) && is_layout(advice.kind))
      return !advice.was_tried && candidate.is_about(advice.array);
    return is_about(advice, candidate) &&
           (candidate.refutes || advice.predicted_seconds.value_or(trial.seconds) > far_less * trial.seconds);
  });
  report.advice.push_back({.kind = candidate.kind,
                           .place = candidate.place,
                           .message = message_of(candidate),
                           .predicted_seconds = trial.seconds,
                           .array = candidate.array,
                           .patch = std::move(diff),
                           .was_tried = true});
  std::ranges::stable_sort(report.advice, {}, [&](const Advice& advice) {
    return advice.predicted_seconds.value_or(report.timing.seconds);
  });
  put_winning_paddings_first(report.advice);
}

}  // namespace kapbench::explain::patch
