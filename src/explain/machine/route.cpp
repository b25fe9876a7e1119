#include "explain/machine/route.hpp"

#include <algorithm>
#include <numeric>

namespace kapbench::explain {

Router::Router(const Program& program, const MachineCopies& copies) : program_(program), copies_(copies) {
  for (const std::vector<MachineCopy>& own : copies) visits_by_copy_.emplace_back(own.size());
}

/// For each step of a path, how often its basic block is visited from then on, until its loop is left.
std::vector<int> Router::visits_left(const std::vector<int>& path) const {
  const std::vector<BasicBlock>& blocks = program_.basic_blocks;
  std::vector<int> entries(blocks.size());                // of each loop, so far
  std::vector<std::pair<int, int>> tally(blocks.size());  // an entry of its loop, and the visits in that
  std::vector<int> left(path.size(), 1);
  for (std::size_t step = path.size(); step-- > 0;) {
    const int loop = blocks[path[step]].loop;
    if (loop == no_index) continue;
    auto& [entry, visits] = tally[path[step]];
    left[step] = visits = std::exchange(entry, entries[loop]) == entries[loop] ? visits + 1 : 1;
    const int rank_before = step > 0 ? blocks[path[step - 1]].rank : no_index;
    if (rank_before < blocks[loop].rank || rank_before > blocks[loop].loop_end) ++entries[loop];
  }
  return left;
}

Route Router::route_of(const std::vector<int>& path) {
  const std::vector<int> left = visits_left(path);
  std::vector<std::pair<std::size_t, int>> progress(copies_.size());  // a copy, and the visits done of it
  Route route;
  for (std::size_t step = 0; step < path.size(); ++step) {
    const std::vector<MachineCopy>& copies = copies_[path[step]];
    if (copies.empty()) continue;
    auto& [copy, done] = progress[path[step]];
    if (done == 0) {
      for (copy = 0; copy + 1 < copies.size() && copies[copy].visits > left[step];) ++copy;
    }
    const std::vector<int>& run = copies[copy].runs[done];
    route.insert(route.end(), run.begin(), run.end());
    ++visits_by_copy_[path[step]][copy];
    done = (done + 1) % copies[copy].visits;
  }
  return route;
}

std::vector<double> Router::executions(const std::vector<double>& visits, std::size_t machine_blocks) const {
  std::vector<double> executions(machine_blocks);
  for (std::size_t at = 0; at < copies_.size(); ++at) {
    const std::vector<double>& seen = visits_by_copy_[at];
    const double all = std::accumulate(seen.begin(), seen.end(), 0.0);
    for (std::size_t copy = 0; copy < seen.size(); ++copy) {
      const double share = all > 0 ? seen[copy] / all : copy == 0 ? 1 : 0;
      for (const std::vector<int>& run : copies_[at][copy].runs) {
        for (const int block : run) executions[block] += visits[at] * share / copies_[at][copy].visits;
      }
    }
  }
  return executions;
}

}  // namespace kapbench::explain
