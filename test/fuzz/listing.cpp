// Any listing is read or refused, and any code in it is tied to a kernel and gives routes through its blocks.
#include "explain/machine/requests.hpp"
#include "explain/machine/route.hpp"
#include "explain/timing/thinning.hpp"
#include "fuzz/fuzzer.hpp"

namespace kapbench::fuzz {

void test(std::string_view input) {
  static const kernel::ptx::Module module = kernel::ptx::read_module(R"(.version 8.0
    .target sm_90
    .entry k() { .reg .b32 %r<4>; .reg .pred %p;
    .shared .align 16 .b32 tile[4];
    mov.u32 %r0, %tid.x;
    LOOP: ld.shared.f32 %r1, [tile];
    fma.rn.f32 %r2, %r1, %r1, %r2;
    add.u32 %r0, %r0, 1;
    setp.lt.u32 %p, %r0, 9;
    @%p bra LOOP;
    red.shared.add.u32 [tile], 1; })");
  static const kernel::Launch launch{.grid = {1}, .block = {32}};
  try {
    explain::Program program = explain::load_program(module, module.functions[0], launch);
    const explain::MachineCode code =
        explain::read_machine_code(kernel::sass::read_kernel(input, "k"), program);
    const explain::MachineCopies copies = explain::find_copies(code, program);
    explain::note_requests(program, code, copies);
    const explain::Route route = explain::Router(program, copies).route_of({0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2});
    for (const explain::WeightedBlock& each : explain::thinned(route, 0.1, code.blocks, code.loops))
      check(each.block >= 0 && each.block < std::ssize(code.blocks) && each.weight >= 1,
            "a route has blocks");
  } catch (const kernel::sass::Unreadable&) {
    return;
  }
}

}  // namespace kapbench::fuzz
