#include "engine/interpreter/kernels/numeric/fourier.h"

#include <bit>
#include <numbers>
#include <unsupported/Eigen/FFT>

#include "engine/interpreter/kernels/numeric/operands.h"
#include "engine/tensor/complex.h"

namespace graft::numeric {
namespace {

using ComplexLine = std::vector<std::complex<double>>;

/// Eigen takes time in proportion to the length times its largest prime factor.
bool has_large_prime_factor(int64_t length) {
  constexpr int64_t largest_cheap_factor = 31;
  for (int64_t factor = 2; factor <= largest_cheap_factor; ++factor) {
    while (length % factor == 0) length /= factor;
  }
  return length > 1;
}

/// The forward transform of lines of one length, which is 2 or more. A length that Eigen is slow for becomes
/// a convolution with a chirp (Bluestein's identity), which Eigen computes at a power of two.
class LineTransform {
 public:
  explicit LineTransform(int64_t length) {
    if (!has_large_prime_factor(length)) return;
    ComplexLine filter(std::bit_ceil(static_cast<size_t>(2 * length - 1)));
    for (int64_t i = 0; i < length; ++i) {
      // Whole turns are taken off in integers, or a large angle would lose its digits.
      const auto half_turns = static_cast<double>(i * i % (2 * length)) / static_cast<double>(length);
      chirp_.push_back(std::polar(1.0, -std::numbers::pi * half_turns));
      filter[i] = filter[(filter.size() - i) % filter.size()] = std::conj(chirp_.back());
    }
    library_.fwd(filter_spectrum_, filter);
  }

  /// Uses `line` as scratch space.
  void operator()(ComplexLine& line, ComplexLine& spectrum) {
    if (chirp_.empty()) return library_.fwd(spectrum, line);
    for (size_t i = 0; i < chirp_.size(); ++i) line[i] *= chirp_[i];
    line.resize(filter_spectrum_.size());
    library_.fwd(spectrum, line);
    for (size_t i = 0; i < line.size(); ++i) line[i] = spectrum[i] * filter_spectrum_[i];
    library_.inv(spectrum, line);
    for (ComplexLine* each : {&line, &spectrum}) each->resize(chirp_.size());
    for (size_t i = 0; i < chirp_.size(); ++i) spectrum[i] *= chirp_[i];
  }

 private:
  Eigen::FFT<double> library_;
  ComplexLine chirp_;
  ComplexLine filter_spectrum_;
};

}  // namespace

Tensor fourier_transform(const Tensor& x, int axis, Direction direction) {
  constexpr int64_t longest = int64_t{1} << 24;
  if (x.size() == 0 || x.dim(axis) == 1) return x;
  const AroundAxis view(x.dims(), axis);
  if (view.length > longest)
    unsupported("a transform of {} points is over the limit of {}", view.length, longest);
  Tensor y = Tensor::uninitialized(DType::complex128, x.dims());
  const std::complex<double>* from = x.values<std::complex<double>>().data();
  std::complex<double>* to = y.mutable_values<std::complex<double>>().data();
  LineTransform transform(view.length);
  ComplexLine line(view.length);
  ComplexLine spectrum;
  for (int64_t index = 0; index < view.outer * view.inner; ++index) {
    const int64_t first = index / view.inner * view.length * view.inner + index % view.inner;
    for (int64_t i = 0; i < view.length; ++i) line[i] = from[first + i * view.inner];
    transform(line, spectrum);
    for (int64_t i = 0; i < view.length; ++i) {
      // The inverse is the forward transform at the negated frequency.
      to[first + i * view.inner] = direction == Direction::forward ? spectrum[i]
                                                                   : spectrum[i == 0 ? 0 : view.length - i] /
                                                                         static_cast<double>(view.length);
    }
  }
  return y;
}

}  // namespace graft::numeric
