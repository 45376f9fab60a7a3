#pragma once

#include <string_view>

#include "engine/analysis/shapes.h"

// What TensorFlow can run, which is less than what its ops' signatures allow.

namespace graft {

enum class Runtime { cpu, xla };

/// For the node's types. True where proto/op_kernels.txt cannot tell: of a custom op, and on the CPU of an op
/// that is meant for another device.
bool has_tensorflow_kernel(const Node& node, Runtime runtime);
/// Whether XLA can run the node, and the CPU without it cannot.
bool runs_only_with_xla(const Node& node);

/// TensorFlow fuses a product with a BiasAdd that follows it, and a Conv2D also with a batch norm.
bool are_fused(const Node& product, const Node& consumer);
bool is_fused_product(const Node& node);
/// Why the fused kernel for this product is known to fail, with oneDNN or without; else empty.
std::string_view fused_kernel_fault(const Graph& graph, NodeId product, ShapeInference& shapes);

}  // namespace graft
