#include "explain/patch/trials.hpp"

#include <algorithm>

#include "core/parallel.hpp"
#include "core/refusal.hpp"
#include "explain/patch/edited_copy.hpp"
#include "kernel/compile/compiler.hpp"

namespace kapbench::explain::patch {
namespace {

/// These count nanoseconds of one core, as Interpreter::work does.
constexpr Index work_of_all_trials = 20'000'000'000;
constexpr Index work_of_predicting = 900'000'000;
constexpr Index work_of_comparing = 300'000'000;

/// A trial runs all blocks if that takes this long, and else a sample.
constexpr double seconds_for_all_blocks = 0.25;

/// About what the compiler, the assembler and the disassembler take. Headers of templates cost the most.
Index work_of_compiling(const ptx::Module& module, const FileTexts& texts) {
  constexpr Index millisecond = 1'000'000;
  const auto includes = [&](const char* header) {
    return std::ranges::any_of(
        texts, [&](const auto& file) { return file.second.find(header) != std::string::npos; });
  };
  Index work = 1500 * millisecond;
  if (std::ranges::any_of(std::array{"<cooperative_groups", "<cuda/"}, includes)) work += 1500 * millisecond;
  if (std::ranges::any_of(std::array{"<cub/", "<thrust/", "cute/", "cutlass/"}, includes))
    work += 5000 * millisecond;
  for (const ptx::Function& function : module.functions)
    work += std::ssize(function.instructions) * millisecond / 4;
  return work;
}

/// The outputs are held against the original's, so no `expect` has to make all blocks run.
kernel::Launch without_expectations(kernel::Launch launch) {
  for (kernel::Buffer& buffer : launch.buffers) buffer.expect({});
  return launch;
}

/// A header that a flag or a link leads to is taken from its own place, and so without the edit.
bool has_skipped_an_edit(const kernel::CompiledKernel& code, const TextEdits& edits) {
  const std::shared_ptr<const ptx::Module> module = code.read_ptx();
  return std::ranges::any_of(module->files, [&](const auto& file) {
    return std::ranges::count(edits, kernel::in_real_folder(code.sources.folder / file.second),
                              &TextEdit::file) > 0;
  });
}

Index static_shared_bytes_of(const ptx::Function& function, const ptx::Module& module) {
  Index bytes = 0;
  const auto add = [&](const ptx::Variable& variable) {
    bytes = divide_up(bytes, variable.alignment) * variable.alignment + variable.bytes;
  };
  for (const ptx::Variable& variable : function.variables) {
    if (variable.space == ptx::Space::shared) add(variable);
  }
  for (const ptx::Variable& variable : module.variables) {
    const auto names_it = [&](const ptx::Operand& operand) {
      return operand.name == variable.name ||
             std::ranges::count(operand.parts, variable.name, &ptx::Operand::name) > 0;
    };
    const auto uses_it = [&](const ptx::Instruction& each) {
      return std::ranges::any_of(each.operands, names_it);
    };
    if (variable.space == ptx::Space::shared && std::ranges::any_of(function.instructions, uses_it))
      add(variable);
  }
  return bytes;
}

/// A trial assembles only its own kernel, but the user's build takes every instance of a template.
Index oversized_kernels_in(const ptx::Module& module) {
  constexpr Index most_static_bytes = 48 * kib;
  return std::ranges::count_if(module.functions, [&](const ptx::Function& function) {
    return static_shared_bytes_of(function, module) > most_static_bytes;
  });
}

}  // namespace

TrialRunner::TrialRunner(const Subject& subject, const kernel::CompileRequest& request,
                         const FileTexts& texts)
    : subject_(subject), request_(request), texts_(texts), settings_(subject.settings) {
  settings_.folder_for_arrays.clear();
  settings_.advises = false;
  settings_.seconds = std::min(settings_.seconds, seconds_for_all_blocks);
  in_parallel(2, [&](Index task) {
    if (task == 0) original_ = outputs_within(subject.program, work_of_comparing);
    if (task == 1)
      sampled_seconds_ = report_kernel(without_expectations(subject.launch), settings_).timing.seconds;
  });
}

std::size_t TrialRunner::affordable() const {
  if (!original_ || original_->changes.empty() || sampled_seconds_ <= 0) return 0;
  // Where blocks are long, the prediction takes a few times as many as the comparison.
  const Index work = work_of_compiling(subject_.module, texts_) + work_of_predicting +
                     std::max(original_->work, 4 * (original_->work - work_of_comparing));
  return std::max<Index>(1, work_of_all_trials / work);
}

std::vector<kernel::Launch> TrialRunner::compile(std::vector<Trial>& trials) const {
  kernel::Compiler compiler;
  std::map<std::size_t, kernel::Compilation> compilations;
  std::vector<kernel::Launch> launches(trials.size(), without_expectations(subject_.launch));
  for (std::size_t at = 0; at < trials.size(); ++at) {
    const Candidate& candidate = trials[at].candidate;
    if (candidate.shape)
      std::tie(launches[at].grid, launches[at].block) =
          std::tie(candidate.shape->grid, candidate.shape->block);
    if (candidate.edits.empty()) continue;
    FileTexts texts = edited(texts_, candidate.edits);
    texts.insert(texts_.begin(), texts_.end());
    kernel::CompileRequest request = request_;
    request.source = edited_copy(request.source, texts);
    compilations.emplace(at, compiler.submit(request));
  }
  for (const auto& [at, compilation] : compilations) {
    launches[at].code = nullptr;
    try {
      if (!has_skipped_an_edit(*compilation.kernel(), trials[at].candidate.edits))
        launches[at].code = compilation.kernel();
    } catch (const std::runtime_error& error) {
      if (std::string_view(error.what()).find("too much shared data") != std::string_view::npos)
        trials[at].outcome = Outcome::too_large;
    }
  }
  return launches;
}

Outcome TrialRunner::compare_outputs(const kernel::Launch& launch) const {
  const std::shared_ptr<const ptx::Module> module = launch.code->read_ptx();
  const ptx::Function* const function = module->find(launch.code->symbol);
  if (function == nullptr) return Outcome::not_run;
  if (oversized_kernels_in(*module) > oversized_kernels_in(subject_.module)) return Outcome::too_large;
  const Program program = load_program(*module, *function, launch, subject_.program.multiprocessors);
  const bool is_reshaped = launch.grid != subject_.launch.grid || launch.block != subject_.launch.block;
  const std::optional<Outputs> outputs =
      is_reshaped ? outputs_within(program, 2 * work_of_comparing)
                  : outputs_of_sample(program, original_->clusters, 8 * original_->work + work_of_comparing);
  if (!outputs || (!is_reshaped && outputs->clusters != original_->clusters)) return Outcome::not_run;
  return (is_reshaped ? agree : are_same)(*original_, *outputs) ? Outcome::same_outputs
                                                                : Outcome::other_outputs;
}

void TrialRunner::judge(Trial& trial, const kernel::Launch& launch) const {
  if (launch.code == nullptr) return;
  try {
    trial.outcome = compare_outputs(launch);
    if (trial.outcome != Outcome::same_outputs) return;
    trial.report = report_kernel(launch, settings_);
  } catch (const std::runtime_error&) {
    trial.outcome = Outcome::not_run;
  }
  trial.seconds = trial.report.timing.seconds;
  if (trial.seconds <= 0 || !trial.report.findings.empty()) trial.outcome = Outcome::not_run;
  if (!trial.candidate.shape) trial.seconds *= subject_.report.timing.seconds / sampled_seconds_;
}

std::vector<Trial> TrialRunner::run(Candidates candidates) {
  std::vector<Trial> trials;
  trials.reserve(candidates.size());
  for (Candidate& candidate : candidates) trials.push_back({std::move(candidate)});
  const std::vector<kernel::Launch> launches = compile(trials);
  in_parallel(std::ssize(trials), [&](Index at) { judge(trials[at], launches[at]); });
  return trials;
}

}  // namespace kapbench::explain::patch
