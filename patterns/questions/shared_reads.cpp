#include "kapbench/pattern.hpp"

namespace kapbench::patterns::shared_reads {
namespace {

using InFlight = Constants<1, 4, 8, 16>;

template <int N>
struct ReadTogether {
  static constexpr bool has_no_scratch = true;
  static constexpr int usual_team_size = default_team_size;

  const Word* data;
  Word* output;
  Index team_distance;
  int row;  // distinct elements a step
  int threads_per_address;
  int steps;

  template <class Team>
  KOKKOS_INLINE_FUNCTION void operator()(const Team& team) const {
    const Word* block = data + team.rank() * team_distance;
    auto sums = zero_sums<Word>(team);
    add_up_shared<N>(team, sums, steps, threads_per_address,
                     [&](int step) { return block + Index{step} * row; });
    store_thread_sums(team, sums, output);
  }
};

class SharedReads final : public TeamWorkload {
 public:
  using TeamWorkload::TeamWorkload;

  Traffic traffic() const override {
    return {.read_bytes = checked_product({shape_.threads(), steps_, word_bytes}),
            .footprint_bytes = words_ * word_bytes,
            .teams = shape_.teams,
            .teams_share_footprint = same_data_,
            .vectors_a_load = facts().is_gpu ? 1 : vectors_a_shared_load(sharers_)};
  }

  std::optional<access::Request> first_request() const override {
    return request(access::Space::global, access::Operation::read, word_bytes, shape_.team_size,
                   [&](Index t) { return t / sharers_; });
  }

  void launch() override {
    InFlight::choose(number("in_flight"), [&](auto n) {
      run(shape_,
          ReadTogether<decltype(n)::value>{data_.data(), sums_.data(), same_data_ ? 0 : Index{row_} * steps_,
                                           row_, sharers_, steps_});
    });
  }

  Verification verify() override {
    return verify_thread_sums(sums_, shape_, steps_, [&](Index team, Index t) {
      return sum_of(steps_, [&](Index i) {
        return values_(((same_data_ ? 0 : team) * steps_ + i) * row_ + t / sharers_);
      });
    });
  }

 private:
  const bool same_data_ = is("data", "same");
  const int sharers_ = small("threads_per_address");
  const int steps_ = small("steps");
  const Shape shape_ = shape(number("teams"), small("team_size"));
  const int row_ = static_cast<int>(divide_up(shape_.team_size, sharers_));
  const Hashed<Word> values_{};
  const Index words_ = checked_product({same_data_ ? 1 : shape_.teams, steps_, row_});
  const Array<Word> data_ = array(checked_sum({words_, shared_row_slack}), values_);
  const Array<Word> sums_ = output<Word>(shape_.threads());
};

const Registration registration(
    make<SharedReads>,
    {.name = "shared_reads",
     .summary = "neighbouring threads, or all teams, read the same addresses",
     .description =
         "At each step a team reads the next `team_size / threads_per_address` words. Every thread "
         "makes the same number of loads at any setting, and each load counts.",
     .parameters = {
         integer("threads_per_address", "neighbouring threads that read one element", 1, 1, max_team_size),
         choice("data", "whether each team has its own, or all read the same", {"own", "same"}),
         one_of("in_flight", "loads issued before the first is used", 8, InFlight::values()),
         integer("steps", "loads that each thread makes", 256, 1, 1 << 30), team_size_parameter(),
         teams_parameter()}});

}  // namespace
}  // namespace kapbench::patterns::shared_reads
