#include "engine/verify/inputs/sizes.h"

#include <algorithm>

#include "engine/graph/traversal.h"
#include "engine/verify/inputs/shape_solver.h"

namespace graft {
namespace {

bool has_open_extent(const InputSpec& spec) {
  return !spec.value.valid() && spec.shape.rank() >= 3 &&
         std::count(spec.shape.dims().begin() + 1, spec.shape.dims().end(), unknown_dim) > 0;
}

/// The dimensions of all the model's tensors, when the inputs' open ones but the batch have this size.
std::vector<Shape> shapes_at_size(const CalledModel& called, std::span<const InputSpec> specs, int64_t size) {
  std::vector<InputSpec> sized(specs.begin(), specs.end());
  for (InputSpec& spec : sized) {
    if (!has_open_extent(spec)) continue;
    Dims dims = spec.shape.dims();
    std::replace(dims.begin() + 1, dims.end(), unknown_dim, size);
    spec.shape = dims;
  }
  const Model model = as_specified(called, sized);
  ShapeInference inference(model);
  std::vector<Shape> shapes;
  for (const NodeId id : model.graph.nodes()) {
    if (output_count(model.graph.node(id)).value_or(0) > 0) shapes.push_back(inference.shape({id}));
  }
  return shapes;
}

bool is_cramped(const Shape& shape, const Shape& at_most) {
  constexpr int64_t few = 3;
  for (int axis = 0; axis < shape.rank() && shape.rank() == at_most.rank(); ++axis) {
    if (at_most.dim(axis) >= few && shape.dim(axis) != unknown_dim && shape.dim(axis) < few) return true;
  }
  return false;
}

}  // namespace

Model as_specified(const CalledModel& called, std::span<const InputSpec> specs) {
  Model model = called.model;
  for (size_t i = 0; i < specs.size(); ++i) {
    const NodeId id = called.inputs[i].node;
    if (id == no_node || !model.graph.node(id).is("Placeholder")) continue;
    const std::string name = model.graph.name(id);
    if (specs[i].value.valid()) std::erase(model.boundary.inputs, name);
    model.graph.update(id, specs[i].value.valid() ? make_const(name, specs[i].value)
                                                  : make_placeholder(name, specs[i].dtype, specs[i].shape));
  }
  return model;
}

void find_roomy_sizes(const CalledModel& called, std::span<InputSpec> specs) {
  constexpr int64_t least = 12;
  constexpr int64_t most = 384;
  if (std::ranges::none_of(specs, has_open_extent)) return;
  const std::vector<Shape> at_most = shapes_at_size(called, specs, most);
  int64_t size = least;
  while (size < most &&
         !std::ranges::equal(shapes_at_size(called, specs, size), at_most, std::not_fn(is_cramped)))
    size *= 2;
  for (InputSpec& spec : specs) spec.roomy_size = size > least && has_open_extent(spec) ? size : 0;
}

std::optional<Tensors> with_fitting_shapes(const CalledModel& called, std::span<const InputSpec> specs,
                                           Tensors inputs, Style style, Random& random) {
  std::vector<OpenShape> open;
  std::vector<size_t> places;
  for (size_t i = 0; i < specs.size(); ++i) {
    if (!inputs[i].valid() || called.inputs[i].node == no_node) continue;
    const bool is_fixed = specs[i].value.valid();
    open.push_back({called.inputs[i], is_fixed ? Shape(inputs[i].dims()) : specs[i].shape, inputs[i].dims(),
                    specs[i].value});
    places.push_back(i);
  }
  if (std::ranges::all_of(open, [](const OpenShape& each) { return each.allowed.is_fully_known(); }))
    return std::nullopt;
  const std::optional<std::vector<Dims>> solved = solve_shapes(called.model, open, called.outputs);
  if (!solved || std::ranges::equal(*solved, open, {}, {}, &OpenShape::wished)) return std::nullopt;
  for (size_t k = 0; k < places.size(); ++k) {
    const size_t i = places[k];
    if ((*solved)[k] != inputs[i].dims()) inputs[i] = draw_input(specs[i], (*solved)[k], style, random);
  }
  return inputs;
}

}  // namespace graft
