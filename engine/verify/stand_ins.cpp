#include "engine/verify/stand_ins.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/analysis/nesting.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/graph/calls.h"
#include "engine/graph/name_references.h"
#include "engine/graph/numbering.h"
#include "engine/graph/traversal.h"
#include "engine/ops/traits.h"

namespace graft {
namespace {

/// In the order they run. One in a loop or on a branch has no single value that could be fed.
std::vector<NodeId> nodes_without_kernel(const CalledModel& called) {
  const Graph& graph = called.model.graph;
  std::vector<NodeId> fed = mapped(called.inputs, &Port::node);
  std::erase(fed, no_node);
  const std::vector<bool> is_needed = ancestors(graph, called.outputs, fed);
  const Nesting nesting(graph);
  std::vector<NodeId> ids = topological_order(graph);
  std::erase_if(ids, [&](NodeId id) {
    const Node& node = graph.node(id);
    return !is_needed[id] || can_run(*node.op) || !called_functions(node, called.model.functions).empty() ||
           nesting.in_loop_or_branch(id) || std::ranges::count(fed, id) > 0;
  });
  return ids;
}

/// Takes the node's counterpart out of `others`: the one of its name, or else the first that does the same.
std::optional<NodeId> take_counterpart(const ModelPair& pair, NodeId id, std::vector<NodeId>& others) {
  const Graph& ours = pair.reference.graph;
  const Graph& theirs = pair.candidate.graph;
  const auto does_the_same = [&](NodeId other) {
    return same_operation(ours.node(id), theirs.node(other), Likeness::value) &&
           ours.inputs(id).size() == theirs.inputs(other).size();
  };
  auto found = std::ranges::find_if(
      others, [&](NodeId other) { return does_the_same(other) && theirs.name(other) == ours.name(id); });
  if (found == others.end()) found = std::ranges::find_if(others, does_the_same);
  if (found == others.end()) return std::nullopt;
  const NodeId counterpart = *found;
  others.erase(found);
  return counterpart;
}

/// Nothing is known of what such nodes do besides giving values, so both models need them all, in one order.
std::string gap_in_effects(const ModelPair& pair, const std::map<NodeId, NodeId>& counterparts,
                           const std::array<std::vector<NodeId>, 2>& unpaired) {
  const Graph* graphs[] = {&pair.reference.graph, &pair.candidate.graph};
  const auto acts = [&](size_t side, NodeId id) {
    return graphs[side]->node(id).op->effect == Effect::write;
  };
  for (size_t side = 0; side < unpaired.size(); ++side) {
    for (const NodeId id : unpaired[side]) {
      if (acts(side, id))
        return fmt::format("only one side has '{}' ({}), which may have side effects", graphs[side]->name(id),
                           graphs[side]->node(id).op->name);
    }
  }
  for (const auto& [ours, theirs] : counterparts) {
    if (!acts(0, ours) || counterparts.size() == 1) continue;
    const std::vector<bool> before_ours = ancestors(*graphs[0], {&ours, 1});
    const std::vector<bool> before_theirs = ancestors(*graphs[1], {&theirs, 1});
    for (const auto& [earlier, its_counterpart] : counterparts) {
      if (acts(0, earlier) && before_ours[earlier] != before_theirs[its_counterpart])
        return fmt::format("'{}' and '{}' may have side effects, and run in another order",
                           graphs[0]->name(earlier), graphs[0]->name(ours));
    }
  }
  return {};
}

std::set<int> ports_in_use(const Graph& graph, NodeId id, const EntryPoint& entry,
                           std::string Counterpart::* side) {
  std::set<int> ports;
  for (const Use use : graph.uses(id)) ports.insert(graph.source(use).index);
  for (const TensorName& output : mapped(fetches_for(entry, side), parse_tensor_name)) {
    if (output.node == graph.name(id)) ports.insert(output.port);
  }
  return ports;
}

InputSpec describe_stand_in(const Model& model, DomainFinder& finder, Port port) {
  InputSpec spec = describe_input(model, finder, port, model.graph.name(port));
  // The shapes that the exporter recorded are all that is known of a custom op.
  const AttrValue* recorded = model.graph.node(port.node).attrs.find(output_shapes_attr);
  if (recorded != nullptr && port.index < std::ssize(recorded->list()))
    spec.shape = spec.shape.merge(recorded->list()[port.index].shape()).value_or(spec.shape);
  spec.optional = !can_draw(spec.dtype);
  return spec;
}

}  // namespace

bool met_unsupported(const TrialReport& report) {
  return !report.difference &&
         std::ranges::any_of(report.outputs, [](const std::vector<OutputTally>& tallies) {
           return std::ranges::any_of(tallies, [](const OutputTally& tally) {
             return !tally.agreed && tally.obstacle == OutputResult::Kind::unsupported;
           });
         });
}

Verdict judge_with_stand_ins(ModelPair pair, std::vector<InputPlan> plans, const JudgeModels& judge) {
  const Graph& ours = pair.reference.graph;
  const Graph& theirs = pair.candidate.graph;
  std::vector<EntryPoint> entries(pair.entry_points.begin(), pair.entry_points.end());
  DomainFinder finder(pair.reference);
  std::vector<std::string> stand_ins;
  std::set<std::string> added_outputs;
  std::set<std::string> gaps;
  for (size_t index = 0; index < entries.size(); ++index) {
    EntryPoint& entry = entries[index];
    const EntryPoint& given = pair.entry_points[index];
    std::vector<NodeId> others = nodes_without_kernel(called_by(given, pair.candidate, &Counterpart::result));
    std::map<NodeId, NodeId> counterparts;
    std::vector<NodeId> unpaired;
    for (const NodeId id : nodes_without_kernel(called_by(given, pair.reference, &Counterpart::reference))) {
      const std::optional<NodeId> other = take_counterpart(pair, id, others);
      if (!other) {
        unpaired.push_back(id);
        continue;
      }
      counterparts[id] = *other;
      stand_ins.push_back(fmt::format("'{}' ({})", ours.name(id), ours.node(id).op->name));
      std::set<int> ports = ports_in_use(ours, id, given, &Counterpart::reference);
      ports.merge(ports_in_use(theirs, *other, given, &Counterpart::result));
      for (const int port : ports) {
        entry.inputs.push_back({ours.name({id, port}), theirs.name({*other, port}), ours.name({id, port})});
        plans[index].specs.push_back(describe_stand_in(pair.reference, finder, {id, port}));
        if (!plans[index].given.empty()) plans[index].given.emplace_back();
      }
      for (size_t slot = 0; slot < ours.inputs(id).size(); ++slot) {
        const std::string label = fmt::format("input {} of {}", slot, stand_ins.back());
        entry.outputs.push_back(
            {ours.name(ours.input(id, slot)), theirs.name(theirs.input(*other, slot)), label});
        added_outputs.insert(label);
      }
    }
    gaps.insert(gap_in_effects(pair, counterparts, {unpaired, others}));
  }
  pair.entry_points = entries;
  Verdict verdict = judge(pair, plans);
  std::erase_if(verdict.outputs,
                [&](const OutputCheck& check) { return added_outputs.contains(check.output); });
  sort_and_deduplicate(stand_ins);
  verdict.basis.stand_ins = stand_ins;
  for (const std::string& gap : gaps) {
    if (!gap.empty() && verdict.status == Verdict::Status::equivalent) note_gap(verdict, gap);
  }
  if (verdict.difference && added_outputs.contains(verdict.difference->output)) {
    // The op may well give the same for both, so this proves no difference.
    verdict.status = Verdict::Status::partial;
    verdict.reasons.insert(verdict.reasons.begin(),
                           "an op without a kernel reads other values: " + to_string(*verdict.difference));
    verdict.difference.reset();
    verdict.first_divergence.reset();
    for (OutputCheck& check : verdict.outputs)
      check = {check.output, check.signature, false, verdict.reasons[0]};
  } else if (verdict.difference && !stand_ins.empty()) {
    verdict.reasons.push_back(
        fmt::format("that is with generated values in the place of {}", list_some(stand_ins, 3)));
  }
  return verdict;
}

}  // namespace graft
