#include "engine/graph/signatures.h"

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/graph/searches.h"

namespace graft {

std::string default_signature(const Model& model) {
  if (model.signatures.size() == 1) return model.signatures.begin()->first;
  return model.signatures.contains(default_signature_name) ? default_signature_name : "";
}

const Signature& signature_named(const Model& model, const std::string& name) {
  const auto found = model.signatures.find(name);
  if (found != model.signatures.end()) return found->second;
  throw Error(fmt::format("the model has no signature '{}'", name), signature_choices(model));
}

std::string signature_choices(const Model& model) {
  if (model.signatures.empty()) return "it has no signatures at all; name its outputs with --outputs";
  return "choose one with --signature: its signatures are " + join(keys_of(model.signatures), ", ");
}

std::vector<KeyedTensor> keyed_tensors(const SignatureTensors& tensors) {
  std::vector<KeyedTensor> keyed;
  for (const auto& [key, entry] : tensors) {
    if (!entry.tensor.empty()) keyed.push_back({key, std::nullopt, entry.tensor});
    for (size_t i = 0; i < entry.components.size(); ++i) keyed.push_back({key, i, entry.components[i]});
  }
  return keyed;
}

std::string key_label(const std::string& key, std::optional<size_t> component, char separator) {
  return component ? fmt::format("{}{}{}", key, separator, *component) : key;
}

bool spells_label(std::string_view name, std::string_view label) {
  const size_t last = label.find_last_not_of("0123456789");
  if (last == std::string_view::npos || last + 1 == label.size() || label[last] != '/') return name == label;
  return name == label || name == std::string(label).replace(last, 1, ".");
}

std::optional<std::string> tensor_of_key(const SignatureTensors& tensors, const std::string& name) {
  const auto whole = tensors.find(name);
  if (whole != tensors.end() && !whole->second.tensor.empty()) return whole->second.tensor;
  for (const KeyedTensor& keyed : keyed_tensors(tensors)) {
    if (keyed.component && spells_label(name, key_label(keyed.key, keyed.component))) return keyed.tensor;
  }
  return std::nullopt;
}

std::vector<NodeId> nodes_of(const Graph& graph, const SignatureTensors& tensors) {
  return find_nodes_of(graph, mapped(keyed_tensors(tensors), &KeyedTensor::tensor));
}

}  // namespace graft
