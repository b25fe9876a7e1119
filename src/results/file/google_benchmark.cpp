#include "results/file/google_benchmark.hpp"

#include <benchmark/benchmark.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <ostream>
#include <utility>

#include "results/file/result_json.hpp"
#include "results/judge/analysis.hpp"

namespace kapbench {
namespace {

Json this_host_context() {
  const benchmark::CPUInfo& cpu = benchmark::CPUInfo::Get();
  Json context;
  context["date"] = "";
  context["host_name"] = benchmark::SystemInfo::Get().name;
  context["executable"] = "kapbench";
  context["num_cpus"] = cpu.num_cpus;
  context["mhz_per_cpu"] = std::llround(cpu.cycles_per_second / 1e6);
  if (cpu.scaling != benchmark::CPUInfo::UNKNOWN) {
    context["cpu_scaling_enabled"] = cpu.scaling == benchmark::CPUInfo::ENABLED;
  }
  context["caches"] = Json::array();
  for (const auto& level : cpu.caches) {
    Json& cache = context["caches"].emplace_back();
    cache["type"] = level.type;
    cache["level"] = level.level;
    cache["size"] = level.size;
    cache["num_sharing"] = level.num_sharing;
  }
  context["load_avg"] = cpu.load_avg;
  return context;
}

Json benchmark_to_json(const CaseResult& result, const std::string& name, std::size_t family,
                       std::size_t instance) {
  Json json = Json::object();
  json.get_ref<Json::object_t&>().reserve(16);
  json["name"] = name;
  json["family_index"] = family;
  json["per_family_instance_index"] = instance;
  json["run_name"] = name;
  json["run_type"] = "iteration";
  json["repetitions"] = 1;
  json["repetition_index"] = 0;
  json["threads"] = 1;
  json["iterations"] = result.samples_seconds.size() * static_cast<std::size_t>(result.launches_per_sample);
  json["real_time"] = result.median_seconds.value * 1e9;
  // The format needs this key, and the host's CPU time would say nothing of a kernel.
  json["cpu_time"] = result.median_seconds.value * 1e9;
  json["time_unit"] = "ns";
  json["bytes_per_second"] = result.bytes_per_second();
  return json;
}

}  // namespace

std::string benchmark_context(const Result& result) {
  Json context = result.host_context.empty() ? this_host_context() : Json::parse(result.host_context);
  context["date"] = result.date;
  return json_text(context);
}

void write_benchmarks(std::ostream& out, const Analysis& analysis) {
  const auto backend_of = [&](std::size_t device) { return analysis.result.devices[device].facts.backend; };
  std::map<std::string, int> devices_by_backend;
  for (const std::size_t device : analysis.devices.distinct()) ++devices_by_backend[backend_of(device)];
  out << '[';
  const char* separator = "\n  ";
  for (std::size_t family = 0; family < analysis.sheets.size(); ++family) {
    const Sheet& sheet = analysis.sheets[family];
    std::string suffix = "/backend:" + backend_of(sheet.device);
    if (devices_by_backend[backend_of(sheet.device)] > 1) suffix += "/device:" + std::to_string(sheet.device);
    suffix += "/manual_time";
    std::size_t instance = 0;
    for (const Sheet::Row& row : sheet.rows) {
      if (row.result->status != Status::ok) continue;
      out << std::exchange(separator, ",\n  ")
          << json_text(benchmark_to_json(*row.result, row.result->name + suffix, family, instance++));
    }
  }
  out << ']';
}

}  // namespace kapbench
