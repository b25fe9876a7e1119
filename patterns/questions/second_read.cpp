#include "kapbench/pattern.hpp"

namespace kapbench::patterns::second_read {
namespace {

constexpr int lap = 16;                 // pairs of rows; few enough to stay in the first cache of a GPU
constexpr int scattered_distance = 33;  // words between threads: a line each, and a bank each

constexpr int in_flight = 4;

template <bool AfterWork>
struct ReadTwice {
  static constexpr bool has_no_scratch = true;
  static constexpr int usual_team_size = default_team_size;

  const Word* data;
  Word* output;
  int distance;
  int steps;
  int work;
  Word zero;  // unknown to the compiler, so that an address can be made to wait for the work

  template <class Team>
  KOKKOS_INLINE_FUNCTION void operator()(const Team& team) const {
    // Beside a single round, a CPU would notice the loop over rounds.
    if (Team::on_host && work == 1) return read_twice(team, 1);
    read_twice(team, work);
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void read_twice(const Team& team, int rounds) const {
    const int size = team.size();
    auto sums = zero_sums<Word>(team);
    const auto second_offset = [&](int t) { return t * distance; };
    with_offsets(team, second_offset, [&](const auto& seconds) {
      side_by_side<Word, 4>(team, [&](const auto& threads) {
        auto sum = threads.get(sums);
        using Group = Lanes<decltype(sum), in_flight>;
        KAPBENCH_KEEP_ROLLED
        for (int step = 0; step < steps; step += in_flight) {
          const Word* rows = data + step % lap * 2 * size;
          const auto read = [&](const auto& first_of) {
            return Group::from(
                [&](int k) { return threads.of([&](int t) { return first_of(t)[2 * k * size]; }); });
          };
          const auto read_seconds = [&](int wait) {
            return read([&](int t) { return rows + size + seconds[t] + wait; }).total();
          };
          Group firsts = read([&](int t) { return rows + t; });
          if constexpr (!AfterWork) sum += read_seconds(0);
          KAPBENCH_KEEP_ROLLED
          for (int round = 0; round < rounds; ++round)
            firsts.each([&](int k, const auto& value) { firsts[k] = churn(value); });
          const auto worked = firsts.total();
          sum += worked;
          if constexpr (AfterWork) sum += read_seconds(threads.after(worked, zero));
        }
        threads.set(sums, sum);
      });
    });
    store_thread_sums(team, sums, output);
  }
};

class SecondRead final : public TeamWorkload {
 public:
  explicit SecondRead(const Setup& setup) : TeamWorkload(setup) {
    if (steps_ % in_flight != 0)
      throw BadParameter("steps", "steps must be a multiple of 4, the steps in flight");
  }

  Traffic traffic() const override {
    return {.read_bytes = checked_product({shape_.threads(), steps_, 2, word_bytes}),
            .footprint_bytes = data_.bytes(),
            .teams = shape_.teams,
            .teams_share_footprint = true};
  }

  std::optional<access::Request> first_request() const override {
    return request(access::Space::global, access::Operation::read, word_bytes, shape_.team_size,
                   [&](Index t) { return shape_.team_size + t * distance_; });
  }

  void launch() override {
    Switch::choose(is("when", "after_work"), [&](auto after_work) {
      run(shape_,
          ReadTwice<decltype(after_work)::value>{data_.data(), sums_.data(), distance_, steps_, work_, 0});
    });
  }

  Verification verify() override {
    return verify_thread_sums(sums_, shape_, Index{steps_} * (2 + work_), [&](Index, Index t) {
      return sum_of(steps_, [&](Index i) {
        Word first = values_(2 * (i % lap) * shape_.team_size + t);
        for (int round = 0; round < work_; ++round) first = churn(first);
        return first + values_((2 * (i % lap) + 1) * shape_.team_size + t * distance_);
      });
    });
  }

 private:
  const int distance_ = is("second", "scattered") ? scattered_distance : 1;
  const int steps_ = small("steps");
  const int work_ = small("work");
  const Shape shape_ = shape(number("teams"), small("team_size"));
  const Hashed<Word> values_{};
  const Array<Word> data_ = array((2 * lap - 1 + distance_) * shape_.team_size, values_);
  const Array<Word> sums_ = output<Word>(shape_.threads());
};

const Registration registration(
    make<SecondRead>,
    {.name = "second_read",
     .summary = "whether a read stays coalesced when other work comes before it",
     .description =
         "At each step thread t reads `x[t]`, works on it, and reads `x[t + team_size]` (next_row) or, "
         "for contrast, `x[33 * t + team_size]` (scattered). All teams read the same few rows, so the "
         "time is that of the requests and not of the memory. Both reads count; the prediction is of the "
         "second.",
     .parameters = {choice("when", "when the second read is issued", {"at_once", "after_work"}),
                    choice("second", "where the second read goes", {"next_row", "scattered"}),
                    integer("work", "rounds of two multiply-adds on the first value", 1, 0, 1024),
                    integer("steps", "pairs of reads that each thread makes", 512, in_flight, 1 << 30),
                    team_size_parameter(), teams_parameter()}});

}  // namespace
}  // namespace kapbench::patterns::second_read
