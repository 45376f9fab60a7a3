#include "engine/rewrite/explain.h"

#include "tests/rewrite/rewriting.h"

namespace graft::testing {
namespace {

std::string explained(std::string text, const std::string& node) {
  const RuleSet rules = one_rule(
      "match: y = Relu(MatMul(a, const w, transpose_a=false))\n"
      "where: a.rank == 2 and w.shape[1] > 1\n"
      "replace: y = Elu(MatMul(a, w))");
  return explanation_text(explain(
      model_of("x = Placeholder(dtype=float32, shape=[1, 1]); " + std::move(text)), rules, "rule", node));
}

TEST_CASE("explain names what stopped the pattern") {
  CHECK(explained("m = Neg(x); y = Relu(m)", "y") == Has{"'m' is Neg, not MatMul"});
  CHECK(explained("m = MatMul(x, [[1.0]], transpose_a=true); y = Relu(m)", "y") ==
        Has{"attribute 'transpose_a' of 'm' is true"});
  CHECK(explained("n = Neg(x); y = Relu(MatMul(x, n))", "y") == Has{"'n' is Neg, not a constant"});
}

TEST_CASE("explain shows a failed condition with its values") {
  const std::string text = explained("y = Relu(MatMul(x, [[1.0]]))", "y");
  CHECK(text == Has{"the condition `w.shape[1] > 1` is false"});
  CHECK(text == Has{"w.shape[1]  =  1"});
}

TEST_CASE("explain names the outside consumer") {
  CHECK(explained("m = MatMul(x, [[1.0, 2.0]]); r = Relu(m); y = r + m", "r") ==
        Has{"refused (shared): 'y' also reads 'm', so 'm' would be computed twice"});
}

TEST_CASE("explain shows a firing") {
  const std::string text = explained("y = Relu(MatMul(x, [[1.0, 2.0]]))", "y");
  CHECK(text == Has{"test/rule fired at 'y'"});
  CHECK(text == Has{"y = Elu("});
}

TEST_CASE("explain says when another rule came first, and suggests names") {
  const Model model = model_of("input_control_node = NoOp(^x); y = Neg(x, ^input_control_node)");
  CHECK(explain(model, built_in("default"), "drop-noop", "input_control_node").cause ==
        "it would have, but cleanup/strip-call-control-nodes came first");
  CHECK(error_of([&] { explain(model, built_in("default"), "drop-nop", "y"); }) ==
        Has{"did you mean 'drop-noop'?"});
  CHECK(error_of([&] { explain(model, built_in("default"), "drop-noop", "input_control_nod"); }) ==
        Has{"'input_control_node'"});
}

}  // namespace
}  // namespace graft::testing
