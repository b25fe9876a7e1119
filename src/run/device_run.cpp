#include "run/device_run.hpp"

#include "core/text.hpp"

namespace kapbench {

DeviceRun::DeviceRun(Backend& backend, std::size_t device, const Catalog& catalog, Recorder& recorder,
                     Progress& progress, StopRule& stop_rule, Watchdog& watchdog)
    : backend_(backend),
      device_(device),
      catalog_(catalog),
      recorder_(recorder),
      progress_(progress),
      stop_rule_(stop_rule),
      watchdog_(watchdog) {}

void DeviceRun::working_on(const std::string& name) {
  const auto held = watchdog_.hold_off();
  stop_rule_.check(std::ssize(recorder_.result().cases));
  recorder_.blame_crash_on(device_, name);
  progress_.working_on(name, now());
}

void DeviceRun::save(CaseResult result, double forecast_seconds) {
  const std::string name = result.name;
  const bool failed = result.status == Status::failed;
  auto held = watchdog_.hold_off();
  if (failed) progress_.say("kapbench: error: " + printable(name) + " failed: " + printable(result.reason));
  result.backend = backend_.facts().backend;
  recorder_.add_case(device_, std::move(result));
  progress_.case_done(forecast_seconds);
  held.unlock();  // asking the device waits for it
  if (failed && !backend_.healthy()) throw DeviceLost{name};
}

void DeviceRun::probe_failed(const std::string& name, const std::string& cause) {
  warn(name + " failed, so the results lack it: " + cause);
  if (backend_.healthy()) return;
  const auto held = watchdog_.hold_off();
  recorder_.add_fault(device_, name);
  throw DeviceLost{name};
}

void DeviceRun::collect_warnings() {
  for (const std::string& warning : backend_.warnings()) warn(warning);
}

void DeviceRun::warn(const std::string& warning) {
  const auto held = watchdog_.hold_off();
  if (recorder_.add_warning(device_, warning)) progress_.say("kapbench: warning: " + printable(warning));
}

}  // namespace kapbench
