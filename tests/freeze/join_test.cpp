#include "engine/freeze/join.h"

#include "tests/freeze/checked_freeze.h"

namespace graft::testing {
namespace {

using InputMap = std::vector<std::pair<std::string, std::string>>;

Model joined(Model into, const Model& other, const InputMap& input_map) {
  const Model before = into;
  Journal journal;
  import_model(into, other, "p", input_map, journal);
  check_accounts_for(journal, before, into);
  return into;
}

/// Multiplies by a variable, in a function that stays one.
Model scaling_by(float factor, const std::string& op) {
  Model model = model_of(
      "v = VarHandleOp(dtype=float32, shape=[1], shared_name='v'); y = StatefulPartitionedCall([x, v], "
      "Tout=[float32], f='f')");
  define(model, "f",
         "a = Placeholder(dtype=float32); h = Placeholder(dtype=resource); r = " + op +
             "(a, ReadVariableOp(h, dtype=float32))",
         {"r"});
  model.functions.at("f").attrs.set("_noinline", true);
  store(model, "v", floats({factor}));
  return model;
}

TEST_CASE("an imported graph may read the model, or feed it") {
  const Model model = model_of("y = Neg(x)");
  const Model other = model_of("out = Abs(t)");
  CHECK(graph(checked_freeze(joined(model, other, {{"t", "y"}})).model) == graph("`p/out` = Abs(Neg(x))"));
  CHECK(graph(checked_freeze(joined(model, other, {{"x", "p/out"}})).model) == graph("y = Neg(Abs(`p/t`))"));
}

TEST_CASE("joined models share no variable or function by accident") {
  const Frozen frozen = checked_freeze(joined(scaling_by(2, "Mul"), scaling_by(10, "AddV2"), {{"x", "y"}}));
  CHECK(result_of(frozen, {{"x", floats({3})}}) == std::vector<double>{16});
}

TEST_CASE("the signature gains what stays open and loses what is mapped") {
  Model model = model_of("out = Neg(raw)");
  sign(model, "serving_default", {{"image", "raw:0"}}, {{"logits", "out:0"}});
  const Model other = model_of("out = Abs(t)");
  CHECK(checked_freeze(joined(model, other, {{"t", "logits"}})).model.boundary.outputs ==
        Names{"logits", "p/out"});
  const Boundary fed = checked_freeze(joined(model, other, {{"image", "p/out"}})).model.boundary;
  CHECK(fed.inputs == Names{"p/t"});
  CHECK(fed.outputs == Names{"logits"});
}

TEST_CASE("a join that cannot work is refused, and leaves the model as it was") {
  Model model = model_of("x = Placeholder(dtype=float32, shape=[2]); y = Neg(x)");
  const auto error = [&](const std::string& other, const InputMap& input_map) {
    Journal journal;
    return error_of([&] { import_model(model, model_of(other), "p", input_map, journal); });
  };
  CHECK(error("t = Placeholder(dtype=int32); out = Abs(t)", {{"t", "y"}}) ==
        Has{"cannot map 'p/t', which is int32"});
  CHECK(error("t = Placeholder(dtype=float32, shape=[3, 1]); out = Abs(t)", {{"t", "y"}}) ==
        Has{"which is float32[2]"});
  CHECK(error("out = Abs(t)", {{"t", "y"}, {"x", "p/out"}}) == Has{"cycle"});
  CHECK(error("out = Abs(t)", {{"t", "yy"}}) == Has{"no node is named 'yy'"});
  CHECK(model.graph.size() == 2);
  CHECK(error("out = Abs(t)", {}) == "no error");
  CHECK(error("out = Abs(t)", {}) == Has{"that name is taken"});
}

}  // namespace
}  // namespace graft::testing
