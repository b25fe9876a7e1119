#include "kapbench/pattern.hpp"

namespace kapbench::patterns::occupancy {
namespace {

using Element = Words<16>;
// More would need so many registers that a device could not hold all its threads.
using InFlight = Constants<1, 2, 4>;

template <int N>
struct ReadPiece {
  static constexpr bool has_no_scratch = true;

  const Element* data;
  Word* checksums;
  int steps;

  template <class Team>
  KOKKOS_INLINE_FUNCTION void operator()(const Team& team) const {
    const Element* piece = data + Index{team.rank()} * steps * team.size();
    auto sums = pooled_sums<Element>(team);
    add_up<N>(team, sums, steps, [&](int t, int step) { return piece[Index{step} * team.size() + t]; });
    store_total(team, sums, checksums);
  }
};

class Occupancy final : public TeamWorkload {
 public:
  using TeamWorkload::TeamWorkload;

  Traffic traffic() const override {
    return {.read_bytes = data_.bytes(), .footprint_bytes = data_.bytes(), .teams = shape_.teams};
  }

  void launch() override {
    InFlight::choose(number("in_flight"), [&](auto n) {
      run(shape_,
          ReadPiece<decltype(n)::value>{data_.as<Element>(), checksums_.data(), static_cast<int>(steps_)});
    });
  }

  Verification verify() override {
    return verify_totals(checksums_, shape_, 4 * steps_, [&](Index team, Index t) {
      return sum_of(4 * steps_, [&](Index at) {
        return values_(((team * steps_ + at / 4) * shape_.team_size + t) * 4 + at % 4);
      });
    });
  }

 private:
  /// Whole teams on each multiprocessor, where there are enough for that.
  Index choose_teams() const {
    const Index resident = std::max<Index>(1, facts().threads_per_unit / number("team_size"));
    const Index each = (resident * number("percent") + 50) / 100;
    if (resident > 1 && each > 0) return each * facts().compute_units;
    return divide_up(resident * facts().compute_units * number("percent"), 100);
  }

  const Shape shape_ = shape(choose_teams(), small("team_size"));
  const Index steps_ = divide_up(number("size"), shape_.threads() * 16);
  const Hashed<Word> values_{};
  const Array<Word> data_ = array(4 * shape_.threads() * steps_, values_);
  const Array<Word> checksums_ = output<Word>(shape_.teams);
};

const Registration registration(
    make<Occupancy>,
    {.name = "occupancy",
     .summary = "read bandwidth when only part of the device's threads run",
     .description =
         "Only as many teams are launched as take `percent` of the threads that the device can hold at "
         "once; on a CPU, of its threads. Each reads its own part of a buffer with 16-byte loads.",
     .parameters = {integer("percent", "of the resident threads", 100, 1, 100),
                    one_of("in_flight", "loads issued before the first is used", 1, InFlight::values()),
                    byte_size("size", "of the buffer, rounded up to whole rows", "8 LLC").at_most(16 * gib),
                    team_size_parameter(64)}});

}  // namespace
}  // namespace kapbench::patterns::occupancy
