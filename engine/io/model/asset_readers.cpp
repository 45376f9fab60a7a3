#include "engine/io/model/asset_readers.h"

#include <set>

#include "engine/graph/calls.h"
#include "engine/graph/resources.h"
#include "engine/graph/searches.h"
#include "engine/graph/traversal.h"
#include "engine/ops/traits.h"

namespace graft {
namespace {

/// Follows the nodes that may give the path, or the handle of a variable that holds it.
class AssetPathSearch {
 public:
  explicit AssetPathSearch(const Model& model) : model_(model) {}

  bool finds_reader(NodeId start) {
    add(model_.graph, start);
    while (!pending_.empty()) {
      const auto [graph, id] = pending_.back();
      pending_.pop_back();
      for (const Use use : graph->uses(id)) {
        if (!follow(*graph, use)) return true;
      }
    }
    return false;
  }

 private:
  void add(const Graph& graph, NodeId id) {
    if (seen_.emplace(&graph, id).second) pending_.emplace_back(&graph, id);
  }

  /// False where the path may be opened.
  bool follow(const Graph& graph, Use use) {
    const Node& node = graph.node(use.node);
    if (call_kind(node, model_.functions) == Op::Call::once) {
      const std::vector<Binding> bindings = bindings_of(graph, use.node, model_.functions);
      if (!bindings.empty()) add(bindings[0].function->body, bindings[0].function->arguments[use.slot]);
      return !bindings.empty();
    }
    if (node.is("Assign") || node.is("AssignVariableOp")) {
      add(graph, use.node);
      return use.slot == 0 ||
             add_variable(graph.node(forwarded_source(graph, graph.input(use.node, 0)).node));
    }
    if (node.op->forwards_inputs || node.is("ReadVariableOp")) {
      add(graph, use.node);
      return true;
    }
    return node.op->has(Trait::bookkeeping);
  }

  bool add_variable(const Node& variable) {
    if (!variable.op->has(Trait::variable)) return false;
    const auto add_nodes_in = [&](const Graph& graph) {
      for (const NodeId id : graph.nodes()) {
        if (declare_one_resource(variable, graph.node(id))) add(graph, id);
      }
    };
    add_nodes_in(model_.graph);
    for (const auto& [name, function] : model_.functions) add_nodes_in(function.body);
    return true;
  }

  const Model& model_;
  std::set<std::pair<const Graph*, NodeId>> seen_;
  std::vector<std::pair<const Graph*, NodeId>> pending_;
};

}  // namespace

bool is_harmlessly_absent(const Model& model, const Asset& asset) {
  const std::optional<NodeId> id = find_node_of(model.graph, asset.tensor);
  std::error_code unreadable;
  return id && !std::filesystem::exists(asset.path, unreadable) && !AssetPathSearch(model).finds_reader(*id);
}

}  // namespace graft
