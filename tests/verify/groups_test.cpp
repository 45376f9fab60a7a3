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
