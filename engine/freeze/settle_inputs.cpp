#include <algorithm>
#include <set>

#include "engine/analysis/value_flow.h"
#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/freeze/signature_edits.h"
#include "engine/graph/searches.h"
#include "engine/graph/traversal.h"
#include "engine/ops/traits.h"

namespace graft {
namespace {

/// The placeholders that run, but are neither among the entry's inputs nor the paths of assets.
std::vector<NodeId> unlisted_placeholders(const Freezing& work, const Entry& entry, std::vector<bool> runs) {
  const Graph& graph = work.model.graph;
  for (const NodeId id : work.nodes_of(entry.inputs)) runs[id] = false;
  for (const NodeId id : find_nodes_of(graph, mapped(work.model.assets, &Asset::tensor))) runs[id] = false;
  return nodes_where(graph,
                     [&](NodeId id) { return runs[id] && graph.node(id).op->has(Trait::placeholder); });
}

/// A sparse or composite tensor stays whole if any part of it is needed.
void drop_unread_inputs(const Freezing& work, Entry& entry, const std::vector<bool>& is_read) {
  const auto stays = [&](const Endpoint& input) { return input.cut || is_read[work.node_of(input.tensor)]; };
  std::set<std::string> keys;
  for (const Endpoint& input : entry.inputs) {
    if (input.component && stays(input)) keys.insert(input.key);
  }
  std::erase_if(entry.inputs,
                [&](const Endpoint& input) { return !stays(input) && !keys.contains(input.key); });
}

/// For an entry whose inputs follow from its outputs.
void infer_inputs(Freezing& work, Entry& entry) {
  const Graph& graph = work.model.graph;
  const bool is_wanted = work.options.signatures.contains(entry.signature);
  std::vector<Endpoint> roots = entry.outputs;
  if (!is_wanted) {
    for (const std::string& name : work.model.boundary.kept) roots.push_back({name, name});
  }
  const std::vector<bool> runs = nodes_run(work, entry.inputs, roots);
  drop_unread_inputs(work, entry, runs);
  // A default that is computed from the chosen inputs lies within the model. Any other, such as that of
  // `keep_prob`, is a setting that callers go on feeding.
  std::vector<bool> is_inner(graph.id_limit());
  if (!work.options.inputs.empty()) is_inner = value_descendants(graph, work.nodes_of(entry.inputs));
  std::vector<std::string> defaults;
  for (const NodeId id : unlisted_placeholders(work, entry, runs)) {
    const std::string& name = graph.name(id);
    if (!graph.node(id).is("PlaceholderWithDefault") || (!is_wanted && !is_inner[id])) {
      entry.inputs.push_back({name, name});
    } else if (!is_wanted && std::ranges::count(work.model.boundary.kept, name) == 0) {
      defaults.push_back(name);
    }
  }
  if (defaults.empty()) return;
  work.notes.push_back(fmt::format(
      "--inputs leaves out {}, so rules may put the default in its place; to go on feeding it, give --keep",
      list_some(defaults)));
}

std::vector<NodeId> missing_inputs(const Freezing& work, const Entry& entry, const Endpoint& output) {
  std::vector<NodeId> missing = unlisted_placeholders(work, entry, nodes_run(work, entry.inputs, {output}));
  std::erase_if(missing, [&](NodeId id) { return work.model.graph.node(id).is("PlaceholderWithDefault"); });
  return missing;
}

/// What a signature's callers send is not for an added output to change.
void check_inputs_suffice(const Freezing& work, const Entry& entry) {
  const Graph& graph = work.model.graph;
  const auto wanted = work.options.signatures.find(entry.signature);
  const bool lists_inputs = wanted != work.options.signatures.end() && !wanted->second.inputs.empty();
  for (const Endpoint& output : entry.outputs) {
    if (!lists_inputs && !has_given_key(work, entry, output, false)) continue;
    const std::vector<NodeId> missing = missing_inputs(work, entry, output);
    if (missing.empty()) continue;
    std::string hint = lists_inputs
                           ? "add what is missing to its 'inputs', or give it a value with --bind"
                           : "choose a tensor that this signature computes, or define one with --signatures";
    // A function's results wait for all its effects, such as an Assert on another input.
    const std::string source = graph.name(forwarded_source(graph, graph.tensor_named(output.tensor)));
    if (missing_inputs(work, entry, {source, source}).empty())
      hint = fmt::format("it only waits for that; name '{}', which has the same value", source);
    throw Error(
        fmt::format("the output '{}' of the signature '{}' needs {}, which its inputs lack", label_of(output),
                    entry.signature, list_some(mapped(missing, [&](NodeId id) { return graph.name(id); }))),
        hint);
  }
}

void note_unread_inputs(Freezing& work, const Entry& entry) {
  std::vector<Endpoint> roots = entry.outputs;
  for (const std::string& name : work.model.boundary.kept) roots.push_back({name, name});
  std::optional<std::vector<bool>> runs;
  for (const Endpoint& input : entry.inputs) {
    if (!input.cut && (input.component || !has_given_key(work, entry, input, true))) continue;
    if (!runs) runs = nodes_run(work, entry.inputs, roots);
    if ((*runs)[work.node_of(input.tensor)]) continue;
    work.notes.push_back(fmt::format(
        "no output depends on the input '{}'; check {}", label_of(input),
        input.cut ? "--inputs and --outputs" : fmt::format("the signature '{}'", entry.signature)));
  }
}

}  // namespace

std::vector<bool> nodes_run(const Freezing& work, const std::vector<Endpoint>& inputs,
                            const std::vector<Endpoint>& roots) {
  const Graph& graph = work.model.graph;
  const auto port_of = [&](const Endpoint& endpoint) {
    return Port{work.node_of(endpoint.tensor), parse_tensor_name(endpoint.tensor).port};
  };
  std::set<Port> fed;
  for (const Endpoint& input : inputs) fed.insert(port_of(input));
  std::vector<bool> reached(graph.id_limit());
  std::vector<bool> computed(graph.id_limit());
  std::vector<Port> pending = mapped(roots, port_of);
  while (!pending.empty()) {
    const Port port = pending.back();
    pending.pop_back();
    reached[port.node] = true;
    if (fed.contains(port) || computed[port.node]) continue;
    computed[port.node] = true;
    pending.insert(pending.end(), graph.inputs(port.node).begin(), graph.inputs(port.node).end());
    // Feeding a tensor does not spare a node that another waits for, unless it is a placeholder.
    for (const NodeId control : graph.control_inputs(port.node))
      pending.push_back({control, graph.node(control).op->has(Trait::placeholder) ? 0 : -1});
  }
  return reached;
}

void settle_inputs(Freezing& work) {
  const FreezeOptions& options = work.options;
  for (Entry& entry : work.entries) {
    const auto wanted = options.signatures.find(entry.signature);
    const bool omits_inputs = wanted != options.signatures.end() && wanted->second.inputs.empty() &&
                              !wanted->second.outputs.empty();
    if (entry.signature.empty() || !options.inputs.empty() || !options.outputs.empty() || omits_inputs) {
      infer_inputs(work, entry);
    } else {
      check_inputs_suffice(work, entry);
    }
    note_unread_inputs(work, entry);
  }
}

}  // namespace graft
