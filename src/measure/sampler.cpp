#include "measure/sampler.hpp"

#include <algorithm>
#include <cmath>
#include <exception>
#include <limits>
#include <optional>
#include <stdexcept>

#include "measure/google_benchmark.hpp"
#include "measure/level.hpp"
#include "measure/statistics.hpp"

namespace kapbench {
namespace {

/// Long enough that the timer's own cost, a few microseconds, is lost in it.
constexpr double batch_seconds = 1e-3;
/// Samples from a shorter stretch can agree with each other and yet all be disturbed.
constexpr double least_sampling_seconds = 0.05;
constexpr double longest_disturbance_seconds = 0.05;
constexpr Index least_round = 3;

struct Track {
  Samples samples;
  bool needs_rewarming = false;
  Index taken = 0;   ///< counts the round under way too
  double spent = 0;  ///< wall-clock, with flushes and untimed launches
  bool precise = false;
  bool finished = false;
};

class Sampler {
 public:
  Sampler(Backend& backend, Supervisor& supervisor, const std::vector<Subject>& subjects)
      : backend_(backend), supervisor_(supervisor), subjects_(subjects), tracks_(subjects.size()) {}

  void run(const std::function<void(std::size_t, Samples)>& finished) {
    const auto finish = [&](std::size_t at) {
      tracks_[at].finished = true;
      finished(at, std::move(tracks_[at].samples));
      last_launched_.reset();
    };
    for (std::size_t at = 0; at < subjects_.size(); ++at) {
      if (!attempt(at, [&] { warm_up(at); })) finish(at);
    }
    backend_.throttled();  // what came before is not held against these samples
    for (std::vector<std::size_t> active = unfinished(); !active.empty(); active = unfinished()) {
      sample_round(active);
      for (const std::size_t at : active) {
        if (is_done(at)) finish(at);
      }
      if (stop_) std::rethrow_exception(stop_);
    }
  }

 private:
  std::vector<std::size_t> unfinished() const {
    std::vector<std::size_t> active;
    for (std::size_t at = 0; at < tracks_.size(); ++at) {
      if (!tracks_[at].finished) active.push_back(at);
    }
    return active;
  }

  bool attempt(std::size_t at, const std::function<void()>& step) {
    supervisor_.working_on(subjects_[at].name);
    try {
      step();
      last_launched_ = at;
      return true;
    } catch (const std::exception& error) {
      tracks_[at].samples.error = *error.what() != '\0' ? error.what() : "a launch failed";
      return false;
    }
  }

  /// Also finds how many launches make a sample.
  void warm_up(std::size_t at) {
    const Subject& subject = subjects_[at];
    if (subject.cold) return;
    tracks_[at].needs_rewarming = may_stay_in_cache(subject.workload->traffic(), backend_.facts());
    const double end = supervisor_.now() + std::min(warm_up_seconds, subject.settings.max_seconds / 10);
    int& launches = tracks_[at].samples.launches_per_sample;
    double fastest = std::numeric_limits<double>::max();
    for (bool first = true;; first = false) {
      fastest = std::min(fastest, time_launches(backend_, *subject.workload, launches));
      const int tried = launches;
      launches = static_cast<int>(std::min<double>(Backend::max_batch, std::ceil(batch_seconds / fastest)));
      // One disturbed launch must not leave a short kernel without its batches.
      if (first && fastest < longest_disturbance_seconds) continue;
      if (launches < 2 * tried && supervisor_.now() >= end) return;
    }
  }

  void sample_round(const std::vector<std::size_t>& active) {
    std::vector<TakeSample> benchmarks;
    // Rounds grow, so that the interval is not looked at so often that it is tight by chance.
    Index repetitions = least_round;
    for (const std::size_t at : active) {
      benchmarks.emplace_back([this, at] { return take_sample(at); });
      repetitions = std::max(repetitions, std::min<Index>(tracks_[at].taken / 2, 1000));
    }
    round_is_cut_ = false;
    const std::vector<std::vector<double>> taken = run_interleaved(benchmarks, static_cast<int>(repetitions));
    const bool throttled = !round_is_cut_ && backend_.throttled();
    for (std::size_t nth = 0; nth < active.size(); ++nth) {
      Track& track = tracks_[active[nth]];
      const MeasureSettings& settings = subjects_[active[nth]].settings;
      std::vector<double>& seconds = track.samples.seconds;
      seconds.insert(seconds.end(), taken[nth].begin(), taken[nth].end());
      track.samples.throttled |= throttled;
      track.precise = !seconds.empty() && track.taken >= settings.min_samples &&
                      estimate_median(seconds).spread() <= settings.precision;
    }
  }

  double take_sample(std::size_t at) {
    if (round_is_cut_ || budget_ended(at) != nullptr) return 0;
    const Subject& subject = subjects_[at];
    Track& track = tracks_[at];
    const double start = supervisor_.now();
    double seconds = 0;
    try {
      // After a failure nothing more is launched, or a broken device would fail innocent cases.
      round_is_cut_ = !attempt(at, [&] {
        if (subject.cold) {
          backend_.flush_caches();
          backend_.wait();
        } else if (track.needs_rewarming && last_launched_ != at) {
          subject.workload->launch();
          backend_.wait();
        }
        seconds = time_launches(backend_, *subject.workload, track.samples.launches_per_sample);
        ++track.taken;
      });
    } catch (const Stopped&) {
      stop_ = std::current_exception();
      round_is_cut_ = true;
    }
    track.spent += supervisor_.now() - start;
    return seconds;
  }

  /// Which budget, or null.
  const char* budget_ended(std::size_t at) const {
    const MeasureSettings& settings = subjects_[at].settings;
    const Track& track = tracks_[at];
    if (track.taken >= settings.max_samples) return "samples";
    return track.taken >= settings.min_samples && track.spent >= settings.max_seconds ? "time" : nullptr;
  }

  bool has_enough(std::size_t at) const {
    const Track& track = tracks_[at];
    const double least = std::min(least_sampling_seconds, subjects_[at].settings.max_seconds / 10);
    return track.finished || budget_ended(at) != nullptr || (track.precise && track.spent >= least);
  }

  /// Within its budget a subject goes on for as long as its partners do, so that they see the same drift.
  bool is_done(std::size_t at) {
    Track& track = tracks_[at];
    if (!track.samples.error.empty()) return true;
    const std::vector<std::size_t>& partners = subjects_[at].partners;
    const auto enough = [&](std::size_t other) { return has_enough(other); };
    const char* budget = budget_ended(at);
    if (budget == nullptr && !(enough(at) && std::all_of(partners.begin(), partners.end(), enough))) {
      return false;
    }
    track.samples.stopped_by = budget == nullptr || track.precise ? "precision" : budget;
    return true;
  }

  Backend& backend_;
  Supervisor& supervisor_;
  const std::vector<Subject>& subjects_;
  std::vector<Track> tracks_;
  std::optional<std::size_t> last_launched_;
  bool round_is_cut_ = false;
  std::exception_ptr stop_;  ///< held back until Google Benchmark has returned
};

}  // namespace

double time_launches(Backend& backend, Workload& workload, int launches) {
  const double seconds = backend.time(workload, launches) / launches;
  if (!std::isfinite(seconds) || seconds <= 0) throw std::runtime_error("the timer gave no time");
  return seconds;
}

void sample_together(Backend& backend, Supervisor& supervisor, const std::vector<Subject>& subjects,
                     const std::function<void(std::size_t, Samples)>& finished) {
  Sampler(backend, supervisor, subjects).run(finished);
}

Samples sample_alone(Backend& backend, Supervisor& supervisor, const Subject& subject) {
  Samples samples;
  sample_together(backend, supervisor, {subject},
                  [&](std::size_t /*subject*/, Samples taken) { samples = std::move(taken); });
  if (!samples.error.empty()) throw std::runtime_error(samples.error);
  return samples;
}

}  // namespace kapbench
