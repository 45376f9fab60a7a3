#include "engine/verify/trials/result_cache.h"

#include <algorithm>

#include "engine/base/hash.h"
#include "engine/graph/numbering.h"
#include "engine/interpreter/kernel.h"
#include "engine/interpreter/work.h"
#include "engine/ops/traits.h"

namespace graft {
namespace {

constexpr int64_t most_cached_bytes = int64_t{16} << 20;
/// Beyond this much, a result takes fresh memory, and is kept only if it took much work for its size.
constexpr int64_t freely_cached_bytes = int64_t{2} << 20;
constexpr int64_t least_work_per_byte = 3;

/// Small nodes are quicker to run than to look up, and plain arithmetic than to find fresh memory for.
bool is_worth_caching(const Node& node, std::span<const Tensor> inputs) {
  if (node.op->rounding < Rounding::last_bits) return false;
  constexpr int64_t least_elements = 1024;
  int64_t elements = 0;
  for (const Tensor& input : inputs) {
    if (element_size(input.dtype()) == 0) return false;
    elements += input.size();
  }
  return elements >= least_elements;
}

bool same_bits(const Tensor& a, const Tensor& b) {
  return (a.shares_storage_with(b) && a.dims() == b.dims() && a.dtype() == b.dtype()) || identical(a, b);
}

}  // namespace

uint64_t sampled_key(const Node& node, std::span<const Tensor> inputs) {
  constexpr size_t stretch = 64;
  constexpr size_t stretches = 8;
  uint64_t key = hash_bytes(node.op->name);
  for (const Tensor& input : inputs) {
    const std::string_view bytes = input.bytes();
    key = hash_combine(key, bytes.size());
    for (size_t at = 0; at < bytes.size(); at += std::max(stretch, bytes.size() / stretches)) {
      key = hash_bytes(bytes.substr(at, stretch), key);
    }
  }
  return key;
}

Tensors ResultCache::evaluate_and_keep(const Node& node, std::span<const Tensor> inputs) {
  Tensors outputs = evaluate(node, inputs);
  if (!is_worth_caching(node, inputs)) return outputs;
  int64_t bytes = 0;
  for (const Tensor& output : outputs) bytes += output.byte_size() + inputs[0].byte_size();
  const bool is_costly = work_of(node, inputs, outputs) >= least_work_per_byte * bytes;
  if (bytes_ + bytes > (is_costly ? most_cached_bytes : freely_cached_bytes)) return outputs;
  bytes_ += bytes;
  entries_.insert({sampled_key(node, inputs), {node, {inputs.begin(), inputs.end()}, outputs}});
  return outputs;
}

Tensors ResultCache::reuse_or_evaluate(const Node& node, std::span<const Tensor> inputs) const {
  if (is_worth_caching(node, inputs)) {
    if (const auto found = entries_.find(sampled_key(node, inputs)); found != entries_.end()) {
      const Entry& entry = found->second;
      if (same_operation(entry.node, node, Likeness::value) &&
          std::ranges::equal(entry.inputs, inputs, same_bits)) {
        return entry.outputs;
      }
    }
  }
  return evaluate(node, inputs);
}

void ResultCache::clear() {
  entries_.clear();
  bytes_ = 0;
}

}  // namespace graft
