#include "engine/verify/inputs/resizing.h"

#include <algorithm>
#include <set>

#include "engine/tensor/convert.h"

namespace graft {
namespace {

Dims with_size_replaced(Dims dims, int64_t from, int64_t to) {
  std::ranges::replace(dims, from, to);
  return dims;
}

bool spells_shape(const Graph& graph, NodeId id) {
  return std::ranges::any_of(graph.uses(id), [&](Use use) {
    const Node& reader = graph.node(use.node);
    return use.slot == 0 ? reader.is("Fill") : reader.is("Reshape") || reader.is("BroadcastTo");
  });
}

}  // namespace

std::vector<int64_t> sizes_in(const Model& model) {
  std::set<int64_t, std::greater<>> sizes;
  for (const NodeId id : model.graph.nodes()) {
    const Node& node = model.graph.node(id);
    const Constant* constant = constant_of(node);
    const Shape shape = constant != nullptr      ? Shape(constant->dims())
                        : node.is("Placeholder") ? node.attr("shape").shape()
                                                 : Shape();
    if (shape.has_rank()) sizes.insert(shape.dims().begin(), shape.dims().end());
  }
  return {sizes.begin(), sizes.lower_bound(1)};
}

Tensor resized(const Tensor& tensor, const Dims& dims) {
  if (dims == tensor.dims()) return tensor;
  Tensor result = Tensor::zeros(tensor.dtype(), dims);
  if (tensor.size() == 0) return result;
  for (int64_t index = 0; index < result.size(); ++index) {
    int64_t source = 0;
    int64_t stride = 1;
    int64_t rest = index;
    for (int axis = tensor.rank() - 1; axis >= 0; --axis) {
      source += rest % dims[axis] % tensor.dim(axis) * stride;
      rest /= dims[axis];
      stride *= tensor.dim(axis);
    }
    copy_elements(tensor, source, result, index, 1);
  }
  return result;
}

Tensor resized(const Tensor& tensor, int64_t from, int64_t to) {
  return tensor.valid() ? resized(tensor, with_size_replaced(tensor.dims(), from, to)) : tensor;
}

Model resized(Model model, int64_t from, int64_t to) {
  Graph& graph = model.graph;
  for (const NodeId id : graph.nodes()) {
    const Node& node = graph.node(id);
    if (node.is("Placeholder") && node.attr("shape").shape().has_rank()) {
      graph.set_attr(id, "shape", Shape(with_size_replaced(node.attr("shape").shape().dims(), from, to)));
    } else if (const Constant* constant = constant_of(node); constant != nullptr && !constant->is_opaque()) {
      const Tensor value = constant->tensor();
      if (is_integer(value.dtype()) && spells_shape(graph, id)) {
        const Dims spelt = with_size_replaced(to_integers(value), from, to);
        graph.set_attr(id, "value", cast(Tensor::of(value.dims(), spelt), value.dtype()));
      } else if (!is_integer(value.dtype())) {
        graph.set_attr(id, "value", resized(value, from, to));
      }
    }
  }
  return model;
}

}  // namespace graft
