#include "engine/tensor/constant.h"

#include <atomic>
#include <limits>

#include "engine/base/error.h"
#include "engine/base/hash.h"

namespace graft {

struct Constant::State {
  State(DType element_type, Dims shape)
      : dtype(element_type), dims(std::move(shape)), size(element_count(dims)) {}

  DType dtype;
  Dims dims;
  int64_t size;
  Tensor stored;
  std::string encoded;
  std::atomic<uint64_t> hash = 0;
};

namespace {

/// The shortest list that, with its last value repeated, gives the same constant.
Tensor without_repeated_tail(const Tensor& flat) {
  int64_t count = flat.size();
  if (flat.dtype() == DType::string) {
    const std::span<const std::string> texts = flat.values<std::string>();
    while (count > 1 && texts[count - 1] == texts[count - 2]) --count;
  } else {
    const size_t width = element_size(flat.dtype());
    const std::string_view bytes = flat.bytes();
    while (count > 1 &&
           bytes.substr((count - 1) * width, width) == bytes.substr((count - 2) * width, width)) {
      --count;
    }
  }
  return flat.part(0, {count});
}

}  // namespace

Constant::Constant(const Tensor& tensor) : state_(std::make_shared<State>(tensor.dtype(), tensor.dims())) {
  if (!tensor.valid() || tensor.object()) unsupported("a {} cannot be a constant", to_string(tensor.dtype()));
  state_->stored = tensor.reshaped({tensor.size()});
}

Constant Constant::padded(Dims dims, Tensor leading) {
  auto state = std::make_shared<State>(leading.dtype(), std::move(dims));
  if (leading.size() == 0) leading = Tensor::zeros(leading.dtype(), {1});
  state->stored = leading.part(0, {std::min(leading.size(), state->size)});
  return Constant(std::move(state));
}

Constant Constant::opaque(DType dtype, Dims dims, std::string encoded) {
  auto state = std::make_shared<State>(dtype, std::move(dims));
  state->encoded = std::move(encoded);
  return Constant(std::move(state));
}

DType Constant::dtype() const { return state_->dtype; }
const Dims& Constant::dims() const { return state_->dims; }
int64_t Constant::size() const { return state_->size; }
bool Constant::is_opaque() const { return !state_->stored.valid(); }
const std::string& Constant::encoded() const { return state_->encoded; }
const Tensor& Constant::stored() const { return state_->stored; }

int64_t Constant::byte_size() const {
  if (is_opaque()) return std::ssize(encoded());
  const int64_t repeats = size() - stored().size();
  if (repeats == 0) return stored().byte_size();
  const int64_t last = stored().part(stored().size() - 1, {}).byte_size();
  int64_t total = 0;
  const bool overflows = __builtin_mul_overflow(repeats, last, &total) ||
                         __builtin_add_overflow(total, stored().byte_size(), &total);
  return overflows ? std::numeric_limits<int64_t>::max() : total;
}

Tensor Constant::tensor() const {
  if (is_opaque()) unsupported("cannot read a constant of type {}", to_string(dtype()));
  if (stored().size() == size()) return stored().reshaped(dims());
  Tensor full = Tensor::uninitialized(dtype(), dims());
  copy_elements(stored(), 0, full, 0, stored().size());
  const int64_t last = stored().size() - 1;
  for (int64_t filled = last + 1; filled < size();) {
    const int64_t count = std::min(filled - last, size() - filled);
    copy_elements(full, last, full, filled, count);
    filled += count;
  }
  return full;
}

bool Constant::is_uniform() const { return !is_opaque() && without_repeated_tail(stored()).size() == 1; }

uint64_t Constant::hash() const {
  if (state_->hash == 0) {
    uint64_t hash = is_opaque() ? hash_bytes(encoded()) : hash_of(without_repeated_tail(stored()));
    for (const int64_t dim : dims()) hash = hash_combine(hash, dim);
    state_->hash = hash;
  }
  return state_->hash;
}

bool Constant::operator==(const Constant& other) const {
  if (state_ == other.state_) return true;
  if (dtype() != other.dtype() || dims() != other.dims() || is_opaque() != other.is_opaque()) return false;
  if (is_opaque()) return encoded() == other.encoded();
  return identical(without_repeated_tail(stored()), without_repeated_tail(other.stored()));
}

}  // namespace graft
