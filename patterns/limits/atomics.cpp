#include <bit>
#include <vector>

#include "kapbench/pattern.hpp"

namespace kapbench::patterns::atomics {
namespace {

/// Which word an add goes to, and how much it adds.
struct Targets {
  unsigned last_word;  ///< one less than a power of two
  bool is_random;

  KOKKOS_FORCEINLINE_FUNCTION unsigned word(unsigned add, bool hashes) const {
    return (hashes ? narrow_hash(add) : add) & last_word;
  }
  /// Not the same for all threads, or a compiler would count them and add once.
  KOKKOS_FORCEINLINE_FUNCTION static unsigned amount(unsigned thread) { return 1 + thread % 2; }
};

const std::vector<std::string> variants{"direct", "aggregated", "team_copies"};
enum Variant { direct, aggregated, team_copies };

template <class T, bool InScratch, int Chosen>
struct AddUp {
  T* totals;
  Targets targets;
  int steps;

  template <class Team>
  KOKKOS_INLINE_FUNCTION void operator()(const Team& team) const {
    const int words = static_cast<int>(targets.last_word) + 1;
    T* const to = InScratch ? team.template scratch<T>() : totals;
    const auto each_word = [&](const auto& body) {
      team.each_atomic([&](int t) {
        KAPBENCH_KEEP_ROLLED
        for (int at = t; at < words; at += team.size()) body(at);
      });
    };
    if constexpr (InScratch) {
      each_word([&](int at) { to[at] = 0; });
      team.barrier();
    }
    // Two loops, or adjacent adds would pay for a hash that they do not use.
    targets.is_random ? add<true>(team, to) : add<false>(team, to);
    if constexpr (InScratch) {
      team.barrier();
      T* const own = totals + (Chosen == team_copies ? 0 : Index{team.rank()} * words);
      each_word([&](int at) {
        if (Chosen != team_copies) own[at] = to[at];
        if (Chosen == team_copies && to[at] != 0) team.template atomic_add<false>(own + at, to[at]);
      });
    }
  }

  template <bool Random, class Team>
  KOKKOS_FORCEINLINE_FUNCTION void add(const Team& team, T* to) const {
    // A GPU makes these adds in less time than it takes to scale their index, so they count bytes.
    constexpr unsigned unit = InScratch && !Random && std::is_same_v<T, unsigned> ? sizeof(T) : 1;
    auto adds = team.per_thread(
        [&](int t) { return (static_cast<unsigned>(team.rank()) * steps * team.size() + t) * unit; });
    for (int step = 0; step < steps; ++step) {
      team.each_atomic([&](int t) {
        const unsigned at = unit > 1 ? adds[t] & (targets.last_word * unit) : targets.word(adds[t], Random);
        adds[t] += team.size() * unit;
        const auto amount = static_cast<T>(Targets::amount(t));
        if constexpr (Chosen == aggregated)
          return atomic_add_once_a_warp<InScratch>(team, to, at / unit, amount);
        T* const counter = unit > 1 ? reinterpret_cast<T*>(reinterpret_cast<char*>(to) + at) : to + at;
        team.template atomic_add<InScratch>(counter, amount);
      });
    }
  }
};

template <class T>
class Atomics final : public TeamWorkload {
 public:
  explicit Atomics(const Setup& setup) : TeamWorkload(setup) {
    if (!std::has_single_bit(static_cast<std::uint64_t>(words_)))
      throw BadParameter("words", "it must be a power of two");
    if (variant_ == team_copies && in_scratch_)
      throw Unsupported("in scratch each team has counters of its own already");
    if (variant_ == aggregated) require(facts(), warp_matching);
    if (std::is_same_v<T, float> && 2 * adds_ / (in_scratch_ ? shape_.teams : 1) / words_ > Index{1} << 24)
      throw Unsupported("a float cannot count this far exactly; take fewer steps or teams");
  }

  Traffic traffic() const override {
    return {.read_bytes = adds_ * Index{sizeof(T)},
            .written_bytes = adds_ * Index{sizeof(T)},
            .footprint_bytes = totals_.bytes(),
            .space = shape_.scratch_bytes > 0 ? access::Space::scratch : access::Space::global,
            .teams = shape_.teams,
            .teams_share_footprint = !in_scratch_};
  }

  void launch() override {
    Constants<direct, aggregated, team_copies>::choose(variant_, [&](auto variant) {
      constexpr int Chosen = decltype(variant)::value;
      if (in_scratch_) return run(shape_, AddUp<T, true, Chosen>{totals_.data(), targets_, steps_});
      run(shape_, AddUp<T, Chosen == team_copies, Chosen>{totals_.data(), targets_, steps_});
    });
  }

  Verification verify() override {
    if (expected_.empty()) count_on_host();
    return verify_equal(totals_, {.check_all = true}, [&](Index at) { return expected_[at]; });
  }

 private:
  void count_on_host() {
    expected_.resize(totals_.size());
    for (Index team = 0, add = 0; team < shape_.teams; ++team) {
      Index* const own = &expected_[in_scratch_ ? team * words_ : 0];
      for (int step = 0; step < steps_; ++step) {
        for (int t = 0; t < shape_.team_size; ++t)
          own[targets_.word(add++, targets_.is_random)] += Targets::amount(t);
      }
    }
  }

  const bool in_scratch_ = is("space", "scratch");
  const int variant_ = position_of("variant", variants);
  const Index words_ = number("words");
  const int steps_ = small("steps");
  const Targets targets_{static_cast<unsigned>(words_ - 1), is("order", "random")};
  const Shape shape_ = shape(number("teams"), small("team_size"),
                             in_scratch_ || variant_ == team_copies ? words_ * sizeof(T) : 0);
  const Index adds_ = checked_product({shape_.threads(), steps_});
  const Array<T> totals_ = array(words_ * (in_scratch_ ? shape_.teams : 1), Zero<T>{});
  std::vector<Index> expected_;
};

std::unique_ptr<Workload> make_atomics(const Setup& setup) {
  if (setup.params.is("type", "u32")) return make<Atomics<unsigned>>(setup);
  if (setup.params.is("type", "u64")) return make<Atomics<unsigned long long>>(setup);
  if (setup.params.is("type", "f32")) return make<Atomics<float>>(setup);
  return make<Atomics<double>>(setup);
}

const Registration registration(
    make_atomics,
    {.name = "atomics",
     .summary = "atomic adds, from one hot word to hardly any sharing",
     .description =
         "At each step, each thread adds 1 or 2 to one of `words` counters. In scratch each team has "
         "counters of its own, and stores them at its end. `team_copies` counts there too, and then adds to "
         "the global ones. In `aggregated`, the threads of a warp that meet at a counter add once; that "
         "takes an NVIDIA GPU. Each thread's add counts as a read and a write.",
     .parameters = {choice("space", "where the counters are", {"global", "scratch"}),
                    choice("variant", "how the adds reach the counters", variants),
                    choice("type", "of a counter", {"u32", "u64", "f32", "f64"}),
                    integer("words", "the number of counters, a power of two", 1024, 1, 1 << 28),
                    choice("order", "of neighbouring threads' counters", {"adjacent", "random"}),
                    integer("steps", "adds that each thread makes", 16, 1, 1 << 20), team_size_parameter(),
                    teams_parameter()}});

}  // namespace
}  // namespace kapbench::patterns::atomics
