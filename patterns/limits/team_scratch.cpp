#include "kapbench/pattern.hpp"

namespace kapbench::patterns::team_scratch {
namespace {

using Element = Words<16>;
constexpr int in_flight = 4;
constexpr int distinct_tiles = 8;  // no fewer than a cluster has teams

template <bool Neighbours>
struct ReadTile {
  const Element* data;
  Word* totals;
  int rows;
  int steps;

  template <class Team>
  KOKKOS_INLINE_FUNCTION void operator()(const Team& team) const {
    const int elements = rows * team.size();
    Element* const own = team.template scratch<Element>();
    const Element* const source = data + team.rank() % distinct_tiles * elements;
    share_out(team, elements, [&](int at) { own[at] = source[at]; });
    Neighbours ? cluster_barrier(team) : team.barrier();
    const Element* const tile = Neighbours ? neighbours_scratch<Element>(team) : own;
    auto sums = pooled_sums<Element>(team);
    add_up_laps<in_flight>(team, sums, steps, rows,
                           [&](int t, int row) { return tile[row * team.size() + t]; });
    store_total(team, sums, totals);
    if constexpr (Neighbours) cluster_barrier(team);
  }
};

class TeamScratch final : public TeamWorkload {
 public:
  explicit TeamScratch(const Setup& setup) : TeamWorkload(setup) {
    if (cluster_ > 1) require(facts(), clusters);
    shape_.cluster = cluster_;
  }

  Traffic traffic() const override {
    return {.read_bytes = checked_product({shape_.threads(), steps_, sizeof(Element)}),
            .footprint_bytes = shape_.scratch_bytes,
            .space = access::Space::scratch,
            .teams = shape_.teams,
            .teams_share_footprint = true};
  }

  void launch() override {
    Switch::choose(cluster_ > 1, [&](auto neighbours) {
      run(shape_, ReadTile<decltype(neighbours)::value>{data_.as<Element>(), totals_.data(), rows_, steps_});
    });
  }

  Verification verify() override {
    return verify_totals(totals_, shape_, Index{4} * steps_, [&](Index team, Index t) {
      const Index owner = team / cluster_ * cluster_ + (team + 1) % cluster_;
      return sum_of(Index{4} * steps_, [&](Index at) {
        return values_(((owner % distinct_tiles * rows_ + at / 4 % rows_) * team_size_ + t) * 4 + at % 4);
      });
    });
  }

 private:
  const int cluster_ = static_cast<int>(params().number_or("cluster", 1));
  const int steps_ = small("steps");
  const int team_size_ = small("team_size");
  const int rows_ = in_flight * std::max(1, small("size") / (16 * in_flight * team_size_));
  Shape shape_ = shape(round_up(number("teams"), cluster_), team_size_, Index{16} * rows_ * team_size_);
  const Hashed<Word> values_{};
  const Array<Word> data_ = array(distinct_tiles * shape_.scratch_bytes / word_bytes, values_);
  const Array<Word> totals_ = output<Word>(shape_.teams);
};

const Registration registration(
    make<TeamScratch>,
    {.name = "team_scratch",
     .summary = "reads of a tile in scratch, up to the device's limit, or of a neighbour's in a cluster",
     .description =
         "Each team fills a tile in its scratch, and then reads its own, or that of the next team in its "
         "cluster, round and round with 16-byte loads. Those reads count. A neighbour's takes an NVIDIA GPU "
         "from sm_90.",
     .parameters = {
         choice("from", "whose tile a team reads", {"own", "neighbour"}),
         one_of("cluster", "teams in a cluster", 2, {2, 4, 8}).only_with("from", {"neighbour"}),
         byte_size("size", "of a tile, rounded down to 64 bytes for each thread", 16 * kib, 64).at_most(mib),
         integer("steps", "reads that each thread makes", 1024, 1, 1 << 24), team_size_parameter(),
         teams_parameter()}});

}  // namespace
}  // namespace kapbench::patterns::team_scratch
