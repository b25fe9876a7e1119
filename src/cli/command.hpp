#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "core/diagnostic.hpp"

namespace kapbench::cli {

enum ExitStatus : int {
  done = 0,
  failed = 1,     ///< a case or a required claim failed, or compare found a regression
  bad_input = 2,  ///< nothing ran
  partial = 3,    ///< stopped by a signal or the time limit; `--resume` goes on
  cannot_write = 4
};

enum class Arity { flag, one, many };

/// "--name" is an option, any other name a positional argument.
struct Option {
  std::string name;
  std::string help;
  Arity arity = Arity::one;
  std::string placeholder = {};  ///< the value's name in the help
  bool required = false;
  std::vector<std::string> choices = {};  ///< if any, the only values, in any letter case
};

/// What was typed, by option name.
class Arguments {
 public:
  explicit Arguments(std::map<std::string, std::vector<std::string>> given) : given_(std::move(given)) {}

  bool has(const std::string& name) const { return given_.contains(name); }
  std::string value(const std::string& name, const std::string& absent = {}) const {
    return has(name) ? given_.at(name).back() : absent;
  }
  std::vector<std::string> values(const std::string& name) const {
    return has(name) ? given_.at(name) : std::vector<std::string>{};
  }

 private:
  std::map<std::string, std::vector<std::string>> given_;
};

/// A command as data, so that help and completion share it and only one file compiles CLI11.
struct Command {
  std::string name;
  std::string summary;
  std::vector<std::string> examples;
  std::vector<Option> options;
  /// May throw InputError or OutputError.
  std::function<ExitStatus(const Arguments&)> run;
};

void print_errors(const std::vector<Diagnostic>& errors);

/// All commands, by name.
const std::map<std::string, Command>& commands();

/// A command's file defines one of these.
struct CommandRegistration {
  explicit CommandRegistration(Command command);
};

}  // namespace kapbench::cli
