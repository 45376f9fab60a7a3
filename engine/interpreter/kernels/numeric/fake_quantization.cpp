#include <cmath>
#include <limits>

#include "engine/interpreter/kernels/numeric/arithmetic.h"
#include "engine/interpreter/kernels/numeric/quantization.h"
#include "engine/interpreter/kernels/numeric/reduction.h"
#include "engine/interpreter/kernels/numeric/table.h"
#include "engine/tensor/convert.h"

namespace graft::numeric {
namespace {

/// Rounds to evenly spaced levels, which are moved so that one of them is exactly zero.
class NudgedLevels {
 public:
  NudgedLevels(const KernelCall& call, Interval range) : divides_(call.node.is("FakeQuantWithMinMaxVars")) {
    const int64_t bits = call.attr("num_bits").integer();
    if (bits < 2 || bits > 16) fail("num_bits must be from 2 to 16");
    if (range.low == 0 && range.high == 0) return;
    if (!(range.low < range.high))
      unsupported("the range from {} to {} holds no levels", range.low, range.high);
    const Interval codes{call.attr("narrow_range").boolean() ? 1.0F : 0.0F,
                         static_cast<float>((1 << bits) - 1)};
    step_ = range.width() / codes.width();
    steps_per_unit_ = codes.width() / range.width();
    const float zero_code = std::round(codes.clamp(codes.low - range.low / step_));
    range_ = {(codes.low - zero_code) * step_, (codes.high - zero_code) * step_};
    steps_to_zero_ = std::floor(-range_.low * steps_per_unit_ + 0.5F);
  }

  float operator()(float x) const {
    if (step_ == 0) return 0;
    const float above_low = range_.clamp(x) - range_.low;
    const float steps = divides_ ? above_low / step_ : above_low * steps_per_unit_;
    return std::floor(steps - steps_to_zero_ + 0.5F) * step_;
  }

 private:
  /// The ops differ in this, and it decides ties.
  bool divides_;
  Interval range_{0, 0};
  float step_ = 0;
  float steps_per_unit_ = 0;
  float steps_to_zero_ = 0;
};

Tensors round_to_levels(const KernelCall& call, std::optional<int> axis,
                        const std::vector<Interval>& ranges) {
  refuse_nan(call.input(0));
  std::vector<NudgedLevels> levels;
  levels.reserve(ranges.size());
  for (const Interval range : ranges) levels.emplace_back(call, range);
  return {map_by_slice(call.input(0), axis, levels)};
}

Tensors fake_quantize_by_attrs(const KernelCall& call) {
  const Interval range{call.attr("min").real(), call.attr("max").real()};
  if (!(range.low < range.high)) fail("min must be less than max");
  return round_to_levels(call, std::nullopt, {range});
}

Tensors fake_quantize_by_inputs(const KernelCall& call) {
  return round_to_levels(call, std::nullopt, given_ranges(call, std::nullopt));
}

Tensors fake_quantize_channels(const KernelCall& call) {
  const int axis = resolve_axis(-1, call.input(0).rank());
  return round_to_levels(call, axis, given_ranges(call, axis));
}

/// Rounds to multiples of the least step with which the codes cover the range.
class ScaledLevels {
 public:
  ScaledLevels(Interval codes, Interval range, bool clamps, bool to_even) : to_even_(to_even) {
    const auto fit = [](float code, float bound) {
      return code * bound > 0 ? code / bound : std::numeric_limits<float>::max();
    };
    const bool low_binds = fit(codes.low, range.low) < fit(codes.high, range.high);
    steps_per_unit_ = low_binds ? fit(codes.low, range.low) : fit(codes.high, range.high);
    step_ = low_binds ? range.low / codes.low : range.high / codes.high;
    if (clamps)
      range_ = low_binds ? Interval{range.low, codes.high * step_} : Interval{codes.low * step_, range.high};
  }

  float operator()(float x) const {
    const float steps = range_.clamp(x) * steps_per_unit_;
    return (to_even_ ? std::rint(steps) : std::floor(steps + 0.5F)) * step_;
  }

 private:
  bool to_even_;
  Interval range_{-INFINITY, INFINITY};
  float step_;
  float steps_per_unit_;
};

std::vector<Interval> observed_ranges(const Tensor& x, std::optional<int> axis) {
  Dims kept(x.rank(), 1);
  if (axis) kept[*axis] = x.dim(*axis);
  const Tensor lows = reduce(Reduction::least, x, kept);
  const Tensor highs = reduce(Reduction::greatest, x, kept);
  std::vector<Interval> ranges(lows.size());
  for (size_t i = 0; i < ranges.size(); ++i) ranges[i] = {lows.values<float>()[i], highs.values<float>()[i]};
  return ranges;
}

Interval codes_for_bits(const KernelCall& call) {
  const int64_t bits =
      call.inputs.size() > 3 ? integer_scalar(call.input(3), "num_bits") : call.attr("num_bits").integer();
  if (bits < 1 || bits > 61) fail("num_bits must be from 1 to 61");
  if (!call.attr("signed_input").boolean()) return {0, static_cast<float>((int64_t{1} << bits) - 1)};
  const int64_t half = int64_t{1} << (bits - 1);
  return {static_cast<float>((call.attr("narrow_range").boolean() ? 1 : 0) - half),
          static_cast<float>(half - 1)};
}

Tensors quantize_and_dequantize(const KernelCall& call) {
  if (call.attr("T").dtype() != DType::float32) unsupported("only float32 is supported");
  const Tensor& x = call.input(0);
  refuse_nan(x);
  const std::optional<int> axis = quantized_axis(call);
  const bool given = call.attr("range_given").boolean();
  const AttrValue* rounding = call.node.find_attr("round_mode");
  const Interval codes = codes_for_bits(call);
  std::vector<ScaledLevels> levels;
  for (const Interval range : given ? given_ranges(call, axis) : observed_ranges(x, axis)) {
    if (given && range.low > range.high) fail("input_min must not exceed input_max");
    levels.emplace_back(codes, range, given, rounding == nullptr || rounding->text() == "HALF_TO_EVEN");
  }
  return {map_by_slice(x, axis, levels)};
}

}  // namespace

std::vector<Kernel> fake_quantization_kernels() {
  return {
      {"FakeQuantWithMinMaxArgs", fake_quantize_by_attrs, like_first_input},
      {"FakeQuantWithMinMaxVars", fake_quantize_by_inputs, like_first_input},
      {"FakeQuantWithMinMaxVarsPerChannel", fake_quantize_channels, like_first_input},
      {"QuantizeAndDequantizeV2", quantize_and_dequantize, like_first_input},
      {"QuantizeAndDequantizeV3", quantize_and_dequantize, like_first_input},
      {"QuantizeAndDequantizeV4", quantize_and_dequantize, like_first_input},
  };
}

}  // namespace graft::numeric
