#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "engine/graph/model.h"
#include "engine/packs/load_rules.h"
#include "engine/packs/lock_file.h"
#include "engine/rules/check.h"
#include "engine/rules/rule_scope.h"

// A pack by itself, for testing, checking and listing it.

namespace graft {

struct RuleTest {
  /// Its `name`, or else "test N".
  std::string name;
  /// The rule alone, with the test's parameters and without its `fires`.
  RuleSet rules;
  /// Its boundary has the test's outputs, and the nodes that it keeps.
  Model given;
  /// Nothing for `unchanged`. Compare a result with it by `same_graph`.
  std::optional<Model> expected;
  SourceSpan span;
};

struct TestedRule {
  Rule rule;
  std::vector<RuleTest> tests{};
};

struct CheckTest {
  std::string name;
  /// With the test's parameters.
  std::shared_ptr<const Check> check;
  Model given;
  bool should_fail = false;
  /// All the nodes at which it should fail, if the test lists them.
  std::optional<std::vector<std::string>> nodes;
  SourceSpan span;
};

struct TestedCheck {
  std::shared_ptr<const Check> check;
  std::vector<CheckTest> tests{};
};

/// An entry of `definitions`, as written.
struct ListedDefinition {
  std::string op;
  /// "AcmeScale(x, factor=2.0)".
  std::string heading;
  std::string statements;
  std::string source;
};

struct TestedPack {
  PackIdentity identity;
  std::string description{};
  /// "built in", a path, or a URL with its revision.
  std::string origin{};
  std::vector<std::string> imports{};
  Params params{};
  /// The text under `patterns:`.
  std::string patterns{};
  /// Its own, not those that it imports.
  std::vector<TestedRule> rules{};
  std::vector<Diagnostic> warnings{};
  /// Those of its own rules, each with the ids that it stands for today.
  FormerIds former_ids{};
  /// The imported rules that its former ids lead to.
  std::vector<TestedRule> moved_rules{};
  /// As in `RuleSet`.
  std::vector<std::filesystem::path> files{};
  Overrides overrides{};
  /// Its own sub-patterns, as "name(x, y)".
  std::vector<std::string> pattern_headings{};
  /// As `rules` and `moved_rules`.
  std::vector<TestedCheck> checks{};
  std::vector<TestedCheck> moved_checks{};
  /// Its own.
  std::vector<ListedDefinition> definitions{};
};

struct PackNames;

/// A rule set, with what else `find` and `explain` must know of its packs.
struct LoadedPacks {
  RuleSet rules;
  /// What a search may mention.
  std::shared_ptr<const PackNames> names;
  /// The ids of all rules and checks, also of those that do not run.
  std::vector<std::string> written_ids;

  /// Fails if the name means only rules or checks that were left out.
  void require_running(const std::string& name) const;
};

LoadedPacks load_packs(const RuleOptions& options, const Vocabulary& vocabulary);

/// `load_rules` with other built-in packs than the program's.
RuleSet load_rules(const RuleOptions& options, const Vocabulary& vocabulary, BuiltinFiles builtin);

/// `pack` takes the place of `options.packs`. Fails with every error in it, its tests and its imports.
TestedPack load_tested_pack(const std::string& pack, const RuleOptions& options,
                            const Vocabulary& vocabulary);

/// The lock of the packs as they are now, not yet written. Revisions are looked up afresh, and built-in
/// packs move on to their newest versions.
LockFile lock_packs(const RuleOptions& options, const Vocabulary& vocabulary,
                    BuiltinFiles builtin = embedded_files());

}  // namespace graft
