#include "kernel/compile/compiler.hpp"

#include <algorithm>
#include <mutex>
#include <nlohmann/json.hpp>
#include <utility>

#include "core/files.hpp"
#include "core/parallel.hpp"
#include "core/refusal.hpp"
#include "kernel/compile/build.hpp"
#include "kernel/compile/disassembler.hpp"

namespace kapbench::kernel {

/// Keeps the module that it has read last, as the kernels of one file follow each other. A file of the cache
/// never changes, so its path stands for its content.
class PtxReader {
 public:
  std::shared_ptr<const ptx::Module> read(const std::filesystem::path& file) {
    const std::scoped_lock held(lock_);
    if (file != file_) module_ = std::make_shared<ptx::Module>(read_ptx_text(read_file(file), ptx_file));
    file_ = file;
    return module_;
  }

 private:
  std::mutex lock_;
  std::filesystem::path file_;
  std::shared_ptr<const ptx::Module> module_;
};

namespace {

using Batch = std::vector<CompileJob*>;

/// Reading the headers is most of a compilation, so only a long list of templates is worth splitting.
void add_batches(const Batch& of_one_source, std::vector<Batch>& batches) {
  constexpr Index fewest_worth_a_compiler = 16;
  const Index count = std::ssize(of_one_source);
  const Index parts = std::clamp<Index>(count / fewest_worth_a_compiler, 1, usable_cpus());
  for (Index part = 0; part < parts; ++part)
    batches.emplace_back(of_one_source.begin() + count * part / parts,
                         of_one_source.begin() + count * (part + 1) / parts);
}

void build_side_by_side(const std::vector<Batch>& batches, const Cache& cache,
                        const std::function<void(std::size_t)>& while_waiting) {
  std::atomic<bool> is_cancelled = false;
  cache.prune();
  in_parallel(
      std::ssize(batches), [&](Index at) { build_batch(batches[at], cache, is_cancelled); },
      [&] {
        try {
          if (while_waiting) while_waiting(batches.size());
        } catch (...) {
          is_cancelled = true;
          throw;
        }
      });
}

}  // namespace

std::shared_ptr<const CompiledKernel> Compilation::kernel() const {
  if (!job_->is_finished) compiler_->finish();
  if (job_->kernel == nullptr) std::rethrow_exception(job_->error);
  return job_->kernel;
}

Compiler::Compiler()
    : ptx_reader_(std::make_shared<PtxReader>()), disassembler_(std::make_shared<Disassembler>()) {}

Compilation Compiler::submit(const CompileRequest& request) {
  std::shared_ptr<CompileJob>& job = pending_[request];
  if (job == nullptr) job = std::make_shared<CompileJob>(CompileJob{request});
  return {*this, job};
}

void Compiler::finish(const std::function<void(std::size_t)>& while_waiting) {
  std::optional<Cache> cache;
  std::map<std::pair<Source, Target>, Batch> missing;
  for (const auto& [request, job] : pending_) {
    try {
      if (!cache) cache.emplace();
      job->toolchain = &toolchain_for(request.target);
      job->key = cache->key_of(request, *job->toolchain);
      job->kernel = cache->find_kernel(job->key, request);
      if (job->kernel == nullptr) missing[{request.source, request.target}].push_back(job.get());
    } catch (const std::exception& error) {
      job->error = std::make_exception_ptr(BadParameter("file", error.what()));
    }
  }
  std::vector<Batch> batches;
  for (const auto& entry : missing) add_batches(entry.second, batches);
  if (cache && !batches.empty()) build_side_by_side(batches, *cache, while_waiting);
  for (const auto& [request, job] : std::exchange(pending_, {})) {
    job->is_finished = true;
    if (job->kernel == nullptr || request.target.product != Product::cubin) continue;
    job->kernel->read_ptx = [reader = ptx_reader_, file = job->kernel->binary.parent_path() / ptx_file] {
      return reader->read(file);
    };
    job->kernel->read_machine_code = [reader = disassembler_, cubin = job->kernel->binary,
                                      symbol = job->kernel->symbol, nvcc = job->toolchain->program] {
      return reader->read(cubin, symbol, nvcc);
    };
  }
}

bool Compiler::can_make(Product product) {
  if (can_make_.contains(product)) return can_make_[product];
  try {
    const Cache cache;
    toolchain_for({product});
    return can_make_[product] = true;
  } catch (const std::runtime_error&) {
    return can_make_[product] = false;
  }
}

const Toolchain& Compiler::toolchain_for(Target target) {
  if (target.product == Product::kokkos) target.name.clear();  // One compiler serves all backends.
  if (!toolchains_.contains(target)) toolchains_.emplace(target, find_toolchain(target));
  return toolchains_.at(target);
}

std::set<std::filesystem::path> Compiler::list_own_files(const std::set<Source>& sources) {
  const Language language = sources.empty() ? Language::ptx : sources.begin()->language;
  if (language == Language::ptx) return {};
  // No device is open yet, and the shards of a run must agree.
  const Target target =
      language == Language::kokkos ? Target{Product::kokkos, "Kokkos::DefaultExecutionSpace"}
      : language == Language::hip && !can_make(Product::cubin) ? Target{Product::hip}
                                                               : Target{Product::cubin, "sm90"};
  if (!can_make(target.product)) return {};
  Cache cache;
  std::vector<CompileJob> jobs;
  std::vector<Json> records;
  for (const Source& source : sources) {
    try {
      CompileJob job{{source, target, "(its inputs)"}, &toolchain_for(target)};
      job.key = cache.key_of(job.request, *job.toolchain);
      records.push_back(cache.find_record(job.key).value_or(Json()));
      jobs.push_back(std::move(job));
    } catch (const std::runtime_error&) {
      continue;
    }
  }
  in_parallel(std::ssize(jobs), [&](Index at) {
    if (records[at].is_null()) records[at] = list_inputs(jobs[at], cache);
  });
  std::set<std::filesystem::path> files;
  for (Json& record : records) {
    for (const Json& file : record["own_files"]) files.insert(in_real_folder(file.get<std::string>()));
  }
  return files;
}

std::shared_ptr<const CompiledKernel> kernel_from_ptx(std::string_view text, const std::string& file,
                                                      const std::string& name) {
  const auto module = std::make_shared<const ptx::Module>(read_ptx_text(text, file));
  CompileRequest request{.source = {.file = file, .language = Language::ptx}, .kernel = name};
  for (const ptx::Variable& variable : module->variables) request.variables.push_back(name_in_code(variable));
  Json record = PtxKernels(*module).record_of(request);
  record["compiler"] = "none";
  const std::shared_ptr<CompiledKernel> kernel = kernel_from_record(record, request, {});
  kernel->binary.clear();
  kernel->read_ptx = [module] { return module; };
  return kernel;
}

}  // namespace kapbench::kernel
