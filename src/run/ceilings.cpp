#include "run/ceilings.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "measure/level.hpp"
#include "measure/sampler.hpp"
#include "run/allocate.hpp"
#include "run/resolve.hpp"

namespace kapbench {
namespace {

constexpr Index page = 4 * kib;
constexpr MeasureSettings probe_settings{.precision = 0.005, .max_seconds = 0.25, .min_samples = 7};
constexpr int most_tries = 3;
constexpr double probe_patience_seconds = 300;

Variant make_probe(DeviceRun& run, const std::string& name, const std::string& pattern, const Params& given) {
  const Catalog& catalog = run.catalog();
  const auto found = std::find_if(catalog.begin(), catalog.end(),
                                  [&](const PatternDeclaration& each) { return each.name == pattern; });
  if (found == catalog.end()) throw Unsupported("this build lacks the pattern");
  Variant variant =
      first_variant(run.backend(), *found, with_defaults(*found, given), name, &Backend::make_probe);
  variant.workload->prepare();
  return variant;
}

/// One throttled probe would spoil the share of every case at its level, so it is sampled again.
Estimate undisturbed_seconds(DeviceRun& run, const Subject& subject) {
  const Allocated allocated(run.backend(), *subject.workload, subject.cold);
  allocated.launch_and_verify();
  Estimate least{std::numeric_limits<double>::infinity()};
  for (int tries = 0; tries < most_tries; ++tries) {
    const Samples samples = sample_alone(run.backend(), run, subject);
    if (const Estimate time = estimate_median(samples.seconds); time.value < least.value) least = time;
    if (!run.arbiter().agree(Choice::trial, samples.throttled)) break;
  }
  return least;
}

}  // namespace

Index memory_probe_bytes(const DeviceFacts& facts) {
  // A GPU needs a long kernel to hide its start and end. On a CPU it is enough to leave the caches behind.
  if (facts.is_gpu) return 2 * gib;
  const Index cache = facts.last_cache_bytes();
  return std::clamp(4 * cache, 256 * mib, std::max(gib, 2 * cache));
}

Ceilings::Reading Ceilings::probe(const std::string& name, const std::string& pattern, const Params& given) {
  if (run_.standing().times.contains(name)) return {};  // it has failed, and there is a warning
  run_.allow(name, probe_patience_seconds);
  run_.working_on(name, 0);
  try {
    const std::unique_ptr<Workload> workload = make_probe(run_, name, pattern, given).workload;
    const std::optional<Estimate> time = run_.time_once(name, given, [&] {
      return undisturbed_seconds(run_, {name, workload.get(), probe_settings, is_cold(given)});
    });
    if (!time) return {};
    const double seconds = time->value;
    const Traffic traffic = workload->traffic();
    return {seconds, static_cast<double>(traffic.read_bytes + traffic.written_bytes) / seconds};
  } catch (const Unsupported&) {
    return {};
  } catch (const std::exception& error) {
    run_.probe_failed(name, error.what());
    return {};
  }
}

std::optional<Traffic> Ceilings::probe_traffic(const std::string& pattern, const Params& given) {
  try {
    return make_probe(run_, pattern, pattern, given).workload->traffic();
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

double Ceilings::measure_cache(const std::string& name, const std::string& level) {
  const DeviceFacts& facts = run_.backend().facts();
  const auto cache = std::find_if(facts.caches.begin(), facts.caches.end(),
                                  [&](const CacheLevel& each) { return each.name == level; });
  const std::optional<Traffic> spread = probe_traffic("footprint", {{"size", round_up(cache->bytes, page)}});
  if (!spread) return 0;
  // Far from both ends of the level on a logarithmic scale, and so on its plateau.
  const auto capacity = static_cast<double>(usable_bytes(*cache, *spread));
  const double inner = cache == facts.caches.begin()
                           ? capacity / 16
                           : static_cast<double>(usable_bytes(*(cache - 1), *spread));
  double size = std::min(std::sqrt(2 * inner * capacity), (inner + capacity) / 2);
  // A GPU merges requests for a line that come at the same time, which in a small buffer many do.
  if (facts.is_gpu) size = std::max(size, capacity / 4);
  const Params given{{"size", round_up(static_cast<Index>(size), page)}};
  const std::optional<Traffic> traffic = probe_traffic("footprint", given);
  if (!traffic || holding_level(*traffic, facts, false) != level) return 0;
  return probe(name, "footprint", given).bytes_per_second;
}

double Ceilings::measure_memory(const std::string& name) {
  const DeviceFacts& facts = run_.backend().facts();
  const Index size = std::min(memory_probe_bytes(facts), run_.backend().available_bytes() / 3) / mib * mib;
  if (size < std::max(mib, 2 * facts.last_cache_bytes())) return 0;
  double best = 0;
  for (const std::string op : {"read", "write", "copy"}) {
    // A core can have only so many reads or writes under way, so the two together may be faster.
    if (op == "copy" && facts.is_gpu) continue;
    best = std::max(best, probe(name, "stream", {{"op", op}, {"size", size}}).bytes_per_second);
  }
  if (facts.is_gpu) return best;
  // An ordinary store makes a CPU read the line first.
  return std::max(
      best,
      probe(name, "stream", {{"op", "copy"}, {"stores", "streaming"}, {"size", size}}).bytes_per_second);
}

double Ceilings::bytes_per_second(const std::string& level) {
  if (const auto known = rates_.find(level); known != rates_.end()) return known->second;
  const std::string name = "the probe for the ceiling of " + level;
  double rate = 0;
  if (level == memory_level) {
    rate = measure_memory(name);
  } else if (level == scratch_level) {
    rate = probe(name, "bank_conflicts", {{"element_bytes", 16}, {"stride", 1}}).bytes_per_second;
  } else {
    rate = measure_cache(name, level);
  }
  return rates_[level] = rate;
}

double Ceilings::launch_seconds(bool cold) {
  if (const auto known = launches_.find(cold); known != launches_.end()) return known->second;
  const Reading reading =
      probe("the probe for the cost of a launch", "empty", {{"cache", cold ? "cold" : "warm"}});
  return launches_[cold] = reading.seconds;
}

}  // namespace kapbench
