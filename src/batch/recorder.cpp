#include "batch/recorder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "batch/resume.hpp"
#include "batch/signals.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "results/result_file.hpp"

namespace kapbench {
namespace {

namespace fs = std::filesystem;

void refuse_earlier(const fs::path& path, const JournalFile& journal) {
  const char* const advice = "go on with --resume, replace it with --force, or choose another name";
  const std::string name = printable(path.string());
  if (journal.was_in_use())
    throw InputError(fmt::format("an unfinished run of '{}' exists; {}", name, advice));
  if (fs::exists(path)) throw InputError(fmt::format("'{}' exists; {}", name, advice));
}

void require_no_obstacles(const fs::path& path, const Result& earlier, const Result& planned, bool profile) {
  std::vector<Diagnostic> errors;
  for (const std::string& obstacle : resume_obstacles(earlier, planned, profile)) {
    errors.push_back({{printable(path.string())}, "cannot resume: " + obstacle});
  }
  if (!errors.empty()) throw InputError(std::move(errors));
}

bool same_process_setting(const DeviceRecord& left, const DeviceRecord& right) {
  return left.facts == right.facts && left.host == right.host && left.job == right.job;
}

}  // namespace

Recorder::Recorder(const Destination& destination, Result planned, bool profile, bool read_only)
    : path_(destination.path), result_(std::move(planned)), records_(result_.devices.size()) {
  names_.assign(result_.pending.begin(),
                result_.pending.begin() + std::ssize(result_.pending) / std::ssize(result_.devices));
  std::iota(records_.begin(), records_.end(), 0);
  if (path_.empty()) return;
  if (!read_only) {
    require_writable(path_);
    if (fs::is_other(path_)) return;  // a pipe or a device has no place for a journal
    journal_.emplace(path_);
    if (destination.earlier == Earlier::refuse) refuse_earlier(path_, *journal_);
  }
  Journal earlier = destination.earlier == Earlier::resume ? read_earlier(path_) : Journal{};
  if (earlier.result) require_no_obstacles(path_, *earlier.result, result_, profile);
  if (journal_) {
    journal_->truncate(earlier.whole_bytes);
    if (earlier.whole_bytes == 0) append(start_record(earlier.result ? *earlier.result : result_));
  }
  if (earlier.result) go_on_from(std::move(earlier));
}

void Recorder::go_on_from(Journal earlier) {
  const std::vector<DeviceRecord> planned =
      std::exchange(result_.devices, std::move(earlier.result->devices));
  result_.date = earlier.result->date;
  result_.cases = std::move(earlier.result->cases);
  damaged_lines_ = earlier.damaged_lines;
  std::vector<DeviceRecord>& devices = result_.devices;
  for (const CaseResult& done : result_.cases) done_.emplace(Key{done.backend, done.name}, done.status);
  for (const Fault& fault : earlier.faults) faults_.emplace(devices[fault.device].facts.backend, fault.name);
  for (std::size_t at = 0; at < planned.size(); ++at) {
    const DeviceRecord& now = planned[at];
    const bool has_work = std::any_of(names_.begin(), names_.end(), [&](const std::string& name) {
      return !done_.contains({now.facts.backend, name});
    });
    const auto found = std::find_if(devices.begin(), devices.end(), [&](const DeviceRecord& old) {
      return has_work ? same_process_setting(old, now) : old.facts.backend == now.facts.backend;
    });
    records_[at] = static_cast<std::size_t>(found - devices.begin());
    if (found != devices.end()) continue;
    devices.push_back(now);
    append(device_record(records_[at], now));
  }
  file_is_current_ = earlier.whole_bytes == 0;
}

Recorder::Key Recorder::key(std::size_t device, const std::string& name) const {
  return {result_.devices[records_[device]].facts.backend, name};
}

std::optional<Status> Recorder::status_of(std::size_t device, const std::string& name) const {
  const auto found = done_.find(key(device, name));
  return found != done_.end() ? std::optional(found->second) : std::nullopt;
}

bool Recorder::has_fault(std::size_t device, const std::string& name) const {
  return faults_.contains(key(device, name));
}

void Recorder::append(const std::string& record) {
  clear_last_words();
  file_is_current_ = false;
  if (journal_) journal_->append(record);
}

void Recorder::add_case(std::size_t device, CaseResult result) {
  result.device = records_[device];
  append(case_record(result));
  done_.emplace(key(device, result.name), result.status);
  result_.cases.push_back(std::move(result));
}

void Recorder::add_fault(std::size_t device, const std::string& name) {
  append(fault_record({records_[device], name}));
  has_new_fault_ = true;
}

bool Recorder::add_warning(std::size_t device, const std::string& warning) {
  DeviceRecord& record = result_.devices[records_[device]];
  if (std::count(record.warnings.begin(), record.warnings.end(), warning) > 0) return false;
  record.warnings.push_back(warning);
  append(device_record(records_[device], record));
  return true;
}

void Recorder::blame_crash_on(std::size_t device, const std::string& name) {
  set_last_words(fmt::format("\nkapbench: error: crashed in {}{}\n", printable(name),
                             journal_ ? "; --resume goes past it" : ""),
                 fault_record({records_[device], name}), journal_ ? journal_->descriptor() : -1);
}

void Recorder::close_list() {
  clear_last_words();
  std::map<Key, CaseResult> unsorted;
  for (CaseResult& done : result_.cases) {
    Key its_key{done.backend, done.name};
    unsorted.emplace(std::move(its_key), std::move(done));
  }
  result_.cases.clear();
  result_.pending.clear();
  for (std::size_t device = 0; device < records_.size(); ++device) {
    for (const std::string& name : names_) {
      if (auto done = unsorted.extract(key(device, name))) {
        result_.cases.push_back(std::move(done.mapped()));
      } else {
        result_.pending.push_back(name);
      }
    }
  }
}

void Recorder::write() {
  if (!path_.empty() && !file_is_current_) write_result(result_, path_);
  // Only the journal knows what crashed, and the cases that are left must still go past that.
  const bool has_faults = has_new_fault_ || (!faults_.empty() && !result_.pending.empty());
  if (journal_ && !has_faults) journal_->truncate(0);
  journal_.reset();
}

}  // namespace kapbench
