#include <algorithm>

#include "engine/analysis/prerequisites.h"
#include "engine/freeze/state.h"
#include "engine/freeze/steps/step.h"
#include "engine/graph/calls.h"
#include "engine/graph/clusters.h"
#include "engine/graph/gradients.h"
#include "engine/graph/traversal.h"

namespace graft {
namespace {

void separate_doubled_edges(Graph& graph, const std::string& function, Effects& effects, Journal& journal) {
  std::optional<Prerequisites> prerequisites;
  std::map<NodeId, std::vector<NodeId>> by_consumer;
  for (const NodeId id : graph.nodes()) {
    for (const NodeId control : doubled_controls(graph, id, effects.library())) {
      if (!prerequisites) prerequisites.emplace(graph, effects, topological_order(graph));
      const auto is_no_branch = [](const Prerequisite& one) {
        return one.kind != Prerequisite::Kind::branch;
      };
      if (std::ranges::any_of(prerequisites->after(control), is_no_branch))
        by_consumer[id].push_back(control);
    }
  }
  Step step(journal, StepKind::order, graph, function);
  for (const auto& [id, controls] : by_consumer) {
    Node relay =
        joined_to_cluster(make_node(graph.unique_name(graph.name(id) + "/after"), "NoOp"), graph.node(id));
    relay.device = graph.node(id).device;
    const NodeId added = graph.add(std::move(relay));
    for (const NodeId control : controls) {
      graph.remove_control(control, id);
      graph.add_control(control, added);
    }
    graph.add_control(added, id);
  }
  step.commit();
}

}  // namespace

void keep_order_when_loaded(Model& model, Journal& journal) {
  if (model.functions.empty()) return;
  Effects effects(model);
  const std::set<std::string> differentiated = differentiated_functions(model);
  separate_doubled_edges(model.graph, {}, effects, journal);
  for (auto& [name, function] : model.functions) {
    if (!differentiated.contains(name)) separate_doubled_edges(function.body, name, effects, journal);
  }
}

}  // namespace graft
