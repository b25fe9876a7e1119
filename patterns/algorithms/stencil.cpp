#include "kapbench/pattern.hpp"

namespace kapbench::patterns::stencil {
namespace {

const std::vector<std::string> variants{"direct", "tile", "prefetch"};
enum Variant { direct, tiled, prefetched };
using Quad = Lanes<float, 4>;
constexpr int margin = 8;  // quads on either side of an input row: the halo, and rows stay aligned

/// A team takes a strip `4 * team_size` floats wide and `rows` high.
template <int Chosen>
struct FivePoint {
  const Quad* input;
  Quad* output;
  int width;  // in quads
  int height;
  int rows;
  int depth;
  bool streams;

  template <class Team>
  KOKKOS_INLINE_FUNCTION void operator()(const Team& team) const {
    const int strips = (width + team.size() - 1) / team.size();
    const int left = team.rank() % strips * team.size();
    const int top = team.rank() / strips * rows;
    const int columns = lesser(team.size(), width - left);
    const int input_rows = lesser(rows, height - top) + 2;
    const int pitch = width + 2 * margin;
    // An input row of the strip, with a quad of halo on either side.
    const auto source = [&](int row) { return input + Index{top + row} * pitch + margin + left - 1; };

    // What a thread remembers as it goes down its four columns: the last row, and all terms of its result but
    // one.
    auto last = zero_sums<Quad>(team);
    auto partial = zero_sums<Quad>(team);
    const auto take_row = [&](int row, const Quad* quads) {
      Quad* result = output + Index{top + row - 2} * width + left;
      side_by_side<Quad, 2>(team, columns, [&](const auto& threads) {
        // The next team's, since a CPU's prefetchers lose their way among such short rows.
        threads.hint(source(row) + columns);
        const auto [before, centre, after] = threads.around(quads + 1);
        if (row >= 2) {
          const auto sum = threads.get(partial) + centre;
          streams ? threads.stream(result, sum) : threads.set(result, sum);
        }
        threads.set(partial, threads.get(last) + (before + after - centre * 4));
        threads.set(last, centre);
      });
    };

    if constexpr (Chosen == prefetched) {
      prefetch_tiles<2>(team, {depth, columns + 2}, input_rows, source, take_row);
    } else if constexpr (Chosen == tiled) {
      Quad* tile = team.template scratch<Quad>();
      const int span = columns + 2;
      walk<4>(
          team, input_rows, [&](int t, int row) { return source(row)[t + 1]; },
          [&](int t, int row, const auto& quads) {
            quads.each([&](int k, const Quad& quad) { tile[(row + k) * span + t + 1] = quad; });
          },
          columns);
      share_out(team, 2 * input_rows, [&](int at) {
        tile[at / 2 * span + at % 2 * (span - 1)] = source(at / 2)[at % 2 * (span - 1)];
      });
      team.barrier();
      for (int row = 0; row < input_rows; ++row) take_row(row, tile + row * span);
    } else {
      KAPBENCH_KEEP_ROLLED
      for (int row = 0; row < input_rows; ++row) take_row(row, source(row));
    }
  }
};

class Stencil final : public TeamWorkload {
 public:
  explicit Stencil(const Setup& setup) : TeamWorkload(setup) {
    if (width_ % 4 != 0)
      throw BadParameter("width", "width must be a multiple of 4, the floats that a thread takes");
  }

  Traffic traffic() const override {
    return {.read_bytes = output_.bytes(),
            .written_bytes = output_.bytes(),
            .footprint_bytes = 2 * output_.bytes(),
            .teams = shape_.teams};
  }

  std::map<std::string, std::string> notes() const override {
    std::map<std::string, std::string> notes = notes_on_stores(streams_);
    if (variant_ == prefetched) notes["prefetch"] = prefetch_method(facts());
    return notes;
  }

  void launch() override {
    Constants<direct, tiled, prefetched>::choose(variant_, [&](auto variant) {
      run(shape_, FivePoint<decltype(variant)::value>{input_.as<Quad>(), output_.as<Quad>(),
                                                      static_cast<int>(width_ / 4), static_cast<int>(height_),
                                                      rows_, depth_, streams_});
    });
  }

  Verification verify() override {
    const auto grid = [&](Index y, Index x) { return values_((y + 1) * pitch_ + 4 * margin + x); };
    return verify_equal(output_, {"rows", width_, 8}, [&](Index at) {
      const Index y = at / width_;
      const Index x = at % width_;
      return grid(y - 1, x) + grid(y + 1, x) + grid(y, x - 1) + grid(y, x + 1) - 4 * grid(y, x);
    });
  }

 private:
  const int variant_ = position_of("variant", variants);
  const int rows_ = small("rows");
  const int depth_ = static_cast<int>(params().number_or("depth", 0));
  const int team_size_ = small("team_size");
  const Index width_ = number("width");
  const Index pitch_ = width_ + 8 * margin;
  const Index height_ = std::max<Index>(1, number("size") / (4 * width_));
  const Shape shape_ = shape(divide_up(width_, 4 * team_size_) * divide_up(height_, rows_), team_size_,
                             Index{16} * (team_size_ + 2) * (variant_ == tiled ? rows_ + 2 : depth_));
  const Hashed<float> values_{.bits = 20};
  const Array<float> input_ = array((height_ + 2) * pitch_, values_);
  const Array<float> output_ = output<float>(height_ * width_);
  const bool streams_ = streaming_pays(facts(), output_.bytes());
};

const Registration registration(
    make<Stencil>,
    {.name = "stencil",
     .summary = "a five-point stencil: direct, from a tile in scratch, or through the team prefetch",
     .description =
         "Each thread goes down four columns of a two-dimensional grid of floats and keeps the last two "
         "rows in registers. `direct` reads each row from global memory, `tile` first brings the team's "
         "whole strip into scratch, and `prefetch` pipelines it row by row. The minimal traffic counts: "
         "each point is read once and written once.",
     .parameters = {
         choice("variant", "how rows reach the threads", variants),
         integer("depth", "rows in scratch; at 1, fetching and computing take turns", 4, 1,
                 max_prefetch_depth)
             .only_with("variant", {"prefetch"}),
         integer("rows", "in a team's strip", 8, 1, 4096).tunable({8, 4, 16, 32}),
         integer("width", "floats in a row of the grid", 8192, 4, 1 << 24),
         byte_size("size", "of each grid, rounded down to whole rows", "8 LLC").at_most(16 * gib),
         integer("team_size", "logical threads in a team", 128, 2, max_team_size).tunable({128, 64, 256})}});

}  // namespace
}  // namespace kapbench::patterns::stencil
