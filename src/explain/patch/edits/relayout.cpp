#include "explain/patch/edits/relayout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "core/text.hpp"

namespace kapbench::explain::patch {
namespace {

std::string declared_shape(const SharedArray& array, const std::string& last_extent) {
  std::string text = array.name->text();
  for (const Node* extent : array.extents)
    text += "[" + (extent == array.extents.back() ? last_extent : extent->text()) + "]";
  return text;
}

/// "W + 3" for an extent of "W + 2" and one more.
std::string longer_by(const Node& extent, Index padding, const KernelSource& source) {
  const Node* const last = operator_of(extent) == "+" ? extent.child("right") : nullptr;
  const std::optional<Index> present =
      last != nullptr && last->is("number_literal") ? source.value_of(*last) : std::nullopt;
  if (!present) return fmt::format("{} + {}", operand_text(extent, "+"), padding);
  return extent.text().substr(0, last->begin - extent.begin) + std::to_string(*present + padding);
}

Rewrite pad_last_extent(const SharedArray& array, Index padding, const KernelSource& source) {
  const Node& last = *array.extents.back();
  const std::string padded = longer_by(last, padding, source);
  Rewrite rewrite{
      {replacing(last, padded)},
      fmt::format("Pad each row of {} with {}: declare it as {}{}.", array.name->text(),
                  counted(padding, "element"), declared_shape(array, padded),
                  array.leading_dimensions.empty() ? "" : ", and give wmma that leading dimension")};
  for (const Node* each : array.leading_dimensions) rewrite.edits.push_back(replacing(*each, padded));
  return rewrite;
}

Rewrite pad_flat_rows(const SharedArray& array, Index padding) {
  const std::string length = array.row()->text();
  Rewrite rewrite{
      {},
      fmt::format("Pad each row of {} with {}: write ({} + {}) for {} in its size and its indices.",
                  array.name->text(), counted(padding, "element"), length, padding, length)};
  for (const Node* each : array.row_lengths)
    rewrite.edits.push_back(replacing(*each, fmt::format("({} + {})", length, padding)));
  return rewrite;
}

/// Nothing if the size is a multiple of `run` whatever the macros are.
std::optional<std::string> rounded_up(const Node& size, Index run, const KernelSource& source) {
  const bool is_literal = std::ranges::none_of(size.subtree(), &Node::is_name);
  if (is_literal && source.value_of(size).value_or(1) % run == 0) return std::nullopt;
  return fmt::format("({} + {}) / {} * {}", operand_text(size, "+"), run - 1, run, run);
}

/// Sends every last index through one function that gives no two elements the same place.
std::optional<Rewrite> map_indices(const SharedArray& array, const Relayout& layout,
                                   const KernelSource& source) {
  const bool pads = layout.flips.empty();
  const std::string name = array.name->text();
  const std::string function = name + (pads ? "_padded" : "_swizzled");
  if (!array.calls.empty() || !array.declaration().parent->is("compound_statement") ||
      !source.names(function).empty())
    return std::nullopt;
  const std::string rule = layout.applied_to("i");
  Rewrite rewrite{
      {statement_after(array.declaration(),
                       fmt::format("const auto {} = [](unsigned i) {{ return {}; }};", function, rule))},
      fmt::format("{} {}: every {} i becomes {}.", pads ? "Pad" : "Swizzle", name,
                  array.extents.size() > 1 ? "column" : "index", rule)};
  const Node& size = *array.extents.back();
  if (pads) {
    const std::string times = layout.padding > 1 ? fmt::format(" * {}", layout.padding) : "";
    rewrite.edits.push_back(replacing(size, fmt::format("{} + {} / {}{}", operand_text(size, "+"),
                                                        operand_text(size, "/"), layout.row, times)));
  } else if (const std::optional<std::string> whole = rounded_up(size, layout.size_for(1), source)) {
    rewrite.edits.push_back(replacing(size, *whole));
  }
  for (const Nodes& indices : array.indices)
    rewrite.edits.insert(rewrite.edits.end(),
                         {before(*indices.back(), function + "("), after(*indices.back(), ")")});
  return rewrite;
}

/// What a swizzle of the flat index does to a column, given the text of its row.
std::string flips_by_row(const Relayout& layout, int column_bits, const std::string& row) {
  std::string text;
  for (const Relayout::Flip& flip : layout.flips) {
    const int shift = flip.shift - column_bits;
    const std::string moved =
        shift == 0 ? row : fmt::format("({} {} {})", row, shift > 0 ? ">>" : "<<", std::abs(shift));
    text += fmt::format(" ^ ({} & {})", moved, flip.mask);
  }
  return text;
}

std::optional<Rewrite> swizzle_columns(const SharedArray& array, const Relayout& layout,
                                       const KernelSource& source) {
  const Node& last = *array.extents.back();
  const auto columns = static_cast<std::uint64_t>(source.value_of(last).value_or(0));
  const auto goes_by_row = [&](const Relayout::Flip& flip) {
    return static_cast<std::uint64_t>(flip.mask) < columns &&
           ((flip.mask << flip.shift) & (columns - 1)) == 0;
  };
  if (!std::has_single_bit(columns) || !std::ranges::all_of(layout.flips, goes_by_row)) return std::nullopt;
  const int column_bits = std::countr_zero(columns);
  Rewrite rewrite{{},
                  fmt::format("Swizzle {}: every [row][column] becomes [row][column{}].", array.name->text(),
                              flips_by_row(layout, column_bits, "row"))};
  if (const std::optional<std::string> whole = rounded_up(last, layout.size_for(1), source))
    rewrite.edits.push_back(replacing(last, *whole));
  for (const Nodes& indices : array.indices) {
    const Node& row = *indices[indices.size() - 2];
    if (!is_repeatable(row) || !is_repeatable(*indices.back())) return std::nullopt;
    rewrite.edits.push_back(replacing(
        *indices.back(),
        operand_text(*indices.back(), "^") + flips_by_row(layout, column_bits, operand_text(row, "&"))));
  }
  return rewrite;
}

}  // namespace

bool is_alike_in_each_row(const Relayout& layout, Index row) {
  return row % layout.row == 0 && std::ranges::all_of(layout.flips, [&](const Relayout::Flip& flip) {
           return row % static_cast<Index>(
                            std::bit_ceil(static_cast<std::uint64_t>(flip.mask << flip.shift) + 1)) ==
                  0;
         });
}

std::optional<Rewrite> rewrite_layout(const SharedArray& array, const Relayout& layout,
                                      const KernelSource& source) {
  if (!array.is_movable) return std::nullopt;
  const Node* const row = array.row();
  const bool pads_rows = layout.flips.empty() && row != nullptr && source.value_of(*row) == layout.row;
  if (array.extents.size() == 1)
    return pads_rows ? pad_flat_rows(array, layout.padding) : map_indices(array, layout, source);
  if (pads_rows) return pad_last_extent(array, layout.padding, source);
  if (!array.leading_dimensions.empty()) return std::nullopt;
  if (is_alike_in_each_row(layout, source.value_of(*row).value_or(1)))
    return map_indices(array, layout, source);
  return layout.flips.empty() ? std::nullopt : swizzle_columns(array, layout, source);
}

}  // namespace kapbench::explain::patch
