#pragma once

// What a kernel has left in an array, against what it should be.

#include <functional>

#include "kernel/launch.hpp"

namespace kapbench::kernel {

/// Copies `count` elements of an array, from a place on.
using ReadElements = std::function<void(Index first, Index count, std::byte* to)>;

/// An array's `expect`. It refers to the launch.
class Expectation {
 public:
  /// Tries it on a few elements. Throws BadParameter.
  Expectation(const KernelCase& asked, const Launch& launch, const Array& array);

  /// The first wrong element in words, or empty.
  std::string first_fault(const ReadElements& read) const;
  /// "all 4096 elements of out", or how many of a sample.
  std::string extent() const;

 private:
  Column expected(std::span<const Index> numbers, Index* work = nullptr) const;

  const Array& array_;
  std::vector<std::unique_ptr<const Array>> unused_;  ///< that only the formula reads
  std::optional<Formula> formula_;
  std::optional<NpyFile> file_;
  Index run_length_ = 0;
  std::vector<Index> runs_;  ///< the places at which the checked runs of elements start
};

/// The first element in which two cases' arrays differ beyond their tolerance, in words, or empty. They have
/// one recipe.
std::string first_difference(const Array& array, const std::byte* data, const Array& other,
                             const std::byte* other_data);

}  // namespace kapbench::kernel
