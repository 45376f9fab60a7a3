#pragma once

#include <string>
#include <vector>

#include "engine/graph/signatures.h"

namespace graft {

/// Of "node", "node:port" or "^node".
std::string node_in(std::string_view name);

/// Turns the names that users know into tensors of the main graph, inlining calls to reach into them.
class RunNames {
 public:
  /// Fails on a signature that the model lacks.
  RunNames(Model& model, const std::string& signature);

  /// Each fails, with the nearest names, when there is no such tensor.
  std::string input(const std::string& name) { return resolve(name, &Signature::inputs); }
  std::string output(const std::string& name) { return resolve(name, &Signature::outputs); }
  /// The signature's outputs, else the graph's sinks.
  std::vector<std::string> default_outputs() const;
  /// The keys of the signature's inputs, by node.
  std::map<std::string, std::string> input_labels() const;

 private:
  std::string resolve(const std::string& name, SignatureTensors Signature::* side);

  Model& model_;
  std::optional<Signature> signature_;
  bool is_inlined_ = false;
};

}  // namespace graft
