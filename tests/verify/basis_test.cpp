#include "tests/support/functions.h"
#include "tests/support/notation.h"
#include "tests/support/testing.h"
#include "tests/verify/verdicts.h"

namespace graft {
namespace {

using testing::compared;
using testing::Has;
using testing::rule_text;
using testing::verdict_on;

TEST_CASE("the same computation needs no trial") {
  const std::string plain = "y = Sin(x * 6.0) + x";
  CHECK(compared(plain, "y = Identity(x) + Sin(x * (Sqrt(4.0) * 3.0))") ==
        Has{"equivalent: 1 output computed in the same way on both sides"});
  CHECK(compared(plain, plain, {}, {.trials = 3}) == Has{"agreed in 3 trials"});
  CHECK(compared(plain, "y = Sin(x * 2.0 * 3.0) + x") == Has{"agreed in"});
}

TEST_CASE("a node that only the second model has may fail, though no output reads it") {
  CHECK(compared("y = Sin(x)", "ok = Assert(Less(Max(x, [0, 1]), 700.0), [x]); y = Sin(x, ^ok)") ==
        Has{"got an error"});
}

TEST_CASE("a constant that hangs on another branch is another computation") {
  const auto choosing = [](const std::string& first, const std::string& second) {
    return "s = Switch(x, Greater(Max(x, [0, 1]), 0.0)); no = Identity(s:0); yes = Identity(s:1);"
           "y = Merge(Const(^" +
           first + ", value=1.0), Const(^" + second + ", value=2.0))";
  };
  CHECK(compared(choosing("no", "yes"), choosing("yes", "no"), {.outputs = {"y"}}) == Has{"different"});
}

TEST_CASE("work that is taken out of its branch is another computation") {
  const auto guarded = [](const std::string& before, const std::string& inside) {
    Model model = testing::model_of(
        "i = Placeholder(dtype=float32, shape=[3]); k = Placeholder(dtype=float32, shape=[3]);" + before +
        "; y = StatelessIf(Less(Max(k, 0), 50.0), [i, g], Tout=[float32], then_branch='yes', "
        "else_branch='no')");
    testing::add_function(model, "yes", inside);
    testing::add_function(model, "no", "r = a + ZerosLike(b)");
    return model;
  };
  const auto reading = [](const std::string& index) {
    return "GatherV2(Sin(Range(0.0, 50.0, 1.0)), Cast(Abs(Relu(" + index + ")), DstT=int32), 0)";
  };
  const Model original = guarded("g = Identity(k)", "r = a + " + reading("b"));
  CHECK(render(compare_models(original, original, {.outputs = {"y"}})) == Has{"in the same way"});
  CHECK(render(compare_models(original, guarded("g = " + reading("k"), "r = a + b"), {.outputs = {"y"}})) ==
        Has{"got an error"});
}

TEST_CASE("loop variables that start alike are told apart by their updates") {
  const auto looping = [](const std::string& next_u, const std::string& next_v) {
    return R"(
      n = Placeholder(dtype=int32, shape=[])
      one = Enter(1, frame_name='f', is_constant=true)
      mi = Merge(Enter(0, frame_name='f'), ni); mu = Merge(Enter(0, frame_name='f'), nu); mv = Merge(Enter(0, frame_name='f'), nv)
      go = LoopCond(Less(mi, Enter(n, frame_name='f', is_constant=true)))
      i = Switch(mi, go); u = Switch(mu, go); v = Switch(mv, go)
      ni = NextIteration(i:1 + one); nu = NextIteration()" +
           next_u + "); nv = NextIteration(" + next_v + "); y = Exit(v:0)";
  };
  CHECK(compared(looping("u:1 + i:1", "v:1 + u:1"), looping("u:1 + v:1", "v:1 + i:1"), {.outputs = {"y"}}) ==
        Has{"different"});
}

TEST_CASE("inputs that no call suits both of are not the same") {
  const auto taking = [](const std::string& type) {
    return "a = Placeholder(" + type + "); y = Identity(a)";
  };
  for (const char* other : {"dtype=int64, shape=[4]", "dtype=int32, shape=[3]"})
    CHECK(compared(taking("dtype=int64, shape=[3]"), taking(other), {.outputs = {"y"}}) ==
          Has{"got an error"});
}

TEST_CASE("a fetched op that fails on one side only is a difference") {
  CHECK(compared("g = Neg(x); y = NoOp(^g)", "g = GatherV2(x, 7, 1); y = NoOp(^g)", {.outputs = {"y"}}) ==
        Has{"expected no error, got an error"});
}

TEST_CASE("the verdict says what it rests on") {
  const std::string verdict = compared("h = Sin(x); y = Maximum(h, 0.0)", "h = Sin(x); y = Relu(h)");
  CHECK(verdict ==
        Has{"2 of 3 nodes the same computation; inputs x[1-4, 3]; float32 within 0.00012 of its size"});
  CHECK(verdict == Has{"2 of 2 decisions that only one side has went every way"});
}

TEST_CASE("both sides get the same values in the place of an op without a kernel") {
  const auto around = [](const std::string& before, const std::string& after) {
    return "m = Mystery(" + before + ", T=float32); y = " + after;
  };
  const std::string original = around("x * 2.0 * 3.0", "Sin(m) / 4.0");
  const std::string verdict = compared(original, around("x * 6.0", "Sin(m) * 0.25"));
  CHECK(verdict == Has{"equivalent: 1 output agreed"});
  CHECK(verdict == Has{"the same generated values from 'm' (Mystery)"});
  CHECK(compared(original, around("x * 6.0", "Sin(Minimum(m, 900.0)) * 0.25")) == Has{"different"});
  CHECK(compared(original, around("x * 7.0", "Sin(m) * 0.25")) == Has{"partial"});
  CHECK(compared(original, "m = Mystery(x * 6.0, T=float32, mode='other'); y = Sin(m) * 0.25") ==
        Has{"unverified"});
}

TEST_CASE("two nodes of a custom op are not taken for one") {
  const std::string twice = "a = Mystery(x, T=float32); b = Mystery(x, T=float32); ";
  CHECK(compared(twice + "y = Sub(a, b, T=float32)", twice + "y = Sub(b, a, T=float32)") == Has{"different"});
}

TEST_CASE("custom ops must all stay, and in their order") {
  const std::string original = "put = Put(x); y = Get(x, ^put)";
  CHECK(compared(original, original) == Has{"equivalent"});
  CHECK(compared(original, "y = Get(x)") == Has{"only one side has 'put' (Put)"});
  CHECK(compared(original + "; z = Neg(x, ^put, ^y)", "y = Get(x); put = Put(x); z = Neg(x, ^put, ^y)",
                 {.outputs = {"y", "z"}}) == Has{"run in another order"});
}

TEST_CASE("a verdict claims nothing of outputs that were never computed") {
  const std::string rule = rule_text("swap", "y = RGBToHSV(a)", "y = HSVToRGB(a)");
  const std::string verdict = render(verdict_on("y = Sin(RGBToHSV(x))", rule));
  CHECK(verdict == Has{"no output was checked"});
  CHECK(verdict.find("do not show") == std::string::npos);
}

TEST_CASE("what is left when the budget runs out makes the verdict partial, the same each time") {
  const std::string start = "w = random([3, 300]); ";
  const auto within = [&](double budget) {
    return compared(start + "y = MatMul(x, w) * 0.3", start + "y = MatMul(x, w * 0.3)", {},
                    {.budget = budget});
  };
  CHECK(within(1e-4) == Has{"partial"});
  CHECK(within(1e-4) == Has{"raise it with --budget"});
  CHECK(within(1e-4) == within(1e-4));
  CHECK(within(1) == Has{"equivalent"});
}

TEST_CASE("the check tells of its progress") {
  std::vector<std::string> heard;
  compared("y = Relu(x)", "y = Maximum(x, 0.0)", {},
           {.on_progress = [&](const std::string& each) { heard.push_back(each); }});
  CHECK(heard.at(1) == "verify: trial 2");
}

TEST_CASE("shapes, examples and sound are found without feeds") {
  for (const char* graph :
       {"a = Placeholder(dtype=float32, shape=[64, 2]); b = Placeholder(dtype=float32, shape=[?, 2]); h = "
        "ConcatV2([a, b], 1)",
        "a = Placeholder(dtype=float32); h = Reshape(a, Pack([GatherV2(Shape(a), 0, 0), 28, 28]))",
        "a = Placeholder(dtype=float32); h = Conv2D(ExpandDims(ExpandDims(a, 0), 0), random([1, 5, 40, 2]),"
        "strides=[1, 1, 1, 1], padding='VALID')",
        "e = Placeholder(dtype=string, shape=[?]); p = ParseExample(e, Const(value=[], dtype=string), ['n'], "
        "[], [],"
        "sparse_types=[float32], dense_shapes=[], Tdense=[], Ndense=0);"
        "h = SparseToDense(p:0, Pack([GatherV2(p:2, 0, 0), Const(value=1, dtype=int64)]), p:1, 0.0)",
        "e = Placeholder(dtype=string, shape=[]); p = ParseSingleSequenceExample(e, Const(value=[], "
        "dtype=string), [], [], [],"
        "['steps'], [], '', feature_list_dense_types=[float32], feature_list_dense_shapes=[[2]]); h = Neg(p)",
        "w = Placeholder(dtype=string, shape=[]); d = DecodeWav(w, desired_samples=2000, desired_channels=1);"
        "h = Mfcc(AudioSpectrogram(d:0, window_size=256, stride=128), d:1)",
        "a = Placeholder(dtype=float32, shape=[?, 16]); h = IRFFT(RFFT(a, [16]), [16])"}) {
    CAPTURE(graph);
    const std::string start = std::string(graph) + "; ";
    CHECK(compared(start + "y = h / 4.0", start + "y = h * 0.25", {.outputs = {"y"}}) ==
          Has{"equivalent: 1 output agreed"});
  }
}

}  // namespace
}  // namespace graft
