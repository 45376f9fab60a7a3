#include "engine/interpreter/kernels/structural/table.h"

#include "engine/interpreter/kernels/families.h"
#include "engine/interpreter/kernels/structural/partial.h"

namespace graft::structural {
namespace {

template <typename Result>
Result apply_rule(Result (*rule)(const ShapeCall&), const KernelCall& call) {
  std::vector<TensorFacts> facts;
  std::vector<const TensorFacts*> inputs;
  facts.reserve(call.inputs.size());
  inputs.reserve(call.inputs.size());
  for (const Tensor& input : call.inputs) {
    facts.push_back({.dtype = input.dtype(), .shape = input.dims(), .value = input});
    inputs.push_back(&facts.back());
  }
  return rule({call.node, inputs});
}

std::vector<TensorFacts> as_facts(const Shapes& shapes) {
  std::vector<TensorFacts> facts(shapes.size());
  for (size_t port = 0; port < shapes.size(); ++port) facts[port].shape = shapes[port];
  return facts;
}

bool is_moved(Moved moved, size_t slot, size_t count) {
  switch (moved) {
    case Moved::first: return slot == 0;
    case Moved::last: return slot + 1 == count;
    case Moved::all_but_first: return slot != 0;
    case Moved::all_but_last: return slot + 1 != count;
    default: return true;
  }
}

bool is_short_integer_list(const Shape& shape) {
  constexpr int64_t longest = 256;
  return shape.is_fully_known() && shape.rank() <= 1 && product(shape.dims()) <= longest;
}

/// Inputs for a trial run, in which each moved element is replaced by its position in `pool`.
std::optional<Tensors> tagged_inputs(Moved moved, const ShapeCall& call, MaybeIntegers& pool) {
  Tensors inputs;
  for (size_t slot = 0; slot < call.inputs.size(); ++slot) {
    const TensorFacts& input = call.input(slot);
    if (!is_integer(input.dtype) || !is_short_integer_list(input.shape)) return std::nullopt;
    std::optional<MaybeIntegers> elements = known_elements(input);
    if (is_moved(moved, slot, call.inputs.size())) {
      for (MaybeInteger& element : *elements) {
        pool.push_back(element);
        element = std::ssize(pool) - 1;
      }
    }
    const std::optional<Dims> values = all_known(elements);
    if (!values) return std::nullopt;
    inputs.push_back(Tensor::of<int64_t>(input.shape.dims(), *values));
  }
  return inputs;
}

void carry_elements(Moved moved, const Compute& compute, const ShapeCall& call,
                    std::vector<TensorFacts>& outputs) {
  for (const TensorFacts& output : outputs) {
    if (!is_short_integer_list(output.shape)) return;
  }
  MaybeIntegers pool;
  const std::optional<Tensors> inputs = tagged_inputs(moved, call, pool);
  if (!inputs) return;
  const Tensors tags = compute({call.node, *inputs});
  for (size_t port = 0; port < outputs.size(); ++port) {
    MaybeIntegers& elements = outputs[port].elements.emplace();
    for (const int64_t tag : tags[port].values<int64_t>()) elements.push_back(pool[tag]);
  }
}

}  // namespace

Kernel shaped(const char* op, Shape (*rule)(const ShapeCall&),
              Tensor (*produce)(const KernelCall&, const Dims&)) {
  return {op, [=](const KernelCall& call) { return Tensors{produce(call, apply_rule(rule, call).dims())}; },
          [=](const ShapeCall& call) { return as_facts({rule(call)}); }, Kernel::ShortFloats::untouched};
}

Kernel shaped(const char* op, Shapes (*rule)(const ShapeCall&),
              Tensors (*produce)(const KernelCall&, const Shapes&)) {
  return {op, [=](const KernelCall& call) { return produce(call, apply_rule(rule, call)); },
          [=](const ShapeCall& call) { return as_facts(rule(call)); }, Kernel::ShortFloats::untouched};
}

Kernel checked(const char* op, Shapes (*rule)(const ShapeCall&), Tensors (*compute)(const KernelCall&)) {
  const auto check_and_compute = [=](const KernelCall& call) {
    apply_rule(rule, call);
    return compute(call);
  };
  return {op, check_and_compute, [=](const ShapeCall& call) { return as_facts(rule(call)); },
          Kernel::ShortFloats::untouched};
}

Kernel carrying_elements(Moved moved, Kernel kernel) {
  kernel.infer_shapes = [moved, compute = kernel.compute,
                         infer = kernel.infer_shapes](const ShapeCall& call) {
    std::vector<TensorFacts> outputs = infer(call);
    carry_elements(moved, compute, call, outputs);
    return outputs;
  };
  return kernel;
}

Shape shape_of_first(const ShapeCall& call) { return call.shape(0); }

}  // namespace graft::structural

namespace graft {

std::vector<Kernel> structural_kernels() {
  std::vector<Kernel> all;
  for (const auto family : {
           structural::measuring_kernels,
           structural::reshaping_kernels,
           structural::filling_kernels,
           structural::joining_kernels,
           structural::slicing_kernels,
           structural::rearranging_kernels,
           structural::padding_kernels,
           structural::gathering_kernels,
           structural::spatial_kernels,
           structural::scattering_kernels,
           structural::searching_kernels,
           structural::diagonal_kernels,
           structural::sparse_kernels,
           structural::ragged_kernels,
           structural::hashing_kernels,
           structural::text_editing_kernels,
           structural::text_splitting_kernels,
           structural::text_conversion_kernels,
           structural::example_kernels,
           structural::sequence_example_kernels,
           structural::set_kernels,
           structural::wav_kernels,
           structural::decoding_kernels,
       }) {
    for (Kernel& kernel : family()) all.push_back(std::move(kernel));
  }
  return all;
}

}  // namespace graft
