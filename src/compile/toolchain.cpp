#include "compile/toolchain.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <mutex>
#include <regex>

#include "compile/cache.hpp"
#include "compile/subprocess.hpp"
#include "core/installation.hpp"
#include "core/text.hpp"
#include "core/typed_text.hpp"

namespace kapbench::compile {
namespace {

namespace fs = std::filesystem;

std::string variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// Empty if there is none. `homes` are folders with a bin/, tried after PATH.
fs::path find_program(const fs::path& name, const std::vector<std::string>& homes) {
  std::vector<fs::path> candidates;
  const std::string path = variable("PATH");
  if (name.has_parent_path()) candidates.push_back(name);
  for (const std::string_view folder : typed::split(path, ':'))
    candidates.push_back(folder / name.filename());
  for (const std::string& home : homes) {
    if (!home.empty()) candidates.push_back(fs::path(home) / "bin" / name.filename());
  }
  for (const fs::path& candidate : candidates) {
    if (::access(candidate.c_str(), X_OK) == 0 && !fs::is_directory(candidate))
      return fs::absolute(candidate);
  }
  return {};
}

fs::path find_nvcc(const fs::path& preferred) {
  const std::string chosen = variable("CUDACXX");
  const fs::path found = find_program(chosen.empty() ? preferred : fs::path(chosen),
                                      {variable("CUDA_HOME"), variable("CUDA_PATH"), variable("CUDA_ROOT"),
                                       "/usr/local/cuda", cache_home() / "cuda"});
  if (found.empty()) {
    throw NoCompiler(fmt::format(
        "there is no CUDA compiler. Put nvcc on PATH, or get NVIDIA's own packages, without root: {}",
        (shared_files() / "get-cuda").string()));
  }
  // nvcc finds its parts from the path that it is called by.
  const fs::path real = fs::canonical(found);
  return real.filename() == "nvcc" ? real : found;
}

void identify(Toolchain& toolchain) {
  const Ending version = run_command({{toolchain.program, "--version"}});
  if (!version.succeeded)
    throw NoCompiler("the compiler does not run: " + printable(typed::trim(version.output)));
  std::smatch number;
  std::regex_search(version.output, number, std::regex(R"(\d+\.\d+\.\d+)"));
  toolchain.name = toolchain.program.filename().string() + " " + number.str();
  toolchain.identity = fmt::format("{}\n{}\n{}\n{}", toolchain.program.string(), version.output,
                                   join(toolchain.flags, "\n"), join(toolchain.link_flags, "\n"));
  for (const char* name :
       {"CPATH", "CPLUS_INCLUDE_PATH", "NVCC_APPEND_FLAGS", "NVCC_PREPEND_FLAGS", "NVCC_CCBIN"})
    toolchain.identity += "\n" + variable(name);
}

/// The nodes of a cluster share a cache, and -march=native means something else on each kind.
std::string processor_features() {
  std::ifstream facts("/proc/cpuinfo");
  for (std::string line; std::getline(facts, line);) {
    if (line.starts_with("flags") || line.starts_with("Features")) return line;
  }
  return {};
}

/// From the lines that the build has left: a key, a space and a value.
Toolchain kokkos_toolchain() {
  std::map<std::string, std::vector<std::string>> recipe;
  std::ifstream file(shared_files() / "kokkos-compiler.txt");
  for (std::string key, value; file >> key && std::getline(file, value);) {
    if (!typed::trim(value).empty()) recipe[key].emplace_back(typed::trim(value));
  }
  if (recipe["compiler"].empty())
    throw NoCompiler("this kapbench lacks share/kapbench/kokkos-compiler.txt; install it again");
  const fs::path wanted = recipe["compiler"][0];
  Toolchain toolchain{
      .is_nvcc = wanted.filename() == "nvcc",
      .flags = recipe["flag"],
      .link_flags = recipe["link"],
      .pattern_flags = recipe["pattern"],
      .compiles_patterns = std::ranges::all_of(recipe["pattern-needs"],
                                               [](const fs::path& needed) { return fs::exists(needed); })};
  toolchain.program = toolchain.is_nvcc ? find_nvcc(wanted) : find_program(wanted, {});
  recipe["needs"].insert(recipe["needs"].begin(), toolchain.program.empty() ? wanted : toolchain.program);
  for (const std::string& needed : recipe["needs"]) {
    if (!fs::exists(needed))
      throw NoCompiler(
          fmt::format("a Kokkos file needs the compiler and the Kokkos that kapbench was built with, and "
                      "'{}' is not here",
                      printable(needed)));
  }
  identify(toolchain);
  toolchain.identity += processor_features();
  return toolchain;
}

/// CUPTI lies in one of several places below the toolkit's top.
void add_cupti(Toolchain& toolchain) {
  const Ending steps = run_command({{toolchain.program, "--dryrun", "-E", "-x", "cu", "/dev/null"}});
  std::smatch top;
  std::regex_search(steps.output, top, std::regex("TOP=(.*)"));
  for (const fs::path& home : {fs::path(top.str(1)) / "extras" / "CUPTI", fs::path(top.str(1))}) {
    toolchain.flags.push_back("-I" + (home / "include").string());
    for (const char* name : {"lib64", "lib"}) {
      const std::string folder = home / name;
      toolchain.link_flags.insert(toolchain.link_flags.end(),
                                  {"-L" + folder, "-Xlinker", "-rpath", "-Xlinker", folder});
    }
  }
  // nvcc's start-up code needs the runtime, which a build for CPUs has not loaded.
  toolchain.link_flags.insert(toolchain.link_flags.end(), {"-cudart", "static", "-lcupti"});
}

Toolchain find_toolchain(Product product) {
  if (product == Product::kokkos) return kokkos_toolchain();
  Toolchain toolchain{.is_nvcc = product != Product::hip, .flags = {"-std=c++17"}};
  if (toolchain.is_nvcc) {
    toolchain.program = find_nvcc("nvcc");
  } else {
    toolchain.program = find_program("hipcc", {variable("HIP_PATH"), variable("ROCM_PATH"), "/opt/rocm"});
    if (toolchain.program.empty())
      throw NoCompiler("there is no HIP compiler. Put hipcc on PATH, or set ROCM_PATH");
    toolchain.flags.emplace_back("-O3");
  }
  if (product == Product::library) add_cupti(toolchain);
  identify(toolchain);
  return toolchain;
}

}  // namespace

const Toolchain& toolchain_for(Product product) {
  static std::map<Product, Toolchain> found;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (!found.contains(product)) found[product] = find_toolchain(product);
  return found.at(product);
}

}  // namespace kapbench::compile
