#include "engine/notation/nameless_graph.h"

#include <algorithm>
#include <tuple>

#include "engine/base/hash.h"
#include "engine/ops/traits.h"

namespace graft {

std::set<std::string> root_names(const Boundary& boundary) {
  std::set<std::string> names;
  for (const auto* list : {&boundary.outputs, &boundary.initializers, &boundary.kept}) {
    for (const std::string& tensor : *list) names.insert(parse_tensor_name(tensor).node);
  }
  return names;
}

NamelessGraph::NamelessGraph(const Graph& viewed, std::set<std::string> roots)
    : graph(viewed), roots_(std::move(roots)), numbering_(viewed, Likeness::written, [&](NodeId id) {
        const Node& node = graph.node(id);
        return hash_bytes(is_named(id) ? node.name : "",
                          node.is("Const") ? 0 : operation_hash(node, Likeness::written));
      }) {}

bool NamelessGraph::is_named(NodeId id) const {
  return roots_.contains(graph.name(id)) || graph.node(id).op->has(Trait::placeholder);
}

bool NamelessGraph::is_plain_constant(NodeId id) const {
  return graph.node(id).is("Const") && !is_named(id) && graph.control_inputs(id).empty() &&
         graph.control_consumers(id).empty();
}

std::vector<NodeId> NamelessGraph::ordered(std::vector<NodeId> ids) const {
  const auto key = [&](NodeId id) {
    const Constant* constant = constant_of(graph.node(id));
    return std::tuple(numbering_.of({id}), constant != nullptr ? constant->hash() : 0, id);
  };
  std::ranges::sort(ids, {}, key);
  return ids;
}

std::vector<NodeId> NamelessGraph::controls(NodeId id) const {
  return ordered({graph.control_inputs(id).begin(), graph.control_inputs(id).end()});
}

std::vector<NodeId> NamelessGraph::dead_ends() const {
  std::vector<NodeId> ends = graph.nodes();
  std::erase_if(ends, [&](NodeId id) { return graph.has_consumers(id) || is_named(id); });
  return ordered(std::move(ends));
}

}  // namespace graft
