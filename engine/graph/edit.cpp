#include <algorithm>

#include "engine/base/vectors.h"
#include "engine/graph/graph.h"

namespace graft {

void Graph::log(Step step) {
  if (editing_) steps_.push_back(std::move(step));
}

void Graph::undo(const Step& step) {
  switch (step.kind) {
    case Step::Kind::set_node: set_node(step.id, step.node); break;
    case Step::Kind::resize_inputs: resize_inputs(step.id, step.slot); break;
    case Step::Kind::set_input: set_input(step.id, step.slot, step.source); break;
    case Step::Kind::add_control: remove_control(step.source.node, step.id); break;
    case Step::Kind::remove_control: add_control(step.source.node, step.id); break;
  }
}

Graph::Edit::Edit(Graph& graph) : graph_(graph) { graph_.editing_ = true; }

Graph::Edit::~Edit() {
  graph_.editing_ = false;
  for (; !graph_.steps_.empty(); graph_.steps_.pop_back()) graph_.undo(graph_.steps_.back());
}

Changes Graph::Edit::commit() {
  Changes changes;
  std::vector<Changes::Former> formers;
  for (Step& step : graph_.steps_) {
    if (step.kind == Step::Kind::set_node) {
      formers.push_back({step.id, std::move(step.node)});
      continue;
    }
    if (graph_.contains(step.id)) changes.rewired.push_back(step.id);
    const bool released = step.kind != Step::Kind::add_control && graph_.contains(step.source.node);
    if (released) changes.relieved.push_back(step.source.node);
  }
  graph_.steps_.clear();
  graph_.editing_ = false;

  // The first step on a node holds what it was before the edit.
  if (formers.size() > 1) std::ranges::stable_sort(formers, {}, &Changes::Former::id);
  formers.erase(std::ranges::unique(formers, {}, &Changes::Former::id).begin(), formers.end());
  sort_and_deduplicate(changes.rewired);
  sort_and_deduplicate(changes.relieved);
  std::erase_if(changes.rewired,
                [&](NodeId id) { return std::ranges::binary_search(formers, id, {}, &Changes::Former::id); });
  for (Changes::Former& former : formers) {
    if (former.node) {
      (graph_.contains(former.id) ? changes.updated : changes.removed).push_back(std::move(former));
    } else if (graph_.contains(former.id)) {
      changes.added.push_back(former.id);
    }
  }
  return changes;
}

}  // namespace graft
