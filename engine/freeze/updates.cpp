#include <algorithm>

#include "engine/freeze/state.h"
#include "engine/graph/searches.h"
#include "engine/graph/traversal.h"
#include "engine/ops/traits.h"

// A TensorFlow 1 layer leaves the updates of its moving statistics to the training loop, so no output runs
// them. Yet they are all that says which variables belong to the layer.

namespace graft {
namespace {

/// The variable that the node declares or reads, if any.
std::optional<NodeId> variable_behind(const Graph& graph, NodeId id) {
  NodeId source = graph.node(id).is("IdentityN") ? id : forwarded_source(graph, {id}).node;
  if (graph.node(source).is("ReadVariableOp")) source = forwarded_source(graph, graph.input(source, 0)).node;
  return graph.node(source).op->has(Trait::variable) ? std::optional(source) : std::nullopt;
}

/// Whether it follows, by a little arithmetic, from its own variable and from what the outputs compute. That
/// leaves out initializers, savers, optimizers and the layers of other outputs.
bool tracks_served_tensor(const Model& model, NodeId assignment, const std::vector<bool>& serves) {
  constexpr size_t most_nodes = 64;
  const Graph& graph = model.graph;
  const std::optional<NodeId> variable = variable_behind(graph, graph.input(assignment, 0).node);
  if (!variable || !model.variables.contains(graph.name(*variable))) return false;
  bool tracks = false;
  std::vector<NodeId> behind;
  const auto reach = [&](NodeId id) {
    if (std::ranges::count(behind, id) == 0) behind.push_back(id);
  };
  for_each_predecessor(graph, assignment, reach);
  for (size_t next = 0; next < behind.size(); ++next) {
    const NodeId id = behind[next];
    const Op& op = *graph.node(id).op;
    const std::optional<NodeId> read = variable_behind(graph, id);
    if (next == most_nodes || (read && read != variable)) return false;
    if (serves[id]) {
      tracks = tracks || !(read || graph.node(id).is("Const"));
      continue;
    }
    const bool is_plain = op.effect == Effect::none && op.flow == Flow::none && op.call == Op::Call::none &&
                          !op.has(Trait::placeholder);
    if (!is_plain && !read) return false;
    for_each_predecessor(graph, id, reach);
  }
  return tracks;
}

}  // namespace

std::vector<NodeId> updates_for_rules(const Freezing& work) {
  if (!work.shows_updates || work.model.variables.empty()) return {};
  const Graph& graph = work.model.graph;
  const std::vector<bool> serves = ancestors(graph, serving_roots(work));
  return nodes_where(graph, [&](NodeId id) {
    const Op& op = *graph.node(id).op;
    return !serves[id] && op.origin == Op::Origin::builtin && op.name.starts_with("Assign") &&
           tracks_served_tensor(work.model, id, serves);
  });
}

}  // namespace graft
