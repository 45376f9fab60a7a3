#include "engine/tensor/tensor.h"

#include <cstring>

#include "engine/base/error.h"
#include "engine/base/hash.h"
#include "engine/base/limits.h"
#include "engine/base/text.h"

namespace graft {

Tensor::Tensor(DType dtype, Dims dims) : dtype_(dtype), dims_(std::move(dims)), size_(element_count(dims_)) {}

Tensor Tensor::uninitialized(DType dtype, Dims dims) {
  Tensor tensor(dtype, std::move(dims));
  const auto width = static_cast<int64_t>(dtype == DType::string ? sizeof(std::string) : element_size(dtype));
  if (width == 0) unsupported("cannot hold an array of {}", to_string(dtype));
  if (tensor.size_ > limits::tensor_bytes / width) {
    unsupported("a {} tensor is over the limit of {}", describe_type(tensor),
                byte_count(limits::tensor_bytes));
  }
  if (dtype == DType::string) {
    tensor.data_ = std::make_shared<std::string[]>(tensor.size_);
  } else {
    tensor.data_ = std::shared_ptr<char[]>(new char[tensor.size_ * width]);
  }
  return tensor;
}

Tensor Tensor::zeros(DType dtype, Dims dims) {
  Tensor tensor = uninitialized(dtype, std::move(dims));
  std::fill_n(tensor.mutable_bytes(), tensor.bytes().size(), 0);
  return tensor;
}

Tensor Tensor::view(DType dtype, Dims dims, std::shared_ptr<const void> owner, std::string_view bytes) {
  Tensor tensor(dtype, std::move(dims));
  const size_t width = element_size(dtype);
  if (width == 0 || bytes.size() % width != 0 || bytes.size() / width != static_cast<size_t>(tensor.size_)) {
    fail("{} do not fit a {} tensor", counted(std::ssize(bytes), "byte"), describe_type(tensor));
  }
  if (owner && reinterpret_cast<uintptr_t>(bytes.data()) % std::min(width, sizeof(double)) == 0) {
    tensor.data_ = {std::const_pointer_cast<void>(std::move(owner)), const_cast<char*>(bytes.data())};
    return tensor;
  }
  tensor = uninitialized(dtype, tensor.dims_);
  std::ranges::copy(bytes, tensor.mutable_bytes());
  return tensor;
}

Tensor Tensor::of_object(DType dtype, std::shared_ptr<TensorObject> object) {
  Tensor tensor(dtype, {});
  tensor.data_ = std::move(object);
  return tensor;
}

int64_t Tensor::dim(int64_t axis) const {
  if (axis < -rank() || axis >= rank()) fail("a {} tensor has no axis {}", describe_type(*this), axis);
  return dims_[axis < 0 ? axis + rank() : axis];
}

int64_t Tensor::byte_size() const {
  if (dtype_ != DType::string) return std::ssize(bytes());
  int64_t total = 0;
  for (const std::string& text : values<std::string>()) total += std::ssize(text);
  return total;
}

std::shared_ptr<TensorObject> Tensor::object() const {
  if (dtype_ != DType::resource && dtype_ != DType::variant) return nullptr;
  return std::static_pointer_cast<TensorObject>(data_);
}

Tensor Tensor::reshaped(Dims dims) const {
  if (element_count(dims) != size_) fail("cannot reshape {} to {}", describe_type(*this), to_string(dims));
  return part(0, std::move(dims));
}

Tensor Tensor::part(int64_t start, Dims dims) const {
  Tensor tensor(dtype_, std::move(dims));
  if (start < 0 || start > size_ || tensor.size_ > size_ - start) {
    fail("{} from element {} reaches outside {}", to_string(tensor.dims_), start, describe_type(*this));
  }
  const size_t width = dtype_ == DType::string ? sizeof(std::string) : element_size(dtype_);
  tensor.data_ = {data_, static_cast<char*>(data_.get()) + start * width};
  return tensor;
}

void Tensor::expect_dtype(DType dtype) const {
  if (dtype != dtype_) fail("expected {} but got {}", to_string(dtype), describe_type(*this));
}

void Tensor::expect_size(int64_t size) const {
  if (size != size_) fail("{} cannot stand for {}", counted(size, "value"), describe_type(*this));
}

bool identical(const Tensor& a, const Tensor& b) {
  if (a.dtype() != b.dtype() || a.dims() != b.dims()) return false;
  if (a.shares_storage_with(b)) return true;
  if (a.dtype() == DType::string) return std::ranges::equal(a.values<std::string>(), b.values<std::string>());
  return !a.object() && a.bytes() == b.bytes();
}

uint64_t hash_of(const Tensor& tensor) {
  auto hash = static_cast<uint64_t>(tensor.dtype());
  for (const int64_t dim : tensor.dims()) hash = hash_combine(hash, dim);
  if (tensor.dtype() != DType::string) return hash_combine(hash, hash_bytes(tensor.bytes()));
  for (const std::string& text : tensor.values<std::string>()) hash = hash_combine(hash, hash_bytes(text));
  return hash;
}

void copy_elements(const Tensor& from, int64_t from_start, Tensor& to, int64_t to_start, int64_t count) {
  if (from.dtype() != to.dtype()) fail("expected {} but got {}", to_string(to.dtype()), describe_type(from));
  if (count == 0) return;
  if (from.dtype() == DType::string) {
    std::copy_n(&from.values<std::string>()[from_start], count, &to.mutable_values<std::string>()[to_start]);
    return;
  }
  const size_t width = element_size(from.dtype());
  std::memmove(to.mutable_bytes() + to_start * width, from.bytes().data() + from_start * width,
               count * width);
}

std::string describe_type(DType dtype, const Shape& shape) {
  return to_string(dtype) + (shape.has_rank() ? to_string(shape) : "");
}

std::string describe_type(const Tensor& tensor) { return describe_type(tensor.dtype(), tensor.dims()); }

}  // namespace graft
