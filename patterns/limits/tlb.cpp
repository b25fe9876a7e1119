#include <unistd.h>

#include "kapbench/pattern.hpp"

namespace kapbench::patterns::tlb {
namespace {

constexpr int unit_words = 16;
constexpr Index unit_bytes = Index{unit_words} * word_bytes;
using Walk = Chase<unit_words, true>;

class Tlb final : public TeamWorkload {
 public:
  using TeamWorkload::TeamWorkload;

  Traffic traffic() const override {
    return {.read_bytes = steps_ * word_bytes,
            .footprint_bytes = tour_.nodes * line_units_ * unit_bytes,
            .teams = 1,
            .teams_share_footprint = true,
            .dependent_loads = steps_,
            .skips_first_cache = facts().backend == "cuda"};
  }

  std::map<std::string, std::string> notes() const override {
    return {{"a page", format_bytes(page_bytes_)}};
  }

  void reset() override {
    walk(0).link(device(), tour_);
    run(Shape{}, walk(warming_steps_));
  }

  void launch() override { run(Shape{}, walk(steps_)); }
  Verification verify() override { return verify_chase(state_, tour_, warming_steps_, steps_); }

 private:
  Walk walk(Index steps) const { return {next_.data(), state_.data(), steps}; }

  const bool is_spread_ = is("layout", "spread");
  const Index page_bytes_ = facts().is_gpu ? 2 * mib : sysconf(_SC_PAGESIZE);
  const Index page_units_ = page_bytes_ / unit_bytes;
  const Index line_units_ = std::max<Index>(1, facts().line_bytes / unit_bytes);
  // Each page's line is at another place in it, or all would compete for one set of a cache.
  const Tour tour_ = is_spread_ ? Tour{number("pages"), page_units_, page_units_ / line_units_, line_units_}
                                : Tour{number("pages"), line_units_};
  const Index steps_ = facts().is_gpu ? 4096 : 65536;
  const Index warming_steps_ = round_up(tour_.nodes, 16);
  const Array<Word> next_ = output<Word>(tour_.nodes * tour_.spacing * unit_words,
                                         {is_spread_ && !facts().is_gpu ? Memory::small_pages : Memory::own});
  const Array<Word> state_ = output<Word>(2);
};

const Registration registration(
    make<Tlb>,
    {.name = "tlb",
     .summary = "the reach of the TLBs: a dependent load's latency against the number of pages",
     .description = "One thread follows a random chain through one cache line of each page. `packed` has the "
                    "same number of lines side by side, so the difference is the cost of translating "
                    "addresses. A page is the system's small one on a CPU, and 2 MiB on a GPU. On NVIDIA the "
                    "loads go past the L1, which needs no translation.",
     .parameters = {
         integer("pages", "that the chain goes through", 1024, 1, 1 << 17),
         choice("layout", "a line in each page, or as many lines together", {"spread", "packed"})}});

}  // namespace
}  // namespace kapbench::patterns::tlb
