#include "kernel/sass/listing.hpp"

#include <charconv>
#include <cstdint>
#include <map>

#include "core/text.hpp"

namespace kapbench::kernel::sass {
namespace {

/// What stands between the first `open` and the next `close`, or nothing.
std::string_view between(std::string_view text, std::string_view open, char close) {
  const std::size_t start = text.find(open);
  if (start == std::string_view::npos) return {};
  text.remove_prefix(start + open.size());
  return text.substr(0, text.find(close));
}

template <class Number>
Number number_in(std::string_view text, int base) {
  Number number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number, base);
  return number;
}

std::string_view take_word(std::string_view& text) {
  const std::string_view word = text.substr(0, text.find(' '));
  text = trim(text.substr(word.size()));
  return word;
}

Control control_in(std::uint64_t high_half) {
  const auto field = [&](unsigned first, unsigned bits) {
    return static_cast<int>(high_half >> first & ((1U << bits) - 1));
  };
  const auto scoreboard = [&](unsigned first) {
    return field(first, 3) < Control::scoreboards ? field(first, 3) : Control::none;
  };
  return {field(41, 4), scoreboard(46), scoreboard(49), static_cast<unsigned>(field(52, 6))};
}

class ListingReader {
 public:
  explicit ListingReader(std::string_view listing) : listing_(listing) {}

  Code read(const std::string& symbol) && {
    add_section(symbol);
    if (code_.empty()) throw Unreadable("nvdisasm's listing lacks the kernel");
    // Code that is linked has each function in a section of its own.
    for (std::size_t at = 0; at < code_.size(); ++at) {
      const std::string label(between(code_[at].operands, "`(", ')'));
      if (label.empty()) continue;
      if (!labels_.contains(label)) add_section(label);
      code_[at].target = labels_.at(label);
    }
    for (Instruction& each : code_) {
      if (each.target >= std::ssize(code_)) each.target = -1;
    }
    if (halves_ != code_.size()) throw Unreadable("only the machine code of sm_70 and later is read");
    return std::move(code_);
  }

 private:
  void add_section(const std::string& symbol) {
    const std::string_view text = section_of(symbol);
    labels_[symbol] = text.empty() ? -1 : static_cast<int>(code_.size());
    int ptx_line = 0;
    for (const std::string_view whole : split(text, '\n')) {
      const std::string_view line = trim(whole);
      if (line.starts_with("//##")) {
        ptx_line = number_in<int>(between(line, ", line ", ' '), 10);
      } else if (line.starts_with("/* 0x") && !code_.empty()) {
        code_.back().control = control_in(number_in<std::uint64_t>(line.substr(5), 16));
        ++halves_;
      } else if (line.starts_with("/*")) {
        add_instruction(trim(between(line, "*/", ';')), ptx_line);
      } else if (line.ends_with(':')) {
        labels_[std::string(line.substr(0, line.size() - 1))] = static_cast<int>(code_.size());
      }
    }
  }

  std::string_view section_of(const std::string& symbol) const {
    const std::size_t start = listing_.find("\n.text." + symbol + ":");
    if (start == std::string_view::npos) return {};
    return listing_.substr(start, listing_.find("\n//--", start) - start);
  }

  void add_instruction(std::string_view text, int ptx_line) {
    const bool is_guarded = text.starts_with('@');
    if (is_guarded) take_word(text);
    const std::string_view name = take_word(text);
    code_.push_back({std::string(name), std::string(text), is_guarded, -1, ptx_line});
  }

  std::string_view listing_;
  Code code_;
  std::size_t halves_ = 0;
  std::map<std::string, int> labels_;
};

}  // namespace

bool Instruction::has(std::string_view modifier) const {
  for (std::size_t at = name.find(modifier, 1); at != std::string::npos; at = name.find(modifier, at + 1)) {
    const std::size_t end = at + modifier.size();
    if (name[at - 1] == '.' && (end == name.size() || name[end] == '.')) return true;
  }
  return false;
}

Code read_kernel(std::string_view listing, const std::string& symbol) {
  return ListingReader(listing).read(symbol);
}

}  // namespace kapbench::kernel::sass
