#include "kapbench/pattern.hpp"

namespace kapbench::patterns::scratch_select {
namespace {

const std::vector<std::string> forms{"branch", "ternary", "index", "blend"};
enum Form { branch, ternary, indexed, blend };

constexpr int lap = 32;           // steps until the same values come again
constexpr int values_slide = 64;  // a step; a multiple of any warp, so that runs of a sign stay aligned
constexpr int table_slide = 2;    // a step; so that no pick can reuse the one before
constexpr int table_span = 2048;  // within which threads start
constexpr int table_length = table_span + lap * table_slide;

struct Signs {
  int run;

  KOKKOS_FORCEINLINE_FUNCTION float operator()(Index at) const {
    return hash(at / run, 1) % 2 == 0 ? -1.0F : 1.0F;
  }
};

template <int Chosen>
struct Pick {
  static constexpr int usual_team_size = default_team_size;

  const float* all_values;
  const float* all_table;
  float* output;
  int stride;
  int steps;
  int period;

  KOKKOS_FORCEINLINE_FUNCTION static float pick(const float* row, int at, bool negative,
                                                bool in_adjacent_lanes) {
    const float* m = row + at;
    // A vector has no branch, and needs no gather for an index of 0 or 1: it loads both neighbours and
    // selects.
    if (Chosen != blend && in_adjacent_lanes) {
      const float left = m[0];
      const float right = m[1];
      return negative ? right : left;
    }
    if constexpr (Chosen == branch) {
      if (negative) return m[1];
      return m[0];
    } else if constexpr (Chosen == ternary) {
      return negative ? m[1] : m[0];
    } else if constexpr (Chosen == indexed) {
      return row[at + static_cast<int>(negative)];
    } else {
      const float weight = negative ? 1.0F : 0.0F;
      return weight * m[1] + (1 - weight) * m[0];
    }
  }

  template <class Team>
  KOKKOS_INLINE_FUNCTION void operator()(const Team& team) const {
    float* table = team.template scratch<float>();
    float* values = table + table_length;
    share_out(team, table_length, [&](int at) { table[at] = all_table[at]; });
    share_out(team, team.size() + lap * values_slide, [&](int at) { values[at] = all_values[at]; });
    team.barrier();
    auto sums = zero_sums<float>(team);
    const auto start = [&](int t) { return t * stride % table_span; };
    with_offsets(team, start, [&](const auto& starts) {
      add_up_laps<8>(team, sums, steps, period, [&](int t, int step) {
        const bool negative = values[t + step * values_slide] < 0;
        // A CPU gathers from one row, and a GPU's thread keeps a pointer of its own.
        if constexpr (Team::on_host)
          return pick(table + step * table_slide, starts[t], negative, are_adjacent_lanes(starts));
        return pick(table + starts[t] + step * table_slide, 0, negative, false);
      });
    });
    store_thread_sums(team, sums, output);
  }
};

class ScratchSelect final : public TeamWorkload {
 public:
  using TeamWorkload::TeamWorkload;

  Traffic traffic() const override {
    return {.read_bytes = checked_product({shape_.threads(), steps_, 2 * sizeof(float)}),
            .footprint_bytes = shape_.scratch_bytes,
            .space = access::Space::scratch,
            .teams = shape_.teams,
            .teams_share_footprint = true};
  }

  void launch() override {
    Constants<branch, ternary, indexed, blend>::choose(position_of("form", forms), [&](auto form) {
      run(shape_,
          Pick<decltype(form)::value>{values_.data(), table_.data(), sums_.data(), stride_, steps_, lap});
    });
  }

  Verification verify() override {
    return verify_thread_sums(sums_, shape_, 4 * steps_, [&](Index, Index t) {
      return sum_of(steps_, [&](Index i) {
        const Index neighbour = signs_(t + i % lap * values_slide) < 0 ? 1 : 0;
        return entries_(t * stride_ % table_span + i % lap * table_slide + neighbour);
      });
    });
  }

 private:
  const int stride_ = small("stride");
  const int steps_ = small("steps");
  const Signs signs_{small("sign_run")};
  const Hashed<float> entries_{.bits = 8};  // sums of 2^16 of them are exact
  const Array<float> values_ = array(number("team_size") + lap * values_slide, signs_);
  const Array<float> table_ = array(table_length, entries_);
  const Shape shape_ = shape(number("teams"), small("team_size"), values_.bytes() + table_.bytes());
  const Array<float> sums_ = output<float>(shape_.threads());
};

const Registration registration(
    make<ScratchSelect>,
    {.name = "scratch_select",
     .summary = "four ways to pick one of two neighbours in scratch",
     .description = "At each step a thread reads a value from scratch, and picks `m[p + 1]` if it is "
                    "negative, else `m[p]`, where p starts at `t * stride`. `branch` uses if and else, "
                    "`ternary` the conditional operator, and `index` adds the comparison to p. `blend` reads "
                    "both and weights them by 1 and 0, which is wrong if the unused neighbour is NaN or "
                    "infinite. The value and one neighbour count, in every form.",
     .parameters = {
         choice("form", "how the pick is written", forms),
         integer("sign_run", "neighbouring threads that share a sign; 1 is random", 1, 1, max_team_size),
         integer("stride", "elements between neighbouring threads", 1, 1, 1024),
         integer("steps", "picks that each thread makes", 4096, 1, 1 << 16), team_size_parameter(),
         teams_parameter()}});

}  // namespace
}  // namespace kapbench::patterns::scratch_select
