#pragma once

#include <span>
#include <vector>

#include "engine/graph/function.h"

namespace graft {

/// Where a run keeps one tensor, or the token that a node hands to its control consumers.
using Slot = uint32_t;
constexpr uint32_t no_index = UINT32_MAX;

/// As a port's index, stands for the node's token.
constexpr int token_port = -1;

struct PlanStep {
  enum class Kind : uint8_t {
    kernel,
    feed,
    argument,
    forward,
    switch_,
    merge,
    enter,
    exit,
    next_iteration,
    trigger,
    call,
    conditional,
    while_,
    /// A whole TensorFlow 1 loop, which reads what its Enter nodes read. Its node is one of them.
    frame,
  };

  Kind kind;
  NodeId id;
  /// The frame in which it runs. Enter and Exit nodes run within their loop.
  uint32_t frame = 0;
  /// Of the feed, the argument or the frame that it stands for.
  uint32_t index = 0;
  /// In `Plan::reads`: the data inputs, then the tokens of the control inputs.
  uint32_t first_read = 0;
  uint32_t input_count = 0;
  uint32_t control_count = 0;
  /// The outputs' slots follow each other. The token, if anything waits for it, comes last.
  Slot first_output = 0;
  uint32_t output_count = 0;
  bool has_token = false;

  Slot token() const { return first_output + output_count; }
  Slot end_of_slots() const { return token() + (has_token ? 1 : 0); }
};

struct PlanFrame {
  uint32_t parent = no_index;
  /// The step that stands for it in the parent.
  uint32_t step = no_index;
  /// One iteration, with the NextIteration steps last.
  std::vector<uint32_t> order{};
  std::vector<uint32_t> exits{};
  std::vector<uint32_t> next_iterations{};
};

/// A fixed order in which to run what some fetches need. Each loop runs whole, an iteration at a time,
/// once all its inputs are there; that is one of the orders TensorFlow may choose.
struct Plan {
  const Graph* graph = nullptr;
  std::vector<PlanStep> steps;
  std::vector<Slot> reads;
  /// The first is the root.
  std::vector<PlanFrame> frames;
  /// By slot: the step after which it is freed, or `no_index`.
  std::vector<uint32_t> last_use;
  /// By fetch; `no_index` for one that lies inside a loop.
  std::vector<Slot> fetched;

  const Node& node(const PlanStep& step) const { return graph->node(step.id); }
  std::span<const Slot> inputs(const PlanStep& step) const {
    return std::span(reads).subspan(step.first_read, step.input_count);
  }
  std::span<const Slot> controls(const PlanStep& step) const {
    return std::span(reads).subspan(step.first_read + step.input_count, step.control_count);
  }
  std::span<const Slot> all_reads(const PlanStep& step) const {
    return std::span(reads).subspan(step.first_read, step.input_count + step.control_count);
  }
};

/// Fails on a cycle that is no loop, and on nodes that mix frames. For `order_seed`, see SessionOptions.
Plan make_plan(const Graph& graph, const FunctionLibrary& library, std::span<const Port> feeds,
               std::span<const Port> fetches, uint64_t order_seed);

/// The second half of planning: given the steps in dependency order, fills in the frames and the last uses.
void schedule(Plan& plan, uint64_t order_seed);

}  // namespace graft
