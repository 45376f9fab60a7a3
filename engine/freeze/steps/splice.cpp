#include "engine/freeze/steps/splice.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/analysis/nesting.h"
#include "engine/analysis/tensorflow_kernels.h"
#include "engine/base/error.h"
#include "engine/base/vectors.h"
#include "engine/graph/calls.h"
#include "engine/graph/clusters.h"
#include "engine/graph/name_references.h"
#include "engine/graph/searches.h"
#include "engine/graph/traversal.h"

namespace graft {
namespace {

bool fills_all_placeholders(const Callee& callee) {
  const Graph& body = callee.function->body;
  try {
    for (const NodeId id : body.nodes()) {
      if (has_placeholders(body.node(id))) instantiated(body.node(id), callee.reference);
    }
    return true;
  } catch (const Error&) {
    return false;
  }
}

class BodyCopier {
 public:
  BodyCopier(Graph& graph, Splice splice, const Callee& callee, const BodyPlan& plan, int64_t& counter)
      : graph_(graph),
        splice_(splice),
        call_(graph.shared_node(splice.call)),
        function_(*callee.function),
        reference_(callee.reference),
        plan_(plan),
        counter_(counter),
        copies_(function_.body.id_limit(), no_node) {}

  void run(Step* step) {
    add_arguments();
    add_body();
    const std::vector<Port> results = mapped(function_.results, [&](NodeId result) {
      return Port{add_identity(result, "output", copy_of(function_.body.input(result, 0)))};
    });
    const NodeId done = add_output_control(results);
    if (splice_.survives) return keep_name(results, done);
    for (const Use use : std::vector(graph_.uses(splice_.call).begin(), graph_.uses(splice_.call).end()))
      graph_.set_input(use.node, use.slot, results[graph_.source(use).index]);
    for (const NodeId consumer : ids_of(graph_.control_consumers(splice_.call)))
      graph_.add_control(done, consumer);
    for (int port = 0; step != nullptr && port < std::ssize(results); ++port)
      step->replace({splice_.call, port}, results[port]);
    graph_.remove(splice_.call);
  }

  std::vector<Splice> inner_calls(const FunctionLibrary& library) const {
    std::vector<Splice> calls;
    for (const NodeId id : function_.body.nodes()) {
      // Strictness hands the gate on: all arguments of an inner call come after it.
      if (!function_.is_interface(id) && call_kind(graph_.node(copies_[id]), library) == Op::Call::once)
        calls.push_back({copies_[id], gate_ != no_node || plan_.order.strict[id], plan_.order.awaited[id]});
    }
    return calls;
  }

 private:
  std::string frame_name(std::string_view role) {
    return graph_.unique_name(fmt::format("Func/{}/{}/_{}", call_->name, role, counter_++));
  }

  /// What stands for a call in a cluster is compiled with that cluster.
  Node placed(Node node) const {
    return is_in_cluster(*call_) ? joined_to_cluster(std::move(node), *call_) : node;
  }

  NodeId add_control_node(std::string_view role) {
    Node node = make_node(frame_name(role), "NoOp");
    node.device = call_->device;
    return graph_.add(placed(std::move(node)));
  }

  /// For an argument or a result.
  NodeId add_identity(NodeId interface, std::string_view role, Port source) {
    Node node = make_node(frame_name(role), "Identity",
                          {{"T", instantiated(function_.body.node(interface), reference_).attr("T")}});
    return copies_[interface] = graph_.add(placed(std::move(node)), {source});
  }

  void add_arguments() {
    const std::vector<Port> arguments = graph_.input_ports(splice_.call);
    const std::vector<NodeId> controls = ids_of(graph_.control_inputs(splice_.call));
    const bool strict = splice_.strict && !arguments.empty();
    if (strict || !controls.empty()) gate_ = add_control_node("input_control_node");
    for (const NodeId control : controls) graph_.add_control(control, gate_);
    for (size_t i = 0; i < arguments.size(); ++i) {
      const NodeId argument = add_identity(function_.arguments[i], "input", arguments[i]);
      if (gate_ != no_node) graph_.add_control(gate_, argument);
      if (strict) graph_.add_control(anchor_of(arguments[i], argument), gate_);
    }
  }

  /// A node that is live just when the tensor is, which a Switch is not, nor a node that runs functions.
  NodeId anchor_of(Port port, NodeId argument) {
    const Op& op = *graph_.node(port.node).op;
    const bool runs_functions = op.call != Op::Call::none || op.origin != Op::Origin::builtin;
    if (op.flow != Flow::switch_ && !runs_functions) return port.node;
    return graph_.add(make_node(frame_name("input"), "Identity", graph_.node(argument).attrs), {port});
  }

  Node instance_of(const Node& original) {
    Node node = instantiated(original, reference_);
    node.name = graph_.unique_name(call_->name + "/" + original.name);
    if (node.device.empty()) node.device = call_->device;
    if (node.op->flow == Flow::enter)
      node.attrs.set("frame_name", call_->name + "/" + node.attr("frame_name").text());
    return node;
  }

  void add_body() {
    const Graph& body = function_.body;
    const std::vector<NodeId> ids = nodes_where(body, [&](NodeId id) { return !function_.is_interface(id); });
    for (const NodeId id : ids) copies_[id] = graph_.add(placed(instance_of(body.node(id))));
    const NewName copied_name = [&](const std::string& name) -> std::optional<std::string> {
      const std::optional<NodeId> id = body.find(name);
      return id && copies_[*id] != no_node ? std::optional(graph_.name(copies_[*id])) : std::nullopt;
    };
    std::vector<Port> inputs;
    for (const NodeId id : ids) {
      inputs.clear();
      for (const Port input : body.inputs(id)) inputs.push_back(copy_of(input));
      graph_.set_inputs(copies_[id], inputs);
      for (const NodeId control : body.control_inputs(id)) graph_.add_control(copies_[control], copies_[id]);
      if (gate_ != no_node && inputs.empty() && body.control_inputs(id).empty())
        graph_.add_control(gate_, copies_[id]);
      if (body.node(id).attrs.find(colocation_attr) == nullptr) continue;
      Node node = graph_.node(copies_[id]);
      if (follow_colocation(node, copied_name)) graph_.update(copies_[id], std::move(node));
    }
  }

  /// Whoever takes a result of a call has also set off its side effects.
  NodeId add_output_control(const std::vector<Port>& results) {
    const bool stands_for_call = splice_.survives && results.empty();
    if (!splice_.awaited && !stands_for_call && graph_.control_consumers(splice_.call).empty())
      return no_node;
    const NodeId done = add_control_node("output_control_node");
    for (const NodeId id : plan_.must_run) graph_.add_control(copies_[id], done);
    if (gate_ != no_node) graph_.add_control(gate_, done);
    if (!splice_.awaited) return done;
    for (const Port result : results) graph_.add_control(done, result.node);
    return done;
  }

  void keep_name(const std::vector<Port>& results, NodeId done) {
    AttrValue::List types;
    for (const Port result : results) types.push_back(graph_.node(result.node).attr("T"));
    Node node = make_node(call_->name, results.empty() ? "NoOp" : "IdentityN");
    if (!results.empty()) node.attrs.set("T", std::move(types));
    if (const AttrValue* shapes = call_->attrs.find(output_shapes_attr))
      node.attrs.set(output_shapes_attr, *shapes);
    node.device = call_->device;
    graph_.update(splice_.call, placed(std::move(node)));
    graph_.set_inputs(splice_.call, results);
    for (const NodeId control : ids_of(graph_.control_inputs(splice_.call)))
      graph_.remove_control(control, splice_.call);
    if (done != no_node) graph_.add_control(done, splice_.call);
  }

  Port copy_of(Port port) const { return {copies_[port.node], port.index}; }

  Graph& graph_;
  Splice splice_;
  std::shared_ptr<const Node> call_;
  const Function& function_;
  const FunctionRef& reference_;
  const BodyPlan& plan_;
  int64_t& counter_;
  /// By id in the body.
  std::vector<NodeId> copies_;
  /// The input control node, where there is one.
  NodeId gate_ = no_node;
};

}  // namespace

bool asks_to_stay_a_call(const Attrs& attrs) {
  return has_flag(attrs, "_noinline") || asks_to_be_compiled(attrs);
}

std::string need_for_xla(const Node& call, const FunctionLibrary& library) {
  const auto function = library.find(callee_of(call).name);
  if (function == library.end() || is_in_cluster(call)) return "";
  if (!asks_to_be_compiled(call.attrs) && !asks_to_be_compiled(function->second.attrs)) return "";
  for (const std::string& name : with_callees({function->first}, library)) {
    const Graph& body = library.at(name).body;
    for (const NodeId id : body.nodes()) {
      const Node& node = body.node(id);
      if (node.op->has(Op::Trait::seeded))
        return fmt::format("'{}' ({}) draws other values without XLA", node.name, node.op->name);
      if (!library.at(name).is_interface(id) && runs_only_with_xla(node))
        return fmt::format("'{}' ({}) runs only with XLA", node.name, node.op->name);
    }
  }
  return "";
}

std::optional<Callee> inlinable_callee(const Graph& graph, NodeId id, const FunctionLibrary& library,
                                       HeededMarks heeded) {
  const Node& node = graph.node(id);
  if (call_kind(node, library) != Op::Call::once) return std::nullopt;
  if (heeded != HeededMarks::none && asks_to_stay_a_call(node.attrs)) return std::nullopt;
  const std::vector<Binding> bindings = bindings_of(graph, id, library);
  if (bindings.empty() || &bindings[0].function->body == &graph) return std::nullopt;
  const Function& function = *bindings[0].function;
  Callee callee{&function, callee_of(node)};
  const auto has_result = [&](Use use) { return graph.source(use).index < std::ssize(function.results); };
  const bool fits = std::ranges::all_of(graph.uses(id), has_result);
  if (heeded == HeededMarks::call_and_function && asks_to_stay_a_call(function.attrs)) return std::nullopt;
  if (!fits || !fills_all_placeholders(callee) || !need_for_xla(node, library).empty()) return std::nullopt;
  return callee;
}

CallOrder::CallOrder(const Graph& graph, Effects& effects) {
  std::vector<NodeId> writers;
  std::vector<NodeId> after_read;
  std::vector<NodeId> after_write_or_flow;
  for (const NodeId id : graph.nodes()) {
    const Effect effect = effects.of(graph, id);
    if (effect == Effect::write) writers.push_back(id);
    if (effect < Effect::read && graph.node(id).op->flow == Flow::none) continue;
    const bool only_reads = effect == Effect::read && graph.node(id).op->flow == Flow::none;
    for_each_successor(graph, id,
                       [&](NodeId next) { (only_reads ? after_read : after_write_or_flow).push_back(next); });
  }
  strict = descendants(graph, after_write_or_flow);
  awaited = ancestors(graph, writers);
  if (writers.empty()) return;
  const std::vector<bool> follows_read = descendants(graph, after_read);
  for (const NodeId id : writers) strict[id] = strict[id] || follows_read[id];
  for (const NodeId id : graph.nodes()) awaited[id] = awaited[id] && effects.of(graph, id) >= Effect::read;
}

BodyPlan::BodyPlan(const Function& function, Effects& effects)
    : order(function.body, effects),
      must_run(ids_of(function.body.control_inputs(function.control_sink))),
      effect(effects.of_function(function.name)) {
  const Graph& body = function.body;
  // Older functions name no control outputs, and order their effects before their results instead.
  if (must_run.empty() && effect >= Effect::read) {
    for (const NodeId result : function.results) must_run.push_back(body.input(result, 0).node);
  }
  if (effect != Effect::write) return;
  const std::vector<bool> runs = ancestors(body, must_run);
  const Nesting nesting(body);
  for (const NodeId id : body.nodes()) {
    if (runs[id] || function.is_interface(id) || nesting.in_loop_or_branch(id)) continue;
    if (effects.of(body, id) == Effect::write) must_run.push_back(id);
  }
}

std::vector<Splice> splice_body(Graph& graph, Splice splice, const Callee& callee, const BodyPlan& plan,
                                const FunctionLibrary& library, int64_t& counter, Step* step) {
  BodyCopier copier(graph, splice, callee, plan, counter);
  copier.run(step);
  return copier.inner_calls(library);
}

}  // namespace graft
