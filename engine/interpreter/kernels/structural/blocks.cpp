#include "engine/interpreter/kernels/structural/blocks.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "engine/base/error.h"
#include "engine/base/limits.h"
#include "engine/tensor/convert.h"

namespace graft::structural {
namespace {

/// One loop of a copy, with its steps in bytes.
struct CopyLoop {
  int64_t count = 1;
  int64_t from_step = 0;
  int64_t to_step = 0;
};

// The ways to copy one run of elements. A width that the compiler knows becomes a single move.
template <size_t Bytes>
struct FixedRun {
  void operator()(const char* from, char* to) const { std::memcpy(to, from, Bytes); }
};

struct ByteRun {
  int64_t bytes;
  void operator()(const char* from, char* to) const { std::memcpy(to, from, bytes); }
};

struct StringRun {
  int64_t count;
  void operator()(const char* from, char* to) const {
    std::copy_n(reinterpret_cast<const std::string*>(from), count, reinterpret_cast<std::string*>(to));
  }
};

int64_t stored_width(DType dtype) {
  return static_cast<int64_t>(dtype == DType::string ? sizeof(std::string) : element_size(dtype));
}

template <typename Body>
void with_run(DType dtype, int64_t bytes, const Body& body) {
  if (dtype == DType::string) return body(StringRun{bytes / stored_width(dtype)});
  switch (bytes) {
    case 1: return body(FixedRun<1>{});
    case 2: return body(FixedRun<2>{});
    case 4: return body(FixedRun<4>{});
    case 8: return body(FixedRun<8>{});
    default: return body(ByteRun{bytes});
  }
}

/// Goes by tiles, so that both sides of a transposition stay in the cache.
template <typename Run>
void copy_plane(const char* from, char* to, CopyLoop rows, CopyLoop columns, Run run) {
  constexpr int64_t tile = 32;
  const bool crosses = rows.from_step != 0 && std::abs(rows.from_step) < std::abs(columns.from_step);
  const int64_t strip = crosses ? tile : columns.count;
  for (int64_t first = 0; first < columns.count; first += strip) {
    const int64_t end = std::min(first + strip, columns.count);
    for (int64_t row = 0; row < rows.count; ++row) {
      const char* from_row = from + row * rows.from_step;
      char* to_row = to + row * rows.to_step;
      for (int64_t i = first; i < end; ++i)
        run(from_row + i * columns.from_step, to_row + i * columns.to_step);
    }
  }
}

template <typename Run>
void copy_nest(const char* from, char* to, std::span<const CopyLoop> loops, Run run) {
  if (loops.size() == 2) return copy_plane(from, to, loops[0], loops[1], run);
  for (int64_t i = 0; i < loops[0].count; ++i) {
    copy_nest(from + i * loops[0].from_step, to + i * loops[0].to_step, loops.subspan(1), run);
  }
}

/// Outermost first, with neighbours that step as one merged.
std::vector<CopyLoop> merged_loops(const Dims& block, const Layout& source, const Layout& target,
                                   int64_t width) {
  std::vector<CopyLoop> loops;
  for (size_t axis = 0; axis < block.size(); ++axis) {
    if (block[axis] == 1) continue;
    CopyLoop loop{block[axis], source.strides[axis] * width, target.strides[axis] * width};
    if (!loops.empty() && loops.back().from_step == loop.from_step * loop.count &&
        loops.back().to_step == loop.to_step * loop.count) {
      loop.count *= loops.back().count;
      loops.pop_back();
    }
    loops.push_back(loop);
  }
  return loops;
}

bool is_contiguous(const Dims& block, const Layout& layout) {
  int64_t expected = 1;
  for (size_t axis = block.size(); axis-- > 0;) {
    if (block[axis] != 1 && layout.strides[axis] != expected) return false;
    expected *= block[axis];
  }
  return true;
}

}  // namespace

Layout layout_of(const Dims& dims, const Dims& corner) {
  Layout layout{Dims(dims.size())};
  // The other dimensions of an empty tensor may be large enough to overflow.
  if (std::ranges::count(dims, 0) > 0) return layout;
  int64_t stride = 1;
  for (size_t axis = dims.size(); axis-- > 0;) {
    layout.strides[axis] = stride;
    if (axis < corner.size()) layout.offset += corner[axis] * stride;
    stride *= dims[axis];
  }
  return layout;
}

void copy_block(const Dims& block, const Tensor& from, const Layout& source, Tensor& to,
                const Layout& target) {
  if (from.dtype() != to.dtype()) fail("expected {} but got {}", to_string(to.dtype()), describe_type(from));
  if (std::ranges::count(block, 0) > 0) return;
  const int64_t width = stored_width(from.dtype());
  std::vector<CopyLoop> loops = merged_loops(block, source, target, width);
  int64_t run_bytes = width;
  if (!loops.empty() && loops.back().from_step == width && loops.back().to_step == width) {
    run_bytes *= loops.back().count;
    loops.pop_back();
  }
  while (loops.size() < 2) loops.insert(loops.begin(), CopyLoop{});
  // The loop that reads consecutive runs joins the one that writes them, in the innermost plane.
  const auto reader = std::ranges::find(loops, run_bytes, &CopyLoop::from_step);
  if (reader < loops.end() - 2) std::rotate(reader, reader + 1, loops.end() - 1);
  const char* first = from.bytes().data() + source.offset * width;
  char* place = to.mutable_bytes() + target.offset * width;
  with_run(from.dtype(), run_bytes, [&](auto run) { copy_nest(first, place, loops, run); });
}

Tensor extract_block(const Dims& block, const Tensor& from, const Layout& source) {
  if (element_count(block) > 0 && is_contiguous(block, source)) return from.part(source.offset, block);
  Tensor result = Tensor::uninitialized(from.dtype(), block);
  copy_block(block, from, source, result, layout_of(block));
  return result;
}

void copy_rows(const Tensor& from, int64_t from_start, std::span<const int64_t> rows, int64_t width,
               Tensor& to, int64_t to_start) {
  if (width == 0) return;
  const int64_t element = stored_width(from.dtype());
  const int64_t bytes = width * element;
  const char* source = from.bytes().data() + from_start * element;
  char* target = to.mutable_bytes() + to_start * element;
  with_run(from.dtype(), bytes, [&](auto run) {
    for (int64_t i = 0; i < std::ssize(rows); ++i) {
      if (rows[i] >= 0) run(source + rows[i] * bytes, target + i * bytes);
    }
  });
}

Tensor take_rows(const Tensor& from, const Dims& rows) {
  Dims dims = from.dims();
  dims[0] = std::ssize(rows);
  Tensor result = Tensor::uninitialized(from.dtype(), dims);
  if (result.size() > 0) copy_rows(from, 0, rows, result.size() / dims[0], result, 0);
  return result;
}

void place_rows(const Tensor& rows, const Dims& positions, Tensor& target) {
  if (positions.empty()) return;
  const int64_t width = rows.size() / std::ssize(positions);
  for (int64_t i = 0; i < std::ssize(positions); ++i) {
    if (positions[i] >= 0) copy_elements(rows, i * width, target, positions[i] * width, width);
  }
}

Tensor copy_of(const Tensor& tensor) {
  Tensor result = Tensor::uninitialized(tensor.dtype(), tensor.dims());
  copy_elements(tensor, 0, result, 0, tensor.size());
  return result;
}

Tensor filled(const Dims& dims, const Tensor& value) {
  Tensor result = Tensor::uninitialized(value.dtype(), dims);
  copy_block({result.size()}, value, {.strides = {0}}, result, {.strides = {1}});
  return result;
}

Tensor broadcast_to(const Tensor& tensor, const Dims& dims) {
  Layout source = layout_of(tensor.dims());
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    if (tensor.dim(axis) == 1) source.strides[axis] = 0;
  }
  source.strides.insert(source.strides.begin(), dims.size() - tensor.rank(), 0);
  return extract_block(dims, tensor, source);
}

Tensor sliced(const Tensor& tensor, const Dims& corner, const Dims& block) {
  return extract_block(block, tensor, layout_of(tensor.dims(), corner));
}

Tensor transposed(const Tensor& tensor, const Dims& permutation) {
  const Layout original = layout_of(tensor.dims());
  Dims dims;
  Layout source;
  for (const int64_t axis : permutation) {
    dims.push_back(tensor.dims()[axis]);
    source.strides.push_back(original.strides[axis]);
  }
  return extract_block(dims, tensor, source);
}

Tensor padded(const Tensor& tensor, const Dims& corner, const Dims& dims, const Tensor& value) {
  if (dims == tensor.dims()) return tensor;
  const bool is_zero = std::ranges::all_of(value.bytes(), [](char byte) { return byte == 0; });
  Tensor result =
      is_zero && value.dtype() != DType::string ? Tensor::zeros(value.dtype(), dims) : filled(dims, value);
  copy_block(tensor.dims(), tensor, layout_of(tensor.dims()), result, layout_of(dims, corner));
  return result;
}

Dims zero_indices(int64_t count) {
  if (count > limits::tensor_bytes / stored_width(DType::int64))
    unsupported("{} indices are over the size limit", count);
  return Dims(count);
}

Tensor index_tensor(DType dtype, Dims dims, const Dims& values) {
  for (const int64_t value : values) {
    if (dtype == DType::int32 && !std::in_range<int32_t>(value)) fail("{} does not fit in int32", value);
  }
  return cast(Tensor::of<int64_t>(std::move(dims), values), dtype);
}

Tensor index_vector(DType dtype, const Dims& values) {
  return index_tensor(dtype, {std::ssize(values)}, values);
}

}  // namespace graft::structural
