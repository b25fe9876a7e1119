#pragma once

// Loops over a thread's steps with an exact number of loads in flight.

#include "core/arithmetic.hpp"
#include "team/in_flight.hpp"

namespace kapbench {

template <int N, class Team, class Load, class Use>
KOKKOS_FORCEINLINE_FUNCTION void walk_group(const Team& team, int threads, int step, const Load& load,
                                            const Use& use) {
  const auto body = [&](int thread) {
    use(thread, step, load_together<N>([&](int k) { return load(thread, step + k); }));
  };
  if (threads < 0) {
    team.each(body);
  } else {
    team.first(threads, body);
  }
}

/// Each thread issues `load(thread, step)` for N steps, and only then passes the values, as Lanes, to
/// `use(thread, first_step, values)`. Steps that are left over go one at a time. With `threads`, only the
/// team's first threads take part. With `InStep`, the team starts each group of N together.
template <int N, bool InStep = false, class Team, class Load, class Use>
KOKKOS_FORCEINLINE_FUNCTION void walk(const Team& team, int steps, const Load& load, const Use& use,
                                      int threads = -1) {
  int step = 0;
  KAPBENCH_KEEP_ROLLED
  for (; step <= steps - N; step += N) {
    if constexpr (InStep) team.barrier();
    walk_group<N>(team, threads, step, load, use);
  }
  if constexpr (N > 1) {
    KAPBENCH_KEEP_ROLLED
    for (; step < steps; ++step) walk_group<1>(team, threads, step, load, use);
  }
}

/// A sum for each thread, at zero.
template <class T, class Team>
KOKKOS_FORCEINLINE_FUNCTION auto zero_sums(const Team& team) {
  return team.per_thread([](int) { return T{}; });
}

/// Adds `load(thread, step)` of all steps to each thread's sum, N in flight.
template <int N, class Team, class Sums, class Load>
KOKKOS_FORCEINLINE_FUNCTION void add_up(const Team& team, Sums& sums, int steps, const Load& load) {
  walk<N>(team, steps, load, [&](int thread, int, const auto& values) { sums[thread] += values.total(); });
}

/// As `add_up`, but `load` gets the step modulo `period`, a multiple of N. The period must be a member of
/// the kernel: a compiler that knew it would load one lap and multiply.
template <int N, class Team, class Sums, class Load>
KOKKOS_FORCEINLINE_FUNCTION void add_up_laps(const Team& team, Sums& sums, int steps, int period,
                                             const Load& load) {
  const auto add = [&](int thread, int, const auto& values) { sums[thread] += values.total(); };
  int position = 0;
  KAPBENCH_KEEP_ROLLED
  for (int groups = steps / N; groups > 0; --groups) {
    walk_group<N>(team, -1, position, load, add);
    position = (position + N == period) ? 0 : position + N;
  }
  KAPBENCH_KEEP_ROLLED
  for (int left = steps % N; left > 0; --left) walk_group<1>(team, -1, position++, load, add);
}

/// Adds `load(position + thread)` to each thread's sum, where the position moves on by `advance` a step,
/// modulo `length`. `steps` is a multiple of N, and `position` and `advance` are below `length`.
template <int N, class Team, class Sums, class Load>
KOKKOS_FORCEINLINE_FUNCTION void add_up_around(const Team& team, Sums& sums, int steps, unsigned length,
                                               unsigned position, unsigned advance, const Load& load) {
  // A GPU has no time for 64-bit sums, and a CPU uses no vector loads for ones that might wrap around.
  using Position = std::conditional_t<Team::on_host, Index, unsigned>;
  KAPBENCH_KEEP_ROLLED
  for (int step = 0; step < steps; step += N) {
    const auto rows = Lanes<unsigned, N>::from([&](int) {
      const unsigned row = position;
      // Below the length, the difference wraps around and is the greater.
      position = lesser(position + advance, position + advance - length);
      return row;
    });
    team.each([&](int thread) {
      sums[thread] += load_together<N>([&](int k) { return load(Position{rows[k]} + thread); }).total();
    });
  }
}

struct AdjacentOffsets {
  KOKKOS_FORCEINLINE_FUNCTION int operator[](int thread) const { return thread; }
};

/// Calls `body(offsets)`, where `offsets[thread]` is `offset(thread)`, worked out once. A CPU gets a second
/// copy of the body for adjacent threads, since only that can have vector loads.
template <class Team, class Offset, class Body>
KOKKOS_FORCEINLINE_FUNCTION void with_offsets(const Team& team, const Offset& offset, const Body& body) {
  const auto offsets = team.per_thread(offset);
  if constexpr (Team::on_host) {
    if (team.sum([&](int thread) { return (offsets[thread] == thread) ? 0 : 1; }) == 0)
      return body(AdjacentOffsets{});
  }
  body(offsets);
}

/// Runs `body(item)` for each item below `count`, neighbouring threads on neighbouring items.
template <class Team, class Body>
KOKKOS_FORCEINLINE_FUNCTION void share_out(const Team& team, int count, const Body& body) {
  KAPBENCH_KEEP_ROLLED
  for (int done = 0; done < count; done += team.size()) {
    team.first(lesser(count - done, team.size()), [&](int thread) { body(done + thread); });
  }
}

}  // namespace kapbench
