#pragma once

#include <string>
#include <vector>

#include "engine/graph/model.h"

namespace graft {

/// Of "node", "node:port" or "^node".
std::string node_in(std::string_view name);

/// Turns the names that users know into tensors of the main graph, inlining calls to reach into them.
class RunNames {
 public:
  /// Fails on a signature that the model lacks.
  RunNames(Model& model, const std::string& signature);

  /// Each fails, with the nearest names, when there is no such tensor.
  std::string input(const std::string& name) { return resolve(name, inputs_); }
  std::string output(const std::string& name) { return resolve(name, outputs_); }
  /// The signature's outputs, else the graph's sinks.
  std::vector<std::string> default_outputs() const;
  /// The key of the signature's input that the node stands for, else the node's name.
  std::string label_of_input(const std::string& node) const;

 private:
  /// Tensor names by key. A sparse or composite tensor's components are "key.0", "key.1" and so on.
  using Keys = std::map<std::string, std::string>;

  std::string resolve(const std::string& name, const Keys& keys);

  Model& model_;
  bool has_signature_ = false;
  bool is_inlined_ = false;
  Keys inputs_;
  Keys outputs_;
};

}  // namespace graft
