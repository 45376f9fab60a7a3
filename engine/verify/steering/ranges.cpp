#include "engine/verify/steering/ranges.h"

#include <algorithm>
#include <cmath>

#include "engine/base/error.h"
#include "engine/graph/arguments.h"
#include "engine/graph/numbering.h"
#include "engine/graph/traversal.h"
#include "engine/ops/traits.h"

namespace graft {
namespace {

constexpr Range nothing{infinite, -infinite};
constexpr Range any_count{0, INT32_MAX};

Range joined(const Range& a, const Range& b) { return {std::fmin(a.low, b.low), std::fmax(a.high, b.high)}; }

/// Leaves NaN out.
Range range_of_values(const Tensor& values) {
  Range range = nothing;
  for (int64_t i = 0; i < values.size(); ++i)
    range = joined(range, {number_at(values, i), number_at(values, i)});
  return range;
}

/// Of the ops whose results are bounded whatever they read.
std::optional<Range> own_range(const Node& node, int port) {
  static const std::map<std::string_view, Range> by_op = {{"ArgMax", any_count},
                                                          {"ArgMin", any_count},
                                                          {"Cos", {-1, 1}},
                                                          {"L2Loss", {0}},
                                                          {"EuclideanNorm", {0}},
                                                          {"LogSoftmax", {-infinite, 0}},
                                                          {"OnesLike", {1, 1}},
                                                          {"ZerosLike", {0, 0}},
                                                          {"RandomUniform", {0, 1}},
                                                          {"Sin", {-1, 1}},
                                                          {"Softmax", {0, 1}},
                                                          {"SquaredDifference", {0}},
                                                          {"StringLength", any_count},
                                                          {"Where", any_count},
                                                          {"ComplexAbs", {0}}};
  if (node.is("SquaredDifference") && !is_floating(output_dtype(node, 0))) return std::nullopt;
  if (const auto found = by_op.find(node.op->name); found != by_op.end()) return found->second;
  if (node.op->has(Trait::measures) || (node.is("TopKV2") && port == 1)) return any_count;
  if (node.op->has(Trait::hashes))
    return Range{0, static_cast<Number>(node.attr("num_buckets").integer() - 1)};
  return std::nullopt;
}

/// A monotone op takes its extremes where each operand is at an end of its range, or next to zero.
Range range_at_corners(const Node& node, const std::vector<Range>& operands) {
  std::vector<std::vector<Element>> columns(operands.size());
  size_t count = 1;
  for (size_t slot = 0; slot < operands.size(); ++slot) {
    const Range& range = operands[slot];
    std::vector<Number> corners{range.low, range.high};
    const bool is_float = is_floating(input_dtype(node, static_cast<int>(slot)));
    for (const Number near_zero :
         is_float ? std::vector{-0.0L, 0.0L, -1e-37L, 1e-37L} : std::vector{-1.0L, 0.0L, 1.0L}) {
      if (range.contains(near_zero) && (!std::signbit(near_zero) || range.low < 0))
        corners.push_back(near_zero);
    }
    for (size_t earlier = 0; earlier < slot; ++earlier) {
      for (size_t k = count; k < count * corners.size(); ++k)
        columns[earlier].push_back(columns[earlier][k % count]);
    }
    for (const Number corner : corners) columns[slot].insert(columns[slot].end(), count, corner);
    count *= corners.size();
  }
  Tensors inputs;
  for (size_t slot = 0; slot < operands.size(); ++slot)
    inputs.push_back(tensor_of(input_dtype(node, static_cast<int>(slot)), elementwise_dims(node, slot, count),
                               columns[slot]));
  const Tensor results = evaluate(node, inputs)[0];
  const Range range = range_of_values(results);
  // The op may be undefined beyond a bound that is no corner, as Log1p is below -1.
  for (int64_t i = 0; i < results.size() && operands.size() == 1; ++i) {
    if (std::isnan(number_at(results, i)) && !node.is("Sqrt")) return {};
  }
  return range;
}

/// Whole numbers wrap around, and then the corners say nothing.
bool may_wrap(const Node& node, const std::vector<Range>& operands) {
  const DType dtype = output_dtype(node, 0);
  if (!is_integer(dtype) || node.op->has(Trait::compares) || node.is("Relu") || node.is("Sign") ||
      node.is("Bucketize"))
    return false;
  const Range type = range_of_type(dtype);
  if (node.is("Cast")) return !type.contains(operands[0].low) || !type.contains(operands[0].high);
  if (is_unsigned(dtype)) return true;
  return !node.is("Abs") && !node.op->has(Trait::divides) &&
         std::ranges::any_of(operands, [&](const Range& range) {
           return std::max(-range.low, range.high) > std::sqrt(type.high) / 2;
         });
}

}  // namespace

Ranges::Scope& Ranges::scope_of(std::string_view function) {
  if (const auto known = scopes_.find(function); known != scopes_.end()) return known->second;
  const Function* body = function.empty() ? nullptr : &model_.functions.at(std::string(function));
  Scope scope{body != nullptr ? body->body : model_.graph, &shapes_.of(body)};
  return scopes_.emplace(function, std::move(scope)).first->second;
}

Range Ranges::range_of(Scope& scope, Port port, int depth) {
  constexpr int deepest = 48;
  const DType dtype = without_reference(scope.graph.dtype(port));
  const Range type = range_of_type(dtype);
  if (depth > deepest || !holds_numbers(dtype)) return type;
  // A loop that leads back here finds the whole type.
  const auto [known, is_new] = scope.ranges.try_emplace(port, type);
  if (!is_new) return known->second;
  try {
    const Tensor value = scope.shapes->facts(port).value;
    const Range range = value.valid() ? range_of_values(value) : range_from_op(scope, port, depth);
    if (range.low <= range.high)
      scope.ranges[port] = {std::max(range.low, type.low), std::min(range.high, type.high)};
  } catch (const Error&) {
    // A corner that the op rejects, such as a division by zero, leaves the range open.
    return type;
  }
  return scope.ranges[port];
}

Range Ranges::range_from_op(Scope& scope, Port port, int depth) {
  const Node& node = scope.graph.node(port.node);
  const Op& op = *node.op;
  const auto operand = [&](size_t slot) {
    return range_of(scope, scope.graph.input(port.node, slot), depth + 1);
  };
  const size_t count = scope.graph.inputs(port.node).size();
  if (const std::optional<Range> own = own_range(node, port.index)) return *own;
  if (op.has(Trait::placeholder) || count == 0) return {};
  if (op.forwards_inputs) return operand(port.index);
  std::vector<Range> operands;
  operands.reserve(count);
  for (size_t slot = 0; slot < count; ++slot) operands.push_back(operand(slot));
  if (node.is("Mul") && scope.graph.input(port.node, 0) == scope.graph.input(port.node, 1) &&
      is_floating(output_dtype(node, 0)))
    return {0, range_at_corners(node, operands).high};
  if (op.has(Trait::monotone)) return may_wrap(node, operands) ? Range() : range_at_corners(node, operands);
  if (node.is("Equal") || node.is("NotEqual")) {
    const Number apart = node.is("NotEqual") ? 1 : 0;
    return operands[0].meets(operands[1]) ? Range() : Range{apart, apart};
  }
  if (node.is("FloorMod") && operands[1].low > 0)
    return {0, is_integer(output_dtype(node, 0)) ? operands[1].high - 1 : below(operands[1].high).high};
  if (node.is("Sum") && is_floating(output_dtype(node, 0)))
    return {operands[0].low < 0 ? -infinite : 0, operands[0].high > 0 ? infinite : 0};
  const bool averages = node.is("Mean") || node.is("AvgPool") || node.is("MaxPool") || node.is("OneHot");
  const bool moves = op.rounding == Rounding::exact &&
                     (op.has(Trait::moves_values) || (op.has(Trait::keeps_values) && !op.has(Trait::steps)));
  const std::string& type = argument_of_output(node, port.index).type_attr;
  if ((!averages && !moves) || type.empty()) return {};
  Range range = node.is("Pad") ? Range{0, 0} : nothing;
  for (size_t slot = 0; slot < count; ++slot) {
    if (argument_at(node, slot).type_attr == type) range = joined(range, operands[slot]);
  }
  return range;
}

bool Ranges::rules_out(const Way& way, const TapedStep& step) {
  if (!step.function.empty() && !model_.functions.contains(std::string(step.function))) return false;
  Scope& scope = scope_of(step.function);
  const auto input = [&](size_t slot) {
    return scope.graph.input(step.id, step.node->op->flow == Flow::switch_ ? 1 : slot);
  };
  const Port tested = way.slot == Way::result ? Port{step.id} : input(way.slot);
  const Node& source = scope.graph.node(forwarded_source(scope.graph, tested).node);
  if (way.kind == Way::Kind::size) {
    // The length of a shape is a rank, which is the same on every run of a model that works.
    if (source.op->name.starts_with("Shape")) return true;
    const int64_t size = scope.shapes->shape(tested).dim(*way.place);
    return size != unknown_dim && !way.range.contains(static_cast<Number>(size));
  }
  if (way.kind == Way::Kind::edit) {
    // Stripping a text, or changing its case, a second time changes nothing.
    return step.inputs.size() == 1 && source.find_attr("pattern") == nullptr &&
           same_operation(source, *step.node, Likeness::value);
  }
  if (way.kind == Way::Kind::entry && step.inputs.size() == 2)
    return !range_of(scope, input(1 - way.slot), 0).meets(way.range);
  if (way.kind != Way::Kind::number || std::isnan(way.range.low)) return false;
  Range range = range_of(scope, tested, 0);
  if (way.against) {
    const Range other = range_of(scope, input(*way.against), 0);
    const bool is_same =
        forwarded_source(scope.graph, tested) == forwarded_source(scope.graph, input(*way.against));
    range = is_same ? Range{0, 0} : Range{range.low - other.high, range.high - other.low};
    if (std::isnan(range.low) || std::isnan(range.high)) return false;
  }
  return way.is_negated ? way.range.contains(range.low) && way.range.contains(range.high)
                        : !range.meets(way.range);
}

}  // namespace graft
