#include "experiment/schema.hpp"

#include <iostream>

#include "backends/runtime.hpp"
#include "cli/command.hpp"

namespace kapbench::cli {
namespace {

ExitStatus schema(const Arguments& /*arguments*/) {
  std::cout << experiment_schema(pattern_catalog());
  return done;
}

const CommandRegistration schema_registration({
    .name = "schema",
    .summary = "Print the JSON Schema with which editors complete and check experiment files",
    .examples = {"kapbench schema > schema.json"},
    .options = {},
    .run = schema,
});

}  // namespace
}  // namespace kapbench::cli
