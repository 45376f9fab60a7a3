#include "engine/rewrite/firing/type_checks.h"

#include <algorithm>

#include "engine/analysis/facts.h"
#include "engine/graph/numbering.h"
#include "engine/ops/traits.h"
#include "engine/rewrite/firing/refusal.h"

namespace graft {
namespace {

bool are_known_to_differ(DType a, DType b) { return a != DType::invalid && b != DType::invalid && a != b; }

void check_dtype(Draft& draft, Port old, DType before, DType after) {
  if (is_reference(after) && !is_reference(before)) {
    refuse(Refusal::Reason::side_effect,
           "'{}' reads a variable, which its consumers would read at another time", draft.graph.name(old));
  }
  if (!are_known_to_differ(before, after)) return;
  if (!draft.changes_meaning() && without_reference(before) != after) {
    refuse(Refusal::Reason::dtype, "'{}' is {}, but its replacement is {}", draft.graph.name(old),
           to_string(before), to_string(after));
  }
  draft.is_reshaped = true;
}

void check_shape(Draft& draft, Port old, const Shape& before, const Shape& after) {
  const bool fits = draft.match_of(old.node).may_broadcast ? after.has_rank() && after.merge(before) == after
                                                           : before.is_compatible_with(after);
  if (!fits && !draft.changes_meaning()) {
    refuse(Refusal::Reason::shape, "'{}' has shape {}, but its replacement {} {}", draft.graph.name(old),
           to_string(before), before.is_compatible_with(after) ? "is only known to have" : "has",
           to_string(after));
  }
  // What was known of the old shape may be untrue of the new one.
  if (draft.changes_meaning() && after.merge(before) != after) draft.is_reshaped = true;
  // An input's shape is no finding but a promise, on which signatures and annotations rest.
  if (draft.graph.node(old.node).op->has(Trait::placeholder) && before != after) draft.is_reshaped = true;
}

/// Shape inference takes a node that must fail for one of unknown shape, which would pass for any.
void check_inputs_fit(Draft& draft, NodeId id) {
  const Node& node = draft.graph.node(id);
  const Constant* constant = constant_of(node);
  if (constant != nullptr && constant->dtype() != output_dtype(node, 0)) {
    refuse(Refusal::Reason::dtype, "'{}' would be {}, but hold {}", node.name,
           to_string(output_dtype(node, 0)), to_string(constant->dtype()));
  }
  if (draft.graph.inputs(id).empty() || !draft.workspace.is_pure(id) || node.op->effect != Effect::none)
    return;
  ShapeInference& shapes = draft.workspace.shapes();
  if (shapes.shape({id}).has_rank()) return;
  std::vector<const TensorFacts*> inputs;
  inputs.reserve(draft.graph.inputs(id).size());
  for (const Port input : draft.graph.inputs(id)) inputs.push_back(&shapes.facts(input));
  try {
    infer_by_kernel({node, inputs});
  } catch (const Unsupported&) {
    return;
  } catch (const Error& error) {
    refuse(Refusal::Reason::shape, "the inputs of the {} would not fit it: {}", node.op->name,
           error.diagnostics().front().message);
  }
}

bool is_same_value(const Graph& graph, Port old, Port tensor) {
  if (graph.node(old.node).op->forwards_inputs && graph.input(old.node, old.index) == tensor) return true;
  return tensor.index == old.index && are_duplicates(graph, old.node, tensor.node);
}

void check_input_type(const Graph& graph, Use use) {
  const DType wanted = input_dtype(graph.node(use.node), static_cast<int>(use.slot));
  const DType given = graph.dtype(graph.source(use));
  if (!are_known_to_differ(wanted, is_reference(wanted) ? given : without_reference(given))) return;
  refuse(Refusal::Reason::dtype, "'{}' takes {}, but '{}' would be {}", graph.name(use.node),
         to_string(wanted), graph.name(graph.source(use)), to_string(given));
}

}  // namespace

void check_types(Draft& draft, const Draft::Target& target) {
  const Graph& graph = draft.graph;
  if (output_count(graph.node(target.node)) == 0) return;
  for (int port = 0; port < std::ssize(target.tensors); ++port) {
    const Port old{target.node, port};
    const Port tensor = target.tensors[port];
    if (tensor.node == no_node) continue;
    if (output_count(graph.node(tensor.node)) == 0) {
      refuse(Refusal::Reason::invalid_node, "{} has no output", graph.node(tensor.node).op->name);
    }
    check_dtype(draft, old, graph.dtype(old), graph.dtype(tensor));
    if (is_same_value(graph, old, tensor)) continue;
    const Shape before = draft.shape_before_change(old);
    check_shape(draft, old, before, draft.workspace.shapes().shape(tensor));
  }
}

void check_edited_nodes(Draft& draft) {
  const Graph& graph = draft.graph;
  for (const auto& [id, shapes] : draft.edited) draft.workspace.forget_shape(id);
  for (const auto& [id, shapes] : draft.edited) {
    if (!graph.contains(id)) continue;
    check_edit_is_private(draft, id);
    const Node& former = *draft.remembered.find(id)->node;
    const Node& node = graph.node(id);
    if (input_count(node) != input_count(former) || output_count(node) != output_count(former)) {
      refuse(Refusal::Reason::invalid_node, "'{}' would have another number of inputs or outputs", node.name);
    }
    for (uint32_t slot = 0; slot < graph.inputs(id).size(); ++slot) check_input_type(graph, {id, slot});
    check_inputs_fit(draft, id);
    for (int port = 0; port < std::ssize(shapes); ++port) {
      check_dtype(draft, {id, port}, output_dtype(former, port), output_dtype(node, port));
      check_shape(draft, {id, port}, shapes[port], draft.workspace.shapes().shape({id, port}));
    }
  }
}

void check_new_nodes(Draft& draft) {
  for (const NodeId id : draft.new_nodes()) check_inputs_fit(draft, id);
}

void check_consumer_types(const Graph& graph, NodeId id) {
  for (const Use use : graph.uses(id)) check_input_type(graph, use);
}

}  // namespace graft
