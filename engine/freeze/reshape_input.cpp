#include "engine/analysis/nesting.h"
#include "engine/analysis/shapes.h"
#include "engine/base/error.h"
#include "engine/freeze/state.h"
#include "engine/graph/name_references.h"
#include "engine/graph/traversal.h"

namespace graft {
namespace {

/// The nodes among `candidates` whose shape function rejects its inputs, in order, each with its complaint.
std::vector<std::pair<NodeId, std::string>> misfits(const Model& model,
                                                    const std::vector<NodeId>& candidates) {
  std::vector<std::pair<NodeId, std::string>> found;
  ShapeInference shapes(model);
  for (const NodeId id : candidates) {
    const Kernel* kernel = find_kernel(*model.graph.node(id).op);
    if (kernel == nullptr || !kernel->infer_shapes) continue;
    std::vector<const TensorFacts*> inputs;
    for (const Port input : model.graph.inputs(id)) inputs.push_back(&shapes.facts(input));
    try {
      kernel->infer_shapes({model.graph.node(id), inputs});
    } catch (const Unsupported&) {
      continue;
    } catch (const Error& error) {
      found.emplace_back(id, error.diagnostics().front().message);
    }
  }
  return found;
}

}  // namespace

void set_input_shape(Model& model, NodeId placeholder, const Shape& shape) {
  Graph& graph = model.graph;
  const bool only_narrows = placeholder_shape(graph.node(placeholder), model.producer).merge(shape) == shape;
  if (!only_narrows) forget_output_shapes(graph, placeholder);
  graph.set_attr(placeholder, "shape", shape);
}

void reshape_input(Model& model, NodeId placeholder, const Shape& shape, const std::vector<NodeId>& roots) {
  const Graph& graph = model.graph;
  const Shape before = placeholder_shape(graph.node(placeholder), model.producer);
  if (shape == before) return;
  const std::vector<bool> follows = descendants(graph, std::vector{placeholder});
  const std::vector<bool> needed = ancestors(graph, roots);
  const Nesting nesting(graph);
  std::vector<NodeId> always_run = topological_order(graph);
  std::erase_if(always_run,
                [&](NodeId id) { return !follows[id] || !needed[id] || nesting.in_loop_or_branch(id); });

  // A shape function may also fail because it knows too little; that is no fault of the new shape.
  set_input_shape(model, placeholder, before.relax(shape) == shape ? shape : before);
  std::vector<bool> failed_anyway(graph.id_limit());
  for (const auto& [id, complaint] : misfits(model, always_run)) failed_anyway[id] = true;

  set_input_shape(model, placeholder, shape);
  for (const auto& [id, complaint] : misfits(model, always_run)) {
    if (failed_anyway[id]) continue;
    fail("the input '{}' with the shape {} does not fit '{}' ({}): {}", graph.name(placeholder),
         to_string(shape), graph.name(id), graph.node(id).op->name, complaint);
  }
}

}  // namespace graft
