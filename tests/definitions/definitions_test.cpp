#include "engine/analysis/shapes.h"
#include "engine/base/json.h"
#include "engine/base/text.h"
#include "engine/commands.h"
#include "engine/notation/graph_notation.h"
#include "engine/pipeline.h"
#include "engine/tensor/convert.h"
#include "engine/verify/compare_models.h"
#include "tests/support/functions.h"
#include "tests/support/notation.h"
#include "tests/support/testing.h"

namespace graft::testing {
namespace {

constexpr std::string_view acme = R"(definitions:
  AcmeGelu(x): 0.5 * x * (1 + Erf(x * 0.7071067811865476))
  AcmeRmsNorm(x, gain, epsilon=0.000001): |
    power = Mean(Square(x), -1, keep_dims=true)
    y = x * Rsqrt(power + epsilon) * gain
  AcmeDense(x, w, b): Relu(BiasAdd(MatMul(x, w), b))
  AcmeClip(x, top=100000.0): Minimum(x, top)
  AcmeBounds(x, axes=[1], keep=false): |
    low = Min(x, axes, keep_dims=keep)
    high = Max(x, axes, keep_dims=keep)
    [low, high]
)";

constexpr std::string_view dense_layer = "y = Relu(BiasAdd(MatMul(x, random([3, 2])), [0.5, -0.25]))";
constexpr std::string_view dense_pattern =
    "y = Relu(BiasAdd(MatMul(x, w, transpose_a=false, transpose_b=false), b))";

std::string pack_with(std::string_view match, std::string_view replace, std::string_view more = "") {
  return fmt::format("{}rules:\n  - id: r\n    match: {}\n    replace: {}\n    {}\n", acme, match, replace,
                     more);
}

RuleSet rules_of(std::string_view pack) { return parse_rules(pack, vocabulary()); }

/// The graph may read `x`, a float32[?, 3].
Model model_on_x(std::string_view text, std::vector<std::string> outputs = {}) {
  return model_of(fmt::format("x = Placeholder(dtype=float32, shape=[?, 3])\n{}", text), std::move(outputs));
}

Outcome rewritten_by(std::string_view pack, Model model) {
  RewriteOptions options{.verification = {.mode = VerifyOptions::Mode::require}};
  options.freezing.outputs = model.boundary.outputs;
  return rewrite(std::move(model), rules_of(pack), options);
}

std::string verdict_text(std::string_view pack, Model model) {
  return render(rewritten_by(pack, std::move(model)).audit.verdict);
}

std::vector<double> values_of(std::string_view pack, std::string_view text) {
  Model model = model_of(std::string(text));
  use_definitions(model, rules_of(pack).definitions);
  return to_doubles(Session(model).run({}, model.boundary.outputs)[0]);
}

std::string lint_error(std::string_view lines) {
  return error_of([&] { rules_of(fmt::format("definitions:\n  {}\n", lines)); });
}

/// Runs a command on a pack that is given as text.
struct PackFolder : Scratch {
  Finished graft(const char* command, std::string_view pack, std::vector<std::string> arguments = {}) const {
    arguments.insert(arguments.begin(), {command, write("pack.yaml", pack)});
    return run_graft(std::move(arguments));
  }
};

}  // namespace

TEST_CASE("fusing a dense layer into a defined op is equivalent, and the op is what is written") {
  const Outcome outcome =
      rewritten_by(pack_with(dense_pattern, "y = AcmeDense(x, w, b)"), model_on_x(dense_layer));
  CHECK(outcome.status == Outcome::Status::accepted);
  CHECK(render(outcome.audit.verdict) == Has{"relies on the definition of AcmeDense"});
  const Node& fused = outcome.model.graph.node(outcome.model.graph.node_named("y"));
  CHECK(fused.is("AcmeDense"));
  CHECK(fused.attrs == Attrs{{"T", DType::float32}});
  CHECK(outcome.model.graph.size() == 4);
}

TEST_CASE("a wrong rule on a defined op is blamed, and its reproducer fails again") {
  struct Case {
    std::string_view match, replace, graph;
  };
  for (const Case& wrong : {Case{dense_pattern, "y = AcmeDense(x, w, -b)", dense_layer},
                            Case{"y = AcmeGelu(x)", "y = Relu(x)", "y = AcmeGelu(x, T=float32)"}}) {
    const Verdict verdict =
        rewritten_by(pack_with(wrong.match, wrong.replace), model_on_x(wrong.graph)).audit.verdict;
    CHECK(verdict.status == Verdict::Status::different);
    REQUIRE(verdict.culprit);
    const std::string tests = "tests:\n" + indented_lines(verdict.culprit->reproducer, "      ");
    const Finished run =
        PackFolder().graft("test", pack_with(wrong.match, wrong.replace, tests), {"--no-search"});
    CHECK(run.exit_code == 1);
    CHECK(run.out == Has{"the rule fired, but should have left the graph unchanged"});
    CHECK(run.out == Has{"different: "});
  }
}

TEST_CASE("inputs are steered at a decision inside a definition") {
  CHECK(verdict_text(pack_with("y = AcmeClip(x)", "y = x"), model_on_x("y = Neg(AcmeClip(x, T=float32))")) ==
        Has{"different"});
  CHECK(verdict_text(pack_with("y = Abs(x)", "y = AcmeClip(Maximum(x, -x))"), model_on_x("y = Abs(x)")) ==
        Has{"different"});
  const Verdict verdict =
      compare_models(model_on_x("y = Neg(x)"), model_on_x("y = AcmeClip(Neg(x), T=float32)"),
                     {.definitions = rules_of(acme).definitions});
  CHECK(verdict.status == Verdict::Status::different);
}

TEST_CASE("a defined op is checked in a function and in a loop") {
  Model branching =
      model_on_x(R"(y = StatelessIf(Greater(Sum(x, [0, 1]), 0), [x], Tout=[float32], then_branch='f',
                                                  else_branch='f'))");
  add_function(branching, "f", "y = Minimum(x, 2.0)");
  const Model loop = model_on_x(R"(
    i = Merge(Enter(0, frame_name='w'), next_i)
    v = Merge(Enter(x, frame_name='w'), next_v)
    go = LoopCond(Less(i, Const(3, ^i)))
    si = Switch(i, go)
    sv = Switch(v, go)
    body = Identity(si:1)
    next_i = NextIteration(body + Const(1, ^body))
    next_v = NextIteration(Minimum(sv:1 + sv:1, Const(2.0, ^body)))
    y = Exit(sv:0))");
  for (const Model& model : {branching, loop}) {
    const auto verdict_with = [&](std::string_view replace) {
      return verdict_text(pack_with("y = Minimum(x, 2)", replace, "fires: 1"), model);
    };
    CHECK(verdict_with("y = AcmeClip(Neg(Neg(x)), top=2)") == Has{"equivalent: 1 output agreed"});
    CHECK(verdict_with("y = AcmeClip(x, top=3)") == Has{"culprit: "});
  }
}

TEST_CASE("the search builds graphs from a pattern that holds a defined op, and varies its attributes") {
  const std::string formula = "y = x / Sqrt(Mean(x * x, -1, keep_dims=true) + {}) * g";
  const auto tested = [&](std::string_view match, std::string_view epsilon) {
    const std::string pack =
        pack_with(match, fmt::format(fmt::runtime(formula), epsilon), "numerics: rounding");
    return PackFolder().graft("test", pack, {"--combinations", "5"}).out;
  };
  CHECK(tested("y = AcmeRmsNorm(x, g, epsilon=e)", "e") == Has{"no counterexample in"});
  CHECK(tested("y = AcmeRmsNorm(x, g)", "0.000001") == Has{"found a counterexample"});
}

TEST_CASE("attributes serve as constants and as attributes, and definitions use each other") {
  CHECK(values_of(acme, "b = AcmeBounds([[1.0, 5], [3, 2]], T=float32, axes=[0]); y = Sub(b:1, b:0)") ==
        std::vector<double>{2, 3});
  const std::string_view pack = R"(definitions:
  Outer(x, slope=0.25): |
    rest = 1 - slope
    x = Inner(x, alpha=rest)
    x * 2 ** 2 + Cast(x > 0, DstT=T)
  Inner(x, alpha=0.5): LeakyRelu(x, alpha=alpha)
)";
  CHECK(values_of(pack, "y = Outer([-1.0, 2], T=float32)") == std::vector<double>{-3, 9});
  CHECK(values_of(pack, "y = Outer(Const([-1.0], dtype=float16), T=float16, slope=0.5)") ==
        std::vector<double>{-2});
}

TEST_CASE("a definition gives the types and shapes of all outputs") {
  Model model = model_on_x("b = AcmeBounds(x, T=float32, keep=true); t = Best(x, T=float32)");
  use_definitions(model, rules_of(fmt::format("{}  Best(x, k=2): TopKV2(x, k)\n", acme)).definitions);
  ShapeInference shapes(model);
  CHECK(shapes.shape(model.graph.tensor_named("b:1")) == Shape{unknown_dim, 1});
  CHECK(shapes.shape(model.graph.tensor_named("t:1")) == Shape{unknown_dim, 2});
  CHECK(model.graph.dtype(model.graph.tensor_named("t:1")) == DType::int32);
}

TEST_CASE("a defined op is merged like a pure one, but neither it nor what follows is folded") {
  const Outcome outcome = rewritten_by(fmt::format("imports: [default]\n{}  AcmeSame(x): x\n", acme),
                                       model_on_x(R"(sizes = AcmeSame([-1, 1], T=int32)
                    y = Reshape(AcmeGelu(x, T=float32) / AcmeGelu(x, T=float32) * Exp(AcmeGelu(2.0, T=float32)),
                                Snapshot(sizes) * [1, 3]))"));
  const std::string result = graph_notation(outcome.model.graph);
  CAPTURE(result);
  CHECK(outcome.audit.output.census.ops.at("AcmeGelu") == 2);
  CHECK(result == Has{"Exp("});
  CHECK(result == Has{"AcmeSame("});
  for (const char* replace : {"y = AcmeGelu(2.0 + k)", "y = eval(AcmeGelu(k))"}) {
    const Outcome made = rewritten_by(pack_with("y = Erfc(const k)", replace, "numerics: changes"),
                                      model_on_x("y = x * Erfc(1.0)"));
    const auto& ops = made.audit.output.census.ops;
    CHECK(ops.contains("AcmeGelu") != ops.contains("Erfc"));
  }
}

TEST_CASE("a new node has every attribute, even one at its default") {
  const Outcome outcome = rewritten_by(pack_with("y = Minimum(x, 100000)", "y = AcmeClip(x)"),
                                       model_on_x("y = Minimum(x, 100000.0)"));
  CHECK(outcome.model.graph.node(outcome.model.graph.node_named("y")).attrs ==
        Attrs{{"T", DType::float32}, {"top", 100000.0F}});
}

TEST_CASE("each rule set has its own meaning, and a run without the pack has none") {
  const std::string rule = "rules: [{id: r, match: y = Abs(x), replace: y = AcmeOwn(x)}]\n";
  const RuleSet right = rules_of("definitions: {AcmeOwn(x): Abs(x)}\n" + rule);
  const RuleSet wrong = rules_of("definitions: {AcmeOwn(x): Relu(x)}\n" + rule);
  const Model model = model_on_x("y = Abs(x)");
  CHECK(rewrite(model, wrong).audit.verdict.status == Verdict::Status::different);
  const Outcome fused = rewrite(model, right);
  CHECK(fused.audit.verdict.status == Verdict::Status::equivalent);

  CHECK(find_op("AcmeOwn") == nullptr);
  CHECK(error_of([&] { rules_of(rule); }) == Has{"unknown op 'AcmeOwn'"});
  CHECK(rewrite(model, rules_of("ops: [AcmeOwn]\n" + rule)).audit.verdict.status !=
        Verdict::Status::equivalent);
  CHECK(compare_models(model, fused.model).status == Verdict::Status::unverified);
  CHECK(compare_models(model, fused.model, {.definitions = wrong.definitions}).status ==
        Verdict::Status::different);
  const RuleSet undoing =
      rules_of("ops: [AcmeOwn]\nrules: [{id: r, match: y = AcmeOwn(x), replace: y = Abs(x), fires: 1}]");
  CHECK(rewrite(fused.model, undoing).audit.verdict.basis.definitions.empty());
}

TEST_CASE("find and explain know a defined op") {
  const RuleSet rules = rules_of(pack_with("y = AcmeClip(x, top=5)", "y = Minimum(x, 5)"));
  const Model model = model_on_x("y = AcmeClip(x, T=float32)");
  CHECK(find_pattern(model, "n = AcmeClip(_)",
                     {.conditions = {"n.attrs.top > 9 and n.rank == 2"}, .rules = rules})
            .size() == 1);
  CHECK(explanation_text(explain_rule(model, rules, "r", "y")) == Has{"attribute 'top' of 'y' is 1"});
}

TEST_CASE("a node that the definition does not describe is an error, or leaves the verdict partial") {
  const auto error_on = [](std::string_view text) {
    return error_of([&] { rewritten_by(acme, model_on_x(text)); });
  };
  CHECK(error_on("y = AcmeGelu(x, T=float32, approximate=true)") ==
        Has{"node 'y' has the attribute 'approximate'"});
  CHECK(error_on("y = AcmeGelu(x, x, T=float32)") == Has{"has 2 inputs, but takes 1"});
  CHECK(error_on("y = AcmeGelu(x)") == Has{"lacks the attribute 'T'"});
  const std::string verdict = verdict_text(pack_with("y = AcmeGelu(x)", "y = x"),
                                           model_on_x("y = -AcmeGelu(Cast(x, DstT=int32), T=int32)"));
  CHECK(verdict == Has{"does not cover these types and attributes"});
  CHECK(!verdict.starts_with("equivalent"));
}

TEST_CASE("a wrong definition is a lint error with its place") {
  const std::pair<const char*, const char*> cases[] = {
      {"Relu(x): x", "one of TensorFlow's own ops"},
      {"Op(x): Op(x)", "Op -> Op"},
      {"Op(x): Other(x)\n  Other(x): Op(x) + 1", "Op -> Other -> Op"},
      {"Op(x): Erff(x)", "did you mean 'Erf'?"},
      {"Op(input): input + inptu", "did you mean 'input'?"},
      {"Op(x, y): x", "the input 'y' is not used"},
      {"Op(x): a = Neg(x); Abs(x)", "'a' is not used"},
      {"Op(x): Relu(x, x)", "takes 1 input, not 2"},
      {"Op(x): x * (x > 0)", "Cast(a, DstT=T)"},
      {"Op(x): x + Shape(x)", "an input needs int32"},
      {"Op(table, ids): GatherV2(table, ids, 0)", "inputs of several types need --op-defs"},
      {"Op(x, axis=1.0): Mean(x, axis)", "[0.5] cannot be of type int"},
      {"Op(x): x + RandomUniform(Shape(x), dtype=T)", "cannot use RandomUniform"},
      {"Op(x): Cholesky(x)", "graft cannot run Cholesky"},
      {"Op(x, n=2): Split(0, x, num_split=n)", "the number of outputs depends on an attribute"},
      {"Op(x, a): LeakyRelu(x, alpha=a)", "cannot be a tensor"},
      {"Op(x): Conv2D(x, x)", "needs the attribute 'strides'"},
      {"Op(x): x.shape", "cannot ask about a tensor"},
      {"Op(x): len(x)", "can call only ops"},
      {"Op(x, x): x", "'x' is given twice"},
      {"Op(x, a=none): x", "cannot have this default"},
      {"Op(x, k=?): x * k", "cannot have this default"},
      {"Op(x, k=[1, ?]): Reshape(x, k)", "cannot have this default"},
      {"Op(x, alpha=0.2): LeakyRelu(x)", "the attribute 'alpha' is not used"},
      {"Op(x, k=2.0): k = 3; x * k", "the attribute 'k' is not used"},
      {"Op(x, k=2, _k=2): x * k", "'k' is given twice"},
      {"Op(_x): '[]'", "gives no output"},
      {"Op(_x): NoOp()", "gives no output"},
      {"Op(x): (x, NoOp())", "gives no output"},
      {"Op(): 1", "has no input"},
      {"Op(x): [x, x]", "a block that starts with '|'"},
      {"op(x): x", "starts with a capital"},
      {"Op(x): Relu(x)\n  Op(y): Abs(y)", "defined differently at rules.yaml:2"}};
  for (const auto& [lines, message] : cases) {
    const std::string error = lint_error(lines);
    CHECK(error == Has{message});
    CHECK(error == Has{"--> rules.yaml:"});
  }
  CHECK(lint_error("Op(x, _mask, _tile=8): x\n  Bits(a, b): BitwiseAnd(a, b)\n  Low(s): StringLower(s)") ==
        "no error");
}

TEST_CASE("definitions cannot grow without bound") {
  std::string doubling = "Op0(x): Neg(x)";
  for (int i = 1; i < 20; ++i) doubling += fmt::format("\n  Op{}(x): Op{}(Op{}(x))", i, i - 1, i - 1);
  CHECK(lint_error(doubling) == Has{"too large"});
}

TEST_CASE("importers get the definitions, and two packs must agree on them") {
  const PackFolder folder;
  folder.write("ops.yaml", acme);
  const std::string importer = "imports: [{path: ops.yaml}]\ndefinitions:\n";
  CHECK(folder.graft("lint", importer + "  Twice(x): AcmeGelu(AcmeGelu(x))").exit_code == 0);
  CHECK(folder.graft("lint", importer + "  AcmeClip(x,top=1e5): Minimum( x, top )").exit_code == 0);
  CHECK(folder.graft("lint", importer + "  AcmeClip(x, top=6.0): Minimum(x, top)").err == Has{"ops.yaml:7"});
}

TEST_CASE("a definition takes the signature of --op-defs, and must fit it") {
  const PackFolder folder;
  const std::vector<std::string> flags = {"--op-defs", folder.write("ops.pbtxt", R"(
    op { name: "AcmeLookup"
         input_arg { name: "tables" type_attr: "T" number_attr: "N" } input_arg { name: "ids" type: DT_INT32 }
         output_arg { name: "rows" type_attr: "T" }
         attr { name: "T" type: "type" } attr { name: "N" type: "int" }
         attr { name: "scale" type: "float" default_value { f: 1 } } })")};
  const Finished run = folder.graft("test", R"(
definitions:
  AcmeLookup(tables, ids, scale): GatherV2(ConcatV2(tables, 0), ids, 0) * scale
rules:
  - id: r
    match: y = GatherV2(ConcatV2(ts..., 0), ids, 0, batch_dims=0)
    replace: y = AcmeLookup(ts, ids)
    tests:
      - given: |
          a = random([2, 3]); b = random([4, 3]); i = Placeholder(dtype=int32, shape=[5])
          y = GatherV2(ConcatV2(a, b, 0), i, 0)
        expect: y = AcmeLookup([a, b], i)
)",
                                    {flags[0], flags[1], "--no-search"});
  CAPTURE(run.out);
  CHECK(run.exit_code == 0);
  CHECK(run.out.find("not checked") == std::string::npos);
  const std::pair<const char*, const char*> misfits[] = {
      {"(tables): AddN(tables)", "takes 2 inputs, not 1"},
      {"(ids, tables): AddN(tables)", "takes 'ids' at another place"},
      {"(ts, _i, shift=1.0): AddN(ts)", "has no attribute 'shift'"},
      {"(ts, _i, scale=2.0): AddN(ts)", "has the default 1"},
      {"(ts, _i): AddN(ts) > 0", "is float32, but its definition gives bool"},
      {"(ts, i): (AddN(ts), i)", "has 1 output, but its definition gives 2"}};
  for (const auto& [rest, message] : misfits)
    CHECK(folder.graft("lint", fmt::format("definitions:\n  AcmeLookup{}", rest), flags).err == Has{message});
}

TEST_CASE("every command that loads packs takes --op-defs") {
  const PackFolder folder;
  const std::string op_defs = folder.write(
      "ops.pbtxt",
      R"(op { name: "AcmeSwish" input_arg { name: "x" type: DT_FLOAT } output_arg { name: "y" type: DT_FLOAT } })");
  const std::string pack = folder.write("swish.yaml", R"(rules:
  - id: swish
    numerics: rounding
    match: y = x * Sigmoid(x)
    replace: y = AcmeSwish(x)
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          y = a * Sigmoid(a)
        expect: y = AcmeSwish(a)
)");
  const std::string model = folder / "model.pb";
  save_model(model_on_x("y = x * Sigmoid(x)"), model, Format::binary_graph);
  for (std::vector<std::string> command :
       std::vector<std::vector<std::string>>{{"lint"},
                                             {"test", "--combinations", "1"},
                                             {"packs"},
                                             {"packs", "lock"},
                                             {"rewrite", model, "--dry-run", "--rules"},
                                             {"find", model, "AcmeSwish(_)", "--rules"},
                                             {"explain", model, "--rule", "swish", "--node", "y", "--rules"},
                                             {"verify", model, model, "--rules"},
                                             {"run", model, "--feed", "x=[[1, 2, 3]]", "--rules"}}) {
    command.push_back(pack);
    CAPTURE(command[0]);
    CHECK(run_graft(command).err == Has{"unknown op 'AcmeSwish'"});
    command.insert(command.end(), {"--op-defs", op_defs});
    CHECK(run_graft(command).exit_code == 0);
  }
}

TEST_CASE("verify and run take definitions from --rules, and the JSON lists them") {
  const Scratch scratch;
  const std::string pack =
      scratch.write("acme.yaml", fmt::format("{}  AcmeRelu6(x): Relu(AcmeClip(x, top=6))\n", acme));
  save_model(model_on_x("y = Relu6(x)"), scratch / "a.pb", Format::binary_graph);
  save_model(model_on_x("y = AcmeRelu6(x, T=float32)"), scratch / "b.pb", Format::binary_graph);
  CHECK(run_graft({"verify", scratch / "a.pb", scratch / "b.pb"}).exit_code == 3);
  const Finished verified =
      run_graft({"verify", scratch / "a.pb", scratch / "b.pb", "--rules", pack, "--json"});
  CHECK(verified.exit_code == 0);
  CHECK(Json::parse(verified.out)["basis"]["definitions"].dump() == R"(["AcmeClip","AcmeRelu6"])");
  CHECK(run_graft({"run", scratch / "b.pb", "--rules", pack, "--feed", "x=[[-1, 2, 9]]", "--check-shapes"})
            .out == Has{"[[0.0, 2.0, 6.0]]"});
}

TEST_CASE("in a stored function, the outputs of a defined op are found by their names") {
  Model model = model_on_x("y = PartitionedCall([x], Tout=[float32], f='f')");
  add_function(model, "f", "b = AcmeBounds(x, T=float32); y = Sub(b:1, b:0)");
  const RuleSet rules = rules_of(acme);
  use_definitions(model, rules.definitions);
  // The names outlast the meaning.
  use_definitions(model, {});
  const Scratch scratch;
  save_model(model, scratch / "m.pb", Format::binary_graph);
  Model loaded = load_model(scratch / "m.pb");
  const RuleSet renamed = rules_of("definitions:\n  AcmeBounds(x): (x, -x)");
  CHECK(error_of([&] {
          Model copy = loaded;
          use_definitions(copy, renamed.definitions);
        }) == Has{"the definition has output_0:0, output_1:0"});
  use_definitions(loaded, rules.definitions);
  const Tensor x = Tensor::of<float>({1, 3}, {1, 7, 2});
  CHECK(to_doubles(Session(loaded).run({{"x", x}}, {"y"})[0]) == std::vector<double>{6});
}

TEST_CASE(
    "a new node in a function calls its output as the model does, or else a note says that it is a guess") {
  Model model = model_on_x(
      "y = StatelessIf(Greater(Sum(x, [0, 1]), 0), [x], Tout=[float32], then_branch='f', else_branch='f')");
  add_function(model, "f", "y = Neg(Minimum(x, 2.0))");
  const Scratch scratch;
  const Outcome made = rewritten_by(
      "definitions: {AcmeTop(x): 'capped = Minimum(x, 2)'}\n"
      "rules: [{id: r, match: 'y = Minimum(x, 2)', replace: y = AcmeTop(x)}]",
      model);
  CHECK(join(made.audit.notes, "\n") == Has{"AcmeTop (capped)"});
  save_model(made.model, scratch / "made.pb", Format::binary_graph);
  const Outcome moved = rewritten_by(
      "definitions: {AcmeTop(x): 'Minimum(x, 2)'}\n"
      "rules: [{id: r, match: y = -AcmeTop(x), replace: y = -1 * AcmeTop(x * 1)}]",
      load_model(scratch / "made.pb"));
  save_model(moved.model, scratch / "moved.pbtxt", Format::text_graph);
  CHECK(scratch.read("moved.pbtxt") == Has{"AcmeTop:capped:0"});
  CHECK(moved.audit.notes.empty());
}

TEST_CASE("a definition covers an attribute that it does not read only at the default, or if it says so") {
  const PackFolder folder;
  const std::string op_defs = folder.write("ops.pbtxt", R"(
    op { name: "Usual" input_arg { name: "x" type_attr: "T" } output_arg { name: "y" type_attr: "T" }
         attr { name: "T" type: "type" } attr { name: "negate" type: "bool" default_value { b: false } } }
    op { name: "Needy" input_arg { name: "x" type_attr: "T" } output_arg { name: "y" type_attr: "T" }
         attr { name: "T" type: "type" } attr { name: "mode" type: "int" } })");
  save_model(model_on_x("y = Abs(x)"), folder / "m.pb", Format::binary_graph);
  const auto rewritten = [&](std::string_view definitions, std::string_view call) {
    const std::string pack = folder.write(
        "p.yaml", fmt::format("definitions:\n  {}\nrules: [{{id: r, match: y = Abs(x), replace: 'y = {}'}}]",
                              definitions, call));
    return run_graft({"rewrite", folder / "m.pb", "--rules", pack, "--op-defs", op_defs, "--dry-run",
                      "--verify", "require"});
  };
  CHECK(rewritten("Usual(x): Abs(x)", "Usual(x, negate=false)").exit_code == 0);
  const Finished other = rewritten("Usual(x): Abs(x)", "Usual(x, negate=true)");
  CHECK(other.exit_code == 3);
  CHECK(other.err == Has{"it does not read 'negate', which is true and not false"});
  CHECK(rewritten("Usual(x): Abs(x)\n  Outer(x): Usual(x, negate=true)", "Outer(x)").exit_code == 3);
  CHECK(rewritten("Needy(x): Abs(x)", "Needy(x, mode=1)").err == Has{"'mode', which has no default"});
  CHECK(rewritten("Needy(x, mode): Abs(x)", "Needy(x, mode=1)").err ==
        Has{"the attribute 'mode' is not used"});
  CHECK(rewritten("Needy(x, _mode): Abs(x)", "Needy(x, mode=1)").exit_code == 0);
  CHECK(rewritten("Own(x, _tile=8): Abs(x)", "Own(x, tile=4)").exit_code == 0);
}

TEST_CASE("a disabled pack's definitions go, unless a pack that runs imports it") {
  const Scratch scratch;
  const std::string ops = scratch.write("ops.yaml", acme);
  const std::string other = scratch.write("other.yaml", "definitions: {AcmeGelu(x): Relu(x)}");
  const std::string user = scratch.write("user.yaml", "imports: [other.yaml]");
  const auto count = [&](const std::vector<std::string>& packs) {
    return load_rules({.packs = packs, .disable = {"other"}}, vocabulary()).definitions.size();
  };
  CHECK(count({other}) == 0);
  CHECK(count({ops, other}) == 5);
  CHECK(count({user}) == 1);
}

TEST_CASE("packs lists definitions in every form") {
  const PackFolder folder;
  CHECK(folder.graft("packs", acme).out == Has{"  definition AcmeClip(x, top=100000.0)\n"});
  CHECK(folder.graft("packs", acme, {"--markdown"}).out ==
        Has{"  AcmeClip(x, top=100000.0): |\n    Minimum(x, top)\n"});
  const Json listed = Json::parse(folder.graft("packs", acme, {"--json"}).out)["packs"][0]["definitions"][3];
  CHECK(listed["op"] == "AcmeClip");
  CHECK(listed["statements"] == "Minimum(x, top)");
}

}  // namespace graft::testing
