#include "results/terminal.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>
#include <ostream>
#include <sstream>

#include "core/text.hpp"

namespace kapbench {
namespace {

constexpr std::size_t usual_width = 100;
constexpr std::size_t narrowest = 60;
constexpr std::size_t indent = 2;
constexpr std::size_t gutter = 2;
constexpr std::size_t tag_width = 9;

/// In a terminal's cells. fmt knows the width of each character, and shows it by how much it pads.
std::size_t display_width(const std::string& text) {
  return 2 * text.size() - fmt::formatted_size("{:<{}}", text, text.size());
}

std::string spaces(std::size_t count) { return std::string(count, ' '); }

std::vector<std::size_t> column_widths(const Table& table, const std::vector<std::size_t>& used) {
  std::vector<std::size_t> widths;
  for (const std::size_t column : used) {
    std::size_t width = display_width(printable(table.columns[column].heading));
    for (const Table::Row& row : table.rows) {
      if (column < row.cells.size())
        width = std::max(width, display_width(printable(row.cells[column].text)));
    }
    widths.push_back(width);
  }
  return widths;
}

}  // namespace

TerminalStyle terminal_style(int descriptor) {
  if (::isatty(descriptor) == 0) return {};
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return std::string(value != nullptr ? value : "");
  };
  winsize size{};
  const bool has_size = ::ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
  return {variable("NO_COLOR").empty() && variable("TERM") != "dumb", has_size ? size.ws_col : 80};
}

Terminal::Terminal(std::ostream& out, const TerminalStyle& style)
    : out_(out),
      colour_(style.colour),
      width_(style.columns > 0 ? std::max(narrowest, static_cast<std::size_t>(style.columns)) : usual_width) {
}

std::string Terminal::painted(const std::string& text, Tone tone) const {
  constexpr std::array codes{"0", "1", "2", "1;32", "1;31", "1;33"};
  if (!colour_ || tone == Tone::plain || text.empty()) return text;
  return fmt::format("\x1b[{}m{}\x1b[0m", codes.at(static_cast<std::size_t>(tone)), text);
}

void Terminal::write_line(std::string line) {
  line.erase(line.find_last_not_of(' ') + 1);
  out_ << (wants_gap_ ? "\n" : "") << line << '\n';
  wants_gap_ = false;
  has_written_ = true;
}

void Terminal::write_wrapped(std::string start, std::size_t column, std::size_t margin, const Text& text) {
  std::istringstream words(text.text);
  std::string line;
  for (std::string word; words >> word;) {
    word = printable(word);
    if (!line.empty() &&
        column + display_width(line) + 1 + display_width(word) > std::min(width_, usual_width)) {
      write_line(start + painted(line, text.tone));
      line.clear();
      start = spaces(margin);
      column = margin;
    }
    line += (line.empty() ? "" : " ") + word;
  }
  write_line(start + painted(line, text.tone));
}

void Terminal::title(const std::string& text) {
  gap();
  write_wrapped({}, 0, 0, {text, Tone::strong});
  write_line(std::string(std::min({display_width(printable(text)), width_, usual_width}), '='));
}

void Terminal::heading(const std::string& name, const std::string& subject) {
  gap();
  write_wrapped({}, 0, indent, {subject.empty() ? name : name + ": " + subject, Tone::strong});
}

void Terminal::paragraph(const Text& text) { write_wrapped(spaces(indent), indent, indent, text); }

void Terminal::item(const Text& tag, const Text& text) {
  const std::string shown = printable(tag.text);
  const std::size_t width = display_width(shown);
  const std::size_t padding = std::max(width, tag_width) - width + gutter;
  write_wrapped(spaces(indent) + painted(shown, tag.tone) + spaces(padding), indent + width + padding,
                indent + tag_width + gutter, text);
}

bool Terminal::fits(const Table& table) const {
  const std::vector<std::size_t> widths = column_widths(table, table.used_columns());
  return std::accumulate(widths.begin(), widths.end(), indent + gutter * widths.size()) <= width_ + gutter;
}

void Terminal::table(const Table& table) {
  const std::vector<std::size_t> used = table.used_columns();
  const std::vector<std::size_t> widths = column_widths(table, used);
  const auto write_row = [&](const Table::Row& row) {
    std::string line = spaces(indent);
    std::size_t column = indent;
    for (std::size_t at = 0; at < used.size() && used[at] < row.cells.size(); ++at) {
      const Text& cell = row.cells[used[at]];
      const std::string text = printable(cell.text);
      const std::string padding = spaces(widths[at] - display_width(text));
      line += table.columns[used[at]].numeric ? padding + painted(text, cell.tone)
                                              : painted(text, cell.tone) + padding;
      line += spaces(gutter);
      column += widths[at] + gutter;
    }
    write_wrapped(line, column, std::min(column, width_ / 2), row.remark);
  };
  Table::Row headings;
  for (const Table::Column& column : table.columns) headings.cells.push_back({column.heading, Tone::faint});
  if (!used.empty()) write_row(headings);
  for (const Table::Row& row : table.rows) write_row(row);
}

}  // namespace kapbench
