#include <algorithm>

#include "engine/analysis/graph_facts.h"
#include "engine/base/error.h"

namespace graft {
namespace {

/// Beyond these, nothing is assumed. They keep the work linear however calls nest.
constexpr int most_call_depth = 48;
constexpr size_t most_calls_inferred = 16;
constexpr int most_while_passes = 8;

class CallDepth {
 public:
  explicit CallDepth(int& depth) : depth_(++depth) {}
  ~CallDepth() { --depth_; }
  CallDepth(const CallDepth&) = delete;
  CallDepth& operator=(const CallDepth&) = delete;

 private:
  int& depth_;
};

/// The function of a batching call sees the rows of other requests too, and perhaps padding. So of the first
/// `count` tensors, neither the values nor the number of rows is the same on both sides of the call.
FactsList with_any_rows(FactsList tensors, size_t count) {
  for (TensorFacts& facts : std::span(tensors).first(std::min(count, tensors.size()))) {
    Dims dims = facts.shape.rank() > 0 ? facts.shape.dims() : Dims();
    if (!dims.empty()) dims[0] = unknown_dim;
    facts = {.dtype = facts.dtype, .shape = dims.empty() ? Shape() : Shape(dims)};
  }
  return tensors;
}

FactsList as_batched(const Node& call, FactsList inputs) {
  return with_any_rows(std::move(inputs), argument_length(call, call.op->inputs[0]));
}

}  // namespace

FactsList CallFacts::outputs_of(const Node& node, FactsList inputs) {
  if (node.op->has(Op::Trait::batches))
    return with_any_rows(results_of(callee_of(node), as_batched(node, std::move(inputs))), SIZE_MAX);
  if (node.op->call == Op::Call::while_) return loop_invariants(node, std::move(inputs));
  if (first_argument(node) == 0) return results_of(callee_of(node), std::move(inputs));
  inputs.erase(inputs.begin());
  std::optional<FactsList> common;
  for (const FunctionRef& branch : branches_of(node)) {
    FactsList results = results_of(branch, inputs);
    common = common ? either(*common, results) : std::move(results);
  }
  return *common;
}

FactsList CallFacts::loop_invariants(const Node& node, FactsList variables) {
  for (int pass = 0; pass < most_while_passes; ++pass) {
    FactsList widened = either(variables, results_of(node.attr("body").function(), variables));
    if (same_facts(widened, variables)) return variables;
    variables = std::move(widened);
  }
  return {};
}

FactsList CallFacts::results_of(const FunctionRef& reference, FactsList arguments) {
  const Function& function = instances_.instance(reference);
  if (known_calls_[&function].size() >= most_calls_inferred) arguments.clear();
  for (const auto& [given, results] : known_calls_[&function]) {
    if (same_facts(given, arguments)) return results;
  }
  if (depth_ >= most_call_depth) return {};
  const CallDepth deeper(depth_);
  GraphFacts body(model_, *this, function, [&] { return arguments; });
  FactsList results;
  for (const NodeId result : function.results) results.push_back(body.facts(function.body.input(result, 0)));
  known_calls_[&function].emplace_back(std::move(arguments), results);
  return results;
}

const std::vector<CallFacts::Site>& CallFacts::sites_of(const Function& function) {
  const auto add_calls_in = [&](const Function* caller, const Graph& graph) {
    for (const NodeId id : graph.nodes()) {
      if (graph.node(id).op->effect != Effect::write) continue;
      for (const std::string& callee : called_functions(graph.node(id), model_.functions))
        (*sites_)[callee].push_back({caller, id});
    }
  };
  if (!sites_) {
    sites_.emplace();
    add_calls_in(nullptr, model_.graph);
    for (const auto& [name, caller] : model_.functions) add_calls_in(&caller, caller.body);
  }
  return (*sites_)[function.name];
}

FactsList CallFacts::arguments_of(const Function& function) {
  const auto [known, is_new] = known_arguments_.try_emplace(&function);
  if (!is_new || depth_ >= most_call_depth) return known->second;
  const CallDepth deeper(depth_);
  std::optional<FactsList> common;
  for (const auto& [caller, id] : sites_of(function)) {
    FactsList passed = passed_by(caller, id, function);
    common = common ? either(*common, passed) : std::move(passed);
  }
  // A function that nothing calls has only its own word for its arguments.
  for (size_t i = 0; !common && i < function.arguments.size(); ++i) {
    const FactsList declared = annotated_facts(function.body.node(function.arguments[i]));
    known->second.push_back(declared.empty() ? TensorFacts{} : declared.front());
  }
  if (common) known->second = std::move(*common);
  std::ranges::for_each(known->second, drop_value);
  return known->second;
}

FactsList CallFacts::passed_by(const Function* caller, NodeId id, const Function& callee) {
  const Node& node = (caller == nullptr ? model_.graph : caller->body).node(id);
  if (call_kind(node, model_.functions) == Op::Call::none || caller == &callee) return {};
  const auto find_arguments = [this, caller] { return arguments_of(*caller); };
  GraphFacts& facts =
      caller == nullptr ? callers_.try_emplace(caller, model_, *this).first->second
                        : callers_.try_emplace(caller, model_, *this, *caller, find_arguments).first->second;
  FactsList passed = facts.input_facts(id);
  try {
    if (node.op->call == Op::Call::while_) return loop_invariants(node, std::move(passed));
    if (node.op->has(Op::Trait::batches)) return as_batched(node, std::move(passed));
  } catch (const Error&) {
    // As for any node that is at fault, nothing is known.
    return {};
  }
  if (first_argument(node) > 0 && !passed.empty()) passed.erase(passed.begin());
  return passed;
}

}  // namespace graft
