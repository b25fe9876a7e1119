#include "run/run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "core/text.hpp"
#include "run/dry_run.hpp"
#include "run/execute.hpp"
#include "run/watchdog.hpp"

namespace kapbench {
namespace {

std::string date_now() {
  const std::time_t now = std::time(nullptr);
  std::tm utc{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%FT%T+00:00", ::gmtime_r(&now, &utc));
  return text.data();
}

Outcome with_written_result(Outcome outcome, Recorder& recorder, Progress& progress) {
  progress.clear();
  recorder.close_list();
  try {
    if (outcome.write_error.empty()) recorder.write();
  } catch (const OutputError& error) {
    outcome.write_error = error.what();
  }
  outcome.result = recorder.result();
  return outcome;
}

}  // namespace

Run::Run(LoadedExperiments loaded, RunOptions options, Machine machine)
    : options_(std::move(options)), machine_(std::move(machine)) {
  plan_ = make_plan(std::move(loaded.experiments), *machine_.catalog, options_.filter, options_.shard);
  for (Backend* backend : machine_.backends) {
    forecasts_.push_back(forecast_cases(plan_, *machine_.catalog, *backend, loaded.errors));
  }
  if (!loaded.errors.empty()) throw InputError(in_reading_order(std::move(loaded.errors)));
  if (plan_.cases.empty()) {
    throw InputError({Diagnostic{
        {"--filter"}, "'" + printable(options_.filter) + "' selects no case; --dry-run lists their names"}});
  }
}

Result Run::planned_result() const {
  Result result;
  result.date = date_now();
  result.experiments = plan_.experiments;
  result.shard = plan_.shard;
  result.filter = options_.filter;
  result.planned_cases = std::ssize(plan_.cases) * std::ssize(machine_.backends);
  const Placement& place = machine_.placement;
  for (const Backend* backend : machine_.backends) {
    result.devices.push_back({backend->facts(), machine_.build, place.host, place.rank, place.job, {}});
    for (const std::size_t position : plan_.shard_cases())
      result.pending.push_back(plan_.cases[position].name);
  }
  return result;
}

void Run::print_plan(std::ostream& out) const {
  const Recorder earlier(options_.destination, planned_result(), options_.profile, true);
  for (std::size_t device = 0; device < machine_.backends.size(); ++device) {
    std::vector<std::size_t> missing = plan_.shard_cases();
    std::erase_if(missing,
                  [&](std::size_t position) { return earlier.has_case(device, plan_.cases[position].name); });
    print_dry_run(out, *machine_.backends[device], plan_, missing, forecasts_[device]);
  }
}

Outcome Run::measure(Progress& progress, StopRule& stop_rule,
                     const std::function<void(const Outcome&)>& abandon) const {
  Recorder recorder(options_.destination, planned_result(), options_.profile);
  if (!recorder.result().cases.empty()) {
    progress.say(fmt::format("Resuming: {} of {} cases are done.", recorder.result().cases.size(),
                             recorder.result().pending.size()));
  }
  if (recorder.damaged_lines() > 0) {
    progress.say("kapbench: warning: the journal has damaged lines; their cases are measured again");
  }
  std::vector<std::size_t> devices_with_work;
  for (std::size_t device = 0; device < machine_.backends.size(); ++device) {
    for (const std::size_t position : plan_.shard_cases()) {
      if (recorder.has_case(device, plan_.cases[position].name)) continue;
      progress.expect_case(forecasts_[device][position].most_seconds);
      if (devices_with_work.empty() || devices_with_work.back() != device)
        devices_with_work.push_back(device);
    }
  }

  const auto abandon_if_overdue = [&] {
    std::string cause = stop_rule.overdue(std::ssize(recorder.result().cases));
    if (!cause.empty()) abandon(with_written_result({{}, std::move(cause)}, recorder, progress));
  };
  Outcome outcome;
  try {
    Watchdog watchdog(abandon ? abandon_if_overdue : std::function<void()>());
    for (const std::size_t device : devices_with_work) {
      DeviceRun run(*machine_.backends[device], device, *machine_.catalog, recorder, progress, stop_rule,
                    watchdog);
      execute(run, plan_, forecasts_[device], options_.profile);
      run.backend().release_kept_memory();  // the next backend may need the same memory
    }
  } catch (const Stopped& stopped) {
    outcome.stopped_by = stopped.cause;
  } catch (const DeviceLost& lost) {
    outcome.device_lost_in = lost.name;
  } catch (const OutputError& error) {
    outcome.write_error = error.what();
  }
  return with_written_result(std::move(outcome), recorder, progress);
}

}  // namespace kapbench
