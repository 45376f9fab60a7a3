#include "engine/verify/inputs/shape_solver.h"

#include <fmt/format.h>

#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "tests/support/functions.h"
#include "tests/support/notation.h"
#include "tests/support/testing.h"

namespace graft {
namespace {

using Wishes = std::vector<std::pair<std::string, Dims>>;

std::string solved(const Model& model, const std::vector<OpenShape>& open) {
  const std::vector<NodeId> outputs = mapped(
      model.boundary.outputs, [&](const std::string& name) { return model.graph.tensor_named(name).node; });
  const std::optional<std::vector<Dims>> shapes = solve_shapes(model, open, outputs);
  if (!shapes) return "none";
  std::string text;
  for (const Dims& dims : *shapes) text += (text.empty() ? "" : " ") + to_string(Shape(dims));
  return text;
}

std::string solved(const Model& model, const Wishes& wishes) {
  return solved(model, mapped(wishes, [&](const auto& wish) {
                  const Port port = model.graph.tensor_named(wish.first);
                  return OpenShape{port, placeholder_shape(model.graph.node(port.node), 2000), wish.second};
                }));
}

std::string solved(const std::string& text, const Wishes& wishes) {
  return solved(testing::model_of(text), wishes);
}

std::string fed(const std::string& name, const std::string& shape) {
  return fmt::format("{} = Placeholder(dtype=float32, shape={})\n", name, shape);
}

std::string convolved(const std::string& input, const std::string& filter, const std::string& padding,
                      int stride = 1) {
  return fmt::format("Conv2D({0}, random({1}), strides=[1, {3}, {3}, 1], padding='{2}')", input, filter,
                     padding, stride);
}

std::string halved(const std::string& input) {
  return fmt::format("MaxPool({}, ksize=[1, 2, 2, 1], strides=[1, 2, 2, 1], padding='VALID')", input);
}

std::string size_at(const std::string& tensor, int axis) {
  return fmt::format("StridedSlice(Shape({}), [{}], [{}], [1], shrink_axis_mask=1)", tensor, axis, axis + 1);
}

/// From `x` to `u0`.
std::string u_net(int depth) {
  std::string text = "d0 = " + convolved("x", "[3, 3, 3, 4]", "SAME") + "\n";
  for (int i = 1; i <= depth; ++i) text += fmt::format("d{} = {}\n", i, halved(fmt::format("d{}", i - 1)));
  text += fmt::format("u{0} = Relu(d{0})\n", depth);
  for (int i = depth; i-- > 0;) {
    const std::string up = fmt::format("DepthToSpace(Tile(u{}, [1, 1, 1, 4]), block_size=2)", i + 1);
    text += fmt::format("u{} = {}\n", i,
                        convolved(fmt::format("ConcatV2({}, d{}, 3)", up, i), "[3, 3, 8, 4]", "SAME"));
  }
  return text;
}

TEST_CASE("shapes that the model takes stay as wished") {
  CHECK(solved("y = Relu(a) + b", {{"a", {2, 3}}, {"b", {3}}}) == "[2, 3] [3]");
  CHECK(solved(fed("a", "[?, 7]") + "y = Relu(a)", {{"a", {0, 3}}}) == "[0, 7]");
}

TEST_CASE("inputs that must agree follow a declared size, and else the longest wish") {
  const std::string join = fed("b", "[?, 2]") + fed("c", "[?, 2]") + "y = ConcatV2(b, a * c, 1)";
  const Wishes wishes = {{"b", {2, 2}}, {"c", {2, 2}}, {"a", {513, 2}}};
  CHECK(solved(fed("a", "[64, 2]") + join, wishes) == "[64, 2] [64, 2] [64, 2]");
  CHECK(solved(fed("a", "[?, 2]") + join, wishes) == "[513, 2] [513, 2] [513, 2]");
}

TEST_CASE("thousands of inputs follow one fixed batch") {
  std::string text = fed("a", "[64, 1]");
  std::string parts;
  std::string expected;
  Wishes wishes;
  for (int i = 0; i < 2000; ++i) {
    wishes.push_back({fmt::format("x{}", i), {2, 1}});
    text += fed(wishes.back().first, "[?, 1]");
    parts += wishes.back().first + ", ";
    expected += i == 0 ? "[64, 1]" : " [64, 1]";
  }
  CHECK(solved(text + "y = ConcatV2(" + parts + "a, 1)", wishes) == expected);
}

TEST_CASE("a reshape gives the rank and the sizes") {
  const std::string packed = "y = Reshape(x, Pack(" + size_at("x", 0) + ", 28, 28))";
  CHECK(solved(packed, {{"x", {2}}}) == "[2, 784]");
  CHECK(solved(packed, {{"x", {}}}) == "[2, 784]");
  CHECK(solved(packed, {{"x", {2, 3, 3}}}) == "[2, 28, 28]");
  CHECK(solved(packed, {{"x", {2, 2, 2}}}) == "[2, 28, 28]");
  CHECK(solved("y = Reshape(x, [5, 7, 11])", {{"x", {3}}}) == "[385]");
  CHECK(solved("y = Reshape(x, [5, 7, 11])", {{"x", {2, 3}}}) == "[1, 385]");
  CHECK(solved("y = Reshape(x, [-1, 100])", {{"x", {513}}}) == "[500]");
}

TEST_CASE("a convolution is seen through the ops before it") {
  const std::string text = "y = " + convolved("ExpandDims(ExpandDims(x, 0), 1)", "[1, 5, 40, 1]", "VALID");
  CHECK(solved(text, {{"x", {2}}}) == "[5, 40]");
  CHECK(solved(text, {{"x", {9, 3, 3}}}) == "[9, 40]");
}

TEST_CASE("a stack of unpadded convolutions gets its least size") {
  std::string stack = "x";
  for (int i = 0; i < 5; ++i) stack = convolved(stack, "[5, 3, 2, 2]", "VALID", 2);
  CHECK(solved("y = " + stack, {{"x", {2, 3, 3, 1}}}) == "[2, 125, 63, 2]");
}

TEST_CASE("a U-Net gets the nearest multiple of its stride") {
  CHECK(solved(u_net(4), {{"x", {2, 3}}}) == "[2, 16, 16, 3]");
  CHECK(solved(u_net(5), {{"x", {1, 513, 90, 3}}}) == "[1, 512, 96, 3]");
  CHECK(solved(u_net(5) + "y = u0 * mask", {{"mask", {1, 2, 2, 1}}, {"x", {1, 513, 90, 3}}}) ==
        "[1, 512, 96, 1] [1, 512, 96, 3]");
}

TEST_CASE("a dense layer behind convolutions gives the size of the image") {
  const auto dense = [](const std::string& input, int width) {
    return fmt::format("f = {}\ny = MatMul(Reshape(f, Pack({}, -1)), random([{}, 2]))", input,
                       size_at("f", 0), width);
  };
  const std::string le_net =
      halved(convolved(halved(convolved("x", "[5, 5, 1, 6]", "VALID")), "[5, 5, 6, 16]", "VALID"));
  CHECK(solved(dense(le_net, 5 * 5 * 16), {{"x", {2, 3, 3, 1}}}) == "[2, 32, 32, 1]");
  CHECK(solved(dense(le_net, 5 * 5 * 16), {{"x", {2, 513, 3, 1}}}) == "[2, 32, 32, 1]");
  CHECK(solved(u_net(5) + dense("u0", 224 * 224 * 4), {{"x", {2, 3, 3, 3}}}) == "[2, 224, 224, 3]");
}

TEST_CASE("sizes that no guess hits are scanned for") {
  const std::string text =
      "a = Split(0, x, num_split=7); b = Split(0, a, num_split=3); y = Split(0, b, num_split=5)";
  CHECK(solved(text, {{"x", {2}}}) == "[105]");
}

TEST_CASE("a fixed value serves as a shape") {
  const Model model = testing::model_of("s = Placeholder(dtype=int32, shape=[2]); y = Reshape(x, s)");
  const std::vector<OpenShape> open = {
      {model.graph.tensor_named("x"), {}, {2}},
      {model.graph.tensor_named("s"), {2}, {2}, Tensor::of<int32_t>({2}, {3, 5})}};
  CHECK(solved(model, open) == "[15] [2]");
}

TEST_CASE("an assertion on a shape is met") {
  CHECK(solved("ok = Assert(Equal(" + size_at("x", 1) + ", 1234), ['no']); y = Relu(x, ^ok)", {{"x", {2}}}) ==
        "[2, 1234]");
}

TEST_CASE("shapes are solved through calls, branches and loops") {
  const auto with_functions = [](const std::string& text) {
    Model model = testing::model_of(text);
    testing::add_function(model, "five", "y = MatMul(v, random([5, 5]))");
    testing::add_function(model, "six", "y = MatMul(v, random([6, 5]))");
    testing::add_function(model, "more", "y = Less(Sum(v, [0, 1]), 9)");
    return solved(model, Wishes{{"x", {2}}});
  };
  const auto choice = [](const std::string& condition) {
    return fmt::format("y = If({}, [x], then_branch='five', else_branch='six', Tout=[float32])", condition);
  };
  CHECK(with_functions("y = PartitionedCall([x], f='five', Tout=[float32])") == "[2, 5]");
  CHECK(with_functions(choice("true")) == "[2, 5]");
  CHECK(with_functions(choice("false")) == "[2, 6]");
  // No shape suits both branches, so one has to do.
  CHECK(with_functions(choice("Placeholder(dtype=bool, shape=[])")) == "[2, 6]");
  CHECK(with_functions("y = While([x], cond='more', body='five')") == "[2, 5]");
  CHECK(with_functions(
            "s = Switch(x, true); y = Merge(MatMul(s, random([6, 5])), MatMul(s:1, random([5, 5])))") ==
        "[2, 5]");
}

TEST_CASE("what decides a branch is a scalar") {
  CHECK(solved("y = Switch(x, Less(limit, 1))", {{"x", {2}}, {"limit", {2}}}) == "[2] []");
}

TEST_CASE("operands must fit their weights") {
  CHECK(solved("y = DepthwiseConv2dNative(x, random([1, 1, 7, 2]), strides=[1, 1, 1, 1], padding='SAME')",
               {{"x", {2}}}) == "[2, 2, 2, 7]");
  CHECK(solved("v = random([7]); y = FusedBatchNormV3(x, v, v, v, v, U=float32)", {{"x", {2}}}) ==
        "[2, 2, 2, 7]");
  CHECK(solved("y = Conv2DBackpropInput([1, 8, 6, 3], random([2, 2, 3, 2]), x, strides=[1, 2, 2, 1], "
               "padding='SAME')",
               {{"x", {2}}}) == "[1, 4, 3, 2]");
  CHECK(solved("y = Select([true, false, true], x, z)", {{"x", {2, 4}}, {"z", {2, 5}}}) == "[3, 4] [3, 4]");
  CHECK(solved("y = TensorListFromTensor(x, [-1, 7])", {{"x", {2}}}) == "[2, 2, 7]");
  CHECK(solved("y = NthElement(x, 0)", {{"x", {2}}}) == "[2]");
}

TEST_CASE("a tensor is left empty only if it must be") {
  CHECK(solved("y = StridedSlice(x, [9], [0], [1], end_mask=1)", {{"x", {2}}}) == "[10]");
  CHECK(solved("y = StridedSlice(x, [1], [1], [1])", {{"x", {2}}}) == "[2]");
}

TEST_CASE("contradictions have no solution, unless the outputs do not need them") {
  const std::string text = "a = MatMul(x, random([3, 2])); b = MatMul(x, random([4, 2]))\n";
  CHECK(solved(text + "y = a + b", {{"x", {2, 2}}}) == "none");
  CHECK(solved(text + "y = Relu(b)", {{"x", {2, 2}}}) == "[2, 4]");
}

}  // namespace
}  // namespace graft
