#include "engine/graph/recorded_shapes.h"

#include <algorithm>

#include "engine/graph/calls.h"
#include "engine/graph/name_references.h"
#include "engine/graph/traversal.h"

namespace graft {
namespace {

/// Whether there were any.
bool erase_shapes_of(Graph& graph, NodeId id) {
  if (graph.node(id).op->call == Op::Call::none && graph.node(id).attrs.find(output_shapes_attr) == nullptr)
    return false;
  Node node = graph.node(id);
  // Without this list, TensorFlow would assume that a loop keeps its shapes.
  if (const AttrValue* shapes = node.attrs.find("output_shapes");
      shapes != nullptr && node.op->call != Op::Call::none)
    node.attrs.set("output_shapes", AttrValue::List(shapes->list().size(), Shape()));
  node.attrs.erase(output_shapes_attr);
  if (node.attrs == graph.node(id).attrs) return false;
  graph.update(id, std::move(node));
  return true;
}

bool erase_shapes_in(Function& function) {
  function.attrs.erase("_input_shapes");
  bool had_any = false;
  for (const NodeId id : function.body.nodes()) had_any |= erase_shapes_of(function.body, id);
  return had_any;
}

}  // namespace

std::vector<const Function*> RecordedShapes::erase_from(std::span<const NodeId> roots) {
  is_blank_.resize(graph_.id_limit());
  std::vector<std::string> callees;
  for (std::vector<NodeId> pending(roots.begin(), roots.end()); !pending.empty();) {
    const NodeId id = pending.back();
    pending.pop_back();
    if (is_blank_[id]) continue;
    is_blank_[id] = true;
    erase_shapes_of(graph_, id);
    std::ranges::move(called_functions(graph_.node(id), model_.functions), std::back_inserter(callees));
    for_each_successor(graph_, id, [&](NodeId next) { pending.push_back(next); });
  }
  std::vector<const Function*> changed;
  for (const std::string& name : with_callees(callees, model_.functions)) {
    Function& function = model_.functions.at(name);
    if (erase_shapes_in(function)) changed.push_back(&function);
  }
  return changed;
}

void RecordedShapes::note_change(NodeId id) {
  if (is_blank_.empty() || !graph_.contains(id)) return;
  if (id < is_blank_.size()) is_blank_[id] = false;
  for (std::vector<NodeId> pending{id}; !pending.empty();) {
    const NodeId next = pending.back();
    pending.pop_back();
    for_each_predecessor(graph_, next, [&](NodeId from) {
      if (from >= is_blank_.size() || !is_blank_[from]) return;
      is_blank_[from] = false;
      pending.push_back(from);
    });
  }
}

}  // namespace graft
