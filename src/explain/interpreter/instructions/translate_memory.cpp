// Loads, stores, atomics and copies.

#include <algorithm>
#include <cmath>

#include "explain/interpreter/instructions/real_format.hpp"
#include "explain/interpreter/instructions/translator.hpp"

namespace kapbench::explain {
namespace {

using Kind = Op::Kind;
using Action = Op::Action;

/// Takes the modifiers that any access may have. Hints for the caches change no count.
Op access_of(InstructionTranslator& translator, Kind kind) {
  Op op{.kind = kind, .space = translator.take_space()};
  const std::string_view order =
      translator.take_any({"release", "acq_rel", "volatile", "relaxed", "acquire"});
  op.releases = order == "release" || order == "acq_rel";
  // By the letter, `volatile` and a bare atomic are relaxed. But NVIDIA's own samples take a lock or a last
  // ticket with them and no fence after, which every GPU honours.
  op.acquires = order != "relaxed" && order != "release";
  op.is_volatile = !order.empty();
  const std::string_view scope = translator.take_any({"cta", "cluster", "gpu", "sys"});
  op.is_within_block = scope == "cta";
  const std::string_view cache = translator.take_any({"ca", "cg", "cs", "lu", "cv", "wb", "wt"});
  op.skips_l1 = cache == "cg" || cache == "cv" || translator.take("L1::no_allocate") ||
                (op.is_volatile && scope != "cta");
  op.is_read_only = translator.take("nc");
  translator.take_all_that_start({"weak", "mmio", "L1::", "L2::"});
  return op;
}

/// Sets the op's type and width, and returns the operands that hold its values.
std::vector<ptx::Operand> take_values(InstructionTranslator& translator, std::size_t at, Op& op) {
  translator.take_any({"v2", "v4", "v8"});
  op.type = translator.take_type();
  std::vector<ptx::Operand> values = translator.parts(at);
  op.issued_bytes = op.bytes = op.type.bytes * static_cast<int>(std::min<std::size_t>(values.size(), 64));
  if (op.type.bytes > 8 || op.bytes > 32 || !std::has_single_bit(static_cast<unsigned>(op.bytes)))
    throw NotUnderstood{};
  return values;
}

/// Binds the values and the address of a load or a store, which name them in opposite orders.
void emit_access(InstructionTranslator& translator, Op op, const std::vector<ptx::Operand>& values) {
  const bool stores = op.writes_memory();
  for (const ptx::Operand& value : values)
    stores ? op.inputs.push_back(translator.in(value, op.type)) : op.outputs.push_back(translator.out(value));
  op.offset = translator.address(stores ? 0 : 1, op);
  translator.emit(std::move(op));
}

void load_or_store(InstructionTranslator& translator) {
  const bool stores = translator.is("st");
  Op op = access_of(translator, stores ? Kind::store : Kind::load);
  const std::vector<ptx::Operand> values = take_values(translator, stores ? 1 : 0, op);
  emit_access(translator, std::move(op), values);
}

void atomic(InstructionTranslator& translator) {
  const bool returns = translator.is("atom");
  Op op = access_of(translator, Kind::atomic);
  op.action = take_action(translator);
  translator.take("noftz");
  const std::size_t first = returns ? 2 : 1;
  for (const ptx::Operand& value : take_values(translator, first, op))
    op.inputs.push_back(translator.in(value, op.type));
  if (returns) {
    for (const ptx::Operand& target : translator.parts(0)) op.outputs.push_back(translator.out(target));
    if (op.outputs.size() != op.inputs.size()) throw NotUnderstood{};
  }
  if (op.action == Action::compare_exchange && op.inputs.size() != 1) throw NotUnderstood{};
  if (op.action == Action::compare_exchange) op.inputs.push_back(translator.in(first + 1, op.type));
  op.offset = translator.address(first - 1, op);
  translator.emit(std::move(op));
}

void matrix(InstructionTranslator& translator) {
  const bool stores = translator.is("stmatrix");
  Op op = access_of(translator, stores ? Kind::store_matrix : Kind::load_matrix);
  translator.take_all_that_start({"sync", "aligned", "m8n8", "x1", "x2", "x4", "b16"});
  op.transposes = translator.take("trans");
  op.members = translator.symbols().constant(all_lanes);
  op.is_aligned = true;
  op.issued_bytes = op.bytes = 16;
  const std::vector<ptx::Operand> values = translator.parts(stores ? 1 : 0);
  if (values.empty() || values.size() > 4) throw NotUnderstood{};
  emit_access(translator, std::move(op), values);
}

int small_number(const ptx::Operand& operand) {
  if (operand.kind != ptx::Operand::Kind::integer || operand.value < 0 || operand.value > 1024)
    throw NotUnderstood{};
  return static_cast<int>(operand.value);
}

/// The op's controls are the two addresses, and how many bytes come from the source; the rest are zeros.
void copy(InstructionTranslator& translator) {
  const bool has_policy = translator.take("L2::cache_hint");
  if (translator.take_space() != ptx::Space::shared) throw NotUnderstood{};
  Op op = access_of(translator, Kind::copy);
  op.issued_bytes = op.bytes = small_number(translator.operand(2));
  if (op.bytes != 4 && op.bytes != 8 && op.bytes != 16) throw NotUnderstood{};
  op.offset = translator.address(0, op);
  op.source_offset = translator.address(1, op);
  op.space = ptx::Space::shared;
  Register size = translator.in(translator.operands() > (has_policy ? 4U : 3U) ? 3 : 2);
  if (translator.operands() > 3 && translator.operand(3).is_predicate) {
    size = translator.helper({size}, InstructionTranslator::per_lane(
                                         [all = op.bytes](Bits ignores) { return ignores != 0 ? 0 : all; }));
  }
  op.controls.push_back(size);
  translator.emit(std::move(op));
}

void asynchronous(InstructionTranslator& translator) {
  const bool awaits_all = translator.take("wait_all");
  if (translator.take("commit_group") || awaits_all) {
    translator.emit({.kind = Kind::commit_copies, .completion = Completion::copy_group});
    if (awaits_all)
      translator.emit({.kind = Kind::wait_for_copies, .target = 0, .completion = Completion::copy_group});
  } else if (translator.take("wait_group")) {
    translator.emit({.kind = Kind::wait_for_copies,
                     .target = small_number(translator.operand(0)),
                     .completion = Completion::copy_group});
  } else if (translator.take("mbarrier")) {
    Op op{.kind = Kind::mbarrier, .space = translator.take_space(), .action = Action::arrive_after_copies};
    translator.take_all_that_start({"arrive", "b64"});
    op.offset = translator.address(0, op);
    op.controls.push_back(translator.symbols().constant(translator.take("noinc") ? 1 : 0));
    translator.emit(std::move(op));
  } else {
    copy(translator);
  }
}

}  // namespace

Action take_action(InstructionTranslator& translator) {
  static const std::map<std::string_view, Action> actions{
      {"add", Action::add},       {"min", Action::min},
      {"max", Action::max},       {"inc", Action::increment},
      {"dec", Action::decrement}, {"and", Action::bit_and},
      {"or", Action::bit_or},     {"xor", Action::bit_xor},
      {"exch", Action::exchange}, {"cas", Action::compare_exchange}};
  for (const auto& [name, action] : actions) {
    if (translator.take(name)) return action;
  }
  throw NotUnderstood{};
}

Bits combined(Action action, ptx::Type type, Bits old, Bits operand, Bits replacement) {
  if (action == Action::add && type == ptx::Type{ptx::Type::Kind::real, 4}) {
    const auto read = [](Bits bits) { return std::bit_cast<float>(static_cast<std::uint32_t>(bits)); };
    return std::bit_cast<std::uint32_t>(read(old) + read(operand));
  }
  if (is_real(type)) {
    const RealFormat format(type);
    return each_half(type.is_pair, [&](unsigned shift) {
      const double a = format.read(old >> shift);
      const double b = format.read(operand >> shift);
      return format.write(action == Action::min   ? std::fmin(a, b)
                          : action == Action::max ? std::fmax(a, b)
                                                  : a + b);
    });
  }
  const IntegerFormat as(type);
  // clang-format off
  switch (action) {
    case Action::add: return old + operand;
    case Action::min: return as.ordered(operand) < as.ordered(old) ? operand : old;
    case Action::max: return as.ordered(operand) > as.ordered(old) ? operand : old;
    case Action::increment: return as(old) >= as(operand) ? 0 : old + 1;
    case Action::decrement: return as(old) == 0 || as(old) > as(operand) ? operand : old - 1;
    case Action::bit_and: return old & operand;
    case Action::bit_or: return old | operand;
    case Action::bit_xor: return old ^ operand;
    case Action::compare_exchange: return as(old) == as(operand) ? replacement : old;
    default: return operand;
  }
  // clang-format on
}

bool translate_memory(InstructionTranslator& translator) {
  if (translator.is("ld") || translator.is("ldu") || translator.is("st")) {
    load_or_store(translator);
  } else if (translator.is("atom") || translator.is("red")) {
    atomic(translator);
  } else if (translator.is("ldmatrix") || translator.is("stmatrix")) {
    matrix(translator);
  } else if (translator.is("cp") && translator.take("async")) {
    asynchronous(translator);
  } else {
    return false;
  }
  return true;
}

}  // namespace kapbench::explain
