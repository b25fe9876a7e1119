#pragma once

#include "explain/advice/source_map.hpp"
#include "explain/cases/waivers.hpp"

namespace kapbench::explain {

/// The lines of source files, each read once. A file that cannot be read has none.
class SourceTexts {
 public:
  const std::vector<std::string>& lines_of(const std::string& path);
  /// The line without the space around it.
  std::string text_of(const SourceLine& place);

  const Waivers& waivers_in(const std::string& path);
  std::optional<Waiver> waiver_at(const SourceLine& place);

 private:
  std::map<std::string, std::vector<std::string>> files_;
  std::map<std::string, Waivers> waivers_;
};

}  // namespace kapbench::explain
