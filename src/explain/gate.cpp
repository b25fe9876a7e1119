#include "explain/gate.hpp"

#include <fmt/format.h>

#include <ostream>

#include "core/text.hpp"
#include "explain/print/access.hpp"

namespace kapbench::explain {

void Gate::judge(const CaseReport& report) {
  const std::string in_case = report.name.empty() ? "" : " (in " + report.name + ")";
  if (report.index) {
    for (const AccessReport& access : report.index->accesses) judge(access, name_of(access) + in_case, {});
  } else if (report.kernel) {
    if (!report.kernel->findings.empty()) status_ = ExitStatus::failed;
    for (const std::string& part : report.kernel->unjudged) miss(part + in_case);
    for (const LineReport& line : report.kernel->lines) judge(line, in_case);
  } else if (report.is_skipped) {
    miss(report.name + ", which is skipped: " + report.reason);
  } else {
    note(ExitStatus::failed, "error: " + report.name + ": " + first_line(report.reason));
  }
}

void Gate::judge(const LineReport& line, const std::string& in_case) {
  if (!max_waste_) return;
  warn_of_mistaken_waivers(line.place.path);
  for (const AccessReport& access : line.accesses) {
    judge(access, fmt::format("{} {}{}", line.place.shown(), name_of(access), in_case),
          texts_.waiver_at(line.place));
  }
}

void Gate::judge(const AccessReport& access, const std::string& name, const std::optional<Waiver>& waiver) {
  if (!max_waste_) return;
  const Totals& most = access.most_wasteful;
  const auto exceeds = [&](double limit) { return most.waste() > limit * (1 + 1e-9); };
  const std::string found = fmt::format("{}: a request takes {} {}, {:.4g} times its ideal", name,
                                        most.transactions, access.unit(), most.waste());
  if (waiver && waiver->limit && exceeds(*waiver->limit)) {
    note(ExitStatus::failed, fmt::format("{}, and the line's comment allows {}", found, *waiver->limit));
  } else if (exceeds(*max_waste_) && waiver) {
    say("waived: " + found);
  } else if (exceeds(*max_waste_)) {
    note(ExitStatus::failed, fmt::format("{}, and --max-waste is {}", found, *max_waste_));
  }
}

void Gate::warn_of_mistaken_waivers(const std::string& path) {
  if (!files_seen_.insert(path).second) return;
  for (const auto& [line, mistake] : texts_.waivers_in(path).mistakes)
    say(fmt::format("warning: {}: this comment waives nothing; {}", SourceLine{path, line}.shown(), mistake));
}

void Gate::note(ExitStatus status, const std::string& message) {
  say(message);
  if (status_ != ExitStatus::failed) status_ = status;
}

void Gate::say(const std::string& message) { err_ << "kapbench: " << printable(message) << '\n'; }

}  // namespace kapbench::explain
