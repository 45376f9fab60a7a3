#include "engine/interpreter/kernels/numeric/matmul.h"

#include "engine/interpreter/kernels/numeric/gemm.h"
#include "engine/interpreter/kernels/numeric/strided.h"
#include "engine/interpreter/kernels/numeric/table.h"
#include "engine/tensor/complex.h"
#include "engine/tensor/convert.h"

namespace graft::numeric {
namespace {

Dims batch_of(const Dims& dims) { return slice(dims, 0, static_cast<int>(dims.size()) - 2); }

template <typename T>
void multiply_batches(const Tensor& a, bool transpose_a, const Tensor& b, bool transpose_b, Tensor& out) {
  const ProductSize size{out.dim(-2), out.dim(-1), a.dim(transpose_a ? -2 : -1)};
  const T* left = a.values<T>().data();
  const T* right = b.values<T>().data();
  T* to = out.mutable_values<T>().data();
  if (b.size() == size.depth * size.columns && !transpose_a) {
    // Against a single matrix, the batch is one tall matrix.
    gemm<T>({out.size() / size.columns, size.columns, size.depth}, {left, size.depth},
            {right, b.dim(-1), transpose_b}, {to, size.columns});
    return;
  }
  const Dims batch = batch_of(out.dims());
  Runs run(batch, {broadcast_strides(batch_of(a.dims()), batch.size()),
                   broadcast_strides(batch_of(b.dims()), batch.size())});
  while (run.next()) {
    for (int64_t i = 0; i < run.length(); ++i) {
      gemm<T>(size,
              {left + (run.start(0) + i * run.step(0)) * size.rows * size.depth, a.dim(-1), transpose_a},
              {right + (run.start(1) + i * run.step(1)) * size.depth * size.columns, b.dim(-1), transpose_b},
              {to + (run.position() + i) * size.rows * size.columns, size.columns});
    }
  }
}

Tensors compute_batch_matmul(const KernelCall& call) {
  const Tensor& a = call.input(0);
  const Tensor& b = call.input(1);
  if (call.node.is("BatchMatMul") && batch_of(a.dims()) != batch_of(b.dims())) {
    fail("the batch dimensions of {} and {} differ", describe_type(a), describe_type(b));
  }
  const DType declared = output_dtype(call.node, 0);
  // Short floats arrive widened, and complex factors part by part.
  const DType dtype = is_complex(declared)                                  ? part_type(declared)
                      : is_floating(declared) && declared != DType::float64 ? DType::float32
                                                                            : declared;
  if (is_complex(declared) && !is_complex(input_dtype(call.node, 0)))
    unsupported("real factors cannot have a complex product");
  return {batch_matmul(cast(a, dtype), call.attr("adj_x").boolean(), cast(b, dtype),
                       call.attr("adj_y").boolean())};
}

Facts batch_matmul_shape(const ShapeCall& call) {
  const Shape& a = call.shape(0);
  const Shape& b = call.shape(1);
  if (!a.has_rank() || !b.has_rank()) return {};
  const Dims matrix{a.dim(call.attr("adj_x").boolean() ? -1 : -2),
                    b.dim(call.attr("adj_y").boolean() ? -2 : -1)};
  const Shape columns{a.dim(call.attr("adj_x").boolean() ? -2 : -1)};
  if (!columns.is_compatible_with({b.dim(call.attr("adj_y").boolean() ? -1 : -2)}))
    fail("cannot multiply {} by {}", to_string(a), to_string(b));
  return shaped(joined(broadcast_dims(batch_of(a.dims()), batch_of(b.dims())), matrix));
}

}  // namespace

Tensor batch_matmul(const Tensor& a, bool transpose_a, const Tensor& b, bool transpose_b) {
  expect_least_rank(a, 2, "the left factor");
  expect_least_rank(b, 2, "the right factor");
  if (a.dim(transpose_a ? -2 : -1) != b.dim(transpose_b ? -1 : -2)) {
    fail("cannot multiply {}{} by {}{}", describe_type(a), transpose_a ? " transposed" : "", describe_type(b),
         transpose_b ? " transposed" : "");
  }
  const Dims dims = joined(broadcast_dims(batch_of(a.dims()), batch_of(b.dims())),
                           {a.dim(transpose_a ? -1 : -2), b.dim(transpose_b ? -2 : -1)});
  if (a.size() == 0 || b.size() == 0) return Tensor::zeros(a.dtype(), dims);
  const DType dtype = product_type(a.dtype());
  Tensor out = Tensor::uninitialized(dtype, dims);
  dispatch(ProductTypes{}, dtype, [&]<typename T>() {
    multiply_batches<T>(cast(a, dtype), transpose_a, cast(b, dtype), transpose_b, out);
  });
  return cast(out, a.dtype());
}

Tensors compute_matmul(const KernelCall& call) {
  expect_rank(call.input(0), 2, "the left factor");
  expect_rank(call.input(1), 2, "the right factor");
  return {batch_matmul(call.input(0), call.attr("transpose_a").boolean(), call.input(1),
                       call.attr("transpose_b").boolean())};
}

Facts matmul_shape(const ShapeCall& call) {
  const Shape columns{dims_at_rank(call.shape(0), 2)[call.attr("transpose_a").boolean() ? 0 : 1]};
  const Shape rows{dims_at_rank(call.shape(1), 2)[call.attr("transpose_b").boolean() ? 1 : 0]};
  if (!columns.is_compatible_with(rows))
    fail("cannot multiply {} by {}", to_string(call.shape(0)), to_string(call.shape(1)));
  return shaped({dims_at_rank(call.shape(0), 2)[call.attr("transpose_a").boolean() ? 1 : 0],
                 dims_at_rank(call.shape(1), 2)[call.attr("transpose_b").boolean() ? 0 : 1]});
}

std::vector<Kernel> matmul_kernels() {
  return {
      {"MatMul", compute_matmul, matmul_shape},
      {"SparseMatMul", compute_matmul, matmul_shape},
      {"BatchMatMul", compute_batch_matmul, batch_matmul_shape},
      {"BatchMatMulV2", compute_batch_matmul, batch_matmul_shape},
      {"BatchMatMulV3", compute_batch_matmul, batch_matmul_shape},
  };
}

}  // namespace graft::numeric
