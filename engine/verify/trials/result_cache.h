#pragma once

#include <span>
#include <unordered_map>

#include "engine/graph/node.h"

namespace graft {

/// From a few stretches of each input only, so equal keys do not prove equal inputs.
uint64_t sampled_key(const Node& node, std::span<const Tensor> inputs);

/// What nodes gave on one side of a trial, for the other side to reuse. A result is reused only for the same
/// op, attributes and input bits, so this changes nothing but the time.
class ResultCache {
 public:
  Tensors evaluate_and_keep(const Node& node, std::span<const Tensor> inputs);
  Tensors reuse_or_evaluate(const Node& node, std::span<const Tensor> inputs) const;
  void clear();

 private:
  struct Entry {
    Node node;
    Tensors inputs;
    Tensors outputs;
  };

  std::unordered_map<uint64_t, Entry> entries_;
  int64_t bytes_ = 0;
};

}  // namespace graft
