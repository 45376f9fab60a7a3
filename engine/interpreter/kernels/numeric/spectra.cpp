#include <algorithm>

#include "engine/interpreter/kernels/numeric/arithmetic.h"
#include "engine/interpreter/kernels/numeric/complex_arithmetic.h"
#include "engine/interpreter/kernels/numeric/fourier.h"
#include "engine/interpreter/kernels/numeric/operands.h"
#include "engine/interpreter/kernels/numeric/strided.h"
#include "engine/interpreter/kernels/numeric/table.h"
#include "engine/tensor/complex.h"
#include "engine/tensor/convert.h"

// The FFT ops. Each transforms the last `axes` axes, in complex128 whatever its type.

namespace graft::numeric {
namespace {

/// Which parts of a spectrum one NaN or infinity spoils depends on the order of the butterflies.
Tensor finite_and_wide(const Tensor& x) {
  Tensor wide = cast_any(x, DType::complex128);
  refuse_nan(interleaved_parts(wide));
  refuse_complex_infinity(wide);
  return wide;
}

Tensor transformed_along(Tensor x, int first_axis, int end_axis, Direction direction) {
  for (int axis = first_axis; axis < end_axis; ++axis) x = fourier_transform(x, axis, direction);
  return x;
}

Tensor leading_block(const Tensor& x, const Dims& dims) {
  return dims == x.dims() ? x : strided_copy(x, dims, broadcast_strides(x.dims(), x.rank()));
}

Kernel complex_fft(const char* op, int axes, Direction direction) {
  const auto compute = [=](const KernelCall& call) -> Tensors {
    const Tensor& x = call.input(0);
    expect_least_rank(x, axes, "the input");
    return {cast_any(transformed_along(finite_and_wide(x), x.rank() - axes, x.rank(), direction), x.dtype())};
  };
  const auto infer = [=](const ShapeCall& call) {
    if (call.shape(0).has_rank()) slice(call.shape(0).dims(), 0, call.shape(0).rank() - axes);
    return like_first_input(call);
  };
  return {op, compute, infer};
}

/// The dimensions of a real signal, and of the half of its spectrum that the other half mirrors.
struct RealTransform {
  Dims signal;
  Dims spectrum;
};

RealTransform real_transform(const Dims& input, const KnownElements& lengths, Direction direction) {
  Dims signal = slice(input, 0, static_cast<int>(std::ssize(input) - std::ssize(lengths)));
  for (const std::optional<int64_t>& length : lengths) {
    if (length.value_or(0) < 0) fail("fft_length must not be negative, but holds {}", *length);
    signal.push_back(length.value_or(unknown_dim));
  }
  Dims spectrum = signal;
  if (signal.back() > 0) spectrum.back() = signal.back() / 2 + 1;
  const Dims& read = direction == Direction::forward ? signal : spectrum;
  for (size_t axis = 0; axis < input.size(); ++axis) {
    if (input[axis] > 0 && input[axis] < read[axis]) {
      fail("axis {} of the input has {} elements, but fft_length needs {}", axis, input[axis], read[axis]);
    }
  }
  return {signal, spectrum};
}

/// The whole spectra of real lines of this length, from their first halves.
Tensor with_mirrored_halves(const Tensor& halves, const Dims& dims) {
  Tensor whole = Tensor::uninitialized(DType::complex128, dims);
  const int64_t length = dims.back();
  const int64_t half = halves.dim(-1);
  const std::complex<double>* from = halves.values<std::complex<double>>().data();
  std::complex<double>* to = whole.mutable_values<std::complex<double>>().data();
  for (int64_t done = 0; done < whole.size(); done += length, from += half) {
    for (int64_t i = 0; i < length; ++i) *to++ = i < half ? from[i] : std::conj(from[length - i]);
  }
  return whole;
}

Tensor spectrum_of_real(const Tensor& x, const RealTransform& dims, int axes) {
  const int last = x.rank() - 1;
  const Tensor lines =
      fourier_transform(finite_and_wide(leading_block(x, dims.signal)), last, Direction::forward);
  return transformed_along(leading_block(lines, dims.spectrum), x.rank() - axes, last, Direction::forward);
}

Tensor real_of_spectrum(const Tensor& x, const RealTransform& dims, int axes) {
  const int last = x.rank() - 1;
  const Tensor halves = transformed_along(finite_and_wide(leading_block(x, dims.spectrum)), x.rank() - axes,
                                          last, Direction::inverse);
  return fourier_transform(with_mirrored_halves(halves, dims.signal), last, Direction::inverse);
}

Tensor compute_real_fft(const KernelCall& call, int axes, Direction direction) {
  const Tensor& x = call.input(0);
  expect_dims(call.input(1), {axes}, "fft_length");
  if (call.attr("Treal").dtype() != part_type(call.attr("Tcomplex").dtype())) {
    fail("Treal and Tcomplex differ in precision");
  }
  const Dims lengths = to_integers(call.input(1));
  const RealTransform dims = real_transform(x.dims(), {lengths.begin(), lengths.end()}, direction);
  const bool is_forward = direction == Direction::forward;
  const Dims& result = is_forward ? dims.spectrum : dims.signal;
  const DType dtype = output_dtype(call.node, 0);
  if ((x.size() == 0) != (element_count(result) == 0)) {
    unsupported("TensorFlow does not define a transform from {} to {}", to_string(x.dims()),
                to_string(result));
  }
  if (x.size() == 0) return Tensor::zeros(dtype, result);
  return cast_any(is_forward ? spectrum_of_real(x, dims, axes) : real_of_spectrum(x, dims, axes), dtype);
}

Kernel real_fft(const char* op, int axes, Direction direction) {
  const auto infer = [=](const ShapeCall& call) -> Facts {
    if (!call.shape(0).has_rank()) return {};
    const KnownElements lengths = known_elements(call.input(1)).value_or(KnownElements(axes));
    if (std::ssize(lengths) != axes) fail("fft_length must have {} elements", axes);
    const RealTransform dims = real_transform(call.shape(0).dims(), lengths, direction);
    return shaped(direction == Direction::forward ? dims.spectrum : dims.signal);
  };
  return {op, [=](const KernelCall& call) { return Tensors{compute_real_fft(call, axes, direction)}; },
          infer};
}

}  // namespace

std::vector<Kernel> spectrum_kernels() {
  using enum Direction;
  return {
      complex_fft("FFT", 1, forward),  complex_fft("FFT2D", 2, forward),  complex_fft("FFT3D", 3, forward),
      complex_fft("IFFT", 1, inverse), complex_fft("IFFT2D", 2, inverse), complex_fft("IFFT3D", 3, inverse),
      real_fft("RFFT", 1, forward),    real_fft("RFFT2D", 2, forward),    real_fft("RFFT3D", 3, forward),
      real_fft("IRFFT", 1, inverse),   real_fft("IRFFT2D", 2, inverse),   real_fft("IRFFT3D", 3, inverse),
  };
}

}  // namespace graft::numeric
