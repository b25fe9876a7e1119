// Arithmetic on integers.

#include <algorithm>
#include <cmath>

#include "explain/interpreter/instructions/translator.hpp"

namespace kapbench::explain {
namespace {

class IntegerTranslator {
 public:
  explicit IntegerTranslator(InstructionTranslator& translator)
      : base_(translator), type_(take_type(translator)), as_(type_) {
    if (type_.bytes > 8) throw NotUnderstood{};
    if (type_.is_pair && !base_.is("add") && !base_.is("min") && !base_.is("max")) throw NotUnderstood{};
  }

  void add() {
    const bool subtracts = base_.opcode().starts_with("sub");
    if (type_.is_pair) {
      emit(2, [](Bits a, Bits b) { return ((a + b) & 0xffffU) | ((a >> 16U) + (b >> 16U)) << 16U; });
    } else if (base_.take("sat")) {
      if (type_.bytes != 4 || as_.sign == 0) throw NotUnderstood{};
      emit(2, [as = as_, flip = subtracts ? ~Bits{0} : 0](Bits a, Bits b) {
        const auto exact = static_cast<std::int64_t>(as(a) + (as(b) ^ flip) - flip);
        return std::min<std::int64_t>(std::max<std::int64_t>(exact, INT32_MIN), INT32_MAX);
      });
    } else if (uses_carry()) {
      const std::vector<Register> terms = base_.sources(2);
      add_with_carry(terms[0], terms[1], subtracts);
    } else if (subtracts) {
      emit(2, [](Bits a, Bits b) { return a - b; }).wrap = Op::Wrap::passes;
    } else {
      emit(2, [](Bits a, Bits b) { return a + b; }).wrap = wrap_by_width(type_, Op::Wrap::add);
    }
  }

  void multiply() {
    const bool adds = base_.opcode().starts_with("mad");
    const bool has_24_bits = base_.opcode().ends_with("24");
    std::vector<Register> inputs = base_.sources(adds ? 3 : 2);
    if (!adds) inputs.push_back(base_.symbols().constant(0));
    const std::string_view part = base_.take_any({"lo", "hi", "wide"});
    if (part == "wide" && type_.bytes == 8) throw NotUnderstood{};
    const IntegerFormat as({type_.kind, has_24_bits ? 3 : type_.bytes});
    const int shift = part != "hi" ? 0 : has_24_bits ? 16 : as.bits;
    const bool is_plain = shift == 0 && part != "wide" && !has_24_bits;
    Op::Run run;
    if (is_plain) {
      run = on_all_lanes([](Bits a, Bits b, Bits c) { return a * b + c; });
    } else if (shift < 64) {
      run = on_all_lanes([as, shift](Bits a, Bits b, Bits c) { return (as(a) * as(b) >> shift) + c; });
    } else {
      run = on_active_lanes([as](Bits a, Bits b, Bits c) {
        using Unsigned = unsigned __int128;
        return static_cast<Bits>(Unsigned(as.wide(a)) * Unsigned(as.wide(b)) >> 64U) + c;
      });
    }
    if (uses_carry())
      return add_with_carry(base_.helper({inputs[0], inputs[1], base_.symbols().constant(0)}, run), inputs[2],
                            false);
    Op& op = base_.emit(base_.out(), inputs, run);
    mark_masking(op, {type_.kind, part == "wide" ? 2 * type_.bytes : type_.bytes});
    if (part == "wide" || type_.bytes == 8) {
      op.wrap = Op::Wrap::passes;
    } else if (is_plain) {
      op.wrap = wrap_by_width(type_, Op::Wrap::multiply_add);
    }
  }

  void divide() {
    Op& op = base_.emit(base_.out(), base_.sources(2), {});
    if (type_.bytes < 8) {
      // Vectors cannot divide integers, but a quotient of doubles is too exact to round up to the next one.
      op.run = on_all_lanes([as = as_, gives_rest = base_.is("rem") ? ~Bits{0} : 0](Bits a, Bits b) {
        const double dividend = small_integer_as_double(as(a));
        const double divisor = small_integer_as_double(as(b));
        const double quotient = std::trunc(dividend / divisor);
        const Bits rest = nearest_small_integer(dividend - quotient * divisor);
        return (rest & gives_rest) | (nearest_small_integer(quotient) & ~gives_rest) |
               (as(b) == 0 ? ~Bits{0} : 0);
      });
    } else {
      op.run = on_active_lanes([as = as_, gives_rest = base_.is("rem")](Bits a, Bits b) -> Bits {
        if (b == 0) return ~Bits{0};
        if (as.sign == 0) return gives_rest ? a % b : a / b;
        if (as.as_signed(b) == -1) return gives_rest ? 0 : 0 - a;
        return gives_rest ? as.as_signed(a) % as.as_signed(b) : as.as_signed(a) / as.as_signed(b);
      });
    }
  }

  void compare() {
    const std::string_view relation =
        base_.take_any({"eq", "ne", "lt", "le", "gt", "ge", "lo", "ls", "hi", "hs"});
    Register left = base_.in(1);
    Register right = base_.in(2);
    if (relation == "gt" || relation == "hi" || relation == "le" || relation == "ls") std::swap(left, right);
    const Bits opposite = relation.ends_with('e') || relation.ends_with('s') ? 1 : 0;
    Op::Run run;
    if (relation == "eq" || relation == "ne") {
      run = on_all_lanes(
          [as = as_, opposite](Bits a, Bits b) { return Bits{((a ^ b) & as.mask) == 0} ^ opposite; });
    } else {
      run = on_all_lanes(
          [as = as_, opposite](Bits a, Bits b) { return Bits{as.ordered(a) < as.ordered(b)} ^ opposite; });
    }
    finish_comparison(base_, {left, right}, run);
  }

  void difference() {
    if (base_.is("neg")) emit(1, [](Bits a) { return 0 - a; });
    if (base_.is("abs")) emit(1, [as = as_](Bits a) { return (a & as.sign) != 0 ? 0 - a : a; });
    if (!base_.is("sad")) return;
    emit(3,
         [as = as_](Bits a, Bits b, Bits c) { return c + (as.ordered(a) < as.ordered(b) ? b - a : a - b); });
  }

  void extreme() {
    const IntegerFormat as({type_.kind, type_.is_pair ? 2 : type_.bytes});
    const auto chosen = [as, flip = base_.is("max") ? as.mask : 0, least = base_.take("relu") ? as.sign : 0](
                            Bits a, Bits b) {
      const Bits ordered = std::min(as.ordered(a) ^ flip, as.ordered(b) ^ flip) ^ flip;
      return std::max(ordered, least) ^ as.sign;
    };
    if (type_.is_pair) {
      emit(2, [chosen](Bits a, Bits b) { return chosen(a, b) | chosen(a >> 16U, b >> 16U) << 16U; });
    } else {
      emit(2, chosen);
    }
  }

  void dot_product() {
    const IntegerFormat right({base_.take_type().kind, 1});
    if (base_.is("dp4a")) {
      emit(3, [left = IntegerFormat({type_.kind, 1}), right](Bits a, Bits b, Bits c) {
        const auto term = [&](unsigned shift) { return field(left, a, shift) * field(right, b, shift); };
        return c + (term(0) + term(8) + term(16) + term(24));
      });
    } else {
      const unsigned start = base_.take_any({"lo", "hi"}) == "hi" ? 16 : 0;
      emit(3, [left = IntegerFormat({type_.kind, 2}), right, start](Bits a, Bits b, Bits c) {
        return c +
               (field(left, a, 0) * field(right, b, start) + field(left, a, 16) * field(right, b, start + 8));
      });
    }
  }

  /// The only video instruction that nvcc 13 emits for its SIMD intrinsics.
  void packed_distance() {
    const int bytes = base_.is("vabsdiff4") ? 1 : 2;
    const IntegerFormat left({base_.take_type().kind, bytes});
    const IntegerFormat right({base_.take_type().kind, bytes});
    const auto distances = [left, right, sums = base_.take("add")](Bits a, Bits b, Bits c) {
      Bits result = sums ? c : 0;
      for (int shift = 0; shift < 32; shift += left.bits) {
        const Bits distance = std::abs(left.as_signed(a >> shift) - right.as_signed(b >> shift));
        result += sums ? distance : (distance & left.mask) << shift;
      }
      return result;
    };
    base_.emit(base_.out(), base_.sources(3), on_active_lanes(distances));
  }

 private:
  static ptx::Type take_type(InstructionTranslator& translator) {
    if (translator.take("s16x2")) return {ptx::Type::Kind::signed_integer, 4, true};
    if (translator.take("u16x2")) return {ptx::Type::Kind::unsigned_integer, 4, true};
    return translator.take_type();
  }

  /// A part of a word, extended to 32 bits, of which a vector holds twice as many as of 64.
  static std::uint32_t field(const IntegerFormat& as, Bits word, unsigned shift) {
    const auto sign = static_cast<std::uint32_t>(as.sign);
    return ((static_cast<std::uint32_t>(word) >> shift & static_cast<std::uint32_t>(as.mask)) ^ sign) - sign;
  }

  template <class Function>
  Op& emit(std::size_t sources, Function function) {
    Op& op = base_.compute(base_.out(), base_.sources(sources, type_), function);
    op.type = type_;
    return op;
  }

  bool uses_carry() const { return takes_carry_ || gives_carry_; }

  /// A difference is the sum with the complement and 1, so its carry means that nothing was borrowed. PTX's
  /// manual has the opposite, but nvcc's own 128-bit division reads this carry with `addc`.
  void add_with_carry(Register left, Register right, bool subtracts) {
    const Register carry = base_.symbols().carry();
    const std::vector<Register> terms{left, right,
                                      takes_carry_ ? carry : base_.symbols().constant(subtracts ? 1 : 0)};
    const Bits flip = subtracts ? ~Bits{0} : 0;
    const auto total = [flip](Bits a, Bits b, Bits c) { return a + (b ^ flip) + (c & 1U); };
    const auto carries = [total, flip, top = as_.bits - 1](Bits a, Bits b, Bits c) {
      return ((a & (b ^ flip)) | ((a | (b ^ flip)) & ~total(a, b, c))) >> top & 1U;
    };
    // The sum may overwrite a term, and needs the old carry.
    const Register carried = gives_carry_ ? base_.helper(terms, on_all_lanes(carries)) : no_index;
    base_.compute(base_.out(), terms, total);
    if (gives_carry_) base_.emit(carry, {carried}, copy_of_lanes());
  }

  InstructionTranslator& base_;
  ptx::Type type_;
  IntegerFormat as_;
  bool takes_carry_ = base_.is("addc") || base_.is("subc") || base_.is("madc");
  bool gives_carry_ = base_.take("cc");
};

}  // namespace

bool translate_integers(InstructionTranslator& translator) {
  using Self = IntegerTranslator;
  static const std::vector<std::pair<std::vector<std::string_view>, void (Self::*)()>> handlers{
      {{"add", "sub", "addc", "subc"}, &Self::add},
      {{"mul", "mad", "madc", "mul24", "mad24"}, &Self::multiply},
      {{"div", "rem"}, &Self::divide},
      {{"setp", "set"}, &Self::compare},
      {{"neg", "abs", "sad"}, &Self::difference},
      {{"min", "max"}, &Self::extreme},
      {{"vabsdiff2", "vabsdiff4"}, &Self::packed_distance},
      {{"dp4a", "dp2a"}, &Self::dot_product}};
  for (const auto& [opcodes, handler] : handlers) {
    if (std::ranges::count(opcodes, translator.opcode()) == 0) continue;
    (Self(translator).*handler)();
    return true;
  }
  return translate_bits(translator);
}

}  // namespace kapbench::explain
