#include "engine/verify/trials/runner.h"

#include <algorithm>
#include <cmath>

#include "engine/base/error.h"
#include "engine/ops/traits.h"
#include "engine/tensor/convert.h"
#include "engine/verify/trials/tolerance.h"

namespace graft {
namespace {

constexpr int64_t work_per_node = 700;
/// The results of a model come from its last few saturating ops, not from those in its loops.
constexpr size_t most_saturations = 256;

int64_t work_of(const Node& node, std::span<const Tensor> inputs, const Tensors& outputs) {
  constexpr int64_t products_per_unit = 32;
  if (outputs.empty() || outputs[0].size() == 0 || outputs[0].shares_storage_with(inputs[0])) return 0;
  const Tensor& result = outputs[0];
  int64_t work = result.size();
  if (node.op->rounding == Rounding::summation) {
    work += inputs[0].size();
    if (inputs.size() > 1 && inputs[1].rank() > 1 && result.rank() > 0) {
      work += inputs[1].size() + result.size() / result.dim(-1) * inputs[1].size() / products_per_unit;
    }
  }
  return work;
}

template <typename Test>
bool any_float(std::span<const Tensor> tensors, const Test& test) {
  return std::ranges::any_of(tensors, [&](const Tensor& tensor) {
    return is_floating(tensor.dtype()) && std::ranges::any_of(to_doubles(tensor), test);
  });
}

/// Arithmetic on numbers as short as 1.5 is exact in every implementation, and ties among them are real.
bool has_long_digits(std::span<const Tensor> tensors) {
  return any_float(tensors,
                   [](double value) { return std::abs(value) > 1024 || std::fmod(value, 0x1p-6) != 0; });
}

bool leaves_range(const Node& node, std::span<const Tensor> inputs, const Tensors& outputs) {
  const double smallest = smallest_normal(outputs[0].dtype());
  if (any_float(outputs, [&](double value) { return value != 0 && std::abs(value) < smallest; })) return true;
  const auto is_infinite = [](double value) { return std::isinf(value); };
  return !node.op->has(Trait::has_pole) && any_float(outputs, is_infinite) && !any_float(inputs, is_infinite);
}

Tensor jittered(const Tensor& tensor, double least_reach, Random& random) {
  if (!is_floating(tensor.dtype())) return tensor;
  std::vector<double> values = to_doubles(tensor);
  const double reach = std::max(least_reach, 2 * precision_of(tensor.dtype()));
  for (double& value : values) value *= 1 + reach * (2 * random.unit() - 1);
  return cast(Tensor::of(tensor.dims(), values), tensor.dtype());
}

}  // namespace

void Coverage::note(const std::string& function, NodeId id, std::span<const Tensor> outputs) {
  std::vector<uint8_t>& marks = marks_[function];
  if (id >= marks.size()) marks.resize(2 * size_t{id} + 1);
  marks[id] |= 1;
  for (int port = 0; port < std::min<int>(std::ssize(outputs), marked_ports); ++port) {
    if (outputs[port].valid()) marks[id] |= 2 << port;
  }
}

bool Coverage::has_mark(const std::string& function, NodeId id, int bit) const {
  const auto found = marks_.find(function);
  return found != marks_.end() && id < found->second.size() && (found->second[id] >> bit & 1) != 0;
}

RunLimits trial_limits() {
  RunLimits limits;
  limits.steps = 200'000;
  return limits;
}

Runner::Runner(const Model& model, Options options)
    : options_(std::move(options)),
      random_(options_.jitter.value_or(0)),
      session_(model, session_options()) {}

SessionOptions Runner::session_options() {
  SessionOptions options{.seed = options_.seed, .random_names = options_.random_names};
  options.limits = trial_limits();
  options.order_seed = options_.order_seed;
  options.evaluate_pure = [this](const Node& node, std::span<const Tensor> inputs) {
    return evaluate_watched(node, inputs);
  };
  options.observer = [this](const std::string& function, NodeId id, std::span<const Tensor> outputs) {
    work_ += work_per_node;
    if (options_.coverage != nullptr) options_.coverage->note(function, id, outputs);
  };
  return options;
}

Tensors Runner::evaluate_watched(const Node& node, std::span<const Tensor> inputs) {
  // Terms may cancel inside one op, which only a nudge to the terms shows. Large weights are spared, for
  // speed.
  constexpr int64_t most_nudged_weights = 1 << 16;
  Tensors terms;
  if (options_.jitter && node.op->rounding == Rounding::summation && has_long_digits(inputs)) {
    for (const Tensor& input : inputs) {
      terms.push_back(terms.empty() || input.size() <= most_nudged_weights ? jittered(input, 0, random_)
                                                                           : input);
    }
    inputs = terms;
  }
  Tensors outputs = options_.cache == nullptr ? evaluate(node, inputs)
                    : options_.leads          ? options_.cache->evaluate_and_keep(node, inputs)
                                              : options_.cache->reuse_or_evaluate(node, inputs);
  work_ += work_of(node, inputs, outputs);
  if (outputs.empty() || node.op->rounding == Rounding::exact) return outputs;
  if (precision_of(outputs[0].dtype()) > precision_of(coarsest_)) coarsest_ = outputs[0].dtype();
  // An attribute such as epsilon has only the digits of a float32, whatever the op's type.
  if (coarsest_ == DType::float64 &&
      std::ranges::count(node.op->attrs, AttrValue::Kind::real, &AttrDef::kind) > 0) {
    coarsest_ = DType::float32;
  }
  if (options_.jitter && !node.is("Cast")) {
    left_range_ = left_range_ || leaves_range(node, inputs, outputs);
    if (options_.jitter_reach > 0 || has_long_digits(inputs) || has_long_digits(outputs))
      outputs[0] = jittered(outputs[0], options_.jitter_reach, random_);
  }
  if (node.op->has(Trait::saturates)) {
    if (saturations_.size() == 2 * most_saturations) {
      saturations_.erase(saturations_.begin(), saturations_.begin() + most_saturations);
    }
    saturations_.emplace_back(outputs[0], inputs[0]);
  }
  return outputs;
}

std::vector<Fetched> Runner::run(const Feeds& feeds, const std::vector<std::string>& fetches) {
  saturations_.clear();
  left_range_ = false;
  try {
    return session_.try_run(feeds, fetches);
  } catch (const Error& error) {
    return {fetches.size(), {.outcome = Fetched::Outcome::failed, .problem = error.what()}};
  }
}

Tensor Runner::before_saturation(const Tensor& result) const {
  for (const auto& [output, input] : saturations_) {
    if (output.shares_storage_with(result)) return input;
  }
  return {};
}

}  // namespace graft
