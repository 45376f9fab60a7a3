#include <algorithm>
#include <functional>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/interpreter/kernels/structural/blocks.h"
#include "engine/interpreter/kernels/structural/characters.h"
#include "engine/interpreter/kernels/structural/partial.h"
#include "engine/interpreter/kernels/structural/rows.h"
#include "engine/interpreter/kernels/structural/table.h"
#include "engine/tensor/convert.h"

namespace graft::structural {
namespace {

using Texts = std::vector<std::string>;

Shape string_join_rule(const ShapeCall& call) {
  Shape common;
  bool all_scalars = true;
  for (const TensorFacts* input : call.inputs) {
    if (input->shape.rank() > 0) common = same_shape(common, input->shape, "the inputs' shapes");
    all_scalars = all_scalars && input->shape.rank() == 0;
  }
  return all_scalars ? Shape::scalar() : common;
}

Tensor string_join(const KernelCall& call, const Dims& result) {
  const std::string& separator = call.attr("separator").text();
  Tensor output = Tensor::uninitialized(DType::string, result);
  const std::span<std::string> texts = output.mutable_values<std::string>();
  for (size_t slot = 0; slot < call.inputs.size(); ++slot) {
    const std::span<const std::string> parts = call.input(slot).values<std::string>();
    for (size_t i = 0; i < texts.size(); ++i) {
      if (slot > 0) texts[i] += separator;
      texts[i] += parts[call.input(slot).rank() > 0 ? i : 0];
    }
  }
  return output;
}

Dims joined_axes(Dims axes, int rank) {
  for (int64_t& axis : axes) axis = resolve_axis(axis, rank);
  for (const int64_t axis : axes) {
    if (std::ranges::count(axes, axis) > 1) fail("axis {} is named twice", axis);
  }
  return axes;
}

Shape reduce_join_rule(const ShapeCall& call) {
  const std::optional<Dims> given = all_known(known_elements(call.input(1)));
  if (!given || !call.shape(0).has_rank()) return {};
  const Dims axes = joined_axes(*given, call.shape(0).rank());
  Dims dims;
  for (int axis = 0; axis < call.shape(0).rank(); ++axis) {
    const bool is_joined = std::ranges::count(axes, axis) > 0;
    if (!is_joined || call.attr("keep_dims").boolean())
      dims.push_back(is_joined ? 1 : call.shape(0).dim(axis));
  }
  return dims;
}

Tensor reduce_join(const KernelCall& call, const Dims& result) {
  const Dims axes = joined_axes(to_integers(call.input(1)), call.input(0).rank());
  Dims order;
  for (int axis = 0; axis < call.input(0).rank(); ++axis) {
    if (std::ranges::count(axes, axis) == 0) order.push_back(axis);
  }
  // The axis that is named first is joined first, so it varies fastest.
  order.insert(order.end(), axes.rbegin(), axes.rend());
  const Tensor groups = transposed(call.input(0), order);
  Tensor output = Tensor::uninitialized(DType::string, result);
  for (int64_t i = 0; i < output.size(); ++i) {
    const int64_t width = groups.size() / output.size();
    output.mutable_values<std::string>()[i] =
        join(groups.values<std::string>().subspan(i * width, width), call.attr("separator").text());
  }
  return output;
}

Shapes string_split_rule(const ShapeCall& call) {
  expect_rank(call.shape(0), 1, "input");
  expect_rank(call.shape(1), 0, "the separator");
  return {Dims{unknown_dim, 2}, Shape::of_rank(1), Dims{2}};
}

Tensors split_each(const Tensor& input, const std::function<void(std::string_view, Texts&)>& split_one) {
  Texts tokens;
  Dims splits{0};
  for (const std::string& text : input.values<std::string>()) {
    split_one(text, tokens);
    splits.push_back(std::ssize(tokens));
  }
  return sparse_rows(splits, Tensor::of({std::ssize(tokens)}, tokens));
}

Tensors string_split(const KernelCall& call) {
  const std::string& delimiters = call.input(1).item<std::string>();
  const bool skip_empty = call.attr("skip_empty").boolean();
  return split_each(call.input(0), [&](std::string_view text, Texts& tokens) {
    if (delimiters.empty() || text.empty()) {
      for (const char byte : text) tokens.emplace_back(1, byte);
      return;
    }
    for (size_t start = 0; start <= text.size();) {
      const size_t end = std::min(text.find_first_of(delimiters, start), text.size());
      if (end > start || !skip_empty) tokens.emplace_back(text.substr(start, end - start));
      start = end + 1;
    }
  });
}

void split_at_spaces(std::string_view text, int64_t most_cuts, Texts& tokens) {
  text = without_leading_spaces(text);
  for (int64_t cuts = 1; !text.empty(); ++cuts) {
    tokens.emplace_back(text.substr(0, text.find_first_of(spaces)));
    text = without_leading_spaces(text.substr(tokens.back().size()));
    if (cuts != most_cuts) continue;
    tokens.emplace_back(text);
    return;
  }
}

Tensors string_split_v2(const KernelCall& call) {
  const std::string& separator = call.input(1).item<std::string>();
  const int64_t most_cuts = call.attr("maxsplit").integer();
  return split_each(call.input(0), [&](std::string_view text, Texts& tokens) {
    if (separator.empty() && most_cuts != 0) return split_at_spaces(text, most_cuts, tokens);
    for (int64_t cuts = 0; cuts != most_cuts; ++cuts) {
      const size_t end = text.find(separator);
      if (end == std::string_view::npos) break;
      tokens.emplace_back(text.substr(0, end));
      text.remove_prefix(end + separator.size());
    }
    tokens.emplace_back(text);
  });
}

Shapes ngrams_rule(const ShapeCall& call) {
  if (call.shape(0).rank() > 1 || call.shape(1).rank() > 1)
    unsupported("data and its splits must be vectors");
  return {Shape::of_rank(1), call.shape(1)};
}

void append_ngrams(const Node& node, std::span<const std::string> words, int64_t width, int64_t padding,
                   Texts& ngrams) {
  constexpr int64_t widest_padding = 1 << 12;
  if (padding > widest_padding)
    unsupported("a padding of {} words is over the limit of {}", padding, widest_padding);
  Texts row(padding, node.attr("left_pad").text());
  row.insert(row.end(), words.begin(), words.end());
  row.insert(row.end(), padding, node.attr("right_pad").text());
  for (int64_t first = 0; width <= std::ssize(row) - first; ++first) {
    ngrams.push_back(join(std::span(row).subspan(first, width), node.attr("separator").text()));
  }
}

Tensors string_ngrams(const KernelCall& call) {
  const std::span<const std::string> data = call.input(0).values<std::string>();
  const Tensor& given_splits = call.input(1);
  if (given_splits.size() == 0) return {Tensor::zeros(DType::string, {0}), given_splits};
  const Dims splits = checked_splits(given_splits, std::ssize(data));
  if (data.empty()) return {call.input(0), given_splits};
  const int64_t padding = call.attr("pad_width").integer();
  Texts ngrams;
  Dims new_splits{0};
  for (size_t row = 0; row + 1 < splits.size(); ++row) {
    const auto words = data.subspan(splits[row], splits[row + 1] - splits[row]);
    for (const int64_t width : call.attr("ngram_widths").integers()) {
      if (width < 1) fail("an n-gram's width must be positive, not {}", width);
      append_ngrams(call.node, words, width, padding < 0 ? width - 1 : std::min(padding, width - 1), ngrams);
    }
    if (call.attr("preserve_short_sequences").boolean() && !words.empty() &&
        std::ssize(ngrams) == new_splits.back()) {
      const int64_t width = add_dims(std::ssize(words), multiply_dims(2, as_dim(padding, "pad_width")));
      append_ngrams(call.node, words, width, padding, ngrams);
    }
    new_splits.push_back(std::ssize(ngrams));
  }
  return {Tensor::of({std::ssize(ngrams)}, ngrams), index_vector(given_splits.dtype(), new_splits)};
}

}  // namespace

Kernels text_splitting_kernels() {
  return {
      shaped("StringJoin", string_join_rule, string_join),
      shaped("ReduceJoin", reduce_join_rule, reduce_join),
      checked("StringSplit", string_split_rule, string_split),
      checked("StringSplitV2", string_split_rule, string_split_v2),
      checked("StringNGrams", ngrams_rule, string_ngrams),
  };
}

}  // namespace graft::structural
