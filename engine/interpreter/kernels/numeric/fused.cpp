#include <array>
#include <cmath>
#include <numbers>

#include "engine/base/text.h"
#include "engine/interpreter/kernels/numeric/convolution.h"
#include "engine/interpreter/kernels/numeric/elementwise.h"
#include "engine/interpreter/kernels/numeric/matmul.h"
#include "engine/interpreter/kernels/numeric/normalization.h"
#include "engine/interpreter/kernels/numeric/table.h"
#include "engine/interpreter/kernels/numeric/window.h"

namespace graft::numeric {
namespace {

constexpr auto exact_gelu = []<typename T>(T x) {
  return x * (1 + std::erf(x / std::numbers::sqrt2_v<T>)) / 2;
};

constexpr auto approximate_gelu = []<typename T>(T x) {
  constexpr T slope = std::numbers::sqrt2_v<T> * std::numbers::inv_sqrtpi_v<T>;
  return x * (1 + std::tanh(slope * (x + T(0.044715) * x * x * x))) / 2;
};

/// Runs the op's own kernel, so that a fused node gives the bits of the nodes it stands for.
Tensor run_alone(std::string_view op, Attrs attrs, const Tensors& inputs) {
  attrs.set("T", inputs[0].dtype());
  return evaluate(make_node("", op, std::move(attrs)), inputs)[0];
}

Tensor activated(const KernelCall& call, const std::string& op, const Tensor& x) {
  if (op == "LeakyRelu") return leaky_relu(x, call.attr("leakyrelu_alpha").real());
  if (op == "GeluExact") return apply_unary<FloatTypes, decltype(exact_gelu)>(x);
  if (op == "GeluApproximate") return apply_unary<FloatTypes, decltype(approximate_gelu)>(x);
  for (const std::string_view plain : {"Relu", "Relu6", "Elu", "Tanh", "Sigmoid"}) {
    if (op == plain) return run_alone(op, {}, {x});
  }
  unsupported("{} cannot be fused into {}", printable(op), call.node.op->name);
}

/// Applies the node's fused_ops in turn; each takes the arguments it needs from those that are left.
Tensor apply_fused_ops(const KernelCall& call, Tensor x) {
  std::span<const Tensor> left = call.inputs.subspan(2);
  const auto take = [&](size_t count) {
    if (left.size() < count) fail("the fused ops need more arguments");
    const std::span<const Tensor> taken = left.first(count);
    left = left.subspan(count);
    return taken;
  };
  if (const int64_t declared = call.attr("num_args").integer(); declared != std::ssize(left))
    fail("num_args is {}, but the op has {}", declared, counted(std::ssize(left), "argument"));
  const bool channels_first = has_channels_first(call.node);
  for (const AttrValue& op : call.attr("fused_ops").list()) {
    if (op.text() == "BiasAdd") {
      x = run_alone("BiasAdd", {{"data_format", channels_first ? "NCHW" : "NHWC"}}, {x, take(1)[0]});
    } else if (op.text() == "FusedBatchNorm") {
      const std::span<const Tensor> taken = take(4);
      x = batch_norm(x, channels_first ? 1 : x.rank() - 1, {taken[0], taken[1], taken[2], taken[3]},
                     call.attr("epsilon").real());
    } else if (op.text() == "Add") {
      x = run_alone("AddN", {{"N", 2}}, {x, take(1)[0]});
    } else {
      x = activated(call, op.text(), x);
    }
  }
  if (!left.empty()) fail("the fused ops leave {} unused", counted(std::ssize(left), "argument"));
  return x;
}

Compute fused(Tensors (*first)(const KernelCall&)) {
  return [first](const KernelCall& call) -> Tensors {
    const AttrValue* layout = call.node.find_attr("filter_format");
    if (layout != nullptr && layout->text() != "HWIO") unsupported("only HWIO filters are supported");
    if (!is_floating(call.input(0).dtype())) unsupported("only floating-point ops can be fused");
    // TensorFlow registers this kernel, but it only ever gives an error.
    if (call.node.is("_FusedConv2D") && call.attr("T").dtype() == DType::float16)
      fail("a CPU cannot run it in float16");
    const Tensor plain = first(call)[0];
    const Tensor result = apply_fused_ops(call, plain);
    // TensorFlow's kernel returns early from a product without terms, before the bias.
    return {call.node.is("_FusedMatMul") && call.input(0).size() == 0 ? plain : result};
  };
}

}  // namespace

std::vector<Kernel> fused_kernels() {
  return {
      {"_FusedMatMul", fused(compute_matmul), matmul_shape},
      {"_FusedConv2D", fused(compute_conv_2d), conv_2d_shape},
      {"_FusedDepthwiseConv2dNative", fused(compute_depthwise), depthwise_shape},
  };
}

}  // namespace graft::numeric
