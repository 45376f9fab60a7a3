#pragma once

#include <memory>
#include <unordered_map>
#include <unordered_set>

#include "engine/rewrite/firing/draft.h"

namespace graft {

/// Copies out both sides of a firing, so that it can be shown and checked by itself.
class EvidenceRecorder {
 public:
  /// Before the rule's statements run.
  explicit EvidenceRecorder(Draft& draft);

  /// After the statements, and before the targets are swapped.
  void record_before();
  /// After the swap, and before unused nodes are collected.
  std::shared_ptr<const Evidence> record_after();

 private:
  void note_opened_by(std::span<const Term> terms);
  /// The rule may rely on what these compute, as it does on the nodes of its pattern.
  void take_inside(std::span<const NodeId> opened);
  /// Whether the node belongs inside an excerpt, and is no input to it.
  bool is_inside(Port port);
  Excerpt excerpt(std::vector<Port> results, const std::vector<NodeId>& shown, bool as_remembered);
  void note_input(Port port);

  Draft& draft_;
  std::shared_ptr<Evidence> evidence_;
  std::vector<NodeId> roots_;
  std::unordered_set<NodeId> inside_;
  std::unordered_set<Port> inputs_;
  /// For each result, its target and its port there.
  std::vector<std::pair<size_t, int>> replaced_;
  std::unordered_map<Port, size_t> batches_;
  bool reads_facts_;
  bool reads_batches_;
};

}  // namespace graft
