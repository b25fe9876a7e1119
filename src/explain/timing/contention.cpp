#include "explain/timing/contention.hpp"

#include <algorithm>

#include "explain/timing/line_cache.hpp"

namespace kapbench::explain {
namespace {

/// One slice of an H100's L2 serves this many adjacent bytes.
constexpr Bits spot_bytes = 512;
constexpr std::size_t most_spots = 1 << 16;

}  // namespace

void AtomicContention::add(const WarpRequest& request, double transactions, bool is_real, Index block) {
  const double share = transactions / std::popcount(request.active);

  Spot* spot = nullptr;
  Bits last = ~Bits{0};
  each_lane(request.active, [&](int lane) {
    const Bits place = request.addresses[lane] / spot_bytes;
    if (std::exchange(last, place) != place)
      spot = spots_.size() < most_spots || spots_.contains(place) ? &spots_[place] : nullptr;
    if (spot == nullptr) return;
    spot->turns += share;
    if (is_real) spot->real_turns[request.addresses[lane] % spot_bytes / LineCache::sector_bytes] += share;
    if (std::exchange(spot->last_block, block) != block) ++spot->blocks;
  });
}

AtomicContention::Turns AtomicContention::turns(double weight, double blocks_run) const {
  const auto others_among = [](double blocks) { return 1 - 1 / blocks; };
  Turns most;
  for (const auto& [place, spot] : spots_) {
    // A place that only one block was seen to use may be that block's own. One that all used is everyone's.
    const double shared =
        others_among(static_cast<double>(spot.blocks)) / others_among(std::max(2.0, blocks_run));
    const double times = 1 + (weight - 1) * std::min(1.0, shared);
    most = {std::max(most.all, spot.turns * times),
            std::max(most.on_one_real, std::ranges::max(spot.real_turns) * times)};
  }
  return most;
}

void SwapContention::add(Bits address) {
  ++all_;
  if (by_word_.size() < most_spots || by_word_.contains(address)) ++by_word_[address];
}

SwapContention::Swaps SwapContention::swaps(double weight) const {
  Swaps most{all_ * weight};
  std::unordered_map<Bits, double> pairs;
  for (const auto& [address, seen] : by_word_) {
    // A word that was swapped only once may be its thread's own.
    const double swaps = 1 + (seen - 1) * weight;
    most.on_one_word = std::max(most.on_one_word, swaps);
    most.pairs_at_one_spot = std::max(most.pairs_at_one_spot, pairs[address / spot_bytes] += swaps * swaps);
  }
  return most;
}

/// A multiprocessor merges a store with one to any of its last few lines, so a single flag costs little.
/// How many, and `cycles_a_store`, follow from an H100's rates of random stores to 1 to 256 lines.
bool StoreContention::merges(Bits line) {
  constexpr std::size_t most_recent = 22;
  const bool is_recent = std::erase(recent_, line) > 0;
  if (recent_.size() == most_recent) recent_.erase(recent_.begin());
  recent_.push_back(line);
  return is_recent;
}

void StoreContention::add(const WarpRequest& request, Index block) {
  constexpr std::size_t most_lines = 1 << 14;
  LaneValues touched{};
  auto end = touched.begin();
  each_lane(request.active, [&](int lane) {
    const Bits number = request.addresses[lane] / LineCache::line_bytes;
    if (std::find(touched.begin(), end, number) != end) return;
    *end++ = number;
    if (merges(number) || (lines_.size() == most_lines && !lines_.contains(number))) return;
    Line& line = lines_[number];
    ++line.stores;
    if (std::exchange(line.last_block, block) != block) ++line.blocks;
  });
}

double StoreContention::turns(double weight) const {
  // Two blocks of a sample may just be neighbours.
  constexpr Index most_neighbours = 2;
  double most = 0;
  for (const auto& [number, line] : lines_) {
    const double shared = static_cast<double>(std::max<Index>(0, line.blocks - most_neighbours)) /
                          static_cast<double>(line.blocks);
    most = std::max(most, static_cast<double>(line.stores) * (1 + shared * (weight - 1)));
  }
  return most;
}

}  // namespace kapbench::explain
