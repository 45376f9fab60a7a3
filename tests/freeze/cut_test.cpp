#include "tests/freeze/checked_freeze.h"

namespace graft::testing {
namespace {

const std::string split_in_two = "x = Placeholder(dtype=int32, shape=[?, 4]); s = Split(1, x, num_split=2);";

ComparableGraph cut_at(const std::string& text, std::string_view cuts) {
  return graph(checked_freeze(model_of(text), {.inputs = parse_cuts(cuts)}).model);
}

std::string cut_error(const std::string& text, std::string_view cuts) {
  return freeze_error(model_of(text), {.inputs = parse_cuts(cuts), .outputs = {"y"}});
}

TEST_CASE("cuts are read with their types and shapes") {
  const std::vector<Cut> cuts = parse_cuts("x, Mul=float32[1,?,-1, 3],s:1=int64,t=[]");
  REQUIRE(cuts.size() == 4);
  CHECK((cuts[0].tensor == "x" && !cuts[0].dtype && !cuts[0].shape));
  CHECK((cuts[1].dtype == DType::float32 && cuts[1].shape == Shape{1, unknown_dim, unknown_dim, 3}));
  CHECK((cuts[2].tensor == "s:1" && cuts[2].dtype == DType::int64 && !cuts[2].shape));
  CHECK((!cuts[3].dtype && cuts[3].shape == Shape::scalar()));
  CHECK(error_of([] { parse_cuts("x=flaot32"); }) == Has{"did you mean 'float32'"});
  CHECK(error_of([] { parse_cuts("x=float32[1,n]"); }) == Has{"'n' is no dimension"});
  CHECK(error_of([] { parse_cuts("x=float32[1,2"); }) == Has{"does not end with ']'"});
  CHECK(error_of([] { parse_cuts("=float32"); }) == Has{"it has no name"});
}

TEST_CASE("a cut has the type and shape of its tensor, for all its consumers") {
  const std::string text = split_in_two + "t = Neg(s); y = t + Abs(t, ^t)";
  CHECK(cut_at(text, "t") == graph("t = Placeholder(dtype=int32, shape=[?, 2]); y = t + Abs(t, ^t)"));
  CHECK(cut_at(text, "t=[5,2]") == graph("t = Placeholder(dtype=int32, shape=[5, 2]); y = t + Abs(t, ^t)"));
}

TEST_CASE("a cut at one output leaves the others") {
  const Frozen frozen = checked_freeze(model_of(split_in_two + "y = s - s:1"), {.inputs = {{"s:1"}}});
  CHECK(graph(frozen.model) ==
        graph(split_in_two + "s_1 = Placeholder(dtype=int32, shape=[?, 2]); y = s - s_1"));
  CHECK(notes_of(frozen) == "the input 's:1' is the Placeholder 's_1'");
  CHECK(cut_at(split_in_two + "y = s - s:1", "s") ==
        graph(split_in_two + "s_0 = Placeholder(dtype=int32, shape=[?, 2]); y = s_0 - s:1"));
  CHECK(cut_at(split_in_two + "y = Neg(s)", "s:0") ==
        graph("s = Placeholder(dtype=int32, shape=[?, 2]); y = Neg(s)"));
}

TEST_CASE("narrowing an input narrows its signature") {
  Model model = model_of("p = Placeholder(dtype=float32, shape=[?, 2]); y = Neg(p)");
  sign(model, "serving_default", {{"x", "p:0"}}, {{"y", "y:0"}});
  const Frozen frozen = checked_freeze(model, {.inputs = parse_cuts("x=[1,2]")});
  CHECK(graph(frozen.model) == graph("x = Placeholder(dtype=float32, shape=[1, 2]); y = Neg(x)"));
  CHECK(frozen.model.signatures.at("serving_default").inputs.at("x").shape == Shape{1, 2});
}

TEST_CASE("an input can be widened, and the shapes recorded after it go") {
  const Model model = model_of("x = Placeholder(dtype=float32, shape=[1]); y = Neg(x, _output_shapes=[[1]])");
  const Frozen frozen = checked_freeze(model, {.inputs = parse_cuts("x=[?]")});
  CHECK(graph(frozen.model) == graph("x = Placeholder(dtype=float32, shape=[?]); y = Neg(x)"));
  CHECK(frozen.model.graph.node(frozen.model.graph.node_named("y")).attrs.find("_output_shapes") == nullptr);
  CHECK(result_of(frozen, {{"x", floats({1, 2})}}) == std::vector<double>{-1, -2});
}

TEST_CASE("a cut that cannot fit is refused") {
  const std::string text = split_in_two + "y = Neg(s)";
  CHECK(cut_error(text, "s=float32") == Has{"the input 's' cannot be float32: that tensor is int32"});
  CHECK(cut_error(text, "s=[1,2,3]") == Has{"cannot have the shape [1, 2, 3]: that tensor's is [?, 2]"});
  CHECK(cut_error(text, "s:2") == Has{"that Split has 2 outputs"});
  CHECK(cut_error(text, "s,s:0") == Has{"given twice"});
  CHECK(cut_error("t = Mystery(x); y = Riddle(t)", "t") == Has{"the type of the input 't' is unknown"});
  CHECK(cut_error("s = Switch(x, p); t = Neg(s); y = Merge([t, s:1])", "t") == Has{"inside a branch"});
  CHECK(cut_error("s = Switch(x, p); t = Merge([Neg(s), s:1]); y = Neg(t)", "t") == "no error");
}

TEST_CASE("a shape that the consumers cannot take is refused") {
  const std::string text = "t = Neg(Mystery(x), T=float32); y = MatMul(t, random([4, 2]))";
  CHECK(cut_error(text, "t=[1,3]") == Has{"does not fit 'y'"});
  CHECK(cut_error(text, "t=[1,4]") == "no error");
}

}  // namespace
}  // namespace graft::testing
