#include "engine/rewrite/firing/annotations.h"
#include "tests/rewrite/rewriting.h"

namespace graft::testing {
namespace {

constexpr const char* bypass_identity = "match: n = Identity(x)\nreplace: n = x";
constexpr const char* to_softplus = "match: y = Log(Exp(x) + 1)\nreplace: y = Softplus(x)";
constexpr const char* fold_shape = "match: n = Shape(_)\nreplace: n = known(n)";

void check_refused(const std::string& text, std::string_view rule, const std::string& reason) {
  const Rewritten result = rewritten(text, rule);
  CHECK(result == graph(text));
  CHECK(result.refusals() == reason);
}

TEST_CASE("an output's producer takes over its name, unless it has one to keep") {
  CHECK(rewritten("e = Exp(x); y = Identity(e)").node("y").is("Exp"));
  check_refused("y = Identity(x)", bypass_identity, "pinned");
  const std::string twice = "e = Exp(x); y = Identity(e); z = Identity(e)";
  CHECK(rewritten(model_of(twice, {"y", "z"}), built_in("default")) ==
        graph("y = Exp(x); z = Identity(y)", {"y", "z"}));
}

TEST_CASE("an output that is replaced by an input becomes an Identity of it") {
  CHECK(rewritten("y = Neg(Neg(x))", "match: y = Neg(Neg(x))\nreplace: y = x") == graph("y = Identity(x)"));
}

TEST_CASE("two outputs that are the same constant settle") {
  const Rewritten result = rewritten(model_of("y = Neg(1.0); z = Neg(1.0)", {"y", "z"}), built_in("default"));
  CHECK(result.stop.reason == Stop::Reason::stable);
  CHECK(result.node("y").is("Const"));
  CHECK(result.node("z").is("Const"));
}

TEST_CASE("a kept node may be fed, so nothing is assumed of it") {
  Model model = model_of("c = Const(value=2.0); i = Identity(x); y = i * Neg(c)");
  model.boundary.kept = {"c", "i"};
  CHECK(rewritten(model, built_in("default")).journal.firing_count() == 0);
}

TEST_CASE("a kept node does not stand in for its equal") {
  Model model = model_of("below = Less(a, b); y = Pack([below, Greater(b, a)])");
  model.boundary.kept = {"below"};
  const RuleSet rules = one_rule("match: below = Less(a, b); above = Greater(b, a)\nreplace: above = below");
  CHECK(rewritten(model, rules).refusals() == "pinned");
}

TEST_CASE("control edges pass to the replacement") {
  CHECK(rewritten("a = Abs(z); l = Log(Exp(x, ^a) + 1.0); y = Neg(z, ^l)", to_softplus) ==
        graph("a = Abs(z); l = Softplus(x, ^a); y = Neg(z, ^l)"));
  CHECK(rewritten("a = Abs(z); i = Identity(x, ^a); y = Neg(i) + Exp(z, ^i)", bypass_identity) ==
        graph("a = Abs(z); y = Neg(x, ^a) + Exp(z, ^a, ^x)"));
}

TEST_CASE("a folded constant stays in its branch") {
  const std::string branch = "s = Switch(x, p); t = Identity(s:1); ";
  CHECK(rewritten(branch + "y = Merge(Neg(Const(^t, value=2.0)), s:0)") ==
        graph(branch + "y = Merge(Const(^t, value=-2.0), s:0)"));
}

TEST_CASE("a replacement that no longer reads its branch is tied to it") {
  const std::string branch = "x = Placeholder(dtype=int32, shape=[1]); s = Switch(x, p); ";
  CHECK(rewritten(branch + "y = Merge(Shape(s:1), s:0)", fold_shape) ==
        graph(branch + "t = Identity(s:1); y = Merge(Const(^t, value=[1], dtype=int32), s:0)"));
}

TEST_CASE("a replacement that no longer reads a side effect still waits for it") {
  const std::string check = "x = Placeholder(dtype=float32, shape=[3]); c = CheckNumerics(x, message='x'); ";
  CHECK(rewritten(check + "y = Shape(c)", fold_shape) ==
        graph(check + "y = Const(^c, value=[3], dtype=int32)"));
}

TEST_CASE("an Identity that anchors a branch stays") {
  check_refused("s = Switch(x, p); t = Identity(s:1); y = Merge(Const(^t, value=1.0), s:0)", bypass_identity,
                "control-flow");
  check_refused("s = Switch(z, p); t = Neg(s:1); y = Merge(Identity(x, ^t), s:0)", bypass_identity,
                "control-flow");
}

TEST_CASE("nothing leaves a branch or a loop frame") {
  check_refused("s = Switch(x, p); y = Neg(s:1)",
                "match: s = Switch(x, _); n = Neg(s:1)\nreplace: n = Neg(x)", "control-flow");
  check_refused("y = Exit(Neg(Enter(x, frame_name='f')))", "match: n = Neg(Enter(x))\nreplace: n = Neg(x)",
                "control-flow");
}

TEST_CASE("a new constant in a loop is put into its frame") {
  const std::string frame = "e = Enter(x, frame_name='f'); ";
  CHECK(rewritten(frame + "y = Exit(Neg(e))", "match: n = Neg(x)\nreplace: n = x * -1") ==
        graph(frame + "y = Exit(e * Const(^e, value=-1.0))"));
}

TEST_CASE("drop keeps a read before the write that follows it") {
  const std::string text =
      "v = VarHandleOp(dtype=float32, shape=[], shared_name='v'); r = ReadVariableOp(v, dtype=float32); "
      "n = NoOp(^r); w = AssignVariableOp(v, x, ^n); y = Neg(r, ^w)";
  check_refused(text, "match: n = NoOp()\nreplace: drop(n)", "side-effect");
}

TEST_CASE("no cycle appears") {
  check_refused("y = Abs(Exp(Neg(x)))", "match: n = Neg(_); e = Exp(n); Abs(e)\nreplace: n = Sin(e)",
                "cycle");
}

TEST_CASE("only a rule that names a stateful or unknown op may remove it") {
  check_refused("y = Neg(Custom(x))", "match: n = _(x); Neg(n)\nreplace: n = x", "stateful");
  CHECK(rewritten("y = Custom(1.0) + Custom(1.0)").model.graph.size() == 4);
  CHECK(rewritten("y = Neg(CheckNumerics(x, message=''))", "match: n = CheckNumerics(x)\nreplace: n = x") ==
        graph("y = Neg(x)"));
}

TEST_CASE("the read of a reference variable is not moved to its consumers") {
  check_refused("v = VariableV2(dtype=float32, shape=[]); y = Neg(Identity(v))", bypass_identity,
                "side-effect");
}

TEST_CASE("a shared inner node is computed twice only on request") {
  const std::string text = "e = Exp(x); y = Log(e + 1.0) * e";
  check_refused(text, to_softplus, "shared");
  CHECK(rewritten(text, std::string(to_softplus) + "\nshared: allow") == graph("y = Softplus(x) * Exp(x)"));
  CHECK(rewritten("n = Neg(x); y = Neg(n) * n", "match: y = Neg(Neg(x))\nreplace: y = x") ==
        graph("y = x * Neg(x)"));
}

TEST_CASE("a node that is read deeper down counts as shared too") {
  check_refused("a = Exp(x) + 1.0; y = Log(a) * a", to_softplus, "shared");
}

TEST_CASE("a replacement keeps the type and the shape") {
  check_refused("y = Cast(x, DstT=int32)", "match: y = Cast(x)\nreplace: y = x", "dtype");
  const std::string sum = "x = Placeholder(dtype=float32, shape=[2]); y = Neg(Sum(x, 0))";
  check_refused(sum, "match: s = Sum(x, _)\nreplace: s = x", "shape");
  CHECK(rewritten(sum, "numerics: changes\nmatch: s = Sum(x, _)\nreplace: s = x") ==
        graph("x = Placeholder(dtype=float32, shape=[2]); y = Neg(x)"));
  check_refused("y = Neg(Cast(x, DstT=int32))", "numerics: changes\nmatch: y = Cast(x)\nreplace: y = x",
                "dtype");
}

TEST_CASE("a constant that may broadcast is not taken for a number") {
  check_refused("y = Neg(x * [1.0, 1.0])", "match: y = x * 1\nreplace: y = x", "shape");
}

TEST_CASE("colocation follows a renamed node and forgets a removed one") {
  const Rewritten result =
      rewritten("e = Exp(x); i = Identity(x); n = Neg(i, _class=['loc:@i', 'loc:@e']); y = Identity(e, ^n)",
                "match: n = Exp(_)\nreplace: rename(n, 'grown')");
  CHECK(colocation_names(result.node("n")) == std::vector<std::string>{"i", "grown"});
  CHECK(colocation_names(rewritten("i = Identity(x); y = Neg(i, _class=['loc:@i'])").node("y")).empty());
}

TEST_CASE("a tiny constant that declares a huge shape is not expanded") {
  Model model = model_of("c = Const(value=1.0); y = x * Sum(c, [0, 1])");
  model.graph.set_attr(model.graph.node_named("c"), "value",
                       Constant::padded({1 << 20, 1 << 20}, Tensor::of<float>({1}, {1})));
  CHECK(rewritten(model, built_in("inference")).journal.firing_count() == 0);
}

TEST_CASE("an edit is refused wherever its result would leak") {
  const char* through_relu =
      "match: m = _ * const w; r = Relu(m); y = r * const s\nreplace: w = w * s; y = r";
  CHECK(rewritten("y = Neg(Relu(x * 2.0) * 3.0)", through_relu) == graph("y = Neg(Relu(x * 6.0))"));
  check_refused("r = Relu(x * 2.0); y = r * 3.0 - r", through_relu, "shared");
  check_refused("m = Sub(x, 2.0); y = Pow(m + 3.0, m)",
                "match: m = Sub(_, const w); y = Pow(m + const s, z)\nreplace: w = w - s; y = Pow(m, z)",
                "shared");
}

TEST_CASE("an edited constant in a branch does not keep the old one alive") {
  const std::string branch = "s = Switch(x, p); t = Identity(s:1); ";
  CHECK(rewritten(branch + "y = Merge(Neg(t * Const(^t, value=2.0)), s:0)",
                  "match: m = _ * const w; y = Neg(m)\nreplace: w = -w; y = m") ==
        graph(branch + "y = Merge(t * Const(^t, value=-2.0), s:0)"));
}

TEST_CASE("a shared random draw is not drawn again") {
  check_refused("r = RandomUniform([2], dtype=float32); y = Abs(r) - r",
                "match: y = Abs(RandomUniform(size))\nreplace: y = RandomUniform(size, dtype=float32)",
                "shared");
}

TEST_CASE("a control edge does not stand in for an Enter that others still read") {
  const std::string text = "e = Enter(x, frame_name='f'); y = Exit(Neg(e) * e)";
  check_refused(text, "match: n = Neg(Enter(x))\nreplace: n = x", "control-flow");
  check_refused("e = Enter(1.0, frame_name='f'); y = Exit(Neg(e) * e)",
                "match: n = Neg(Enter(x))\nreplace: n = Neg(x, _no_fold=true)", "control-flow");
}

TEST_CASE("nothing comes between an Enter and its Merge") {
  check_refused(
      "m = Merge(Enter(x, frame_name='f'), next); s = Switch(m, LoopCond(Less(m, m))); "
      "next = NextIteration(Neg(s:1)); y = Exit(s:0)",
      "once: true\nmatch: n = Enter|NextIteration|LoopCond(_)\nreplace: insert_after(n, Identity(n))",
      "control-flow");
}

TEST_CASE("a node can be inserted after an Enter, and after either side of a Switch") {
  const std::string frame = "e = Enter(x, frame_name='f'); ";
  CHECK(
      rewritten(frame + "y = Exit(e)", "once: true\nmatch: n = Enter(_)\nreplace: insert_after(n, n * 1)") ==
      graph(frame + "y = Exit(e * Const(^e, value=1.0))"));
  CHECK(rewritten("s = Switch(x, p); y = Neg(s:1)",
                  "once: true\nmatch: s = Switch(_, _)\n"
                  "replace: insert_after(s:1, CheckNumerics(s:1, message=''))") ==
        graph("s = Switch(x, p); y = Neg(CheckNumerics(s:1, message=''))"));
}

TEST_CASE("one side of a Switch does not replace the other") {
  check_refused("s = Switch(x, p); y = Neg(s:0)", "match: s = Switch(_, _)\nreplace: s:0 = s:1",
                "control-flow");
}

TEST_CASE("a copy of a reference variable stays before the write that follows it") {
  check_refused(
      "v = VariableV2(dtype=float32, shape=[]); old = Identity(v) * 1.0; w = Assign(v, x, ^old); "
      "y = Neg(old, ^w)",
      "match: y = x * 1\nreplace: y = x", "side-effect");
}

TEST_CASE("many side effects above a match do not keep a rule from firing") {
  std::string checks;
  std::string controls;
  for (int i = 0; i < 40; ++i) {
    checks += fmt::format("c{} = CheckNumerics(z, message=''); ", i);
    controls += fmt::format(", ^c{}", i);
  }
  CHECK(rewritten(checks + "y = Log(Exp(x" + controls + ") + 1.0)", to_softplus) ==
        graph(checks + "y = Softplus(x" + controls + ")"));
}

TEST_CASE("a new node must fit its inputs") {
  check_refused("x = Placeholder(dtype=float32, shape=[2, 3, 3]); y = BatchMatMulV2(x, x)",
                "match: y = BatchMatMulV2(a, b)\nreplace: y = MatMul(a, b)", "shape");
  check_refused("c = Const(value=1.5); y = Neg(c)",
                "match: c = Const(dtype=float32)\nreplace: set_attr(c, 'value', Cast(c, DstT=float64))",
                "dtype");
  check_refused("n = NoOp(); y = Neg(x, ^n)", "match: n = NoOp()\nreplace: insert_after(n, n * 1.0)",
                "invalid-node");
}

TEST_CASE("a rule cannot go on with a node that it has removed") {
  for (const std::string replacement : {"drop(n); drop(n)", "drop(n); n = NoOp()", "bypass(n); drop(n)"}) {
    check_refused("n = NoOp(); y = Neg(x, ^n)", "match: n = NoOp()\nreplace: " + replacement, "invalid-node");
  }
}

TEST_CASE("widening an input's shape drops the annotations that rested on it") {
  const Rewritten result =
      rewritten("x = Placeholder(dtype=float32, shape=[1, 2]); y = Neg(x, _output_shapes=[shape([1, 2])])",
                "match: n = Placeholder()\nreplace: set_attr(n, 'shape', [-1, 2])");
  CHECK(result.journal.firing_count() == 1);
  CHECK(result.node("y").attrs.find("_output_shapes") == nullptr);
}

}  // namespace
}  // namespace graft::testing
