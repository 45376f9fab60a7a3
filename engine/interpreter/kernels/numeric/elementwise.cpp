#include "engine/interpreter/kernels/numeric/elementwise.h"

#include <algorithm>
#include <array>

#include "engine/interpreter/kernels/broadcast_limit.h"
#include "engine/tensor/convert.h"

namespace graft::numeric {
namespace {

const void* element_address(const Tensor& tensor) {
  if (tensor.dtype() == DType::string) return tensor.values<std::string>().data();
  return tensor.bytes().data();
}

int64_t element_width(DType dtype) {
  return static_cast<int64_t>(dtype == DType::string ? sizeof(std::string) : element_size(dtype));
}

std::optional<int64_t> combine_known(const Node& node, std::optional<int64_t> a, std::optional<int64_t> b) {
  if (!a || !b) return std::nullopt;
  const DType dtype = output_dtype(node, 0);
  const std::array operands{cast(Tensor::scalar(*a), dtype), cast(Tensor::scalar(*b), dtype)};
  return to_integer(evaluate(node, operands)[0]);
}

}  // namespace

Tensor run_broadcast(const Tensor& a, const Tensor& b, DType result, BinaryLoop loop) {
  if (a.dtype() != b.dtype()) fail("cannot combine {} with {}", describe_type(a), describe_type(b));
  Tensor out = Tensor::uninitialized(result, broadcast_dims(a.dims(), b.dims()));
  check_broadcast_limit(a.dims(), b.dims(), out.dims());
  const auto* left = static_cast<const char*>(element_address(a));
  const auto* right = static_cast<const char*>(element_address(b));
  char* to = out.mutable_bytes();
  const int64_t width = element_width(a.dtype());
  const int64_t result_width = element_width(result);
  if (out.size() == 1 || a.dims() == b.dims()) {
    parallel_stretches(out.size(), 1, [&](int64_t first, int64_t end) {
      loop(left + first * width, 1, right + first * width, 1, to + first * result_width, end - first);
    });
    return out;
  }
  const Runs runs(out.dims(),
                  {broadcast_strides(a.dims(), out.rank()), broadcast_strides(b.dims(), out.rank())});
  parallel_stretches(out.size() / runs.length(), runs.length(), [&](int64_t first, int64_t end) {
    Runs run = runs;
    run.skip_to(first);
    for (int64_t left_to_run = end - first; left_to_run > 0 && run.next(); --left_to_run) {
      loop(left + run.start(0) * width, run.step(0), right + run.start(1) * width, run.step(1),
           to + run.position() * result_width, run.length());
    }
  });
  return out;
}

Kernel unary_kernel(const char* op, UnaryFunction function) {
  const auto compute = [function](const KernelCall& call) -> Tensors {
    return {narrowed(function(widened(call.input(0))), call.input(0).dtype())};
  };
  return {op, compute, like_first_input};
}

Kernel binary_kernel(const char* op, BinaryFunction function) {
  const auto compute = [function](const KernelCall& call) -> Tensors {
    return {narrowed(function(widened(call.input(0)), widened(call.input(1))), call.input(0).dtype())};
  };
  return {op, compute, broadcast_facts};
}

Facts broadcast_facts(const ShapeCall& call) {
  const std::optional<Shape> shape = broadcast(call.shape(0), call.shape(1));
  if (!shape) fail("shapes {} and {} do not broadcast", to_string(call.shape(0)), to_string(call.shape(1)));
  Facts facts = shaped(*shape);
  if (!shape->is_fully_known() || shape->rank() > 1 || !is_integer(output_dtype(call.node, 0))) return facts;
  const std::optional<KnownElements> a = known_elements(call.input(0));
  const std::optional<KnownElements> b = known_elements(call.input(1));
  if (!a || !b || a->empty() || b->empty()) return facts;
  KnownElements& elements = facts[0].elements.emplace(std::max(a->size(), b->size()));
  for (size_t i = 0; i < elements.size(); ++i) {
    elements[i] = combine_known(call.node, (*a)[i % a->size()], (*b)[i % b->size()]);
  }
  return facts;
}

}  // namespace graft::numeric
