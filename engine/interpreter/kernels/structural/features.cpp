#include "engine/interpreter/kernels/structural/features.h"

#include <unordered_set>

#include "engine/base/error.h"
#include "engine/base/vectors.h"
#include "engine/interpreter/kernels/structural/blocks.h"
#include "engine/interpreter/kernels/structural/partial.h"
#include "engine/tensor/convert.h"
#include "proto/example.pb.h"

namespace graft::structural {
namespace {

template <typename T, typename List>
Tensor listed_values(const List& list) {
  return Tensor::of<T>({list.value_size()}, {list.value().begin(), list.value().end()});
}

Tensor feature_values(const pb::Feature* feature, const std::string& key, DType dtype) {
  Tensor values = feature == nullptr          ? Tensor::zeros(dtype, {0})
                  : feature->has_bytes_list() ? listed_values<std::string>(feature->bytes_list())
                  : feature->has_float_list() ? listed_values<float>(feature->float_list())
                  : feature->has_int64_list() ? listed_values<int64_t>(feature->int64_list())
                                              : Tensor::zeros(dtype, {0});
  if (values.dtype() != dtype) {
    fail("feature {} is {}, not {}", quoted_text(key), to_string(values.dtype()), to_string(dtype));
  }
  return values;
}

}  // namespace

FeatureRows feature_rows(const FeatureColumn& column, DType dtype) {
  FeatureRows rows;
  Tensors lists;
  for (const pb::Feature* feature : column.features) {
    lists.push_back(feature_values(feature, column.key, dtype));
    rows.splits.push_back(rows.splits.back() + lists.back().size());
  }
  rows.values = Tensor::uninitialized(dtype, {rows.splits.back()});
  for (size_t i = 0; i < lists.size(); ++i)
    copy_elements(lists[i], 0, rows.values, rows.splits[i], lists[i].size());
  return rows;
}

Tensor fixed_feature(const FeatureColumn& column, const Dims& dims, const Tensor& fallback) {
  if (fallback.size() > 0) same_shape(fallback.dims(), dims, "the shapes of a default and its feature");
  const int64_t width = element_count(dims);
  Tensor dense = Tensor::uninitialized(fallback.dtype(), joined({std::ssize(column.features)}, dims));
  for (int64_t i = 0; i < dense.dim(0); ++i) {
    const pb::Feature* feature = column.features[i];
    if (feature == nullptr && fallback.size() == 0) {
      fail("example {} lacks the required feature {}", i, quoted_text(column.key));
    }
    const Tensor values =
        feature != nullptr ? feature_values(feature, column.key, fallback.dtype()) : fallback;
    if (values.size() != width)
      fail("feature {} has {} values, not {}", quoted_text(column.key), values.size(), width);
    copy_elements(values, 0, dense, i * width, width);
  }
  return dense;
}

Tensors without_batch_axis(Tensors sparse) {
  const int64_t rank = sparse[2].size() - 1;
  sparse[0] = sliced(sparse[0], {0, 1}, {sparse[1].size(), rank});
  sparse[2] = sparse[2].part(1, {rank});
  return sparse;
}

void append_parsed(const std::vector<std::string>& keys, Tensors& outputs,
                   const std::function<Tensors(size_t)>& parse) {
  std::vector<Tensors> features(keys.size());
  for (size_t i = 0; i < keys.size(); ++i) features[i] = parse(i);
  for (size_t part = 0; !features.empty() && part < features[0].size(); ++part) {
    for (const Tensors& parts : features) outputs.push_back(parts[part]);
  }
}

const AttrValue::List& listed_attr(const Node& node, std::string_view attr) {
  static const AttrValue::List none;
  return node.op->find_attr(attr) != nullptr ? node.attr(attr).list() : none;
}

DType listed_type(const Node& node, std::string_view attr, size_t index) {
  return node.attr(attr).list()[index].dtype();
}

std::vector<std::string> given_keys(std::span<const Tensor> inputs) {
  std::vector<std::string> keys;
  for (const Tensor& input : inputs) {
    keys.insert(keys.end(), input.values<std::string>().begin(), input.values<std::string>().end());
  }
  return keys;
}

std::vector<std::string> given_keys(const Node& node, std::string_view attr) {
  return mapped(node.attr(attr).list(), &AttrValue::text);
}

void expect_key_count(const Node& node, const std::vector<std::string>& keys, std::string_view attr) {
  const size_t count = listed_attr(node, attr).size();
  if (keys.size() != count) fail("there are {} keys for {} {}", keys.size(), count, attr);
}

void check_example_names(const Tensor& names, const Tensor& serialized) {
  if (names.size() > 0) same_shape(names.dims(), serialized.dims(), "the shapes of the names and examples");
}

const std::string* FeatureKeys::repeated() const {
  std::unordered_set<std::string_view> seen;
  for (const auto* names : {&sparse, &dense, &ragged}) {
    for (const std::string& key : *names) {
      if (!seen.insert(key).second) return &key;
    }
  }
  return nullptr;
}

}  // namespace graft::structural
