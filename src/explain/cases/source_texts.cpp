#include "explain/cases/source_texts.hpp"

#include <fstream>

#include "core/text.hpp"

namespace kapbench::explain {

const std::vector<std::string>& SourceTexts::lines_of(const std::string& path) {
  const auto [entry, is_new] = files_.try_emplace(path);
  std::error_code ignored;
  if (!is_new || !std::filesystem::is_regular_file(path, ignored)) return entry->second;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.ends_with('\r')) line.pop_back();
    entry->second.push_back(line.starts_with("\xef\xbb\xbf") ? line.substr(3) : line);
  }
  return entry->second;
}

std::string SourceTexts::text_of(const SourceLine& place) {
  const std::vector<std::string>& lines = lines_of(place.path);
  return place.line >= 1 && place.line <= std::ssize(lines) ? std::string(trim(lines[place.line - 1])) : "";
}

const Waivers& SourceTexts::waivers_in(const std::string& path) {
  const auto [entry, is_new] = waivers_.try_emplace(path);
  if (is_new) entry->second = find_waivers(lines_of(path));
  return entry->second;
}

std::optional<Waiver> SourceTexts::waiver_at(const SourceLine& place) {
  const std::map<int, Waiver>& valid = waivers_in(place.path).valid;
  return valid.contains(place.line) ? std::optional(valid.at(place.line)) : std::nullopt;
}

}  // namespace kapbench::explain
