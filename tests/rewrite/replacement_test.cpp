#include "tests/rewrite/rewriting.h"
#include "tests/support/functions.h"

namespace graft::testing {
namespace {

TEST_CASE("an Identity of a second output keeps the port") {
  CHECK(rewritten("s = Split(0, x, num_split=2); y = Neg(Identity(s:1))") ==
        graph("s = Split(0, x, num_split=2); y = Neg(s:1)"));
}

TEST_CASE("the new node inherits the name and the device") {
  const Rewritten result = rewritten("l = Log(Exp(x) + 1.0, device='/cpu:1'); y = Neg(l)",
                                     "match: y = Log(Exp(x) + 1)\nreplace: y = Softplus(x)");
  CHECK(result == graph("y = Neg(Softplus(x, device='/cpu:1'))"));
  CHECK(result.node("l").is("Softplus"));
  const Firing& firing = result.journal.firings().at(0);
  CHECK(firing.changed == std::vector<std::string>{"l"});
  CHECK(firing.removed.size() == 3);
  CHECK(firing.added.empty());
}

TEST_CASE("parts with constant inputs are evaluated, and a bare number takes its neighbour's type") {
  CHECK(rewritten("x = Placeholder(dtype=float64); y = x / 4.0",
                  "match: y = x / const c\nreplace: y = x * (1 / c)") ==
        graph("x = Placeholder(dtype=float64); y = x * 0.25"));
}

TEST_CASE("a rule may replace several outputs") {
  CHECK(rewritten("y = Neg(x) - Abs(x)", "match: a = Neg(x); b = Abs(x)\nreplace: a = Sin(x); b = Cos(x)") ==
        graph("y = Sin(x) - Cos(x)"));
  CHECK(rewritten("s = Unpack(Pack(p, q), num=2); y = s:1 - s:0",
                  "match: s = Unpack(Pack(a, b))\nreplace: s:0 = a; s:1 = b") == graph("y = q - p"));
}

TEST_CASE("a constant with several outputs folds port by port") {
  CHECK(rewritten("s = Split(0, [1.0, 2.0], num_split=2); y = x * s:1 + s:0") ==
        graph("y = x * [2.0] + [1.0]"));
}

TEST_CASE("assigning to a constant changes it only where the pattern names it") {
  CHECK(rewritten("c = Const(value=3.0); y = Pow(x * c, c) + Sub(z, c)",
                  "numerics: changes\nonce: true\nmatch: Pow(_ * const a, const b)\nwhere: b == 3\nreplace: "
                  "a = a * 2") == graph("y = Pow(x * 6.0, 3.0) + Sub(z, 3.0)"));
}

TEST_CASE("a node can be wrapped, or have another inserted after it") {
  const Rewritten wrapped =
      rewritten("e = Exp(x); y = Neg(e)", "once: true\nmatch: n = Exp(_)\nreplace: n = Abs(n)");
  CHECK(wrapped == graph("y = Neg(Abs(Exp(x)))"));
  CHECK(wrapped.node("e").is("Abs"));
  const Rewritten inserted =
      rewritten("e = Exp(x); y = Neg(e)", "once: true\nmatch: n = Exp(_)\nreplace: insert_after(n, Abs(n))");
  CHECK(inserted == graph("y = Neg(Abs(Exp(x)))"));
  CHECK(inserted.node("e").is("Exp"));
}

TEST_CASE("attributes are copied, but none that matters is lost on the way") {
  const char* rule = "match: y = MatMul(a, b)\nreplace: y = BatchMatMulV2(a, b, **y.attrs)";
  CHECK(rewritten("y = MatMul(p, q, transpose_a=false)", rule) == graph("y = BatchMatMulV2(p, q)"));
  CHECK(rewritten("y = MatMul(p, q, transpose_a=true)", rule).refusals() == "invalid-node");
}

TEST_CASE("actions edit a node in place, and do not count when nothing changes") {
  const Rewritten result =
      rewritten("l = LeakyRelu(x); y = Neg(l)",
                "numerics: changes\nmatch: n = LeakyRelu(_)\n"
                "replace: set_attr(n, 'alpha', 0.5); set_device(n, '/cpu:0'); rename(n, 'leak')");
  CHECK(result == graph("y = Neg(LeakyRelu(x, alpha=0.5, device='/cpu:0'))"));
  CHECK(result.node("leak").is("LeakyRelu"));
  CHECK(result.journal.firing_count() == 1);
}

TEST_CASE("rules apply in function bodies") {
  Model model = model_of("y = PartitionedCall([x], f='body', Tout=[float32])");
  add_function(model, "body", "r = Neg(Identity(Identity(a)))");
  const Rewritten result = rewritten(std::move(model), built_in("default"));
  CHECK(result.model.functions.at("body").node_count() == 1);
  CHECK(result.journal.firings().at(0).function == "body");
}

TEST_CASE("an If on a constant becomes its branch") {
  Model model = model_of("y = Abs(If(false, [x], then_branch='yes', else_branch='no', Tout=[float32]))");
  add_function(model, "yes", "r = Exp(a)");
  add_function(model, "no", "r = Neg(a)");
  CHECK(rewritten(std::move(model), built_in("inference")) == graph("y = Abs(Neg(x))"));
}

TEST_CASE("a Switch on a constant takes its dead side with it") {
  CHECK(rewritten(
            model_of(
                "s = Switch(x, false); m = Merge(Neg(s:0), Exp(s:1)); y = m * Cast(m:1 + 2, DstT=float32)"),
            built_in("inference")) == graph("y = x * -2.0"));
  CHECK(rewritten(model_of("s = Switch(x, false); y = Exp(s:1)"), built_in("conditions")).refusals() ==
        "pinned");
}

TEST_CASE("new nodes can record what they stand for") {
  Model model = model_of("e = Exp(x); l = Log(e); y = Neg(l)");
  Journal journal;
  apply_until_stable(model, one_rule("match: y = Log(Exp(x))\nreplace: y = Abs(x)"), journal,
                     {.record_origins = true});
  CHECK(model.graph.node(model.graph.node_named("l")).extras->original_node_names ==
        std::vector<std::string>{"l", "e"});
}

TEST_CASE("replacing an output that nothing reads is no firing") {
  const Rewritten result =
      rewritten("s = Split(0, x, num_split=2); y = s:0 - s:1", "match: s = Split(_, _)\nreplace: s:1 = 0");
  CHECK(result.stop.reason == Stop::Reason::stable);
  CHECK(result.journal.firing_count() == 1);
}

TEST_CASE("renaming several nodes to one name settles") {
  const Rewritten result = rewritten("y = Exp(p) - Exp(q)", "match: n = Exp(_)\nreplace: rename(n, 'grown')");
  CHECK(result.stop.reason == Stop::Reason::stable);
  CHECK(result.journal.firing_count() == 2);
}

TEST_CASE("an inner node that only the root reads is no result of the firing") {
  const Rewritten result =
      rewritten("y = Abs(Neg(x * 2.0))", "match: m = x * const w; y = Neg(m)\nreplace: m = x * -w; y = m");
  CHECK(result == graph("y = Abs(x * -2.0)"));
  CHECK(result.journal.firings().at(0).evidence->before.results.size() == 1);
}

}  // namespace
}  // namespace graft::testing
