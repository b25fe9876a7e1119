#pragma once

// A result file is one JSON object in Google Benchmark's format, with more keys. It has the record, and also
// all that is derived from it with the words that tables show, so that the report and users' scripts need no
// rules of their own. Reading takes only the record, and skips the rest. A fleet's file can have gigabytes,
// so both directions go one case at a time.
//
// A file is written when a run ends. Until then a journal (journal.hpp) has what was measured, and
// `read_result` reads that too.

#include <filesystem>
#include <iosfwd>
#include <memory>
#include <string>
#include <vector>

#include "core/diagnostic.hpp"
#include "experiment/serialize.hpp"
#include "results/analysis/analysis.hpp"

namespace kapbench::results {

inline constexpr int format_version = 1;

/// Replaces the file whole or not at all. Throws OutputError.
void write_result(const Result& result, const std::filesystem::path& path);
void write_result(const Analysis& analysis, const std::filesystem::path& path);

/// Writes the result without the samples and `benchmarks`, which no report draws.
void write_for_drawing(std::ostream& out, const Analysis& analysis);

/// What `explain --json` printed was given as a result.
class IsExplanation : public InputError {
 public:
  IsExplanation(SourcePosition position, std::shared_ptr<const experiment::Json> parsed)
      : InputError(std::move(position),
                   "this is an explanation, not a measured result; `kapbench report` draws it"),
        document(std::move(parsed)) {}

  std::shared_ptr<const experiment::Json> document;  ///< a pipe cannot be read again
};

/// A reader's exception without the JSON library's "[json.exception.out_of_range.403] ".
std::string plain_cause(const std::string& what);

/// Throws InputError for a file that is missing, truncated, foreign or of a newer format.
Result read_result(const std::filesystem::path& path);

/// Joins shards, devices and earlier merges. A case that comes twice for one device is kept once: the
/// best measurement, and of equals the latest. Unfinished cases stay pending, without their rounds. Throws
/// InputError, with the faults of all files, if one cannot be read or if experiments of one name differ.
Result merge_files(const std::vector<std::string>& paths);

}  // namespace kapbench::results
