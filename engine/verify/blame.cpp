#include "engine/verify/blame.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/graph/name_references.h"
#include "engine/graph/traversal.h"
#include "engine/notation/graph_notation.h"
#include "engine/tensor/convert.h"
#include "engine/verify/inputs/resizing.h"

namespace graft {
namespace {

/// Which node failed, from "an error (node 'y' (Pack): ...)". Empty if none did.
std::string_view failing_node(const Difference& difference) {
  return std::string_view(difference.actual).substr(0, difference.actual.find("): ") + 1);
}

/// Takes the fault's new difference if its sides still part, and in the same manner.
bool confirm(FiringFault& fault) {
  FiringSides sides;
  try {
    sides = expanded(fault.sides);
  } catch (const Unsupported&) {
    // Resizing changed an attribute to what a definition does not cover.
    return false;
  }
  const ModelPair pair{sides.before, sides.after, {&sides.entry, 1}};
  const ModelCall call{0, fault.inputs};
  const std::optional<Difference> difference = difference_after(pair, {&call, 1}, fault.tolerance, 0);
  if (!difference || difference->element.has_value() != fault.difference.element.has_value()) return false;
  // Resizing the replacement's constants can make a failure of its own.
  if (failing_node(*difference) != failing_node(fault.difference)) return false;
  fault.difference = *difference;
  return true;
}

Model with_shapes_of_inputs(const FiringFault& fault) {
  Model model = fault.sides.before;
  for (size_t i = 0; i < fault.inputs.size(); ++i) {
    const NodeId id = model.graph.node_named(fault.sides.entry.inputs[i].reference);
    const Tensor& value = fault.inputs[i];
    if (fault.sides.inputs[i].value.valid()) {
      model.graph.update(id, make_const(model.graph.name(id), value));
    } else if (value.valid()) {
      model.graph.update(id, make_placeholder(model.graph.name(id), value.dtype(), value.dims()));
    }
  }
  return model;
}

/// The rule may have fired only because it did not know these.
Model with_unknown_dims(Model model, const FiringSides& sides) {
  for (size_t i = 0; i < sides.inputs.size(); ++i) {
    const NodeId id = model.graph.node_named(sides.entry.inputs[i].reference);
    const Shape& declared = sides.inputs[i].shape;
    if (!model.graph.node(id).is("Placeholder") || !declared.has_rank()) continue;
    const Shape shape = model.graph.node(id).attr("shape").shape();
    if (shape.rank() != declared.rank()) continue;
    Dims dims = shape.dims();
    // Here only a number can show batches to be equal.
    for (size_t axis = sides.inputs[i].batch == 0 ? 0 : 1; axis < dims.size(); ++axis) {
      if (declared.dims()[axis] == unknown_dim) dims[axis] = unknown_dim;
    }
    model.graph.set_attr(id, "shape", Shape(dims));
  }
  return model;
}

/// Flat, with the first elements moved to the end.
Tensor rotated(const Tensor& tensor, int64_t places) {
  if (tensor.size() == 0 || places % tensor.size() == 0) return tensor;
  places %= tensor.size();
  Tensor result = Tensor::uninitialized(tensor.dtype(), tensor.dims());
  copy_elements(tensor, places, result, 0, tensor.size() - places);
  copy_elements(tensor, 0, result, tensor.size() - places, places);
  return result;
}

bool try_resizing(FiringFault& fault, int64_t from, int64_t to) {
  // The elements that show the fault may be among those that are cut off.
  constexpr int64_t most_rotations = 6;
  FiringFault smaller = fault;
  smaller.sides.before = resized(fault.sides.before, from, to);
  smaller.sides.after = resized(fault.sides.after, from, to);
  for (int64_t places = 0; places < most_rotations; ++places) {
    for (size_t i = 0; i < fault.inputs.size(); ++i) {
      smaller.inputs[i] = resized(rotated(fault.inputs[i], places), from, to);
    }
    if (!confirm(smaller)) continue;
    fault = std::move(smaller);
    return true;
  }
  return false;
}

void shrink_dimensions(FiringFault& fault) {
  for (const int64_t from : sizes_in(with_shapes_of_inputs(fault))) {
    for (const int64_t to : {1, 2, 3, 8}) {
      if (to >= from || try_resizing(fault, from, to)) break;
    }
  }
}

std::string tensor_notation(Port port, const Excerpt& excerpt, const Evidence& evidence) {
  const auto input = std::ranges::find(evidence.inputs, port, &Evidence::Input::port);
  const auto entry = std::ranges::find(excerpt.nodes, port.node, &Excerpt::Entry::id);
  const std::string node = entry != excerpt.nodes.end()     ? entry->node->name
                           : input != evidence.inputs.end() ? parse_tensor_name(input->name).node
                                                            : "_";
  return to_string(TensorName{name_notation(node), port.index});
}

/// "y = x", for each result that a tensor of another name stands in for.
std::string forwarding_notation(const Evidence& evidence) {
  std::string text;
  for (size_t i = 0; i < evidence.before.results.size(); ++i) {
    const std::string was = tensor_notation(evidence.before.results[i], evidence.before, evidence);
    const std::string is = tensor_notation(evidence.after.results[i], evidence.after, evidence);
    if (was != is) text += fmt::format("{} = {}\n", was, is);
  }
  return text;
}

std::string statement_for_test(const Graph& graph, NodeId id) {
  constexpr int64_t most_written_values = 256;
  const Constant* constant = constant_of(graph.node(id));
  if (constant != nullptr && constant->size() > most_written_values && constant->dtype() == DType::float32) {
    return fmt::format("{} = random({})", name_notation(graph.name(id)), to_string(Shape(constant->dims())));
  }
  return node_notation(graph, id, {.most_values = all_values});
}

/// YAML for an item of a rule's `tests`, which says that the rule must leave this graph alone.
std::string test_notation(Model given, const std::string& comment) {
  Graph& graph = given.graph;
  std::vector<NodeId> order = topological_order(graph);
  const auto is_input = [&](NodeId id) { return graph.node(id).is("Placeholder"); };
  std::ranges::stable_partition(order, is_input);
  std::string text = comment.empty() ? "" : fmt::format("# {}\n", printable(comment));
  text += "- given: |\n";
  for (const NodeId id : order) {
    Node node = graph.node(id);
    for (const auto& [name, value] : graph.node(id).attrs) {
      if (is_annotation(name)) node.attrs.erase(name);
    }
    graph.update(id, std::move(node));
    text += fmt::format("    {}\n", statement_for_test(graph, id));
  }
  if (is_input(order.back()) || given.boundary.outputs != std::vector{graph.name(order.back())})
    text += fmt::format("  outputs: [{}]\n", join(mapped(given.boundary.outputs, quoted_text), ", "));
  return text + "  expect: unchanged\n";
}

/// The same fault with dimensions and input values as small and plain as will still show it.
FiringFault minimized(FiringFault fault) {
  shrink_dimensions(fault);
  // Each try runs the whole firing, which for a large group would take quadratic time.
  constexpr size_t most_simplified_inputs = 32;
  if (fault.inputs.size() > most_simplified_inputs) return fault;
  for (Tensor& input : fault.inputs) {
    input = simplified(input, [&](const Tensor& plainer) {
      input = plainer;
      return confirm(fault);
    });
  }
  return fault;
}

/// "x = [1, -2], y = 0".
std::string describe_inputs(const FiringFault& fault) {
  constexpr int64_t most_values = 16;
  std::vector<std::string> inputs;
  for (size_t i = 0; i < fault.inputs.size(); ++i) {
    if (!fault.inputs[i].valid()) continue;
    inputs.push_back(fmt::format("{} = {}", fault.sides.entry.inputs[i].label,
                                 format_values(fault.inputs[i], most_values)));
  }
  return join(inputs, ", ");
}

}  // namespace

Tensor simplified(Tensor tensor, const std::function<bool(const Tensor&)>& still_fails) {
  constexpr int64_t most_elements = 32;
  if (!is_floating(tensor.dtype()) || tensor.size() > most_elements) return tensor;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    std::vector<double> values = to_doubles(tensor);
    const double value = values[i];
    const double magnitude = std::copysign(std::pow(10, std::round(std::log10(std::abs(value)))), value);
    for (const double plainer :
         {0.0, 1.0, -1.0, 2.0, std::round(value), magnitude, std::round(value * 8) / 8}) {
      if (plainer == value) break;
      values[i] = plainer;
      const Tensor changed = cast(Tensor::of(tensor.dims(), values), tensor.dtype());
      if (!still_fails(changed)) continue;
      tensor = changed;
      break;
    }
  }
  return tensor;
}

std::string rounding_hint(const std::string& rule) {
  return fmt::format("{} claims to be exact; if it may round differently, give it 'numerics: rounding'",
                     rule);
}

void draw_sides(const Evidence& evidence, Culprit& culprit) {
  culprit.before = excerpt_notation(evidence.before, evidence);
  culprit.after = excerpt_notation(evidence.after, evidence) + forwarding_notation(evidence);
}

Culprit blame(const Firing& firing, int64_t index, const FiringFault* fault) {
  Culprit culprit{index, firing.rewriter->id, firing.rewriter->source, firing.function};
  if (const Evidence* evidence = firing.evidence.get()) {
    for (const Excerpt::Entry& entry : evidence->before.nodes) {
      if (!entry.node->is("Const")) culprit.nodes.push_back(entry.node->name);
    }
    draw_sides(*evidence, culprit);
  }
  if (culprit.nodes.empty()) culprit.nodes = firing.removed.empty() ? firing.changed : firing.removed;
  if (fault == nullptr) return culprit;
  const FiringFault small = minimized(*fault);
  culprit.difference = small.difference;
  const std::string inputs = describe_inputs(small);
  culprit.reproducer = test_notation(with_unknown_dims(with_shapes_of_inputs(small), small.sides),
                                     inputs.empty() ? "" : "Wrong for " + inputs);
  return culprit;
}

}  // namespace graft
