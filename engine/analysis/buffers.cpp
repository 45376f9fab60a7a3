#include "engine/analysis/buffers.h"

#include <algorithm>
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/connected_components.hpp>

#include "engine/graph/calls.h"
#include "engine/graph/searches.h"
#include "engine/ops/traits.h"

namespace graft {
namespace {

bool has_in_place_op(const Graph& graph) {
  return std::ranges::any_of(graph.nodes(),
                             [&](NodeId id) { return graph.node(id).op->has(Trait::in_place); });
}

/// Joins the tensors that may lie in one buffer, across calls too.
class BufferGroups {
 public:
  using Place = std::pair<const Graph*, Port>;

  void add_graph(const Graph& graph, const FunctionLibrary& library) {
    for (const NodeId id : graph.nodes()) {
      const Node& node = graph.node(id);
      for (const Binding& binding : bindings_of(graph, id, library)) bind(graph, id, binding);
      if (node.op->has(Trait::in_place)) writers_.emplace_back(vertex({&graph, {id}}), graph.shared_node(id));
      if (may_share_buffer(node)) pass_on(graph, id);
    }
  }

  Overwriters overwriters() const {
    std::vector<size_t> group(num_vertices(sharing_));
    std::vector<std::shared_ptr<const Node>> by_group(boost::connected_components(sharing_, group.data()));
    for (const auto& [written, writer] : writers_) by_group[group[written]] = writer;
    Overwriters found;
    for (const auto& [place, index] : vertices_) {
      auto& by_id = found.try_emplace(place.first, place.first->id_limit()).first->second;
      if (by_group[group[index]]) by_id[place.second.node] = by_group[group[index]];
    }
    return found;
  }

 private:
  size_t vertex(const Place& place) {
    const auto [entry, is_new] = vertices_.try_emplace(place, vertices_.size());
    if (is_new) add_vertex(sharing_);
    return entry->second;
  }

  void join(const Place& a, const Place& b) {
    const size_t first = vertex(a);
    add_edge(first, vertex(b), sharing_);
  }

  void pass_on(const Graph& graph, NodeId id) {
    const Op& op = *graph.node(id).op;
    const int ports = op.flow == Flow::merge ? 1 : output_count(graph.node(id)).value_or(0);
    for (int port = 0; port < ports; ++port) {
      for (int slot = 0; slot < std::ssize(graph.inputs(id)); ++slot) {
        const Port input = graph.input(id, slot);
        // An input of another type gives a shape, an axis or a predicate.
        const bool is_operand =
            op.forwards_inputs ? slot == port
            : op.has(Trait::in_place) || graph.inputs(id).size() == 1
                ? slot == 0
                : without_reference(graph.dtype(input)) == without_reference(graph.dtype({id, port}));
        if (is_operand) join({&graph, input}, {&graph, {id, port}});
      }
    }
  }

  void bind(const Graph& graph, NodeId id, const Binding& binding) {
    const Function& function = *binding.function;
    for (int i = 0; i < std::ssize(function.arguments); ++i) {
      const Place argument{&function.body, {function.arguments[i]}};
      join({&graph, graph.input(id, first_argument(graph.node(id)) + i)}, argument);
      if (graph.node(id).op->call == Op::Call::while_) join({&graph, {id, i}}, argument);
    }
    for (int i = 0; binding.gives_outputs && i < std::ssize(function.results); ++i)
      join({&graph, {id, i}}, {&function.body, function.body.input(function.results[i], 0)});
  }

  boost::adjacency_list<boost::vecS, boost::vecS, boost::undirectedS> sharing_;
  std::map<Place, size_t> vertices_;
  std::vector<std::pair<size_t, std::shared_ptr<const Node>>> writers_;
};

}  // namespace

bool may_share_buffer(const Node& node) {
  const Op& op = *node.op;
  return op.flow != Flow::none || op.has(Trait::aliases) || op.has(Trait::may_alias) ||
         op.has(Trait::in_place);
}

Overwriters find_overwriters(const Model& model) {
  const auto in_function = [](const auto& entry) { return has_in_place_op(entry.second.body); };
  if (!has_in_place_op(model.graph) && std::ranges::none_of(model.functions, in_function)) return {};
  BufferGroups groups;
  groups.add_graph(model.graph, model.functions);
  for (const auto& [name, function] : model.functions) groups.add_graph(function.body, model.functions);
  return groups.overwriters();
}

std::vector<bool> reference_aliases(const Graph& graph) {
  const auto writes_reference = [&](NodeId id) {
    const Op& op = *graph.node(id).op;
    return op.effect == Effect::write && std::ranges::any_of(op.inputs, &ArgDef::is_reference);
  };
  if (std::ranges::none_of(graph.nodes(), writes_reference)) return {};
  const std::vector<NodeId> references = nodes_where(graph, [&](NodeId id) {
    return std::ranges::any_of(graph.node(id).op->outputs, &ArgDef::is_reference);
  });
  return data_descendants(graph, references, [&](NodeId id) { return may_share_buffer(graph.node(id)); });
}

}  // namespace graft
