#include "engine/analysis/graph_facts.h"

#include <algorithm>
#include <utility>

#include "engine/base/error.h"
#include "engine/base/limits.h"
#include "engine/base/vectors.h"
#include "engine/graph/traversal.h"
#include "engine/ops/traits.h"

namespace graft {
namespace {

Shape with_one_for(int64_t replaced, const Shape& shape) {
  if (!shape.has_rank()) return shape;
  return mapped(shape.dims(), [&](int64_t dim) { return dim == replaced ? 1 : dim; });
}

bool is_known_empty(const TensorFacts* facts) {
  return facts->shape.has_rank() && std::ranges::count(facts->shape.dims(), 0) > 0;
}

/// A pool or a slice may leave nothing of a dimension that was only taken for one, and then all that follows
/// would seem empty too.
void refill_emptied_dims(const ShapeCall& call, FactsList& outputs) {
  if (call.inputs.empty() || std::ranges::any_of(call.inputs, is_known_empty)) return;
  // Shapes, and what is computed from them, may well be empty.
  if (call.node.op->has(Trait::measures) || call.inputs[0]->elements) return;
  for (TensorFacts& output : outputs) {
    if (is_known_empty(&output)) output = {.dtype = output.dtype, .shape = with_one_for(0, output.shape)};
  }
}

bool is_reshaping_assignment(const Node& node) {
  return node.is("Assign") && !node.attr("validate_shape").boolean();
}

}  // namespace

GraphFacts::GraphFacts(const Model& model, CallFacts& calls)
    : model_(model), graph_(model.graph), calls_(calls) {
  for (const NodeId id : pinned_nodes(model).fed) fed_.insert(graph_.name(id));
}

GraphFacts::GraphFacts(const Model& model, CallFacts& calls, const Function& function,
                       std::function<FactsList()> arguments)
    : model_(model), graph_(function.body), calls_(calls), find_arguments_(std::move(arguments)) {}

const TensorFacts& GraphFacts::facts(Port port) {
  if (graph_.contains(port.node) && !postorder_.is_finished(port.node)) infer_with_ancestors(port.node);
  return known(port);
}

FactsList GraphFacts::input_facts(NodeId id) {
  return mapped(graph_.inputs(id), [&](Port input) { return facts(input); });
}

void GraphFacts::erase(NodeId id) {
  if (id >= outputs_.size()) return;
  postorder_.forget(id);
  outputs_[id].clear();
}

void GraphFacts::forget(NodeId id) {
  erase(id);
  note_change(id);
}

void GraphFacts::note_change(NodeId id) {
  if (!outputs_.empty()) changed_.push_back(id);
}

std::vector<NodeId> GraphFacts::forget_dependents() {
  std::vector<NodeId> reached = std::exchange(changed_, {});
  std::erase_if(reached, [&](NodeId id) { return !graph_.contains(id); });
  const auto reshapes = [&](NodeId id) { return is_reshaping_assignment(graph_.node(id)); };
  // It changes what is known of the variable, which does not depend on it.
  if (has_reshaping_assignment_ == false && std::ranges::any_of(reached, reshapes)) {
    has_reshaping_assignment_ = true;
    reached = graph_.nodes();
  }
  sort_and_deduplicate(reached);
  const size_t roots = reached.size();
  for (size_t place = 0; place < reached.size(); ++place) {
    const NodeId id = reached[place];
    if (place >= roots && !postorder_.is_finished(id)) continue;
    erase(id);
    for (const Use use : graph_.uses(id)) reached.push_back(use.node);
  }
  return reached;
}

const TensorFacts& GraphFacts::known(Port port) const {
  static const TensorFacts nothing;
  const bool is_there =
      port.node < outputs_.size() && static_cast<size_t>(port.index) < outputs_[port.node].size();
  return is_there ? outputs_[port.node][port.index] : nothing;
}

void GraphFacts::infer_with_ancestors(NodeId root) {
  outputs_.resize(std::max(outputs_.size(), graph_.id_limit()));
  std::vector<NodeId> roots = {root};
  std::vector<NodeId> order;
  std::vector<NodeId> loop_merges;
  const auto add_needs = [&](NodeId id, std::vector<NodeId>& needs) {
    for (const Port input : graph_.inputs(id)) {
      if (!graph_.contains(input.node)) continue;
      const bool closes_loop = is_back_edge(graph_, input.node, id);
      (closes_loop ? roots : needs).push_back(input.node);
      if (closes_loop) loop_merges.push_back(id);
    }
  };
  while (!roots.empty()) {
    const NodeId next = roots.back();
    roots.pop_back();
    postorder_.walk(next, add_needs, [&](NodeId id) { order.push_back(id); });
  }
  for (const NodeId id : order) outputs_[id] = infer(id);
  if (!loop_merges.empty()) settle_loops(order, loop_merges);
}

void GraphFacts::settle_loops(const std::vector<NodeId>& order, const std::vector<NodeId>& loop_merges) {
  constexpr int most_passes = 8;
  const auto is_settled = [&](NodeId id) { return same_facts(outputs_[id], infer(id)); };
  for (int pass = 0; pass <= most_passes && !std::ranges::all_of(loop_merges, is_settled); ++pass) {
    if (pass == most_passes) {
      for (const NodeId id : loop_merges) outputs_[id] = completed(id, {});
    }
    for (const NodeId id : order) outputs_[id] = infer(id);
  }
}

FactsList GraphFacts::infer(NodeId id) {
  try {
    return completed(id, infer_by_op(id));
  } catch (const Error&) {
    return completed(id, {});
  }
}

FactsList GraphFacts::infer_by_op(NodeId id) {
  const Node& node = graph_.node(id);
  const auto inputs = mapped(graph_.inputs(id), [&](Port input) { return &known(input); });
  if (input_count(node).value_or(static_cast<int>(inputs.size())) != std::ssize(inputs)) return {};
  if (node.op->flow == Flow::merge) return infer_merge(id);
  if (node.op->flow != Flow::none)
    return inputs.empty() ? FactsList() : FactsList(*output_count(node), *inputs[0]);
  if (node.is("Placeholder")) return {{.shape = placeholder_shape(node, model_.producer)}};
  if (node.is("_Arg") && find_arguments_) {
    if (!arguments_) arguments_ = find_arguments_();
    const auto index = static_cast<size_t>(node.attr("index").integer());
    return index < arguments_->size() ? FactsList{(*arguments_)[index]} : FactsList();
  }
  if (node.op->has(Trait::variable) && !node.is("VarHandleOp") && has_reshaping_assignment()) {
    return {};
  }
  if (call_kind(node, model_.functions) != Op::Call::none) {
    return calls_.outputs_of(node, mapped(inputs, [](const TensorFacts* input) { return *input; }));
  }
  std::optional<FactsList> inferred = infer_by_kernel({node, inputs});
  if (inferred && calls_.open_dims() == CallFacts::OpenDims::one)
    refill_emptied_dims({node, inputs}, *inferred);
  return inferred ? std::move(*inferred) : annotated_facts(node);
}

FactsList GraphFacts::infer_merge(NodeId id) const {
  // Starting from what an earlier pass found makes the facts only ever widen.
  std::optional<TensorFacts> common;
  if (!outputs_[id].empty()) common = outputs_[id].front();
  for (const Port input : graph_.inputs(id)) {
    const bool is_awaited =
        graph_.contains(input.node) && is_back_edge(graph_, input.node, id) && outputs_[input.node].empty();
    if (!is_awaited) common = common ? either(*common, known(input)) : known(input);
  }
  return {common.value_or(TensorFacts{}), {.shape = Shape::scalar()}};
}

FactsList GraphFacts::completed(NodeId id, FactsList outputs) const {
  const Node& node = graph_.node(id);
  size_t count = outputs.size();
  if (node.op->has_signature()) {
    // A node in a generic function may have a placeholder for its number of outputs.
    try {
      count = *output_count(node);
    } catch (const Error&) {
      return {};
    }
  } else {
    for (const Use use : graph_.uses(id))
      count = std::max<size_t>(count, graph_.source(use).index + size_t{1});
  }
  outputs.resize(std::min<size_t>(count, limits::ports));
  const bool is_fed = !fed_.empty() && fed_.contains(node.name);
  for (int port = 0; port < std::ssize(outputs); ++port) {
    TensorFacts& output = outputs[port];
    const DType declared = without_reference(graph_.dtype({id, port}));
    if (declared != DType::invalid) output.dtype = declared;
    if (is_fed && calls_.open_dims() == CallFacts::OpenDims::one)
      output.shape = with_one_for(unknown_dim, output.shape);
    complete_facts(output);
    if (is_fed) drop_value(output);
  }
  return outputs;
}

bool GraphFacts::has_reshaping_assignment() {
  if (!has_reshaping_assignment_) {
    has_reshaping_assignment_ = std::ranges::any_of(
        graph_.nodes(), [&](NodeId id) { return is_reshaping_assignment(graph_.node(id)); });
  }
  return *has_reshaping_assignment_;
}

}  // namespace graft
