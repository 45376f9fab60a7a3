#include "engine/interpreter/kernels/numeric/resampling.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/interpreter/kernels/numeric/operands.h"

namespace graft::numeric {
namespace {

/// The pixel that holds the position, or the nearest there is.
int64_t pixel_at(float position, int64_t length) {
  if (!(position > 0)) return 0;
  return position >= static_cast<float>(length) ? length - 1
                                                : std::min(static_cast<int64_t>(position), length - 1);
}

Taps normalized(Taps taps) {
  float total = 0;
  for (const Tap& tap : taps) total += tap.weight;
  if (std::fabs(total) < 1000 * std::numeric_limits<float>::min()) return {};
  for (Tap& tap : taps) tap.weight *= 1 / total;
  return taps;
}

/// Keys's cubic with the parameter `a`, at a distance of at most 2.
float cubic_weight(float x, float a) {
  return x <= 1 ? ((a + 2) * x - (a + 3)) * x * x + 1 : ((a * x - 5 * a) * x + 8 * a) * x - 4 * a;
}

template <int radius>
float lanczos_weight(float x) {
  constexpr float pi = std::numbers::pi_v<float>;
  if (x > radius) return 0;
  return x <= 1e-3F ? 1 : radius * std::sin(pi * x) * std::sin(pi * x / radius) / (pi * pi * x * x);
}

float mitchell_weight(float x) {
  if (x >= 2) return 0;
  return x >= 1 ? ((-7.0F / 18 * x + 2) * x - 10.0F / 3) * x + 16.0F / 9
                : (7.0F / 6 * x - 2) * x * x + 8.0F / 9;
}

struct SamplingKernel {
  std::string_view name;
  float radius;
  float (*weight)(float distance);
};

constexpr std::array<SamplingKernel, 8> sampling_kernels{{
    {"lanczos1", 1, lanczos_weight<1>},
    {"lanczos3", 3, lanczos_weight<3>},
    {"lanczos5", 5, lanczos_weight<5>},
    {"gaussian", 1.5F, [](float x) { return x >= 1.5F ? 0 : std::exp(-2 * x * x); }},
    {"box", 1, [](float x) { return x < 0.5F    ? 1
                                    : x == 0.5F ? 0.5F
                                                : 0; }},
    {"triangle", 1, [](float x) { return x < 1 ? 1 - x : 0; }},
    {"keyscubic", 2, [](float x) { return x >= 2 ? 0 : cubic_weight(x, -0.5F); }},
    {"mitchellcubic", 2, mitchell_weight},
}};

}  // namespace

float ResizedAxis::scale() const {
  const int64_t ends = align_corners && output > 1 ? 1 : 0;
  return static_cast<float>(input - ends) / static_cast<float>(output - ends);
}

float ResizedAxis::position(int64_t pixel) const {
  const auto at = static_cast<float>(pixel);
  return half_pixel_centers ? (at + 0.5F) * scale() - 0.5F : at * scale();
}

Between between_pixels(float position, int64_t length) {
  const float low = std::floor(position);
  return {pixel_at(low, length), pixel_at(std::ceil(position), length), position - low};
}

int64_t nearest_pixel(const ResizedAxis& axis, int64_t pixel) {
  const float position = (static_cast<float>(pixel) + (axis.half_pixel_centers ? 0.5F : 0)) * axis.scale();
  return pixel_at(axis.align_corners ? std::round(position) : position, axis.input);
}

Taps bicubic_taps(const ResizedAxis& axis, int64_t pixel) {
  // TensorFlow reads the weights from a table with this many steps a pixel.
  constexpr float steps = 1024;
  const float position = axis.position(pixel);
  const float fraction = std::rint((position - std::floor(position)) * steps) / steps;
  Taps taps;
  for (int offset = -1; offset <= 2; ++offset) {
    const int64_t source = static_cast<int64_t>(std::floor(position)) + offset;
    const int64_t inside = std::clamp<int64_t>(source, 0, axis.input - 1);
    const float distance = std::fabs(static_cast<float>(offset) - fraction);
    if (!axis.half_pixel_centers) {
      taps.push_back({inside, cubic_weight(distance, -0.75F)});
    } else {
      taps.push_back({inside, source == inside ? cubic_weight(distance, -0.5F) : 0});
    }
  }
  return axis.half_pixel_centers ? normalized(taps) : taps;
}

Taps area_taps(const ResizedAxis& axis, int64_t pixel) {
  if (axis.scale() == 0) unsupported("with its corners aligned, a single pixel has no area to resize");
  const float begin = axis.position(pixel);
  const float end = axis.position(pixel + 1);
  Taps taps;
  for (auto source = static_cast<int64_t>(begin); source < static_cast<int64_t>(std::ceil(end)); ++source) {
    const auto edge = static_cast<float>(source);
    const float covered =
        edge < begin && edge + 1 > end ? axis.scale() : std::min(edge + 1, end) - std::max(edge, begin);
    taps.push_back({std::min(source, axis.input - 1), covered / axis.scale()});
  }
  return taps;
}

Taps scaled_taps(const ScaledAxis& axis, int64_t pixel) {
  const auto* kernel = std::ranges::find(sampling_kernels, axis.kernel, &SamplingKernel::name);
  if (kernel == sampling_kernels.end()) fail("unknown kernel_type {}", printable(axis.kernel));
  const float inverse = 1 / axis.scale;
  const float stretch = axis.antialias ? std::max(inverse, 1.0F) : 1;
  const float center = (static_cast<float>(pixel) + 0.5F) * inverse - inverse * axis.translation;
  if (!(center >= 0 && center <= static_cast<float>(axis.input))) return {};
  const int64_t first = pixel_at(std::ceil(center - kernel->radius * stretch - 0.5F), axis.input);
  const int64_t last = pixel_at(std::floor(center + kernel->radius * stretch - 0.5F), axis.input);
  Taps taps;
  for (int64_t source = first; source <= last; ++source) {
    taps.push_back(
        {source, kernel->weight(std::fabs((static_cast<float>(source) + 0.5F - center) * (1 / stretch)))});
  }
  return normalized(taps);
}

Tensor resampled(const Tensor& image, int axis, const std::vector<Taps>& pixels) {
  const AroundAxis view(image.dims(), axis);
  Dims dims = image.dims();
  dims[axis] = std::ssize(pixels);
  Tensor result = Tensor::zeros(DType::float32, dims);
  float* __restrict to = result.mutable_values<float>().data();
  for (int64_t block = 0; block < image.size(); block += view.length * view.inner) {
    for (const Taps& taps : pixels) {
      for (const Tap& tap : taps) {
        const float* from = image.values<float>().data() + block + tap.source * view.inner;
        for (int64_t i = 0; i < view.inner; ++i) to[i] += tap.weight * from[i];
      }
      to += view.inner;
    }
  }
  return result;
}

void interpolate(const float* image, int64_t width, int64_t channels, Between y, Between x, float* out) {
  const auto along_row = [&](int64_t row, int64_t channel) {
    const float left = image[(row * width + x.low) * channels + channel];
    return left + (image[(row * width + x.high) * channels + channel] - left) * x.fraction;
  };
  for (int64_t channel = 0; channel < channels; ++channel) {
    const float top = along_row(y.low, channel);
    out[channel] = top + (along_row(y.high, channel) - top) * y.fraction;
  }
}

}  // namespace graft::numeric
