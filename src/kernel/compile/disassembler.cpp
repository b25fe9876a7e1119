#include "kernel/compile/disassembler.hpp"

#include <ostream>

#include "core/files.hpp"
#include "core/installation.hpp"
#include "core/text.hpp"
#include "kernel/compile/cache.hpp"
#include "kernel/compile/programs.hpp"

namespace kapbench::kernel {
namespace {

/// The likeliest to know the cubin's architecture comes first.
std::vector<std::filesystem::path> disassemblers_for(const std::filesystem::path& nvcc) {
  std::vector<std::string> names = build_tool("nvdisasm");
  names.insert(names.begin(), {nvcc.parent_path() / "nvdisasm", "nvdisasm"});
  names.push_back(cache_home() / "nvdisasm" / "bin" / "nvdisasm");
  if (const std::string chosen = environment_variable("KAPBENCH_NVDISASM"); !chosen.empty()) names = {chosen};
  std::vector<std::filesystem::path> found;
  for (const std::string& name : names) std::ranges::move(find_programs(name), std::back_inserter(found));
  return found;
}

std::string listing_of(const std::filesystem::path& cubin, const std::filesystem::path& nvcc) {
  const std::filesystem::path kept = cubin.string() + ".sass";
  if (std::error_code ignored; std::filesystem::exists(kept, ignored)) return read_file(kept);
  std::string fault = "there is no nvdisasm";
  for (const std::filesystem::path& program : disassemblers_for(nvcc)) {
    SubprocessResult result = run_subprocess({{program, "-c", "-gp", "-hex", "-ndf", cubin}});
    if (result.succeeded) {
      replace_file(kept, [&](std::ostream& out) { out << result.output; });
      return std::move(result.output);
    }
    fault = printable(program.string() + " cannot read it: " + first_line(trim(result.output)));
  }
  throw sass::Unreadable(fault + ". Get NVIDIA's, without root: " + (shared_files() / "get-cuda").string());
}

}  // namespace

sass::Code Disassembler::read(const std::filesystem::path& cubin, const std::string& symbol,
                              const std::filesystem::path& nvcc) {
  std::unique_lock held(lock_);
  if (cubin != cubin_) {
    // Another cubin need not wait for this one.
    held.unlock();
    std::string listing = listing_of(cubin, nvcc);
    held.lock();
    listing_ = std::move(listing);
    cubin_ = cubin;
  }
  return sass::read_kernel(listing_, symbol);
}

}  // namespace kapbench::kernel
