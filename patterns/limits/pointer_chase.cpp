#include <bit>

#include "kapbench/pattern.hpp"
#include "measure/level.hpp"

namespace kapbench::patterns::pointer_chase {
namespace {

/// A random order of the nodes in closed form, so that the device can link them and the host can check.
struct Tour {
  Index nodes;
  int bits;

  /// The node at a position. Each round is one-to-one on `bits` bits; results out of range go round again.
  KOKKOS_INLINE_FUNCTION Index operator()(Index position) const {
    auto node = static_cast<std::uint64_t>(position % nodes);
    do {
      for (int round = 0; round < 3; ++round) {
        node = (node * (hash(round) | 1U) + hash(round, 1)) & ((std::uint64_t{1} << bits) - 1);
        node ^= node >> (bits / 2 + 1);
      }
    } while (static_cast<Index>(node) >= nodes);
    return static_cast<Index>(node);
  }
};

struct Link {
  Word* next;
  Word* state;
  Tour tour;
  Index spacing;

  KOKKOS_INLINE_FUNCTION void operator()(Index position) const {
    next[tour(position) * spacing] = static_cast<Word>(tour(position + 1) * spacing);
    if (position == 0) state[0] = static_cast<Word>(tour(0) * spacing);
  }
};

/// Goes on from where the last launch stopped, so that no launch finds its part of the tour in a cache.
struct Chase {
  const Word* next;
  Word* state;  // the position, and the sum of those passed
  Index steps;

  template <class Team>
  KOKKOS_INLINE_FUNCTION void operator()(const Team& team) const {
    team.only(0, [&] {
      Word at = state[0];
      Word sum = 0;
      KAPBENCH_KEEP_ROLLED
      for (Index step = 0; step < steps; step += 16) unrolled<16>([&](int) { sum += at = next[at]; });
      state[0] = at;
      state[1] = sum;
    });
  }
};

class PointerChase final : public TeamWorkload {
 public:
  explicit PointerChase(const Setup& setup) : TeamWorkload(setup) {
    if (number("spacing") % word_bytes != 0)
      throw BadParameter("spacing", "spacing must be a multiple of 4 bytes, one link");
  }

  Traffic traffic() const override {
    // Nodes far apart leave the lines between them untouched, but up to two lines they still take every set.
    const Index node_bytes = std::min<Index>(number("spacing"), 2 * std::max(facts().line_bytes, 64));
    return {.read_bytes = steps_ * word_bytes,
            .footprint_bytes = nodes_ * node_bytes,
            .teams = 1,
            .teams_share_footprint = true,
            .dependent_loads = steps_,
            .curve = Curve::latency};
  }

  /// Ends with a lap, or enough of one to replace all that linking left in the caches.
  void reset() override {
    for_each_position(device(), nodes_, Link{next_.data(), state_.data(), tour_, spacing_});
    run(Shape{}, Chase{next_.data(), state_.data(), warming_steps_});
  }

  void launch() override { run(Shape{}, Chase{next_.data(), state_.data(), steps_}); }

  Verification verify() override {
    const auto after = [&](Index step) {
      return static_cast<Word>(tour_(warming_steps_ + step + 1) * spacing_);
    };
    const Word sum = sum_of(steps_, after);
    return {verify_equal(state_, {}, [&](Index at) { return at == 0 ? after(steps_ - 1) : sum; }).error,
            "all " + std::to_string(steps_) + " links"};
  }

 private:
  /// A GPU's first cache is empty at each launch, and on some the second, so a chain that fits needs many
  /// laps.
  Index choose_steps() const {
    if (!facts().is_gpu) return 131072;
    Index laps = 0;
    for (const CacheLevel& cache : facts().caches) {
      if (next_.bytes() > cache.bytes) continue;
      if (&cache == &facts().caches.front()) {
        laps = 256;
      } else if (starts_cold_on_each_die(cache, facts())) {
        laps = 32;
      }
      break;
    }
    return std::max<Index>(16384, laps * nodes_);
  }

  const Index spacing_ = number("spacing") / word_bytes;
  const Index nodes_ = std::max<Index>(1, number("size") / number("spacing"));
  const Tour tour_{nodes_, static_cast<int>(std::bit_width(static_cast<std::uint64_t>(nodes_ - 1)))};
  const Array<Word> next_ = output<Word>(nodes_ * spacing_);
  const Array<Word> state_ = output<Word>(2);
  const Index steps_ = choose_steps();
  const Index warming_steps_ = round_up(std::min(nodes_, facts().last_cache_bytes() / 100 + 1), 16);
};

const Registration registration(
    make<PointerChase>,
    {.name = "pointer_chase",
     .summary = "the latency of a dependent load against the size of the data",
     .description =
         "One thread follows `i = next[i]` through all nodes in a random order, which no prefetcher "
         "can guess. The time of a load includes working out its address, and translating it.",
     .parameters = {byte_size("size", "that the nodes span", "8 LLC", 4).at_most(16 * gib),
                    byte_size("spacing", "between nodes", 128, 4).at_most(gib)}});

}  // namespace
}  // namespace kapbench::patterns::pointer_chase
