#include "engine/rewrite/duplicates.h"

#include <algorithm>

#include "engine/base/hash.h"
#include "engine/rewrite/workspace.h"

namespace graft {
namespace {

bool is_only_annotation(std::string_view attr) { return attr == "_output_shapes"; }

/// Maximum and Minimum pick their first operand on a tie of zeros, so swapping theirs changes bits.
bool ignores_input_order(const Graph& graph, NodeId id) {
  const Node& node = graph.node(id);
  return node.op->commutative && graph.inputs(id).size() == 2 && !node.is("Maximum") && !node.is("Minimum") &&
         graph.dtype(graph.input(id, 0)) != DType::string;
}

bool has_attrs_of(const Node& node, const Node& other) {
  return std::ranges::all_of(other.attrs, [&](const Attrs::Entry& entry) {
    const AttrValue* value = node.find_attr(entry.first);
    return is_only_annotation(entry.first) || (value != nullptr && *value == entry.second);
  });
}

uint64_t computation_hash(const Graph& graph, NodeId id) {
  uint64_t hash = operation_hash(graph.node(id));
  uint64_t unordered = 0;
  const bool commutes = graph.node(id).op->commutative;
  for (const Port input : graph.inputs(id)) {
    const uint64_t edge = hash_combine(hash_combine(1, input.node), input.index);
    if (commutes) {
      unordered += edge;
    } else {
      hash = hash_combine(hash, edge);
    }
  }
  for (const NodeId control : graph.control_inputs(id))
    unordered += hash_combine(hash_combine(2, control), 0);
  return hash_combine(hash, unordered);
}

}  // namespace

uint64_t operation_hash(const Node& node) {
  uint64_t hash = hash_combine(hash_bytes(node.op->name), node.device.empty() ? 0 : hash_bytes(node.device));
  for (const auto& [name, value] : node.attrs) {
    const AttrDef* definition = node.op->find_attr(name);
    if (is_only_annotation(name) || (definition != nullptr && definition->default_value == value)) continue;
    hash = hash_combine(hash_bytes(name, hash), value.hash());
  }
  return hash;
}

bool are_twins(const Graph& graph, NodeId a, NodeId b) {
  const Node& first = graph.node(a);
  const Node& second = graph.node(b);
  if (first.op != second.op || first.device != second.device) return false;
  const auto same_port = [](Port x, Port y) { return x == y; };
  const auto reads = graph.inputs(a);
  const auto other_reads = graph.inputs(b);
  const bool same_inputs =
      std::ranges::equal(reads, other_reads, same_port) ||
      (ignores_input_order(graph, a) &&
       std::equal(reads.rbegin(), reads.rend(), other_reads.begin(), other_reads.end(), same_port));
  return same_inputs && graph.control_inputs(a).size() == graph.control_inputs(b).size() &&
         std::ranges::all_of(graph.control_inputs(a),
                             [&](NodeId from) { return graph.has_control(from, b); }) &&
         has_attrs_of(first, second) && has_attrs_of(second, first);
}

Twins::Twins(Workspace& workspace) : workspace_(workspace) {
  earliest_.reserve(workspace.graph().size());
  for (const NodeId id : workspace.graph().nodes()) find(id);
}

std::optional<NodeId> Twins::find(NodeId id) {
  const Graph& graph = workspace_.graph();
  if (!workspace_.is_pure(id) || workspace_.is_fed(id)) return std::nullopt;
  const uint64_t hash = computation_hash(graph, id);
  // An entry whose node is gone is taken over, so that such entries cannot pile up under one hash.
  const std::optional<NodeId> earliest = earliest_.find(hash, [&](NodeId other) {
    return other == id || !graph.contains(other) || are_twins(graph, other, id);
  });
  if (earliest == id) return std::nullopt;
  const Positions& positions = workspace_.positions();
  if (earliest && graph.contains(*earliest) && positions.key(*earliest) < positions.key(id)) return earliest;
  if (earliest) earliest_.erase(hash, *earliest);
  earliest_.insert(hash, id);
  return std::nullopt;
}

}  // namespace graft
