#include <algorithm>

#include "engine/base/error.h"
#include "engine/interpreter/kernels/structural/blocks.h"
#include "engine/interpreter/kernels/structural/features.h"
#include "engine/interpreter/kernels/structural/partial.h"
#include "engine/interpreter/kernels/structural/rows.h"
#include "engine/interpreter/kernels/structural/table.h"
#include "engine/tensor/convert.h"
#include "proto/example.pb.h"

// A tf.SequenceExample has a context, which is like a tf.Example, and feature lists, with a feature for each
// step of a sequence.

namespace graft::structural {
namespace {

/// One feature list of all the examples.
struct FeatureSteps {
  FeatureColumn steps;
  /// Which steps belong to each example.
  Dims splits{0};
};

/// Where a name comes twice, the last entry counts.
template <typename Entries>
auto* last_entry_named(const Entries& entries, const std::string& key) {
  const auto found =
      std::find_if(entries.rbegin(), entries.rend(), [&](auto& entry) { return entry.key() == key; });
  return found != entries.rend() ? &found->value() : nullptr;
}

class SequenceBatch {
 public:
  explicit SequenceBatch(const Tensor& serialized) : examples_(serialized.size()), dims_(serialized.dims()) {
    for (size_t i = 0; i < examples_.size(); ++i) {
      if (!examples_[i].ParseFromString(serialized.values<std::string>()[i])) {
        fail("input {} is not a tf.SequenceExample", i);
      }
    }
  }

  /// Empty for a single example, whose results have no axis for the batch.
  const Dims& dims() const { return dims_; }

  FeatureColumn context(const std::string& key) const {
    FeatureColumn column{key};
    for (const pb::SequenceExample& example : examples_) {
      column.features.push_back(last_entry_named(example.context().feature(), key));
    }
    return column;
  }

  FeatureSteps list(const std::string& key, bool may_be_missing = true) const {
    FeatureSteps list{{key}};
    for (const pb::SequenceExample& example : examples_) {
      if (const auto* found = last_entry_named(example.feature_lists().feature_list(), key)) {
        for (const pb::Feature& step : found->feature()) list.steps.features.push_back(&step);
      } else if (!may_be_missing) {
        fail("example {} lacks the required feature list {}", list.splits.size() - 1, quoted_text(key));
      }
      list.splits.push_back(std::ssize(list.steps.features));
    }
    return list;
  }

  Tensors shaped_sparse(const Tensors& parts) const {
    return dims_.empty() ? without_batch_axis(parts) : parts;
  }
  Tensor shaped_dense(const Tensor& rows) const {
    return rows.reshaped(joined(dims_, dims_from(rows.dims(), 1)));
  }
  /// For a single example TensorFlow gives a scalar that it never sets, and that its callers ignore.
  Tensor shaped_splits(DType dtype, const Dims& splits) const {
    return dims_.empty() ? Tensor::zeros(dtype, {}) : index_vector(dtype, splits);
  }

 private:
  std::vector<pb::SequenceExample> examples_;
  Dims dims_;
};

/// What to parse, which each of the three ops takes in its own way.
struct SequenceRequest {
  FeatureKeys context;
  FeatureKeys lists;
  /// The dense feature lists that may be missing.
  std::vector<std::string> optional_lists;
  std::span<const Tensor> defaults;
};

SequenceRequest request_by_attrs(const KernelCall& call) {
  const auto keys = [&](std::string_view attr) { return given_keys(call.node, attr); };
  return {{keys("context_sparse_keys"), keys("context_dense_keys")},
          {keys("feature_list_sparse_keys"), keys("feature_list_dense_keys")},
          keys("feature_list_dense_missing_assumed_empty"),
          call.inputs.subspan(2)};
}

SequenceRequest request_by_vectors(const KernelCall& call) {
  const auto keys = [&](size_t slot) { return given_keys(call.inputs.subspan(slot, 1)); };
  SequenceRequest request{
      {keys(2), keys(3), keys(4)}, {keys(5), keys(6), keys(7)}, {}, call.inputs.subspan(9)};
  const std::span<const bool> is_optional = call.input(8).values<bool>();
  same_dim(std::ssize(is_optional), std::ssize(request.lists.dense),
           "the numbers of dense lists and their flags");
  for (size_t i = 0; i < is_optional.size(); ++i) {
    if (is_optional[i]) request.optional_lists.push_back(request.lists.dense[i]);
  }
  return request;
}

SequenceRequest request_by_scalars(const KernelCall& call) {
  expect_rank(call.input(1).dims(), 1, "feature_list_dense_missing_assumed_empty");
  std::span<const Tensor> rest = call.inputs.subspan(2, call.inputs.size() - 3);
  const auto next_keys = [&](std::string_view count) {
    const std::span<const Tensor> keys = rest.first(call.attr(count).integer());
    for (const Tensor& key : keys) expect_rank(key.dims(), 0, "each key");
    rest = rest.subspan(keys.size());
    return given_keys(keys);
  };
  return {{next_keys("Ncontext_sparse"), next_keys("Ncontext_dense")},
          {next_keys("Nfeature_list_sparse"), next_keys("Nfeature_list_dense")},
          given_keys(call.inputs.subspan(1, 1)),
          rest};
}

void check_sequence_keys(const Node& node, const FeatureKeys& keys, const std::string& group,
                         std::string_view dense_types) {
  expect_key_count(node, keys.sparse, group + "_sparse_types");
  expect_key_count(node, keys.dense, dense_types);
  expect_key_count(node, keys.dense, group + "_dense_shapes");
  expect_key_count(node, keys.ragged, group + "_ragged_value_types");
  expect_key_count(node, keys.ragged, group + "_ragged_split_types");
  if (const std::string* key = keys.repeated())
    unsupported("feature {} is asked for twice", quoted_text(*key));
}

void append_context(const Node& node, const SequenceBatch& batch, const SequenceRequest& request,
                    Tensors& outputs) {
  const FeatureKeys& keys = request.context;
  append_parsed(keys.sparse, outputs, [&](size_t i) {
    const FeatureRows rows =
        feature_rows(batch.context(keys.sparse[i]), listed_type(node, "context_sparse_types", i));
    return batch.shaped_sparse(sparse_rows(rows.splits, rows.values));
  });
  append_parsed(keys.dense, outputs, [&](size_t i) -> Tensors {
    const Dims& dims = node.attr("context_dense_shapes").list()[i].shape().dims();
    if (batch.dims() == Dims{0} && request.defaults[i].size() != element_count(dims)) {
      fail("an empty batch lacks the required feature {}", quoted_text(keys.dense[i]));
    }
    return {batch.shaped_dense(fixed_feature(batch.context(keys.dense[i]), dims, request.defaults[i]))};
  });
  append_parsed(keys.ragged, outputs, [&](size_t i) -> Tensors {
    const FeatureRows rows =
        feature_rows(batch.context(keys.ragged[i]), listed_type(node, "context_ragged_value_types", i));
    return {rows.values,
            batch.shaped_splits(listed_type(node, "context_ragged_split_types", i), rows.splits)};
  });
}

/// Indexed by example, step and position.
Tensors sparse_steps(const FeatureSteps& list, DType dtype) {
  const FeatureRows rows = feature_rows(list.steps, dtype);
  const int64_t examples = std::ssize(list.splits) - 1;
  Dims indices;
  for (int64_t example = 0; example < examples; ++example) {
    for (int64_t step = list.splits[example]; step < list.splits[example + 1]; ++step) {
      for (int64_t i = 0; i < rows.splits[step + 1] - rows.splits[step]; ++i) {
        indices.insert(indices.end(), {example, step - list.splits[example], i});
      }
    }
  }
  return {Tensor::of({rows.values.size(), 3}, indices), rows.values,
          index_vector(DType::int64, {examples, longest_row(list.splits), longest_row(rows.splits)})};
}

/// The steps, padded with zeros to the longest sequence, and each sequence's length.
Tensors dense_steps(const FeatureSteps& list, const Dims& dims, DType dtype) {
  const int64_t width = element_count(dims);
  if (width == 0) unsupported("the steps of feature list {} have no elements", quoted_text(list.steps.key));
  const Tensor steps = fixed_feature(list.steps, dims, Tensor::zeros(dtype, {0}));
  const int64_t longest = longest_row(list.splits);
  Dims lengths(list.splits.size() - 1);
  Tensor dense = Tensor::zeros(dtype, joined({std::ssize(lengths), longest}, dims));
  for (int64_t i = 0; i < std::ssize(lengths); ++i) {
    lengths[i] = list.splits[i + 1] - list.splits[i];
    copy_elements(steps, list.splits[i] * width, dense, i * longest * width, lengths[i] * width);
  }
  return {dense, index_vector(DType::int64, lengths)};
}

bool gives_lengths(const Node& node) { return !node.is("ParseSingleSequenceExample"); }

void append_lists(const Node& node, const SequenceBatch& batch, const SequenceRequest& request,
                  Tensors& outputs) {
  const FeatureKeys& keys = request.lists;
  append_parsed(keys.sparse, outputs, [&](size_t i) {
    return batch.shaped_sparse(
        sparse_steps(batch.list(keys.sparse[i]), listed_type(node, "feature_list_sparse_types", i)));
  });
  append_parsed(keys.dense, outputs, [&](size_t i) {
    const bool is_optional = std::ranges::count(request.optional_lists, keys.dense[i]) > 0;
    const Dims& dims = node.attr("feature_list_dense_shapes").list()[i].shape().dims();
    Tensors parts = dense_steps(batch.list(keys.dense[i], is_optional), dims,
                                listed_type(node, "feature_list_dense_types", i));
    for (Tensor& part : parts) part = batch.shaped_dense(part);
    if (!gives_lengths(node)) parts.pop_back();
    return parts;
  });
  append_parsed(keys.ragged, outputs, [&](size_t i) -> Tensors {
    const FeatureSteps list = batch.list(keys.ragged[i]);
    const FeatureRows rows =
        feature_rows(list.steps, listed_type(node, "feature_list_ragged_value_types", i));
    const DType splits = listed_type(node, "feature_list_ragged_split_types", i);
    return {rows.values, batch.shaped_splits(splits, list.splits), index_vector(splits, rows.splits)};
  });
}

Tensors parse_sequence_example(const KernelCall& call) {
  const bool is_single = call.node.is("ParseSingleSequenceExample");
  const SequenceRequest request = is_single                              ? request_by_scalars(call)
                                  : call.node.is("ParseSequenceExample") ? request_by_attrs(call)
                                                                         : request_by_vectors(call);
  check_example_names(is_single ? call.inputs.back() : call.input(1), call.input(0));
  check_sequence_keys(call.node, request.context, "context", "Tcontext_dense");
  check_sequence_keys(call.node, request.lists, "feature_list", "feature_list_dense_types");
  const SequenceBatch batch(call.input(0));
  Tensors outputs;
  append_context(call.node, batch, request, outputs);
  append_lists(call.node, batch, request, outputs);
  return outputs;
}

Shape sequence_batch_shape(const ShapeCall& call) {
  if (call.node.is("ParseSingleSequenceExample")) return with_rank(call.shape(0), 0, "serialized");
  if (call.shape(0).rank() > 1) expect_rank(call.shape(0), 1, "serialized");
  return call.shape(0);
}

Shapes parse_sequence_rule(const ShapeCall& call) {
  const Shape batch = sequence_batch_shape(call);
  const Shape vector = Shape::of_rank(1);
  const Shape splits = batch.rank() == 1 ? Shape{add_dims(batch.dim(0), 1)} : batch;
  Shapes results;
  const auto for_each_of = [&](std::string_view attr, const Shapes& parts) {
    for (const Shape& part : parts) results.insert(results.end(), listed_attr(call.node, attr).size(), part);
  };
  const auto sparse = [&](int64_t own_axes) -> Shapes {
    const int64_t rank = add_dims(batch.rank(), own_axes);
    return {Dims{unknown_dim, rank}, vector, Dims{rank}};
  };
  const auto append_dense = [&](std::string_view attr, const Shape& leading) {
    for (const AttrValue& item : call.attr(attr).list()) results.push_back(leading.concatenate(item.shape()));
  };
  for_each_of("context_sparse_types", sparse(1));
  append_dense("context_dense_shapes", batch);
  for_each_of("context_ragged_value_types", {vector, splits});
  for_each_of("feature_list_sparse_types", sparse(2));
  append_dense("feature_list_dense_shapes", batch.concatenate(vector));
  if (gives_lengths(call.node)) for_each_of("feature_list_dense_types", {batch});
  for_each_of("feature_list_ragged_value_types", {vector, splits, vector});
  same_dim(std::ssize(results), output_count(call.node).value_or(0),
           "the numbers of features and of outputs");
  return results;
}

}  // namespace

Kernels sequence_example_kernels() {
  return {
      checked("ParseSequenceExample", parse_sequence_rule, parse_sequence_example),
      checked("ParseSequenceExampleV2", parse_sequence_rule, parse_sequence_example),
      checked("ParseSingleSequenceExample", parse_sequence_rule, parse_sequence_example),
  };
}

}  // namespace graft::structural
