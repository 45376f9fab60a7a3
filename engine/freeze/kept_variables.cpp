#include "engine/freeze/kept_variables.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/freeze/flag_pattern.h"
#include "engine/freeze/value_targets.h"
#include "engine/io/checkpoint/partitions.h"

namespace graft {
namespace {

/// Also as it was before `--rename`, and for a part that of the whole.
std::vector<std::string> searched_names(const Node& variable, const Partitions& partitions,
                                        const FreezeOptions& options) {
  std::vector<std::string> names = variable_names(variable);
  if (const std::optional<std::string> whole = partitions.whole_name(variable.name)) names.push_back(*whole);
  for (const auto& [from, to] : options.renames) {
    if (to != variable.name) continue;
    const std::string former = parse_tensor_name(from).node;
    names.insert(names.end(), {former, former.substr(0, former.rfind("/part_"))});
  }
  return names;
}

[[noreturn]] void fail_on_idle_pattern(const Graph& graph, const std::string& pattern) {
  std::vector<std::string> names =
      mapped(variable_nodes_of(graph), [&](NodeId id) { return graph.name(id); });
  std::ranges::sort(names);
  // A pattern is most often one word of the names.
  std::vector<std::string> words;
  for (std::string name : names) {
    std::ranges::replace(name, '_', '/');
    std::ranges::move(split(name, '/'), std::back_inserter(words));
  }
  // Such as the number of a part, which is near to any short pattern.
  std::erase_if(words, [](const std::string& word) { return word.size() < 2; });
  sort_and_deduplicate(words);
  std::string letters = pattern.ends_with(":0") ? pattern.substr(0, pattern.size() - 2) : pattern;
  std::erase_if(letters, [](char c) { return std::string_view("^$.*+\\()").find(c) != std::string::npos; });
  std::string hint = did_you_mean(letters, names, 3);
  if (hint.empty()) hint = did_you_mean(letters, words);
  if (hint.empty()) hint = names.empty() ? "they need none at all" : "they need " + list_some(names);
  throw Error(fmt::format("--keep-variables '{}' matches no variable that the outputs need", pattern), hint);
}

}  // namespace

KeptVariables::KeptVariables(const Model& model, const FreezeOptions& options) {
  if (options.keep_variables.empty()) return;
  const Partitions partitions(model);
  for (const std::string& text : options.keep_variables) {
    const auto pattern = flag_pattern("--keep-variables", text);
    const auto matches = [&](const std::string& name) { return RE2::PartialMatch(name, *pattern); };
    std::vector<NodeId> by_name;
    std::vector<NodeId> by_other;
    for (const NodeId id : variable_nodes_of(model.graph)) {
      const Node& node = model.graph.node(id);
      if (std::ranges::any_of(searched_names(node, partitions, options), matches)) by_name.push_back(id);
      if (std::ranges::any_of(variable_keys(model, node), matches) || matches(node.name + ":0"))
        by_other.push_back(id);
    }
    const std::vector<NodeId>& found = by_name.empty() ? by_other : by_name;
    if (found.empty()) idle_patterns_.push_back(text);
    nodes_.insert(found.begin(), found.end());
  }
}

bool KeptVariables::has_any(std::span<const NodeId> nodes) const {
  return std::ranges::any_of(nodes, [&](NodeId id) { return nodes_.contains(id); });
}

void check_kept_variables(Freezing& work) {
  if (work.options.keep_variables.empty()) return;
  if (!work.options.freeze_variables) {
    throw Error("--keep-variables and --no-freeze exclude each other",
                "--no-freeze keeps all variables, and --keep-variables freezes those that it does not match");
  }
  const Graph& graph = work.model.graph;
  const KeptVariables kept(work.model, work.options);
  if (!kept.idle_patterns().empty()) fail_on_idle_pattern(graph, kept.idle_patterns().front());
  std::vector<std::string> names = mapped(kept.nodes(), [&](NodeId id) { return graph.name(id); });
  std::ranges::sort(names);
  for (const std::string& name : names) {
    if (work.options.for_saved_model || !work.model.variables.contains(name)) continue;
    throw Error(fmt::format("with --keep-variables, a GraphDef would lose the value of '{}'", name),
                "write a SavedModel, which carries variables with their values: -o DIRECTORY");
  }
  work.notes.push_back(
      fmt::format("--keep-variables keeps {}: {}", counted(std::ssize(names), "variable"), list_some(names)));
}

}  // namespace graft
