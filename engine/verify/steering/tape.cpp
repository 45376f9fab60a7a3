#include "engine/verify/steering/tape.h"

#include "engine/ops/traits.h"

namespace graft {
namespace {

constexpr size_t most_steps = 1'000'000;
constexpr int64_t most_taped_bytes = int64_t{4} << 30;

/// A handle counts as one byte, at the address of what it holds.
size_t width_in_memory(DType dtype) {
  return dtype == DType::string ? sizeof(std::string) : std::max<size_t>(element_size(dtype), 1);
}

std::pair<uintptr_t, uintptr_t> addresses_of(const Tensor& tensor) {
  const auto start = reinterpret_cast<uintptr_t>(tensor.bytes().data());
  return {start, start + tensor.size() * width_in_memory(tensor.dtype())};
}

}  // namespace

Tape::Tape(Tensors inputs) : inputs_(std::move(inputs)) {
  for (size_t place = 0; place < inputs_.size(); ++place)
    claim(inputs_[place], {.dependence = Dependence::values, .port = place});
}

Source Tape::source_of(const Tensor& tensor) const {
  if (tensor.size() == 0) return {};
  const auto [start, end] = addresses_of(tensor);
  if (const auto picked = picked_.find({start, end, tensor.dtype()}); picked != picked_.end())
    return picked->second;
  const auto next = stretches_.upper_bound(start);
  if (next == stretches_.begin() || std::prev(next)->second.end < end) return {};
  const auto stretch = std::prev(next);
  // Its elements are not those of the stretch, so a wish for them ends here.
  if (stretch->second.dtype != tensor.dtype()) return {stretch->second.source.dependence, Source::untraced};
  Source source = stretch->second.source;
  source.offset = static_cast<int64_t>((start - stretch->first) / width_in_memory(tensor.dtype()));
  return source;
}

void Tape::claim(const Tensor& tensor, const Source& source) {
  if (tensor.size() == 0) return;
  const auto [start, end] = addresses_of(tensor);
  if (kept_.insert(start).second) bytes_ += static_cast<int64_t>(end - start);
  if (const Source known = source_of(tensor);
      known.dependence >= source.dependence && known.step != Source::untraced)
    return;
  const auto next = stretches_.upper_bound(start);
  const bool is_taken = (next != stretches_.begin() && std::prev(next)->second.end > start) ||
                        (next != stretches_.end() && next->first < end);
  if (is_taken) {
    picked_[{start, end, tensor.dtype()}] = source;
  } else {
    stretches_.emplace(start, Stretch{end, tensor.dtype(), source});
  }
}

void Tape::record(const std::string& function, const Graph& graph, NodeId id, std::span<const Tensor> inputs,
                  std::span<const Tensor> outputs) {
  is_cut_short_ = steps_.size() >= most_steps || bytes_ > most_taped_bytes;
  if (inputs.empty() || is_cut_short_) return;
  TapedStep step{*functions_.insert(function).first,
                 id,
                 graph.shared_node(id),
                 {inputs.begin(), inputs.end()},
                 {outputs.begin(), outputs.end()}};
  for (const Tensor& input : inputs) {
    step.sources.push_back(source_of(input));
    step.dependence = std::max(step.dependence, step.sources.back().dependence);
  }
  if (step.node->op->has(Trait::measures)) step.dependence = std::min(step.dependence, Dependence::sizes);
  Source source{step.dependence, std::ssize(steps_)};
  for (const Tensor& output : outputs) {
    claim(output, source);
    ++source.port;
  }
  // What is read from a variable or an array later depends on what was written to it.
  if (step.node->op->effect == Effect::write && inputs[0].object()) claim(inputs[0], source);
  steps_.push_back(std::move(step));
}

}  // namespace graft
