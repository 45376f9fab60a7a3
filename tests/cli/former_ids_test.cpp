#include "engine/base/text.h"
#include "engine/packs/load_rules.h"
#include "engine/rewrite/driver.h"
#include "tests/support/testing.h"

namespace graft::testing {
namespace {

/// The pack 'old' has split, merged, moved and removed rules. 'new' has renamed one of those it was given.
struct Renamed : Scratch {
  const std::string old_rules = R"(pack: old
former_ids:
  split: [twice-neg, twice-abs]
  twice-abs: [twice-abs, abs-neg]
  merged-a: twice-relu
  merged-b: old/twice-relu
  moved: new/moved
  moved-twice: new/between
  removed: []
rules:
  - {id: twice-neg, match: y = Neg(Neg(x)), replace: y = x}
  - {id: twice-abs, match: y = Abs(Abs(x)), replace: y = Abs(x)}
  - {id: abs-neg, match: y = Abs(Neg(x)), replace: y = Abs(x)}
  - {id: twice-relu, match: y = Relu(Relu(x)), replace: y = Relu(x)}
)";
  const std::string alone = write("alone.yaml", old_rules);
  const std::string importing = write("importing.yaml", old_rules + "imports: [new.yaml]");
  const std::string new_pack = write("new.yaml", R"(
former_ids: {between: last}
rules:
  - id: moved
    match: y = Floor(Floor(x))
    replace: y = Floor(x)
    tests: [{given: 'a = Placeholder(dtype=float32, shape=[2]); y = Floor(Floor(a))', expect: y = Floor(a)}]
  - {id: last, match: y = Ceil(Ceil(x)), replace: y = Ceil(x)}
)");

  static std::string ids(const RuleOptions& options) {
    std::vector<std::string> names;
    for (const Rule& rule : load_rules(options, vocabulary()).rules) names.push_back(rule.rewriter->id);
    return join(names, " ");
  }

  /// The rules that disabling `name` leaves out.
  std::string disabled(const std::string& name) const {
    std::vector<std::string> names = split(ids({.packs = {importing}}), ' ');
    for (const std::string& left : split(ids({.packs = {importing}, .disable = {name}}), ' '))
      std::erase(names, left);
    return join(names, " ");
  }
};

TEST_CASE_FIXTURE(Renamed, "disabling a former id leaves out all that took its place") {
  CHECK(disabled("old/split") == "old/twice-neg old/twice-abs old/abs-neg");
  CHECK(disabled("twice-abs") == "old/twice-abs old/abs-neg");
  CHECK(disabled("abs-neg") == "old/abs-neg");
  CHECK(disabled("merged-a") == "old/twice-relu");
  CHECK(disabled("old/merged-b") == "old/twice-relu");
  CHECK(disabled("old/moved") == "new/moved");
  CHECK(disabled("moved") == "new/moved");
  CHECK(disabled("moved-twice") == "new/last");
  CHECK(disabled("removed").empty());
  CHECK(ids({.packs = {alone}, .disable = {"old/moved"}}) == ids({.packs = {alone}}));
}

TEST_CASE_FIXTURE(Renamed, "an import's disable follows a rule into a pack that another import brings") {
  const std::string top =
      write("top.yaml", "imports: [{path: alone.yaml, disable: [moved, split]}, new.yaml]");
  CHECK(ids({.packs = {top}}) == "old/twice-relu new/last");
}

TEST_CASE_FIXTURE(Renamed,
                  "a former id without its pack is refused if another pack has a rule of that name") {
  const std::string other = write("other.yaml", "rules: [{id: split, match: y = Elu(x), replace: y = x}]");
  CHECK(error_of([&] { ids({.packs = {alone, other}, .disable = {"split"}}); }) ==
        Has{"name one of other/split, old/split"});
}

TEST_CASE_FIXTURE(Renamed, "explain takes a former id, and reports the part that fired") {
  const std::string model = write("model.pbtxt", R"(
node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
node { name: "n" op: "Neg" input: "x" attr { key: "T" value { type: DT_FLOAT } } }
node { name: "y" op: "Abs" input: "n" attr { key: "T" value { type: DT_FLOAT } } })");
  const auto explained = [&](const std::string& pack, const std::string& id) {
    const Finished done = run_graft({"explain", model, "--rules", pack, "--rule", id, "--node", "y"});
    CHECK_MESSAGE(done.exit_code == 0, done.err);
    return done.out;
  };
  CHECK(explained(alone, "split") == Has{"old/abs-neg fired at 'y'"});
  CHECK(explained(importing, "old/moved") == Has{"new/moved did not fire at 'y'"});
  CHECK(explained(alone, "moved") == Has{"this rule is now new/moved, which is not loaded"});
  CHECK(explained(alone, "removed") == Has{"its pack has removed this rule"});
}

TEST_CASE_FIXTURE(Renamed, "test takes a former id, and tests each rule that took its place once") {
  const auto tested = [&](std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"test", "--no-search"});
    const Finished done = run_graft(arguments);
    CHECK_MESSAGE(done.exit_code == 0, done.err);
    return done.out;
  };
  CHECK(tested({alone, "--rule", "split"}) == Has{"old: 3 rules"});
  CHECK(tested({importing}) == Has{"old: 4 rules"});
  CHECK(tested({importing, "--rule", "old/moved"}) == Has{"old: 1 rule, 1 test passed"});
  const std::string both = tested({importing, new_pack, "--rule", "moved"});
  CHECK(both == Has{"old: 0 rules"});
  CHECK(both == Has{"new: 1 rule, 1 test passed"});
  CHECK(tested({alone, "--rule", "moved"}) == Has{"this rule is now new/moved, which is not loaded"});
}

TEST_CASE("lint checks former ids") {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"{a: relo}", "did you mean 'relu'?"},
      {"{a: p/relo}", "this pack has no rule 'relo'"},
      {"{relu: []}", "'relu' is still the id of a rule"},
      {"{a: }", "or [] for a rule that was removed"},
      {"{cleanup/a: relu}", "'cleanup/a' cannot be an id"},
      {"{a: cleanup/}", "'' cannot be an id"},
      {"{a: ''}", "'' cannot be an id"},
      {"[a]", "mapping"},
      {"{a: cleanup/drop-nop}", "warning: there is no rule 'cleanup/drop-nop'"}};
  for (const auto& [ids, message] : cases) {
    const Finished done = run_graft(
        {"lint", "-"},
        "pack: p\nimports: [cleanup]\nrules: [{id: relu, match: y = Relu(x), replace: y = x}]\nformer_ids: " +
            ids);
    CHECK(done.err == Has{message});
    CHECK(done.exit_code == (message.starts_with("warning") ? 0 : 2));
  }
}

}  // namespace
}  // namespace graft::testing
