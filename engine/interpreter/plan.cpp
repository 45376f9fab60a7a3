#include "engine/interpreter/plan.h"

#include <algorithm>
#include <unordered_map>

#include "engine/base/error.h"
#include "engine/base/limits.h"
#include "engine/graph/calls.h"
#include "engine/graph/postorder.h"
#include "engine/graph/traversal.h"
#include "engine/ops/traits.h"

namespace graft {
namespace {

PlanStep::Kind step_kind(const Node& node, const FunctionLibrary& library) {
  using Kind = PlanStep::Kind;
  const Op& op = *node.op;
  switch (op.flow) {
    case Flow::switch_: return Kind::switch_;
    case Flow::merge: return Kind::merge;
    case Flow::enter: return Kind::enter;
    case Flow::exit: return Kind::exit;
    case Flow::next_iteration: return Kind::next_iteration;
    case Flow::loop_condition: return Kind::forward;
    case Flow::trigger: return Kind::trigger;
    case Flow::none: break;
  }
  switch (call_kind(node, library)) {
    case Op::Call::once: return Kind::call;
    case Op::Call::while_: return Kind::while_;
    case Op::Call::if_:
    case Op::Call::case_: return Kind::conditional;
    case Op::Call::none: break;
  }
  if (node.is("_Arg")) return Kind::argument;
  return op.has(Trait::aliases) || node.is("NoOp") || node.is(control_sink_op) ? Kind::forward : Kind::kernel;
}

/// Finds the nodes that the fetches need, and gives their tensors slots.
class Planner {
 public:
  Planner(const Graph& graph, const FunctionLibrary& library)
      : graph_(graph), library_(library), step_of_(graph.id_limit(), no_index) {}

  Plan plan(std::span<const Port> feeds, std::span<const Port> fetches, uint64_t order_seed) && {
    plan_.graph = &graph_;
    for (const Port feed : feeds) add_feed(feed);
    for (const Port fetch : fetches) {
      int& highest = highest_fetched_.try_emplace(fetch.node, token_port).first->second;
      highest = std::max(highest, fetch.index);
    }
    for (const Port fetch : fetches) {
      if (!is_fed(fetch)) add_with_ancestors(fetch.node);
    }
    for (PlanStep& step : plan_.steps) connect(step);
    for (const Port fetch : fetches) plan_.fetched.push_back(slot_of(fetch));
    plan_.last_use.resize(slot_count_, no_index);
    schedule(plan_, order_seed);
    return std::move(plan_);
  }

 private:
  bool is_fed(Port port) const { return !fed_.empty() && fed_.contains(port); }

  void add_step(PlanStep step) {
    step.first_output = slot_count_;
    if (step.output_count >= no_index - 1 - slot_count_) unsupported("the graph has too many tensors to run");
    slot_count_ = step.end_of_slots();
    plan_.steps.push_back(step);
  }

  void add_feed(Port port) {
    const auto index = static_cast<uint32_t>(plan_.steps.size());
    add_step({.kind = PlanStep::Kind::feed,
              .id = port.node,
              .index = index,
              .output_count = 1,
              .has_token = true});
    fed_[port] = plan_.steps.back().first_output;
    // Any other node still runs for the sake of its control consumers, as in TensorFlow.
    if (graph_.node(port.node).op->has(Trait::placeholder))
      fed_[{port.node, token_port}] = plan_.steps.back().token();
  }

  void add_with_ancestors(NodeId root) {
    std::vector<NodeId> roots = {root};
    const auto add_needs = [&](NodeId id, std::vector<NodeId>& needs) {
      const auto need = [&](Port port) {
        if (!graph_.contains(port.node)) fail("node '{}' lacks an input", graph_.name(id));
        if (!is_fed(port)) (is_back_edge(graph_, port.node, id) ? roots : needs).push_back(port.node);
      };
      for (const Port input : graph_.inputs(id)) need(input);
      for (const NodeId control : graph_.control_inputs(id)) need({control, token_port});
    };
    while (!roots.empty()) {
      const NodeId next = roots.back();
      roots.pop_back();
      if (const auto on_cycle = postorder_.walk(next, add_needs, [&](NodeId id) { add_node(id); })) {
        fail("node '{}' depends on itself", graph_.name(*on_cycle));
      }
    }
  }

  void add_node(NodeId id) {
    const Node& node = graph_.node(id);
    PlanStep step{.kind = step_kind(node, library_), .id = id, .output_count = count_outputs(id)};
    step.has_token = !graph_.control_consumers(id).empty() || highest_fetched_.contains(id);
    if (step.kind == PlanStep::Kind::argument)
      step.index = static_cast<uint32_t>(node.attr("index").integer());
    step_of_[id] = static_cast<uint32_t>(plan_.steps.size());
    add_step(step);
  }

  uint32_t count_outputs(NodeId id) const {
    const Node& node = graph_.node(id);
    if (const std::optional<int> declared = output_count(node)) return *declared;
    const auto function = library_.find(node.op->name);
    if (function != library_.end()) return static_cast<uint32_t>(function->second.results.size());
    const auto fetched = highest_fetched_.find(id);
    int highest = fetched == highest_fetched_.end() ? token_port : fetched->second;
    for (const Use use : graph_.uses(id)) highest = std::max(highest, graph_.source(use).index);
    if (highest >= limits::ports) fail("node '{}' has no output {}", node.name, highest);
    return highest + 1;
  }

  Slot slot_of(Port port) const {
    if (is_fed(port)) return fed_.at(port);
    const PlanStep& step = plan_.steps[step_of_[port.node]];
    if (port.index == token_port) return step.token();
    if (static_cast<uint32_t>(port.index) >= step.output_count) {
      fail("node '{}' has no output {}", graph_.name(port.node), port.index);
    }
    return step.first_output + port.index;
  }

  void connect(PlanStep& step) {
    if (step.kind == PlanStep::Kind::feed) return;
    step.first_read = static_cast<uint32_t>(plan_.reads.size());
    step.input_count = static_cast<uint32_t>(graph_.inputs(step.id).size());
    step.control_count = static_cast<uint32_t>(graph_.control_inputs(step.id).size());
    const std::optional<int> expected = input_count(graph_.node(step.id));
    if (expected && static_cast<uint32_t>(*expected) != step.input_count) {
      fail("node '{}' has {} inputs instead of {}", graph_.name(step.id), step.input_count, *expected);
    }
    for (const Port input : graph_.inputs(step.id)) plan_.reads.push_back(slot_of(input));
    for (const NodeId control : graph_.control_inputs(step.id)) {
      plan_.reads.push_back(slot_of({control, token_port}));
    }
  }

  const Graph& graph_;
  const FunctionLibrary& library_;
  Plan plan_;
  Slot slot_count_ = 0;
  Postorder postorder_;
  std::vector<uint32_t> step_of_;
  std::unordered_map<Port, Slot> fed_;
  std::unordered_map<NodeId, int> highest_fetched_;
};

}  // namespace

Plan make_plan(const Graph& graph, const FunctionLibrary& library, std::span<const Port> feeds,
               std::span<const Port> fetches, uint64_t order_seed) {
  return Planner(graph, library).plan(feeds, fetches, order_seed);
}

}  // namespace graft
