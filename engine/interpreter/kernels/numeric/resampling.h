#pragma once

#include <string_view>
#include <vector>

#include "engine/tensor/tensor.h"

/// Which input pixels make up each output pixel, along one axis of an image. Positions are computed in
/// float32, step for step as TensorFlow does, because rounding decides which pixel is the nearest.
namespace graft::numeric {

struct Tap {
  int64_t source;
  float weight;
};
using Taps = std::vector<Tap>;

struct ResizedAxis {
  int64_t input;
  int64_t output;
  bool align_corners = false;
  bool half_pixel_centers = false;

  /// Input pixels per output pixel.
  float scale() const;
  /// Where the output pixel lies in the input.
  float position(int64_t pixel) const;
};

/// A position between two neighbouring pixels.
struct Between {
  int64_t low;
  int64_t high;
  float fraction;
};
Between between_pixels(float position, int64_t length);

int64_t nearest_pixel(const ResizedAxis& axis, int64_t pixel);
Taps bicubic_taps(const ResizedAxis& axis, int64_t pixel);
Taps area_taps(const ResizedAxis& axis, int64_t pixel);

/// One axis of ScaleAndTranslate.
struct ScaledAxis {
  int64_t input;
  float scale;
  float translation;
  std::string_view kernel;
  bool antialias;
};
Taps scaled_taps(const ScaledAxis& axis, int64_t pixel);

/// A float32 tensor with one axis replaced by weighted sums along it.
Tensor resampled(const Tensor& image, int axis, const std::vector<Taps>& pixels);
/// Interpolates one pixel of a float32 image of `width` pixels a row.
void interpolate(const float* image, int64_t width, int64_t channels, Between y, Between x, float* out);

}  // namespace graft::numeric
