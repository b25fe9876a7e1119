#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace kapbench {

/// A second thread that looks in on a run, since nothing can interrupt a kernel that is under way.
class Watchdog {
 public:
  /// Calls `look` ten times a second, but never while the run holds it off. Without `look` it does nothing.
  explicit Watchdog(std::function<void()> look);
  ~Watchdog();
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;

  /// For as long as the run changes what `look` uses.
  [[nodiscard]] std::unique_lock<std::mutex> hold_off() { return std::unique_lock(mutex_); }

 private:
  std::mutex mutex_;
  std::condition_variable wake_;
  bool dismissed_ = false;
  std::thread thread_;
};

}  // namespace kapbench
