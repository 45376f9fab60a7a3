#include "engine/rule_tests/group_members.h"

#include <algorithm>
#include <map>

#include "engine/base/vectors.h"
#include "engine/graph/traversal.h"
#include "engine/rewrite/groups.h"
#include "engine/tensor/convert.h"
#include "engine/verify/inputs/sampling.h"

namespace graft {
namespace {

std::vector<Match> all_matches(Model& model, const Rule& rule) {
  Effects effects(model);
  Workspace workspace(model, effects);
  std::vector<Match> matches;
  for (Group& group : GroupFinder(workspace, rule).groups_among(workspace.start_afresh()))
    std::ranges::move(group, std::back_inserter(matches));
  return matches;
}

/// A number that the pattern spells out must stay.
bool is_weight(const Graph& graph, const Match& match, NodeId id) {
  const Constant* constant = constant_of(graph.node(id));
  return constant != nullptr && is_floating(constant->dtype()) && constant->size() > 0 &&
         std::ranges::none_of(match.inputs, [&](const Match::Input& input) {
           return input.pattern->kind == InputPattern::Kind::number &&
                  graph.input(input.node, input.slot).node == id;
         });
}

Tensor other_weights(const Tensor& weights, Random& random) {
  const bool is_positive = std::ranges::min(to_doubles(weights)) >= 0;
  return draw_tensor(weights.dtype(), weights.dims(), {}, is_positive ? Style::small_positive : Style::mixed,
                     random);
}

void copy_match(Model& model, const Match& match, std::span<const NodeId> shared, Random& random) {
  Graph& graph = model.graph;
  const std::vector<bool> is_copied = ancestors(graph, match.nodes, shared);
  std::map<NodeId, NodeId> copies;
  for (const NodeId id : topological_order(graph)) {
    if (!is_copied[id] || std::ranges::count(shared, id) > 0) continue;
    Node node = graph.node(id);
    node.name = graph.unique_name(node.name);
    if (is_weight(graph, match, id))
      node.attrs.set("value", other_weights(constant_of(node)->tensor(), random));
    if (node.is("Placeholder")) model.boundary.inputs.push_back(node.name);
    copies[id] =
        graph.add(std::move(node), mapped(graph.inputs(id), [&](Port input) {
                    return Port{copies.contains(input.node) ? copies[input.node] : input.node, input.index};
                  }));
  }
  for (const NodeId id : match.nodes) {
    if (copies.contains(id) && !graph.has_consumers(copies[id]))
      model.boundary.outputs.push_back(graph.name(copies[id]));
  }
}

}  // namespace

Model with_more_members(Model model, const Rule& rule, int64_t count, Random& random) {
  Rule any_size = rule;
  any_size.group->least_size = 1;
  const std::vector<Match> matches = all_matches(model, any_size);
  if (matches.empty()) return model;
  const Match match = random.pick(matches);
  const bool shares_inputs = random.one_in(2);
  std::vector<NodeId> shared;
  for (const Slot name : match.bound) {
    const Value& value = match.bindings[name];
    const bool is_input = value.is<Port>() && constant_of(model.graph.node(value.port()->node)) == nullptr;
    if (value.port() && (rule.group->keeps_single(name) || (shares_inputs && is_input)))
      shared.push_back(value.port()->node);
  }
  for (int64_t i = 0; i < count; ++i) copy_match(model, match, shared, random);
  return model;
}

}  // namespace graft
