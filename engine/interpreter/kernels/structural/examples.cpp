#include <algorithm>
#include <unordered_map>

#include "engine/base/error.h"
#include "engine/interpreter/kernels/structural/blocks.h"
#include "engine/interpreter/kernels/structural/partial.h"
#include "engine/interpreter/kernels/structural/rows.h"
#include "engine/interpreter/kernels/structural/table.h"
#include "engine/tensor/convert.h"
#include "proto/example.pb.h"

namespace graft::structural {
namespace {

/// Where a name comes twice the last feature counts, but a dense read passes over one that has no list.
enum class Reading { sparse, dense };

class ExampleBatch {
 public:
  explicit ExampleBatch(const Tensor& serialized)
      : examples_(serialized.size()), features_(serialized.size()) {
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

  int64_t size() const { return std::ssize(examples_); }

  /// Invalid when the example lacks the feature.
  Tensor values(int64_t example, const std::string& key, DType dtype, Reading reading) const {
    const auto found = features_[example].find(key);
    if (found == features_[example].end()) return {};
    Tensor values =
        as_tensor(reading == Reading::dense ? *found->second.last_with_list : *found->second.last);
    if (values.valid() && values.dtype() != dtype) {
      fail("feature {} is {}, not {}", quoted_text(key), to_string(values.dtype()), to_string(dtype));
    }
    return values;
  }

 private:
  struct Found {
    const pb::Feature* last = nullptr;
    const pb::Feature* last_with_list = &pb::Feature::default_instance();
  };

  template <typename T, typename List>
  static Tensor listed(const List& list) {
    return Tensor::of<T>({list.value_size()}, {list.value().begin(), list.value().end()});
  }

  static Tensor as_tensor(const pb::Feature& feature) {
    if (feature.has_bytes_list()) return listed<std::string>(feature.bytes_list());
    if (feature.has_float_list()) return listed<float>(feature.float_list());
    return feature.has_int64_list() ? listed<int64_t>(feature.int64_list()) : Tensor();
  }

  std::vector<pb::Example> examples_;
  std::vector<std::unordered_map<std::string_view, Found>> features_;
};

/// One feature of all the examples.
struct FeatureRows {
  Tensor values;
  Dims splits{0};
};

FeatureRows feature_rows(const ExampleBatch& batch, const std::string& key, DType dtype,
                         Reading reading = Reading::sparse) {
  FeatureRows rows;
  Tensors lists;
  for (int64_t i = 0; i < batch.size(); ++i) {
    lists.push_back(batch.values(i, key, dtype, reading));
    rows.splits.push_back(rows.splits.back() + lists.back().size());
  }
  rows.values = Tensor::uninitialized(dtype, {rows.splits.back()});
  for (int64_t i = 0; i < batch.size(); ++i) {
    if (lists[i].valid()) copy_elements(lists[i], 0, rows.values, rows.splits[i], lists[i].size());
  }
  return rows;
}

Tensor fixed_feature(const ExampleBatch& batch, const std::string& key, const Dims& dims,
                     const Tensor& fallback) {
  if (fallback.size() > 0) same_shape(fallback.dims(), dims, "the shapes of a default and its feature");
  const int64_t width = element_count(dims);
  Tensor dense = Tensor::uninitialized(fallback.dtype(), joined({batch.size()}, dims));
  for (int64_t i = 0; i < batch.size(); ++i) {
    const Tensor own = batch.values(i, key, fallback.dtype(), Reading::dense);
    if (!own.valid() && fallback.size() == 0)
      fail("example {} lacks the required feature {}", i, quoted_text(key));
    if (own.valid() && own.size() != width)
      fail("feature {} has {} values, not {}", quoted_text(key), own.size(), width);
    copy_elements(own.valid() ? own : fallback, 0, dense, i * width, width);
  }
  return dense;
}

/// As many items of shape `item` as the longest example has; shorter ones are padded.
Tensor padded_feature(const ExampleBatch& batch, const std::string& key, const Dims& item,
                      const Tensor& padding) {
  if (padding.size() != 1)
    fail("feature {} needs one padding value, not {}", quoted_text(key), padding.size());
  const FeatureRows rows = feature_rows(batch, key, padding.dtype(), Reading::dense);
  const int64_t width = longest_row(rows.splits);
  const auto items = [&](int64_t length) {
    return divide_dim(length, element_count(item), "a feature's length");
  };
  Tensor dense = filled(joined({batch.size(), items(width)}, item), padding);
  for (int64_t i = 0; i < batch.size(); ++i) {
    const int64_t length = rows.splits[i + 1] - rows.splits[i];
    items(length);
    copy_elements(rows.values, rows.splits[i], dense, i * width, length);
  }
  return dense;
}

Tensor dense_feature(const ExampleBatch& batch, const std::string& key, const Dims& dims,
                     const Tensor& fallback) {
  const bool varies = !dims.empty() && dims[0] == unknown_dim;
  return varies ? padded_feature(batch, key, dims_from(dims, 1), fallback)
                : fixed_feature(batch, key, dims, fallback);
}

/// Zero for a list that this version of the op does not have.
size_t listed_count(const Node& node, std::string_view attr) {
  return node.op->find_attr(attr) != nullptr ? node.attr(attr).list().size() : 0;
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
  results.insert(results.end(), 2 * listed_count(call.node, "ragged_value_types"), Shape::of_rank(1));
  same_dim(std::ssize(results), *output_count(call.node), "the numbers of features and of outputs");
  return results;
}

/// The names of the features to parse, which each of the three ops takes in its own way.
struct FeatureKeys {
  std::vector<std::string> sparse;
  std::vector<std::string> dense;
  std::vector<std::string> ragged;
};

FeatureKeys feature_keys(const KernelCall& call) {
  const auto given = [&](int64_t first, int64_t count) {
    std::vector<std::string> keys;
    for (const Tensor& input : call.inputs.subspan(first, count)) {
      keys.insert(keys.end(), input.values<std::string>().begin(), input.values<std::string>().end());
    }
    return keys;
  };
  if (call.node.is("ParseExampleV2")) return {given(2, 1), given(3, 1), given(4, 1)};
  if (call.node.is("ParseExample")) {
    const int64_t sparse = call.attr("Nsparse").integer();
    return {given(2, sparse), given(2 + sparse, call.attr("Ndense").integer()), {}};
  }
  FeatureKeys keys;
  for (const AttrValue& key : call.attr("sparse_keys").list()) keys.sparse.push_back(key.text());
  for (const AttrValue& key : call.attr("dense_keys").list()) keys.dense.push_back(key.text());
  return keys;
}

void check_keys(const Node& node, const FeatureKeys& keys) {
  const auto expect_count = [&](const std::vector<std::string>& names, std::string_view attr) {
    const size_t count = listed_count(node, attr);
    if (names.size() != count) fail("there are {} keys for {} {}", names.size(), count, attr);
  };
  expect_count(keys.sparse, "sparse_types");
  expect_count(keys.dense, "Tdense");
  expect_count(keys.dense, "dense_shapes");
  expect_count(keys.ragged, "ragged_value_types");
  expect_count(keys.ragged, "ragged_split_types");
  std::unordered_map<std::string_view, int> uses;
  for (const auto* names : {&keys.sparse, &keys.dense, &keys.ragged}) {
    for (const std::string& key : *names) {
      if (++uses[key] > 1) fail("feature {} is asked for twice", quoted_text(key));
    }
  }
}

/// All the indices, then all the values, then all the shapes.
Tensors sparse_features(const KernelCall& call, const ExampleBatch& batch,
                        const std::vector<std::string>& keys) {
  const std::vector<DType> types = call.attr("sparse_types").dtypes();
  Tensors outputs(3 * keys.size());
  for (size_t i = 0; i < keys.size(); ++i) {
    const FeatureRows rows = feature_rows(batch, keys[i], types[i]);
    Tensors parts = sparse_rows(rows.splits, rows.values);
    if (call.input(0).rank() == 0) {
      parts[0] = sliced(parts[0], {0, 1}, {rows.values.size(), 1});
      parts[2] = parts[2].part(1, {1});
    }
    for (size_t part = 0; part < 3; ++part) outputs[part * keys.size() + i] = parts[part];
  }
  return outputs;
}

Tensors parse_example(const KernelCall& call) {
  const FeatureKeys keys = feature_keys(call);
  check_keys(call.node, keys);
  const ExampleBatch batch(call.input(0));
  Tensors outputs = sparse_features(call, batch, keys.sparse);
  for (size_t i = 0; i < keys.dense.size(); ++i) {
    const Dims& dims = call.attr("dense_shapes").list()[i].shape().dims();
    const Tensor dense = dense_feature(batch, keys.dense[i], dims, call.inputs.last(keys.dense.size())[i]);
    outputs.push_back(dense.reshaped(joined(call.input(0).dims(), dims_from(dense.dims(), 1))));
  }
  Tensors splits;
  for (size_t i = 0; i < keys.ragged.size(); ++i) {
    const FeatureRows rows =
        feature_rows(batch, keys.ragged[i], call.attr("ragged_value_types").list()[i].dtype());
    outputs.push_back(rows.values);
    splits.push_back(index_vector(call.attr("ragged_split_types").list()[i].dtype(),
                                  call.input(0).rank() > 0 ? rows.splits : Dims()));
  }
  outputs.insert(outputs.end(), splits.begin(), splits.end());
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
