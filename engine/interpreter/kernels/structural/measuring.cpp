#include "engine/base/error.h"
#include "engine/interpreter/kernels/structural/blocks.h"
#include "engine/interpreter/kernels/structural/partial.h"
#include "engine/interpreter/kernels/structural/table.h"
#include "engine/tensor/convert.h"

namespace graft::structural {
namespace {

MaybeInteger known_dim(int64_t dim) { return dim < 0 ? std::nullopt : MaybeInteger(dim); }

Tensors compute_shapes(const KernelCall& call) {
  Tensors shapes;
  for (const Tensor& input : call.inputs) {
    shapes.push_back(index_vector(call.attr("out_type").dtype(), input.dims()));
  }
  return shapes;
}

std::vector<TensorFacts> shape_facts(const ShapeCall& call) {
  std::vector<TensorFacts> outputs;
  for (const TensorFacts* input : call.inputs) {
    TensorFacts& output = outputs.emplace_back();
    output.shape = Dims{input->shape.rank()};
    if (!input->shape.has_rank()) continue;
    output.elements.emplace();
    for (const int64_t dim : input->shape.dims()) output.elements->push_back(known_dim(dim));
  }
  return outputs;
}

std::vector<TensorFacts> scalar_facts(int64_t dim) {
  return {{.shape = Shape::scalar(), .elements = MaybeIntegers{known_dim(dim)}}};
}

Tensors compute_size(const KernelCall& call) {
  return {index_tensor(call.attr("out_type").dtype(), {}, {call.input(0).size()})};
}

std::vector<TensorFacts> size_facts(const ShapeCall& call) {
  return scalar_facts(call.shape(0).has_rank() ? product(call.shape(0).dims()) : unknown_dim);
}

Tensors compute_rank(const KernelCall& call) { return {Tensor::scalar<int32_t>(call.input(0).rank())}; }

std::vector<TensorFacts> rank_facts(const ShapeCall& call) { return scalar_facts(call.shape(0).rank()); }

Shape broadcast_args_rule(const ShapeCall& call) {
  const int64_t a = with_rank(call.shape(0), 1, "s0")[0];
  const int64_t b = with_rank(call.shape(1), 1, "s1")[0];
  return Dims{a < 0 || b < 0 ? unknown_dim : std::max(a, b)};
}

Tensor broadcast_args(const KernelCall& call, const Dims& result) {
  const Dims a = to_integers(call.input(0));
  const Dims b = to_integers(call.input(1));
  Dims dims = joined(Dims(result[0] - a.size(), 1), a);
  for (size_t back = 1; back <= b.size(); ++back) {
    int64_t& dim = dims[dims.size() - back];
    const int64_t other = b[b.size() - back];
    if (dim == 1) dim = other;
    if (other != 1 && other != dim) fail("cannot broadcast {} with {}", to_string(a), to_string(b));
  }
  return index_vector(call.input(0).dtype(), dims);
}

Shapes concat_offset_rule(const ShapeCall& call) {
  expect_rank(call.shape(0), 0, "concat_dim");
  Shape common = Shape::of_rank(1);
  for (const TensorFacts* input : call.inputs.subspan(1)) common = same_shape(common, input->shape, "ranks");
  return Shapes(call.inputs.size() - 1, common);
}

Tensors concat_offset(const KernelCall& call) {
  Dims expected = to_integers(call.input(1));
  const int axis = resolve_axis(to_integer(call.input(0)), std::ssize(expected));
  Dims offset(expected.size());
  Tensors offsets;
  for (const Tensor& input : call.inputs.subspan(1)) {
    const Dims dims = to_integers(input);
    expected[axis] = dims[axis];
    if (dims != expected) fail("shapes {} and {} cannot be joined", to_string(expected), to_string(dims));
    offsets.push_back(index_vector(input.dtype(), offset));
    if (dims[axis] < 0) unsupported("a negative dimension is not supported");
    offset[axis] = add_dims(offset[axis], dims[axis]);
  }
  return offsets;
}

}  // namespace

Kernels measuring_kernels() {
  constexpr auto untouched = Kernel::ShortFloats::untouched;
  return {
      {"Shape", compute_shapes, shape_facts, untouched},
      {"ShapeN", compute_shapes, shape_facts, untouched},
      {"Size", compute_size, size_facts, untouched},
      {"Rank", compute_rank, rank_facts, untouched},
      shaped("BroadcastArgs", broadcast_args_rule, broadcast_args),
      checked("ConcatOffset", concat_offset_rule, concat_offset),
  };
}

}  // namespace graft::structural
