#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/tensor/dtype.h"
#include "engine/tensor/shape.h"

// Values: element types (dtype.h), shapes that may be partly unknown (shape.h), tensors, and constants as a
// model stores them (constant.h), with conversions and TensorProto. Copies of a tensor share its storage,
// from the mapped checkpoint to the written model, so only a tensor that was just made may be written to.

namespace graft {

/// What a resource or variant scalar holds: a variable, a table, a list of tensors.
struct TensorObject {
  virtual ~TensorObject() = default;
};

/// A dense array in row-major order. Copies share their storage, so only the code that allocated a
/// tensor writes to it, and only before handing it on.
class Tensor {
 public:
  /// No tensor at all: `valid()` is false.
  Tensor() = default;
  static Tensor uninitialized(DType dtype, Dims dims);
  static Tensor zeros(DType dtype, Dims dims);
  /// Plain data that lives as long as `owner`, such as part of a mapped file. Copied only if misaligned.
  static Tensor view(DType dtype, Dims dims, std::shared_ptr<const void> owner, std::string_view bytes);
  static Tensor of_object(DType dtype, std::shared_ptr<TensorObject> object);

  template <typename T>
  static Tensor of(Dims dims, const std::vector<T>& values) {
    Tensor tensor = uninitialized(dtype_of<T>, std::move(dims));
    tensor.expect_size(std::ssize(values));
    std::copy(values.begin(), values.end(), tensor.mutable_values<T>().begin());
    return tensor;
  }
  template <typename T>
  static Tensor scalar(T value) {
    return of<T>({}, {std::move(value)});
  }

  bool valid() const { return dtype_ != DType::invalid; }
  DType dtype() const { return dtype_; }
  const Dims& dims() const { return dims_; }
  int rank() const { return static_cast<int>(dims_.size()); }
  /// A negative axis counts from the end. Fails when there is no such axis.
  int64_t dim(int64_t axis) const;
  int64_t size() const { return size_; }
  /// Of the values; for strings, their total length.
  int64_t byte_size() const;

  /// Fails unless T is the element type.
  template <typename T>
  std::span<const T> values() const {
    expect_dtype(dtype_of<T>);
    return {static_cast<const T*>(data_.get()), static_cast<size_t>(size_)};
  }
  template <typename T>
  std::span<T> mutable_values() {
    expect_dtype(dtype_of<T>);
    return {static_cast<T*>(data_.get()), static_cast<size_t>(size_)};
  }
  /// Fails unless there is exactly one element, of type T.
  template <typename T>
  const T& item() const {
    expect_size(1);
    return values<T>()[0];
  }
  /// Empty unless the elements are plain data.
  std::string_view bytes() const {
    return {static_cast<const char*>(data_.get()), size_ * element_size(dtype_)};
  }
  char* mutable_bytes() { return static_cast<char*>(data_.get()); }
  /// Null unless this is a resource or a variant.
  std::shared_ptr<TensorObject> object() const;

  /// The same storage under other dimensions.
  Tensor reshaped(Dims dims) const;
  /// The elements from `start` on that fill `dims`, in the same storage.
  Tensor part(int64_t start, Dims dims) const;
  /// Whether both are the very same elements in memory.
  bool shares_storage_with(const Tensor& other) const { return data_ == other.data_ && size_ == other.size_; }

 private:
  Tensor(DType dtype, Dims dims);
  void expect_dtype(DType dtype) const;
  void expect_size(int64_t size) const;

  DType dtype_ = DType::invalid;
  Dims dims_;
  int64_t size_ = 0;
  std::shared_ptr<void> data_;
};

using Tensors = std::vector<Tensor>;

/// The same type, dimensions and bits.
bool identical(const Tensor& a, const Tensor& b);
uint64_t hash_of(const Tensor& tensor);

/// Copies `count` elements between tensors of one type, strings included. The caller checks the bounds.
void copy_elements(const Tensor& from, int64_t from_start, Tensor& to, int64_t to_start, int64_t count);

/// "float32[2, 3]".
std::string describe_type(DType dtype, const Shape& shape);
std::string describe_type(const Tensor& tensor);

}  // namespace graft
