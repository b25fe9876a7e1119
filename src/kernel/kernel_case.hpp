#pragma once

#include <array>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "experiment/experiment.hpp"
#include "kernel/formula.hpp"
#include "kernel/type.hpp"

namespace kapbench::kernel {

inline constexpr const char* pattern_name = "kernel";

enum class Language { cuda, hip, ptx, kokkos };

/// All that the compiler is given.
struct Source {
  std::filesystem::path file = {};  ///< absolute
  Language language = Language::cuda;
  std::map<std::string, std::string> defines = {};
  std::vector<std::filesystem::path> include = {};  ///< absolute
  std::vector<std::string> flags = {};

  auto operator<=>(const Source&) const = default;
};

/// One entry of `arrays`, for one case.
struct ArraySettings {
  std::string name = {};
  std::vector<Index> shape = {};  ///< one number for a `count`; empty if only the file tells
  std::string values = {};        ///< a formula of `i`; empty for the default or a file
  std::filesystem::path file = {};
  std::string expect = {};  ///< a formula of `i` and the arrays
  std::filesystem::path expect_file = {};
  std::optional<double> tolerance = {};
  std::optional<Scalar> type = {};  ///< for where the signature does not tell
  bool must_agree = true;           ///< false for a workspace, in which variants may leave what they like
};

using Extents = std::array<Index, 3>;

/// One case of `pattern: kernel`, with its expressions worked out. It depends on no compiler or device.
struct KernelCase {
  Source source = {};
  std::string kernel = {};  ///< as C++ names it, with the vars' values in its template arguments
  Extents grid = {1, 1, 1};
  Extents block = {1, 1, 1};
  Index shared_bytes = 0;
  std::vector<std::string> args =
      {};             ///< each an array's name, a formula, or "{a, b}"; none to match by name
  Numbers vars = {};  ///< those that are numbers, defines too
  std::vector<ArraySettings> arrays = {};
  std::optional<Index> bytes = {};  ///< what the user counts as one launch's traffic
};

/// Throws BadParameter, with the name of the parameter or "arrays.NAME".
KernelCase read_case(const Experiment& experiment, const Params& params);

}  // namespace kapbench::kernel
