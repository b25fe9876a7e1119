#include "kernel/sources.hpp"

#include <algorithm>

#include "core/digest.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "core/typed_text.hpp"
#include "experiment/kernel_pattern.hpp"
#include "measure/workload.hpp"

namespace kapbench::kernel {
namespace {

namespace fs = std::filesystem;

/// The header that the line includes, or empty.
std::string_view included_by(std::string_view line) {
  const std::size_t hash = line.find('#');
  if (hash == std::string_view::npos || !typed::trim(line.substr(hash + 1)).starts_with("include")) return {};
  const std::size_t start = line.find_first_of("\"<", hash);
  if (start == std::string_view::npos) return {};
  return line.substr(start + 1, line.find_first_of("\">", start + 1) - start - 1);
}

void add_with_headers(const fs::path& file, const Source& source, std::set<fs::path>& found) {
  if (!found.insert(file).second) return;
  std::vector<fs::path> folders = source.include;
  folders.push_back(file.parent_path());
  const std::string text = read_file(file);
  for (const std::string_view line : typed::split(text, '\n')) {
    const std::string_view name = included_by(line);
    for (auto folder = folders.begin(); !name.empty() && folder != folders.end(); ++folder) {
      std::error_code ignored;
      if (fs::is_regular_file(*folder / name, ignored))
        add_with_headers(fs::canonical(*folder / name), source, found);
    }
  }
}

/// Over all the folders that the experiment's cases give the file.
std::string digest_in(const Experiment& experiment, const std::string& file) {
  std::set<std::string> digests;
  for (const Grid& grid : experiment.grids) {
    if (std::ranges::count(find_axis(grid, "file")->values, Value(file)) == 0) continue;
    for (const Value& include : find_axis(grid, "include")->values) {
      for (const Value& flags : find_axis(grid, "flags")->values)
        digests.insert(digest_of(read_source(experiment, file, to_string(include), to_string(flags))));
    }
  }
  return digest(join({digests.begin(), digests.end()}));
}

void record(Experiment& experiment) {
  std::map<std::string, std::string>& sources = experiment.code.sources;
  for (const Grid& grid : experiment.grids) {
    for (const Value& value : find_axis(grid, "file")->values) {
      const std::string file = to_string(value);
      if (!sources.contains(file)) sources[file] = digest_in(experiment, file);
    }
  }
  for (const ArrayText& array : experiment.code.arrays) {
    for (const auto& [key, text] : array.keys) {
      if (key == "file" || (key == "expect" && lower_case(text).ends_with(".npy")))
        sources[text] = file_digest(fs::path(experiment.folder) / text);
    }
  }
}

void record_data_files(Experiment& experiment) {
  for (const Grid& grid : experiment.grids) {
    for (const Axis& axis : grid) {
      if (std::ranges::count(experiment.files, axis.name) == 0) continue;
      for (const Value& value : axis.values) {
        const std::string file = to_string(value);
        if (!file.empty()) experiment.code.sources[file] = file_digest(fs::path(experiment.folder) / file);
      }
    }
  }
}

}  // namespace

std::set<fs::path> own_files(const Source& source) {
  std::set<fs::path> found;
  try {
    add_with_headers(fs::weakly_canonical(source.file), source, found);
  } catch (const std::runtime_error& error) {
    throw BadParameter("file", error.what());
  }
  return found;
}

std::string digest_of(const Source& source) {
  std::multiset<std::string> digests;
  for (const fs::path& file : own_files(source)) digests.insert(file_digest(file));
  return digest(file_digest(source.file) + join({digests.begin(), digests.end()}));
}

void record_sources(std::vector<Experiment>& experiments, std::vector<Diagnostic>& errors) {
  std::vector<Experiment> readable;
  for (Experiment& experiment : experiments) {
    try {
      experiment.pattern == kernel_pattern ? record(experiment) : record_data_files(experiment);
      readable.push_back(std::move(experiment));
    } catch (const BadParameter& error) {
      errors.push_back({experiment.position_of(error.parameter()), error.parameter() + ": " + error.what()});
    }
  }
  experiments = std::move(readable);
}

bool was_edited(const Experiment& experiment, const std::string& file) {
  return digest_in(experiment, file) != experiment.code.sources.at(file);
}

}  // namespace kapbench::kernel
