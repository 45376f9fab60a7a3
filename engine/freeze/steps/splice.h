#pragma once

#include <optional>
#include <vector>

#include "engine/analysis/effects.h"
#include "engine/freeze/steps/inlining.h"
#include "engine/freeze/steps/step.h"

// Puts a copy of a function's body in the place of one call.

namespace graft {

/// A call that may be inlined, and the values for the placeholders in its function's attributes.
struct Callee {
  const Function* function;
  FunctionRef reference;
};

/// Of a call or a function.
bool asks_to_stay_a_call(const Attrs& attrs);
/// For a call that XLA compiles: why it would fail or give other values without XLA. Otherwise empty.
std::string need_for_xla(const Node& call, const FunctionLibrary& library);
/// Nothing when the node is no call, does not fit its function, asks to stay a call, or needs XLA.
std::optional<Callee> inlinable_callee(const Graph& graph, NodeId id, const FunctionLibrary& library,
                                       HeededMarks heeded = HeededMarks::call_and_function);

/// By id: which of a graph's calls must keep an order that their bodies alone would not give.
struct CallOrder {
  CallOrder(const Graph& graph, Effects& effects);

  /// It starts as one, when all its arguments are there: they may be dead, belong to a loop, or follow an
  /// effect that its own must not overtake.
  std::vector<bool> strict;
  /// Its results wait for its effects: it writes, or it reads what a later node may write.
  std::vector<bool> awaited;
};

/// What each copy of a function needs to know of it.
struct BodyPlan {
  BodyPlan(const Function& function, Effects& effects);

  CallOrder order;
  /// What has run once a call is over.
  std::vector<NodeId> must_run;
  Effect effect;
};

struct Splice {
  NodeId call;
  bool strict;
  bool awaited;
  /// Whether the call's name stays, as an IdentityN of its results.
  bool survives = false;
};

/// Returns the calls in the copy. `counter` numbers the nodes around the body; `step` may be null.
std::vector<Splice> splice_body(Graph& graph, Splice splice, const Callee& callee, const BodyPlan& plan,
                                const FunctionLibrary& library, int64_t& counter, Step* step);

}  // namespace graft
