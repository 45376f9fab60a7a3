#include "engine/freeze/freezer.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/freeze/state.h"
#include "engine/freeze/steps/prune.h"
#include "engine/graph/resources.h"
#include "engine/graph/searches.h"
#include "engine/graph/signatures.h"
#include "engine/ops/traits.h"

namespace graft {
namespace {

bool has_more_to_freeze(const Model& model) {
  if (model.boundary.outputs.empty()) return false;
  const auto is_variable = [&](NodeId id) { return model.graph.node(id).op->has(Trait::variable); };
  return !model.boundary.initializers.empty() || std::ranges::any_of(model.graph.nodes(), is_variable);
}

bool is_input_read(const Model& model, const std::string& input) {
  const std::optional<NodeId> id = find_node_of(model.graph, input);
  return !id || model.graph.has_consumers(*id);
}

/// The nodes that callers need for more than feeding them a whole input.
std::vector<NodeId> nodes_with_other_roles(const Model& model) {
  std::vector<std::string> names = model.boundary.outputs;
  names.insert(names.end(), model.boundary.kept.begin(), model.boundary.kept.end());
  for (const auto& [name, signature] : model.signatures) {
    for (const KeyedTensor& input : keyed_tensors(signature.inputs)) {
      if (input.component) names.push_back(input.tensor);
    }
  }
  std::vector<NodeId> ids = find_nodes_of(model.graph, names);
  sort_and_deduplicate(ids);
  return ids;
}

/// Those of the inputs that could go without a change to anything else.
std::vector<std::string> unread_among(const Model& model, std::vector<std::string> inputs) {
  std::erase_if(inputs, [&](const std::string& input) { return is_input_read(model, input); });
  if (inputs.empty()) return {};
  const std::vector<NodeId> needed = nodes_with_other_roles(model);
  std::erase_if(inputs, [&](const std::string& input) {
    const NodeId id = *find_node_of(model.graph, input);
    return std::ranges::binary_search(needed, id) || !model.graph.node(id).op->has(Trait::placeholder);
  });
  return inputs;
}

void remove_inputs(Model& model, const std::vector<std::string>& inputs, Journal& journal) {
  const std::vector<NodeId> ids = find_nodes_of(model.graph, inputs);
  const auto goes = [&](const std::string& tensor) {
    return !tensor.empty() && std::ranges::count(ids, find_node_of(model.graph, tensor)) > 0;
  };
  std::erase_if(model.boundary.inputs, goes);
  for (auto& [name, signature] : model.signatures)
    std::erase_if(signature.inputs, [&](const auto& entry) { return goes(entry.second.tensor); });
  prune_to_pinned_nodes(model, journal);
}

}  // namespace

Frozen Freezer::start(Model loaded, Journal& journal) {
  Freezing work{loaded, options_, journal};
  work.rules_follow = true;
  work.shows_updates = shows_updates_;
  Frozen frozen = run_freezing_steps(work);
  dropped_writers_ = std::move(work.dropped_writers);
  // Those that were asked for may have been renamed or merged.
  if (!options_.initializers.empty()) options_.initializers = frozen.model.boundary.initializers;
  std::ranges::copy_if(frozen.model.boundary.inputs, std::back_inserter(inputs_read_at_start_),
                       [&](const std::string& input) { return is_input_read(frozen.model, input); });
  return frozen;
}

Freezing Freezer::resume(Model& model, Journal& journal) {
  const auto as_endpoint = [](const std::string& tensor) { return Endpoint{tensor, tensor}; };
  Freezing work{model, options_, journal};
  work.entries.push_back({.inputs = mapped(model.boundary.inputs, as_endpoint),
                          .outputs = mapped(model.boundary.outputs, as_endpoint)});
  work.dropped_writers = dropped_writers_;
  return work;
}

bool Freezer::go_on(Model& model, Journal& journal) {
  if (!has_more_to_freeze(model)) return false;
  Freezing work = resume(model, journal);
  work.rules_follow = true;
  const size_t nodes = model.graph.size();
  // A rule may have inlined a function that declares a variable again.
  share_saved_values(model);
  prune_function_bodies(model, journal);
  prune_graph(model, all_roots(work), journal);
  const int64_t firings_when_pruned = journal.firing_count();
  freeze_state(work);
  std::ranges::move(work.notes, std::back_inserter(notes_));
  if (journal.firing_count() == firings_when_pruned && model.graph.size() == nodes) return false;
  prune_graph(model, all_roots(work), journal);
  drop_stale_references(model, journal);
  return true;
}

std::vector<std::string> Freezer::conclude(Model& model, Journal& journal) {
  Freezing work = resume(model, journal);
  work.notes = std::move(notes_);
  freeze_variables(work);
  note_initializers(work);
  return std::move(work.notes);
}

std::vector<std::string> Freezer::settle_unread_inputs(Model& model, Journal& journal) const {
  if (options_.bindings.empty()) {
    const std::vector<std::string> unread = unread_among(model, inputs_read_at_start_);
    if (unread.empty()) return {};
    return {
        fmt::format("no longer read, but still an input, so that feeding it is no error: {}; --bind "
                    "removes an input",
                    list_some(unread))};
  }
  std::vector<std::string> removed;
  // One input's default may be all that reads another.
  for (std::vector<std::string> unread; !(unread = unread_among(model, model.boundary.inputs)).empty();) {
    remove_inputs(model, unread, journal);
    removed.insert(removed.end(), unread.begin(), unread.end());
  }
  if (removed.empty()) return {};
  return {fmt::format("no longer an input, because nothing reads it: {}", list_some(removed))};
}

}  // namespace graft
