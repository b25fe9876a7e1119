#include "custom/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "core/text.hpp"
#include "expr/split.hpp"

namespace kapbench::access {
namespace {

/// Threads vary fastest, so that a warp's entries lie side by side.
constexpr std::array<int, axis_count> table_order{0, 2, 1};

std::string names_of(Axes axes) {
  constexpr std::array<const char*, axis_count> names{"thread", "team", "step"};
  std::vector<std::string> chosen;
  for (int axis = 0; axis < axis_count; ++axis) {
    if ((axes & axis_bit(axis)) != 0) chosen.emplace_back(names[axis]);
  }
  return join(chosen, " x ");
}

/// Most faults show at a corner of the launch, where they are found even if a table would be too large.
void evaluate_corners(const Indexing& indexing) {
  for (Axes corner = 0; corner < axis_bit(axis_count); ++corner) {
    Point point;
    for (int axis = 0; axis < axis_count; ++axis) {
      if ((corner & axis_bit(axis)) != 0) point[axis] = indexing.scope.extents()[axis] - 1;
    }
    indexing.element(point);
  }
}

Axes axes_of_condition(const Indexing& indexing) {
  if (!indexing.when) return 0;
  const Sum condition = split(*indexing.when, indexing.scope);
  Axes axes = condition.tangled;
  for (int axis = 0; axis < axis_count; ++axis) {
    if (!condition.parts[axis].is_zero()) axes |= axis_bit(axis);
  }
  return axes;
}

Point point_of(const Table& table, Index position, const Point& extents) {
  Point point;
  for (int axis = 0; axis < axis_count; ++axis) {
    if (table.strides[axis] != 0) point[axis] = position / table.strides[axis] % extents[axis];
  }
  return point;
}

}  // namespace

Plan::Plan(const Indexing& indexing, int in_flight) : extents(indexing.scope.extents()) {
  evaluate_corners(indexing);
  Sum sum = split(indexing.index, indexing.scope);
  parts = std::move(sum.parts);
  const Axes tangled = sum.tangled | axes_of_condition(indexing);
  tabulate(indexing, tangled);
  find_bounds(indexing);
  if ((tangled & step_axis) != 0) return;
  walk = walk_of(parts[2], in_flight);
  if (!walk) tabulate(indexing, tangled | step_axis);
}

// The other coordinates add nothing at 0, so an entry is the index itself with those at 0.
void Plan::tabulate(const Indexing& indexing, Axes axes) {
  table = {axes, {}, {}};
  Index entries = 1;
  Point end{1, 1, 1};
  for (const int axis : table_order) {
    if ((axes & axis_bit(axis)) == 0) continue;
    parts[axis] = Series(extents[axis], 0);
    table.strides[axis] = entries;
    end[axis] = extents[axis];
    entries = checked_product({entries, extents[axis]});
  }
  if (entries > max_table_entries) {
    throw TooIrregular(fmt::format(
        "the index needs a table over {}, of {} entries; the limit is {}, so take fewer teams or steps",
        names_of(axes), entries, max_table_entries));
  }
  table.entries.reserve(entries);
  Index active = 0;
  const auto entry_for = [&](const std::optional<Index>& element) {
    if (!element) return Table::idle;
    if (active++ == 0) base = *element;
    if (std::abs(*element - base) > std::numeric_limits<Table::Entry>::max()) {
      throw TooIrregular("the index needs a table, whose entries must lie within 2^31 elements of the first");
    }
    return static_cast<Table::Entry>(*element - base);
  };
  for (Index team = 0; team < end.team; ++team) {
    for (Index step = 0; step < end.step; ++step) {
      for (Index thread = 0; thread < end.thread; ++thread) {
        table.entries.push_back(entry_for(indexing.element({thread, team, step})));
      }
    }
  }
  if (active == 0) indexing.when->fail(0, "every thread is idle at every step");
  accesses = checked_product({extents.thread, extents.team, extents.step}) / entries * active;
}

// Direct evaluation at the two extremes also reports an index that is negative or too large.
void Plan::find_bounds(const Indexing& indexing) {
  const std::vector<Table::Entry>& entries = table.entries;
  const auto active_and_less = [](Table::Entry left, Table::Entry right) {
    return left != Table::idle && (right == Table::idle || left < right);
  };
  Point lowest = point_of(
      table, std::min_element(entries.begin(), entries.end(), active_and_less) - entries.begin(), extents);
  Point highest =
      point_of(table, std::max_element(entries.begin(), entries.end()) - entries.begin(), extents);
  for (int axis = 0; axis < axis_count; ++axis) {
    lowest[axis] += parts[axis].lowest();
    highest[axis] += parts[axis].highest();
  }
  least_element = indexing.element(lowest).value();
  array_elements = indexing.element(highest).value() + 1;
}

Index Plan::table_bytes() const {
  if (walk && std::popcount(table.axes) < 2) return 0;
  return checked_product({extents.thread, extents.team, walk ? 1 : extents.step, sizeof(Table::Entry)});
}

std::string Plan::description() const {
  if (table_bytes() == 0) return "split by thread, team and step";
  return fmt::format("a table over {} ({}), read {}", names_of(table.axes),
                     format_bytes(std::ssize(table.entries) * Index{sizeof(Table::Entry)}),
                     walk ? "once by each thread" : "at every access");
}

}  // namespace kapbench::access
