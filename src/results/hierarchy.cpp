#include "results/hierarchy.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "measure/level.hpp"

namespace kapbench {
namespace {

/// A plateau may pass its cache's stated size by this factor, as when an outer cache adds to an inner one.
constexpr double overshoot = 1.5;
/// A plateau that ends this many times below a cache's size, with another after it, is of an unstated cache.
constexpr double undershoot = 16;
/// A cache's second plateau is a part of its own if it is this much slower.
constexpr double far_factor = 1.4;

struct MeasuredCurve {
  std::vector<CurvePoint> points;
  std::map<double, const Traffic*> traffic;  ///< by footprint

  /// Of all the instances that hold different parts of a footprint of about this size.
  double capacity(const CacheLevel& cache, double footprint) const {
    return static_cast<double>(usable_bytes(cache, *traffic.lower_bound(footprint)->second));
  }
};

MeasuredCurve collect_curve(const std::vector<const CaseResult*>& cases, Curve kind) {
  MeasuredCurve curve;
  for (const CaseResult* result : cases) {
    const Traffic& traffic = result->traffic;
    if (result->status != Status::ok || traffic.curve != kind || result->params.is("cache", "cold")) continue;
    const double work =
        kind == Curve::latency ? static_cast<double>(traffic.dependent_loads) : result->requested_bytes();
    const auto footprint = static_cast<double>(traffic.footprint_bytes);
    if (work <= 0 || footprint <= 0) continue;
    curve.points.push_back({footprint, result->median_seconds.value / work});
    curve.traffic[footprint] = &traffic;
  }
  curve.points = clean_curve(std::move(curve.points));
  return curve;
}

/// A plateau, and what it is of.
struct Sighting {
  enum Part { unstated, main, far };

  std::size_t cache;  ///< in DeviceFacts::caches; one past the last is the memory
  Part part;
  Plateau plateau;
};

/// The plateaus of each stated cache, then those of the memory.
std::vector<std::vector<Plateau>> sort_by_cache(const MeasuredCurve& curve,
                                                const std::vector<CacheLevel>& caches) {
  std::vector<std::vector<Plateau>> sorted(caches.size() + 1);
  for (const Plateau& plateau : find_plateaus(curve.points)) {
    const auto cache = std::find_if(caches.begin(), caches.end(), [&](const CacheLevel& level) {
      const double capacity = curve.capacity(level, plateau.last);
      return plateau.first < capacity && plateau.last <= capacity * overshoot;
    });
    sorted[static_cast<std::size_t>(cache - caches.begin())].push_back(plateau);
  }
  return sorted;
}

const Plateau& widest_of(const Plateau* first, const Plateau* end) {
  return *std::max_element(
      first, end, [](const Plateau& left, const Plateau& right) { return left.width() < right.width(); });
}

void sight_cache(const MeasuredCurve& curve, const CacheLevel& cache, std::size_t position,
                 const std::vector<Plateau>& plateaus, std::vector<Sighting>& sightings) {
  const Plateau* next = plateaus.data();
  const Plateau* const end = next + plateaus.size();
  // Narrow plateaus before a wide one are the slope from the level before.
  const double widest = widest_of(next, end).width();
  const double wide = std::max(std::min(2.0, widest), position > 0 ? widest / 2 : 0);
  for (; next + 1 != end; ++next) {
    if (next->width() < wide) continue;
    if (position > 0 || next->last * undershoot > curve.capacity(cache, next->last)) break;
    sightings.push_back({position, Sighting::unstated, *next});
  }
  const Plateau& main = *next;
  sightings.push_back({position, Sighting::main, main});
  while (next != end && next->cost < main.cost * far_factor) sightings.back().plateau.last = (next++)->last;
  if (next != end) sightings.push_back({position, Sighting::far, widest_of(next, end)});
}

std::vector<Sighting> sight_levels(const MeasuredCurve& curve, const std::vector<CacheLevel>& caches) {
  const auto sorted = sort_by_cache(curve, caches);
  std::vector<Sighting> sightings;
  for (std::size_t cache = 0; cache < caches.size(); ++cache) {
    if (!sorted[cache].empty()) sight_cache(curve, caches[cache], cache, sorted[cache], sightings);
  }
  const std::vector<Plateau>& beyond = sorted.back();
  if (caches.empty()) {
    for (const Plateau& plateau : beyond) sightings.push_back({0, Sighting::unstated, plateau});
  } else if (!beyond.empty()) {
    sightings.push_back(
        {caches.size(), Sighting::main, widest_of(beyond.data(), beyond.data() + beyond.size())});
  }
  return sightings;
}

}  // namespace

std::vector<MemoryLevel> find_levels(const DeviceFacts& facts, const std::vector<const CaseResult*>& cases) {
  // By cache, part, and the position of an unstated level.
  std::map<std::tuple<std::size_t, Sighting::Part, std::size_t>, MemoryLevel> found;
  // Latency comes second and so gives the sizes where both do: its steps are the sharper.
  for (const Curve kind : {Curve::bandwidth, Curve::latency}) {
    const MeasuredCurve curve = collect_curve(cases, kind);
    const std::vector<Sighting> sightings = sight_levels(curve, facts.caches);
    for (std::size_t at = 0; at < sightings.size(); ++at) {
      const auto& [cache, part, plateau] = sightings[at];
      MemoryLevel& level = found[{cache, part, part == Sighting::unstated ? at : 0}];
      (kind == Curve::latency ? level.latency : level.bandwidth) = plateau;
      if (part == Sighting::unstated) {
        level.name = "level " + std::to_string(at + 1);
      } else if (cache == facts.caches.size()) {
        level.name = memory_level;
      } else {
        level.stated = facts.caches[cache];
        level.name = level.stated->name + (part == Sighting::far ? " (far)" : "");
      }
      if (at + 1 == sightings.size()) continue;
      const double instances = level.stated ? curve.capacity(*level.stated, plateau.last) /
                                                  static_cast<double>(level.stated->bytes)
                                            : 1;
      level.bytes = std::llround(find_knee(curve.points, plateau, sightings[at + 1].plateau) / instances);
    }
  }
  std::vector<MemoryLevel> levels;
  levels.reserve(found.size());
  for (auto& [place, level] : found) levels.push_back(std::move(level));
  return levels;
}

}  // namespace kapbench
