#include "engine/analysis/model_shapes.h"

#include <utility>

#include "engine/analysis/graph_facts.h"

namespace graft {

ModelShapes::ModelShapes(const Model& model) : model_(model) {}

ModelShapes::~ModelShapes() = default;

CallFacts& ModelShapes::callers() {
  if (!callers_) callers_ = std::make_unique<CallFacts>(model_);
  return *callers_;
}

const FactsList& ModelShapes::arguments_of(const Function& function) {
  std::optional<FactsList>& arguments = scopes_[&function].arguments;
  if (!arguments) arguments = callers().arguments_of(function);
  return *arguments;
}

ShapeInference& ModelShapes::of(const Function* function) {
  std::optional<ShapeInference>& inference = scopes_[function].inference;
  if (inference) return *inference;
  if (function == nullptr) return inference.emplace(model_);
  return inference.emplace(model_, *function, [this, function] { return arguments_of(*function); });
}

ShapeInference ModelShapes::afresh(const Function& function) {
  return {model_, function, [this, &function] { return callers().arguments_of(function); }};
}

void ModelShapes::prepare_for_edit(const Function* function) {
  if (function != nullptr) arguments_of(*function);
}

void ModelShapes::note(const Function* function, const Changes& changes) {
  has_changed_ = true;
  if (callers_) callers_->note(function, changes);
  std::optional<ShapeInference>& inference = scopes_[function].inference;
  if (!inference) return;
  for (const NodeId id : changes.added) inference->note_change(id);
  for (const NodeId id : changes.rewired) inference->note_change(id);
  for (const auto& [id, former] : changes.updated) inference->forget(id);
}

void ModelShapes::forget(const Function* function, NodeId id) {
  if (std::optional<ShapeInference>& inference = scopes_[function].inference) inference->forget(id);
}

void ModelShapes::forget_dependents(const Function* function) {
  if (std::optional<ShapeInference>& inference = scopes_[function].inference) inference->forget_dependents();
}

void ModelShapes::forget_other_graphs(const Function* function) {
  std::erase_if(scopes_, [&](const auto& scope) { return scope.first != function; });
  if (function != nullptr && callers_) callers_->forget_results(*function);
}

void ModelShapes::recheck_arguments(const Function& function) {
  if (!same_facts(arguments_of(function), callers().arguments_of(function))) scopes_.erase(&function);
}

void ModelShapes::forget_body(const Function& function) {
  scopes_.erase(&function);
  if (!callers_) return;
  Changes changes;
  changes.rewired = function.body.nodes();
  callers_->note(&function, changes);
  callers_->forget_results(function);
}

void ModelShapes::start_afresh(const Function* function) {
  scopes_.erase(function);
  if (std::exchange(has_changed_, false)) callers_.reset();
}

}  // namespace graft
