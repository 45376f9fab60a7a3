#include <algorithm>
#include <cmath>

#include "engine/interpreter/kernels/numeric/elementwise.h"
#include "engine/interpreter/kernels/numeric/reduction.h"
#include "engine/interpreter/kernels/numeric/table.h"
#include "engine/tensor/convert.h"

namespace graft::numeric {
namespace {

template <typename T>
void softmax_row(const T* logits, T* __restrict out, int64_t classes, bool logarithm) {
  T top = logits[0];
  for (int64_t i = 1; i < classes; ++i) top = std::max(top, logits[i]);
  for (int64_t i = 0; i < classes; ++i) out[i] = std::exp(logits[i] - top);
  double total = 0;
  for (int64_t i = 0; i < classes; ++i) total += out[i];
  const auto normalizer = static_cast<T>(logarithm ? std::log(total) : 1 / total);
  if (logarithm) {
    for (int64_t i = 0; i < classes; ++i) out[i] = logits[i] - top - normalizer;
  } else {
    for (int64_t i = 0; i < classes; ++i) out[i] *= normalizer;
  }
}

Tensor softmax(const Tensor& logits, bool logarithm) {
  expect_least_rank(logits, 1, "the logits");
  Tensor result = Tensor::uninitialized(logits.dtype(), logits.dims());
  const int64_t classes = logits.dim(-1);
  dispatch(FloatTypes{}, logits.dtype(), [&]<typename T>() {
    for (int64_t row = 0; row < logits.size(); row += classes) {
      softmax_row(&logits.values<T>()[row], &result.mutable_values<T>()[row], classes, logarithm);
    }
  });
  return result;
}

Tensors compute_softmax(const KernelCall& call) {
  return {softmax(call.input(0), call.node.is("LogSoftmax"))};
}

Tensor probabilities_less_labels(const Tensor& logits, const Tensor& labels) {
  return apply_binary<WideTypes, decltype(minus)>(softmax(logits, false), labels);
}

Tensors cross_entropy(const KernelCall& call) {
  const Tensor& labels = call.input(1);
  const Dims dims = broadcast_dims(call.input(0).dims(), labels.dims());
  const Tensor logits =
      strided_copy(call.input(0), dims, broadcast_strides(call.input(0).dims(), dims.size()));
  expect_rank(logits, 2, "the logits");
  const Tensor surprise = apply_unary<FloatTypes, decltype(negated)>(softmax(logits, true));
  const Tensor loss = reduce(Reduction::sum, multiply(labels, surprise), {dims[0], 1});
  return {loss.reshaped({dims[0]}), probabilities_less_labels(logits, labels)};
}

Tensors sparse_cross_entropy(const KernelCall& call) {
  const Tensor& logits = call.input(0);
  expect_rank(logits, 2, "the logits");
  expect_dims(call.input(1), {logits.dim(0)}, "the labels");
  const int64_t classes = logits.dim(1);
  const std::vector<int64_t> labels = to_integers(call.input(1));
  const Tensor logarithms = softmax(logits, true);
  const Tensor one = identity_of(Reduction::product, logits.dtype());
  Tensor chosen = Tensor::uninitialized(logits.dtype(), {logits.dim(0)});
  Tensor one_hot = Tensor::zeros(logits.dtype(), logits.dims());
  for (int64_t row = 0; row < std::ssize(labels); ++row) {
    if (labels[row] < 0 || labels[row] >= classes) fail("label {} is outside [0, {})", labels[row], classes);
    copy_elements(logarithms, row * classes + labels[row], chosen, row, 1);
    copy_elements(one, 0, one_hot, row * classes + labels[row], 1);
  }
  return {apply_unary<FloatTypes, decltype(negated)>(chosen), probabilities_less_labels(logits, one_hot)};
}

Facts loss_and_gradient_shapes(const Shape& logits) {
  const Dims dims = dims_at_rank(logits, 2);
  return {{.shape = Dims{dims[0]}}, {.shape = dims}};
}

}  // namespace

std::vector<Kernel> softmax_kernels() {
  return {
      {"Softmax", compute_softmax, like_first_input},
      {"LogSoftmax", compute_softmax, like_first_input},
      {"SoftmaxCrossEntropyWithLogits", cross_entropy,
       [](const ShapeCall& call) { return loss_and_gradient_shapes(broadcast_facts(call)[0].shape); }},
      {"SparseSoftmaxCrossEntropyWithLogits", sparse_cross_entropy,
       [](const ShapeCall& call) { return loss_and_gradient_shapes(call.shape(0)); }},
  };
}

}  // namespace graft::numeric
