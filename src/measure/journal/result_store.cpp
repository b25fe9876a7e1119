#include "measure/journal/result_store.hpp"

#include <fmt/format.h>

#include <numeric>
#include <utility>

#include "core/files.hpp"
#include "core/text.hpp"
#include "measure/journal/resume.hpp"
#include "results/file/result_file.hpp"

namespace kapbench::measure {
namespace {

namespace fs = std::filesystem;

void refuse_earlier(const fs::path& path, const JournalFile& journal) {
  const char* const advice = "go on with --resume, replace it with --force, or choose another name";
  const std::string name = printable(path.string());
  if (journal.was_in_use())
    throw InputError(fmt::format("an unfinished run of '{}' exists; {}", name, advice));
  if (fs::exists(path)) throw InputError(fmt::format("'{}' exists; {}", name, advice));
}

}  // namespace

ResultStore::ResultStore(Destination destination, results::Result planned)
    : result_(std::move(planned)), records_(result_.devices.size()), destination_(std::move(destination)) {
  std::iota(records_.begin(), records_.end(), 0);
}

std::optional<results::Result> ResultStore::open(bool profile, bool read_only) {
  const fs::path& path = destination_.path;
  if (path.empty()) return std::nullopt;
  if (!read_only) {
    require_writable(path);
    if (fs::is_other(path)) return std::nullopt;  // a pipe or a device has no place for a journal
    journal_.emplace(path);
    if (destination_.earlier == Earlier::refuse) refuse_earlier(path, *journal_);
  }
  results::Journal earlier =
      destination_.earlier == Earlier::resume ? read_earlier(path) : results::Journal{};
  if (earlier.result) {
    std::vector<Diagnostic> errors;
    for (const std::string& obstacle : resume_obstacles(*earlier.result, result_, profile))
      errors.push_back({{printable(path.string())}, "cannot resume: " + obstacle});
    if (!errors.empty()) throw InputError(std::move(errors));
  }
  replaces_ = (earlier.replaces || destination_.earlier == Earlier::replace) && fs::exists(path);
  kept_journal_bytes_ = earlier.whole_bytes;
  damaged_lines_ = earlier.damaged_lines;
  file_is_current_ = earlier.result && earlier.whole_bytes == 0;
  if (journal_ && earlier.whole_bytes == 0)
    first_records_ = start_record(earlier.result ? *earlier.result : result_, replaces_);
  return std::move(earlier.result);
}

std::vector<results::DeviceRecord> ResultStore::take_over(results::Result& earlier) {
  result_.date = earlier.date;
  if (earlier.seed) result_.seed = earlier.seed;
  result_.cases = std::move(earlier.cases);
  return std::exchange(result_.devices, std::move(earlier.devices));
}

void ResultStore::assign_record(std::size_t device, std::size_t position,
                                const results::DeviceRecord& record) {
  records_[device] = position;
  if (position < result_.devices.size()) return;
  result_.devices.push_back(record);
  first_records_ += device_record(position, record);
}

void ResultStore::stamp(std::size_t device, results::CaseResult& result) const {
  result.device = records_.at(device);
  result.backend = record_of(device).facts.backend;
}

void ResultStore::begin() {
  if (!journal_) return;
  journal_->truncate(kept_journal_bytes_);
  journal_->append(std::exchange(first_records_, {}));
}

void ResultStore::append(const std::string& records, Flush flush) {
  file_is_current_ = false;
  if (journal_) journal_->append(records, flush);
}

void ResultStore::add_explanation(std::size_t position, results::CaseExplanation explanation) {
  file_is_current_ = false;
  result_.cases.at(position).explanation = std::move(explanation);
}

bool ResultStore::write() {
  if (replaces_ && !result_.pending.empty()) return false;
  if (!destination_.path.empty() && !file_is_current_) write_result(result_, destination_.path);
  if (journal_) journal_->truncate(0);
  journal_.reset();
  return true;
}

}  // namespace kapbench::measure
