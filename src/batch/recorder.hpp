#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "batch/journal.hpp"
#include "batch/journal_file.hpp"

namespace kapbench {

/// What to do with an earlier run's result.
enum class Earlier { refuse, replace, resume };

struct Destination {
  std::filesystem::path path;  ///< if empty, the result is only kept in memory
  Earlier earlier = Earlier::refuse;
};

/// A run's result as it grows. Everything is in the journal before the call that adds it returns.
/// `device` is a position among the planned devices. Writing throws OutputError.
class Recorder {
 public:
  /// All cases of `planned` are pending, in the same order for each of its devices. Throws InputError if the
  /// destination cannot or may not be written or resumed. With `read_only` nothing is ever written.
  Recorder(const Destination& destination, Result planned, bool profile, bool read_only = false);

  const Result& result() const { return result_; }
  Index damaged_lines() const { return damaged_lines_; }
  /// Nothing if the case has not run.
  std::optional<Status> status_of(std::size_t device, const std::string& name) const;
  bool has_case(std::size_t device, const std::string& name) const {
    return status_of(device, name).has_value();
  }
  /// Whether an earlier run crashed or lost its device in this case or probe.
  bool has_fault(std::size_t device, const std::string& name) const;

  void add_case(std::size_t device, CaseResult result);
  void add_fault(std::size_t device, const std::string& name);
  /// False if the device has that warning already.
  bool add_warning(std::size_t device, const std::string& warning);

  /// Until the next call, or until something is added, a crash is recorded as a fault in `name`.
  void blame_crash_on(std::size_t device, const std::string& name);

  /// Puts the cases in their planned order, and lists the missing ones as pending.
  void close_list();
  /// Writes the closed list. The journal then goes, unless it holds a new fault that a resume must know of.
  void write();

 private:
  using Key = std::pair<std::string, std::string>;  // backend and name

  Key key(std::size_t device, const std::string& name) const;
  void go_on_from(Journal earlier);
  void append(const std::string& record);

  std::filesystem::path path_;
  std::optional<JournalFile> journal_;
  Result result_;
  std::vector<std::string> names_;    ///< of each device's cases
  std::vector<std::size_t> records_;  ///< each planned device's position in the result
  std::map<Key, Status> done_;
  std::set<Key> faults_;
  Index damaged_lines_ = 0;
  bool has_new_fault_ = false;
  bool file_is_current_ = false;
};

}  // namespace kapbench
