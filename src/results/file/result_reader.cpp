#include <fmt/format.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>
#include <set>

#include "core/diagnostic.hpp"
#include "core/lists.hpp"
#include "core/text.hpp"
#include "results/file/journal.hpp"
#include "results/file/result_file.hpp"
#include "results/record/result_json.hpp"

namespace kapbench::results {
namespace {

/// Takes the cases out of the parser one by one and drops what is derived, since a fleet's file would take
/// gigabytes as a JSON tree.
class CaseCollector {
 public:
  bool keep(int depth, Json::parse_event_t event, const Json& parsed) {
    static const std::set<std::string> derived{"benchmarks", "claims",   "answers",
                                               "fleets",     "outliers", "missing"};
    constexpr int deepest = 32;
    if (depth > deepest) throw std::invalid_argument("it is nested too deeply");
    if (depth == 1 && event == Json::parse_event_t::key) {
      const auto& key = parsed.get_ref<const std::string&>();
      in_cases_ = key == "cases";
      in_derived_ = derived.contains(key);
      return true;
    }
    if (depth != 2) return true;
    if (in_derived_) return false;
    if (!in_cases_ || event != Json::parse_event_t::object_end) return true;
    if (parsed.contains("findings")) return true;  // a case of an explanation
    try {
      if (fault.empty()) cases.push_back(case_from_json(parsed));
    } catch (const std::bad_alloc&) {
      throw;  // no fault of the file's
    } catch (const std::exception& error) {
      fault = error.what();
    }
    return false;
  }

  std::vector<CaseResult> cases;
  std::string fault;  ///< the first bad case's; it counts only once the format's version is known

 private:
  bool in_cases_ = false;
  bool in_derived_ = false;
};

[[noreturn]] void refuse(const std::filesystem::path& path, const std::string& cause) {
  throw InputError({printable(path.string())}, printable(cause));
}

Json parse_file(const std::filesystem::path& path, CaseCollector& collector) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) refuse(path, "this is a folder, not a result file");
  std::ifstream in(path, std::ios::binary);
  if (!in) refuse(path, fmt::format("cannot read it: {}", std::strerror(errno)));
  if (in.peek() == EOF) refuse(path, "the file is empty");
  try {
    return Json::parse(in, [&](int depth, Json::parse_event_t event, Json& parsed) {
      return collector.keep(depth, event, parsed);
    });
  } catch (const Json::parse_error& error) {
    if (in.eof())
      refuse(path, fmt::format("the file is truncated: its JSON breaks off after {} bytes", error.byte - 1));
    refuse(path,
           fmt::format("this is not a kapbench result, or it is damaged: it is not JSON at byte {}. A result "
                       "comes from `kapbench run --out`",
                       error.byte));
  } catch (const std::bad_alloc&) {
    throw;  // no fault of the file's
  } catch (const std::exception& error) {
    refuse(path, "this is not a kapbench result: " + plain_cause(error.what()));
  }
}

void check_format(Json& json, const std::filesystem::path& path) {
  if (json.contains("explanation_version")) {
    throw IsExplanation({printable(path.string())}, std::make_shared<const Json>(std::move(json)));
  }
  if (json.contains("checked_against_counters"))
    refuse(path,
           "this is from `explain --index`; for a page or a comparison, explain an experiment with the "
           "pattern `custom`");
  const auto version = json.find("format_version");
  if (version == json.end()) {
    refuse(path, json.contains("benchmarks")
                     ? "this is another program's Google Benchmark file, not a kapbench result"
                     : "this is not a kapbench result: it has no 'format_version'");
  }
  if (!version->is_number_integer() || version->get<Index>() < 1) {
    refuse(path, "this is not a kapbench result: its 'format_version' is not a version");
  }
  if (version->get<Index>() > format_version) {
    refuse(path, fmt::format("its format_version {} is newer than this kapbench reads ({}); upgrade kapbench",
                             version->get<Index>(), format_version));
  }
}

void check_references(const Result& result) {
  std::set<std::string> experiments;
  for (const experiment::Experiment& experiment : result.experiments) experiments.insert(experiment.name);
  const auto check_device = [&](std::size_t device) {
    if (device >= result.devices.size())
      throw std::invalid_argument(fmt::format("it has no device {}", device));
  };
  for (const std::vector<CaseResult>* cases : {&result.cases, &result.unfinished.cases}) {
    for (const CaseResult& measured : *cases) {
      check_device(measured.device);
      if (!experiments.contains(measured.experiment)) {
        throw std::invalid_argument(fmt::format("it has no experiment '{}'", measured.experiment));
      }
    }
  }
  for (const KeptTime& time : result.unfinished.times) check_device(time.device);
  for (const DoubledCase& doubled : result.doubled) check_device(doubled.device);
  std::set<std::size_t> in_runs;
  for (const RunRecord& run : runs_of(result)) {
    for (const std::size_t device : run.devices) check_device(device);
    in_runs.insert(run.devices.begin(), run.devices.end());
  }
  if (in_runs.size() != result.devices.size()) throw std::invalid_argument("a device belongs to no run");
}

Result result_from_json(Json& json, CaseCollector& collector) {
  if (!collector.fault.empty()) {
    throw std::invalid_argument(
        fmt::format("in case {}: {}", collector.cases.size(), plain_cause(collector.fault)));
  }
  if (!json.at("cases").is_array() || !json.at("cases").empty()) {
    throw std::invalid_argument("'cases' is not a list of objects");
  }
  Result result;
  result.cases = std::move(collector.cases);
  Json& context = json.at("context");
  result.date = context.at("date").get<std::string>();
  result.devices = transformed(context.at("devices"), device_from_json);
  context.erase("devices");
  result.host_context = json_text(context);
  read_plan(json, result);
  result.shard = shard_from_json(json.at("shard"));
  if (json.contains("unfinished")) result.unfinished = unfinished_from_json(json.at("unfinished"));
  if (json.contains("runs")) {
    result.runs = transformed(json.at("runs"), run_from_json);
    for (const Json& doubled : json.at("doubled")) {
      result.doubled.push_back(
          {static_cast<std::size_t>(count_at(doubled, "device")), doubled.at("name").get<std::string>()});
    }
  }
  check_references(result);
  return result;
}

}  // namespace

std::string plain_cause(const std::string& what) {
  return what.starts_with("[json.") ? what.substr(what.find(' ') + 1) : what;
}

Result read_result(const std::filesystem::path& path) {
  if (path.extension() == ".journal") {
    try {
      std::optional<Result> so_far = read_journal(path).result;
      if (!so_far) refuse(path, "the journal is empty");
      return std::move(*so_far);
    } catch (const std::invalid_argument& error) {
      refuse(path, fmt::format("cannot read the journal: {}", error.what()));
    }
  }
  CaseCollector collector;
  Json json = parse_file(path, collector);
  // Such a case was taken for a result's, and is gone from the tree.
  if (json.contains("explanation_version") && (!collector.fault.empty() || !collector.cases.empty()))
    refuse(path, "the explanation is damaged: a case has no 'findings'");
  check_format(json, path);
  try {
    return result_from_json(json, collector);
  } catch (const std::bad_alloc&) {
    throw;  // no fault of the file's
  } catch (const std::exception& error) {
    refuse(path, "the result is damaged: " + plain_cause(error.what()));
  }
}

}  // namespace kapbench::results
