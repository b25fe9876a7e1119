#include "measure/control/run_controller.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <exception>
#include <set>
#include <unordered_map>

#include "core/text.hpp"
#include "measure/control/explainer.hpp"
#include "measure/control/worker_main.hpp"
#include "measure/journal/recorder.hpp"
#include "measure/sampling/rounds.hpp"
#include "measure/worker/device_run.hpp"

namespace kapbench::measure {
namespace {

/// The parent's side of a run, which touches no device. It records what workers send, shows the progress, and
/// decides what a worker's end costs.
class RunController : public WorkerMonitor {
 public:
  /// `errors` are those of the input that are known so far.
  RunController(const RunContext& run, std::vector<Diagnostic> errors)
      : run_(run), errors_(std::move(errors)) {}

  /// A worker calls this, as its copy of the descriptor would hold the lock for a moment after a kill.
  void close_inherited_journal() const {
    if (recorder_ && ::getpid() != process_) ::close(recorder_->journal_descriptor());
  }

  std::string answer(const std::string& message) override {
    Reply reply{.go_on = false};
    guard([&] {
      auto decoded = decode<Message>(message);
      reply = std::visit([&](auto& each) { return this->take(each); }, decoded);
    });
    return encode(reply);
  }

  Directive poll(const Activity& activity) override {
    if (has_begun_ && !activity.name.empty()) run_.bar.working_on(activity.name, run_.stop_rule.now());
    // Without the devices' facts there is no result to write in time.
    if (!recorder_ && run_.stop_rule.signal().empty()) return Directive::go_on;
    const std::string overdue = run_.stop_rule.overdue(finished_cases());
    const std::string cause = overdue.empty() ? run_.stop_rule.signal() : overdue;
    if (outcome_.stopped_by.empty()) outcome_.stopped_by = cause;
    return !overdue.empty() ? Directive::abandon : cause.empty() ? Directive::go_on : Directive::stop;
  }

  bool needs_another_worker_after(const WorkerEnd& end) {
    const std::optional<message::End> end_message = std::exchange(end_message_, std::nullopt);
    const auto is_over = [&] {
      return input_error_ || !outcome_.write_error.empty() || !outcome_.fatal_error.empty();
    };
    if (outcome_.stopped_by.empty()) outcome_.stopped_by = run_.stop_rule.signal();
    if (is_over() || !outcome_.stopped_by.empty()) return false;
    if (end_message) return !end_message->device_lost_in.empty();
    guard([&] {
      if (!fail_last_activity(end))
        outcome_.fatal_error = "the process that measures is lost, in no case: " + describe(end);
    });
    return !is_over();
  }

  /// Writes the result. Throws InputError if the input or the destination was refused.
  Outcome conclude() {
    run_.bar.clear();
    if (!errors_.empty()) throw InputError(in_reading_order(std::move(errors_)));
    if (input_error_) std::rethrow_exception(input_error_);
    if (!recorder_ || run_.options.dry) return std::move(outcome_);
    if (!has_begun_) guard([&] { begin({}); });
    recorder_->close_list();
    if (outcome_.stopped_by.empty() && outcome_.fatal_error.empty() && outcome_.write_error.empty())
      explain_compared_cases(run_, *recorder_);
    outcome_.write_and_take(*recorder_);
    return std::move(outcome_);
  }

 private:
  /// How much of the progress bar a case has yet to fill, and how much one of its rounds fills.
  struct Share {
    double left = 0;
    double of_a_round = 0;
  };

  Index finished_cases() const { return recorder_ ? std::ssize(recorder_->result().cases) : 0; }

  /// Keeps what the task throws, which ends the run.
  void guard(const std::function<void()>& task) {
    try {
      task();
    } catch (const OutputError& error) {
      outcome_.write_error = error.what();
    } catch (const InputError&) {
      input_error_ = std::current_exception();
    } catch (const std::exception& error) {
      outcome_.fatal_error = error.what();
    }
  }

  results::Result planned_for(const std::vector<device::DeviceFacts>& devices) const {
    results::Result result = run_.planned_result();
    result.planned_cases *= std::ssize(devices);
    const std::vector<std::string> names = std::exchange(result.pending, {});
    for (const device::DeviceFacts& facts : devices) {
      result.devices.push_back(run_.record_of(facts));
      result.pending.insert(result.pending.end(), names.begin(), names.end());
    }
    return result;
  }

  Reply take(const message::Devices& devices) {
    if (!recorder_) {
      devices_ = devices.facts;
      // Wrong input is reported first, whatever the destination.
      const Destination destination = errors_.empty() ? run_.options.destination : Destination{};
      recorder_.emplace(destination, planned_for(devices_), run_.options.profile, run_.options.dry);
      // An earlier run has checked the input, and checking it again might take all the time that there is.
      if (recorder_->is_resumed() && !run_.options.dry) begin({});
    }
    for (std::size_t device = 0; device < devices_.size(); ++device) {
      if (devices.facts.at(device).identifier != devices_[device].identifier) {
        throw std::runtime_error("a new process got another device than the run began on");
      }
    }
    Reply reply{.prepare_all = !has_begun_, .seed = recorder_->result().seed.value_or(0)};
    for (std::size_t device = 0; device < devices_.size(); ++device) {
      reply.progress.push_back(recorder_->progress(device));
    }
    for (const auto& [device, failed] : early_failures_)
      reply.progress[device].done[failed.name] = failed.status;
    return reply;
  }

  Reply take(message::InputErrors& found) {
    end_message_.emplace();
    if (has_begun_) throw std::runtime_error("the device no longer opens: " + found.errors.at(0).message);
    errors_.insert(errors_.end(), found.errors.begin(), found.errors.end());
    return {.go_on = false};
  }

  Reply take(message::Forecasts& forecasts) {
    for (const message::Case& failed : early_failures_) {
      forecasts.listing += printable(failed.result.name + " fails: " + failed.result.reason) + '\n';
    }
    outcome_.lists_a_failure = forecasts.lists_a_failure || !early_failures_.empty();
    outcome_.listing = std::move(forecasts.listing);
    if (run_.options.dry || !errors_.empty()) return {.go_on = false};
    begin(forecasts.most_seconds);
    return {};
  }

  /// Without forecasts all cases count the same towards the time left.
  void begin(const std::vector<std::vector<double>>& most_seconds) {
    has_begun_ = true;
    run_.on_start();
    recorder_->begin();
    const results::Result& result = recorder_->result();
    if (!result.cases.empty()) {
      run_.bar.say(
          fmt::format("Resuming: {} of {} cases are done.", result.cases.size(), result.pending.size()));
    }
    if (recorder_->damaged_lines() > 0) {
      run_.bar.say("kapbench: warning: the journal has damaged lines; their cases are measured again");
    }
    shares_.resize(devices_.size());
    for (std::size_t device = 0; device < devices_.size(); ++device) {
      for (const std::size_t position : run_.plan.shard_cases()) {
        const std::string& name = run_.plan.cases[position].name;
        if (recorder_->progress(device).done.contains(name)) continue;
        // Forecasts are bounds, and the long ones are the loosest, so they count less than in proportion.
        const double work = most_seconds.empty() ? 1 : std::sqrt(most_seconds.at(device).at(position));
        const auto rounds = static_cast<double>(planned_rounds(run_.plan.experiment_of(position).measure));
        shares_[device][name] = {work, work / rounds};
        run_.bar.expect_case(work);
      }
    }
    for (message::Case& failed : std::exchange(early_failures_, {})) take(failed);
  }

  void advance(std::size_t device, const std::string& name, bool is_finished) {
    Share& share = shares_.at(device)[name];
    const double work = is_finished ? share.left : std::min(share.left, share.of_a_round);
    share.left -= work;
    run_.bar.advance(work);
  }

  Reply take(message::Case& done) {
    results::CaseResult& result = done.result;
    const auto origin = origins_.extract(result.name);
    if (result.status == results::Status::failed) {
      if (origin) result.reason.insert(first_line(result.reason).size(), " (" + origin.mapped() + ")");
      // A compiler says the same of every case of a sweep.
      const bool is_new =
          first_line(result.reason) == result.reason || long_reasons_.insert(result.reason).second;
      run_.bar.say("kapbench: error: " + printable(result.name) +
                   " failed: " + printable_lines(is_new ? result.reason : first_line(result.reason)));
    }
    advance(done.device, result.name, true);
    recorder_->add_case(done.device, std::move(done.result));
    return {};
  }

  Reply take(message::Rounds& rounds) {
    for (const results::CaseResult& so_far : rounds.so_far) advance(rounds.device, so_far.name, false);
    recorder_->add_rounds(rounds.device, std::move(rounds.so_far));
    return {};
  }

  Reply take(results::KeptTime& time) {
    recorder_->add_time(std::move(time));
    return {};
  }

  Reply take(const message::Warning& warning) {
    if (recorder_->add_warning(warning.device, warning.text)) {
      run_.bar.say("kapbench: warning: " + printable(warning.text));
    }
    return {};
  }

  Reply take(const message::Ceiling& found) {
    recorder_->add_ceiling(found.device, found.record);
    return {};
  }

  Reply take(const message::Readings& taken) {
    recorder_->set_readings(taken.device, taken.readings);
    return {};
  }

  Reply take(message::Origin& origin) {
    origins_[origin.name] = std::move(origin.place);
    return {};
  }

  Reply take(const message::Remark& remark) {
    run_.bar.say(remark.text);
    return {};
  }

  Reply take(message::End& end) {
    if (outcome_.stopped_by.empty()) outcome_.stopped_by = end.stopped_by;
    if (outcome_.fatal_error.empty()) outcome_.fatal_error = end.error;
    end_message_ = std::move(end);
    return {};
  }

  /// Fails the case or probe that the worker was in. Gives false if there is none, so that a new one would
  /// fare no better.
  bool fail_last_activity(const WorkerEnd& end) {
    const auto& [device, name, allowed] = end.activity;
    if (name.empty() || !recorder_) return false;
    // A scheduler that ends the job may reach the worker first.
    if (end.how == WorkerEnd::How::killed && killed_once_.insert(name).second) return true;
    const Progress& progress = recorder_->progress(device);
    // Giving a finished case's memory back can fail too.
    if (progress.done.contains(name) || progress.times.contains(name))
      return killed_once_.insert(name).second;
    const std::optional<std::size_t> position = run_.plan.find(name);
    if (!position) {
      take(message::Warning{device, probe_warning(name, describe(end))});
      recorder_->add_time({device, name, std::nullopt});
      return true;
    }
    message::Case failed{device, run_.plan.identify(*position, results::Status::failed, describe(end))};
    if (has_begun_) {
      take(failed);
    } else {
      early_failures_.push_back(std::move(failed));
    }
    return true;
  }

  static Reply take(const message::Join& /*only_in_lockstep*/) { return {}; }
  static Reply take(const message::Reduction& /*only_in_lockstep*/) { return {}; }

  const RunContext& run_;
  std::vector<Diagnostic> errors_;
  pid_t process_ = ::getpid();

  std::optional<Recorder> recorder_;
  std::vector<device::DeviceFacts> devices_;
  bool has_begun_ = false;
  std::vector<message::Case> early_failures_;  ///< held back until the input is known to be good
  std::vector<std::unordered_map<std::string, Share>> shares_;
  std::set<std::string> killed_once_;
  std::unordered_map<std::string, std::string> origins_;  ///< where each case's code is
  std::set<std::string> long_reasons_;                    ///< those that have been shown whole
  std::optional<message::End> end_message_;
  std::exception_ptr input_error_;
  Outcome outcome_;
};

}  // namespace

Outcome run_experiments(experiment::LoadedExperiments loaded, RunContext run) {
  run.plan_cases(loaded);
  RunController controller(run, std::move(loaded.errors));
  const Work task = [&](Channel& channel) {
    controller.close_inherited_journal();
    worker_main(channel, run);
  };
  while (controller.needs_another_worker_after(run.platform.start_worker(task, controller))) continue;
  return controller.conclude();
}

}  // namespace kapbench::measure
