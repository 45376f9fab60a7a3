#include "engine/analysis/buffers.h"

#include <algorithm>

#include "engine/graph/calls.h"
#include "engine/graph/searches.h"
#include "engine/ops/traits.h"

namespace graft {
namespace {

bool has_in_place_op(const Graph& graph) {
  return std::ranges::any_of(graph.nodes(),
                             [&](NodeId id) { return graph.node(id).op->has(Trait::in_place); });
}

std::vector<bool> with_sharers(const Graph& graph, std::span<const NodeId> roots) {
  return data_descendants(graph, roots, [&](NodeId id) { return may_share_buffer(graph.node(id)); });
}

}  // namespace

bool may_share_buffer(const Node& node) {
  const Op& op = *node.op;
  return op.flow != Flow::none || op.has(Trait::aliases) || op.has(Trait::may_alias) ||
         op.has(Trait::in_place);
}

bool writes_in_place(const Graph& graph, const FunctionLibrary& library) {
  return has_in_place_op(graph) ||
         std::ranges::any_of(library, [](const auto& entry) { return has_in_place_op(entry.second.body); });
}

std::vector<bool> overwritten_nodes(const Graph& graph, const FunctionLibrary& library) {
  std::vector<NodeId> written;
  std::vector<bool> is_listed(graph.id_limit());
  const auto add = [&](Port port) {
    if (is_listed[port.node] || graph.dtype(port) == DType::resource) return;
    is_listed[port.node] = true;
    written.push_back(port.node);
  };
  for (const NodeId id : graph.nodes()) {
    const Node& node = graph.node(id);
    if (node.op->has(Trait::in_place)) add(graph.input(id, 0));
    if (node.is("_Arg")) add({id});
    if (node.is("_Retval") || call_kind(node, library) != Op::Call::none)
      std::ranges::for_each(graph.inputs(id), add);
  }
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows on the way.
  for (size_t next = 0; next < written.size(); ++next) {
    const NodeId id = written[next];
    if (!may_share_buffer(graph.node(id))) continue;
    const Op& op = *graph.node(id).op;
    const bool takes_several = op.forwards_inputs || std::ranges::any_of(op.inputs, &ArgDef::is_list);
    for (size_t slot = 0; slot < graph.inputs(id).size(); ++slot) {
      const bool has_same_type = graph.dtype(graph.input(id, slot)) == graph.dtype({id});
      if (slot == 0 || takes_several || (has_same_type && !op.has(Trait::in_place)))
        add(graph.input(id, slot));
    }
  }
  return written.empty() ? std::vector<bool>() : with_sharers(graph, written);
}

std::vector<bool> reference_aliases(const Graph& graph) {
  const auto writes_reference = [&](NodeId id) {
    const Op& op = *graph.node(id).op;
    return op.effect == Effect::write && std::ranges::any_of(op.inputs, &ArgDef::is_reference);
  };
  if (std::ranges::none_of(graph.nodes(), writes_reference)) return {};
  return with_sharers(graph, nodes_where(graph, [&](NodeId id) {
                        return std::ranges::any_of(graph.node(id).op->outputs, &ArgDef::is_reference);
                      }));
}

}  // namespace graft
