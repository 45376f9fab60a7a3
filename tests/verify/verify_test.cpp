#include "engine/verify/verify.h"

#include <fmt/format.h>

#include "engine/base/text.h"
#include "engine/io/load.h"
#include "engine/packs/load_rules.h"
#include "engine/rule_tests/rule_testing.h"
#include "tests/support/notation.h"
#include "tests/support/testing.h"
#include "tests/verify/verdicts.h"

namespace graft {
namespace {

using testing::Has;
using testing::pack_text;
using testing::rule_text;
using testing::verdict_on;

std::string relu_as_identity() { return rule_text("drop-relu", "y = Relu(x)", "y = x"); }

TEST_CASE("a sound rewrite is equivalent, and every firing is checked") {
  const Verdict verdict = verdict_on("y = Identity(Relu(x)) / Sqrt([4.0, 16, 64])",
                                     rule_text("r", "y = RealDiv(a, const c)", "y = a * (1 / c)"));
  CHECK(render(verdict) == Has{"equivalent: 1 output agreed"});
  CHECK(verdict.firings_checked >= 2);
  CHECK(verdict.firings_unchecked.empty());
}

TEST_CASE("the first wrong firing is named and shown") {
  const Verdict verdict =
      verdict_on("first = Relu(Identity(x)); second = Relu(Neg(first)); y = Sin(second)", relu_as_identity());
  REQUIRE(verdict.culprit);
  CHECK(to_string(verdict.status) == "different");
  CHECK(verdict.difference);
  CHECK(verdict.culprit->rule == "mine/drop-relu");
  CHECK(verdict.culprit->nodes == std::vector<std::string>{"first"});
  CHECK(verdict.culprit->before == Has{"first = Relu(x)"});
  CHECK(verdict.culprit->after == "first = x\n");
  CHECK(to_string(verdict.culprit->difference.value()) == "first[0, 0]: expected 0.0, got -1.0");
}

TEST_CASE("a reproducer is small, and fails when pasted into the rule's tests") {
  const std::string rule =
      rule_text("scale", "y = MatMul(x, const w)", "y = BatchMatMulV2(x, w * 1.01)", "numerics: rounding");
  const Verdict verdict = verdict_on("y = Sin(MatMul(Tile(x, [1, 100]), random([300, 200])))", rule);
  REQUIRE(verdict.culprit);
  CHECK(verdict.culprit->reproducer == Has{"shape=[?, 1]"});
  std::string tests = "    tests:\n";
  for (const std::string& line : split(verdict.culprit->reproducer, '\n')) tests += "      " + line + "\n";
  const testing::Scratch scratch;
  const TestedPack pack =
      load_tested_pack(scratch.write("mine.yaml", pack_text(rule + tests)), {}, vocabulary());
  CHECK(test_packs({&pack, 1}, {.searches = false})[0].outcomes.at(0).details == Has{"different: "});
}

TEST_CASE("a fault that the outputs hide is still found") {
  for (const char* graph :
       {"y = Mystery(Relu(x))", "y = Neg(Relu(Mystery(x, T=float32)))",
        "y = Softmax(Sin(Relu(x)) + [900.0, 0, 0])",
        "s = Switch(x, Equal(Sum(Sin(x), [0, 1]), 0.123456)); y = Merge(s:0, Neg(Relu(s:1)))"}) {
    CAPTURE(graph);
    const Verdict verdict = verdict_on(graph, relu_as_identity());
    CHECK(render(verdict) == Has{"different: a firing is wrong, though no output showed it"});
    CHECK(render(verdict) == Has{"mine/drop-relu"});
  }
}

TEST_CASE("a model with a custom op is checked up to that op") {
  const Verdict verdict = verdict_on("y = Mystery(Identity(x) / Sqrt(4.0))",
                                     rule_text("r", "y = RealDiv(a, const c)", "y = a * (1 / c)"));
  CHECK(to_string(verdict.status) == "equivalent");
  CHECK(verdict.basis.stand_ins == std::vector<std::string>{"'y' (Mystery)"});
  CHECK(verdict.firings_checked >= 3);
}

TEST_CASE("a firing that cannot run by itself is counted, with the reason") {
  const std::string rule = rule_text("known", "y = RGBToHSV(x)", "y = Neg(x)");
  const Verdict verdict = verdict_on("y = Sin(RGBToHSV(x))", rule);
  CHECK(to_string(verdict.status) == "unverified");
  CHECK(verdict.firings_unchecked ==
        std::map<std::string, int64_t>{{"the interpreter lacks op RGBToHSV", 1}});
}

TEST_CASE("bisection finds a firing that is wrong only in its context") {
  const std::string rules =
      rule_text("double-negation", "y = Neg(Neg(x))", "y = x") +
      rule_text("forget-table", "y = LookupTableFindV2(_table, _keys, fallback)", "y = fallback");
  const Verdict verdict = verdict_on(testing::model_of(R"(
    key = Placeholder(dtype=int64, shape=[])
    table = HashTableV2(key_dtype=int64, value_dtype=float32)
    fill = LookupTableImportV2(table, Const(value=[1, 2], dtype=int64), [5.0, 6.0])
    y = Sin(Neg(Neg(LookupTableFindV2(table, key, 0.0))))
  )"),
                                     rules, {.initializers = {"fill"}});
  REQUIRE(verdict.culprit);
  CHECK(verdict.culprit->rule == "mine/forget-table");
  CHECK(verdict.culprit->reproducer.empty());
}

TEST_CASE("a rule is held to its word") {
  const auto verdict_with = [](std::string_view factor, std::string_view numerics) {
    return render(verdict_on(
        "y = Neg(x / 7.0)",
        rule_text("r", "y = RealDiv(x, const c)", fmt::format("y = x * ({} / c)", factor), numerics)));
  };
  CHECK(verdict_with("1", "") == Has{"give it 'numerics: rounding'"});
  CHECK(verdict_with("1", "numerics: rounding") == Has{"equivalent"});
  CHECK(verdict_with("1.001", "numerics: rounding") == Has{"different"});
  CHECK(verdict_with("1.001", "numerics: approximate\n    tolerance: 0.002") == Has{"equivalent"});
  CHECK(verdict_with("1.01", "numerics: approximate\n    tolerance: 0.002") == Has{"different"});
}

TEST_CASE("a deliberate change is stated, and the other firings are still checked") {
  const std::string change = rule_text("cosine", "y = Sin(x)", "y = Cos(x)", "numerics: changes");
  const std::string verdict = render(verdict_on("y = Sin(Identity(x))", change));
  CHECK(verdict == Has{"partial"});
  CHECK(verdict == Has{"as mine/cosine may make them"});
  CHECK(verdict_on("y = Sin(Relu(x))", change + relu_as_identity()).culprit.value().rule == "mine/drop-relu");
}

TEST_CASE("outputs that are only NaN prove nothing") {
  CHECK(render(verdict_on("y = Sqrt(-1.0 - Abs(Neg(x)))", rule_text("r", "y = Abs(Neg(a))", "y = Abs(a)"))) ==
        Has{"partial: no output was checked"});
}

TEST_CASE("the reference is fed at a cut") {
  CHECK(render(verdict_on("m = Neg(Mystery(x, T=float32)); y = Sin(Identity(m))", "",
                          {.inputs = parse_cuts("m=float32[2]")})) == Has{"equivalent"});
}

TEST_CASE("a random op draws alike after it is renamed") {
  const std::string graph = "r = RandomUniform(Shape(x), dtype=float32); y = Identity(r)";
  CHECK(render(verdict_on(graph, "")) == Has{"equivalent"});
  CHECK(render(verdict_on(graph, "", {.renames = {{"r", "noise"}}})) == Has{"equivalent"});
}

TEST_CASE("state is carried from run to run, through every signature") {
  const Model counter = load_model(testing::source_path("tests/data/models/counter/model"));
  const FreezeOptions keeping{.freeze_variables = false, .for_saved_model = true};
  CHECK(render(verdict_on(counter, "", keeping)) == Has{"equivalent"});
  const std::string rule =
      rule_text("count-down", "n = AssignAddVariableOp(v, x)", "n = AssignSubVariableOp(v, x)");
  CHECK(verdict_on(counter, rule, keeping).culprit.value().rule == "mine/count-down");
}

}  // namespace
}  // namespace graft
