// Advice on how much a thread loads at once, and how often it loads the same.

#include <fmt/format.h>

#include "core/text.hpp"
#include "explain/advice/adviser.hpp"

namespace kapbench::explain {
namespace {

using Role = MachineInstruction::Role;

bool is_global_load(const WorkInstruction& each) {
  return each.role == Role::load && each.moves.l2.requests > 0;
}

bool is_direct(const Adviser& adviser, const KernelAccess& access) {
  const Op& op = adviser.program.ops[access.sites[0].op];
  return !op.is_indirect && !op.perform && (op.kind == Op::Kind::load || op.kind == Op::Kind::store);
}

double bytes_of(const Adviser& adviser, AccessSite::Memory memory, Operation operation) {
  double bytes = 0;
  for (const KernelAccess& access : adviser.accesses) {
    if (access.memory() == memory && access.report.operation == operation)
      bytes += access.count_in(adviser.launch.counts).used_bytes;
  }
  return bytes;
}

/// Each thread takes `times` the elements with these instructions, and there are fewer threads or iterations.
/// Those that `repeats` picks are needed for each element, and the rest once for all.
Workload coarsened(const Adviser& adviser, const Adviser::Instructions& widened, double times,
                   const std::function<bool(int)>& repeats) {
  Workload changed = adviser.workload;
  for (int at = 0; at < std::ssize(changed.instructions); ++at) {
    changed.instructions[at].executions /= times;
    if (repeats(at)) changed.instructions[at].share = times;
  }
  for (const int at : widened) {
    WorkInstruction& instruction = changed.instructions[at];
    instruction.share = 1;
    instruction.moves = instruction.moves * times;
  }
  const bool loops = std::ranges::any_of(widened, [&](int at) { return adviser.loop_of(at) != no_index; });
  return loops ? changed : adviser.relaunched(changed, changed.blocks / times, adviser.needs);
}

void offer_vectors(Adviser& adviser) {
  constexpr int vector_bytes = 16;
  int widest = 0;
  const Adviser::Accesses narrow = adviser.accesses_where([&](const KernelAccess& access) {
    if (access.memory() != AccessSite::global || !is_direct(adviser, access)) return false;
    const int bytes = access.report.worst.request.element_bytes;
    const Totals& totals = access.report.totals;
    const bool is_dense = totals.waste() < 1.3 && totals.ideal >= 0.9 * bytes * totals.requests;
    if (is_dense && bytes < vector_bytes) widest = std::max(widest, bytes);
    return is_dense && bytes < vector_bytes;
  });
  const Adviser::Instructions own = adviser.instructions_of(narrow);
  const double all = adviser.executions_of(
      adviser.instructions_where([](const auto& each) { return each.moves.l2.requests > 0; }));
  if (own.empty() || adviser.executions_of(own) < 0.6 * all) return;
  const int times = vector_bytes / widest;
  double most_often = 0;
  for (const int at : own) most_often = std::max(most_often, adviser.workload.instructions[at].executions);
  // Only the work for these accesses' addresses and loops is saved.
  const Workload changed = coarsened(adviser, own, times, [&](int at) {
    const WorkInstruction& each = adviser.workload.instructions[at];
    const bool is_overhead = each.role == Role::glue || each.op == no_index ||
                             (each.role == Role::constant && each.moves.constant_passes == 0) ||
                             (each.role == Role::compute && !adviser.program.ops[each.op].makes_values);
    return !is_overhead || each.executions > 1.5 * most_often;
  });
  adviser.offer(
      {AdviceKind::vector_width, adviser.place_of(own),
       fmt::format("A thread moves only {} of {} at a time. Let it take {} adjacent elements as one "
                   "16-byte vector, such as a float4 or an int4, from a pointer with that alignment.",
                   counted(widest, "byte"), Adviser::arrays_of(narrow), times)},
      changed);
}

/// Counts the global loads that the machine code starts before it waits for one.
class LoadsInFlight {
 public:
  void add(const WorkInstruction& next) {
    if ((next.control.awaited & busy_) != 0) busy_ = started_ = 0;
    if (!is_global_load(next)) return;
    busy_ |= 1U << next.control.result;
    most = std::max(most, ++started_);
  }

  int most = 0;

 private:
  int started_ = 0;
  unsigned busy_ = 0;  ///< their scoreboards
};

/// What keeps a loop's loads from starting sooner.
struct LoopSymptoms {
  bool has_barrier = false;
  bool stores = false;
  bool has_direct_load = false;
  bool may_alias = false;
  Adviser::Instructions loads = {};
  LoadsInFlight in_flight = {};
};

std::map<int, LoopSymptoms> symptoms_by_loop(const Adviser& adviser) {
  std::map<int, LoopSymptoms> loops;
  for (const int at : adviser.instructions_where([](const auto& /*each*/) { return true; })) {
    const WorkInstruction& each = adviser.workload.instructions[at];
    LoopSymptoms& loop = loops[adviser.loop_of(at)];
    loop.in_flight.add(each);
    if (each.op == no_index) continue;
    const Op& op = adviser.program.ops[each.op];
    loop.has_barrier |= each.role == Role::barrier;
    loop.stores |= each.role == Role::store && each.moves.l2.requests > 0;
    // Outside a loop, only a store holds a load back.
    if (!is_global_load(each) || op.is_volatile ||
        (adviser.loop_of(at) == no_index && (!loop.stores || op.is_read_only)))
      continue;
    loop.loads.push_back(at);
    loop.has_direct_load |= !op.is_indirect;
    loop.may_alias |= !op.is_read_only;
  }
  return loops;
}

void offer_earlier_loads(Adviser& adviser) {
  constexpr int enough = 16;
  Workload changed = adviser.workload;
  std::string message;
  Adviser::Instructions slowest;
  double longest = 0;
  for (const auto& [loop, symptoms] : symptoms_by_loop(adviser)) {
    const int in_flight = symptoms.in_flight.most;
    const bool is_tiled = symptoms.has_barrier && loop != no_index;
    // A chain of pointers has nothing to start early.
    if (!symptoms.has_direct_load || (in_flight >= enough && !is_tiled)) continue;
    double seconds = 0;
    for (const int at : symptoms.loads) {
      changed.instructions[at].exposed = is_tiled ? 0.1 : 1.0 * std::max(1, in_flight) / enough;
      seconds += adviser.time.by_instruction[at];
    }
    if (seconds <= longest) continue;
    longest = seconds;
    slowest = symptoms.loads;
    message =
        is_tiled
            ? "The block waits for each tile's loads before it works on that. Start the next tile's "
              "first, into registers or with cp.async into a second buffer."
            : fmt::format("A thread has only {} under way when it waits{}", counted(in_flight, "load"),
                          symptoms.stores && symptoms.may_alias
                              ? ", since the compiler cannot move a load past a store that might be to its "
                                "address. Declare the pointers __restrict__, make the step a constant, or "
                                "load several values before storing any."
                              : ". Unroll the loop, and load several values before using any.");
  }
  if (!slowest.empty())
    adviser.offer({AdviceKind::loads_in_flight, adviser.place_of(slowest), message}, changed);
}

/// A reduction in which each thread brings a single element.
void offer_serial_sums(Adviser& adviser) {
  constexpr int times = 8;
  const Adviser::Instructions loads = adviser.instructions_where(is_global_load);
  const auto cooperates = [](const WorkInstruction& each) {
    return each.role == Role::barrier || each.role == Role::shuffle;
  };
  if (loads.empty() || loads.size() > 4 || adviser.instructions_where(cooperates).empty() ||
      std::ranges::any_of(loads, [&](int at) { return adviser.loop_of(at) != no_index; }) ||
      16 * bytes_of(adviser, AccessSite::global, Operation::write) >
          bytes_of(adviser, AccessSite::global, Operation::read))
    return;
  adviser.offer(
      {AdviceKind::loads_in_flight, adviser.place_of(loads),
       fmt::format("A thread makes only {}, and the block then spends long on combining the values. Let "
                   "each thread load and combine {} times as many first, in a smaller grid.",
                   counted(loads.size(), "load"), times)},
      coarsened(adviser, loads, times, [](int /*at*/) { return false; }));
}

/// How often each element of an array is read, if the threads' reads are added up.
std::map<const MemoryRegion*, double> reads_of_each_element(const Adviser& adviser,
                                                            AccessSite::Memory memory) {
  std::map<const MemoryRegion*, std::pair<double, double>> bytes;  // read, and there to be read
  for (const KernelAccess& access : adviser.accesses) {
    if (access.memory() != memory || access.region == nullptr) continue;
    auto& [read, held] = bytes[access.region];
    const AccessCount count = access.count_in(adviser.launch.counts);
    if (memory == AccessSite::global) held = static_cast<double>(access.region->bytes);
    if (access.report.operation != Operation::read) {
      held += memory == AccessSite::shared ? count.used_bytes : 0;
    } else if (!adviser.program.ops[access.sites[0].op].is_indirect && adviser.is_regular(access)) {
      read +=
          count.requests * adviser.lanes_at(access.sites[0].op) * access.report.worst.request.element_bytes;
    }
  }
  std::map<const MemoryRegion*, double> reads;
  for (const auto& [region, own] : bytes) reads[region] = own.second > 0 ? own.first / own.second : 0;
  return reads;
}

void offer_tiling(Adviser& adviser, AccessSite::Memory memory) {
  constexpr double often = 4;
  std::map<const MemoryRegion*, double> reads = reads_of_each_element(adviser, memory);
  const Adviser::Accesses reread = adviser.accesses_where([&](const KernelAccess& access) {
    return access.memory() == memory && access.report.operation == Operation::read &&
           reads[access.region] >= often && adviser.program.ops[access.sites[0].op].kind != Op::Kind::copy;
  });
  const Adviser::Instructions loads = adviser.instructions_of(reread);
  if (loads.empty()) return;
  double words = 0;
  for (const int at : loads)
    words += adviser.workload.instructions[at].executions * adviser.workload.instructions[at].bytes / 4;
  const double products = adviser.executions_of(adviser.instructions_where([](const WorkInstruction& each) {
    return each.role == Role::compute &&
           (each.pipe == Pipe::fp32 || each.pipe == Pipe::fp64 || each.pipe == Pipe::tensor);
  }));
  // A thread that already uses each value several times has few registers left.
  const double most = products > 2 * words ? 1.5 : 4;
  Workload changed = adviser.workload;
  double fewest_reads = HUGE_VAL;
  for (const KernelAccess* access : reread) {
    fewest_reads = std::min(fewest_reads, reads[access->region]);
    for (const int at : adviser.instructions_of({access})) {
      WorkInstruction& load = changed.instructions[at];
      load.share = 1 / std::min(most, reads[access->region] / 2);
      // What came from memory still has to.
      load.moves.memory = {};
      load.moves.memory.add(adviser.workload.instructions[at].moves.memory, 1 / load.share);
    }
  }
  adviser.offer(
      {AdviceKind::reuse, adviser.place_of(loads),
       fmt::format(
           memory == AccessSite::global
               ? fmt::runtime("Each element of {} is read {:.0f} times or more. Read it once for "
                              "several results: keep a tile in shared memory, or let a thread "
                              "compute several neighbouring outputs from registers.")
               : fmt::runtime("Each value in {} is read {:.0f} times or more from shared memory. Let a "
                              "thread, and a warp, compute a larger tile of outputs from values that "
                              "it keeps in registers."),
           Adviser::arrays_of(reread), fewest_reads)},
      changed);
}

void offer_keeping(Adviser& adviser) {
  Workload changed = adviser.workload;
  Adviser::Instructions loads;
  double evicted = 0;
  const Adviser::Accesses reread = adviser.accesses_where([&](const KernelAccess& access) {
    if (access.memory() != AccessSite::global || access.report.operation != Operation::read ||
        !is_direct(adviser, access))
      return false;
    double lost = 0;
    double all = 0;
    for (const AccessSite& site : access.sites) {
      lost += adviser.traffic.evicted_sectors[site.op];
      all += adviser.traffic.memory[site.op].read_sectors;
    }
    if (lost <= all / 4 || access.report.totals.waste() > 1.5) return false;
    evicted += lost;
    for (const int at : adviser.instructions_of({&access})) {
      Movement& moves = changed.instructions[loads.emplace_back(at)].moves;
      moves.memory.add(MissTraffic(moves.memory), -lost / all);
      moves.l2.add(MissTraffic(moves.l2), -lost / all);
    }
    return true;
  });
  if (loads.empty()) return;
  adviser.offer(
      {AdviceKind::reuse, adviser.place_of(loads),
       fmt::format("{} of {} come from memory a second time, since the other resident warps have pushed "
                   "them out of the L2. Use the values in one pass, keep them in registers or shared "
                   "memory, or give a whole block to what a warp now reads.",
                   format_bytes(static_cast<Index>(std::min(32 * evicted, 0x1p62))),
                   Adviser::arrays_of(reread))},
      changed);
}

}  // namespace

void advise_on_loads(Adviser& adviser) {
  offer_earlier_loads(adviser);
  offer_serial_sums(adviser);
  offer_vectors(adviser);
  offer_tiling(adviser, AccessSite::global);
  offer_tiling(adviser, AccessSite::shared);
  offer_keeping(adviser);
}

}  // namespace kapbench::explain
