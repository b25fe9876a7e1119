#pragma once

// A kernel's machine code, tied to the Program that was loaded from its PTX.
//
// The interpreter runs PTX, which has the values. But a GPU runs what NVIDIA's assembler makes of that: it
// unrolls loops, moves loads up, joins accesses, turns branches into guards, and spills registers. None of
// that is guessed here. nvdisasm lists each machine instruction with its PTX line, and from that follow:
//
// - the instructions, with their pipes and waits, in blocks and loops (this header);
// - which blocks do the work of each basic block of the PTX, and for how many of its visits (copies.hpp);
// - the blocks that a warp runs, given its path through the PTX (route.hpp);
// - the requests that the assembler has joined, dropped or aggregated (requests.hpp).
//
// No machine instruction is executed. So a branch that the assembler has made within one PTX instruction,
// as to the slow path of a division, is taken to go the usual way.

#include "explain/interpreter/program/program.hpp"
#include "kernel/sass/listing.hpp"

namespace kapbench::explain {

namespace sass = kernel::sass;

/// The part of a multiprocessor that an instruction keeps busy, besides its scheduler.
enum class Pipe { none, fp32, multiply, integer, fp64, special, tensor, pipes };

struct MachineInstruction {
  // clang-format off
  enum class Role {
    compute,
    glue,  ///< it moves a value or steers the warp, and the assembler puts it anywhere
    load, store, atomic, constant, shuffle, barrier, fence,
    copy, bulk_copy, commit_copies, await_copies, product, await_products
  };
  // clang-format on

  Role role = Role::compute;
  Pipe pipe = Pipe::none;
  sass::Control control = {};
  /// What it was made from; of a function that is called twice, the first. That is no_index for none.
  int op = no_index;
  int bytes = 4;       ///< the width of each thread's access, or of a product
  int groups = 0;      ///< the groups of copies that `await_copies` leaves under way
  int bank_reads = 0;  ///< the most operands that it reads from one of the two banks of registers
  bool is_spill = false;

  bool accesses_memory() const {
    return role == Role::load || role == Role::store || role == Role::atomic || role == Role::copy ||
           role == Role::bulk_copy;
  }
  /// Whether it does what the interpreter has counted for its op.
  bool moves_data() const {
    return !is_spill && op != no_index &&
           (accesses_memory() || role == Role::constant || pipe == Pipe::tensor);
  }
};

/// Straight code: the instructions from `first` to before `end`.
struct MachineBlock {
  int first = 0;
  int end = 0;
  int loop = no_index;       ///< the innermost that it is in
  int dominator = no_index;  ///< the last block before it, in the same loop, that no branch leads around

  int size() const { return end - first; }
};

struct MachineLoop {
  int outer = no_index;
  int depth = 1;
};

/// It leaves out what hardly ever runs.
struct MachineCode {
  std::vector<MachineInstruction> instructions;
  std::vector<MachineBlock> blocks;
  std::vector<MachineLoop> loops;
  sass::Code listed;  ///< the same instructions, as nvdisasm has them
  /// For each line of the PTX, the op that stands for it in each place where its function is inlined.
  std::multimap<int, int> ops_by_line;
};

MachineCode read_machine_code(const sass::Code& listed, const Program& program);

}  // namespace kapbench::explain
