#include <algorithm>
#include <set>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/freeze/signature_edits.h"
#include "engine/graph/searches.h"
#include "engine/graph/traversal.h"

namespace graft {
namespace {

/// Reads one wanted signature in the terms of the model as it was loaded.
class SignatureDefiner {
 public:
  SignatureDefiner(const Model& model, const std::string& name) : model_(model), name_(name) {
    const auto base =
        model.signatures.find(model.signatures.contains(name) ? name : default_signature(model));
    if (base != model.signatures.end()) base_ = base->second;
  }

  Signature defined(const WantedSignature& wanted) const {
    if (name_.empty() || name_.starts_with("__saved_model_")) fail("a signature cannot be named '{}'", name_);
    const bool exists = model_.signatures.contains(name_);
    if (wanted.outputs.empty() && !exists) {
      const std::string nearest = did_you_mean(name_, keys_of(model_.signatures));
      throw Error(
          fmt::format("the signature '{}' has no outputs, and the model has none of that name", name_),
          nearest.empty() ? "give it 'outputs: {KEY: TENSOR}'" : nearest);
    }
    Signature signature = base_;
    if (!exists) signature.method = predict_method;
    if (!wanted.method.empty()) signature.method = wanted.method;
    if (!wanted.outputs.empty()) signature.outputs = tensors_for(wanted.outputs, false);
    if (!wanted.inputs.empty()) signature.inputs = tensors_for(wanted.inputs, true);
    // They hold the defaults of inputs, by key.
    if (!wanted.inputs.empty() || !exists) signature.carried_fields.clear();
    check_fed_once(signature.inputs);
    return signature;
  }

 private:
  SignatureTensors tensors_for(const std::map<std::string, std::string>& names, bool are_inputs) const {
    SignatureTensors tensors;
    for (const auto& [key, name] : names) {
      if (key.empty() || name.empty()) fail("the signature '{}' has an empty key or tensor", name_);
      tensors[key] = tensor_for(side_with(name, are_inputs), name);
    }
    return tensors;
  }

  static const SignatureTensors* side_in(const Signature& signature, const std::string& key, bool is_input) {
    for (const bool inputs : {is_input, !is_input}) {
      const SignatureTensors& side = inputs ? signature.inputs : signature.outputs;
      if (side.contains(key) || tensor_of_key(side, key)) return &side;
    }
    return nullptr;
  }

  /// The keys of the signature that this one stands for come before nodes, and those of the others after.
  const SignatureTensors& side_with(const std::string& key, bool is_input) const {
    const SignatureTensors* found = side_in(base_, key, is_input);
    if (found != nullptr || find_node_of(model_.graph, key)) return found != nullptr ? *found : base_.inputs;
    for (const auto& [name, signature] : model_.signatures) {
      const SignatureTensors* side = side_in(signature, key, is_input);
      if (side == nullptr) continue;
      const auto is_same = [](const SignatureTensor& a, const SignatureTensor& b) {
        return a.tensor == b.tensor && a.components == b.components;
      };
      if (found != nullptr && !is_same(tensor_for(*found, key), tensor_for(*side, key))) {
        throw Error(
            fmt::format("in the signature '{}', '{}' could be a key of several of the model's", name_, key),
            "name its tensor, as 'graft inspect' shows it");
      }
      found = side;
    }
    if (found == nullptr) check_is_no_misspelt_key(key);
    return found != nullptr ? *found : base_.inputs;
  }

  /// Later, when the nodes inside calls are known too, the model's keys are gone.
  void check_is_no_misspelt_key(const std::string& name) const {
    if (name.find('/') != std::string::npos) return;
    std::vector<std::string> keys;
    for (const auto& [unused, signature] : model_.signatures) {
      for (const auto* side : {&signature.inputs, &signature.outputs})
        std::ranges::move(keys_of(*side), std::back_inserter(keys));
    }
    sort_and_deduplicate(keys);
    const std::string nearest = did_you_mean(name, keys, 3);
    if (!nearest.empty())
      throw Error(fmt::format("in the signature '{}', no key or node is named '{}'", name_, name), nearest);
  }

  void check_fed_once(const SignatureTensors& inputs) const {
    std::set<std::string> seen;
    for (const Endpoint& input : endpoints_of(inputs)) {
      if (!seen.insert(input.tensor).second)
        fail("the signature '{}' has '{}' among its inputs twice", name_, input.tensor);
    }
  }

  const Model& model_;
  const std::string& name_;
  /// The model's signature of this name, or else its default one.
  Signature base_;
};

void check_one_is_chosen(const FreezeOptions& options) {
  if (options.signatures.size() < 2 || !options.signature.empty()) return;
  const std::string names = list_some(keys_of(options.signatures));
  if (!options.for_saved_model) {
    throw Error(fmt::format("a GraphDef cannot hold several signatures: {}", names),
                "write a SavedModel with -o DIRECTORY, or choose one with --signature");
  }
  if (!options.inputs.empty() || !options.outputs.empty()) {
    throw Error(fmt::format("--inputs and --outputs leave one signature, but several are defined: {}", names),
                "choose one with --signature, or leave those flags out");
  }
}

/// Before the reference is taken, so that both models are fed and fetched at the same place.
void move_endpoint(const Graph& graph, Endpoint& endpoint, Port port, SignatureTensors& declared) {
  endpoint.reference = endpoint.tensor = graph.name(port);
  const auto entry = declared.find(endpoint.key);
  if (entry == declared.end()) return;
  (endpoint.component ? entry->second.components[*endpoint.component] : entry->second.tensor) =
      fmt::format("{}:{}", graph.name(port.node), port.index);
}

/// An output of the model is often a copy of the tensor that later layers read.
void feed_where_it_is_read(Freezing& work, Entry& entry) {
  const Graph& graph = work.model.graph;
  const std::vector<bool> needed = ancestors(graph, work.nodes_of(entry.outputs));
  for (Endpoint& input : entry.inputs) {
    const Port read = forwarded_source(graph, graph.tensor_named(input.tensor), [&](NodeId id) {
      return !needed[id] && graph.node(id).op->forwards_inputs;
    });
    if (needed[read.node])
      move_endpoint(graph, input, read, work.model.signatures.at(entry.signature).inputs);
  }
}

}  // namespace

void define_signatures(Freezing& work) {
  if (work.options.signatures.empty()) return;
  check_one_is_chosen(work.options);
  std::map<std::string, Signature> defined;
  for (const auto& [name, wanted] : work.options.signatures)
    defined[name] = SignatureDefiner(work.model, name).defined(wanted);
  work.model.signatures = std::move(defined);
}

bool regroups_tensors(const FreezeOptions& options) {
  return std::ranges::any_of(options.signatures, [](const auto& named) {
    return !named.second.inputs.empty() || !named.second.outputs.empty();
  });
}

void separate_signatures(Freezing& work) {
  if (!regroups_tensors(work.options)) return;
  const Graph& graph = work.model.graph;
  for (Entry& entry : work.entries) {
    for (Endpoint& output : entry.outputs) {
      const Port port{work.node_of(output.tensor), parse_tensor_name(output.tensor).port};
      const Port source = past_inlined_call(graph, port);
      work.setup.asked_outputs[graph.name(source)] = output.reference;
      move_endpoint(graph, output, source, work.model.signatures.at(entry.signature).outputs);
    }
  }
  untie_reads(work);
  for (Entry& entry : work.entries) feed_where_it_is_read(work, entry);
}

}  // namespace graft
