#include "engine/notation/graph_notation.h"
#include "engine/packs/load_rules.h"
#include "engine/rewrite/explain.h"
#include "tests/rewrite/rewriting.h"

namespace graft::testing {
namespace {

const std::string three_vectors =
    "a = Placeholder(dtype=float32, shape=[2]); b = Placeholder(dtype=float32, shape=[3])\n"
    "s = Split(0, Placeholder(dtype=float32, shape=[8], name='c'), num_split=2); y = ConcatV2([a, b, s:1], "
    "0)";

bool holds_of_concat(const std::string& condition) {
  return rewritten(three_vectors, "match: y = ConcatV2(xs..., _)\nwhere: |\n  " + condition +
                                      "\nreplace: set_device(y, '/cpu:0')")
             .journal.firing_count() == 1;
}

std::string form_error(const std::string& keys) {
  return error_of([&] { one_rule(keys); });
}

TEST_CASE("comprehensions map, filter, unpack and nest") {
  CHECK(holds_of_concat("[x.size * 2 for x in xs] == [4, 6, 8]"));
  CHECK(holds_of_concat("[x.name for x in xs if x.size > 2] == ['b', 's']"));
  CHECK(holds_of_concat("[i * n for i, (x, n) in enumerate(zip(xs, [5, 6, 7])) if x.port == 0] == [0, 6]"));
  CHECK(holds_of_concat("[i + j for i in [10, 20] for j in range(i // 10)] == [10, 20, 21]"));
  CHECK(holds_of_concat("[[y for y in range(xs)] for xs in [1, 2]] == [[0], [0, 1]] and len(xs) == 3"));
  CHECK(holds_of_concat("cumsum(x.size for x in xs) == [2, 5, 9]"));
  CHECK_FALSE(holds_of_concat("all(x.port == 0 for x in xs)"));
}

TEST_CASE("unique, unique_index and gcd") {
  CHECK(holds_of_concat("unique([3, 1, 3, 2]) == [3, 1, 2] and unique_index([3, 1, 3, 2]) == [0, 1, 0, 2]"));
  CHECK(holds_of_concat("unique(xs + xs) == xs and gcd([12, [8]]) == 4"));
  CHECK(holds_of_concat("not is_known(unique([xs[0].shape[5]])) and not is_known(gcd([2, xs[0].shape[5]]))"));
}

TEST_CASE("a comprehension that filters by something unknown is unknown") {
  CHECK_FALSE(holds_of_concat("len([x for x in xs if x.shape[5] > 0]) >= 0"));
  CHECK(rewritten("y = AddN([a, b])",
                  "match: y = AddN(xs...)\nreplace: y = AddN([x for x in xs if x.size > 0])")
            .refusals() == "unknown-value");
}

TEST_CASE("a node's outputs can be chosen by computed indices") {
  CHECK(rewritten("u = Unpack(a, num=2); y = Relu(u:1) - Relu(u:0)",
                  "match: y = Relu(t)\nwhere: t.op == 'Unpack'\ngroup: {by: [t.name]}\n"
                  "replace: y = take(outputs(Unpack(Relu(t[0].inputs[0]), **t[0].attrs)), t.port)") ==
        graph("u = Unpack(Relu(a), num=2); y = u:1 - u:0"));
}

TEST_CASE("is_const and known take a list") {
  CHECK_FALSE(holds_of_concat("is_const(xs)"));
  CHECK(holds_of_concat("is_const(y.inputs[-1:]) and known(y.inputs[-1:]) == [0]"));
}

TEST_CASE("no node is made with a list that is too short for TensorFlow") {
  const std::string rule = "match: y = Pack(xs...)\nnumerics: changes\nreplace: y = ConcatV2(xs, 0)";
  CHECK(rewritten("y = Pack([a])", rule).refusals() == "invalid-node");
  CHECK(rewritten("y = Pack([a, b])", rule) == graph("y = ConcatV2([a, b], 0)"));
}

TEST_CASE("zip loses no item") {
  CHECK(rewritten("y = AddN([a, b])",
                  "match: y = AddN(xs...)\nreplace: y = Pack([x * k for x, k in zip(xs, [1])])")
            .refusals() == "invalid-node");
}

TEST_CASE("explain shows the values of a comprehension") {
  const RuleSet rules =
      one_rule("match: y = ConcatV2(xs..., _)\nwhere: all(x.size < 3 for x in xs)\nreplace: drop(y)");
  CHECK(explanation_text(explain(model_of(three_vectors), rules, "rule", "y")) ==
        Has{"[true, false, false]"});
}

TEST_CASE("a rule's own names win over the words of lists") {
  CHECK(
      rewritten("y = AddN([a, b])",
                "match: y = AddN(for...)\nreplace: y = Pack([Neg(zip) for zip in for])\nnumerics: changes") ==
      graph("y = Pack([Neg(a), Neg(b)])"));
  const RuleSet custom =
      parse_rules("ops: [zip]\nrules:\n- {id: r, match: y = Neg(x), replace: y = zip(x)}", vocabulary());
  CHECK(rewritten(model_of("y = Neg(a)"), custom).node("y").op->name == "zip");
}

TEST_CASE("a new node may have a matched node's op") {
  const std::string sink =
      "match: y = _(Transpose(x, const p))\nwhere: is_elementwise(y)\nreplace: y = Transpose(y.op(x, "
      "**y.attrs), p)";
  CHECK(rewritten("y = Cast(LeakyRelu(Transpose(a, [1, 0]), alpha=0.5), DstT=int32)", sink) ==
        graph("y = Transpose(Cast(LeakyRelu(a, alpha=0.5), DstT=int32), [1, 0])"));
  CHECK(rewritten("y = Softmax(Transpose(a, [1, 0]))", sink).journal.firing_count() == 0);
  CHECK(rewritten("y = BiasAdd(a, b, data_format='NCHW')",
                  "match: y = _(_, _)\nwhere: is_elementwise(y)\nreplace: set_device(y, '/cpu:0')")
            .journal.firing_count() == 0);
}

TEST_CASE("lint holds n.op(...) to each op that the node may have") {
  CHECK(form_error("match: y = Relu|LeakyRelu(x)\nreplace: y = y.op(x, alpha=0.1)") ==
        Has{"Relu has no attribute 'alpha'"});
  CHECK(form_error("match: y = Relu(x)\nreplace: y = y.op(x, x)") == Has{"takes 1 input, not 2"});
  const RuleSet forgetful = one_rule("match: y = _(Neg(x))\nreplace: y = y.op(x)");
  REQUIRE(forgetful.warnings.size() == 1);
  CHECK(forgetful.warnings[0].hint == "add **y.attrs");
}

TEST_CASE("a Shape that others read is not computed twice by a node on its input") {
  CHECK(rewritten("s = Shape(a); y = Reshape(Neg(Reshape(a, Prod(s, 0, keep_dims=true))), s)",
                  "match: y = Reshape(Neg(Reshape(x, _)), Shape(x))\nreplace: y = Neg(x)") ==
        graph("y = Neg(a)"));
}

TEST_CASE("a rule does not look behind a node that may be fed") {
  Model model = model_of("n = Neg(a); y = Neg(n)");
  model.boundary.kept = {"n"};
  CHECK(rewritten(model, one_rule("match: y = Neg(x)\nwhere: x.op == 'Neg'\nreplace: y = x.inputs[0]"))
            .refusals() == "pinned");
}

TEST_CASE("lint refuses a list where one tensor is wanted") {
  const std::string pack = "match: y = Pack(xs..., axis=k)\nreplace: ";
  const std::string error = form_error(pack + "y = ConcatV2(ExpandDims(xs, k)..., k)");
  CHECK(error == Has{"'xs' is a list, but ExpandDims takes one tensor here"});
  CHECK(error == Has{"[... for item in xs]"});
  CHECK(form_error(pack + "y = ConcatV2(xs, y, k)") == Has{"write xs..."});
  CHECK(form_error(pack + "y = xs * y + k") == Has{"'*' takes one value here"});
  CHECK(form_error(pack + "y = Fill([Shape(xs[0])[0]], k)") == Has{"use an op"});
  CHECK(form_error(pack + "u = Unpack(xs[0], num=2); y = u[k]") == Has{"outputs(...)[i]"});
  CHECK(form_error(pack + "drop(xs)") == Has{"drop(n) takes one"});
  CHECK(form_error(pack + "y = Pack([Neg(a) for a, b in zip(xs, xs, xs)], axis=k)") ==
        Has{"each item has 3 values, but here are 2 names"});
  CHECK(form_error(pack + "y = Pack([Neg(t) for t in Unpack(xs[0], num=2)], axis=k)") ==
        Has{"the outputs of a node are no list"});
  CHECK(form_error(pack + "y = Pack([x for x in xs] + [x], axis=k)") == Has{"unbound name 'x'"});
  CHECK(form_error("match: y = Pack(xs...)\nwhere: '[x.rank > 1 for x in xs]'\nreplace: drop(y)") ==
        Has{"use all(), any() or len()"});
  CHECK(form_error("match: y = Neg(const c)\nreplace: y = AddN(Unpack(c, num=2)...)") == "no error");
}

TEST_CASE("lint knows which names a group makes lists") {
  const std::string sums = "match: y = Sum(x, axis, keep_dims=keeps)\ngroup: {by: [axis]}\nreplace: ";
  CHECK(form_error(sums + "y = Unpack(Sum(x, axis, keep_dims=keeps[0]), num=2)") ==
        Has{"'x' is a list in a group, but Sum takes one tensor here"});
  CHECK(form_error(sums + "y = [Sum(t, axis, keep_dims=keeps) for t in x]") ==
        Has{"'keeps' is a list in a group"});
  CHECK(form_error(sums + "y = [Mean(t, axis, **y.attrs) for t in x]") ==
        Has{"'y.attrs' is a list in a group"});
  CHECK(form_error(sums + "y = Sum(x[0], axis, keep_dims=keeps[0])") == Has{"but this is one value"});
  CHECK(form_error(sums + "y = [Sum(t, axis, keep_dims=k) for t, k in zip(x, keeps)]") == "no error");
  const std::string negs = "match: y = Neg(x)\ngroup: {}\nreplace: |\n  ";
  CHECK(form_error(negs + "y = [t for t in x if x.rank > 1]") == Has{"neither true nor false"});
  CHECK(form_error(negs + "y = [t for t in x if x.dtype == float32]") ==
        Has{"'x.dtype' is a list in a group"});
  CHECK(form_error(negs + "[set_device(n, x.device) for n in y]") == Has{"'x.device' is a list in a group"});
  CHECK(form_error(negs + "y = [t.name.op(t) for t in x]") == Has{"'t.name' is no node"});
  CHECK(form_error("match: y = Neg(x)\ngroup: {by: [z]}\nreplace: y = x") == Has{"unbound name 'z'"});
  CHECK(form_error("match: y = Neg(x)\ngroup: {min: 0}\nreplace: y = x") == Has{"at least one match"});
  CHECK(form_error("match: y = Neg(x)\ngroup: [x]\nreplace: y = x") == Has{"as in group: {by: [x], min: 2}"});
}

/// What `sources` gives at the one Tanh of the model.
std::string sources_at_tanh(Model model) {
  const Rewritten result =
      rewritten(std::move(model), one_rule("match: n = Tanh(_)\nreplace: set_device(n, str(sources(n)))"));
  REQUIRE(result.journal.firing_count() == 1);
  const Firing& firing = result.journal.firings()[0];
  return firing.evidence->after.nodes.back().node->device;
}

TEST_CASE("sources follows data, and not control edges") {
  CHECK(sources_at_tanh(model_of("n = Neg(c); y = Tanh(b * a + 1, ^n) + d")) == "['a', 'b']");
  CHECK(sources_at_tanh(model_of("y = Tanh(1.0) + a")) == "[]");
}

TEST_CASE("sources has the predicate of a branch that holds only constants") {
  CHECK(sources_at_tanh(model_of(
            "p = Placeholder(dtype=bool, shape=[]); s = Switch(p, p); f = Identity(s:0); t = Identity(s:1)\n"
            "y = Tanh(Merge([Const(^f, value=1.0), Const(^t, value=2.0)]) * a)")) == "['a', 'p']");
}

TEST_CASE("a rule does not pass by a node that reads a variable before a write") {
  const std::string rule = "match: y = Neg(x)\nwhere: x.op == 'Neg'\nreplace: y = x.inputs[0] * 1";
  CHECK(rewritten("v = VariableV2(dtype=float32, shape=[]); n = Neg(v); w = Assign(v, a, ^n); y = Neg(n, ^w)",
                  rule)
            .refusals() == "side-effect");
}

TEST_CASE("sources goes round a loop") {
  CHECK(sources_at_tanh(model_of(
            "m = Merge([Enter(a, frame_name='f'), next]); t = Tanh(m)\n"
            "next = NextIteration(t + Enter(b, frame_name='f', is_constant=true)); y = Exit(t) + c")) ==
        "['a', 'b']");
}

TEST_CASE("sources goes through every caller") {
  const std::string body = "u = Placeholder(dtype=float32); v = Placeholder(dtype=float32); r = u + Tanh(v)";
  Model model = model_of(
      "y = PartitionedCall([a, b], Tout=[float32], f='f') + PartitionedCall([c, d], Tout=[float32], f='f')");
  model.functions["f"] = parse_function("f", Snippet(body, "f"));
  CHECK(sources_at_tanh(model) == "['b', 'd']");
}

}  // namespace
}  // namespace graft::testing
