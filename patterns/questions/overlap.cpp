#include "kapbench/pattern.hpp"

namespace kapbench::patterns::overlap {
namespace {

using Element = Words<16>;
constexpr int in_flight = 4;

struct ReadOverlapping {
  static constexpr bool has_no_scratch = true;

  const Element* data;
  Word* checksums;
  Index team_distance;
  unsigned length;
  unsigned advance;
  int steps;

  template <class Team>
  KOKKOS_INLINE_FUNCTION void operator()(const Team& team) const {
    auto sums = pooled_sums<Element>(team);
    add_up_around<in_flight>(team, sums, steps, length, team.rank() * team_distance % length, advance,
                             [&](auto at) { return data[at]; });
    store_total(team, sums, checksums);
  }
};

class Overlap final : public TeamWorkload {
 public:
  explicit Overlap(const Setup& setup) : TeamWorkload(setup) {
    if (steps_ % in_flight != 0)
      throw BadParameter("steps", "steps must be a multiple of 4, the loads in flight");
    if (number("padding") % 16 != 0)
      throw BadParameter("padding", "padding must be a multiple of 16 bytes, one element");
  }

  Traffic traffic() const override {
    const Index team_span = (steps_ - 1) * advance_ + team_size_;
    const Index touched = (shape_.teams - 1) * std::min(team_distance_, team_span) + team_span;
    return {.read_bytes = checked_product({shape_.threads(), steps_, sizeof(Element)}),
            .footprint_bytes = std::min<Index>(data_.bytes(), checked_product({touched, sizeof(Element)})),
            .teams = shape_.teams,
            .teams_share_footprint = team_distance_ < team_span / 2 || touched >= 2 * length_};
  }

  void launch() override {
    run(shape_,
        ReadOverlapping{data_.as<Element>(), checksums_.data(), team_distance_ % length_,
                        static_cast<unsigned>(length_), static_cast<unsigned>(advance_ % length_), steps_});
  }

  Verification verify() override {
    return verify_totals(checksums_, shape_, 8 * steps_, [&](Index team, Index t) {
      return sum_of(steps_, [&](Index i) {
        const Index element = (team * team_distance_ + i * advance_) % length_ + t;
        return sum_of(4, [&](Index word) { return values_(4 * element + word); });
      });
    });
  }

 private:
  const int team_size_ = small("team_size");
  const int steps_ = small("steps");
  const Index advance_ = team_size_ * (100 - number("inside")) / 100;
  const Index team_distance_ = steps_ * advance_ * (100 - number("between")) / 100 + number("padding") / 16;
  // Whole multiples of 512 bytes, so that wrapping around misaligns nothing.
  const Index length_ = round_up(number("size") / 16, 32);
  const Shape shape_ = shape(divide_up(number("requested"), Index{16} * team_size_ * steps_), team_size_);
  const Hashed<Word> values_{};
  const Array<Word> data_ = array(4 * (length_ + team_size_), values_);
  const Array<Word> checksums_ = output<Word>(shape_.teams);
};

const Registration registration(
    make<Overlap>,
    {.name = "overlap",
     .summary = "reads that overlap inside a team or between teams, at equal requested bytes",
     .description = "At each step a team reads `team_size` adjacent 16-byte elements, four steps in flight. "
                    "The next step repeats `inside` percent of them, and the next team `between` percent of "
                    "all that this one read. Positions wrap around at `size`. With the defaults, teams start "
                    "256 KiB apart, plus `padding`.",
     .parameters = {
         integer("inside", "percent of a step's elements that the next step reads again", 0, 0, 100),
         integer("between", "percent of a team's elements that the next team reads again", 0, 0, 100),
         byte_size("padding", "added to the distance between teams' starts", 0, 0).at_most(gib),
         byte_size("size", "of the buffer", "8 LLC", 16).at_most(32 * gib),
         byte_size("requested", "by all teams together", "8 LLC"),
         integer("steps", "loads that each thread makes", 64, in_flight, 1 << 16), team_size_parameter()}});

}  // namespace
}  // namespace kapbench::patterns::overlap
