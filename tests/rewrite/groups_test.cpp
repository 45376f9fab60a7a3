#include <fmt/format.h>

#include "engine/base/vectors.h"
#include "engine/packs/load_rules.h"
#include "engine/rewrite/explain.h"
#include "engine/rewrite/find.h"
#include "tests/rewrite/rewriting.h"

namespace graft::testing {
namespace {

const std::string sibling_products =
    "match: m = MatMul(x, const w, transpose_a=false, transpose_b=false)\n"
    "group: {by: [x], min: 2}\n"
    "replace: m = SplitV(MatMul(x, ConcatV2(w, 1)), [k.shape[1] for k in w], 1, num_split=len(w))";

/// Any two Negs are one group, if nothing keeps them apart.
const std::string all_negs = "match: n = Neg(x)\ngroup: {}\nreplace: n = Unpack(Pack(x) * -1, num=len(x))";

int64_t group_firings(const std::string& text, const std::string& rule) {
  return rewritten(text, rule).journal.firing_count();
}

std::string why_not_grouped(const Model& model, const std::string& rule, const std::string& node) {
  const RuleExplanation explanation = explain(model, one_rule(rule), "rule", node);
  CHECK(explanation_json(explanation) == Has{"\"no_group\""});
  return explanation.cause;
}

TEST_CASE("one firing covers all the matches with the same key, in topological order") {
  const Rewritten result = rewritten(
      "p = MatMul(a, [[1.0]]); q = MatMul(b, [[2.0]]); r = MatMul(a, [[3.0, 4.0]]); s = MatMul(a, [[5.0]])\n"
      "y = ConcatV2([s, r, q, p], 1)",
      sibling_products);
  CHECK(result == graph("j = SplitV(MatMul(a, [[1.0, 3.0, 4.0, 5.0]]), [1, 2, 1], 1, num_split=3)\n"
                        "y = ConcatV2([j:2, j:1, MatMul(b, [[2.0]]), j:0], 1)"));
  CHECK(result.journal.firing_count() == 1);
}

TEST_CASE("matches that are lined up stand as they are joined, or else as they were split") {
  const std::string rule =
      "match: n = Neg(x)\ngroup: {lined_up: true}\nreplace: n = Unpack(Pack(x) * -1, num=len(x))";
  CHECK(rewritten("p = Neg(a); q = Neg(b); r = Neg(c); y = AddN([Abs(r), p, Abs(q)])", rule) ==
        graph("u = Unpack(Pack([c, a, b]) * -1, num=3); y = AddN([Abs(u:0), u:1, Abs(u:2)])"));
  CHECK(rewritten("s = Unpack(a, num=2); p = Neg(s:1); q = Neg(s:0); y = p - q", rule) ==
        graph("s = Unpack(a, num=2); u = Unpack(Pack([s:0, s:1]) * -1, num=2); y = u:1 - u:0"));
}

TEST_CASE("outputs that are members keep their names") {
  const Rewritten result = rewritten(model_of("p = Neg(a); q = Neg(b)", {"p", "q"}), one_rule(all_negs));
  CHECK(result == graph("p = Unpack(Pack([a, b]) * -1, num=2); q = Identity(p:1)", {"p", "q"}));
}

TEST_CASE("a group smaller than its minimum does not fire") {
  const std::string rule =
      "match: n = Neg(x)\ngroup: {min: 3}\nreplace: n = Unpack(Pack(x) * -1, num=len(x))";
  CHECK(group_firings("y = Neg(a) + Neg(b)", rule) == 0);
  CHECK(group_firings("y = Neg(a) + Neg(b) + Neg(c)", rule) == 1);
  CHECK(why_not_grouped(model_of("n = Neg(a); y = n + Neg(b)"), rule, "n") ==
        "a group needs 3 matches, and only 2 have this key");
}

TEST_CASE("a key is any expression, and constants count by their values") {
  const std::string rule =
      "match: n = Sum(x, const axis)\ngroup: {by: [axis, x.shape[1], n.attrs]}\n"
      "replace: n = Unpack(Mean(Pack(x), axis + 1) * x[0].shape[1], num=len(x))";
  const std::string inputs =
      "a = Placeholder(dtype=float32, shape=[2, 3]); b = Abs(a); c = Placeholder(dtype=float32, shape=[2, "
      "4])\n"
      "d = Placeholder(dtype=float32, shape=[2, ?])\n";
  CHECK(group_firings(inputs + "y = Sum(a, 1) + Sum(b, 1)", rule) == 1);
  CHECK(group_firings(inputs + "y = Sum(a, 1) + Sum(c, 1)", rule) == 0);
  CHECK(group_firings(inputs + "y = Sum(a, 1) + Sum(b, -1)", rule) == 0);
  CHECK(group_firings(inputs + "y = Sum(a, 1) + Sum(b, 1, keep_dims=true)", rule) == 0);
  CHECK(why_not_grouped(model_of(inputs + "n = Sum(d, 1); y = n + Sum(Abs(d), 1)"), rule, "n") ==
        "the key `x.shape[1]` depends on something unknown");
}

TEST_CASE("the operands of a commutative op join a group in either order") {
  CHECK(rewritten(
            "y = Pack([a * b, c * a])",
            "match: n = x * k\ngroup: {by: [x]}\nreplace: n = Unpack(MulNoNan(x, Pack(k)), num=len(k))") ==
        graph("u = Unpack(MulNoNan(a, Pack([b, c])), num=2); y = Pack([u:0, u:1])"));
}

TEST_CASE("matches that depend on one another go into separate groups") {
  CHECK(rewritten("y = Neg(Exp(Neg(a))) + Neg(Exp(Neg(b)))", all_negs) ==
        graph("u = Unpack(Pack([a, b]) * -1, num=2); v = Unpack(Pack([Exp(u:0), Exp(u:1)]) * -1, num=2)\n"
              "y = v:0 + v:1"));
  CHECK(group_firings("n = Neg(a); y = n + Neg(Exp(b, ^n))", all_negs) == 0);
  CHECK(why_not_grouped(model_of("n = Neg(a); y = Neg(Exp(n))"), all_negs, "y") ==
        Has{"depend on one another or overlap, which keeps 'n' apart"});
}

TEST_CASE("a group is split when the firing before it has tied its members together") {
  const Rewritten result = rewritten("y = Abs(Neg(a)) + Neg(Abs(b))",
                                     "match: n = Neg|Abs(x)\nonce: true\ngroup: {by: [n.op]}\n"
                                     "replace: n = Unpack(n[0].op(Pack(x), **n[0].attrs), num=len(x))");
  CHECK(result.journal.firing_count() == 1);
  CHECK(result.refusals().empty());
}

TEST_CASE("a replacement that would close a cycle through a group is refused") {
  CHECK(rewritten("y = Exp(Neg(a)) + Exp(Neg(b))",
                  "match: n = Neg(_)\ngroup: {}\nreplace: n = [n[1].consumers[0], n[0].consumers[0]]")
            .refusals() == "cycle");
}

TEST_CASE("each branch and each device has groups of its own") {
  const std::string branches =
      "p = Placeholder(dtype=bool, shape=[]); s = Switch(a, p); f = Neg(s:0); t = Neg(s:1)\n";
  CHECK(why_not_grouped(model_of(branches + "y = Merge([f, t])"), all_negs, "f") ==
        Has{"'t', which has the same key, lies in another branch"});
  CHECK(rewritten(branches + "y = Merge([f, t + Neg(Exp(s:1))])", all_negs) ==
        graph("p = Placeholder(dtype=bool, shape=[]); s = Switch(a, p)\n"
              "u = Unpack(Pack([s:1, Exp(s:1)]) * -1, num=2); y = Merge([Neg(s:0), u:0 + u:1])"));
  CHECK(why_not_grouped(model_of("n = Neg(a, device='/gpu:0'); y = n + Neg(b)"), all_negs, "n") ==
        Has{"is on another device"});
}

TEST_CASE("no signature comes to need the inputs of another") {
  Model model = model_of("p = Neg(a); q = Neg(b)", {"p", "q"});
  for (const auto& [name, input] : {std::pair("p", "a"), std::pair("q", "b")}) {
    model.signatures[name].inputs["in"].tensor = input;
    model.signatures[name].outputs["out"].tensor = name;
  }
  CHECK(why_not_grouped(model, all_negs, "p") == Has{"'q', which has the same key, serves other signatures"});
}

TEST_CASE("the members' control inputs pass to the replacement") {
  const std::string check = "ok = Placeholder(dtype=bool, shape=[]); check = Assert(ok, [a])\n";
  CHECK(rewritten(check + "y = Neg(a, ^check) + Neg(b, ^check)", all_negs) ==
        graph(check + "u = Unpack(Pack([a, b], ^check) * -1, ^check, num=2); y = u:0 + u:1"));
  CHECK(group_firings(check + "y = Neg(a, ^check) + Neg(b)", all_negs) == 0);
}

TEST_CASE("a node that two targets share does not take one into the other's branch") {
  const Rewritten result = rewritten(
      "p = Placeholder(dtype=bool, shape=[]); s = Switch(a, p); t = Identity(s:1)\n"
      "y = Merge([Neg(a), Abs(a, ^t)])",
      "match: n = Neg(x); m = Abs(x)\nreplace: both = IdentityN([x * -1, Maximum(x, x * -1)]); n = both:0; m "
      "= both:1");
  CHECK(result.refusals() == "control-flow");
}

TEST_CASE("a member that would be refused by itself is left out") {
  CHECK(rewritten("e = Exp(c); y = Pack([Neg(Exp(a)), Neg(Exp(b)), Neg(e), e])",
                  "match: n = Neg(Exp(x))\ngroup: {}\nreplace: n = Unpack(Exp(Pack(x)) * -1, num=len(x))") ==
        graph("e = Exp(c); u = Unpack(Exp(Pack([a, b])) * -1, num=2); y = Pack([u:0, u:1, Neg(e), e])"));
  CHECK(group_firings("e = Exp(c); y = Pack([Neg(Exp(a)), Neg(Exp(b)), Neg(e), e])",
                      "match: n = Neg(Exp(x))\ngroup: {}\nreplace: n = Split(0, Exp(ConcatV2(x, 0)) * -1, "
                      "num_split=len(x))") == 1);
}

TEST_CASE("explain says why a member was left out, and what failed in a key") {
  const Model model = model_of("e = Exp(c); n = Neg(e); y = Pack([Neg(Exp(a)), Neg(Exp(b)), n, e])");
  const std::string rule = "match: n = Neg(Exp(x))\nreplace: n = Unpack(Exp(Pack(x)) * -1, num=len(x))\n";
  CHECK(explain(model, one_rule(rule + "group: {}"), "rule", "n").refusal == "shared");
  CHECK(explain(model, one_rule(rule + "group: {by: ['zip([1], [])']}"), "rule", "n").cause ==
        Has{"differ in length"});
}

TEST_CASE("two targets share no read that a write lies between") {
  CHECK(rewritten("v = VarHandleOp(dtype=float32, shape=[]); n = Neg(ReadVariableOp(v, dtype=float32))\n"
                  "w = AssignVariableOp(v, a, ^n); y = Pack([n, Abs(ReadVariableOp(v, ^w, dtype=float32))])",
                  "match: n = Neg(ReadVariableOp(v)); m = Abs(ReadVariableOp(v))\n"
                  "replace: t = ReadVariableOp(v, dtype=float32); n = t * -1; m = Maximum(t, t * -1)")
            .refusals() == "side-effect");
}

TEST_CASE("the shapes pack settles where an Identity holds a size in its branch") {
  const Rewritten result = rewritten(model_of("a = Placeholder(dtype=float32, shape=[2]); p = "
                                              "Placeholder(dtype=bool, shape=[]); s = Switch(Size(a), p)\n"
                                              "y = Merge([Neg(s:0), Abs(s:1)])"),
                                     built_in("shapes"));
  CHECK(result.stop.reason == Stop::Reason::stable);
}

TEST_CASE("a list of another length than the group is refused") {
  CHECK(rewritten("y = Neg(a) + Neg(b)", "match: n = Neg(x)\ngroup: {}\nreplace: n = x[1:]").refusals() ==
        "invalid-node");
}

TEST_CASE("constants and actions apply to each member") {
  CHECK(
      rewritten(
          "k = Const(value=[[1.0, 2.0]]); y = Pack([MatMul(a, k), MatMul(b, [[3.0, 4.0]]), k])",
          "match: m = MatMul(_, const w, transpose_b=false)\ngroup: {}\n"
          "replace: w = [Transpose(k, [1, 0]) for k in w]; [set_attr(n, 'transpose_b', true) for n in m]") ==
      graph("y = Pack([MatMul(a, [[1.0], [2.0]], transpose_b=true), MatMul(b, [[3.0], [4.0]], "
            "transpose_b=true),"
            "          [[1.0, 2.0]]])"));
}

TEST_CASE("a match that a later rule brings about joins the earlier ones") {
  std::string text = "y = AddN([Neg(a), Abs(b)";
  // So many idle nodes make the second round a partial one.
  for (int i = 0; i < 30; ++i) text += ", Exp(a)";
  RuleSet rules = one_rule(all_negs);
  rules.rules.push_back(one_rule("match: n = Abs(x)\nreplace: n = Neg(x)").rules[0]);
  const Rewritten result = rewritten(model_of(text + "])"), rules);
  REQUIRE(result.journal.firing_count() == 2);
  CHECK(result.journal.firings()[1].round == 2);
}

TEST_CASE("what stands for a member is that member's own result") {
  const Rewritten result = rewritten(
      "u = Const(value=[[1.0]]); v = Const(value=[[2.0]]); w = Const(value=[[3.0]])\n"
      "p = MatMul(a, u); q = MatMul(a, v); r = MatMul(a, w); y = Pack([p, q, r])",
      sibling_products);
  const auto& listed = result.journal.firings()[0].successors;
  CHECK(std::map<std::string, std::string>(listed.begin(), listed.end()) ==
        std::map<std::string, std::string>{{"q", "p:1"}, {"r", "p:2"}});
}

TEST_CASE("find lists the groups that a key would form") {
  Model model = model_of("p = a * 2; q = b * 3; r = a * 4; s = c * 5; t = c * 6; y = Pack([p, q, r, s, t])");
  const std::vector<PatternMatch> found =
      find_matches(model, parse_search("x * const k", {}, vocabulary(), {"x"}));
  CHECK(mapped(found, &PatternMatch::root) == std::vector<std::string>{"p", "r", "s", "t"});
  CHECK(mapped(found, &PatternMatch::group) == std::vector{1, 1, 2, 2});
  CHECK(pattern_matches_text(found) == Has{"Group 2:\ns\n"});
  CHECK(pattern_matches_text(found) == Has{"4 matches in 2 groups"});
}

TEST_CASE("a rule with a group shadows none, since it leaves lone matches") {
  const RuleSet rules = parse_rules(
      "rules:\n- {id: many, match: n = Neg(x), group: {}, replace: 'n = [t * -1 for t in x]'}\n"
      "- {id: one, match: n = Neg(x), replace: n = x * -1}",
      vocabulary());
  CHECK(rules.rules.size() == 2);
}

TEST_CASE("a large group is one firing") {
  constexpr int size = 200;
  std::string text = "s0 = Exp(a)";
  for (int i = 1; i <= size; ++i) text += fmt::format("\ns{} = s{} + MatMul(a, [[{}.0]])", i, i - 1, i);
  const Rewritten result = rewritten(text, sibling_products);
  CHECK(result.journal.firing_count() == 1);
  const Graph& after = result.model.graph;
  CHECK(after.input(after.node_named("s137"), 1).index == 136);
}

}  // namespace
}  // namespace graft::testing
