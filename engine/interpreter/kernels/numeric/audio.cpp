#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "engine/interpreter/kernels/numeric/elementwise.h"
#include "engine/interpreter/kernels/numeric/fourier.h"
#include "engine/interpreter/kernels/numeric/matmul.h"
#include "engine/interpreter/kernels/numeric/table.h"
#include "engine/tensor/complex.h"
#include "engine/tensor/convert.h"

// The features that speech models start from. TensorFlow computes both ops in float64 too.

namespace graft::numeric {
namespace {

int64_t int32_attr_from(const Node& node, std::string_view name, int64_t least) {
  const int64_t value = node.attr(name).integer();
  if (value < least || value > INT32_MAX)
    fail("{} must be from {} to {}, not {}", name, least, INT32_MAX, value);
  return value;
}

/// How audio of shape [samples, channels] is cut into overlapping frames.
struct AudioFrames {
  AudioFrames(const Node& node, const Dims& audio)
      : window(int32_attr_from(node, "window_size", 2)),
        stride(int32_attr_from(node, "stride", 1)),
        padded(static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(window)))),
        channels(audio[1]),
        count(audio[0] < 0        ? unknown_dim
              : audio[0] < window ? 0
                                  : (audio[0] - window) / stride + 1) {}

  Dims spectrogram_dims() const { return {channels, count, padded / 2 + 1}; }

  int64_t window;
  int64_t stride;
  int64_t padded;
  int64_t channels;
  int64_t count;
};

/// Each frame under a periodic Hann window, followed by zeros.
Tensor windowed_frames(const Tensor& audio, const AudioFrames& frames) {
  Tensor result = Tensor::zeros(DType::complex128, {frames.channels, frames.count, frames.padded});
  std::vector<double> hann(frames.window);
  for (int64_t i = 0; i < frames.window; ++i) {
    hann[i] = 0.5 - 0.5 * std::cos(2 * std::numbers::pi * static_cast<double>(i) / frames.window);
  }
  std::complex<double>* to = result.mutable_values<std::complex<double>>().data();
  for (int64_t channel = 0; channel < frames.channels; ++channel) {
    for (int64_t frame = 0; frame < frames.count; ++frame, to += frames.padded) {
      const float* from = audio.values<float>().data() + frame * frames.stride * frames.channels + channel;
      for (int64_t i = 0; i < frames.window; ++i) {
        const float sample = from[i * frames.channels];
        if (!std::isfinite(sample)) unsupported("TensorFlow does not define the spectrum of {}", sample);
        to[i] = sample * hann[i];
      }
    }
  }
  return result;
}

Tensors audio_spectrogram(const KernelCall& call) {
  expect_rank(call.input(0), 2, "the audio");
  const AudioFrames frames(call.node, call.input(0).dims());
  const Dims dims = frames.spectrogram_dims();
  if (element_count(dims) == 0) return {Tensor::zeros(DType::float32, dims)};
  const Tensor spectra = fourier_transform(windowed_frames(call.input(0), frames), 2, Direction::forward);
  const Tensor halves = strided_copy(spectra, dims, broadcast_strides(spectra.dims(), 3));
  const bool squared = call.attr("magnitude_squared").boolean();
  return {map_elements<std::complex<double>>(halves, [squared](std::complex<double> bin) {
    const auto power = static_cast<float>(std::norm(bin));
    return squared ? power : std::sqrt(power);
  })};
}

Facts spectrogram_shape(const ShapeCall& call) {
  return shaped(AudioFrames(call.node, dims_at_rank(call.shape(0), 2)).spectrogram_dims());
}

double mel_of(double hertz) { return 1127 * std::log1p(hertz / 700); }

/// Triangular filters, evenly spaced in mels. Each has its peak where its neighbours end.
class MelFilters {
 public:
  MelFilters(const Node& node, int64_t bins, int64_t sample_rate)
      : count_(int32_attr_from(node, "filterbank_channel_count", 1)) {
    const double low = node.attr("lower_frequency_limit").real();
    const double high = node.attr("upper_frequency_limit").real();
    if (!(low >= 0 && low < high)) fail("the frequency limits must rise from 0 or more");
    if (sample_rate <= 0) fail("the sample rate must be positive, not {}", sample_rate);
    const double bin_hertz = 0.5 * static_cast<double>(sample_rate) / static_cast<double>(bins - 1);
    if (!(high / bin_hertz < static_cast<double>(bins))) {
      unsupported("a spectrogram at {} Hz does not reach the upper limit of {} Hz", sample_rate, high);
    }
    const double spacing = (mel_of(high) - mel_of(low)) / static_cast<double>(count_ + 1);
    // The bin nearest to the lower limit is left out.
    first_bin_ = static_cast<int64_t>(low / bin_hertz + 1.5);
    for (int64_t bin = first_bin_; bin <= static_cast<int64_t>(high / bin_hertz); ++bin) {
      places_.push_back((mel_of(static_cast<double>(bin) * bin_hertz) - mel_of(low)) / spacing);
    }
  }

  int64_t count() const { return count_; }

  /// Adds one frame's magnitudes to the filters' sums.
  void apply(const float* powers, double* sums) const {
    for (size_t i = 0; i < places_.size(); ++i) {
      const double magnitude = std::sqrt(double{powers[first_bin_ + i]});
      const auto rising = static_cast<int64_t>(std::clamp<double>(std::ceil(places_[i]) - 1, 0, count_));
      const double share = places_[i] - static_cast<double>(rising);
      if (rising < count_) sums[rising] += magnitude * share;
      if (rising > 0) sums[rising - 1] += magnitude * (1 - share);
    }
  }

 private:
  int64_t count_;
  int64_t first_bin_;
  /// Of each bin on a scale where filter i starts at i and peaks at i + 1.
  std::vector<double> places_;
};

/// The matrix of a DCT-II, of shape [inputs, outputs].
Tensor cosine_basis(int64_t inputs, int64_t outputs) {
  Tensor basis = Tensor::uninitialized(DType::float64, {inputs, outputs});
  double* next = basis.mutable_values<double>().data();
  const auto length = static_cast<double>(inputs);
  for (int64_t i = 0; i < inputs; ++i) {
    const double angle = std::numbers::pi * (static_cast<double>(i) + 0.5) / length;
    for (int64_t k = 0; k < outputs; ++k) *next++ = std::sqrt(2 / length) * std::cos(angle * k);
  }
  return basis;
}

Dims cepstrum_dims(const Node& node, const Dims& spectrogram) {
  const int64_t coefficients = int32_attr_from(node, "dct_coefficient_count", 1);
  if (coefficients > node.attr("filterbank_channel_count").integer()) {
    fail("dct_coefficient_count must not exceed filterbank_channel_count");
  }
  if (spectrogram[2] == 0 || spectrogram[2] == 1) fail("the spectrogram needs two frequencies or more");
  return {spectrogram[0], spectrogram[1], coefficients};
}

Tensors mel_cepstrum(const KernelCall& call) {
  const Tensor& powers = call.input(0);
  expect_rank(powers, 3, "the spectrogram");
  const Dims dims = cepstrum_dims(call.node, powers.dims());
  const int64_t sample_rate = integer_scalar(call.input(1), "the sample rate");
  if (powers.size() == 0) return {Tensor::zeros(DType::float32, dims)};
  const MelFilters filters(call.node, powers.dim(2), sample_rate);
  Tensor sums = Tensor::zeros(DType::float64, {dims[0], dims[1], filters.count()});
  for (int64_t frame = 0; frame < dims[0] * dims[1]; ++frame) {
    filters.apply(&powers.values<float>()[frame * powers.dim(2)],
                  &sums.mutable_values<double>()[frame * filters.count()]);
  }
  const Tensor logarithms =
      map_elements<double>(sums, [](double sum) { return std::log(larger(sum, 1e-12)); });
  return {
      cast(batch_matmul(logarithms, false, cosine_basis(filters.count(), dims[2]), false), DType::float32)};
}

Facts cepstrum_shape(const ShapeCall& call) {
  dims_at_rank(call.shape(1), 0);
  return shaped(cepstrum_dims(call.node, dims_at_rank(call.shape(0), 3)));
}

}  // namespace

std::vector<Kernel> audio_kernels() {
  return {
      {"AudioSpectrogram", audio_spectrogram, spectrogram_shape},
      {"Mfcc", mel_cepstrum, cepstrum_shape},
  };
}

}  // namespace graft::numeric
