#include "run/execute.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "run/assess.hpp"
#include "run/prepare.hpp"
#include "run/tune.hpp"

namespace kapbench {
namespace {

/// Cases that are in memory together.
using Part = std::vector<std::size_t>;

/// A case on its way from the plan to the result.
struct Member {
  std::size_t position = 0;
  CaseResult result = {};
  std::unique_ptr<Workload> workload = nullptr;  ///< until it is allocated
  std::optional<Allocated> allocated = {};
  Yardsticks yardsticks = {};
};

Index room_for_a_part(Backend& backend) {
  // A margin for the flush buffer and the allocator. A host's memory is also the rest of the machine's.
  const Index room = backend.available_bytes() / 5 * 4;
  return backend.facts().is_gpu ? room : std::min(room, 5 * gib / 2);
}

class Executor {
 public:
  Executor(DeviceRun& run, const Plan& plan, const std::vector<Forecast>& forecasts, bool profile)
      : run_(run),
        backend_(run.backend()),
        plan_(plan),
        forecasts_(forecasts),
        profile_(profile),
        ceilings_(run) {}

  void measure_group(const Group& group) {
    // No case of a part is finished before all are set up, so a part is small enough to lose.
    const std::size_t most_cases = profile_ ? 1 : 64;
    const Index room = group.size() > 1 ? room_for_a_part(backend_) : 0;
    Part part;
    Index bytes = 0;
    for (const std::size_t position : group) {
      if (run_.status_of(plan_.cases[position].name) || settle_unrunnable(position)) continue;
      const Index needed = forecasts_[position].memory_bytes;
      if (!part.empty() && (needed > room - bytes || part.size() == most_cases)) {
        measure_part(std::exchange(part, {}));
        bytes = 0;
      }
      part.push_back(position);
      bytes += needed;
    }
    if (!part.empty()) measure_part(part);
  }

 private:
  const Experiment& experiment_of(std::size_t position) const {
    return plan_.experiments[plan_.cases[position].experiment];
  }

  CaseResult identify(std::size_t position) const {
    CaseResult result;
    result.name = plan_.cases[position].name;
    result.experiment = experiment_of(position).name;
    result.pattern = experiment_of(position).pattern;
    result.params = plan_.cases[position].params;
    return result;
  }

  void give_up(std::size_t position, const Params& resolved, Status status, std::string reason) {
    CaseResult result = identify(position);
    result.resolved = resolved;
    result.status = status;
    result.reason = std::move(reason);
    run_.save(std::move(result), forecasts_[position].most_seconds);
  }

  /// Before any probe is measured for it, or a part is cut short.
  bool settle_unrunnable(std::size_t position) {
    const std::string& name = plan_.cases[position].name;
    Member member{position};
    return !attempt(member, [&] {
      if (run_.crashed_earlier(name)) throw std::runtime_error("the process crashed in this case");
      const Variant variant =
          first_variant(backend_, pattern_of(position), plan_.cases[position].params, name);
      member.result.resolved = variant.resolved;
      const std::string shortfall =
          memory_shortfall(forecasts_[position].memory_bytes, backend_.available_bytes());
      if (!shortfall.empty()) throw Unsupported(shortfall);
    });
  }

  const PatternDeclaration& pattern_of(std::size_t position) const {
    return find_pattern(run_.catalog(), experiment_of(position).pattern);
  }

  /// If the step throws, the case is saved as skipped or failed.
  bool attempt(Member& member, const std::function<void()>& step) {
    run_.working_on(plan_.cases[member.position].name);
    try {
      step();
      return true;
    } catch (const Unsupported& error) {
      give_up(member.position, member.result.resolved, Status::skipped, error.what());
    } catch (const std::exception& error) {
      give_up(member.position, member.result.resolved, Status::failed, error.what());
    }
    member.allocated.reset();
    return false;
  }

  void choose_variant(Member& member) {
    const PlannedCase& planned = plan_.cases[member.position];
    const PatternDeclaration& pattern = pattern_of(member.position);
    Variant variant = profile_
                          ? first_variant(backend_, pattern, planned.params, planned.name)
                          : tune(backend_, run_, pattern, planned, experiment_of(member.position).measure);
    member.result.resolved = std::move(variant.resolved);
    member.result.traffic = variant.workload->traffic();
    if (const std::optional<access::Request> request = variant.workload->first_request()) {
      const DeviceFacts& facts = backend_.facts();
      member.result.prediction = access::predict(*request, facts.architecture, facts.line_bytes);
    }
    member.workload = std::move(variant.workload);
  }

  /// Searches and probes come first, while the part's memory is still free.
  std::vector<Member> choose_variants(const Part& part) {
    std::vector<Member> members;
    for (const std::size_t position : part) {
      Member member{position, identify(position)};
      if (!attempt(member, [&] { choose_variant(member); })) continue;
      member.yardsticks = find_yardsticks(member.result.traffic, backend_.facts(),
                                          is_cold(member.result.params), profile_ ? nullptr : &ceilings_);
      members.push_back(std::move(member));
    }
    return members;
  }

  void measure_part(const Part& part) {
    std::vector<Member> members = choose_variants(part);
    Samples profiled{.stopped_by = single_launch};
    for (Member& member : members) {
      attempt(member, [&] {
        const bool cold = is_cold(member.result.params);
        const Allocated& allocated = member.allocated.emplace(backend_, std::move(member.workload), cold);
        if (profile_) profiled.seconds = {time_one_launch(allocated.workload(), cold)};
        member.result.verified = profile_ ? allocated.verify() : allocated.launch_and_verify();
        member.result.notes = allocated.workload().notes();
      });
    }
    std::erase_if(members, [](const Member& member) { return !member.allocated; });
    if (members.empty()) return;
    if (profile_) return finish(members.front(), std::move(profiled), true);

    std::vector<bool> interleaved;
    const std::vector<Subject> subjects = as_subjects(members, interleaved);
    sample_together(backend_, run_, subjects, [&](std::size_t at, Samples samples) {
      finish(members[at], std::move(samples), interleaved[at]);
    });
  }

  double time_one_launch(Workload& workload, bool cold) {
    if (cold) backend_.flush_caches();
    backend_.wait();
    return time_launches(backend_, workload, 1);
  }

  /// `interleaved` says of each whether all its partners that can run are among them.
  std::vector<Subject> as_subjects(const std::vector<Member>& members, std::vector<bool>& interleaved) const {
    std::map<std::size_t, std::size_t> subject_at;
    for (const Member& member : members) subject_at.emplace(member.position, subject_at.size());
    std::vector<Subject> subjects;
    for (const Member& member : members) {
      const PlannedCase& planned = plan_.cases[member.position];
      Subject subject{planned.name, &member.allocated->workload(), experiment_of(member.position).measure,
                      is_cold(planned.params)};
      bool has_all = true;
      for (const std::size_t partner : planned.partners) {
        if (const auto found = subject_at.find(partner); found != subject_at.end()) {
          subject.partners.push_back(found->second);
        } else if (run_.status_of(plan_.cases[partner].name).value_or(Status::ok) == Status::ok &&
                   forecasts_[partner].skip_reason.empty()) {
          has_all = false;
        }
      }
      subjects.push_back(std::move(subject));
      interleaved.push_back(has_all);
    }
    return subjects;
  }

  void finish(Member& member, Samples samples, bool interleaved) {
    if (!samples.error.empty()) {
      return give_up(member.position, member.result.resolved, Status::failed, std::move(samples.error));
    }
    assess(member.result, std::move(samples), member.yardsticks, experiment_of(member.position).measure);
    if (!interleaved) member.result.marks.emplace_back("not-interleaved");
    run_.save(std::move(member.result), forecasts_[member.position].most_seconds);
  }

  DeviceRun& run_;
  Backend& backend_;
  const Plan& plan_;
  const std::vector<Forecast>& forecasts_;
  bool profile_;
  Ceilings ceilings_;
};

}  // namespace

void execute(DeviceRun& run, const Plan& plan, const std::vector<Forecast>& forecasts, bool profile) {
  run.collect_warnings();
  Executor executor(run, plan, forecasts, profile);
  for (const Group& group : plan.groups) executor.measure_group(group);
  run.collect_warnings();
}

}  // namespace kapbench
