#include <algorithm>
#include <cctype>
#include <unordered_map>
#include <unordered_set>

#include "engine/base/error_context.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/freeze/signature_edits.h"
#include "engine/freeze/steps/step.h"
#include "engine/graph/calls.h"
#include "engine/graph/name_references.h"

namespace graft {
namespace {

/// Old name to new name.
using Renames = std::unordered_map<std::string, std::string>;

/// After nodes were renamed, in the same step.
void follow_renames(Freezing& work, const Renames& renames) {
  if (renames.empty()) return;
  const NewName new_name = [&](const std::string& name) {
    const auto found = renames.find(name);
    return std::optional(found == renames.end() ? name : found->second);
  };
  follow_colocations(work.model.graph, new_name);
  follow_references(work.model, new_name);
  for (Entry& entry : work.entries) {
    for (Endpoint& input : entry.inputs) input.tensor = follow_tensor(input.tensor, new_name);
    for (Endpoint& output : entry.outputs) output.tensor = follow_tensor(output.tensor, new_name);
  }
}

/// Whether `name` is `wanted_N`.
bool is_substitute(std::string_view name, const std::string& wanted) {
  if (!name.starts_with(wanted + "_") || name.size() == wanted.size() + 1) return false;
  return std::ranges::all_of(name.substr(wanted.size() + 1),
                             [](unsigned char c) { return std::isdigit(c) != 0; });
}

/// Renames the inputs, and gives each output an Identity, which the rules may merge with its producer.
class SignatureNamer {
 public:
  explicit SignatureNamer(Freezing& work) : work_(work), graph_(work.model.graph) {
    for (const std::string& name : work.model.boundary.kept) settled_.insert(work.node_of(name));
    for (Entry& entry : work.entries) {
      for (Endpoint& input : entry.inputs) add_claim(entry, input, true);
      for (Endpoint& output : entry.outputs) add_claim(entry, output, false);
    }
  }

  void run() {
    // A name may become free as its node takes another; substitutes come last, so that they steal none.
    for (bool progress = true; progress;) {
      progress = false;
      for (Claim& claim : claims_) progress = (!claim.granted && grant_exactly(claim)) || progress;
    }
    for (Claim& claim : claims_) {
      if (!claim.granted) grant_substitute(claim);
    }
    follow_renames(work_, renames_);
    for (const Claim& claim : claims_) {
      claim.endpoint->tensor = graph_.name(claim.port);
      report(claim);
    }
    if (substitutes_.empty()) return;
    work_.notes.push_back("signatures keep their keys, but these nodes are named otherwise: " +
                          list_some(substitutes_, 4));
  }

 private:
  struct Claim {
    const Entry* entry;
    Endpoint* endpoint;
    bool is_input;
    Port port;
    std::string wanted;
    bool granted = false;
  };

  void add_claim(const Entry& entry, Endpoint& endpoint, bool is_input) {
    const Port port{work_.node_of(endpoint.tensor), parse_tensor_name(endpoint.tensor).port};
    if (endpoint.key.empty()) settled_.insert(port.node);
    if (endpoint.key.empty() || output_count(graph_.node(port.node)) == 0) return;
    claims_.push_back({&entry, &endpoint, is_input, port, legal_node_name(label_of(endpoint))});
    // So is a key that was made from a tensor's name, such as "split:1".
    claims_.back().granted = endpoint.tensor == claims_.back().wanted || endpoint.tensor == endpoint.key;
    if (claims_.back().granted) settled_.insert(port.node);
  }

  bool grant_exactly(Claim& claim) {
    if (!graph_.find(claim.wanted)) return give(claim, claim.wanted);
    const auto shared = identities_.find({claim.port, claim.wanted});
    if (!claim.is_input && shared != identities_.end()) claim.port = {shared->second};
    return claim.granted = graph_.name(claim.port) == claim.wanted;
  }

  void grant_substitute(Claim& claim) {
    if (grant_exactly(claim)) return;
    if (is_substitute(graph_.name(claim.port), claim.wanted)) {
      settled_.insert(claim.port.node);
      return;
    }
    give(claim,
         free_name(claim.wanted, [&](const std::string& name) { return graph_.find(name).has_value(); }));
  }

  bool give(Claim& claim, const std::string& name) {
    const NodeId id = claim.port.node;
    if (claim.is_input) {
      if (output_count(graph_.node(id)) == 1 && settled_.insert(id).second) {
        renames_[graph_.name(id)] = name;
        graph_.rename(id, name);
      }
    } else if (const DType dtype = dtype_of_output(claim); dtype != DType::invalid) {
      const Port source = settled_.contains(id) ? claim.port : past_inlined_call(graph_, claim.port);
      const NodeId identity = graph_.add(make_identity(name, dtype), {source});
      identities_[{claim.port, claim.wanted}] = identity;
      claim.port = {identity};
    }
    return claim.granted = true;
  }

  DType dtype_of_output(const Claim& claim) const {
    const DType dtype = graph_.dtype(claim.port);
    if (dtype != DType::invalid || claim.endpoint->component) return dtype;
    return work_.model.signatures.at(claim.entry->signature).outputs.at(claim.endpoint->key).dtype;
  }

  void report(const Claim& claim) {
    const std::string label = label_of(*claim.endpoint);
    if (claim.endpoint->tensor == label) return;
    const std::string signature =
        work_.entries.size() > 1 ? fmt::format(" of '{}'", claim.entry->signature) : "";
    if (work_.options.for_saved_model) {
      substitutes_.push_back(fmt::format("'{}'{} is '{}'", label, signature, claim.endpoint->tensor));
      return;
    }
    const char* cause = label != claim.wanted       ? "its key is not a legal node name"
                        : graph_.find(claim.wanted) ? "its own name is taken"
                                                    : "that node has to keep its name";
    work_.notes.push_back(fmt::format("the {} '{}'{} is named '{}', because {}",
                                      claim.is_input ? "input" : "output", label, signature,
                                      claim.endpoint->tensor, cause));
  }

  Freezing& work_;
  Graph& graph_;
  std::vector<Claim> claims_;
  /// The nodes whose names are final.
  std::unordered_set<NodeId> settled_;
  std::map<std::pair<Port, std::string>, NodeId> identities_;
  Renames renames_;
  std::vector<std::string> substitutes_;
};

Renames checked_renames(const Freezing& work) {
  const Graph& graph = work.model.graph;
  Renames renames;
  std::unordered_set<std::string> new_names;
  for (const auto& [from, to] : work.options.renames) {
    const std::string what = fmt::format("cannot rename '{}' to '{}'", from, to);
    const TensorName source = parse_tensor_name(from);
    in_context(what, [&] { graph.node_named(source.port == 0 ? source.node : from); });
    if (!is_legal_node_name(to))
      throw Error(what + ": that is not a legal node name",
                  fmt::format("'{}' would be", legal_node_name(to)));
    if (!renames.emplace(source.node, to).second) fail("{}: it is renamed twice", what);
    if (!new_names.insert(to).second) fail("{}: another node is given that name", what);
  }
  for (const auto& [from, to] : work.options.renames) {
    if (graph.find(to) && !renames.contains(to))
      fail("cannot rename '{}' to '{}': that name is taken", from, to);
  }
  return renames;
}

}  // namespace

Port past_inlined_call(const Graph& graph, Port port) {
  if (!graph.node(port.node).is("IdentityN")) return port;
  const Port result = graph.input(port.node, port.index);
  return graph.name(result.node).starts_with("Func/" + graph.name(port.node) + "/output/") ? result : port;
}

void name_after_signatures(Freezing& work) {
  const std::vector<const Endpoint*> edited = settle_keys(work);
  if (work.entries.front().signature.empty()) return;
  Step step(work.journal, StepKind::name, work.model.graph);
  SignatureNamer(work).run();
  step.commit();
  if (edited.empty()) return;
  std::vector<std::string> nodes =
      mapped(edited, [](const Endpoint* endpoint) { return parse_tensor_name(endpoint->tensor).node; });
  sort_and_deduplicate(nodes);
  work.journal.record({.rewriter = rewriter_of(StepKind::signature), .changed = std::move(nodes)});
}

void rename_as_asked(Freezing& work) {
  const Renames renames = checked_renames(work);
  Graph& graph = work.model.graph;
  Step step(work.journal, StepKind::rename, graph);
  // By way of names that no node can have, so that two nodes may swap theirs.
  std::vector<std::pair<NodeId, std::string>> moves;
  for (const auto& [from, to] : renames) {
    if (from == to) continue;
    moves.emplace_back(graph.node_named(from), to);
    graph.rename(moves.back().first, " " + from);
  }
  for (auto& [id, to] : moves) graph.rename(id, std::move(to));
  follow_renames(work, renames);
  step.commit();
}

}  // namespace graft
