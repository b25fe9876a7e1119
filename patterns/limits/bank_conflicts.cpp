#include "kapbench/pattern.hpp"

namespace kapbench::patterns::bank_conflicts {
namespace {

using ElementBytes = Constants<4, 8, 16>;
constexpr int span_bytes = 16384;  // within which threads start
constexpr int lap = 32;            // elements that each then walks, again and again

template <int Bytes>
struct ReadScratch {
  const Words<Bytes>* data;
  Word* checksums;
  int elements;
  int stride;
  int steps;
  int period;

  template <class Team>
  KOKKOS_INLINE_FUNCTION void operator()(const Team& team) const {
    auto* tile = team.template scratch<Words<Bytes>>();
    share_out(team, elements, [&](int at) { tile[at] = data[at]; });
    team.barrier();
    auto sums = zero_sums<Words<Bytes>>(team);
    const auto start = [&](int t) { return t * stride % (span_bytes / Bytes); };
    with_offsets(team, start, [&](const auto& starts) {
      add_up_laps<64 / Bytes>(team, sums, steps, period,
                              [&](int t, int step) { return tile[starts[t] + step]; });
    });
    store_checksum(team, sums, checksums);
  }
};

class BankConflicts final : public TeamWorkload {
 public:
  using TeamWorkload::TeamWorkload;

  Traffic traffic() const override {
    return {.read_bytes = checked_product({shape_.threads(), steps_, element_bytes_}),
            .footprint_bytes = data_.bytes(),
            .space = access::Space::scratch,
            .teams = shape_.teams,
            .teams_share_footprint = true};
  }

  std::optional<access::Request> first_request() const override {
    return request(access::Space::scratch, access::Operation::read, element_bytes_, shape_.team_size,
                   [&](Index t) { return t * stride_ % span_; });
  }

  void launch() override {
    ElementBytes::choose(element_bytes_, [&](auto bytes) {
      constexpr int Bytes = decltype(bytes)::value;
      run(shape_,
          ReadScratch<Bytes>{data_.as<Words<Bytes>>(), checksums_.data(), elements_, stride_, steps_, lap});
    });
  }

  Verification verify() override {
    const Index words = element_bytes_ / word_bytes;
    return verify_checksums(checksums_, shape_, steps_ * words, [&](Index, Index t) {
      return sum_of(steps_ * words, [&](Index at) {
        return values_((t * stride_ % span_ + at / words % lap) * words + at % words);
      });
    });
  }

 private:
  const int element_bytes_ = small("element_bytes");
  const int stride_ = small("stride");
  const int steps_ = small("steps");
  const int span_ = span_bytes / element_bytes_;
  const int elements_ = std::min((small("team_size") - 1) * stride_, span_ - 1) + lap;
  const Shape shape_ = shape(number("teams"), small("team_size"), elements_* element_bytes_);
  const Hashed<Word> values_{};
  const Array<Word> data_ = array(shape_.scratch_bytes / word_bytes, values_);
  const Array<Word> checksums_ = output<Word>(shape_.teams);
};

const Registration registration(
    make<BankConflicts>,
    {.name = "bank_conflicts",
     .summary = "scratch reads at a stride between threads",
     .description =
         "Thread t starts at element `t * stride`, modulo 16 KiB, and reads 32 elements in a row from "
         "there, again and again, 64 bytes in flight. The bytes read from scratch count.",
     .parameters = {one_of("element_bytes", "the width of a read", 4, ElementBytes::values()),
                    integer("stride", "elements between neighbouring threads; 0 is a broadcast", 1, 0, 1024),
                    integer("steps", "reads that each thread makes", 4096, 1, 1 << 24), team_size_parameter(),
                    teams_parameter()}});

}  // namespace
}  // namespace kapbench::patterns::bank_conflicts
