#include "explain/patch/source/syntax.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <stdexcept>

#include "core/installation.hpp"
#include "core/text.hpp"
#include "explain/patch/source/parser_module.hpp"

namespace kapbench::explain::patch {
namespace {

/// What lies deeper is left out, and counts as not understood. So no walk of a tree exhausts the stack.
constexpr int deepest_node = 400;

struct Parser {
  Parser() {
    if (!std::filesystem::exists(shared_files() / "kapbench-parser.so")) {
      lack =
          "this kapbench was built without tree-sitter and its grammar of CUDA, which scripts/quickstart "
          "gets";
      return;
    }
    parse = reinterpret_cast<decltype(parse)>(load("kapbench-parser.so", "kapbench_parse"));
    const auto language =
        reinterpret_cast<const void* (*)()>(load("tree-sitter-cuda.so", "tree_sitter_cuda"));
    if (!lack.empty()) return;
    grammar = language();
    if (!parse(
            grammar, "", 0, [](void*, const ParsedNode&) {}, nullptr))
      lack = "this kapbench's tree-sitter cannot use its grammar of CUDA";
  }

  /// The grammar's makers ship it with a binding for Python, whose functions lazy loading never looks for.
  void* load(const char* file, const char* symbol) {
    void* const library = ::dlopen((shared_files() / file).c_str(), RTLD_LAZY);
    void* const found = library != nullptr ? ::dlsym(library, symbol) : nullptr;
    if (found == nullptr) lack = "the parser does not load: " + printable(::dlerror());
    return found;
  }

  decltype(&kapbench_parse) parse = nullptr;
  const void* grammar = nullptr;
  std::string lack;
};

const Parser& loaded_parser() {
  static const Parser parser;
  return parser;
}

/// The grammar takes no directive between a statement's head and a body without braces.
void blank_pragmas_after_heads(std::string& text) {
  bool follows_head = false;
  for (std::size_t at = 0, end = 0; at < text.size(); at = end + 1) {
    end = std::min(text.find('\n', at), text.size());
    const std::string_view line = std::string_view(text).substr(at, end - at);
    const std::string_view code = trim(line.substr(0, std::min(line.find("//"), line.find('\r'))));
    if (code.starts_with('#')) {
      const bool is_whole = !code.ends_with('\\') && code.find("/*") == std::string_view::npos;
      follows_head &= is_whole && trim(code.substr(1)).starts_with("pragma");
      if (follows_head) text.replace(at, end - at, end - at, ' ');
    } else if (!code.empty()) {
      follows_head = code.ends_with(')') || code.ends_with("else");
    }
  }
}

/// Respells what the grammar lacks, and leaves every byte in its place.
std::string for_the_grammar(std::string text) {
  text = replace_all(std::move(text), "__align__", "alignas  ");
  if (text.starts_with("\xef\xbb\xbf")) text.replace(0, 3, 3, ' ');
  constexpr std::string_view pragma = "_Pragma(\"";
  for (std::size_t at = text.find(pragma); at != std::string::npos; at = text.find(pragma, at + 1)) {
    const std::size_t end = text.find("\")", at);
    if (end < text.find('\n', at)) text.replace(at, end + 2 - at, end + 2 - at, ' ');
  }
  blank_pragmas_after_heads(text);
  return text;
}

struct TreeBuilder {
  void add(const ParsedNode& parsed) {
    if (parsed.depth > deepest_node) {
      for (Node* ancestor : open) ancestor->has_error = true;
      return;
    }
    if (std::string_view(parsed.type) == "comment") return;
    open.resize(parsed.depth);
    Node& node =
        nodes.emplace_back(Node{parsed.type, parsed.field != nullptr ? parsed.field : "", parsed.begin,
                                parsed.end, parsed.line, parsed.is_named, parsed.has_error, &file});
    if (!open.empty()) {
      node.parent = open.back();
      open.back()->children.push_back(&node);
    }
    open.push_back(&node);
  }

  const SourceFile& file;
  std::deque<Node>& nodes;
  std::vector<Node*> open = {};
};

void add_subtree(const Node& node, Nodes& found) {
  found.push_back(&node);
  for (const Node* child : node.children) add_subtree(*child, found);
}

const Node* first_with(const Nodes& nodes, std::string_view Node::*property, std::string_view wanted) {
  const auto found = std::ranges::find(nodes, wanted, property);
  return found != nodes.end() ? *found : nullptr;
}

}  // namespace

std::string Node::text() const { return file->text().substr(begin, end - begin); }

bool Node::contains(const Node& other) const {
  return file == other.file && begin <= other.begin && other.end <= end;
}

const Node* Node::child(std::string_view wanted_field) const {
  return first_with(children, &Node::field, wanted_field);
}

const Node* Node::child_of_type(std::string_view wanted) const {
  return first_with(children, &Node::type, wanted);
}

const Node* Node::enclosing(std::string_view wanted) const {
  const Node* ancestor = parent;
  while (ancestor != nullptr && !ancestor->is(wanted)) ancestor = ancestor->parent;
  return ancestor;
}

Nodes Node::parts() const {
  Nodes named = children;
  std::erase_if(named, [](const Node* each) { return !each->is_named; });
  return named;
}

Nodes Node::subtree() const {
  Nodes found;
  add_subtree(*this, found);
  return found;
}

Nodes Node::all(std::string_view wanted) const {
  Nodes found = subtree();
  std::erase_if(found, [&](const Node* each) { return !each->is(wanted); });
  return found;
}

Nodes Node::names(std::string_view word) const {
  Nodes found = subtree();
  std::erase_if(found, [&](const Node* each) { return !each->is_name() || each->text() != word; });
  return found;
}

SourceFile::SourceFile(std::filesystem::path path, std::string text)
    : path_(std::move(path)), text_(std::move(text)) {
  const Parser& parser = loaded_parser();
  if (!parser.lack.empty()) throw std::runtime_error(parser.lack);
  const std::string respelled = for_the_grammar(text_);
  TreeBuilder builder{*this, nodes_};
  parser.parse(
      parser.grammar, respelled.data(), static_cast<std::uint32_t>(respelled.size()),
      [](void* context, const ParsedNode& node) { static_cast<TreeBuilder*>(context)->add(node); }, &builder);
}

const std::string& why_no_parser() { return loaded_parser().lack; }

}  // namespace kapbench::explain::patch
