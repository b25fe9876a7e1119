#pragma once

#include <map>
#include <optional>

#include "batch/recorder.hpp"

namespace kapbench {

/// Rank 0's record of a run in step, with a device for each rank. A case is in it for all ranks or for none.
class JointRecord {
 public:
  /// `planned` has each case pending once. Throws InputError as Recorder does.
  JointRecord(const Destination& destination, Result planned);

  const Result& result() const { return result_; }
  const DeviceRecord& device_of(int rank) const { return result_.devices[records_[rank]]; }
  /// As rank 0 had them.
  std::map<std::string, Status> done() const;

  // These throw OutputError.
  void begin();
  /// One for each rank, in their order.
  void add(std::vector<CaseResult> cases);
  void update_device(int rank, DeviceRecord device) { result_.devices[records_[rank]] = std::move(device); }
  /// False if an earlier result stays in the file, since this one is partial.
  bool write();

  Result take_result() { return std::move(result_); }

 private:
  void go_on_from(Result earlier);

  Ledger ledger_;
  Result result_;
  std::vector<std::string> names_;    ///< in the order of the plan
  std::vector<std::size_t> records_;  ///< by rank, in result_.devices
  std::size_t earlier_devices_ = 0;
};

}  // namespace kapbench
