#include "explain/interpreter/load_store_unit.hpp"

#include <algorithm>
#include <cstring>

#include "explain/interpreter/instructions/translator.hpp"

namespace kapbench::explain {
namespace {

using ptx::Space;

/// Calls `use` with a value of the integer type that has this width and sign.
template <class Visit>
void with_word_type(ptx::Type type, const Visit& use) {
  const bool has_sign = type.kind == ptx::Type::Kind::signed_integer;
  // clang-format off
  switch (type.bytes) {
    case 1: return has_sign ? use(std::int8_t{}) : use(std::uint8_t{});
    case 2: return has_sign ? use(std::int16_t{}) : use(std::uint16_t{});
    case 4: return has_sign ? use(std::int32_t{}) : use(std::uint32_t{});
    default: return use(Bits{});
  }
  // clang-format on
}

template <class Word>
Word word_at(const void* place) {
  Word word;
  std::memcpy(&word, place, sizeof word);
  return word;
}

/// Where a thread holds an element of a matrix's row: two neighbours of a row, or with `transposes` of a
/// column.
std::pair<int, int> lane_and_half(const Op& op, int row, int column) {
  const int element = op.transposes ? 8 * column + row : 8 * row + column;
  return {element / 2, element % 2};
}

/// Most requests are for a row or a single word in each half of the warp, which needs no gathering.
template <class Word>
void load_halves(Bits* __restrict values, const std::byte* __restrict from, const AccessShape& shape) {
  constexpr int half = warp_size / 2;
  vectorised([=, second = static_cast<Index>(shape.offsets[half]), is_row = shape.half_step != 0] {
    for (const int first : {0, half}) {
      const std::byte* const start = first == 0 ? from : from + second;
      if (is_row) {
        for (int lane = 0; lane < half; ++lane)
          values[first + lane] = static_cast<Bits>(word_at<Word>(start + lane * sizeof(Word)));
      } else {
        std::fill_n(values + first, half, static_cast<Bits>(word_at<Word>(start)));
      }
    }
  });
}

/// Whether these bytes of an array of structures belong to no member.
bool is_padding(const MemoryRegion& region, Index offset, Index bytes) {
  const Index whole = struct_bytes_of(&region);
  return whole != 0 && offset % whole + bytes <= whole &&
         std::ranges::none_of(region.array->members(), [&](const Field& member) {
           return member.offset < offset % whole + bytes &&
                  offset % whole < member.offset + member.count * member.type.bytes;
         });
}

MemoryPlace moved(MemoryPlace place, Index offset) {
  place.address += offset;
  return place;
}

}  // namespace

LoadStoreUnit::LoadStoreUnit(Execution& execution, PoisonTracker& poison, MemorySystem& memory)
    : execution_(execution), poison_(poison), memory_(memory), shapes_(2 * execution.program.ops.size()) {}

bool LoadStoreUnit::lies_within(const MemoryPlace& place, const AccessShape& shape, int bytes) const {
  if (place.region == nullptr || ((place.address | shape.low_bits) & (bytes - 1)) != 0) return false;
  const Index offset = place.offset();
  return offset >= 0 && shape.least >= -offset && shape.most <= place.region->bytes - bytes - offset;
}

LoadStoreUnit::Part LoadStoreUnit::part_at(const MemoryPlace& place, AccessShape& shape, int bytes) const {
  constexpr Index most_at_once = 2048;
  if (place.region->space == Space::global) {
    if (std::byte* const start = execution_.memory.if_complete(execution_.program.position_of(*place.region)))
      return {place, shape, {start + place.offset()}};
  }
  if (shape.most - shape.least <= most_at_once || place.region->space != Space::global)
    return {place, shape, memory_.bytes_at(place, shape.least, shape.most + bytes)};
  for (const LaneRun& run : shape.runs(bytes)) memory_.bytes_at(place, run.offset, run.offset + run.bytes);
  return {place, shape, memory_.bytes_at(place, 0, bytes)};
}

void LoadStoreUnit::observe(int op, const MemoryPlace& place, const AccessShape& shape, int bytes,
                            bool writes) const {
  const MemoryRegion* const region = place.region;
  if (execution_.program.ops[op].issued_share == 0 || (region != nullptr && region->is_parameter)) return;
  const Space space = region != nullptr        ? region->space
                      : place.owner != nullptr ? Space::shared
                                               : Space::global;
  execution_.observer->on_request(
      {op, execution_.warp->number, space, region, shape.active, shape.addresses, bytes, writes, shape.key});
}

void LoadStoreUnit::count(int op, const LaneValues& addresses, LaneMask lanes, int bytes, bool writes) {
  // A generic address may be in another memory for each thread.
  while (lanes != 0) {
    const Bits first = addresses[first_lane(lanes)];
    LaneMask alike = 0;
    each_lane(lanes, [&](int lane) {
      alike |= MemoryRegion::space_of(addresses[lane]) == MemoryRegion::space_of(first) ? lane_bit(lane) : 0;
    });
    some_lanes_.take(addresses, 0, ~Bits{0}, 0, alike);
    observe(op, memory_.place_of(first, execution_.program.ops[op].variable), some_lanes_, bytes, writes);
    execution_.work += 60;
    lanes &= ~alike;
  }
}

template <class Visit>
void LoadStoreUnit::each_part(int op, LaneMask active, bool is_source, const Visit& use) {
  const Op& access = execution_.program.ops[op];
  std::unique_ptr<AccessShape>& kept = shapes_[2 * op + (is_source ? 1 : 0)];
  if (kept == nullptr) kept = std::make_unique<AccessShape>();
  AccessShape& shape = *kept;
  const bool is_shared = access.space == Space::shared && !is_source;
  const bool writes = access.writes_memory() && !is_source;
  const Bits first =
      shape.take(execution_.warp->registers[access.controls[is_source ? 1 : 0]],
                 is_source ? access.source_offset : access.offset, is_shared ? all_lanes : ~Bits{0},
                 is_shared ? MemoryRegion::shared_window : 0, active);
  if (const MemoryPlace place = memory_.place_of(first, access.variable);
      lies_within(place, shape, access.bytes)) {
    observe(op, place, shape, access.issued_bytes, writes);
    return use(part_at(place, shape, access.bytes));
  }
  execution_.work += 600;
  count(op, shape.addresses, active, access.issued_bytes, writes);
  std::array<MemoryPlace, warp_size> places;
  LaneMask sound = 0;
  each_lane(active, [&](int lane) {
    places[lane] = memory_.place_of(shape.addresses[lane], access.variable);
    // A copy may read fewer bytes than it writes.
    const Index bytes =
        is_source ? std::min<Index>(
                        static_cast<Index>(low_word(execution_.warp->registers[access.controls[2]][lane])),
                        access.bytes)
                  : access.bytes;
    const char* const verb = access.kind == Op::Kind::atomic ? "updates" : writes ? "writes" : "reads";
    if (memory_.check(op, lane, places[lane], bytes, access.bytes, verb))
      return void(sound |= lane_bit(lane));
    if (!access.moves_matrices()) {
      for (const Register output : access.outputs) execution_.warp->registers[output][lane] = 0;
    }
  });
  while (sound != 0) {
    const MemoryPlace& place = places[first_lane(sound)];
    LaneMask alike = 0;
    each_lane(sound, [&](int lane) {
      alike |= places[lane].region == place.region && places[lane].owner == place.owner ? lane_bit(lane) : 0;
    });
    some_lanes_.take(shape.addresses, 0, ~Bits{0}, 0, alike);
    use(part_at(place, some_lanes_, access.bytes));
    sound &= ~alike;
  }
}

void LoadStoreUnit::record(int op, const Part& part, Use use) const {
  const Op& access = execution_.program.ops[op];
  ShadowMemory* const shadow = memory_.shadow_for(part.place, use, access.is_within_block);
  if (shadow == nullptr) return;
  const ShadowMemory::Stamp stamp = memory_.stamp(op, use);
  const bool observes = use == Use::strong_write && !access.outputs.empty();
  for (const LaneRun& run : part.shape.runs(access.bytes)) {
    memory_.record(
        *shadow, part.place,
        {part.place.address + run.offset, run.bytes, run.lanes, run.width, nullptr, nullptr, observes},
        stamp);
  }
}

void LoadStoreUnit::synchronise(const Op& op, const Part& part) const {
  if (part.place.region->space != Space::global && part.place.owner == nullptr) return;
  if (op.kind != Op::Kind::store && !op.outputs.empty()) {
    Warp& warp = *execution_.warp;
    warp.has_polled = true;
    // A loop that walks along flags, as a look-back does, need not give way after each.
    const Bits step = part.place.address - std::exchange(warp.polled_address, part.place.address);
    const bool walks =
        std::exchange(warp.polled_step, step) == step && step != 0 && op.kind == Op::Kind::load;
    if (!walks) warp.iterations_left = std::min(warp.iterations_left, 1);
  }
  const bool has_signals =
      op.releases || !execution_.memory.signals.empty() || execution_.warp->order.fenced ||
      !(part.place.owner != nullptr ? part.place.owner : execution_.block)->signals.empty();
  if (!execution_.settings.finds_races || !has_signals) return;
  for (const LaneRun& run : part.shape.runs(op.bytes)) {
    for (int at = 0; at < run.bytes; at += op.bytes)
      memory_.synchronise(op, moved(part.place, run.offset + at));
  }
}

void LoadStoreUnit::load(int op, const Part& part) const {
  const Op& access = execution_.program.ops[op];
  if (access.is_volatile) synchronise(access, part);
  record(op, part, access.is_volatile ? Use::strong_read : Use::read);
  const LaneValues& offsets = part.shape.offsets;
  const Index stride = part.bytes.stride;
  with_word_type(access.type, [&]<class Word>(Word /*type*/) {
    Index first = 0;
    for (const Register output : access.outputs) {
      Bits* const __restrict values = execution_.warp->registers[output].data();
      const std::byte* const from = part.bytes.data + first;
      const auto gather = [=, &offsets, active = part.shape.active](auto apart) {
        each_lane(active, [=, &offsets](int lane) {
          values[lane] =
              static_cast<Bits>(word_at<Word>(from + static_cast<Index>(offsets[lane]) + lane * apart));
        });
      };
      if (sizeof(Word) == 4 && stride == 0 && (part.shape.half_step == 0 || part.shape.half_step == 4)) {
        load_halves<Word>(values, from, part.shape);
      } else {
        stride == 0 ? gather(std::integral_constant<Index, 0>()) : gather(stride);
      }

      if (part.bytes.poison != nullptr) {
        const auto poison_of = [&, all = part.bytes.poison + first](int lane) {
          return all + static_cast<Index>(offsets[lane]) + lane * stride;
        };
        Word any = 0;
        each_lane(part.shape.active, [&](int lane) { any |= word_at<Word>(poison_of(lane)); });
        each_lane(any != 0 ? part.shape.active : 0, [&](int lane) {
          const MemoryPlace place = moved(part.place, static_cast<Index>(offsets[lane]) + first);
          poison_.set(output, lane_bit(lane),
                      memory_.poison_at(poison_of(lane), sizeof(Word), op, lane, place));
        });
      }
      first += sizeof(Word);
    }
  });
}

void LoadStoreUnit::pack(const Op& op) {
  const std::vector<LaneValues>& registers = execution_.warp->registers;
  if (op.kind == Op::Kind::store_matrix) {
    for (int row = 0; row < 8 * std::ssize(op.inputs); ++row) {
      for (int column = 0; column < 8; ++column) {
        const auto [lane, half] = lane_and_half(op, row % 8, column);
        const auto element = static_cast<std::uint16_t>(registers[op.inputs[row / 8]][lane] >> 16 * half);
        std::memcpy(&payload_[16 * row + 2 * column], &element, 2);
      }
    }
    return;
  }
  with_word_type(op.type, [&]<class Word>(Word /*type*/) {
    std::byte* __restrict to = payload_.data();
    const Index bytes = op.bytes;
    for (const Register input : op.inputs) {
      const Bits* const values = registers[input].data();
      for (int lane = 0; lane < warp_size; ++lane)
        std::memcpy(to + lane * bytes, &values[lane], sizeof(Word));
      to += sizeof(Word);
    }
  });
}

/// `input` has the `width` bytes from `first` of each lane's.
void LoadStoreUnit::store_poison(int op, const Part& part, Register input, int first, int width) const {
  Warp& warp = *execution_.warp;
  const Op& access = execution_.program.ops[op];
  const RegisterPoison own = warp.poison[input];
  if (own.lanes == 0) return;
  const auto keep = [&](int lane, int byte, int bytes) {
    if (!has_lane(part.shape.active, lane)) return;
    if (part.place.region->space == Space::global) {
      const Index offset = part.place.offset() + static_cast<Index>(part.shape.offsets[lane]) + byte;
      if (!is_padding(*part.place.region, offset, bytes))
        poison_.reaches(own.cause, op, "an output", part.place.region);
      return;
    }
    PoisonCause* const start =
        part.place.owner != nullptr
            ? part.bytes.poison
            : warp.stack_poison(lane) + part.place.region->place_in_stack + part.place.offset();
    std::memset(start + static_cast<Index>(part.shape.offsets[lane]) + byte, own.cause, bytes);
  };
  if (access.kind != Op::Kind::store_matrix)
    return each_lane(own.lanes, [&](int lane) { keep(lane, first, width); });
  for (int element = 0; element < 64; ++element) {
    if (has_lane(own.lanes, lane_and_half(access, element / 8, element % 8).first))
      keep(8 * (first / width) + element / 8, 2 * (element % 8), 2);
  }
}

void LoadStoreUnit::store(int op, const Part& part, Completion completion) {
  const Op& access = execution_.program.ops[op];
  const Use use = access.is_volatile ? Use::strong_write : Use::write;
  const Space space = part.place.region->space;
  if (space == Space::constant || space == Space::param) return;
  if (access.is_volatile && space == Space::global && execution_.deferred != nullptr)
    execution_.memory.require_serial();
  ShadowMemory* const shadow = memory_.shadow_for(part.place, use, access.is_within_block);
  const ShadowMemory::Stamp stamp =
      memory_.stamp(op, use, shadow != nullptr ? completion : Completion::at_once);
  const Index bytes = access.bytes;
  bool has_changed = false;
  const auto put = [&](Index offset, const std::byte* from, Index count) {
    has_changed = has_changed || std::memcmp(part.bytes.data + offset, from, count) != 0;
    std::memcpy(part.bytes.data + offset, from, count);
    if (part.bytes.poison != nullptr) std::memset(part.bytes.poison + offset, 0, count);
  };
  if (space == Space::local) {
    each_lane(part.shape.active, [&](int lane) {
      put(static_cast<Index>(part.shape.offsets[lane]) + lane * part.bytes.stride, &payload_[lane * bytes],
          bytes);
    });
    execution_.work += 200;
  } else {
    for (const LaneRun& run : part.shape.runs(access.bytes)) {
      const int first = first_lane(run.lanes);
      const std::byte* const from = &payload_[first * bytes];
      if (shadow != nullptr) {
        const Bits address = part.place.address + run.offset;
        each_lane(run.width == 0 && use == Use::write ? run.lanes & (run.lanes - 1) : 0, [&](int lane) {
          if (std::memcmp(from, &payload_[lane * bytes], bytes) != 0)
            memory_.report_race(part.place, {memory_.stamp(op, use), first, lane, address}, stamp);
        });
        memory_.record(*shadow, part.place,
                       {address, run.bytes, run.lanes, run.width, part.bytes.data + run.offset, from}, stamp,
                       completion);
      }
      put(run.offset, from, run.bytes);
    }
  }
  if (has_changed) memory_.note_change(part.place, access.is_volatile);
  if (execution_.warp->is_poisoned) {
    const int width = access.moves_matrices() ? 4 : access.type.bytes;
    for (int at = 0; at < std::ssize(access.inputs); ++at)
      store_poison(op, part, access.inputs[at], at * width, width);
  }
  if (access.is_volatile) synchronise(access, part);
}

void LoadStoreUnit::update(int op, const Part& part) const {
  const Op& access = execution_.program.ops[op];
  Warp& warp = *execution_.warp;
  synchronise(access, part);
  record(op, part, Use::strong_write);
  const IntegerFormat as(access.type);
  const int width = access.type.bytes;
  execution_.work += 8 * std::popcount(part.shape.active);
  each_lane(part.shape.active, [&](int lane) {
    for (int element = 0; element * width < access.bytes; ++element) {
      const Index offset = static_cast<Index>(part.shape.offsets[lane]) + Index{element} * width;
      const Index at = offset + lane * part.bytes.stride;
      const RegisterPoison given = warp.is_poisoned ? warp.poison[access.inputs[element]] : RegisterPoison{};
      const Bits old = memory_.update(
          part.place,
          {part.bytes.data + at, warp.registers[access.inputs[element]][lane], access.action, access.type},
          warp.registers[access.inputs.back()][lane], !access.outputs.empty());
      if (access.action == Op::Action::compare_exchange && part.place.region->space == Space::global &&
          as(old) == as(warp.registers[access.inputs[0]][lane]) &&
          as(old) != as(warp.registers[access.inputs.back()][lane]))
        execution_.observer->on_swap(part.place.address + offset);
      PoisonCause found = 0;
      if (part.bytes.poison != nullptr && (part.bytes.poison[at] != 0 || given.lanes != 0)) {
        found = memory_.poison_at(part.bytes.poison + at, width, op, lane, moved(part.place, offset));
        const PoisonCause left = access.action == Op::Action::exchange ? 0 : found;
        std::memset(part.bytes.poison + at, has_lane(given.lanes, lane) ? given.cause : left, width);
      } else if (has_lane(given.lanes, lane)) {
        poison_.reaches(given.cause, op, "an output", part.place.region);
      }
      if (access.outputs.empty()) continue;
      warp.registers[access.outputs[element]][lane] = as(old);
      if (warp.is_poisoned) warp.poison[access.outputs[element]].lanes &= ~lane_bit(lane);
      poison_.set(access.outputs[element], lane_bit(lane), found);
    }
  });
}

void LoadStoreUnit::load_matrices(int op, const Part& part) const {
  const Op& access = execution_.program.ops[op];
  record(op, part, Use::read);
  execution_.work += 15 * std::popcount(part.shape.active);
  each_lane(part.shape.active, [&](int giver) {
    const Register output = access.outputs[giver / 8];
    LaneValues& fragments = execution_.warp->registers[output];
    const auto offset = static_cast<Index>(part.shape.offsets[giver]);
    const bool has_poison =
        part.bytes.poison != nullptr && word_at<ByteMask>(part.bytes.poison + offset) != 0;
    for (int column = 0; column < 8; ++column) {
      const auto [lane, half] = lane_and_half(access, giver % 8, column);
      const Index at = offset + Index{2} * column;
      std::memcpy(reinterpret_cast<std::byte*>(&fragments[lane]) + Index{2} * half, part.bytes.data + at, 2);
      if (has_poison)
        poison_.set(output, lane_bit(lane),
                    memory_.poison_at(part.bytes.poison + at, 2, op, giver, moved(part.place, at)));
    }
  });
}

void LoadStoreUnit::copy(int op, LaneMask active) {
  const Op& access = execution_.program.ops[op];
  const LaneValues& sizes = execution_.warp->registers[access.controls[2]];
  LaneMask reading = 0;
  each_lane(active, [&](int lane) { reading |= low_word(sizes[lane]) != 0 ? lane_bit(lane) : 0; });
  std::memset(payload_.data(), 0, std::size_t{warp_size} * access.bytes);
  if (reading != 0) {
    each_part(op, reading, true, [&](const Part& part) {
      record(op, part, Use::read);
      each_lane(part.shape.active, [&](int lane) {
        std::memcpy(&payload_[Index{lane} * access.bytes],
                    part.bytes.data + static_cast<Index>(part.shape.offsets[lane]),
                    std::min<Bits>(low_word(sizes[lane]), access.bytes));
      });
    });
  }
  execution_.work += 300;
  each_part(op, active, false, [&](const Part& part) { store(op, part, Completion::copy_group); });
}

void LoadStoreUnit::run(int op, LaneMask active) {
  const Op& access = execution_.program.ops[op];
  execution_.work += 25 + 12 * std::ssize(access.outputs) + 40 * std::ssize(access.inputs);
  if (access.kind == Op::Kind::copy) return copy(op, active);
  if (access.kind != Op::Kind::atomic) poison_.clear(access.outputs, active);
  if (access.moves_matrices())
    active &= all_lanes >> (warp_size - 8 * (access.inputs.size() + access.outputs.size()));
  if (active == 0) return;
  if (access.kind == Op::Kind::store || access.kind == Op::Kind::store_matrix) pack(access);
  each_part(op, active, false, [&](const Part& part) {
    if (access.kind == Op::Kind::load) return load(op, part);
    if (access.kind == Op::Kind::atomic) return update(op, part);
    access.kind == Op::Kind::load_matrix ? load_matrices(op, part) : store(op, part, Completion::at_once);
  });
}

}  // namespace kapbench::explain
