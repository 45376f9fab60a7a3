#include "engine/base/vectors.h"
#include "engine/notation/graph_notation.h"
#include "engine/pipeline.h"
#include "tests/language/pack_fixtures.h"
#include "tests/support/notation.h"

namespace graft::testing {
namespace {

std::string violation_lines(const CheckResult& result) {
  return join(mapped(result.violations, [](const Violation& found) { return to_string(found); }), "\n");
}

std::string violations_in(Model model, const std::string& pack) {
  return violation_lines(run_checks(model, parse_rules(pack, vocabulary()).checks).at(0));
}

/// With firings only counted, which must not lose the causes.
Outcome checked_rewrite(Model model, const std::string& pack) {
  return rewrite(std::move(model), parse_rules(pack, vocabulary()),
                 {.verification = {.mode = VerifyOptions::Mode::off}, .keep_firings = false});
}

std::string check_error(const std::string& check) {
  return error_of([&] { parse_rules("params: {k: 1}\nchecks:\n  - " + check, vocabulary()); });
}

TEST_CASE("forbid takes patterns, alternatives, sub-patterns and conditions") {
  const Model model = model_of("a = Erf(x); b = Abs(a); i = Cast(b, DstT=int32); c = Abs(i); y = Neg(c)");
  CHECK(violations_in(model, "checks: [{id: c, forbid: n = Erf|Neg(...)}]") == "a (Erf)\ny (Neg)");
  CHECK(violations_in(model, "checks: [{id: c, forbid: n = Abs(_), where: n.attrs.T == int32}]") ==
        "c (Abs)");
  CHECK(violations_in(model, "patterns: {f(t): Erf(t)}\nchecks: [{id: c, forbid: [Abs(f(x)), Exp(x)]}]") ==
        "b (Abs), with a");
  CHECK(violations_in(
            model,
            "checks: [{id: c, forbid: _(xs...), where: 'len([t for t in xs if t.dtype == int32]) > 0'}]") ==
        "c (Abs)\ny (Neg)");
  CHECK(violations_in(model, "checks: [{id: c, forbid: Exp(_)}]").empty());
}

TEST_CASE("a check sees through a kept node, which is still pinned") {
  Model model = model_of("a = Erf(x); y = Abs(a)");
  model.boundary.kept = {"a"};
  const RuleSet rules =
      parse_rules("checks: [{id: c, forbid: n = Erf(_); Abs(n), where: is_pinned(n)}]", vocabulary());
  CHECK(violation_lines(run_checks(model, rules.checks)[0]) == "y (Abs), with a");
  CHECK(model.boundary.kept == std::vector<std::string>{"a"});
  CHECK(model.boundary.outputs.size() == 1);
}

TEST_CASE("allow_ops looks at a function's nodes, but not at its interface") {
  Model model = model_of("y = Neg(x)");
  model.functions["f"] =
      parse_function("f", Snippet("a = Placeholder(dtype=float32); b = Erf(a); c = Neg(b)", "f"));
  CHECK(violations_in(model, "checks: [{id: c, allow_ops: [Placeholder, Neg]}]") == "b (Erf) in function f");
  CHECK(violations_in(model, "checks: [{id: c, forbid: Erf(_)}]") == "b (Erf) in function f");
  CHECK(violations_in(model, "params: {more: [Erf, Neg]}\nchecks: [{id: c, allow_ops: [Placeholder, more]}]")
            .empty());
}

TEST_CASE("checks see the result: not what rules remove, and an error rejects it while a warning does not") {
  const Model model = model_of("y = Exp(Neg(Neg(x)))");
  CHECK(checked_rewrite(model, "checks: [{id: c, forbid: Neg(_)}]").status == Outcome::Status::rejected);
  const Outcome warned = checked_rewrite(model, "checks: [{id: c, forbid: Neg(_), severity: warning}]");
  CHECK(warned.status == Outcome::Status::accepted);
  CHECK(warned.audit.checks.at(0).violations.size() == 2);
  CHECK(checked_rewrite(
            model,
            "rules: [{id: r, match: y = Neg(Neg(x)), replace: y = x}]\nchecks: [{id: c, forbid: Neg(_)}]")
            .status == Outcome::Status::accepted);
}

TEST_CASE("a violation names the rule that made the node, and not one that renamed or rewired it") {
  const std::string rules = R"(rules:
  - {id: make, match: y = Relu(x), replace: y = Elu(x)}
  - {id: bypass, match: n = Identity(x), replace: n = x}
  - {id: edit, match: 'n = LeakyRelu(_, alpha=0.5)', replace: 'set_attr(n, alpha=0.25)'}
)";
  const auto found = [&](const std::string& given, const std::string& pattern) {
    return violation_lines(
        checked_rewrite(model_of(given), rules + "checks: [{id: c, forbid: " + pattern + "}]")
            .audit.checks.at(0));
  };
  CHECK(found("y = Identity(Relu(Identity(x)))", "Elu(_)") == "y (Elu), made by pack/make (rules.yaml:2)");
  CHECK(found("y = Identity(Elu(Identity(x)))", "Elu(_)") == "y (Elu)");
  CHECK(found("y = LeakyRelu(x, alpha=0.5)", "LeakyRelu(_)") ==
        "y (LeakyRelu), changed by pack/edit (rules.yaml:4)");
  CHECK(found("r = Relu(x); y = Neg(r)", "Neg(Elu(_))") ==
        "y (Neg), with r; r was made by pack/make (rules.yaml:2)");
}

TEST_CASE("a long list of nodes is cut, but shows every op") {
  std::string given = "n0 = Neg(x)\n";
  for (int i = 1; i < 30; ++i) given += fmt::format("n{} = Neg(n{})\n", i, i - 1);
  const CheckResult result =
      checked_rewrite(model_of(given + "y = Erf(n29)"), "checks: [{id: c, allow_ops: Placeholder}]")
          .audit.checks.at(0);
  CHECK(result.violations.size() == 31);
  CHECK(violations_text(result) == Has{"  n8 (Neg)\n  y (Erf)\n  ... and 21 more (21 Neg)"});
}

TEST_CASE("a check's mistakes are found without a model") {
  CHECK(check_error("{id: c}") == Has{"neither 'forbid' nor 'allow_ops'"});
  CHECK(check_error("{forbid: Erf(_)}") == Has{"this check has no 'id'"});
  CHECK(check_error("{id: c, forbid: Erf(_), allow_ops: [Neg]}") == Has{"has both"});
  CHECK(check_error("{id: c, forbid: Einsun(...)}") == Has{"did you mean 'Einsum'?"});
  CHECK(check_error("{id: c, forbid: n = Erf(_), where: m.rank > 1}") == Has{"unbound name 'm'"});
  CHECK(check_error("{id: c, allow_ops: [MatMull]}") == Has{"rules.yaml:3:25"});
  CHECK(check_error("{id: c, allow_ops: []}") == Has{"'allow_ops' is empty"});
  CHECK(check_error("{id: c, allow_ops: [k]}") == Has{"other than names of ops"});
  CHECK(check_error("{id: c, allow_ops: [Neg], where: true}") == Has{"'where' needs"});
  CHECK(check_error("{id: c, forbid: Erf(_), severity: fatal}") == Has{"write error or warning"});
  CHECK(check_error("{id: c, forbid: Erf(_), replace: y = x}") == Has{"replace"});
  CHECK(check_error("{id: c, forbid: Erf(_)}\nrules: [{id: c, match: y = Abs(x), replace: y = x}]") ==
        Has{"duplicate id"});
}

TEST_CASE_FIXTURE(Packs, "checks and imported sub-patterns may name a defined op") {
  write("ops.yaml", "definitions: {AcmeTwice(x): x + x}\npatterns: {doubled(t): AcmeTwice(t)}");
  const RuleSet rules = load(R"(imports: [{path: ops.yaml, only: []}]
rules: [{id: fuse, match: y = x + x, replace: y = AcmeTwice(x)}]
checks: [{id: a, forbid: doubled(_)}, {id: b, allow_ops: [Placeholder, AcmeTwice]}])");
  const Outcome outcome = rewrite(model_of("y = x + x"), rules);
  CHECK(violation_lines(outcome.audit.checks.at(0)) == "y (AcmeTwice), made by top/fuse (top.yaml:2)");
  CHECK(outcome.audit.checks.at(1).violations.empty());
}

TEST_CASE_FIXTURE(Packs, "checks are imported, disabled, chosen and overridden as rules are") {
  write("lib.yaml", "former_ids: {old: b}\nchecks: [{id: a, forbid: Erf(_)}, {id: b, allow_ops: Neg}]");
  const auto checks = [&](const std::string& top, const RuleOptions& options = {}) {
    return join(mapped(load(top, options).checks, &Check::id), " ");
  };
  CHECK(checks("imports: [lib.yaml]") == "lib/a lib/b");
  CHECK(checks("imports: [lib.yaml]", {.disable = {"lib/old"}}) == "lib/a");
  CHECK(checks("imports: [{path: lib.yaml, only: b}]") == "lib/b");
  CHECK(checks("imports: [lib.yaml]\nchecks: [{id: a, overrides: lib/a, forbid: Erfc(_)}]") == "top/a lib/b");
  CHECK(error("imports: [base.yaml]\nchecks: [{id: a, overrides: one, forbid: Erfc(_)}]") ==
        Has{"'base/one' is a rule, which a check cannot override"});
  write("dir/pack.yaml", "pack: dir");
  write("dir/rules/more.yaml", "checks: [{id: c, forbid: Erf(_)}]");
  CHECK(checks("imports: [./dir]") == "dir/c");
}

TEST_CASE(
    "a condition that is unknown or cannot be evaluated leaves a node undecided, unless another is false") {
  Model model = model_of("x = Placeholder(dtype=float32, shape=[?, 3]); y = Neg(x)");
  const auto undecided = [&](const std::string& where) {
    const RuleSet rules =
        parse_rules("checks: [{id: c, forbid: n = Neg|Cast(x), where: " + where + "}]", vocabulary());
    return undecided_text(run_checks(model, rules.checks).at(0));
  };
  CHECK(undecided("'x.rank == 2 and x.shape[0] > 64'") == "  y (Neg): `x.shape[0]` is not known\n");
  CHECK(undecided("n.attrs.DstT == int32") == Has{"`n.attrs.DstT` is not known"});
  CHECK(undecided("'any([a > b for a, b in zip(x.shape, [4])])'") == Has{"cannot be evaluated: "});
  CHECK(undecided("['x.shape[0] > 64', x.rank == 2]") == Has{"`x.shape[0]`"});
  CHECK(undecided("['x.shape[0] > 64', x.rank == 3]").empty());
  CHECK(undecided("'is_known(x.shape[0]) and x.shape[0] > 64'").empty());
  CHECK(undecided("x.rank == 2").empty());
}

TEST_CASE("a node at which one match fails a check is not undecided for another") {
  Model model = model_of("a = Placeholder(dtype=float32, shape=[?]); y = Mul(a, [1.0, 2])");
  const RuleSet rules =
      parse_rules("checks: [{id: c, forbid: 'Mul(p, _)', where: p.size == 2}]", vocabulary());
  const CheckResult result = run_checks(model, rules.checks).at(0);
  CHECK(result.violations.size() == 1);
  CHECK(result.undecided.empty());
}

TEST_CASE("a check may not name an attribute that no op has") {
  for (const char* rest :
       {"n = _(...), where: n.attrs.Tparam == float32", "'_(..., Tparam=float32)'",
        R"(n = _(...), where: 'n.attrs["Tparam"] == float32')", "Neg(x), where: x.attrs.Tparam == 1"})
    CHECK(check_error(fmt::format("{{id: c, forbid: {}}}", rest)) ==
          Has{"no known op has the attribute 'Tparam'"});
  CHECK(check_error("{id: c, forbid: n = Einsum|Erfc(...), where: n.attrs.T == float32}") == "no error");
  CHECK(check_error("{id: c, forbid: n = _(...), where: n.attrs._mark == 1}") == "no error");
  CHECK(check_error("{id: c, forbid: n = _(...), where: n.attrs.own == 1}\nops: [AcmeOpaque]") == "no error");
}

}  // namespace
}  // namespace graft::testing
