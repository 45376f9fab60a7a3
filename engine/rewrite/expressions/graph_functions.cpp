#include <algorithm>
#include <cmath>

#include "engine/analysis/batch_sizes.h"
#include "engine/analysis/written_shapes.h"
#include "engine/base/vectors.h"
#include "engine/freeze/steps/self_assignments.h"
#include "engine/graph/numbering.h"
#include "engine/ops/defined_ops.h"
#include "engine/rewrite/expressions/evaluator.h"
#include "engine/rewrite/expressions/new_nodes.h"
#include "engine/rewrite/expressions/vocabulary.h"
#include "engine/rewrite/firing/control_edges.h"
#include "engine/tensor/convert.h"

namespace graft {
namespace {

Value evaluate_node(const RuleCall& call) {
  if (call[0].is<Tensor>()) return call[0];
  const Tensors outputs = evaluate_ahead(call.workspace, call.node(0));
  if (call[0].is<Port>()) return outputs.at(call.port(0).index);
  return outputs.size() == 1 ? Value(outputs[0]) : Value(Value::List(outputs.begin(), outputs.end()));
}

/// In floating point, because a few bytes of a model can declare more than an integer holds.
double output_bytes(Workspace& workspace, NodeId id) {
  double bytes = 0;
  for (int port = 0; port < output_count(workspace.graph().node(id)); ++port) {
    const TensorFacts& facts = workspace.shapes().facts({id, port});
    if (!facts.shape.is_fully_known()) return -1;
    double size = static_cast<double>(std::max<size_t>(element_size(facts.dtype), 1));
    for (const int64_t dim : facts.shape.dims()) size *= static_cast<double>(dim);
    bytes += size;
  }
  return bytes;
}

/// Whether the constant behind this input leaves the graph with its consumer.
bool is_read_only_by(Workspace& workspace, NodeId consumer, NodeId id) {
  const Graph& graph = workspace.graph();
  for (;; consumer = std::exchange(id, graph.input(id, 0).node)) {
    const auto is_consumer = [&](Use use) { return use.node == consumer; };
    if (workspace.pin(id) != nullptr || !std::ranges::all_of(graph.uses(id), is_consumer)) return false;
    if (graph.inputs(id).empty()) return true;
  }
}

Value growth_of(const RuleCall& call) {
  const NodeId id = call.node(0);
  Workspace& workspace = call.workspace;
  const Node& node = call.graph().node(id);
  if (!workspace.is_pure(id) || find_kernel(*node.op) == nullptr || node.attrs.find(no_fold_attr) != nullptr)
    return {};
  if (is_defined(*node.op)) return {};
  std::vector<Port> inputs = call.graph().input_ports(id);
  sort_and_deduplicate(inputs);
  double freed = 0;
  double expanded = 0;
  for (const Port input : inputs) {
    const Constant* constant = workspace.constant(input);
    if (constant == nullptr || constant->is_opaque()) return {};
    const auto stored = static_cast<double>(constant->stored().byte_size());
    if (is_read_only_by(workspace, id, input.node)) freed += stored;
    if (constant->stored().size() < constant->size())
      expanded += static_cast<double>(constant->byte_size()) - stored;
  }
  // Past this, expanding an input just to look at it costs more than any fold is worth.
  constexpr double most_expanded = 256 << 20;
  if (expanded > most_expanded) return expanded;
  double produced = output_bytes(workspace, id);
  if (produced < 0) {
    produced = 0;
    for (const Tensor& output : evaluate_ahead(workspace, id))
      produced += static_cast<double>(output.byte_size());
  }
  return produced - freed;
}

Value twin_of(const RuleCall& call) {
  const std::optional<NodeId> twin = call.workspace.duplicates().find(call.node(0));
  return twin ? Value(Value::NodeRef{*twin}) : Value(Value::None{});
}

Value needless_controls_of(const RuleCall& call) {
  return mapped(needless_controls(call.workspace, call.node(0)),
                [](NodeId id) { return Value(Value::NodeRef{id}); });
}

Value is_constant(const RuleCall& call) {
  if (!call[0].is<Value::List>())
    return !call[0].port() || call.workspace.constant_node(call.port(0)).has_value();
  return std::ranges::all_of(call[0].list(), [&](const Value& item) {
    return truth_of(is_constant({call.workspace, std::span(&item, 1)})) == true;
  });
}

Value known_elements(const RuleCall& call) {
  if (call[0].is<Value::List>())
    return mapped(call[0].list(),
                  [&](const Value& item) { return known_elements({call.workspace, std::span(&item, 1)}); });
  if (!call[0].port()) return as_elements(call.workspace, call[0]);
  const Port port = call.port(0);
  if (output_count(call.graph().node(port.node)) == 0) return {};
  const TensorFacts& facts = call.workspace.shapes().facts(port);
  if (facts.value.valid()) return elements_of(facts.value);
  if (!facts.elements || !facts.shape.has_rank() || facts.shape.rank() > 1) return {};
  Value::List items;
  for (const std::optional<int64_t> element : *facts.elements)
    items.push_back(element ? Value(*element) : Value());
  return facts.shape.rank() == 0 ? items.at(0) : Value(std::move(items));
}

Value meets_random(const RuleCall& call) {
  constexpr size_t most_visited = 12;
  const Graph& graph = call.graph();
  const NodeId id = call.node(0);
  return std::ranges::any_of(graph.uses(id), [&](Use use) {
    std::vector<NodeId> near{use.node};
    for (size_t next = 0; next < std::min(near.size(), most_visited); ++next) {
      const Op& op = *graph.node(near[next]).op;
      if (next > 0 && (op.has(Op::Trait::random) || op.has(Op::Trait::seeded))) return true;
      for (const Port input :
           graph.inputs(near[next]).first(std::min(graph.inputs(near[next]).size(), most_visited))) {
        if (input.node != id && !call.workspace.constant_node(input)) near.push_back(input.node);
      }
    }
    return false;
  });
}

Value reads_variable(const RuleCall& call) {
  return call[0].port() && call[1].port() &&
         is_read_of(call.graph(), call.port(0), call.port(1),
                    [&](NodeId id) { return call.workspace.is_fed(id); });
}

template <Op::Trait trait>
Value has_trait(const RuleCall& call) {
  return call.graph().node(call.node(0)).op->has(trait);
}

/// BiasAdd acts element by element too, but lines its bias up with an axis of its own choosing.
Value is_elementwise(const RuleCall& call) {
  const Op& op = *call.graph().node(call.node(0)).op;
  return op.has(Op::Trait::elementwise) && (op.inputs.size() < 2 || op.inputs[1].name != "bias");
}

Value is_commutative(const RuleCall& call) {
  return commutes(call.graph().node(call.node(0)), call.graph().inputs(call.node(0)).size());
}

/// A node that was computed at once is its outputs already.
Value outputs_of(const RuleCall& call) {
  if (!call[0].port()) return call[0].is<Value::List>() ? call[0] : Value(Value::List{call[0]});
  const std::optional<int> count = output_count(call.graph().node(call.node(0)));
  if (!count) return {};
  Value::List ports(*count);
  for (int index = 0; index < *count; ++index) ports[index] = Port{call.node(0), index};
  return ports;
}

Value sources_of(const RuleCall& call) {
  if (call[0].is<Tensor>()) return Value::List();
  const std::vector<std::string> names = call.workspace.sources_of(call.node(0));
  return Value::List(names.begin(), names.end());
}

Value batch_of(const RuleCall& call) {
  const Value shape = member_of(call.workspace, call[0], "shape");
  if (!shape.is<Value::List>() || shape.list().empty()) return {};
  if (!shape.list()[0].is_unknown()) return shape.list()[0];
  return fmt::format("rows of {}", call.graph().name(call.workspace.batch_sizes().first_like(call.port(0))));
}

std::string formula_of(const Function& function, Port port, int levels) {
  constexpr size_t most_inputs = 4;
  const Graph& body = function.body;
  while (body.node(port.node).op->name == "Identity") port = body.input(port.node, 0);
  const auto argument = std::ranges::find(function.arguments, port.node);
  if (argument != function.arguments.end()) return fmt::format("${}", argument - function.arguments.begin());
  const Node& node = body.node(port.node);
  if (const Constant* constant = constant_of(node)) {
    const bool is_scalar = !constant->is_opaque() && constant->dims().empty();
    return is_scalar ? describe(elements_of(constant->tensor()), body) : "_";
  }
  if (levels == 0 || body.inputs(port.node).size() > most_inputs) return "_";
  std::string inputs;
  for (const Port input : body.inputs(port.node))
    inputs += (inputs.empty() ? "" : ", ") + formula_of(function, input, levels - 1);
  return fmt::format("{}({}){}", node.op->name, inputs, port.index > 0 ? fmt::format(":{}", port.index) : "");
}

Value formulas_of(const RuleCall& call) {
  constexpr int levels = 4;
  const auto* reference = call[0].get<std::shared_ptr<const FunctionRef>>();
  const FunctionLibrary& library = call.workspace.model().functions;
  const auto found = library.find(reference != nullptr ? (*reference)->name : call[0].text());
  if (found == library.end()) return {};
  const Function& function = found->second;
  return mapped(function.results,
                [&](NodeId id) { return Value(formula_of(function, function.body.input(id, 0), levels)); });
}

Value written_shape_of(const RuleCall& call) {
  if (!call[0].port()) return {};
  // What is found in the middle of an edit must not be kept.
  ModelShapes passing(call.workspace.model());
  const bool is_amid_edit = call.draft != nullptr && call.draft->has_changed_graph();
  return to_value(written_shape(is_amid_edit ? passing : call.workspace.model_shapes(), call.graph(),
                                call.workspace.shapes(), call.port(0)));
}

Value has_dtype(const RuleCall& call, bool (*fits)(DType)) {
  const Value dtype = call[0].is<DType>() ? call[0] : member_of(call.workspace, call[0], "dtype");
  return dtype.is<DType>() ? Value(fits(*dtype.get<DType>())) : Value();
}

Value is_all_finite(const RuleCall& call) {
  const Tensor tensor =
      call[0].is_tensor() ? constant_value(call.workspace, call[0]) : to_constant(call[0], DType::float64);
  if (!tensor.valid()) return {};
  const auto finite = [](auto element) { return std::isfinite(element); };
  if (tensor.dtype() == DType::float32) return std::ranges::all_of(tensor.values<float>(), finite);
  return !is_floating(tensor.dtype()) || std::ranges::all_of(to_doubles(tensor), finite);
}

Value bytes_of(const RuleCall& call) {
  if (const Tensor* tensor = call[0].get<Tensor>()) return tensor->byte_size();
  const Constant* constant = call.workspace.constant(call.port(0));
  return constant != nullptr && !constant->is_opaque() ? Value(constant->stored().byte_size()) : Value();
}

Value broadcasts_into(const RuleCall& call) {
  const auto dims_at = [&](size_t place) {
    return call[place].is_tensor() ? member_of(call.workspace, call[place], "shape") : call[place];
  };
  const Value small = dims_at(0);
  if (small.is_unknown()) return {};
  if (small.list().empty()) return true;
  const Value large = dims_at(1);
  if (large.is_unknown()) return {};
  if (small.list().size() > large.list().size()) return false;
  return std::equal(
      small.list().rbegin(), small.list().rend(), large.list().rbegin(),
      [](const Value& a, const Value& b) { return a.number() == 1 || are_equal(a, b) == true; });
}

}  // namespace

std::vector<RuleFunction> graph_functions() {
  return {
      describe_function("pure(n)", "Whether the node's outputs follow from its inputs alone.",
                        [](const RuleCall& call) -> Value { return call.workspace.is_pure(call.node(0)); }),
      describe_function("eval(n)", "The outputs of a pure node whose inputs are constants.", evaluate_node),
      describe_function("growth(n)", "By how many bytes the model grows if `eval(n)` replaces the node.",
                        growth_of),
      describe_function("total_growth()",
                        "By how many bytes all firings so far have made the model's constants grow.",
                        [](const RuleCall& call) -> Value { return call.workspace.constant_growth(); }),
      describe_function("twin(n)",
                        "An earlier pure node with the same op, attributes, device and inputs, or none.",
                        twin_of),
      describe_function(
          "needless_controls(n)",
          "The node's control inputs that add no side effect, branch or loop frame to its other inputs'.",
          needless_controls_of),
      describe_function("known(tensors)",
                        "What shape inference knows of the elements of a small tensor, or of each in a list; "
                        "some may be unknown.",
                        known_elements),
      describe_function("is_const(tensors)", "Whether the tensor, or each in a list, is a constant.",
                        is_constant),
      describe_function(
          "is_pinned(n)", "Whether the node is an input, an output, an initializer or kept.",
          [](const RuleCall& call) -> Value { return call.workspace.pin(call.node(0)) != nullptr; }),
      yielding_to_ops(describe_function("outputs(n)", "All the node's outputs, as a list.", outputs_of)),
      yielding_to_ops(describe_function("sources(x)",
                                        "The sorted names of the model's inputs on which the tensor depends, "
                                        "through every caller if it is in a function.",
                                        sources_of)),
      yielding_to_ops(describe_function("batch_of(x)",
                                        "The first dimension if it is static. Otherwise a text, which is the "
                                        "same for tensors whose first dimensions are sure to be equal.",
                                        batch_of)),
      yielding_to_ops(describe_function("formulas(f)",
                                        "For each result of a function, such as a loop's body, a text that "
                                        "says how it is computed.",
                                        formulas_of)),
      yielding_to_ops(describe_function(
          "written_shape(list)",
          "The shape of all the elements that are later written into a tensor list, also in While loops.",
          written_shape_of)),
      yielding_to_ops(describe_function("reads_variable(x, v)",
                                        "Whether the tensor is the value of the variable `v`, a handle or a "
                                        "reference, as it was read at some time.",
                                        reads_variable)),
      yielding_to_ops(describe_function("is_elementwise(n)",
                                        "Whether each element of the node's result follows from the elements "
                                        "at the same place in its inputs, which broadcast as in NumPy.",
                                        is_elementwise)),
      yielding_to_ops(describe_function(
          "is_commutative(n)", "Whether the node's two inputs could change places.", is_commutative)),
      yielding_to_ops(describe_function("is_random(n)", "Whether the node draws other values on every run.",
                                        has_trait<Op::Trait::random>)),
      describe_function("is_seeded(n)", "Whether the node is a stateless random op.",
                        has_trait<Op::Trait::seeded>),
      describe_function("is_quantization(n)",
                        "Whether the node quantizes, dequantizes, or computes on quantized values.",
                        has_trait<Op::Trait::quantization>),
      describe_function("meets_random(n)",
                        "Whether a consumer of the node also reads something made from a random draw in a "
                        "few steps, such as a dropout's mask.",
                        meets_random),
      describe_function("is_floating(x)", "Whether the tensor or dtype is of floating point.",
                        [](const RuleCall& call) { return has_dtype(call, is_floating); }),
      describe_function("is_integer(x)", "Whether the tensor or dtype is of integers.",
                        [](const RuleCall& call) { return has_dtype(call, is_integer); }),
      describe_function("is_finite(x)", "Whether a constant holds no infinity and no NaN.", is_all_finite),
      describe_function("bytes(x)", "How many bytes a constant takes in the model.", bytes_of),
      describe_function(
          "broadcasts_into(a, b)",
          "Whether broadcasting `a` with `b` is sure to give the shape of `b`. Each is a tensor or a shape.",
          broadcasts_into),
  };
}

}  // namespace graft
