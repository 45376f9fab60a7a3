#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/graph/node.h"

// Serialized tf.Examples and tf.SequenceExamples: what a parser reads from them, and how to change that. The
// empty text is an example without features.

namespace graft {

struct ParsedFeature {
  enum class Layout { sparse, dense, ragged };

  std::string key;
  DType dtype;
  Layout layout;
  /// The parser's output that holds its values, and unless it is dense the one that tells whose each is.
  size_t port;
  size_t rows_port = 0;
  /// How many values; with `repeats`, any multiple of that.
  int64_t count = 1;
  bool repeats = false;
  /// A feature list of a sequence, with `count` values in each step.
  bool is_list = false;
  bool may_be_absent = false;
};

/// `operands` are the parser's inputs, invalid where they are unknown.
std::vector<ParsedFeature> parsed_features(const Node& parser, std::span<const Tensor> operands);
/// Where in the feature's output those of one example of the batch begin and end.
std::pair<int64_t, int64_t> values_of_example(const ParsedFeature& feature, std::span<const Tensor> outputs,
                                              int64_t example, int64_t examples);

bool has_feature(std::string_view example, const std::string& key);
std::string without_feature(std::string_view example, const std::string& key);
std::string with_feature(std::string_view example, const ParsedFeature& feature, const Tensor& values);

}  // namespace graft
