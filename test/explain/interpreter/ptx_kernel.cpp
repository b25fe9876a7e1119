#include "explain/interpreter/ptx_kernel.hpp"

#include <cstring>

#include "core/arrays/scalar.hpp"

namespace kapbench::explain::test {
namespace {

constexpr const char* kernel_start = R"(
.visible .entry k(.param .u64 in, .param .u64 out) {
  .reg .b32 %t, %i, %r<16>;
  .reg .b64 %in, %out, %from, %to, %rd<8>;
  .reg .pred %p<4>;
  .shared .align 16 .b32 tile[1024];
  ld.param.u64 %in, [in];
  ld.param.u64 %out, [out];
  mov.u32 %t, %tid.x;
  mov.u32 %r0, %ctaid.x;
  mov.u32 %r1, %ntid.x;
  mad.lo.u32 %i, %r0, %r1, %t;
  mul.wide.u32 %rd0, %i, 4;
  add.u64 %from, %in, %rd0;
  add.u64 %to, %out, %rd0;
)";
constexpr int ops_before_body = 9;

kernel::Launch launch_of(const KernelSetup& setup) {
  const auto array = [&](const char* name, const char* values) {
    return kernel::Buffer(name, {type_of(Scalar::u32), {setup.words}},
                          kernel::from_formula(Formula(values, for_elements({}))));
  };
  return {.grid = setup.grid,
          .block = setup.block,
          .cluster = setup.cluster,
          .shared_bytes = setup.shared_bytes,
          .arguments = {kernel::Argument::pointer_to(0), kernel::Argument::pointer_to(1)},
          .buffers = {array("in", "i"), array("out", "0")}};
}

struct StoreRecorder final : ExecutionObserver {
  void on_basic_block(int /*warp*/, int /*basic_block*/, LaneMask /*active*/) override {}
  void on_request(const WarpRequest& request) override {
    if (request.writes && request.space == ptx::Space::global) stores.push_back(request.active);
  }

  std::vector<LaneMask> stores;
};

}  // namespace

PtxKernel::PtxKernel(const std::string& body, const KernelSetup& setup)
    : module_(ptx::read_module(".version 8.0\n.target sm_90\n.address_size 64\n" + setup.declarations +
                               kernel_start + body + "\n}\n")),
      launch_(launch_of(setup)),
      program_(load_program(module_, *module_.find("k"), launch_)) {
  for (BasicBlock& basic_block : program_.basic_blocks) {
    if (basic_block.counted) basic_block.counted->unrolling = setup.unrolling;
  }
}

int PtxKernel::op(const std::string& start) const {
  for (int at = ops_before_body; at < std::ssize(program_.ops); ++at) {
    const bool is_last =
        at + 1 == std::ssize(program_.ops) || program_.ops[at + 1].origin != program_.ops[at].origin;
    if (is_last && program_.instruction_of(at).name().starts_with(start)) return at;
  }
  throw std::logic_error("the kernel has no " + start);
}

Outcome run(const std::string& body, const KernelSetup& setup, const InterpreterSettings& settings) {
  const PtxKernel kernel(body, setup);
  const Program& program = kernel.program();
  return with_precautions(program, [&](const Precautions& precautions) {
    GlobalMemory memory(program, precautions);
    Interpreter interpreter(program, memory, settings);
    StoreRecorder recorder;
    const Interpreter::End end = interpreter.run_together(
        0, program.clusters().count(), precautions.is_serial ? setup.resident : 1, recorder);
    Words out(std::min(setup.words, setup.read_back));
    Index work = 0;
    std::memcpy(out.data(), memory.reach(1, 0, 4 * std::ssize(out), work), 4 * out.size());
    return Outcome{end == Interpreter::End::finished, out, interpreter.findings(), recorder.stores};
  });
}

Words words_of(std::uint32_t count, const std::function<std::uint32_t(std::uint32_t)>& word) {
  Words words;
  for (std::uint32_t at = 0; at < count; ++at) words.push_back(word(at));
  return words;
}

}  // namespace kapbench::explain::test
