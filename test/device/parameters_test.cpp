// No parameter is ignored: each changes a kernel, a launch or the data.

#include <cstdlib>
#include <cstring>
#include <set>

#include "device/googletest.hpp"
#include "run/resolve.hpp"
#include "team/team_workload.hpp"

namespace kapbench {
namespace {

/// A small host, which keeps a hash of every kernel and shape that it launches.
class Witness final : public Device {
 public:
  Witness() {
    facts_.backend = "serial";
    facts_.compute_units = 2;
    facts_.threads_per_unit = 1;
    facts_.line_bytes = 64;
    facts_.memory_bytes = 4 * gib;
    facts_.scratch_bytes = 64 * kib;
    facts_.caches = {{"L1", 32 * kib}, {"L2", 256 * kib}};
  }
  ~Witness() override { release_kept_memory(); }

  /// Of one launch, with what it leaves in its arrays.
  std::uint64_t trace_of(const PatternDeclaration& pattern, const Params& given) {
    const auto workload = first_variant(*this, pattern, with_defaults(pattern, given), pattern.name).workload;
    workload->prepare();
    trace_ = 0;
    workload->allocate();
    workload->reset();
    workload->launch();
    for (const Buffer& buffer : dynamic_cast<TeamWorkload&>(*workload).buffers()) {
      note(std::hash<std::string_view>{}(
          {static_cast<const char*>(buffer.memory()), std::size_t(buffer.bytes())}));
    }
    return trace_;
  }

  const DeviceFacts& facts() const override { return facts_; }
  double time(Workload& /*workload*/, int /*launches*/) override { return 0; }
  void wait() override {}
  bool throttled() override { return false; }
  bool healthy() override { return true; }
  std::vector<std::string> warnings() override { return {}; }
  void copy_to_host(void* to, const void* from, Index bytes) override { std::memcpy(to, from, bytes); }
  void copy_from_host(void* to, const void* from, Index bytes) override { std::memcpy(to, from, bytes); }

 private:
  void note(std::uint64_t bits) { trace_ = hash(bits, trace_); }

  void launch_on_host(const std::string& label, const Shape& shape, HostKernel kernel) override {
    note(reinterpret_cast<std::uintptr_t>(kernel.run_team));
    for (const Index extent : {shape.teams, Index{shape.team_size}, shape.scratch_bytes}) note(extent);
    void* scratch = allocate_block(shape.scratch_bytes);
    // Its layouts differ only in which thread takes an element, which shows when one thread runs alone.
    const int threads = label == "sector_chunks" ? 1 : shape.team_size;
    for (int team = 0; team < shape.teams; ++team)
      kernel.run_team(kernel.functor, HostTeam(team, threads, scratch));
    release_block(scratch);
  }

  Index free_bytes() override { return facts_.memory_bytes; }
  void* allocate_block(Index bytes) override { return std::aligned_alloc(512, round_up(bytes + 1, 512)); }
  void release_block(void* block) noexcept override { std::free(block); }

  DeviceFacts facts_;
  std::uint64_t trace_ = 0;
};

std::vector<Value> values_to_try(const Parameter& parameter) {
  if (!parameter.choices.empty()) return {parameter.choices.begin(), parameter.choices.end()};
  if (!parameter.allowed.empty()) return {parameter.allowed.begin(), parameter.allowed.end()};
  if (parameter.name == "pattern_size" || parameter.name == "boundary") return {0, 1};
  if (parameter.name.starts_with("pattern")) return {"0,1", "1,1"};
  if (parameter.kind == ParameterKind::text) return {"thread % 2", "thread % 3"};
  const Index* number = std::get_if<Index>(&parameter.fallback);
  const Index usual = number != nullptr ? *number : parameter.kind == ParameterKind::size ? mib : 4;
  if (usual == 0) return {0, parameter.kind == ParameterKind::size ? 16 : 2};
  return {usual, usual / 2 >= parameter.minimum ? usual / 2 : 2 * usual};
}

/// A case in which the parameter applies.
Params setting_for(const PatternDeclaration& pattern, const Parameter& parameter) {
  Params given;
  if (pattern.name == "custom")
    given.set("index", "hash(threadIdx.x, blockIdx.x, threadIdx.z, blockIdx.z) % 99 + step % 4");
  if (parameter.name == "team_height") given.set("team_width", 1);
  if (parameter.name == "grid_height") given.set("grid_width", 1);
  if (pattern.name == "divergence") given.set("paths", 2);
  if (pattern.name == "spatter") {
    for (const char* offsets : {"pattern", "pattern_gather", "pattern_scatter"}) given.set(offsets, "1,0");
  }
  if (!parameter.applies.parameter.empty())
    given.set(parameter.applies.parameter, parameter.applies.choices.front());
  return given;
}

TEST(Parameters, EachChangesTheKernelTheLaunchOrTheData) {
  Witness witness;
  for (const PatternDeclaration& pattern : pattern_catalog()) {
    if (pattern.name == "faulty") continue;  // another test's
    for (const Parameter& parameter : pattern.parameters) {
      // The sampler applies the one, and the other is a label.
      if (parameter.name == cache_parameter().name || parameter.name == "entry") continue;
      Params given = setting_for(pattern, parameter);
      std::set<std::uint64_t> traces;
      for (const Value& value : values_to_try(parameter)) {
        // Kokkos Kernels' rows do not go through the device's launch.
        if (to_string(value).starts_with("kernels")) continue;
        given.set(parameter.name, value);
        const std::uint64_t trace = witness.trace_of(pattern, given);
        EXPECT_TRUE(traces.insert(trace).second)
            << pattern.name << ": " << parameter.name << " " << to_string(value);
        ASSERT_EQ(witness.trace_of(pattern, given), trace) << pattern.name << " differs from itself";
      }
    }
  }
}

}  // namespace
}  // namespace kapbench
