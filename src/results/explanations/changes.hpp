#pragma once

// What changed from one explanation to the next, and whether that should stop a project's CI.
//
// A case fails if it has a new finding, no longer compiles, or is predicted to be slower. It also fails if
// its traffic, spills or local memory grow without making it faster: another limit may hide that cost on this
// device, and not on the next. A case passes only if both sides were looked at in full.

#include <array>
#include <optional>

#include "results/explanations/stored_explanation.hpp"
#include "results/health/health.hpp"

namespace kapbench::results {

/// One of the figures that are compared.
struct Gauge {
  enum class Unit { seconds, count, bytes };
  enum class Role { time, cost, shown };

  const char* key;
  const char* label;
  Unit unit;
  Role role;

  std::string text(double value) const;
};

// clang-format off
inline constexpr std::array<Gauge, 10> gauges{{
    {"predicted_seconds", "time", Gauge::Unit::seconds, Gauge::Role::time},
    {"sectors", "sectors", Gauge::Unit::count, Gauge::Role::cost},
    {"wavefronts", "wavefronts", Gauge::Unit::count, Gauge::Role::cost},
    {"memory_bytes", "memory traffic", Gauge::Unit::bytes, Gauge::Role::cost},
    {"spill_bytes", "spills", Gauge::Unit::bytes, Gauge::Role::cost},
    {"local_bytes", "local memory", Gauge::Unit::bytes, Gauge::Role::cost},
    {"registers", "registers", Gauge::Unit::count, Gauge::Role::shown},
    {"static_shared_bytes", "static shared memory", Gauge::Unit::bytes, Gauge::Role::shown},
    {"blocks_per_multiprocessor", "resident blocks", Gauge::Unit::count, Gauge::Role::shown},
    {"instructions", "instructions", Gauge::Unit::count, Gauge::Role::shown}}};
// clang-format on

/// A figure that both sides have.
struct FigureChange {
  const Gauge* gauge;
  double base;
  double now;
  bool fails = false;
};

struct ExplainedChange {
  /// In rising order of concern. With `costlier`, traffic, spills or local memory have grown.
  enum class Verdict { same, faster, added, undecided, costlier, slower, newly_failing };

  const StoredCase* base = nullptr;  ///< one of these two may be null
  const StoredCase* now = nullptr;
  Verdict verdict = Verdict::same;
  std::vector<std::string> reasons = {};  ///< for the verdict, and all else that keeps it from passing
  std::vector<FigureChange> figures = {};
  std::vector<const StoredFinding*> new_findings = {};
  std::vector<std::string> edits = {};  ///< the parameters that differ, in words

  const std::string& name() const { return (now != nullptr ? now : base)->name; }
  Outcome outcome() const;
};

std::string to_string(ExplainedChange::Verdict verdict);

/// It points into both explanations.
struct ExplainedChanges {
  const StoredExplanation& base;
  const StoredExplanation& now;
  double threshold;
  std::vector<std::string> notes = {};  ///< what the files lack, or why their counts cannot be compared
  std::vector<ExplainedChange> cases = {};

  Outcome worst() const;
};

/// Throws InputError if the two are for different devices or rules, or have no case in common.
ExplainedChanges compare_explanations(const StoredExplanation& base, const StoredExplanation& now,
                                      double threshold, const std::string& filter);

}  // namespace kapbench::results
