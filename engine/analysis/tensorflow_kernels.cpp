#include "engine/analysis/tensorflow_kernels.h"

#include <algorithm>

#include "engine/base/text.h"

namespace graft {
namespace {

/// `limit` is as "T=1,2".
bool has_allowed_types(const Node& node, const std::string& limit) {
  const size_t equals = limit.find('=');
  const std::string allowed = "," + limit.substr(equals + 1) + ",";
  const auto is_allowed = [&](const AttrValue& type) {
    return type.kind() != AttrValue::Kind::dtype ||
           allowed.find("," + std::to_string(static_cast<int>(type.dtype())) + ",") != std::string::npos;
  };
  const AttrValue* value = node.find_attr(limit.substr(0, equals));
  if (value == nullptr) return true;
  return value->kind() == AttrValue::Kind::list ? std::ranges::all_of(value->list(), is_allowed)
                                                : is_allowed(*value);
}

}  // namespace

bool has_tensorflow_kernel(const Node& node, Runtime runtime) {
  if (node.op->origin != Op::Origin::builtin || node.op->flow != Flow::none) return true;
  bool has_any = false;
  for (const std::string& group : split(node.op->kernels, ' ')) {
    const std::vector<std::string> parts = split(group, ';');
    if (parts.empty() || parts[0] != (runtime == Runtime::cpu ? "cpu" : "xla")) continue;
    has_any = true;
    if (std::all_of(parts.begin() + 1, parts.end(),
                    [&](const std::string& limit) { return has_allowed_types(node, limit); }))
      return true;
  }
  return !has_any && runtime == Runtime::cpu;
}

bool runs_only_with_xla(const Node& node) {
  if (node.op->kernels.empty() || !has_tensorflow_kernel(node, Runtime::xla)) return false;
  const bool has_cpu_kernels = node.op->kernels.find(" cpu") != std::string_view::npos;
  return node.op->flow == Flow::none && (!has_cpu_kernels || !has_tensorflow_kernel(node, Runtime::cpu));
}

bool are_fused(const Node& product, const Node& consumer) {
  return consumer.is("BiasAdd") || (product.is("Conv2D") && consumer.op->name.starts_with("FusedBatchNorm"));
}

bool is_fused_product(const Node& node) { return node.op->name.starts_with("_Fused"); }

std::string_view fused_kernel_fault(const Graph& graph, NodeId product, ShapeInference& shapes) {
  const Node& node = graph.node(product);
  const auto dim = [&](size_t slot, int axis) {
    const Shape& shape = shapes.shape(graph.input(product, slot));
    return axis < shape.rank() ? shape.dim(axis) : unknown_dim;
  };
  if (node.is("Conv2D") || node.is("_FusedConv2D")) {
    const int64_t channels = dim(0, node.attr("data_format") == AttrValue("NCHW") ? 1 : 3);
    if (dim(1, 2) > 0 && channels != dim(1, 2) && (channels > 0 || node.is("Conv2D")))
      return "without oneDNN, it has no groups";
  } else if (node.is("DepthwiseConv2dNative") || node.is("_FusedDepthwiseConv2dNative")) {
    if (node.attr("padding") == AttrValue("EXPLICIT")) return "with oneDNN, it aborts on explicit padding";
  } else if (node.is("MatMul") || node.is("_FusedMatMul")) {
    if (dim(0, has_flag(node.attrs, "transpose_a") ? 0 : 1) == 0 ||
        dim(1, has_flag(node.attrs, "transpose_b") ? 1 : 0) == 0)
      return "it loses the bias of an empty sum";
  }
  return {};
}

}  // namespace graft
