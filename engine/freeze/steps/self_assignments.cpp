#include "engine/freeze/steps/self_assignments.h"

#include <algorithm>

#include "engine/analysis/handles.h"
#include "engine/freeze/steps/step.h"
#include "engine/graph/clusters.h"
#include "engine/graph/searches.h"
#include "engine/graph/traversal.h"

namespace graft {
namespace {

/// At inference, a fused batch norm hands back the mean and the variance that it was given.
bool is_given_statistic(const Graph& graph, Port port) {
  const Node& node = graph.node(port.node);
  const bool is_norm =
      node.is("FusedBatchNorm") || node.is("FusedBatchNormV2") || node.is("FusedBatchNormV3");
  return is_norm && (port.index == 1 || port.index == 2) && node.attr("is_training") == AttrValue(false);
}

/// Sorted.
std::vector<NodeId> self_assignments_in(const Graph& graph, const std::function<bool(NodeId)>& is_fed) {
  return nodes_where(graph, [&](NodeId id) {
    const Node& node = graph.node(id);
    return (node.is("AssignVariableOp") || node.is("Assign")) &&
           is_read_of(graph, graph.input(id, 1), graph.input(id, 0), is_fed);
  });
}

bool is_written_only_by(const HandleGroup& group, const std::vector<NodeId>& assignments) {
  return std::ranges::all_of(group.accesses, [&](const Access& access) {
    return access.kind == Access::Kind::read ||
           (access.kind == Access::Kind::overwrite && std::ranges::binary_search(assignments, access.node));
  });
}

/// What takes its place has its name, and runs when and where it did.
void disarm_assignment(Graph& graph, NodeId id) {
  const Node assignment = graph.node(id);
  const Port variable = graph.input(id, 0);
  const Port value = graph.input(id, 1);
  Node idle = make_node(assignment.name, "NoOp");
  if (assignment.is("Assign")) {
    idle = make_node(assignment.name, "RefIdentity", {{"T", assignment.attr("T")}});
    graph.set_inputs(id, std::vector{variable});
  } else {
    graph.set_inputs(id, {});
  }
  graph.add_control(value.node, id);
  idle.device = assignment.device;
  graph.update(id, joined_to_cluster(std::move(idle), assignment));
}

/// Two arguments may be one variable, so the function must write none in any other way.
void drop_self_assignments_in_functions(Model& model, Journal& journal) {
  std::optional<ModelHandles> handles;
  for (auto& [name, function] : model.functions) {
    const std::vector<NodeId> assignments =
        self_assignments_in(function.body, [](NodeId /*id*/) { return false; });
    if (assignments.empty()) continue;
    if (!handles) handles.emplace(model);
    const auto flow = handles->functions.find(name);
    const auto is_idle = [&](const HandleGroup& group) { return is_written_only_by(group, assignments); };
    if (flow == handles->functions.end() || !std::ranges::all_of(flow->second.groups, is_idle)) continue;
    Step step(journal, StepKind::freeze, function.body, name);
    for (const NodeId id : assignments) disarm_assignment(function.body, id);
    step.commit();
  }
}

}  // namespace

bool is_read_of(const Graph& graph, Port value, Port variable, const std::function<bool(NodeId)>& is_fed) {
  const auto behind = [&](Port port) {
    return forwarded_source(graph, port, [&](NodeId id) {
      return (graph.node(id).op->forwards_inputs || graph.node(id).is("RefIdentity")) && !is_fed(id);
    });
  };
  Port source = behind(value);
  if (is_given_statistic(graph, source) && !is_fed(source.node))
    source = behind(graph.input(source.node, source.index + 2));
  if (is_fed(source.node)) return false;
  if (graph.node(source.node).is("ReadVariableOp"))
    return behind(graph.input(source.node, 0)) == behind(variable);
  return is_reference(output_dtype(graph.node(source.node), source.index)) && source == behind(variable);
}

void drop_self_assignments(Model& model, const std::function<bool(NodeId)>& is_fed, Journal& journal) {
  drop_self_assignments_in_functions(model, journal);
  const std::vector<NodeId> assignments = self_assignments_in(model.graph, is_fed);
  if (assignments.empty()) return;
  const ModelHandles handles(model);
  Step step(journal, StepKind::freeze, model.graph);
  for (const NodeId id : assignments) {
    const std::optional<size_t> group = handles.main.find(model.graph.input(id, 0));
    if (group && is_written_only_by(handles.main.groups[*group], assignments))
      disarm_assignment(model.graph, id);
  }
  step.commit();
}

}  // namespace graft
