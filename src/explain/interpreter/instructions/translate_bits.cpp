// Logic, shifts and fields, on bits and predicates.

#include <algorithm>

#include "explain/interpreter/instructions/translator.hpp"

namespace kapbench::explain {
namespace {

constexpr Bits shifted_left(Bits value, Bits by) { return (value << by % 64) & (by < 64 ? ~Bits{0} : 0); }
constexpr Bits shifted_right(Bits value, Bits by) { return (value >> by % 64) & (by < 64 ? ~Bits{0} : 0); }

/// At most the format's own. g++ 12 would not vectorise a shift of a constant.
Bits lowest_bits(const IntegerFormat& as, Bits count) { return as.mask & ~shifted_left(as.mask, count); }

/// Shifts in copies of the sign, if the format has one.
Bits shifted_right(const IntegerFormat& as, Bits value, Bits by) {
  const Bits fill = (value & as.sign) != 0 ? ~Bits{0} : 0;
  return shifted_right((value ^ fill) & as.mask, by) ^ fill;
}

/// Each four bits of `choices` name a byte of `high` and `low`, or with their highest bit that byte's sign.
constexpr std::uint32_t permuted_bytes(Bits low, Bits high, Bits choices) {
  const Bits pool = high << 32U | low_word(low);
  const auto byte = [&](unsigned at) { return (pool >> 8 * (choices >> 4 * at & 7U) & 0xffU) << 8 * at; };
  const auto asks_sign = [&](unsigned at) { return (choices >> (4 * at + 3) & 1U) << 8 * at; };
  const auto filled = [](Bits ones) { return (ones << 8U) - ones; };
  const Bits bytes = byte(0) | byte(1) | byte(2) | byte(3);
  const Bits signs = asks_sign(0) | asks_sign(1) | asks_sign(2) | asks_sign(3);
  return static_cast<std::uint32_t>((bytes & ~filled(signs)) | filled(bytes >> 7U & signs));
}

class BitTranslator {
 public:
  explicit BitTranslator(InstructionTranslator& translator)
      : base_(translator), type_(base_.take_type()), as_(type_) {
    if (type_.bytes > 8) throw NotUnderstood{};
  }

  void shift() {
    if (base_.is("shl")) {
      emit_masking(2, [](Bits a, Bits by) { return shifted_left(a, low_word(by)); }).wrap =
          wrap_by_width(type_, Op::Wrap::shift);
    } else {
      emit_masking(2, [as = as_](Bits a, Bits by) { return shifted_right(as, a, low_word(by)); });
    }
  }

  void funnel_shift() {
    const Bits flip = base_.take_any({"l", "r"}) == "l" ? ~Bits{0} : 0;
    emit_masking(3, [flip, limited = take_count_limit()](Bits low, Bits high, Bits by) {
      // To the left by some count is to the right by 32 less that count.
      return (high << 32U | low_word(low)) >> ((limited(by) ^ flip) + (flip & 33U));
    });
  }

  void logic() {
    if (base_.is("and")) emit_masking(2, [](Bits a, Bits b) { return a & b; });
    if (base_.is("or")) emit_masking(2, [](Bits a, Bits b) { return a | b; });
    if (base_.is("xor")) emit(2, [](Bits a, Bits b) { return a ^ b; });
    if (base_.is("not")) emit(1, [as = as_](Bits a) { return a ^ as.mask; });
    if (base_.is("cnot")) emit(1, [as = as_](Bits a) { return (a & as.mask) == 0; });
  }

  void truth_table() {
    const ptx::Operand& table = base_.operand(4);
    const std::string_view joiner = base_.take_any({"and", "or"});
    const std::vector<ptx::Operand> targets = base_.parts(0);
    if (table.kind != ptx::Operand::Kind::integer || targets.size() != (joiner.empty() ? 1 : 2))
      throw NotUnderstood{};
    std::array<Bits, 8> rows{};
    for (unsigned row = 0; row < rows.size(); ++row)
      rows[row] = 0 - (static_cast<Bits>(table.value) >> row & 1U);
    const Register result = base_.out(targets[0]);
    mark_masking(base_.compute(result, {base_.in(1), base_.in(2), base_.in(3)},
                               [rows](Bits a, Bits b, Bits c) {
                                 const auto pick = [](Bits by, Bits if_0, Bits if_1) {
                                   return if_0 ^ (by & (if_0 ^ if_1));
                                 };
                                 return pick(a, pick(b, pick(c, rows[0], rows[1]), pick(c, rows[2], rows[3])),
                                             pick(b, pick(c, rows[4], rows[5]), pick(c, rows[6], rows[7])));
                               }),
                 type_);
    if (joiner.empty()) return;
    const auto joined = [needed = joiner == "and" ? Bits{2} : 1](Bits a, Bits truth) {
      return Bits{low_word(a) != 0} + (truth & 1U) >= needed;
    };
    // This is not marked as masking, since only a 0 would change it, which trying other bits may miss.
    base_.compute(base_.out(targets[1]), {result, base_.in(5)}, joined);
  }

  void count() {
    const IntegerFormat as = as_;
    if (base_.is("popc")) emit(1, [as](Bits a) { return std::popcount(a & as.mask); });
    if (base_.is("clz")) emit(1, [as](Bits a) { return std::countl_zero(a & as.mask) - (64 - as.bits); });
    if (!base_.is("bfind")) return;
    emit_run(1, on_active_lanes([as, gives_shift = base_.take("shiftamt")](Bits a) {
               const auto width = static_cast<int>(std::bit_width((a & as.sign) != 0 ? ~as(a) : as(a)));
               return gives_shift && width > 0 ? as.bits - width : width - 1;
             }));
  }

  void reverse() {
    emit(1, [unused = 64 - as_.bits](Bits a) {
      const auto swap = [&](unsigned width) {
        const Bits lower = ~Bits{0} / ((Bits{1} << width) + 1);
        a = (a & lower) << width | (a >> width & lower);
      };
      swap(1), swap(2), swap(4);
      return __builtin_bswap64(a) >> unused;
    });
  }

  /// `fns` counts set bits from a start, which is among them, upwards or downwards.
  void find_nth() {
    emit_run(3, on_active_lanes([](Bits mask, Bits start, Bits offset) -> Bits {
               const std::int64_t wanted = static_cast<std::int32_t>(offset);
               std::int64_t left = std::max<std::int64_t>(std::abs(wanted), 1);
               for (Bits at = low_word(start); at < 32; at += wanted < 0 ? -1 : 1) {
                 if ((mask >> at & 1U) != 0 && --left == 0) return at;
                 if (wanted == 0) break;
               }
               return ~Bits{0};
             }));
  }

  void fields() {
    const IntegerFormat as = as_;
    const CountLimit limited = take_count_limit();
    const auto extended = [as, is_signed = as.sign != 0 ? ~Bits{0} : 0](Bits value, Bits length) {
      const Bits field = lowest_bits(as, length);
      const Bits sign = (field ^ field >> 1U) & is_signed;
      return ((value & field) ^ sign) - sign;
    };
    if (base_.is("bfe")) {
      emit_masking(3, [as, extended](Bits a, Bits start, Bits length) {
        return extended(shifted_right(as, a, start % 256), length % 256);
      });
    } else if (base_.is("bfi")) {
      emit_masking(4, [as](Bits a, Bits b, Bits start, Bits length) {
        const Bits field = shifted_left(lowest_bits(as, length % 256), start % 256);
        return (b & ~field) | (a << start % 64 & field);
      });
    } else if (base_.is("szext")) {
      emit_masking(2, [=](Bits a, Bits length) { return extended(a, limited(length)); });
    } else {
      emit(2, [=](Bits start, Bits length) { return lowest_bits(as, limited(length)) << limited(start); });
    }
  }

  void permute() {
    // A mode has four sets of choices, of which the last operand picks one.
    static const std::map<std::string_view, Bits> modes{
        {"f4e", 0x6543'5432'4321'3210}, {"b4e", 0x0123'7012'6701'5670}, {"rc8", 0x3333'2222'1111'0000},
        {"ecl", 0x3333'3222'3211'3210}, {"ecr", 0x3210'2210'1110'0000}, {"rc16", 0x3232'1010'3232'1010}};
    const std::string_view mode = base_.take_any({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"});
    const ptx::Operand& last = base_.operand(3);
    if (!mode.empty()) {
      emit_masking(3, [sets = modes.at(mode)](Bits a, Bits b, Bits c) {
        return permuted_bytes(a, b, sets >> 16 * (c % 4));
      });
    } else if (last.kind == ptx::Operand::Kind::integer) {
      emit_masking(3, [choices = static_cast<Bits>(last.value)](Bits a, Bits b) {
        return permuted_bytes(a, b, choices);
      });
    } else {
      emit_masking(3, [](Bits a, Bits b, Bits choices) { return permuted_bytes(a, b, choices); });
    }
  }

 private:
  /// Brings a count of bits down to at most 32.
  struct CountLimit {
    Bits mask;

    Bits operator()(Bits count) const { return std::min<Bits>(count & mask, 32); }
  };

  CountLimit take_count_limit() {
    return {base_.take_any({"clamp", "wrap"}) == "clamp" ? low_word(~Bits{0}) : 31};
  }

  Op& emit_run(std::size_t sources, Op::Run run) {
    Op& op = base_.emit(base_.out(), base_.sources(sources, type_), std::move(run));
    return op;
  }

  template <class Function>
  Op& emit(std::size_t sources, Function function) {
    return emit_run(sources, on_all_lanes(function));
  }

  template <class Function>
  Op& emit_masking(std::size_t sources, Function function) {
    return mark_masking(emit(sources, function), type_);
  }

  InstructionTranslator& base_;
  ptx::Type type_;
  IntegerFormat as_;
};

}  // namespace

bool translate_bits(InstructionTranslator& translator) {
  using Self = BitTranslator;
  static const std::vector<std::pair<std::vector<std::string_view>, void (Self::*)()>> handlers{
      {{"shl", "shr"}, &Self::shift},
      {{"shf"}, &Self::funnel_shift},
      {{"and", "or", "xor", "not", "cnot"}, &Self::logic},
      {{"lop3"}, &Self::truth_table},
      {{"popc", "clz", "bfind"}, &Self::count},
      {{"brev"}, &Self::reverse},
      {{"fns"}, &Self::find_nth},
      {{"bfe", "bfi", "szext", "bmsk"}, &Self::fields},
      {{"prmt"}, &Self::permute}};
  for (const auto& [opcodes, handler] : handlers) {
    if (std::ranges::count(opcodes, translator.opcode()) == 0) continue;
    (Self(translator).*handler)();
    return true;
  }
  return false;
}

}  // namespace kapbench::explain
