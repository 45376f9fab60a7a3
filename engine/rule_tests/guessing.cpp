#include "engine/rule_tests/guessing.h"

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>

#include "engine/base/vectors.h"
#include "engine/tensor/convert.h"
#include "engine/verify/inputs/sampling.h"

namespace graft {
namespace {

void collect_literals(const Term& term, RuleHints& hints) {
  if (const auto* integer = std::get_if<int64_t>(&term.literal))
    hints.numbers.push_back(static_cast<double>(*integer));
  if (const auto* real = std::get_if<double>(&term.literal)) hints.numbers.push_back(*real);
  if (const auto* text = std::get_if<std::string>(&term.literal)) hints.texts.push_back(*text);
  for (const Term& operand : term.operands) collect_literals(operand, hints);
  for (const Term& keyword : term.keywords) collect_literals(keyword, hints);
}

/// A number of the rule or one next to it, if there is one in [least, most]; else `other`.
int64_t mentioned_integer(const RuleHints& hints, int64_t least, int64_t most, int64_t other,
                          Random& random) {
  if (hints.numbers.empty()) return other;
  const double number = random.pick(hints.numbers) + random.pick(std::array{0, 0, 1, -1});
  const bool fits = number >= static_cast<double>(least) && number <= static_cast<double>(most);
  return fits ? static_cast<int64_t>(number) : other;
}

int64_t guess_size(const RuleHints& hints, Random& random) {
  constexpr int64_t longest = 5000;
  const int64_t small = random.pick(std::array{1, 2, 2, 2, 3, 3, 3, 4, 4, 4, 5, 6});
  return random.one_in(8) ? mentioned_integer(hints, 1, longest, small, random) : small;
}

int64_t some_dim(const Dims& dims, Random& random) {
  return dims.empty() ? 1 : random.one_in(2) ? dims.back() : random.pick(dims);
}

void shuffle(Dims& items, Random& random) {
  for (int64_t i = std::ssize(items); i > 1; --i) std::swap(items[i - 1], items[random.below(i)]);
}

Dims with_some_ones(Dims dims, Random& random) {
  for (int64_t& dim : dims) dim = random.one_in(2) ? 1 : dim;
  return dims;
}

/// `count` sizes with the same product as `dims`; one may be left to be inferred.
Dims regrouped(const Dims& dims, size_t count, Random& random) {
  Dims sizes(count, 1);
  const bool keeps_order = !random.one_in(3);
  for (size_t i = dims.size(), place = count - 1; i-- > 0;) {
    sizes[keeps_order ? place : random.below(std::ssize(sizes))] *= dims[i];
    if (place > 0 && !random.one_in(4)) --place;
  }
  if (random.one_in(3)) sizes[random.below(std::ssize(sizes))] = -1;
  return sizes;
}

/// The shape of an earlier tensor, with the last size that keeps the main operand's elements.
Dims restored(const Surroundings& around, size_t count, Random& random) {
  const auto earlier = std::ranges::find(around.earlier, static_cast<int>(count), &Tensor::rank);
  if (earlier == around.earlier.end() || earlier->size() == 0)
    return regrouped(around.main_dims(), count, random);
  Dims sizes = earlier->dims();
  sizes.back() = element_count(around.main_dims()) / (earlier->size() / sizes.back());
  return sizes;
}

Dims axes_of(int64_t rank, size_t count, Random& random) {
  Dims axes(std::max<size_t>(rank, count));
  std::iota(axes.begin(), axes.end(), 0);
  if (!random.one_in(3)) shuffle(axes, random);
  axes.resize(count);
  const bool counts_back = random.one_in(4);
  for (int64_t& axis : axes) axis -= counts_back && !random.one_in(4) ? rank : 0;
  return axes;
}

/// `width` numbers for each axis, which differ from `base` only for the inner axes, as those of a window do.
Dims window_list(int64_t rank, int64_t width, int64_t base, Random& random) {
  Dims list(rank * width, base);
  const int64_t first = random.one_in(4) ? 2 : 1;
  const int64_t common = random.below(3);
  const bool is_even = random.one_in(2);
  for (int64_t i = first * width; i < (first + rank - 2) * width; ++i)
    list[i] += is_even ? common : random.below(3);
  return list;
}

Dims guess_integers(const Dims& dims, const Surroundings& around, Random& random) {
  const Dims& main = around.main_dims();
  const auto count = static_cast<size_t>(element_count(dims));
  Dims values(count);
  const auto fill = [&](int64_t least, int64_t most) {
    for (int64_t& value : values) value = random.between(least, most);
    return values;
  };
  const auto dim_at = [&](size_t i) {
    return main.empty() ? 1 : std::max<int64_t>(main[i % main.size()], 1);
  };
  switch (count == 0 ? 0 : random.below(14)) {
    case 0: return fill(0, 1);
    case 1: return fill(1, 3);
    case 2: return random.one_in(2) ? fill(-2, 3) : fill(-1, 1);
    case 3: return Dims(count, mentioned_integer(around.hints, -64, 64, random.between(-1, 2), random));
    case 4: return Dims(count, random.between(-1, 2));
    case 5: return fill(0, dim_at(0) - 1);
    case 6:
      fill(0, 2);
      std::ranges::sort(values);
      return values;
    case 7: return restored(around, count, random);
    case 8: return regrouped(main, count, random);
    case 9:
      for (size_t i = 0; i < count; ++i)
        values[i] = random.one_in(3) ? random.between(1, dim_at(i) + 1) : dim_at(i);
      return values;
    case 10: return dims.size() == 2 ? window_list(dims[0], dims[1], 0, random) : fill(0, 2);
    default: return axes_of(std::ssize(main), count, random);
  }
}

std::string guess_text(const RuleHints& hints, Random& random) {
  if (!hints.texts.empty() && random.one_in(2)) return random.pick(hints.texts);
  return random.pick(std::array{"", " ", "a", "b", ",", "1", "a b", "A", "."});
}

double guess_real(const RuleHints& hints, Random& random) {
  if (!hints.numbers.empty() && random.one_in(3)) return random.pick(hints.numbers);
  return random.pick(std::array{0.0, 1.0, -1.0, 2.0, 0.5, 0.25, 1.5, -0.5, 6.0, 0.001});
}

/// Where guards against overflow and division by zero begin to matter.
double guess_extreme(DType dtype, Random& random) {
  const bool is_half = dtype == DType::float16;
  return random.with_either_sign(random.pick(std::array{
      0.0, 0.0, is_half ? 6e4 : 1e38, is_half ? 1e-7 : 1e-37, std::numeric_limits<double>::infinity()}));
}

AttrValue guess_item(const AttrDef& attr, const Surroundings& around, Random& random) {
  using Kind = AttrValue::Kind;
  if (!attr.allowed.empty()) return random.pick(attr.allowed);
  switch (attr.kind) {
    case Kind::boolean: return random.one_in(2);
    case Kind::text: return guess_text(around.hints, random);
    case Kind::real: return static_cast<float>(guess_real(around.hints, random));
    case Kind::dtype: return DType::float32;
    case Kind::shape: return Shape(around.main_dims());
    case Kind::integer: {
      const int64_t least = attr.is_list ? -1 : attr.minimum.value_or(-1);
      const int64_t small = least + random.below(5);
      return random.one_in(4) ? mentioned_integer(around.hints, least, 64, small, random) : small;
    }
    default: fail("attribute '{}' cannot be guessed", attr.name);
  }
}

}  // namespace

RuleHints::RuleHints(const Rule& rule) : is_exact(rule.rewriter->numerics == Numerics::exact) {
  for (const Term& condition : rule.conditions) collect_literals(condition, *this);
  for (const Statement& statement : rule.replacement) collect_literals(statement.value, *this);
  sort_and_deduplicate(numbers);
  sort_and_deduplicate(texts);
}

Dims guess_usual_dims(const RuleHints& hints, Random& random) {
  Dims dims(random.pick(std::array{0, 1, 1, 2, 2, 2, 2, 3, 3, 4, 4, 4, 4, 5}));
  for (int64_t& dim : dims) dim = guess_size(hints, random);
  while (std::reduce(dims.begin(), dims.end(), 1.0, std::multiplies<double>()) > most_built_elements)
    *std::ranges::max_element(dims) = 2;
  // With equal sizes, a mistaken axis gives wrong values and not just a refusal.
  if (random.one_in(3)) std::ranges::fill(dims, random.between(2, dims.size() < 5 ? 4 : 3));
  return dims;
}

Dims guess_data_dims(const Surroundings& around, Random& random) {
  if (around.operands.empty())
    return random.one_in(5) ? guess_usual_dims(around.hints, random) : around.usual_dims;
  Dims dims = around.main_dims();
  switch (random.below(12)) {
    case 0: return {};
    case 1:
    case 2: return {some_dim(dims, random)};
    case 3: return with_some_ones(dims, random);
    case 4: return with_some_ones({dims.begin() + random.between(0, std::ssize(dims)), dims.end()}, random);
    case 5:
      dims.insert(dims.begin(), random.between(1, 2));
      return random.one_in(2) ? dims : with_some_ones(dims, random);
    case 6:
      if (!dims.empty()) dims[random.below(std::ssize(dims))] = guess_size(around.hints, random);
      return dims;
    case 7:
    case 8:
      // A filter or a matrix: small sizes, but for the one that is summed over.
      if (dims.size() < 2) return guess_usual_dims(around.hints, random);
      if (random.one_in(2)) std::ranges::fill(dims, 1);
      for (int64_t& dim : dims) dim = dim == 1 && !random.one_in(4) ? 1 : random.between(1, 3);
      dims[dims.size() - (random.one_in(4) ? 1 : 2)] = some_dim(around.main_dims(), random);
      return dims;
    default: return around.operands.back().dims();
  }
}

Tensor guess_data(DType dtype, const Dims& dims, const Surroundings& around, bool is_plain, Random& random) {
  if (dtype == DType::string) {
    Tensor texts = Tensor::uninitialized(dtype, dims);
    const bool are_numerals = random.one_in(3);
    for (std::string& text : texts.mutable_values<std::string>())
      text = are_numerals ? std::to_string(random.below(4)) : guess_text(around.hints, random);
    return texts;
  }
  const std::array styles{Style::small_positive, Style::mixed,    Style::small_positive, Style::mixed,
                          Style::ties,           Style::negative, Style::large,          Style::tiny};
  Tensor drawn = draw_tensor(dtype, dims, {}, styles[random.below(is_plain ? 2 : 8)], random);
  if (drawn.size() == 0 || !random.one_in(is_plain ? 8 : 3)) return drawn;
  std::vector<double> values = to_doubles(drawn);
  if (is_plain || !is_floating(dtype) || !random.one_in(3)) {
    std::ranges::fill(values, guess_real(around.hints, random));
  } else {
    values[random.below(drawn.size())] = around.hints.is_exact ? guess_extreme(dtype, random) : 0;
  }
  return cast(Tensor::of(dims, values), dtype);
}

Dims guess_index_dims(const Surroundings& around, Random& random) {
  const Dims& main = around.main_dims();
  const int64_t rank = std::ssize(main);
  const int64_t few = random.between(1, std::max<int64_t>(rank, 3));
  switch (random.below(14)) {
    case 0:
    case 1:
    case 2: return {};
    case 3:
    case 4: return {around.earlier.empty() || random.one_in(2) ? rank : around.earlier[0].rank()};
    case 5:
    case 6: return {few};
    case 7: return {rank, 2};
    case 8: return {few, random.one_in(2) ? 2 : random.between(1, 3)};
    case 9: return {main.begin(), main.begin() + std::min<int64_t>(rank, random.one_in(2) ? 1 : few)};
    case 10: return {random.one_in(8) ? 0 : 1};
    default: return around.operands.empty() ? Dims{few} : around.operands.back().dims();
  }
}

Tensor guess_indices(DType dtype, const Dims& dims, const Surroundings& around, Random& random) {
  return cast(Tensor::of(dims, guess_integers(dims, around, random)), dtype);
}

AttrValue guess_attr(const AttrDef& attr, const Surroundings& around, Random& random) {
  if (!attr.is_list) return guess_item(attr, around, random);
  if (attr.kind != AttrValue::Kind::integer) {
    AttrValue::List items(std::max(attr.minimum.value_or(0), random.between(1, 3)));
    for (AttrValue& item : items) item = guess_item(attr, around, random);
    if (attr.kind == AttrValue::Kind::real) std::ranges::sort(items, {}, &AttrValue::real);
    return items;
  }
  const int64_t rank = std::ssize(around.main_dims());
  const bool may_be_empty = attr.default_value && attr.default_value->list().empty();
  if (attr.name == "explicit_paddings") return AttrValue::list_of(window_list(rank, 2, 0, random));
  if (!may_be_empty && rank > 2) return AttrValue::list_of(window_list(rank, 1, 1, random));
  return AttrValue::list_of(axes_of(rank, std::max(attr.minimum.value_or(0), random.between(1, 2)), random));
}

Function guess_function(std::string name, const std::vector<DType>& types, Random& random) {
  Function function = Function::named(std::move(name));
  Graph& body = function.body;
  for (const DType type : types) {
    Port value{function.add_argument(body.unique_name("x"), type)};
    if (is_floating(type) || is_integer(type)) {
      const Port term{
          body.add(make_const(body.unique_name("c"), cast(Tensor::scalar(random.between(1, 99)), type)))};
      value = {body.add(make_node(body.unique_name("y"), "AddV2", {{"T", type}}), {value, term})};
    }
    function.add_result(fmt::format("result_{}", function.results.size()), type, value);
  }
  return function;
}

bool is_without_effect(const AttrDef& attr) {
  constexpr std::array<std::string_view, 6> names{"use_cudnn_on_gpu", "grad_a", "grad_b",
                                                  "grad_x",           "grad_y", "message"};
  return std::ranges::count(names, attr.name) > 0;
}

}  // namespace graft
