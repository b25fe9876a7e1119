// Any text is read or refused, and any kernel in it runs, ends with a finding or is refused.
#include "core/arrays/scalar.hpp"
#include "explain/interpreter/interpreter.hpp"
#include "fuzz/fuzzer.hpp"
#include "kernel/cases/case_launch.hpp"

namespace kapbench::fuzz {
namespace {

struct Watcher final : explain::ExecutionObserver {
  void on_basic_block(int warp, int /*basic_block*/, explain::LaneMask /*active*/) override {
    check(warp == 0 || warp == 1, "there are two warps");
  }
  void on_request(const explain::WarpRequest& request) override {
    check(request.bytes > 0, "a request has a width");
  }
};

void run(const kernel::ptx::Module& module, const kernel::ptx::Function& function) {
  static const kernel::KernelCase asked{.grid = {2},
                                        .block = {40},
                                        .shared_bytes = 256,
                                        .args = {"a", "b"},
                                        .arrays = {{"a", {256}}, {"b", {256}}}};
  static const Field address{"", type_of(Scalar::u64)};
  static const kernel::Launch launch = kernel::match_arguments(asked, {{address, address}, {}, true});
  const explain::Program program = explain::load_program(module, function, launch);
  explain::with_precautions(program, [&](const explain::Precautions& precautions) {
    explain::GlobalMemory memory(program, precautions);
    explain::Interpreter interpreter(program, memory, {.most_instructions = 2000});
    Watcher watcher;
    const auto end =
        interpreter.run_together(0, program.clusters().count(), precautions.is_serial ? 2 : 1, watcher);
    check(end == explain::Interpreter::End::finished || !interpreter.findings().empty(),
          "a launch that does not end is a finding");
    return end;
  });
}

}  // namespace

void test(std::string_view input) {
  try {
    const kernel::ptx::Module module = kernel::ptx::read_module(input);
    for (const kernel::ptx::Function& function : module.functions) {
      if (function.is_kernel && function.parameters == 2 && function.returns == 0) run(module, function);
    }
  } catch (const kernel::ptx::SyntaxError& error) {
    check(error.line >= 1, "an error has a line");
  } catch (const explain::CannotRun&) {
    return;
  }
}

}  // namespace kapbench::fuzz
