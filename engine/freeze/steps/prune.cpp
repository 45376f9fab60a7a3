#include "engine/freeze/steps/prune.h"

#include <algorithm>
#include <set>

#include "engine/freeze/steps/step.h"
#include "engine/graph/calls.h"
#include "engine/graph/gradients.h"
#include "engine/graph/name_references.h"
#include "engine/graph/resources.h"
#include "engine/graph/searches.h"
#include "engine/graph/traversal.h"

namespace graft {
namespace {

/// An inlined call that a signature names stays as an IdentityN until it is pruned. Its inputs stand for it.
void name_forwarded_tensors(const Graph& graph, const std::vector<bool>& needed, Firing& firing) {
  for (const NodeId id : graph.nodes()) {
    if (needed[id] || !graph.node(id).is("IdentityN")) continue;
    for (int port = 0; port < std::ssize(graph.inputs(id)); ++port)
      firing.successors.emplace_back(graph.name(Port{id, port}), graph.name(graph.input(id, port)));
  }
}

/// Without an edit, whose log would cost more than the removal: no node that stays is touched.
void remove_unneeded(Graph& graph, std::span<const NodeId> roots, const std::string& function,
                     Journal& journal) {
  const std::vector<bool> needed = ancestors(graph, roots);
  Firing firing{.rewriter = rewriter_of(StepKind::prune), .function = function};
  if (journal.keeps_firings()) name_forwarded_tensors(graph, needed, firing);
  Changes changes;
  for (NodeId id = graph.id_limit(); id-- > 0;) {
    if (needed[id] || !graph.contains(id)) continue;
    changes.removed.push_back({id, journal.keeps_firings() ? graph.shared_node(id) : nullptr});
    graph.remove(id);
  }
  journal.record(std::move(firing), graph, changes);
}

void remove_uncalled_functions(Model& model, Journal& journal) {
  std::set<std::string> called = differentiated_functions(model);
  for (std::string& name : callees_first(model.graph, model.functions)) called.insert(std::move(name));
  std::erase_if(model.functions, [&](const auto& entry) {
    if (called.contains(entry.first)) return false;
    record_removed_function(journal, entry.second);
    return true;
  });
}

}  // namespace

void prune_graph(Model& model, std::span<const NodeId> roots, Journal& journal) {
  remove_unneeded(model.graph, roots, {}, journal);
  remove_uncalled_functions(model, journal);
}

void prune_to_pinned_nodes(Model& model, Journal& journal) {
  std::vector<NodeId> roots = model.boundary.outputs.empty() ? model.graph.nodes() : pinned_nodes(model).all;
  std::ranges::copy(saved_for_functions(model), std::back_inserter(roots));
  prune_graph(model, roots, journal);
  drop_stale_references(model, journal);
}

void remove_keeping_order(Graph& graph, NodeId id) {
  for (const NodeId consumer : ids_of(graph.control_consumers(id))) {
    for (const NodeId control : ids_of(graph.control_inputs(id))) graph.add_control(control, consumer);
  }
  graph.remove(id);
}

void prune_function_bodies(Model& model, Journal& journal) {
  for (auto& entry : model.functions) {
    Function& function = entry.second;
    const auto must_stay = [&](NodeId id) {
      return function.is_interface(id) || function.body.node(id).op->effect == Effect::write;
    };
    remove_unneeded(function.body, nodes_where(function.body, must_stay), entry.first, journal);
  }
}

void drop_stale_references(Model& model, Journal& journal) {
  const NewName if_present = [&](const std::string& name) {
    return model.graph.find(name) ? std::optional(name) : std::nullopt;
  };
  Step step(journal, StepKind::colocate, model.graph);
  follow_colocations(model.graph, if_present);
  step.commit();
  follow_references(model, if_present);
  std::erase_if(model.collections, [](const auto& entry) {
    const CollectionKind kind = collection_kind(entry.first);
    return kind == CollectionKind::for_training || kind == CollectionKind::for_saver ||
           (kind == CollectionKind::variables && entry.second.nodes.empty());
  });
}

}  // namespace graft
