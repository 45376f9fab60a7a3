#include "engine/interpreter/kernel.h"

#include <algorithm>
#include <mutex>
#include <unordered_map>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/interpreter/checked_calls.h"
#include "engine/interpreter/kernels/families.h"
#include "engine/ops/defined_ops.h"
#include "engine/tensor/convert.h"

namespace graft {
namespace {

std::unordered_map<std::string, Kernel>& kernel_table() {
  static std::unordered_map<std::string, Kernel> table = [] {
    std::unordered_map<std::string, Kernel> builtin;
    for (const auto& family : {numeric_kernels, structural_kernels, stateful_kernels}) {
      for (const Kernel& kernel : family()) builtin.emplace(kernel.op, kernel);
    }
    return builtin;
  }();
  return table;
}

bool is_16_bit_float(const Tensor& tensor) {
  return tensor.dtype() == DType::float16 || tensor.dtype() == DType::bfloat16;
}

void check_inputs(const Node& node, std::span<const Tensor> inputs) {
  const std::optional<int> count = input_count(node);
  if (count && *count != std::ssize(inputs)) {
    fail("{} takes {}, not {}", node.op->name, counted(*count, "input"), inputs.size());
  }
  check_lists_are_filled(node);
  for (int slot = 0; slot < std::ssize(inputs); ++slot) {
    const DType declared = input_dtype(node, slot);
    // A reference arrives as its variable's handle.
    if (declared != DType::invalid && !is_reference(declared) && declared != inputs[slot].dtype()) {
      fail("input {} of {} is {}, not {}", slot, node.op->name, to_string(declared),
           describe_type(inputs[slot]));
    }
  }
}

Tensors compute_widened(const Kernel& kernel, const KernelCall& call) {
  Tensors widened;
  if (std::ranges::any_of(call.inputs, is_16_bit_float)) {
    for (const Tensor& input : call.inputs) {
      widened.push_back(is_16_bit_float(input) ? cast(input, DType::float32) : input);
    }
  }
  Tensors outputs = kernel.compute({call.node, widened.empty() ? call.inputs : widened, call.state});
  for (int port = 0; port < std::ssize(outputs); ++port) {
    const DType declared = output_dtype(call.node, port);
    if (outputs[port].dtype() == DType::float32 && is_floating(declared)) {
      outputs[port] = cast(outputs[port], declared);
    }
  }
  return outputs;
}

std::recursive_mutex registered_kernels_mutex;

/// graft works on several threads, which a program's own kernels need not be ready for.
template <typename Function>
Function one_call_at_a_time(Function function) {
  if (!function) return function;
  return [function = std::move(function)](const auto& call) {
    const std::lock_guard lock(registered_kernels_mutex);
    return function(call);
  };
}

}  // namespace

const Kernel* find_kernel(const Op& op) {
  if (const Meaning* meaning = meaning_of(op)) return meaning->kernel;
  const auto found = kernel_table().find(op.name);
  return found == kernel_table().end() ? nullptr : &found->second;
}

void register_kernel(Kernel kernel) {
  kernel.compute = one_call_at_a_time(std::move(kernel.compute));
  kernel.infer_shapes = one_call_at_a_time(std::move(kernel.infer_shapes));
  Kernel& entry = kernel_table()[kernel.op];
  entry = std::move(kernel);
}

std::vector<std::string> kernel_names() {
  std::vector<std::string> names = keys_of(kernel_table());
  std::ranges::sort(names);
  return names;
}

Tensors evaluate(const Node& node, std::span<const Tensor> inputs, SessionState* state) {
  const Kernel* kernel = find_kernel(*node.op);
  if (kernel == nullptr) unsupported("the interpreter has no kernel for {}", node.op->name);
  check_inputs(node, inputs);
  const KernelCall call{node, inputs, state};
  return kernel->short_floats == Kernel::ShortFloats::widened ? compute_widened(*kernel, call)
                                                              : kernel->compute(call);
}

}  // namespace graft
