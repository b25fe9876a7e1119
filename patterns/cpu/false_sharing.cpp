#include "kapbench/pattern.hpp"

namespace kapbench::patterns::false_sharing {
namespace {

template <bool Atomic>
struct Count {
  Word* counters;
  Index spacing;
  int steps;

  template <class Team>
  KOKKOS_INLINE_FUNCTION void operator()(const Team& team) const {
    Word* const own = counters + team.rank() * spacing;
    volatile Word& in_memory = *own;
    for (int step = 0; step < steps; ++step) {
      if constexpr (Atomic) {
        team.template atomic_add<false>(own, Word{1});
      } else {
        in_memory = in_memory + 1;
      }
    }
  }
};

class FalseSharing final : public TeamWorkload {
 public:
  explicit FalseSharing(const Setup& setup) : TeamWorkload(setup) {
    if (number("spacing") % word_bytes != 0)
      throw BadParameter("spacing", "spacing must be a multiple of 4 bytes, one counter");
    require_cpu("`atomics` asks a GPU about shared counters");
  }

  Traffic traffic() const override {
    const Index bytes = checked_product({cores_, steps_, word_bytes});
    return {
        .read_bytes = bytes, .written_bytes = bytes, .footprint_bytes = cores_ * word_bytes, .teams = cores_};
  }

  void launch() override {
    Switch::choose(is("add", "atomic"), [&](auto atomic) {
      device().launch_host_teams(label(), {cores_, 1},
                                 Count<decltype(atomic)::value>{counters_.data(), spacing_, steps_});
    });
  }

  Verification verify() override {
    return verify_equal(counters_, {},
                        [&](Index at) { return initial_(at) + (at % spacing_ == 0 ? steps_ : 0); });
  }

 private:
  const Index cores_ = facts().compute_units;
  const Index spacing_ = number("spacing") / word_bytes;
  const int steps_ = small("steps");
  const Hashed<Word> initial_{};
  const Array<Word> counters_ = array(cores_ * spacing_, initial_);
};

const Registration registration(
    make<FalseSharing>,
    {.name = "false_sharing",
     .summary = "a counter for each of a CPU's cores, in one cache line or apart",
     .description =
         "Each core adds 1 to a counter of its own, again and again, and stores it every time. An add "
         "counts as a read and a write. A GPU skips it.",
     .parameters = {byte_size("spacing", "between neighbouring cores' counters", 4, 4).at_most(mib),
                    choice("add", "the kind of add", {"plain", "atomic"}),
                    integer("steps", "adds that each core makes", 1 << 17, 1, 1 << 30)}});

}  // namespace
}  // namespace kapbench::patterns::false_sharing
