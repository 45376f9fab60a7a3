#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "engine/base/limits.h"
#include "engine/interpreter/kernel.h"
#include "engine/interpreter/state.h"

namespace graft::stateful {

std::vector<Kernel> check_kernels();
std::vector<Kernel> container_kernels();
std::vector<Kernel> forwarding_kernels();
std::vector<Kernel> random_kernels();
std::vector<Kernel> table_kernels();
std::vector<Kernel> tensor_array_kernels();
std::vector<Kernel> tensor_list_kernels();
std::vector<Kernel> variable_kernels();

constexpr Kernel::ShortFloats untouched = Kernel::ShortFloats::untouched;

inline SessionState& state_of(const KernelCall& call) {
  if (call.state == nullptr) unsupported("{} runs only in a session", call.node.op->name);
  return *call.state;
}

/// What the handle or variant at an input holds. `noun` names T for the error.
template <typename T>
std::shared_ptr<T> object_at(const KernelCall& call, size_t slot, std::string_view noun) {
  std::shared_ptr<T> object = std::dynamic_pointer_cast<T>(call.input(slot).object());
  if (!object) fail("input {} is not {}", slot, noun);
  return object;
}

inline Tensors no_results(const KernelCall& /*call*/) { return {}; }

/// What is known of the shape that a vector of dimensions stands for.
inline Shape shape_held_by(const TensorFacts& facts) {
  if (facts.shape.rank() != 1 || facts.shape.dim(0) < 0 || facts.shape.dim(0) > limits::rank) return {};
  Dims dims(facts.shape.dim(0), unknown_dim);
  for (size_t i = 0; facts.elements && i < dims.size(); ++i) {
    dims[i] = std::max(unknown_dim, (*facts.elements)[i].value_or(unknown_dim));
  }
  return dims;
}

inline std::vector<TensorFacts> shaped(Shape shape) { return {{.shape = std::move(shape)}}; }
inline std::vector<TensorFacts> scalar_output(const ShapeCall& /*call*/) { return shaped(Shape::scalar()); }
inline std::vector<TensorFacts> unknown_outputs(const ShapeCall& /*call*/) { return {}; }
inline std::vector<TensorFacts> like_first_input(const ShapeCall& call) { return shaped(call.shape(0)); }

}  // namespace graft::stateful
