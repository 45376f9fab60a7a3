#include <algorithm>
#include <map>
#include <numeric>
#include <string>

#include "engine/base/text.h"
#include "engine/interpreter/kernels/numeric/arithmetic.h"
#include "engine/interpreter/kernels/numeric/matmul.h"
#include "engine/interpreter/kernels/numeric/reduction.h"
#include "engine/interpreter/kernels/numeric/strided.h"
#include "engine/interpreter/kernels/numeric/table.h"

namespace graft::numeric {
namespace {

/// One per axis: its letter, or for an axis under an ellipsis, -1 for the last, -2 for the one before, and so
/// on.
using Labels = std::vector<int>;

bool has_label(const Labels& labels, int label) { return std::ranges::count(labels, label) > 0; }

Labels expand_subscript(std::string_view subscript, int hidden_axes) {
  Labels labels;
  for (size_t i = 0; i < subscript.size(); ++i) {
    if (subscript[i] != '.') {
      labels.push_back(static_cast<unsigned char>(subscript[i]));
      continue;
    }
    if (i != subscript.find("...")) fail("subscript '{}' has a stray dot", printable(subscript));
    for (int axis = -hidden_axes; axis < 0; ++axis) labels.push_back(axis);
    i += 2;
  }
  return labels;
}

/// An equation fitted to the shapes of its operands.
class Equation {
 public:
  Equation(const std::string& text, const std::vector<Dims>& operands) {
    const size_t arrow = text.find("->");
    const std::vector<std::string> subscripts = split(text.substr(0, arrow), ',');
    if (arrow == std::string::npos || subscripts.size() != operands.size() || operands.size() > 2) {
      fail("equation '{}' does not fit {}", printable(text), counted(std::ssize(operands), "input"));
    }
    for (size_t i = 0; i < operands.size(); ++i) add_input(subscripts[i], operands[i]);
    output = expand_subscript(text.substr(arrow + 2), hidden_axes_);
    if (hidden_axes_ > 0 && !has_label(output, -1))
      fail("the output of '{}' needs an ellipsis", printable(text));
    for (const int label : output) {
      if (!lengths_.contains(label))
        fail("the output of '{}' has a label that no input has", printable(text));
    }
  }

  Dims dims_of(const Labels& labels) const {
    Dims dims;
    for (const int label : labels) dims.push_back(lengths_.at(label));
    return dims;
  }

  std::vector<Labels> inputs;
  Labels output;

 private:
  void add_input(std::string_view subscript, const Dims& dims) {
    const int hidden = std::max<int>(0, std::ssize(dims) - std::ssize(expand_subscript(subscript, 0)));
    const Labels& labels = inputs.emplace_back(expand_subscript(subscript, hidden));
    if (labels.size() != dims.size()) {
      fail("subscript '{}' does not fit shape {}", printable(subscript), to_string(dims));
    }
    hidden_axes_ = std::max(hidden_axes_, hidden);
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      int64_t& length = lengths_.try_emplace(labels[axis], dims[axis]).first->second;
      const Shape before{length};
      const std::optional<Shape> after =
          labels[axis] < 0 ? broadcast(before, {dims[axis]}) : before.merge({dims[axis]});
      if (!after) fail("axis {} of shape {} must have length {}", axis, to_string(dims), length);
      length = after->dim(0);
    }
  }

  std::map<int, int64_t> lengths_;
  int hidden_axes_ = 0;
};

/// How far each of the `wanted` labels moves in a tensor. A label that it has twice walks the diagonal.
Strides strides_by_label(const Dims& dims, const Labels& own, const Labels& wanted) {
  const Strides own_strides = broadcast_strides(dims, dims.size());
  Strides strides(wanted.size(), 0);
  for (size_t i = 0; i < wanted.size(); ++i) {
    for (size_t axis = 0; axis < own.size(); ++axis)
      strides[i] += own[axis] == wanted[i] ? own_strides[axis] : 0;
  }
  return strides;
}

template <typename Predicate>
Labels distinct_labels(const Labels& labels, const Predicate& wanted) {
  Labels distinct;
  for (const int label : labels) {
    if (wanted(label) && !has_label(distinct, label)) distinct.push_back(label);
  }
  return distinct;
}

Labels concatenated(std::initializer_list<Labels> groups) {
  Labels all;
  for (const Labels& group : groups) {
    for (const int label : group) all.push_back(label);
  }
  return all;
}

/// The operand with one axis for each group of labels, summed over the labels that are in no group.
Tensor arranged(const Equation& equation, const Tensor& x, const Labels& own,
                std::initializer_list<Labels> groups) {
  const Labels kept = concatenated(groups);
  const Labels summed = distinct_labels(own, [&](int label) { return !has_label(kept, label); });
  const Labels all = concatenated({kept, summed});
  Tensor result = strided_copy(x, equation.dims_of(all), strides_by_label(x.dims(), own, all));
  if (!summed.empty())
    result = reduce(Reduction::sum, result, joined(equation.dims_of(kept), Dims(summed.size(), 1)));
  Dims dims;
  for (const Labels& group : groups) dims.push_back(element_count(equation.dims_of(group)));
  return result.reshaped(dims);
}

/// The output's axes, each label once.
Tensor contract_pair(const Equation& equation, const Tensor& a, const Tensor& b, const Labels& output) {
  const Labels& left = equation.inputs[0];
  const Labels& right = equation.inputs[1];
  const Labels batch =
      distinct_labels(output, [&](int l) { return has_label(left, l) && has_label(right, l); });
  const Labels rows =
      distinct_labels(left, [&](int l) { return has_label(output, l) && !has_label(right, l); });
  const Labels columns =
      distinct_labels(right, [&](int l) { return has_label(output, l) && !has_label(left, l); });
  const Labels depth =
      distinct_labels(left, [&](int l) { return !has_label(output, l) && has_label(right, l); });
  const Tensor product = batch_matmul(arranged(equation, a, left, {batch, rows, depth}), false,
                                      arranged(equation, b, right, {batch, depth, columns}), false);
  const Labels labels = concatenated({batch, rows, columns});
  return arranged(equation, product.reshaped(equation.dims_of(labels)), labels, {output});
}

/// A label that the output repeats puts the values on a diagonal, among zeros.
Tensor spread_on_diagonals(const Equation& equation, const Tensor& values, const Labels& distinct) {
  const Dims dims = equation.dims_of(equation.output);
  if (distinct == equation.output) return values.reshaped(dims);
  Tensor result = Tensor::zeros(values.dtype(), dims);
  for (Runs run(equation.dims_of(distinct), {strides_by_label(dims, equation.output, distinct)});
       run.next();) {
    for (int64_t i = 0; i < run.length(); ++i) {
      copy_elements(values, run.position() + i, result, run.start(0) + i * run.step(0), 1);
    }
  }
  return result;
}

Tensors compute_einsum(const KernelCall& call) {
  std::vector<Dims> dims;
  for (const Tensor& input : call.inputs) dims.push_back(input.dims());
  const Equation equation(call.attr("equation").text(), dims);
  const Labels output = distinct_labels(equation.output, [](int) { return true; });
  const Tensor first = widened(call.input(0));
  const Tensor values = dims.size() == 1 ? arranged(equation, first, equation.inputs[0], {output})
                                         : contract_pair(equation, first, widened(call.input(1)), output);
  return {narrowed(spread_on_diagonals(equation, values, output), call.input(0).dtype())};
}

Facts einsum_shape(const ShapeCall& call) {
  std::vector<Dims> dims;
  for (const TensorFacts* input : call.inputs) {
    if (!input->shape.has_rank()) return {};
    dims.push_back(input->shape.dims());
  }
  const Equation equation(call.attr("equation").text(), dims);
  return shaped(equation.dims_of(equation.output));
}

}  // namespace

std::vector<Kernel> einsum_kernels() { return {{"Einsum", compute_einsum, einsum_shape}}; }

}  // namespace graft::numeric
