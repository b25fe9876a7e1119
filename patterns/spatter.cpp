#include <bit>

#include "kapbench/pattern.hpp"
#include "measure/spatter_access.hpp"

namespace kapbench::patterns::spatter {
namespace {

using Element = std::uint64_t;
constexpr int few_steps = 8;

/// How teams divide the pattern's entries and the steps. A thread keeps one entry, and walks its steps.
struct Division {
  int length;   // of the pattern
  Index count;  // of steps
  int width;    // entries that a team takes
  int parts;    // teams that it takes to cover the pattern
  int abreast;  // steps that a team takes at once, if it has threads for more than one
  int rounds;   // of those

  KOKKOS_FORCEINLINE_FUNCTION Index first_step(int team) const {
    return Index{parts == 1 ? team : team / parts} * abreast * rounds;
  }
  KOKKOS_FORCEINLINE_FUNCTION int first_entry(int team) const {
    return parts == 1 ? 0 : team % parts * width;
  }
};

struct Side {
  Element* data;
  const Index* offsets;
  Index delta;
  Index wrap;  // 0 if the side never comes back to its start
};

/// A dense buffer of one slot would make all threads queue for a few lines, so it stays in registers.
enum Mode { move, move_wrapping, gather_to_register, scatter_from_register };

template <int Chosen, int N>
struct Move {
  Side from;
  Side to;
  Division division;
  Word* checksums;

  template <class Team>
  KOKKOS_INLINE_FUNCTION void operator()(const Team& team) const {
    const int abreast = division.abreast;
    const Index first_step = division.first_step(team.rank());
    const int first_entry = division.first_entry(team.rank());
    const int width = lesser(division.width, division.length - first_entry);
    const int steps = static_cast<int>(lesser<Index>(abreast * division.rounds, division.count - first_step));
    // Short teams have no time for divisions that they do not need.
    const auto beside = [&](int t) { return t < width ? 0 : t / width; };
    const auto entry = [&](int t) { return first_entry + t - beside(t) * width; };
    const int rounds = abreast == 1 ? steps : steps / abreast;
    const auto start = [&](const Side& side) {
      return team.per_thread([&](int t) {
        return side.offsets[entry(t)] + (side.wrap > 0 ? 0 : (first_step + beside(t)) * side.delta);
      });
    };
    const auto sources = start(from);
    const auto targets = start(to);
    const auto position = [&](const Side& side, Index own, int t, int round) {
      if (Chosen == move_wrapping && side.wrap > 0)
        return own + (first_step + beside(t) + round * abreast) % side.wrap * side.delta;
      return own + round * (abreast * side.delta);
    };
    const auto held =
        team.per_thread([&](int t) { return Chosen == scatter_from_register ? from.data[sources[t]] : 0; });
    auto sums = zero_sums<Element>(team);

    const auto load = [&](int t, int round) {
      return Chosen == scatter_from_register ? held[t] : from.data[position(from, sources[t], t, round)];
    };
    const auto use = [&](int t, [[maybe_unused]] int round, const auto& values) {
      if constexpr (Chosen == gather_to_register) {
        sums[t] += values.total();
      } else {
        values.each([&](int k, Element value) { to.data[position(to, targets[t], t, round + k)] = value; });
      }
    };
    // A GPU joins stores to one line only if they come close together, which warps that drift apart miss.
    walk<N, Chosen == scatter_from_register>(team, rounds, load, use, width * abreast);
    walk_group<1>(team, width * (steps - rounds * abreast), rounds, load, use);

    if constexpr (Chosen == gather_to_register) {
      // The slot ends as the last step leaves it.
      team.first(first_step + steps == division.count ? width : 0, [&](int t) {
        to.data[entry(t)] = from.data[from.offsets[entry(t)] + (division.count - 1) * from.delta];
      });
      store_checksum(team, sums, checksums);
    }
  }
};

class Spatter final : public TeamWorkload {
 public:
  using TeamWorkload::TeamWorkload;

  Traffic traffic() const override {
    const Index bytes = checked_product({sizeof(Element), access_.length(), access_.count});
    return {.read_bytes = access_.from.wrap == 0 ? bytes : 0,
            .written_bytes = access_.to.wrap == 0 ? bytes : 0,
            .footprint_bytes = checked_sum({footprint_bytes(access_.from), footprint_bytes(access_.to)}),
            .teams = shape_.teams};
  }

  std::optional<access::Request> first_request() const override {
    const bool gathers = access_.from.wrap == 0;
    const SpatterSide& sparse = gathers ? access_.from : access_.to;
    return request(access::Space::global, gathers ? access::Operation::read : access::Operation::write,
                   sizeof(Element),
                   division_.width * static_cast<int>(std::min<Index>(division_.abreast, access_.count)),
                   [&](Index t) { return sparse.position(t % division_.width, t / division_.width); });
  }

  void launch() override {
    const Side from{source_.data(), source_offsets_.data(), access_.from.delta, access_.from.wrap};
    const Side to{target_.data(), target_offsets_.data(), access_.to.delta, access_.to.wrap};
    Constants<move, move_wrapping, gather_to_register, scatter_from_register>::choose(mode_, [&](auto mode) {
      constexpr int Chosen = decltype(mode)::value;
      // Overlapping gathers fetch few new bytes each, so it takes many in flight to keep the memory busy.
      constexpr int most = (Chosen == gather_to_register) ? 2 * few_steps : few_steps;
      if (division_.rounds >= most)
        return run(shape_, Move<Chosen, most>{from, to, division_, checksums_.data()});
      run(shape_, Move<Chosen, few_steps>{from, to, division_, checksums_.data()});
    });
  }

  Verification verify() override {
    const SpatterWriters writers(access_);
    Verification moved =
        verify_legal(target_, {.length = 1024, .work = writers.work()}, [&](Index at, Element value) {
          return writers.could_leave(at, value == unwritten<Element>(at),
                                     [&](Index source) { return value == values_(source); });
        });
    if (mode_ != gather_to_register || !moved.error.empty()) return moved;
    return verify_checksums(checksums_, shape_, 2 * division_.rounds, [&](Index rank, Index t) {
      const auto team = static_cast<int>(rank);
      const int width = std::min(division_.width, division_.length - division_.first_entry(team));
      return fold(sum_of(division_.rounds, [&](Index round) {
        const Index step = division_.first_step(team) + round * division_.abreast + t / width;
        const bool active = t < width * division_.abreast && step < access_.count;
        return active ? values_(access_.from.position(division_.first_entry(team) + t % width, step)) : 0;
      }));
    });
  }

 private:
  Index footprint_bytes(const SpatterSide& side) const {
    const Index line = std::max<Index>(1, facts().line_bytes / Index{sizeof(Element)});
    const Index touched = checked_product({side.distinct_lines(access_.count, line), line});
    return checked_product({std::min(touched, side.extent(access_.count)), sizeof(Element)});
  }

  Mode choose_mode() const {
    if (access_.to.wrap == 1) return gather_to_register;
    if (access_.from.wrap == 1) return scatter_from_register;
    return access_.from.wrap + access_.to.wrap > 0 ? move_wrapping : move;
  }

  /// The most steps of a team that suit a GPU's memory.
  Index steps_for_gpu() const {
    const SpatterSide& to = access_.to;
    if (to.wrap == 0 && to.delta > 0) {
      // No first cache keeps stores. Partly written lines fill up soonest if all steps run side by side.
      return to.lines_a_step() > divide_up(access_.length(), SpatterSide::line_elements) ? 1 : few_steps;
    }
    // Long walks find the steps' overlap in the first cache. But the memory is fastest while all teams are in
    // one small stretch of it, so a team ends once it has touched a few hundred lines.
    const SpatterSide& sparse = (to.wrap == 0) ? to : access_.from;
    return 256 / std::clamp<Index>(sparse.delta / SpatterSide::line_elements, 1, sparse.lines_a_step());
  }

  int choose_rounds(int abreast, int parts) const {
    if (number("walk") > 0) return small("walk");
    const Index filling = 4 * (access_.count / abreast) * parts / facts().full_teams(number("team_size"));
    const Index rounds = std::min(filling, facts().is_gpu ? steps_for_gpu() : 1024);
    return rounds < few_steps / 2
               ? 1
               : static_cast<int>(std::bit_floor<std::uint64_t>(std::max<Index>(rounds, few_steps)));
  }

  Division divide() const {
    const int team_size = small("team_size");
    const int width = static_cast<int>(std::min<Index>(access_.length(), team_size));
    const int parts = static_cast<int>(divide_up(access_.length(), width));
    const int abreast = team_size / width;
    return {static_cast<int>(access_.length()), access_.count, width, parts, abreast,
            choose_rounds(abreast, parts)};
  }

  const SpatterAccess access_ = spatter_access(params());
  const Mode mode_ = choose_mode();
  const Division division_ = divide();
  const Shape shape_ =
      shape(checked_product({divide_up(access_.count, division_.abreast* division_.rounds), division_.parts}),
            small("team_size"));
  const Hashed<Element> values_{};
  const Array<Index> source_offsets_ = table(access_.length(), [this] { return access_.from.offsets; });
  const Array<Index> target_offsets_ = table(access_.length(), [this] { return access_.to.offsets; });
  const Array<Element> source_ = array(access_.from.extent(access_.count), values_);
  const Array<Element> target_ = output<Element>(access_.to.extent(access_.count));
  const Array<Word> checksums_ = output<Word>(mode_ == gather_to_register ? shape_.teams : 0);
};

const std::vector<std::string> with_dense_side{"gather", "scatter", "multigather", "multiscatter"};
constexpr Index any = std::numeric_limits<Index>::max();

const Registration registration(
    make<Spatter>,
    {.name = "spatter",
     .summary = "Spatter's gathers and scatters, as its suites describe them",
     .description =
         "A pattern of offsets moves on by `delta` elements of 8 bytes a step. A thread keeps one offset and "
         "walks the steps. With `wrap: 1` the dense slot stays in registers, and a "
         "checksum proves every load. Bytes count as in Spatter: 8 for each entry and step, and 16 for gs.",
     .parameters = {
         free_text("entry", "a label, such as the entry's place in its suite", "0"),
         choice("kernel", "what is moved", {"gather", "scatter", "gs", "multigather", "multiscatter"}),
         free_text("pattern", "offsets, or a generator", "UNIFORM:8:1").only_with("kernel", with_dense_side),
         free_text("pattern_gather", "for gs the source's offsets, else positions in `pattern`",
                   "UNIFORM:8:1")
             .only_with("kernel", {"gs", "multigather"}),
         free_text("pattern_scatter", "for gs the target's offsets, else positions in `pattern`",
                   "UNIFORM:8:1")
             .only_with("kernel", {"gs", "multiscatter"}),
         integer("delta", "elements that the pattern moves a step", 8, 0, any)
             .only_with("kernel", with_dense_side),
         integer("delta_gather", "the same for the source", 8, 0, any).only_with("kernel", {"gs"}),
         integer("delta_scatter", "the same for the target", 8, 0, any).only_with("kernel", {"gs"}),
         integer("count", "steps", 1024, 1, any),
         integer("wrap", "slots in the dense buffer", 1, 1, any).only_with("kernel", with_dense_side),
         integer("pattern_size", "entries kept of each pattern; 0 keeps all", 0, 0, any),
         integer("boundary", "offsets are taken modulo this; 0 leaves them", 0, 0, any),
         integer("walk", "steps that a thread takes; 0 chooses them from the pattern", 0, 0, 1 << 16),
         team_size_parameter()}});

}  // namespace
}  // namespace kapbench::patterns::spatter
