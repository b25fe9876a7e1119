#include "explain/timing/counts.hpp"

#include <algorithm>
#include <set>

#include "explain/timing/line_cache.hpp"

namespace kapbench::explain {
namespace {

constexpr Bits line_bytes = LineCache::line_bytes;
constexpr std::size_t most_distinct = 128;

/// A hash that two requests of a site share if one is the other, moved by whole lines. They then cost the
/// same.
Bits shape_of(const WarpRequest& request, Bits first, Index struct_bytes) {
  // What splitting a structure would gain depends on where in one the request starts.
  const Bits phase = struct_bytes == 0 ? first % line_bytes
                                       : (first - request.region->address) % (line_bytes * struct_bytes);
  const Bits array = request.region != nullptr ? request.region->address : 0;
  return hash(hash(request.shape + phase, array),
              Bits{AccessSite::of(request).position()} << 8U | request.bytes);
}

/// This is the order of `severity`, by which an index's worst request is chosen too.
auto badness(const Totals& count) {
  return std::tuple(count.transactions > count.ideal, count.transactions, -count.ideal);
}

auto wastefulness(const Totals& count) { return std::pair(count.waste(), count.transactions); }

/// A request as the access model takes it, with elements counted from its array's start.
Request as_modelled(const WarpRequest& request, const Program& program) {
  const Op& op = program.ops[request.op];
  const bool takes_turns = op.kind == Op::Kind::atomic && !op.is_aggregated;
  Request modelled{
      request.space == ptx::Space::shared ? device::access::Space::scratch : device::access::Space::global,
      takes_turns      ? Operation::atomic
      : request.writes ? Operation::write
                       : Operation::read,
      request.bytes, std::vector<std::optional<Index>>(warp_size)};
  if (op.moves_matrices()) modelled.matrices = static_cast<int>(op.inputs.size() + op.outputs.size());
  const Bits start = request.region != nullptr ? request.region->address / line_bytes * line_bytes : 0;
  const int shift = std::countr_zero(static_cast<unsigned>(request.bytes));
  each_lane(request.active, [&](int lane) {
    modelled.elements[lane] = ((request.addresses[lane] - start) & max_element) >> shift;
    // The stacks of a warp's threads are interleaved.
    if (request.space == ptx::Space::local)
      modelled.elements[lane] = (*modelled.elements[lane] * warp_size + lane) & max_element >> shift;
  });
  return modelled;
}

/// The constant cache serves one address at a time.
device::access::Cost cost_in_constant_memory(const Request& request) {
  std::set<std::optional<Index>> addresses(request.elements.begin(), request.elements.end());
  addresses.erase(std::nullopt);
  device::access::Cost cost;
  cost.prediction.transactions = std::ssize(addresses);
  cost.prediction.ideal_transactions = 1;
  cost.prediction.unit = "turns";
  return cost;
}

device::access::Cost cost_in(AccessSite::Memory memory, const Request& request, const Architecture& rules) {
  return memory == AccessSite::constant ? cost_in_constant_memory(request)
                                        : device::access::cost_of(request, rules);
}

}  // namespace

AccessSite AccessSite::of(const WarpRequest& request) {
  return {request.op, request.space == ptx::Space::global   ? global
                      : request.space == ptx::Space::shared ? shared
                      : request.space == ptx::Space::local  ? local
                                                            : constant};
}

void AccessCount::add(const AccessCount& other, double times) {
  Totals::add(other, times);
  lines += other.lines * times;
  passes += other.passes * times;
  reloads += other.reloads * times;
  collisions += other.collisions * times;
  used_bytes += other.used_bytes * times;
  if_split += other.if_split * times;
}

void ExecutionCounts::add(const ExecutionCounts& other, double times) {
  for (std::size_t at = 0; at < sites.size(); ++at) {
    for (const auto& [region, count] : other.sites[at]) sites[at][region].add(count, times);
  }
  for (std::size_t at = 0; at < basic_blocks.size(); ++at) {
    basic_blocks[at] += other.basic_blocks[at] * times;
    lanes[at] += other.lanes[at] * times;
  }
  size += other.size * times;
}

AccessCount ExecutionCounts::of(int op, AccessSite::Memory memory) const {
  AccessCount sum;
  for (const auto& entry : at({op, memory})) sum.add(entry.second);
  return sum;
}

ExecutionCounter::ExecutionCounter(const Program& program, const Architecture& rules)
    : examples(AccessSite::kinds * program.ops.size()),
      program_(program),
      rules_(rules),
      known_costs_(8192) {}

void ExecutionCounter::on_turn(Index block) {
  if (block == block_) return;
  if (block_ != no_index) paused_sizes_[block_] = block_size_;
  const auto paused = paused_sizes_.extract(block);
  block_size_ = paused ? paused.mapped() : 0;
  block_ = block;
}

void ExecutionCounter::on_end(Index block) {
  on_turn(block);
  if (block_size_ > largest_block) std::tie(largest_block, number_of_largest) = std::tie(block_size_, block);
  block_ = no_index;
}

void ExecutionCounter::take_examples(const ExecutionCounter& other, bool by_block) {
  for (std::size_t at = 0; at < examples.size(); ++at) {
    for (const auto& [region, theirs] : other.examples[at]) {
      SiteExamples& own = examples[at][region];
      own.lowest = std::min(own.lowest, theirs.lowest);
      own.highest = std::max(own.highest, theirs.highest);
      if (wastefulness(theirs.most_wasteful) > wastefulness(own.most_wasteful))
        own.most_wasteful = theirs.most_wasteful;
      const bool is_earlier = by_block && theirs.worst.block < own.worst.block;
      if (is_earlier ? badness(theirs.of_worst) < badness(own.of_worst)
                     : badness(theirs.of_worst) <= badness(own.of_worst))
        continue;
      own.worst = theirs.worst;
      own.of_worst = theirs.of_worst;
    }
  }
}

void ExecutionCounter::on_basic_block(int /*warp*/, int basic_block, LaneMask active) {
  basic_block_ = basic_block;
  ++counts_->basic_blocks[basic_block];
  counts_->lanes[basic_block] += std::popcount(active);
  counts_->size += program_.basic_blocks[basic_block].size();
  block_size_ += program_.basic_blocks[basic_block].size();
}

void ExecutionCounter::on_swap(Bits address) {
  if (looks_closely && program_.basic_blocks[basic_block_].loop != no_index) swap_contention.add(address);
}

AccessCount ExecutionCounter::cost_of(const WarpRequest& request) {
  work += 900;
  const auto real = [](Index number) { return static_cast<double>(number); };
  Request modelled = as_modelled(request, program_);
  const device::access::Cost cost = cost_in(AccessSite::of(request).memory, modelled, rules_);
  const double transactions = real(cost.prediction.transactions);
  AccessCount count{{1, transactions, real(cost.prediction.ideal_transactions)}};
  count.passes = count.if_split = transactions;
  count.lines = real(cost.lines);
  count.used_bytes = real(cost.used_bytes);
  if (modelled.operation == Operation::atomic && request.space == ptx::Space::global) {
    Request plain = modelled;
    plain.operation = Operation::write;
    count.collisions = transactions - real(device::access::cost_of(plain, rules_).prediction.transactions);
  }
  if (request.space == ptx::Space::global || request.space == ptx::Space::local ||
      modelled.operation == Operation::atomic) {
    Request banked = modelled;
    banked.space = device::access::Space::scratch;
    if (banked.operation == Operation::atomic) banked.operation = Operation::write;
    count.passes = real(device::access::cost_of(banked, rules_).prediction.transactions);
    if (request.space == ptx::Space::shared && program_.ops[request.op].loops_in_shared())
      count.reloads = count.transactions * (count.passes + 1) / 2;
  }
  if (const Index whole = struct_bytes_of(request.region); whole > request.bytes) {
    for (std::optional<Index>& element : modelled.elements) {
      if (element) element = *element * request.bytes / whole;
    }
    count.if_split = real(device::access::cost_of(modelled, rules_).prediction.transactions);
  }
  return count;
}

void ExecutionCounter::keep_if_worse(SiteExamples& own, const WarpRequest& request,
                                     const AccessCount& cost) const {
  if (wastefulness(cost) > wastefulness(own.most_wasteful)) own.most_wasteful = cost;
  if (badness(cost) <= badness(own.of_worst)) return;
  const Request modelled = as_modelled(request, program_);
  own.worst = {modelled, cost_in(AccessSite::of(request).memory, modelled, rules_), block_, request.warp};
  own.of_worst = cost;
}

void ExecutionCounter::on_request(const WarpRequest& request) {
  work += 12;
  const AccessSite site = AccessSite::of(request);
  const Bits first = request.addresses[first_lane(request.active)];
  const Bits shape = shape_of(request, first, struct_bytes_of(request.region));
  // A set of two, so that two common shapes seldom push each other out.
  auto* known = &known_costs_[shape & (known_costs_.size() - 2)];
  const bool is_new = known[0].first != shape && known[1].first != shape;
  if (is_new) known[1] = std::exchange(known[0], {shape, cost_of(request)});
  const AccessCount& cost = known[known[0].first == shape ? 0 : 1].second;
  const Op& op = program_.ops[request.op];
  counts_->sites[site.position()][request.region].add(cost, op.issued_share);
  counts_->size += cost.transactions;
  block_size_ += cost.transactions;

  SiteExamples& own = examples[site.position()][request.region];
  if (is_new) keep_if_worse(own, request, cost);
  own.lowest = std::min(own.lowest, first);
  own.highest = std::max(own.highest, first);
  if (!looks_closely) return;
  if (site.memory == AccessSite::shared) {
    const Bits key = hash(first, shape);
    if (own.distinct.size() < most_distinct && !own.distinct.contains(key))
      own.distinct[key] = {as_modelled(request, program_), 0};
    if (const auto found = own.distinct.find(key); found != own.distinct.end()) ++found->second.repeats;
    work += 40;
  }
  if (site.memory == AccessSite::global && op.kind == Op::Kind::atomic) {
    // The interpreter's schedule decides how often a swap is tried here; SwapContention tells what a GPU
    // does.
    if (op.action != Op::Action::compare_exchange || program_.basic_blocks[basic_block_].loop == no_index)
      atomic_contention.add(request, cost.transactions, op.type.kind == ptx::Type::Kind::real, block_);
    work += 100 + 20 * static_cast<Index>(cost.lines);
  } else if (site.memory == AccessSite::global && request.writes) {
    store_contention.add(request, block_);
  }
}

}  // namespace kapbench::explain
