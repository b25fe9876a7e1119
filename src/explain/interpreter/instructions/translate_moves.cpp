// Instructions that move and choose bits, whatever they mean.

#include "explain/interpreter/instructions/real_format.hpp"
#include "explain/interpreter/instructions/translator.hpp"

namespace kapbench::explain {
namespace {

using MovedParts = std::span<const ptx::Operand>;

/// Moves up to 64 bits, which either side may have in parts.
void move_word(InstructionTranslator& translator, ptx::Type type, MovedParts targets, MovedParts sources) {
  const std::size_t parts = std::max(targets.size(), sources.size());
  if (std::min(targets.size(), sources.size()) != 1 || parts == 3 || parts > 4 ||
      std::cmp_less(type.bytes, parts))
    throw NotUnderstood{};
  const ptx::Type part = parts == 1 ? type : ptx::Type{type.kind, type.bytes / static_cast<int>(parts)};
  const unsigned width = 8 * part.bytes;
  const Bits mask = IntegerFormat(part).mask;
  std::vector<Register> inputs;
  for (const ptx::Operand& source : sources) inputs.push_back(translator.in(source, part));
  for (unsigned at = 0; at < targets.size(); ++at) {
    Op& op = translator.emit(translator.out(targets[at]), inputs, copy_of_lanes());
    if (inputs.size() == 4) {
      op.run = on_all_lanes([=](Bits a, Bits b, Bits c, Bits d) {
        return (a & mask) | (b & mask) << width | (c & mask) << 2 * width | d << 3 * width;
      });
    } else if (inputs.size() == 2) {
      op.run = on_all_lanes([=](Bits a, Bits b) { return (a & mask) | b << width; });
    } else if (at > 0) {
      op.run = on_all_lanes([shift = at * width](Bits a) { return a >> shift; });
    }
    if (parts > 1) mark_masking(op, inputs.size() > 1 ? type : part);
  }
}

void move_register(InstructionTranslator& translator) {
  const bool has_two_words = translator.take("b128");
  const ptx::Type type = has_two_words ? ptx::Type{ptx::Type::Kind::bits, 8} : translator.take_type();
  const std::vector<ptx::Operand> targets = translator.parts(0);
  const std::vector<ptx::Operand> sources = translator.parts(1);
  if (has_two_words) {
    move_word(translator, type, MovedParts(targets).first(targets.size() / 2),
              MovedParts(sources).first(sources.size() / 2));
    move_word(translator, type, MovedParts(targets).subspan(targets.size() / 2),
              MovedParts(sources).subspan(sources.size() / 2));
  } else {
    move_word(translator, type, targets, sources);
  }
  for (Op& op : translator.ops()) {
    op.is_move = true;
    op.wrap = Op::Wrap::passes;
  }
}

/// `cvt.pack` saturates two integers, and shifts them into the low end of a third.
void pack_integers(InstructionTranslator& translator) {
  const std::string_view name = translator.take_any({"u2", "s2", "u4", "s4", "u8", "s8", "u16", "s16"});
  if (name.empty() || !translator.take("sat") || !translator.take("s32")) throw NotUnderstood{};
  const int width = std::stoi(std::string(name.substr(1)));
  const bool has_rest = translator.take("b32");
  std::vector<Register> inputs = translator.sources(has_rest ? 3 : 2);
  if (!has_rest) inputs.push_back(translator.symbols().constant(0));
  const int mask = (1 << width) - 1;
  const auto field = [mask, least = name[0] == 's' ? -(1 << (width - 1)) : 0](Bits a) -> Bits {
    return std::min(std::max(static_cast<int>(a), least), least + mask) & mask;
  };
  const auto packed = [=](Bits a, Bits b, Bits c) { return (c << width | field(a)) << width | field(b); };
  mark_masking(translator.compute(translator.out(), inputs, packed), {ptx::Type::Kind::bits, 4});
}

void convert_integer(InstructionTranslator& translator) {
  if (translator.take("pack")) return pack_integers(translator);
  const IntegerFormat to(translator.take_type());
  const IntegerFormat from(translator.take_type());
  Op& op = translator.emit(translator.out(), translator.sources(1), {});
  op.wrap = Op::Wrap::passes;
  if (translator.take("sat")) {
    // The limits are among the source's values, so that 64 bits can compare them.
    const Bits least = from.ordered(0 - std::min(to.sign, from.sign));
    const Bits greatest = from.ordered(std::min(to.mask - to.sign, from.mask - from.sign));
    op.run = on_all_lanes(
        [=](Bits a) { return std::min(std::max(from.ordered(a), least), greatest) - from.sign; });
  } else {
    op.run = on_all_lanes([=](Bits a) { return to(from(a)); });
  }
}

void convert_address(InstructionTranslator& translator) {
  const bool leaves_generic = translator.take("to");
  const ptx::Space space = translator.take_space();
  translator.take_type();
  const auto parameter = [](Bits a) { return MemoryRegion::generic_of_parameter(a); };
  const auto shared = [start = leaves_generic ? 0 : MemoryRegion::shared_window](Bits a) {
    return start + low_word(a);
  };
  Op& op = translator.emit(translator.out(), translator.sources(1),
                           space == ptx::Space::shared  ? on_all_lanes(shared)
                           : space == ptx::Space::param ? on_all_lanes(parameter)
                                                        : copy_of_lanes());
  op.wrap = Op::Wrap::passes;
}

Register own_rank_in_cluster(InstructionTranslator& translator) {
  if (translator.cluster().count() == 1) return translator.symbols().constant(0);
  return translator.in(ptx::Operand{.kind = ptx::Operand::Kind::special, .name = "%cluster_ctarank"});
}

/// The rank of the block in whose shared memory an address lies.
constexpr Bits rank_that_holds(Bits address, Bits own) {
  const Bits mark = low_word(address) >> MemoryRegion::rank_shift;
  return mark == 0 ? low_word(own) : mark - 1;
}

void test_address_space(InstructionTranslator& translator) {
  const bool spans_cluster = translator.take("shared::cluster");
  const ptx::Space space = spans_cluster ? ptx::Space::shared : translator.take_space();
  if (space == ptx::Space::shared && !spans_cluster) {
    translator.compute(
        translator.out(), {translator.in(1), own_rank_in_cluster(translator)}, [](Bits a, Bits own) {
          return MemoryRegion::space_of(a) == ptx::Space::shared && rank_that_holds(a, own) == low_word(own);
        });
    return;
  }
  // The window of a kernel's parameters lies within that of global memory.
  const ptx::Space inner = space == ptx::Space::global ? ptx::Space::param : space;
  translator.compute(translator.out(), translator.sources(1), [space, inner](Bits a) {
    return MemoryRegion::space_of(a) == space || MemoryRegion::space_of(a) == inner;
  });
}

void address_in_cluster(InstructionTranslator& translator) {
  translator.take("shared::cluster");
  translator.take_type();
  if (translator.is("mapa")) {
    translator.compute(translator.out(), translator.sources(2),
                       [](Bits a, Bits rank) { return in_block_of_rank(a, rank); });
  } else {
    translator.compute(translator.out(), {translator.in(1), own_rank_in_cluster(translator)},
                       [](Bits a, Bits own) { return rank_that_holds(a, own); });
  }
}

void select_by_predicate(InstructionTranslator& translator) {
  const ptx::Type type = translator.take_type();
  Op& op = translator.compute(translator.out(), translator.sources(3, type),
                              [](Bits a, Bits b, Bits truth) { return b ^ ((a ^ b) & (0 - (truth & 1U))); });
  mark_masking(op, type).wrap = Op::Wrap::passes;
}

void select_by_sign(InstructionTranslator& translator) {
  const ptx::Type type = translator.take_type();
  const ptx::Type test = translator.take_type();
  if (test.bytes != 4) throw NotUnderstood{};
  // A float is at least 0 if it is no NaN and either has no sign or counts as zero.
  const Bits greatest = is_real(test) ? 0x7f800000 : 0x7fffffff;
  const Bits zeros = !is_real(test) ? 0 : translator.take("ftz") ? 0x800000 : 1;
  const auto chosen = [=](Bits a, Bits b, Bits c) {
    return low_word(c) <= greatest || low_word(c) - 0x80000000U < zeros ? a : b;
  };
  mark_masking(
      translator.compute(translator.out(),
                         {translator.in(1, type), translator.in(2, type), translator.in(3, test)}, chosen),
      type);
}

}  // namespace

void finish_comparison(InstructionTranslator& translator, std::vector<Register> sides, const Op::Run& run,
                       bool is_pair) {
  const std::string_view joiner = translator.take_any({"and", "or", "xor"});
  const std::vector<ptx::Operand> targets = translator.parts(0);
  const bool is_set = translator.is("set");
  if (targets.size() > 2) throw NotUnderstood{};
  if (joiner.empty() && targets.size() == 1 && !is_set && !is_pair) {
    translator.emit(translator.out(), std::move(sides), run);
    return;
  }
  const ptx::Type type = is_set ? translator.result_type() : ptx::Type{ptx::Type::Kind::predicate, 1};
  const Bits truth = !is_set ? 1 : is_real(type) ? RealFormat(type).write(1) : is_pair ? 0xffff : ~Bits{0};
  const Register holds = translator.helper(std::move(sides), run);
  Register other = joiner.empty() ? translator.symbols().constant(0) : translator.in(3);
  // The first target may be that very predicate.
  if (!joiner.empty() && targets.size() > 1) other = translator.helper({other}, copy_of_lanes());
  // `or` is the `xor` of `and` and `xor`.
  const Bits if_both = joiner == "and" || joiner == "or" ? 3 : 0;
  const Bits if_one = joiner == "and" ? 0 : 3;
  for (Bits at = 0; at < targets.size(); ++at) {
    // A second target has the upper halves' truth, or without halves the opposite of the first.
    const Bits flipped = is_pair ? 0 : at;
    const Bits lower = is_pair && at == 1 ? 0 : truth;
    const Bits upper = !is_pair ? 0 : is_set ? truth << 16U : at;
    Op& op = translator.compute(translator.out(targets[at]), {holds, other}, [=](Bits a, Bits b) {
      const Bits own = a ^ flipped;
      const Bits given = 0 - (b & 1U);
      const Bits joined = (own & given & if_both) ^ ((own ^ given) & if_one);
      return (lower & (0 - (joined & 1U))) | (upper & (0 - (joined >> 1U)));
    });
    if (if_both != 0 && !is_pair) mark_masking(op, type);
  }
}

bool translate_moves(InstructionTranslator& translator) {
  if (translator.is("mov")) {
    move_register(translator);
  } else if (translator.is("cvt")) {
    convert_integer(translator);
  } else if (translator.is("cvta")) {
    convert_address(translator);
  } else if (translator.is("isspacep")) {
    test_address_space(translator);
  } else if (translator.is("mapa") || translator.is("getctarank")) {
    address_in_cluster(translator);
  } else if (translator.is("selp")) {
    select_by_predicate(translator);
  } else if (translator.is("slct")) {
    select_by_sign(translator);
  } else if (translator.is("createpolicy")) {
    // A policy is a hint for the caches, which changes no count.
    translator.take_all_that_start({"fractional", "range", "cvt", "global", "L2", "b64"});
    translator.emit(translator.out(), {translator.symbols().constant(0)}, copy_of_lanes());
  } else {
    return false;
  }
  return true;
}

}  // namespace kapbench::explain
