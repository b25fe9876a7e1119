#include "device/backends.hpp"

#include <optional>

#include "run/resolve.hpp"

namespace kapbench {
namespace {

std::optional<Runtime> runtime;

/// Kokkos must end before static objects do.
class EndRuntime : public testing::Environment {
  void TearDown() override { runtime.reset(); }
};

const testing::Environment* const end_runtime = testing::AddGlobalTestEnvironment(new EndRuntime);

}  // namespace

Backend& OnEachBackend::backend() {
  if (!runtime) runtime.emplace();
  return runtime->backend(GetParam());
}

std::unique_ptr<Workload> OnEachBackend::workload(const std::string& pattern, const Params& given) {
  const PatternDeclaration& declaration = find_pattern(pattern_catalog(), pattern);
  std::unique_ptr<Workload> made =
      first_variant(backend(), declaration, with_defaults(declaration, given), pattern).workload;
  made->prepare();
  return made;
}

Verification OnEachBackend::run_once(Workload& workload) {
  workload.allocate();
  workload.reset();
  workload.launch();
  return workload.verify();
}

INSTANTIATE_TEST_SUITE_P(Device, OnEachBackend, testing::ValuesIn(compiled_backends()),
                         [](const auto& backend) { return backend.param; });

}  // namespace kapbench
