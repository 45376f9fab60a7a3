#include "engine/interpreter/kernels/numeric/quantization.h"

#include <cmath>
#include <functional>
#include <limits>

#include "engine/interpreter/kernels/numeric/arithmetic.h"
#include "engine/interpreter/kernels/numeric/table.h"
#include "engine/tensor/convert.h"

namespace graft::numeric {
namespace {

using Conversion = std::function<float(float)>;

/// The plain integer type with the same bits.
DType storage_type(DType quantized) {
  switch (quantized) {
    case DType::qint8: return DType::int8;
    case DType::quint8: return DType::uint8;
    case DType::qint16: return DType::int16;
    case DType::quint16: return DType::uint16;
    default: unsupported("type {} is not supported", to_string(quantized));
  }
}

Tensor retyped(const Tensor& tensor, DType dtype) {
  return Tensor::view(dtype, tensor.dims(), nullptr, tensor.bytes());
}

/// The integers that the node's type holds.
Interval codes_of(const KernelCall& call) {
  const DType storage = storage_type(call.attr("T").dtype());
  const bool narrow = call.attr("mode").text() == "SCALED" && call.attr("narrow_range").boolean();
  return {static_cast<float>(to_integer(lowest_of(storage)) + (narrow ? 1 : 0)),
          static_cast<float>(to_integer(highest_of(storage)))};
}

/// Takes in zero, and is not too short to divide by.
Interval usable_range(Interval given, float least_fraction) {
  if (!(given.low <= given.high)) fail("min_range must not exceed max_range");
  const float low = std::min(0.0F, given.low);
  const float least = std::max({1.0F, std::fabs(given.low), std::fabs(given.high)}) * least_fraction;
  return {low, std::max({0.0F, given.high, low + least})};
}

/// In SCALED mode, also widens the range to what the codes can stand for.
Conversion quantizer(const KernelCall& call, Interval& range) {
  const Interval codes = codes_of(call);
  const std::string& mode = call.attr("mode").text();
  if (mode == "SCALED") {
    const auto fit = [](float code, float bound) {
      return code * bound > 0 ? code / bound : std::numeric_limits<float>::max();
    };
    const float scale = std::min(fit(codes.low, range.low), fit(codes.high, range.high));
    range = {codes.low / scale, codes.high / scale};
    const bool to_even = call.attr("round_mode").text() == "HALF_TO_EVEN";
    return [=](float x) {
      return to_even ? std::rint(range.clamp(x) * scale) : std::round(range.clamp(x) * scale);
    };
  }
  const float scale = codes.width() / range.width();
  if (mode == "MIN_FIRST") {
    const float shift = std::round(range.low * scale) - codes.low;
    return [=](float x) { return codes.clamp(std::round(x * scale) - shift); };
  }
  return [=](float x) {
    const float steps = (range.clamp(x) - range.low) * scale;
    return codes.low < 0 ? std::round(steps + codes.low) : std::floor(steps + 0.5F);
  };
}

Conversion dequantizer(const KernelCall& call, Interval range) {
  const Interval codes = codes_of(call);
  const std::string& mode = call.attr("mode").text();
  if (mode == "SCALED") {
    const float from_high = range.high / codes.high;
    const float scale = codes.low < 0 ? std::max(range.low / codes.low, from_high) : from_high;
    return [=](float code) { return code * scale; };
  }
  const float scale = range.width() / codes.width();
  if (mode == "MIN_FIRST") {
    const float low = range.width() == 0 ? range.low : std::round(range.low / scale) * scale;
    return [=](float code) { return (low - codes.low * scale) + code * scale; };
  }
  return [=](float code) { return (code - codes.low) * scale + range.low; };
}

Tensors quantize(const KernelCall& call) {
  refuse_nan(call.input(0));
  const std::optional<int> axis = quantized_axis(call);
  std::vector<Conversion> quantizers;
  std::vector<float> lows;
  std::vector<float> highs;
  for (const Interval given : given_ranges(call, axis)) {
    Interval range = usable_range(given, call.attr("ensure_minimum_range").real());
    quantizers.push_back(quantizer(call, range));
    lows.push_back(range.low);
    highs.push_back(range.high);
  }
  const DType dtype = call.attr("T").dtype();
  const Dims dims = axis ? Dims{std::ssize(lows)} : Dims{};
  return {retyped(cast(map_by_slice(call.input(0), axis, quantizers), storage_type(dtype)), dtype),
          Tensor::of(dims, lows), Tensor::of(dims, highs)};
}

Facts quantized_shapes(const ShapeCall& call) {
  const int64_t axis = call.attr("axis").integer();
  const Dims bounds = axis == -1 ? Dims{} : Dims{call.shape(0).dim(axis)};
  return {{.shape = call.shape(0)}, {.shape = bounds}, {.shape = bounds}};
}

Tensors dequantize(const KernelCall& call) {
  const Tensor codes = cast(retyped(call.input(0), storage_type(call.input(0).dtype())), DType::float32);
  const std::optional<int> axis = quantized_axis(call);
  std::vector<Conversion> dequantizers;
  for (const Interval range : given_ranges(call, axis)) dequantizers.push_back(dequantizer(call, range));
  return {map_by_slice(codes, axis, dequantizers)};
}

}  // namespace

std::optional<int> quantized_axis(const KernelCall& call) {
  const AttrValue* axis = call.node.find_attr("axis");
  if (axis == nullptr || axis->integer() == -1) return std::nullopt;
  if (axis->integer() < 0) fail("the axis must be -1 or more");
  return resolve_axis(axis->integer(), call.input(0).rank());
}

std::vector<Interval> given_ranges(const KernelCall& call, std::optional<int> axis) {
  const int64_t count = axis ? call.input(0).dim(*axis) : 1;
  const Tensor& lows = call.input(1);
  const Tensor& highs = call.input(2);
  if (lows.size() != count || highs.size() != count) {
    fail("the bounds must have {} elements each, but are {} and {}", count, describe_type(lows),
         describe_type(highs));
  }
  std::vector<Interval> ranges(count);
  for (int64_t i = 0; i < count; ++i) ranges[i] = {lows.values<float>()[i], highs.values<float>()[i]};
  return ranges;
}

std::vector<Kernel> quantization_kernels() {
  return {{"QuantizeV2", quantize, quantized_shapes}, {"Dequantize", dequantize, like_first_input}};
}

}  // namespace graft::numeric
