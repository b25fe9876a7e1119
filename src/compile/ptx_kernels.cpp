#include "compile/ptx_kernels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <regex>

#include "core/files.hpp"
#include "core/text.hpp"
#include "core/typed_text.hpp"
#include "measure/workload.hpp"

namespace kapbench::compile {
namespace {

Json field_of(const ptx::Variable& variable, const std::string& name) {
  const bool is_real = variable.type.kind == ptx::Type::Kind::real;
  const bool is_signed = variable.type.kind == ptx::Type::Kind::signed_integer;
  const std::string scalar = fmt::format("{}{}",
                                         is_real     ? "float"
                                         : is_signed ? "int"
                                                     : "uint",
                                         8 * std::min(variable.type.bytes, 8));
  Json type{{"kind", "scalar"}, {"scalar", scalar}};
  if (variable.is_array) type = {{"kind", "structure"}, {"bytes", variable.bytes}};
  return {{"name", name}, {"type", std::move(type)}, {"symbol", variable.name}};
}

std::string without_spaces(std::string text) {
  std::erase(text, ' ');
  return text;
}

}  // namespace

ptx::Module read_ptx_file(const std::filesystem::path& file) {
  try {
    return ptx::read_module(read_file(file));
  } catch (const ptx::SyntaxError& error) {
    throw CompileError(fmt::format("kapbench cannot read its PTX: {}:{}: {}", file.filename().string(),
                                   error.line, error.what()));
  }
}

Json record_of_ptx_kernel(const ptx::Module& module, const Request& request) {
  std::vector<const ptx::Function*> matches;
  std::vector<std::string> names;
  for (const ptx::Function& function : module.functions) {
    if (!function.is_kernel) continue;
    names.push_back(ptx::plain_name(function.name));
    if (request.kernel.empty() || request.kernel == function.name ||
        without_spaces(request.kernel) == without_spaces(names.back()))
      matches.push_back(&function);
  }
  const std::string file = printable(request.source.file.filename().string());
  if (names.empty()) throw BadParameter("kernel", file + " has no .entry");
  if (matches.empty())
    throw BadParameter("kernel", fmt::format("{} has no kernel {}; {}", file, typed::quote(request.kernel),
                                             typed::suggest(request.kernel, names)));
  if (matches.size() > 1) {
    names.clear();
    for (const ptx::Function* match : matches) names.push_back(match->name);
    throw BadParameter("kernel", fmt::format("say which one of {} is meant: {}", file, listed(names, "or")));
  }
  const ptx::Function& kernel = *matches.front();
  Json record{{"symbol", kernel.name},
              {"is_ptx", true},
              {"defined_at", fmt::format("{}:{}", file, kernel.line)},
              {"parameters", Json::array()},
              {"variables", Json::array()}};
  for (std::size_t at = 0; at < kernel.parameters; ++at) {
    const std::string& name = kernel.variables[at].name;
    record["parameters"].push_back(
        field_of(kernel.variables[at], name.starts_with(kernel.name + "_param_") ? "" : name));
  }
  for (const ptx::Variable& variable : module.variables) {
    const std::string plain = ptx::plain_name(variable.name);
    const std::string name = plain.substr(plain.rfind(':') + 1);
    if (variable.space != ptx::Space::shared && std::ranges::count(request.variables, name) > 0)
      record["variables"].push_back(field_of(variable, name));
  }
  return record;
}

std::string take_exports_from_ptx(const std::string& text, std::map<std::string, std::string>& symbols) {
  const std::regex pointer(R"((kapbench_(kernel|variable)_\w+) = (generic\()?([\w$]+))");
  std::string rest;
  for (const std::string_view line : typed::split(text, '\n')) {
    std::cmatch match;
    if (line.find(".global") != std::string_view::npos &&
        line.find(".u64 kapbench_") != std::string_view::npos &&
        std::regex_search(line.data(), line.data() + line.size(), match, pointer)) {
      symbols[match.str(1)] = match.str(4);
    } else {
      rest.append(line).append("\n");
    }
  }
  return rest;
}

std::map<std::string, Index> resources_in(const std::string& report, const std::string& symbol) {
  const std::size_t start = report.find("Function properties for " + symbol + "\n");
  if (symbol.empty() || start == std::string::npos) return {};
  const std::string own = report.substr(start, report.find('\n', report.find("Used ", start)) - start);
  std::map<std::string, Index> resources;
  for (const auto& [name, words] : {std::pair{"registers", "registers"},
                                    {"spill_store_bytes", "bytes spill stores"},
                                    {"spill_load_bytes", "bytes spill loads"},
                                    {"local_bytes", "bytes stack frame"},
                                    {"static_shared_bytes", "bytes smem"}}) {
    std::smatch match;
    resources[name] = std::regex_search(own, match, std::regex(std::string("(\\d+) ") + words))
                          ? std::stoll(match.str(1))
                          : 0;
  }
  return resources;
}

}  // namespace kapbench::compile
