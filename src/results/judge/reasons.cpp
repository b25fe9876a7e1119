#include "results/judge/reasons.hpp"

#include <fmt/format.h>

#include "core/lists.hpp"
#include "core/text.hpp"
#include "results/judge/labels.hpp"
#include "results/judge/ratio.hpp"
#include "results/judge/wording.hpp"

namespace kapbench::results {
namespace {

/// A smaller factor, measured or predicted, is within what the models get wrong.
constexpr double least_factor_explained = 1.05;

double factor_between(const Judgement* judgement) {
  const double ratio = judgement->bounded_ratio().value_or(Estimate{1, 1, 1}).value;
  return std::max(ratio, 1 / ratio);
}

/// A judgement's two cases, by their speed.
struct Contrast {
  const CaseResult* slow;
  const CaseResult* fast;
  std::string slow_name;
  std::string fast_name;
  double work;  ///< how many times the slow one's work the fast one does, as the claim counts it
};

Contrast contrast_in(const Answer& answer, const Judgement& judgement) {
  const experiment::Claim& claim = answer.claim();
  const auto [subject, reference] = names_of_sides(*answer.sweep, claim, judgement);
  Contrast contrast{judgement.reference, judgement.subject, reference, subject, 1};
  if (speedup(*contrast.fast, *contrast.slow, claim.metric).value < 1)
    contrast = {judgement.subject, judgement.reference, subject, reference, 1};
  if (claim.metric == experiment::Metric::rate) contrast.work = work_ratio(*contrast.fast, *contrast.slow);
  return contrast;
}

/// "32.0 times the wavefronts", for the counters behind the slow side's limit.
std::string counts_behind_limit(const CaseExplanation& slow, const CaseExplanation& fast) {
  static const std::map<std::string, std::pair<const char*, std::vector<const char*>>> counters{
      {"memory", {"memory traffic", {"memory_read_bytes", "memory_written_bytes"}}},
      {"L2", {"sectors from the L2", {"l2_sectors"}}},
      {"L1", {"sectors", {"read_sectors", "write_sectors"}}},
      {"banks", {"wavefronts", {"read_wavefronts", "write_wavefronts"}}},
      {"atomics", {"atomic sectors", {"atomic_sectors"}}},
      {"issue", {"instructions", {"instructions"}}}};
  if (!counters.contains(slow.limit)) return {};
  const auto& [label, keys] = counters.at(slow.limit);
  double more = 0;
  double fewer = 0;
  for (const char* key : keys) {
    more += value_at(slow.counters, key).value_or(0);
    fewer += value_at(fast.counters, key).value_or(0);
  }
  if (fewer <= 0 || more < fewer * clear_difference) return {};
  return fmt::format("{} times the {}", format_number(more / fewer), label);
}

std::string cause_by_model(const Contrast& contrast, const CaseExplanation& slow, const CaseExplanation& fast,
                           const std::string& device) {
  if (slow.predicted_seconds * contrast.work < fast.predicted_seconds * least_factor_explained) return {};
  const std::string subject = slow.device == device
                                  ? contrast.slow_name
                                  : fmt::format("by the model of an {}, {}", slow.device, contrast.slow_name);
  const auto is_its_own = [&](const StoredAdvice& advice) {
    return std::ranges::count(fast.advice, advice.kind, &StoredAdvice::kind) == 0;
  };
  if (const StoredAdvice* advice = first_where(slow.advice, is_its_own)) {
    return fmt::format("Unlike {}, {} loses time at {}:{}. {}", contrast.fast_name, subject, advice->file,
                       advice->line, advice->message);
  }
  const std::string counts = contrast.work == 1 ? counts_behind_limit(slow, fast) : "";
  if (counts.empty() && slow.limit == fast.limit) return {};
  return fmt::format("Against {}{}, {} {}is limited by {}.", contrast.fast_name,
                     slow.limit == fast.limit ? "" : ", whose limit is " + limit_in_words(fast.limit),
                     subject, counts.empty() ? "" : "has " + counts + " and ", limit_in_words(slow.limit));
}

std::string cause_by_requests(const Contrast& contrast) {
  if (!contrast.slow->prediction || !contrast.fast->prediction) return {};
  const device::access::Prediction& slow = *contrast.slow->prediction;
  const device::access::Prediction& fast = *contrast.fast->prediction;
  const auto waste = [](const device::access::Prediction& request) {
    return static_cast<double>(request.transactions) /
           static_cast<double>(std::max<Index>(1, request.ideal_transactions));
  };
  if (slow.unit != fast.unit || waste(slow) < waste(fast) * clear_difference) return {};
  return fmt::format("A request of {} takes {} {} where {} would do, and one of {} {}.", contrast.slow_name,
                     slow.transactions, slow.unit, slow.ideal_transactions, contrast.fast_name,
                     waste(fast) <= 1
                         ? "is ideal"
                         : fmt::format("takes {} for {}", fast.transactions, fast.ideal_transactions));
}

std::string cause_by_loads(const Contrast& contrast) {
  const auto loads_of = [](const CaseResult& result) {
    const experiment::Value* value = result.resolved.find("in_flight");
    const Index* loads = std::get_if<Index>(value != nullptr ? value : result.params.find("in_flight"));
    return loads != nullptr && result.pattern != "kernel" ? *loads : 0;
  };
  const Index slow = loads_of(*contrast.slow);
  const Index fast = loads_of(*contrast.fast);
  if (slow <= 0 || slow >= fast) return {};
  return fmt::format(
      "A thread of {} has {} loads in flight, and one of {} only {}, which hides less latency.",
      contrast.fast_name, fast, contrast.slow_name, slow);
}

std::string cause_in(const Answer& answer, const Judgement& judgement) {
  const Contrast contrast = contrast_in(answer, judgement);
  const device::DeviceFacts& device = *answer.sweep->facts;
  if (contrast.slow->explanation && contrast.fast->explanation)
    return cause_by_model(contrast, *contrast.slow->explanation, *contrast.fast->explanation, device.name);
  const experiment::Claim& claim = answer.claim();
  // A CPU has no warps to make requests, and finds its own loads to overlap.
  if (runs_on_cpu(device) ||
      !(judgement.verdict == Verdict::holds ? claim.if_holds : claim.if_fails).why.empty())
    return {};
  return std::string(trim(cause_by_requests(contrast) + " " + cause_by_loads(contrast)));
}

}  // namespace

std::vector<const Judgement*> clear_differences(const Answer& answer, Verdict verdict) {
  std::vector<const Judgement*> clear;
  for (const Judgement& judgement : answer.judgements) {
    const std::optional<Estimate> ratio = judgement.bounded_ratio();
    if (judgement.verdict != verdict || !is_decided(verdict) || !ratio || judgement.minus != nullptr)
      continue;
    if ((ratio->low > 1 || ratio->high < 1) && factor_between(&judgement) >= least_factor_explained)
      clear.push_back(&judgement);
  }
  std::ranges::stable_sort(clear, std::greater(), factor_between);
  return clear;
}

std::string cause_of_difference(const Answer& answer, Verdict verdict) {
  for (const Judgement* judgement : clear_differences(answer, verdict)) {
    if (std::string cause = cause_in(answer, *judgement); !cause.empty()) {
      if (answer.judgements.size() == 1) return cause;
      return annotated(cause, {"with " + setting_label(*answer.sweep, judgement->setting)}, 0);
    }
  }
  return {};
}

std::string limit_in_words(const std::string& limit) {
  static const std::map<std::string, std::string> meanings{
      {"memory", "the memory's bandwidth"},
      {"L2", "the L2 cache"},
      {"L1", "the L1 cache"},
      {"banks", "shared memory's banks"},
      {"constant", "the constant cache"},
      {"issue", "the rate at which instructions issue"},
      {"latency", "latency, with too little under way while it waits"}};
  return value_at(meanings, limit).value_or(limit);
}

}  // namespace kapbench::results
