#include <re2/re2.h>

#include <algorithm>
#include <functional>

#include "engine/base/error.h"
#include "engine/interpreter/kernels/structural/blocks.h"
#include "engine/interpreter/kernels/structural/characters.h"
#include "engine/interpreter/kernels/structural/partial.h"
#include "engine/interpreter/kernels/structural/table.h"
#include "engine/tensor/convert.h"

namespace graft::structural {
namespace {

Tensor edit_each(const Tensor& input, const std::function<void(std::string&)>& edit) {
  Tensor output = copy_of(input);
  for (std::string& text : output.mutable_values<std::string>()) edit(text);
  return output;
}

Tensor change_case(const KernelCall& call, const Dims& /*result*/) {
  const std::string& encoding = call.attr("encoding").text();
  if (!encoding.empty() && encoding != "utf-8") fail("unknown encoding '{}'", encoding);
  const char first = call.node.is("StringLower") ? 'A' : 'a';
  return edit_each(call.input(0), [&](std::string& text) {
    for (char& letter : text) {
      if (!encoding.empty() && (letter == 0 || (letter & 0x80) != 0)) {
        unsupported("changing the case of text beyond ASCII is not supported");
      }
      if (letter >= first && letter < first + 26) letter ^= 'a' ^ 'A';
    }
  });
}

Tensor strip_spaces(const KernelCall& call, const Dims& /*result*/) {
  return edit_each(call.input(0), [](std::string& text) { text = std::string(without_outer_spaces(text)); });
}

bool counts_characters(const Node& node) { return node.attr("unit").text() == "UTF8_CHAR"; }

Tensor string_length(const KernelCall& call, const Dims& result) {
  const bool by_character = counts_characters(call.node);
  Dims lengths;
  for (const std::string& text : call.input(0).values<std::string>()) {
    lengths.push_back(std::ssize(text) -
                      (by_character ? std::ranges::count_if(text, continues_character) : 0));
  }
  return index_tensor(DType::int32, result, lengths);
}

/// The offset of each unit of the text, and then the text's length.
Dims unit_offsets(std::string_view text, bool by_character) {
  if (by_character && !text.empty() && continues_character(text[0])) unsupported("the text is not UTF-8");
  Dims offsets;
  for (int64_t i = 0; i <= std::ssize(text); ++i) {
    if (!by_character || i == std::ssize(text) || !continues_character(text[i])) offsets.push_back(i);
  }
  return offsets;
}

std::string substring(const std::string& text, int64_t position, int64_t length, bool by_character) {
  const Dims offsets = unit_offsets(text, by_character);
  const int64_t units = std::ssize(offsets) - 1;
  if (position < -units || position > units) fail("position {} is outside a text of {}", position, units);
  if (length < 0 && by_character) unsupported("a negative number of characters is not supported");
  const int64_t first = position < 0 ? position + units : position;
  const int64_t end = length < 0 ? units : first + std::min(length, units - first);
  return text.substr(offsets[first], offsets[end] - offsets[first]);
}

Shape substr_rule(const ShapeCall& call) {
  const Shape ranges = same_shape(call.shape(1), call.shape(2), "the shapes of pos and len");
  const std::optional<Shape> result = broadcast(call.shape(0), ranges);
  if (!result) fail("cannot broadcast {} with {}", to_string(call.shape(0)), to_string(ranges));
  return *result;
}

Tensor substr(const KernelCall& call, const Dims& result) {
  const Dims positions = to_integers(broadcast_to(call.input(1), result));
  const Dims lengths = to_integers(broadcast_to(call.input(2), result));
  const bool by_character = counts_characters(call.node);
  size_t i = 0;
  return edit_each(broadcast_to(call.input(0), result), [&](std::string& text) {
    text = substring(text, positions[i], lengths[i], by_character);
    ++i;
  });
}

/// The static forms of the ops take as attributes what the others take as inputs.
const std::string& regex_setting(const KernelCall& call, std::string_view name, size_t slot) {
  if (slot >= call.inputs.size()) return call.attr(name).text();
  expect_rank(call.input(slot).dims(), 0, name);
  return call.input(slot).item<std::string>();
}

std::unique_ptr<RE2> compiled_pattern(const KernelCall& call) {
  auto pattern = std::make_unique<RE2>(regex_setting(call, "pattern", 1), RE2::Quiet);
  if (!pattern->ok()) fail("bad pattern {}: {}", quoted_text(pattern->pattern()), pattern->error());
  return pattern;
}

Tensor regex_replace(const KernelCall& call, const Dims& /*result*/) {
  const std::unique_ptr<RE2> pattern = compiled_pattern(call);
  const std::string& rewrite = regex_setting(call, "rewrite", 2);
  const bool everywhere = call.attr("replace_global").boolean();
  return edit_each(call.input(0), [&](std::string& text) {
    if (everywhere) {
      RE2::GlobalReplace(&text, *pattern, rewrite);
    } else {
      RE2::Replace(&text, *pattern, rewrite);
    }
  });
}

Tensor regex_full_match(const KernelCall& call, const Dims& result) {
  const std::unique_ptr<RE2> pattern = compiled_pattern(call);
  Tensor matches = Tensor::uninitialized(DType::boolean, result);
  std::ranges::transform(call.input(0).values<std::string>(), matches.mutable_values<bool>().begin(),
                         [&](const std::string& text) { return RE2::FullMatch(text, *pattern); });
  return matches;
}

}  // namespace

Kernels text_editing_kernels() {
  return {
      shaped("StringLower", shape_of_first, change_case),
      shaped("StringUpper", shape_of_first, change_case),
      shaped("StringStrip", shape_of_first, strip_spaces),
      shaped("StringLength", shape_of_first, string_length),
      shaped("Substr", substr_rule, substr),
      shaped("RegexReplace", shape_of_first, regex_replace),
      shaped("StaticRegexReplace", shape_of_first, regex_replace),
      shaped("RegexFullMatch", shape_of_first, regex_full_match),
      shaped("StaticRegexFullMatch", shape_of_first, regex_full_match),
  };
}

}  // namespace graft::structural
