#include "engine/inspect/likely_ends.h"

#include <algorithm>
#include <utility>

#include "engine/base/text.h"
#include "engine/graph/traversal.h"
#include "engine/ops/traits.h"

namespace graft {
namespace {

/// By id: what a loader runs by itself to save or restore.
std::vector<bool> saver_nodes(const Model& model) {
  std::vector<NodeId> roots;
  if (model.saver) {
    for (const std::string& name : {model.saver->save_tensor, model.saver->restore_op}) {
      if (const std::optional<NodeId> id = model.graph.find(parse_tensor_name(name).node))
        roots.push_back(*id);
    }
  }
  return ancestors(model.graph, roots);
}

/// By the scopes that TensorFlow gives it; nothing else marks a gradient.
bool is_in_gradient_scope(const std::string& name) {
  if (name.find("gradient") == std::string::npos) return false;
  std::vector<std::string> scopes = split(name, '/');
  scopes.pop_back();
  return std::ranges::any_of(scopes, [](const std::string& scope) {
    return scope == "gradients" || scope.starts_with("gradients_") || scope == "gradient_tape";
  });
}

/// By id: the gradients and the updates made from them. A graph that updates nothing is there for its
/// gradients.
std::vector<bool> training_nodes(const Graph& graph) {
  std::vector<NodeId> gradients = graph.nodes();
  std::erase_if(gradients, [&](NodeId id) { return !is_in_gradient_scope(graph.name(id)); });
  std::vector<bool> training = descendants(graph, gradients);
  const bool updates = std::ranges::any_of(graph.nodes(), [&](NodeId id) {
    const Op& op = *graph.node(id).op;
    return training[id] && op.has_signature() && op.effect == Effect::write;
  });
  return updates ? training : std::vector<bool>(training.size());
}

bool is_there_for_its_value(const Graph& graph, NodeId id) {
  const Node& node = graph.node(id);
  if (graph.inputs(id).empty() || output_count(node) == 0 || node.op->flow == Flow::switch_) return false;
  if (is_reference(output_dtype(node, 0))) return false;
  // A variable is made with a read and a test beside it, and a branch with a pivot, used or not.
  const Op& source = *graph.node(graph.input(id, 0).node).op;
  const bool only_reads = node.is("Identity") || node.is("ReadVariableOp") || node.is("VarIsInitializedOp") ||
                          node.is("IsVariableInitialized");
  return !(only_reads && (is_variable(source) || source.flow == Flow::switch_));
}

/// The predictions of a graph for training are read by its loss: they are the tensors that it is reduced
/// from.
void add_sources_of_losses(const Graph& graph, ShapeInference& shapes, std::vector<NodeId>& outputs) {
  std::vector<bool> seen(graph.id_limit());
  std::vector<NodeId> pending = std::exchange(outputs, {});
  for (const NodeId id : pending) seen[id] = true;
  const size_t sinks = pending.size();
  for (size_t next = 0; next < pending.size(); ++next) {
    const NodeId id = pending[next];
    const bool is_scalar = shapes.shape({id, 0}).rank() == 0;
    if (next < sinks || (!is_scalar && is_there_for_its_value(graph, id))) outputs.push_back(id);
    for (const Port input : is_scalar ? graph.inputs(id) : std::span<const InputEdge>()) {
      if (!seen[input.node]) pending.push_back(input.node);
      seen[input.node] = true;
    }
  }
  std::ranges::sort(outputs);
}

}  // namespace

LikelyEnds likely_ends(const Model& model, ShapeInference& shapes) {
  const Graph& graph = model.graph;
  const std::vector<bool> is_saver = saver_nodes(model);
  const std::vector<bool> is_training = training_nodes(graph);
  LikelyEnds ends;
  for (const NodeId id : graph.nodes()) {
    if (is_saver[id] || is_training[id]) continue;
    bool is_read = false;
    for_each_successor(graph, id, [&](NodeId reader) { is_read = is_read || !is_training[reader]; });
    if (is_placeholder(*graph.node(id).op)) {
      ends.inputs.push_back(id);
    } else if (!is_read && is_there_for_its_value(graph, id)) {
      ends.outputs.push_back(id);
    }
  }
  if (std::ranges::count(is_training, true) == 0) return ends;
  add_sources_of_losses(graph, shapes, ends.outputs);
  // That leaves out an optimizer's learning rate and the like.
  const std::vector<bool> follows_inputs = descendants(graph, ends.inputs);
  if (!ends.inputs.empty()) std::erase_if(ends.outputs, [&](NodeId id) { return !follows_inputs[id]; });
  return ends;
}

}  // namespace graft
