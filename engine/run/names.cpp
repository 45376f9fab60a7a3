#include "engine/run/names.h"

#include <algorithm>

#include "engine/analysis/ends.h"
#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/freeze/steps/inlining.h"

namespace graft {
namespace {

/// Results are stored under these, so `run` keeps its own spelling of a component.
std::string label_of(const KeyedTensor& keyed) { return key_label(keyed.key, keyed.component, '.'); }

std::vector<std::string> labels_of(const SignatureTensors& tensors) {
  std::vector<std::string> labels =
      mapped(keyed_tensors(tensors), [](const auto& keyed) { return label_of(keyed); });
  std::ranges::sort(labels);
  return labels;
}

}  // namespace

std::string node_in(std::string_view name) {
  return parse_tensor_name(name.starts_with('^') ? name.substr(1) : name).node;
}

RunNames::RunNames(Model& model, const std::string& signature) : model_(model) {
  const std::string name = signature.empty() ? default_signature(model) : signature;
  if (!signature.empty() || model.signatures.contains(name)) signature_ = signature_named(model, name);
}

std::string RunNames::resolve(const std::string& name, SignatureTensors Signature::* side) {
  const SignatureTensors none;
  const SignatureTensors& keys = signature_ ? *signature_.*side : none;
  const std::string node = node_in(name);
  const bool may_be_key = name == node + ":0" && !model_.graph.find(node);
  for (const std::string& key : {name, may_be_key ? node : name}) {
    if (const auto tensor = tensor_of_key(keys, key)) return *tensor;
  }
  if (!model_.graph.find(node) && !is_inlined_) {
    Journal unread(Journal::Detail::counts);
    inline_calls(model_, [](const std::string& /*call*/) { return true; }, unread);
    is_inlined_ = true;
  }
  if (!model_.graph.find(node)) {
    std::vector<std::string> known = labels_of(keys);
    const std::string listed = known.empty() ? "" : "the signature has " + list_some(known);
    for (const NodeId id : model_.graph.nodes()) known.push_back(model_.graph.name(id));
    const std::string nearest = did_you_mean(node, known, 3);
    throw Error(fmt::format("the model has no tensor '{}'", name), nearest.empty() ? listed : nearest);
  }
  return name;
}

std::vector<std::string> RunNames::default_outputs() const {
  if (signature_) return labels_of(signature_->outputs);
  if (!model_.signatures.empty())
    throw Error("the model has no default signature", signature_choices(model_));
  std::vector<std::string> names;
  for (const NodeId id : inference_sinks(model_)) {
    const Node& node = model_.graph.node(id);
    if (node.is("Placeholder")) continue;
    const int count = node.op->flow == Flow::merge ? 1 : output_count(node).value_or(1);
    for (int port = 0; port < count; ++port) names.push_back(model_.graph.name({id, port}));
  }
  if (names.empty()) throw Error("the graph has no obvious outputs", "name them with --fetch");
  return names;
}

std::map<std::string, std::string> RunNames::input_labels() const {
  std::map<std::string, std::string> labels;
  if (!signature_) return labels;
  for (const KeyedTensor& input : keyed_tensors(signature_->inputs))
    labels.emplace(node_in(input.tensor), label_of(input));
  return labels;
}

}  // namespace graft
