#include "tests/support/notation.h"
#include "tests/support/testing.h"
#include "tests/verify/verdicts.h"

namespace graft {
namespace {

struct SoundRule {
  const char* match;
  const char* replace;
  /// May read `a` and `b`, float32[?, 5], and the texts `t`.
  const char* graph;
  const char* more = "";
};

constexpr SoundRule sound_rules[] = {
    {"y = SelectV2(Greater(a, 0.0), a, 0.0)", "y = Relu(a)", "y = SelectV2(Greater(a, 0.0), a, 0.0)"},
    {"y = SelectV2(Less(a, 0.0), Neg(a), a)", "y = Abs(a)", "y = SelectV2(Less(a, 0.0), Neg(a), a)"},
    {"y = SelectV2(Less(a, const c), a, c)", "y = Minimum(a, c)",
     "c = 500.0; y = SelectV2(Less(a, c), a, c)"},
    {"y = Minimum(Relu(a), 6.0)", "y = Relu6(a)", "y = Minimum(Relu(a), 6.0)"},
    {"y = Maximum(Minimum(a, const high), const low)", "y = ClipByValue(a, low, high)",
     "y = Maximum(Minimum(a, 1000.0), -0.001)", "where: low.rank == 0 and high.rank == 0 and low <= high"},
    {"y = Maximum(a, Mul(a, 0.25))", "y = LeakyRelu(a, alpha=0.25)", "y = Maximum(a, a * 0.25)"},
    {"y = Relu(Relu(a))", "y = Relu(a)", "y = Relu(Relu(a))"},
    {"y = Relu(Sigmoid(a))", "y = Sigmoid(a)", "y = Relu(Sigmoid(a))"},
    {"y = Abs(Square(a))", "y = Square(a)", "y = Abs(Square(a))", "where: a.dtype == float32"},
    {"y = Max(Relu(a), const axes, keep_dims=false)", "y = Relu(Max(a, axes))",
     "i = Placeholder(dtype=float32, shape=[2, 5]); y = Max(Relu(i), 1)", "where: a.shape == [2, 5]"},
    {"y = Greater(a, b)", "y = Less(b, a)", "y = Greater(a, b)"},
    {"y = LogicalNot(Equal(a, b))", "y = NotEqual(a, b)",
     "i = Placeholder(dtype=int64, shape=[?, 5]); j = Placeholder(dtype=int64, shape=[?, 5]); y = "
     "LogicalNot(Equal(i, j))"},
    {"y = SelectV2(LogicalNot(p), a, b)", "y = SelectV2(p, b, a)",
     "y = SelectV2(LogicalNot(IsNan(a)), a, b)"},
    {"y = Greater(Mul(a, 3.0), const c)", "y = Greater(a, c / 3)", "y = Greater(a * 3.0, 0.7)",
     "numerics: rounding\n    where: a.dtype == float32"},
    {"y = ArgMax(Softmax(a), -1)", "y = ArgMax(a, -1)", "y = ArgMax(Softmax(a), -1)", "numerics: rounding"},
    {"y = Log(AddV2(Exp(a), 1.0))", "y = Softplus(a)", "y = Log(Exp(a) + 1.0)", "numerics: rounding"},
    {"y = RealDiv(1.0, AddV2(Exp(Neg(a)), 1.0))", "y = Sigmoid(a)", "y = 1.0 / (Exp(Neg(a)) + 1.0)",
     "numerics: rounding"},
    {"y = Log(Softmax(a))", "y = LogSoftmax(a)", "y = Log(Softmax(a))", "numerics: rounding"},
    {"y = Log(AddV2(a, 1.0))", "y = Log1p(a)", "y = Log(a + 1.0)", "numerics: rounding"},
    {"y = RealDiv(a, Sqrt(b))", "y = a * Rsqrt(b)", "y = a / Sqrt(b)", "numerics: rounding"},
    {"y = AddV2(Mul(a, c), Mul(b, c))", "y = (a + b) * c", "c = Sin(a); y = a * c + b * c",
     "numerics: rounding"},
    {"y = AddV2(AddV2(a, const c), const d)", "y = a + (c + d)", "y = (a + 0.3) + 7.1", "numerics: rounding"},
    {"y = MatMul(MatMul(a, const v, transpose_a=false, transpose_b=false), const w, transpose_a=false, "
     "transpose_b=false)",
     "y = MatMul(a, MatMul(v, w))", "y = MatMul(MatMul(a, random([5, 40])), random([40, 30]))",
     "numerics: rounding"},
    {"y = Mul(GatherV2(const t, i, 0), const c)", "y = GatherV2(t * c, i, 0)",
     "i = Placeholder(dtype=int32, shape=[?]); y = GatherV2(random([300, 4]), i, 0) * 0.3",
     "where: c.rank == 0"},
    {"y = Cast(Cast(a, SrcT=uint8, DstT=int32), DstT=float32)", "y = Cast(a, DstT=float32)",
     "i = Placeholder(dtype=uint8, shape=[?]); y = Cast(Cast(i, DstT=int32), DstT=float32)"},
    {"y = Cast(Cast(a, SrcT=int32, DstT=int64), DstT=int32)", "y = a",
     "i = Placeholder(dtype=int32, shape=[?]); y = Neg(Cast(Cast(i, DstT=int64), DstT=int32))"},
    {"y = FloorMod(StringToHashBucketFast(t, num_buckets=100), 100)",
     "y = StringToHashBucketFast(t, num_buckets=100)",
     "y = FloorMod(StringToHashBucketFast(t, num_buckets=100), 100)"},
    {"y = StringLower(StringLower(t, encoding=''), encoding='')", "y = StringLower(t)",
     "y = StringLower(StringLower(t))"},
    {"y = StringStrip(StringLower(t, encoding=''))", "y = StringLower(StringStrip(t))",
     "y = StringStrip(StringLower(t))"},
    {"y = SelectV2(Equal(b, 0.0), 0.0, RealDiv(a, b))", "y = DivNoNan(a, b)",
     "y = SelectV2(Equal(b, 0.0), 0.0, a / b)", "numerics: rounding"},
    {"y = StridedSlice(Relu(a), const b, const e, const s, begin_mask=1, end_mask=0, ellipsis_mask=0, "
     "new_axis_mask=0, shrink_axis_mask=0)",
     "y = Relu(StridedSlice(a, b, e, s, begin_mask=1))",
     "y = StridedSlice(Relu(a), [0], [50], [1], begin_mask=1)"},
    {"y = Mul(Relu6(AddV2(a, 3.0)), 0.16666667)", "y = ClipByValue(a * 0.16666667 + 0.5, 0.0, 1.0)",
     "y = Relu6(a + 3.0) * 0.16666667", "numerics: rounding\n    where: a.dtype == float32"},
    {"y = Mean(a, 1, keep_dims=false)", "y = Sum(a, 1) * 0.2", "y = Mean(a, 1)",
     "numerics: rounding\n    where: a.rank == 2 and a.shape[1] == 5 and a.dtype == float32"},
};

TEST_CASE("rules that users write, and that are right, are equivalent") {
  for (const SoundRule& rule : sound_rules) {
    const Model model = testing::model_of(
        std::string(
            "a = Placeholder(dtype=float32, shape=[?, 5]); b = Placeholder(dtype=float32, shape=[?, 5]);"
            "t = Placeholder(dtype=string, shape=[?]);") +
        rule.graph);
    const std::string text = testing::rule_text("r", rule.match, rule.replace, rule.more);
    for (const uint64_t seed : {0, 1, 2}) {
      const Verdict verdict = testing::verdict_on(model, text, {.outputs = {"y"}}, {.seed = seed});
      INFO(text, "seed ", seed, ": ", render(verdict));
      CHECK(verdict.firings_checked > 0);
      CHECK(verdict.status == Verdict::Status::equivalent);
    }
  }
}

}  // namespace
}  // namespace graft
