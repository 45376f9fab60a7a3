#include "engine/audit/diff.h"

#include "tests/support/notation.h"
#include "tests/support/testing.h"

namespace graft::testing {
namespace {

std::string diff_of(const std::string& before, const std::string& after, const DiffOptions& options = {}) {
  const ModelDiff diff = diff_models(model_of(before), model_of(after), options);
  return diff.empty() ? "same" : diff_text(diff);
}

Model model_with_function(std::string_view op) {
  Function function = Function::named("f");
  const NodeId x = function.add_argument("x", DType::float32);
  const NodeId y = function.body.add(make_node("y", op, {{"T", DType::float32}}), {Port{x}});
  function.add_result("out", DType::float32, {y});
  Model model;
  model.functions.emplace("f", std::move(function));
  return model;
}

Model model_with_saved_value(float last) {
  std::vector<float> values(100);
  values.back() = last;
  Model model;
  model.variables["w"] = {"w", [values] { return Tensor::of<float>({100}, values); }};
  return model;
}

}  // namespace

TEST_CASE("a diff lists removed, added and changed nodes in rule notation") {
  CHECK(diff_of("i = Identity(x); y = Relu(i)", "n = Neg(x); y = Relu(n)") ==
        "@@ graph\n- i = Identity(x)\n+ n = Neg(x)\n- y = Relu(i)\n+ y = Relu(n)  # inputs\n\n"
        "1 removed, 1 added, 1 changed\n");
}

TEST_CASE("a diff is blind to the order of nodes and control inputs, and to spelled-out defaults") {
  CHECK(diff_of("a = Neg(x); b = Abs(x); y = MatMul(a, b, ^a, ^b)",
                "b = Abs(x); a = Neg(x); y = MatMul(a, b, ^b, ^a, transpose_a=false)") == "same");
}

TEST_CASE("a diff does not call the same what it was told to ignore") {
  const DiffOptions options{.ignored_attrs = {"value"}};
  const ModelDiff diff =
      diff_models(model_of("w = Const(value=2.0)"), model_of("w = Const(value=5.0)"), options);
  CHECK(diff_text(diff, options) == "The models are the same, apart from the ignored attributes (value).\n");
  CHECK(diff_json(diff, options) == Has{"\"ignored_attrs\": [\n    \"value\""});
}

TEST_CASE("a diff sees each aspect of a node") {
  CHECK(diff_of("y = Neg(x)", "y = Abs(x)") == Has{"# op\n"});
  CHECK(diff_of("y = Sub(a, b)", "y = Sub(b, a)") == Has{"# inputs\n"});
  CHECK(diff_of("s = Unpack(x, num=2); y = Neg(s)", "s = Unpack(x, num=2); y = Neg(s:1)") ==
        Has{"# inputs\n"});
  CHECK(diff_of("y = Neg(x)", "y = Neg(x, ^x)") == Has{"# control inputs\n"});
  CHECK(diff_of("y = Neg(x)", "y = Neg(x, device='/cpu:0')") == Has{"# device\n"});
  CHECK(diff_of("y = MatMul(x, x)", "y = MatMul(x, x, transpose_b=true)") == Has{"# transpose_b\n"});
  CHECK(diff_of("y = MatMul(x, x)", "y = MatMul(x, x, transpose_b=true)", {{"transpose_b"}}) == "same");
}

TEST_CASE("a diff sees a value beyond those that it prints") {
  CHECK(diff_of("c = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]", "c = [0, 1, 2, 3, 4, 5, 6, 7, 8, 10]") ==
        Has{"# value\n"});
  CHECK(diff_models(model_with_saved_value(1), model_with_saved_value(1)).empty());
  CHECK(diff_text(diff_models(model_with_saved_value(1), model_with_saved_value(2))) ==
        Has{"+ variable w: float32[100]"});
}

TEST_CASE("a diff looks into functions") {
  CHECK(diff_models(model_with_function("Neg"), model_with_function("Neg")).empty());
  CHECK(diff_text(diff_models(model_with_function("Neg"), model_with_function("Abs"))) ==
        Has{"@@ function f\n- y = Neg(x)\n+ y = Abs(x)"});
  CHECK(diff_text(diff_models(model_with_function("Neg"), Model())) == Has{"- interface: (x) -> (out)"});
}

}  // namespace graft::testing
