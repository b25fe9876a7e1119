#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <set>

#include "core/hash.hpp"
#include "explain/interpreter/instructions/translator.hpp"
#include "explain/interpreter/loading/regions.hpp"

namespace kapbench::explain {
namespace {

using ptx::Operand;

constexpr std::size_t most_ops = 500'000;
constexpr std::size_t deepest_call = 64;
constexpr std::size_t most_recursive_instructions = 25'000;

/// The program would be too long with so many levels of recursion.
struct TooDeep {};

bool has_no_effect(const ptx::Instruction& instruction) {
  static const std::set<std::string> opcodes{"discard", "prefetch",       "prefetchu",     "branchtargets",
                                             "pmevent", "griddepcontrol", "applypriority", "setmaxnreg"};
  return opcodes.contains(instruction.opcode);
}

class Loader final : public SymbolTable {
 public:
  Loader(const ptx::Module& module, const ptx::Function& kernel, const kernel::Launch& launch,
         Index multiprocessors, Index deepest_recursion)
      : module_(module),
        deepest_recursion_(deepest_recursion),
        program_{launch.grid, launch.block, kernel.cluster.value_or(launch.cluster.value_or(Extents{}))},
        regions_(program_, module, kernel, launch),
        dynamic_shared_bytes_(launch.shared_bytes) {
    program_.multiprocessors = multiprocessors;
    const Extents& cluster = program_.cluster;
    if (kernel.grid_counts_clusters)
      program_.grid = {launch.grid.x * cluster.x, launch.grid.y * cluster.y, launch.grid.z * cluster.z};
    for (int axis = 0; axis < 3; ++axis) {
      if (cluster[axis] < 1 || cluster[axis] > 16 || program_.grid[axis] % cluster[axis] != 0 ||
          cluster.count() > 16)
        throw CannotRun(no_index, "its grid cannot be cut into its clusters");
    }
  }

  Program load(const ptx::Function& kernel, const kernel::Launch& launch) && {
    if (launch.arguments.size() != kernel.parameters || kernel.returns != 0)
      throw CannotRun(no_index, "its PTX takes other parameters than its source");
    std::vector<Bits> parameters;
    for (const kernel::Argument& argument : launch.arguments)
      parameters.push_back(regions_.new_parameter(kernel.variables[parameters.size()], argument));
    add_body(kernel, parameters, no_index);
    static const ptx::Instruction end{"ret", {}};
    program_.ops.push_back({.kind = Op::Kind::exit, .origin = new_origin(end, no_index)});
    for (Op& op : program_.ops) {
      if (op.kind == Op::Kind::branch) op.target = labels_[op.target];
    }
    find_basic_blocks(program_);
    follow_data_flow(program_, shared_addresses_);
    find_counted_loops(program_);
    allocate_registers(program_);
    return std::move(program_);
  }

  Register constant(Bits value) override {
    const auto [entry, is_new] = constants_.try_emplace(value, program_.registers);
    if (is_new) program_.constants[temporary()] = value;
    return entry->second;
  }
  Register temporary() override { return program_.registers++; }
  Register carry() override { return carry_; }

  Register named(const Operand& operand) override {
    Frame& frame = frames_.back();
    if (operand.kind == Operand::Kind::reg) return frame.first_register + static_cast<int>(operand.value);
    if (operand.kind == Operand::Kind::special) return special(operand.name);
    if (operand.kind == Operand::Kind::symbol)
      return holder_of(regions_.address_of(operand.name), operand.name);
    const Bits address = address_of_variable(operand);
    return frame.function->variables[operand.value].space == ptx::Space::shared ? holder_of_shared(address)
                                                                                : constant(address);
  }

 private:
  struct Frame {
    const ptx::Function* function;
    Register first_register;
    int first_label;              ///< there is one for each instruction, and one for the end
    std::vector<Bits> addresses;  ///< a variable's address is 0 until it is named
  };

  Register holder_of(Bits address, const std::string& symbol) {
    const auto variable = std::ranges::find(module_.variables, symbol, &ptx::Variable::name);
    return variable != module_.variables.end() && variable->space == ptx::Space::shared
               ? holder_of_shared(address)
               : constant(address);
  }

  /// A shared variable's address is a small number, which must not be taken for another of the same value.
  Register holder_of_shared(Bits address) {
    const auto [entry, is_new] = shared_holders_.try_emplace(address, program_.registers);
    if (is_new) {
      program_.constants[temporary()] = address;
      shared_addresses_[entry->second] =
          static_cast<int>(program_.position_of(*program_.region_at(generic_of_shared(address))));
    }
    return entry->second;
  }

  Bits address_of_variable(const Operand& operand) {
    if (operand.kind != Operand::Kind::variable) throw NotUnderstood{};
    const ptx::Variable& variable = frames_.back().function->variables[operand.value];
    Bits& address = frames_.back().addresses[operand.value];
    const bool is_own = variable.space == ptx::Space::local || variable.space == ptx::Space::param;
    if (address == 0) address = is_own ? regions_.new_local(variable) : regions_.address_of(variable);
    return address;
  }

  Register special(const std::string& name) {
    const auto changing = [&](SpecialRegister which, int axis = 0) {
      const auto [entry, is_new] = program_.specials.try_emplace(
          static_cast<SpecialRegister>(static_cast<int>(which) + axis), program_.registers);
      return is_new ? temporary() : entry->second;
    };
    const std::string stem = name.substr(0, name.find('.'));
    const int axis = name.back() - 'x';
    if (stem != name && axis >= 0 && axis < 3) {
      if (stem == "%tid") return changing(SpecialRegister::thread_x, axis);
      if (stem == "%ctaid") return changing(SpecialRegister::block_x, axis);
      if (stem == "%ntid") return constant(program_.block[axis]);
      if (stem == "%nctaid") return constant(program_.grid[axis]);
      if (stem == "%clusterid") return changing(SpecialRegister::cluster_x, axis);
      if (stem == "%cluster_ctaid") return changing(SpecialRegister::in_cluster_x, axis);
      if (stem == "%nclusterid") return constant(program_.clusters()[axis]);
      if (stem == "%cluster_nctaid") return constant(program_.cluster[axis]);
    }
    if (name == "%cluster_ctarank") return changing(SpecialRegister::rank);
    if (name == "%cluster_nctarank") return constant(program_.cluster.count());
    if (name == "%is_explicit_cluster") return constant(program_.cluster.count() > 1 ? 1 : 0);
    if (name == "%smid") return changing(SpecialRegister::multiprocessor);
    if (name == "%nsmid") return constant(program_.multiprocessors);
    if (name == "%nwarpid") return constant(64);
    if (name == "%gridid") return constant(0);
    if (name == "%total_smem_size") return constant(program_.shared_bytes);
    // A cooperative launch leaves its workspace's address in these two.
    if (name == "%envreg1") return constant(regions_.grid_workspace() >> 32U);
    if (name == "%envreg2") return constant(low_word(regions_.grid_workspace()));
    // Cooperative groups keep the scratch of tiles of several warps in the driver's part of shared memory.
    if (name == "%reserved_smem_offset_1") return constant(regions_.reserved_scratch());
    if (name == "%laneid") return changing(SpecialRegister::lane);
    if (name == "%warpid") return changing(SpecialRegister::warp);
    if (name == "%dynamic_smem_size") return constant(dynamic_shared_bytes_);
    if (name == "%clock" || name == "%clock64" || name == "%globaltimer")
      return changing(SpecialRegister::clock);
    if (name.starts_with("%lanemask_")) return changing(lane_mask_named(name.substr(name.find('_') + 1)));
    throw NotUnderstood{};
  }

  static SpecialRegister lane_mask_named(const std::string& relation) {
    static const std::map<std::string, SpecialRegister> masks{{"eq", SpecialRegister::own_lane},
                                                              {"lt", SpecialRegister::lanes_below},
                                                              {"le", SpecialRegister::lanes_up_to},
                                                              {"gt", SpecialRegister::lanes_above},
                                                              {"ge", SpecialRegister::lanes_from}};
    if (!masks.contains(relation)) throw NotUnderstood{};
    return masks.at(relation);
  }

  int new_origin(const ptx::Instruction& instruction, int caller) {
    // PTX without lines has only its instructions to tell places apart.
    Bits place = hash(caller != no_index ? program_.origins[caller].place : 0,
                      module_.locations.empty() ? instruction.line : 0);
    for (int at = instruction.location; at >= 0; at = module_.locations[at].caller) {
      const ptx::Location& location = module_.locations[at];
      place = location.line == 0 || place == 0
                  ? 0
                  : hash(hash(place, location.file), Bits(location.line) << 32U | location.column);
    }
    program_.origins.push_back({&instruction, caller, place});
    return static_cast<int>(program_.origins.size()) - 1;
  }

  /// Inlines a function. `addresses` are those of its results and then of its parameters.
  void add_body(const ptx::Function& function, std::vector<Bits> addresses, int caller) {
    addresses.resize(function.variables.size());
    const int first_label = static_cast<int>(labels_.size());
    frames_.push_back({&function, program_.registers, first_label, std::move(addresses)});
    program_.registers += function.registers;
    labels_.resize(labels_.size() + function.instructions.size() + 1);
    int label = first_label;
    for (const ptx::Instruction& instruction : function.instructions) {
      labels_[label++] = static_cast<int>(program_.ops.size());
      add_instruction(instruction, new_origin(instruction, caller));
      if (program_.origins.size() > most_ops)
        throw CannotRun(no_index, "with its calls inlined it is too long");
    }
    labels_[label] = static_cast<int>(program_.ops.size());
    frames_.pop_back();
  }

  void add_instruction(const ptx::Instruction& instruction, int origin) {
    if (has_no_effect(instruction)) return;
    const std::size_t before = program_.ops.size();
    try {
      InstructionTranslator translator(instruction, *this, program_, origin);
      if (translate_flow(translator, instruction, origin)) return;
      const bool is_known = translate_matrices(translator) || translate_bulk_copies(translator) ||
                            translate_textures(translator) || translate_reals(translator) ||
                            translate_moves(translator) || translate_integers(translator) ||
                            translate_memory(translator) || translate_cooperation(translator);
      if (!is_known || !translator.is_all_taken()) throw NotUnderstood{};
      if (program_.ops.size() > before) fold_parameter(program_.ops.back());
    } catch (const NotUnderstood&) {
      program_.ops.resize(before);
      add_unknown(instruction, origin);
    }
  }

  void add_unknown(const ptx::Instruction& instruction, int origin) {
    Op op{.kind = Op::Kind::unsupported, .origin = origin, .cause = "the instruction " + instruction.name()};
    for (const Operand& operand : instruction.operands) {
      if (operand.kind == Operand::Kind::special) op.cause += " of " + operand.name;
      op.is_volatile |= operand.kind == Operand::Kind::address;
    }
    try {
      InstructionTranslator translator(instruction, *this, program_, origin);
      for (const Operand& target : translator.parts(0)) op.outputs.push_back(translator.out(target));
      translator.emit(op);
    } catch (const NotUnderstood&) {
      op.is_volatile = true;
      if (instruction.guard && instruction.guard->kind == Operand::Kind::reg &&
          !instruction.guard->is_negated)
        op.guard = named(*instruction.guard);
      program_.ops.push_back(std::move(op));
    }
  }

  /// A load of a kernel's parameter gives the same to all threads, and needs no memory.
  void fold_parameter(Op& op) const {
    if (op.kind != Op::Kind::load || op.perform || !program_.constants.contains(op.controls[0])) return;
    const Bits address = program_.constants.at(op.controls[0]) + op.offset;
    const MemoryRegion* const region = program_.region_at(address);
    if (region == nullptr || region->space != ptx::Space::param) return;
    const Bits offset = address - region->address;
    if (offset >= region->initial.size() || offset + op.bytes > region->initial.size()) return;
    std::vector<Bits> values(op.outputs.size());
    for (std::size_t at = 0; at < values.size(); ++at) {
      std::memcpy(&values[at], &region->initial[offset + at * op.type.bytes], op.type.bytes);
      values[at] = IntegerFormat(op.type)(values[at]);
    }
    op.kind = Op::Kind::compute;
    op.controls.clear();
    op.run = [values](const Op& load, LaneValues* rows, LaneMask active) {
      for (std::size_t at = 0; at < values.size(); ++at)
        active == all_lanes
            ? vectorised([&] { rows[load.outputs[at]].fill(values[at]); })
            : each_lane(active, [&, value = values[at]](int lane) { rows[load.outputs[at]][lane] = value; });
    };
  }

  int label_of(const Operand& operand) const {
    if (operand.kind != Operand::Kind::label) throw NotUnderstood{};
    return frames_.back().first_label + static_cast<int>(operand.value);
  }

  bool translate_flow(InstructionTranslator& translator, const ptx::Instruction& instruction, int origin) {
    const Frame& frame = frames_.back();
    if (translator.is("bra")) {
      translator.emit({.kind = Op::Kind::branch, .target = label_of(translator.operand(0))});
    } else if (translator.is("brx") && !instruction.guard) {
      const std::size_t table = label_of(translator.operand(1)) - frame.first_label;
      if (table >= frame.function->instructions.size()) throw NotUnderstood{};
      Bits choice = 0;
      for (const Operand& target : frame.function->instructions[table].operands) {
        const Register is_chosen = translator.helper(
            {translator.in(0)},
            InstructionTranslator::per_lane([own = choice++](Bits a) { return low_word(a) == own; }));
        translator.emit({.kind = Op::Kind::branch, .guard = is_chosen, .target = label_of(target)});
      }
    } else if (translator.is("ret") && frames_.size() > 1) {
      const int end = frame.first_label + static_cast<int>(frame.function->instructions.size());
      translator.emit({.kind = Op::Kind::branch, .target = end});
    } else if (translator.is("ret") || translator.is("exit")) {
      translator.emit({.kind = Op::Kind::exit});
    } else if (translator.is("trap")) {
      translator.emit({.kind = Op::Kind::trap, .cause = "a thread traps"});
    } else if (translator.is("call")) {
      call(translator, instruction, origin);
    } else {
      return false;
    }
    return true;
  }

  int new_label() {
    labels_.emplace_back();
    return static_cast<int>(labels_.size()) - 1;
  }
  void place_label(int label) { labels_[label] = static_cast<int>(program_.ops.size()); }

  /// Leaves poison where the call's results belong.
  void skip_call(InstructionTranslator& translator, const std::string& what, bool has_results) {
    const Register unknown = temporary();
    translator.emit(
        {.kind = Op::Kind::unsupported, .outputs = {unknown}, .is_volatile = true, .cause = what});
    if (!has_results) return;
    for (const Operand& result : translator.operand(0).parts) {
      const Register address = constant(address_of_variable(result));
      const Index bytes = frames_.back().function->variables[result.value].bytes;
      for (Index byte = 0; byte < std::min(bytes, 4 * kib); ++byte) {
        translator.emit({.kind = Op::Kind::store,
                         .inputs = {unknown},
                         .controls = {address},
                         .space = ptx::Space::param,
                         .type = {ptx::Type::Kind::bits, 1},
                         .bytes = 1,
                         .offset = static_cast<Bits>(byte)});
      }
    }
  }

  void call(InstructionTranslator& translator, const ptx::Instruction& instruction, int origin) {
    const std::size_t place = translator.operand(0).kind == Operand::Kind::list ? 1 : 0;
    const Operand& named = translator.operand(place);
    const auto refuse = [&](const std::string& what) { skip_call(translator, what, place == 1); };
    if (named.name == "vprintf") return;
    if (named.name == "__assertfail")
      return void(translator.emit({.kind = Op::Kind::trap, .cause = "an assertion fails"}));
    std::vector<const ptx::Function*> callees = regions_.pointed_to();
    if (named.kind == Operand::Kind::symbol) callees = {module_.find(named.name)};
    if (callees == std::vector<const ptx::Function*>{nullptr})
      return refuse("the call of " + ptx::plain_name(named.name));
    std::vector<Bits> addresses;
    std::vector<Index> sizes;
    for (const Operand& list : instruction.operands) {
      for (const Operand& passed : list.parts) {
        addresses.push_back(address_of_variable(passed));
        sizes.push_back(frames_.back().function->variables[passed.value].bytes);
      }
    }
    std::erase_if(callees, [&](const ptx::Function* callee) {
      return callee->is_kernel ||
             !std::ranges::equal(sizes,
                                 std::span(callee->variables).first(callee->returns + callee->parameters), {},
                                 {}, &ptx::Variable::bytes);
    });
    const int after = new_label();
    const auto jump = [&](Register guard, int target) {
      program_.ops.push_back({.kind = Op::Kind::branch, .guard = guard, .target = target, .origin = origin});
    };
    if (instruction.guard) {
      Operand skips = *instruction.guard;
      skips.is_negated = !skips.is_negated;
      jump(translator.in(skips), after);
    }
    // A call through a pointer has a copy of each function that it could be to.
    const bool is_direct = named.kind == Operand::Kind::symbol;
    for (const ptx::Function* callee : callees) {
      const int next = new_label();
      if (!is_direct) {
        jump(translator.helper({translator.in(named)},
                               InstructionTranslator::per_lane(
                                   [own = regions_.address_of(*callee)](Bits a) { return a != own; })),
             next);
      }
      const auto depth = std::ranges::count(frames_, callee, &Frame::function);
      if (frames_.size() > deepest_call || (depth > 0 && (!is_direct || depth >= deepest_recursion_))) {
        refuse(fmt::format("a recursion of {} beyond level {}", ptx::plain_name(callee->name),
                           std::max<Index>(1, depth)));
      } else {
        if (depth > 0) recursive_instructions_ += callee->instructions.size();
        if (recursive_instructions_ > most_recursive_instructions) throw TooDeep{};
        add_body(*callee, addresses, origin);
      }
      if (!is_direct) jump(no_index, after);
      place_label(next);
    }
    if (!is_direct || callees.empty()) refuse("a call of a function that the kernel does not name");
    place_label(after);
  }

  const ptx::Module& module_;
  Index deepest_recursion_;
  std::size_t recursive_instructions_ = 0;
  Program program_;
  RegionPlanner regions_;
  Index dynamic_shared_bytes_;
  Register carry_ = temporary();
  std::map<Bits, Register> constants_;
  std::map<Bits, Register> shared_holders_;
  std::map<Register, int> shared_addresses_;
  std::deque<Frame> frames_;
  std::vector<int> labels_;  ///< the op that each label stands before
};

}  // namespace

Program load_program(const ptx::Module& module, const ptx::Function& kernel, const kernel::Launch& launch,
                     Index multiprocessors) {
  // A few levels of recursion serve small inputs. Each may double the program.
  for (Index levels = 24;; levels = levels > 12 ? 12 : levels - 1) {
    try {
      return Loader(module, kernel, launch, multiprocessors, levels).load(kernel, launch);
    } catch (const TooDeep&) {
      continue;
    }
  }
}

}  // namespace kapbench::explain
