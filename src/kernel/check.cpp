#include "kernel/check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <set>

#include "core/hash.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"
#include "kernel/scalar.hpp"
#include "measure/workload.hpp"

namespace kapbench::kernel {
namespace {

// docs/kernels.md states these.
constexpr double work_budget = 2e9;  // operations of a formula: a few seconds of one core
constexpr double share_of_typical = 0.01;
constexpr Index longest_run = 4096;

double default_tolerance(Scalar scalar) {
  return scalar == Scalar::f64    ? 1e-9
         : scalar == Scalar::f32  ? 1e-4
         : scalar == Scalar::f16  ? 1e-2
         : scalar == Scalar::bf16 ? 3e-2
                                  : 0;
}

/// The first that differs. Where terms cancel, an error is that of their size and not of the sum's, so small
/// values are measured against a share of the typical one.
std::optional<std::size_t> first_mismatch(const Column& got, const Column& wanted, double tolerance) {
  if (got == wanted) return std::nullopt;
  if (got.index() == 0 && wanted.index() == 0 && tolerance == 0) {
    const auto& whole = std::get<0>(got);
    return std::ranges::mismatch(whole, std::get<0>(wanted)).in1 - whole.begin();
  }
  const std::vector<double> left = as_reals(got);
  const std::vector<double> right = as_reals(wanted);
  std::vector<double> sizes;
  for (const double value : right) {
    if (std::isfinite(value)) sizes.push_back(std::abs(value));
  }
  const auto middle = sizes.begin() + std::ssize(sizes) / 2;
  std::ranges::nth_element(sizes, middle);
  const double least = sizes.empty() ? 0 : share_of_typical * *middle;
  for (std::size_t at = 0; at < left.size(); ++at) {
    if (left[at] == right[at] || (std::isnan(left[at]) && std::isnan(right[at]))) continue;
    if (!std::isfinite(right[at]) ||
        !(std::abs(left[at] - right[at]) <= tolerance * std::max(std::abs(right[at]), least)))
      return at;
  }
  return std::nullopt;
}

std::string number_at(const Column& values, std::size_t at) {
  if (values.index() == 0) return std::to_string(std::get<0>(values)[at]);
  const double value = std::get<1>(values)[at];
  return static_cast<float>(value) == value ? fmt::format("{}", static_cast<float>(value))
                                            : fmt::format("{}", value);
}

/// Compares `count` elements at `data`, from the place `first` on, with `wanted(member, their positions)`.
template <class Wanted>
std::string compare_run(const Array& array, const std::byte* data, Index first, Index count,
                        const Array& peer, const Wanted& wanted) {
  std::vector<Index> positions(count);
  for (Index at = 0; at < count; ++at) positions[at] = array.position_at(first + at);
  for (std::size_t number = 0; number < array.members().size(); ++number) {
    const Field& member = array.members()[number];
    const double tolerance = array.settings().tolerance.value_or(std::max(
        default_tolerance(member.type.scalar), default_tolerance(peer.members()[number].type.scalar)));
    const Column got = load(member.type.scalar, data + member.offset, count, array.element().bytes);
    const Column right = wanted(number, positions);
    if (const std::optional<std::size_t> at = first_mismatch(got, right, tolerance)) {
      return fmt::format("{}[{}]{} is {}, not {}", array.name(), positions[*at], member.name,
                         number_at(got, *at), number_at(right, *at));
    }
  }
  return {};
}

struct Mismatch {
  std::string words;
};

/// The earliest run's.
std::string first_of(Index runs, const std::function<std::string(Index)>& check) {
  try {
    in_parallel(runs, [&](Index run) {
      if (std::string words = check(run); !words.empty()) throw Mismatch{std::move(words)};
    });
    return {};
  } catch (const Mismatch& mismatch) {
    return mismatch.words;
  }
}

}  // namespace

Expectation::Expectation(const KernelCase& asked, const Launch& launch, const Array& array) : array_(array) {
  const ArraySettings& settings = array.settings();
  const Index numbers = array.count() * std::ssize(array.members());
  std::map<std::string, Table> tables;
  for (const UsedArray& used : launch.arrays) tables[used.array.name()] = used.array.as_table();
  for (const ArraySettings& other : asked.arrays) {
    if (tables.contains(other.name) || settings.expect.find(other.name) == std::string::npos) continue;
    const Type wide = type_of(other.type.value_or(Scalar::f64));
    const bool is_whole =
        other.file.empty() && !other.type &&
        (other.values.empty() || !Formula(other.values, for_elements(asked.vars)).is_real());
    const Type whole = type_of(Scalar::i64);
    tables[other.name] = unused_
                             .emplace_back(std::make_unique<Array>(other,
                                                                   is_whole             ? &whole
                                                                   : other.file.empty() ? &wide
                                                                                        : nullptr,
                                                                   asked.vars))
                             ->as_table();
  }
  try {
    if (settings.expect_file.empty()) formula_.emplace(settings.expect, for_elements(asked.vars), tables);
    if (!settings.expect_file.empty()) file_.emplace(settings.expect_file);
  } catch (const std::exception& error) {
    array.refuse(std::string("expect: ") + error.what());
  }
  if (file_ && file_->count() != numbers)
    array.refuse(fmt::format("expect: its file has {} numbers, and the array {}", file_->count(), numbers));
  if (numbers == 0) return;

  Index work = 0;
  const std::vector<Index> tried{0, numbers / 2, numbers - 1};
  expected(tried, &work);
  const double work_each =
      std::max(1.0, static_cast<double>(work) / 3) * static_cast<double>(array.members().size());
  const auto affordable = static_cast<Index>(std::max(16.0, work_budget / work_each));
  run_length_ = std::clamp<Index>(affordable / 1024, 1, longest_run);
  const Index all_runs = divide_up(array.count(), run_length_);
  const Index wanted = affordable >= array.count() ? all_runs : affordable / run_length_;
  // One from each of equal stretches, and both ends.
  for (Index run = 0; run < wanted; ++run) {
    const auto start_of = [&](Index stretch) {
      return static_cast<Index>(static_cast<long double>(stretch) * all_runs / wanted);
    };
    const Index length = start_of(run + 1) - start_of(run);
    const Index within = run == 0            ? 0
                         : run == wanted - 1 ? length - 1
                                             : static_cast<Index>(hash(run) % length);
    runs_.push_back((start_of(run) + within) * run_length_);
  }
}

Column Expectation::expected(std::span<const Index> numbers, Index* work) const {
  try {
    return file_ ? file_->read(numbers) : formula_->evaluate(numbers, work);
  } catch (const FormulaError& error) {
    array_.refuse(std::string("expect: ") + error.what());
  }
}

std::string Expectation::extent() const {
  const Index checked = runs_.empty() ? 0
                                      : (std::ssize(runs_) - 1) * run_length_ +
                                            std::min(run_length_, array_.count() - runs_.back());
  if (checked == array_.count()) return fmt::format("all {} elements of {}", checked, array_.name());
  return fmt::format("{} of {} elements of {} (seeded sample)", checked, array_.count(), array_.name());
}

std::string Expectation::first_fault(const ReadElements& read) const {
  const Index width = array_.element().bytes;
  const auto wanted = [&](std::size_t member, std::vector<Index> numbers) {
    for (Index& number : numbers) number = number * std::ssize(array_.members()) + static_cast<Index>(member);
    const Type& type = array_.members()[member].type;
    std::vector<std::byte> bytes(numbers.size() * type.bytes);
    store(expected(numbers), type.scalar, bytes.data(), type.bytes);
    return load(type.scalar, bytes.data(), std::ssize(numbers), type.bytes);
  };
  std::vector<std::byte> block;
  for (auto first = runs_.begin(); first != runs_.end();) {
    const auto end = std::upper_bound(first, runs_.end(), *first + 64 * mib / width);
    const Index count = std::min(array_.count(), *(end - 1) + run_length_) - *first;
    block.resize(count * width);
    read(*first, count, block.data());
    std::string fault = first_of(end - first, [&](Index run) {
      const Index place = first[run];
      return compare_run(array_, block.data() + (place - *first) * width, place,
                         std::min(run_length_, array_.count() - place), array_, wanted);
    });
    if (!fault.empty()) return fault;
    first = end;
  }
  return {};
}

std::string first_difference(const Array& array, const std::byte* data, const Array& other,
                             const std::byte* other_data) {
  const auto others = [&](std::size_t member, const std::vector<Index>& positions) {
    const Field& field = other.members()[member];
    std::vector<std::byte> bytes(positions.size() * field.type.bytes);
    for (std::size_t at = 0; at < positions.size(); ++at) {
      std::memcpy(&bytes[at * field.type.bytes],
                  other_data + other.place_of(positions[at]) * other.element().bytes + field.offset,
                  field.type.bytes);
    }
    return load(field.type.scalar, bytes.data(), std::ssize(positions), field.type.bytes);
  };
  return first_of(divide_up(array.count(), longest_run), [&](Index run) {
    const Index first = run * longest_run;
    return compare_run(array, data + first * array.element().bytes, first,
                       std::min(longest_run, array.count() - first), other, others);
  });
}

}  // namespace kapbench::kernel
