// Any text is read or refused, and any kernel in it runs, ends with a finding or is refused.
#include "fuzz/fuzzer.hpp"
#include "interpret/machine.hpp"
#include "kernel/scalar.hpp"

namespace kapbench::fuzz {
namespace {

struct Watcher final : interpret::Observer {
  void on_stretch(int warp, int /*stretch*/) override {
    check(warp == 0 || warp == 1, "there are two warps");
  }
  void on_request(const interpret::Request& request) override {
    check(request.bytes > 0, "a request has a width");
  }
};

void run(const ptx::Module& module, const ptx::Function& function) {
  static const kernel::KernelCase asked{.grid = {2},
                                        .block = {40},
                                        .shared_bytes = 256,
                                        .args = {"a", "b"},
                                        .arrays = {{"a", {256}}, {"b", {256}}}};
  static const kernel::Field address{"", kernel::type_of(kernel::Scalar::u64)};
  static const kernel::Launch launch = kernel::match_arguments(asked, {{address, address}, {}, true});
  const interpret::Program program = interpret::load_program(module, function, launch);
  const auto attempt = [&](const interpret::Needs& needs) {
    interpret::Machine machine(program, needs, {.most_instructions = 2000, .most_bytes = 4 * mib});
    Watcher watcher;
    const bool ends = machine.run_block(1, watcher, true);
    check(ends || !machine.findings().empty(), "a block that does not end is a finding");
    return ends;
  };
  attempt(interpret::Needs::everything(program));
  interpret::with_all_needs(program, attempt);
}

}  // namespace

void test(std::string_view input) {
  try {
    const ptx::Module module = ptx::read_module(input);
    for (const ptx::Function& function : module.functions) {
      if (function.is_kernel && function.parameters == 2 && function.returns == 0) run(module, function);
    }
  } catch (const ptx::SyntaxError& error) {
    check(error.line >= 1, "an error has a line");
  } catch (const interpret::CannotRun&) {
    return;
  }
}

}  // namespace kapbench::fuzz
