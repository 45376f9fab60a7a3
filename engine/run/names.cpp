#include "engine/run/names.h"

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/freeze/state.h"
#include "engine/freeze/steps/inlining.h"

namespace graft {
namespace {

std::string signature_choices(const Model& model) {
  std::vector<std::string> names;
  names.reserve(model.signatures.size());
  for (const auto& [name, signature] : model.signatures) names.push_back(name);
  return names.empty() ? "it has none" : "choose with --signature: " + join(names, ", ");
}

const Signature* signature_to_run(const Model& model, const std::string& name) {
  if (name.empty() && model.signatures.size() == 1) return &model.signatures.begin()->second;
  const auto found = model.signatures.find(name.empty() ? "serving_default" : name);
  if (found != model.signatures.end()) return &found->second;
  if (name.empty()) return nullptr;
  throw Error(fmt::format("the model has no signature '{}'", name), signature_choices(model));
}

std::map<std::string, std::string> tensors_by_key(const std::map<std::string, SignatureTensor>& entries) {
  std::map<std::string, std::string> tensors;
  for (const auto& [key, entry] : entries) {
    if (!entry.tensor.empty()) tensors[key] = entry.tensor;
    for (size_t i = 0; i < entry.components.size(); ++i)
      tensors[fmt::format("{}.{}", key, i)] = entry.components[i];
  }
  return tensors;
}

}  // namespace

std::string node_in(std::string_view name) {
  return parse_tensor_name(name.starts_with('^') ? name.substr(1) : name).node;
}

RunNames::RunNames(Model& model, const std::string& signature) : model_(model) {
  const Signature* chosen = signature_to_run(model, signature);
  if (chosen == nullptr) return;
  has_signature_ = true;
  inputs_ = tensors_by_key(chosen->inputs);
  outputs_ = tensors_by_key(chosen->outputs);
}

std::string RunNames::resolve(const std::string& name, const Keys& keys) {
  const auto keyed = keys.find(name);
  if (keyed != keys.end()) return keyed->second;
  const std::string node = node_in(name);
  if (name == node + ":0" && keys.contains(node) && !model_.graph.find(node)) return keys.at(node);
  if (!model_.graph.find(node) && !is_inlined_) {
    Journal unread(Journal::Detail::counts);
    inline_calls(model_, [](const std::string& /*call*/) { return true; }, unread);
    is_inlined_ = true;
  }
  if (!model_.graph.find(node)) {
    std::vector<std::string> known;
    for (const auto& [key, tensor] : keys) known.push_back(key);
    const std::string listed = known.empty() ? "" : "the signature has " + list_some(known);
    for (const NodeId id : model_.graph.nodes()) known.push_back(model_.graph.name(id));
    const std::string nearest = did_you_mean(node, known, 3);
    throw Error(fmt::format("the model has no tensor '{}'", name), nearest.empty() ? listed : nearest);
  }
  return name;
}

std::vector<std::string> RunNames::default_outputs() const {
  std::vector<std::string> names;
  for (const auto& [key, tensor] : outputs_) names.push_back(key);
  if (has_signature_) return names;
  if (!model_.signatures.empty())
    throw Error("the model has no default signature", signature_choices(model_));
  for (const NodeId id : inference_sinks(model_)) {
    const Node& node = model_.graph.node(id);
    if (node.is("Placeholder")) continue;
    const int count = node.op->flow == Flow::merge ? 1 : output_count(node).value_or(1);
    for (int port = 0; port < count; ++port) names.push_back(model_.graph.name({id, port}));
  }
  if (names.empty()) throw Error("the graph has no obvious outputs", "name them with --fetch");
  return names;
}

std::string RunNames::label_of_input(const std::string& node) const {
  for (const auto& [key, tensor] : inputs_) {
    if (parse_tensor_name(tensor).node == node) return key;
  }
  return node;
}

}  // namespace graft
