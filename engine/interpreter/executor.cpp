#include "engine/interpreter/executor.h"

#include <algorithm>

#include "engine/base/text.h"
#include "engine/tensor/convert.h"

namespace graft {
namespace {

/// A scalar is true unless it is zero or an empty string; any other tensor, unless it has no elements.
bool is_truthy(const Tensor& tensor) {
  if (tensor.rank() != 0) return tensor.size() > 0;
  if (tensor.dtype() == DType::string) return !tensor.item<std::string>().empty();
  return to_doubles(tensor).front() != 0;
}

/// Not knowing which way to go is the whole node's problem.
const Tensor& decided(const EdgeValue& predicate) {
  if (predicate.is_failure()) throw Error(predicate.problem->message);
  if (predicate.problem) throw Unsupported(predicate.problem->message);
  if (!predicate.is_live()) fail("the condition has no value");
  return predicate.tensor;
}

void check_arguments(const Function& function, const EdgeValues& arguments) {
  if (arguments.size() != function.arguments.size()) {
    fail("function '{}' takes {}, not {}", function.name, counted(std::ssize(function.arguments), "argument"),
         arguments.size());
  }
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Node& argument = function.body.node(function.arguments[i]);
    const DType declared = without_reference(output_dtype(argument, 0));
    if (arguments[i].is_live() && declared != DType::invalid && declared != arguments[i].tensor.dtype()) {
      fail("argument '{}' of function '{}' is {}, not {}", argument.name, function.name, to_string(declared),
           describe_type(arguments[i].tensor));
    }
  }
}

}  // namespace

Executor::Executor(const Model& source, SessionOptions session_options)
    : model(source),
      options(std::move(session_options)),
      state(model, options),
      budget(options.limits),
      instances_(model.functions) {}

const Plan& Executor::plan_of(const Function& function) {
  const auto known = function_plans_.find(&function);
  if (known != function_plans_.end()) return known->second;
  std::vector<Port> fetches;
  fetches.reserve(function.results.size() + 1);
  for (const NodeId result : function.results) fetches.push_back(function.body.input(result, 0));
  fetches.push_back({function.control_sink, token_port});
  return function_plans_[&function] =
             make_plan(function.body, model.functions, {}, fetches, options.order_seed);
}

EdgeValues Executor::call(const Function& function, EdgeValues arguments) {
  check_arguments(function, arguments);
  EdgeValues results = Activation(*this, plan_of(function), function.name, std::move(arguments)).run();
  for (EdgeValue& result : results) {
    if (result.state == EdgeValue::State::reference) result = EdgeValue::of(result.read());
  }
  return results;
}

EdgeValues Executor::run_call(const Node& node, EdgeValues inputs) {
  budget.spend_step();
  return call(instances_.instance(callee_of(node)), std::move(inputs));
}

EdgeValues Executor::run_conditional(const Node& node, EdgeValues inputs) {
  budget.spend_step();
  const std::vector<FunctionRef> branches = branches_of(node);
  const Tensor selector = decided(inputs.front());
  const bool is_if = node.op->call == Op::Call::if_;
  if (!is_if && selector.rank() != 0)
    fail("the branch index must be a scalar, not {}", describe_type(selector));
  const int64_t index = is_if ? int64_t{is_truthy(selector)} : to_integer(selector);
  inputs.erase(inputs.begin());
  const FunctionRef& taken = index < 0 || index >= std::ssize(branches) ? branches.back() : branches[index];
  return call(instances_.instance(taken), std::move(inputs));
}

EdgeValues Executor::run_while(const Node& node, EdgeValues inputs) {
  const Function& condition = instances_.instance(node.attr("cond").function());
  const Function& body = instances_.instance(node.attr("body").function());
  if (condition.results.size() != 1) fail("the condition '{}' must have one result", condition.name);
  EdgeValue token = EdgeValue::of({});
  while (true) {
    budget.spend_step();
    EdgeValues verdict = call(condition, inputs);
    if (std::ranges::any_of(verdict, &EdgeValue::is_failure)) return verdict;
    if (!is_truthy(decided(verdict.front()))) break;
    inputs = call(body, std::move(inputs));
    if (std::ranges::any_of(inputs, &EdgeValue::is_failure)) return inputs;
    if (inputs.back().problem) token = inputs.back();
    inputs.pop_back();
  }
  inputs.push_back(token);
  return inputs;
}

bool Executor::may_write(const Node& node) {
  if (node.op->effect != Effect::write) return false;
  if (call_kind(node, model.functions) == Op::Call::none) return true;
  return std::ranges::any_of(called_functions(node, model.functions), [&](const std::string& name) {
    // A function that is missing, or that calls itself, stays at the worst case.
    const auto [known, is_new] = writing_functions_.try_emplace(name, true);
    const auto function = model.functions.find(name);
    if (is_new && function != model.functions.end()) {
      const Graph& body = function->second.body;
      known->second = std::ranges::any_of(body.nodes(), [&](NodeId id) { return may_write(body.node(id)); });
    }
    return known->second;
  });
}

}  // namespace graft
