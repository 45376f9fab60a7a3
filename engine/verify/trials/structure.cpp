#include "engine/verify/trials/structure.h"

#include <algorithm>

#include "engine/analysis/nesting.h"
#include "engine/base/hash.h"
#include "engine/base/parallel.h"
#include "engine/base/vectors.h"
#include "engine/graph/traversal.h"
#include "engine/ops/traits.h"

namespace graft {
namespace {

/// One side of one entry point.
struct NumberedCall {
  std::vector<uint64_t> outputs;
  /// Of the nodes that the outputs need, in the main graph, and whether each may fail.
  std::vector<std::pair<uint64_t, bool>> nodes;
};

/// A node on a branch may be tied to it by a control edge alone, which numbers otherwise leave out.
uint64_t branches_waited_for(const Graph& graph, NodeId id, const Nesting& nesting,
                             const Numbering& earlier) {
  uint64_t sum = 0;
  for (const NodeId control : graph.control_inputs(id))
    sum += nesting.in_loop_or_branch(control) ? hash_combine(1, earlier.of({control})) : 0;
  return sum;
}

NumberedCall number_call(const EntryPoint& entry, const Model& model, std::string Counterpart::* side,
                         ModelNumbers& numbers) {
  const Graph& graph = model.graph;
  const CalledModel called = called_by(entry, model, side);
  std::map<NodeId, std::vector<uint64_t>> fed;
  std::vector<NodeId> ends;
  for (size_t i = 0; i < called.inputs.size(); ++i) {
    const Port port = called.inputs[i];
    if (port.node == no_node) continue;
    std::vector<uint64_t>& ports = fed[port.node];
    ports.resize(std::max<size_t>(ports.size(), port.index + 1), numbers.operation(graph.node(port.node)));
    ports[port.index] = hash_combine(hash_bytes(entry.inputs[i].label), i);
    if (!graph.node(port.node).is("PlaceholderWithDefault")) ends.push_back(port.node);
  }
  const Nesting nesting(graph);
  const Numbering numbering =
      numbers.number([&](NodeId id, const Numbering& earlier) -> std::vector<uint64_t> {
        if (const auto input = fed.find(id); input != fed.end()) {
          if (!graph.node(id).is("PlaceholderWithDefault")) return input->second;
          return {hash_combine(input->second[0], earlier.of(graph.input(id, 0)))};
        }
        uint64_t number = branches_waited_for(graph, id, nesting, earlier);
        if (number == 0) return {};
        for (const Port input : graph.inputs(id)) number = hash_combine(number, earlier.of(input));
        return {hash_combine(number, numbers.operation(graph.node(id)))};
      });
  NumberedCall call;
  for (const std::string& output : fetches_for(entry, side)) {
    const TensorName name = parse_tensor_name(output);
    const std::optional<NodeId> id = graph.find(name.node);
    // A NoOp that is fetched stands for all that it waits for, which its number leaves out.
    const bool has_value = id && output_count(graph.node(*id)) != 0;
    call.outputs.push_back(has_value ? numbering.of({*id, name.port}) : side == &Counterpart::result);
  }
  const std::vector<bool> is_needed = ancestors(graph, called.outputs, ends);
  for (const NodeId id : graph.nodes()) {
    const uint64_t number = numbering.of({id});
    if (is_needed[id])
      call.nodes.emplace_back(number, may_fail(graph.node(id)) && !numbers.is_constant(number));
  }
  return call;
}

/// Whether some call suits the inputs of both.
bool take_same_inputs(const ModelPair& pair, const EntryPoint& entry) {
  const auto take_same = [&](Port ours, Port theirs) {
    if (ours.node == no_node || theirs.node == no_node) return true;
    const Node& a = pair.reference.graph.node(ours.node);
    const Node& b = pair.candidate.graph.node(theirs.node);
    if (!a.op->has(Trait::placeholder) || !b.op->has(Trait::placeholder)) return true;
    return output_dtype(a, 0) == output_dtype(b, 0) &&
           placeholder_shape(a, pair.reference.producer)
               .is_compatible_with(placeholder_shape(b, pair.candidate.producer));
  };
  return std::ranges::equal(called_by(entry, pair.reference, &Counterpart::reference).inputs,
                            called_by(entry, pair.candidate, &Counterpart::result).inputs, take_same);
}

bool depends_on_order(const ModelPair& pair, std::string Counterpart::* side) {
  return runs_any(pair.model(side), output_nodes(pair, side), [](const Node& node) {
    return node.op->has(Trait::random) || node.op->has(Trait::in_place) ||
           (node.op->effect == Effect::write && takes_state(*node.op) && can_run(*node.op));
  });
}

}  // namespace

ModelNumbers numbers_of(const ModelPair& pair, std::string Counterpart::* side) {
  std::map<std::string, std::string> names;
  if (side == &Counterpart::result) names = pair.random_names;
  for (const EntryPoint& entry : pair.entry_points) {
    for (const Counterpart& input : entry.inputs)
      names[parse_tensor_name(input.*side).node] = parse_tensor_name(input.reference).node;
  }
  return {pair.model(side), output_nodes(pair, side), std::move(names)};
}

Sameness compare_structure(const ModelPair& pair) {
  ModelNumbers ours = numbers_of(pair, &Counterpart::reference);
  ModelNumbers theirs = numbers_of(pair, &Counterpart::result);
  const bool has_fixed_order =
      !depends_on_order(pair, &Counterpart::reference) && !depends_on_order(pair, &Counterpart::result);
  Sameness sameness;
  for (const EntryPoint& entry : pair.entry_points) {
    const bool can_tell = has_fixed_order && take_same_inputs(pair, entry);
    NumberedCall expected;
    NumberedCall actual;
    in_parallel([&] { expected = number_call(entry, pair.reference, &Counterpart::reference, ours); },
                [&] { actual = number_call(entry, pair.candidate, &Counterpart::result, theirs); });
    std::unordered_set<uint64_t> known = ours.numbers_in_functions();
    for (const auto& [number, is_fallible] : expected.nodes) known.insert(number);
    const auto is_known = [&](uint64_t number) { return known.contains(number); };
    bool is_complete = can_tell && std::ranges::all_of(theirs.numbers_in_functions(), is_known);
    for (const auto& [number, is_fallible] : actual.nodes) {
      ++sameness.nodes;
      sameness.same_nodes += is_known(number) ? 1 : 0;
      is_complete = is_complete && (!is_fallible || is_known(number));
    }
    std::vector<bool>& same = sameness.outputs.emplace_back();
    for (size_t i = 0; i < expected.outputs.size(); ++i)
      same.push_back(can_tell && expected.outputs[i] == actual.outputs[i]);
    sameness.is_complete =
        sameness.is_complete && is_complete && !same.empty() && std::ranges::count(same, false) == 0;
  }
  if (sameness.is_complete) sameness.same_nodes = sameness.nodes;
  return sameness;
}

}  // namespace graft
