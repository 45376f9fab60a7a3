#pragma once

#include <string>

#include "engine/graph/function.h"
#include "engine/graph/journal.h"

// The engine's own edits of a model: inlining calls (inlining.h, splice.h), turning handles into values
// (specialize.h, retype.h) and pruning (prune.h). They know nothing of the order of freezing, so that rules
// and commands can use them too. Each is recorded in the journal, so that the audit accounts for every node.

namespace graft {

enum class StepKind {
  import,
  inline_call,
  cut,
  prune,
  freeze,
  initialize,
  name,
  rename,
  colocate,
  saver,
  order,
  bind,
  weights,
  restore,
  signature,
  same_rows
};

/// The step as the audit names and describes it: "graft/inline".
const std::shared_ptr<const Rewriter>& rewriter_of(StepKind kind);

/// One edit of a graph, recorded as a firing when it is committed and undone when it is not.
class Step {
 public:
  /// `function` is empty for the main graph.
  Step(Journal& journal, StepKind kind, Graph& graph, std::string function = {});

  /// Says which tensor stands in the place of an output of a node that this step removes.
  void replace(Port removed, Port successor);
  void commit();

 private:
  Journal& journal_;
  Graph& graph_;
  Firing firing_;
  Graph::Edit edit_;
};

/// The nodes at the far ends, as a copy that outlasts changes to the graph.
inline std::vector<NodeId> ids_of(std::span<const ControlEdge> edges) { return {edges.begin(), edges.end()}; }

/// Records that a function, with all its nodes, entered or left the library.
void record_added_function(Journal& journal, StepKind kind, const Function& function);
void record_removed_function(Journal& journal, const Function& function);

}  // namespace graft
