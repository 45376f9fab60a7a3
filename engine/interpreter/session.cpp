#include "engine/interpreter/session.h"

#include "engine/base/vectors.h"
#include "engine/graph/searches.h"
#include "engine/interpreter/executor.h"
#include "engine/ops/traits.h"

namespace graft {
namespace {

Port fetched_port(const Model& model, const std::string& name) {
  if (name.starts_with('^')) return {model.graph.node_named(name.substr(1)), token_port};
  if (const std::optional<NodeId> id = model.graph.find(name)) {
    const Node& node = model.graph.node(*id);
    const auto function = model.functions.find(node.op->name);
    const bool calls_procedure = function != model.functions.end() && function->second.results.empty();
    if (calls_procedure || output_count(node) == 0) return {*id, token_port};
  }
  return model.graph.tensor_named(name);
}

EdgeValue failure_with(std::string message) {
  return EdgeValue::lost_to(std::make_shared<RunProblem>(RunProblem{false, std::move(message)}));
}

EdgeValue checked_feed(const Executor& executor, Port port, const Tensor& value) {
  const Model& model = executor.model;
  const Node& node = model.graph.node(port.node);
  const DType declared = without_reference(model.graph.dtype(port));
  const DType dtype = declared == DType::invalid ? value.dtype() : declared;
  const Shape shape = node.op->has(Trait::placeholder) ? placeholder_shape(node, model.producer) : Shape();
  if (value.valid() && dtype == value.dtype() && shape.is_compatible_with(value.dims()))
    return EdgeValue::of(value);
  return failure_with(fmt::format("input '{}' takes {}, but was fed {}",
                                  executor.options.input_label(model.graph.name(port)),
                                  describe_type(dtype, shape), describe_type(value)));
}

Fetched as_fetched(EdgeValue value, const std::string& name) {
  try {
    if (value.is_live()) return {.value = value.read()};
  } catch (const std::exception&) {
    value = EdgeValue::lost_to_exception(fmt::format("'{}'", name));
  }
  if (!value.problem) {
    return {.outcome = Fetched::Outcome::dead,
            .problem = fmt::format("'{}' has no value: it lies on a branch that was not taken", name)};
  }
  return {.outcome = value.is_failure() ? Fetched::Outcome::failed : Fetched::Outcome::unsupported,
          .problem = value.problem->message};
}

}  // namespace

struct Session::Implementation {
  Implementation(const Model& model, SessionOptions options) : executor(model, std::move(options)) {}

  const Plan& plan_for(std::vector<Port> feeds, std::vector<Port> fetches) {
    constexpr size_t most_plans = 16;
    std::pair key(std::move(feeds), std::move(fetches));
    const auto known = plans.find(key);
    if (known != plans.end()) return known->second;
    Plan plan = make_plan(executor.model.graph, executor.model.functions, key.first, key.second,
                          executor.options.order_seed);
    if (plans.size() >= most_plans) plans.clear();
    return plans[std::move(key)] = std::move(plan);
  }

  EdgeValues execute(const Feeds& feeds, const std::vector<std::string>& fetches) {
    const Model& model = executor.model;
    std::vector<Port> fed_ports;
    EdgeValues fed_values;
    for (const auto& [name, value] : feeds) {
      fed_ports.push_back(model.graph.tensor_named(name));
      fed_values.push_back(checked_feed(executor, fed_ports.back(), value));
    }
    std::vector<Port> fetched_ports =
        mapped(fetches, [&](const std::string& name) { return fetched_port(model, name); });
    const Plan* plan = nullptr;
    try {
      plan = &plan_for(std::move(fed_ports), std::move(fetched_ports));
    } catch (const Error&) {
      return EdgeValues(fetches.size(), EdgeValue::lost_to_exception("the graph cannot run"));
    }
    executor.budget = RunBudget(executor.options.limits);
    const std::string main_graph;
    EdgeValues values = Activation(executor, *plan, main_graph, std::move(fed_values)).run();
    for (size_t i = 0; i < values.size(); ++i) {
      if (plan->fetched[i] != no_index) continue;
      values[i] = failure_with(fmt::format("'{}' lies inside a loop, so it has no single value", fetches[i]));
    }
    return values;
  }

  /// An initializer that the interpreter cannot run makes unknown only what it would have written.
  void initialize() {
    is_initialized = true;
    const Model& model = executor.model;
    Feeds paths;
    for (const Asset& asset : model.assets) {
      if (find_node_of(model.graph, asset.tensor)) {
        paths[asset.tensor] = Tensor::scalar(asset.path.string());
      }
    }
    for (const std::string& name : model.boundary.initializers) {
      const EdgeValue done = execute(paths, {"^" + parse_tensor_name(name).node}).front();
      if (!done.is_failure()) continue;
      failed_initializer = failure_with(fmt::format("initializer '{}': {}", name, done.problem->message));
      return;
    }
  }

  Executor executor;
  std::map<std::pair<std::vector<Port>, std::vector<Port>>, Plan> plans;
  bool is_initialized = false;
  EdgeValue failed_initializer;
};

Session::Session(const Model& model, SessionOptions options)
    : implementation_(std::make_unique<Implementation>(model, std::move(options))) {}

Session::~Session() = default;

std::vector<Fetched> Session::try_run(const Feeds& feeds, const std::vector<std::string>& fetches) {
  Implementation& self = *implementation_;
  if (!self.is_initialized) self.initialize();
  self.executor.state.next_run();
  const EdgeValues values = self.failed_initializer.problem
                                ? EdgeValues(fetches.size(), self.failed_initializer)
                                : self.execute(feeds, fetches);
  std::vector<Fetched> fetched;
  fetched.reserve(values.size());
  for (size_t i = 0; i < values.size(); ++i) fetched.push_back(as_fetched(values[i], fetches[i]));
  return fetched;
}

Tensors Session::run(const Feeds& feeds, const std::vector<std::string>& fetches) {
  Tensors values;
  for (Fetched& fetched : try_run(feeds, fetches)) {
    if (fetched.outcome == Fetched::Outcome::unsupported) throw Unsupported(fetched.problem);
    if (fetched.outcome != Fetched::Outcome::computed) throw Error(fetched.problem);
    values.push_back(std::move(fetched.value));
  }
  return values;
}

bool can_run(const Op& op) {
  return find_kernel(op) != nullptr || op.flow != Flow::none || op.call != Op::Call::none ||
         op.has(Trait::structural);
}

}  // namespace graft
