#include <tree_sitter/api.h>

#include <memory>

#include "explain/patch/source/parser_module.hpp"

namespace kapbench::explain::patch {
namespace {

ParsedNode node_at(const TSTreeCursor& cursor, int depth) {
  const TSNode node = ts_tree_cursor_current_node(&cursor);
  return {ts_node_type(node),
          ts_tree_cursor_current_field_name(&cursor),
          ts_node_start_byte(node),
          ts_node_end_byte(node),
          static_cast<int>(ts_node_start_point(node).row) + 1,
          depth,
          ts_node_is_named(node),
          ts_node_has_error(node)};
}

/// Returns false after the last node.
bool advance(TSTreeCursor& cursor, int& depth) {
  if (ts_tree_cursor_goto_first_child(&cursor)) {
    ++depth;
    return true;
  }
  for (; !ts_tree_cursor_goto_next_sibling(&cursor); --depth) {
    if (!ts_tree_cursor_goto_parent(&cursor)) return false;
  }
  return true;
}

}  // namespace

bool kapbench_parse(const void* grammar, const char* text, std::uint32_t length,
                    void (*visit)(void* context, const ParsedNode& node), void* context) {
  const std::unique_ptr<TSParser, void (*)(TSParser*)> parser(ts_parser_new(), ts_parser_delete);
  if (!ts_parser_set_language(parser.get(), static_cast<const TSLanguage*>(grammar))) return false;
  const std::unique_ptr<TSTree, void (*)(TSTree*)> tree(
      ts_parser_parse_string(parser.get(), nullptr, text, length), ts_tree_delete);
  TSTreeCursor cursor = ts_tree_cursor_new(ts_tree_root_node(tree.get()));
  const std::unique_ptr<TSTreeCursor, void (*)(TSTreeCursor*)> owner(&cursor, ts_tree_cursor_delete);
  int depth = 0;
  do {
    visit(context, node_at(cursor, depth));
  } while (advance(cursor, depth));
  return true;
}

}  // namespace kapbench::explain::patch
