#include <algorithm>

#include "engine/analysis/ends.h"
#include "engine/analysis/nesting.h"
#include "engine/analysis/value_flow.h"
#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/freeze/signature_edits.h"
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
    if (first.empty() && !model.signatures.empty() && !options.added_outputs.empty())
      throw Error("--add-output needs a default signature, and the model has none", signature_choices(model));
    std::vector<std::string> names;
    for (const auto& [name, signature] : model.signatures)
      names.insert(name == first ? names.begin() : names.end(), name);
    return names;
  }
  if (model.signatures.contains(first)) return {first};
  if (model.signatures.empty() || !options.outputs.empty()) return {};
  throw Error("the model has several signatures, and none is 'serving_default'", signature_choices(model));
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

void note_input_pipelines(Freezing& work, const std::vector<NodeId>& outputs) {
  const Graph& graph = work.model.graph;
  const std::vector<bool> needed = ancestors(graph, outputs);
  for (const NodeId id : graph.nodes()) {
    const Node& node = graph.node(id);
    if (needed[id] && brings_data(node) && !node.op->has(Trait::placeholder))
      work.notes.push_back(fmt::format(
          "the outputs take their data from '{}'; to feed it yourself, cut with --inputs", node.name));
  }
}

std::vector<Endpoint> sink_outputs(Freezing& work) {
  const Graph& graph = work.model.graph;
  const std::vector<NodeId> sinks = inference_sinks(work.model);
  const auto name_of = [&](NodeId id) { return graph.name(id); };
  const std::vector<std::string> names = mapped(sinks, name_of);
  if (names.empty()) {
    throw Error("the model does not say what its outputs are, and none can be told from its graph",
                "name them with --outputs");
  }
  if (const std::vector<NodeId> likely = likely_outputs(work.model); likely != sinks) {
    work.notes.push_back(fmt::format("took {} for the outputs, but you may want {}; choose with --outputs",
                                     list_some(names), list_some(mapped(likely, name_of))));
  } else if (!work.model.variables.empty() || sinks != forward_sinks(work.model)) {
    work.notes.push_back(
        fmt::format("took {} for the outputs; name others with --outputs", list_some(names)));
  }
  if (work.options.inputs.empty() && !work.model.variables.empty()) note_input_pipelines(work, sinks);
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
  std::erase(known, tensor.node);
  sort_and_deduplicate(known);
  throw Error(fmt::format("unknown {}: no node is named '{}'", role, tensor.node),
              did_you_mean(tensor.node, known, 3));
}

/// The model's own signatures are taken as they are.
void check_given_outputs(const Freezing& work, const Entry& entry) {
  const Graph& graph = work.model.graph;
  std::optional<Nesting> nesting;
  for (const Endpoint& output : entry.outputs) {
    if (!has_given_key(work, entry, output, false)) continue;
    if (!nesting) nesting.emplace(graph);
    const NodeId id = work.node_of(output.tensor);
    const std::string what = fmt::format("the output '{}' cannot be '{}'", output.key, output.tensor);
    if (output_count(graph.node(id)) == 0)
      throw Error(what + ": that node gives no tensor", "keep it with --keep");
    if (nesting->in_loop(id))
      throw Error(what + ": it lies inside a loop, where nothing can be fetched",
                  "name a result of the loop");
  }
}

}  // namespace

void choose_entries(Freezing& work) {
  Model& model = work.model;
  const FreezeOptions& options = work.options;
  define_signatures(work);
  std::map<std::string, Signature> chosen;
  for (const std::string& name : chosen_signatures(model, options)) {
    const Signature& signature = chosen[name] = model.signatures.at(name);
    work.entries.push_back({name, endpoints_of(signature.inputs), endpoints_of(signature.outputs)});
  }
  model.signatures = std::move(chosen);
  if (work.entries.empty()) work.entries.emplace_back();

  Entry& entry = work.entries.front();
  if (options.outputs.empty() && entry.signature.empty()) entry.outputs = sink_outputs(work);
  choose_outputs(work);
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
    check_given_outputs(work, entry);
  }
  for (const std::string& name : work.model.boundary.initializers) check_name(work, name, "initializer");
}

}  // namespace graft
