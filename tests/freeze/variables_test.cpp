#include "engine/base/error.h"
#include "tests/freeze/checked_freeze.h"

namespace graft::testing {
namespace {

const std::string resource_v = "v = VarHandleOp(dtype=float32, shape=[2], shared_name='v')\n";
const std::string reference_v = "v = VariableV2(dtype=float32, shape=[2])\n";
const std::string handle_argument = "h = Placeholder(dtype=resource)\n";

Model holding_v(const std::string& text) {
  Model model = model_of(text);
  store(model, "v", floats({3, 4}));
  return model;
}

TEST_CASE("a frozen variable shares the checkpoint's storage") {
  const Model model = holding_v(resource_v + "y = x * ReadVariableOp(v, dtype=float32)");
  const Frozen frozen = checked_freeze(model);
  CHECK(graph(frozen.model) == graph("y = x * Identity([3.0, 4.0])"));
  const Graph& result = frozen.model.graph;
  CHECK(constant_of(result.node(result.node_named("v")))
            ->tensor()
            .shares_storage_with(model.variables.at("v").read()));
  CHECK(frozen.model.variables.empty());
}

TEST_CASE("each way to read a variable has its plain op") {
  const auto frozen = [](const std::string& text) {
    return graph(checked_freeze(holding_v(resource_v + text), {.outputs = {"y"}}).model);
  };
  const std::string ids = "i = Placeholder(dtype=int64)\n";
  CHECK(frozen(ids + "y = ResourceGather(v, i, dtype=float32, batch_dims=1)") ==
        graph(ids + "y = GatherV2([3.0, 4.0], i, Const(1, dtype=int32), batch_dims=1)"));
  CHECK(frozen(ids + "y = ResourceGatherNd(v, i, dtype=float32)") ==
        graph(ids + "y = GatherNd([3.0, 4.0], i)"));
  CHECK(frozen("y = VariableShape(v, out_type=int64)") == graph("y = Shape([3.0, 4.0], out_type=int64)"));
  CHECK(frozen("y = VarIsInitializedOp(v)") == graph("y = true"));
  CHECK(frozen("d = DisableCopyOnRead(v); y = Neg(x, ^d)") == graph("d = NoOp(); y = Neg(x, ^d)"));
}

TEST_CASE("a handle is retyped through a branch and a loop") {
  const Frozen frozen = checked_freeze(holding_v(resource_v + R"(
    m = Merge([Enter(Switch(x, p):1, frame_name='loop'), next])
    s = Switch(m, LoopCond(Less(m, Enter(10.0, frame_name='loop', is_constant=true))))
    body = Identity(s:1)
    h = Enter(Identity(Switch(v, p):1), frame_name='loop', is_constant=true)
    next = NextIteration(body + ResourceGather(h, Const(1, ^body), dtype=float32))
    y = Exit(s))"));
  CHECK(result_of(frozen, {{"x", Tensor::scalar(1.0F)}, {"p", Tensor::scalar(true)}}) ==
        std::vector<double>{13});
}

TEST_CASE("a reference variable's Ref ops become plain ones") {
  const Frozen frozen = checked_freeze(
      holding_v(reference_v + "s = RefSwitch(RefIdentity(v), p); y = Merge([Neg(s), Identity(s:1)])"));
  CHECK(ops_of(frozen.model.graph) == Names{"Const", "Identity", "Merge", "Neg", "Placeholder", "Switch"});
  CHECK(result_of(frozen, {{"p", Tensor::scalar(false)}}) == std::vector<double>{-3, -4});
}

TEST_CASE("a variable read in a While keeps its shape there") {
  Model model = holding_v(resource_v +
                          "y = Neg(While([x, v], cond='cond', body='body', output_shapes=[?, shape([])]))");
  define(model, "cond", "a = Placeholder(dtype=float32);" + handle_argument + "r = Less(Max(a, 0), 10)",
         {"r"});
  define(model, "body",
         "a = Placeholder(dtype=float32);" + handle_argument + "r = a + ReadVariableOp(h, dtype=float32)",
         {"r", "h"});
  const Frozen frozen = checked_freeze(model);
  const Node& loop = frozen.model.graph.node(frozen.model.graph.node_named("While"));
  CHECK(loop.attr("T").dtypes() == std::vector{DType::float32, DType::float32});
  CHECK(loop.attr("output_shapes").list()[1].shape() == Shape{2});
  CHECK(result_of(frozen, {{"x", floats({0, 0})}}) == std::vector<double>{-9, -12});
}

TEST_CASE("a function is cloned when one caller's variable is frozen and another's is not") {
  Model model = holding_v(resource_v + R"(
    p = Placeholder(dtype=bool)
    w = VarHandleOp(dtype=float32, shape=[2], shared_name='w')
    bump = AssignAddVariableOp(w, [1.0, 1.0])
    a = If(p, [v], Tout=[float32], then_branch='read', else_branch='read')
    b = If(p, [w], ^bump, Tout=[float32], then_branch='read', else_branch='read')
    y = a + b)");
  store(model, "w", floats({10, 20}));
  define(model, "read", handle_argument + "r = ReadVariableOp(h, dtype=float32)", {"r"});
  const Frozen frozen = checked_freeze(model, {.for_saved_model = true});
  CHECK(frozen.model.functions.size() == 2);
  CHECK(count_op(frozen.model.graph, "VarHandleOp") == 1);
  CHECK(notes_of(frozen) == Has{"'w' stays a variable: 'bump' (AssignAddVariableOp) writes it"});
  CHECK(result_of(frozen, {{"p", Tensor::scalar(true)}}) == std::vector<double>{14, 25});
}

TEST_CASE("variables that one tensor may stand for are frozen together or not at all") {
  const std::string either = resource_v + R"(
    w = VarHandleOp(dtype=float32, shape=[2], shared_name='w')
    h = Merge([Switch(v, p), Switch(w, p):1])
  )";
  Model model = holding_v(either + "y = ReadVariableOp(h, dtype=float32)");
  store(model, "w", floats({5, 6}));
  CHECK(result_of(checked_freeze(model), {{"p", Tensor::scalar(true)}}) == std::vector<double>{5, 6});
  Model written = holding_v(
      either + "set = AssignVariableOp(w, x, dtype=float32); y = ReadVariableOp(h, ^set, dtype=float32)");
  store(written, "w", floats({5, 6}));
  CHECK(count_op(checked_freeze(written, {.for_saved_model = true}).model.graph, "VarHandleOp") == 2);
}

TEST_CASE("nodes with one shared name are one variable") {
  const std::string twins = resource_v + "twin = VarHandleOp(dtype=float32, shape=[2], shared_name='v')\n";
  CHECK(result_of(checked_freeze(holding_v(twins + "y = Neg(ReadVariableOp(twin, dtype=float32))")), {}) ==
        std::vector<double>{-3, -4});
  CHECK(freeze_error(holding_v(
            twins +
            "set = AssignVariableOp(twin, x, dtype=float32); y = ReadVariableOp(v, ^set, dtype=float32)")) ==
        Has{"cannot freeze the variable 'v': 'set' (AssignVariableOp) writes it"});
}

TEST_CASE("a writer inside a function is named") {
  Model model = holding_v(resource_v +
                          "p = Placeholder(dtype=bool); y = If(p, [v], Tout=[float32], then_branch='count', "
                          "else_branch='count')");
  define(model, "count",
         handle_argument +
             "bump = AssignAddVariableOp(h, [1.0, 1.0]); r = ReadVariableOp(h, ^bump, dtype=float32)",
         {"r"});
  CHECK(freeze_error(model) == Has{"'v': 'bump' (AssignAddVariableOp) in the function 'count' writes it"});
}

TEST_CASE("a variable whose handle an unknown op takes is not frozen") {
  CHECK(freeze_error(holding_v(resource_v + "y = Neg(Mystery(v, name='m'), T=float32)")) ==
        Has{"'m' (Mystery) may write it"});
}

TEST_CASE("a write that the outputs do not run is no obstacle, but one in another kept signature is") {
  Model model = holding_v(reference_v + "bump = AssignAdd(v, [1.0, 1.0]); y = Identity(v)");
  sign(model, "get", {}, {{"value", "y:0"}});
  sign(model, "increment", {}, {{"value", "bump:0"}});
  const Frozen alone = checked_freeze(model, {.signature = "get"});
  CHECK(count_op(alone.model.graph, "VariableV2") == 0);
  CHECK(notes_of(alone) == Has{"written by a signature that is left out: 'v' (by 'increment')"});
  const Frozen both = checked_freeze(model, {.for_saved_model = true});
  Session session(both.model);
  session.run({}, {both.model.signatures.at("increment").outputs.at("value").tensor});
  CHECK(identical(session.run({}, {both.model.signatures.at("get").outputs.at("value").tensor})[0],
                  floats({4, 5})));
  CHECK(both.model.saver.has_value());
}

TEST_CASE("a GraphDef keeps a variable that its own initializer sets") {
  const Model model =
      model_of(reference_v + "set = Assign(v, [1.0, 2.0]); init = NoOp(^set); y = Neg(AssignAdd(v, x))");
  for (const FreezeOptions& options :
       {FreezeOptions{.outputs = {"y"}, .initializers = {"init"}}, FreezeOptions{}}) {
    Journal journal;
    const Frozen frozen = freeze(model, options, journal);
    CHECK(frozen.model.boundary.initializers == Names{"init"});
    CHECK(result_of(frozen, {{"x", floats({1, 1})}}) == std::vector<double>{-2, -3});
    CHECK(journal.firing_count() == 0);
  }
  CHECK(freeze_error(model, {.outputs = {"y"}}) ==
        Has{"the variable 'v' has no value, and 'AssignAdd' (AssignAdd) writes it"});
}

TEST_CASE("a variable that the checkpoint lacks or contradicts is named") {
  Model model = holding_v(
      resource_v + "w = VariableV2(dtype=float32, shape=[2]); y = w + ReadVariableOp(v, dtype=float32)");
  CHECK(freeze_error(model) == Has{"the variable 'w' is missing from the checkpoint"});
  store(model, "w", floats({1, 2}));
  store(model, "v", floats({1, 2, 3}));
  CHECK(freeze_error(model) ==
        Has{"the variable 'v' is float32[2], but the checkpoint's 'v/key' is float32[3]"});
}

TEST_CASE("a seed that Keras advances goes if no output draws from it") {
  const auto advancing = [](const std::string& output) {
    Model model = model_of(R"(
      seed_generator_state = VarHandleOp(dtype=float32, shape=[2], shared_name='seed')
      seed = ReadVariableOp(seed_generator_state, dtype=float32)
      advance = AssignVariableOp(seed_generator_state, seed + 1)
    )" + output);
    store(model, "seed_generator_state", floats({1, 2}));
    return model;
  };
  CHECK(graph(checked_freeze(advancing("y = Neg(x, ^advance)")).model) == graph("y = Neg(x)"));
  CHECK(freeze_error(advancing("y = Mul(x, seed, ^advance)")) ==
        Has{"'advance' (AssignVariableOp) writes it"});
}

TEST_CASE("a handle is neither an output nor an input") {
  const Model model = holding_v(resource_v + "y = ReadVariableOp(v, dtype=float32)");
  CHECK(freeze_error(model, {.outputs = {"v"}}) == Has{"name a node that reads it"});
  CHECK(freeze_error(model, {.inputs = {{"v"}}, .outputs = {"y"}}) == Has{"cut at the node that reads it"});
  CHECK(freeze_error(holding_v(reference_v + "y = AssignAdd(v, x)"), {.inputs = {{"v"}}, .outputs = {"y"}}) ==
        Has{"'y' needs it to be a variable"});
}

TEST_CASE("a result that cannot fit is refused before anything is read") {
  Model model = model_of(
      "v = VarHandleOp(dtype=float32, shape=[1000000, 640], shared_name='v'); y = Neg(ReadVariableOp(v, "
      "dtype=float32))");
  model.variables["v"] = {"v", []() -> Tensor { fail("read"); }};
  CHECK(freeze_error(model) == Has{"2.4 GiB"});
  CHECK(freeze_error(model) == Has{"--no-freeze"});
  CHECK(checked_freeze(model, {.freeze_variables = false, .for_saved_model = true}).model.variables.size() ==
        1);
  CHECK(freeze_error(model, {.freeze_variables = false}) ==
        Has{"a GraphDef would lose the value of the variable 'v'"});
}

}  // namespace
}  // namespace graft::testing
