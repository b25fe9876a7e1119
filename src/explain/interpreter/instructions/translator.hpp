#pragma once

// Translates one PTX instruction into ops. The code for an opcode takes the modifiers that it understands. If
// one is left over, the whole instruction counts as not understood, so no unknown form is run as a known one.

#include <optional>
#include <span>
#include <string_view>

#include "explain/interpreter/instructions/lane_loops.hpp"
#include "explain/interpreter/program/program.hpp"

namespace kapbench::explain {

/// Thrown for a form of an instruction that has no translation.
struct NotUnderstood {};

/// What the names in a function's body stand for.
class SymbolTable {
 public:
  virtual Register constant(Bits value) = 0;
  virtual Register temporary() = 0;
  /// A register, a special one, or the address of a variable.
  virtual Register named(const ptx::Operand& operand) = 0;
  virtual Register carry() = 0;
  /// A register of 128 bits is two of 64, and its name stands for the lower.
  Register upper_half(Register lower);

 protected:
  ~SymbolTable() = default;

 private:
  std::map<Register, Register> upper_halves_;
};

class InstructionTranslator {
 public:
  InstructionTranslator(const ptx::Instruction& instruction, SymbolTable& symbols, Program& program,
                        int origin);

  const std::string& opcode() const { return instruction_.opcode; }
  bool is(std::string_view name) const { return opcode() == name; }
  /// Those that are not taken yet, in their order.
  const std::vector<std::string_view>& modifiers() const { return left_; }

  bool take(std::string_view modifier);
  /// Returns the first of these that the instruction has, or an empty text.
  std::string_view take_any(std::initializer_list<std::string_view> modifiers);
  void take_all_that_start(std::initializer_list<std::string_view> starts);
  /// Takes a modifier only if no type stands before it.
  bool take_before_type(std::string_view modifier);
  /// A move, load or store of .b128 gets .b64, and `parts` gives it two for each such register.
  ptx::Type take_type();
  ptx::Space take_space();
  /// Only `set` has a result type, which it names before the type that it compares.
  ptx::Type result_type() const { return result_type_; }
  bool has_real_type() const;
  bool is_all_taken() const { return left_.empty(); }

  std::size_t operands() const { return instruction_.operands.size(); }
  const ptx::Operand& operand(std::size_t at) const;
  /// `type` tells how a number is to be written.
  Register in(const ptx::Operand& operand, ptx::Type type = {});
  Register in(std::size_t at, ptx::Type type = {}) { return in(operand(at), type); }
  /// The registers of all operands but the first, of which there must be `count`.
  std::vector<Register> sources(std::size_t count, ptx::Type type = {});
  Register out(const ptx::Operand& operand);
  Register out(std::size_t at = 0) { return out(operand(at)); }
  /// An operand's parts if it is a list or a pair, or else itself.
  std::vector<ptx::Operand> parts(std::size_t at) const;
  /// Adds the address's register to the op's controls, and returns its offset.
  Bits address(std::size_t at, Op& op);

  SymbolTable& symbols() { return symbols_; }
  const Extents& cluster() const { return program_.cluster; }

  /// Only the first op that an instruction emits takes an issue slot.
  Op& emit(Op op);
  /// Adds an op that works out an intermediate value, for all lanes and without an issue slot.
  Register helper(std::vector<Register> inputs, Op::Run run);

  Op& emit(Register output, std::vector<Register> inputs, Op::Run run) {
    return emit({.outputs = {output}, .inputs = std::move(inputs), .run = std::move(run)});
  }
  /// The instruction's ops so far, with its helpers.
  std::span<Op> ops() { return std::span(program_.ops).subspan(first_op_); }

  /// `function` takes one to four Bits, and must survive any, since it also runs on idle lanes.
  template <class Function>
  Op& compute(Register output, const std::vector<Register>& inputs, Function function) {
    return emit(output, inputs, per_lane(function));
  }

  template <class Function>
  static Op::Run per_lane(Function function) {
    return on_all_lanes(function);
  }

 private:
  Register register_of(const ptx::Operand& operand);

  const ptx::Instruction& instruction_;
  SymbolTable& symbols_;
  Program& program_;
  int origin_;
  std::vector<std::string_view> left_;
  ptx::Type result_type_ = {};
  Register guard_ = no_index;
  std::size_t first_op_ = 0;
};

/// How a register's bits are read as an integer of some type.
struct IntegerFormat {
  explicit IntegerFormat(ptx::Type type);

  /// Extends the value to 64 bits.
  Bits operator()(Bits value) const { return ((value & mask) ^ sign) - sign; }
  std::int64_t as_signed(Bits value) const { return static_cast<std::int64_t>((*this)(value)); }
  /// Maps values to unsigned numbers of the same order.
  Bits ordered(Bits value) const { return (value & mask) ^ sign; }
  __int128 wide(Bits value) const { return sign != 0 ? __int128{as_signed(value)} : __int128{value & mask}; }
  Bits saturated(__int128 value) const;

  int bits;
  Bits mask;
  Bits sign;
};

/// Takes the modifier that says what an atomic or a reduction does.
Op::Action take_action(InstructionTranslator& translator);
/// The value after an atomic or a reduction. A compare-and-swap compares `old` with `operand`.
Bits combined(Op::Action action, ptx::Type type, Bits old, Bits operand, Bits replacement = 0);

/// The lane that a shuffle reads for this one, or none if that lies beyond its segment.
int shuffle_source(const Op& op, const LaneValues* registers, int lane);

/// Notes that an op's result, which has this type, need not depend on every input.
inline Op& mark_masking(Op& op, ptx::Type result) {
  op.may_mask = true;
  op.type = result;
  return op;
}

/// Indices wrap around in 32 bits, and 64 bits only hand on one that has.
inline Op::Wrap wrap_by_width(ptx::Type type, Op::Wrap in_32_bits) {
  return type.bytes == 4 ? in_32_bits : type.bytes == 8 ? Op::Wrap::passes : Op::Wrap::hides;
}

/// Emits `setp` or `set`, given how its sides compare. For pairs, `run` has the upper halves' truth in bit 1.
void finish_comparison(InstructionTranslator& translator, std::vector<Register> sides, const Op::Run& run,
                       bool is_pair = false);
/// Emits `cvt` from or to a floating-point type.
void convert_real(InstructionTranslator& translator);

// Each gives false if the opcode is not one of its own.
bool translate_integers(InstructionTranslator& translator);
bool translate_bits(InstructionTranslator& translator);  ///< `translate_integers` tries it too
bool translate_reals(InstructionTranslator& translator);
bool translate_moves(InstructionTranslator& translator);
bool translate_memory(InstructionTranslator& translator);
bool translate_cooperation(InstructionTranslator& translator);
bool translate_matrices(InstructionTranslator& translator);
bool translate_bulk_copies(InstructionTranslator& translator);
bool translate_textures(InstructionTranslator& translator);

}  // namespace kapbench::explain
