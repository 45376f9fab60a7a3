#include "engine/verify/inputs/examples.h"

#include <algorithm>
#include <array>

#include "engine/base/vectors.h"
#include "engine/graph/arguments.h"
#include "engine/io/wire/wire.h"
#include "engine/tensor/convert.h"

namespace graft {
namespace {

/// An example's features are field 1, as is a sequence's context, and its feature lists are field 2.
constexpr std::array sections{1, 2};

/// A field of a protocol buffer that holds bytes or a message.
std::string wire_field(int number, std::string_view content) {
  WireWriter field;
  field.add(number, content);
  return field.flattened();
}

std::string encode_feature(const Tensor& values) {
  std::string items;
  if (values.dtype() == DType::string) {
    for (const std::string& text : values.values<std::string>()) items += wire_field(1, text);
    return wire_field(1, items);
  }
  if (values.dtype() == DType::float32) return wire_field(2, wire_field(1, values.bytes()));
  for (const int64_t number : to_integers(values)) append_varint(items, number);
  return wire_field(3, wire_field(1, items));
}

/// Without the feature of this key, and with `entry` at the end of one section.
std::string rebuilt(std::string_view example, const std::string& key, int section, const std::string& entry) {
  std::string result;
  for (const int number : sections) {
    std::string entries;
    for (const WireField& part : repeated_field({example}, number)) {
      for (const WireField& other : repeated_field(part, 1)) {
        if (nested_field(other, {1}).bytes != key) entries += other.encoded;
      }
    }
    if (number == section) entries += entry;
    if (!entries.empty()) result += wire_field(number, entries);
  }
  return result;
}

/// Versions of a parser take the same list as an attribute, as one input or as many.
std::vector<std::string> listed_texts(const Node& parser, std::span<const Tensor> operands,
                                      const std::string& argument) {
  if (const AttrValue* listed = parser.find_attr(argument)) return mapped(listed->list(), &AttrValue::text);
  std::vector<std::string> texts;
  for (size_t slot = 0; slot < operands.size(); ++slot) {
    if (argument_at(parser, slot).name != argument) continue;
    if (!operands[slot].valid()) return {};
    std::ranges::copy(operands[slot].values<std::string>(), std::back_inserter(texts));
  }
  return texts;
}

template <typename Argument>
size_t first_place_of(const Node& parser, const std::string& name, const Argument& argument) {
  size_t place = 0;
  while (!argument(parser, place).name.empty() && argument(parser, place).name != name) ++place;
  return place;
}

void add_features(const Node& parser, std::span<const Tensor> operands, const std::string& prefix,
                  ParsedFeature::Layout layout, std::vector<ParsedFeature>& features) {
  using Layout = ParsedFeature::Layout;
  const std::string stem = prefix + std::array{"sparse", "dense", "ragged"}[static_cast<size_t>(layout)];
  const std::vector<std::string> keys = listed_texts(parser, operands, stem + "_keys");
  if (keys.empty()) return;
  const size_t values = first_place_of(parser, stem + "_values", argument_of_output);
  const size_t rows = first_place_of(parser, stem + (layout == Layout::sparse ? "_indices" : "_row_splits"),
                                     argument_of_output);
  const size_t defaults = first_place_of(parser, stem + "_defaults", argument_at);
  for (size_t i = 0; i < keys.size(); ++i) {
    ParsedFeature feature{keys[i], output_dtype(parser, static_cast<int>(values + i)), layout, values + i,
                          rows + i};
    feature.is_list = prefix == "feature_list_";
    feature.repeats = feature.is_list || layout != Layout::dense;
    if (layout == Layout::dense && i < parser.attr(stem + "_shapes").list().size()) {
      const Shape& shape = parser.attr(stem + "_shapes").list()[i].shape();
      Dims dims = shape.has_rank() ? shape.dims() : Dims();
      feature.repeats |= std::erase(dims, unknown_dim) > 0;
      feature.count = element_count(dims);
    }
    feature.may_be_absent =
        feature.repeats || (defaults + i < operands.size() && operands[defaults + i].size() > 0);
    features.push_back(std::move(feature));
  }
}

}  // namespace

std::vector<ParsedFeature> parsed_features(const Node& parser, std::span<const Tensor> operands) {
  using enum ParsedFeature::Layout;
  std::vector<ParsedFeature> features;
  for (const std::string prefix : {"", "context_", "feature_list_"}) {
    for (const ParsedFeature::Layout layout : {sparse, dense, ragged})
      add_features(parser, operands, prefix, layout, features);
  }
  return features;
}

std::pair<int64_t, int64_t> values_of_example(const ParsedFeature& feature, std::span<const Tensor> outputs,
                                              int64_t example, int64_t examples) {
  const int64_t count = outputs[feature.port].size();
  if (feature.layout == ParsedFeature::Layout::dense || examples == 1)
    return {example * count / examples, (example + 1) * count / examples};
  if (feature.rows_port >= outputs.size()) return {};
  const Tensor& rows = outputs[feature.rows_port];
  const std::vector<int64_t> numbers = to_integers(rows);
  if (feature.layout == ParsedFeature::Layout::ragged) return {numbers[example], numbers[example + 1]};
  std::pair<int64_t, int64_t> span;
  for (int64_t i = 0; i < count; ++i) {
    span.first += numbers[i * rows.dim(1)] < example ? 1 : 0;
    span.second += numbers[i * rows.dim(1)] <= example ? 1 : 0;
  }
  return span;
}

bool has_feature(std::string_view example, const std::string& key) {
  return std::ranges::any_of(sections, [&](int section) {
    return std::ranges::any_of(repeated_field(nested_field({example}, {section}), 1),
                               [&](const WireField& entry) { return nested_field(entry, {1}).bytes == key; });
  });
}

std::string without_feature(std::string_view example, const std::string& key) {
  return rebuilt(example, key, 0, {});
}

std::string with_feature(std::string_view example, const ParsedFeature& feature, const Tensor& values) {
  std::string encoded = feature.is_list ? "" : encode_feature(values);
  for (int64_t at = 0; feature.is_list && feature.count > 0 && at + feature.count <= values.size();
       at += feature.count)
    encoded += wire_field(1, encode_feature(values.part(at, {feature.count})));
  return rebuilt(example, feature.key, sections[feature.is_list ? 1 : 0],
                 wire_field(1, wire_field(1, feature.key) + wire_field(2, encoded)));
}

}  // namespace graft
