#include "engine/analysis/batch_sizes.h"

#include <algorithm>
#include <map>

#include "engine/analysis/facts.h"
#include "engine/analysis/nesting.h"
#include "engine/analysis/ways_to_run.h"
#include "engine/base/error.h"
#include "engine/base/vectors.h"
#include "engine/graph/traversal.h"

namespace graft {
namespace {

void set_batch(TensorFacts& facts, int64_t rows) {
  Dims dims = facts.shape.dims();
  dims[0] = rows;
  facts.shape = std::move(dims);
}

FactsList inferred_or_nothing(const ShapeCall& call) {
  try {
    return infer_by_kernel(call).value_or(FactsList());
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

BatchSizes::BatchSizes(const Model& model, const Function* function, ShapeInference& shapes) {
  const Graph& graph = function != nullptr ? function->body : model.graph;
  const Nesting nesting(graph);
  std::optional<WaysToRun> ways;
  if (function == nullptr) ways.emplace(model);
  std::vector<NodeId> fed = function != nullptr ? std::vector<NodeId>() : pinned_nodes(model).fed;
  sort_and_deduplicate(fed);
  // When a node is fed, those before it need not run.
  const std::vector<bool> may_be_cut_off = ancestors(graph, fed);
  // Of a function's nodes it is not known which its callers need.
  const auto runs_with = [&](NodeId id, Port size) {
    return ways && !nesting.in_loop_or_branch(id) && !may_be_cut_off[id] &&
           ways->that_run(id) == ways->that_run(size.node);
  };
  for (const NodeId id : topological_order(graph)) {
    if (std::ranges::binary_search(fed, id)) continue;
    std::vector<std::vector<Port>> taken = sizes_taken(graph, id, shapes);
    for (int port = 0; port < std::ssize(taken); ++port) {
      std::vector<Port>& sizes = taken[port];
      if (sizes.empty()) continue;
      like_[{id, port}] = sizes[0];
      std::erase_if(sizes, [&](Port size) { return !runs_with(id, size); });
      for (const Port size : sizes) {
        if (first_like(size) != first_like(sizes[0])) like_[first_like(size)] = first_like(sizes[0]);
      }
    }
  }
}

Port BatchSizes::first_like(Port port) {
  Port root = port;
  while (like_.contains(root)) root = like_[root];
  while (port != root) port = std::exchange(like_[port], root);
  return root;
}

std::vector<std::vector<Port>> BatchSizes::sizes_taken(const Graph& graph, NodeId id,
                                                       ShapeInference& shapes) {
  FactsList inputs = mapped(graph.inputs(id), [&](Port input) { return shapes.facts(input); });
  std::map<Port, std::vector<size_t>> slots_by_size;
  for (size_t slot = 0; slot < inputs.size(); ++slot) {
    if (has_dynamic_batch(inputs[slot].shape))
      slots_by_size[first_like(graph.inputs(id)[slot])].push_back(slot);
  }
  const std::vector<const TensorFacts*> pointers =
      mapped(inputs, [](const TensorFacts& facts) { return &facts; });
  const auto infer_with = [&](const std::vector<size_t>& slots, int64_t rows) {
    for (const size_t slot : slots) set_batch(inputs[slot], rows);
    FactsList outputs = inferred_or_nothing({graph.node(id), pointers});
    for (const size_t slot : slots) set_batch(inputs[slot], unknown_dim);
    return outputs;
  };
  // One row shows a broadcast, and a prime beyond any bound that a model would have shows a slice.
  constexpr int64_t many = 1'000'000'007;
  std::vector<std::vector<Port>> taken(output_count(graph.node(id)).value_or(0));
  for (const auto& [size, slots] : slots_by_size) {
    const FactsList of_one = infer_with(slots, 1);
    const FactsList of_many = infer_with(slots, many);
    for (size_t port = 0; port < std::min({taken.size(), of_one.size(), of_many.size()}); ++port) {
      const auto has_rows = [&](const FactsList& outputs, int64_t rows) {
        return outputs[port].shape.rank() > 0 && outputs[port].shape.dim(0) == rows;
      };
      if (has_rows(of_one, 1) && has_rows(of_many, many)) taken[port].push_back(size);
    }
  }
  return taken;
}

}  // namespace graft
