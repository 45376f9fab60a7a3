#pragma once

#include <memory>
#include <vector>

#include "engine/interpreter/kernel.h"
#include "engine/interpreter/state.h"

namespace graft::stateful {

std::vector<Kernel> forwarding_kernels();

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

inline std::vector<TensorFacts> shaped(Shape shape) { return {{.shape = std::move(shape)}}; }
inline std::vector<TensorFacts> scalar_output(const ShapeCall& /*call*/) { return shaped(Shape::scalar()); }
inline std::vector<TensorFacts> unknown_outputs(const ShapeCall& /*call*/) { return {}; }
inline std::vector<TensorFacts> like_first_input(const ShapeCall& call) { return shaped(call.shape(0)); }

}  // namespace graft::stateful
