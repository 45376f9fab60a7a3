#include "tests/rewrite/rewriting.h"
#include "tests/support/functions.h"

namespace graft::testing {
namespace {

constexpr const char* to_add = "match: y = AddV2(a, b)\nreplace: y = Add(a, b)";

/// `n` is an If whose branches write `v`, and `old` a read of it.
Rewritten with_writing_branch(const std::string& statements) {
  Model model = model_of(
      "v = VarHandleOp(dtype=float32, shape=[]); p = Placeholder(dtype=bool, shape=[])\n"
      "old = ReadVariableOp(v, dtype=float32)\n" +
      statements);
  add_function(
      model, "bump",
      "a = Placeholder(dtype=resource); b = Placeholder(dtype=float32); w = AssignAddVariableOp(a, 1.0)",
      {"b", "^w"});
  return rewritten(std::move(model), built_in("default"));
}

bool has_control(const Rewritten& result, const char* from, const char* to) {
  const Graph& graph = result.model.graph;
  return graph.has_control(graph.node_named(from), graph.node_named(to));
}

TEST_CASE("a data edge into or out of an If does not stand in for a control edge") {
  const Rewritten result = with_writing_branch(
      "n = If(p, [v, Identity(old)], ^old, Tout=[float32], then_branch='bump', else_branch='bump')\n"
      "y = Neg(Identity(n), ^n)");
  CHECK(has_control(result, "old", "n"));
  CHECK(has_control(result, "n", "y"));
}

TEST_CASE("a control edge from an If does not stand in for one of its outputs") {
  const Rewritten result = with_writing_branch(
      "n = If(p, [v, old], Tout=[float32], then_branch='bump', else_branch='bump')\n"
      "given = Identity(n); y = AssignVariableOp(v, 0.0, ^given)");
  CHECK(has_control(result, "given", "y"));
}

TEST_CASE("the buffer that an op writes into is neither merged nor folded") {
  const std::string text =
      "x = Placeholder(dtype=float32, shape=[1]); i = Const(value=[0])\n"
      "y = InplaceAdd(Exp(x), i, x) - InplaceAdd(Exp(x), i, x) * InplaceAdd(Neg([1.0]), i, x)";
  CHECK(rewritten(text) == graph(text));
}

TEST_CASE("a new node needs a kernel for its types") {
  const auto cast_to = [](const std::string& type) {
    return rewritten("x = Placeholder(dtype=bool); y = Cast(Cast(x, DstT=float32), DstT=" + type + ")",
                     "match: y = Cast(Cast(x), DstT=last)\nreplace: y = Cast(x, DstT=last)");
  };
  CHECK(cast_to("float8_e5m2").refusals() == "no-kernel");
  CHECK(cast_to("float16").journal.firing_count() == 1);
}

TEST_CASE("a new node joins its cluster, and no match reaches out of one") {
  CHECK(rewritten("y = AddV2(x, x, _xla_compile_id='c')", to_add) ==
        graph("y = Add(x, x, _xla_compile_id='c')"));
  CHECK(
      rewritten("y = Neg(Neg(x), _tpu_replicate='c')", "match: y = Neg(Neg(x))\nreplace: y = x").refusals() ==
      "cluster");
}

}  // namespace
}  // namespace graft::testing
