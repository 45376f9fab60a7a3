#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/graph/model.h"

namespace graft {

/// One output of a RestoreV2, or of the older Restore or RestoreSlice.
struct RestoredTensor {
  std::string key;
  /// Empty for the whole tensor.
  std::string slice_spec;
  DType dtype = DType::invalid;
};

/// One value that a restore op gives to a variable or a table of the main graph.
struct Restoration {
  enum class Part { variable, table_keys, table_values };

  std::string node;
  Part part = Part::variable;
  RestoredTensor source{};
  /// On the way, the value is given the variable's type or shape.
  bool is_cast = false;
  bool is_reshaped = false;
  bool may_change_shape = false;
  /// Unless empty, the value is not from the checkpoint but computed by this node, and `source` is not set.
  std::string computed_by{};
  /// Unless empty, how two savers disagree about the value.
  std::string dispute{};
};

struct RestorePlan {
  std::string restore_op;
  std::vector<Restoration> restorations;
  /// All that the op reads, whether or not it goes anywhere.
  std::vector<RestoredTensor> reads;
  /// For each of `OtherSavedState::resources`, the first node that writes it: "'insert'
  /// (LookupTableInsertV2)".
  std::map<std::string, std::string> other_writers;
  /// Whether it has one of the older ops, which read only V1 checkpoints.
  bool needs_v1_format = false;
};

/// Whether a node of a restore op changes state, other than by a `Restoration`.
bool is_other_writer(const Graph& graph, NodeId id);

/// Which key goes to which variable. Names do not tell: only the restore op does.
RestorePlan plan_restore(const Model& model, NodeId restore_op);

}  // namespace graft
