#pragma once

// A comment on a source line exempts it from `--max-waste`, or gives it a limit of its own:
//
//   out[i] = in[ids[i]];  // kapbench: allow waste
//   out[i] = in[2 * i];   // kapbench: allow waste 2: only the real parts are needed

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace kapbench::explain {

struct Waiver {
  std::optional<double> limit = {};  ///< without one, any waste is allowed
};

/// A file's waivers, by the numbers of their lines.
struct Waivers {
  std::map<int, Waiver> valid;
  std::map<int, std::string> mistakes;  ///< why a comment that seems meant as a waiver is none
};

/// The lines are those of a CUDA, HIP or PTX file.
Waivers find_waivers(const std::vector<std::string>& lines);

}  // namespace kapbench::explain
