#include "engine/verify/trials/runner.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/graph/calls.h"
#include "engine/graph/searches.h"
#include "engine/graph/traversal.h"
#include "engine/ops/traits.h"

namespace graft {

void Coverage::note(const std::string& function, NodeId id, std::span<const Tensor> outputs) {
  std::vector<uint8_t>& marks = marks_[function];
  if (id >= marks.size()) marks.resize(2 * size_t{id} + 1);
  marks[id] |= 1;
  for (int port = 0; port < std::min<int>(std::ssize(outputs), marked_ports); ++port) {
    if (outputs[port].valid()) marks[id] |= 2 << port;
  }
}

bool Coverage::has_mark(const std::string& function, NodeId id, int bit) const {
  const auto found = marks_.find(function);
  return found != marks_.end() && id < found->second.size() && (found->second[id] >> bit & 1) != 0;
}

RunLimits trial_limits() {
  RunLimits limits;
  limits.steps = 200'000;
  return limits;
}

Runner::Runner(const Model& model, Options options)
    : options_(std::move(options)), session_(model, session_options()) {}

SessionOptions Runner::session_options() {
  SessionOptions options{.seed = options_.seed, .random_names = options_.random_names};
  options.limits = trial_limits();
  options.order_seed = options_.order_seed;
  options.evaluate_pure = [this](const Node& node, std::span<const Tensor> inputs) {
    if (options_.effort != nullptr && options_.effort->is_spent())
      throw Unsupported(std::string(budget_ran_out));
    Tensors outputs = watch_.evaluate ? watch_.evaluate(node, inputs) : evaluate(node, inputs);
    spend(work_of(node, inputs, outputs));
    return outputs;
  };
  options.observer = [this](const std::string& function, NodeId id, std::span<const Tensor> outputs) {
    spend(work_of_node);
    if (watch_.coverage != nullptr) watch_.coverage->note(function, id, outputs);
  };
  options.on_step = [this](const auto&... step) {
    if (watch_.tape != nullptr) watch_.tape->record(step...);
  };
  return options;
}

void Runner::spend(int64_t work) {
  work_ += work;
  if (options_.effort != nullptr) options_.effort->spend(work);
}

std::vector<Fetched> Runner::run(const Feeds& feeds, const std::vector<std::string>& fetches, Watch watch) {
  watch_ = std::move(watch);
  try {
    return session_.try_run(feeds, fetches);
  } catch (const Error& error) {
    return {fetches.size(), {.outcome = Fetched::Outcome::failed, .problem = error.what()}};
  }
}

bool runs_any(const Model& model, std::span<const NodeId> outputs,
              const std::function<bool(const Node&)>& test) {
  const Graph& graph = model.graph;
  const auto is_in = [&](const Function& function) {
    return std::ranges::any_of(function.body.nodes(),
                               [&](NodeId id) { return test(function.body.node(id)); });
  };
  // Most models have no such node at all, and then nothing need be searched.
  const std::vector<NodeId> passing = nodes_where(graph, [&](NodeId id) { return test(graph.node(id)); });
  if (passing.empty() && std::ranges::none_of(model.functions, is_in, &FunctionLibrary::value_type::second))
    return false;
  const std::vector<bool> runs = ancestors(graph, outputs);
  return std::ranges::any_of(passing, [&](NodeId id) { return runs[id]; }) ||
         std::ranges::any_of(functions_run_by(graph, runs, model.functions),
                             [&](const std::string& name) { return is_in(model.functions.at(name)); });
}

bool writes_state(const Model& model, std::span<const NodeId> outputs) {
  const Graph& graph = model.graph;
  return std::ranges::any_of(graph.nodes(), [&](NodeId id) { return holds_state(*graph.node(id).op); }) &&
         runs_any(model, outputs, [](const Node& node) {
           // An array lasts for one run only.
           return node.op->effect == Effect::write && takes_state(*node.op) &&
                  !node.op->name.starts_with("TensorArray");
         });
}

}  // namespace graft
