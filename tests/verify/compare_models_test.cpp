#include "engine/verify/compare_models.h"

#include "tests/support/functions.h"
#include "tests/support/notation.h"
#include "tests/support/testing.h"
#include "tests/verify/verdicts.h"

namespace graft {
namespace {

using testing::compared;
using testing::Has;

std::string branching_on(const std::string& condition, const std::string& rare) {
  return "s = Switch(x, " + condition + "); y = Merge(Neg(s:0), " + rare + "(s:1))";
}

TEST_CASE("models that round differently are equivalent") {
  CHECK(compared("y = x * 3.0 / 7.0", "y = x * 0.42857143") == Has{"equivalent: 1 output agreed"});
}

TEST_CASE("the first inner tensor at which two models part is named") {
  const std::string verdict =
      compared("a = Exp(x); b = a * 2.0; c = Neg(b); y = Sin(c)",
               "a = Exp(x); b = a * 2.02; c = Neg(b); y = Sin(c)", {.outputs = {"y"}});
  CHECK(verdict == Has{"different: y["});
  CHECK(verdict == Has{"they first part at "});
  CHECK(compared("a = Exp(x); b = Abs(a - 1.0); y = Sin(b)", "a = Exp(x); b = Relu(a - 1.0); y = Sin(b)") ==
        Has{"they first part at b["});
}

TEST_CASE("a name that means something else, to no effect, is not where they part") {
  CHECK(compared("a = Neg(x); b = Neg(a); c = Abs(b); y = Sin(c)",
                 "a = Identity(x); b = Identity(a); c = Relu(b); y = Sin(c)") ==
        Has{"they first part at c["});
}

TEST_CASE("a difference at a tie is found") {
  CHECK(compared("y = Greater(x + 1.0, 1.5)", "y = GreaterEqual(x + 1.0, 1.5)") == Has{"different"});
}

TEST_CASE("a difference that shows only in larger batches is found") {
  CHECK(compared("y = x - Mean(x, 1, keep_dims=true)", "y = x - Mean(x, [0, 1])") == Has{"different"});
}

TEST_CASE("both sides of a condition are taken") {
  CHECK(compared(branching_on("Greater(Max(x, [0, 1]), 500.0)", "Sin"),
                 branching_on("Greater(Max(x, [0, 1]), 500.0)", "Cos")) == Has{"different"});
  const std::string flag = "p = Placeholder(dtype=bool, shape=[]);";
  CHECK(compared(flag + branching_on("p", "Sin"), flag + branching_on("p", "Cos")) == Has{"different"});
}

TEST_CASE("agreement that proves nothing is not equivalence") {
  const std::string never = "Equal(Sum(Sin(x), [0, 1]), 12345.6)";
  CHECK(compared(branching_on(never, "Sin"), branching_on(never, "Cos")) == Has{"partial: 1 output agreed"});
  CHECK(compared(branching_on(never, "Sin"), branching_on(never, "Sin")) == Has{"equivalent"});
  CHECK(compared("y = Sqrt(-1.0 - Abs(x))", "y = Log(-1.0 - Abs(x))") == Has{"only NaN"});
  CHECK(compared("y = Slice(x, [0, 0], [0, 3])", "y = Slice(Neg(x), [0, 0], [0, 3])") == Has{"unverified"});
  CHECK(compared("y = Relu(Sin(x) - 2.0)", "y = Relu(Cos(x) - 2.0)") ==
        Has{"the same value whatever the inputs"});
  CHECK(compared("y = Softmax(Sin(x) + [900.0, 0, 0])", "y = Softmax(Cos(x) + [900.0, 0, 0])") ==
        Has{"saturated"});
}

TEST_CASE("a branch that constants rule out need not be in both models") {
  CHECK(compared(branching_on("LogicalNot(true)", "Sin"), "y = x * -1.0") == Has{"equivalent"});
  CHECK(compared(branching_on("LogicalNot(false)", "Sin"), "y = x * -1.0") == Has{"different"});
  CHECK(compared(branching_on("LogicalAnd(true, Equal(Sum(Sin(x), [0, 1]), 12345.6))", "Sin"),
                 "y = x * -1.0") == Has{"partial"});
}

TEST_CASE("a branch that no trial took must be the same computation, all the way from the inputs") {
  const auto rarely = [](const std::string& value, const std::string& limit = "12345.6") {
    return "u = Placeholder(dtype=float32, shape=[?, 3]); p = Equal(Sum(Sin(x), [0, 1]), " + limit +
           "); s = Switch(x, p); t = Switch(u, p); y = Merge(s:0 + t:0, " + value + ")";
  };
  const std::string original = rarely("Abs(s:1) - Abs(t:1)");
  CHECK(compared(original, rarely("Identity(Abs(s:1)) - Abs(t:1)")) == Has{"equivalent"});
  CHECK(compared(original, rarely("Abs(t:1) - Abs(s:1)")) == Has{"a branch that no trial took"});
  CHECK(compared(original, rarely("Abs(s:1) - Abs(t:1)", "65432.1")) == Has{"a branch that no trial took"});
  CHECK(compared(rarely("Identity(s:1)"), rarely("Identity(t:1)")) == Has{"a branch that no trial took"});
  CHECK(compared(rarely("s:1"), rarely("t:1")) == Has{"a branch that no trial took"});
}

TEST_CASE("what leads up to a branch that no trial took may be rewritten, if it agrees in the trials") {
  const auto rarely = [](const std::string& before, const std::string& usual) {
    return "h = " + before +
           "; s = Switch(x, Greater(Max(Sin(x), [0, 1]), 2.0)); t = Switch(h, Greater(Max(Sin(x), [0, 1]), "
           "2.0));"
           "y = Merge(" +
           usual + ", Cos(t:1))";
  };
  const std::string original = rarely("x * 2.0 * 3.0", "Neg(s:0)");
  CHECK(compared(original, rarely("x * 6.0", "s:0 * -1.0")) == Has{"equivalent"});
  CHECK(compared(original, rarely("x * 7.0", "Neg(s:0)")) == Has{"a branch that no trial took"});
}

TEST_CASE("a variable that only a branch that no trial took reads counts by its value") {
  const auto scaled_by = [](const std::string& factor) {
    return testing::model_of("x = Placeholder(dtype=float32, shape=[3]); " + factor +
                             "; s = Switch(x, Greater(Max(Sin(x), 0), 2.0)); y = Merge(Neg(s:0), s:1 * k)");
  };
  Model original =
      scaled_by("v = VarHandleOp(dtype=float32, shape=[]); k = ReadVariableOp(v, dtype=float32)");
  original.variables["v"] = {"v", [] { return Tensor::scalar(2.0F); }};
  CHECK(render(compare_models(original, scaled_by("k = 2.0"), {}, {})) == Has{"equivalent"});
  CHECK(render(compare_models(original, scaled_by("k = 3.0"), {}, {})) == Has{"a branch that no trial took"});
}

TEST_CASE("on a branch that no trial took, the order of effects and the contents of tables count") {
  const std::string rare = "s = Switch(x, Greater(Max(Sin(x), [0, 1]), 2.0)); t = Identity(s:1); ";
  const auto with_state = [&](const std::string& body) {
    return testing::model_of("x = Placeholder(dtype=float32, shape=[2, 3]); " + rare + body +
                             "; y = Merge(Neg(s:0), r)");
  };
  const auto verdict = [&](const std::string& a, const std::string& b) {
    std::array models{with_state(a), with_state(b)};
    for (Model& model : models) {
      if (model.graph.find("v")) model.variables["v"] = {"v", [] { return Tensor::scalar(2.0F); }};
      if (model.graph.find("init")) model.boundary.initializers = {"init"};
    }
    return render(compare_models(models[0], models[1], {.outputs = {"y"}}, {}));
  };
  const auto ordered = [](const std::string& write_waits, const std::string& read_waits) {
    return "v = VarHandleOp(dtype=float32, shape=[]); add = AssignAddVariableOp(v, 1.0, ^" + write_waits +
           "); read = ReadVariableOp(v, ^" + read_waits + ", dtype=float32); r = Mul(t, read, ^add)";
  };
  CHECK(verdict(ordered("t", "add"), ordered("t", "add")) == Has{"equivalent"});
  CHECK(verdict(ordered("t", "add"), ordered("read", "t")) == Has{"a branch that no trial took"});
  const auto looking_up = [](const std::string& value) {
    return "table = HashTableV2(key_dtype=string, value_dtype=float32, shared_name='n');"
           "init = LookupTableImportV2(table, ['a'], [" +
           value + "]); r = t * LookupTableFindV2(table, 'a', 0.0, ^t)";
  };
  CHECK(verdict(looking_up("2.0"), looking_up("2.0")) == Has{"equivalent"});
  CHECK(verdict(looking_up("2.0"), looking_up("3.0")) == Has{"a branch that no trial took"});
}

TEST_CASE("two branches that no trial took may not change places") {
  const auto ending = [](const std::string& first, const std::string& second) {
    return "s = Switch(x, Equal(Sum(Sin(x), [0, 1]), 12345.6)); y = Merge(Neg(s:0), " + first +
           "(s:1)) * Merge(Abs(s:0), " + second + "(s:1))";
  };
  CHECK(compared(ending("Sin", "Cos"), ending("Cos", "Sin")) == Has{"a branch that no trial took"});
}

TEST_CASE("a function that no trial ran counts by its body and its arguments, not by its name") {
  const auto choosing = [](const std::string& name, const std::string& body, const std::string& arguments) {
    Model model = testing::model_of(
        "x = Placeholder(dtype=float32, shape=[3]); u = Placeholder(dtype=float32, shape=[3]);"
        "y = StatelessIf(Equal(Sum(Sin(x), 0), 12345.6), " +
        arguments + ", Tout=[float32], then_branch='" + name + "', else_branch='usual')");
    testing::add_function(model, "usual", "r = a + b");
    testing::add_function(model, name, body);
    return model;
  };
  const auto against = [&](Model other) {
    return render(
        compare_models(choosing("rare", "r = Abs(a) - Abs(b)", "[x, u]"), std::move(other), {}, {}));
  };
  CHECK(against(choosing("renamed", "r = Abs(a) - Abs(b)", "[x, u]")) == Has{"equivalent"});
  CHECK(against(choosing("rare", "r = Abs(b) - Abs(a)", "[x, u]")) == Has{"a branch that no trial took"});
  CHECK(against(choosing("rare", "r = Abs(a) - Abs(b)", "[u, x]")) == Has{"a branch that no trial took"});
}

TEST_CASE("behind a saturated softmax, what goes into it is compared") {
  CHECK(compared("y = Softmax(Sin(x) + [900.0, 0, 0])", "y = Softmax([900.0, 0, 0] + Sin(x))") ==
        Has{"equivalent"});
}

TEST_CASE("a difference that rounding alone explains is neither a fault nor agreement") {
  CHECK(compared("y = (x + 1e3) - 1e3", "y = Identity(x)", {}, {.trials = 2}) == Has{"equivalent"});
  CHECK(compared("y = (x + 1e6) - 1e6", "y = Identity(x)") == Has{"partial"});
}

TEST_CASE("other ranges are tried when the reference fails or gives only NaN") {
  CHECK(compared("y = CheckNumerics(Log(x), message='m')", "y = Log(x)") == Has{"equivalent"});
  CHECK(compared("y = Sum(Sqrt(Tile(x, [9, 9])), [0, 1])", "y = Sum(Sqrt(x), [0, 1])") == Has{"different"});
}

TEST_CASE("a model that fails where the reference does not is different") {
  CHECK(compared("y = Abs(x)", "y = CheckNumerics(Abs(x) + 0.0 * Log(x), message='m')") ==
        Has{"got an error"});
}

TEST_CASE("a loop that never ends on some inputs is left for others") {
  const std::string loop = R"(
    n = Placeholder(dtype=int32, shape=[])
    m = Merge(Enter(n, frame_name='f'), next)
    s = Switch(m, LoopCond(NotEqual(m, Enter(0, frame_name='f', is_constant=true))))
    next = NextIteration(s:1 - Enter(1, frame_name='f', is_constant=true))
    y = Exit(s:0) + n
  )";
  const Verdict verdict = compare_models(testing::model_of(loop), testing::model_of(loop), {}, {.trials = 3});
  CHECK(to_string(verdict.status) == "equivalent");
}

TEST_CASE("random ops draw alike under other names") {
  CHECK(compared("r = RandomUniform([3], dtype=float32); y = x + r",
                 "q = RandomUniform([3], dtype=float32); y = x + q") == Has{"equivalent"});
}

TEST_CASE("a custom op that only one model has leaves unchecked only what depends on it") {
  const std::string verdict =
      compared("z = Mystery(x); y = Neg(x)", "z = Riddle(x); y = x * -1.0", {.outputs = {"y", "z"}});
  CHECK(verdict == Has{"partial: 1 of 2 outputs agreed"});
  CHECK(verdict == Has{"Mystery"});
}

TEST_CASE("outputs are paired by name, as told, or because each has one") {
  CHECK(compared("p = Neg(x)", "q = Neg(x)") == Has{"took 'q' in B for 'p' in A"});
  CHECK(compared("p = Neg(x); y = Sin(p)", "q = Neg(x); y = Cos(q)", {.outputs = {"p=q"}}) ==
        Has{"equivalent"});
  CHECK(compared("p = Neg(x); y = Sin(x)", "y = Sin(x)") == Has{"p not checked: not in B"});
  CHECK(testing::error_of([] { compared("p = Neg(x); q = Sin(x)", "y = Sin(x)"); }) ==
        Has{"no output in common"});
}

TEST_CASE("where B starts at an inner tensor of A, A is fed there") {
  CHECK(compared("m = Mystery(x); n = Neg(m); y = Sin(n)",
                 "n = Placeholder(dtype=float32, shape=[2]); y = Sin(n)",
                 {.outputs = {"y"}}) == Has{"equivalent"});
}

TEST_CASE("the user's feeds come first, and must fit") {
  const std::string rare = "Equal(Sum(Square(x), [0, 1]), 14.0 * 49)";
  const Feeds feeds{{"x", Tensor::of<float>({1, 3}, {7, 14, 21})}};
  CHECK(compared(branching_on(rare, "Sin"), branching_on(rare, "Cos"), {}, {.feeds = feeds}) ==
        Has{"different"});
  const auto error_with = [](const Feeds& bad) {
    return testing::error_of([&] { compared("y = Neg(x)", "y = Neg(x)", {}, {.feeds = bad}); });
  };
  CHECK(error_with({{"z", Tensor::scalar(1.0F)}}) == Has{"the feed 'z' is not an input"});
  CHECK(error_with({{"x", Tensor::scalar(1.0F)}}) == Has{"input 'x' takes float32[?, 3]"});
}

TEST_CASE("the user's tolerance replaces the default") {
  CHECK(compared("y = x * 2.0", "y = x * 2.02", {}, {.rtol = 0.02}) == Has{"equivalent"});
  CHECK(compared("y = x * 2.0", "y = x * 2.00001", {}, {.rtol = 1e-7}) == Has{"different"});
}

}  // namespace
}  // namespace graft
