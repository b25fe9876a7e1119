#include "explain/patch/source/unified_diff.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <utility>

namespace kapbench::explain::patch {
namespace {

namespace fs = std::filesystem;
using Lines = std::vector<std::string>;

constexpr Index context_lines = 3;

/// Each keeps its line break.
Lines lines_in(std::string_view text) {
  Lines lines;
  while (!text.empty())
    text.remove_prefix(lines.emplace_back(text.substr(0, std::min(text.find('\n'), text.size()) + 1)).size());
  return lines;
}

/// What takes the place of the lines from `first` to before `end`.
struct ChangedLines {
  Index first;
  Index end;
  Lines lines;
};

/// Takes edits of adjacent lines from the front, and leaves out the lines that stay as they are.
ChangedLines take_change(std::span<const TextEdit>& edits, const std::string& text, const Lines& old) {
  const std::size_t start = edits[0].begin == 0 ? 0 : text.rfind('\n', edits[0].begin - 1) + 1;
  std::string changed;
  std::size_t done = start;
  for (; !edits.empty() && edits[0].begin <= text.find('\n', done); edits = edits.subspan(1)) {
    changed += text.substr(done, edits[0].begin - done) + edits[0].text;
    done = edits[0].end;
  }
  const std::size_t stop = std::min(text.find('\n', done), text.size() - 1) + 1;
  const Index first = std::count(text.data(), text.data() + start, '\n');
  ChangedLines change{first, first + std::ssize(lines_in(text.substr(start, stop - start))),
                      lines_in(changed + text.substr(done, stop - done))};
  for (; change.end > first && !change.lines.empty() && change.lines.back() == old[change.end - 1];
       --change.end)
    change.lines.pop_back();
  return change;
}

std::string marked(char sign, const std::string& line) {
  return sign + line + (line.ends_with('\n') ? "" : "\n\\ No newline at end of file\n");
}

/// `growth` is the number of lines that earlier hunks have added.
std::string hunk_of(std::span<const ChangedLines> changes, const Lines& old, Index& growth) {
  const Index first = std::max<Index>(0, changes.front().first - context_lines);
  const Index end = std::min(std::ssize(old), changes.back().end + context_lines);
  const Index new_first = first + growth;
  std::string body;
  std::string added;  // adjacent changes show all their old lines first
  Index at = first;
  const auto keep_until = [&](Index line) {
    if (at < line) body += std::exchange(added, {});
    while (at < line) body += marked(' ', old[at++]);
  };
  for (const ChangedLines& change : changes) {
    keep_until(change.first);
    while (at < change.end) body += marked('-', old[at++]);
    for (const std::string& line : change.lines) added += marked('+', line);
    growth += std::ssize(change.lines) - (change.end - change.first);
  }
  keep_until(end);
  return fmt::format("@@ -{},{} +{},{} @@\n{}{}", first + 1, end - first, new_first + 1,
                     end + growth - new_first, body, added);
}

/// As git writes it: in C's quotes if need be, and with a tab to end a name that has spaces.
std::string name_in_header(const std::string& name) {
  std::string escaped;
  for (const unsigned char letter : name) {
    const bool is_plain = letter >= ' ' && letter != '"' && letter != '\\' && letter != 0x7f;
    escaped += is_plain ? std::string(1, static_cast<char>(letter)) : fmt::format("\\{:03o}", letter);
  }
  if (escaped != name) return '"' + escaped + '"';
  return name.find(' ') != std::string::npos ? name + '\t' : name;
}

/// A patch is not applied through a link.
fs::path real_file(const fs::path& file) { return fs::weakly_canonical(file); }

// With git's own header, `git apply` would look for the file at the top of a repository.
std::string diff_of_file(const std::string& name, const std::string& text, std::span<const TextEdit> edits) {
  const Lines old = lines_in(text);
  std::vector<ChangedLines> changes;
  while (!edits.empty()) changes.push_back(take_change(edits, text, old));
  std::string diff =
      fmt::format("--- {}\n+++ {}\n", name_in_header("a/" + name), name_in_header("b/" + name));
  Index growth = 0;
  for (auto first = changes.begin(), end = first; first != changes.end(); first = end) {
    for (++end; end != changes.end() && end->first - end[-1].end <= 2 * context_lines;) ++end;
    diff += hunk_of({first, end}, old, growth);
  }
  return diff;
}

}  // namespace

std::string unified_diff(const FileTexts& texts, TextEdits edits, const fs::path& folder) {
  std::ranges::sort(edits);
  std::string diff;
  for (auto first = edits.begin(), end = first; first != edits.end(); first = end) {
    while (end != edits.end() && end->file == first->file) ++end;
    diff +=
        diff_of_file(real_file(first->file).lexically_relative(folder), texts.at(first->file), {first, end});
  }
  return diff;
}

fs::path folder_holding(const TextEdits& edits, fs::path folder) {
  for (const TextEdit& edit : edits) {
    while (*real_file(edit.file).lexically_relative(folder).begin() == "..") folder = folder.parent_path();
  }
  return folder;
}

}  // namespace kapbench::explain::patch
