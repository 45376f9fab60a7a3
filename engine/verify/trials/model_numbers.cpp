#include "engine/verify/trials/model_numbers.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/base/file.h"
#include "engine/base/hash.h"
#include "engine/base/vectors.h"
#include "engine/graph/calls.h"
#include "engine/graph/resources.h"
#include "engine/graph/searches.h"
#include "engine/graph/traversal.h"
#include "engine/interpreter/session.h"
#include "engine/interpreter/work.h"
#include "engine/io/model/asset_readers.h"
#include "engine/ops/traits.h"

namespace graft {
namespace {

constexpr int64_t most_folded_elements = 1 << 14;

/// By id, for a node with an effect: the longest chain of writes to state that it waits for. Numbers leave
/// control edges out, and this keeps the order that those give to reads and writes.
std::vector<uint64_t> writes_before(const Graph& graph) {
  std::vector<uint64_t> before(graph.id_limit());
  const auto writes = [&](NodeId id) {
    const Op& op = *graph.node(id).op;
    return op.effect == Effect::write && op.call == Op::Call::none && !op.has(Trait::structural);
  };
  if (std::ranges::none_of(graph.nodes(), writes)) return before;
  std::vector<uint64_t> after(graph.id_limit());
  for (const NodeId id : topological_order(graph)) {
    for_each_predecessor(graph, id, [&](NodeId from) { after[id] = std::max(after[id], after[from]); });
    if (graph.node(id).op->effect >= Effect::read) before[id] = after[id];
    if (writes(id)) ++after[id];
  }
  return before;
}

}  // namespace

bool may_fail(const Node& node) {
  const Op& op = *node.op;
  return !op.forwards_inputs && !node.is("Const") && !op.has(Trait::placeholder) &&
         op.call != Op::Call::once && (!op.has(Trait::structural) || op.effect == Effect::write) &&
         !node.is(control_sink_op);
}

ModelNumbers::ModelNumbers(const Model& model, std::vector<NodeId> outputs,
                           std::map<std::string, std::string> names)
    : model_(model),
      names_(std::move(names)),
      effects_(model.functions),
      writes_(writes_before(model.graph)) {
  std::ranges::copy(find_nodes_of(model.graph, model.boundary.initializers), std::back_inserter(outputs));
  runs_ = ancestors(model.graph, outputs);
  stored_ = stored_contents();
  const auto is_handle = [&](NodeId id) {
    const DType dtype =
        output_count(model.graph.node(id)).value_or(1) > 0 ? model.graph.dtype({id}) : DType::invalid;
    return runs_[id] && (dtype == DType::resource || is_reference(dtype));
  };
  if (std::ranges::none_of(model.graph.nodes(), is_handle)) return;
  written_ = ModelHandles(model).main.groups;
  for (HandleGroup& group : written_) {
    std::erase_if(group.accesses, [&](const Access& access) {
      return access.kind == Access::Kind::read || !runs_[access.node];
    });
  }
  std::erase_if(written_, [](const HandleGroup& group) { return group.accesses.empty(); });
}

/// A variable's is that of a constant.
std::map<NodeId, uint64_t> ModelNumbers::stored_contents() {
  std::map<NodeId, uint64_t> contents;
  const auto add = [&](const std::string& name, const auto& hash) {
    if (const std::optional<NodeId> id = find_node_of(model_.graph, name); id && runs_[*id])
      contents[*id] = hash();
  };
  for (const auto& saved : model_.variables) add(saved.first, [&] { return constant(saved.second.read()); });
  for (const auto& saved : model_.tables) {
    add(saved.first,
        [&] { return hash_combine(hash_of(saved.second.keys.read()), hash_of(saved.second.values.read())); });
  }
  for (const Asset& asset : model_.assets) {
    const bool is_only_named = is_harmlessly_absent(model_, asset);
    add(asset.tensor, [&] {
      return hash_bytes(is_only_named ? std::string_view(asset.filename) : read_file(asset.path).bytes);
    });
  }
  return contents;
}

Numbering ModelNumbers::number(const Numbering::Known& known) {
  const Graph& graph = model_.graph;
  std::map<NodeId, uint64_t> contents = stored_;
  const auto number_all = [&] {
    return Numbering(
        graph, Likeness::value, [&](NodeId id) { return operation(graph.node(id)) + writes_[id]; },
        [&](NodeId id, const Numbering& earlier) -> std::vector<uint64_t> {
          if (!runs_[id]) return {id};
          if (std::vector<uint64_t> given = known(id, earlier); !given.empty()) return given;
          return contents.contains(id) ? std::vector{contents[id]}
                                       : by_value(graph, id, earlier, writes_[id]);
        });
  };
  // State holds what its writers give it. Twice, since a table's file name may itself be in a variable.
  for (int pass = 0; pass < 2 && !written_.empty(); ++pass) {
    const Numbering numbers = number_all();
    for (const HandleGroup& group : written_) {
      uint64_t written = 0;
      for (const Access& access : group.accesses) written += numbers.of({access.node});
      for (const NodeId id : group.holders)
        contents[id] = hash_combine(contents[id] + operation(graph.node(id)), written);
    }
  }
  return number_all();
}

uint64_t ModelNumbers::constant(const Constant& value) {
  if (value.size() <= most_folded_elements && !value.is_opaque()) constants_.try_emplace(value.hash(), value);
  return value.hash();
}

std::vector<uint64_t> ModelNumbers::folded(const Node& node, const std::vector<uint64_t>& inputs) {
  const auto is_known = [&](uint64_t input) { return is_constant(input); };
  if (node.op->effect != Effect::none || inputs.empty() || !std::ranges::all_of(inputs, is_known)) return {};
  if (node.op->forwards_inputs) return {};
  try {
    const Tensors values = mapped(inputs, [&](uint64_t input) { return constants_.at(input).tensor(); });
    if (largest_output(node, values).value_or(INT64_MAX) > most_folded_elements) return {};
    return mapped(evaluate(node, values), [&](const Tensor& result) {
      if (result.object()) unsupported("a handle is no constant");
      return constant(result);
    });
  } catch (const Error&) {
    // Then it counts by its op and its inputs, as any other node does.
    return {};
  }
}

/// For the nodes that freezing and folding change, numbers that they do not.
std::vector<uint64_t> ModelNumbers::by_value(const Graph& graph, NodeId id, const Numbering& earlier,
                                             uint64_t writes) {
  const Node& node = graph.node(id);
  if (const Constant* value = constant_of(node)) return {constant(*value)};
  if (node.is("ReadVariableOp")) return {earlier.of(graph.input(id, 0)) + writes};
  if (first_argument(node) > 0)
    return {conditional(graph, id, earlier, [](const std::string&) { return true; })};
  const auto inputs = mapped(graph.inputs(id), [&](Port input) { return earlier.of(input); });
  if (call_kind(node, model_.functions) != Op::Call::once) return folded(node, inputs);
  const FunctionRef callee = callee_of(node);
  if (!callee.attrs.empty() || writes > 0) return {};
  const FunctionNumbers& called = function(callee.name, inputs);
  return effects_.of(graph, id) == Effect::write ? std::vector{called.whole} : called.results;
}

uint64_t ModelNumbers::conditional(const Graph& graph, NodeId id, const Numbering& earlier,
                                   const std::function<bool(const std::string&)>& counts) {
  const auto inputs = mapped(graph.inputs(id), [&](Port input) { return earlier.of(input); });
  uint64_t hash = inputs[0];
  uint64_t place = 0;
  for (const FunctionRef& branch : branches_of(graph.node(id))) {
    hash = hash_combine(hash, AttrValue(FunctionRef{"", branch.attrs}).hash());
    if (counts(branch.name))
      hash += function(branch.name, {inputs.begin() + 1, inputs.end()}, hash_combine(inputs[0], place)).whole;
    ++place;
  }
  return hash;
}

uint64_t ModelNumbers::operation(const Node& node, const std::map<std::string, std::string>& names) {
  const bool calls = !called_functions(node, model_.functions).empty();
  // Two draws, or two nodes of a custom op, may give other values from the same inputs.
  const bool is_one_of_a_kind = (node.op->effect == Effect::source && !node.is("_Arg")) ||
                                (node.op->effect == Effect::write && !calls && !can_run(*node.op));
  if (!calls && !is_one_of_a_kind) return operation_hash(node, Likeness::value);
  Node plain = node;
  rename_callees(plain, model_.functions,
                 [&](const std::string& callee) { return std::to_string(function(callee, {}, 1).whole); });
  if (!is_one_of_a_kind) return operation_hash(plain, Likeness::value);
  // A converter may fix the shape of an input that it leaves the same.
  if (node.op->has(Trait::placeholder)) plain.attrs.erase("shape");
  const std::string name = names.contains(node.name) ? names.at(node.name) : node.name;
  return hash_bytes(resource_identity(node).value_or(name), operation_hash(plain, Likeness::value));
}

const ModelNumbers::FunctionNumbers& ModelNumbers::function(const std::string& name,
                                                            const std::vector<uint64_t>& arguments,
                                                            uint64_t branch) {
  const uint64_t within = branch == 0 ? branches_ : hash_combine(branches_, branch);
  const auto found = model_.functions.find(name);
  const auto [known, is_new] =
      functions_.try_emplace({name, arguments, within}, FunctionNumbers{.whole = hash_bytes(name)});
  // A function that calls itself with other arguments would never end here.
  if (!is_new || found == model_.functions.end() || !open_functions_.insert(name).second)
    return known->second;
  const uint64_t outer = std::exchange(branches_, within);
  const Graph& body = found->second.body;
  const std::vector<uint64_t> writes = writes_before(body);
  const Numbering numbering(
      body, Likeness::value, [&](NodeId id) { return operation(body.node(id), {}) + writes[id]; },
      [&](NodeId id, const Numbering& earlier) -> std::vector<uint64_t> {
        if (arguments.empty() || !body.node(id).is("_Arg")) return by_value(body, id, earlier, writes[id]);
        return {arguments.at(body.node(id).attr("index").integer())};
      });
  open_functions_.erase(name);
  branches_ = outer;
  FunctionNumbers numbers;
  for (const NodeId id : body.nodes()) {
    const Node& node = body.node(id);
    if (may_fail(node) && !is_constant(numbering.of({id})))
      numbers_in_functions_.insert(numbering.of({id}) + within);
    const bool acts = effects_.of(body, id) == Effect::write;
    if (acts || node.is("_Retval")) numbers.whole += numbering.of({id});
  }
  numbers.results =
      mapped(found->second.results, [&](NodeId result) { return numbering.of(body.input(result, 0)); });
  return known->second = std::move(numbers);
}

}  // namespace graft
