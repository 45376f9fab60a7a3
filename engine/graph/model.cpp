#include "engine/graph/model.h"

#include "engine/graph/signatures.h"

namespace graft {

Shape placeholder_shape(const Node& placeholder, int producer) {
  constexpr int last_producer_without_scalars = 21;
  const Shape& shape = placeholder.attr("shape").shape();
  const bool means_unknown =
      shape.rank() == 0 && producer <= last_producer_without_scalars && placeholder.is("Placeholder");
  return means_unknown ? Shape() : shape;
}

PinnedNodes pinned_nodes(const Model& model) {
  PinnedNodes pinned;
  const auto pin = [&](const std::string& tensor, bool fed) {
    const std::optional<NodeId> id = model.graph.find(parse_tensor_name(tensor).node);
    if (id) pinned.all.push_back(*id);
    if (id && fed) pinned.fed.push_back(*id);
  };
  for (const std::string& name : model.boundary.inputs) pin(name, true);
  for (const std::string& name : model.boundary.kept) pin(name, true);
  for (const Asset& asset : model.assets) pin(asset.tensor, true);
  for (const std::string& name : model.boundary.outputs) pin(name, false);
  for (const std::string& name : model.boundary.initializers) pin(name, false);
  for (const auto& [key, signature] : model.signatures) {
    for (const KeyedTensor& input : keyed_tensors(signature.inputs)) pin(input.tensor, true);
    for (const KeyedTensor& output : keyed_tensors(signature.outputs)) pin(output.tensor, false);
  }
  if (model.saver) {
    pin(model.saver->filename_tensor, true);
    pin(model.saver->save_tensor, false);
    pin(model.saver->restore_op, false);
  }
  return pinned;
}

}  // namespace graft
