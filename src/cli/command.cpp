#include "cli/command.hpp"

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

}  // namespace kapbench::cli
