#include <algorithm>

#include "explain/interpreter/program/program.hpp"

namespace kapbench::explain {
namespace {

/// Where a register is used, if that is one stretch of one basic block that starts by writing all its lanes.
struct LiveRange {
  int first = no_index;
  int last = no_index;
  bool lasts = false;
};

std::vector<LiveRange> find_live_ranges(Program& program) {
  std::vector<LiveRange> ranges(program.registers);
  for (const BasicBlock& basic_block : program.basic_blocks) {
    if (basic_block.counted)
      ranges[basic_block.counted->counter].lasts = ranges[basic_block.counted->bound].lasts = true;
    for (int at = basic_block.first; at < basic_block.end; ++at) {
      Op& op = program.ops[at];
      const auto use = [&](Register each, bool defines) {
        LiveRange& range = ranges[each];
        range.lasts |= range.first == no_index ? !defines : range.first < basic_block.first;
        if (range.first == no_index) range.first = at;
        range.last = at;
      };
      each_source(op, [&](Register source) { use(source, false); });
      for (const Register output : op.outputs) use(output, op.guard == no_index);
    }
  }
  return ranges;
}

}  // namespace

void allocate_registers(Program& program) {
  const std::vector<LiveRange> ranges = find_live_ranges(program);
  std::vector<Register> renamed(program.registers, no_index);
  Register count = 0;
  std::map<Register, Bits> constants;
  for (const auto& [holder, value] : program.constants) {
    if (ranges[holder].first != no_index || ranges[holder].lasts)
      constants[renamed[holder] = count++] = value;
  }
  program.constants = std::move(constants);
  // The clock is the only one that changes while a thread runs, and so is part of its state.
  for (auto& [special, holder] : program.specials) {
    if (special != SpecialRegister::clock) renamed[holder] = count++;
  }
  program.lasting.first = count;
  for (Register each = 0; each < program.registers; ++each) {
    if (renamed[each] == no_index && ranges[each].lasts) renamed[each] = count++;
  }
  for (auto& [special, holder] : program.specials)
    holder = renamed[holder] = renamed[holder] != no_index ? renamed[holder] : count++;
  program.first_spare = program.lasting.second = count;
  count += Program::spare_registers;
  std::vector<Register> unused;
  for (int at = 0; at < std::ssize(program.ops); ++at) {
    Op& op = program.ops[at];
    // An op's outputs get none of its inputs' registers, so that it may write one before it has read all.
    std::vector<Register> freed;
    const auto rename = [&](Register& each) {
      Register& own = renamed[each];
      if (own == no_index && unused.empty()) unused.push_back(count++);
      if (own == no_index) {
        own = unused.back();
        unused.pop_back();
      }
      if (own > program.first_spare && ranges[each].last == at && std::ranges::count(freed, own) == 0)
        freed.push_back(own);
      each = own;
    };
    each_source(op, rename);
    for (Register& output : op.outputs) rename(output);
    unused.insert(unused.end(), freed.begin(), freed.end());
  }
  for (BasicBlock& basic_block : program.basic_blocks) {
    if (!basic_block.counted) continue;
    for (Register* each : {&basic_block.counted->counter, &basic_block.counted->bound})
      *each = renamed[*each];
  }
  program.registers = count;
}

}  // namespace kapbench::explain
