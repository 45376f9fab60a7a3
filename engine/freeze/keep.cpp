#include <algorithm>

#include "engine/analysis/ends.h"
#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/freeze/flag_pattern.h"
#include "engine/freeze/state.h"
#include "engine/graph/searches.h"
#include "engine/graph/traversal.h"

namespace graft {
namespace {

std::vector<std::shared_ptr<const RE2>> compile_keep_patterns(const FreezeOptions& options) {
  return mapped(options.keep, [](const std::string& text) { return flag_pattern("--keep", text); });
}

/// Such a name is given later, and stays anyway.
bool matches_signature_key(const Freezing& work, const RE2& pattern) {
  const auto matches = [&](const Endpoint& endpoint) {
    return RE2::PartialMatch(label_of(endpoint), pattern);
  };
  return std::ranges::any_of(work.entries, [&](const Entry& entry) {
    return std::ranges::any_of(entry.inputs, matches) || std::ranges::any_of(entry.outputs, matches);
  });
}

}  // namespace

std::function<bool(const std::string&)> keep_matcher(const FreezeOptions& options) {
  return [patterns = compile_keep_patterns(options)](const std::string& name) {
    return std::ranges::any_of(patterns,
                               [&](const auto& pattern) { return RE2::PartialMatch(name, *pattern); });
  };
}

void choose_kept_nodes(Freezing& work) {
  if (work.options.keep.empty()) return;
  const Graph& graph = work.model.graph;
  std::vector<NodeId> roots = forward_sinks(work.model);
  for (const NodeId id : all_roots(work)) roots.push_back(id);
  const std::vector<bool> infers = ancestors(graph, roots);
  std::vector<bool> kept(graph.id_limit());
  for (const auto& pattern : compile_keep_patterns(work.options)) {
    const std::vector<NodeId> matches =
        nodes_where(graph, [&](NodeId id) { return RE2::PartialMatch(graph.name(id), *pattern); });
    if (matches.empty() && !matches_signature_key(work, *pattern)) {
      throw Error(fmt::format("--keep '{}' matches no node", pattern->pattern()),
                  did_you_mean(pattern->pattern(), node_names(graph), 3));
    }
    // A layer's name is also in those of its gradients, its optimizer slots and its initializer.
    const bool some_infer = std::ranges::any_of(matches, [&](NodeId id) { return infers[id]; });
    for (const NodeId id : matches) kept[id] = kept[id] || infers[id] || !some_infer;
  }
  for (const NodeId id : graph.nodes()) {
    if (kept[id]) work.model.boundary.kept.push_back(graph.name(id));
  }
}

}  // namespace graft
