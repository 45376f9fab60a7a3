#include "engine/inspect/inspect.h"

#include "engine/base/error.h"
#include "engine/base/json.h"
#include "tests/support/notation.h"
#include "tests/support/testing.h"

namespace graft::testing {
namespace {

const char* const small_network = R"(
x = Placeholder(dtype=float32, shape=[?, 2])
w = [[1.5, 2], [3, 4]]
product = MatMul(x, w, device='/cpu:0')
halves = Split(1, product, num_split=2)
y = Neg(halves:1, ^w)
z = Mystery(halves)
)";

std::string node_of(const Model& model, const std::string& name, const std::string& function = {}) {
  return describe_node(model, name, function, Rendering::text);
}

void add_function_with_node(Model& model, const std::string& name) {
  Function function = Function::named(name);
  function.body.add(make_node("inner", "NoOp"));
  model.functions.emplace(name, std::move(function));
}

}  // namespace

TEST_CASE("the overview of a bare graph has its likely ends, sizes, devices and unknown ops") {
  const std::string text = describe_model(model_of(small_network), {}, Rendering::text);
  CHECK(text == Has{"Likely inputs\n  x  Placeholder  float32[?, 2]\n"});
  CHECK(text == Has{"Likely outputs\n  y  Neg      float32[?, 1]\n  z  Mystery  unknown\n"});
  CHECK(text == Has{"2, with 5 elements in 20 bytes"});
  CHECK(text == Has{"/cpu:0 (1 node)"});
  CHECK(text == Has{"Mystery          1  the interpreter lacks it"});
}

TEST_CASE("the likely outputs of a graph for training are its predictions") {
  const Model model = model_of(R"(
x = Placeholder(dtype=float32, shape=[?])
w = VariableV2(dtype=float32, shape=[])
moment = VariableV2(dtype=float32, shape=[])
prediction = Mul(x, w)
loss = Sum(prediction, 0)
`gradients/unused` = Shape(prediction)
`gradients/w` = Sum(x, 0)
update = ApplyMomentum(w, moment, 0.1, `gradients/w`, 0.9))");
  const std::string text = describe_model(model, {}, Rendering::text);
  CHECK(text == Has{"Likely outputs\n  prediction  Mul  float32[?]\n\n"});
  CHECK(text == Has{"1, with 1 parameter in"});
}

TEST_CASE("the overview reads no variable, and leaves out those that no signature needs") {
  Model model = model_of(R"(
w = VarHandleOp(dtype=float32, shape=[1000, 3])
slot = VarHandleOp(dtype=float32, shape=[1000, 3])
y = ReadVariableOp(w, dtype=float32))");
  model.signatures["serving_default"].outputs["out"] = {"y:0", DType::float32, {1000, 3}};
  model.variables["w"] = {"w", []() -> Tensor { fail("read"); }};
  const Json record = Json::parse(describe_model(model, {{"serve"}}, Rendering::json));
  CHECK(record["variables"].dump() == R"({"tensors":1,"elements":3000,"bytes":12000})");
  CHECK(record["signatures"]["serving_default"]["outputs"]["out"].dump() ==
        R"({"name":"y:0","dtype":"float32","shape":[1000,3]})");
}

TEST_CASE("a node is shown with its attributes, edges and inferred shapes") {
  const Model model = model_of(small_network);
  const std::string text = node_of(model, "product");
  CHECK(text == Has{"transpose_a  false  (default)"});
  CHECK(text == Has{"1  w:0  Const        float32[2, 2]"});
  CHECK(text == Has{"Output product:0, float32[?, 2]\n  read by  halves  Split  input 1\n"});
  CHECK(node_of(model, "y") == Has{"Control inputs\n  w\n"});
  CHECK(node_of(model, "w") == Has{"[[1.5, 2.0], [3.0, 4.0]]"});
}

TEST_CASE("a tensor is shown with only its own consumers") {
  const std::string text = node_of(model_of(small_network), "halves:1");
  CHECK(text == Has{"read by  y"});
  CHECK(text.find("Mystery") == std::string::npos);
}

TEST_CASE("a wrong name gets the nearest ones") {
  const Model model = model_of(small_network);
  CHECK(error_of([&] { node_of(model, "prodcut"); }) == Has{"did you mean 'product'"});
  CHECK(error_of([&] { node_of(model, "halves:2"); }) == Has{"has 2 outputs"});
}

TEST_CASE("a node is found in the one function that has it") {
  Model model;
  add_function_with_node(model, "f");
  CHECK(node_of(model, "inner") == Has{"Function  f\n"});
  add_function_with_node(model, "g");
  CHECK(error_of([&] { node_of(model, "inner"); }) == Has{"--function: f, g"});
  CHECK(node_of(model, "inner", "g") == Has{"Function  g\n"});
}

TEST_CASE("a constant that declares a huge shape is shown without being expanded") {
  Model model;
  model.graph.add(make_const("huge", Constant::padded({1 << 30, 1 << 30}, Tensor::of<float>({1}, {7}))));
  CHECK(node_of(model, "huge") == Has{"all 7"});
  CHECK(describe_model(model, {}, Rendering::text) == Has{"1,152,921,504,606,846,976 elements"});
}

}  // namespace graft::testing
