#include <algorithm>
#include <unordered_map>

#include "engine/base/error.h"
#include "engine/interpreter/kernels/structural/blocks.h"
#include "engine/interpreter/kernels/structural/features.h"
#include "engine/interpreter/kernels/structural/partial.h"
#include "engine/interpreter/kernels/structural/rows.h"
#include "engine/interpreter/kernels/structural/table.h"
#include "engine/tensor/convert.h"
#include "proto/example.pb.h"

namespace graft::structural {
namespace {

/// Where a name comes twice the last feature counts. One that has no list is passed over, except in a sparse
/// read of a batch.
enum class Reading { sparse, dense };

class ExampleBatch {
 public:
  explicit ExampleBatch(const Tensor& serialized)
      : examples_(serialized.size()), features_(serialized.size()), is_single_(serialized.rank() == 0) {
    for (size_t i = 0; i < examples_.size(); ++i) {
      if (!examples_[i].ParseFromString(serialized.values<std::string>()[i]))
        fail("input {} is not a tf.Example", i);
      for (const auto& named : examples_[i].features().feature()) {
        Found& found = features_[i][named.key()];
        found.last = &named.value();
        if (named.value().kind_case() != pb::Feature::KIND_NOT_SET) found.last_with_list = &named.value();
      }
    }
  }

  FeatureColumn column(const std::string& key, Reading reading) const {
    FeatureColumn column{key};
    for (const auto& by_name : features_) {
      const auto entry = by_name.find(key);
      const Found found = entry != by_name.end() ? entry->second : Found();
      column.features.push_back(reading == Reading::dense || is_single_ ? found.last_with_list : found.last);
    }
    return column;
  }

 private:
  struct Found {
    const pb::Feature* last = nullptr;
    const pb::Feature* last_with_list = nullptr;
  };

  std::vector<pb::Example> examples_;
  std::vector<std::unordered_map<std::string_view, Found>> features_;
  bool is_single_;
};

/// As many items of shape `item` as the longest example has; shorter ones are padded.
Tensor padded_feature(const FeatureColumn& column, const Dims& item, const Tensor& padding) {
  if (padding.size() != 1)
    fail("feature {} needs one padding value, not {}", quoted_text(column.key), padding.size());
  const FeatureRows rows = feature_rows(column, padding.dtype());
  const int64_t width = longest_row(rows.splits);
  const auto items = [&](int64_t length) {
    return divide_dim(length, element_count(item), "a feature's length");
  };
  Tensor dense = filled(joined({std::ssize(column.features), items(width)}, item), padding);
  for (int64_t i = 0; i < dense.dim(0); ++i) {
    const int64_t length = rows.splits[i + 1] - rows.splits[i];
    items(length);
    copy_elements(rows.values, rows.splits[i], dense, i * width, length);
  }
  return dense;
}

Tensor dense_feature(const FeatureColumn& column, const Dims& dims, const Tensor& fallback) {
  const bool varies = !dims.empty() && dims[0] == unknown_dim;
  return varies ? padded_feature(column, dims_from(dims, 1), fallback)
                : fixed_feature(column, dims, fallback);
}

Shapes parse_example_rule(const ShapeCall& call) {
  Shape batch = call.shape(0);
  if (!call.node.is("ParseExampleV2") || batch.rank() > 1) {
    batch = with_rank(batch, call.node.is("ParseSingleExample") ? 0 : 1, "serialized");
  }
  const int64_t rank = add_dims(batch.rank(), 1);
  const size_t sparse = call.attr("sparse_types").list().size();
  Shapes results(sparse, Dims{unknown_dim, rank});
  results.insert(results.end(), sparse, Shape::of_rank(1));
  results.insert(results.end(), sparse, Dims{rank});
  for (const AttrValue& dense : call.attr("dense_shapes").list())
    results.push_back(batch.concatenate(dense.shape()));
  results.insert(results.end(), 2 * listed_attr(call.node, "ragged_value_types").size(), Shape::of_rank(1));
  same_dim(std::ssize(results), *output_count(call.node), "the numbers of features and of outputs");
  return results;
}

/// Each of the three ops takes them in its own way.
FeatureKeys feature_keys(const KernelCall& call) {
  const auto given = [&](int64_t first, int64_t count) {
    return given_keys(call.inputs.subspan(first, count));
  };
  if (call.node.is("ParseExampleV2")) return {given(2, 1), given(3, 1), given(4, 1)};
  if (call.node.is("ParseExample")) {
    const int64_t sparse = call.attr("Nsparse").integer();
    return {given(2, sparse), given(2 + sparse, call.attr("Ndense").integer())};
  }
  return {given_keys(call.node, "sparse_keys"), given_keys(call.node, "dense_keys")};
}

void check_keys(const Node& node, const FeatureKeys& keys) {
  expect_key_count(node, keys.sparse, "sparse_types");
  expect_key_count(node, keys.dense, "Tdense");
  expect_key_count(node, keys.dense, "dense_shapes");
  expect_key_count(node, keys.ragged, "ragged_value_types");
  expect_key_count(node, keys.ragged, "ragged_split_types");
  if (const std::string* key = keys.repeated()) fail("feature {} is asked for twice", quoted_text(*key));
}

Tensors parse_example(const KernelCall& call) {
  const FeatureKeys keys = feature_keys(call);
  check_keys(call.node, keys);
  if (!call.node.is("ParseSingleExample")) check_example_names(call.input(1), call.input(0));
  const ExampleBatch batch(call.input(0));
  const Dims& batch_dims = call.input(0).dims();
  Tensors outputs;
  append_parsed(keys.sparse, outputs, [&](size_t i) {
    const FeatureRows rows = feature_rows(batch.column(keys.sparse[i], Reading::sparse),
                                          listed_type(call.node, "sparse_types", i));
    const Tensors parts = sparse_rows(rows.splits, rows.values);
    return batch_dims.empty() ? without_batch_axis(parts) : parts;
  });
  append_parsed(keys.dense, outputs, [&](size_t i) -> Tensors {
    const Dims& dims = call.attr("dense_shapes").list()[i].shape().dims();
    const Tensor dense = dense_feature(batch.column(keys.dense[i], Reading::dense), dims,
                                       call.inputs.last(keys.dense.size())[i]);
    return {dense.reshaped(joined(batch_dims, dims_from(dense.dims(), 1)))};
  });
  append_parsed(keys.ragged, outputs, [&](size_t i) -> Tensors {
    const FeatureRows rows = feature_rows(batch.column(keys.ragged[i], Reading::sparse),
                                          listed_type(call.node, "ragged_value_types", i));
    return {rows.values, index_vector(listed_type(call.node, "ragged_split_types", i),
                                      batch_dims.empty() ? Dims() : rows.splits)};
  });
  return outputs;
}

}  // namespace

Kernels example_kernels() {
  return {
      checked("ParseExample", parse_example_rule, parse_example),
      checked("ParseExampleV2", parse_example_rule, parse_example),
      checked("ParseSingleExample", parse_example_rule, parse_example),
  };
}

}  // namespace graft::structural
