#include <graft/graft.h>

#include "engine/base/json.h"
#include "tests/support/notation.h"
#include "tests/support/testing.h"

namespace graft::testing {
namespace {

const char* const double_negation = R"(
pack: signs
rules:
  - id: double-negation
    match: y = Neg(Neg(x))
    where: x.rank == 1
    replace: y = x
    tests:
      - given: x = Placeholder(dtype=float32, shape=[2]); y = Abs(Neg(Neg(x)))
        expect: y = Abs(x)
)";

/// A model and a pack, also as files, so that each call can be held against its command.
struct StoredModel : Scratch {
  StoredModel() { save_model(model, stored, Format::binary_graph); }

  Model model = model_of("x = Placeholder(dtype=float32, shape=[2]); a = Neg(x); b = Neg(a); y = Abs(b)");
  RuleSet rules = parse_rules(double_negation, vocabulary());
  std::string stored = *this / "graph.pb";
  std::string pack = write("signs.yaml", double_negation);
};

TEST_CASE_FIXTURE(StoredModel, "compare_models tells an equal model from a different one") {
  const std::string input = "x = Placeholder(dtype=float32, shape=[2]); ";
  CHECK(compare_models(model, model_of(input + "y = Abs(x)")).status == Verdict::Status::equivalent);
  CHECK(compare_models(model, model_of(input + "z = Neg(x)"), {.outputs = {"a=z"}}).status ==
        Verdict::Status::equivalent);

  save_model(model_of(input + "y = Relu(x)"), *this / "wrong.pb", Format::binary_graph);
  const Verdict verdict = compare_models(load_model(stored), load_model(*this / "wrong.pb"));
  CHECK(verdict.status == Verdict::Status::different);
  CHECK(verdict.difference.value_or(Difference()).output == "y");
  CHECK(render(verdict) == run_graft({"verify", stored, *this / "wrong.pb"}).out);
  CHECK(verdict_json(verdict) == run_graft({"verify", stored, *this / "wrong.pb", "--json"}).out);
}

TEST_CASE_FIXTURE(StoredModel, "find_pattern gives the matches whose conditions hold") {
  const std::vector<PatternMatch> matches = find_pattern(model, "Neg(v)");
  REQUIRE(matches.size() == 2);
  CHECK(matches[0].root == "a");
  CHECK(matches[1].root == "b");
  CHECK(pattern_matches_text(matches) == run_graft({"find", stored, "Neg(v)"}).out);
  CHECK(pattern_matches_json(matches) == run_graft({"find", stored, "Neg(v)", "--json"}).out);
  CHECK(find_pattern(model, "Neg(v)", {.conditions = {"v.rank == 2"}}).empty());
  CHECK(error_of([&] { find_pattern(model, "Nge(v)"); }) == Has{"unknown op 'Nge'"});
}

TEST_CASE_FIXTURE(StoredModel, "find_pattern searches the model as loaded, frozen or rewritten") {
  CHECK(find_pattern(model, "Neg(v)", {.freezing = {.outputs = {"a"}}}).size() == 1);
  CHECK(find_pattern(model, "Neg(v)", {.freezing = {.outputs = {"a"}}, .as_loaded = true}).size() == 2);
  CHECK(find_pattern(model, "Neg(v)", {.rules = rules}).empty());
  CHECK(error_of([&] { find_pattern(model, "Neg(v)", {.rules = rules, .as_loaded = true}); }) ==
        Has{"exclude each other"});
}

TEST_CASE_FIXTURE(StoredModel, "each command that loads packs prints their warnings") {
  const std::string moved = write("moved.yaml", "imports: [signs.yaml]\nformer_ids: {old: signs/missing}");
  const Has warning{"there is no rule 'signs/missing'"};
  CHECK(run_graft({"find", stored, "Abs(v)", "--rules", moved}).err == warning);
  CHECK(run_graft({"rewrite", stored, "-o", *this / "out.pb", "--rules", moved}).err == warning);
  CHECK(run_graft({"test", moved}).err == warning);
  CHECK(run_graft({"packs", moved}).err == warning);
  CHECK(run_graft({"packs", "lock", moved}).err == warning);
}

TEST_CASE_FIXTURE(StoredModel, "a rule's test may call a recursive function, and is then left unchecked") {
  const std::string recursive = write("recursive.yaml", R"(
rules:
  - id: call
    match: y = PartitionedCall(x)
    replace: y = Neg(x)
    tests:
      - functions:
          f: x = Placeholder(dtype=float32); y = PartitionedCall([x], f='f', Tout=[float32])
        given: x = Placeholder(dtype=float32, shape=[2]); y = PartitionedCall([x], f='f', Tout=[float32])
        expect: y = Neg(x)
)");
  const std::vector<PackReport> reports = test_packs({.rules = {.packs = {recursive}}, .searches = false});
  CHECK(!has_failed_test(reports));
  CHECK(test_report_text(reports) == Has{"its numbers were not checked"});
}

TEST_CASE_FIXTURE(StoredModel, "explain_rule says whether a rule fired at a node") {
  rules = load_rules({.packs = {pack}}, vocabulary());
  CHECK(explain_rule(model, rules, "double-negation", "y").outcome == RuleExplanation::Outcome::no_match);
  const RuleExplanation fired = explain_rule(model, rules, "double-negation", "b");
  CHECK(fired.outcome == RuleExplanation::Outcome::fired);
  CHECK(fired.rule == "signs/double-negation");
  std::vector<std::string> command{"explain",         stored,   "--rules", pack, "--rule",
                                   "double-negation", "--node", "b"};
  CHECK(explanation_text(fired) == run_graft(command).out);
  command.emplace_back("--json");
  CHECK(explanation_json(fired) == run_graft(command).out);
}

TEST_CASE_FIXTURE(StoredModel, "trace_node tells from an audit what removed a node") {
  const std::string file = *this / "audit.json";
  write_audit(rewrite(model, rules).audit, file);
  const StoredAudit audit = read_audit(file);
  const std::vector<NodeHistory> histories = trace_node(audit, "b");
  REQUIRE(histories.size() == 1);
  CHECK(histories[0].fate == NodeHistory::Fate::removed);
  CHECK(histories[0].events.at(0).firing->rule == "signs/double-negation");
  CHECK(histories[0].now == "x");
  CHECK(history_text(audit, histories) == run_graft({"why", file, "b"}).out);
  CHECK(history_json(audit, histories) == run_graft({"why", file, "b", "--json"}).out);
}

TEST_CASE_FIXTURE(StoredModel, "test_packs runs a pack's tests, and reports a counterexample") {
  const std::vector<PackReport> sound = test_packs({.rules = {.packs = {pack}}, .searches = false});
  CHECK_FALSE(has_failed_test(sound));
  CHECK(sound.at(0).outcomes.size() == 1);
  CHECK(test_report_text(sound) == run_graft({"test", pack, "--no-search"}).out);
  CHECK(Json::parse(test_report_json(sound, 7))["seed"] == 7);

  const std::string wrong = write("wrong.yaml", "rules: [{id: r, match: y = Relu(x), replace: y = Abs(x)}]");
  const std::vector<PackReport> reports =
      test_packs({.rules = {.packs = {wrong}}, .combinations = 5, .junit = *this / "junit.xml"});
  CHECK(has_failed_test(reports));
  CHECK(reports.at(0).outcomes.at(0).culprit.has_value());
  CHECK(read("junit.xml") == test_report_junit(reports));
  CHECK(error_of([] { test_packs({.combinations = -1}); }) == Has{"must be between 0 and"});
}

TEST_CASE_FIXTURE(StoredModel, "inspect_model describes a model or one node, in memory or stored") {
  CHECK(inspect_model(load_model(stored)) == run_graft({"inspect", stored}).out);
  CHECK(inspect_model(model, {.node = "b"}) == Has{"Neg"});
  CHECK(inspect_model(stored, {.node = "b", .as_json = true}) ==
        run_graft({"inspect", stored, "--node", "b", "--json"}).out);
  CHECK(error_of([&] { inspect_model(model, {.function = "f"}); }) == Has{"needs --node"});

  const std::filesystem::path two = source_path("tests/data/models/two_meta_graphs/model");
  CHECK(Json::parse(inspect_model(two, {.as_json = true}))["tag_sets"].size() == 2);
  CHECK(Json::parse(inspect_model(load_model(two), {.as_json = true}))["tag_sets"].size() == 1);
}

}  // namespace
}  // namespace graft::testing
