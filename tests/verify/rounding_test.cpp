#include <fmt/format.h>

#include "tests/support/notation.h"
#include "tests/support/testing.h"
#include "tests/verify/verdicts.h"

namespace graft {
namespace {

using testing::compared;
using testing::Has;
using testing::rule_text;
using testing::verdict_on;

TEST_CASE("an element that cancels may be off by what its terms' rounding explains") {
  const std::string start = "w = random([3, 500]); ";
  CHECK(compared(start + "y = MatMul(x, w) * 0.3", start + "y = MatMul(x, w * 0.3)") == Has{"equivalent"});
  CHECK(compared(start + "y = MatMul(x, w) * 0.3", start + "y = MatMul(x, w * 0.3) + 0.002") ==
        Has{"different"});
}

TEST_CASE("terms that cancel exactly on one side need not on the other") {
  const std::string start = "h = Round(x); ";
  CHECK(compared(start + "y = Sum(h, 1) * 0.443692", start + "y = Sum(h * 0.443692, 1)") ==
        Has{"equivalent"});
}

TEST_CASE("the result's own cancellation explains only what is small beside the other elements") {
  CHECK(compared("y = Sigmoid(x)", "y = Tanh(x * 0.5) * 0.5 + 0.5") == Has{"equivalent"});
  CHECK(compared("y = Sigmoid(x)", "y = (Sigmoid(x) + 1e5) - 1e5") == Has{"different"});
}

TEST_CASE("a tenth is too much, even in bfloat16") {
  const std::string half = "h = Cast(x, DstT=bfloat16); ";
  CHECK(compared(half + "y = h * 1.1", half + "y = h * 1.2") == Has{"different"});
}

TEST_CASE("large columns do not hide an error in a small one") {
  const auto beside_large = [](const std::string& small) {
    return fmt::format("y = ConcatV2([Tile(x + 1e4, [1, 4]), {}], 1)", small);
  };
  CHECK(compared(beside_large("Sigmoid(x)"), beside_large("Sigmoid(x) * 0.99")) == Has{"different"});
}

TEST_CASE("a coarse type loosens only what it feeds, and only where the sides round differently") {
  const std::string rounded = "h = Cast(Cast(x, DstT=bfloat16), DstT=float32); ";
  CHECK(compared(rounded + "y = x * 1.0", rounded + "y = x * 1.01", {.outputs = {"h", "y"}}) ==
        Has{"different"});
  CHECK(compared(rounded + "y = h * 1.0", rounded + "y = h * 1.005") == Has{"different"});
  const std::string half = "h = Cast(x, DstT=bfloat16); ";
  CHECK(compared(half + "y = Cast(h * 3.0 * 7.0, DstT=float32)", half + "y = Cast(h * 21.0, DstT=float32)") ==
        Has{"equivalent"});
}

TEST_CASE("an infinity that no overflow made is a value like any other") {
  const auto masked = [](const std::string& filler) {
    return "y = SelectV2(Greater(x, 0.0), x, " + filler + ")";
  };
  for (const char* other : {"0.0", "inf", "nan", "-1e30"}) {
    CAPTURE(other);
    CHECK(compared(masked("-inf"), masked(other)) == Has{"different"});
  }
  const std::string product =
      rule_text("r", "y = SelectV2(p, a, const _)", "y = a * Cast(p, DstT=float32)", "numerics: rounding");
  CHECK(render(verdict_on(masked("-inf"), product)) == Has{"expected -inf"});
  CHECK(compared("y = 1.0 / (x - 41.3)", "y = DivNoNan(1.0, x - 41.3)") == Has{"expected inf"});
  CHECK(compared("y = Log(Abs(Round(x)))", "y = Log(Abs(Round(x)) + 1e-30)") == Has{"different"});
}

TEST_CASE("a finite result may replace an overflow, never the reverse") {
  const std::string overflowing = "y = Log(Exp(Abs(x) * 50.0) + 1.0)";
  const std::string stable = "y = Softplus(Abs(x) * 50.0)";
  CHECK(compared(overflowing, stable) == Has{"equivalent"});
  CHECK(compared(stable, overflowing) == Has{"got inf"});
}

TEST_CASE("a selection is judged by the scores that went into it") {
  const auto ranking = [](const std::string& scores) {
    return "w = random([3, 4000]) * 0.001 + 1.0; top = TopKV2(" + scores + ", 2000); y = Identity(top:1)";
  };
  const std::string original = ranking("MatMul(x, w) * 0.3");
  CHECK(compared(original, ranking("MatMul(x, w * 0.3)")) == Has{"equivalent"});
  CHECK(compared(original, ranking("MatMul(x, w * 0.3) + Sin(MatMul(x, w) * 1e3) * 0.001")) ==
        Has{"different"});
}

TEST_CASE("a rule's tolerance excuses no damage beyond it") {
  std::string deep = "h0 = Tile(x, [1, 8])";
  for (int layer = 0; layer < 16; ++layer)
    deep += fmt::format("; h{} = Tanh(MatMul(h{}, random([24, 24]) * 1.0))", layer + 1, layer);
  const std::string rule =
      rule_text("coarse", "y = MatMul(a, const w)", "y = BatchMatMulV2(a, Round(w * 16.0) / 16.0)",
                "numerics: approximate\n    tolerance: 0.2");
  const std::string verdict = render(verdict_on(deep + "; y = Neg(h16)", rule));
  CHECK(verdict == Has{"different"});
  CHECK(verdict.find("rounding alone") == std::string::npos);
}

TEST_CASE("a few elements that exceed the tolerance only behind a last activation make the verdict partial") {
  // The first element is near 1000 and the second near 1, which the rule moves by 2.
  const auto approximated = [](const std::string& last, const std::string& copies) {
    return render(verdict_on(
        "s = Tile(Tanh(Sum(x, [0, 1], keep_dims=true)), [1, 2]) * 0.1 + [1000.0, 500.0]; "
        "rest = Tile(Tanh(x) + 4.0, [1, " +
            copies +
            "]); "
            "y = " +
            last + "(ConcatV2([Reshape(s - [0.0, 499.0], [-1]), Reshape(rest, [-1])], 0))",
        rule_text("r", "s = a + const w", "s = a - w * -1.004",
                  "numerics: approximate\n    tolerance: 0.005\n    where: w.rank == 1 and w[0] == 1000"),
        {.outputs = {"y"}}));
  };
  CHECK(approximated("Neg", "32").find("different") == std::string::npos);
  const std::string few = approximated("Relu6", "32");
  CHECK(few == Has{"partial"});
  CHECK(few == Has{"y exceeds the tolerance: some elements are off by up to 2,"});
  CHECK(few.find("not checked") == std::string::npos);
  CHECK(few == Has{"kept the tolerance on average, and everywhere before its last activation"});
  CHECK(approximated("Relu6", "1") == Has{"different"});
}

TEST_CASE("a declaration buys nothing") {
  const auto declared = [](const std::string& graph, const char* match, const char* replace,
                           const char* numerics) {
    return render(verdict_on(graph, rule_text("r", match, replace, numerics)));
  };
  const std::string capped =
      declared("y = Log1p(Minimum(Abs(x), 1e5))", "m = Minimum(a, const _)", "m = a", "numerics: changes");
  CHECK(capped == Has{"partial"});
  CHECK(capped == Has{"mine/r"});
  CHECK(declared("y = Sin(Neg(Neg(x)))", "n = Neg(Neg(a))", "n = a", "numerics: changes") ==
        Has{"equivalent"});
  CHECK(declared("y = x + Tanh(x)", "t = Tanh(a)", "t = ZerosLike(a)",
                 "numerics: approximate\n    tolerance: 1.0") == Has{"a tolerance above 0.25"});
}

TEST_CASE("a call that the original rejects shows no difference in its other outputs") {
  const std::string check = "ok = Assert(Less(Max(x, [0, 1]), 1.0), [x]); z = Neg(x, ^ok); ";
  CHECK(compared(check + "y = Sin(x)", "z = Neg(x); y = Sin(Minimum(x, 1.0))", {.outputs = {"y", "z"}}) ==
        Has{"equivalent"});
}

TEST_CASE("an approximation that ruins a small column beside a large one is not equivalent") {
  const auto in_eight_bits = [](const std::string& weights, const std::string& order = "[0, 1]") {
    return render(verdict_on(
        "y = Transpose(MatMul(x, " + weights + "), " + order + ")",
        rule_text("r", "w = Const(dtype=float32)",
                  "w = Cast(Cast(Round(w / 250.0), DstT=int8), DstT=float32, _no_fold=true) * 250.0",
                  "numerics: approximate\n    tolerance: 0.005\n    where: w.rank == 2"),
        {.outputs = {"y"}}));
  };
  const std::string uneven = "[[300.0, 30000.0], [-220.0, 21000.0], [700.0, -25000.0]]";
  CHECK(in_eight_bits(uneven) ==
        Has{"y is within the tolerance only by its larger elements: index 0 of axis 1 is off by"});
  CHECK(in_eight_bits(uneven, "[1, 0]") == Has{"index 0 of axis 0 is off by"});
  CHECK(in_eight_bits("[[30050.0, 30000.0], [-21970.0, 21000.0], [17700.0, -25000.0]]") == Has{"equivalent"});
}

}  // namespace
}  // namespace graft
