#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/graph/node.h"

// What the parsers of tf.Example and tf.SequenceExample share: from stored features to tensors.

namespace graft::pb {
class Feature;
}

namespace graft::structural {

/// One feature of each example in a batch, or of each step in a sequence.
struct FeatureColumn {
  std::string key;
  /// Null where the feature is missing.
  std::vector<const pb::Feature*> features{};
};

/// All the values of a column, with a row for each feature.
struct FeatureRows {
  Tensor values;
  Dims splits{0};
};

FeatureRows feature_rows(const FeatureColumn& column, DType dtype);
/// Of shape `dims` for each feature. `fallback` stands in for a missing one, unless it is empty.
Tensor fixed_feature(const FeatureColumn& column, const Dims& dims, const Tensor& fallback);
/// The three parts of a sparse tensor whose first axis has length 1, without that axis.
Tensors without_batch_axis(Tensors sparse);
/// `parse` gives the parts of the feature with an index. Appends all the first parts, then all the second,
/// and so on.
void append_parsed(const std::vector<std::string>& keys, Tensors& outputs,
                   const std::function<Tensors(size_t)>& parse);

/// Empty for a list that this version of the op does not have.
const AttrValue::List& listed_attr(const Node& node, std::string_view attr);
DType listed_type(const Node& node, std::string_view attr, size_t index);
/// The strings in all these tensors, or in a list attribute.
std::vector<std::string> given_keys(std::span<const Tensor> inputs);
std::vector<std::string> given_keys(const Node& node, std::string_view attr);
void expect_key_count(const Node& node, const std::vector<std::string>& keys, std::string_view attr);
/// The examples' names, which only messages use, must be none or one for each.
void check_example_names(const Tensor& names, const Tensor& serialized);

/// The names of the features to parse.
struct FeatureKeys {
  std::vector<std::string> sparse;
  std::vector<std::string> dense;
  std::vector<std::string> ragged{};

  /// Null unless a name comes twice.
  const std::string* repeated() const;
};

}  // namespace graft::structural
