#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/graph/model.h"

// Which signature is meant, and which tensor a key stands for.

namespace graft {

constexpr const char* default_signature_name = "serving_default";
/// The method of the signatures that graft makes.
constexpr const char* predict_method = "tensorflow/serving/predict";

/// `serving_default`, or else the only one. Empty if there is neither.
std::string default_signature(const Model& model);
/// Fails, listing those that there are.
const Signature& signature_named(const Model& model, const std::string& name);
/// For the hint of an error.
std::string signature_choices(const Model& model);

/// One tensor of a signature. A sparse or composite tensor has one for each of its components.
struct KeyedTensor {
  std::string key;
  std::optional<size_t> component;
  std::string tensor;
};
using SignatureTensors = std::map<std::string, SignatureTensor>;
std::vector<KeyedTensor> keyed_tensors(const SignatureTensors& tensors);

/// "ids", or for a component "ids/0", or with another separator "ids.0".
std::string key_label(const std::string& key, std::optional<size_t> component, char separator = '/');
/// Whether the name is the label, in either spelling of a component.
bool spells_label(std::string_view name, std::string_view label);
/// The tensor that has this key or label, if any has.
std::optional<std::string> tensor_of_key(const SignatureTensors& tensors, const std::string& name);
/// The nodes of those of the tensors that are in the graph.
std::vector<NodeId> nodes_of(const Graph& graph, const SignatureTensors& tensors);

}  // namespace graft
