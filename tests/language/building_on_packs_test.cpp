#include "engine/base/vectors.h"
#include "tests/language/pack_fixtures.h"
#include "tests/support/notation.h"

namespace graft::testing {
namespace {

/// A rule that no other of these tests shadows, since its condition is its own.
std::string rule_entry(const std::string& id, const std::string& overrides = "") {
  static int count = 0;
  return fmt::format("  - {{id: {}, match: y = Abs(x), where: x.rank == {}, replace: y = x{}}}\n", id,
                     ++count, overrides.empty() ? "" : ", overrides: " + overrides);
}

std::string overriding_pack(const std::string& imports, const std::string& id, const std::string& target) {
  return fmt::format("imports: [{}]\nrules:\n{}", imports, rule_entry(id, target));
}

struct Teams : Packs {
  Teams() {
    write("a.yaml", overriding_pack("base.yaml", "mine", "base/one"));
    write("b.yaml", overriding_pack("base.yaml", "ours", "one"));
    write("old.yaml", "former_ids: {whole: [p, r], gone: [], left: q, right: q}\nrules:\n" + rule_entry("p") +
                          rule_entry("q") + rule_entry("r"));
  }

  std::string warnings(const std::string& top) const { return join(mapped(load(top).warnings, render), ""); }

  bool fires(const std::string& top, const std::string& given, const RuleOptions& options = {}) const {
    Model model = model_of(given);
    Journal journal;
    apply_until_stable(model, load(top, options), journal);
    return journal.firing_count() > 0;
  }
};

TEST_CASE_FIXTURE(Teams, "an override runs in the place of the rule that it names") {
  const std::string top =
      "imports: [base.yaml]\nrules:\n" + rule_entry("first") + rule_entry("late", "base/one");
  CHECK(ids(top) == "top/late base/two top/first");
  CHECK(load(top).overrides == Overrides{{"top/late", {"base/one"}}});
  CHECK(ids(overriding_pack("base.yaml", "both", "[two, one]")) == "top/both");
  CHECK(ids("imports: [a.yaml, base.yaml]") == "a/mine base/two");
}

TEST_CASE_FIXTURE(Teams, "disabling an override brings the original back, and disabling the original both") {
  CHECK(ids("imports: [a.yaml]", {.disable = {"a/mine"}}) == "base/one base/two");
  CHECK(ids("imports: [a.yaml]", {.disable = {"base/one"}}) == "base/two");
  CHECK(ids("imports: [{path: a.yaml, disable: one}]") == "base/two");
  CHECK(ids("imports: [a.yaml]", {.disable = {"base"}}) == "a/mine");
  CHECK(ids(overriding_pack("{path: base.yaml, disable: one}", "r", "one")) == "top/r base/two");
  CHECK(ids(overriding_pack("base.yaml", "one", "one"), {.disable = {"one"}}) == "base/two");
}

TEST_CASE_FIXTURE(Teams, "an override of an override takes the place of both") {
  CHECK(ids(overriding_pack("a.yaml", "r", "a/mine")) == "top/r base/two");
  CHECK(ids(overriding_pack("a.yaml", "r", "base/one")) == "top/r base/two");
  CHECK(ids(overriding_pack("a.yaml", "r", "a/mine"), {.disable = {"top/r"}}) == "a/mine base/two");
  CHECK(ids(overriding_pack("a.yaml", "r", "a/mine"), {.disable = {"base/one"}}) == "base/two");
}

TEST_CASE_FIXTURE(Teams, "two overrides of one rule are an error until an importer settles it") {
  CHECK(error("imports: [a.yaml, b.yaml]") == Has{"both 'a/mine' and 'b/ours' override 'base/one'"});
  CHECK(ids("imports: [{path: a.yaml, disable: mine}, b.yaml]") == "b/ours base/two");
  CHECK(ids(overriding_pack("a.yaml, b.yaml", "r", "base/one")) == "top/r base/two");
  CHECK(error(overriding_pack("base.yaml", "r", "one") + rule_entry("s", "base/one")) == Has{"only one can"});
}

TEST_CASE_FIXTURE(Teams, "an override follows former ids") {
  CHECK(ids(overriding_pack("old.yaml", "n", "old/whole")) == "top/n old/q");
  CHECK(ids(overriding_pack("old.yaml", "n", "left") + rule_entry("m", "right")) ==
        "old/p top/n top/m old/r");
  CHECK(ids(overriding_pack("old.yaml", "n", "gone")) == "old/p old/q old/r top/n");
  CHECK(warnings(overriding_pack("old.yaml", "n", "gone")) == Has{"its pack has removed this rule"});
}

TEST_CASE_FIXTURE(Teams, "an override names a rule of an import") {
  CHECK(error(overriding_pack("base.yaml", "r", "base/ome")) == Has{"did you mean 'base/one'?"});
  CHECK(error(overriding_pack("base.yaml", "r", "base/ome")) == Has{"top.yaml:3:"});
  CHECK(error(overriding_pack("", "r", "cleanup/bypass-identity")) ==
        Has{"add its pack to this pack's 'imports'"});
  CHECK(error(overriding_pack("base.yaml", "r", "top/r")) == Has{"cannot override what is its own"});
  CHECK(error(overriding_pack("base.yaml", "r", "[]")) == Has{"'overrides' is empty"});
  CHECK(ids(overriding_pack("base.yaml", "r", "nothing"), {.disable = {"r"}}) == "base/one base/two");
}

TEST_CASE_FIXTURE(Teams, "an overridden rule neither shadows nor demands firings") {
  write("wide.yaml", "rules: [{id: all, match: y = Abs(x), replace: y = x, fires: 5}]");
  CHECK(warnings("imports: [wide.yaml]\nrules:\n" + rule_entry("r")) == Has{"shadowed"});
  const RuleSet rules = load(overriding_pack("wide.yaml", "r", "all"));
  CHECK(rules.warnings.empty());
  Model model = model_of("y = Neg(x)");
  Journal journal;
  CHECK(apply_until_stable(model, rules, journal).reason == Stop::Reason::stable);
  CHECK(error("imports: [base.yaml]\nrules:\n" + rule_entry("narrow") +
              "  - {id: wide, overrides: one, match: y = Abs(x), replace: y = x}") ==
        Has{"in the place of the rule that it overrides"});
}

TEST_CASE_FIXTURE(Teams, "only takes just the rules and packs that it names, in their own order") {
  CHECK(ids("imports: [{path: old.yaml, only: [r, old/p]}]") == "old/p old/r");
  CHECK(ids("imports: [{path: old.yaml, only: whole}]") == "old/p old/r");
  CHECK(ids("imports: [{path: old.yaml, only: [p, q], disable: q}]") == "old/p");
  CHECK(ids("imports: [{path: old.yaml, only: []}]").empty());
  write("both.yaml", "imports: [base.yaml, old.yaml]\nrules:\n" + rule_entry("own"));
  CHECK(ids("imports: [{path: both.yaml, only: [base, q]}]") == "base/one base/two old/q");
  CHECK(error("imports: [{path: base.yaml, only: [ome]}]") == Has{"did you mean 'one'?"});
  CHECK(error("imports:\n- path: base.yaml\n  only:\n") == Has{"'only' is empty"});
  CHECK(warnings("imports: [{path: old.yaml, only: gone}]") == Has{"does not bring 'old/gone'"});
}

TEST_CASE_FIXTURE(Teams, "a rule runs if any import brings it") {
  write("left.yaml", "imports: [{path: old.yaml, only: r}]");
  write("right.yaml", "imports: [{path: old.yaml, only: p}]");
  CHECK(ids("imports: [left.yaml, right.yaml]") == "old/p old/r");
  CHECK(ids("imports: [left.yaml, old.yaml]") == "old/p old/q old/r");
  CHECK(ids("imports: [left.yaml, right.yaml]", {.disable = {"right"}}) == "old/r");
  CHECK(warnings("imports: [{path: left.yaml, only: p}]") == Has{"does not bring 'old/p'"});
}

TEST_CASE_FIXTURE(Teams, "only takes an override for the rule that it overrides") {
  CHECK(ids("imports: [{path: a.yaml, only: base/one}]") == "a/mine");
  CHECK(ids("imports: [{path: a.yaml, only: two}, base.yaml]") == "base/one base/two");
}

const std::string raising_pack = R"(
params: {power: 2}
ops: [AcmePow]
patterns:
  inner(t): Abs(t)
  raised(t): ['Pow(inner(t), power)', 'AcmePow(t, other)']
)";
const std::string uses_raised = "rules: [{id: r, match: y = Sqrt(raised(x)), replace: y = Exp(x)}]\n";

TEST_CASE_FIXTURE(Teams, "an imported sub-pattern means what it means in its own pack") {
  write("lib.yaml", raising_pack);
  const std::string top =
      "imports: [lib.yaml]\nparams: {power: 3, other: 7}\npatterns: {inner(t): Neg(t)}\n" + uses_raised;
  CHECK(fires(top, "y = Sqrt(Pow(Abs(x), 2))"));
  CHECK(!fires(top, "y = Sqrt(Pow(Abs(x), 3))"));
  CHECK(!fires(top, "y = Sqrt(Pow(Neg(x), 2))"));
  CHECK(fires(top, "y = Sqrt(Pow(Abs(x), 5))", {.set = {{"lib/power", "5"}}}));
  const Pattern custom = load(top).rules[0].alternatives[1];
  CHECK(custom.nodes[0].ops[0]->name == "AcmePow");
  CHECK(custom.nodes[0].inputs[1].kind == InputPattern::Kind::tensor);
}

TEST_CASE_FIXTURE(Teams,
                  "the nearest sub-pattern of a name wins, and a tie is an error only when it is used") {
  write("lib.yaml", raising_pack);
  write("rival.yaml", "patterns: {raised(t): Square(t)}");
  write("via.yaml", "imports: [lib.yaml]");
  CHECK(error("imports: [lib.yaml, rival.yaml]\n" + uses_raised) ==
        Has{"several imports define the sub-pattern 'raised': lib, rival"});
  CHECK(error("imports: [lib.yaml, rival.yaml]") == "no error");
  CHECK(fires("imports: [lib.yaml, rival.yaml]\npatterns: {raised(t): Neg(t)}\n" + uses_raised,
              "y = Sqrt(Neg(x))"));
  CHECK(fires("imports: [via.yaml, rival.yaml]\n" + uses_raised, "y = Sqrt(Square(x))"));
  CHECK(fires("imports: [via.yaml, lib.yaml]\n" + uses_raised, "y = Sqrt(Pow(Abs(x), 2))"));
  CHECK(load("imports: [rival.yaml]\nops: [raised]\n" + uses_raised)
            .rules[0]
            .alternatives[0]
            .nodes[0]
            .ops[0]
            ->name == "raised");
}

TEST_CASE_FIXTURE(Teams, "an import's sub-pattern does not see those of its importer") {
  write("lib.yaml", "patterns: {raised(t): Square(helper(t)), again(t): again(t)}");
  CHECK(error("imports: [lib.yaml]\npatterns: {helper(t): Neg(t)}\n" + uses_raised) == Has{"lib.yaml:1:"});
  CHECK(error("imports: [lib.yaml]\nrules: [{id: r, match: y = again(x), replace: y = x}]") ==
        Has{"uses itself"});
}

TEST_CASE_FIXTURE(Teams, "a pack may hold just checks, patterns or definitions") {
  for (const char* top : {"checks: [{id: c, forbid: Erf(_)}]", "patterns: {p(t): Abs(t)}", "definitions: {}"})
    CHECK(error(top) == "no error");
  CHECK(error("params: {a: 1}") == Has{"neither 'rules' nor 'imports'"});
}

}  // namespace
}  // namespace graft::testing
