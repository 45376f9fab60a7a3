#include "engine/analysis/facts.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/base/limits.h"
#include "engine/base/vectors.h"
#include "engine/graph/name_references.h"
#include "engine/interpreter/checked_calls.h"
#include "engine/ops/defined_ops.h"
#include "engine/tensor/convert.h"

namespace graft {
namespace {

constexpr int64_t most_evaluated_elements = 1024;

bool holds_indices(DType dtype) { return dtype == DType::int32 || dtype == DType::int64; }

bool same_known_value(const Tensor& a, const Tensor& b) { return a.valid() && b.valid() && identical(a, b); }

bool may_be_large(const TensorFacts& facts) {
  if (!facts.shape.has_rank()) return false;
  double count = 1;
  for (const int64_t dim : facts.shape.dims()) count *= dim < 0 ? 1 : static_cast<double>(dim);
  return count > most_evaluated_elements;
}

bool is_worth_evaluating(const ShapeCall& call, const FactsList& outputs) {
  const auto is_small_value = [](const TensorFacts* input) {
    return input->value.valid() && input->value.size() <= most_evaluated_elements &&
           input->value.byte_size() <= most_evaluated_elements * 16;
  };
  const auto is_open = [](const TensorFacts& output) { return !output.value.valid(); };
  return call.node.op->effect == Effect::none && !call.node.op->has(Op::Trait::seeded) &&
         !is_defined(*call.node.op) && !call.inputs.empty() &&
         std::ranges::all_of(call.inputs, is_small_value) && std::ranges::any_of(outputs, is_open) &&
         std::ranges::none_of(outputs, may_be_large);
}

void add_values(const ShapeCall& call, FactsList& outputs) {
  const Tensors values = evaluate(call.node, mapped(call.inputs, &TensorFacts::value));
  for (size_t port = 0; port < std::min(values.size(), outputs.size()); ++port) {
    if (!values[port].object()) outputs[port] = {.value = values[port]};
  }
}

}  // namespace

TensorFacts either(const TensorFacts& a, const TensorFacts& b) {
  TensorFacts common{.dtype = a.dtype == DType::invalid ? b.dtype : a.dtype,
                     .shape = a.shape.relax(b.shape),
                     .content_shape = a.content_shape.relax(b.content_shape)};
  if (same_known_value(a.value, b.value)) common.value = a.value;
  if (a.elements && b.elements && a.shape == b.shape && a.elements->size() == b.elements->size()) {
    common.elements = a.elements;
    for (size_t i = 0; i < a.elements->size(); ++i) {
      if ((*a.elements)[i] != (*b.elements)[i]) (*common.elements)[i].reset();
    }
  }
  return common;
}

FactsList either(const FactsList& a, const FactsList& b) {
  FactsList common(a.size());
  for (size_t i = 0; i < std::min(a.size(), b.size()); ++i) common[i] = either(a[i], b[i]);
  return common;
}

bool same_facts(const TensorFacts& a, const TensorFacts& b) {
  const bool same_value = a.value.valid() ? same_known_value(a.value, b.value) : !b.value.valid();
  return a.dtype == b.dtype && a.shape == b.shape && a.content_shape == b.content_shape &&
         a.elements == b.elements && same_value;
}

bool same_facts(const FactsList& a, const FactsList& b) {
  return std::ranges::equal(a, b,
                            [](const TensorFacts& x, const TensorFacts& y) { return same_facts(x, y); });
}

void complete_facts(TensorFacts& facts) {
  if (facts.value.valid()) {
    facts.shape = facts.value.dims();
    if (!holds_indices(facts.value.dtype()) || facts.value.rank() > 1 || facts.value.size() > limits::rank)
      return;
    const std::vector<int64_t> integers = to_integers(facts.value);
    facts.elements.emplace(integers.begin(), integers.end());
    return;
  }
  if (!facts.elements) return;
  const auto count = std::ssize(*facts.elements);
  if (facts.shape == Shape{unknown_dim}) facts.shape = {count};
  const bool fits = facts.shape == Shape{count} || (facts.shape.rank() == 0 && count == 1);
  if (!fits || !holds_indices(facts.dtype)) return facts.elements.reset();
  std::vector<int64_t> known;
  for (const std::optional<int64_t> element : *facts.elements) {
    if (element) known.push_back(*element);
  }
  if (std::ssize(known) == count) facts.value = cast(Tensor::of(facts.shape.dims(), known), facts.dtype);
}

void drop_value(TensorFacts& facts) {
  facts.value = {};
  facts.elements.reset();
}

std::optional<FactsList> infer_by_kernel(const ShapeCall& call) {
  const Kernel* kernel = find_kernel(*call.node.op);
  if (kernel == nullptr || !kernel->infer_shapes) return std::nullopt;
  FactsList outputs = infer_checked(*kernel, call);
  outputs.resize(output_count(call.node).value_or(static_cast<int>(outputs.size())));
  if (!is_worth_evaluating(call, outputs)) return outputs;
  try {
    add_values(call, outputs);
  } catch (const Error&) {
    return outputs;
  }
  return outputs;
}

FactsList annotated_facts(const Node& node) {
  FactsList facts;
  const AttrValue* shapes = node.attrs.find(output_shapes_attr);
  if (shapes == nullptr || shapes->kind() != AttrValue::Kind::list) return facts;
  for (const AttrValue& shape : shapes->list()) {
    facts.push_back({.shape = shape.kind() == AttrValue::Kind::shape ? shape.shape() : Shape()});
  }
  return facts;
}

}  // namespace graft
