#include "engine/verify/trials/lowering.h"

#include <algorithm>
#include <deque>

#include "engine/analysis/nesting.h"
#include "engine/base/vectors.h"
#include "engine/freeze/steps/splice.h"
#include "engine/graph/calls.h"
#include "engine/graph/clusters.h"

namespace graft {
namespace {

constexpr std::string_view lowering_flag = "_lower_using_switch_merge";
constexpr size_t most_lowered_nodes = 100'000;

class Lowerer {
 public:
  explicit Lowerer(Model& model)
      : graph_(model.graph),
        library_(model.functions),
        effects_(library_),
        pinned_(pinned_nodes(model).all) {}

  void run() {
    const Nesting nesting(graph_);
    for (const NodeId id : graph_.nodes()) {
      if (is_lowered(id) && !nesting.in_loop_or_branch(id)) pending_.push_back(id);
    }
    for (; !pending_.empty() && graph_.size() < most_lowered_nodes; pending_.pop_front()) {
      const NodeId id = pending_.front();
      switch (call_kind(graph_.node(id), library_)) {
        case Op::Call::once: inline_loosely(id); break;
        case Op::Call::while_: peel_loop(id); break;
        default: lower_conditional(id);
      }
    }
  }

 private:
  /// One way that a node may go: its outputs, and what a control edge from the node would wait for.
  struct Arm {
    std::vector<Port> outputs;
    NodeId done;
  };

  bool is_lowered(NodeId id) const {
    const Node& node = graph_.node(id);
    const std::vector<Binding> bindings = bindings_of(graph_, id, library_);
    const auto has_frames = [](const Binding& binding) {
      const Graph& body = binding.function->body;
      return std::ranges::any_of(body.nodes(),
                                 [&](NodeId inner) { return body.node(inner).op->flow != Flow::none; });
    };
    if (bindings.empty() || asks_to_be_compiled(node.attrs) || std::ranges::any_of(bindings, has_frames))
      return false;
    return call_kind(node, library_) == Op::Call::once || has_flag(node.attrs, lowering_flag);
  }

  NodeId add(std::string_view op, Attrs attrs, const std::vector<Port>& inputs,
             const std::vector<NodeId>& controls) {
    const NodeId id = graph_.add(make_node(graph_.unique_name("lowered"), op, std::move(attrs)), inputs);
    for (const NodeId control : controls) graph_.add_control(control, id);
    return id;
  }

  std::vector<DType> types_of(const std::vector<Port>& ports) const {
    return mapped(ports, [&](Port port) { return without_reference(graph_.dtype(port)); });
  }

  std::vector<Port> outputs_of(NodeId id) const {
    std::vector<Port> ports(output_count(graph_.node(id)).value_or(0));
    for (int port = 0; port < std::ssize(ports); ++port) ports[port] = {id, port};
    return ports;
  }

  NodeId add_call(const FunctionRef& function, const std::vector<Port>& arguments,
                  const std::vector<DType>& results, const std::vector<NodeId>& controls) {
    const Attrs attrs{{"f", function},
                      {"Tin", AttrValue::list_of(types_of(arguments))},
                      {"Tout", AttrValue::list_of(results)}};
    return pending_.emplace_back(add("StatefulPartitionedCall", attrs, arguments, controls));
  }

  /// By side, a node that is live only there.
  std::vector<NodeId> add_pivots(Port selector, int sides, const std::vector<NodeId>& controls) {
    const Attrs type{{"T", graph_.dtype(selector)}};
    Attrs attrs = type;
    const bool is_two_way = graph_.dtype(selector) == DType::boolean;
    if (!is_two_way) attrs.set("num_outs", sides);
    const NodeId fork = add(is_two_way ? "Switch" : "_SwitchN", attrs, {selector, selector}, controls);
    return mapped(outputs_of(fork), [&](Port side) { return add("Identity", type, {side}, {}); });
  }

  NodeId add_after(NodeId pivot, NodeId call) {
    return add("Identity", graph_.node(pivot).attrs, {{pivot}}, {call});
  }

  Port add_merge(const std::vector<Port>& inputs) {
    return {add("Merge", {{"T", types_of(inputs)[0]}, {"N", std::ssize(inputs)}}, inputs, {})};
  }

  /// The node stays as an IdentityN that waits for everything, in case it is fetched.
  void replace_by_arms(NodeId id, const std::vector<Arm>& arms) {
    std::vector<Port> merged = outputs_of(id);
    for (Port& port : merged) {
      const Port original = port;
      port = add_merge(mapped(arms, [&](const Arm& arm) { return arm.outputs[original.index]; }));
      graph_.redirect(original, port);
    }
    const NodeId done = add_merge(mapped(arms, [](const Arm& arm) { return Port{arm.done}; })).node;
    for (const NodeId consumer : ids_of(graph_.control_consumers(id))) {
      graph_.remove_control(id, consumer);
      graph_.add_control(done, consumer);
    }
    graph_.update(id, make_node(graph_.name(id), "IdentityN", {{"T", AttrValue::list_of(types_of(merged))}}));
    graph_.set_inputs(id, merged);
    graph_.add_control(done, id);
  }

  void lower_conditional(NodeId id) {
    const std::vector<FunctionRef> branches = branches_of(graph_.node(id));
    std::vector<Port> arguments = graph_.input_ports(id);
    const Port selector = arguments.front();
    if (graph_.node(id).op->call == Op::Call::if_ && graph_.dtype(selector) != DType::boolean) return;
    arguments.erase(arguments.begin());
    const std::vector<NodeId> pivots =
        add_pivots(selector, static_cast<int>(branches.size()), ids_of(graph_.control_inputs(id)));
    std::vector<Arm> arms;
    for (size_t side = 0; side < branches.size(); ++side) {
      const NodeId call = add_call(branches[side], arguments, types_of(outputs_of(id)), {pivots[side]});
      arms.push_back({outputs_of(call), add_after(pivots[side], call)});
    }
    replace_by_arms(id, arms);
  }

  void peel_loop(NodeId id) {
    const Node loop = graph_.node(id);
    const std::vector<Port> variables = graph_.input_ports(id);
    const Function& condition = library_.at(loop.attr("cond").function().name);
    if (condition.results.size() != 1 ||
        input_dtype(condition.body.node(condition.results[0]), 0) != DType::boolean)
      return;
    const NodeId test = add_call(loop.attr("cond").function(), variables, {DType::boolean},
                                 ids_of(graph_.control_inputs(id)));
    const std::vector<NodeId> pivots = add_pivots({test}, 2, {test});
    const auto skip = [&](Port variable) {
      return Port{add("Identity", {{"T", types_of({variable})[0]}}, {variable}, {pivots[0]})};
    };
    const NodeId first = add_call(loop.attr("body").function(), variables, types_of(variables), {pivots[1]});
    const NodeId rest = add(loop.op->name, loop.attrs, outputs_of(first), {first});
    replace_by_arms(id,
                    {{mapped(variables, skip), pivots[0]}, {outputs_of(rest), add_after(pivots[1], rest)}});
  }

  void inline_loosely(NodeId id) {
    const std::optional<Callee> callee = inlinable_callee(graph_, id, library_);
    if (!callee) return;
    const std::vector<NodeId> controls = ids_of(graph_.control_inputs(id));
    const BodyPlan plan(*callee->function, effects_);
    const auto first_new = static_cast<NodeId>(graph_.id_limit());
    // Whoever fetches a call's output by name has also set off its effects.
    const bool is_fetched = std::ranges::count(pinned_, id) > 0;
    splice_body(graph_, {id, false, is_fetched, is_fetched}, *callee, plan, library_, counter_, nullptr);
    for (NodeId inner = first_new; inner < graph_.id_limit(); ++inner) {
      if (!graph_.contains(inner) || !is_lowered(inner)) continue;
      for (const NodeId control : controls) graph_.add_control(control, inner);
      pending_.push_back(inner);
    }
  }

  Graph& graph_;
  const FunctionLibrary& library_;
  Effects effects_;
  std::vector<NodeId> pinned_;
  std::deque<NodeId> pending_;
  int64_t counter_ = 0;
};

}  // namespace

Model lowered(Model model) {
  Lowerer(model).run();
  return model;
}

}  // namespace graft
