// Floating-point arithmetic and comparisons.

#include <functional>

#include "explain/interpreter/instructions/elementary_functions.hpp"
#include "explain/interpreter/instructions/native_reals.hpp"
#include "explain/interpreter/instructions/translator.hpp"

namespace kapbench::explain {
namespace {

/// What an instruction computes in. Each of its methods gives an op's code for a set of types, and refuses
/// the rest, since every pairing of a function and a type is compiled for three instruction sets.
struct RealOperands {
  RealFormat format;
  bool is_pair;

  template <class Function>
  Op::Run floats(Function function) const {
    if (format.bytes != 4 || is_pair) throw NotUnderstood{};
    return on_reals<NativeF32, true>(format, function);
  }

  template <class Function>
  Op::Run floats_or_doubles(Function function) const {
    return format.bytes == 8 ? on_reals<NativeF64, true>(format, function) : floats(function);
  }

  /// A single half is taken for a pair, whose upper half means nothing.
  template <class Function>
  Op::Run floats_or_halves(Function function) const {
    if (format.bytes != 2) return floats(function);
    return format.is_bfloat ? on_reals<NativeBf16, true, 2>(format, function)
                            : on_reals<NativeF16, true, 2>(format, function);
  }

  /// For the most frequent functions. `function_in(Format{})` gives the one for a format.
  template <class Maker>
  Op::Run any(Maker function_in) const {
    if (format.bytes == 2)
      return format.is_bfloat ? halves<NativeBf16>(function_in) : halves<NativeF16>(function_in);
    if (format.bytes == 8) {
      if (format.is_limited()) throw NotUnderstood{};
      return on_reals<NativeF64, false>(format, function_in(NativeF64{}));
    }
    const auto function = function_in(NativeF32{});
    if (is_pair) return on_reals<NativeF32, true, 2>(format, function);
    return format.is_limited() ? floats(function) : on_reals<NativeF32, false>(format, function);
  }

  template <class Format, class Maker>
  Op::Run halves(Maker function_in) const {
    const auto function = function_in(Format{});
    if (format.is_limited()) return on_reals<Format, true, 2>(format, function);
    return is_pair ? on_reals<Format, false, 2>(format, function) : on_reals<Format, false>(format, function);
  }
};

/// A float has more than twice a half's bits, so a sum or a product of halves may be rounded twice. This may
/// not.
template <class Format>
struct FusedProduct {
  using Value = typename Format::Value;

  Value operator()(Value a, Value b, Value c) const {
    const Value sum = std::fma(a, b, c);
    if constexpr (Format::width > 16) {
      return sum;
    } else {
      using Wide = std::conditional_t<std::is_same_v<Format, NativeF16>, float, double>;
      const Wide product = Wide{a} * b;
      const Wide term = c;
      // The larger term less the sum is exact.
      return rounded_to_odd(sum,
                            std::abs(product) > std::abs(term) ? product - sum + term : term - sum + product);
    }
  }
};

/// `min` or `max`. Its members are masks, whose upper halves serve floats.
struct RealExtreme {
  Bits flipped;     ///< the sign for `max`, which is the negated `min` of the negated values
  Bits cleared;     ///< the sign with .abs
  Bits multiplied;  ///< the sign with .xorsign
  Bits keeps_nan;   ///< all bits with .NaN

  template <class Real>
  Real operator()(Real left, Real right) const {
    using Format = HostRealOf<Real>;
    using Word = typename Format::Word;
    const auto own = [](Bits mask) { return static_cast<Word>(mask >> (64 - Format::width)); };
    const Word sign = (Format::write(left) ^ Format::write(right)) & own(multiplied);
    const Word x = (Format::write(left) & ~own(cleared)) ^ own(flipped);
    const Word y = (Format::write(right) & ~own(cleared)) ^ own(flipped);
    const Real a = Format::read(x);
    const Real b = Format::read(y);
    const Word unordered = x ^ ((x ^ y) & ((std::isnan(a) ? ~Word{0} : 0) ^ own(keeps_nan)));
    // Of two zeros, the negative one is less.
    const Word least = a < b ? x : b < a ? y : a == b ? x | y : unordered;
    return Format::read((least ^ own(flipped)) | sign);
  }
};

Op::Run real_extreme(InstructionTranslator& translator, const RealOperands& of) {
  const auto sign_if = [](bool holds) { return holds ? NativeF64::sign : 0; };
  const RealExtreme extreme{sign_if(translator.is("max")), sign_if(translator.take("abs")),
                            sign_if(translator.take("xorsign")), translator.take("NaN") ? ~Bits{0} : 0};
  if (of.format.bytes == 8) return on_reals<NativeF64, false>(of.format, extreme);
  const bool is_plain_float = of.format.bytes == 4 && !of.is_pair && !of.format.is_limited();
  return is_plain_float ? on_reals<NativeF32, false>(of.format, extreme) : of.floats_or_halves(extreme);
}

/// `neg`, `abs` and `copysign`, on the bits of any format.
Op::Run real_sign_change(const InstructionTranslator& translator, const RealOperands& of) {
  const unsigned width = 8 * of.format.bytes;
  const unsigned upper = of.is_pair ? width : 0;
  const Bits sign = Bits{1} << (width - 1);
  const Bits signs = sign | sign << upper;
  if (translator.is("copysign"))
    return on_all_lanes([signs](Bits a, Bits b) { return (a & signs) | (b & ~signs); });
  const Bits kept = translator.is("abs") ? ~signs : ~Bits{0};
  const Bits flipped = translator.is("neg") ? signs : 0;
  if (!of.format.flushes) return on_all_lanes([=](Bits a) { return (a & kept) ^ flipped; });
  const Bits exponent = of.format.write(HUGE_VALL);
  return on_all_lanes([=](Bits a) {
    const Bits lost =
        ((a & exponent) == 0 ? sign - 1 : 0) | ((a & exponent << upper) == 0 ? (sign - 1) << upper : 0);
    return (a & kept & ~lost) ^ flipped;
  });
}

Op::Run real_sine(const RealOperands& of, bool is_cosine) {
  Op::Run near = of.floats([turns = is_cosine ? 0.5 : 0.0](float a) { return elementary::sine(a, turns); });
  Op::Run far = on_active_lanes([is_cosine, codec = RealCodec<NativeF32, true>(of.format)](Bits a) {
    const double angle = codec.read(a);
    return codec.write(static_cast<float>(is_cosine ? std::cos(angle) : std::sin(angle)));
  });
  return [near = std::move(near), far = std::move(far)](const Op& op, LaneValues* rows, LaneMask active) {
    const LaneMask large = active & vectorised([&angles = rows[op.inputs[0]]] {
                             Bits found = 0;
                             for (Bits lane = 0; lane < warp_size; ++lane) {
                               const Bits size = angles[lane] & (NativeF32::sign - 1);
                               found |= (NativeF32::write(elementary::greatest_angle) - size) >> 63U << lane;
                             }
                             return static_cast<LaneMask>(found);
                           });
    near(op, rows, active & ~large);
    if (large != 0) far(op, rows, large);
  };
}

Op::Run real_function(InstructionTranslator& translator, const RealOperands& of) {
  const auto is = [&](std::string_view name) { return translator.is(name); };
  if (is("add")) return of.any([](auto /*format*/) { return std::plus(); });
  if (is("sub")) return of.any([](auto /*format*/) { return std::minus(); });
  if (is("mul")) return of.any([](auto /*format*/) { return std::multiplies(); });
  if (is("fma") || is("mad")) return of.any([](auto format) { return FusedProduct<decltype(format)>(); });
  if (is("min") || is("max")) return real_extreme(translator, of);
  if (is("div")) return of.floats_or_doubles(std::divides());
  if (is("rcp")) return of.floats_or_doubles([](auto a) { return 1 / a; });
  if (is("sqrt")) return of.floats_or_doubles([](auto a) { return std::sqrt(a); });
  if (is("rsqrt")) return of.floats_or_doubles([](auto a) { return elementary::inverse_root(a); });
  if (is("sin") || is("cos")) return real_sine(of, is("cos"));
  if (is("lg2")) return of.floats([](float a) { return elementary::log2(a); });
  if (is("ex2")) return of.floats_or_halves([](float a) { return elementary::exp2(a); });
  if (is("tanh")) return of.floats_or_halves([](float a) { return elementary::tanh(a); });
  return real_sign_change(translator, of);
}

/// How many sources the opcode takes, or 0 if it is no arithmetic on real numbers.
std::size_t real_sources_of(const std::string& opcode) {
  static const std::map<std::string, std::size_t> sources{
      {"add", 2}, {"sub", 2}, {"mul", 2},      {"fma", 3}, {"mad", 3}, {"neg", 1},  {"abs", 1},
      {"min", 2}, {"max", 2}, {"copysign", 2}, {"div", 2}, {"rcp", 1}, {"sqrt", 1}, {"rsqrt", 1},
      {"sin", 1}, {"cos", 1}, {"lg2", 1},      {"ex2", 1}, {"tanh", 1}};
  const auto found = sources.find(opcode);
  return found != sources.end() ? found->second : 0;
}

void real_arithmetic(InstructionTranslator& translator, std::size_t sources) {
  const bool has_two_floats = translator.take("f32x2");
  const ptx::Type type = has_two_floats ? ptx::Type{ptx::Type::Kind::real, 4} : translator.take_type();
  const RealOperands of{take_real_format(translator, type), type.is_pair || has_two_floats};
  const RealFormat& format = of.format;
  if (format.bytes == 2 && format.rounding != FE_TONEAREST) throw NotUnderstood{};
  translator.take_any({"approx", "full"});
  const bool has_third = (translator.is("min") || translator.is("max")) && translator.operands() == 4;
  Op op{
      .outputs = {translator.out()},
      .inputs = translator.sources(has_third ? 3 : sources, has_two_floats ? ptx::Type{type.kind, 8} : type),
      .run = with_rounding(format.rounding, real_function(translator, of))};
  if (has_third) op.inputs = {translator.helper({op.inputs[0], op.inputs[1]}, op.run), op.inputs[2]};
  translator.emit(std::move(op));
}

/// `truths` has the results for less, equal, greater and unordered.
template <class Format>
Op::Run real_relation(const RealFormat& format, const std::array<bool, 4>& truths, bool is_pair = false) {
  using Word = typename Format::Word;
  return on_all_lanes([codec = RealCodec<Format, Format::width != 64>(format), less = Word{truths[0]},
                       equal = Word{truths[1]}, greater = Word{truths[2]}, unordered = Word{truths[3]},
                       kept = Word{is_pair ? 3U : 1U}](Bits left, Bits right) {
    const auto holds = [&](Word x, Word y) {
      const auto a = codec.read(x);
      const auto b = codec.read(y);
      const auto when = [](bool condition) { return condition ? ~Word{0} : 0; };
      return (when(a < b) & less) | (when(a == b) & equal) | (when(a > b) & greater) |
             (when(std::isunordered(a, b)) & unordered);
    };
    const auto x = static_cast<Word>(left);
    const auto y = static_cast<Word>(right);
    return (holds(x, y) | (Format::width == 16 ? holds(x >> 16U, y >> 16U) << 1U : 0)) & kept;
  });
}

void compare_reals(InstructionTranslator& translator) {
  const ptx::Type type = translator.take_type();
  const RealFormat format = take_real_format(translator, type);
  const std::string_view relation = translator.take_any(
      {"eq", "ne", "lt", "le", "gt", "ge", "equ", "neu", "ltu", "leu", "gtu", "geu", "num", "nan"});
  const auto is_among = [&](std::string_view names) {
    return names.find(relation.substr(0, 2)) != names.npos;
  };
  const std::array truths{is_among("lt le ne nu"), is_among("eq le ge nu"), is_among("gt ge ne nu"),
                          relation.ends_with('u') || relation == "nan"};
  const Op::Run run = format.bytes == 8   ? real_relation<NativeF64>(format, truths)
                      : format.bytes == 4 ? real_relation<NativeF32>(format, truths)
                      : format.is_bfloat  ? real_relation<NativeBf16>(format, truths, type.is_pair)
                                          : real_relation<NativeF16>(format, truths, type.is_pair);
  finish_comparison(translator, {translator.in(1, type), translator.in(2, type)}, run, type.is_pair);
}

/// Each property holds for one range of a number's bits without the sign, or for those and zero.
void test_real_property(InstructionTranslator& translator) {
  const ptx::Type type = translator.take_type();
  if (type.bytes < 4 || type.is_pair) throw NotUnderstood{};
  const Bits all = type.bytes == 8 ? NativeF64::nan : NativeF32::nan;
  const Bits infinity = type.bytes == 8 ? NativeF64::infinity : NativeF32::infinity;
  const Bits normal = type.bytes == 8 ? NativeF64::least_normal : NativeF32::least_normal;
  const std::map<std::string_view, std::pair<Bits, Bits>> ranges{
      {"finite", {0, infinity - 1}},      {"infinite", {infinity, infinity}},
      {"number", {0, infinity}},          {"notanumber", {infinity + 1, all}},
      {"normal", {normal, infinity - 1}}, {"subnormal", {1, normal - 1}}};
  for (const auto& [property, range] : ranges) {
    if (!translator.take(property)) continue;
    translator.compute(
        translator.out(), translator.sources(1, type),
        [all, first = range.first, last = range.second, zero = property == "normal" ? normal : 0](Bits a) {
          return ((a & all) == 0 ? zero : a & all) - first <= last - first;
        });
    return;
  }
  throw NotUnderstood{};
}

}  // namespace

bool translate_reals(InstructionTranslator& translator) {
  if (!translator.has_real_type()) return false;
  if (const std::size_t sources = real_sources_of(translator.opcode()); sources > 0) {
    real_arithmetic(translator, sources);
  } else if (translator.is("setp") || translator.is("set")) {
    compare_reals(translator);
  } else if (translator.is("testp")) {
    test_real_property(translator);
  } else if (translator.is("cvt")) {
    convert_real(translator);
  } else {
    return false;
  }
  return true;
}

}  // namespace kapbench::explain
