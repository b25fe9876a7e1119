#include <algorithm>

#include "explain/interpreter/program/program.hpp"

namespace kapbench::explain {
namespace {

/// Ranks each basic block after all that lead to it, but for the jumps that close a loop, and keeps each
/// loop's basic blocks together.
class BasicBlockRanking {
 public:
  explicit BasicBlockRanking(Program& program)
      : basic_blocks_(program.basic_blocks),
        after_(basic_blocks_.size()),
        before_(basic_blocks_.size()),
        marks_(basic_blocks_.size()) {
    for (int at = 0; at < std::ssize(basic_blocks_); ++at) {
      const Op& last = program.ops[basic_blocks_[at].end - 1];
      const bool leaves = last.kind == Op::Kind::branch || last.kind == Op::Kind::exit;
      if (last.kind == Op::Kind::branch) after_[at].push_back(basic_blocks_[at].target);
      if (!leaves || last.guard != no_index) after_[at].push_back(at + 1);
      for (const int next : after_[at]) before_[next].push_back(at);
    }
  }

  /// Ranks the basic blocks with this mark. Their strongly connected components, which Kosaraju's search
  /// finds, are the loops; without its header, a loop is ranked in the same way.
  void rank(const std::vector<int>& starts, int mark, int depth = 0, int loop = no_index) {
    constexpr int deepest_loop = 200;
    if (depth > deepest_loop) throw CannotRun(no_index, "its loops are nested too deeply");
    const int seen = ++last_mark_;
    std::vector<int> order;
    for (const int start : starts) visit(start, after_, mark, seen, order);
    std::ranges::reverse(order);
    for (const int head : order) {
      std::vector<int> part;
      const int own = ++last_mark_;
      visit(head, before_, seen, own, part);
      if (part.empty()) continue;
      basic_blocks_[head].rank = next_rank_++;
      marks_[head] = no_index;
      const bool is_header = part.size() > 1 || basic_blocks_[head].target == head;
      basic_blocks_[head].loop = is_header ? head : loop;
      if (is_header) basic_blocks_[head].outer_loop = loop;
      if (part.size() > 1) rank(after_[head], own, depth + 1, head);
      basic_blocks_[head].loop_end = next_rank_++;
    }
  }

 private:
  /// Marks what can be reached, and lists each when all that follow it are listed.
  void visit(int start, const std::vector<std::vector<int>>& edges, int from, int to,
             std::vector<int>& list) {
    std::vector<std::pair<int, std::size_t>> path;
    const auto enter = [&](int basic_block) {
      if (marks_[basic_block] != from) return;
      marks_[basic_block] = to;
      path.emplace_back(basic_block, 0);
    };
    for (enter(start); !path.empty();) {
      auto& [basic_block, taken] = path.back();
      if (taken < edges[basic_block].size()) {
        enter(edges[basic_block][taken++]);
      } else {
        list.push_back(basic_block);
        path.pop_back();
      }
    }
  }

  std::vector<BasicBlock>& basic_blocks_;
  std::vector<std::vector<int>> after_;
  std::vector<std::vector<int>> before_;
  std::vector<int> marks_;
  int last_mark_ = 0;
  int next_rank_ = 0;
};

}  // namespace

void find_basic_blocks(Program& program) {
  const int count = static_cast<int>(program.ops.size());
  std::vector<int> basic_block_from(count + 1, no_index);
  basic_block_from[0] = 0;
  for (int at = 0; at < count; ++at) {
    const Op& op = program.ops[at];
    if (op.kind == Op::Kind::branch) basic_block_from[op.target] = 0;
    if (op.ends_basic_block()) basic_block_from[at + 1] = 0;
  }
  for (int at = 0; at < count; ++at) {
    if (basic_block_from[at] != no_index) {
      basic_block_from[at] = static_cast<int>(program.basic_blocks.size());
      program.basic_blocks.push_back({at});
    }
    program.basic_blocks.back().end = at + 1;
  }
  for (BasicBlock& basic_block : program.basic_blocks) {
    const Op& last = program.ops[basic_block.end - 1];
    if (last.kind == Op::Kind::branch) basic_block.target = basic_block_from[last.target];
  }
  BasicBlockRanking(program).rank({0}, 0);
}

}  // namespace kapbench::explain
