#include <fmt/format.h>

#include "tests/freeze/checked_freeze.h"

namespace graft::testing {
namespace {

Model calling(const std::string& text) {
  Model model = model_of(text);
  define(model, "scale", "a = Placeholder(dtype=float32); two = 2.0; r = a * two", {"r"});
  define(model, "seven", "a = Placeholder(dtype=float32); r = [7.0]", {"r"});
  return model;
}

/// f0 calls f1 `width` times, and so on down to f`depth`.
Model call_tree(int depth, int width) {
  Model model = model_of("y = PartitionedCall([x], Tout=[float32], f='f0')");
  for (int level = 0; level < depth; ++level) {
    std::string body = "c0 = Placeholder(dtype=float32)";
    for (int i = 0; i < width; ++i)
      body += fmt::format("; c{} = PartitionedCall([c{}], Tout=[float32], f='f{}')", i + 1, i, level + 1);
    define(model, fmt::format("f{}", level), body, {fmt::format("c{}", width)});
  }
  define(model, fmt::format("f{}", depth), "a = Placeholder(dtype=float32); r = Neg(a)", {"r"});
  return model;
}

TEST_CASE("a call's body takes the names that TensorFlow gives it") {
  const Frozen frozen =
      checked_freeze(calling("c = PartitionedCall([x], Tout=[float32], f='scale'); y = Neg(c)"));
  CHECK(graph(frozen.model) == graph("y = Neg(Identity(Identity(x) * 2))"));
  for (const char* name : {"Func/c/input/_0", "c/two", "c/r", "Func/c/output/_1"})
    CHECK(frozen.model.graph.find(name));
  CHECK(frozen.model.functions.empty());
}

TEST_CASE("a fetched call survives as an IdentityN") {
  const Frozen frozen = checked_freeze(calling("y = PartitionedCall([x], Tout=[float32], f='scale')"));
  CHECK(frozen.model.graph.node(frozen.model.graph.node_named("y")).is("IdentityN"));
  CHECK(result_of(frozen, {{"x", floats({3})}}) == std::vector<double>{6});
}

TEST_CASE("control edges around a call pass through its control nodes") {
  const Frozen frozen =
      checked_freeze(calling("before = Neg(x); c = PartitionedCall([x], ^before, Tout=[float32], f='scale'); "
                             "y = Neg(x, ^c); z = y + c"));
  const Graph& result = frozen.model.graph;
  CHECK(waits_for(result, "c/two", "Func/c/input_control_node/_0"));
  CHECK(waits_for(result, "c/two", "before"));
  CHECK(waits_for(result, "y", "Func/c/output_control_node/_3"));
  CHECK(waits_for(result, "y", "before"));
}

TEST_CASE("a call on a branch that is not taken stays dead, constants and all") {
  const Frozen frozen = checked_freeze(calling(R"(
    s = Switch(x, p)
    left = PartitionedCall([s:1], Tout=[float32], f='seven')
    y = Merge([left, Neg(s)]))"));
  CHECK(result_of(frozen, {{"x", floats({3})}, {"p", Tensor::scalar(true)}}) == std::vector<double>{7});
  CHECK(result_of(frozen, {{"x", floats({3})}, {"p", Tensor::scalar(false)}}) == std::vector<double>{-3});
}

TEST_CASE("a nested call in a loop stays in its frame") {
  Model model = calling(R"(
    m = Merge([Enter(x, frame_name='loop'), next])
    s = Switch(m, LoopCond(Less(m, Enter(10.0, frame_name='loop', is_constant=true))))
    next = NextIteration(PartitionedCall([s:1], Tout=[float32], f='outer'))
    y = Exit(s))");
  define(model, "outer",
         "a = Placeholder(dtype=float32); r = PartitionedCall([a], Tout=[float32], f='scale')", {"r"});
  CHECK(result_of(checked_freeze(model), {{"x", Tensor::scalar(3.0F)}}) == std::vector<double>{12});
}

TEST_CASE("two copies of a loop get frames of their own, and colocation follows") {
  Model model = model_of(
      "a = PartitionedCall([x], Tout=[float32], f='f'); y = Neg(PartitionedCall([a], Tout=[float32], f='f', "
      "name='b'))");
  define(model, "f",
         "i = Placeholder(dtype=float32); e = Enter(i, frame_name='loop'); r = Exit(e, _class=['loc:@e', "
         "'loc:@gone'])",
         {"r"});
  const Graph result = checked_freeze(model).model.graph;
  CHECK(result.node(result.node_named("a/e")).attr("frame_name").text() == "a/loop");
  CHECK(result.node(result.node_named("b/e")).attr("frame_name").text() == "b/loop");
  CHECK(result.node(result.node_named("b/r")).attr("_class") == AttrValue(AttrValue::List{"loc:@b/e"}));
}

TEST_CASE("taking a call's result sets off its side effects") {
  Model model = model_of("y = Neg(StatefulPartitionedCall([x], Tout=[float32], f='f', name='c'))");
  define(model, "f", "a = Placeholder(dtype=float32); check = Assert(All(Greater(a, 0), 0), [a]); r = Neg(a)",
         {"r"}, {"check"});
  CHECK(waits_for(checked_freeze(model).model.graph, "y", "c/check"));
}

TEST_CASE("attribute placeholders take the call's values") {
  Model model = model_of("y = Neg(PartitionedCall([x], Tout=[float32], f=function('leak', slope=0.5)))");
  define(model, "leak", "a = Placeholder(dtype=float32); r = LeakyRelu(a)", {"r"});
  Graph& body = model.functions.at("leak").body;
  body.set_attr(body.node_named("r"), "alpha", AttrPlaceholder{"slope"});
  CHECK(graph(checked_freeze(model).model) == graph("y = Neg(Identity(LeakyRelu(Identity(x), alpha=0.5)))"));
}

TEST_CASE("a node whose op is a function is a call") {
  const Frozen frozen = checked_freeze(calling("y = Neg(scale(x), T=float32)"));
  CHECK(frozen.model.functions.empty());
  CHECK(result_of(frozen, {{"x", floats({3})}}) == std::vector<double>{-6});
}

TEST_CASE("calls inside a branch are inlined there, and uncalled functions go") {
  Model model =
      calling("y = If(p, [x], Tout=[float32], Tcond=bool, then_branch='outer', else_branch='outer')");
  define(model, "outer",
         "a = Placeholder(dtype=float32); r = PartitionedCall([a], Tout=[float32], f='scale')", {"r"});
  const Frozen frozen = checked_freeze(model);
  CHECK(frozen.model.functions.size() == 1);
  CHECK(frozen.model.functions.at("outer").body.find("r/two"));
}

TEST_CASE("a call that asks to stay one does") {
  Model model = calling("y = PartitionedCall([x], Tout=[float32], f='scale')");
  model.functions.at("scale").attrs.set("_noinline", true);
  CHECK(checked_freeze(model).model.functions.contains("scale"));
  CHECK_FALSE(inline_call(model.graph, model.graph.node_named("y"), model.functions));
  CHECK_FALSE(inline_call(model.graph, model.graph.node_named("x"), model.functions));
}

TEST_CASE("one call can be inlined by itself") {
  Model model = calling("c = PartitionedCall([x], Tout=[float32], f='scale'); y = Neg(c)");
  CHECK(inline_call(model.graph, model.graph.node_named("c"), model.functions));
  CHECK(waits_for(model.graph, "y", "c/r"));
  CHECK_FALSE(model.graph.find("c"));
}

TEST_CASE("a node inside a call can be an output, an input or kept") {
  const Model model = calling("c = PartitionedCall([Abs(x)], Tout=[float32], f='scale'); y = Neg(c)");
  CHECK(result_of(checked_freeze(model, {.outputs = {"c/r"}}), {{"x", floats({-3})}}) ==
        std::vector<double>{6});
  CHECK(result_of(checked_freeze(model, {.inputs = {{"c/r"}}}), {{"c/r", floats({5})}}) ==
        std::vector<double>{-5});
  CHECK(checked_freeze(model, {.keep = {"/two$"}}).model.boundary.kept == Names{"c/two"});
  CHECK(freeze_error(model, {.outputs = {"c/twoo"}}) == Has{"did you mean 'c/two'"});
}

TEST_CASE("deep calls are inlined, and explosive or recursive ones are refused at once") {
  CHECK(count_op(checked_freeze(call_tree(300, 1)).model.graph, "Neg") == 1);
  CHECK(freeze_error(call_tree(80, 2)) == Has{"more than 4,000,000 nodes"});
  Model model = model_of("y = PartitionedCall([x], Tout=[float32], f='f')");
  define(model, "f", "a = Placeholder(dtype=float32); r = PartitionedCall([a], Tout=[float32], f='f')",
         {"r"});
  CHECK(freeze_error(model) == Has{"the function 'f' is recursive"});
}

}  // namespace
}  // namespace graft::testing
