#include "engine/analysis/shapes.h"

#include "engine/tensor/convert.h"
#include "tests/support/functions.h"
#include "tests/support/notation.h"
#include "tests/support/testing.h"

namespace graft::testing {
namespace {

std::string inferred(const Model& model, const std::string& tensor = "y",
                     const Function* function = nullptr) {
  ShapeInference inference(model, function);
  const TensorFacts& facts =
      inference.facts((function != nullptr ? function->body : model.graph).tensor_named(tensor));
  return describe_type(facts.dtype, facts.shape) +
         (facts.value.valid() ? " = " + format_values(facts.value, 8) : "");
}

std::string inferred(const std::string& text) { return inferred(model_of(text)); }

const std::string batch_input = "x = Placeholder(dtype=float32, shape=[?, 4, 6])\n";

TEST_CASE("a partly known shape vector is carried to the op that uses it") {
  CHECK(inferred(batch_input + "d = Unpack(Shape(x), num=3); y = Fill(Pack([d, d:2, d:1]), 0.0)") ==
        "float32[?, 6, 4]");
  CHECK(inferred(batch_input + "d = Unpack(Shape(x), num=3); y = d:1 * d:2") == "int32[] = 24");
}

TEST_CASE("large constants are not expanded or computed") {
  CHECK(inferred("y = Const(value=[1, ...], shape=[100000, 100000], dtype=int32)") ==
        "int32[100000, 100000]");
  CHECK(inferred("y = Fill([100000, 100000], 1)") == "int32[100000, 100000]");
}

TEST_CASE("of a node that may be fed, only the type and shape are known") {
  Model model = model_of("size = [2, 3]; y = Fill(size, 1)");
  CHECK(inferred(model) == Has{"int32[2, 3] = "});
  model.boundary.kept = {"size"};
  CHECK(inferred(model, "size") == "int32[2]");
  CHECK(inferred(model) == "int32[?, ?]");
  CHECK(inferred("y = PlaceholderWithDefault([1, 2], shape=[?])") == "int32[?]");
}

TEST_CASE("an old producer's empty Placeholder shape is unknown") {
  Model model = model_of("y = Placeholder(dtype=float32, shape=[])");
  model.producer = 22;
  CHECK(inferred(model) == "float32[]");
  model.producer = 21;
  CHECK(inferred(model) == "float32");
}

TEST_CASE("a Merge has what its inputs have in common") {
  CHECK(inferred("s = Switch([[1, 2]], p); y = Merge([s, Tile(s:1, [3, 1])])") == "int32[?, 2]");
}

TEST_CASE("a loop variable keeps only the dimensions that the body keeps") {
  const auto after_loop = [](const std::string& next) {
    return inferred(R"(
      go = LoopCond(Enter(Placeholder(dtype=bool), frame_name='f', is_constant=true))
      a = Switch(Merge([Enter([[1, 2]], frame_name='f'), next_a]), go)
      b = Switch(Merge([Enter([[1, 2]], frame_name='f'), next_b]), go)
      y = Exit(a); next_a = NextIteration(b:1); next_b = NextIteration()" +
                    next + ")");
  };
  CHECK(after_loop("Neg(a:1)") == "int32[1, 2]");
  CHECK(after_loop("ConcatV2([a:1, a:1], Const(0, ^go))") == "int32[?, 2]");
  CHECK(after_loop("ExpandDims(a:1, Const(0, ^go))") == "int32");
}

TEST_CASE("shapes pass through calls, conditionals and While loops") {
  Model model = model_of(batch_input + R"(
    c = PartitionedCall([x], Tout=[float32], f='twice')
    i = If(true, [x], Tout=[float32], then_branch='twice', else_branch='same')
    kept = While([x], cond='yes', body='same')
    grown = While([x], cond='yes', body='twice'))");
  add_function(model, "twice", "r = ConcatV2([a, a], 1)");
  add_function(model, "same", "r = Neg(a)");
  add_function(model, "yes", "a = Placeholder(dtype=float32); r = true");
  CHECK(inferred(model, "c") == "float32[?, 8, 6]");
  CHECK(inferred(model, "i") == "float32[?, ?, 6]");
  CHECK(inferred(model, "kept") == "float32[?, 4, 6]");
  CHECK(inferred(model, "grown") == "float32[?, ?, 6]");
  CHECK(inferred(model, "r", &model.functions.at("same")) == "float32[?, 4, 6]");
  CHECK(inferred(model, "a", &model.functions.at("yes")) == "float32[?, ?, 6]");
}

TEST_CASE("calls that branch at every level take little time") {
  const auto call = [](int level, const std::string& argument) {
    return "PartitionedCall([" + argument + "], Tout=[float32], f='f" + std::to_string(level) + "')";
  };
  Model model = model_of(batch_input + "y = " + call(40, "x"));
  add_function(model, "f0", "r = Neg(a)");
  for (int level = 1; level <= 40; ++level) {
    add_function(model, "f" + std::to_string(level), "r = " + call(level - 1, call(level - 1, "a")));
  }
  CHECK(inferred(model) == "float32[?, 4, 6]");
}

TEST_CASE("a handle carries its variable's shape") {
  CHECK(inferred("v = VarHandleOp(dtype=float32, shape=[9, 4]); y = ResourceGather(Identity(v), [1, 2], "
                 "dtype=float32)") == "float32[2, 4]");
  CHECK(inferred(
            "v = VariableV2(dtype=int32, shape=[2]); a = Assign(v, [1], validate_shape=false); y = Neg(v)") ==
        "int32");
}

TEST_CASE("recorded shapes count only where nothing can be inferred") {
  CHECK(inferred(batch_input + "y = Neg(x, _output_shapes=[[1, 4, 6]])") == "float32[?, 4, 6]");
  CHECK(inferred("y = Neg(Custom(x, _output_shapes=[[7]]), T=float32)") == "float32[7]");
}

TEST_CASE("inputs that do not fit give an unknown shape") {
  CHECK(inferred("y = AddV2([1, 2], [1, 2, 3])") == "int32");
}

TEST_CASE("a forgotten node is inferred again") {
  Model model = model_of("a = [1]; b = [1, 2]; y = Neg(a)");
  ShapeInference inference(model);
  const NodeId y = model.graph.node_named("y");
  CHECK(inference.shape({y}) == Shape{1});
  model.graph.set_input(y, 0, model.graph.tensor_named("b"));
  inference.forget(y);
  CHECK(inference.shape({y}) == Shape{2});
}

TEST_CASE("inferred shapes can be written into the graph") {
  Model model = model_of(batch_input + "y = Split(2, x, num_split=2)");
  add_output_shapes(model);
  CHECK(to_string(model.graph.node(model.graph.node_named("y")).attr("_output_shapes")) ==
        "[[?, 4, 3], [?, 4, 3]]");
}

}  // namespace
}  // namespace graft::testing
