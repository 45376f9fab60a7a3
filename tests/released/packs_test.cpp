#include <algorithm>
#include <set>

#include "engine/packs/pack.h"
#include "engine/packs/pack_file.h"
#include "engine/packs/semver.h"
#include "engine/rewrite/driver.h"
#include "engine/rules/rule_index.h"
#include "tests/released/release.h"

namespace graft::testing {
namespace {

/// Each version once.
std::vector<PackIdentity> all_released_packs() {
  std::vector<PackIdentity> packs;
  for (const std::filesystem::path& release : releases()) {
    for (const PinnedPack& pin : released_packs(release)) {
      if (std::ranges::count(packs, pin.identity.sha256, &PackIdentity::sha256) == 0)
        packs.push_back(pin.identity);
    }
  }
  return packs;
}

std::string superseded_path(const PackIdentity& pack) {
  return fmt::format("rules/superseded/{}@{}.yaml", pack.name, pack.version);
}

/// The rules and former ids of these packs as they are today.
RuleIndex index_of(const std::vector<std::string>& packs) {
  const RuleSet rules = load_rules({.packs = packs}, vocabulary());
  RuleIndex index{.former_ids = rules.former_ids};
  for (const Rule& rule : rules.rules) index.ids.push_back(rule.rewriter->id);
  return index;
}

TEST_CASE("each released version of a built-in pack is kept, and a changed pack has a newer version") {
  for (const PackIdentity& released : all_released_packs()) {
    const std::string path = fmt::format("rules/{}.yaml", released.name);
    REQUIRE_MESSAGE(find_builtin_pack(released.name, embedded_files()) != nullptr, path,
                    " was released, so it must stay. It may import the packs that replace it.");
    const PackIdentity today = load_tested_pack(released.name, {}, vocabulary()).identity;
    if (today.sha256 == released.sha256) continue;
    CHECK_MESSAGE(
        is_newer(today.version, released.version),
        fmt::format("{} has changed since {} was released. Raise its 'version'.", path, released.version));
    CHECK_MESSAGE(
        kept_file(released) != nullptr,
        fmt::format("Lock files pin {} {}, so the program must keep that text (sha256 {:.12}). From a "
                    "commit before the change, run: git show COMMIT:{} > {}",
                    released.name, released.version, released.sha256, path, superseded_path(released)));
  }
}

TEST_CASE("each superseded file is a released version, and is named for it") {
  const std::vector<PackIdentity> released = all_released_packs();
  for (const EmbeddedFile& file : embedded_files()) {
    if (!file.path.starts_with("rules/superseded/") || file.path.ends_with("/unsound.yaml")) continue;
    const auto is_this = [&](const PackIdentity& pack) {
      return kept_file(pack) == &file && superseded_path(pack) == file.path;
    };
    CHECK_MESSAGE(
        std::ranges::any_of(released, is_this),
        fmt::format("{} must be NAME@VERSION.yaml, with the very text that an all-built-in.lock under "
                    "tests/released pins, of a pack that has changed since.",
                    file.path));
  }
}

TEST_CASE("the rule ids and parameters of each released pack still work without a lock") {
  for (const PackIdentity& released : all_released_packs()) {
    if (kept_file(released) == nullptr) continue;
    const std::shared_ptr<const SourceFile> source = builtin_source(*kept_file(released));
    Problems problems;
    const PackFile pack = read_pack_file({&source, 1}, released.name, problems);
    const RuleIndex today = index_of({released.name});
    for (const WrittenRule& rule : pack.rules) {
      CHECK_MESSAGE(
          !today.find(pack.full_id(rule.id)).empty(),
          fmt::format("The id '{0}' was released. In rules/{1}.yaml, add 'former_ids: {{{0}: [NEW-ID, "
                      "...]}}', with [] if the rule was removed.",
                      rule.id.text, released.name));
    }
    const Params params = load_tested_pack(released.name, {}, vocabulary()).params;
    for (const auto& param : pack.params) {
      CHECK_MESSAGE(params.contains(param.first),
                    fmt::format("The parameter '{}' was released, so rules/{}.yaml must keep it.",
                                param.first, released.name));
    }
  }
}

TEST_CASE("the former ids of the built-in packs lead to built-in rules") {
  const RuleIndex index = index_of(builtin_pack_names());
  for (const auto& former : index.former_ids) {
    for (const std::string& id : index.current_ids(former.first))
      CHECK_MESSAGE(std::ranges::count(index.ids, id) == 1, former.first, " leads to ", id,
                    ", which is no rule");
  }
}

TEST_CASE("each rule listed as unsound is in a superseded version, and mended in the current one") {
  for (const UnsoundRule& unsound : unsound_rules(embedded_files())) {
    INFO("in rules/superseded/unsound.yaml: ", unsound.id);
    const std::string pack = unsound.id.substr(0, unsound.id.rfind('/'));
    const std::vector<BuiltinVersion> versions = builtin_versions(pack, embedded_files());
    REQUIRE(!versions.empty());
    CHECK_MESSAGE(
        !is_in_range(versions[0].identity.version, unsound.versions),
        "Mend or remove the rule in a new version of its pack, and leave that version out of the range.");
    const std::string pinning = fmt::format("imports: [{{pack: {}, version: '{}'}}]", pack, unsound.versions);
    const std::vector<Diagnostic> warnings = parse_rules(pinning, vocabulary()).warnings;
    const auto is_about_it = [&](const Diagnostic& warning) {
      return warning.message == Has{"'" + unsound.id + "' is unsound"};
    };
    CHECK_MESSAGE(std::ranges::any_of(warnings, is_about_it),
                  "The newest version in the range has no such rule.");
  }
}

}  // namespace
}  // namespace graft::testing
