#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/freeze/freeze.h"
#include "engine/io/load.h"
#include "engine/packs/load_rules.h"
#include "engine/rewrite/explanation.h"
#include "engine/rewrite/pattern_match.h"
#include "engine/rule_tests/test_reports.h"

// The commands `find`, `explain`, `test` and `inspect`, as the command line calls them.

namespace graft {

struct PackNames;

struct FindPatternOptions {
  /// As in a rule's `where`.
  std::vector<std::string> conditions{};
  FreezeOptions freezing{};
  /// Applied before searching.
  std::optional<RuleSet> rules{};
  /// Search the model unfrozen, with its calls and variables. It excludes `rules`.
  bool as_loaded = false;
  std::function<void(const Diagnostic&)> on_warning{};
  /// As the `by` of a rule's `group`. With one, the result has the members of each group in turn.
  std::vector<std::string> group_by{};
  /// The sub-patterns and custom ops of packs, which the pattern may then use.
  std::shared_ptr<const PackNames> names{};
};

/// Searches the frozen model with a pattern as in a rule's `match`. There is at most one match for each
/// root, in topological order, the main graph first.
std::vector<PatternMatch> find_pattern(Model model, const std::string& pattern,
                                       const FindPatternOptions& options = {});

/// Freezes the model, applies the rules, and says why one of them did or did not fire at a node. `rule_id`
/// may leave out the pack, and may be a former id.
RuleExplanation explain_rule(const Model& model, const RuleSet& rules, const std::string& rule_id,
                             const std::string& node, const FreezeOptions& freezing = {});

struct PackTestJob {
  /// Each of its `packs` is tested by itself, without the rules that it imports.
  RuleOptions rules{};
  /// Ids, current or former, with or without their pack; all rules when empty.
  std::vector<std::string> only{};
  /// Whether to search for counterexamples, after the packs' own tests.
  bool searches = true;
  uint64_t seed = 0;
  /// How many random combinations of changes the search tries on each rule.
  int64_t combinations = default_search_combinations;
  /// Where to write the reports as JUnit XML, unless empty.
  std::filesystem::path junit{};
  std::function<void(const Diagnostic&)> on_warning{};
  /// Text OpLists with the signatures of custom ops.
  std::vector<std::filesystem::path> op_defs{};
  /// Where to write failed tests, or the errors of a pack that does not load, as SARIF; unless empty.
  std::filesystem::path sarif{};
};

/// A test that fails is reported, not thrown.
std::vector<PackReport> test_packs(const PackTestJob& job);

struct InspectModelOptions {
  /// A node, or as "name:0" a tensor. Without one, the whole model is described.
  std::string node{};
  /// The function in whose body the node is.
  std::string function{};
  bool as_json = false;
};

/// What `graft inspect` prints.
std::string inspect_model(const Model& model, const InspectModelOptions& options = {});
/// The same for a stored model. Of a SavedModel, it also lists the tags of the other meta graphs.
std::string inspect_model(const std::filesystem::path& path, const InspectModelOptions& options = {},
                          LoadOptions loading = {});

}  // namespace graft
