#pragma once

// The commands that read results, one function each. A command takes an options struct, prints to a Console,
// and gives an ExitStatus. It throws InputError for bad input, and OutputError if it cannot write a file. The
// command line only fills in the structs, so any other program can call the same functions.

#include <filesystem>
#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include "core/exit_status.hpp"
#include "results/commands/console.hpp"
#include "results/file/google_benchmark.hpp"
#include "results/print/csv.hpp"
#include "results/print/summary.hpp"

namespace kapbench::results {

/// How `run` and `show` print a result.
struct PrintOptions {
  SummaryOptions summary = {};
  /// If set, Google Benchmark's output takes the summary's place.
  std::optional<BenchmarkFormat> benchmark_format = {};
  bool benchmark_rounds = false;  ///< that output then has each round as a repetition
};

void print_result(const Analysis& analysis, const PrintOptions& options, const Console& console);

struct ShowOptions {
  std::filesystem::path file;  ///< a result or a journal
  PrintOptions print = {};
  /// If any, only these devices are shown. Each is a position, a host, a backend or an identifier.
  std::vector<std::string> devices = {};
  bool require_claims = false;  ///< the claims decide the status, which otherwise is `done`
};

ExitStatus show(const ShowOptions& options, const Console& console);

/// Throws InputError if there is no claim, since the gate could then never fail.
void require_some_claim(const std::vector<experiment::Experiment>& experiments);

/// The gate of `--require-claims`, for the devices and experiments of `chosen`. It logs each claim that does
/// not pass, and gives `failed` if a claim or a case fails, else `partial` if a claim is undecided or is
/// about an unverified case, or cases are missing.
ExitStatus gate_on_claims(std::ostream& log, const Analysis& analysis, const SummaryOptions& chosen = {});

struct CompareOptions {
  enum class Format { text, markdown, json };

  std::filesystem::path base;  ///< a result, a folder of repeated runs, or an explanation
  /// The side in question. Without it, the devices of `base` are held against each other.
  std::optional<std::filesystem::path> now = {};
  bool health = false;  ///< holds each device against its kind, as is always done for results of `health`
  /// The share by which a case must change to count; by default 0.05, and 0.1 for health.
  std::optional<double> threshold = {};
  std::string filter = {};
  Format format = Format::text;
  bool brief = false;  ///< leaves the cases that show no change out of the tables
  std::optional<std::filesystem::path> junit = {};  ///< a file that gets the verdicts too
  bool force = false;                               ///< replaces that file
};

/// Gives `failed` for a slowdown or a new failure, and `partial` if it cannot tell.
ExitStatus compare(const CompareOptions& options, const Console& console);

/// The options of the commands that make one file of several results.
struct ConvertOptions {
  std::vector<std::string> files;
  std::string out;     ///< "-" is standard output
  bool force = false;  ///< replaces a file that exists
};

/// Joins the results, and prints the summary of all. Gives `partial` if cases or shards are missing, and else
/// `failed` if a case has failed.
ExitStatus merge(const ConvertOptions& options, const Console& console, const SummaryOptions& summary = {});

void export_csv(const ConvertOptions& options, CsvRows rows);

/// Judges the results, and replaces this process by the Python tool that draws them, so that signals reach
/// the tool and its exit status is the process's. `options` are the tool's own, each one word. Throws
/// InputError.
[[noreturn]] void exec_report_tool(const std::vector<std::string>& files,
                                   const std::vector<std::string>& options);

}  // namespace kapbench::results
