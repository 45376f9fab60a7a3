#include <set>

#include "engine/base/file.h"
#include "engine/base/json.h"
#include "engine/base/text.h"
#include "engine/rules/keys.h"
#include "tests/support/testing.h"

namespace graft::testing {
namespace {

Json schema_named(const std::string& name) {
  return Json::parse(read_text_file(source_path("schemas/" + name + ".schema.json")));
}

/// Sorted, on one line.
std::string schema_keys(const Json& schema) {
  std::set<std::string> names;
  for (const auto& entry : schema.at("properties").items()) names.insert(entry.key());
  return join(std::vector(names.begin(), names.end()), " ");
}

template <typename Keys>
std::string loader_keys(const Keys& keys) {
  const std::set<std::string> names(keys.begin(), keys.end());
  return join(std::vector(names.begin(), names.end()), " ");
}

const std::string negated_identity = R"(
node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } attr { key: "shape" value { shape { dim { size: 2 } } } } }
node { name: "i" op: "Identity" input: "x" attr { key: "T" value { type: DT_FLOAT } } }
node { name: "y" op: "Neg" input: "i" attr { key: "T" value { type: DT_FLOAT } } })";

TEST_CASE("lint reports every error with its place, also as JSON") {
  const Scratch scratch;
  const std::string pack = scratch.write("p.yaml", R"(rules:
  - id: a
    match: |
      r = Relu(x)
      y = Sigmod(r)
    replace: y = x
    tests:
      - given: y = Neg(b)
        expect: unchanged
)");
  const Finished text = run_graft({"lint", pack});
  CHECK(text.exit_code == 2);
  CHECK(text.err == Has{"p.yaml:5:11"});
  CHECK(text.err == Has{"p.yaml:8:24"});
  CHECK(text.out == "2 errors\n");
  const Json report = Json::parse(run_graft({"lint", pack, "--json"}).out);
  CHECK(report["ok"] == false);
  CHECK(report["diagnostics"][0]["line"] == 5);
  CHECK(report["diagnostics"][0]["column"] == 11);
}

TEST_CASE("lint reads standard input, and takes custom ops from --op-defs") {
  const Scratch scratch;
  const std::string ops = scratch.write(
      "ops.pbtxt",
      R"(op { name: "AcmeOp" input_arg { name: "x" type: DT_FLOAT } output_arg { name: "y" type: DT_FLOAT } })");
  const std::string pack = "rules: [{id: a, match: y = AcmeOp(x), replace: y = x}]";
  CHECK(run_graft({"lint", "-"}, pack).err == Has{"unknown op 'AcmeOp'"});
  CHECK(run_graft({"lint", "-", "--op-defs", ops}, pack).out == "1 pack, 1 rule: no problems\n");
}

TEST_CASE("a pack loads however it was saved and named") {
  const std::string text =
      "# Ours\r\nrules:\r\n  - {id: r, match: &m y = Relu(x), replace: y = Elu(x), description: *m}";
  std::string utf16 = "\xFF\xFE";
  for (const char letter : text) utf16.append({letter, '\0'});
  const Scratch scratch;
  for (const std::string& file :
       {scratch.write("marked.YAML", "\xEF\xBB\xBF" + text), scratch.write("wide.txt", utf16),
        scratch.write("我的 规则/plain.yml", text)}) {
    const Finished done = run_graft({"lint", file});
    CHECK(done.exit_code == 0);
    CHECK(done.out + done.err == Has{"1 rule: no problems"});
  }
}

TEST_CASE("a parameter may follow its pack's name after a dot") {
  CHECK(run_graft({"lint", "constfold", "--set", "constfold.max_bytes=1"}).exit_code == 0);
  CHECK(run_graft({"lint", "constfold", "--set", "cleanup.max_bytes=1"}).exit_code == 2);
}

TEST_CASE("a pack that is missing, empty or no pack is named") {
  const Scratch scratch;
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"cleanp", "did you mean 'cleanup'?"},
      {scratch / "none.yaml", "there is no file or directory"},
      {scratch.write("empty.yaml", "# nothing\n"), "empty.yaml is empty"},
      {scratch.write("list.yaml", "- id: a\n"), "a pack is a mapping"},
      {source_path("examples/ranking/model/saved_model.pb"), "is not YAML text"}};
  for (const auto& [pack, message] : cases) {
    const Finished run = run_graft({"lint", pack});
    CHECK(run.exit_code == 2);
    CHECK(run.err == Has{message});
  }
}

TEST_CASE("packs lists rules and parameters") {
  CHECK(run_graft({"packs", "constfold"}).out == Has{"parameter max_bytes = 1048576"});
  CHECK(run_graft({"packs", "constfold", "--markdown"}).out == Has{"### constfold/fold-constants"});
  const Json listed = Json::parse(run_graft({"packs", "constfold", "--json"}).out)["packs"][0];
  CHECK(listed["rules"][0]["id"] == "constfold/fold-constants");
  CHECK(listed["params"]["max_bytes"] == 1048576);
}

TEST_CASE("docs/rules.md is current") {
  const bool is_current =
      read_text_file(source_path("docs/rules.md")) == run_graft({"packs", "--markdown"}).out;
  CHECK_MESSAGE(is_current, "run: graft packs --markdown > docs/rules.md");
}

TEST_CASE("packs new writes a directory pack, and overwrites nothing") {
  const Scratch scratch;
  CHECK(run_graft({"packs", "new", scratch / "my rules"}).exit_code == 0);
  CHECK(run_graft({"packs", scratch / "my rules"}).out == Has{"my-rules 0.1.0"});
  CHECK(run_graft({"packs", "new", scratch / "my rules"}).err == Has{"already exists"});
}

TEST_CASE("a config file's paths start from it, and the command line wins") {
  const Scratch scratch;
  scratch.write("recipe/in.pbtxt", negated_identity);
  scratch.write(
      "recipe/p.yaml",
      "params: {a: 0, b: []}\nrules: [{id: r, match: n = Identity(x), where: a in b, replace: n = x}]");
  const std::string config = scratch.write(
      "recipe/graft.yaml",
      "model: in.pbtxt\nout: out.pbtxt\nrules: p.yaml\nverify: off\ndry_run: false\nset: {a: 1, b: [2]}\n");
  CHECK(run_graft({"rewrite", "--config", config}).exit_code == 0);
  CHECK(scratch.read("recipe/out.pbtxt") == Has{"Identity"});
  CHECK(run_graft({"rewrite", "--config", config, "--set", "a=2", "-o", scratch / "other.pbtxt"}).exit_code ==
        0);
  CHECK(scratch.read("other.pbtxt") != Has{"Identity"});
}

TEST_CASE("the paths in a config file's lists start from it too") {
  const Scratch scratch;
  scratch.write("in.pbtxt", negated_identity);
  scratch.write("ops.pbtxt", "op { name: 'AcmeOp' }");
  const std::string start = "model: in.pbtxt\ndry_run: true\nverify: off\n";
  const auto run = [&](const std::string& rest) {
    return run_graft({"rewrite", "--config", scratch.write("graft.yaml", start + rest)});
  };
  CHECK(run("op_defs: [ops.pbtxt]\nimport: {other: in.pbtxt}").exit_code == 0);
  CHECK(run("rules: []").err == Has{"the list of packs is empty"});
}

TEST_CASE("a config file's mistakes are all named") {
  const Scratch scratch;
  const Finished run = run_graft(
      {"rewrite", "--config", scratch.write("c.yaml", "outptus: [y]\nverify: requir\nseed: many\n")});
  CHECK(run.exit_code == 2);
  for (const char* part : {"did you mean 'outputs'?", "did you mean 'require'?", "c.yaml:3:7"})
    CHECK(run.err == Has{part});
  CHECK(run_graft({"rewrite", "--config", scratch.write("c.yaml", "seed: 1")}).err ==
        Has{"MODEL is required"});
  CHECK(run_graft({"rewrite"}).err == Has{"MODEL is required"});
}

TEST_CASE("the schemas have the keys that the loader takes") {
  const Json pack = schema_named("pack");
  CHECK(schema_keys(pack) == loader_keys(keys::pack));
  CHECK(schema_keys(pack["definitions"]["import"]) == loader_keys(keys::import));
  CHECK(schema_keys(pack["definitions"]["rule"]) == loader_keys(keys::rule));
  CHECK(schema_keys(pack["definitions"]["group"]) == loader_keys(keys::group));
  CHECK(schema_keys(pack["definitions"]["fires"]) == loader_keys(keys::fires));
  CHECK(schema_keys(pack["definitions"]["test"]) == loader_keys(keys::test));
  CHECK(schema_keys(pack["definitions"]["check"]) == loader_keys(keys::check));
  CHECK(schema_keys(pack["definitions"]["check_test"]) == loader_keys(keys::check_test));
  CHECK(schema_keys(schema_named("lock")) == loader_keys(keys::lock));
  CHECK(schema_keys(schema_named("lock")["definitions"]["pin"]) == loader_keys(keys::pin));
}

TEST_CASE("the schema of config files has the flags of rewrite") {
  const std::string hint = run_graft({"rewrite", "--config", "-"}, "zzzzzzzzzz: 1").err;
  const std::string lead = "the keys are ";
  REQUIRE(hint == Has{lead});
  std::vector<std::string> taken = split(hint.substr(hint.find(lead) + lead.size()), ',');
  for (std::string& key : taken) key = std::string(trimmed(key));
  CHECK(schema_keys(schema_named("config")) == loader_keys(taken));
}

TEST_CASE("the loader takes every choice that the schema offers") {
  const Json rule = schema_named("pack")["definitions"]["rule"]["properties"];
  for (const char* key : {"numerics", "shared"}) {
    for (const Json& choice : rule[key]["enum"]) {
      Json written = {{"id", "r"}, {"match", "y = Relu(x)"}, {"replace", "y = x"}, {key, choice}};
      if (choice == "approximate") written["tolerance"] = 0.1;
      CHECK(run_graft({"lint", "-"}, Json{{"rules", Json::array({written})}}.dump()).err.empty());
    }
  }
}

}  // namespace
}  // namespace graft::testing
