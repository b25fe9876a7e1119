#include "explain/patch/outputs.hpp"

#include <algorithm>

#include "explain/interpreter/interpreter.hpp"
#include "explain/timing/sample.hpp"

namespace kapbench::explain::patch {
namespace {

constexpr Index piece_bytes = Outputs::piece_bytes;
constexpr Index longer_for_dependent_blocks = 5;

class WrittenPieces final : public ExecutionObserver {
 public:
  explicit WrittenPieces(const Program& program) : program_(program), pieces_(program.regions.size()) {}

  void on_basic_block(int /*warp*/, int /*basic_block*/, LaneMask /*active*/) override {}
  void on_request(const WarpRequest& request) override {
    if (request.space != ptx::Space::global ||
        !(request.writes || program_.ops[request.op].writes_its_address()))
      return;
    for (int lane = 0; lane < warp_size; ++lane) {
      if ((request.active >> lane & 1) == 0) continue;
      note(request.addresses[lane]);
      note(request.addresses[lane] + request.bytes - 1);
    }
  }

  Outputs changes_in(GlobalMemory& memory) && {
    Outputs outputs;
    GlobalMemory untouched(program_);
    for (std::size_t region = 0; region < pieces_.size(); ++region) {
      for (const Index piece : without_repeats(pieces_[region])) {
        const Index first = piece * piece_bytes;
        const Index end = std::min(first + piece_bytes, program_.regions[region].bytes);
        const std::byte* const now = memory.reach(region, first, end - 1, outputs.work);
        const std::byte* const was = untouched.reach(region, first, end - 1, outputs.work);
        Outputs::Change change{};
        std::transform(now + first, now + end, was + first, change.begin(), std::bit_xor());
        if (change != Outputs::Change{})
          outputs.changes[program_.regions[region].name].emplace_back(piece, change);
      }
    }
    return outputs;
  }

 private:
  static std::vector<Index>& without_repeats(std::vector<Index>& pieces) {
    std::ranges::sort(pieces);
    pieces.erase(std::unique(pieces.begin(), pieces.end()), pieces.end());
    return pieces;
  }

  void note(Bits address) {
    Bits& recent = recent_[address / piece_bytes % recent_.size()];
    if (std::exchange(recent, address / piece_bytes) == address / piece_bytes) return;
    const MemoryRegion* const region = program_.region_at(address);
    if (region != nullptr && region->space == ptx::Space::global &&
        address - region->address < static_cast<Bits>(region->bytes))
      pieces_[program_.position_of(*region)].push_back(static_cast<Index>(address - region->address) /
                                                       piece_bytes);
  }

  const Program& program_;
  std::vector<std::vector<Index>> pieces_;
  std::array<Bits, 1021> recent_{};  ///< a prime, so that strides of a power of two spread out
};

/// Returns how many clusters have run, or 0 if one has not ended.
Index run_clusters(const Program& program, Interpreter& interpreter, ExecutionObserver& observer, Index most,
                   Index work) {
  const Index all = program.clusters().count();
  if (program.communicates) {
    // More than any GPU holds of a launch whose blocks wait for each other.
    const Index resident = program.multiprocessors * std::clamp(64 / program.warps(), 1, 32);
    const auto goes_on = [&](Index) { return interpreter.work() < longer_for_dependent_blocks * work; };
    return interpreter.run_together(0, all, resident, observer, goes_on) == Interpreter::End::finished ? all
                                                                                                       : 0;
  }
  BlockSample sample(program.clusters());
  Index run = 0;
  for (; run < std::min(all, most) && (run < 2 || interpreter.work() < work); ++run) {
    if (!interpreter.run_cluster(sample.next().second, observer)) return 0;
  }
  return run;
}

/// Whether no byte has changed in both, but differently. Counts those that have changed in both.
bool agree_in(const Outputs::Change& one, const Outputs::Change& other, Index& common) {
  for (Index at = 0; at < piece_bytes; ++at) {
    if (one[at] == std::byte{0} || other[at] == std::byte{0}) continue;
    if (one[at] != other[at]) return false;
    ++common;
  }
  return true;
}

}  // namespace

std::optional<Outputs> outputs_of_sample(const Program& program, Index clusters, Index most_work) {
  const auto attempt = [&](const Precautions& precautions) -> std::optional<Outputs> {
    GlobalMemory memory(program, precautions);
    Interpreter interpreter(program, memory);
    WrittenPieces written(program);
    const Index run = run_clusters(program, interpreter, written, clusters, most_work);
    if (run == 0 || !interpreter.findings().empty()) return std::nullopt;
    Outputs outputs = std::move(written).changes_in(memory);
    outputs.clusters = run;
    outputs.is_complete = run == program.clusters().count();
    outputs.work += interpreter.work();
    return outputs;
  };
  try {
    return with_precautions(program, attempt);
  } catch (const CannotRun&) {
    return std::nullopt;
  }
}

std::optional<Outputs> outputs_within(const Program& program, Index work) {
  return outputs_of_sample(program, program.clusters().count(), work);
}

bool are_same(const Outputs& one, const Outputs& other) {
  return !one.changes.empty() && one.changes == other.changes;
}

bool agree(const Outputs& one, const Outputs& other) {
  if (one.is_complete && other.is_complete) return are_same(one, other);
  Index common = 0;
  for (const auto& [array, pieces] : one.changes) {
    const auto others = other.changes.find(array);
    if (others == other.changes.end()) continue;
    for (const auto& [piece, change] : pieces) {
      const auto found =
          std::ranges::lower_bound(others->second, piece, {}, &std::pair<Index, Outputs::Change>::first);
      if (found != others->second.end() && found->first == piece && !agree_in(change, found->second, common))
        return false;
    }
  }
  return common > 0;
}

}  // namespace kapbench::explain::patch
