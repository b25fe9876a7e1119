#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

/// SASS, the machine code of NVIDIA's GPUs, as `nvdisasm -c -gp -hex` lists it. The reader knows the syntax
/// and resolves labels. It knows no opcode.
namespace kapbench::kernel::sass {

/// A GPU has no interlocks: the assembler writes into each instruction what the next ones have to wait for.
/// The bits are those that Jia et al. found in "Dissecting the NVIDIA Volta GPU Architecture via
/// Microbenchmarking", and they have stayed since.
struct Control {
  static constexpr int scoreboards = 6;
  static constexpr int none = 7;

  int stall = 1;         ///< the cycles until the warp may issue again
  int result = none;     ///< the scoreboard that is busy until the result is there
  int operands = none;   ///< the one that is busy until the operands have been read
  unsigned awaited = 0;  ///< a bit for each scoreboard that must be idle first
};

struct Instruction {
  std::string name;  ///< "LDG.E.128"
  std::string operands = {};
  bool is_guarded = false;
  int target = -1;   ///< the position of the instruction that it names
  int ptx_line = 0;  ///< the line of the PTX that it was made from
  Control control = {};

  std::string_view opcode() const { return std::string_view(name).substr(0, name.find('.')); }
  bool has(std::string_view modifier) const;
};

/// A kernel's instructions, and then those of the functions that it calls.
using Code = std::vector<Instruction>;

/// There is no machine code to be had. The message says why.
class Unreadable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Throws Unreadable if the listing lacks the kernel, or its instructions are not those of sm_70 or later.
Code read_kernel(std::string_view listing, const std::string& symbol);

}  // namespace kapbench::kernel::sass
