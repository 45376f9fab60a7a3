#include "engine/freeze/kept_variables.h"
#include "engine/graph/validate.h"
#include "tests/freeze/checked_freeze.h"

namespace graft::testing {
namespace {

Frozen stated(const Model& model, const FreezeOptions& options) {
  Journal journal;
  Frozen frozen = freeze(model, options, journal);
  finish(frozen.model, options, journal);
  validate(frozen.model);
  check_accounts_for(journal, model, frozen.model);
  return frozen;
}

FreezeOptions binding(std::string name, std::variant<std::string, Tensor> value) {
  return {.outputs = {"y"}, .bindings = {{std::move(name), std::move(value)}}};
}

Model with_two_variables(const std::string& rest = "y = a + b") {
  Model model = model_of(R"(
    table = VarHandleOp(dtype=float32, shape=[2], shared_name='model/embedding')
    bias = VariableV2(dtype=float32, shape=[2])
    a = ReadVariableOp(table, dtype=float32)
    b = Identity(bias)
    )" + rest);
  store(model, "table", floats({1, 2}));
  store(model, "bias", floats({10, 20}));
  model.variables.at("table").key = "layer-0/rows/.ATTRIBUTES/VARIABLE_VALUE";
  return model;
}

using Numbers = std::vector<double>;

TEST_CASE("a bound input leaves every signature that has its key") {
  Model model = model_of("y = x * first; z = x + second", {"y", "z"});
  sign(model, "serving_default", {{"x", "x"}, {"scale", "first"}}, {{"y", "y"}});
  sign(model, "other", {{"x", "x"}, {"scale", "second"}}, {{"z", "z"}});
  const Frozen frozen = stated(model, {.for_saved_model = true, .bindings = {{"scale", "2.5"}}});
  for (const auto& [name, signature] : frozen.model.signatures) CHECK(signature.inputs.size() == 1);
  CHECK(count_op(frozen.model.graph, "Placeholder") == 1);
  CHECK(result_of(frozen, {{"x", floats({2})}}) == Numbers{5});
  CHECK(notes_of(frozen) == Has{"bound 'scale' to 2.5"});
  model.signatures.at("serving_default").outputs["score"] = {"y", DType::float32};
  CHECK(result_of(stated(model, {.bindings = {{"score", "7"}}}),
                  {{"x", floats({2})}, {"scale", floats({2})}}) == Numbers{7});
}

TEST_CASE("a key is not bound if another signature computes its tensor") {
  Model model = model_of("h = Square(x); y = Neg(h)", {"y"});
  sign(model, "serving_default", {{"x", "x"}}, {{"vector", "h"}});
  sign(model, "score", {{"given", "h"}}, {{"y", "y"}});
  CHECK(freeze_error(model, {.for_saved_model = true, .bindings = {{"given", "[1]"}}}) ==
        Has{"the signature 'serving_default' computes"});
  CHECK(freeze_error(model, {.for_saved_model = true, .bindings = {{"h", "[1]"}}}) == "no error");
  CHECK(result_of(stated(model, {.signature = "score", .bindings = {{"given", "[1]"}}}), {}) == Numbers{-1});
}

TEST_CASE("a bound input leaves its key to the input that is renamed to it") {
  Model model = model_of("y = a * b");
  sign(model, "serving_default", {{"x", "a"}, {"scale", "b"}}, {{"y", "y"}});
  FreezeOptions options{.bindings = {{"scale", "2"}}};
  options.key_renames = {{"x", "scale"}};
  CHECK(stated(model, options).model.boundary.inputs == std::vector<std::string>{"scale"});
}

TEST_CASE("a key of the model is bound though the signatures that replace it leave it out") {
  Model model = model_of("y = a * b");
  sign(model, "serving_default", {{"x", "a"}, {"scale", "b"}}, {{"y", "y"}});
  FreezeOptions options{.bindings = {{"scale", "2"}}};
  options.signatures["scaled"] = {.inputs = {{"x", "x"}}, .outputs = {{"y", "y"}}};
  CHECK(result_of(stated(model, options), {{"x", floats({3})}}) == Numbers{6});
}

TEST_CASE("one output of several is bound, and the others are still computed") {
  const Model model = model_of("s = Split(0, x, num_split=2); y = s - s:1");
  CHECK(result_of(stated(model, binding("s:1", "[1]")), {{"x", floats({5, 3})}}) == Numbers{4});
  CHECK(result_of(stated(model, binding("s", "[1]")), {{"x", floats({5, 3})}}) == Numbers{-2});
  FreezeOptions fetched = binding("s:1", "[1]");
  fetched.outputs = {"s:1"};
  CHECK(result_of(stated(model, fetched), {}) == Numbers{1});
  fetched.keep = {"^s$"};
  CHECK(freeze_error(model, fetched) == Has{"--keep holds 's'"});
  CHECK(freeze_error(model, binding("s:2", "[1]")) == Has{"--bind 's:2'"});
}

TEST_CASE("a tensor inside a call is bound, whether the call is inlined or stays") {
  Model model = model_of("call = PartitionedCall([x], f='f', Tout=[float32]); y = Neg(call)");
  define(model, "f", "a = Placeholder(dtype=float32); inner = Square(a); r = a + inner", {"r"});
  for (const char* name : {"call/inner", "inner", "inner:0"})
    CHECK(result_of(stated(model, binding(name, "1")), {{"x", floats({3})}}) == Numbers{-4});
  model.functions.at("f").attrs.set("_noinline", true);
  for (const char* name : {"f/inner", "inner"})
    CHECK(result_of(stated(model, binding(name, "1")), {{"x", floats({3})}}) == Numbers{-4});
}

TEST_CASE("a name that two calls have is refused, with both") {
  Model model = model_of(R"(one = PartitionedCall([x], f='f', Tout=[float32])
                            two = PartitionedCall([one], f='f', Tout=[float32]); y = Neg(two))");
  define(model, "f", "a = Placeholder(dtype=float32); inner = Square(a)", {"inner"});
  CHECK(freeze_error(model, binding("inner", "1")) == Has{"one/inner, two/inner"});
}

TEST_CASE("a bound tensor stays on its branch") {
  const Model model = model_of("s = Switch(x, p); t = Square(s:1); y = Merge([Neg(s), t])");
  const Frozen frozen = stated(model, binding("t", "[7]"));
  CHECK(result_of(frozen, {{"x", floats({3})}, {"p", Tensor::scalar(true)}}) == Numbers{7});
  CHECK(result_of(frozen, {{"x", floats({3})}, {"p", Tensor::scalar(false)}}) == Numbers{-3});
}

TEST_CASE("what waits for a bound node still waits for its effect") {
  Model model = with_two_variables("grown = AssignAdd(bias, [1.0, 1.0]); y = Neg(grown, ^grown)");
  FreezeOptions options = binding("grown", "[5, 6]");
  options.for_saved_model = true;
  const Frozen frozen = stated(model, options);
  CHECK(result_of(frozen, {}) == Numbers{-5, -6});
  CHECK(waits_for(frozen.model.graph, "y", "grown/unbound"));
}

TEST_CASE("a value that does not suit its tensor is refused") {
  const auto error = [](const std::string& type, std::variant<std::string, Tensor> value) {
    return freeze_error(model_of("x = Placeholder(" + type + "); y = Identity(x)"),
                        binding("x", std::move(value)));
  };
  CHECK(error("dtype=int32", "2.5") == Has{"'2.5' is not of type int32"});
  CHECK(error("dtype=int8", "300") == Has{"not of type int8"});
  CHECK(error("dtype=bool", "2") == Has{"not of type bool"});
  CHECK(error("dtype=float32", "true") == Has{"not of type float32"});
  CHECK(error("dtype=float16", "1e6") == Has{"too large for float16"});
  CHECK(error("dtype=float32", Tensor::scalar(1e300)) == Has{"too large for float32"});
  CHECK(error("dtype=float32", Tensor::scalar<int64_t>(1)) == Has{"save the array as float32"});
  CHECK(error("dtype=int32", Tensor::scalar<int64_t>(int64_t{1} << 40)) == Has{"int32 cannot hold"});
  CHECK(error("dtype=float32, shape=[2]", "1") == Has{"the shape [2], but the value has []"});
  CHECK(error("dtype=resource", "1") == Has{"gives a handle"});
  CHECK(error("dtype=float32", Tensor::scalar(0.1)) == "no error");
  CHECK(error("dtype=string, shape=[2]", "['a,b', true]") == "no error");
  CHECK(freeze_error(model_of("y = MatMul(x, [[1.0], [2.0]])"), binding("x", "[[1, 2, 3]]")) ==
        Has{"does not fit 'y' (MatMul)"});
}

TEST_CASE("a name must be known, and given once") {
  const Model model = with_two_variables();
  CHECK(freeze_error(model, binding("tabel", "1")) == Has{"'table'"});
  CHECK(freeze_error(model, {.weights = {{"model/embeding", floats({1, 2})}}}) == Has{"'model/embedding'"});
  CHECK(freeze_error(model, {.outputs = {"b"}, .weights = {{"table", floats({1, 2})}}}) ==
        Has{"would change nothing"});
  CHECK(freeze_error(model, {.weights = {{"y", floats({1, 2})}}}) == Has{"use --bind"});
  CHECK(freeze_error(model,
                     {.bindings = {{"table", "[1, 2]"}}, .weights = {{"layer-0/rows", floats({1, 2})}}}) ==
        Has{"'table' is given a value twice"});
  CHECK(freeze_error(model, {.inputs = {{"a"}}, .bindings = {{"a", "[1, 2]"}}}) ==
        Has{"either fed or bound"});
}

TEST_CASE("a variable takes new weights under each of its names") {
  for (const char* name : {"table", "table:0", "model/embedding", "model/embedding:0", "layer-0/rows",
                           "layer-0/rows/.ATTRIBUTES/VARIABLE_VALUE"}) {
    const Frozen frozen = stated(with_two_variables(), {.weights = {{name, floats({5, 6})}}});
    CHECK(result_of(frozen, {}) == Numbers{15, 26});
    CHECK(notes_of(frozen) == Has{"1 variable, but none to bias"});
  }
}

TEST_CASE("a constant takes new weights, also in a function that stays") {
  Model model = model_of("k = Const([1.0, 1.0]); y = k + PartitionedCall([x], f='f', Tout=[float32])");
  define(model, "f", "a = Placeholder(dtype=float32); scale = Const([2.0, 2.0]); r = a * scale", {"r"});
  model.functions.at("f").attrs.set("_noinline", true);
  const Frozen frozen = stated(model, {.weights = {{"k", floats({0, 1})}, {"scale", floats({3, 4})}}});
  CHECK(result_of(frozen, {{"x", floats({1, 10})}}) == Numbers{3, 41});
  CHECK(freeze_error(model, {.weights = {{"k", floats({0})}}}) == Has{"the shape [2]"});
}

TEST_CASE("an initializer does not undo new weights") {
  const Model model = model_of(
      "v = VariableV2(dtype=float32, shape=[2]); set = Assign(v, [0.0, 0.0]); init = NoOp(^set); y = Neg(v)");
  const Frozen frozen =
      stated(model, {.outputs = {"y"}, .initializers = {"init"}, .weights = {{"v", floats({1, 2})}}});
  CHECK(result_of(frozen, {}) == Numbers{-1, -2});
  CHECK(count_op(frozen.model.graph, "VariableV2") == 0);
}

TEST_CASE("a bound variable is a constant though the others stay, unless it is written") {
  FreezeOptions options = binding("model/embedding", "[5, 6]");
  options.freeze_variables = false;
  options.for_saved_model = true;
  const Frozen frozen = stated(with_two_variables(), options);
  CHECK(result_of(frozen, {}) == Numbers{15, 26});
  CHECK(count_op(frozen.model.graph, "VarHandleOp") == 0);
  CHECK(count_op(frozen.model.graph, "VariableV2") == 1);
  CHECK(freeze_error(with_two_variables("w = AssignAddVariableOp(table, b); y = Neg(a, ^w)"), options) ==
        Has{"'w' (AssignAddVariableOp) writes it"});
}

TEST_CASE("the parts of a variable are kept by the whole's name, but take no array without known slices") {
  Model model = model_of(
      "a = VariableV2(dtype=float32, shape=[1]); b = VariableV2(dtype=float32, shape=[1]);"
      "y = a + b");
  for (const auto& [node, name] : {std::pair("a", "table/part_0"), std::pair("b", "table/part_1")}) {
    model.graph.rename(model.graph.node_named(node), name);
    store(model, name, floats({1}));
  }
  CHECK(stated(model, {.for_saved_model = true, .keep_variables = {"table$"}}).model.variables.size() == 2);
  const FreezeOptions renaming{
      .renames = {{"table/part_0", "first"}}, .for_saved_model = true, .keep_variables = {"table$"}};
  CHECK(KeptVariables(stated(model, renaming).model, renaming).nodes().size() == 2);
  CHECK(freeze_error(model, {.weights = {{"table", floats({1, 2})}}}) == Has{"table/part_0, table/part_1"});
}

TEST_CASE("kept variables stay, and the rest are frozen") {
  for (const char* pattern : {"^table$", "embedding", "rows$", "table:0"}) {
    const Frozen frozen =
        stated(with_two_variables(), {.for_saved_model = true, .keep_variables = {pattern}});
    CHECK(frozen.model.variables.size() == 1);
    CHECK(frozen.model.variables.contains("table"));
    CHECK(result_of(frozen, {}) == Numbers{11, 22});
  }
  const auto error = [](const char* pattern, bool for_saved_model) {
    return freeze_error(with_two_variables(),
                        {.for_saved_model = for_saved_model, .keep_variables = {pattern}});
  };
  CHECK(error("^tabel$", true) == Has{"table"});
  CHECK(error("^tabel$", true) == Has{"matches no variable"});
  CHECK(error("(", true) == Has{"no regular expression"});
  CHECK(error("table", false) == Has{"a GraphDef would lose the value of 'table'"});
}

}  // namespace
}  // namespace graft::testing
