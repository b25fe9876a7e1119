#pragma once

// A Program is the PTX of one launch in the form that the interpreter runs.
//
// Calls are inlined, and each instruction becomes one or more ops on the registers of a whole warp; numbers
// and the kernel's parameters become constants. An instruction that is not understood still loads, and
// poisons its results (poison.hpp).
//
// PTX is not what a GPU runs. Where NVIDIA's assembler has changed which requests a warp makes, machine/
// notes that in the ops and loops before they run.

#include <algorithm>
#include <functional>
#include <map>
#include <stdexcept>
#include <utility>

#include "explain/interpreter/program/lanes.hpp"
#include "kernel/launch.hpp"
#include "kernel/ptx/module.hpp"

namespace kapbench::explain {

namespace ptx = kernel::ptx;

/// The x, y and z of a thread or block, whose `number` counts along the first of `axes` fastest.
inline std::array<Index, 3> coordinates_of(Index number, const Extents& extents,
                                           const std::array<int, 3>& axes = {0, 1, 2}) {
  std::array<Index, 3> place{};
  for (const int axis : axes) place[axis] = std::exchange(number, number / extents[axis]) % extents[axis];
  return place;
}

/// An array, a variable or a parameter. Outside shared memory each has addresses far from all others, so that
/// an access beyond one does not land in the next.
struct MemoryRegion {
  static constexpr const char* name_of_grid_barrier = "the grid's barrier";
  static constexpr int slot_bits = 44;
  /// From this bit up, an address of shared memory has 0 for the thread's own block, or a block's rank in its
  /// cluster plus 1.
  static constexpr unsigned rank_shift = 24;
  /// Shared memory starts at this generic address.
  static constexpr Bits shared_window = Bits{1} << 40U;

  /// A generic address outside shared memory has its space in its highest bits.
  static constexpr ptx::Space space_of(Bits generic) {
    return generic >> 32U == shared_window >> 32U ? ptx::Space::shared
                                                  : static_cast<ptx::Space>(generic >> 60U);
  }

  /// The middle of a slot, so that an index below 0 is still nearest to its own array. Triton keeps only 32
  /// bits of a parameter's address, so there the low word tells the position too.
  static constexpr Bits start_at(Bits position, ptx::Space space) {
    return static_cast<Bits>(space) << 60U | (2 * position + 3) << (slot_bits - 1) |
           (space == ptx::Space::param ? (position + 1) << 16U : 0);
  }
  static constexpr Bits generic_of_parameter(Bits address) {
    const Bits mark = low_word(address) >> 16U;
    return mark == 0 ? address : start_at(mark - 1, ptx::Space::param) | low_word(address);
  }

  std::string name;
  ptx::Space space = ptx::Space::global;  ///< a call's parameters are `local`, as each thread has its own
  Bits address = 0;
  Index bytes = 0;
  const kernel::Buffer* array = nullptr;  ///< gives the initial contents, unless null
  std::vector<std::byte> initial = {};    ///< the initial contents without an array; the rest is zeros
  bool is_parameter = false;
  Index place_in_stack = 0;
};

constexpr Bits generic_of_shared(Bits address) { return MemoryRegion::shared_window + low_word(address); }
/// The same place in the shared memory of another block of the cluster.
constexpr Bits in_block_of_rank(Bits address, Bits rank) {
  return (address & ~(Bits{0xff} << MemoryRegion::rank_shift)) | (rank + 1) % 256 << MemoryRegion::rank_shift;
}

/// The size of an array's elements if they are structures. It is 0 for any other region, and for none.
inline Index struct_bytes_of(const MemoryRegion* region) {
  const kernel::Buffer* const array = region != nullptr ? region->array : nullptr;
  return array != nullptr && array->members().size() > 1 ? array->element().bytes : 0;
}

/// When an access is over. A thread commits each of the three kinds of group, and waits for it, on its own.
enum class Completion { copy_group, bulk_group, matrix_group, mbarrier, at_once };

class WarpContext;

struct Op {
  // clang-format off
  enum class Kind {
    compute, load, store, atomic, load_matrix, store_matrix, copy, commit_copies, wait_for_copies,
    branch, exit, barrier, cluster_barrier, mbarrier, fence, warp_barrier, sleep,
    unsupported, trap
  };
  enum class Action { add, min, max, increment, decrement, bit_and, bit_or, bit_xor, exchange, compare_exchange,
                      wait, arrive, count, all, any,
                      init, arrive_drop, test, test_parity, arrive_after_copies, expect_bytes, complete_bytes,
                      shuffle_up, shuffle_down, shuffle_xor, shuffle_index };
  /// How an op on 32-bit integers may wrap around. With `passes` it only hands on a value that has.
  enum class Wrap { hides, passes, add, multiply_add, shift };
  // clang-format on
  /// Neither may keep a register's number, since registers are numbered anew once the program is complete.
  using Run = std::function<void(const Op&, LaneValues* registers, LaneMask active)>;
  using Perform = std::function<void(const Op&, WarpContext&, LaneMask active)>;

  Kind kind = Kind::compute;
  std::vector<Register> outputs = {};
  std::vector<Register> inputs = {};    ///< the values that it computes with or stores
  std::vector<Register> controls = {};  ///< addresses and counts, which decide what a kernel does
  Register guard = no_index;
  Register members = no_index;  ///< the mask of the lanes that a `.sync` instruction waits for
  Run run = {};                 ///< of a `compute`; it writes only the active lanes
  Perform perform = {};         ///< of a `load`, `store` or `atomic` that moves whole tiles

  ptx::Space space = ptx::Space::generic;
  ptx::Type type = {};  ///< the type of one element of the access, or with `may_mask` of the result
  int bytes = 0;        ///< the width of one thread's access
  Bits offset = 0;
  Bits source_offset = 0;   ///< only a copy has a source
  int variable = no_index;  ///< the region of shared memory that its address comes from, if that is known
  Action action = Action::wait;
  int target = no_index;  ///< the op that a branch goes to, or the groups that a wait leaves
  /// The kind of group that it commits or waits for. With `matrix_group`, an op's outputs are due only then.
  Completion completion = Completion::at_once;
  Wrap wrap = Wrap::hides;
  bool is_volatile = false;      ///< of an unsupported op: it may do more than set its outputs
  bool releases = false;         ///< it is a fence, or a store that releases
  bool acquires = false;         ///< what it reads orders later accesses, without a fence
  bool is_within_block = false;  ///< it orders nothing, and is not atomic, for other blocks
  bool is_indirect = false;      ///< its address comes from data
  bool makes_values = false;     ///< its results go into what the kernel stores, and not only into addresses
  bool is_read_only = false;
  bool skips_l1 = false;
  bool is_bulk = false;  ///< the tensor memory accelerator makes its requests, and not the L1
  bool transposes = false;
  bool is_aligned = false;  ///< all threads must be at this very instruction
  /// An output may not depend on all inputs, or may on other lanes'. Poison is then followed by trying
  /// values.
  bool may_mask = false;
  bool is_move = false;

  float tensor_cycles = 0;  ///< for which a matrix product keeps a tensor core of an H100 busy

  // What the assembler has made of an access.
  int issued_bytes = 0;  ///< it is wider than `bytes` if it takes the accesses of its neighbours along
  /// The requests for each time that the op runs. One that another takes along makes none, and one that is
  /// joined across four iterations a quarter.
  float issued_share = 1;
  bool is_aggregated = false;  ///< the warp issues one atomic for the threads that share an address

  int origin = no_index;
  std::string cause = {};  ///< what is unsupported, or why a thread traps

  /// In shared memory, floating-point and 64-bit atomics are a loop that loads, compares and swaps.
  bool loops_in_shared() const {
    return kind == Kind::atomic && action != Action::exchange && action != Action::compare_exchange &&
           (type.kind == ptx::Type::Kind::real || bytes == 8);
  }
  bool ends_basic_block() const {
    return kind == Kind::branch || kind == Kind::exit || kind == Kind::barrier ||
           kind == Kind::cluster_barrier;
  }
  bool is_shuffle() const { return action >= Action::shuffle_up; }
  bool is_collective() const { return members != no_index; }
  bool moves_matrices() const { return kind == Kind::load_matrix || kind == Kind::store_matrix; }
  /// In PTX's memory model, strong accesses are those by which threads may communicate.
  bool is_strong() const { return is_volatile || kind == Kind::atomic; }
  bool touches_memory() const { return kind >= Kind::load && kind <= Kind::copy; }
  bool writes_memory() const { return touches_memory() && kind != Kind::load && kind != Kind::load_matrix; }
  /// This leaves out a copy, which reads one address and writes another.
  bool writes_its_address() const { return writes_memory() && kind != Kind::copy; }
  bool may_touch_shared() const {
    return touches_memory() && (space == ptx::Space::shared || space == ptx::Space::generic);
  }
  bool may_touch_global() const {
    return touches_memory() && (kind == Kind::copy || space == ptx::Space::global ||
                                (space == ptx::Space::generic && variable == no_index));
  }
};

/// Calls `use` with each register that the op reads.
template <class Visit>
void each_source(Op& op, const Visit& use) {
  for (Register& input : op.inputs) use(input);
  for (Register& control : op.controls) use(control);
  if (op.guard != no_index) use(op.guard);
  if (op.members != no_index) use(op.members);
}

/// An instruction, in one of the places that its function is called from.
struct OpOrigin {
  const ptx::Instruction* instruction = nullptr;
  int caller = no_index;
  std::uint64_t place = 0;  ///< the same for all copies of one place in the source; 0 if that is unknown
};

/// A loop whose trip count a thread knows when it enters.
struct CountedLoop {
  Register counter;
  Register bound;
  ptx::Type type;
  Index increment;
  bool includes_bound;
  /// The machine code does so many iterations at once for as long as it can, then half as many, and so on.
  /// Threads with different trip counts thus diverge sooner than the PTX shows.
  int unrolling = 1;

  /// Takes the values of `counter` and `bound` before the first iteration.
  Index trip_count(Bits start, Bits end) const;
};

/// The ops from `first` to before `end`. A barrier ends a basic block too.
struct BasicBlock {
  int first = 0;
  int end = 0;
  int target = no_index;      ///< the basic block that its branch goes to; other threads go to the next
  int rank = 0;               ///< diverged threads run in this order; see warp.hpp
  int loop_end = 0;           ///< the rank of threads that jump back here, which is after the whole loop
  int loop = no_index;        ///< the header of the innermost loop that it is in
  int outer_loop = no_index;  ///< of a header: that of the loop around its own
  std::optional<CountedLoop> counted = {};  ///< the loop whose header this is

  int size() const { return end - first; }
};

// clang-format off
enum class SpecialRegister { thread_x, thread_y, thread_z, block_x, block_y, block_z, cluster_x, cluster_y, cluster_z,
                             in_cluster_x, in_cluster_y, in_cluster_z, rank, multiprocessor, clock,
                             lane, warp, own_lane, lanes_below, lanes_up_to, lanes_above, lanes_from };
// clang-format on

/// One launch of a kernel, with its calls inlined. It refers to the module and the launch.
struct Program {
  Extents grid;
  Extents block;
  Extents cluster = {};  ///< it counts blocks
  std::vector<Op> ops = {};
  std::vector<OpOrigin> origins = {};
  std::vector<BasicBlock> basic_blocks = {};
  int registers = 0;
  std::map<Register, Bits> constants = {};
  std::map<SpecialRegister, Register> specials = {};
  std::vector<MemoryRegion> regions = {};  ///< each has the slot of addresses of its position plus 1
  std::vector<int> shared_regions = {};    ///< the positions in `regions` of shared memory's, by address
  Index shared_bytes = 0;
  /// Spare registers, in which threads that wait at different instructions exchange their values.
  Register first_spare = 0;
  std::pair<Register, Register> lasting =
      {};  ///< the range of those that a thread may read before it writes them
  Index multiprocessors = 1;
  Index stack_bytes = 0;       ///< of each thread
  bool watches_wraps = false;  ///< an array is too large for indices of 32 bits
  // What data_flow.cpp finds out.
  bool communicates = false;  ///< what a block does may depend on what others have done
  bool follows_data = false;  ///< what is in its arrays decides which accesses it makes

  static constexpr int spare_registers = 8;
  /// The driver keeps the start of a block's shared memory for itself.
  static constexpr Bits reserved_shared_bytes = 1024;

  /// The region that a generic address is in or near, or null.
  const MemoryRegion* region_at(Bits address) const;
  std::size_t position_of(const MemoryRegion& region) const { return &region - regions.data(); }
  Extents clusters() const { return {grid.x / cluster.x, grid.y / cluster.y, grid.z / cluster.z}; }
  /// The number in the grid of one of a cluster's blocks.
  Index block_of(Index cluster_number, Index rank) const;
  int warps() const { return static_cast<int>(divide_up(block.count(), warp_size)); }
  std::size_t basic_block_of(int op) const {
    return std::ranges::upper_bound(basic_blocks, op, {}, &BasicBlock::end) - basic_blocks.begin();
  }
  const ptx::Instruction& instruction_of(int op) const { return *origins[ops[op].origin].instruction; }
};

/// The kernel cannot be followed any further. Nothing that was counted holds.
class CannotRun : public std::runtime_error {
 public:
  CannotRun(int at, const std::string& cause) : std::runtime_error(cause), op(at) {}

  int op;  ///< `no_index` if no single op is the cause
};

/// Throws CannotRun.
Program load_program(const ptx::Module& module, const ptx::Function& kernel, const kernel::Launch& launch,
                     Index multiprocessors = 132);

// `load_program` ends with these passes.
/// Cuts the ops into basic blocks, and ranks those for reconvergence. The last op must be an unguarded exit.
void find_basic_blocks(Program& program);
/// `addresses` has the constants that are those of shared variables, with the variables' regions.
void follow_data_flow(Program& program, const std::map<Register, int>& addresses);
void find_counted_loops(Program& program);
/// Lets values that live within one basic block share registers, so that a warp's fit the host's caches.
void allocate_registers(Program& program);

}  // namespace kapbench::explain
