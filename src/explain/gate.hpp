#pragma once

#include <iosfwd>
#include <set>

#include "core/exit_status.hpp"
#include "explain/cases/cases.hpp"
#include "explain/cases/source_texts.hpp"

namespace kapbench::explain {

/// Decides the exit status, and names whatever keeps it from being `done`, and each waiver that it has used.
class Gate {
 public:
  Gate(std::optional<double> max_waste, std::ostream& err) : max_waste_(max_waste), err_(err) {}

  void judge(const CaseReport& report);
  /// Names something that was not judged.
  void miss(const std::string& what) { note(ExitStatus::partial, "cannot judge " + what); }
  ExitStatus status() const { return status_; }

 private:
  void judge(const LineReport& line, const std::string& in_case);
  void judge(const AccessReport& access, const std::string& name, const std::optional<Waiver>& waiver);
  void warn_of_mistaken_waivers(const std::string& path);
  void note(ExitStatus status, const std::string& message);
  void say(const std::string& message);

  std::optional<double> max_waste_;
  std::ostream& err_;
  ExitStatus status_ = ExitStatus::done;
  SourceTexts texts_;
  std::set<std::string> files_seen_;
};

}  // namespace kapbench::explain
