#include "engine/packs/pack.h"

#include <algorithm>
#include <iterator>
#include <set>

#include "engine/base/overwriting.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/definitions/read_definitions.h"
#include "engine/notation/statement_builder.h"
#include "engine/packs/disable_and_set.h"
#include "engine/packs/git_cache.h"
#include "engine/packs/lock_departures.h"
#include "engine/packs/pack_names.h"
#include "engine/packs/semver.h"
#include "engine/packs/written_tests.h"
#include "engine/rules/check_reading.h"
#include "engine/rules/rule_check.h"

namespace graft {
namespace {

std::filesystem::path lock_path(const RuleOptions& options) {
  return options.lock_file.empty() ? default_lock_path(options.packs) : options.lock_file;
}

void check_ops_in(const Syntax& syntax, const PackScope& scope) {
  for (const Word& name : syntax.words) {
    if (syntax.kind != Syntax::Kind::call || !is_op_name(name.text)) continue;
    scope.problems.attempt(name.span, [&] { resolve_op(name, scope.custom_ops); });
  }
  for (const Syntax& operand : syntax.operands) check_ops_in(operand, scope);
}

/// The rest of a sub-pattern is checked where a rule uses it, and perhaps none does yet.
void check_subpattern_ops(const PackFile& pack, const PackScope& scope) {
  for (const auto& [name, subpattern] : pack.subpatterns) {
    for (const PatternText& alternative : subpattern.alternatives) {
      for (const Assignment& statement : alternative) check_ops_in(statement.value, scope);
    }
  }
}

std::vector<ListedDefinition> listed_definitions(const Yaml& written) {
  std::vector<ListedDefinition> listed;
  for (size_t i = 0; i < written.keys.size(); ++i) {
    const Word& key = written.keys[i];
    if (written.items[i].kind != Yaml::Kind::scalar) continue;
    listed.push_back({std::string(trimmed(key.text.substr(0, key.text.find('(')))), key.text,
                      std::string(trimmed(written.items[i].as_text())),
                      fmt::format("{}:{}", key.span.file->path, key.span.line())});
  }
  return listed;
}

/// From the names of packs to their checked rules.
class PackLoader {
 public:
  PackLoader(const RuleOptions& options, const Vocabulary& vocabulary,
             BuiltinFiles builtin = embedded_files())
      : graph(options.locked ? std::optional(LockFile::read(lock_path(options))) : std::nullopt, builtin,
              problems),
        options_(options),
        vocabulary_(vocabulary),
        builtin_(builtin) {
    graph.read_roots(options.packs);
  }

  RuleSet check_rules() {
    // What --disable and --set name may be in a pack that could not be read.
    const bool is_whole = graph.roots().size() >= options_.packs.size();
    selection_ = select_rules(graph, is_whole ? options_ : RuleOptions{}, problems);
    RuleSet set;
    index_ = graph.rule_index(graph.in_order(graph.roots()));
    set.former_ids = index_.former_ids;
    set.overrides = selection_.overrides;
    const auto definitions_of = [&](size_t pack) { return graph.file(pack).definitions; };
    // A pack that runs may need the definitions of an import that does not.
    set.definitions =
        read_definitions(mapped(graph.in_order(selection_.packs), definitions_of), ops_, problems);
    for (const size_t pack : selection_.packs) {
      set.packs.push_back(graph.file(pack).identity);
      check_subpattern_ops(graph.file(pack), scope_of(pack));
      check_moved_ids(graph.file(pack));
      warn_of_unsound_rules(pack);
    }
    for (const auto& [pack, written, id] : selection_.rules) {
      if (written->is_check) {
        if (auto check = read_check(written->body, id, scope_of(pack)))
          set.checks.push_back(std::move(check));
      } else if (std::optional<Rule> rule = check_rule(written->body, id, scope_of(pack))) {
        set.rules.push_back(std::move(*rule));
      }
    }
    check_shadowing(set.rules, problems);
    if (options_.locked) set.files.push_back(lock_path(options_));
    for (const ImportGraph::Pack& pack : graph.packs())
      std::ranges::copy(pack.location.files(), std::back_inserter(set.files));
    return set;
  }

  /// Adds the packs' own lock to the `files` that were read, if they have one.
  std::vector<LockDeparture> compare_with_locks(std::vector<std::filesystem::path>& files) {
    if (options_.locked || problems.error_count() > 0) return {};
    std::error_code absent;
    if (const auto lock = default_lock_path(options_.packs); std::filesystem::exists(lock, absent))
      files.push_back(lock);
    return note_lock_departures(graph, options_.packs, problems);
  }

  RuleSet finish() {
    RuleSet set = check_rules();
    set.lock_departures = compare_with_locks(set.files);
    set.warnings = problems.warnings_or_fail();
    return set;
  }

  LoadedPacks finish_with_names() {
    RuleSet set = finish();
    std::vector<size_t> running = graph.roots();
    std::erase_if(running, [&](size_t root) { return std::ranges::count(selection_.packs, root) == 0; });
    return {std::move(set), std::make_shared<PackNames>(names_from_packs(graph, running, selection_.params)),
            index_.ids};
  }

  /// After `check_rules`.
  TestedPack describe(size_t pack) {
    const PackFile& file = graph.file(pack);
    TestedPack tested{file.identity, file.description, graph.packs()[pack].location.description()};
    for (const ImportGraph::Edge& edge : graph.packs()[pack].imports)
      tested.imports.push_back(graph.file(edge.pack).identity.name);
    tested.params = selection_.params[pack];
    tested.patterns = file.subpatterns_text;
    for (const auto& [name, subpattern] : file.subpatterns)
      tested.pattern_headings.push_back(fmt::format("{}({})", name, join(subpattern.parameters, ", ")));
    if (file.definitions) tested.definitions = listed_definitions(*file.definitions);
    tested.overrides = selection_.overrides;
    std::set<std::string> successors;
    for (const FormerId& former : file.former_ids) {
      const std::string id = file.full_id(former.id);
      const std::vector<std::string>& ids = tested.former_ids[id] = index_.current_ids(id);
      successors.insert(ids.begin(), ids.end());
    }
    for (const PackedRule& rule : selection_.rules) {
      const bool is_own = rule.pack == pack;
      if (!is_own && !successors.contains(rule.id)) continue;
      if (rule.written->is_check) {
        add_with_tests(rule, is_own ? tested.checks : tested.moved_checks);
      } else {
        add_with_tests(rule, is_own ? tested.rules : tested.moved_rules);
      }
    }
    return tested;
  }

  Problems problems;
  ImportGraph graph;

 private:
  const PackNames& names_of(size_t pack) {
    if (!names_.contains(pack)) names_.emplace(pack, names_in_pack(graph, pack, selection_.params));
    return names_.at(pack);
  }

  PackScope scope_of(size_t pack) { return scope_of(pack, names_of(pack).params); }
  PackScope scope_of(size_t pack, const Params& params) {
    return {vocabulary_, params, names_of(pack).subpatterns, names_of(pack).custom_ops, problems};
  }

  /// Only a warning, since a version range may hold the other pack at a version before the move.
  void check_moved_ids(const PackFile& file) {
    for (const FormerId& former : file.former_ids) {
      for (const Word& successor : former.successors) {
        const std::string id = file.full_id(successor);
        const std::string name = id.substr(0, id.rfind('/'));
        const auto is_named = [&](size_t pack) { return graph.file(pack).identity.name == name; };
        if (name == file.identity.name || std::ranges::none_of(selection_.packs, is_named) ||
            !index_.find(id).empty())
          continue;
        problems.warning(successor.span, fmt::format("there is no rule '{}'", id),
                         did_you_mean(id, index_.ids));
      }
    }
  }

  void warn_of_unsound_rules(size_t index) {
    const ImportGraph::Pack& pack = graph.packs()[index];
    if (pack.location.builtin == nullptr || !is_superseded(*pack.location.builtin)) return;
    const PackIdentity& old = pack.file.identity;
    const std::string newest = builtin_versions(old.name, builtin_)[0].identity.version;
    std::vector<std::string> steps;
    if (!pack.allows(newest)) steps.emplace_back("widen the 'version' of its import");
    if (options_.locked) steps.emplace_back("run 'graft packs lock' again");
    for (const UnsoundRule& unsound : unsound_rules(builtin_)) {
      for (const PackedRule& rule : selection_.rules) {
        if (rule.pack != index || rule.id != unsound.id || !is_in_range(old.version, unsound.versions))
          continue;
        problems.warning(rule.written->id.span,
                         fmt::format("the rule '{}' is unsound in {} {}: {}", unsound.id, old.name,
                                     old.version, trimmed(unsound.reason)),
                         fmt::format("to move on to {}, {}; or leave the rule out with --disable {}", newest,
                                     join(steps, " and "), unsound.id));
      }
    }
  }

  void add_with_tests(const PackedRule& packed, std::vector<TestedRule>& rules) {
    const Yaml& body = packed.written->body;
    const std::optional<Rule> rule = check_rule(body, packed.id, scope_of(packed.pack));
    std::vector<RuleTest> tests = read_tests<RuleTest>(packed, [&](const PackScope& scope, RuleTest& test) {
      std::optional<Rule> alone = check_rule(body, packed.id, scope);
      if (!alone) return;
      alone->min_firings = 0;
      alone->max_firings.reset();
      test.rules = {{std::move(*alone)}, {graph.file(packed.pack).identity}, {}};
    });
    if (rule) rules.push_back({*rule, std::move(tests)});
  }

  void add_with_tests(const PackedRule& packed, std::vector<TestedCheck>& checks) {
    const Yaml& body = packed.written->body;
    const std::shared_ptr<const Check> check = read_check(body, packed.id, scope_of(packed.pack));
    std::vector<CheckTest> tests = read_tests<CheckTest>(
        packed,
        [&](const PackScope& scope, CheckTest& test) { test.check = read_check(body, packed.id, scope); });
    if (check) checks.push_back({check, std::move(tests)});
  }

  /// `add_subject` gives a test the rule or the check, read with the test's own parameters.
  template <typename Test, typename AddSubject>
  std::vector<Test> read_tests(const PackedRule& packed, const AddSubject& add_subject) {
    std::vector<Test> tests;
    const Yaml* all = packed.written->body.find("tests");
    if (all == nullptr) return tests;
    const PackNames& names = names_of(packed.pack);
    for (const Yaml& written : all->as_items()) {
      if (written.find("given") == nullptr || written.find("expect") == nullptr) continue;
      Test& test = tests.emplace_back();
      test.span = written.span;
      problems.attempt(written.span, [&] { read_test_graphs(written, names.custom_ops, test); });
      problems.attempt(written.span, [&] {
        test.name = test_name(written, tests.size());
        add_subject(scope_of(packed.pack, test_params(written, names.params)), test);
      });
    }
    return tests;
  }

  const RuleOptions& options_;
  const Vocabulary& vocabulary_;
  BuiltinFiles builtin_;
  Selection selection_;
  RuleIndex index_;
  std::map<size_t, PackNames> names_;
  /// The defined ops, which rules and tests may name.
  OpScope ops_;
};

}  // namespace

RuleSet load_rules(const RuleOptions& options, const Vocabulary& vocabulary) {
  return PackLoader(options, vocabulary).finish();
}

RuleSet load_rules(const RuleOptions& options, const Vocabulary& vocabulary, BuiltinFiles builtin) {
  return PackLoader(options, vocabulary, builtin).finish();
}

LoadedPacks load_packs(const RuleOptions& options, const Vocabulary& vocabulary) {
  return PackLoader(options, vocabulary).finish_with_names();
}

void LoadedPacks::require_running(const std::string& name) const {
  RuleIndex running = index_of_rules(rules);
  for (const auto& check : rules.checks) running.ids.push_back(check->id);
  const std::vector<std::string> written = RuleIndex{written_ids}.find(name);
  if (written.empty() || !running.find(name).empty()) return;
  throw Error(fmt::format("'{}' is left out of this run", written[0]),
              "an import's 'only' or 'disable', or --disable, leaves it out");
}

RuleSet parse_rules(std::string_view yaml, const Vocabulary& vocabulary) {
  const RuleOptions options{.packs = {}};
  PackLoader loader(options, vocabulary);
  loader.graph.read_root(yaml_source("rules.yaml", yaml));
  return loader.finish();
}

TestedPack load_tested_pack(const std::string& pack, const RuleOptions& options,
                            const Vocabulary& vocabulary) {
  RuleOptions own = options;
  own.packs = {pack};
  PackLoader loader(own, vocabulary);
  RuleSet checked = loader.check_rules();
  if (loader.graph.roots().empty()) throw Error(loader.problems.sorted());
  TestedPack tested = loader.describe(loader.graph.roots()[0]);
  tested.files = std::move(checked.files);
  loader.compare_with_locks(tested.files);
  tested.warnings = loader.problems.warnings_or_fail();
  return tested;
}

LockFile lock_packs(const RuleOptions& options, const Vocabulary& vocabulary, BuiltinFiles builtin) {
  RuleOptions unlocked = options;
  unlocked.locked = false;
  PackLoader loader(unlocked, vocabulary, builtin);
  FileAccesses files{.writes = {{"--lock-file", lock_path(options)}}};
  const RuleSet rules = loader.check_rules();
  std::vector<Diagnostic> warnings = loader.problems.warnings_or_fail();
  files.add_reads(rules.files);
  check_overwriting(files);
  LockFile lock{lock_path(options), loader.graph.pins(), std::move(warnings)};
  // Runs from other directories must find the pin too.
  for (auto& [identity, git] : lock.packs) {
    if (git && git->is_argument && is_git_path(git->url) && !git->url.starts_with('/') &&
        lock.path.has_parent_path())
      git->url =
          std::filesystem::proximate(git->repository, std::filesystem::absolute(lock.path).parent_path());
  }
  return lock;
}

}  // namespace graft
