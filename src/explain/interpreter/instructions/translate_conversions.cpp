// Conversions from and to floating-point types.
//
// There are too many pairs of types, roundings and limits to compile a loop for each. A rare conversion is
// thus a chain of frequent ones, of which only the last may round for good.

#include "explain/interpreter/instructions/native_reals.hpp"
#include "explain/interpreter/instructions/translator.hpp"

namespace kapbench::explain {
namespace {

constexpr ptx::Type type_f32{ptx::Type::Kind::real, 4};

/// The function from one format's bits to another's.
template <class To, class From, bool is_limited>
auto real_recoder(const RealFormat& to, const RealFormat& from) {
  return [in = RealCodec<From, is_limited>(from), out = RealCodec<To, is_limited>(to)](Bits a) {
    return out.write(static_cast<typename To::Value>(in.read(static_cast<typename From::Word>(a))));
  };
}

template <class To, class From, bool is_limited = true>
Op::Run recode_real(const RealFormat& to, const RealFormat& from) {
  return on_all_lanes(real_recoder<To, From, is_limited>(to, from));
}

/// The first float goes to the upper part.
template <class To, bool is_limited = true>
Op::Run recode_two_floats(const RealFormat& to) {
  return on_all_lanes([one = real_recoder<To, NativeF32, is_limited>(to, RealFormat(type_f32))](
                          Bits a, Bits b) { return one(a) << To::width | one(b); });
}

template <class To, class From>
Op::Run recode_real_pair(const RealFormat& to) {
  return on_all_lanes([one = real_recoder<To, From, true>(to, RealFormat(type_f32))](Bits a) {
    return one(a >> From::width) << To::width | one(a);
  });
}

/// Takes .satfinite, which keeps a result within the format's largest numbers.
template <class Format>
void take_finite_limit(InstructionTranslator& translator, RealFormat& format) {
  if (!translator.take("satfinite")) return;
  format.greatest = Format::read(Format::infinity - 1);
  format.least = std::max(format.least, -format.greatest);
}

/// A tf32 is a float whose last 13 bits are 0.
void convert_to_tensor_float(InstructionTranslator& translator) {
  constexpr std::uint32_t last = 0x2000;
  if (translator.take_type() != type_f32) throw NotUnderstood{};
  const std::string_view rounding = translator.take_any({"rna", "rn", "rz"});
  if (rounding.empty()) throw NotUnderstood{};
  RealFormat format = take_real_format(translator, type_f32);
  take_finite_limit<SmallReal<8, 10>>(translator, format);
  const std::uint32_t added = rounding == "rna" ? last / 2 : rounding == "rn" ? last / 2 - 1 : 0;
  translator.compute(
      translator.out(), translator.sources(1, type_f32),
      [codec = RealCodec<NativeF32, true>(format), added, odd = rounding == "rn" ? 1U : 0U](Bits a) {
        const std::uint32_t bits = codec.write(codec.read(a));
        return (bits == NativeF32::nan ? bits : bits + added + (bits / last & odd)) & ~(last - 1);
      });
}

/// Converts to or from a pair of 8-bit numbers, if the instruction has their type's `name`.
template <class Byte>
bool convert_byte_pair(InstructionTranslator& translator, std::string_view name) {
  const bool narrows = translator.take_before_type(name);
  if (!narrows && !translator.take(name)) return false;
  const ptx::Type other = translator.take_type();
  RealFormat format = take_real_format(translator, other);
  const bool has_halves = other == ptx::Type{ptx::Type::Kind::real, 4, true};
  if (format.rounding != FE_TONEAREST || !(has_halves || (narrows && other == type_f32)))
    throw NotUnderstood{};
  if (narrows) take_finite_limit<Byte>(translator, format);
  translator.emit(translator.out(), translator.sources(has_halves ? 1 : 2, other),
                  !narrows     ? recode_real_pair<NativeF16, Byte>(format)
                  : has_halves ? recode_real_pair<Byte, NativeF16>(format)
                               : recode_two_floats<Byte>(format));
  return true;
}

template <class Format>
Op::Run integer_as_real(ptx::Type from) {
  using Value = typename Format::Value;
  const IntegerFormat as(from);
  // Compilers convert by a difference, as does `small_integer_as_double`. Rounded down, one of 0 is negative.
  if (from.bytes == 8 && as.sign == 0)
    return on_all_lanes(
        [](Bits a) { return Format::write(static_cast<Value>(a)) & (a == 0 ? 0 : ~Bits{0}); });
  if (from.bytes == 8)
    return on_all_lanes(
        [](Bits a) { return Format::write(static_cast<Value>(static_cast<std::int64_t>(a))); });
  return on_all_lanes([as](Bits a) {
    return Format::write(static_cast<Value>(as(a) == 0 ? 0 : small_integer_as_double(as(a))));
  });
}

/// Rounds towards zero, and saturates.
template <class Format>
Op::Run real_as_integer(ptx::Type to) {
  const IntegerFormat as(to);
  const Bits for_nan = Format::width == 64 || to.bytes == 8 ? Bits{1} << (as.bits - 1) : 0;
  const auto read = [](Bits a) -> double { return Format::read(static_cast<typename Format::Word>(a)); };
  if (to.bytes < 8) {
    return on_all_lanes([=, least = 0 - static_cast<double>(as.sign),
                         greatest = static_cast<double>(as.mask - as.sign)](Bits a) {
      const double raised = read(a) > least ? read(a) : least;
      const Bits whole = nearest_small_integer(std::trunc(raised < greatest ? raised : greatest));
      return std::isnan(read(a)) ? for_nan : whole;
    });
  }
  return on_all_lanes([=, for_least = as.sign, for_greatest = as.mask - as.sign,
                       end = as.sign != 0 ? 0x1p63 : 0x1p64,
                       negative_end = static_cast<double>(as.sign)](Bits a) {
    const double value = read(a);
    const double size = std::abs(value);
    const auto whole = static_cast<Bits>(size < end ? size : 0);
    const Bits if_negative = size < negative_end ? 0 - whole : for_least;
    return std::isnan(value) ? for_nan : value < 0 ? if_negative : size < end ? whole : for_greatest;
  });
}

template <class Format>
Op::Run whole_real(std::string_view how) {
  using Value = typename Format::Value;
  const RealFormat plain(type_f32);
  if (how == "rni") return on_reals<Format, false>(plain, [](Value a) { return std::nearbyint(a); });
  if (how == "rzi") return on_reals<Format, false>(plain, [](Value a) { return std::trunc(a); });
  if (how == "rmi") return on_reals<Format, false>(plain, [](Value a) { return std::floor(a); });
  return on_reals<Format, false>(plain, [](Value a) { return std::ceil(a); });
}

/// A conversion among integers, doubles, floats and halves.
class RealConversion {
 public:
  explicit RealConversion(InstructionTranslator& translator)
      : base_(translator),
        to_(base_.take_type()),
        from_(base_.take_type()),
        whole_(base_.take_any({"rni", "rzi", "rmi", "rpi"})),
        result_(take_real_format(base_, to_)),
        source_(from_) {
    if (from_.is_pair || from_.bytes > 8 || to_.bytes > 8 || (to_.is_pair && from_ != type_f32))
      throw NotUnderstood{};
    // Here .ftz concerns only floats.
    source_.flushes = result_.flushes && from_ == type_f32;
    result_.flushes = result_.flushes && to_ == type_f32;
  }

  void emit() {
    if (!is_real(to_) || result_.bytes > 2) {
      add_stages();
    } else if (result_.is_bfloat) {
      add_stages_to_halves<NativeBf16>();
    } else {
      add_stages_to_halves<NativeF16>();
    }
    if (stages_.empty()) stages_.push_back(copy_of_lanes());
    std::vector<Register> values = base_.sources(to_.is_pair ? 2 : 1, from_);
    for (const Op::Run& stage : std::span(stages_).first(stages_.size() - 1)) {
      for (Register& value : values) value = base_.helper({value}, stage);
    }
    base_.emit(base_.out(), values, stages_.back());
  }

 private:
  /// Leaves a real source as a float or a double, which is whole if the instruction asks for that.
  void widen_and_round() {
    const RealFormat plain(type_f32);
    if (source_.flushes) stages_.push_back(recode_real<NativeF32, NativeF32>(plain, source_));
    if (from_.bytes == 2) {
      stages_.push_back(source_.is_bfloat ? on_all_lanes([](Bits a) { return low_word(a << 16U); })
                                          : recode_real<NativeF32, NativeF16, false>(plain, source_));
    }
    if (whole_.empty() || (whole_ == "rzi" && !is_real(to_))) return;
    stages_.push_back(from_.bytes == 8 ? whole_real<NativeF64>(whole_) : whole_real<NativeF32>(whole_));
  }

  void add_stages() {
    const RealFormat plain(type_f32);
    const bool gives_double = to_.bytes == 8;
    if (is_real(from_)) {
      widen_and_round();
    } else {
      stages_.push_back(with_rounding(result_.rounding, gives_double ? integer_as_real<NativeF64>(from_)
                                                                     : integer_as_real<NativeF32>(from_)));
    }
    const bool has_double = is_real(from_) ? from_.bytes == 8 : gives_double;
    if (!is_real(to_)) {
      stages_.push_back(has_double ? real_as_integer<NativeF64>(to_) : real_as_integer<NativeF32>(to_));
    } else if (has_double != gives_double) {
      stages_.push_back(
          with_rounding(result_.rounding, gives_double ? recode_real<NativeF64, NativeF32>(result_, plain)
                                                       : recode_real<NativeF32, NativeF64>(result_, plain)));
    } else if (result_.is_limited()) {
      stages_.push_back(gives_double ? recode_real<NativeF64, NativeF64>(result_, plain)
                                     : recode_real<NativeF32, NativeF32>(result_, plain));
    }
  }

  template <class Format>
  void add_stages_to_halves() {
    const RealFormat plain(type_f32);
    take_finite_limit<Format>(base_, result_);
    if (is_real(from_)) {
      widen_and_round();
    } else if (from_.bytes < 8) {
      stages_.push_back(integer_as_real<NativeF64>(from_));
    } else {
      stages_.push_back(on_active_lanes([as = IntegerFormat(from_)](Bits a) {
        // A double holds 53 bits. If any of the others is set, one that it holds stands for them.
        const __int128 value = as.wide(a);
        const bool is_long = value >= __int128{1} << 53U || value <= -(__int128{1} << 53U);
        return NativeF64::write(
            static_cast<double>(is_long && value % 4096 != 0 ? (value >> 12U << 12U) + 2048 : value));
      }));
    }
    if (!is_real(from_) || from_.bytes == 8) {
      stages_.push_back(on_all_lanes([](Bits a) {
        const auto near = static_cast<float>(NativeF64::read(a));
        return NativeF32::write(rounded_to_odd(near, NativeF64::read(a) - near));
      }));
    }
    if (result_.rounding == FE_TOWARDZERO) {
      stages_.push_back(on_reals<NativeF32, false>(plain, [](float a) { return Format::truncated(a); }));
    } else if (result_.rounding != FE_TONEAREST) {
      stages_.push_back(on_active_lanes([format = result_](Bits a) {
        return NativeF32::write(Format::read(format.write(NativeF32::read(a))));
      }));
    }
    if (to_.is_pair) {
      stages_.push_back(result_.is_limited() ? recode_two_floats<Format>(result_)
                                             : recode_two_floats<Format, false>(result_));
    } else {
      stages_.push_back(result_.is_limited() ? recode_real<Format, NativeF32>(result_, plain)
                                             : recode_real<Format, NativeF32, false>(result_, plain));
    }
  }

  InstructionTranslator& base_;
  ptx::Type to_;
  ptx::Type from_;
  std::string_view whole_;
  RealFormat result_;
  RealFormat source_;
  std::vector<Op::Run> stages_;  ///< each takes the last one's result, and the very last those of all sources
};

}  // namespace

void convert_real(InstructionTranslator& translator) {
  if (translator.take_before_type("tf32")) {
    convert_to_tensor_float(translator);
  } else if (!convert_byte_pair<NativeE4m3>(translator, "e4m3x2") &&
             !convert_byte_pair<NativeE5m2>(translator, "e5m2x2")) {
    RealConversion(translator).emit();
  }
}

}  // namespace kapbench::explain
