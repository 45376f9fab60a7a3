#include "engine/analysis/shapes.h"

#include "engine/analysis/graph_facts.h"
#include "engine/graph/name_references.h"

namespace graft {

struct ShapeInference::Implementation {
  Implementation(const Model& source, const Function* body_of, std::function<FactsList()> given)
      : model(source),
        function(body_of),
        arguments(std::move(given)),
        calls(model),
        graph(function == nullptr ? GraphFacts(model, calls) : GraphFacts(model, calls, *function, [this] {
          return arguments ? arguments() : calls.arguments_of(*function);
        })) {}

  const Model& model;
  const Function* function;
  std::function<FactsList()> arguments;
  CallFacts calls;
  GraphFacts graph;
};

ShapeInference::ShapeInference(const Model& model, const Function* function)
    : implementation_(std::make_unique<Implementation>(model, function, nullptr)) {}

ShapeInference::ShapeInference(const Model& model, const Function& function,
                               std::function<FactsList()> arguments)
    : implementation_(std::make_unique<Implementation>(model, &function, std::move(arguments))) {}

ShapeInference::~ShapeInference() = default;

const TensorFacts& ShapeInference::facts(Port port) { return implementation_->graph.facts(port); }

void ShapeInference::forget(NodeId id) { implementation_->graph.forget(id); }

void ShapeInference::forget_all() {
  implementation_ = std::make_unique<Implementation>(implementation_->model, implementation_->function,
                                                     implementation_->arguments);
}

void ShapeInference::note_change(NodeId id) { implementation_->graph.note_change(id); }

void ShapeInference::forget_dependents() {
  implementation_->graph.forget_dependents();
  // Only so many calls of one function are inferred, and those of the past must not count.
  implementation_->calls.forget_all();
}

void add_output_shapes(Model& model) {
  ShapeInference inference(model);
  for (const NodeId id : model.graph.nodes()) {
    // TensorFlow rejects a list that is too short, so a node with an unknown number of outputs gets none.
    const int count = output_count(model.graph.node(id)).value_or(0);
    AttrValue::List shapes;
    for (int port = 0; port < count; ++port) shapes.emplace_back(inference.shape({id, port}));
    if (count > 0) model.graph.set_attr(id, output_shapes_attr, std::move(shapes));
  }
}

}  // namespace graft
