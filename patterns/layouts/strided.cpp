#include "kapbench/pattern.hpp"

namespace kapbench::patterns::strided {
namespace {

using ElementBytes = Constants<4, 8, 16>;
constexpr int steps = 32;

template <int Bytes>
struct ReadStrided {
  static constexpr bool has_no_scratch = true;

  const Words<Bytes>* data;
  Word* checksums;
  int stride;

  template <class Team>
  KOKKOS_INLINE_FUNCTION void operator()(const Team& team) const {
    const Index row = Index{team.size()} * stride;
    const Words<Bytes>* block = data + team.rank() * row * steps;
    auto sums = zero_sums<Words<Bytes>>(team);
    const auto start = [&](int t) { return t * stride; };
    with_offsets(team, start, [&](const auto& starts) {
      add_up<8>(team, sums, steps, [&](int t, int step) { return (block + step * row)[starts[t]]; });
    });
    store_checksum(team, sums, checksums);
  }
};

class Strided final : public TeamWorkload {
 public:
  using TeamWorkload::TeamWorkload;

  Traffic traffic() const override {
    // A cache gives a whole line to an element, so that is what one touches.
    const Index bytes_touched =
        std::min<Index>(stride_ * element_bytes_, std::max(facts().line_bytes, element_bytes_));
    return {.read_bytes = loads_ * element_bytes_,
            .footprint_bytes = loads_ * bytes_touched,
            .teams = shape_.teams};
  }

  std::optional<access::Request> first_request() const override {
    return request(access::Space::global, access::Operation::read, element_bytes_, shape_.team_size,
                   [&](Index t) { return offset_ + t * stride_; });
  }

  void launch() override {
    ElementBytes::choose(element_bytes_, [&](auto bytes) {
      constexpr int Bytes = decltype(bytes)::value;
      run(shape_, ReadStrided<Bytes>{data_.as<Words<Bytes>>() + offset_, checksums_.data(), stride_});
    });
  }

  Verification verify() override {
    return verify_checksums(checksums_, shape_, steps * words_, [&](Index team, Index t) {
      return sum_of(steps, [&](Index i) {
        const Index element = offset_ + ((team * steps + i) * shape_.team_size + t) * stride_;
        return sum_of(words_, [&](Index word) { return values_(element * words_ + word); });
      });
    });
  }

 private:
  const int element_bytes_ = small("element_bytes");
  const int words_ = element_bytes_ / word_bytes;
  const int stride_ = small("stride");
  const Index offset_ = number("offset");
  const Shape shape_ = shape(
      divide_up(number("size"), number("team_size") * steps * stride_ * element_bytes_), small("team_size"));
  const Index loads_ = shape_.threads() * steps;
  const Hashed<Word> values_{};
  const Array<Word> data_ = array(checked_product({loads_, stride_, words_}) + offset_ * words_, values_);
  const Array<Word> checksums_ = output<Word>(shape_.teams);
};

const Registration registration(
    make<Strided>,
    {.name = "strided",
     .summary = "global reads at a stride, or from a misaligned start",
     .description = "Load n of the launch reads element `offset + n * stride`, with neighbouring threads on "
                    "neighbouring loads, eight in flight. Only the elements read count.",
     .parameters = {
         integer("stride", "elements between neighbouring threads", 1, 1, 1 << 16),
         integer("offset", "elements from an aligned address to the first one read", 0, 0, 1 << 20),
         one_of("element_bytes", "the width of a read", 4, ElementBytes::values()),
         byte_size("size", "that the reads span, rounded up to whole teams", "8 LLC"),
         team_size_parameter()}});

}  // namespace
}  // namespace kapbench::patterns::strided
