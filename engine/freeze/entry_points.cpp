#include <algorithm>
#include <unordered_set>

#include "engine/analysis/ends.h"
#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/freeze/state.h"
#include "engine/freeze/stated_values.h"
#include "engine/graph/searches.h"
#include "engine/graph/signatures.h"
#include "engine/graph/traversal.h"
#include "engine/ops/traits.h"

namespace graft {
namespace {

std::string canonical(const std::string& tensor) { return to_string(parse_tensor_name(tensor)); }

/// The default one comes first.
std::vector<std::string> chosen_signatures(const Model& model, const FreezeOptions& options) {
  if (!options.signature.empty()) {
    signature_named(model, options.signature);
    return {options.signature};
  }
  const std::string first = default_signature(model);
  if (options.for_saved_model && options.inputs.empty() && options.outputs.empty()) {
    std::vector<std::string> names;
    for (const auto& [name, signature] : model.signatures)
      names.insert(name == first ? names.begin() : names.end(), name);
    return names;
  }
  if (model.signatures.contains(first)) return {first};
  if (model.signatures.empty() || !options.outputs.empty()) return {};
  throw Error("the model has several signatures, and none is 'serving_default'", signature_choices(model));
}

std::vector<Endpoint> endpoints_of(const SignatureTensors& tensors) {
  std::vector<Endpoint> endpoints;
  for (const auto& [key, component, tensor] : keyed_tensors(tensors))
    endpoints.push_back({canonical(tensor), canonical(tensor), key, component});
  return endpoints;
}

/// A name is first a key of the signature, as in the result, and only then a tensor of the graph.
std::vector<Endpoint> chosen_outputs(const std::vector<std::string>& names,
                                     const std::vector<Endpoint>& declared) {
  std::vector<Endpoint> outputs;
  std::unordered_set<std::string> seen;
  for (const std::string& given : names) {
    const std::string name = canonical(given);
    if (!seen.insert(name).second) continue;
    const size_t before = outputs.size();
    for (const Endpoint& output : declared) {
      if (output.key == name || output.key == given) outputs.push_back(output);
    }
    if (outputs.size() > before) continue;
    // One component is no sparse tensor, so it leaves its key behind.
    const auto part = std::ranges::find_if(declared, [&](const Endpoint& output) {
      return output.component && spells_label(name, label_of(output));
    });
    const std::string& tensor = part != declared.end() ? part->tensor : name;
    outputs.push_back({tensor, tensor});
  }
  return outputs;
}

void add_cut(std::vector<Endpoint>& inputs, const Cut& cut) {
  const std::string name = canonical(cut.tensor);
  auto input = std::ranges::find_if(inputs, [&](const Endpoint& t) { return label_of(t) == name; });
  if (input == inputs.end()) input = std::ranges::find(inputs, name, &Endpoint::tensor);
  if (input == inputs.end())
    input = std::ranges::find_if(
        inputs, [&](const Endpoint& t) { return t.component && spells_label(name, label_of(t)); });
  if (input == inputs.end()) input = inputs.insert(inputs.end(), {name, name});
  if (input->cut) fail("the input '{}' is given twice", cut.tensor);
  input->cut = cut;
}

std::vector<Endpoint> sink_outputs(Freezing& work) {
  const Graph& graph = work.model.graph;
  const std::vector<std::string> names =
      mapped(inference_sinks(work.model), [&](NodeId id) { return graph.name(id); });
  if (names.empty()) {
    throw Error("the model does not say what its outputs are, and none can be told from its graph",
                "name them with --outputs");
  }
  if (!work.model.variables.empty()) {
    work.notes.push_back(
        fmt::format("took {} for the outputs; name others with --outputs", list_some(names)));
  }
  return mapped(names, [](const std::string& name) { return Endpoint{name, name}; });
}

void check_name(const Freezing& work, const std::string& name, std::string_view role) {
  const Graph& graph = work.model.graph;
  const TensorName tensor = parse_tensor_name(name);
  if (const std::optional<NodeId> id = graph.find(tensor.node)) {
    if (tensor.port > 0 || role == "input") graph.tensor_named(name);
    if (role == "output" && graph.node(*id).is("VarHandleOp")) {
      throw Error(fmt::format("the output '{}' is a variable's handle, which cannot be fetched", name),
                  "name a node that reads it");
    }
    return;
  }
  std::vector<std::string> known = node_names(graph);
  for (const auto& [key, signature] : work.model.signatures) {
    for (const auto& [input, unused] : signature.inputs) known.push_back(input);
    for (const auto& [output, unused] : signature.outputs) known.push_back(output);
  }
  throw Error(fmt::format("unknown {}: no node is named '{}'", role, tensor.node),
              did_you_mean(tensor.node, known, 3));
}

}  // namespace

void choose_entries(Freezing& work) {
  Model& model = work.model;
  const FreezeOptions& options = work.options;
  std::map<std::string, Signature> chosen;
  for (const std::string& name : chosen_signatures(model, options)) {
    const Signature& signature = chosen[name] = model.signatures.at(name);
    work.entries.push_back({name, endpoints_of(signature.inputs), endpoints_of(signature.outputs)});
  }
  model.signatures = std::move(chosen);
  if (work.entries.empty()) work.entries.emplace_back();

  Entry& entry = work.entries.front();
  if (!options.outputs.empty()) {
    entry.outputs = chosen_outputs(options.outputs, entry.outputs);
  } else if (entry.signature.empty()) {
    entry.outputs = sink_outputs(work);
  }
  for (const Cut& cut : options.inputs) add_cut(entry.inputs, cut);

  model.boundary = {.inputs = {}, .outputs = {}, .initializers = model.boundary.initializers, .kept = {}};
  std::vector<std::string>& initializers = model.boundary.initializers;
  for (std::string& name : initializers) name = parse_tensor_name(name).node;
  for (const std::string& given : options.initializers) {
    const std::string name = parse_tensor_name(given).node;
    if (std::ranges::count(initializers, name) == 0) initializers.push_back(name);
    // An initializer is a sink too, but no output.
    if (options.outputs.empty() && entry.signature.empty() && entry.outputs.size() > 1)
      std::erase_if(entry.outputs, [&](const Endpoint& output) { return output.tensor == name; });
  }
}

std::vector<std::string> mentioned_nodes(const Freezing& work) {
  std::vector<std::string> names = work.model.boundary.initializers;
  for (const Entry& entry : work.entries) {
    for (const Endpoint& input : entry.inputs) names.push_back(parse_tensor_name(input.tensor).node);
    for (const Endpoint& output : entry.outputs) names.push_back(parse_tensor_name(output.tensor).node);
  }
  std::ranges::move(stated_nodes(work), std::back_inserter(names));
  return names;
}

void check_names(const Freezing& work) {
  for (const Entry& entry : work.entries) {
    for (const Endpoint& input : entry.inputs) check_name(work, input.tensor, "input");
    for (const Endpoint& output : entry.outputs) check_name(work, output.tensor, "output");
  }
  for (const std::string& name : work.model.boundary.initializers) check_name(work, name, "initializer");
}

void settle_inputs(Freezing& work) {
  Entry& entry = work.entries.front();
  if (!entry.signature.empty() && work.options.inputs.empty() && work.options.outputs.empty()) return;
  const Graph& graph = work.model.graph;
  std::vector<bool> unlisted = ancestors(graph, serving_roots(work));
  std::erase_if(entry.inputs, [&](const Endpoint& input) {
    return !input.cut && !input.component && !unlisted[work.node_of(input.tensor)];
  });
  for (const Endpoint& input : entry.inputs) {
    if (input.cut && !unlisted[work.node_of(input.tensor)])
      work.notes.push_back(
          fmt::format("no output depends on the input '{}'; check --inputs and --outputs", label_of(input)));
  }
  for (const Endpoint& input : entry.inputs) unlisted[work.node_of(input.tensor)] = false;
  for (const NodeId id : find_nodes_of(graph, mapped(work.model.assets, &Asset::tensor)))
    unlisted[id] = false;
  for (NodeId id = 0; id < unlisted.size(); ++id) {
    if (unlisted[id] && graph.node(id).op->has(Trait::placeholder))
      entry.inputs.push_back({graph.name(id), graph.name(id)});
  }
}

}  // namespace graft
