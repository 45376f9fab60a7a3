#include "engine/graph/resources.h"

#include <set>
#include <unordered_map>

#include "engine/graph/searches.h"
#include "engine/ops/traits.h"

namespace graft {
namespace {

/// Empty also where a generic function leaves the text to its caller.
std::string text_attr(const Node& node, std::string_view name) {
  const AttrValue* value = node.find_attr(name);
  return value != nullptr && value->kind() == AttrValue::Kind::text ? value->text() : "";
}

template <typename Saved>
void share_among_aliases(const Graph& graph, std::map<std::string, Saved>& saved) {
  if (saved.empty()) return;
  std::unordered_map<std::string, std::vector<NodeId>> lacking;
  for (const NodeId id : graph.nodes()) {
    if (!holds_state(*graph.node(id).op) || saved.contains(graph.name(id))) continue;
    if (const auto identity = resource_identity(graph.node(id))) lacking[*identity].push_back(id);
  }
  if (lacking.empty()) return;
  std::map<std::string, Saved> shared;
  for (const auto& [name, value] : saved) {
    const std::optional<NodeId> id = graph.find(name);
    const auto aliases = lacking.find(id ? resource_identity(graph.node(*id)).value_or("") : "");
    if (aliases == lacking.end()) continue;
    for (const NodeId alias : aliases->second) shared.emplace(graph.name(alias), value);
  }
  saved.merge(shared);
}

}  // namespace

std::optional<std::string> resource_identity(const Node& node) {
  if (!holds_state(*node.op) || is_anonymous_variable(node)) return std::nullopt;
  const bool is_table = node.op->has(Trait::table);
  const bool is_handle = node.is("VarHandleOp");
  std::string name = text_attr(node, "shared_name");
  // For a VarHandleOp, even an empty name is shared.
  if (name.empty() && !is_handle) {
    if (is_table && node.attr("use_node_name_sharing") != AttrValue(true)) return std::nullopt;
    name = node.name;
  }
  // The default container is named for the session's job.
  const std::string container = text_attr(node, "container");
  const char* kind = is_table ? "table\n" : is_handle ? "handle\n" : "reference\n";
  return kind + (container.empty() ? "localhost" : container) + '\n' + name;
}

bool declare_one_resource(const Node& a, const Node& b) {
  if (a.op == b.op && a.name == b.name) return true;
  if (holds_state(*a.op)) return resource_identity(a) && resource_identity(a) == resource_identity(b);
  return a.op == b.op && !text_attr(a, "shared_name").empty() &&
         text_attr(a, "shared_name") == text_attr(b, "shared_name");
}

bool is_anonymous_variable(const Node& node) {
  return node.is("VarHandleOp") && text_attr(node, "shared_name") == "cd2c89b7-88b7-44c8-ad83-06c2a9158347";
}

bool is_handle(const Graph& graph, Use use) {
  const Port source = graph.source(use);
  const DType taken = input_dtype(graph.node(use.node), static_cast<int>(use.slot));
  // Without signatures, a node that has no inputs and is no constant may well declare a resource.
  if (taken == DType::invalid && graph.dtype(source) == DType::invalid)
    return graph.inputs(source.node).empty();
  return is_reference(taken) || graph.dtype(source) == DType::resource;
}

std::vector<NodeId> saved_for_functions(const Model& model) {
  if (model.variables.empty() && model.tables.empty()) return {};
  std::set<std::string> declared;
  for (const auto& [name, function] : model.functions) {
    for (const NodeId id : function.body.nodes()) {
      if (const auto identity = resource_identity(function.body.node(id))) declared.insert(*identity);
    }
  }
  if (declared.empty()) return {};
  return nodes_where(model.graph, [&](NodeId id) {
    const Node& node = model.graph.node(id);
    return (model.variables.contains(node.name) || model.tables.contains(node.name)) &&
           declared.contains(resource_identity(node).value_or(""));
  });
}

void share_saved_values(Model& model) {
  share_among_aliases(model.graph, model.variables);
  share_among_aliases(model.graph, model.tables);
}

}  // namespace graft
