#include <functional>
#include <limits>

#include "engine/base/error.h"
#include "engine/interpreter/kernels/structural/blocks.h"
#include "engine/interpreter/kernels/structural/fingerprints.h"
#include "engine/interpreter/kernels/structural/partial.h"
#include "engine/interpreter/kernels/structural/rows.h"
#include "engine/interpreter/kernels/structural/table.h"
#include "engine/tensor/convert.h"

namespace graft::structural {
namespace {

using TextHash = std::function<uint64_t(std::string_view)>;

Tensor hash_buckets(const KernelCall& call, const Dims& result) {
  const int64_t buckets = call.attr("num_buckets").integer();
  if (buckets < 1) fail("num_buckets must be positive, not {}", buckets);
  TextHash hash = call.node.is("StringToHashBucket") ? murmur_hash : fingerprint;
  if (call.node.is("StringToHashBucketStrong")) hash = KeyedHash(call.attr("key").integers());
  Tensor output = Tensor::uninitialized(DType::int64, result);
  int64_t* next = output.mutable_values<int64_t>().data();
  for (const std::string& text : call.input(0).values<std::string>()) {
    *next++ = static_cast<int64_t>(hash(text) % static_cast<uint64_t>(buckets));
  }
  return output;
}

/// One feature of a cross: its values for each row of the batch.
struct CrossColumn {
  Tensor values;
  Dims splits;
  bool is_sparse;
};

size_t sparse_column_count(const Node& node) { return node.attr("N").integer(); }

size_t dense_column_count(const Node& node) { return node.attr("dense_types").list().size(); }

Shapes cross_rule(const ShapeCall& call) {
  const size_t sparse = sparse_column_count(call.node);
  same_dim(static_cast<int64_t>(sparse), std::ssize(call.attr("sparse_types").list()), "N and sparse_types");
  for (size_t i = 0; i < sparse; ++i) {
    const int64_t count = with_rank(call.shape(sparse + i), 1, "values")[0];
    same_shape(call.shape(i), Dims{count, 2}, "the shape of indices and [values, 2]");
    same_shape(call.shape(2 * sparse + i), Dims{2}, "the shape of a dense shape and [2]");
  }
  for (size_t i = 0; i < dense_column_count(call.node); ++i)
    expect_rank(call.shape(3 * sparse + i), 2, "dense_inputs");
  return {Dims{unknown_dim, 2}, Shape::of_rank(1), Dims{2}};
}

/// As in TensorFlow, the entries are read in order, and those from the first that is out of order are lost.
CrossColumn sparse_column(const Tensor& indices, const Tensor& values, const Tensor& shape) {
  const int64_t rows = as_dim(shape.values<int64_t>()[0], "the batch size");
  Dims splits = zero_indices(add_dims(rows, 1));
  int64_t entry = 0;
  for (int64_t row = 0; row < rows; ++row) {
    while (entry < values.size() && indices.values<int64_t>()[2 * entry] == row) ++entry;
    splits[row + 1] = entry;
  }
  return {values, std::move(splits), true};
}

CrossColumn dense_column(const Tensor& values) {
  Dims splits = zero_indices(add_dims(values.dim(0), 1));
  for (int64_t row = 0; row <= values.dim(0); ++row) splits[row] = row * values.dim(1);
  return {values, std::move(splits), false};
}

std::vector<CrossColumn> cross_columns(const KernelCall& call) {
  const size_t sparse = sparse_column_count(call.node);
  std::vector<CrossColumn> columns;
  columns.reserve(sparse + dense_column_count(call.node));
  for (size_t i = 0; i < sparse; ++i) {
    columns.push_back(sparse_column(call.input(i), call.input(sparse + i), call.input(2 * sparse + i)));
  }
  for (const Tensor& values : call.inputs.subspan(3 * sparse, dense_column_count(call.node))) {
    columns.push_back(dense_column(values));
  }
  if (columns.empty()) unsupported("there is nothing to cross");
  for (const CrossColumn& column : columns) {
    same_dim(std::ssize(column.splits) - 1, std::ssize(columns[0].splits) - 1, "the batch sizes");
  }
  return columns;
}

/// Calls `cross` with each choice of one value per column, and the place of the result.
Tensors cross_rows(const std::vector<CrossColumn>& columns, DType dtype,
                   const std::function<void(const Dims& choice, Tensor& crossed, int64_t place)>& cross) {
  Dims splits{0};
  for (size_t row = 1; row < columns[0].splits.size(); ++row) {
    int64_t count = 1;
    for (const CrossColumn& column : columns)
      count = multiply_dims(count, column.splits[row] - column.splits[row - 1]);
    splits.push_back(add_dims(splits.back(), count));
  }
  Tensor crossed = Tensor::uninitialized(dtype, {splits.back()});
  Dims choice(columns.size());
  for (size_t row = 0; row + 1 < splits.size(); ++row) {
    for (int64_t place = splits[row]; place < splits[row + 1]; ++place) {
      int64_t rest = place - splits[row];
      for (size_t i = columns.size(); i-- > 0;) {
        const int64_t count = columns[i].splits[row + 1] - columns[i].splits[row];
        choice[i] = columns[i].splits[row] + rest % count;
        rest /= count;
      }
      cross(choice, crossed, place);
    }
  }
  return sparse_rows(splits, crossed);
}

Tensors cross_as_text(const KernelCall& call, std::string_view separator) {
  const std::vector<CrossColumn> columns = cross_columns(call);
  return cross_rows(columns, DType::string, [&](const Dims& choice, Tensor& crossed, int64_t place) {
    std::string& text = crossed.mutable_values<std::string>()[place];
    for (size_t i = 0; i < columns.size(); ++i) {
      const Tensor& values = columns[i].values;
      if (i > 0) text += separator;
      text += values.dtype() == DType::string ? values.values<std::string>()[choice[i]]
                                              : std::to_string(values.values<int64_t>()[choice[i]]);
    }
  });
}

/// Without a seed, the chain of fingerprints starts from the first column's.
Tensors cross_as_hash(const KernelCall& call, int64_t buckets, std::optional<uint64_t> seed,
                      const std::function<uint64_t(const CrossColumn&, int64_t)>& hash) {
  const std::vector<CrossColumn> columns = cross_columns(call);
  const uint64_t modulus = buckets > 0 ? buckets : std::numeric_limits<int64_t>::max();
  return cross_rows(columns, DType::int64, [&](const Dims& choice, Tensor& crossed, int64_t place) {
    std::optional<uint64_t> chain = seed;
    for (size_t i = 0; i < columns.size(); ++i) {
      const uint64_t next = hash(columns[i], choice[i]);
      chain = chain ? chain_fingerprints(*chain, next) : next;
    }
    crossed.mutable_values<int64_t>()[place] = static_cast<int64_t>(*chain % modulus);
  });
}

Tensors sparse_cross(const KernelCall& call) {
  // The type of the result decides, whatever hashed_output says.
  if (call.attr("out_type").dtype() == DType::string) return cross_as_text(call, "_X_");
  const auto hash = [](const CrossColumn& column, int64_t i) -> uint64_t {
    if (column.values.dtype() == DType::string) return fingerprint(column.values.values<std::string>()[i]);
    return column.values.values<int64_t>()[i];
  };
  return cross_as_hash(call, call.attr("num_buckets").integer(), call.attr("hash_key").integer(), hash);
}

Tensors sparse_cross_v2(const KernelCall& call) {
  expect_rank(call.inputs.back().dims(), 0, "sep");
  return cross_as_text(call, call.inputs.back().item<std::string>());
}

Tensors sparse_cross_hashed(const KernelCall& call) {
  const std::span<const Tensor> settings = call.inputs.last(3);
  same_shape(settings[2].dims(), Dims{2}, "the shape of salt and [2]");
  const bool is_strong = settings[1].item<bool>();
  const TextHash hash_text = is_strong ? TextHash(KeyedHash(to_integers(settings[2]))) : fingerprint;
  const auto hash = [&](const CrossColumn& column, int64_t i) -> uint64_t {
    if (column.values.dtype() == DType::string) return hash_text(column.values.values<std::string>()[i]);
    if (!column.is_sparse && is_strong) unsupported("a strong hash of dense integers is not supported");
    if (!column.is_sparse) return column.values.values<int64_t>()[i];
    // TensorFlow hashes only the low four bytes of an integer.
    return hash_text(column.values.bytes().substr(i * sizeof(int64_t), 4));
  };
  return cross_as_hash(call, to_integer(settings[0]), std::nullopt, hash);
}

}  // namespace

Kernels hashing_kernels() {
  return {
      shaped("StringToHashBucket", shape_of_first, hash_buckets),
      shaped("StringToHashBucketFast", shape_of_first, hash_buckets),
      shaped("StringToHashBucketStrong", shape_of_first, hash_buckets),
      checked("SparseCross", cross_rule, sparse_cross),
      checked("SparseCrossV2", cross_rule, sparse_cross_v2),
      checked("SparseCrossHashed", cross_rule, sparse_cross_hashed),
  };
}

}  // namespace graft::structural
