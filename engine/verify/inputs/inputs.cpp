#include "engine/verify/inputs/inputs.h"

#include <algorithm>
#include <array>

#include "engine/base/error.h"
#include "engine/tensor/convert.h"

namespace graft {
namespace {

constexpr int64_t most_drawn_elements = int64_t{1} << 27;

/// What the unknown dimensions after the first are. The first is the batch, the same in all inputs.
struct Layout {
  enum class Sizes {
    /// Another size on each axis.
    distinct,
    equal,
    /// As the batch.
    square,
    /// `size`; the batch too with `all_fixed`.
    fixed,
    all_fixed,
    /// Each by itself, the batch too.
    random,
  };
  Sizes sizes;
  int64_t size = 0;
  /// For inputs whose rank is unknown and whose consumers suggest none; negative to draw each by itself.
  int rank = 2;
};

using Sizes = Layout::Sizes;
constexpr std::array<Layout, 22> layouts{{
    {Sizes::distinct},        {Sizes::equal, 0, 0},      {Sizes::square, 0, 1},    {Sizes::square, 0, 2},
    {Sizes::fixed, 32, 4},    {Sizes::all_fixed, 1, 0},  {Sizes::fixed, 3, 3},     {Sizes::fixed, 64, 4},
    {Sizes::all_fixed, 2, 1}, {Sizes::all_fixed, 3, 2},  {Sizes::all_fixed, 4, 2}, {Sizes::fixed, 128, 2},
    {Sizes::fixed, 224, 2},   {Sizes::all_fixed, 12, 2}, {Sizes::all_fixed, 1, 4}, {Sizes::fixed, 256, 2},
    {Sizes::random, 0, -1},   {Sizes::random, 0, -1},    {Sizes::random, 0, -1},   {Sizes::random, 0, -1},
    {Sizes::random, 0, -1},   {Sizes::random, 0, -1},
}};

int64_t size_of_unknown(size_t axis, const Recipe& recipe, Random& random) {
  constexpr std::array<int64_t, 5> batches{1, 2, 3, 2, 4};
  constexpr std::array<int64_t, 6> lengths{7, 12, 5, 16, 1, 9};
  const Layout& layout = layouts[recipe.layout];
  const int64_t batch = batches[recipe.round % batches.size()];
  if (layout.sizes == Sizes::random) return random.between(1, 2);
  if (layout.sizes == Sizes::all_fixed) return layout.size;
  if (axis == 0 || layout.sizes == Sizes::square) return batch;
  if (layout.sizes == Sizes::fixed) return recipe.stays_small ? 2 + layout.size % 5 : layout.size;
  const int64_t length = lengths[recipe.round % lengths.size()];
  return layout.sizes == Sizes::distinct ? length + static_cast<int64_t>(axis) - 1 : length;
}

Dims draw_dims(const InputSpec& input, const Recipe& recipe, Random& random) {
  const Layout& layout = layouts[recipe.layout];
  Shape shape = input.shape;
  // A consumer's suggestion may be wrong, so the last layouts do without.
  if (layout.rank >= 0 || random.one_in(2)) shape = shape.merge(input.domain.fitting_shape).value_or(shape);
  if (!shape.has_rank()) {
    const bool is_switch = input.dtype == DType::boolean && recipe.layout == 0;
    shape = Shape::of_rank(is_switch          ? 0
                           : layout.rank >= 0 ? layout.rank
                                              : static_cast<int>(random.below(4)));
  }
  Dims dims = shape.dims();
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (dims[axis] != unknown_dim) continue;
    const bool is_roomy = input.roomy_size > 0 && axis > 0 && recipe.round % 3 == 1 && recipe.layout == 0;
    // The axes differ by a third, which keeps both sizes divisible by the strides.
    dims[axis] =
        is_roomy ? input.roomy_size / 3 * (axis % 2 == 1 ? 3 : 4) : size_of_unknown(axis, recipe, random);
  }
  return dims;
}

Tensor with_fixed_elements(const Tensor& drawn, const std::vector<std::optional<int64_t>>& elements) {
  if (std::ssize(elements) != drawn.size() || elements.empty() || !is_integer(drawn.dtype())) return drawn;
  std::vector<int64_t> values = to_integers(drawn);
  for (size_t i = 0; i < values.size(); ++i) values[i] = elements[i].value_or(values[i]);
  return cast(Tensor::of(drawn.dims(), values), drawn.dtype());
}

}  // namespace

InputSpec describe_input(const Model& model, DomainFinder& finder, Port port, std::string label) {
  InputSpec input{std::move(label), without_reference(model.graph.dtype(port)), finder.facts(port).shape};
  input.domain = finder.domain_of(port);
  input.optional = model.graph.node(port.node).is("PlaceholderWithDefault");
  return input;
}

int layout_count(std::span<const InputSpec> inputs) {
  const auto is_open = [](const InputSpec& input) {
    return !input.value.valid() && !input.shape.is_fully_known();
  };
  return std::ranges::any_of(inputs, is_open) ? static_cast<int>(layouts.size()) : 1;
}

std::string obstacle_to_drawing(std::span<const InputSpec> inputs) {
  for (const InputSpec& input : inputs) {
    if (input.value.valid() || input.optional || can_draw(input.dtype)) continue;
    if (input.dtype == DType::invalid) return "an input's type is unknown";
    return fmt::format("inputs of type {} cannot be generated", to_string(input.dtype));
  }
  return {};
}

Tensor draw_input(const InputSpec& input, const Dims& dims, Style style, Random& random) {
  if (element_count(dims) > most_drawn_elements)
    unsupported("input '{}' of shape {} is too large to generate", input.label, to_string(Shape(dims)));
  return with_fixed_elements(draw_tensor(input.dtype, dims, input.domain, style, random), input.elements);
}

Tensors draw_inputs(std::span<const InputSpec> inputs, const Recipe& recipe, Random& random) {
  Tensors drawn;
  int switches = 0;
  for (const InputSpec& input : inputs) {
    const bool unfed = input.optional && (recipe.round % 3 == 0 || recipe.style == Style::small_positive);
    if (input.value.valid() || unfed || !can_draw(input.dtype)) {
      drawn.push_back(input.value);
      continue;
    }
    const Dims dims = draw_dims(input, recipe, random);
    if (input.dtype == DType::boolean && element_count(dims) == 1 && switches < 3) {
      // Counting in binary takes both sides of the first conditions in the fewest trials.
      drawn.push_back(Tensor::of<bool>(dims, {(recipe.round >> switches++ & 1) != 0}));
    } else {
      drawn.push_back(draw_input(input, dims, recipe.style, random));
    }
  }
  return drawn;
}

}  // namespace graft
