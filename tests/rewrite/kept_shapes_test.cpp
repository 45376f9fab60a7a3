#include <fmt/format.h>

#include <deque>

#include "engine/analysis/facts.h"
#include "engine/analysis/model_shapes.h"
#include "engine/rewrite/firing/fire.h"
#include "tests/rewrite/rewriting.h"
#include "tests/support/functions.h"

namespace graft::testing {
namespace {

/// Fires rules one at a time, and never starts afresh.
class SingleFirings {
 public:
  explicit SingleFirings(Model model) : model_(std::move(model)), effects_(model_) {
    const auto shared = std::make_shared<Workspace::Shared>();
    workspaces_.emplace_back(model_, effects_, nullptr, shared);
    for (auto& [name, function] : model_.functions)
      workspaces_.emplace_back(model_, effects_, &function, shared);
    check_shapes();
  }

  /// At the node of this name, in whichever graph has it.
  bool fire_at(const std::string& name, const std::string& rule_keys) {
    const RuleSet rules = one_rule(rule_keys);
    Workspace& workspace = holder_of(name);
    Matcher matcher(workspace, rules.rules[0], [&](const Match& match) {
      return std::holds_alternative<Fired>(
          fire(workspace, rules.rules[0], std::span(&match, 1), {.in_detail = true}));
    });
    return matcher.match_at(workspace.graph().node_named(name));
  }

  /// Once all that is kept has been compared with what is inferred afresh.
  std::string shape(const std::string& name) {
    check_shapes();
    Workspace& workspace = holder_of(name);
    return to_string(workspace.shapes().shape({workspace.graph().node_named(name)}));
  }

  bool has_recorded_shapes(const std::string& name) {
    const Graph& graph = holder_of(name).graph();
    return graph.node(graph.node_named(name)).attrs.find("_output_shapes") != nullptr;
  }

 private:
  Workspace& holder_of(const std::string& name) {
    const auto found = std::ranges::find_if(
        workspaces_, [&](Workspace& workspace) { return workspace.graph().find(name).has_value(); });
    REQUIRE(found != workspaces_.end());
    return *found;
  }

  void check_shapes() {
    for (Workspace& workspace : workspaces_) {
      const std::string function = workspace.function_name();
      ShapeInference fresh(model_, function.empty() ? nullptr : &model_.functions.at(function));
      for (const NodeId id : workspace.graph().nodes()) {
        for (int port = 0; port < output_count(workspace.graph().node(id)).value_or(1); ++port) {
          const TensorFacts& kept = workspace.shapes().facts({id, port});
          INFO(function, ": ", workspace.graph().name(id), " is kept as ", to_string(kept.shape));
          CHECK(same_facts(kept, fresh.facts({id, port})));
        }
      }
    }
  }

  Model model_;
  Effects effects_;
  std::deque<Workspace> workspaces_;
};

const std::string two_rows = "x = Placeholder(dtype=float32, shape=[2, 3])\n";
const std::string one_argument = "arg = Placeholder(dtype=float32)\n";
const std::string doubles_rows = "numerics: changes\nmatch: n = Neg(a)\nreplace: n = ConcatV2([a, a], 0)";

std::string call_of(const std::string& function, const std::string& argument) {
  return "PartitionedCall([" + argument + "], f='" + function + "', Tout=[float32])";
}

TEST_CASE("a new shape reaches all that depends on it, firing after firing") {
  SingleFirings firings(model_of(two_rows + "p = Neg(x); q = Neg(Sin(p)); y = Fill(Shape(Cos(q)), 1.0)"));
  REQUIRE(firings.fire_at("q", doubles_rows));
  CHECK(firings.shape("y") == "[4, 3]");
  REQUIRE(firings.fire_at("p", doubles_rows));
  CHECK(firings.shape("y") == "[8, 3]");
}

TEST_CASE("a new shape passes nodes that were replaced or bypassed, and not inferred since") {
  SingleFirings firings(model_of(two_rows + "p = Neg(x); q = Square(Sin(p)); r = Identity(q); y = Cos(r)"));
  REQUIRE(firings.fire_at("r", "match: n = Identity(a)\nreplace: bypass(n)"));
  REQUIRE(firings.fire_at("q", "match: n = Square(a)\nreplace: n = Abs(a) * Abs(a)"));
  REQUIRE(firings.fire_at("p", doubles_rows));
  CHECK(firings.shape("y") == "[4, 3]");
}

TEST_CASE("a new value reaches the shapes that are made of it") {
  SingleFirings firings(model_of("size = Abs([2, 3]); y = Sin(Fill(Identity(size), 1.0))"));
  REQUIRE(firings.fire_at("size", "numerics: changes\nmatch: n = Abs(a)\nreplace: n = Square(a)"));
  CHECK(firings.shape("y") == "[4, 9]");
}

TEST_CASE("a new shape goes round a loop's back edge") {
  SingleFirings firings(model_of(two_rows + R"(
      merged = Merge([Enter(x, frame_name='f'), next])
      s = Switch(merged, LoopCond(Enter(true, frame_name='f', is_constant=true)))
      step = Neg(s:1); next = NextIteration(step); y = Exit(s))"));
  CHECK(firings.shape("y") == "[2, 3]");
  REQUIRE(firings.fire_at("step", doubles_rows));
  CHECK(firings.shape("y") == "[?, 3]");
}

TEST_CASE("a refused edit leaves the shapes as they were") {
  SingleFirings firings(model_of(two_rows + "s = Sum(x, 0); y = Sin(s)"));
  CHECK_FALSE(firings.fire_at("s", "match: n = Sum(_a, _b)\nreplace: set_attr(n, 'keep_dims', true)"));
  CHECK(firings.shape("s") == "[3]");
}

TEST_CASE("with the next new shape, a variable that may now be assigned any loses its own") {
  SingleFirings firings(model_of(
      two_rows + "v = VariableV2(dtype=float32, shape=[2, 3]); set = Assign(v, x); y = Sin(v); z = Neg(x)",
      {"set", "y", "z"}));
  CHECK(firings.shape("y") == "[2, 3]");
  REQUIRE(firings.fire_at(
      "set", "numerics: changes\nmatch: n = Assign(_v, _a)\nreplace: set_attr(n, 'validate_shape', false)"));
  REQUIRE(firings.fire_at("z", doubles_rows));
  CHECK(firings.shape("y") == to_string(Shape()));
}

Model chain_of_calls(int filler_nodes) {
  Model model = model_of(two_rows + "p = Neg(x); y = " + call_of("second", call_of("outer", "p")));
  std::string filler = "arg";
  std::string text = one_argument;
  for (int i = 0; i < filler_nodes; ++i)
    text += fmt::format("f{} = Sin({})\n", i, std::exchange(filler, fmt::format("f{}", i)));
  add_function(model, "inner", text + "in_inner = Neg(" + filler + "); last = Neg(in_inner)");
  add_function(model, "outer", one_argument + "in_outer = " + call_of("inner", "arg"));
  add_function(model, "second", one_argument + "in_second = " + call_of("leaf", "arg"));
  add_function(model, "leaf", one_argument + "in_leaf = Cos(arg)");
  return model;
}

TEST_CASE("a new shape reaches callees, callers, and what those call next") {
  for (const int filler_nodes : {0, 300}) {
    SingleFirings firings(chain_of_calls(filler_nodes));
    REQUIRE(firings.fire_at("p", doubles_rows));
    CHECK(firings.shape("in_inner") == "[4, 3]");
    REQUIRE(firings.fire_at("in_inner", doubles_rows));
    CHECK(firings.shape("in_leaf") == "[8, 3]");
    REQUIRE(firings.fire_at("last", doubles_rows));
    CHECK(firings.shape("y") == "[16, 3]");
  }
}

TEST_CASE("a new shape reaches a caller, though the function itself knows none") {
  Model model = model_of(
      two_rows + "y = " + call_of("next", call_of("shared", "x")) + "\nz = " + call_of("shared", "unshaped"),
      {"y", "z"});
  add_function(model, "shared", one_argument + "in_shared = Neg(arg)");
  add_function(model, "next", one_argument + "in_next = Cos(arg)");
  SingleFirings firings(std::move(model));
  REQUIRE(firings.fire_at("in_shared", doubles_rows));
  CHECK(firings.shape("in_next") == "[4, 3]");
}

TEST_CASE("a While hands a new shape back to its functions") {
  Model model = model_of(two_rows + "y = While([x], cond='again', body='step')");
  add_function(model, "again", one_argument + "in_again = Sin(arg); Less(Sum(in_again, [0, 1]), 9.0)");
  add_function(model, "step", one_argument + "first = Sin(arg); last = Neg(first)");
  SingleFirings firings(std::move(model));
  REQUIRE(firings.fire_at("last", doubles_rows));
  CHECK(firings.shape("first") == "[?, 3]");
  CHECK(firings.shape("in_again") == "[?, 3]");
}

TEST_CASE("a call that was inlined into another graph passes its arguments from there") {
  SingleFirings firings(chain_of_calls(0));
  REQUIRE(firings.fire_at("y", "match: n = PartitionedCall(...)\nreplace: inline(n)"));
  REQUIRE(firings.fire_at("p", doubles_rows));
  CHECK(firings.shape("y") == "[4, 3]");
}

TEST_CASE("recorded shapes go each time that they may be wrong, and only then") {
  Model model = model_of(two_rows + R"(
      p = Neg(x); q = Neg(p); r = Sin(q, _output_shapes=[[2, 3]]); aside = Cos(x, _output_shapes=[[2, 3]])
      y = )" + call_of("custom", call_of("opaque", "r")),
                         {"y", "aside"});
  add_function(model, "opaque",
               one_argument + "in_opaque = Custom(arg, _output_shapes=[[2, 3]]); Sin(in_opaque, T=float32)");
  add_function(model, "custom", one_argument + "in_custom = Cos(arg)");
  SingleFirings firings(std::move(model));
  CHECK(firings.shape("in_custom") == "[2, 3]");
  REQUIRE(firings.fire_at("q", doubles_rows));
  CHECK_FALSE(firings.has_recorded_shapes("r"));
  CHECK_FALSE(firings.has_recorded_shapes("in_opaque"));
  CHECK(firings.shape("in_custom") == to_string(Shape()));
  REQUIRE(firings.fire_at("r", "match: n = Sin(_a)\nreplace: set_attr(n, '_output_shapes', [[4, 3]])"));
  REQUIRE(firings.has_recorded_shapes("r"));
  REQUIRE(firings.fire_at("p", doubles_rows));
  CHECK_FALSE(firings.has_recorded_shapes("r"));
  CHECK(firings.has_recorded_shapes("aside"));
}

TEST_CASE("each function knows its arguments, however many shapes pass through one helper") {
  constexpr int count = 24;
  std::string text;
  for (int i = 1; i <= count; ++i) {
    text += fmt::format("x{0} = Placeholder(dtype=float32, shape=[{0}])\nh{0} = {1}\ny{0} = {2}\n", i,
                        call_of("helper", fmt::format("x{}", i)),
                        call_of(fmt::format("f{}", i), fmt::format("h{}", i)));
  }
  Model model = model_of(text);
  add_function(model, "helper", one_argument + "r = Neg(arg)");
  for (int i = 1; i <= count; ++i)
    add_function(model, fmt::format("f{}", i), one_argument + fmt::format("t{} = Tanh(arg)", i));
  ModelShapes shapes(model);
  for (int i = 1; i <= count; ++i) {
    const Function& function = model.functions.at(fmt::format("f{}", i));
    CHECK(shapes.of(&function).shape({function.arguments[0]}) == Shape{i});
  }
}

TEST_CASE("a signature states the shape that the last firing left") {
  Model model = model_of(two_rows + "y = Sin(Neg(Neg(x)))");
  model.signatures["serve"].outputs["y"] = {"y:0", DType::float32, {2, 3}};
  const Rewritten result = rewritten(std::move(model), one_rule(doubles_rows));
  CHECK(result.model.signatures.at("serve").outputs.at("y").shape == Shape{8, 3});
}

}  // namespace
}  // namespace graft::testing
