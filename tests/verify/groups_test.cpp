#include "engine/rewrite/driver.h"
#include "engine/rule_tests/rule_testing.h"
#include "tests/support/testing.h"
#include "tests/verify/verdicts.h"

namespace graft::testing {
namespace {

std::string joining_products(std::string_view weights,
                             std::string_view pattern_attrs = ", transpose_b=false") {
  return rule_text("join", "m = MatMul(x, const w, transpose_a=false" + std::string(pattern_attrs) + ")",
                   "m = SplitV(MatMul(x, ConcatV2(" + std::string(weights) +
                       ", 1)), [k.shape[1] for k in w], 1, num_split=len(w))",
                   "numerics: rounding\n    group: {by: [x]}");
}

RuleTestOutcome searched_group_rule(const std::string& rule) {
  const Scratch scratch;
  const TestedPack pack = load_tested_pack(scratch.write("rules.yaml", "rules:\n" + rule), {}, vocabulary());
  return test_packs({&pack, 1}, {.search = {.combinations = 10}})[0].outcomes.back();
}

TEST_CASE("a group is verified, and blamed, as one firing") {
  const std::string products = "y = MatMul(x, random([3, 2], seed=1)) - MatMul(x, random([3, 2], seed=2))";
  CHECK(verdict_on(products, joining_products("w")).status == Verdict::Status::equivalent);
  const Verdict swapped = verdict_on(products, joining_products("w[1:] + w[:1]"));
  CHECK(swapped.status == Verdict::Status::different);
  REQUIRE(swapped.culprit);
  CHECK(swapped.culprit->rule == Has{"join"});
}

TEST_CASE("the search varies the size and the members of a group") {
  CHECK(searched_group_rule(joining_products("w")).status == RuleTestOutcome::Status::passed);
  // Right for two members, and wrong for three.
  CHECK(searched_group_rule(joining_products("w[:1] + w[2:] + w[1:2]")).culprit);
  CHECK(searched_group_rule(joining_products("w", "")).culprit);
}

TEST_CASE("a rule may stack inputs only if it knows their batches to be equal") {
  const auto stacking = [](const std::string& key) {
    return searched_group_rule(rule_text(
        "stack", "n = Neg(x)", "n = Unpack(Neg(Pack(x)), num=len(x))", R"(where: x.op == 'Placeholder'
    group: {by: [x.dtype, "x.shape[1:]", )" + key + R"(]}
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[?, 2])
          b = Placeholder(dtype=float32, shape=[?, 2])
          y = ConcatV2([Neg(a), Neg(b)], 1)
        expect: |
          both = Unpack(Neg(Pack([a, b])), num=2)
          y = ConcatV2([both:0, both:1], 1))"));
  };
  CHECK(stacking("batch_of(x)").status == RuleTestOutcome::Status::passed);
  CHECK(stacking("x.rank").culprit);
}

TEST_CASE("the search reads a node's outputs in another order") {
  CHECK(
      searched_group_rule(rule_text("early", "y = Relu(t)", "y = Unpack(Relu(t[0].inputs[0]), **t[0].attrs)",
                                    "where: t.op == 'Unpack'\n    group: {by: [t.name]}\n    tests:\n"
                                    "      - given: a = Placeholder(dtype=float32, shape=[2, 3]); u = "
                                    "Unpack(a, num=2); y = Relu(u:0) - Relu(u:1)\n"
                                    "        expect: u = Unpack(Relu(a), num=2); y = u:0 - u:1"))
          .culprit);
}

TEST_CASE("a reproducer keeps the dimensions unknown that were") {
  const Verdict verdict = verdict_on(
      "y = Neg(x)", rule_text("wrong", "y = Neg(t)", "y = Abs(t)", "where: not is_known(t.shape)"));
  REQUIRE(verdict.culprit);
  CHECK(verdict.culprit->reproducer == Has{"shape=[?, 1]"});
}

TEST_CASE("a test whose rule does not fire says what stopped it") {
  const Scratch scratch;
  const std::string rule =
      rule_text("wide", "y = Neg(t)", "y = t * -1",
                "where: t.size > 3\n    tests: [{given: 'y = Neg([1.0, 2.0])', expect: 'y = Neg(1.0)'}]");
  const TestedPack pack = load_tested_pack(scratch.write("rules.yaml", "rules:\n" + rule), {}, vocabulary());
  CHECK(test_packs({&pack, 1}, {.search = {.combinations = 0}})[0].outcomes[0].details ==
        Has{"at 'y': the condition `t.size > 3` is false"});
}

TEST_CASE("a rule may rely on the nodes that it looks into") {
  const std::string idle = rule_text("idle", "y = Relu(t)", "y = t", "where: t.op == 'Relu'");
  CHECK(verdict_on("y = Neg(Relu(Relu(x)))", idle).status == Verdict::Status::equivalent);
  const std::string hoist =
      rule_text("hoist", "y = ConcatV2(ts..., axis)", "y = Relu(ConcatV2([t.inputs[0] for t in ts], axis))",
                "where: all(t.op in ['Relu', 'Relu6'] for t in ts)");
  CHECK(verdict_on("y = ConcatV2([Relu(x), Relu(Neg(x))], 1)", hoist).status == Verdict::Status::equivalent);
  CHECK(verdict_on("y = ConcatV2([Relu(x), Relu6(Neg(x))], 1)", hoist).status == Verdict::Status::different);
}

}  // namespace
}  // namespace graft::testing
