#include "explain/timing/thinning.hpp"

#include <algorithm>
#include <cmath>
#include <span>

namespace kapbench::explain {
namespace {

class RouteThinner {
 public:
  RouteThinner(const std::vector<MachineBlock>& blocks, const std::vector<MachineLoop>& loops)
      : blocks_(blocks), loops_(loops) {}

  /// The steps are all within `loop`, or no loop.
  void add_iteration(std::span<const int> steps, int loop, double share, double weight) {
    while (!steps.empty()) {
      const int inner = share < 1 ? loop_within(loop, steps[0]) : loop;
      std::size_t count = 1;
      if (inner == loop) {
        kept.push_back({steps[0], static_cast<float>(weight)});
      } else {
        while (count < steps.size() && loop_within(loop, steps[count]) == inner) ++count;
        add_loop(steps.first(count), inner, share, weight);
      }
      steps = steps.subspan(count);
    }
  }

  std::vector<WeightedBlock> kept;

 private:
  /// The loop directly within `outer` that the block is in, or else `outer`.
  int loop_within(int outer, int block) const {
    int loop = blocks_[block].loop;
    while (loop != outer && loops_[loop].outer != outer) loop = loops_[loop].outer;
    return loop;
  }

  /// An iteration starts with the first of the loop's own blocks that recurs most.
  std::vector<std::size_t> starts_of_iterations(std::span<const int> steps, int loop) const {
    std::map<int, int> recurrences;
    for (const int block : steps) {
      if (blocks_[block].loop == loop) ++recurrences[block];
    }
    std::vector<std::size_t> starts{0};
    const auto marker =
        std::ranges::max_element(recurrences, {}, [](const auto& each) { return each.second; });
    for (std::size_t at = 1; marker != recurrences.end() && at < steps.size(); ++at) {
      if (steps[at] == marker->first) starts.push_back(at);
    }
    return starts;
  }

  void add_loop(std::span<const int> steps, int loop, double share, double weight) {
    // Fewer would not show how iterations overlap.
    constexpr std::size_t fewest = 3;
    std::vector<std::size_t> starts = starts_of_iterations(steps, loop);
    const std::size_t all = starts.size();
    starts.push_back(steps.size());
    const auto some = std::min(
        all, std::max(fewest, static_cast<std::size_t>(std::ceil(share * static_cast<double>(all)))));
    const double each = static_cast<double>(all) / static_cast<double>(some);
    for (std::size_t taken = 0; taken < some; ++taken) {
      const std::size_t at = (2 * taken + 1) * all / (2 * some);
      add_iteration(steps.subspan(starts[at], starts[at + 1] - starts[at]), loop,
                    some > fewest ? 1 : share * each, weight * each);
    }
  }

  const std::vector<MachineBlock>& blocks_;
  const std::vector<MachineLoop>& loops_;
};

}  // namespace

std::vector<WeightedBlock> thinned(const Route& route, double share, const std::vector<MachineBlock>& blocks,
                                   const std::vector<MachineLoop>& loops) {
  RouteThinner thinner(blocks, loops);
  thinner.add_iteration(route, no_index, share, 1);
  // A loop that was not recognised, as one within a line of PTX, is cut off.
  const auto most =
      static_cast<std::size_t>(4 * std::min(1.0, share) * static_cast<double>(route.size())) + 2000;
  if (thinner.kept.size() > most) thinner.kept.resize(most);
  return std::move(thinner.kept);
}

}  // namespace kapbench::explain
