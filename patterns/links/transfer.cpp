#include <cstring>

#include "kapbench/pattern.hpp"

namespace kapbench::patterns::transfer {
namespace {

using Element = Words<16>;
constexpr int team_size = 256;
constexpr Index team_words = Index{4} * team_size;

/// With two ways, neighbouring teams go opposite ones.
struct CopyWords {
  static constexpr bool has_no_scratch = true;

  Links::Copy one;
  Links::Copy other;
  int ways;
  Index words;

  template <class Team>
  KOKKOS_INLINE_FUNCTION void operator()(const Team& team) const {
    const Links::Copy copy = team.rank() % ways == 0 ? one : other;
    const Index start = team.rank() / ways * team_words;
    const int count = static_cast<int>(lesser(words - start, Index{team_words}));
    Word* const to = static_cast<Word*>(copy.to) + start;
    const Word* const from = static_cast<const Word*>(copy.from) + start;
    team.first(count / 4,
               [&](int t) { reinterpret_cast<Element*>(to)[t] = reinterpret_cast<const Element*>(from)[t]; });
    team.first(count % 4, [&](int t) { to[count - 1 - t] = from[count - 1 - t]; });
  }
};

class Transfer final : public TeamWorkload {
 public:
  explicit Transfer(const Setup& setup) : TeamWorkload(setup) {
    if (number("size") % word_bytes != 0) throw BadParameter("size", "size must be a multiple of 4 bytes");
    if (!links().moves_pages_on_demand() && is_managed_)
      throw Unsupported("this GPU does not move managed pages on demand");
  }

  Traffic traffic() const override {
    return {.read_bytes = on_host_.bytes(),
            .written_bytes = back_on_host_.bytes(),
            .footprint_bytes = on_host_.bytes() + back_on_host_.bytes(),
            .crosses_link = true};
  }

  bool needs_the_host() const override { return is_managed_ || is("memory", "pageable"); }
  bool changes_its_input() const override { return is_managed_; }

  void reset() override {
    TeamWorkload::reset();
    restore();
  }

  /// Managed pages go back to where they are not needed.
  void restore() override {
    if (!is_managed_) return;
    if (goes_in_) links().move_managed(on_host_.data(), on_host_.bytes(), false);
    if (goes_out_) links().move_managed(on_device_.data(), on_device_.bytes(), true);
    device().wait();
  }

  void launch() override {
    const Links::Copy in{arrived_.data(), on_host_.data()};
    const Links::Copy out{back_on_host_.data(), on_device_.data()};
    const Links::Copy first = goes_in_ ? in : out;
    const Index bytes = words_ * word_bytes;
    if (is_managed_) {
      if (goes_in_) copy_by_kernel(in, in, 1);
      if (goes_out_) std::memcpy(out.to, out.from, bytes);
    } else if (is("memory", "mapped")) {
      copy_by_kernel(first, out, goes_in_ && goes_out_ ? 2 : 1);
    } else if (goes_in_ && goes_out_) {
      links().copy_at_once(in, out, bytes);
    } else {
      links().copy(first, bytes);
    }
  }

  Verification verify() override {
    const Verification in = goes_in_ ? verify_equal(arrived_, {}, going_in_) : Verification{};
    return goes_out_ && in.error.empty() ? verify_equal(back_on_host_, {}, going_out_) : in;
  }

 private:
  void copy_by_kernel(Links::Copy one, Links::Copy other, int ways) {
    run(shape(ways * divide_up(words_, team_words), team_size), CopyWords{one, other, ways, words_});
  }

  const bool is_managed_ = is("memory", "managed");
  const bool goes_in_ = !is("direction", "to_host");
  const bool goes_out_ = !is("direction", "to_device");
  const Index words_ = number("size") / word_bytes;
  const Memory hosts_ = is_managed_ || is("memory", "pageable") ? Memory::pageable : Memory::pinned;
  const Hashed<Word> going_in_{.seed = 1};
  const Hashed<Word> going_out_{.seed = 2};
  const Array<Word> on_host_ =
      array(goes_in_ ? words_ : 0, going_in_, {is_managed_ ? Memory::managed : hosts_});
  const Array<Word> arrived_ = output<Word>(on_host_.size());
  const Array<Word> on_device_ =
      array(goes_out_ ? words_ : 0, going_out_, {is_managed_ ? Memory::managed : Memory::own});
  const Array<Word> back_on_host_ = output<Word>(on_device_.size(), {hosts_});
};

const Registration registration(
    make<Transfer>,
    {.name = "transfer",
     .summary = "copies between the host and a GPU: pageable, pinned, mapped and managed memory",
     .description = "`pinned` and `pageable` memory go by cudaMemcpyAsync, both ways at once in two streams. "
                    "A kernel reads or writes `mapped` memory in place. `managed` memory starts on the other "
                    "side, and comes by page faults as a kernel or the host reads it. Each byte counts once. "
                    "The time is that of one transfer in a queue of them, without a wait for its end.",
     .parameters = {
         choice("memory", "the kind on the host's side", {"pinned", "pageable", "mapped", "managed"}),
         choice("direction", "of the data", {"to_device", "to_host", "both"}),
         byte_size("size", "that goes each way", 128 * mib, 4).at_most(16 * gib)}});

}  // namespace
}  // namespace kapbench::patterns::transfer
