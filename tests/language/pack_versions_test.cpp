#include "engine/base/atomic_file.h"
#include "engine/base/text.h"
#include "engine/packs/pack.h"
#include "engine/rewrite/driver.h"
#include "tests/support/testing.h"

namespace graft::testing {
namespace {

constexpr std::string_view first_bundle = "version: 1.0.0\nimports: [tidy]";
constexpr std::string_view first_tidy = R"(version: 1.0.0
params: {limit: 1}
rules:
  - {id: relu, match: y = Relu(x), where: x.rank > limit, replace: y = x}
  - {id: elu, match: y = Elu(x), replace: y = x})";

const std::vector<EmbeddedFile> first_release = {{"rules/bundle.yaml", first_bundle},
                                                 {"rules/tidy.yaml", first_tidy}};

/// It mends tidy/relu, and moves tidy/elu to a new pack.
const std::vector<EmbeddedFile> later_release = {
    {"rules/bundle.yaml", "version: 1.1.0\nimports: [tidy, extra]"},
    {"rules/extra.yaml", "version: 1.0.0\nrules: [{id: elu, match: y = Elu(x), replace: y = x}]"},
    {"rules/superseded/bundle@1.0.0.yaml", first_bundle},
    {"rules/superseded/tidy@1.0.0.yaml", first_tidy},
    {"rules/superseded/tidy@1.9.0.yaml",
     "version: 1.9.0\nrules: [{id: relu, match: y = Relu(Abs(x)), replace: y = x}]"},
    {"rules/superseded/unsound.yaml", "rules: [{rule: tidy/relu, version: <1.9, reason: x may be negative}]"},
    {"rules/tidy.yaml", R"(version: 1.10.0
params: {limit: 2}
former_ids: {elu: extra/elu}
rules: [{id: relu, match: y = Relu(Relu(x)), where: x.rank > limit, replace: y = Relu(x)}])"}};

struct Upgrade : Scratch {
  void lock(const std::string& top, BuiltinFiles program) const {
    const LockFile file = lock_packs({.packs = {write("top.yaml", top)}}, vocabulary(), program);
    write_file(file.path, file.text());
  }

  RuleSet load(RuleOptions options, BuiltinFiles program = later_release) const {
    options.packs = {*this / "top.yaml"};
    return load_rules(options, vocabulary(), program);
  }

  std::string versions(const RuleOptions& options) const {
    std::vector<std::string> packs;
    for (const PackIdentity& pack : load(options).packs) packs.push_back(pack.name + "@" + pack.version);
    packs.pop_back();
    return join(packs, " ");
  }

  std::string warnings(const RuleOptions& options) const {
    std::string text;
    for (const Diagnostic& warning : load(options).warnings) text += render(warning);
    return text;
  }
};

TEST_CASE_FIXTURE(Upgrade, "a lock gets the built-in versions that it pinned, and locking again moves on") {
  lock("imports: [bundle]", first_release);
  CHECK(versions({.locked = true}) == "tidy@1.0.0 bundle@1.0.0");
  CHECK(load({.locked = true}).rules.at(0).rewriter->source == "tidy@1.0.0.yaml:4");
  CHECK(versions({}) == "tidy@1.10.0 extra@1.0.0 bundle@1.1.0");
  lock("imports: [bundle]", later_release);
  CHECK(versions({.locked = true}) == "tidy@1.10.0 extra@1.0.0 bundle@1.1.0");
  CHECK(load({.locked = true}).rules.at(0).rewriter->source == "tidy.yaml:4");
}

TEST_CASE_FIXTURE(Upgrade, "a pinned version has its own parameters and ids") {
  const auto limit = [&](const RuleOptions& options) {
    return std::get<int64_t>(load(options).rules.at(0).conditions[0].operands[1].literal);
  };
  lock("imports: [{pack: bundle, disable: [tidy/elu]}]", first_release);
  CHECK(limit({.locked = true}) == 1);
  CHECK(limit({}) == 2);
  CHECK(limit({.set = {{"tidy/limit", "7"}}, .locked = true}) == 7);
  CHECK(load({.locked = true}).rules.size() == 1);
  CHECK(load({}).rules.size() == 1);
}

TEST_CASE_FIXTURE(Upgrade, "a lock from a newer graft is refused as such") {
  lock("imports: [tidy]", later_release);
  const std::string error = error_of([&] { load({.locked = true}, first_release); });
  CHECK(error == Has{"lacks the pinned version of the pack 'tidy'"});
  CHECK(error == Has{"pins 1.10.0"});
  CHECK(error == Has{"from a newer graft"});
}

TEST_CASE_FIXTURE(Upgrade, "a version range takes the newest built-in version that all importers allow") {
  write("top.yaml", "imports: [{pack: tidy, version: ^1}]");
  CHECK(versions({}) == "tidy@1.10.0");
  write("top.yaml", "imports: [bundle, {pack: tidy, version: <1.10}]");
  CHECK(versions({}) == "tidy@1.9.0 extra@1.0.0 bundle@1.1.0");
  write("top.yaml", "imports: [{pack: tidy, version: '!=1.9'}, {pack: tidy, version: <1.10}]");
  CHECK(versions({}) == "tidy@1.0.0");
  lock("imports: [{pack: bundle, version: 1.0.0}]", later_release);
  CHECK(versions({.locked = true}) == "tidy@1.10.0 bundle@1.0.0");
  write("top.yaml", "imports: [{pack: tidy, version: '>=1.9'}, {pack: tidy, version: 1.0.0}]");
  CHECK(error_of([&] { load({}); }) == Has{"version conflict: 'top' needs 'tidy' 1.0.0"});
}

TEST_CASE_FIXTURE(Upgrade, "an unsound rule warns for as long as it is loaded") {
  lock("imports: [bundle]", first_release);
  CHECK(warnings({.locked = true}) ==
        Has{"the rule 'tidy/relu' is unsound in tidy 1.0.0: x may be negative"});
  CHECK(warnings({.locked = true}) == Has{"to move on to 1.10.0, run 'graft packs lock' again; or leave the "
                                          "rule out with --disable tidy/relu"});
  CHECK(load({.locked = true}).warnings.size() == 1);
  CHECK(warnings({.disable = {"tidy/relu"}, .locked = true}).empty());
  CHECK(warnings({.disable = {"tidy"}, .locked = true}).empty());
  CHECK(warnings({}) == Has{"it takes 'tidy' 1.10.0"});
  std::filesystem::remove(*this / "top.lock");
  CHECK(warnings({}).empty());
  write("top.yaml", "imports: [{pack: tidy, version: '1.9'}]");
  CHECK(warnings({}).empty());
  lock("imports: [{pack: tidy, version: '1.0'}]", later_release);
  CHECK(warnings({}) == Has{"widen the 'version' of its import; or"});
  CHECK(warnings({.locked = true}) ==
        Has{"widen the 'version' of its import and run 'graft packs lock' again"});
}

TEST_CASE("a superseded file is no pack of its own") {
  CHECK(join(builtin_pack_names(later_release), " ") == "bundle extra tidy");
  for (const char* name : {"tidy@1.0.0", "superseded/tidy@1.0.0", "unsound", "superseded/unsound"})
    CHECK(find_builtin_pack(name, later_release) == nullptr);
}

}  // namespace
}  // namespace graft::testing
