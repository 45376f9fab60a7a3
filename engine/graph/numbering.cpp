#include "engine/graph/numbering.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "engine/base/hash.h"
#include "engine/graph/name_references.h"
#include "engine/graph/traversal.h"
#include "engine/ops/traits.h"

namespace graft {
namespace {

bool counts(std::string_view attr, Likeness likeness) {
  if (likeness == Likeness::value) return !attr.starts_with('_');
  return likeness == Likeness::written || attr != output_shapes_attr;
}

bool ignores_order(const Node& node, size_t inputs, Likeness likeness) {
  return likeness != Likeness::written && commutes(node, inputs) &&
         !node.op->has(Trait::picks_first_of_equals);
}

uint64_t hash_of_port(Port port) { return hash_combine(hash_combine(1, port.node), port.index); }

template <typename Inputs, typename Controls, typename Number>
uint64_t with_inputs(uint64_t hash, const Node& node, const Inputs& inputs, const Controls& controls,
                     Likeness likeness, const Number& number) {
  uint64_t unordered = 0;
  const bool is_unordered = ignores_order(node, inputs.size(), likeness);
  for (const Port input : inputs) {
    if (is_unordered) {
      unordered += hash_combine(2, number(input));
    } else {
      hash = hash_combine(hash, number(input));
    }
  }
  if (likeness != Likeness::value) {
    for (const NodeId control : controls) unordered += hash_combine(3, number(Port{control}));
  }
  return hash_combine(hash, unordered);
}

}  // namespace

bool commutes(const Node& node, size_t inputs) {
  return node.op->commutative && inputs == 2 && input_dtype(node, 0) != DType::string &&
         input_dtype(node, 0) == input_dtype(node, 1);
}

uint64_t operation_hash(const Node& node, Likeness likeness) {
  uint64_t hash = hash_bytes(node.op->name);
  if (likeness != Likeness::value && !node.device.empty()) hash = hash_bytes(node.device, hash);
  for (const auto& [name, value] : node.attrs) {
    const AttrDef* definition = node.op->find_attr(name);
    if (!counts(name, likeness) || (definition != nullptr && definition->default_value == value)) continue;
    hash = hash_combine(hash_bytes(name, hash), value.hash());
  }
  return hash;
}

bool same_operation(const Node& a, const Node& b, Likeness likeness, const SameAttr& same) {
  const auto has_attrs_of = [&](const Node& node, const Node& other) {
    return std::ranges::all_of(other.attrs, [&](const Attrs::Entry& entry) {
      const AttrValue* value = node.find_attr(entry.first);
      return !counts(entry.first, likeness) || (value != nullptr && same(*value, entry.second));
    });
  };
  return a.op == b.op && (likeness == Likeness::value || a.device == b.device) && has_attrs_of(a, b) &&
         has_attrs_of(b, a);
}

bool are_duplicates(const Graph& graph, NodeId a, NodeId b) {
  if (graph.node(a).op != graph.node(b).op) return false;
  const auto same_port = [](Port x, Port y) { return x == y; };
  const auto reads = graph.inputs(a);
  const auto other_reads = graph.inputs(b);
  const bool same_inputs =
      std::ranges::equal(reads, other_reads, same_port) ||
      (ignores_order(graph.node(a), reads.size(), Likeness::interchangeable) &&
       std::equal(reads.rbegin(), reads.rend(), other_reads.begin(), other_reads.end(), same_port));
  return same_inputs && graph.control_inputs(a).size() == graph.control_inputs(b).size() &&
         std::ranges::all_of(graph.control_inputs(a),
                             [&](NodeId from) { return graph.has_control(from, b); }) &&
         same_operation(graph.node(a), graph.node(b), Likeness::interchangeable);
}

uint64_t duplicate_hash(const Graph& graph, NodeId id) {
  const Node& node = graph.node(id);
  return with_inputs(operation_hash(node, Likeness::interchangeable), node, graph.inputs(id),
                     graph.control_inputs(id), Likeness::interchangeable, hash_of_port);
}

Numbering::Numbering(const Graph& graph, Likeness likeness, const Operation& operation, const Known& known)
    : likeness_(likeness) {
  const std::vector<NodeId> order = topological_order(graph);
  std::vector<std::pair<Port, NodeId>> back_edges;
  std::unordered_map<NodeId, uint64_t> loop_bodies;
  const auto number_all = [&] {
    for (const NodeId id : order) {
      if (std::vector<uint64_t> given = known ? known(id, *this) : std::vector<uint64_t>(); !given.empty()) {
        entries_[id] = {given[0], std::move(given)};
        continue;
      }
      std::vector<Port> inputs;
      for (const Port input : graph.inputs(id)) {
        if (!is_back_edge(graph, input.node, id)) inputs.push_back(input);
        if (is_back_edge(graph, input.node, id)) back_edges.emplace_back(input, id);
      }
      const std::vector<NodeId> controls(graph.control_inputs(id).begin(), graph.control_inputs(id).end());
      add(id, graph.node(id), operation(id) + (loop_bodies.contains(id) ? loop_bodies[id] : 0), inputs,
          controls);
    }
  };
  number_all();
  if (likeness != Likeness::value || back_edges.empty()) return;
  // A loop variable's value follows from its own next value, and through that from any other's. Each pass
  // looks one iteration further, until it tells no more variables apart.
  for (size_t told_apart = 0;;) {
    std::unordered_set<uint64_t> distinct;
    uint64_t all_loops = 0;
    for (const auto& [next, merge] : back_edges) {
      distinct.insert(of({merge}));
      all_loops += hash_combine(of({merge}), of(next));
    }
    for (const auto& [next, merge] : back_edges)
      loop_bodies[merge] += hash_combine(all_loops, hash_combine(of({merge}), of(next)));
    back_edges.clear();
    number_all();
    if (distinct.size() <= std::exchange(told_apart, distinct.size())) return;
  }
}

void Numbering::add(NodeId id, const Node& node, uint64_t operation, std::span<const Port> inputs,
                    std::span<const NodeId> controls) {
  const auto number = [&](Port port) { return of(port); };
  Entry entry{with_inputs(operation, node, inputs, controls, likeness_, number)};
  if (likeness_ == Likeness::value && node.op->forwards_inputs)
    std::ranges::transform(inputs, std::back_inserter(entry.forwarded), number);
  entries_[id] = std::move(entry);
}

uint64_t Numbering::of(Port port) const {
  const auto found = entries_.find(port.node);
  if (found == entries_.end()) return hash_of_port(port);
  const Entry& entry = found->second;
  return port.index < std::ssize(entry.forwarded) ? entry.forwarded[port.index]
                                                  : hash_combine(entry.number, port.index);
}

}  // namespace graft
