#include "engine/graph_builder.h"
#include "tests/support/testing.h"

namespace graft::testing {

TEST_CASE("name scopes nest and end, and names are made unique") {
  Model model;
  GraphBuilder builder(model);
  const Port x = builder.placeholder("x", DType::float32, {2});
  {
    const auto outer = builder.name_scope("outer");
    const auto inner = builder.name_scope("inner");
    CHECK(model.graph.name(builder.add("Neg", {x})) == "outer/inner/Neg");
    CHECK(model.graph.name(builder.add("Neg", {x})) == "outer/inner/Neg_1");
  }
  CHECK(model.graph.name(builder.add("Neg", {x}, {}, "y")) == "y");
}

TEST_CASE("an inner device takes the outer's place, and control dependencies add up") {
  Model model;
  GraphBuilder builder(model);
  const Port first = builder.add("NoOp");
  const Port second = builder.add("NoOp");
  const auto gpu = builder.device("/device:GPU:0");
  const auto after_first = builder.control_dependencies({first});
  {
    const auto cpu = builder.device("/device:CPU:0");
    const auto after_second = builder.control_dependencies({second});
    const NodeId inner = builder.add("NoOp").node;
    CHECK(model.graph.node(inner).device == "/device:CPU:0");
    CHECK(model.graph.control_inputs(inner).size() == 2);
  }
  const NodeId outer = builder.add("NoOp").node;
  CHECK(model.graph.node(outer).device == "/device:GPU:0");
  CHECK(model.graph.has_control(first.node, outer));
  CHECK_FALSE(model.graph.has_control(second.node, outer));
}

TEST_CASE("types and list lengths follow from the inputs") {
  Model model;
  GraphBuilder builder(model);
  const Port x = builder.placeholder("x", DType::int64, {2});
  const Port axis = builder.constant(Tensor::scalar(0));
  const Node& concat = model.graph.node(builder.add("ConcatV2", {{x, x, x}, axis}).node);
  CHECK(concat.attr("N").integer() == 3);
  CHECK(concat.attr("T").dtype() == DType::int64);
  CHECK(model.graph.node(builder.add("AddN", {{x, x}}).node).attr("N").integer() == 2);
}

TEST_CASE("a scalar Placeholder in a new graph is a scalar") {
  Model model;
  const Port x = GraphBuilder(model).placeholder("x", DType::float32, Shape::scalar());
  CHECK(placeholder_shape(model.graph.node(x.node), model.producer).rank() == 0);
}

TEST_CASE("collections and signatures name tensors as TensorFlow does") {
  Model model;
  GraphBuilder builder(model);
  const Port x = builder.placeholder("x", DType::float32, {-1, 3});
  builder.add_to_collection("things", x);
  builder.add_to_collection("things", builder.add("NoOp"));
  CHECK(model.collections["things"].nodes == std::vector<std::string>{"x:0", "NoOp"});
  builder.add_signature("serving_default", {{"in", x}}, {{"out", builder.add("Relu", {x})}});
  const SignatureTensor& out = model.signatures["serving_default"].outputs["out"];
  CHECK(out.tensor == "Relu:0");
  CHECK(to_string(out.shape) == "[?, 3]");
}

TEST_CASE("a node that cannot be built is refused, and leaves nothing behind") {
  Model model;
  GraphBuilder builder(model);
  const Port real = builder.placeholder("real", DType::float32);
  const Port whole = builder.placeholder("whole", DType::int32);
  CHECK(error_of([&] { builder.add("Reluu", {real}); }) == Has{"did you mean 'Relu'"});
  CHECK(error_of([&] { builder.add("AddV2", {real, whole}); }) == Has{"int32"});
  CHECK(error_of([&] { builder.add("AddV2", {real}); }) == Has{"node 'AddV2'"});
  CHECK(error_of([&] { builder.add("Cast", {real}); }) == Has{"DstT"});
  CHECK(error_of([&] { builder.add("Neg", {Port{real.node, 1}}); }) == Has{"'real' has no output 1"});
  CHECK(error_of([&] { builder.add("Neg", {Port{}}); }) == Has{"no tensor of this graph"});
  CHECK(error_of([&] { builder.add("Neg", {real}, {}, "a b"); }) == Has{"not a legal node name"});
  CHECK(model.graph.size() == 2);
}

}  // namespace graft::testing
