#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"
#include "explain/patch/edits/candidate.hpp"
#include "explain/patch/edits/thread_indexing.hpp"

namespace kapbench::explain::patch {
namespace {

constexpr Index usual_threads = 256;

std::string shown(const Extents& extents) {
  return extents.z > 1   ? fmt::format("{} by {} by {}", extents.x, extents.y, extents.z)
         : extents.y > 1 ? fmt::format("{} by {}", extents.x, extents.y)
                         : std::to_string(extents.x);
}

Index& along(Extents& extents, int axis) { return axis == 0 ? extents.x : axis == 1 ? extents.y : extents.z; }

/// Whether only the kernel's own statements ask for a place in the launch, and not what it calls.
bool reads_its_place_itself(const Subject& subject) {
  const int last_line = last_line_of(subject.source.body());
  const auto is_place = [](const ptx::Operand& operand) {
    return operand.kind == ptx::Operand::Kind::special &&
           (operand.name.find("tid") != std::string::npos || operand.name.find("ctaid") != std::string::npos);
  };
  return std::ranges::all_of(subject.program.origins, [&](const OpOrigin& origin) {
    if (origin.instruction == nullptr || std::ranges::none_of(origin.instruction->operands, is_place))
      return true;
    if (origin.instruction->location < 0 || origin.caller != no_index) return false;
    const ptx::Location& location = subject.module.locations[origin.instruction->location];
    return location.caller < 0 && (location.line == 0 || (location.line >= subject.source.kernel().line &&
                                                          location.line <= last_line));
  });
}

/// Whether it would compute something else if other threads made up its warps.
bool knows_its_warps(const Program& program) {
  return std::ranges::any_of(program.ops,
                             [](const Op& op) {
                               return op.is_collective() || op.is_volatile || op.moves_matrices() ||
                                      op.perform != nullptr;
                             }) ||
         std::ranges::any_of(program.specials,
                             [](const auto& each) { return each.first >= SpecialRegister::cluster_x; });
}

/// Groups the same threads into blocks of other extents.
class Regrouping {
 public:
  explicit Regrouping(const Subject& subject)
      : subject_(subject), may_regroup_(!subject.synchronizes() && subject.program.shared_bytes == 0) {}

  /// An axis gets as near to its wish as keeps its number of threads.
  LaunchShape towards(const Extents& wish) const {
    LaunchShape shape{subject_.launch.grid, subject_.launch.block};
    for (int axis = 0; axis < 3 && may_regroup_; ++axis) {
      if (!uses_only_global_index(subject_.source, "xyz"[axis])) continue;
      const Index threads = shape.grid[axis] * shape.block[axis];
      Index extent = wish[axis];
      while (extent > shape.block[axis] && threads % extent != 0) extent /= 2;
      if (threads % extent != 0 || (extent < shape.block[axis] && extent != wish[axis])) continue;
      along(shape.block, axis) = extent;
      along(shape.grid, axis) = threads / extent;
    }
    return shape;
  }

  bool may_resize() const { return may_regroup_ && is_grid_stride_loop(subject_.source); }

 private:
  const Subject& subject_;
  bool may_regroup_;
};

std::string launch_with(const LaunchShape& shape) {
  return fmt::format("a grid of {} and blocks of {}", shown(shape.grid), shown(shape.block));
}

/// Larger blocks no longer divide every size that the present ones do. Empty, or a sentence after a space.
std::string demand_on_sizes(const Extents& present, const Extents& wanted) {
  std::vector<std::string> multiples;
  for (int axis = 0; axis < 3; ++axis) {
    if (present[axis] % wanted[axis] != 0)
      multiples.push_back(fmt::format("{} along {}", wanted[axis], "xyz"[axis]));
  }
  if (multiples.empty()) return {};
  return fmt::format(
      " The size must then be a multiple of {}, unless the grid is rounded up and the kernel checks its "
      "bounds.",
      listed(multiples));
}

/// An exchange only renumbers the threads of a square block. Any other needs its extents exchanged.
std::string harm_of_exchange(const Subject& subject, int axis) {
  if (is_launched_in_source(subject.source))
    return "the source's own launch of the kernel would have to change too";
  const auto is_square = [&](const OtherCase& other) { return other.block.x == other.block[axis]; };
  return std::ranges::all_of(subject.other_cases, is_square)
             ? ""
             : "the kernel's other cases would need other blocks too";
}

/// Spread over more multiprocessors, such stores only queue in the L2 instead, which the model underrates.
bool has_many_strided_stores(const KernelReport& report) {
  constexpr double strided_waste = 4;
  constexpr double large_share = 0.2;
  double all = 0;
  double strided = 0;
  for (const LineReport& line : report.lines) {
    for (const AccessReport& access : line.accesses) {
      if (!access.space.empty() || is_in_shared(access)) continue;
      all += access.totals.transactions;
      if (access.operation == Operation::write && access.totals.waste() >= strided_waste)
        strided += access.totals.transactions;
    }
  }
  return strided > large_share * all;
}

std::optional<TextEdits> exchange_in_source(const KernelSource& source, char axis) {
  TextEdits edits;
  for (const char* variable : {"threadIdx", "blockDim"}) {
    const std::optional<Nodes> uses = uses_of_builtin(source, variable);
    if (!uses) return std::nullopt;
    for (const Node* use : *uses) {
      const Node& field = *use->child("field");
      if (field.text() == "x") edits.push_back(replacing(field, std::string(1, axis)));
      if (field.text()[0] == axis) edits.push_back(replacing(field, "x"));
    }
  }
  return edits;
}

/// The share of the kernel's transactions that warps along an axis would save.
double saved_along(const KernelReport& report, char axis) {
  for (const LineReport& line : report.lines) {
    for (const AccessReport& access : line.accesses) {
      for (const Fix& fix : access.fixes) {
        if (fix.kind == "axes" && fix.advice.find(std::string("threadIdx.") + axis) != std::string::npos)
          return 1 - fix.all_after / fix.all_before;
      }
    }
  }
  return 0;
}

bool is_wasteful(const AccessReport& access) { return access.totals.excess() > 0; }

std::optional<Candidate> exchange_axes(const Subject& subject, int axis, LaunchShape shape) {
  const char name = "xyz"[axis];
  std::optional<TextEdits> edits = exchange_in_source(subject.source, name);
  if (!edits || edits->empty()) return std::nullopt;
  const std::string demand = demand_on_sizes(subject.launch.block, shape.block);
  std::swap(shape.block.x, along(shape.block, axis));
  const bool keeps_launch = shape.block == subject.launch.block && shape.grid == subject.launch.grid;
  return Candidate{
      .kind = AdviceKind::axes,
      .place = subject.worst_line(is_wasteful),
      .problem = fmt::format("A warp's threads lie along x, but their neighbours in memory along {}.", name),
      .change = fmt::format("Exchange x and {} of threadIdx and blockDim in the kernel, {}.{}", name,
                            keeps_launch ? "and the two extents of any block that is not square"
                                         : "and launch it with " + launch_with(shape),
                            demand),
      .edits = std::move(*edits),
      .shape = keeps_launch ? std::nullopt : std::optional(shape),
      .harm = harm_of_exchange(subject, axis)};
}

void add_exchanges(const Subject& subject, const Regrouping& regrouping, Candidates& found) {
  const kernel::Launch& launch = subject.launch;
  for (const int axis : {1, 2}) {
    const double saved = saved_along(subject.report, "xyz"[axis]);
    // Where one warp holds a whole block, the order of its threads changes nothing until the block grows.
    const bool is_unknown = launch.block.count() <= warp_size && launch.block[axis] > 1;
    if (saved == 0 && !is_unknown) continue;
    Extents wish{usual_threads / warp_size, 1, 1};
    along(wish, axis) = warp_size;
    const LaunchShape wide = regrouping.towards(wish);
    const bool widens = launch.block[axis] < warp_size && wide.block.count() <= 4 * usual_threads;
    std::optional<Candidate> candidate =
        exchange_axes(subject, axis, widens ? wide : LaunchShape{launch.grid, launch.block});
    if (!candidate) continue;
    candidate->hope = is_unknown ? 1 : saved;
    candidate->refutes = saved > 0;
    found.push_back(std::move(*candidate));
  }
}

struct Relaunch {
  AdviceKind kind;
  LaunchShape shape;
  std::string problem;

  bool keeps_threads(const kernel::Launch& launch) const {
    return shape.grid.count() * shape.block.count() == launch.grid.count() * launch.block.count();
  }
};

/// More threads where the kernel takes any number, and else the same threads in more blocks.
std::optional<Relaunch> fill_the_device(const Subject& subject, const Regrouping& regrouping) {
  const Extents& grid = subject.launch.grid;
  const Extents& block = subject.launch.block;
  const DeviceProfile& device = subject.settings.device;
  const auto multiprocessors = static_cast<Index>(device.multiprocessors);
  const Index resident = multiprocessors * static_cast<Index>(device.threads_per_multiprocessor);
  if (block.count() != block.x) return std::nullopt;
  const std::string problem = fmt::format("{} of {} threads cannot keep {} multiprocessors busy.",
                                          counted(grid.count(), "block"), block.x, multiprocessors);
  if (2 * grid.count() * block.x <= resident && grid.count() == grid.x && regrouping.may_resize())
    return Relaunch{AdviceKind::small_grid, {{resident / usual_threads}, {usual_threads}}, problem};
  Index threads = block.x;
  while (threads % (2 * warp_size) == 0 && grid.count() * block.x / threads < multiprocessors * 9 / 10)
    threads /= 2;
  if (threads == block.x) return std::nullopt;
  return Relaunch{AdviceKind::small_grid, regrouping.towards({threads}), problem};
}

std::optional<Relaunch> use_usual_blocks(const Subject& subject, const Regrouping& regrouping) {
  const Extents& block = subject.launch.block;
  const Index threads = block.count();
  const bool is_flat = threads == block.x;
  const LaunchShape usual =
      regrouping.towards(is_flat ? Extents{usual_threads} : Extents{warp_size, usual_threads / warp_size});
  if (threads % warp_size != 0) {
    return Relaunch{AdviceKind::partial_warps, usual,
                    fmt::format("A block of {} leaves part of a warp idle.", counted(threads, "thread"))};
  }
  const Occupancy::Bound bound = subject.report.occupancy.bound;
  if ((threads < usual_threads / 2 && bound != Occupancy::Bound::grid) ||
      (threads != usual_threads &&
       std::ranges::count(subject.report.advice, AdviceKind::occupancy, &Advice::kind) > 0)) {
    return Relaunch{AdviceKind::occupancy, usual,
                    fmt::format("Blocks of {} threads are too {} to keep a multiprocessor full.", threads,
                                threads < usual_threads ? "small" : "large")};
  }
  if (is_flat || block.x >= warp_size / 2) return std::nullopt;
  return Relaunch{
      AdviceKind::axes, usual,
      fmt::format("A block is only {} wide, so a warp touches many rows.", counted(block.x, "thread"))};
}

}  // namespace

Candidates propose_launch_shapes(const Subject& subject) {
  const Program& program = subject.program;
  if (program.communicates || program.cluster.count() > 1 || knows_its_warps(program) ||
      !reads_its_place_itself(subject))
    return {};
  const Regrouping regrouping(subject);
  Candidates found;
  add_exchanges(subject, regrouping, found);
  std::optional<Relaunch> other = fill_the_device(subject, regrouping);
  if (!other) other = use_usual_blocks(subject, regrouping);
  if (!other || (other->shape.block == subject.launch.block && other->shape.grid == subject.launch.grid))
    return found;
  if (other->shape.block.count() < subject.launch.block.count() && other->keeps_threads(subject.launch) &&
      has_many_strided_stores(subject.report))
    return found;
  const std::string demand =
      regrouping.may_resize() ? "" : demand_on_sizes(subject.launch.block, other->shape.block);
  found.push_back({.kind = other->kind,
                   .place = place_of(*declared_name(subject.source.kernel())),
                   .problem = other->problem,
                   .change = "Launch it with " + launch_with(other->shape) + "." + demand,
                   .hope = 1 - subject.settings.device.launch_seconds / subject.report.timing.seconds,
                   .shape = other->shape,
                   .refutes = other->kind == AdviceKind::partial_warps});
  return found;
}

}  // namespace kapbench::explain::patch
