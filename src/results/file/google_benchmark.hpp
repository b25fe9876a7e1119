#pragma once

#include <iosfwd>
#include <string>

namespace kapbench {

struct Analysis;
struct Result;

/// Google Benchmark's `context` of the host that measured, as a JSON object.
std::string benchmark_context(const Result& result);

/// The list that a result file holds as `benchmarks`.
void write_benchmarks(std::ostream& out, const Analysis& analysis);

}  // namespace kapbench
