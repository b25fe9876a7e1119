// The opcodes are those of NVIDIA's "CUDA Binary Utilities", and their pipes follow from the rates in its
// programming guide.

#include "explain/machine/opcodes.hpp"

#include <charconv>
#include <cstdlib>
#include <set>

#include "core/text.hpp"

namespace kapbench::explain {
namespace {

using Role = MachineInstruction::Role;

std::pair<Role, Pipe> kind_of(std::string_view opcode) {
  static const auto kinds = [] {
    std::map<std::string_view, std::pair<Role, Pipe>> all;
    const auto add = [&](Role role, Pipe pipe, std::string_view opcodes) {
      for (const std::string_view each : split(opcodes, ' ')) all[each] = {role, pipe};
    };
    add(Role::compute, Pipe::fp32, "FADD FFMA FMUL FADD32I FFMA32I FMUL32I HADD2 HFMA2 HMUL2 VIADD");
    add(Role::compute, Pipe::multiply, "IMAD IDP");
    add(Role::compute, Pipe::fp64, "DADD DFMA DMUL DSETP");
    add(Role::compute, Pipe::special, "MUFU F2F F2I I2F FRND POPC FLO BREV FCHK");
    add(Role::compute, Pipe::tensor, "HMMA IMMA DMMA BMMA QMMA OMMA");
    add(Role::product, Pipe::tensor, "HGMMA IGMMA QGMMA BGMMA");
    add(Role::glue, Pipe::integer, "MOV CS2R PLOP3 P2R R2P");
    add(Role::glue, Pipe::none,
        "BRA BRX JMP CALL RET EXIT BSSY BSYNC BREAK BMOV WARPSYNC YIELD S2R S2UR R2UR UMOV ULDC LDCU UPLOP3");
    add(Role::load, Pipe::none, "LD LDG LDS LDL LDSM TEX TLD TLD4");
    add(Role::store, Pipe::none, "ST STG STS STL STSM STAS");
    add(Role::atomic, Pipe::none, "ATOM ATOMG ATOMS RED REDG REDAS");
    add(Role::constant, Pipe::none, "LDC");
    add(Role::shuffle, Pipe::none, "SHFL MATCH MOVM");
    add(Role::barrier, Pipe::none, "BAR UCGABAR_WAIT");
    add(Role::fence, Pipe::none, "MEMBAR");
    add(Role::copy, Pipe::none, "LDGSTS");
    add(Role::bulk_copy, Pipe::none, "UBLKCP UBLKRED UTMALDG UTMASTG UTMAREDG");
    add(Role::commit_copies, Pipe::none, "LDGDEPBAR");
    add(Role::await_copies, Pipe::none, "DEPBAR");
    return all;
  }();
  const auto found = kinds.find(opcode);
  if (found != kinds.end()) return found->second;
  // The uniform pipe works once for the whole warp.
  return {Role::compute, opcode.starts_with('U') ? Pipe::none : Pipe::integer};
}

int width_of(const sass::Instruction& listed) {
  static const std::vector<std::pair<const char*, int>> widths{{"U8", 1},  {"S8", 1},   {"U16", 2},
                                                               {"S16", 2}, {"64", 8},   {"WIDE", 8},
                                                               {"HI", 8},  {"128", 16}, {"256", 32}};
  for (const auto& [modifier, bytes] : widths) {
    if (listed.has(modifier)) return bytes;
  }
  return 4;
}

/// The number of the register that an operand is, or none.
int register_in(std::string_view operand) {
  const std::size_t at = operand.find_first_not_of(" -|~");
  int number = no_index;
  if (at != std::string_view::npos && operand[at] == 'R')
    std::from_chars(&operand[at] + 1, operand.data() + operand.size(), number);
  return number;
}

/// Even registers lie in one bank and odd ones in the other. An operand that the instruction before has
/// marked for reuse, in the same place, is not read again.
int bank_reads_of(const sass::Instruction& listed, const sass::Instruction* before) {
  const std::vector<std::string_view> own = split(listed.operands, ',');
  const std::vector<std::string_view> kept =
      before != nullptr ? split(before->operands, ',') : std::vector<std::string_view>();
  std::array<std::set<int>, 2> banks;
  for (std::size_t at = 1; at < own.size(); ++at) {
    const int number = register_in(own[at]);
    const bool is_kept = at < kept.size() && kept[at].find(".reuse") != std::string_view::npos &&
                         register_in(kept[at]) == number;
    if (number >= 0 && !is_kept) banks[number % 2].insert(number);
  }
  return static_cast<int>(std::max(banks[0].size(), banks[1].size()));
}

}  // namespace

MachineInstruction classified(const sass::Instruction& listed, const sass::Instruction* before) {
  const auto [role, pipe] = kind_of(listed.opcode());
  MachineInstruction instruction{role, pipe, listed.control, no_index, width_of(listed)};
  if (pipe == Pipe::fp32) instruction.bank_reads = bank_reads_of(listed, before);
  const bool loads_number =
      listed.opcode() == "HFMA2" && listed.operands.find("-RZ, RZ") != std::string::npos;
  if (listed.has("MOV") || loads_number) instruction.role = Role::glue;
  if (role == Role::barrier && listed.has("ARV")) instruction.role = Role::glue;
  if (listed.opcode() == "WARPGROUP" && listed.has("DEPBAR")) instruction.role = Role::await_products;
  // "DEPBAR.LE SB0, 0x1"
  if (const std::size_t number = listed.operands.find("0x");
      listed.name.find("DEPBAR") != std::string::npos && number != std::string::npos)
    instruction.groups = static_cast<int>(std::strtol(listed.operands.c_str() + number, nullptr, 16) & 63);
  return instruction;
}

}  // namespace kapbench::explain
