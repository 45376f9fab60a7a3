#include "engine/packs/load_rules.h"
#include "engine/rewrite/driver.h"
#include "tests/support/notation.h"
#include "tests/support/testing.h"

namespace graft::testing {
namespace {

/// A pack of one rule, whose first line is line 3.
std::string pack_with(const std::string& body) {
  std::string text = "rules:\n  - id: r\n    ";
  for (const char letter : body) text += letter == '\n' ? "\n    " : std::string(1, letter);
  return text + "\n";
}

std::string pack_error(const std::string& yaml) {
  return error_of([&] { parse_rules(yaml, vocabulary()); });
}

std::string rule_error(const std::string& match, const std::string& replace, const std::string& more = "") {
  return pack_error(pack_with("match: " + match + "\nreplace: " + replace + "\n" + more));
}

std::string condition_error(const std::string& condition) {
  return rule_error("y = Softmax(x)", "y = x", "where: " + condition);
}

ComparableGraph rewritten_by(const std::string& yaml, const std::string& text) {
  Model model = model_of(text);
  Journal journal;
  apply_until_stable(model, parse_rules(yaml, vocabulary()), journal);
  return graph(std::move(model));
}

TEST_CASE("rules of every usual form load") {
  const RuleSet set = parse_rules(R"yaml(
pack: acme/serving
version: 1.2.0
params: {max_bytes: 1048576}
rules:
  - id: fold-constants
    match: n = _(const xs...)
    where:
      - pure(n) and n.op != 'Const'
      - growth(n) <= max_bytes
    replace: n = eval(n)
  - id: fold-batch-norm-into-conv
    numerics: rounding
    match: |
      c = Conv2D(x, const w, data_format=f)
      y = FusedBatchNorm|FusedBatchNormV3(c, const gamma, const beta, const mean, const variance,
                                          epsilon=e, is_training=false, data_format=f)
    replace: |
      scale = gamma * Rsqrt(variance + e)
      y = BiasAdd(Conv2D(x, w * scale, **c.attrs), beta - mean * scale, data_format=f)
  - id: softplus
    numerics: approximate
    tolerance: 1e-3
    match: y = Log(Exp(x) + 1)
    replace: y = Softplus(x)
    fires: {min: 1}   # a comment
    tests: [{given: "y = 1", expect: unchanged}]
    shared: allow
  - id: fuse
    once: true
    match: y = Relu(BiasAdd(MatMul(a, w, transpose_a=ta, transpose_b=tb), b))
    replace: y = _FusedMatMul(a, w, [b], fused_ops=['BiasAdd', 'Relu'], transpose_a=ta, transpose_b=tb)
)yaml",
                                  vocabulary());
  REQUIRE(set.rules.size() == 4);
  CHECK(set.packs[0].version == "1.2.0");
  CHECK(set.rules[0].conditions[1].operands[1].literal == Literal(int64_t{1048576}));
  const Rule& softplus = set.rules[2];
  CHECK(softplus.rewriter->id == "acme/serving/softplus");
  CHECK(softplus.rewriter->source == "rules.yaml:21");
  CHECK(softplus.rewriter->text ==
        "id: softplus\nnumerics: approximate\ntolerance: 1e-3\nmatch: y = Log(Exp(x) + 1)\n"
        "replace: y = Softplus(x)\nfires: {min: 1}\nshared: allow\n");
  CHECK(softplus.rewriter->tolerance == 0.001);
  CHECK(softplus.min_firings == 1);
  CHECK(!softplus.max_firings);
  CHECK(softplus.may_recompute);
  CHECK(set.rules[3].once);
}

TEST_CASE("operators bind as in Python") {
  const auto holds = [](const std::string& condition) {
    return rewritten_by(pack_with("match: y = Relu(x)\nreplace: y = Elu(x)\nwhere: " + condition),
                        "y = Relu(x)") == graph("y = Elu(x)");
  };
  CHECK(holds("1 + 2 * 3 == 7 and 8 - 2 - 1 == 5 and -2 ** 2 == -4 and 2 ** 3 ** 2 == 512"));
  CHECK(holds("not 1 == 2 and 3 not in [1, 2] or false"));
  CHECK(holds("(1 if false else 2 if true else 3) == 2 and [1, 2, 3][1:] == [2, 3] and [1, 2][-1] == 2"));
  CHECK(holds("x.dtype == 'float32' and x.dtype in [float16, float32]"));
  CHECK(!holds("true and 1 > 2"));
}

TEST_CASE("tuples, TensorFlow's names for types and counts of consumers read as they look") {
  const auto holds = [](const std::string& condition) {
    return rewritten_by(pack_with("match: y = Relu(x)\nreplace: y = Elu(x)\nwhere: " + condition),
                        "r = Relu(x); y = r + Neg(r)") == graph("r = Elu(x); y = r + Neg(r)");
  };
  CHECK(holds("y.op in ('Relu', 'Elu') and (1,) == [1] and (1) == 1"));
  CHECK(holds("x.dtype == DT_FLOAT and x.dtype != DT_INT32"));
  CHECK(holds("y.consumers == 2 and 1 < y.consumers and y.controls == 0"));
  CHECK(!holds("y.consumers == 1"));
}

TEST_CASE("set_attr takes keywords, and only attributes that the op has") {
  CHECK(rewritten_by(pack_with("match: n = LeakyRelu(_)\nreplace: set_attr(n, alpha=0.5, _mark=1)"),
                     "y = LeakyRelu(x)") == graph("y = LeakyRelu(x, alpha=0.5, _mark=1)"));
  CHECK(rule_error("n = LeakyRelu(_)", "set_attr(n, alhpa=0.5)") == Has{"did you mean 'alpha'"});
  CHECK(rule_error("n = LeakyRelu(_)", "set_attr(n, 'alhpa', 0.5)") == Has{"did you mean 'alpha'"});
}

TEST_CASE("a list of numbers matches that constant, unless the op takes a list of tensors there") {
  const std::string transpose = pack_with("match: y = Transpose(x, [0, 1])\nreplace: y = x");
  CHECK(rewritten_by(transpose, "y = Neg(Transpose(a, Const([0, 1], dtype=int64)))") == graph("y = Neg(a)"));
  CHECK(rewritten_by(transpose, "y = Neg(Transpose(a, [1, 0]))") == graph("y = Neg(Transpose(a, [1, 0]))"));
  const std::string sum = pack_with("match: y = AddN([x, 0])\nreplace: y = x");
  CHECK(rewritten_by(sum, "y = Neg(AddN([a, 0]))") == graph("y = Neg(a)"));
}

TEST_CASE("a list attribute binds its items") {
  const std::string pack = pack_with(
      "match: y = Squeeze(x, squeeze_dims=[0, rest...])\nreplace: y = Squeeze(x, squeeze_dims=rest)");
  CHECK(rewritten_by(pack, "y = Squeeze(a, squeeze_dims=[0, 2, 3])") ==
        graph("y = Squeeze(a, squeeze_dims=[2, 3])"));
}

TEST_CASE("a sub-pattern stands for each of its alternatives") {
  const std::string pack = "patterns:\n  maybe_abs(t): [Abs(t), t]\n  twice(t): u = Neg(t); Neg(u)\n" +
                           pack_with("match: y = Relu(maybe_abs(twice(Square(x))))\nreplace: y = Square(x)");
  CHECK(parse_rules(pack, vocabulary()).rules[0].alternatives.size() == 2);
  CHECK(rewritten_by(pack, "y = Relu(Abs(-(-Square(a))))") == graph("y = Square(a)"));
  CHECK(rewritten_by(pack, "y = Relu(-(-Square(a)))") == graph("y = Square(a)"));
  CHECK(rewritten_by(pack, "y = Relu(-Square(a))") == graph("y = Relu(-Square(a))"));
}

TEST_CASE("an argument that a sub-pattern uses twice is one node") {
  const std::string pack =
      "patterns:\n  square(t): t * t\n" + pack_with("match: y = square(Abs(x))\nreplace: y = Square(x)");
  CHECK(rewritten_by(pack, "m = Abs(a); y = m * m") == graph("y = Square(a)"));
  CHECK(rewritten_by(pack, "y = Abs(a) * Abs(a)") == graph("y = Abs(a) * Abs(a)"));
}

TEST_CASE("a sub-pattern names a node for its caller through a parameter") {
  const std::string pack =
      "params: {factor: 2}\npatterns:\n  scaled(m, t): m = t * factor\n" +
      pack_with("match: y = Neg(scaled(inner, x))\nwhere: inner.name == 'm'\nreplace: y = x * -factor");
  CHECK(rewritten_by(pack, "m = a * 2; y = Neg(m)") == graph("y = a * -2"));
  CHECK(rewritten_by(pack, "m = a * 3; y = Neg(m)") == graph("y = Neg(a * 3)"));
  CHECK(rewritten_by(pack, "k = a * 2; y = Neg(k)") == graph("y = Neg(a * 2)"));
}

TEST_CASE("sub-patterns are bounded") {
  const auto error = [](const std::string& patterns, const std::string& match) {
    return pack_error("patterns:\n" + patterns + pack_with("match: " + match + "\nreplace: y = x"));
  };
  CHECK(error("  p(t): Neg(p(t))\n", "y = p(x)") == Has{"'p' uses itself"});
  CHECK(error("  p(t): Neg(t)\n", "y = p(x, x)") == Has{"p(t) takes 1 argument"});
  CHECK(error("  activation(t): Relu(t)\n", "y = activaton(x)") == Has{"did you mean 'activation'?"});
  CHECK(error("  p(t): [Neg(t), Abs(t)]\n", "y = p(p(p(p(p(p(p(p(p(x)))))))))") ==
        Has{"more than 256 alternatives"});
  std::string doubling = "  p0(t): Neg(t)\n";
  for (int i = 1; i < 40; ++i) doubling += fmt::format("  p{}(t): p{}(p{}(t))\n", i, i - 1, i - 1);
  std::string lists = "  p0(t): AddN(t)\n";
  for (int i = 1; i < 40; ++i) lists += fmt::format("  p{}(t): p{}([t, t])\n", i, i - 1);
  CHECK(error(lists, "y = p39(x)") == Has{"more than 2000 parts"});
  CHECK(error(doubling, "y = p39(x)") == Has{"more than 2000 parts"});
}

TEST_CASE("a misspelt word is answered with the nearest one") {
  CHECK(rule_error("y = Identiti(x)", "y = x") ==
        "error: unknown op 'Identiti'\n --> rules.yaml:3:16\n3 |     match: y = Identiti(x)\n  |             "
        "   ^^^^^^^^ did you mean 'Identity'?\n");
  CHECK(rule_error("y = Relu(x)", "y = Rellu(x)") == Has{"did you mean 'Relu'?"});
  CHECK(rule_error("y = relu(x)", "y = x") == Has{"did you mean 'Relu'?"});
  CHECK(rule_error("y = MatMul(x, _, transposea=true)", "y = x") == Has{"did you mean 'transpose_a'?"});
  CHECK(rule_error("y = Relu(x)", "y = LeakyRelu(x, alfa=0)") == Has{"LeakyRelu has no attribute 'alfa'"});
  CHECK(rule_error("y = Relu(input)", "y = inptu") == Has{"did you mean 'input'?"});
  CHECK(rule_error("y = Relu(x)", "y = x", "numeric: exact") == Has{"did you mean 'numerics'?"});
  CHECK(rule_error("y = Relu(x)", "y = x", "numerics: roundng") == Has{"did you mean 'rounding'?"});
  CHECK(pack_error("patterns: {unused(t): Neg(Rellu(t))}\nrules: []") == Has{"did you mean 'Relu'?"});
  CHECK(condition_error("pur(y)") == Has{"did you mean 'pure'?"});
  CHECK(condition_error("x.shap == []") == Has{"did you mean 'shape'?"});
  CHECK(condition_error("x.op != 'Cnst'") == Has{"unknown op 'Cnst'"});
  CHECK(condition_error("x.op in ['Relu', 'Sigmod']") == Has{"did you mean 'Sigmoid'?"});
  CHECK(condition_error("x.dtype == 'flaot32'") == Has{"unknown type"});
  CHECK(condition_error("y.attrs.axis == 1") == Has{"Softmax has no attribute 'axis'"});
}

TEST_CASE("a rule that could never work is refused") {
  CHECK(rule_error("y = Relu(x, x)", "y = x") == Has{"Relu(features) takes 1 input, not 2"});
  CHECK(rule_error("y = Relu(x, x, ...)", "y = x") == Has{"not 2 or more"});
  CHECK(rule_error("y = Relu(x)", "y = MatMul(x)") == Has{"takes 2 inputs, not 1"});
  CHECK(rule_error("y = Relu(x)", "y = Cast(x)") == Has{"needs the attribute 'DstT'"});
  CHECK(rule_error("y = Conv2D(x, _, padding='same')", "y = x") == Has{"is one of ['SAME'"});
  CHECK(rule_error("y = Transpose(x, [0, a])", "y = x") == Has{"test c.value under 'where'"});
  CHECK(rule_error("y = Conv2D(x, _, padding=SAME)", "drop(y)") == Has{"a text needs quotes"});
  CHECK(rule_error("y = Neg(Relu(x):1)", "y = x") == Has{"Relu has 1 output"});
  CHECK(rule_error("y = Neg(x:1)", "y = x") == Has{"no node of the pattern"});
  CHECK(rule_error("y = AddN(a..., b...)", "y = AddN(a)") == Has{"only one '...'"});
  CHECK(rule_error("y = Neg(r); r = Relu(x)", "y = x") == Has{"used before this statement defines it"});
  CHECK(rule_error("r = Relu(a); y = Neg(x)", "y = x") == Has{"shares no tensor with the root"});
  CHECK(rule_error("y = LeakyRelu(x, alpha=x)", "y = x") == Has{"another kind"});
  CHECK(rule_error("y = Relu(x)", "Elu(x)") == Has{"goes nowhere"});
  CHECK(rule_error("y = Relu(x)", "y = drop(y)") == Has{"is an action"});
  CHECK(rule_error("y = Relu(x)", "y = x", "numerics: approximate") == Has{"needs a tolerance"});
  CHECK(rule_error("y = Relu(x)", "y = x", "fires: {min: 2, max: 1}") == Has{"no count of firings"});
  CHECK(condition_error("matches(y.name, '(a')") == Has{"bad regular expression"});
  CHECK(condition_error("matches(y.name)") == Has{"takes 2 arguments, not 1"});
  CHECK(condition_error("y.name == 'a #b'") == Has{"as a comment"});
  CHECK(condition_error("x.rank = 2") == Has{"write '=='"});
  CHECK(condition_error("1 < x.rank < 3") == Has{"do not chain"});
  CHECK(condition_error("pure(y) && pure(y)") == Has{"write 'and'"});
  CHECK(pack_error(pack_with("match: y = Relu(x)")) == Has{"no 'replace'"});
}

TEST_CASE("names are bound before use, and used") {
  CHECK(rule_error("y = Relu(x)", "y = z") == Has{"unbound name 'z'"});
  CHECK(rule_error("y = Add(x, b)", "y = x") == Has{"unused name 'b'"});
  CHECK(rule_error("y = Relu(x)", "z = x") == Has{"unused name 'z'"});
  CHECK(rule_error("y = Add(x, _b)", "y = x") == "no error");
  CHECK(rule_error("y = Sub(x, x)", "y = 0") == "no error");
  CHECK(rule_error("y = MatMul(a, b)", "set_device(y, '')") == "no error");
  CHECK(rule_error("[y = Relu(x), y = Elu(z)]", "y = x") == Has{"'x' is not bound by every alternative"});
  CHECK(rule_error("[y = Relu(x), a = Abs(x); y = Relu(a)]", "y = x") == "no error");
}

TEST_CASE("a custom op must be declared") {
  const std::string rule = pack_with("match: y = AcmeOp(x, mode='fast')\nreplace: y = x");
  CHECK(pack_error(rule) == Has{"unknown op 'AcmeOp'"});
  CHECK(rewritten_by("ops: [AcmeOp]\n" + rule, "y = Neg(AcmeOp(a, mode='fast'))") == graph("y = Neg(a)"));
}

TEST_CASE("a rule is shadowed only by one that takes all its matches") {
  const auto error = [](const std::string& first, const std::string& second) {
    return pack_error(fmt::format("rules:\n- {{id: a, replace: y = x, {}}}\n- {{id: b, replace: y = x, {}}}",
                                  first, second));
  };
  CHECK(error("match: y = Relu|Elu(x)", "match: y = Relu(Abs(x))") ==
        Has{"shadowed by 'pack/a' (rules.yaml:2)"});
  CHECK(error("match: y = Relu(x), where: x.rank > 1", "match: y = Relu(x), where: x.rank > 1") ==
        Has{"shadowed"});
  CHECK(error("match: y = Relu(Abs(x))", "match: y = Relu(x)") == "no error");
  CHECK(error("match: y = Relu(x), where: x.rank > 1", "match: y = Relu(x), where: x.rank > 0") ==
        "no error");
  CHECK(error("match: y = x * 1", "match: y = x * 2") == "no error");
  CHECK(error("match: y = x - x", "match: y = x - _") == "no error");
  CHECK(error("match: y = Relu(const x)", "match: y = Relu(x)") == "no error");
  CHECK(error(R"yaml(match: "y = LeakyRelu(x, alpha=1)")yaml", "match: y = LeakyRelu(x)") == "no error");
}

TEST_CASE("of the rules that shadow another, the first is named, whatever each asks for") {
  const std::vector<std::string> wider = {
      R"yaml(match: "y = Mul(x, _)", where: [x.rank > 1])yaml",
      R"yaml(match: "y = Mul(Relu|Elu(x), 2)")yaml",
      R"yaml(match: ["y = Neg(x)", "y = Mul(Relu(x), _, T=float32)"])yaml",
      R"yaml(match: "y = Mul(Relu(x), _, T=_t)", where: [x.size > 4])yaml",
  };
  const std::string narrow =
      R"yaml(match: "y = Mul(Relu(x), 2, T=float32)", where: [x.size > 4, y.rank > 0])yaml";
  for (size_t first = 1; first < wider.size(); ++first) {
    std::string pack = "rules:\n";
    for (const size_t i : {size_t{0}, first, first % 3 + 1})
      pack += fmt::format("- {{id: r{}, replace: y = x, {}}}\n", i, wider[i]);
    pack += fmt::format("- {{id: narrow, replace: y = x, {}}}", narrow);
    CHECK(pack_error(pack) == Has{fmt::format("shadowed by 'pack/r{}' (rules.yaml:3)", first)});
  }
}

TEST_CASE("all errors are reported at once, in the order of the file") {
  const std::string text = pack_error(
      "rules:\n- id: a\n  match: y = Rellu(x, T=1) + Sigmod(x)\n  replace: y = z\n- id: a\n  mach: y = "
      "Relu(x)\n");
  size_t last = 0;
  for (const char* part :
       {"'Rellu'", "'Sigmod'", "unbound name 'z'", "no 'match'", "duplicate id 'a'", "unknown key 'mach'"}) {
    CAPTURE(part);
    last = text.find(part, last);
    CHECK(last != std::string::npos);
  }
}

TEST_CASE("a search is a pattern with conditions") {
  CHECK(parse_search("Relu(MatMul(a, w))", {"a.rank == 2"}, vocabulary()).conditions.size() == 1);
  CHECK(error_of([] { parse_search("Rellu(x)", {}, vocabulary()); }) == Has{"pattern:1:1"});
  CHECK(error_of([] { parse_search("Relu(x)", {"z.rank"}, vocabulary()); }) == Has{"where:1:1"});
}

}  // namespace
}  // namespace graft::testing
