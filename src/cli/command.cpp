#include "cli/command.hpp"

#include <iostream>

#include <utility>

namespace kapbench::cli {
namespace {

std::map<std::string, Command>& registry() {
  static std::map<std::string, Command> registered;
  return registered;
}

}  // namespace

const std::map<std::string, Command>& commands() { return registry(); }

CommandRegistration::CommandRegistration(Command command) {
  const std::string name = command.name;
  registry().emplace(name, std::move(command));
}

void print_errors(const std::vector<Diagnostic>& errors) {
  for (const Diagnostic& error : errors) {
    const std::string prefix = error.position.file.empty() ? "kapbench: " : "";
    std::cerr << prefix + to_string({error.position, "error: " + error.message}) + '\n';
  }
}

}  // namespace kapbench::cli
