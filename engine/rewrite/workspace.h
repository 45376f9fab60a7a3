#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "engine/analysis/prerequisites.h"
#include "engine/analysis/shapes.h"
#include "engine/rewrite/duplicates.h"
#include "engine/rewrite/topological_index.h"

namespace graft {

class BatchSizes;
class InputSources;
class ModelShapes;
class RecordedShapes;

/// One graph under rewriting, the main one or a function's body, with what is known about it. Each analysis
/// is made when it is first needed.
class Workspace {
 public:
  /// What the model's users may do with a node, by its name.
  struct Pin {
    bool is_fed = false;
    /// The outputs that they may fetch or feed.
    std::vector<int> ports;
  };

  /// What the workspaces of one model have in common. The sets are found when first needed.
  struct Shared {
    std::optional<std::set<std::string>> compiled;
    std::optional<std::set<std::string>> differentiated;
    /// By how many bytes the firings so far have made the model's constants grow.
    int64_t constant_growth = 0;
    std::shared_ptr<InputSources> sources{};
    std::shared_ptr<ModelShapes> shapes{};
  };

  Workspace(Model& model, Effects& effects, Function* function = nullptr,
            std::shared_ptr<Shared> shared = std::make_shared<Shared>());
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;

  Model& model() { return model_; }
  Graph& graph() { return graph_; }
  /// Empty for the main graph.
  std::string function_name() const { return function_ != nullptr ? function_->name : ""; }

  /// Null for a node that rules may remove or rename.
  const Pin* pin(NodeId id) const;
  bool is_fed(NodeId id) const;
  /// A function's argument, result or control sink, which no pattern matches.
  bool is_interface(NodeId id) const { return function_ != nullptr && function_->is_interface(id); }
  Effect effect(NodeId id) { return effects_.of(graph_, id); }
  bool is_pure(NodeId id) { return !is_interface(id) && effects_.is_pure(graph_, id); }
  bool is_overwritten(NodeId id) { return effects_.is_overwritten(graph_, id); }
  /// Whether XLA runs this node of the graph.
  bool is_compiled(const Node& node);
  /// Whether the model computes the gradient of this function.
  bool is_differentiated();
  int64_t& constant_growth() { return shared_->constant_growth; }

  /// Looks through a few Identities, but none that may be fed.
  Port behind_identities(Port port) const;
  /// The Const behind a tensor, looking through Identities. A node that may be fed is no constant.
  std::optional<NodeId> constant_node(Port port) const;
  const Constant* constant(Port port) const;

  TopologicalIndex& positions();
  Prerequisites& prerequisites();
  ShapeInference& shapes();
  ModelShapes& model_shapes();
  RecordedShapes& recorded_shapes();
  BatchSizes& batch_sizes();
  Duplicates& duplicates();
  /// Its name in release 0.1.
  Duplicates& twins() { return duplicates(); }
  /// The sorted names of the model's inputs on which the node depends.
  std::vector<std::string> sources_of(NodeId id);
  /// The nodes whose `_class` attribute may name this one.
  std::vector<NodeId>& colocated_with(const std::string& name);
  bool has_colocation();

  /// Drops all analyses, which rewrites may have left more cautious than need be. Gives the nodes in
  /// topological order.
  std::vector<NodeId> start_afresh();
  void prepare_for_edit();
  /// The part of that which an edit needs if it only inlines a call.
  void prepare_for_inlining();
  /// After every edit.
  void note(const Changes& changes);
  /// After that, if it inlined a call.
  void note_inlining(const Changes& changes);
  /// Or if it changed what the graph computes, and perhaps what was known of its shapes and values.
  void note_new_meaning(bool changes_facts);
  void forget_shape(NodeId id);
  void forget_shapes();
  void forget_batch_sizes() { batch_sizes_.reset(); }
  void forget_sources() { shared_->sources.reset(); }
  void forget_structure();
  /// For new effects or control flow, which do not endanger the other matches of the same rule.
  void forget_prerequisites_after_pass() { prerequisites_are_stale_ = true; }
  /// For new shapes, which would otherwise be followed to the outputs after each firing.
  void restate_signatures_after_pass() { signatures_are_stale_ = true; }
  void end_pass();

  /// Sums up the `rename` actions so far, so that renames that undo each other cancel.
  uint64_t rename_digest = 0;

 private:
  void pin_names();
  void index_colocation(NodeId id);
  void forget_order();

  Model& model_;
  Effects& effects_;
  Function* function_;
  Graph& graph_;
  std::shared_ptr<Shared> shared_;
  std::unordered_map<std::string, Pin> pins_;
  std::optional<TopologicalIndex> positions_;
  std::optional<Prerequisites> prerequisites_;
  std::shared_ptr<RecordedShapes> recorded_shapes_;
  std::shared_ptr<BatchSizes> batch_sizes_;
  std::optional<Duplicates> duplicates_;
  std::optional<std::unordered_map<std::string, std::vector<NodeId>>> colocation_;
  bool prerequisites_are_stale_ = false;
  bool signatures_are_stale_ = false;
};

}  // namespace graft
