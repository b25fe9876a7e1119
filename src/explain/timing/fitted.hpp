#pragma once

// What the time model needs and no survey measures. These are fitted, all together, to an H100's times
// (docs/figures.md), and taken to hold for other GPUs. Numbers without a unit count cycles.

namespace kapbench::explain::fitted {

// The schedulers.
inline constexpr double jump = 6;                  ///< after each machine block, to fetch the next
inline constexpr double register_conflict = 0.37;  ///< for each further operand from one bank of registers
inline constexpr double write_back = 0.67;  ///< for each word that a load brings, by the ports of results
inline constexpr double share_of_turn =
    0.5;                               ///< of a wait for the scheduler, that a warp's stalls do not hide
inline constexpr double operands = 8;  ///< until an instruction in a queue has read its registers

// Until a result is there, if nothing is missed or waited for.
inline constexpr double l1_latency = 33;
inline constexpr double shared_latency = 23;
inline constexpr double latency_a_pass = 0.75;
inline constexpr double constant_latency = 28;
inline constexpr double special_latency = 18;
inline constexpr double slow_double_latency = 48;
inline constexpr double other_latency = 25;
inline constexpr double shared_swap_latency = 30;
inline constexpr double shared_swap_retry = 60;

// The L1, through which barriers go too.
inline constexpr double l1_a_request = 0.13;
inline constexpr double l1_a_missing_line = 0.3;
inline constexpr double l1_a_stored_line = 1.55;
inline constexpr double barrier_a_warp = 0.3;
inline constexpr double barrier_a_block = 3.5;
inline constexpr double barrier_latency = 14;
inline constexpr double barrier_backlog = 100;  ///< the most that it waits behind other warps' requests
inline constexpr double l1_backlog = 40;        ///< the work that may queue before a warp has to wait
inline constexpr double store_backlog = 1000;   ///< the same beyond the L1

// The constant cache.
inline constexpr double constant_pass = 2.1;
inline constexpr double constant_miss = 30;

/// One multiprocessor's link carries its share of the L2's rate if this share of them is busy.
inline constexpr double busy_to_fill_l2 = 0.4;
/// A line that a load wants whole takes this share of the time of one that it wants a word of.
inline constexpr double whole_line_request = 0.33;

// The latencies beyond the L1, as shares of the profile's, which are those of a lone load. The L2 has a near
// and a far half, a request waits for the slowest of its lines, and the memory is slower under load.
inline constexpr double l2_nearest = 0.9;
inline constexpr double l2_spread = 0.2;
inline constexpr double l2_by_lines = 0.05;
inline constexpr double memory_nearest = 0.85;
inline constexpr double memory_tail = 0.15;
inline constexpr double memory_by_lines = 0.075;
inline constexpr double memory_by_load = 0.5;
inline constexpr double memory_by_writes = 3.1;
/// The share by which reads and writes that alternate a line at a time are slower than the best copy.
inline constexpr double narrow_copy = 0.055;

// Local memory. The schedulers favour a few warps at a time, and a spill is soon read again, so the L1 holds
// more than its size suggests.
inline constexpr double l1_for_spills = 2;        ///< times its size
inline constexpr double l2_for_stacks = 0.8;      ///< of its size
inline constexpr double rows_a_stack_read = 0.5;  ///< of the memory, for each line of a scattered request
inline constexpr double rows_a_stack_write = 3;
inline constexpr double partial_line_store = 0.4;  ///< the further lines that it costs the L2

// Loops of compare-and-swap.
inline constexpr double swap_trip = 1.75;   ///< times the L2's latency
inline constexpr double swap_trying = 0.2;  ///< the share of those that wait who try for each success

// Blocks and launches.
inline constexpr double warp_start = 4;   ///< from one warp of a block to the next
inline constexpr double turnover = 220;   ///< from a block's end until the next starts in its place
inline constexpr double first_fetch = 1;  ///< for each instruction that a launch runs at all
inline constexpr double cold_seconds =
    0.6e-6;  ///< beyond an empty launch, for parameters and the last stores

// The L1, the L2 and the memory are one path, and make each other wait when they are about equally busy.
inline constexpr double path_exponent = 4.5;
inline constexpr double l1_in_path = 0.88;

}  // namespace kapbench::explain::fitted
