#include "explain/explain.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <nlohmann/json.hpp>
#include <ostream>

#include "core/files.hpp"
#include "core/streams.hpp"
#include "core/text.hpp"
#include "device/runtime.hpp"
#include "experiment/custom_pattern.hpp"
#include "experiment/kernel_pattern.hpp"
#include "explain/gate.hpp"
#include "explain/patch/source/syntax.hpp"
#include "explain/print/access.hpp"
#include "explain/print/cases.hpp"
#include "explain/print/index.hpp"
#include "explain/print/patch.hpp"
#include "measure/output/input_files.hpp"

namespace kapbench::explain {
namespace {

void print_json(std::ostream& out, const experiment::Json& json) {
  out << json.dump(2, ' ', false, experiment::Json::error_handler_t::replace) << '\n';
}

bool is_explained(const experiment::Experiment& experiment) {
  return experiment.pattern == experiment::kernel_pattern || experiment.pattern == experiment::custom_pattern;
}

std::string why_left_out(const experiment::Experiment& experiment) {
  return fmt::format("{}, whose pattern is `{}`: only `kernel` and `custom` are explained", experiment.name,
                     experiment.pattern);
}

experiment::LoadedExperiments load_files(const FileOptions& asked, const experiment::Catalog& catalog,
                                         std::ostream& err) {
  experiment::LoadedExperiments loaded =
      asked.source ? experiment::load_kernel_options(*asked.source, asked.overrides, catalog)
                   : experiment::load_experiments(asked.files, asked.overrides, catalog);
  for (const Diagnostic& warning : loaded.warnings)
    err << to_string({warning.position, "warning: " + warning.message}) << '\n';
  if (!loaded.errors.empty()) throw InputError(std::move(loaded.errors));
  return loaded;
}

/// The files that no saved array or patch may replace.
std::vector<std::string> inputs_of(const FileOptions& asked, const experiment::LoadedExperiments& loaded) {
  if (!asked.folder_for_arrays && !asked.file_for_patch) return {};
  std::vector<std::string> inputs = measure::files_behind(loaded);
  inputs.insert(inputs.end(), asked.files.begin(), asked.files.end());
  inputs.push_back(asked.device);
  return inputs;
}

CaseSettings settings_for(const FileOptions& asked, const std::vector<std::string>& inputs,
                          bool has_kernels) {
  DeviceProfile device = find_profile(asked.device);
  const std::string name = asked.architecture.empty() ? device.architecture : asked.architecture;
  // A kernel is counted as NVIDIA's GPUs run it, whichever device's time is predicted.
  const Architecture rules =
      find_rules(name.starts_with("sm") || !asked.architecture.empty() ? name : "sm90");
  if (has_kernels && !rules.is_nvidia()) {
    throw InputError(
        "--arch: a kernel is explained from its PTX, for NVIDIA's GPUs; --index and `custom` have the rules "
        "of " +
        rules.name);
  }
  if (has_kernels && asked.geometry != Geometry{})
    throw InputError("another geometry goes only with --index or `custom`; --filter leaves out the kernels");
  const bool has_rules = device::access::find_architecture(name, 0).has_value();
  return {has_kernels,
          {rules, std::move(device), asked.most_instructions, true, asked.folder_for_arrays.value_or(""),
           asked.seconds},
          has_rules ? std::optional(find_rules(name, asked.geometry)) : std::nullopt,
          inputs,
          asked.replaces_files,
          asked.file_for_patch ? patch::Effort::patch
          : asked.tries_fixes  ? patch::Effort::advice
                               : patch::Effort::estimates};
}

void require_patchable(const FileOptions& asked, std::size_t cases, bool has_kernels,
                       const std::vector<std::string>& inputs) {
  if (asked.file_for_patch->empty()) throw InputError("--fix: the name is empty");
  if (!asked.tries_fixes)
    throw InputError("--fix writes only what it has tried, so it does not go with --no-trials");
  if (cases > 1)
    throw InputError(
        fmt::format("--fix: a patch is for one case, and there are {}; choose one with --filter", cases));
  if (!has_kernels) throw InputError("--fix: only the source of a `kernel` can be patched");
  if (!patch::why_no_parser().empty()) throw InputError("--fix: " + patch::why_no_parser());
  require_output(*asked.file_for_patch, inputs, asked.replaces_files);
}

/// An earlier patch that stayed would be applied as if it were this run's.
void remove_stale_patch(const std::string& file, std::ostream& err) {
  std::error_code error;
  if (is_stream(file) || !std::filesystem::is_regular_file(file, error)) return;
  std::filesystem::remove(file, error);
  if (error) fail_to_write(file, error.value());
  err << "kapbench: removed the earlier " << printable(file) << ", as there is no patch to replace it\n";
}

void write_patch(const CaseReport& report, const FileOptions& asked, std::ostream& err) {
  if (report.fixes.best) {
    replace_file(*asked.file_for_patch, [&](std::ostream& out) { out << report.fixes.best->diff; });
  } else if (asked.replaces_files) {
    remove_stale_patch(*asked.file_for_patch, err);
  }
}

/// Prints what follows the cases' own texts, or else all the JSON.
void print_summary(const std::vector<CaseReport>& cases, const CaseSettings& settings,
                   const FileOptions& asked, const Options& options, std::ostream& out, std::ostream& err) {
  if (options.prints_json) {
    experiment::Json json = cases_json(cases, settings);
    if (asked.file_for_patch) json["fix"] = patch_json(cases[0], *asked.file_for_patch);
    print_json(out, json);
  } else {
    out << (cases.size() > 1 ? cases_table(cases, settings) + "\n" : "")
        << wrapped(caveats_of(cases, settings), 0);
  }
  if (asked.file_for_patch)
    (options.prints_json ? err : out << '\n') << patch_text(cases[0], *asked.file_for_patch);
  out.flush();
}

}  // namespace

Architecture find_rules(const std::string& name, const Geometry& changes) {
  const auto known =
      device::access::find_architecture(name, static_cast<int>(sysconf(_SC_LEVEL1_DCACHE_LINESIZE)));
  if (!known) {
    throw InputError(fmt::format("--arch: unknown architecture '{}'; expected one of {}", printable(name),
                                 device::access::known_architectures()));
  }
  Geometry geometry = known->geometry;
  for (int Geometry::*part : {&Geometry::warp_size, &Geometry::sector_bytes, &Geometry::line_bytes,
                              &Geometry::banks, &Geometry::bank_bytes}) {
    if (changes.*part != 0) geometry.*part = changes.*part;
  }
  if (geometry.line_bytes <= 0)
    throw InputError("this system does not tell its line size: give --line-bytes");
  if (geometry.sector_bytes > geometry.line_bytes) {
    throw InputError(fmt::format("a sector of {} bytes does not fit in a line of {}", geometry.sector_bytes,
                                 geometry.line_bytes));
  }
  if ((geometry.banks == 0) != (geometry.bank_bytes == 0))
    throw InputError(known->name + " has no banks: give both --banks and --bank-bytes");
  return known->with(geometry);
}

ExitStatus explain_index(IndexQuery query, const Options& options, std::ostream& out, std::ostream& err) {
  const CaseReport only{.index = report_index(std::move(query))};
  const IndexReport& report = *only.index;
  if (options.prints_json) {
    print_json(out, index_json(report));
  } else {
    out << index_text(report, 0, true) << '\n'
        << index_caveats(report.query.rules)
        << "\nA count is not a time: measure with the pattern `custom`.\n";
  }
  out.flush();
  Gate gate(options.max_waste, err);
  if (report.error) {
    err << "kapbench: warning: some requests are left out; check --team-size, --teams and --steps: "
        << report.error->what() << '\n';
    if (options.max_waste) gate.miss("the requests that are left out");
  }
  gate.judge(only);
  return gate.status();
}

ExitStatus explain_files(const FileOptions& asked, const Options& options, std::ostream& out,
                         std::ostream& err) {
  const experiment::Catalog& catalog = device::pattern_catalog();
  experiment::LoadedExperiments loaded = load_files(asked, catalog, err);
  const std::vector<std::string> inputs = inputs_of(asked, loaded);
  const measure::Plan plan = measure::make_plan(loaded.experiments, catalog, asked.filter, {});
  if (plan.experiments.empty()) throw InputError("--filter: no case matches " + quote(asked.filter));
  std::vector<std::size_t> positions = plan.shard_cases();
  std::erase_if(positions, [&](std::size_t at) { return !is_explained(plan.experiment_of(at)); });
  if (positions.empty()) throw InputError("cannot explain " + printable(why_left_out(plan.experiments[0])));
  const bool has_kernels =
      std::ranges::count(plan.experiments, experiment::kernel_pattern, &experiment::Experiment::pattern) > 0;
  if (asked.folder_for_arrays && (asked.folder_for_arrays->empty() || positions.size() > 1 || !has_kernels))
    throw InputError("--save-arrays takes a folder, and one case of a kernel; choose that with --filter");
  if (asked.file_for_patch) require_patchable(asked, positions.size(), has_kernels, inputs);
  CaseSettings settings = settings_for(asked, inputs, has_kernels);
  if (asked.tries_fixes) settings.loaded = LoadedCases(loaded.experiments, catalog);

  // A patch that goes to standard output has that to itself.
  std::ostream& shown = asked.file_for_patch && is_standard_output(*asked.file_for_patch) ? err : out;
  SourceTexts texts;
  const std::vector<CaseReport> cases =
      report_cases(plan, positions, catalog, settings, [&](const CaseReport& report) {
        if (!options.prints_json)
          shown << case_text(report, settings, positions.size() == 1, texts) << '\n' << std::flush;
      });
  if (asked.file_for_patch) write_patch(cases[0], asked, err);
  print_summary(cases, settings, asked, options, shown, err);
  if (!options.max_waste && std::ranges::all_of(cases, &CaseReport::is_skipped))
    throw InputError(cases[0].reason);

  Gate gate(options.max_waste, err);
  for (const experiment::Experiment& experiment : plan.experiments) {
    if (!is_explained(experiment)) gate.miss(why_left_out(experiment) + "; --filter leaves it out");
  }
  for (const CaseReport& report : cases) gate.judge(report);
  return gate.status();
}

}  // namespace kapbench::explain
