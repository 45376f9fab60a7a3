#include "engine/notation/graph_notation.h"

#include "tests/support/notation.h"
#include "tests/support/testing.h"

namespace graft::testing {
namespace {

std::string printed(const std::string& text) {
  return graph_notation(model_of(text).graph, {.most_values = all_values, .output_shapes = true});
}

std::string graph_error(const std::string& text) {
  return error_of([&] { parse_model(Snippet(text, "given")); });
}

const std::string counting_loop = R"(
  m = Merge([Enter(0, frame_name='loop'), next])
  s = Switch(m, LoopCond(Less(m, Enter(10, frame_name='loop', is_constant=true))))
  body = Identity(s:1)
  next = NextIteration(body + Const(1, ^body))
  y = Exit(s))";

TEST_CASE("a bare value takes the type of its neighbour") {
  CHECK(printed("x = Placeholder(dtype=float64, shape=[?, 2]); w = [1, 2]; y = Sum(x * w, 0)") ==
        "x = Placeholder(dtype=float64, shape=[?, 2])\n"
        "w = Const(value=[1.0, 2.0], dtype=float64)\n"
        "Mul = Mul(x, w)\n"
        "Const = Const(value=0, dtype=int32)\n"
        "y = Sum(Mul, Const)\n");
}

TEST_CASE("the boundary is the Placeholders and the last statement") {
  const Model model = model_of("s = Split(0, x, num_split=2); y = Neg(s:1, name='a/b')");
  CHECK(model.boundary.inputs == std::vector<std::string>{"x"});
  CHECK(model.boundary.outputs == std::vector<std::string>{"a/b"});
  CHECK(model_of("s = Split(0, x, num_split=2)", {"s:1"}).boundary.outputs ==
        std::vector<std::string>{"s:1"});
}

TEST_CASE("what is printed reads back as the same graph") {
  for (const std::string& text : std::vector<std::string>{
           counting_loop,
           "`a/b` = NoOp(); `in` = Relu(x, ^`a/b`, device='/cpu:0'); y = ConcatV2(`in`, x, -1)",
           "y = Conv2D(x, random([3, 3, 4, 8]), strides=[1, 2, 2, 1], padding='SAME')",
           "y = Neg(x, _output_shapes=[[?, 2], ?])",
           "y = Const([inf, -inf, nan, -0.0, 1e-40, 0.1])",
           "y = Const(value=[1, 2, ...], shape=[1000000, 1000000], dtype=int64)",
           "y = Const([-9223372036854775808, 9007199254740993])",
           "y = Const(18446744073709551615)",
           "y = Const([], shape=[0, 3], dtype=float16)",
           R"(y = Const([['a\'', '\x00\xff']]))",
           R"(y = Const(bytes='\x01\x02', dtype=qint8, shape=[2]))",
           "y = Neg(Custom(x, s=shape([?]), f=function('g', T=$T), t=Const(1.5)):2, T=int64)",
           "y = PartitionedCall([x, 1], Tout=[float32], f='g')",
           "y = _FusedMatMul(a, w, [], fused_ops=[])",
       }) {
    CAPTURE(text);
    CHECK(printed(printed(text)) == printed(text));
    CHECK(graph(printed(text), {"y"}) == graph(text));
  }
}

TEST_CASE("a long constant is cut short, and still parses") {
  const std::string text = graph_notation(model_of("y = [[1, 2], [3, 4]]").graph, {.most_values = 2});
  CHECK(text == "y = Const(value=[1, 2, ...], dtype=int32, shape=[2, 2])\n");
  CHECK(graph(text) == graph("y = [[1, 2], [2, 2]]"));
}

TEST_CASE("_output_shapes is printed only on request") {
  CHECK(graph_notation(model_of("y = Neg(x, _output_shapes=[[2]])").graph) == Has{"y = Neg(x)\n"});
}

TEST_CASE("random values follow from the statement's name, or from a seed") {
  CHECK(graph("y = random([4])") == graph("y = random([4])"));
  CHECK(graph("a = random([4]); y = Neg(a)") != graph("b = random([4]); y = Neg(b)"));
  CHECK(graph("a = random([4], seed=1); y = Neg(a)") == graph("y = Neg(random([4], seed=1))"));
  CHECK(graph("y = random([2], min=3, max=4, dtype=int32)") == graph("y = [3, 3]"));
}

TEST_CASE("'const _' has any type, also where no neighbour gives one") {
  const std::string ids = "ids = Placeholder(dtype=int64); h = Placeholder(dtype=float16)\n";
  const auto same = [&](const std::string& a, const std::string& b) {
    return graph(ids + a) == graph(ids + b);
  };
  CHECK(same("y = GatherV2(random([5, 2]), ids, 0)", "y = GatherV2(const _, ids, 0)"));
  CHECK(same("y = GatherV2(['a', 'b'], ids, 0)", "y = GatherV2(const _, ids, 0)"));
  CHECK(same("y = h + Neg(GatherV2(random([5], dtype=float16), ids, 0))",
             "y = h + Neg(GatherV2(const _, ids, 0))"));
  CHECK(same("y = Sum(h, random([1], dtype=int64))", "y = Sum(h, const _)"));
  CHECK(same("y = IdentityN([h, 'a'])", "y = IdentityN([h, const _])"));
  CHECK_FALSE(same("y = GatherV2(h, ids, 0)", "y = GatherV2(const _, ids, 0)"));
  CHECK_FALSE(same("y = GatherV2(random([5, 2]), ids, 0)", "y = GatherV2(const _, ids, 0, Tparams=int32)"));
}

TEST_CASE("graphs compare up to the names of inner nodes") {
  CHECK(graph("t = Relu(x); y = MatMul(t, w, transpose_a=false)") == graph("y = MatMul(Relu(x), w)"));
  CHECK(graph("a = NoOp(^x); b = NoOp(); y = Neg(x, ^a, ^b)") ==
        graph("p = NoOp(); q = NoOp(^x); y = Neg(x, ^p, ^q)"));
  CHECK(graph("c = 2.0; y = x * c + c") == graph("y = x * 2 + const _"));
  CHECK(graph("y = Neg(x)") != graph("z = Neg(x)"));
  CHECK(graph("y = Neg(x)") != graph("y = Neg(z)"));
  CHECK(graph("y = x * 2") != graph("y = x * 2.001"));
  CHECK(graph("y = x + 0.0") != graph("y = x + -0.0"));
  CHECK(graph("y = x * inf") != graph("y = x * 1"));
  CHECK(graph("t = Neg(x); y = t + t") != graph("y = Neg(x) + Neg(x)"));
  CHECK(graph("dead = Relu(x); y = Neg(x)") != graph("y = Neg(x)"));
  CHECK(graph("t = Neg(x); y = Neg(t, ^x)") != graph("t = Neg(x); y = Neg(t, ^t)"));
  CHECK(graph("y = Neg(Split(0, x, num_split=2):1)") != graph("y = Neg(Split(0, x, num_split=2))"));
}

TEST_CASE("the canonical form forgets inner names") {
  CHECK(canonical_notation(model_of("u = Neg(x); v = u * 2; y = v + u")) ==
        "x = Placeholder(dtype=float32)\nt1 = Neg(x)\ny = AddV2(Mul(t1, 2.0), t1)\n");
  CHECK(graph(canonical_notation(model_of(counting_loop)), {"y"}) == graph(counting_loop));
}

TEST_CASE("an expected graph takes from the given one what it does not say") {
  const Snippet given("a = Placeholder(dtype=float32); i = Identity(a); r = Relu(i); y = Neg(r)", "given");
  const auto expected = [&](const std::string& text) {
    return graph(parse_expected_model(Snippet(text, "expect"), given, parse_model(given).boundary));
  };
  CHECK(expected("y = Neg(i)") == graph("y = Neg(Identity(a))"));
  CHECK(expected("r = Relu(a)") == graph("y = Neg(Relu(a))"));
  CHECK(expected("y = Neg(Relu(a, name='k'))") == graph("k = Relu(a); y = Neg(k)"));
  CHECK(expected("y = Neg(Relu(a, name='k'))") != graph("j = Relu(a); y = Neg(j)"));
  CHECK(error_of([&] { expected("z = Neg(a)"); }) == Has{"no output depends on this statement"});
}

TEST_CASE("a wrong graph is refused at the place of the fault") {
  CHECK(graph_error("y = Rellu(1.0)") == Has{"given:1:5"});
  CHECK(graph_error("y = Rellu(1.0)") == Has{"did you mean 'Relu'?"});
  CHECK(graph_error("y = Neg(x)") == Has{"'x' is not defined"});
  CHECK(graph_error("y = Neg(y)") == Has{"'y' depends on itself"});
  CHECK(graph_error("y = 1; y = 2") == Has{"'y' is defined twice"});
  CHECK(graph_error("y = Neg(Neg(1):1)") == Has{"Neg has 1 output"});
  CHECK(graph_error("y = Neg(NoOp())") == Has{"has no output"});
  CHECK(graph_error("y = [[1], [2, 3]]") == Has{"equal length"});
  CHECK(graph_error("y = Const([1, 2], shape=[3])") == Has{"holds 3 values, not 2"});
  CHECK(graph_error("y = Const(0.5, dtype=int32)") == Has{"cannot be of type int32"});
  CHECK(graph_error("y = Cast(1)") == Has{"needs the attribute 'DstT'"});
  CHECK(graph_error("y = Neg(1") == Has{"never closed"});
  CHECK(graph_error("y = " + std::string(5000, '[') + std::string(5000, ']')) == Has{"nested more than"});
}

TEST_CASE("a long chain needs no deep recursion") {
  std::string text = "y = Neg(n5000)\nn0 = 1.0\n";
  for (int i = 5000; i > 0; --i) text += fmt::format("n{} = Neg(n{})\n", i, i - 1);
  CHECK(model_of(text).graph.size() == 5002);
}

}  // namespace
}  // namespace graft::testing
