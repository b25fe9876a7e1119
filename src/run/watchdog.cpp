#include "run/watchdog.hpp"

#include <chrono>
#include <utility>

namespace kapbench {

Watchdog::Watchdog(std::function<void()> look) {
  if (!look) return;
  thread_ = std::thread([this, look = std::move(look)] {
    std::unique_lock lock(mutex_);
    while (!wake_.wait_for(lock, std::chrono::milliseconds(100), [&] { return dismissed_; })) look();
  });
}

Watchdog::~Watchdog() {
  if (!thread_.joinable()) return;
  {
    const auto held = hold_off();
    dismissed_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

}  // namespace kapbench
