#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "kernel/formula.hpp"
#include "kernel/kernel_case.hpp"
#include "kernel/type.hpp"

namespace kapbench::kernel {

class NpyFile;

/// An array as it is before the launch. It holds no data: any part is worked out when asked for, on any
/// thread. Elements count in C's order, whatever the layout of a View.
class Array {
 public:
  /// Throws BadParameter.
  Array(ArraySettings settings, Type element, const Numbers& vars);

  const std::string& name() const { return settings_.name; }
  const ArraySettings& settings() const { return settings_; }
  const Type& element() const { return element_; }
  const std::vector<Index>& shape() const { return settings_.shape; }
  Index count() const { return count_; }
  Index bytes() const { return count_ * element_.bytes; }
  /// Arrays with one key hold the same bytes.
  const std::string& key() const { return key_; }

  /// Writes `count` elements, from element `first` on. Throws BadParameter if a value cannot be had.
  void fill(Index first, Index count, std::byte* to) const;
  /// For formulas. It counts the numbers in the array, of which a structure has several.
  Table as_table() const;

 private:
  Column numbers_at(std::span<const Index> positions) const;

  ArraySettings settings_;
  Type element_;
  Index count_ = 0;
  std::string key_;
  std::vector<Field> leaves_;
  std::optional<Formula> values_;
  std::shared_ptr<const NpyFile> file_;
};

}  // namespace kapbench::kernel
