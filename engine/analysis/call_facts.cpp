#include <algorithm>
#include <utility>

#include "engine/analysis/graph_facts.h"
#include "engine/base/error.h"
#include "engine/base/vectors.h"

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
  const Function& function = instances_->instance(reference);
  has_copies_ = has_copies_ || &function != &model_.functions.at(reference.name);
  if (calls_inferred_[&function] >= most_calls_inferred) arguments.clear();
  for (const auto& [given, results] : known_calls_[&function]) {
    if (same_facts(given, arguments)) return results;
  }
  if (depth_ >= most_call_depth) return {};
  const CallDepth deeper(depth_);
  GraphFacts body(model_, *this, function, [&] { return arguments; });
  FactsList results;
  for (const NodeId result : function.results) results.push_back(body.facts(function.body.input(result, 0)));
  ++calls_inferred_[&function];
  known_calls_[&function].emplace_back(std::move(arguments), results);
  return results;
}

bool CallFacts::Site::operator<(const Site& other) const {
  // By name, since what is inferred must not depend on addresses.
  const auto name = [](const Function* function) {
    return function != nullptr ? std::string_view(function->name) : std::string_view();
  };
  return std::pair(name(caller), id) < std::pair(name(other.caller), other.id);
}

std::vector<std::string> CallFacts::callees_at(Site site) const {
  const Graph& graph = graph_of(site.caller);
  if (!graph.contains(site.id) || graph.node(site.id).op->effect != Effect::write) return {};
  return called_functions(graph.node(site.id), model_.functions);
}

void CallFacts::add_site(Site site) {
  for (const std::string& callee : callees_at(site)) (*sites_)[callee].insert(site);
}

const std::set<CallFacts::Site>& CallFacts::sites_of(const Function& function) {
  if (!sites_) {
    sites_.emplace();
    for (const NodeId id : model_.graph.nodes()) add_site({nullptr, id});
    for (const auto& [name, caller] : model_.functions) {
      for (const NodeId id : caller.body.nodes()) add_site({&caller, id});
    }
  }
  return (*sites_)[function.name];
}

FactsList CallFacts::arguments_of(const Function& function) {
  if (depth_ == 0) calls_inferred_.clear();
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
  const Node& node = graph_of(caller).node(id);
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

void CallFacts::note(const Function* edited, const Changes& changes) {
  if (!sites_) return;
  for (const auto* formers : {&changes.removed, &changes.updated}) {
    for (const auto& [id, node] : *formers) {
      std::vector<std::string> callees = called_functions(*node, model_.functions);
      for (const std::string& callee : callees) (*sites_)[callee].erase({edited, id});
      forget_arguments(std::move(callees));
    }
  }
  std::vector<NodeId> changed = mapped(changes.updated, &Changes::Former::id);
  changed.insert(changed.end(), changes.added.begin(), changes.added.end());
  for (const NodeId id : changed) add_site({edited, id});
  changed.insert(changed.end(), changes.rewired.begin(), changes.rewired.end());
  forget_below(edited, std::move(changed));
}

void CallFacts::forget_below(const Function* caller, std::vector<NodeId> ids) {
  if (const auto facts = callers_.find(caller); facts != callers_.end()) {
    for (const NodeId id : ids) facts->second.forget(id);
    std::ranges::copy(facts->second.forget_dependents(), std::back_inserter(ids));
  }
  for (const NodeId id : ids) forget_arguments(callees_at({caller, id}));
}

void CallFacts::forget_arguments(std::vector<std::string> names) {
  while (!names.empty()) {
    const auto found = model_.functions.find(names.back());
    names.pop_back();
    if (found == model_.functions.end()) continue;
    const Function& function = found->second;
    if (known_arguments_.erase(&function) > 0 && callers_.erase(&function) > 0)
      std::ranges::move(direct_callees(function.body, model_.functions), std::back_inserter(names));
  }
}

/// Most changes do not show in a function's results. In a small one, finding that out costs less than
/// inferring anew all that follows its calls.
bool CallFacts::gives_known_results(const Function& function) {
  constexpr size_t most_nodes = 256;
  if (function.body.size() > most_nodes) return false;
  const auto calls = std::exchange(known_calls_[&function], {});
  calls_inferred_.clear();
  const auto is_same = [&](const auto& call) {
    return same_facts(results_of({function.name}, call.first), call.second);
  };
  if (std::ranges::all_of(calls, is_same)) return true;
  known_calls_[&function] = calls;
  return false;
}

void CallFacts::forget_results(const Function& function) {
  if (has_copies_) return forget_all();
  if (gives_known_results(function)) return;
  for (std::vector<const Function*> pending{&function}; !pending.empty();) {
    const Function& callee = *pending.back();
    pending.pop_back();
    // Nothing rests on results that were not asked for.
    if (std::exchange(known_calls_[&callee], {}).empty()) continue;
    for (const auto& [caller, id] : sites_of(callee)) {
      forget_below(caller, {id});
      if (caller != nullptr) pending.push_back(caller);
    }
  }
}

void CallFacts::forget_all() {
  callers_.clear();
  known_arguments_.clear();
  known_calls_.clear();
  calls_inferred_.clear();
  sites_.reset();
  instances_.emplace(model_.functions);
  has_copies_ = false;
}

}  // namespace graft
