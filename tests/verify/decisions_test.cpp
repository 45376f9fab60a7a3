#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tests/support/notation.h"
#include "tests/support/testing.h"
#include "tests/verify/verdicts.h"

namespace graft {
namespace {

using testing::compared;
using testing::Has;
using testing::rule_text;
using testing::verdict_on;

std::string input(std::string_view name, std::string_view dtype, std::string_view shape) {
  return fmt::format("{} = Placeholder(dtype={}, shape={}); ", name, dtype, shape);
}

/// In both orders, since the search must not favour a side.
void check_told_apart(const std::string& start, const std::string& a, const std::string& b,
                      const CompareModelsOptions& match = {.outputs = {"y"}}) {
  CAPTURE(a);
  CAPTURE(b);
  CHECK(compared(start + a, start + b, match) == Has{"different: "});
  CHECK(compared(start + b, start + a, match) == Has{"different: "});
}

std::string rewritten_by(const std::string& graph, std::string_view match, std::string_view replace,
                         std::string_view more = "") {
  return render(
      verdict_on(testing::model_of(graph), rule_text("r", match, replace, more), {.outputs = {"y"}}));
}

/// "[0.0, 1.0, ...]", with one item changed.
std::string counting(int count, int changed_place = -1, double changed_value = 0) {
  std::vector<double> items;
  items.reserve(count);
  for (int i = 0; i < count; ++i) items.push_back(i == changed_place ? changed_value : i);
  return fmt::format("[{:.1f}]", fmt::join(items, ", "));
}

TEST_CASE("a bound that only one side has is reached, through the ops before it") {
  check_told_apart("", "y = Identity(x)", "y = Minimum(x, 500.0)");
  check_told_apart("h = Log1p(Abs(x)) * 0.5 + 3.0; ", "y = Identity(h)", "y = Minimum(h, 12.0)");
  check_told_apart("h = Sum(Square(Transpose(x, [1, 0])), 0); ", "y = Rsqrt(h + 1e-30)",
                   "y = Rsqrt(Maximum(h, 1e-12))");
  check_told_apart("h = MatMul(x, random([3, 4])); ", "y = Relu(h)", "y = ClipByValue(h, 0.0, 9000.0)");
  check_told_apart("", "y = Greater(x, 777.25)", "y = GreaterEqual(x, 777.25)");
}

TEST_CASE("a clip need not be taken beyond an infinite bound") {
  CHECK(compared("y = Maximum(x, 0.5)", "y = ClipByValue(x, 0.5, inf)", {.outputs = {"y"}}) ==
        Has{"equivalent"});
  check_told_apart("", "y = Identity(x)", "y = ClipByValue(x, -inf, 500.0)");
}

TEST_CASE("a float16 that only one side has is given a number beyond its range") {
  const std::string wide = "y = Log1p(Abs(x)) + 100.0";
  const std::string narrow = "y = Log1p(Cast(Cast(Abs(x), DstT=float16), DstT=float32)) + 100.0";
  CHECK(compared(wide, narrow, {.outputs = {"y"}}) == Has{"got inf"});
  CHECK(compared(wide, narrow, {.outputs = {"y"}}, {.rtol = 0.01}) == Has{"equivalent"});
}

TEST_CASE("a sum that only one side has is tried without terms") {
  const std::string graph =
      input("a", "float32", "[2, ?]") + "y = BiasAdd(MatMul(a, a, transpose_b=true), [1.0, -1.0])";
  CHECK(rewritten_by(graph, "y = BiasAdd(MatMul(p, q), b)",
                     "y = _FusedMatMul(p, q, [b], transpose_b=true, fused_ops=['BiasAdd'])",
                     "numerics: rounding") == Has{"different: "});
}

TEST_CASE("a way is also taken together with the shared ones that hide it") {
  const std::string start = input("u", "float32", "[1]") + input("v", "float32", "[1]") +
                            input("w", "float32", "[1]") +
                            "is_shown = LogicalAnd(Equal(u, 41.0), Equal(v, -77.0)); ";
  check_told_apart(start, "y = SelectV2(is_shown, w, u)", "y = SelectV2(is_shown, Minimum(w, 500.0), u)");
}

TEST_CASE("a value must be seen between two thresholds that differ") {
  const std::string start = "h = Square(Sin(x)) + Square(Cos(x)) + Sin(x) * 0.25; ";
  CHECK(compared(start + "y = Greater(h, 1.1)", start + "y = Greater(h, 1.101)").find("equivalent") ==
        std::string::npos);
  CHECK(compared("y = Select(Greater(Abs(x), -1.0), x, -x)", "y = Select(Greater(Abs(x), -2.0), x, -x)") ==
        Has{"equivalent"});
}

TEST_CASE("a text's length is tried in bytes and in characters") {
  check_told_apart(input("t", "string", "[?]"), "y = Greater(StringLength(t), 24)",
                   "y = Greater(StringLength(t, unit='UTF8_CHAR'), 24)");
}

TEST_CASE("a condition with two parts is met") {
  const std::string both = "p = LogicalAnd(Greater(Exp(x), 1e9), Less(x, 21.0)); ";
  check_told_apart(both, "y = Select(p, Sin(x), x)", "y = Select(p, Cos(x), x)");
}

TEST_CASE("a branch on a large value is taken") {
  const std::string start = input("s", "float32", "[]") + input("u", "float32", "[]") +
                            "p = Greater(s * s, 1e7); a = Switch(s, p); b = Switch(u, p); ";
  check_told_apart(start, "y = Merge(a:0, Abs(a:1) - Abs(b:1))", "y = Merge(a:0, Abs(b:1) - Abs(a:1))");
}

TEST_CASE("a guard that one of its readers goes around is tried, though both sides have it") {
  const std::string guard = "g = Minimum(x, 500.0); ";
  check_told_apart(guard, "y = Sin(g) + Cos(g)", "y = Sin(g) + Cos(x)");
}

TEST_CASE("ids leave the table where the original guards them") {
  const std::string start = input("id", "int32", "[?]") + "table = " + counting(10) + "; ";
  CHECK(rewritten_by(start + "y = GatherV2(table, SelectV2(Less(id, 10), id, 0), 0)",
                     "g = SelectV2(Less(i, const _), i, const _)", "g = i") == Has{"different"});
  CHECK(rewritten_by(start + "y = GatherV2(table, Maximum(id, 0), 0)", "g = Maximum(i, const _)", "g = i") ==
        Has{"different"});
  CHECK(compared(start + "y = GatherV2(table, FloorMod(id, 10), 0)", start + "y = GatherV2(table, id, 0)",
                 {.outputs = {"y"}}) == Has{"got an error"});
}

TEST_CASE("a way that the original rejects is not asked for") {
  const std::string start = input("id", "int32", "[?]") + "table = " + counting(10) + "; ";
  const std::string verdict = compared(start + "y = GatherV2(table, id, 0)",
                                       start + "y = GatherV2(table, Minimum(id, 9), 0)", {.outputs = {"y"}});
  CHECK(verdict == Has{"equivalent"});
  CHECK(verdict == Has{"no valid input sends 1 another way"});
}

TEST_CASE("the other inputs follow before a way counts as rejected") {
  const std::string start = input("rows", "float32", "[?, 4]") + input("id", "int32", "[?]");
  check_told_apart(start, "y = GatherV2(rows, id, 0)", "y = GatherV2(rows, Minimum(id, 511), 0)");
  const std::string ordered =
      input("a", "float32", "[]") + input("b", "float32", "[]") + "ok = Assert(LessEqual(a, b), [a]); ";
  check_told_apart(ordered, "y = Neg(a, ^ok)", "y = Neg(Minimum(a, 900.0), ^ok)");
  CHECK(rewritten_by(
            input("s", "float32", "[?]") + input("k", "int32", "[]") + "t = TopKV2(s, k); y = Neg(t:0)",
            "t = TopKV2(s, k)", "t = TopKV2(s, Minimum(k, 100))", "once: true") == Has{"different"});
}

TEST_CASE("a way counts only in a run whose outputs show something") {
  const std::string start = "n = Sum(Cast(IsNan(x), DstT=float32), [0, 1]); ";
  check_told_apart(start, "y = x + n", "y = x + Minimum(n, 1.0)");
}

TEST_CASE("poles, overflows and padding ids are tried where a side lacks the guard against them") {
  const std::string norm = "n = Sqrt(Sum(Square(x), 1, keep_dims=true)); ";
  CHECK(compared(norm + "y = x / (n + 1e-12)", norm + "y = x / n") == Has{"got nan"});
  CHECK(compared("y = Softmax(x * 0.01)", "e = Exp(x * 0.01); y = e / Sum(e, 1, keep_dims=true)") ==
        Has{"different"});
  const std::string start = input("id", "int32", "[?]") + "table = random([7, 2]); ";
  CHECK(compared(start + "y = MatMul(OneHot(id, 7, 1.0, 0.0), table)", start + "y = GatherV2(table, id, 0)",
                 {.outputs = {"y"}}) == Has{"got an error"});
  check_told_apart("", "y = SelectV2(GreaterEqual(Abs(x), 0.0), x, 0.5)", "y = Identity(x)");
}

TEST_CASE("a constant that differs in one entry is used there, whatever reads it") {
  const std::string id = input("id", "int32", "[]");
  for (const char* reading : {"GatherV2(Reshape({}, [1, 1000]), id, 1)",
                              "StridedSlice({}, Pack([id]), Pack([id + 1]), [1], shrink_axis_mask=1)",
                              "Any(Equal(Cast(id, DstT=float32), {}), 0)"}) {
    const auto with = [&](const std::string& table) {
      return "y = " + fmt::format(fmt::runtime(reading), table);
    };
    check_told_apart(id, with(counting(1000)), with(counting(1000, 432, -50)));
  }
  check_told_apart(id, "y = FloorDiv(id, 86400)", "y = FloorDiv(id, 84600)");
  const auto positions = [](int count) { return "y = Slice(" + counting(count) + ", [0], Shape(s))"; };
  CHECK(compared(input("s", "float32", "[?]") + positions(512), input("s", "float32", "[?]") + positions(128),
                 {.outputs = {"y"}}) == Has{"got an error"});
}

TEST_CASE("steering passes through a view of another type") {
  const std::string start = "b = Bitcast(x, type=uint8); ";
  check_told_apart(start, "y = Identity(b)",
                   "y = SelectV2(Equal(b, Const(value=77, dtype=uint8)), ZerosLike(b), b)");
}

TEST_CASE("an input that the interpreter can run on one side only leaves a gap") {
  const std::string text = input("t", "string", "[?]");
  CHECK(compared(text + "y = StringLower(t, encoding='utf-8')", text + "y = StringLower(t)",
                 {.outputs = {"y"}}) == Has{"could not be compared on some inputs"});
}

TEST_CASE("a way that the ops before it rule out is not asked for") {
  for (const char* bounded : {"Relu(x)", "Sigmoid(x)", "Sum(Square(x), 1)", "Exp(Sin(x)) - 0.25"}) {
    CAPTURE(bounded);
    const std::string start = fmt::format("h = {}; ", bounded);
    CHECK(compared(start + "y = Relu(h)", start + "y = Identity(h)") == Has{"equivalent"});
  }
  CHECK(rewritten_by(input("a", "float32", "[4]") + "y = Relu6(Relu6(a))", "y = Relu6(Relu6(a))",
                     "y = Relu6(a)") == Has{"equivalent"});
}

TEST_CASE("a way that is neither seen nor ruled out makes the verdict partial, and is named") {
  const std::string start = "h = Square(Sin(x)) + Square(Cos(x)) + Sin(x) * 0.25; ";
  const std::string verdict = compared(start + "y = Identity(h)", start + "y = Minimum(h, 1.5)");
  CHECK(verdict == Has{"partial"});
  CHECK(verdict == Has{"in B, 'y' (Minimum) was never above 1.5"});
  CHECK(verdict == Has{"0 of 1 decision"});
}

TEST_CASE("integers grow beyond a narrowing cast") {
  const std::string start = input("id", "int64", "[?]");
  check_told_apart(start, "y = FloorMod(id, 1000)",
                   "y = Cast(FloorMod(Cast(id, DstT=int32), 1000), DstT=int64)");
  CHECK(
      rewritten_by(input("a", "int64", "[?]") + input("b", "int64", "[?]") + "y = Cast(a - b, DstT=float32)",
                   "y = Cast(Sub(a, b))", "y = Cast(a, DstT=float32) - Cast(b, DstT=float32)",
                   "numerics: rounding") == Has{"different"});
}

TEST_CASE("NaN and zero are fed where a guard asks for them") {
  check_told_apart("h = x * 2.0; ", "y = SelectV2(IsNan(h), 0.0, h)", "y = Identity(h)");
  check_told_apart("", "y = SelectV2(Equal(x, x), x, 0.0)", "y = Identity(x)");
  check_told_apart("", "y = DivNoNan(1.0, x - 41.0)", "y = RealDiv(1.0, x - 41.0)");
}

TEST_CASE("examples lack features, and hold the values that are asked for") {
  const auto parsing = [](const std::string& fallback, const std::string& then) {
    return input("e", "string", "[?]") +
           "age = ParseExample(e, Const(value=[], dtype=string), [], ['age'], [[" + fallback +
           "]], sparse_types=[], dense_shapes=[[1]], Nsparse=0); y = " + then;
  };
  check_told_apart("", parsing("0.0", "Neg(age)"), parsing("30.0", "Neg(age)"));
  check_told_apart("", parsing("0.0", "Neg(age)"), parsing("0.0", "Neg(Minimum(age, 120.0))"));
}

TEST_CASE("sequences grow long and empty") {
  const std::string steps = input("s", "float32", "[?, ?]");
  check_told_apart(steps, "y = Neg(StridedSlice(s, [0, 0], [0, 128], [1, 1], begin_mask=3, end_mask=1))",
                   "y = Neg(s)");
  check_told_apart(steps, "y = Neg(StridedSlice(s, [0], [5], [1], begin_mask=1))", "y = Neg(s)");
  check_told_apart(steps + "n = Cast(GatherV2(Shape(s), 1, 0), DstT=float32); ",
                   "y = Sum(s, 1) / Maximum(n, 1.0)", "y = Sum(s, 1) / n");
  CHECK(rewritten_by(steps + "y = Neg(StridedSlice(s, [0], [5], [1], begin_mask=1))",
                     "c = StridedSlice(s, ...)", "c = s") == Has{"different"});
}

TEST_CASE("a slice of a dimension that is known to be shorter cuts nothing") {
  CHECK(compared("y = StridedSlice(x, [0, 0], [0, 128], [1, 1], begin_mask=3, end_mask=1)",
                 "y = Identity(x)") == Has{"equivalent"});
}

TEST_CASE("texts get punctuation, spaces, capitals and what a pattern matches") {
  const std::string text = input("t", "string", "[?]");
  for (const char* edit : {"StaticRegexReplace(t, pattern='[!,.?]', rewrite='')", "StringStrip(t)",
                           "StringLower(t)", "StaticRegexReplace(t, pattern='<br ?/>', rewrite=' ')"}) {
    check_told_apart(text, fmt::format("y = StringToHashBucketFast({}, num_buckets=1000)", edit),
                     "y = StringToHashBucketFast(t, num_buckets=1000)");
  }
  check_told_apart(text, "y = StaticRegexReplace(t, pattern='[!,.?]', rewrite='')",
                   "y = StaticRegexReplace(t, pattern='[!,.?~]', rewrite='')");
}

TEST_CASE("inputs are steered to the one entry in which tables differ") {
  const std::string id = input("id", "int64", "[1]");
  const auto rows = [](const std::string& table, const std::string& row) {
    return fmt::format("y = GatherV2({}, {}, 0)", table, row);
  };
  check_told_apart(id, rows(counting(1000), "id"), rows(counting(1000, 432, -50), "id"));
  const std::string hashed = "StringToHashBucketFast(AsString(id), num_buckets=1000)";
  check_told_apart(id, rows(counting(1000), hashed), rows(counting(1000, 432, -50), hashed));
  const auto buckets = [](const std::string& edges) {
    return fmt::format("y = Bucketize(Exp(x), boundaries={})", edges);
  };
  check_told_apart("", buckets(counting(700)), buckets(counting(700, 602, 602.5)));
  const auto weights = [](const std::string& column) {
    return fmt::format("y = MatMul(OneHot(id, 1000, 1.0, 0.0), Reshape({}, [1000, 1]))", column);
  };
  const auto vocabulary = [](int changed) {
    std::vector<std::string> words;
    words.reserve(1000);
    for (int i = 0; i < 1000; ++i) words.push_back(fmt::format("'w{}'", i));
    return fmt::format(
        "table = HashTableV2(key_dtype=string, value_dtype=float32); init = LookupTableImportV2(table, [{}], "
        "{});"
        "y = LookupTableFindV2(table, t, -1.0)",
        fmt::join(words, ", "), counting(1000, changed, 7));
  };
  check_told_apart(input("t", "string", "[1]"), vocabulary(-1), vocabulary(500),
                   {.outputs = {"y"}, .initializers = {"init"}});
  check_told_apart(id, weights(counting(1000)), weights(counting(1000, 432, -50)));
}

TEST_CASE("an image is large enough to have several pixels behind its strides") {
  std::string start = input("h0", "float32", "[1, ?, ?, 1]");
  for (int layer = 0; layer < 5; ++layer) {
    start += fmt::format("h{} = AvgPool(h{}, ksize=[1, 2, 2, 1], strides=[1, 2, 2, 1], padding='SAME'); ",
                         layer + 1, layer);
  }
  start += "size = StridedSlice(Shape(h4), [1], [3], [1]); ";
  const std::string upsampled = "y = ResizeBilinear(h5, size, half_pixel_centers=true)";
  check_told_apart(start, upsampled, "y = ResizeBilinear(h5, size)");
  CHECK(rewritten_by(start + upsampled, "y = ResizeBilinear(a, s, half_pixel_centers=true)",
                     "y = ResizeBilinear(a, s)") == Has{"different"});
}

}  // namespace
}  // namespace graft
