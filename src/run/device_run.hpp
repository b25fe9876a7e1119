#pragma once

#include <string>

#include "batch/recorder.hpp"
#include "experiment/declaration.hpp"
#include "measure/backend.hpp"
#include "measure/supervisor.hpp"
#include "run/progress.hpp"
#include "run/stop_rule.hpp"
#include "run/watchdog.hpp"

namespace kapbench {

/// A fault has left the device unusable for this process. Not a std::exception, like Stopped.
struct DeviceLost {
  std::string name;  ///< of the case or probe
};

/// One backend's share of a run: the backend, and where its findings go.
class DeviceRun : public Supervisor {
 public:
  /// `device` is its position among the recorder's planned devices.
  DeviceRun(Backend& backend, std::size_t device, const Catalog& catalog, Recorder& recorder,
            Progress& progress, StopRule& stop_rule, Watchdog& watchdog);

  Backend& backend() const { return backend_; }
  const Catalog& catalog() const { return catalog_; }
  std::optional<Status> status_of(const std::string& name) const {
    return recorder_.status_of(device_, name);
  }
  bool crashed_earlier(const std::string& name) const { return recorder_.has_fault(device_, name); }

  double now() override { return stop_rule_.now(); }
  void working_on(const std::string& name) override;

  /// Throws DeviceLost, once the case is saved, if it failed and took the device with it.
  void save(CaseResult result, double forecast_seconds);
  /// Likewise for a probe, whose failure is only a warning.
  void probe_failed(const std::string& name, const std::string& cause);
  /// Shows and records what the backend warns of now.
  void collect_warnings();

 private:
  void warn(const std::string& warning);

  Backend& backend_;
  std::size_t device_;
  const Catalog& catalog_;
  Recorder& recorder_;
  Progress& progress_;
  StopRule& stop_rule_;
  Watchdog& watchdog_;
};

}  // namespace kapbench
