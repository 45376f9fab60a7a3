#include "engine/io/dot.h"

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/graph/searches.h"
#include "engine/graph/traversal.h"
#include "engine/ops/traits.h"

namespace graft {
namespace {

/// For the inside of a quoted label, where Graphviz reads escapes and HTML entities.
std::string dot_text(std::string_view text) {
  std::string escaped;
  for (const char letter : printable(text)) {
    if (letter == '"' || letter == '\\') escaped += '\\';
    escaped += letter;
    if (letter == '&') escaped += "amp;";
  }
  return escaped;
}

std::string dot_node(const Node& node, bool is_center, bool has_hidden_neighbours) {
  std::string detail = node.op->name;
  std::string_view fill = "white";
  if (const Constant* constant = constant_of(node)) {
    detail += " " + describe_type(constant->dtype(), constant->dims());
    fill = "#eeeeee";
  } else if (node.op->has(Trait::placeholder) || node.op->has(Trait::variable)) {
    detail += " " + describe_type(node.attr("dtype").dtype(), node.attr("shape").shape());
    fill = node.op->has(Trait::variable) ? "#e2f0d9" : "#dbe9f6";
  }
  return fmt::format("  \"{0}\" [label=\"{0}\\n{1}\", fillcolor=\"{2}\"{3}];\n", dot_text(node.name),
                     dot_text(detail), is_center ? "#ffe699" : fill,
                     has_hidden_neighbours ? ", peripheries=2" : "");
}

std::string dot_edges_into(const Graph& graph, NodeId id, const std::vector<bool>& shown) {
  std::string text;
  const auto add_edge = [&](NodeId from, std::string_view style) {
    if (!shown[from]) return;
    text +=
        fmt::format("  \"{}\" -> \"{}\"{};\n", dot_text(graph.name(from)), dot_text(graph.name(id)), style);
  };
  for (const Port input : graph.inputs(id)) {
    add_edge(input.node, input.index == 0 ? "" : fmt::format(" [label=\":{}\"]", input.index));
  }
  for (const NodeId control : graph.control_inputs(id)) add_edge(control, " [style=dashed]");
  return text;
}

std::string dot_of(const Graph& graph, const std::vector<bool>& shown, NodeId center) {
  std::string text =
      "digraph model {\n  node [shape=box, style=\"rounded,filled\", fontname=\"Helvetica\", fontsize=10];\n";
  for (const NodeId id : topological_order(graph)) {
    if (!shown[id]) continue;
    bool hides = false;
    const auto look_at = [&](NodeId neighbour) { hides = hides || !shown[neighbour]; };
    for_each_predecessor(graph, id, look_at);
    for_each_successor(graph, id, look_at);
    text += dot_node(graph.node(id), id == center, hides) + dot_edges_into(graph, id, shown);
  }
  return text + "}\n";
}

}  // namespace

std::string to_dot(const Graph& graph) { return dot_of(graph, std::vector(graph.id_limit(), true), no_node); }

std::string to_dot(const Graph& graph, NodeId center, int64_t depth) {
  return dot_of(graph, neighbourhood(graph, center, depth), center);
}

}  // namespace graft
