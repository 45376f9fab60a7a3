#include "engine/verify/inputs/sampling.h"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

#include "engine/interpreter/kernels/structural/wav.h"
#include "engine/tensor/convert.h"
#include "engine/tensor/dispatch.h"

namespace graft {
namespace {

/// Every coordinate that is drawn for a sparse tensor is below this.
constexpr int64_t sparse_extent = 8;

double draw_extreme_float(DType dtype, Random& random) {
  const bool half = dtype == DType::float16;
  const std::array<double, 6> magnitudes{0,
                                         1,
                                         half ? 1e-4 : 1e-30,
                                         half ? 1e3 : 1e10,
                                         half ? 6e4 : 3e38,
                                         std::numeric_limits<double>::infinity()};
  return random.with_either_sign(random.pick(magnitudes));
}

double draw_float(DType dtype, Style style, double threshold, Random& random) {
  const bool half = dtype == DType::float16;
  switch (style) {
    case Style::mixed: return random.one_in(16) ? 0 : random.normal();
    case Style::ties: return static_cast<double>(random.between(-3, 3)) / 2;
    case Style::small_positive: return 1 - 0.95 * random.unit();
    case Style::negative: return -0.05 - std::abs(random.normal());
    case Style::large: return random.normal() * (half ? 4 : 30);
    case Style::tiny: return random.normal() * (half ? 1e-1 : 1e-3);
    case Style::thresholds: return threshold + (random.one_in(3) ? 0 : random.normal() * 0.01);
    case Style::wide:
      return random.with_either_sign(std::pow(10, half ? 2 * random.unit() - 1 : 8 * random.unit() - 5));
    case Style::extreme: break;
  }
  return random.one_in(3) ? random.normal() : draw_extreme_float(dtype, random);
}

int64_t draw_index(int64_t limit, Style style, Random& random) {
  if (style == Style::ties) return random.below(std::min<int64_t>(limit, 3));
  // Zero often stands for padding, which masks everything else out.
  if (style == Style::small_positive) return std::min(limit - 1, random.between(1, 3));
  if (random.one_in(8)) return random.one_in(2) ? 0 : limit - 1;
  return random.below(limit);
}

int64_t draw_free_integer(DType dtype, Style style, double threshold, Random& random) {
  const int bits = std::min(static_cast<int>(element_size(dtype)) * 8 - 1, 62);
  switch (style) {
    case Style::mixed: return dtype == DType::uint8 ? random.below(256) : random.between(-4, 9);
    case Style::ties: return random.between(-1, 2);
    case Style::small_positive: return random.between(1, 3);
    case Style::negative: return random.between(-9, -1);
    case Style::large: return random.between(0, 100);
    case Style::tiny: return random.between(0, 1);
    case Style::thresholds:
      return static_cast<int64_t>(std::clamp(threshold, -1e15, 1e15)) + random.between(-1, 1);
    case Style::wide:
    case Style::extreme: break;
  }
  const int64_t magnitude = random.below(int64_t{1} << random.between(1, bits));
  return random.one_in(2) ? magnitude : -magnitude;
}

/// Nothing now and then, so that lookups also miss.
std::optional<Tensor> draw_key(const Domain& domain, Style style, Random& random) {
  if (domain.keys.empty() || (style != Style::small_positive && random.one_in(5))) return std::nullopt;
  const Tensor keys = random.pick(domain.keys);
  return keys.part(random.below(keys.size()), {});
}

int64_t draw_integer(DType dtype, const Domain& domain, Style style, double threshold, Random& random) {
  if (domain.role == Domain::Role::extent) return sparse_extent;
  if (domain.limit) return draw_index(*domain.limit, style, random);
  if (domain.role == Domain::Role::sorted) return random.below(3);
  if (domain.role == Domain::Role::structure) {
    return style == Style::tiny ? random.between(0, 1)
                                : random.between(1, style == Style::small_positive ? 2 : 4);
  }
  if (const std::optional<Tensor> key = draw_key(domain, style, random); key && is_integer(key->dtype())) {
    return to_integer(*key);
  }
  const int64_t value = draw_free_integer(dtype, style, threshold, random);
  if (value == 0 && domain.divides) return 1;
  return is_unsigned(dtype) ? std::abs(value) : value;
}

/// Rows in ascending order, as ops on sparse tensors want them.
void lay_out_coordinates(std::span<int64_t> values, int64_t width) {
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    const int64_t row = i / width;
    const int64_t column = i % width;
    values[i] = (width == 1            ? row
                 : column == 0         ? row / 2
                 : column == width - 1 ? row % 2
                                       : 0) %
                sparse_extent;
  }
}

Tensor draw_integers(DType dtype, const Dims& dims, const Domain& domain, Style style, double threshold,
                     Random& random) {
  Tensor tensor = Tensor::uninitialized(DType::int64, dims);
  const std::span<int64_t> values = tensor.mutable_values<int64_t>();
  for (int64_t& value : values) value = draw_integer(dtype, domain, style, threshold, random);
  if (domain.role == Domain::Role::sorted) std::ranges::sort(values);
  if (domain.role == Domain::Role::coordinates) lay_out_coordinates(values, dims.size() == 2 ? dims[1] : 1);
  return cast(tensor, dtype);
}

Tensor draw_floats(DType dtype, const Dims& dims, Style style, double threshold, Random& random) {
  // A large tensor repeats a pool, in random order, which is far quicker than drawing from a distribution.
  constexpr int pool_bits = 10;
  constexpr int64_t pool_size = 1 << pool_bits;
  const int64_t count = element_count(dims);
  std::vector<double> values(std::min(count, pool_size));
  for (size_t i = 0; i < values.size(); ++i) {
    const bool repeats = i > 0 && style == Style::mixed && random.one_in(16);
    values[i] = repeats ? values[i - 1] : draw_float(dtype, style, threshold, random);
  }
  const Tensor pool = cast(Tensor::of({std::ssize(values)}, values), dtype);
  if (count <= pool_size) return pool.reshaped(dims);
  Tensor tensor = Tensor::uninitialized(dtype, dims);
  dispatch(Types<float, double, Float16, BFloat16>{}, dtype, [&]<typename T>() {
    const T* drawn = pool.values<T>().data();
    uint64_t bits = 0;
    for (T& value : tensor.mutable_values<T>()) {
      if (bits < pool_size) bits = random.bits() >> 4 | uint64_t{1} << 60;
      value = drawn[bits % pool_size];
      bits >>= pool_bits;
    }
  });
  return tensor;
}

/// Many consumers take at most one value of a feature, or as many of each, so some styles give that.
int64_t draw_length(Style style, Random& random) {
  if (style == Style::small_positive) return 1;
  if (style == Style::tiny) return 2;
  return style == Style::ties ? random.between(0, 1) : random.between(1, 3);
}

std::string draw_example(const Domain& domain, Style style, Random& random) {
  std::string example;
  for (const ExampleFeature& feature : domain.features) {
    const int64_t count = feature.count * (feature.repeats ? draw_length(style, random) : 1);
    example =
        with_feature(example, feature, draw_tensor(feature.dtype, {count}, *feature.domain, style, random));
  }
  return example;
}

/// A second of noise, at the rate that speech models expect.
std::string draw_sound(Random& random) {
  constexpr int64_t rate = 16'000;
  const double loudness = std::pow(10, -2 * random.unit());
  Tensor samples = Tensor::uninitialized(DType::float32, {rate, 1});
  for (float& sample : samples.mutable_values<float>())
    sample = static_cast<float>(loudness * (2 * random.unit() - 1));
  return structural::wav_file(samples, rate);
}

std::string draw_text(const Domain& domain, Style style, Random& random) {
  if (domain.role == Domain::Role::example) return draw_example(domain, style, random);
  if (domain.role == Domain::Role::sound) return draw_sound(random);
  if (domain.role == Domain::Role::numeral) return std::to_string(random.below(domain.limit.value_or(10)));
  if (const std::optional<Tensor> key = draw_key(domain, style, random)) {
    return key->dtype() == DType::string ? key->item<std::string>() : format_element(*key, 0);
  }
  if (style != Style::small_positive && random.one_in(8)) return {};
  if (style == Style::ties) return random.one_in(2) ? "a" : "b";
  const std::string stem = random.pick(std::array{"word", "Two words ", "", "ü"});
  return stem + std::to_string(random.below(1000));
}

}  // namespace

bool can_draw(DType dtype) {
  return is_floating(dtype) || is_integer(dtype) || dtype == DType::boolean || dtype == DType::string;
}

Tensor draw_tensor(DType dtype, const Dims& dims, const Domain& domain, Style style, Random& random) {
  if (dtype == DType::string) {
    Tensor tensor = Tensor::uninitialized(dtype, dims);
    for (std::string& text : tensor.mutable_values<std::string>()) text = draw_text(domain, style, random);
    return tensor;
  }
  if (dtype == DType::boolean) {
    Tensor tensor = Tensor::uninitialized(dtype, dims);
    for (bool& value : tensor.mutable_values<bool>()) {
      value = style == Style::small_positive || (style != Style::negative && random.one_in(2));
    }
    return tensor;
  }
  double threshold = domain.thresholds.empty() ? 1 : random.pick(domain.thresholds);
  if (!std::isfinite(threshold)) threshold = 0;
  if (is_integer(dtype) || domain.limit || !domain.keys.empty()) {
    return draw_integers(dtype, dims, domain, style, threshold, random);
  }
  if (domain.role == Domain::Role::structure) style = Style::small_positive;
  // On the threshold, or all clearly to one side of it, so that a sum or a mean crosses it too.
  if (style == Style::thresholds)
    threshold += static_cast<double>(random.between(-1, 1)) * (0.1 + std::abs(threshold) / 8);
  return draw_floats(dtype, dims, style, threshold, random);
}

}  // namespace graft
