#include "engine/rewrite/workspace.h"

#include <numeric>

#include "engine/analysis/batch_sizes.h"
#include "engine/analysis/input_sources.h"
#include "engine/analysis/model_shapes.h"
#include "engine/graph/clusters.h"
#include "engine/graph/gradients.h"
#include "engine/graph/name_references.h"
#include "engine/graph/recorded_shapes.h"
#include "engine/graph/resources.h"
#include "engine/graph/signatures.h"
#include "engine/graph/traversal.h"
#include "engine/rewrite/firing/annotations.h"

namespace graft {

Workspace::Workspace(Model& model, Effects& effects, Function* function, std::shared_ptr<Shared> shared)
    : model_(model),
      effects_(effects),
      function_(function),
      graph_(function != nullptr ? function->body : model.graph),
      shared_(std::move(shared)) {
  if (function == nullptr) pin_names();
}

void Workspace::pin_names() {
  const PinnedNodes pinned = pinned_nodes(model_);
  for (const NodeId id : pinned.all) pins_[graph_.name(id)];
  // Its value is saved under this node's name, though no edge leads from it to the function.
  for (const NodeId id : saved_for_functions(model_)) pins_[graph_.name(id)];
  for (const NodeId id : pinned.fed) {
    Pin& fed = pins_[graph_.name(id)];
    fed.is_fed = true;
    fed.ports.resize(output_count(graph_.node(id)).value_or(1));
    std::iota(fed.ports.begin(), fed.ports.end(), 0);
  }
  const auto pin_port = [&](const std::string& tensor) {
    const TensorName name = parse_tensor_name(tensor);
    const std::optional<NodeId> id = graph_.find(name.node);
    if (id && output_count(graph_.node(*id)) != 0) pins_[name.node].ports.push_back(name.port);
  };
  for (const std::string& output : model_.boundary.outputs) pin_port(output);
  for (const auto& [key, signature] : model_.signatures) {
    for (const KeyedTensor& output : keyed_tensors(signature.outputs)) pin_port(output.tensor);
  }
}

const Workspace::Pin* Workspace::pin(NodeId id) const {
  const auto found = pins_.find(graph_.name(id));
  return found == pins_.end() ? nullptr : &found->second;
}

bool Workspace::is_fed(NodeId id) const {
  const Pin* found = pin(id);
  return found != nullptr && found->is_fed;
}

bool Workspace::is_compiled(const Node& node) {
  if (function_ != nullptr && !shared_->compiled) shared_->compiled = compiled_functions(model_);
  return asks_to_be_compiled(node.attrs) ||
         (function_ != nullptr && shared_->compiled->contains(function_->name));
}

bool Workspace::is_differentiated() {
  if (function_ != nullptr && !shared_->differentiated)
    shared_->differentiated = differentiated_functions(model_);
  return function_ != nullptr && shared_->differentiated->contains(function_->name);
}

Port Workspace::behind_identities(Port port) const {
  // Without a bound, asking at every node of a long chain would take quadratic time.
  constexpr int most_identities = 16;
  static const Op* const identity = find_op("Identity");
  int hops = 0;
  return forwarded_source(graph_, port, [&](NodeId at) {
    return graph_.node(at).op == identity && hops++ < most_identities && !is_fed(at);
  });
}

std::optional<NodeId> Workspace::constant_node(Port port) const {
  const NodeId id = behind_identities(port).node;
  if (constant_of(graph_.node(id)) == nullptr || is_fed(id) || effects_.is_overwritten(graph_, id))
    return std::nullopt;
  return id;
}

const Constant* Workspace::constant(Port port) const {
  const std::optional<NodeId> id = constant_node(port);
  return id ? constant_of(graph_.node(*id)) : nullptr;
}

TopologicalIndex& Workspace::positions() {
  return positions_ ? *positions_ : positions_.emplace(graph_, topological_order(graph_));
}

Prerequisites& Workspace::prerequisites() {
  return prerequisites_ ? *prerequisites_
                        : prerequisites_.emplace(graph_, effects_, topological_order(graph_));
}

ShapeInference& Workspace::shapes() { return model_shapes().of(function_); }

ModelShapes& Workspace::model_shapes() {
  if (!shared_->shapes) shared_->shapes = std::make_shared<ModelShapes>(model_);
  return *shared_->shapes;
}

RecordedShapes& Workspace::recorded_shapes() {
  if (!recorded_shapes_) recorded_shapes_ = std::make_shared<RecordedShapes>(model_, graph_);
  return *recorded_shapes_;
}

BatchSizes& Workspace::batch_sizes() {
  if (!batch_sizes_) batch_sizes_ = std::make_shared<BatchSizes>(model_, function_, shapes());
  return *batch_sizes_;
}

Duplicates& Workspace::duplicates() { return duplicates_ ? *duplicates_ : duplicates_.emplace(*this); }

std::vector<std::string> Workspace::sources_of(NodeId id) {
  if (!shared_->sources) shared_->sources = std::make_shared<InputSources>(model_);
  return shared_->sources->of(function_, id);
}

void Workspace::index_colocation(NodeId id) {
  for (const std::string& name : colocation_names(graph_.node(id))) (*colocation_)[name].push_back(id);
}

bool Workspace::has_colocation() {
  if (!colocation_) {
    colocation_.emplace();
    for (const NodeId id : graph_.nodes()) index_colocation(id);
  }
  return !colocation_->empty();
}

std::vector<NodeId>& Workspace::colocated_with(const std::string& name) {
  has_colocation();
  return (*colocation_)[name];
}

std::vector<NodeId> Workspace::start_afresh() {
  std::vector<NodeId> order = topological_order(graph_);
  positions_.emplace(graph_, order);
  prerequisites_.emplace(graph_, effects_, order);
  model_shapes().start_afresh(function_);
  recorded_shapes_.reset();
  duplicates_.reset();
  forget_batch_sizes();
  forget_sources();
  return order;
}

void Workspace::prepare_for_edit() {
  positions();
  prerequisites();
  prepare_for_inlining();
}

void Workspace::prepare_for_inlining() {
  has_colocation();
  model_shapes().prepare_for_edit(function_);
}

void Workspace::note(const Changes& changes) {
  forget_batch_sizes();
  model_shapes().note(function_, changes);
  for (const auto& [id, former] : changes.updated) {
    if (shared_->sources) shared_->sources->forget(function_, id);
    if (recorded_shapes_) recorded_shapes_->note_change(id);
  }
  if (!recorded_shapes_) return;
  for (const NodeId id : changes.added) recorded_shapes_->note_change(id);
  for (const NodeId id : changes.rewired) recorded_shapes_->note_change(id);
}

void Workspace::note_inlining(const Changes& changes) {
  forget_order();
  model_shapes().forget_dependents(function_);
  if (!colocation_) return;
  for (const NodeId id : changes.added) index_colocation(id);
}

void Workspace::note_new_meaning(bool changes_facts) {
  model_shapes().forget_other_graphs(function_);
  if (!changes_facts) return;
  model_shapes().forget_dependents(function_);
  if (function_ != nullptr) model_shapes().recheck_arguments(*function_);
}

void Workspace::forget_shapes() { shared_->shapes.reset(); }

void Workspace::forget_order() {
  effects_.forget_overwritten();
  positions_.reset();
  prerequisites_.reset();
  forget_sources();
}

void Workspace::forget_structure() {
  forget_order();
  forget_shapes();
  recorded_shapes_.reset();
  colocation_.reset();
}

void Workspace::forget_shape(NodeId id) {
  model_shapes().forget(function_, id);
  if (shared_->sources) shared_->sources->forget(function_, id);
}

void Workspace::end_pass() {
  if (std::exchange(prerequisites_are_stale_, false)) prerequisites_.reset();
  if (!std::exchange(signatures_are_stale_, false) || model_.signatures.empty()) return;
  model_shapes().forget_dependents(function_);
  restate_signatures(*this);
}

}  // namespace graft
