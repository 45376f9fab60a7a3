#include "engine/graph/model.h"

#include "engine/base/vectors.h"
#include "engine/graph/searches.h"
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
  const Boundary& boundary = model.boundary;
  PinnedNodes pinned;
  const auto pin = [&](const std::vector<NodeId>& ids, bool fed) {
    pinned.all.insert(pinned.all.end(), ids.begin(), ids.end());
    if (fed) pinned.fed.insert(pinned.fed.end(), ids.begin(), ids.end());
  };
  for (const auto& names : {boundary.inputs, boundary.kept, mapped(model.assets, &Asset::tensor)})
    pin(find_nodes_of(model.graph, names), true);
  for (const auto& names : {boundary.outputs, boundary.initializers})
    pin(find_nodes_of(model.graph, names), false);
  for (const auto& [key, signature] : model.signatures) {
    pin(nodes_of(model.graph, signature.inputs), true);
    pin(nodes_of(model.graph, signature.outputs), false);
  }
  if (model.saver) {
    pin(find_nodes_of(model.graph, {model.saver->filename_tensor}), true);
    pin(find_nodes_of(model.graph, {model.saver->save_tensor, model.saver->restore_op}), false);
  }
  return pinned;
}

}  // namespace graft
