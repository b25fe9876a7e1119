// A pattern of your own: a copy whose threads read their team's tile forwards or backwards.
#include "kapbench/pattern.hpp"

namespace kapbench {
namespace {

/// The kernel. One team runs this, on any backend.
template <bool Backward>
struct CopyTiles {
  const float* from;
  float* to;
  int steps;

  template <class Team>
  KOKKOS_INLINE_FUNCTION void operator()(const Team& team) const {
    const int size = team.size();
    const Index first = Index{team.rank()} * size * steps;
    const auto tile = [&](int step) { return first + Index{step} * size; };
    // Four loads in flight, and then their stores.
    walk<4>(
        team, steps,
        [&](int t, int step) -> float { return from[tile(step) + (Backward ? size - 1 - t : t)]; },
        [&](int t, int step, const auto& values) {
          values.each([&](int k, float value) { to[tile(step + k) + t] = value; });
        });
  }
};

/// What kapbench needs to allocate, time and check it.
class Reverse final : public TeamWorkload {
 public:
  using TeamWorkload::TeamWorkload;

  Traffic traffic() const override {
    return {.read_bytes = from_.bytes(),
            .written_bytes = to_.bytes(),
            .footprint_bytes = from_.bytes() + to_.bytes(),
            .teams = shape_.teams};
  }

  void launch() override {
    Switch::choose(backward_, [&](auto backward) {
      run(shape_, CopyTiles<decltype(backward)::value>{from_.data(), to_.data(), steps_});
    });
  }

  Verification verify() override {
    const Index size = shape_.team_size;
    return verify_equal(to_, {"teams", size * steps_}, [&](Index at) {
      return values_(backward_ ? at / size * size + (size - 1 - at % size) : at);
    });
  }

 private:
  const bool backward_ = is("order", "backward");
  const int steps_ = small("steps");
  const Shape shape_ = shape(number("teams"), small("team_size"));
  const Index elements_ = checked_product({shape_.threads(), steps_});
  const Hashed<float> values_{.bits = 22};
  const Array<float> from_ = array(elements_, values_);
  const Array<float> to_ = output<float>(elements_);
};

const Registration registration(make<Reverse>,
                                {.name = "reverse",
                                 .summary = "a copy that reads each tile forwards or backwards",
                                 .parameters = {
                                     choice("order", "in which threads take a tile", {"forward", "backward"}),
                                     integer("steps", "tiles that each team copies", 256, 1, 1 << 20),
                                     team_size_parameter(), teams_parameter()}});

}  // namespace
}  // namespace kapbench
