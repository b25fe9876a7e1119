#include "explain/cases/cases.hpp"

#include "core/files.hpp"
#include "core/text.hpp"
#include "device/device_facts.hpp"
#include "device/host/host_machine.hpp"
#include "experiment/custom_pattern.hpp"
#include "kernel/cases/case_launch.hpp"
#include "kernel/compile/compiler.hpp"
#include "kernel/misfit.hpp"
#include "measure/schedule/allocate.hpp"
#include "measure/schedule/prepare.hpp"

namespace kapbench::explain {
namespace {

/// The accesses that `run` would make for a case of `custom`, on the device that is explained.
IndexQuery query_for(experiment::Params params, const experiment::Catalog& catalog,
                     const CaseSettings& settings) {
  const DeviceProfile& profile = settings.kernels.device;
  if (!settings.index_rules)
    throw Unsupported("there are no rules for the " + profile.name + "; --arch names those of another");
  if (params.is("teams", "full")) {
    device::DeviceFacts facts;
    facts.compute_units = static_cast<int>(profile.multiprocessors);
    facts.threads_per_unit = static_cast<int>(profile.threads_per_multiprocessor);
    params.set("teams", facts.full_teams(params.number("team_size")));
  }
  const experiment::PatternDeclaration& declared = find_pattern(catalog, experiment::custom_pattern);
  IndexQuery query{{}, *settings.index_rules};
  IndexAccess access{
      experiment::custom_indexing(params, declared, query.rules.geometry.warp_size),
      params.is("space", "scratch") ? device::access::Space::scratch : device::access::Space::global,
      Operation::read, static_cast<int>(params.number("element_bytes"))};
  // An update is not atomic: it is a read, and then a write.
  if (!params.is("access", "write")) query.accesses.push_back(access);
  access.operation = Operation::write;
  if (!params.is("access", "read")) query.accesses.push_back(access);
  return query;
}

/// A case on its way from its parameters to its report. Once a stage has given a reason, the rest do nothing.
class CaseInProgress {
 public:
  /// A kernel is only submitted to the compiler here.
  CaseInProgress(const experiment::Experiment& experiment, const measure::PlannedCase& planned,
                 const experiment::Catalog& catalog, const CaseSettings& settings, kernel::Compiler& compiler)
      : report{planned.name, experiment.name, planned.params}, experiment_(experiment), settings_(settings) {
    attempt([&] {
      if (experiment.pattern == experiment::custom_pattern) {
        query_ = query_for(planned.params, catalog, settings);
        return;
      }
      asked_ = kernel::read_case(experiment, planned.params);
      if (asked_.source.language == kernel::Language::kokkos)
        throw Unsupported("only CUDA, HIP and PTX files are explained");
      const std::string& name = settings.kernels.rules.name;
      request_ =
          request_for(asked_, {kernel::Product::cubin, name.substr(0, name.find_last_of("0123456789") + 1)});
      compilation_ = compiler.submit(request_);
    });
  }

  void make_launch() {
    if (query_) return;
    attempt([&] {
      launch_ = kernel::make_launch(asked_, compilation_.value().kernel());
      if (!settings_.kernels.folder_for_arrays.empty()) {
        require_outputs(settings_.kernels.folder_for_arrays);
        // The saved arrays may be just what a later `run` is to expect.
        for (kernel::ArraySettings& array : asked_.arrays) {
          if (std::error_code ignored; !std::filesystem::exists(array.expect_file, ignored))
            array.expect_file.clear();
        }
      }
      kernel::add_expectations(asked_, launch_);
    });
  }

  /// What the cases of a sweep over one kernel have in common, whatever its template arguments.
  std::string family() const {
    return experiment_.name + "\n" + asked_.source.file.string() + "\n" +
           asked_.kernel.substr(0, asked_.kernel.find('<'));
  }

  void finish(patch::Effort effort) {
    attempt([&] {
      if (query_) {
        report.index = report_index(*query_);
        // `run` refuses an index that is at fault anywhere in its launch.
        if (const auto& error = report.index->error) refuse(error->source(), error->what());
        return;
      }
      KernelSettings settings = settings_.kernels;
      settings.is_warm = !report.params.is("cache", "cold");
      for (const kernel::Buffer& buffer : launch_.buffers) report.array_bytes[buffer.name()] = buffer.bytes();
      report.kernel = report_kernel(launch_, settings);
      report.fixes = patch::try_fixes(
          {experiment_, report.params, request_, launch_, settings_.loaded.all_but(report.name)}, settings,
          effort, *report.kernel);
    });
  }

  [[noreturn]] void refuse(const std::string& parameter, const std::string& cause) const {
    const std::string which = report.name == experiment_.name ? "" : " (in " + printable(report.name) + ")";
    std::string message = (parameter.empty() ? "" : parameter + ": ") + cause;
    throw InputError({{experiment_.position_of(parameter),
                       message.insert(std::min(message.find('\n'), message.size()), which)}});
  }

  CaseReport report;
  std::optional<kernel::Misfit> misfit;

 private:
  void require_outputs(const std::filesystem::path& folder) const {
    const std::string lack =
        measure::memory_shortfall(bytes_to_save_arrays(launch_), device::available_host_bytes());
    if (!lack.empty()) throw InputError("--save-arrays " + lack + "; make the arrays smaller");
    std::error_code ignored;
    std::filesystem::create_directories(folder, ignored);
    for (const kernel::Buffer& buffer : launch_.buffers)
      require_output(folder / (buffer.name() + ".npy"), settings_.inputs, settings_.replaces_files);
  }

  void attempt(const std::function<void()>& stage) {
    if (!report.reason.empty()) return;
    try {
      stage();
    } catch (const kernel::Misfit& error) {
      report.is_skipped = true;
      report.reason = error.reason();
      misfit = error;
    } catch (const BadParameter& error) {
      refuse(error.parameter(), error.what());
    } catch (const ExpressionError& error) {
      refuse(error.source(), error.what());
    } catch (const std::overflow_error& error) {
      refuse("", error.what());
    } catch (const Unsupported& error) {
      report.is_skipped = true;
      report.reason = error.what();
    } catch (const kernel::CompileError& error) {
      report.reason = error.what();
    } catch (const CannotExplain& error) {
      report.reason = error.what();
    } catch (const std::bad_alloc& error) {
      report.reason = error.what();
    }
  }

  const experiment::Experiment& experiment_;
  const CaseSettings& settings_;
  std::optional<IndexQuery> query_;
  kernel::KernelCase asked_;
  kernel::CompileRequest request_;
  std::optional<kernel::Compilation> compilation_;
  kernel::Launch launch_;
};

/// Refuses, as `run` does, an experiment of which no case can be launched.
void refuse_hopeless(const measure::Plan& plan, const experiment::Catalog& catalog,
                     const std::map<std::size_t, CaseInProgress>& cases) {
  std::vector<std::size_t> misfits;
  for (const auto& [position, each] : cases) {
    if (each.misfit) misfits.push_back(position);
  }
  for (const std::size_t position : hopeless_among(std::move(misfits), plan, catalog)) {
    const CaseInProgress& each = cases.at(position);
    if (each.misfit) each.refuse(each.misfit->parameter(), each.misfit->what());
  }
}

}  // namespace

std::vector<CaseReport> report_cases(const measure::Plan& plan, const std::vector<std::size_t>& positions,
                                     const experiment::Catalog& catalog, const CaseSettings& settings,
                                     const std::function<void(const CaseReport&)>& on_report) {
  // Each stage is taken for all cases, so that compilers run side by side, and bad input is found early.
  kernel::Compiler compiler;
  std::map<std::size_t, CaseInProgress> cases;
  for (const std::size_t at : positions)
    cases.try_emplace(at, plan.experiment_of(at), plan.cases[at], catalog, settings, compiler);
  refuse_hopeless(plan, catalog, cases);
  for (auto& [position, each] : cases) each.make_launch();
  std::vector<CaseReport> reports;
  std::map<std::string, std::size_t> tried_cases;
  for (auto& [position, each] : cases) {
    std::size_t& tried = tried_cases[each.family()];
    each.finish(tried < most_tried_cases ? settings.effort : patch::Effort::estimates);
    if (!each.report.fixes.tried.empty()) ++tried;
    on_report(reports.emplace_back(each.report));
  }
  refuse_hopeless(plan, catalog, cases);
  return reports;
}

}  // namespace kapbench::explain
