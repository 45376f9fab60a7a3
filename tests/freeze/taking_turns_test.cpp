#include "engine/commands.h"
#include "engine/pipeline.h"
#include "tests/freeze/checked_freeze.h"

namespace graft::testing {
namespace {

const std::string counter_v = "v = VarHandleOp(dtype=float32, shape=[2], shared_name='v')\n";
/// The write lies on a branch that is never taken.
const std::string never_counted = counter_v + R"(
  s = Switch(x, false)
  add = AssignAddVariableOp(v, s:1)
  m = Merge([Identity(s:0), Identity(s:1, ^add)])
  read = ReadVariableOp(v, ^m, dtype=float32)
  y = m * Neg(read))";

Model with_saved_v(const std::string& text) {
  Model model = model_of(text);
  store(model, "v", floats({3, 4}));
  return model;
}

RuleSet folding_and(const std::string& more = "") {
  return parse_rules("imports: [default, conditions]\n" + more, vocabulary());
}

Outcome run_by_turns(const Model& model, const RuleSet& rules, FreezeOptions options = {}) {
  options.outputs = {"y"};
  Outcome outcome = rewrite(model, rules, {.freezing = std::move(options)});
  check_accounts_for(outcome.audit.journal, model, outcome.model);
  return outcome;
}

TEST_CASE("a variable is frozen once a rule has removed its last writer, and the rules go on") {
  for (const bool for_saved_model : {false, true}) {
    const Outcome outcome =
        run_by_turns(with_saved_v(never_counted), folding_and(), {.for_saved_model = for_saved_model});
    CHECK(graph(outcome.model) == graph("y = x * [-3.0, -4.0]"));
    CHECK(outcome.audit.verdict.status == Verdict::Status::equivalent);
    CHECK(outcome.audit.notes.empty());
  }
}

TEST_CASE("a variable that the rules leave a writer is refused") {
  const RuleSet rules = parse_rules("imports: [default]", vocabulary());
  CHECK(error_of([&] { run_by_turns(with_saved_v(never_counted), rules); }) ==
        Has{"cannot freeze the variable 'v': 'add' (AssignAddVariableOp) writes it"});
}

TEST_CASE("a refusal tells how to lose the writer") {
  Model model = with_saved_v(counter_v + R"(
    on = Placeholder(dtype=bool, shape=[])
    y = If(on, [x, v], Tout=[float32], then_branch='counting', else_branch='plain'))");
  const std::string body =
      "a = Placeholder(dtype=float32); h = Placeholder(dtype=resource); r = a * ReadVariableOp(h, "
      "dtype=float32)";
  define(model, "counting", body + "; add = AssignAddVariableOp(h, a)", {"r"}, {"add"});
  define(model, "plain", body, {"r"});
  const RuleSet rules = parse_rules("imports: [default]", vocabulary());
  const FreezeOptions bound{.bindings = {{"on", std::string("false")}}};
  CHECK(error_of([&] { run_by_turns(model, rules); }) == Has{"--rules strip-training may"});
  CHECK(error_of([&] { run_by_turns(model, rules, bound); }) == Has{"add --rules inference"});

  // The branch becomes a call that has the output's name.
  const Outcome outcome = run_by_turns(model, folding_and(), bound);
  CHECK(graph(outcome.model) == graph("y = x * [3.0, 4.0]"));
  CHECK(outcome.audit.verdict.status == Verdict::Status::equivalent);
}

TEST_CASE("a variable that a function finds by name keeps its value through the rules") {
  const auto rewritten_with = [](const std::string& condition, bool for_saved_model) {
    Model model = with_saved_v(counter_v + R"(
      first = If(false, [x, v], Tout=[float32], then_branch='given', else_branch='ignored')
      y = Neg(If()" + condition +
                               ", [first], Tout=[float32], then_branch='named', else_branch='plain'))");
    const std::string a = "a = Placeholder(dtype=float32);";
    const std::string read = "r = a * ReadVariableOp(h, dtype=float32)";
    define(model, "given", a + "h = Placeholder(dtype=resource);" + read, {"r"});
    define(model, "ignored", a + "h = Placeholder(dtype=resource); r = Exp(a)", {"r"});
    define(model, "named", a + "h = VarHandleOp(dtype=float32, shape=[2], shared_name='v');" + read, {"r"});
    define(model, "plain", a + "r = Abs(a)", {"r"});
    Outcome outcome = run_by_turns(model, folding_and(), {.for_saved_model = for_saved_model});
    CHECK(outcome.audit.verdict.status == Verdict::Status::equivalent);
    return outcome;
  };
  CHECK(graph(rewritten_with("true", false).model) == graph("y = Neg(Exp(x) * [3.0, 4.0])"));
  const Outcome open = rewritten_with("Placeholder(dtype=bool, shape=[])", true);
  REQUIRE(open.audit.notes.size() == 1);
  CHECK(open.audit.notes[0] == Has{"'v' stays a variable"});
}

TEST_CASE("'once' and 'fires' hold over all the turns") {
  const Outcome outcome = run_by_turns(with_saved_v(never_counted), folding_and(R"(
rules:
  - id: early
    once: true
    fires: 1
    match: n = Placeholder()
    replace: insert_after(n, Snapshot(n))
  - id: late
    fires: 1
    numerics: rounding
    match: y = a * const k
    replace: y = a / (1 / k)
)"));
  CHECK(outcome.status == Outcome::Status::accepted);
  CHECK(count_op(outcome.model.graph, "Snapshot") == 1);
}

TEST_CASE("a wrong rule is blamed in a later turn") {
  const Outcome outcome = run_by_turns(with_saved_v(never_counted), folding_and(R"(
rules:
  - {id: wrong, match: y = a * const k, replace: y = a + k})"));
  REQUIRE(outcome.audit.verdict.culprit.has_value());
  CHECK(outcome.audit.verdict.culprit->rule == Has{"wrong"});
}

TEST_CASE("a firing is checked against the functions as freezing has left them") {
  Model model = with_saved_v(counter_v + R"(
    s = Switch(x, false)
    add = AssignAddVariableOp(v, s:1)
    m = Merge([Identity(s:0), Identity(s:1, ^add)])
    is_large = Greater(Max(ReadVariableOp(v, ^m, dtype=float32), 0), 1.0)
    y = Neg(If(is_large, [m, v], Tout=[float32], then_branch='scaled', else_branch='shifted')))");
  const std::string arguments = "a = Placeholder(dtype=float32); h = Placeholder(dtype=resource);";
  define(model, "scaled", arguments + "r = a * ReadVariableOp(h, dtype=float32)", {"r"});
  define(model, "shifted", arguments + "r = a + ReadVariableOp(h, dtype=float32)", {"r"});
  const Outcome outcome = run_by_turns(model, folding_and());
  CHECK(graph(outcome.model) == graph("y = Neg(x * [3.0, 4.0])"));
  CHECK(outcome.audit.verdict.status == Verdict::Status::equivalent);
}

TEST_CASE("find and explain see the later turns") {
  const Model model = with_saved_v(never_counted);
  const RuleSet rules = folding_and();
  const FreezeOptions freezing{.outputs = {"y"}};
  FindPatternOptions options;
  options.freezing = freezing;
  CHECK(find_pattern(model, "_ * const _", options).empty());
  options.rules = rules;
  CHECK(find_pattern(model, "_ * const _", options).size() == 1);
  CHECK(explain_rule(model, rules, "fold-constants", "Neg", freezing).outcome ==
        RuleExplanation::Outcome::fired);
  CHECK(explain_rule(model, rules, "drop-noop", "read", freezing).note ==
        Has{"cleanup/bypass-identity removed"});
}

TEST_CASE("an assignment of a variable to itself is no write, unless it may undo one") {
  const std::string restoring = counter_v + "old = ReadVariableOp(v, dtype=float32); y = Neg(old, ^back);";
  const auto variables_left = [](const Model& model, FreezeOptions options = {}) {
    options.outputs = {"y"};
    options.for_saved_model = true;
    return checked_freeze(model, options).model.variables.size();
  };
  CHECK(variables_left(with_saved_v(restoring + "back = AssignVariableOp(v, Identity(old))")) == 0);
  CHECK(variables_left(
            with_saved_v("v = VariableV2(dtype=float32, shape=[2]); y = Neg(Assign(v, Identity(v)))")) == 0);
  CHECK(variables_left(with_saved_v(restoring + "back = AssignVariableOp(v, old)"), {.keep = {"old"}}) == 1);
  const Frozen undone = checked_freeze(
      with_saved_v(restoring +
                   "add = AssignAddVariableOp(v, x, ^old); back = AssignVariableOp(v, old, ^add)"),
      {.outputs = {"y"}, .for_saved_model = true});
  CHECK(undone.model.graph.node(undone.model.graph.node_named("back")).is("AssignVariableOp"));

  Model calling =
      with_saved_v(counter_v + "y = StatefulPartitionedCall([v], f='f', Tout=[float32], _noinline=true)");
  define(
      calling, "f",
      "h = Placeholder(dtype=resource); r = ReadVariableOp(h, dtype=float32); back = AssignVariableOp(h, r)",
      {"r"}, {"back"});
  CHECK(variables_left(calling) == 0);
}

TEST_CASE("an initializer goes with the last reader of its table") {
  Model model = model_of(R"(
    table = HashTableV2(key_dtype=int32, value_dtype=float32, shared_name='table')
    fill = LookupTableImportV2(table, Const([1], dtype=int32), [2.0])
    s = Switch(x, false)
    y = Neg(Merge([Exp(s:0), LookupTableFindV2(table, Cast(s:1, DstT=int32), 0.0)])))");
  model.boundary.initializers = {"fill"};
  const Outcome outcome = run_by_turns(model, folding_and());
  CHECK(graph(outcome.model) == graph("y = Neg(Exp(x))"));
  CHECK(outcome.model.boundary.initializers.empty());
  CHECK(outcome.audit.notes.empty());
  CHECK(run_by_turns(model, folding_and(), {.initializers = {"fill"}}).model.boundary.initializers ==
        Names{"fill"});
}

TEST_CASE("no note names an asset whose last reader the rules have removed") {
  Model model = model_of(R"(
    path = Placeholder(dtype=string, shape=[])
    table = HashTableV2(key_dtype=string, value_dtype=int64, shared_name='table')
    fill = InitializeTableFromTextFileV2(table, path, key_index=-2, value_index=-1)
    s = Switch(x, false)
    id = LookupTableFindV2(table, AsString(s:1), Const(-1, dtype=int64))
    y = Neg(Merge([Exp(s:0), Cast(id, DstT=float32)])))");
  model.boundary.initializers = {"fill"};
  model.assets.push_back({"path:0", "words.txt", "/models/assets/words.txt"});
  const Outcome outcome =
      rewrite(model, folding_and(),
              {.freezing = {.outputs = {"y"}}, .verification = {.mode = VerifyOptions::Mode::off}});
  CHECK(graph(outcome.model) == graph("y = Neg(Exp(x))"));
  CHECK(outcome.audit.notes.empty());
}

TEST_CASE("an input that the rules leave unread stays, with a note") {
  const Outcome outcome =
      run_by_turns(model_of("s = Switch(x, false); y = Neg(Merge([s:0, s:1 * z]))"), folding_and());
  CHECK(outcome.model.boundary.inputs.size() == 2);
  REQUIRE(outcome.audit.notes.size() == 1);
  CHECK(outcome.audit.notes[0] == Has{"still an input, so that feeding it is no error: z"});
}

TEST_CASE("with a binding, an input that the rules leave unread goes") {
  const Outcome outcome =
      run_by_turns(model_of("s = Switch(x, false); y = k * Merge([s:0, s:1 * z])"), folding_and(),
                   {.for_saved_model = true, .bindings = {{"k", std::string("2")}}});
  CHECK_FALSE(outcome.model.graph.find("z").has_value());
  CHECK(std::ranges::count(outcome.model.boundary.inputs, "z") == 0);
  CHECK(outcome.model.signatures.at("serving_default").inputs.contains("x"));
  CHECK_FALSE(outcome.model.signatures.at("serving_default").inputs.contains("z"));
}

TEST_CASE("an input that goes takes its default with it, and the inputs that only the default read") {
  const Outcome outcome = run_by_turns(model_of(R"(
    rate = PlaceholderWithDefault(z * 0.5, shape=[])
    s = Switch(x, false)
    y = k * Merge([s:0, s:1 * rate]))"),
                                       folding_and(), {.bindings = {{"k", std::string("2")}}});
  CHECK(graph(outcome.model) == graph("y = 2.0 * x"));
  CHECK(outcome.model.boundary.inputs == Names{"x"});
}

}  // namespace
}  // namespace graft::testing
