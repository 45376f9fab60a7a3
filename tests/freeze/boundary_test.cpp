#include "tests/freeze/checked_freeze.h"

namespace graft::testing {
namespace {

Model two_signatures(const std::string& first_name) {
  Model model = model_of("a = Neg(in1); b = Abs(in2)");
  sign(model, first_name, {{"x", "in1:0"}}, {{"y", "a:0"}});
  sign(model, "other", {{"x", "in2:0"}}, {{"y", "b:0"}});
  return model;
}

TEST_CASE("a GraphDef gets the default signature, and a SavedModel all") {
  CHECK(graph(checked_freeze(two_signatures("serving_default")).model) == graph("y = Identity(Neg(x))"));
  CHECK(graph(checked_freeze(two_signatures("serving_default"), {.signature = "other"}).model) ==
        graph("y = Identity(Abs(x))"));
  const Frozen all = checked_freeze(two_signatures("serving_default"), {.for_saved_model = true});
  CHECK(all.model.signatures.at("serving_default").outputs.at("y").tensor == "y:0");
  CHECK(all.model.signatures.at("other").inputs.at("x").tensor == "x_1:0");
  CHECK(all.entry_points.size() == 2);
}

TEST_CASE("a wrong or missing choice lists what there is") {
  CHECK(freeze_error(two_signatures("first"), {.signature = "third"}) ==
        Has{"its signatures are first, other"});
  CHECK(freeze_error(two_signatures("first")) == Has{"choose one with --signature"});
  const Model model = model_of("logits = Neg(x)");
  CHECK(freeze_error(model, {.outputs = {"logit"}}) == Has{"did you mean 'logits'"});
  CHECK(freeze_error(model, {.outputs = {"logits:1"}}) == Has{"that Neg has 1 output"});
  CHECK(freeze_error(model, {.initializers = {"init"}}) == Has{"unknown initializer"});
  CHECK(freeze_error(model, {.keep = {"dense"}}) == Has{"--keep 'dense' matches no node"});
  CHECK(freeze_error(model, {.keep = {"("}}) == Has{"no regular expression"});
}

TEST_CASE("a key that is taken or illegal gets a reported substitute") {
  Model model = model_of("score = Neg(p); out = Abs(score)");
  sign(model, "serving_default", {{"my input", "p:0"}}, {{"score", "out:0"}, {"score_1", "score:0"}});
  const Frozen frozen = checked_freeze(model);
  CHECK(frozen.model.boundary.inputs == Names{"my_input"});
  CHECK(frozen.model.boundary.outputs == Names{"score_2", "score_1"});
  CHECK(notes_of(frozen) ==
        Has{"the input 'my input' is named 'my_input', because its key is not a legal node name"});
  CHECK(notes_of(frozen) == Has{"the output 'score' is named 'score_2', because its own name is taken"});
  CHECK(result_of(frozen, {{"my input", floats({2})}}) == std::vector<double>{2});
}

TEST_CASE("two keys may share a tensor, and an output may be an input") {
  Model model = model_of("out = Neg(p)");
  sign(model, "serving_default", {{"x", "p:0"}},
       {{"a", "out:0"}, {"b", "out:0"}, {"echo", "p:0"}, {"x", "p:0"}});
  CHECK(graph(checked_freeze(model).model) ==
        graph("n = Neg(x); a = Identity(n); b = Identity(n); echo = Identity(x)", {"a", "b", "echo", "x"}));
}

TEST_CASE("the parts of a sparse tensor are named after its key") {
  Model model = model_of("y = p + q");
  sign(model, "serving_default", {}, {{"y", "y:0"}});
  model.signatures["serving_default"].inputs["ids"].components = {"p:0", "q:0"};
  CHECK(checked_freeze(model).model.signatures.at("serving_default").inputs.at("ids").components ==
        Names{"ids/0:0", "ids/1:0"});
}

TEST_CASE("a part of a sparse tensor may be spelt with a slash or a dot") {
  Model model = model_of("y = p + q; z = Neg(y)");
  sign(model, "serving_default", {}, {});
  model.signatures["serving_default"].inputs["ids"].components = {"p:0", "q:0"};
  model.signatures["serving_default"].outputs["out"].components = {"y:0", "z:0"};
  for (const std::string separator : {"/", "."}) {
    const FreezeOptions options{.inputs = parse_cuts("ids" + separator + "1=float32[7]"),
                                .outputs = {"out" + separator + "0"}};
    const Model frozen = checked_freeze(model, options).model;
    CHECK(frozen.graph.node(frozen.graph.node_named("ids/1")).attr("shape").shape() == Shape{7});
    CHECK(frozen.boundary.outputs == Names{"y"});
  }
}

TEST_CASE("outputs may be given by their keys, and inputs that they do not need go") {
  Model model = model_of("a = Neg(p); b = Abs(q)");
  sign(model, "serving_default", {{"x", "p:0"}, {"z", "q:0"}}, {{"left", "a:0"}, {"right", "b:0"}});
  const Frozen frozen = checked_freeze(model, {.outputs = {"right"}});
  CHECK(graph(frozen.model) == graph("right = Identity(Abs(z))"));
  CHECK(frozen.model.signatures.at("serving_default").inputs.size() == 1);
}

TEST_CASE("a signature's input is cut off only if no other signature computes it") {
  Model model = model_of("x = Abs(raw); y = Neg(x)");
  sign(model, "serving_default", {{"x", "x:0"}}, {{"y", "y:0"}});
  sign(model, "parse", {{"raw", "raw:0"}}, {{"y", "y:0"}});
  CHECK(graph(checked_freeze(model).model) == graph("y = Neg(x)"));
  CHECK(count_op(checked_freeze(model, {.for_saved_model = true}).model.graph, "Abs") == 1);
}

TEST_CASE("a bare graph becomes a SavedModel with a signature of its own") {
  const Model model = checked_freeze(model_of("x = Placeholder(dtype=float32, shape=[?, 2]); y = Neg(x)"),
                                     {.for_saved_model = true})
                          .model;
  const SignatureTensor& output = model.signatures.at("serving_default").outputs.at("y");
  CHECK(output.tensor == "y:0");
  CHECK(output.shape == Shape{unknown_dim, 2});
  CHECK(model.tags == Names{"serve"});
}

TEST_CASE("the sinks of a training graph leave out what trains, saves and initializes it") {
  Model model = model_of(R"(
    v = VariableV2(dtype=float32, shape=[1])
    `v/Assign` = Assign(v, [0.0])
    init = NoOp(^`v/Assign`)
    `dense/y` = x * Identity(v)
    `gradients/dense/y_grad` = `dense/y` * labels
    `gradients/unused` = Shape(`dense/y`)
    `dense/train` = ApplyGradientDescent(v, 0.1, `gradients/dense/y_grad`)
    save = SaveV2('model', ['v'], [''], [v]))");
  store(model, "v", floats({2}));
  const Frozen frozen = checked_freeze(model, {.keep = {"dense"}});
  CHECK(frozen.model.boundary.outputs == Names{"dense/y"});
  CHECK(frozen.model.boundary.kept == Names{"dense/y"});
  CHECK(notes_of(frozen) == Has{"took dense/y for the outputs"});
  CHECK(result_of(frozen, {{"x", floats({4})}}) == std::vector<double>{8});
}

TEST_CASE("without a checkpoint, an operation on state is a sink like any other") {
  const Model result = checked_freeze(model_of(R"(
    v = VarHandleOp(dtype=float32, shape=[1], shared_name='v')
    init = AssignVariableOp(v, [0.0])
    bump = AssignAddVariableOp(v, [1.0])
    y = Neg(ReadVariableOp(v, dtype=float32)))"))
                           .model;
  CHECK(result.boundary.outputs == Names{"bump", "y"});
  CHECK(result.boundary.initializers == Names{"init"});
}

TEST_CASE("a kept node stays though no output needs it") {
  CHECK(checked_freeze(model_of("aux = Abs(x); y = Neg(x)"), {.outputs = {"y"}, .keep = {"^aux$"}})
            .model.graph.find("aux"));
}

TEST_CASE("a rename reaches every reference, and two nodes may swap names") {
  Model model =
      model_of("v = VariableV2(dtype=float32, shape=[1]); a = Neg(v, _class=['loc:@v']); b = Abs(a)");
  store(model, "v", floats({2}));
  sign(model, "serving_default", {}, {{"b", "b:0"}});
  model.collections["watched"].nodes = {"a:0", "gone:0"};
  Journal journal;
  const Frozen frozen = freeze(
      model,
      {.renames = {{"a", "b"}, {"b", "a"}, {"v", "w"}}, .freeze_variables = false, .for_saved_model = true},
      journal);
  const Model& result = frozen.model;
  CHECK(result.graph.node(result.graph.node_named("b")).attr("_class") ==
        AttrValue(AttrValue::List{"loc:@w"}));
  CHECK(result.signatures.at("serving_default").outputs.at("b").tensor == "a:0");
  CHECK(result.collections.at("watched").nodes == Names{"b:0"});
  CHECK(result_of(frozen, {}) == std::vector<double>{2});
  check_accounts_for(journal, model, result);
  CHECK(freeze_error(model, {.renames = {{"a", "b"}}}) == Has{"that name is taken"});
  CHECK(freeze_error(model, {.renames = {{"a", "_a"}}}) == Has{"not a legal node name"});
  CHECK(freeze_error(model, {.renames = {{"zzz", "c"}}}) == Has{"no node is named 'zzz'"});
}

TEST_CASE("a colocation with a pruned node is dropped") {
  CHECK(graph(checked_freeze(model_of("gone = Abs(x); y = Neg(x, _class=['loc:@gone'])"), {.outputs = {"y"}})
                  .model) == graph("y = Neg(x)"));
}

TEST_CASE("a journal that only counts gives the same numbers") {
  const Model model = two_signatures("serving_default");
  Journal full;
  Journal counts(Journal::Detail::counts);
  freeze(model, {}, full);
  CHECK_FALSE(freeze(model, {.keep_reference = false}, counts).reference);
  REQUIRE(counts.tallies().size() == full.tallies().size());
  for (size_t i = 0; i < full.tallies().size(); ++i)
    CHECK(counts.tallies()[i].nodes_removed == full.tallies()[i].nodes_removed);
}

}  // namespace
}  // namespace graft::testing
