#include <cmath>

#include "kapbench/pattern.hpp"

namespace kapbench::patterns::transpose {
namespace {

const std::vector<std::string> variants{"naive", "tiled", "padded", "swizzled"};
enum Variant { naive, tiled, padded, swizzled };
using TileSide = Constants<64, 32>;
constexpr int team_size = 256;

constexpr int slot(int variant, int tile, int row, int column) {
  if (variant == swizzled) return row * tile + (column ^ row);
  return row * (variant == padded ? tile + 1 : tile) + column;
}

/// A team moves one tile.
template <int Chosen, int Tile>
struct Transpose {
  const Word* from;
  Word* to;
  int side;
  Extents tiles;
  bool streams;

  template <class Team>
  KOKKOS_INLINE_FUNCTION void operator()(const Team& team) const {
    // Neighbouring teams write neighbouring tiles: scattered reads cost the memory less than scattered
    // writes.
    const Extents::Place place = tiles.place_of(team.rank());
    const Index top = Index{place.x} * Tile;
    const Index left = Index{place.y} * Tile;
    const auto source = [&](int row) { return from + top * side + left + Index{row} * side; };
    const auto target = [&](int row) { return to + left * side + top + Index{row} * side; };
    const auto below = [&](int row) { return source(top + Tile < side ? Tile + row : row); };
    Word* tile = team.template scratch<Word>();

    move_square<Tile, team_size>(
        team, [&](int row, int column) { return source(row)[column]; },
        [&](int row, int column, Word value) {
          (Chosen == naive ? target(column)[row] : tile[slot(Chosen, Tile, row, column)]) = value;
        },
        below);
    if constexpr (Chosen != naive) {
      team.barrier();
      turn_square<Tile, team_size>(
          team, [&](int row, int column) { return tile[slot(Chosen, Tile, row, column)]; }, target, below,
          streams);
    }
  }
};

class Transposition final : public TeamWorkload {
 public:
  using TeamWorkload::TeamWorkload;

  Traffic traffic() const override {
    return {.read_bytes = from_.bytes(),
            .written_bytes = to_.bytes(),
            .footprint_bytes = 2 * to_.bytes(),
            .teams = shape_.teams};
  }

  /// The access that goes down a column.
  std::optional<access::Request> first_request() const override {
    if (variant_ == naive) {
      return request(access::Space::global, access::Operation::write, word_bytes, team_size,
                     [&](Index t) { return t % tile_ * side_ + t / tile_; });
    }
    return request(access::Space::scratch, access::Operation::read, word_bytes, team_size, [&](Index t) {
      return slot(variant_, tile_, static_cast<int>(t % tile_), static_cast<int>(t / tile_));
    });
  }

  std::map<std::string, std::string> notes() const override { return notes_on_stores(streams_); }

  void launch() override {
    Constants<naive, tiled, padded, swizzled>::choose(variant_, [&](auto variant) {
      TileSide::choose(tile_, [&](auto tile) {
        run(shape_, Transpose<decltype(variant)::value, decltype(tile)::value>{
                        from_.data(), to_.data(), static_cast<int>(side_), shape_.grid, streams_});
      });
    });
  }

  Verification verify() override {
    return verify_equal(to_, {"rows", side_, 4},
                        [&](Index at) { return values_(at % side_ * side_ + at / side_); });
  }

 private:
  const int variant_ = position_of("variant", variants);
  const int tile_ = small("tile");
  const Index side_ =
      std::max<Index>(1, static_cast<Index>(std::sqrt(number("size") / word_bytes)) / 64) * 64;
  const Shape shape_ = shape(Extents{side_ / tile_, side_ / tile_}, Extents{tile_, team_size / tile_},
                             variant_ == naive ? 0 : tile_ * (tile_ + 1) * word_bytes);
  const Hashed<Word> values_{};
  const Array<Word> from_ = array(side_ * side_, values_);
  const Array<Word> to_ = output<Word>(side_ * side_);
  const bool streams_ = variant_ != naive && streaming_pays(facts(), to_.bytes());
};

const Registration registration(
    make<Transposition>,
    {.name = "transpose",
     .summary = "a matrix transpose: naive, through a tile, and with the tile's bank conflicts removed",
     .description =
         "Teams of 256 threads transpose a square matrix of words, a tile each. `naive` writes down "
         "columns of global memory, and `tiled` reads down columns of scratch. `padded` adds a word to "
         "each row of the tile, and `swizzled` XORs the column with the row. Each matrix counts once; "
         "the prediction is of the access that goes down a column.",
     .parameters = {
         choice("variant", "how a tile is turned", variants),
         one_of("tile", "elements along a tile's side", 64, TileSide::values()).tunable(TileSide::values()),
         byte_size("size", "of each matrix; its side is rounded down to a multiple of 64", "8 LLC",
                   16 * kib)}});

}  // namespace
}  // namespace kapbench::patterns::transpose
