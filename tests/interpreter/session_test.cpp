#include "engine/interpreter/session.h"

#include <set>

#include "engine/base/error.h"
#include "engine/tensor/convert.h"
#include "tests/support/functions.h"
#include "tests/support/notation.h"
#include "tests/support/testing.h"

namespace graft::testing {
namespace {

std::string shown(const Fetched& fetched) {
  switch (fetched.outcome) {
    case Fetched::Outcome::computed: return fetched.value.valid() ? format_values(fetched.value, 20) : "done";
    case Fetched::Outcome::dead: return "dead";
    case Fetched::Outcome::unsupported: return "unsupported: " + fetched.problem;
    case Fetched::Outcome::failed: break;
  }
  return "failed: " + fetched.problem;
}

std::string fetch(Session& session, const std::string& name, const Feeds& feeds = {}) {
  return shown(session.try_run(feeds, {name}).front());
}

std::string fetch(const Model& model, const std::string& name, const Feeds& feeds = {},
                  SessionOptions options = {}) {
  Session session(model, std::move(options));
  return fetch(session, name, feeds);
}

std::string result_of(const std::string& text, const Feeds& feeds = {}) {
  return fetch(model_of(text), "y", feeds);
}

/// Counts to `bound`, and computes `next_total` from `total` each time.
std::string summing_loop(const std::string& bound, const std::string& next_total) {
  return fmt::format(R"(
    m = Merge([Enter(0, frame_name='f'), next_i])
    go = LoopCond(Less(m, Enter({}, frame_name='f', is_constant=true)))
    s = Switch(m, go); i = Identity(s:1); count = Exit(s)
    next_i = NextIteration(i + Const(1, ^i))
    t = Switch(Merge([Enter(100, frame_name='f'), next_total]), go); total = Identity(t:1)
    next_total = NextIteration({}, T=int32)
    y = Exit(t))",
                     bound, next_total);
}

TEST_CASE("only what the fetches need is run") {
  const Model model = model_of("a = Neg(x); b = Neg(z); y = a + b");
  CHECK(fetch(model, "a", {{"x", Tensor::scalar(2.0F)}}) == "-2.0");
  CHECK(fetch(model, "y", {{"x", Tensor::scalar(2.0F)}}) == Has{"failed: input 'z': no value was fed"});
  CHECK(fetch(model, "y", {{"a", Tensor::scalar(2.0F)}, {"b:0", Tensor::scalar(1.0F)}}) == "3.0");
}

TEST_CASE("one port of a node can be fed while another is computed") {
  CHECK(result_of("s = Unpack([1, 2], num=2); y = s - s:1", {{"s:1", Tensor::scalar(10)}}) == "-9");
}

TEST_CASE("a feed of the wrong type or shape is named") {
  const std::string text = "x = Placeholder(dtype=float32, shape=[?, 2]); y = Neg(x)";
  CHECK(result_of(text, {{"x", Tensor::zeros(DType::float32, {1, 3})}}) ==
        "failed: input 'x' takes float32[?, 2], but was fed float32[1, 3]");
  CHECK(result_of(text, {{"x", Tensor::zeros(DType::int32, {1, 2})}}) == Has{"but was fed int32[1, 2]"});
}

TEST_CASE("deadness follows data and control edges, but not the Switch itself") {
  const std::string branch = "s = Switch(1.0, true); taken = Identity(s:1); other = Identity(s)\n";
  CHECK(result_of(branch + "y = Neg(other)") == "dead");
  CHECK(result_of(branch + "y = Const(2, ^other)") == "dead");
  CHECK(result_of(branch + "y = Const(2, ^s)") == "2");
  CHECK(result_of(branch + "t = ControlTrigger(^other); y = Const(2, ^t)") == "2");
  CHECK(result_of(branch + "m = Merge([other, taken], ^other); y = Identity(m:1)") == "1");
  CHECK(result_of(branch + "y = Merge([other, Neg(other)], ^taken)") == "dead");
}

TEST_CASE("a loop runs until its condition fails") {
  CHECK(result_of(summing_loop("5", "total + i")) == "110");
  CHECK(result_of(summing_loop("0", "total + i")) == "100");
  CHECK(fetch(model_of(summing_loop("5", "total + i")), "i") == Has{"inside a loop"});
  CHECK(result_of(summing_loop("5", "total + 1")) == Has{"different loop frames"});
}

TEST_CASE("what the interpreter lacks costs only the tensors that depend on it") {
  const Model loop = model_of(summing_loop("5", "Custom(total)"));
  Session session(loop);
  const std::vector<Fetched> both = session.try_run({}, {"count", "y"});
  CHECK(shown(both[0]) == "5");
  CHECK(shown(both[1]) == Has{"unsupported: node 'Custom' (Custom)"});
  CHECK(result_of(summing_loop("0", "Custom(total)")) == "100");
  CHECK(result_of("s = Switch(Custom(1.0), true, T=float32); y = Merge([s, Const(2.0, ^s)])") ==
        Has{"unsupported"});
}

TEST_CASE("a failure is not hidden by a dead branch") {
  CHECK(result_of("s = Switch(1, true); y = Merge([s + Gather([1], 7), s:1])") ==
        Has{"failed: node 'Gather'"});
}

TEST_CASE("a write that had to be skipped makes later reads unknown") {
  Model model = model_of(R"(
    v = VarHandleOp(dtype=float32, shape=[], shared_name='v')
    init = AssignVariableOp(v, Custom(1.0), dtype=float32)
    other = Neg(1.0)
    y = ReadVariableOp(v, dtype=float32))");
  model.boundary.initializers = {"init"};
  CHECK(fetch(model, "y") == Has{"unsupported: node 'Custom'"});
  CHECK(fetch(model, "other") == "-1.0");
}

TEST_CASE("a variable is read from the checkpoint once, when first needed, and keeps what is written") {
  Model model = model_of("v = VariableV2(dtype=int32, shape=[]); other = Neg(1); y = AssignAdd(v, 1)");
  int reads = 0;
  model.variables["v"] = {"v", [&] { return Tensor::scalar(40 + ++reads); }};
  Session session(model);
  CHECK(fetch(session, "other") == "-1");
  CHECK(reads == 0);
  CHECK(fetch(session, "y") == "42");
  CHECK(fetch(session, "y") == "43");
}

TEST_CASE("a reference is read by the op that computes with it") {
  const std::string text =
      "v = Assign(VariableV2(dtype=int32, shape=[]), 1); alias = Identity(v); copy = Snapshot(v)\n"
      "w = AssignAdd(v, 10, ^alias, ^copy)\n";
  CHECK(result_of(text + "y = Neg(alias, ^w)") == "-11");
  CHECK(result_of(text + "y = Neg(copy, ^w)") == "-1");
}

TEST_CASE("another order changes only what the edges leave open") {
  const std::string text = "v = Assign(VariableV2(dtype=int32, shape=[]), 1); w = AssignAdd(v, 10)\n";
  const auto results = [](const Model& model) {
    std::set<std::string> seen;
    for (uint64_t order = 0; order < 20; ++order) seen.insert(fetch(model, "y", {}, {.order_seed = order}));
    return seen;
  };
  CHECK(results(model_of(text + "y = Identity(Neg(v), ^w)")) == std::set<std::string>{"-1", "-11"});
  CHECK(results(model_of(text + "y = Neg(v, ^w)")) == std::set<std::string>{"-11"});
  CHECK(results(model_of(summing_loop("5", "total + i"))) == std::set<std::string>{"110"});
}

TEST_CASE("a call runs the nodes that its function says must run") {
  Model model = model_of("y = StatefulPartitionedCall([x], Tout=[float32], f='f')");
  add_function(model, "f", "check = Assert(Less(a, 0.0), [a]); r = Neg(a)", {"r", "^check"});
  CHECK(fetch(model, "y", {{"x", Tensor::scalar(-1.0F)}}) == "1.0");
  CHECK(fetch(model, "y", {{"x", Tensor::scalar(1.0F)}}) ==
        "failed: node 'check' (Assert) in function 'f': assertion failed: 1.0");
}

TEST_CASE("a function takes its attributes from the call") {
  Model model =
      model_of("a = Leaky(-1.0, slope=0.5); b = Leaky(-1.0, slope=0.25); y = AddV2(a, b, T=float32)");
  Graph& body = add_function(model, "Leaky", "r = LeakyRelu(x)").body;
  body.set_attr(body.node_named("r"), "alpha", AttrPlaceholder{"slope"});
  CHECK(fetch(model, "y") == "-0.75");
}

TEST_CASE("If and Case choose as TensorFlow does") {
  const auto chosen = [](const std::string& text) {
    Model model = model_of(text);
    add_function(model, "one", "r = 1");
    add_function(model, "two", "r = 2");
    return fetch(model, "y");
  };
  for (const auto& [predicate, result] : {std::pair{"0.5", "1"}, {"0", "2"}, {"''", "2"}, {"[0]", "1"}}) {
    CHECK(chosen("y = If(" + std::string(predicate) +
                 ", [], Tout=[int32], then_branch='one', else_branch='two')") == result);
  }
  CHECK(chosen("y = Case(0, [], Tout=[int32], branches=['one', 'two'])") == "1");
  CHECK(chosen("y = Case(-1, [], Tout=[int32], branches=['one', 'two'])") == "2");
}

TEST_CASE("a run that would not end is refused") {
  const SessionOptions tight{.limits = {.steps = 50, .depth = 10}};
  CHECK(fetch(model_of(summing_loop("51", "total")), "y", {}, tight) ==
        "unsupported: loop 'f': the run is over the limit of 50 loop iterations and calls");
  Model model = model_of(
      "w = While([1.0], cond='yes', body='same'); y = PartitionedCall([1.0], Tout=[float32], f='self')");
  add_function(model, "yes", "r = Equal(a, a, T=float32)");
  add_function(model, "same", "r = Neg(a)");
  add_function(model, "self", "r = PartitionedCall([a], Tout=[float32], f='self')");
  CHECK(fetch(model, "w", {}, tight) ==
        Has{"unsupported: node 'w' (While): the run is over the limit of 50"});
  CHECK(fetch(model, "y", {}, tight) == Has{"nested over the limit of 10 deep"});
}

TEST_CASE("a run that takes too much memory is refused") {
  const Model model = model_of("a = Fill([9000000], 1.0); y = AddN([a, Neg(a), Abs(a)])");
  CHECK(fetch(model, "y", {}, {.limits = {.memory_bytes = 1 << 20}}) ==
        Has{"over the limit of 1.0 MiB of memory"});
}

TEST_CASE("a tensor is freed after its last use") {
  const Model model =
      model_of("list = TensorListReserve([1], 3, element_dtype=float32); y = Neg(TensorListLength(list))");
  std::weak_ptr<TensorObject> list;
  bool was_freed = false;
  const auto observer = [&](const std::string& /*function*/, NodeId id, std::span<const Tensor> outputs) {
    if (model.graph.name(id) == "list") list = outputs[0].object();
    if (model.graph.name(id) == "TensorListLength") CHECK(!list.expired());
    if (model.graph.name(id) == "y") was_freed = list.expired();
  };
  CHECK(fetch(model, "y", {}, {.observer = observer}) == "-3");
  CHECK(was_freed);
}

TEST_CASE("random draws follow from the seed and the inlined name") {
  const std::string draw = "RandomUniform([3], dtype=float32)";
  Model called = model_of("c = StatefulPartitionedCall([], Tout=[float32], f='f')");
  add_function(called, "f", "r = " + draw);
  const std::string values = fetch(called, "c");
  CHECK(fetch(model_of("`c/r` = " + draw), "c/r") == values);
  CHECK(fetch(model_of("y = " + draw), "y", {}, {.random_names = {{"y", "c/r"}}}) == values);
  CHECK(fetch(model_of("y = " + draw), "y") != values);
  CHECK(fetch(called, "c", {}, {.seed = 1}) != values);
  Session session(called);
  CHECK(fetch(session, "c") == values);
  CHECK(fetch(session, "c") != values);
}

TEST_CASE("a caller may supply the results of pure nodes") {
  const auto seven = [](const Node& /*node*/, std::span<const Tensor> /*inputs*/) {
    return Tensors{Tensor::scalar(7)};
  };
  CHECK(fetch(model_of("y = Identity(Neg(1))"), "y", {}, {.evaluate_pure = seven}) == "7");
}

TEST_CASE("a model reads only files in its own directory") {
  const Scratch scratch;
  const std::string outside = scratch.write("secret.txt", "secret");
  Model model = model_of("name = Placeholder(dtype=string); y = ReadFile(name)");
  model.files = {scratch.write("model/graph.pb", "")};
  scratch.write("model/words.txt", "words");
  std::filesystem::create_symlink(outside, scratch / "model/link.txt");
  const auto read = [&](const std::string& name) {
    return fetch(model, "y", {{"name", Tensor::scalar(name)}});
  };
  CHECK(read("words.txt") == "'words'");
  for (const std::string& name :
       std::vector<std::string>{outside, "../secret.txt", "link.txt", "absent.txt"}) {
    CHECK(read(name) == Has{"is no file in the model's directory"});
  }
}

TEST_CASE("a deep graph needs no deep stack") {
  Model model;
  Port last{model.graph.add(make_const("n", Tensor::scalar(3)))};
  for (int i = 0; i < 50'000; ++i)
    last = {model.graph.add(make_identity("n" + std::to_string(i), DType::int32), {last})};
  CHECK(fetch(model, model.graph.name(last)) == "3");
}

}  // namespace
}  // namespace graft::testing
