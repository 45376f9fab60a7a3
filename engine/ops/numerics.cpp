#include "engine/ops/numerics.h"

#include <string_view>
#include <unordered_map>

#include "engine/base/text.h"

namespace graft {
namespace {

using RoundingTable = std::unordered_map<const Op*, Rounding>;

RoundingTable make_rounding_table() {
  RoundingTable table;
  const auto add = [&](Rounding rounding, std::string_view names) {
    for (const std::string& name : split(names, ' ')) table[&op_named(name)] = rounding;
  };
  add(Rounding::fixed,
      "Add AddV2 Sub Mul MulNoNan Div RealDiv DivNoNan Xdivy BiasAdd BiasAddV1 Square SquaredDifference "
      "Reciprocal Inv LeakyRelu Softsign");
  add(Rounding::last_bits,
      "Sqrt Rsqrt Exp Expm1 Log Log1p Pow Xlogy Xlog1py Sin Cos Tan Asin Acos Atan Atan2 Sinh Cosh Tanh "
      "Asinh Acosh Atanh Erf Erfc Erfinv Lgamma Digamma Sigmoid Softplus Elu Selu");
  add(Rounding::summation,
      "AddN AccumulateNV2 Sum Mean Prod EuclideanNorm L2Loss Cumsum Cumprod MatMul BatchMatMul BatchMatMulV2 "
      "BatchMatMulV3 SparseTensorDenseMatMul Einsum Conv2D Conv3D Conv2DBackpropInput Conv3DBackpropInputV2 "
      "DepthwiseConv2dNative _FusedMatMul _FusedConv2D _FusedDepthwiseConv2dNative FusedPadConv2D "
      "FusedResizeAndPadConv2D FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3 "
      "BatchNormWithGlobalNormalization AvgPool AvgPool3D LRN Softmax LogSoftmax ResizeBilinear "
      "ResizeBicubic "
      "ResizeArea SegmentSum SegmentMean UnsortedSegmentSum SparseSegmentSum SparseSegmentMean "
      "SparseSegmentSqrtN SoftmaxCrossEntropyWithLogits SparseSoftmaxCrossEntropyWithLogits");
  return table;
}

}  // namespace

Rounding rounding_of(const Op& op) {
  static const RoundingTable table = make_rounding_table();
  const auto found = table.find(&op);
  return found == table.end() ? Rounding::none : found->second;
}

bool saturates(const Op& op) { return op.name == "Softmax" || op.name == "Sigmoid" || op.name == "Tanh"; }

bool has_pole(const Op& op) {
  for (const std::string_view name : {"Div", "RealDiv", "Xdivy", "Reciprocal", "Inv", "Rsqrt", "Log", "Log1p",
                                      "Xlogy", "Xlog1py", "Atanh", "Erfinv", "Lgamma", "Digamma"}) {
    if (op.name == name) return true;
  }
  return false;
}

}  // namespace graft
