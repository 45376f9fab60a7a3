#include "engine/verify/trials/noise.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "engine/interpreter/kernel.h"
#include "engine/ops/traits.h"
#include "engine/tensor/convert.h"
#include "engine/verify/inputs/domain.h"
#include "engine/verify/steering/elements.h"

namespace graft {
namespace {

constexpr int64_t pool_size = 4096;
constexpr int64_t block_size = 256;

/// In [-1, 1]. Reading them from a random place is far quicker than drawing one for each element.
const std::array<float, pool_size>& nudge_pool() {
  static const auto pool = [] {
    std::array<float, pool_size> numbers{};
    Random random(0);
    for (float& number : numbers) number = static_cast<float>(2 * random.unit() - 1);
    return numbers;
  }();
  return pool;
}

/// A fixed length lets the compiler use vector instructions.
template <typename T, int64_t length>
void nudge_block(const T* __restrict from, const float* __restrict nudges, T reach, T* __restrict to) {
  for (int64_t i = 0; i < length; ++i) to[i] = from[i] * (1 + reach * nudges[i]);
}

template <typename T>
Tensor nudged_as(const Tensor& tensor, T reach, Random& random) {
  const Tensor source = cast(tensor, dtype_of<T>);
  Tensor result = Tensor::uninitialized(dtype_of<T>, tensor.dims());
  const T* from = source.values<T>().data();
  T* to = result.mutable_values<T>().data();
  const auto nudges = [&] { return nudge_pool().data() + random.below(pool_size - block_size); };
  int64_t at = 0;
  for (; at + block_size <= tensor.size(); at += block_size)
    nudge_block<T, block_size>(from + at, nudges(), reach, to + at);
  for (const float* rest = nudges(); at < tensor.size(); ++at)
    nudge_block<T, 1>(from + at, rest++, reach, to + at);
  return cast(result, tensor.dtype());
}

/// Nudges each element of a product by the size of its terms, without computing it again. That size is about
/// its row's times its column's.
Tensor nudged_by_terms(const Tensor& product, float reach, Random& random) {
  const std::span<const float> values = product.values<float>();
  if (values.empty()) return product;
  const auto width = static_cast<size_t>(product.dim(-1));
  std::vector<float> rows(values.size() / width);
  std::vector<float> columns(width);
  for (size_t row = 0; row < rows.size(); ++row) {
    for (size_t column = 0; column < width; ++column)
      columns[column] += std::abs(values[row * width + column]);
    rows[row] = std::transform_reduce(&values[row * width], &values[row * width] + width, 0.0F, std::plus(),
                                      [](float x) { return std::abs(x); });
  }
  const float total = std::reduce(rows.begin(), rows.end());
  if (!std::isnormal(total)) return product;
  Tensor result = Tensor::uninitialized(DType::float32, product.dims());
  float* to = result.mutable_values<float>().data();
  for (size_t row = 0; row < rows.size(); ++row) {
    const float share = reach * rows[row] / total;
    const size_t start = random.below(pool_size);
    const float* nudges = nudge_pool().data();
    for (size_t column = 0; column < width; ++column)
      *to++ = values[row * width + column] + share * columns[column] * nudges[(start + column) % pool_size];
  }
  return result;
}

bool has_long_digits(std::span<const Tensor> tensors) {
  return std::ranges::any_of(tensors, [](const Tensor& tensor) {
    const Tensor real = as_real(tensor);
    const auto [most, parts] = element_size(real.dtype()) == 2 ? std::pair(8, 2) : std::pair(1024, 64);
    for (int64_t i = 0; is_floating(real.dtype()) && i < real.size(); ++i) {
      const auto value = static_cast<double>(number_at(real, i));
      if (std::abs(value) > most || value * parts != std::trunc(value * parts)) return true;
    }
    return false;
  });
}

/// With each infinity that finite operands made, and each zero that others than zero made, just within range.
Tensor within_range(const Node& node, std::span<const Tensor> inputs, const Tensor& result) {
  const double smallest = smallest_normal(result.dtype());
  const bool may_underflow = node.op->has(Trait::underflows);
  const auto is_at_edge = [&](double value) {
    return std::isinf(value) || (may_underflow && std::abs(value) < smallest);
  };
  const bool is_single = result.dtype() == DType::float32;
  if (is_single && std::ranges::none_of(result.values<float>(), is_at_edge)) return result;
  const bool is_elementwise = node.op->has(Trait::elementwise);
  const auto has_infinity = [](const Tensor& input) {
    return is_floating(input.dtype()) &&
           std::ranges::any_of(to_doubles(input), [](double x) { return std::isinf(x); });
  };
  if (!is_elementwise && std::ranges::any_of(inputs, has_infinity)) return result;
  const auto any_operand = [&](int64_t place, const auto& test) {
    return is_elementwise && std::ranges::any_of(inputs, [&](const Tensor& input) {
             return holds_numbers(input.dtype()) &&
                    test(number_at(input, broadcast_index(input, result, place)));
           });
  };
  Edits edits;
  for (int64_t place = 0; place < result.size(); ++place) {
    const auto value = static_cast<double>(number_at(result, place));
    if (!is_at_edge(value)) continue;
    const bool zero_explains = !std::isinf(value) || node.op->has(Trait::has_pole);
    const bool is_true_value = any_operand(place, [&](Number operand) {
      return std::isinf(operand) || (zero_explains && operand == 0) ||
             (std::isinf(value) && node.op->has(Trait::has_pole) && std::abs(operand) == 1);
    });

    if (!is_true_value)
      edits[place] = Number{std::copysign(std::isinf(value) ? 1 / smallest : 2 * smallest, value)};
  }
  return edits.empty() ? result : edited(result, edits);
}

}  // namespace

Tensor Nudger::nudged(const Tensor& tensor, double least_precision) {
  const double precision = std::max(precision_of(tensor.dtype()), least_precision);
  if (precision_of(tensor.dtype()) == 0) return tensor;
  coarsest_precision_ = std::max(coarsest_precision_, precision);
  const double reach =
      precision * (precision > 1e-4 ? options_.short_units : options_.units) * options_.direction;
  const Tensor real = as_real(tensor);
  Tensor moved = real.dtype() == DType::float64 ? nudged_as<double>(real, reach, random_)
                                                : nudged_as<float>(real, static_cast<float>(reach), random_);
  if (real.dtype() == tensor.dtype()) return moved;
  return Tensor::view(tensor.dtype(), tensor.dims(), std::make_shared<Tensor>(moved), moved.bytes());
}

Tensors Nudger::evaluate(const Node& node, std::span<const Tensor> inputs) {
  if (!rounds(node)) return graft::evaluate(node, inputs);
  const bool is_spared = steps_++ < options_.spared_steps;
  const bool is_product = node.op->has(Trait::convolves) || node.op->has(Trait::multiplies_matrices);
  if (is_spared && !(is_product && steps_ == options_.spared_steps))
    return options_.cache.reuse_or_evaluate(node, inputs);
  const double precision = std::max(precision_of(inputs[0].dtype()), precision_of(output_dtype(node, 0)));
  if (options_.units > 0 && precision > options_.precision_in_doubt &&
      (options_.spares_coarser_types || options_.other_run->rounded_alike(node, inputs)))
    return graft::evaluate(node, inputs);
  if (is_spared) {
    const Tensor product = options_.cache.reuse_or_evaluate(node, inputs)[0];
    return {product.dtype() == DType::float32
                ? nudged_by_terms(product, static_cast<float>(precision * options_.units), random_)
                : product};
  }
  // An attribute such as epsilon has only the digits of a float32, whatever the op's type.
  const bool has_real_attr = std::ranges::count(node.op->attrs, AttrValue::Kind::real, &AttrDef::kind) > 0;
  const double least_precision = has_real_attr ? precision_of(DType::float32) : 0;
  // Terms may cancel inside one op, which only a nudge to its operands shows. Large weights are spared, for
  // speed.
  constexpr int64_t most_nudged_weights = 1 << 14;
  const bool is_inexact = !options_.spares_short_numbers || has_long_digits(inputs);
  Tensors operands(inputs.begin(), inputs.end());
  for (size_t slot = 0; slot < operands.size() && is_inexact; ++slot) {
    const bool is_weight =
        slot > 0 && node.op->rounding == Rounding::summation && inputs[slot].size() > most_nudged_weights;
    if (!is_weight && !gives_structure(node, slot)) operands[slot] = nudged(inputs[slot], least_precision);
  }
  Tensors outputs = graft::evaluate(node, operands);
  if (options_.saturates && is_floating(outputs[0].dtype()))
    outputs[0] = within_range(node, inputs, outputs[0]);
  // Nudges to many terms average out, and a cast may round far more coarsely than its operand. The last ops
  // are nudged hard enough without.
  const bool needs_own_nudge =
      !is_inexact || node.is("Cast") || (node.op->rounding != Rounding::fixed && options_.spared_steps == 0);
  if (needs_own_nudge && (is_inexact || has_long_digits({outputs.data(), 1})))
    outputs[0] = nudged(outputs[0], least_precision);
  return outputs;
}

}  // namespace graft
