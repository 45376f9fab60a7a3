#include "engine/freeze/reshape_input.h"

#include "engine/analysis/model_shapes.h"
#include "engine/analysis/nesting.h"
#include "engine/base/error.h"
#include "engine/base/vectors.h"
#include "engine/freeze/state.h"
#include "engine/graph/name_references.h"
#include "engine/graph/searches.h"
#include "engine/graph/traversal.h"
#include "engine/interpreter/checked_calls.h"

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
    // It takes any tensor when it runs, but TensorFlow would not import it.
    const Node& node = model.graph.node(id);
    if (node.is("PlaceholderWithDefault") && !node.attr("shape").shape().is_compatible_with(inputs[0]->shape))
      found.emplace_back(id, "it declares " + to_string(node.attr("shape").shape()));
    try {
      infer_checked(*kernel, {node, inputs});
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
  if (!only_narrows) forget_recorded_shapes(model, graph, placeholder);
  graph.set_attr(placeholder, "shape", shape);
}

void restate_shapes(Model& model) {
  ModelShapes model_shapes(model);
  const auto restate_in = [&](Graph& graph, const Function* function) {
    ShapeInference& shapes = model_shapes.of(function);
    for (const NodeId id : graph.nodes()) {
      const AttrValue* recorded = graph.node(id).attrs.find("output_shapes");
      if (recorded == nullptr || graph.node(id).op->call == Op::Call::none) continue;
      AttrValue::List restated = recorded->list();
      for (int port = 0; port < std::ssize(restated); ++port) {
        if (!restated[port].shape().has_rank()) restated[port] = shapes.shape({id, port});
      }
      if (restated != recorded->list()) graph.set_attr(id, "output_shapes", std::move(restated));
    }
  };
  restate_in(model.graph, nullptr);
  for (auto& [name, function] : model.functions) restate_in(function.body, &function);
  ShapeInference shapes(model);
  for (auto& [name, signature] : model.signatures) {
    for (auto& [key, output] : signature.outputs) {
      const std::optional<NodeId> id = find_node_of(model.graph, output.tensor);
      if (!id) continue;
      const Shape& inferred = shapes.shape({*id, parse_tensor_name(output.tensor).port});
      output.shape = output.shape.is_compatible_with(inferred) ? output.shape.relax(inferred) : inferred;
    }
  }
}

void keep_scalar(Model& model, NodeId placeholder) {
  Graph& graph = model.graph;
  const Node& node = graph.node(placeholder);
  if (node.attr("shape").shape() == placeholder_shape(node, model.producer)) return;
  const std::string scope = node.name + "/scalar";
  Node reshape = make_node(graph.unique_name(scope), "Reshape", {{"T", node.attr("dtype")}});
  reshape.device = node.device;
  const NodeId no_dims =
      graph.add(make_const(graph.unique_name(scope + "/shape"), Tensor::zeros(DType::int32, {0})));
  const NodeId scalar = graph.add(std::move(reshape));
  graph.redirect({placeholder}, {scalar});
  graph.set_inputs(scalar, std::vector<Port>{{placeholder}, {no_dims}});
}

void reshape_inputs(Model& model, const std::map<NodeId, Shape>& shapes, const std::vector<NodeId>& roots) {
  const Graph& graph = model.graph;
  const auto present = [&](NodeId id) { return placeholder_shape(graph.node(id), model.producer); };
  std::vector<NodeId> changed = keys_of(shapes);
  std::erase_if(changed, [&](NodeId id) { return shapes.at(id) == present(id); });
  if (changed.empty()) return;
  const std::vector<bool> follows = descendants(graph, changed);
  const std::vector<bool> needed = ancestors(graph, roots);
  const Nesting nesting(graph);
  std::vector<NodeId> always_run = topological_order(graph);
  std::erase_if(always_run,
                [&](NodeId id) { return !follows[id] || !needed[id] || nesting.in_loop_or_branch(id); });

  // A shape function may also fail because it knows too little; that is no fault of the new shapes.
  for (const NodeId id : changed) set_input_shape(model, id, present(id).relax(shapes.at(id)));
  std::vector<bool> failed_anyway(graph.id_limit());
  for (const auto& [id, complaint] : misfits(model, always_run)) failed_anyway[id] = true;

  for (const NodeId id : changed) set_input_shape(model, id, shapes.at(id));
  for (const auto& [id, complaint] : misfits(model, always_run)) {
    if (failed_anyway[id]) continue;
    const std::vector<bool> feeds = ancestors(graph, std::vector{id});
    const NodeId input = *std::ranges::find_if(changed, [&](NodeId each) { return feeds[each]; });
    throw Error(fmt::format("the input '{}' with the shape {} does not fit '{}' ({}): {}", graph.name(input),
                            to_string(shapes.at(input)), graph.name(id), graph.node(id).op->name, complaint),
                "give a size that this node takes, or change the size of its other inputs too");
  }
}

}  // namespace graft
