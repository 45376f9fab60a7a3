#include "engine/verify/model_matching.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/base/error_context.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/graph/searches.h"
#include "engine/graph/signatures.h"
#include "engine/ops/traits.h"

namespace graft {
namespace {

using NamePairs = std::vector<std::pair<std::string, std::string>>;

NamePairs name_pairs(const std::vector<std::string>& written) {
  NamePairs pairs;
  for (const std::string& text : written) {
    const size_t equals = text.find('=');
    pairs.emplace_back(text.substr(0, equals), equals == std::string::npos ? text : text.substr(equals + 1));
  }
  return pairs;
}

bool has_signatures(const Model& model) { return !model.signatures.empty(); }

/// The names that the same tensor may have in another model. `result` is what graft would call it, which is
/// not the label when that name is taken.
std::vector<std::string> spellings_of(const Counterpart& end) {
  const std::string& own = end.result.starts_with(legal_node_name(end.label)) ? end.result : end.label;
  return {own, end.label, legal_node_name(end.label), end.result, end.reference};
}

bool is_signature_input(const Model& model, NodeId id) {
  return std::ranges::any_of(model.signatures, [&](const auto& named) {
    return std::ranges::count(nodes_of(model.graph, named.second.inputs), id) > 0;
  });
}

/// Where the other model has a Placeholder and this one computes a tensor of that name, it was cut there.
void add_implied_cuts(const Model& model, const Model& other, FreezeOptions& options) {
  for (const NodeId id : other.graph.nodes()) {
    const std::string& name = other.graph.name(id);
    const std::optional<NodeId> own = model.graph.find(name);
    if (!other.graph.node(id).is("Placeholder") || !own || model.graph.node(*own).op->has(Trait::placeholder))
      continue;
    // A SavedModel also has Placeholders for the paths of its assets and its checkpoint.
    if (other.kind != Model::Kind::graph_def && !is_signature_input(other, id)) continue;
    const bool is_key = std::ranges::any_of(
        model.signatures, [&](const auto& named) { return named.second.inputs.contains(name); });
    if (!is_key && std::ranges::count(options.inputs, name, &Cut::tensor) == 0)
      options.inputs.push_back({name});
  }
}

/// A GraphDef does not say which of its nodes are initializers. One with consumers only shares the name.
void adopt_initializers_of(const Model& other, const Model& model, FreezeOptions& options) {
  if (model.kind != Model::Kind::graph_def) return;
  for (const std::string& name : other.boundary.initializers) {
    const std::optional<NodeId> id = find_node_of(model.graph, name);
    if (id && !model.graph.has_consumers(*id)) options.initializers.push_back(name);
  }
}

FreezeOptions options_for(const Model& model, const Model& other, bool is_a,
                          const CompareModelsOptions& match) {
  FreezeOptions options{.freeze_variables = false, .for_saved_model = true, .keep_reference = false};
  if (has_signatures(model) || !has_signatures(other)) options.signature = match.signature;
  if (options.signature.empty() && !has_signatures(other)) options.signature = default_signature(model);
  for (const auto& [in_a, in_b] : name_pairs(match.outputs)) options.outputs.push_back(is_a ? in_a : in_b);
  for (const auto& [in_a, in_b] : name_pairs(match.inputs)) options.inputs.push_back({is_a ? in_a : in_b});
  add_implied_cuts(model, other, options);
  for (const std::string& name : match.initializers) {
    if (find_node_of(model.graph, name) || !find_node_of(other.graph, name))
      options.initializers.push_back(name);
  }
  adopt_initializers_of(other, model, options);
  return options;
}

Frozen prepared(Model model, const FreezeOptions& options, std::string_view which) {
  Journal journal(Journal::Detail::counts);
  return in_context(which, [&] { return freeze(std::move(model), options, journal); });
}

/// The nodes of a bare graph that stand for the entry point's outputs, by label.
NamePairs find_outputs(const EntryPoint& entry, const Model& bare, std::vector<std::string>& notes) {
  NamePairs found;
  for (const Counterpart& output : entry.outputs) {
    const std::vector<std::string> spellings = spellings_of(output);
    const auto name = std::ranges::find_if(
        spellings, [&](const std::string& each) { return find_node_of(bare.graph, each).has_value(); });
    if (name != spellings.end()) found.emplace_back(output.label, *name);
  }
  if (!found.empty() || entry.signature.empty()) return found;
  // TensorFlow's own converter numbers the outputs in the order of their keys.
  for (size_t i = 0; i < entry.outputs.size(); ++i) {
    found.emplace_back(entry.outputs[i].label, i == 0 ? "Identity" : fmt::format("Identity_{}", i));
    if (!find_node_of(bare.graph, found.back().second)) return {};
  }
  notes.emplace_back(
      "took Identity, Identity_1 and so on for the signature's outputs, in the order of their keys");
  return found;
}

std::string labels_of(const std::vector<Counterpart>& ends) {
  return list_some(mapped(ends, &Counterpart::label));
}

struct Pairing {
  std::vector<Counterpart> pairs;
  std::vector<Counterpart> only_in_a;
  std::vector<Counterpart> only_in_b;
};

Pairing pair_ends(const std::vector<Counterpart>& in_a, const std::vector<Counterpart>& in_b,
                  const NamePairs& stated, std::vector<std::string>& notes) {
  const auto is_named = [](const Counterpart& end, const std::string& name) {
    return std::ranges::any_of(spellings_of(end), [&](const std::string& own) {
      return spells_label(name, own) || own + ":0" == name;
    });
  };
  const std::function<bool(const Counterpart&, const Counterpart&)> tests[] = {
      [&](const Counterpart& a, const Counterpart& b) {
        return std::ranges::any_of(
            stated, [&](const auto& pair) { return is_named(a, pair.first) && is_named(b, pair.second); });
      },
      [](const Counterpart& a, const Counterpart& b) { return a.label == b.label; },
      [&](const Counterpart& a, const Counterpart& b) {
        return is_named(a, b.label) || is_named(b, a.label);
      }};
  Pairing pairing{{}, in_a, in_b};
  const auto take = [&](const auto& belongs) {
    std::erase_if(pairing.only_in_a, [&](const Counterpart& a) {
      const auto b =
          std::ranges::find_if(pairing.only_in_b, [&](const Counterpart& each) { return belongs(a, each); });
      if (b == pairing.only_in_b.end()) return false;
      pairing.pairs.push_back({a.result, b->result, a.label});
      pairing.only_in_b.erase(b);
      return true;
    });
  };
  for (const auto& test : tests) take(test);
  if (in_a.size() == 1 && in_b.size() == 1 && pairing.pairs.empty()) {
    notes.push_back(fmt::format("took '{}' in B for '{}' in A", in_b[0].label, in_a[0].label));
    take([](const Counterpart&, const Counterpart&) { return true; });
  }
  return pairing;
}

bool has_default(const Model& model, const Counterpart& input) {
  return model.graph.node(model.graph.tensor_named(input.result).node).is("PlaceholderWithDefault");
}

void pair_entry(const EntryPoint& a, const EntryPoint& b, const NamePairs& outputs, const NamePairs& inputs,
                MatchedModels& matched) {
  const Pairing results = pair_ends(a.outputs, b.outputs, outputs, matched.notes);
  if (results.pairs.empty()) {
    throw Error(fmt::format("the models have no output in common: A has {}, and B has {}",
                            labels_of(a.outputs), labels_of(b.outputs)),
                "pair them with --outputs NAME_IN_A=NAME_IN_B");
  }
  if (!results.only_in_a.empty())
    matched.gaps.push_back(labels_of(results.only_in_a) + " not checked: not in B");
  if (!results.only_in_b.empty())
    matched.gaps.push_back(labels_of(results.only_in_b) + " not checked: not in A");
  Pairing feeds = pair_ends(a.inputs, b.inputs, inputs, matched.notes);
  std::erase_if(feeds.only_in_b, [&](const Counterpart& input) { return has_default(matched.b, input); });
  if (!feeds.only_in_b.empty()) {
    throw Error(fmt::format("B takes inputs that A lacks: {}", labels_of(feeds.only_in_b)),
                "pair them, or cut A there, with --inputs NAME_IN_A=NAME_IN_B");
  }
  for (const Counterpart& input : feeds.only_in_a) {
    if (has_default(matched.a, input)) {
      matched.notes.push_back(
          fmt::format("left '{}' at its default, since B has no such input", input.label));
    } else {
      feeds.pairs.push_back({input.result, "", input.label});
    }
  }
  matched.entry_points.push_back({a.signature, feeds.pairs, results.pairs});
}

void pair_entries(const Frozen& a, const Frozen& b, const NamePairs& outputs, const NamePairs& inputs,
                  MatchedModels& matched) {
  if (a.entry_points.size() == 1 && b.entry_points.size() == 1) {
    return pair_entry(a.entry_points[0], b.entry_points[0], outputs, inputs, matched);
  }
  for (const EntryPoint& entry : a.entry_points) {
    const auto other = std::ranges::find(b.entry_points, entry.signature, &EntryPoint::signature);
    if (other != b.entry_points.end()) {
      pair_entry(entry, *other, outputs, inputs, matched);
    } else {
      matched.gaps.push_back(fmt::format("signature {} not checked: not in B", entry.signature));
    }
  }
  for (const EntryPoint& entry : b.entry_points) {
    if (std::ranges::count(a.entry_points, entry.signature, &EntryPoint::signature) > 0 ||
        entry.signature.empty())
      continue;
    matched.gaps.push_back(fmt::format("signature {} not checked: not in A", entry.signature));
  }
  if (matched.entry_points.empty())
    throw Error("the models have no signature in common", "choose one with --signature");
}

/// A GraphDef made from a SavedModel names that model's asset files by their paths, and has none of its own.
void share_assets(const Model& owner, Model& graph) {
  if (graph.kind != Model::Kind::graph_def || owner.kind == Model::Kind::graph_def) return;
  for (const Asset& asset : owner.assets) {
    graph.assets.push_back({"", asset.filename, std::filesystem::absolute(asset.path).lexically_normal()});
  }
}

/// The name in the model as loaded of what is now the input or output `tensor`.
std::string name_as_loaded(const Frozen& frozen, const std::string& tensor) {
  for (const EntryPoint& entry : frozen.entry_points) {
    for (const std::vector<Counterpart>* ends : {&entry.inputs, &entry.outputs}) {
      const auto end = std::ranges::find(*ends, tensor, &Counterpart::result);
      if (end != ends->end()) return end->reference;
    }
  }
  return tensor;
}

UsedFeeds described_as_loaded(std::vector<EntryPoint> entries, const Frozen& a, const Frozen& b) {
  for (EntryPoint& entry : entries) {
    for (std::vector<Counterpart>* ends : {&entry.inputs, &entry.outputs}) {
      for (Counterpart& end : *ends)
        end = {name_as_loaded(a, end.reference), name_as_loaded(b, end.result), end.label};
    }
  }
  return {std::move(entries), a.setup, b.setup.initializers};
}

}  // namespace

MatchedModels match_models(Model a, Model b, const CompareModelsOptions& options) {
  FreezeOptions of_a = options_for(a, b, true, options);
  FreezeOptions of_b = options_for(b, a, false, options);
  // The side that says what its outputs are goes first, and a bare graph is searched for them.
  const bool a_leads = has_signatures(a) || !has_signatures(b);
  Model& follower = a_leads ? b : a;
  FreezeOptions& following = a_leads ? of_b : of_a;
  Frozen first = prepared(std::move(a_leads ? a : b), a_leads ? of_a : of_b, a_leads ? "A" : "B");
  std::vector<std::string> notes;
  NamePairs outputs = name_pairs(options.outputs);
  if (outputs.empty() && !has_signatures(follower)) {
    for (const auto& [label, name] : find_outputs(first.entry_points[0], follower, notes)) {
      following.outputs.push_back(name);
      outputs.emplace_back(a_leads ? label : name, a_leads ? name : label);
    }
  }
  adopt_initializers_of(first.model, follower, following);
  Frozen second = prepared(std::move(follower), following, a_leads ? "B" : "A");
  Frozen& frozen_a = a_leads ? first : second;
  Frozen& frozen_b = a_leads ? second : first;
  MatchedModels matched{
      .a = std::move(frozen_a.model), .b = std::move(frozen_b.model), .notes = std::move(notes)};
  pair_entries(frozen_a, frozen_b, outputs, name_pairs(options.inputs), matched);
  matched.as_loaded = described_as_loaded(matched.entry_points, frozen_a, frozen_b);
  share_assets(matched.a, matched.b);
  share_assets(matched.b, matched.a);
  return matched;
}

}  // namespace graft
