#include "explain/timing/caches.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "explain/timing/counts.hpp"
#include "explain/timing/line_cache.hpp"

namespace kapbench::explain {
namespace {

/// What a request wants of one line.
struct LineAccess {
  Bits line : 57;
  Bits sectors : 4;
  Bits starts_request : 1;
  Bits starts_batch : 1;  ///< the warp has had to wait since its last request
  Bits writes : 1;
  int op;
  bool is_in_small_array;
};

/// Memory is read in halves of a line.
unsigned with_partners(unsigned sectors) {
  return sectors | (sectors & 0b0101U) << 1U | (sectors & 0b1010U) >> 1U;
}

void add_line_accesses(const WarpRequest& request, std::vector<LineAccess>& accesses) {
  const std::size_t first = accesses.size();
  each_lane(request.active, [&](int lane) {
    const Bits address = request.addresses[lane];
    const Bits line = address / LineCache::line_bytes;
    std::size_t at = accesses.size();
    // Rising addresses, which most are, need no search.
    if (at == first || line <= accesses.back().line) {
      while (at > first && accesses[at - 1].line != line) --at;
    } else {
      at = first;
    }
    if (at == first) {
      accesses.push_back({line, 0, accesses.size() == first, 0, request.writes, request.op, false});
      at = accesses.size();
    }
    accesses[at - 1].sectors |= 1U << address / LineCache::sector_bytes % 4;
  });
}

/// Adds the misses of a request's line accesses to its op.
class MissCounter {
 public:
  explicit MissCounter(std::vector<MissTraffic>& misses_by_op) : misses_by_op_(misses_by_op) {}

  void add(const LineAccess& access, unsigned read, unsigned written, bool waits = false,
           bool is_open = false) {
    MissTraffic& misses = misses_by_op_[access.op];
    if (access.starts_request) has_missed_ = false;
    misses.requests += access.starts_request;

    misses.read_sectors += count(read);
    misses.written_sectors += count(written);
    misses.lines += (read | written) != 0 && !is_open ? 1 : 0;
    if ((read != 0 || waits) && !std::exchange(has_missed_, true)) ++misses.missing_requests;
  }

 private:
  static unsigned count(unsigned sectors) { return 0x4332322132212110U >> 4 * sectors & 0xfU; }

  std::vector<MissTraffic>& misses_by_op_;
  bool has_missed_ = false;
};

/// The blocks that share a multiprocessor, with its L1 and its share of the L2.
class Multiprocessor final : public ExecutionObserver {
 public:
  Multiprocessor(const Program& program, const DeviceProfile& device, const Occupancy& occupancy,
                 CacheSimulation& simulation)
      : program_(program), device_(device), occupancy_(occupancy), simulation_(simulation) {}

  /// Only the blocks that were started here are recorded.
  void start_block(Index block) {
    const bool keeps_paths = path_steps_ < most_path_steps / 4;
    blocks_[block] = {warps_.size(), keeps_paths ? std::ssize(simulation_.paths) : no_index};
    warps_.resize(warps_.size() + program_.warps());
    if (keeps_paths) simulation_.paths.emplace_back(program_.warps());
  }

  void on_turn(Index block) override {
    const auto found = blocks_.find(block);
    block_ = found != blocks_.end() ? &found->second : nullptr;
  }

  void on_basic_block(int warp, int basic_block, LaneMask /*active*/) override {
    if (block_ == nullptr) return;
    RecordedWarp& own = warps_[block_->first_warp + warp];
    // Iterations that are unrolled together are straight code.
    const std::optional<CountedLoop>& loop = program_.basic_blocks[basic_block].counted;
    const bool repeats = std::exchange(own.last_basic_block, basic_block) == basic_block && loop;
    own.iteration = repeats ? (own.iteration + 1) % loop->unrolling : 0;
    own.has_waited |= own.iteration == 0;
    if (block_->paths == no_index) return;
    std::vector<int>& path = simulation_.paths[block_->paths][warp];
    if (std::ssize(path) > most_path_steps / program_.warps()) return;
    path.push_back(basic_block);
    ++path_steps_;
  }

  void on_request(const WarpRequest& request) override {
    if (block_ == nullptr) return;
    if (AccessSite::of(request).memory == AccessSite::constant) pass_constant_cache(request);
    RecordedWarp& warp = warps_[block_->first_warp + request.warp];
    const std::size_t first = warp.accesses.size();
    if (request.space != ptx::Space::global || first > most_accesses / program_.warps() / occupancy_.blocks)
      return;
    add_line_accesses(request, warp.accesses);
    const bool is_small =
        request.region != nullptr && 2 * static_cast<double>(request.region->bytes) <= device_.l2_bytes;
    for (LineAccess& access : std::span(warp.accesses).subspan(first)) access.is_in_small_array = is_small;
    // A load may not pass a store that could be to its address.
    const bool follows_store =
        first > 0 && warp.accesses[first - 1].writes && !program_.ops[request.op].is_read_only;
    warp.accesses[first].starts_batch =
        std::exchange(warp.has_waited, false) || (follows_store && !request.writes);
    work += 80 + 60 * static_cast<Index>(warp.accesses.size() - first);
  }

  /// In each round every warp makes one batch of requests. If only a `share` of the resident blocks was run,
  /// the caches shrink to match.
  void replay(double share) {
    blocks_.clear();
    block_ = nullptr;
    if (!l1_) {
      l1_.emplace(share * l1_bytes_left(device_, occupancy_));
      // Some lines are held in both halves of the L2, and some in one.
      l2_.emplace(share * std::midpoint(device_.l2_near_bytes, device_.l2_bytes) / device_.multiprocessors);
    } else if (share < 1) {
      return;
    }
    // Only the first blocks of a launch find the L1 empty.
    if (++waves_ == 2) {
      for (auto* misses_by_op : {&simulation_.l1_misses, &simulation_.capacity_misses})
        std::ranges::fill(*misses_by_op, MissTraffic{});
    }
    double recorded = 0;
    for (const RecordedWarp& warp : warps_) recorded += static_cast<double>(warp.accesses.size());
    LineCache ever(2 * recorded * LineCache::line_bytes);
    MissCounter l1_misses(simulation_.l1_misses);
    MissCounter capacity_misses(simulation_.capacity_misses);
    for (; !warps_.empty(); ++round_) {
      std::erase_if(warps_, [](const RecordedWarp& warp) { return warp.next == warp.accesses.size(); });
      for (std::size_t at = 1; at < warps_.size(); ++at)
        std::swap(warps_[at], warps_[hash(at, round_) % (at + 1)]);
      first_batch_of_round_ = batch_ + 1;
      for (RecordedWarp& warp : warps_) {
        ++batch_;
        do {
          const LineAccess& access = warp.accesses[warp.next++];
          pass_l2(access, pass_l1(access, warp.stores, l1_misses), ever, capacity_misses);
        } while (warp.next < warp.accesses.size() && !warp.accesses[warp.next].starts_batch);
      }
    }
  }

  Index work = 0;

 private:
  static constexpr std::size_t most_accesses = 2'000'000;
  static constexpr Index most_path_steps = 2'000'000;

  /// A warp's stores wait a little in the L1, and take along what its next ones write to the same sectors.
  struct WaitingStores {
    /// Returns the sectors that no waiting store has.
    unsigned add(const LineAccess& store) {
      auto waiting = std::ranges::find(lines, Bits{store.line}, &std::pair<Bits, unsigned>::first);
      if (waiting == lines.end()) *(waiting = lines.begin() + added++ % lines.size()) = {Bits{store.line}, 0};
      return store.sectors & ~std::exchange(waiting->second, waiting->second | store.sectors);
    }

    std::array<std::pair<Bits, unsigned>, 12> lines = {};
    std::size_t added = 0;
  };

  struct RecordedWarp {
    std::vector<LineAccess> accesses;
    std::size_t next = 0;
    bool has_waited = true;
    int last_basic_block = no_index;
    int iteration = 0;
    WaitingStores stores = {};
  };

  struct RecordedBlock {
    std::size_t first_warp;
    Index paths;  ///< its position among the simulation's, or none
  };

  /// It has 2 KiB, in lines of 64 bytes.
  void pass_constant_cache(const WarpRequest& request) {
    MissTraffic& misses = simulation_.constant_misses[request.op];
    ++misses.requests;
    each_lane(request.active, [&](int lane) {
      const Bits line = request.addresses[lane] / 64;
      misses.lines += std::exchange(constant_lines_[line % constant_lines_.size()], line) != line ? 1 : 0;
    });
    work += 60;
  }

  /// Returns the sectors that go on to the L2.
  unsigned pass_l1(const LineAccess& access, WaitingStores& stores, MissCounter& counter) {
    const Op& op = program_.ops[access.op];
    unsigned missing = access.sectors;
    bool is_on_its_way = op.kind == Op::Kind::atomic;
    if (!access.writes && !op.skips_l1) {
      LineCache::Line& line = l1_->use(access.line);
      missing &= ~line.valid;
      line.valid |= missing;
      // A warp waits once for a line that another has asked for in this round.
      const auto age = static_cast<std::uint16_t>(batch_ - line.awaited_in);
      is_on_its_way = age > 0 && age <= static_cast<std::uint16_t>(batch_ - first_batch_of_round_);
      if (missing != 0 || is_on_its_way) line.awaited_in = batch_;
    }
    if (is_on_its_way || op.skips_l1 || (!access.writes && missing != 0)) stores = {};
    if (access.writes && op.kind != Op::Kind::atomic) missing = stores.add(access);
    counter.add(access, access.writes ? 0 : missing, access.writes ? missing : 0, is_on_its_way);
    return missing;
  }

  /// `ever` is large enough to remember what the L2 has evicted.
  void pass_l2(const LineAccess& access, unsigned sectors, LineCache& ever, MissCounter& counter) {
    unsigned lost = 0;
    unsigned rewritten = 0;
    if (sectors != 0 && !access.is_in_small_array) {
      if (!access.writes) sectors = with_partners(sectors);
      LineCache::Line& line = l2_->use(access.line);
      LineCache::Line& known = ever.use(access.line);
      lost = sectors & known.valid & ~line.valid;
      line.valid |= sectors;
      known.valid |= sectors;
      if (access.writes) {
        rewritten = sectors & known.dirty & ~line.dirty;
        line.dirty |= sectors;
        known.dirty |= sectors;
        // A store to several sectors most likely fills them.
        if (!std::has_single_bit(sectors)) lost = 0;
      }
    }
    counter.add(access, lost, rewritten);
  }

  const Program& program_;
  const DeviceProfile& device_;
  const Occupancy& occupancy_;
  CacheSimulation& simulation_;
  std::vector<RecordedWarp> warps_;
  std::map<Index, RecordedBlock> blocks_;
  RecordedBlock* block_ = nullptr;
  std::optional<LineCache> l1_;
  std::optional<LineCache> l2_;
  Bits round_ = 1;
  std::uint16_t batch_ = 0;
  std::uint16_t first_batch_of_round_ = 0;
  int waves_ = 0;
  Index path_steps_ = 0;
  std::array<Bits, 32> constant_lines_ = {};
};

/// The whole L2, under blocks that run one after another.
class SerialL2 final : public ExecutionObserver {
 public:
  SerialL2(const Program& program, const DeviceProfile& device, std::vector<MissTraffic>& misses_by_op)
      : program_(program), cache_(device.l2_bytes), counter_(misses_by_op) {}

  void on_basic_block(int /*warp*/, int /*basic_block*/, LaneMask /*active*/) override {}

  void on_request(const WarpRequest& request) override {
    if (request.space != ptx::Space::global) return;
    accesses_.clear();
    add_line_accesses(request, accesses_);
    const bool reads = !request.writes || program_.ops[request.op].kind == Op::Kind::atomic;
    for (const LineAccess& access : accesses_) {
      LineCache::Line& line = cache_.use(access.line);
      const unsigned read = reads ? with_partners(access.sectors & ~line.valid) & ~line.valid : 0;
      const unsigned written = request.writes ? access.sectors & ~line.dirty : 0;
      // The rest of a line that a neighbour has asked for is in a row of the memory that is open.
      counter_.add(access, read, written, false, line.valid != 0);
      line.valid |= read | written;
      line.dirty |= written;
    }
    work += 100 + 80 * std::ssize(accesses_);
  }

  Index work = 0;

 private:
  const Program& program_;
  LineCache cache_;
  MissCounter counter_;
  std::vector<LineAccess> accesses_;
};

/// An interpreter that looks for no faults, with memory of its own.
class Rerun {
 public:
  Rerun(const Program& program, const InterpreterSettings& settings)
      : memory_(program, {.is_serial = true}), interpreter_(program, memory_, settings) {}

  bool run(Index first, Index end, Index resident, ExecutionObserver& observer,
           const std::function<bool(Index)>& goes_on = {}) {
    try {
      return interpreter_.run_together(first, end, resident, observer, goes_on) == Interpreter::End::finished;
    } catch (const CannotRun&) {
      return false;
    }
  }
  Index work() const { return interpreter_.work(); }

 private:
  GlobalMemory memory_;
  Interpreter interpreter_;
};

struct BothCaches final : ExecutionObserver {
  BothCaches(Multiprocessor& first, SerialL2& second) : unit(first), cache(second) {}

  void on_turn(Index block) override { unit.on_turn(block); }
  void on_basic_block(int warp, int basic_block, LaneMask active) override {
    unit.on_basic_block(warp, basic_block, active);
  }
  void on_request(const WarpRequest& request) override {
    unit.on_request(request);
    cache.on_request(request);
  }

  Multiprocessor& unit;
  SerialL2& cache;
};

}  // namespace

double l1_bytes_left(const DeviceProfile& device, const Occupancy& occupancy) {
  return std::max(device.l1_bytes / 8, device.l1_bytes - static_cast<double>(occupancy.shared_bytes));
}

CacheSimulation simulate_caches(const Program& program, InterpreterSettings settings,
                                const DeviceProfile& device, const Occupancy& occupancy, bool from_start,
                                Index work, Index largest) {
  settings.finds_races = false;
  const std::vector<MissTraffic> nothing(program.ops.size());
  CacheSimulation simulation{nothing, nothing, nothing, nothing};
  const Index clusters = program.clusters().count();
  const Index units = std::max<Index>(1, program.multiprocessors / program.cluster.count());
  const Index own_blocks = divide_up(clusters, units);
  Multiprocessor unit(program, device, occupancy, simulation);
  SerialL2 cache(program, device, simulation.cold_misses);
  if (program.communicates) {
    for (Index block = 0; block < std::min(own_blocks, occupancy.blocks); ++block)
      unit.start_block(program.block_of(block * units, 0));
    Rerun rerun(program, settings);
    BothCaches both(unit, cache);
    rerun.run(0, clusters, occupancy.blocks * units, both,
              [&](Index /*ended*/) { return rerun.work() + cache.work < 3 * work; });
    unit.replay(1);
    return simulation;
  }
  {
    Rerun rerun(program, settings);
    bool goes_on = true;
    for (Index done = 0; goes_on && done + occupancy.blocks <= own_blocks;) {
      Index together = 0;
      while (goes_on && together < occupancy.blocks) {
        const Index cluster = (clusters / 3 + done++ * units) % clusters;
        unit.start_block(program.block_of(cluster, 0));
        goes_on = rerun.run(cluster, cluster + 1, 1, unit) && rerun.work() + unit.work < work / 3;
        ++together;
      }
      unit.replay(static_cast<double>(together) / static_cast<double>(occupancy.blocks));
    }
    work -= std::min(work / 2, rerun.work() + unit.work);
  }
  if (largest != no_index) {
    // The other blocks may never run some of its instructions.
    CacheSimulation own{nothing, nothing, nothing, nothing};
    Multiprocessor alone(program, device, occupancy, own);
    alone.start_block(largest);
    Rerun(program, settings).run(largest, largest + 1, 1, alone);
    alone.replay(1);
    for (std::size_t op = 0; op < program.ops.size(); ++op) {
      if (simulation.l1_misses[op].requests == 0) simulation.l1_misses[op] = own.l1_misses[op];
    }
    simulation.largest_paths = std::move(own.paths[0]);
  }
  Rerun rerun(program, settings);
  bool is_warm = from_start;
  for (Index done = 0; done < clusters; ++done) {
    const Index cluster = ((from_start ? 0 : clusters / 3) + done) % clusters;
    const bool has_run = rerun.run(cluster, cluster + 1, 1, cache);
    const Index spent = rerun.work() + cache.work;
    if (!has_run || done + 1 == clusters || spent + spent / (done + 1) > (from_start ? 2 : 1) * work) break;
    // The first half only fills the cache.
    if (spent > work / 2 && !std::exchange(is_warm, true))
      std::ranges::fill(simulation.cold_misses, MissTraffic{});
  }
  return simulation;
}

}  // namespace kapbench::explain
