#pragma once

// A result file is only ever replaced whole, at the end of a run. Until then each finished round, case and
// probe is appended to a journal beside it, one JSON object a line, so that a kill or a power cut loses only
// the work under way. The journal's lock makes a run the result's only writer. A resume reads the journal, or
// else the partial result, checks that it was measured in the same way (resume.hpp), and goes on from there.
// Once the result is written the journal is removed. results/file/journal.hpp has the records' format.

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "measure/journal/journal_file.hpp"
#include "results/file/journal.hpp"

namespace kapbench::measure {

/// What to do with an earlier run's result.
enum class Earlier { refuse, replace, resume };

struct Destination {
  std::filesystem::path path;
  Earlier earlier = Earlier::refuse;
};

/// A run's result in memory, with its file and its journal. A recorder derives from it, and adds to the
/// result. `device` is a position among the planned devices. Writing throws OutputError.
class ResultStore {
 public:
  const results::Result& result() const { return result_; }
  results::Result take_result() { return std::move(result_); }
  const results::DeviceRecord& record_of(std::size_t device) const {
    return result_.devices[records_.at(device)];
  }
  Index damaged_lines() const { return damaged_lines_; }
  /// The journal's file descriptor, or -1 if there is no journal.
  int journal_descriptor() const { return journal_ ? journal_->descriptor() : -1; }

  /// Starts the journal, before anything is added. Until then the files are as they were.
  void begin();
  /// `position` is among the result's cases. The journal does not get it, since it can be worked out again.
  void add_explanation(std::size_t position, results::CaseExplanation explanation);
  /// Writes the result, and removes the journal. A partial result never replaces another run's file: then
  /// the journal stays, and this returns false.
  bool write();

 protected:
  /// With an empty path the result is only kept in memory.
  ResultStore(Destination destination, results::Result planned);

  /// Gives the result to resume, if there is one. Throws InputError if the destination cannot or may not be
  /// written or resumed. With `read_only` nothing is ever written.
  std::optional<results::Result> open(bool profile, bool read_only);
  /// Takes the date, seed, devices and cases out of `earlier`, and gives the planned devices. Each of those
  /// then needs `assign_record`.
  std::vector<results::DeviceRecord> take_over(results::Result& earlier);
  /// Files the device's cases under that position in the result. One past the last adds `record`.
  void assign_record(std::size_t device, std::size_t position, const results::DeviceRecord& record);
  /// Makes the case one of that device.
  void stamp(std::size_t device, results::CaseResult& result) const;
  void append(const std::string& records, Flush flush = Flush::now);

  results::Result result_;
  std::vector<std::size_t> records_;  ///< each planned device's position in the result

 private:
  Destination destination_;
  std::optional<JournalFile> journal_;
  std::string first_records_;
  std::size_t kept_journal_bytes_ = 0;
  Index damaged_lines_ = 0;
  bool replaces_ = false;
  bool file_is_current_ = false;
};

}  // namespace kapbench::measure
