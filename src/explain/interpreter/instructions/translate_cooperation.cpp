// Instructions by which threads exchange values, or wait for each other.

#include "explain/interpreter/instructions/translator.hpp"

namespace kapbench::explain {
namespace {

using Kind = Op::Kind;
using Action = Op::Action;

/// Emits an op in which `function(op, registers, lane, members)` gives each lane a value and a predicate. It
/// sees the inputs of all lanes, as they were before any output is written. The mask is the last operand.
template <class Function = std::nullptr_t>
Op& emit_across(InstructionTranslator& translator, std::vector<Register> inputs, Function function = {}) {
  const std::vector<ptx::Operand> targets = translator.parts(0);
  if (targets.empty() || targets.size() > 2) throw NotUnderstood{};
  Op op{.outputs = {translator.out(targets[0])}, .inputs = std::move(inputs)};
  if (targets.size() == 2) op.outputs.push_back(translator.out(targets[1]));
  // Without `.sync` there is no mask, and it works on whichever lanes are there.
  if (translator.take("sync")) op.members = translator.in(translator.operands() - 1);
  if constexpr (!std::is_null_pointer_v<Function>)
    op.run = [function](const Op& own, LaneValues* rows, LaneMask active) {
      LaneValues values;
      LaneValues truths;
      each_lane(active, [&](int lane) {
        const LaneMask members =
            own.is_collective() ? active & static_cast<LaneMask>(rows[own.members][lane]) : active;
        std::tie(values[lane], truths[lane]) = function(own, rows, lane, members);
      });
      each_lane(active, [&](int lane) { rows[own.outputs[0]][lane] = values[lane]; });
      if (own.outputs.size() == 2)
        each_lane(active, [&](int lane) { rows[own.outputs[1]][lane] = truths[lane]; });
    };
  op.may_mask = true;
  op.type = {ptx::Type::Kind::bits, 4};
  return translator.emit(std::move(op));
}

using ValueAndTruth = std::pair<Bits, bool>;

void shuffle(InstructionTranslator& translator) {
  const std::string_view mode = translator.take_any({"up", "down", "bfly", "idx"});
  translator.take_type();
  Op& op =
      emit_across(translator, {translator.in(1), translator.in(2), translator.in(3)},
                  [](const Op& own, const LaneValues* rows, int lane, LaneMask members) {
                    const int other = shuffle_source(own, rows, lane);
                    const bool is_there = other != no_index && has_lane(members, other);
                    return ValueAndTruth(rows[own.inputs[0]][is_there ? other : lane], other != no_index);
                  });
  op.action = mode == "up"     ? Action::shuffle_up
              : mode == "down" ? Action::shuffle_down
              : mode == "bfly" ? Action::shuffle_xor
                               : Action::shuffle_index;
  op.wrap = Op::Wrap::passes;
}

/// The lanes among `members` that hold `value` in the bits `of_bits`.
LaneMask lanes_with(const LaneValues& values, Bits value, Bits of_bits, LaneMask members) {
  LaneMask found = 0;
  each_lane(members, [&](int lane) { found |= LaneMask{((values[lane] ^ value) & of_bits) == 0} << lane; });
  return found;
}

void vote(InstructionTranslator& translator) {
  const std::string_view mode = translator.take_any({"all", "any", "uni", "ballot"});
  translator.take_type();
  Op& op = emit_across(translator, {translator.in(1)});
  op.run = [is_ballot = mode == "ballot", needs_all = mode != "any", is_uniform = mode == "uni"](
               const Op& own, LaneValues* rows, LaneMask active) {
    const LaneMask all_true = lanes_where(rows[own.inputs[0]], active);
    each_lane(active, [&](int lane) {
      const LaneMask members =
          own.is_collective() ? active & static_cast<LaneMask>(rows[own.members][lane]) : active;
      const LaneMask truths = all_true & members;
      rows[own.outputs[0]][lane] = is_ballot   ? truths
                                   : needs_all ? truths == members || (is_uniform && truths == 0)
                                               : truths != 0;
    });
  };
}

void match(InstructionTranslator& translator) {
  const bool needs_all = translator.take_any({"all", "any"}) == "all";
  emit_across(translator, {translator.in(1)},
              [needs_all, as = IntegerFormat(translator.take_type())](const Op& own, const LaneValues* rows,
                                                                      int lane, LaneMask members) {
                const LaneValues& values = rows[own.inputs[0]];
                const LaneMask found = lanes_with(values, values[lane], as.mask, members);
                return ValueAndTruth(needs_all && found != members ? 0 : found, found == members);
              });
}

void reduce(InstructionTranslator& translator) {
  if (translator.has_real_type()) throw NotUnderstood{};
  const Action action = take_action(translator);
  Op& op = emit_across(translator, {translator.in(1)});
  op.run = [action, type = translator.take_type()](const Op& own, LaneValues* rows, LaneMask active) {
    while (active != 0) {
      const int first = first_lane(active);
      const LaneMask members = (active & static_cast<LaneMask>(rows[own.members][first])) | lane_bit(first);
      Bits total = rows[own.inputs[0]][first];
      each_lane(members & ~lane_bit(first),
                [&](int other) { total = combined(action, type, total, rows[own.inputs[0]][other]); });
      each_lane(members, [&](int lane) { rows[own.outputs[0]][lane] = total; });
      active &= ~members;
    }
  };
  if (!op.is_collective()) throw NotUnderstood{};
}

void elect(InstructionTranslator& translator) {
  emit_across(translator, {}, [](const Op& /*op*/, const LaneValues* /*rows*/, int lane, LaneMask members) {
    return ValueAndTruth(first_lane(members), first_lane(members) == lane);
  });
}

/// The op's controls are the barrier's number, and the threads that it waits for or 0 for all.
void barrier(InstructionTranslator& translator) {
  translator.take_all_that_start({"cta", "sync"});
  const bool is_aligned = translator.take("aligned") || translator.is("bar");
  if (translator.take("warp")) {
    translator.emit({.kind = Kind::warp_barrier, .members = translator.in(0)});
    return;
  }
  Op op{.kind = Kind::barrier,
        .action = translator.take("arrive") ? Action::arrive : Action::wait,
        .is_aligned = is_aligned};
  if (translator.take("cluster")) {
    translator.take_all_that_start({"wait", "release", "relaxed", "acquire"});
    op.kind = Kind::cluster_barrier;
    translator.emit(std::move(op));
    return;
  }
  std::size_t first = 0;
  std::size_t end = translator.operands();
  if (translator.take("red")) {
    const std::string_view how = translator.take_any({"popc", "and", "or"});
    translator.take_type();
    op.action = how == "popc" ? Action::count : how == "and" ? Action::all : Action::any;
    op.outputs = {translator.out(first++)};
    op.inputs = {translator.in(--end)};
  }
  op.controls = {translator.in(first),
                 end > first + 1 ? translator.in(first + 1) : translator.symbols().constant(0)};
  translator.emit(std::move(op));
}

/// The op's controls are the address and a count, a phase or a parity.
void mbarrier(InstructionTranslator& translator) {
  static const std::map<std::string_view, Action> actions{{"init", Action::init},
                                                          {"arrive", Action::arrive},
                                                          {"arrive_drop", Action::arrive_drop},
                                                          {"test_wait", Action::test},
                                                          {"try_wait", Action::test},
                                                          {"expect_tx", Action::expect_bytes},
                                                          {"complete_tx", Action::complete_bytes}};
  Op op{.kind = Kind::mbarrier, .space = translator.take_space()};
  translator.take_all_that_start({"b64", "release", "acquire", "relaxed", "cta", "cluster", "noComplete"});
  if (translator.take("inval")) return void(translator.emit({.kind = Kind::fence}));
  const std::string_view verb = translator.take_any(
      {"init", "arrive", "arrive_drop", "test_wait", "try_wait", "expect_tx", "complete_tx"});
  if (verb.empty()) throw NotUnderstood{};
  op.action = translator.take("parity") ? Action::test_parity : actions.at(verb);
  const std::size_t place = translator.operand(0).kind == ptx::Operand::Kind::address ? 0 : 1;
  const Register one = translator.symbols().constant(1);
  op.offset = translator.address(place, op);
  op.controls.push_back(translator.operands() > place + 1 ? translator.in(place + 1) : one);
  if (translator.take("expect_tx")) {
    Op expecting = op;
    expecting.action = Action::expect_bytes;
    translator.emit(std::move(expecting));
    op.controls[1] = one;
  }
  if (place == 1) op.outputs = {translator.out()};
  translator.emit(std::move(op));
}

/// A fence between proxies, such as that before a bulk copy, orders nothing between threads.
void fence(InstructionTranslator& translator) {
  const bool orders_threads = !translator.take("proxy");
  const bool is_within_block = translator.take("cta");
  translator.take_all_that_start({""});
  translator.emit({.kind = Kind::fence, .releases = orders_threads, .is_within_block = is_within_block});
}

}  // namespace

int shuffle_source(const Op& op, const LaneValues* registers, int lane) {
  const auto given = static_cast<int>(registers[op.inputs[1]][lane] % warp_size);
  const Bits limits = registers[op.inputs[2]][lane];
  const auto segment = static_cast<int>((limits >> 8U) % warp_size);
  const int bound = (lane & segment) | (static_cast<int>(limits % warp_size) & ~segment);
  if (op.action == Action::shuffle_up) return lane - given >= bound ? lane - given : no_index;
  const int other = op.action == Action::shuffle_down  ? lane + given
                    : op.action == Action::shuffle_xor ? lane ^ given
                                                       : (lane & segment) | (given & ~segment);
  return other <= bound ? other : no_index;
}

bool translate_cooperation(InstructionTranslator& translator) {
  static const std::map<std::string, void (*)(InstructionTranslator&)> handlers{
      {"shfl", shuffle}, {"vote", vote},       {"match", match},       {"redux", reduce}, {"elect", elect},
      {"bar", barrier},  {"barrier", barrier}, {"mbarrier", mbarrier}, {"membar", fence}, {"fence", fence}};
  if (const auto handler = handlers.find(translator.opcode()); handler != handlers.end()) {
    handler->second(translator);
  } else if (translator.is("activemask")) {
    translator.take_type();
    emit_across(translator, {},
                [](const Op& /*op*/, const LaneValues* /*rows*/, int /*lane*/, LaneMask active) {
                  return ValueAndTruth(active, false);
                });
  } else if (translator.is("nanosleep")) {
    translator.take_type();
    translator.emit({.kind = Kind::sleep});
  } else {
    return false;
  }
  return true;
}

}  // namespace kapbench::explain
