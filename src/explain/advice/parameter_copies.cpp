#include "explain/advice/parameter_copies.hpp"

#include <fmt/format.h>

#include "explain/advice/resources.hpp"

namespace kapbench::explain {
namespace {

/// Follows the parameters that are structures into a kernel's registers: their addresses, and what is loaded
/// from them.
class ParameterFlow {
 public:
  explicit ParameterFlow(const kernel::ptx::Function& kernel) : kernel_(kernel) {
    static const std::set<std::string> for_addresses{"mov", "add", "cvta"};
    static const std::set<std::string> for_values{"mov", "cvt", "prmt", "shr"};
    for (const kernel::ptx::Instruction& instruction : kernel.instructions) {
      const std::vector<kernel::ptx::Operand>& operands = instruction.operands;
      for (std::size_t at = 1; at < operands.size(); ++at) {
        const int address = source_of(operands[at], addresses_);
        if (instruction.opcode == "ld") mark(operands[0], address, values_);
        if (for_addresses.contains(instruction.opcode)) mark(operands[0], address, addresses_);
        if (for_values.contains(instruction.opcode))
          mark(operands[0], source_of(operands[at], values_), values_);
      }
    }
  }

  /// The parameter that the instruction stores a part of, or none.
  int stored_by(const kernel::ptx::Instruction& store) const {
    return source_of(store.operands.back(), values_);
  }

 private:
  using Marks = std::map<Index, int>;  ///< a parameter for some of the registers

  int source_of(const kernel::ptx::Operand& operand, const Marks& marks) const {
    for (const kernel::ptx::Operand& part : operand.parts) {
      if (const int found = source_of(part, marks); found != no_index) return found;
    }
    if (operand.kind == kernel::ptx::Operand::Kind::reg && marks.contains(operand.value))
      return marks.at(operand.value);
    const bool is_structure = &marks == &addresses_ && operand.kind == kernel::ptx::Operand::Kind::variable &&
                              operand.value < static_cast<Index>(kernel_.parameters) &&
                              kernel_.variables[operand.value].is_array;
    return is_structure ? static_cast<int>(operand.value) : no_index;
  }

  static void mark(const kernel::ptx::Operand& target, int parameter, Marks& marks) {
    for (const kernel::ptx::Operand& part : target.parts) mark(part, parameter, marks);
    if (target.kind == kernel::ptx::Operand::Kind::reg && parameter != no_index)
      marks[target.value] = parameter;
  }

  const kernel::ptx::Function& kernel_;
  Marks addresses_;
  Marks values_;
};

}  // namespace

std::vector<ParameterCopy> find_parameter_copies(const kernel::ptx::Function& kernel,
                                                 const kernel::CompiledKernel& compiled,
                                                 const Program& program, const ExecutionCounts& counts,
                                                 const SourceMap& map) {
  const ParameterFlow flow(kernel);
  std::map<int, ParameterCopy> copies;
  std::map<int, double> stored;  // bytes, by one thread of each warp
  for (int op = 0; op < std::ssize(program.ops); ++op) {
    const Op& store = program.ops[op];
    const AccessCount count = counts.of(op, AccessSite::local);
    if (store.kind != Op::Kind::store || count.requests == 0 ||
        program.origins[store.origin].caller != no_index)
      continue;
    const int at = flow.stored_by(program.instruction_of(op));
    if (at == no_index) continue;
    const std::string& name = compiled.signature.parameters.at(at).name;
    const ParameterCopy first{name.empty() ? fmt::format("parameter {}", at + 1) : name, map.line_of(op),
                              kernel.variables[at].bytes};
    copies.try_emplace(at, first).first->second.sectors += count.transactions;
    stored[at] += count.requests * store.issued_bytes;
  }
  // A thread that only puts a few members into an array of its own has made no copy.
  const double warps = static_cast<double>(program.grid.count()) * program.warps();
  // The assembler may keep a small copy in registers.
  const double stack = resource_in(compiled.resources, "local_bytes");
  std::vector<ParameterCopy> found;
  for (const auto& [at, copy] : copies) {
    const auto bytes = static_cast<double>(copy.bytes);
    if (2 * stored[at] >= warps * bytes && stack >= bytes) found.push_back(copy);
  }
  return found;
}

}  // namespace kapbench::explain
