#include "engine/analysis/flat_graph.h"

#include <algorithm>
#include <unordered_map>

#include "engine/base/limits.h"
#include "engine/base/vectors.h"
#include "engine/graph/postorder.h"
#include "engine/graph/traversal.h"

namespace graft {
namespace {

using FlatKind = FlatGraph::Step::Kind;
using TensorNumbers = std::vector<size_t>;

/// Past these, calls are left closed and nothing is known of their results.
constexpr size_t most_flat_steps = 200'000;
constexpr int most_flat_depth = 48;

/// The Merge and the NextIteration of the variable that leaves a loop through this node, if it is an Exit.
std::vector<Port> loop_variable_of(const Graph& graph, NodeId exit) {
  if (graph.node(exit).op->flow != Flow::exit || graph.inputs(exit).empty()) return {};
  const NodeId gate = forwarded_source(graph, graph.input(exit, 0)).node;
  if (graph.node(gate).op->flow != Flow::switch_) return {};
  const Port merge = forwarded_source(graph, graph.input(gate, 0));
  for (const Port input : graph.inputs(merge.node)) {
    if (is_back_edge(graph, input.node, merge.node)) return {merge, input};
  }
  return {};
}

/// Appends the steps of the main graph, or of one call of a function.
class Flattener {
 public:
  Flattener(FlatGraph& flat, const FunctionLibrary& library, const Graph& graph, int depth)
      : flat_(flat), library_(library), graph_(graph), depth_(depth) {}

  void add_main(std::span<const Port> fed, std::span<const NodeId> outputs) {
    for (const Port port : fed)
      bind(port,
           add({.kind = FlatKind::feed, .node = &graph_.node(port.node), .output_count = 1}).first_output);
    add_needed_by(outputs);
  }

 private:
  const FlatGraph::Step& add(FlatGraph::Step step) {
    step.first_output = flat_.producers.size();
    flat_.producers.resize(step.done() + 1, flat_.steps.size());
    return flat_.steps.emplace_back(std::move(step));
  }

  void bind(Port port, size_t tensor) {
    tensors_.try_emplace(port, tensor);
    done_.try_emplace(port.node, tensor);
  }

  size_t tensor_of(Port port) {
    if (!tensors_.contains(port)) tensors_[port] = add({.kind = FlatKind::entry, .node = nullptr}).done();
    return tensors_[port];
  }

  std::vector<Port> forward_inputs(NodeId id) const {
    std::vector<Port> inputs = loop_variable_of(graph_, id);
    if (!inputs.empty()) return inputs;
    inputs = graph_.input_ports(id);
    std::erase_if(inputs, [&](Port input) { return is_back_edge(graph_, input.node, id); });
    return inputs;
  }

  void add_needed_by(std::span<const NodeId> roots) {
    const auto add_needs = [&](NodeId id, std::vector<NodeId>& needs) {
      for (const Port input : forward_inputs(id)) {
        if (!tensors_.contains(input)) needs.push_back(input.node);
      }
      for (const NodeId control : graph_.control_inputs(id)) {
        if (!done_.contains(control)) needs.push_back(control);
      }
    };
    Postorder postorder;
    for (const NodeId root : roots) {
      if (!done_.contains(root)) postorder.walk(root, add_needs, [&](NodeId id) { add_node(id); });
    }
  }

  size_t count_outputs(NodeId id) const {
    int count = output_count(graph_.node(id)).value_or(0);
    for (const Use use : graph_.uses(id)) count = std::max(count, graph_.source(use).index + 1);
    return std::min<size_t>(count, limits::ports);
  }

  void add_node(NodeId id) {
    const Node& node = graph_.node(id);
    FlatGraph::Step step{FlatKind::op, &node,
                         mapped(forward_inputs(id), [&](Port in) { return tensor_of(in); }), entry_,
                         count_outputs(id)};
    for (const NodeId control : graph_.control_inputs(id)) {
      if (done_.contains(control)) step.controls.push_back(done_[control]);
    }
    if (!bindings_of(graph_, id, library_).empty() && depth_ < most_flat_depth &&
        flat_.steps.size() < most_flat_steps) {
      return add_call(id, step);
    }
    if (node.op->flow == Flow::merge) step.kind = FlatKind::merge;
    if (node.op->flow == Flow::exit && step.inputs.size() == 2) step.kind = FlatKind::loop_result;
    const FlatGraph::Step& added = add(std::move(step));
    done_[id] = added.done();
    for (size_t i = 0; i < added.output_count; ++i) bind({id, static_cast<int>(i)}, added.first_output + i);
  }

  void add_call(NodeId id, const FlatGraph::Step& call) {
    const Node& node = *call.node;
    TensorNumbers awaited = call.controls;
    awaited.insert(awaited.end(), call.inputs.begin(), call.inputs.end());
    const size_t entry = done_[id] = add({FlatKind::entry, &node, {}, std::move(awaited)}).done();
    const TensorNumbers results = node.op->call == Op::Call::while_ ? add_loop(node, call.inputs, entry)
                                  : first_argument(node) > 0        ? add_branches(node, call.inputs, entry)
                                                             : add_body(callee_of(node), call.inputs, entry);
    for (size_t i = 0; i < results.size(); ++i) bind({id, static_cast<int>(i)}, results[i]);
  }

  size_t add_entry(const Node& node, size_t chooser, int64_t branch, size_t entry) {
    return add({.kind = FlatKind::entry,
                .node = &node,
                .inputs = {chooser},
                .controls = {entry},
                .branch = branch})
        .done();
  }

  TensorNumbers add_loop(const Node& node, const TensorNumbers& variables, size_t entry) {
    const size_t goes_on = add_body(node.attr("cond").function(), variables, entry).at(0);
    TensorNumbers results =
        add_body(node.attr("body").function(), variables, add_entry(node, goes_on, 1, entry));
    for (size_t i = 0; i < results.size(); ++i)
      results[i] =
          add({FlatKind::loop_result, &node, {variables.at(i), results[i]}, {entry}, 1}).first_output;
    return results;
  }

  TensorNumbers add_branches(const Node& node, const TensorNumbers& inputs, size_t entry) {
    const TensorNumbers arguments(inputs.begin() + 1, inputs.end());
    std::vector<TensorNumbers> choices;
    int64_t branch = 0;
    for (const FunctionRef& function : branches_of(node)) {
      const TensorNumbers results =
          add_body(function, arguments, add_entry(node, inputs[0], branch++, entry));
      choices.resize(results.size());
      for (size_t i = 0; i < results.size(); ++i) choices[i].push_back(results[i]);
    }
    return mapped(choices, [&](const TensorNumbers& choice) {
      return add({FlatKind::merge, &node, choice, {entry}, 1}).first_output;
    });
  }

  TensorNumbers add_body(const FunctionRef& reference, const TensorNumbers& arguments, size_t entry) {
    const Function& function = flat_.instances.instance(reference);
    Flattener body(flat_, library_, function.body, depth_ + 1);
    body.entry_ = {entry};
    for (size_t i = 0; i < arguments.size(); ++i) body.bind({function.arguments.at(i)}, arguments[i]);
    body.add_needed_by(function.results);
    body.add_needed_by({&function.control_sink, 1});
    // Each result gets a step of its own, so that an argument that is handed back lies in the branch too.
    return mapped(function.results, [&](NodeId result) {
      const size_t source = body.tensor_of(function.body.input(result, 0));
      return add({FlatKind::merge, &function.body.node(result), {source}, {entry}, 1}).first_output;
    });
  }

  FlatGraph& flat_;
  const FunctionLibrary& library_;
  const Graph& graph_;
  int depth_;
  /// What every node of a function waits for.
  TensorNumbers entry_;
  std::unordered_map<Port, size_t> tensors_;
  std::unordered_map<NodeId, size_t> done_;
};

}  // namespace

FlatGraph::FlatGraph(const Model& model, std::span<const Port> fed, std::span<const NodeId> outputs)
    : instances(model.functions) {
  Flattener(*this, model.functions, model.graph, 0).add_main(fed, outputs);
}

}  // namespace graft
