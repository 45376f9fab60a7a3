#include <algorithm>
#include <unordered_set>

#include "engine/analysis/effects.h"
#include "engine/analysis/nesting.h"
#include "engine/analysis/shapes.h"
#include "engine/base/error.h"
#include "engine/freeze/reshape_input.h"
#include "engine/freeze/signature_edits.h"
#include "engine/freeze/steps/step.h"
#include "engine/graph/name_references.h"
#include "engine/graph/searches.h"
#include "engine/graph/traversal.h"
#include "engine/ops/traits.h"

namespace graft {
namespace {

struct PlannedCut {
  std::string tensor;
  Port port;
  DType dtype;
  /// What was inferred, and what the user asked for instead.
  Shape shape;
  std::optional<Shape> asked_shape{};
  NodeId placeholder = no_node;
  bool replaces_a_node = false;

  /// Once the cut is made.
  NodeId input() const { return placeholder == no_node ? port.node : placeholder; }
};

/// Whether a signature that does not feed the tensor has to compute it.
bool is_computed_elsewhere(const Freezing& work, const std::string& tensor) {
  return std::ranges::any_of(work.entries, [&](const Entry& entry) {
    if (std::ranges::count(entry.inputs, tensor, &Endpoint::tensor) > 0) return false;
    return static_cast<bool>(nodes_run(work, entry.inputs, entry.outputs)[work.node_of(tensor)]);
  });
}

bool needs_cutting(const Freezing& work, const Endpoint& input) {
  const Node& node = work.model.graph.node(work.node_of(input.tensor));
  if (input.cut) return !node.is("Placeholder") || input.cut->dtype || input.cut->shape;
  return !node.op->has(Trait::placeholder) && !is_computed_elsewhere(work, input.tensor);
}

void check_can_be_fed(const Graph& graph, const PlannedCut& cut, const Nesting& nesting,
                      const std::vector<bool>& needed) {
  if (nesting.in_loop_or_branch(cut.port.node)) {
    throw Error(fmt::format("cannot cut at '{}': it lies inside a {}, where no Placeholder can", cut.tensor,
                            nesting.in_loop(cut.port.node) ? "loop" : "branch"),
                "cut before it begins or after it ends");
  }
  if (cut.dtype == DType::resource) {
    throw Error(fmt::format("cannot cut at '{}': it is a handle, which cannot be fed", cut.tensor),
                "cut at the node that reads it");
  }
  for (const Use use : graph.uses(cut.port.node)) {
    const Node& consumer = graph.node(use.node);
    if (needed[use.node] && graph.source(use) == cut.port && is_reference(input_dtype(consumer, use.slot)))
      fail("cannot cut at '{}': '{}' needs it to be a variable", cut.tensor, consumer.name);
  }
}

PlannedCut plan_cut(const Freezing& work, const Entry& entry, const Endpoint& input, ShapeInference& shapes) {
  const Graph& graph = work.model.graph;
  const Port port = graph.tensor_named(input.tensor);
  PlannedCut planned{input.tensor, port, without_reference(graph.dtype(port)), shapes.shape(port)};
  if (!input.key.empty() && !input.component) {
    const SignatureTensor& declared = work.model.signatures.at(entry.signature).inputs.at(input.key);
    planned.shape = planned.shape.merge(declared.shape).value_or(planned.shape);
    if (planned.dtype == DType::invalid) planned.dtype = declared.dtype;
  }
  const Cut asked = input.cut.value_or(Cut{});
  const std::string label = label_of(input);
  if (asked.dtype && planned.dtype != DType::invalid && asked.dtype != planned.dtype) {
    fail("the input '{}' cannot be {}: that tensor is {}", label, to_string(*asked.dtype),
         to_string(planned.dtype));
  }
  if (asked.shape && asked.shape->has_rank() && planned.shape.has_rank() &&
      asked.shape->rank() != planned.shape.rank()) {
    throw Error(fmt::format("the input '{}' cannot have the shape {}: that tensor's is {}", label,
                            to_string(*asked.shape), to_string(planned.shape)),
                "its sizes may change, but not the number of its dimensions");
  }
  planned.dtype = asked.dtype.value_or(planned.dtype);
  planned.asked_shape = asked.shape;
  planned.replaces_a_node = !graph.node(port.node).is("Placeholder");
  if (planned.dtype == DType::invalid) {
    throw Error(fmt::format("the type of the input '{}' is unknown", label),
                fmt::format("give it, as in --inputs {}=float32", label));
  }
  return planned;
}

std::vector<PlannedCut> plan_cuts(const Freezing& work) {
  std::vector<PlannedCut> cuts;
  std::unordered_set<std::string> seen;
  std::optional<ShapeInference> shapes;

  for (const Entry& entry : work.entries) {
    for (const Endpoint& input : entry.inputs) {
      if (!needs_cutting(work, input) || !seen.insert(input.tensor).second) continue;
      if (!shapes) shapes.emplace(work.model);

      cuts.push_back(plan_cut(work, entry, input, *shapes));
    }
  }
  return cuts;
}

void retarget(Freezing& work, const std::string& from, const std::string& to) {
  for (Entry& entry : work.entries) {
    for (auto* side : {&entry.inputs, &entry.outputs}) {
      for (Endpoint& endpoint : *side) {
        if (endpoint.tensor == from) endpoint.tensor = to;
      }
    }
  }
}

Node placeholder_for(const Graph& graph, const PlannedCut& cut, std::string name) {
  Node node = make_placeholder(std::move(name), cut.dtype, cut.shape);
  node.device = graph.node(cut.port.node).device;
  return node;
}

/// Where nothing else of the node is of use, it becomes the Placeholder itself.
bool cut_in_place(Freezing& work, const PlannedCut& cut) {
  Graph& graph = work.model.graph;
  const NodeId id = cut.port.node;
  const Node& node = graph.node(id);
  if (node.is("Placeholder")) return true;
  if (output_count(node) != 1) return false;
  work.model.variables.erase(node.name);
  graph.update(id, placeholder_for(graph, cut, node.name));
  graph.set_inputs(id, {});
  for (const NodeId control : ids_of(graph.control_inputs(id))) graph.remove_control(control, id);
  return true;
}

void cut_beside(Freezing& work, PlannedCut& cut) {
  Graph& graph = work.model.graph;
  const NodeId source = cut.port.node;
  const std::string name = graph.unique_name(fmt::format("{}_{}", graph.name(source), cut.port.index));
  cut.placeholder = graph.add(placeholder_for(graph, cut, name));
  graph.redirect(cut.port, {cut.placeholder});
  retarget(work, cut.tensor, name);
  if (graph.node(source).op->effect == Effect::write) return;
  for (const NodeId consumer : ids_of(graph.control_consumers(source))) {
    graph.remove_control(source, consumer);
    graph.add_control(cut.placeholder, consumer);
  }
}

/// A Placeholder for a first output takes its node's name, unless the other outputs keep that node.
void name_placeholder(Freezing& work, const PlannedCut& cut) {
  Graph& graph = work.model.graph;
  const std::string present = graph.name(cut.placeholder);
  if (cut.port.index == 0 && !graph.find(cut.tensor)) {
    graph.rename(cut.placeholder, cut.tensor);
    retarget(work, present, cut.tensor);
  } else {
    work.notes.push_back(fmt::format("the input '{}:{}' is the Placeholder '{}'",
                                     parse_tensor_name(cut.tensor).node, cut.port.index, present));
  }
}

void remove_what_is_cut_off(Freezing& work, const std::vector<bool>& needed_before) {
  Graph& graph = work.model.graph;
  const std::vector<bool> needed = ancestors(graph, all_roots(work));
  const std::vector<NodeId> cut_off = nodes_where(
      graph, [&](NodeId id) { return id < needed_before.size() && needed_before[id] && !needed[id]; });
  const std::vector<bool> goes = descendants(graph, cut_off);
  for (NodeId id = 0; id < goes.size(); ++id) {
    if (goes[id]) graph.remove(id);
  }
}

void give_asked_shapes(Freezing& work, const std::vector<PlannedCut>& cuts) {
  std::map<NodeId, Shape> shapes;
  for (const PlannedCut& cut : cuts) {
    if (!cut.asked_shape) continue;
    shapes[cut.input()] = *cut.asked_shape;
    const bool takes_other_sizes = cut.shape.merge(*cut.asked_shape) != *cut.asked_shape;
    if (takes_other_sizes) work.widened[cut.tensor] = cut.shape;
    // The reference has to accept whatever the result does.
    const NodeId id = cut.port.node;
    if (!work.reference || !work.reference->graph.contains(id)) continue;
    Model& reference = *work.reference;
    if (reference.graph.node(id).is("Placeholder")) {
      set_input_shape(reference, id, *cut.asked_shape);
    } else if (takes_other_sizes) {
      forget_recorded_shapes(reference, reference.graph, id);
    }
  }
  reshape_inputs(work.model, shapes, all_roots(work));
}

/// One signature may feed what another computes, so such an input is not cut.
void check_uncut_inputs(const Freezing& work) {
  if (!regroups_tensors(work.options)) return;
  const Graph& graph = work.model.graph;
  const Nesting nesting(graph);
  const std::vector<bool> needed = ancestors(graph, all_roots(work));
  for (const Entry& entry : work.entries) {
    for (const Endpoint& input : entry.inputs) {
      const Port port = graph.tensor_named(input.tensor);
      check_can_be_fed(graph, {input.tensor, port, graph.dtype(port), {}}, nesting, needed);
    }
  }
}

}  // namespace

void cut_inputs(Freezing& work) {
  check_uncut_inputs(work);
  std::vector<PlannedCut> cuts = plan_cuts(work);
  if (cuts.empty()) return;
  Graph& graph = work.model.graph;
  const std::vector<bool> needed_before = ancestors(graph, all_roots(work));
  const Nesting nesting(graph);
  for (const PlannedCut& cut : cuts) check_can_be_fed(graph, cut, nesting, needed_before);

  Step step(work.journal, StepKind::cut, graph);
  for (PlannedCut& cut : cuts) {
    if (!cut_in_place(work, cut)) cut_beside(work, cut);
  }
  remove_what_is_cut_off(work, needed_before);
  for (const PlannedCut& cut : cuts) {
    if (cut.placeholder != no_node) name_placeholder(work, cut);
  }
  give_asked_shapes(work, cuts);
  for (const PlannedCut& cut : cuts) {
    if (cut.replaces_a_node) keep_scalar(work.model, cut.input());
  }
  if (!work.widened.empty()) restate_shapes(work.model);
  step.commit();
}

void untie_reads(Freezing& work) {
  Graph& graph = work.model.graph;
  const std::vector<bool> serves = ancestors(graph, serving_roots(work));
  Effects effects(work.model.functions);
  std::vector<NodeId> reads;
  for (const NodeId id : graph.nodes()) {
    if (!serves[id]) continue;
    const Effect effect = effects.of(graph, id);
    const bool takes_handle = std::ranges::any_of(
        graph.inputs(id), [&](Port input) { return graph.dtype(input) == DType::resource; });
    if (graph.node(id).op->flow != Flow::none || (effect == Effect::write && takes_handle)) return;
    // A function's results also wait for its branches that draw random numbers, as dropout does.
    const bool only_draws = effect == Effect::source && graph.node(id).op->call != Op::Call::none;
    if ((effect == Effect::read && takes_handle) || (only_draws && regroups_tensors(work.options)))
      reads.push_back(id);
  }
  Step step(work.journal, StepKind::cut, graph);
  for (const NodeId read : reads) {
    for (const NodeId consumer : ids_of(graph.control_consumers(read))) graph.remove_control(read, consumer);
  }
  step.commit();
}

}  // namespace graft
