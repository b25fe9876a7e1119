#include "kapbench/pattern.hpp"

namespace kapbench::patterns::lookups {
namespace {

constexpr int line_words = 16;
constexpr Index lookups_a_core = 1 << 16;

/// Which line the nth lookup reads.
template <bool Random>
KOKKOS_FORCEINLINE_FUNCTION Index line_of(Index lookup, Index lines) {
  if constexpr (Random)
    return static_cast<Index>(std::uint64_t{narrow_hash(static_cast<Word>(lookup))} * lines >> 32U);
  return lookup;
}

template <bool Random, bool Prefetches>
struct Look {
  const Word* table;
  Word* sums;
  Index lines;
  Index first;
  Index cores_apart;
  int distance;
  int work;

  template <class Team>
  KOKKOS_INLINE_FUNCTION void operator()(const Team& team) const {
    const auto place = [&](Index lookup) { return table + line_of<Random>(lookup, lines) * line_words; };
    const Index start = first + team.rank() * cores_apart;
    Word sum = 0;
    for (Index lookup = start; lookup < start + lookups_a_core; ++lookup) {
      if constexpr (Prefetches) hint_reading(place(lookup + distance), word_bytes);
      Word value = *place(lookup);
      for (int round = 0; round < work; ++round) value = churn(value);
      sum += value;
    }
    sums[team.rank()] = sum;
  }
};

class Lookups final : public TeamWorkload {
 public:
  explicit Lookups(const Setup& setup) : TeamWorkload(setup) {
    require_cpu("`gather` asks a GPU about random reads");
  }

  Traffic traffic() const override {
    return {.read_bytes = cores_ * lookups_a_core * word_bytes,
            .footprint_bytes = lines_ * line_words * word_bytes,
            .teams = cores_,
            .teams_share_footprint = is_random_};
  }

  void reset() override {
    TeamWorkload::reset();
    launches_ = 0;
    if (is("pages", "huge") && huge_page_share().value_or(0) < 0.5)
      throw Unsupported("the system gave no huge pages; see /sys/kernel/mm/transparent_hugepage/enabled");
  }

  /// Each launch goes on from the last, so that it finds its lines in a cache only if the whole table fits.
  void launch() override {
    const Index first = launches_++ * lookups_a_core % cores_apart_;
    Switch::choose(is_random_, [&](auto random) {
      Switch::choose(distance_ > 0, [&](auto prefetches) {
        device().launch_host_teams(
            label(), {cores_, 1},
            Look<decltype(random)::value, decltype(prefetches)::value>{
                table_.data(), sums_.data(), lines_, first, cores_apart_, distance_, work_});
      });
    });
  }

  Verification verify() override {
    return verify_equal(sums_, {"cores", 1, lookups_a_core * (2 + work_)}, [&](Index core) {
      return sum_of(lookups_a_core, [&](Index at) {
        const Index lookup = core * cores_apart_ + at;
        Word value = values_((is_random_ ? line_of<true>(lookup, lines_) : lookup) * line_words);
        for (int round = 0; round < work_; ++round) value = churn(value);
        return value;
      });
    });
  }

 private:
  const bool is_random_ = is("order", "random");
  const int distance_ = small("prefetch");
  const int work_ = small("work");
  const Index cores_ = facts().compute_units;
  const Index asked_lines_ = divide_up(number("size"), line_words* word_bytes);
  const Index cores_apart_ = round_up(divide_up(asked_lines_, cores_), lookups_a_core);
  const Index lines_ = is_random_ ? asked_lines_ : cores_ * cores_apart_;
  const Hashed<Word> values_{};
  const Array<Word> table_ = array((lines_ + distance_) * line_words, values_,
                                   {is("pages", "small") ? Memory::small_pages : Memory::own});
  const Array<Word> sums_ = output<Word>(cores_);
  Index launches_ = 0;
};

const Registration registration(
    make<Lookups>,
    {.name = "lookups",
     .summary = "a CPU's reads of one word a cache line, with software prefetch and with small or huge pages",
     .description = "Each core reads a word from each of 65,536 lines of a table, works on it and adds it "
                    "up. It knows its addresses in advance, as in a batch of hash lookups. In order, each "
                    "core has a part of the table, of at least 4 MiB. The words read count. A GPU skips it.",
     .parameters = {
         choice("order", "of the lines", {"random", "sequential"}),
         integer("prefetch", "how many lookups ahead a line is asked for; 0 for not at all", 0, 0, 4096),
         integer("work", "rounds of two multiply-adds on each word", 8, 0, 1024),
         choice("pages", "`default` is huge where the system has them, and `huge` skips where not",
                {"default", "huge", "small"}),
         byte_size("size", "of the table", "8 LLC", 64).at_most(64 * gib)}});

}  // namespace
}  // namespace kapbench::patterns::lookups
