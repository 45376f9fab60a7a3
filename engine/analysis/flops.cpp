#include "engine/analysis/flops.h"

#include <algorithm>

#include "engine/graph/calls.h"
#include "engine/ops/traits.h"
#include "engine/tensor/complex.h"

namespace graft {
namespace {

/// Like `assumed_elements`, for one axis. A negative one counts from the end.
double assumed_dim(const Shape& shape, int64_t axis) {
  const bool is_known = axis < shape.rank() && -axis <= shape.rank() && shape.dim(axis) != unknown_dim;
  return is_known ? static_cast<double>(shape.dim(axis)) : 1;
}

/// How many vectors lie along the axis.
double vectors_along(const Shape& shape, int64_t axis) {
  return assumed_elements(shape) / std::max(assumed_dim(shape, axis), 1.0);
}

bool is_fractional(DType dtype) { return is_floating(dtype) || is_complex(dtype); }

/// Families of ops are known by the names in their signatures, which their fused and quantized forms share.
class FlopCounter {
 public:
  FlopCounter(const Graph& graph, NodeId id, const std::function<GraphFacts&()>& facts)
      : graph_(graph), id_(id), node_(graph.node(id)), op_(*node_.op), facts_(facts) {}

  double count() {
    if (const std::optional<double> products = multiply_adds()) {
      const size_t fused_steps = takes("fused_ops") ? node_.attr("fused_ops").list().size() : 0;
      return 2 * *products + static_cast<double>(fused_steps) * assumed_elements(result());
    }
    const auto operands = static_cast<double>(std::ranges::count_if(graph_.inputs(id_), [&](Port input) {
      return is_fractional(without_reference(graph_.dtype(input)));
    }));
    if (operands == 0) return 0;
    if (op_.has(Trait::elementwise)) return assumed_elements(result()) * std::max(operands - 1, 1.0);
    if (takes("ksize")) return assumed_elements(result()) * window();
    if (slot_of("scale") && slot_of("offset")) return 2 * assumed_elements(result());
    if (op_.rounding != Rounding::summation && !takes("keep_dims")) return 0;
    if (op_.has(Trait::indexes_rows)) return assumed_elements(input(1)) * vectors_along(input(0), 0);
    // These go through only a part of a large input or result.
    if (const std::optional<size_t> updates = slot_of("updates")) return assumed_elements(input(*updates));
    if (op_.has(Trait::indexes_segments)) return assumed_elements(input(0));
    if (slot_of("boxes")) return assumed_elements(result());
    return std::max(assumed_elements(input(0)), assumed_elements(result()));
  }

 private:
  /// Nothing for an op that is no product. They are counted from the weights, whose shape is best known.
  std::optional<double> multiply_adds() {
    if (const std::optional<size_t> filter = slot_of("filter")) {
      const int64_t channels =
          takes("data_format") && node_.attr("data_format").text().starts_with("NC") ? 1 : -1;
      const std::optional<size_t> transposed = slot_of("out_backprop");
      return vectors_along(transposed ? input(*transposed) : result(), channels) *
             assumed_elements(input(*filter));
    }
    if (takes("transpose_b") || takes("adj_y"))
      return vectors_along(result(), -1) * assumed_dim(input(1), -2) * assumed_dim(input(1), -1);
    if (takes("adjoint_b") && slot_of("a_values"))
      return assumed_elements(input(*slot_of("a_values"))) * assumed_dim(result(), -1);
    if (takes("equation") && graph_.inputs(id_).size() == 2)
      return assumed_elements(result()) * contracted_length();
    if (slot_of("h_prev") && slot_of("x")) return vectors_along(input(*slot_of("x")), -1) * cell_weights();
    return std::nullopt;
  }

  /// Of the axes of an Einsum's second operand that its result lacks.
  double contracted_length() {
    const std::string& equation = node_.attr("equation").text();
    const size_t start = equation.find(',') + 1;
    const size_t arrow = std::min(equation.find("->", start), equation.size());
    double length = 1;
    bool is_behind_ellipsis = false;
    for (size_t at = start; at < arrow; ++at) {
      if (equation[at] == '.') {
        is_behind_ellipsis = true;
      } else if (equation.find(equation[at], arrow) == std::string::npos) {
        length *= assumed_dim(input(1), static_cast<int64_t>(at - (is_behind_ellipsis ? arrow : start)));
      }
    }
    return length;
  }

  double cell_weights() {
    double weights = 0;
    for (const char* name : {"w", "w_ru", "w_c"}) {
      if (const std::optional<size_t> slot = slot_of(name)) weights += assumed_elements(input(*slot));
    }
    return weights;
  }

  double window() const {
    double elements = 1;
    for (const AttrValue& length : node_.attr("ksize").list())
      elements *= static_cast<double>(length.integer());
    return elements;
  }

  bool takes(std::string_view attr) const { return op_.find_attr(attr) != nullptr; }

  /// No list comes before the inputs that are asked for.
  std::optional<size_t> slot_of(std::string_view name) const {
    const auto found = std::ranges::find(op_.inputs, name, &ArgDef::name);
    return found != op_.inputs.end() ? std::optional<size_t>(found - op_.inputs.begin()) : std::nullopt;
  }

  Shape input(size_t slot) {
    return slot < graph_.inputs(id_).size() ? facts_().facts(graph_.input(id_, slot)).shape : Shape();
  }
  Shape result() { return facts_().facts({id_, 0}).shape; }

  const Graph& graph_;
  NodeId id_;
  const Node& node_;
  const Op& op_;
  const std::function<GraphFacts&()>& facts_;
};

}  // namespace

double assumed_elements(const Shape& shape) {
  double elements = 1;
  for (int axis = 0; axis < shape.rank(); ++axis) elements *= assumed_dim(shape, axis);
  return elements;
}

double flops_of(const Graph& graph, NodeId id, const std::function<GraphFacts&()>& facts) {
  const Node& node = graph.node(id);
  // A generic function's node may lack the attributes that give its size.
  if (node.op->origin != Op::Origin::builtin || graph.inputs(id).empty() || has_placeholders(node)) return 0;
  return FlopCounter(graph, id, facts).count();
}

}  // namespace graft
