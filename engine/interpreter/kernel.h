#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/graph/node.h"

namespace graft {

class SessionState;

/// One run of one node. The inputs' number and types are those that the node's attributes declare; their
/// shapes and values are the kernel's to check. The interpreter adds the node's name to any error.
struct KernelCall {
  const Node& node;
  std::span<const Tensor> inputs;
  /// Variables, tables and random streams. Null when a node is evaluated by itself.
  SessionState* state = nullptr;

  const Tensor& input(size_t slot) const { return inputs[slot]; }
  const AttrValue& attr(std::string_view name) const { return node.attr(name); }
};

/// What is known of a tensor without running the graph.
struct TensorFacts {
  /// Invalid when unknown.
  DType dtype = DType::invalid;
  Shape shape{};
  /// Valid for a constant, and for small tensors that follow from constants and static shapes.
  Tensor value{};
  /// For a short integer scalar or vector, such as a shape: its elements, as far as they are known.
  std::optional<std::vector<std::optional<int64_t>>> elements{};
  /// For a variable's handle or a tensor list: the shape of what it holds.
  Shape content_shape{};
};

struct ShapeCall {
  const Node& node;
  std::span<const TensorFacts* const> inputs;

  const TensorFacts& input(size_t slot) const { return *inputs[slot]; }
  const Shape& shape(size_t slot) const { return inputs[slot]->shape; }
  const AttrValue& attr(std::string_view name) const { return node.attr(name); }
};

using Compute = std::function<Tensors(const KernelCall&)>;
/// Says only what holds on every run that succeeds. The caller fills in dtypes, takes outputs left out as
/// unknown, and takes an Error to mean that nothing is known.
using InferShapes = std::function<std::vector<TensorFacts>(const ShapeCall&)>;

/// One line of a family's table.
struct Kernel {
  /// How float16 and bfloat16 tensors reach `compute`.
  enum class ShortFloats {
    /// As float32; the results are rounded back to the types that the node declares.
    widened,
    /// As they are, for kernels that only move elements.
    untouched,
  };

  std::string op;
  Compute compute;
  InferShapes infer_shapes{};
  ShortFloats short_floats = ShortFloats::widened;
};

/// Null when the interpreter lacks the op.
const Kernel* find_kernel(const Op& op);
/// Adds a kernel, or replaces the one there is. The kernel may be run from any thread, by one at a time.
void register_kernel(Kernel kernel);
/// Every op that has a kernel, sorted.
std::vector<std::string> kernel_names();

/// Runs one node. Throws Unsupported when there is no kernel for it, or none for its types.
Tensors evaluate(const Node& node, std::span<const Tensor> inputs, SessionState* state = nullptr);

}  // namespace graft
