#include "kapbench/pattern.hpp"

namespace kapbench::patterns::footprint {
namespace {

using Element = Words<16>;
using InFlight = Constants<1, 2, 4, 8>;

template <int N, bool PastFirstCache>
struct ReadAround {
  static constexpr bool has_no_scratch = true;

  const Element* data;
  Word* checksums;
  unsigned rows;
  unsigned rows_between_teams;
  int steps;

  template <class Team>
  KOKKOS_INLINE_FUNCTION void operator()(const Team& team) const {
    const unsigned size = team.size();
    const auto start = static_cast<unsigned>(Index{team.rank()} * rows_between_teams % rows);
    auto sums = pooled_sums<Element>(team);
    add_up_around<N>(team, sums, steps, rows * size, start * size, rows > 1 ? size : 0,
                     [&](auto at) { return PastFirstCache ? load_past_first_cache(data + at) : data[at]; });
    store_total(team, sums, checksums);
  }
};

class Footprint final : public TeamWorkload {
 public:
  using TeamWorkload::TeamWorkload;

  Traffic traffic() const override {
    return {.read_bytes = shape_.teams * steps_ * row_bytes_,
            .footprint_bytes = data_.bytes(),
            .teams = shape_.teams,
            .teams_share_footprint = true,
            .curve = Curve::bandwidth};
  }

  void launch() override {
    InFlight::choose(number("in_flight"), [&](auto n) {
      Switch::choose(facts().is_gpu && !in_first_cache_, [&](auto past) {
        run(shape_, ReadAround<decltype(n)::value, decltype(past)::value>{
                        data_.as<Element>(), checksums_.data(), static_cast<unsigned>(rows_),
                        static_cast<unsigned>(rows_between_teams_), steps_});
      });
    });
  }

  Verification verify() override {
    return verify_totals(checksums_, shape_, 8 * steps_, [&](Index team, Index t) {
      return sum_of(steps_, [&](Index i) {
        const Index element = (team * rows_between_teams_ + i) % rows_ * shape_.team_size + t;
        return sum_of(4, [&](Index word) { return values_(4 * element + word); });
      });
    });
  }

 private:
  Index choose_teams() const {
    // Beyond the caches a CPU makes one pass: in a second, its threads would fetch for each other.
    const bool one_pass = !facts().is_gpu && bytes_ > facts().last_cache_bytes();
    const Index each_unit = facts().is_gpu ? (in_first_cache_ ? 128 : 32) * mib : std::max(32 * mib, bytes_);
    const Index total = one_pass ? bytes_ : std::max(bytes_, each_unit * facts().compute_units);
    return divide_up(total, steps_ * row_bytes_);
  }

  const Index row_bytes_ = number("team_size") * 16;
  const Index rows_ = std::max<Index>(1, number("size") / row_bytes_);
  const Index bytes_ = rows_ * row_bytes_;
  const bool in_first_cache_ = !facts().caches.empty() && bytes_ <= facts().caches.front().bytes;
  const bool well_cached_ = bytes_ <= facts().last_cache_bytes() / 2;
  // Long teams hide their start and end. Short ones keep those that run at once apart in a large buffer.
  const int steps_ = in_first_cache_ ? 1024 : well_cached_ ? 64 : 8;
  // In a small one a GPU's teams would run in step and fetch for each other; the golden ratio spreads them.
  const Index rows_between_teams_ = facts().is_gpu && well_cached_ ? (rows_ * 618 / 1000) | 1 : steps_;
  const Shape shape_ = shape(choose_teams(), small("team_size"));
  const Hashed<Word> values_{};
  const Array<Word> data_ = array(bytes_ / word_bytes, values_);
  const Array<Word> checksums_ = output<Word>(shape_.teams);
};

const Registration registration(
    make<Footprint>,
    {.name = "footprint",
     .summary = "read bandwidth against the size of the data, from the first cache to memory",
     .description = "All teams go round and round one buffer with 16-byte loads. The size is rounded down to "
                    "whole rows of `16 * team_size` bytes. On NVIDIA, a buffer that is larger than the L1 is "
                    "read past it, so that chance hits there do not count as the L2's bandwidth.",
     .parameters = {byte_size("size", "of the buffer", "0.25 LLC", 16).at_most(32 * gib),
                    one_of("in_flight", "loads issued before the first is used", 4, InFlight::values())
                        .tunable({4, 8, 2}),
                    team_size_parameter()}});

}  // namespace
}  // namespace kapbench::patterns::footprint
