#include "explain/interpreter/tile_unit.hpp"

#include <algorithm>
#include <cstring>

namespace kapbench::explain {

void TileUnit::run(int op, LaneMask active) {
  const Op& own = execution_.program.ops[op];
  Warp& warp = *execution_.warp;
  op_ = op;
  lane_ = first_lane(active);
  last_mbarrier_ = {};
  // An accumulator keeps its poison, and takes none from the others.
  std::vector<Register> fresh;
  RegisterPoison given;
  if (warp.is_poisoned) {
    const auto is_among = [](const std::vector<Register>& all, Register one) {
      return std::ranges::count(all, one) != 0;
    };
    for (const Register input : own.inputs) {
      if (warp.poison[input].lanes != 0 && !is_among(own.outputs, input)) given = warp.poison[input];
    }
    // A product has up to 128 accumulators, which lead both lists and so need no search.
    std::copy_if(std::ranges::mismatch(own.outputs, own.inputs).in1, own.outputs.end(),
                 std::back_inserter(fresh), [&](Register output) { return !is_among(own.inputs, output); });
    poison_.clear(fresh, active);
  }
  own.perform(own, *this, active);
  execution_.work += 130 + 30 * std::max(static_cast<Index>(own.tensor_cycles),
                                         (std::ssize(own.inputs) + std::ssize(own.outputs)) / 2);
  for (const Register output : own.outputs)
    poison_.set(output, own.may_mask ? 0 : given.lanes & active, given.cause);
  if (own.completion == Completion::matrix_group) poison_.await(own, op);
}

std::pair<MemoryPlace, PlaceBytes> TileUnit::reach(const SpanAccess& access, Index bytes, Use use,
                                                   const std::byte* after) {
  const MemoryPlace place = memory_.place_of(access.address);
  execution_.work += 20 + bytes / 16;
  if (bytes == 0 ||
      !memory_.check(op_, access.lane, place, bytes, access.alignment, is_write(use) ? "writes" : "reads"))
    return {place, {nullptr}};
  PlaceBytes found = memory_.bytes_at(place, 0, bytes);
  found.data += access.lane * found.stride;
  if (found.poison != nullptr) found.poison += access.lane * found.stride;
  ShadowMemory* const shadow = memory_.shadow_for(place, use);
  if (shadow == nullptr) return {place, found};
  // Only a warp's own block keeps the records that its wait will look for.
  const Completion completion = place.owner == nullptr && access.completion != Completion::mbarrier
                                    ? Completion::at_once
                                    : access.completion;
  ShadowMemory::Stamp stamp = memory_.stamp(op_, use, completion);
  if (completion == Completion::mbarrier) {
    if (last_mbarrier_.first != access.mbarrier)
      last_mbarrier_ = {access.mbarrier, mbarriers_.find(op_, access.lane, access.mbarrier)};
    if (const auto [mbarrier, owner] = last_mbarrier_.second; mbarrier != nullptr)
      stamp = {mbarrier->epoch, owner->id(), op_, mbarrier->agent, stamp.warp, use};
  }
  memory_.record(*shadow, place,
                 {place.address, static_cast<int>(bytes), lane_bit(access.lane), 0, found.data, after}, stamp,
                 completion);
  return {place, found};
}

PoisonCause TileUnit::read(const SpanAccess& access, std::span<std::byte> to) {
  const auto [place, bytes] = reach(access, std::ssize(to), Use::read, nullptr);
  if (bytes.data == nullptr) {
    std::ranges::fill(to, std::byte{0});
    return 0;
  }
  std::memcpy(to.data(), bytes.data, to.size());
  if (bytes.poison == nullptr ||
      (bytes.poison[0] == 0 && std::memcmp(bytes.poison, bytes.poison + 1, to.size() - 1) == 0))
    return 0;
  constexpr Index word = 4;
  for (Index at = 0; at < std::ssize(to); at += word) {
    const PoisonCause cause =
        memory_.poison_at(bytes.poison + at, static_cast<int>(std::min(word, std::ssize(to) - at)), op_,
                          access.lane, {place.region, place.owner, place.address + at});
    if (cause != 0) return cause;
  }
  return 0;
}

void TileUnit::write(const SpanAccess& access, std::span<const std::byte> from, PoisonCause poison) {
  const auto [place, bytes] = reach(access, std::ssize(from), Use::write, from.data());
  if (bytes.data == nullptr) return;
  std::memcpy(bytes.data, from.data(), from.size());
  memory_.note_change(place, false);
  if (bytes.poison != nullptr) std::memset(bytes.poison, poison, from.size());
  if (poison != 0 && place.region->space == ptx::Space::global)
    poison_.reaches(poison, op_, "an output", place.region);
}

void TileUnit::reduce(const SpanAccess& access, std::span<const std::byte> from, Op::Action action,
                      ptx::Type type) {
  const auto [place, bytes] = reach(access, std::ssize(from), Use::strong_write, nullptr);
  for (std::size_t at = 0; bytes.data != nullptr && at + type.bytes <= from.size(); at += type.bytes) {
    Bits operand = 0;
    std::memcpy(&operand, &from[at], type.bytes);
    memory_.update(place, {bytes.data + at, operand, action, type}, 0, false);
    execution_.work += 10;
  }
}

void TileUnit::complete_transaction(Bits mbarrier, Index bytes) {
  const Mbarriers::Found found = mbarriers_.find(op_, lane_, mbarrier);
  if (found.mbarrier != nullptr) mbarriers_.complete_bytes(found, bytes);
}

void TileUnit::report(InstructionFinding::Kind kind, int lane, const std::string& message) {
  execution_.report(kind, op_, [&] { return execution_.thread_named(lane) + " " + message; });
}

PoisonCause TileUnit::unsupported(const std::string& what) {
  const auto message = [&] { return what + " is not supported"; };
  execution_.report(InstructionFinding::Kind::unsupported, op_, message);
  execution_.cluster->is_in_doubt = true;
  return poison_.cause(InstructionFinding::Kind::unsupported, op_, message);
}

}  // namespace kapbench::explain
