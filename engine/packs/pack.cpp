#include "engine/packs/pack.h"

#include <re2/re2.h>

#include <algorithm>
#include <iterator>
#include <set>

#include "engine/base/overwriting.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/definitions/read_definitions.h"
#include "engine/notation/graph_notation.h"
#include "engine/notation/statement_builder.h"
#include "engine/packs/disable_and_set.h"
#include "engine/packs/semver.h"
#include "engine/rules/rule_check.h"

namespace graft {
namespace {

std::filesystem::path lock_path(const RuleOptions& options) {
  return options.lock_file.empty() ? default_lock_path(options.packs) : options.lock_file;
}

/// Each item is a node's name, or a regular expression for whole names.
std::vector<std::string> kept_nodes(const Yaml& keep, const Graph& graph) {
  std::vector<std::string> kept;
  for (const Yaml& item : keep.as_items()) {
    const RE2 regex(item.as_text(), RE2::Quiet);
    const size_t before = kept.size();
    for (const NodeId id : graph.nodes()) {
      if (graph.name(id) == item.as_text() || RE2::FullMatch(graph.name(id), regex))
        kept.push_back(graph.name(id));
    }
    if (kept.size() == before)
      fail_at(item.span, fmt::format("no node of 'given' is named '{}'", item.as_text()));
  }
  return kept;
}

FunctionLibrary test_functions(const Yaml& test, const PackFile& pack) {
  FunctionLibrary library;
  const Yaml* functions = test.find("functions");
  for (size_t i = 0; functions != nullptr && i < functions->as_map().keys.size(); ++i) {
    const std::string& name = functions->keys[i].text;
    library[name] = parse_function(name, functions->items[i].as_snippet(), {.custom_ops = pack.custom_ops});
  }
  return library;
}

void read_test_graphs(const Yaml& written, const PackFile& pack, RuleTest& test) {
  GraphOptions options{.custom_ops = pack.custom_ops};
  const Yaml* outputs = written.find("outputs");
  if (outputs != nullptr) {
    for (const Yaml& item : outputs->as_items()) {
      for (const std::string& name : split(item.as_text(), ',')) options.outputs.emplace_back(trimmed(name));
    }
  }
  const Snippet& given = written.find("given")->as_snippet();
  test.given =
      blaming(outputs != nullptr ? outputs->span : written.span, [&] { return parse_model(given, options); });
  if (const Yaml* keep = written.find("keep")) test.given.boundary.kept = kept_nodes(*keep, test.given.graph);
  const Snippet& expect = written.find("expect")->as_snippet();
  test.given.functions = test_functions(written, pack);
  if (trimmed(expect.text()) == "unchanged") return;
  test.expected = parse_expected_model(expect, given, test.given.boundary, options);
  test.expected->functions = test.given.functions;
}

Params params_with(Params params, const Yaml& with) {
  for (size_t i = 0; i < with.as_map().keys.size(); ++i) {
    const Word& name = with.keys[i];
    if (!params.contains(name.text))
      fail_at(name.span, fmt::format("there is no parameter '{}'", name.text),
              did_you_mean(name.text, keys_of(params)));
    params[name.text] = param_value(with.items[i], name.text, params[name.text]);
  }
  return params;
}

void check_ops_in(const Syntax& syntax, const PackFile& pack, Problems& problems) {
  for (const Word& name : syntax.words) {
    if (syntax.kind != Syntax::Kind::call || !is_op_name(name.text)) continue;
    problems.attempt(name.span, [&] { resolve_op(name, pack.custom_ops); });
  }
  for (const Syntax& operand : syntax.operands) check_ops_in(operand, pack, problems);
}

/// The rest of a sub-pattern is checked where a rule uses it, and perhaps none does yet.
void check_subpattern_ops(const PackFile& pack, Problems& problems) {
  for (const auto& [name, subpattern] : pack.subpatterns) {
    for (const PatternText& alternative : subpattern.alternatives) {
      for (const Assignment& statement : alternative) check_ops_in(statement.value, pack, problems);
    }
  }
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
    for (const std::string& pack : options.packs) graph.add_root(pack);
  }

  RuleSet check_rules() {
    // What --disable and --set name may be in a pack that could not be read.
    const bool is_whole = graph.roots().size() >= options_.packs.size();
    selection_ = select_rules(graph, is_whole ? options_ : RuleOptions{}, problems);
    RuleSet set;
    index_ = graph.rule_index(graph.in_order(graph.roots()));
    set.former_ids = index_.former_ids;
    const auto definitions_of = [&](size_t pack) { return graph.file(pack).definitions; };
    set.definitions = read_definitions(mapped(graph.in_order(graph.roots()), definitions_of), ops_, problems);
    for (const size_t pack : selection_.packs) {
      set.packs.push_back(graph.file(pack).identity);
      check_subpattern_ops(graph.file(pack), problems);
      check_moved_ids(graph.file(pack));
      warn_of_unsound_rules(pack);
      for (const WrittenRule& written : graph.file(pack).rules) {
        if (is_disabled(pack, written)) continue;
        if (std::optional<Rule> rule = check(pack, written, selection_.params[pack]))
          set.rules.push_back(std::move(*rule));
      }
    }
    check_shadowing(set.rules, problems);
    if (options_.locked) set.files.push_back(lock_path(options_));
    for (const ImportGraph::Pack& pack : graph.packs())
      std::ranges::copy(pack.location.files(), std::back_inserter(set.files));
    return set;
  }

  RuleSet finish() {
    RuleSet set = check_rules();
    set.warnings = problems.warnings_or_fail();
    return set;
  }

  /// After `check_rules`.
  TestedPack describe(size_t pack) {
    const PackFile& file = graph.file(pack);
    TestedPack tested{file.identity, file.description, graph.packs()[pack].location.description()};
    for (const ImportGraph::Edge& edge : graph.packs()[pack].imports)
      tested.imports.push_back(graph.file(edge.pack).identity.name);
    tested.params = selection_.params[pack];
    tested.patterns = file.subpatterns_text;
    for (const WrittenRule& written : file.rules) add_with_tests(pack, written, tested.rules);
    std::set<std::string> successors;
    for (const FormerId& former : file.former_ids) {
      const std::string id = file.full_id(former.id);
      const std::vector<std::string>& ids = tested.former_ids[id] = index_.current_ids(id);
      successors.insert(ids.begin(), ids.end());
    }
    for (const size_t imported : selection_.packs) {
      for (const WrittenRule& written : graph.file(imported).rules) {
        if (imported != pack && successors.contains(full_id(imported, written)))
          add_with_tests(imported, written, tested.moved_rules);
      }
    }
    return tested;
  }

  Problems problems;
  ImportGraph graph;

 private:
  std::string full_id(size_t pack, const WrittenRule& rule) const {
    return graph.file(pack).full_id(rule.id);
  }

  bool is_disabled(size_t pack, const WrittenRule& rule) const {
    return selection_.disabled_rules.contains(full_id(pack, rule)) ||
           std::ranges::count(selection_.packs, pack) == 0;
  }

  std::optional<Rule> check(size_t pack, const WrittenRule& rule, const Params& params) {
    const PackFile& file = graph.file(pack);
    return check_rule(rule.body, full_id(pack, rule),
                      {vocabulary_, params, file.subpatterns, file.custom_ops, problems});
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
      for (const WrittenRule& rule : pack.file.rules) {
        if (full_id(index, rule) != unsound.id || !is_in_range(old.version, unsound.versions) ||
            is_disabled(index, rule))
          continue;
        problems.warning(rule.id.span,
                         fmt::format("the rule '{}' is unsound in {} {}: {}", unsound.id, old.name,
                                     old.version, trimmed(unsound.reason)),
                         fmt::format("to move on to {}, {}; or leave the rule out with --disable {}", newest,
                                     join(steps, " and "), unsound.id));
      }
    }
  }

  void add_with_tests(size_t pack, const WrittenRule& written, std::vector<TestedRule>& rules) {
    if (is_disabled(pack, written)) return;
    const std::optional<Rule> rule = check(pack, written, selection_.params[pack]);
    std::vector<RuleTest> tests = read_tests(pack, written);
    if (rule) rules.push_back({*rule, std::move(tests)});
  }

  std::vector<RuleTest> read_tests(size_t pack, const WrittenRule& rule) {
    std::vector<RuleTest> tests;
    if (rule.body.find("tests") == nullptr) return tests;
    for (const Yaml& written : rule.body.find("tests")->as_items()) {
      if (written.find("given") == nullptr || written.find("expect") == nullptr) continue;
      RuleTest& test = tests.emplace_back();
      test.span = written.span;
      problems.attempt(written.span, [&] { read_test_graphs(written, graph.file(pack), test); });
      problems.attempt(written.span, [&] {
        const Yaml* name =
            written.find("name") != nullptr ? written.find("name") : written.find("description");
        test.name =
            name != nullptr ? std::string(trimmed(name->as_text())) : fmt::format("test {}", tests.size());
        const Yaml* with = written.find("with");
        std::optional<Rule> alone =
            check(pack, rule,
                  with != nullptr ? params_with(selection_.params[pack], *with) : selection_.params[pack]);
        if (!alone) return;
        alone->min_firings = 0;
        alone->max_firings.reset();
        test.rules = {{std::move(*alone)}, {graph.file(pack).identity}, {}};
      });
    }
    return tests;
  }

  const RuleOptions& options_;
  const Vocabulary& vocabulary_;
  BuiltinFiles builtin_;
  Selection selection_;
  RuleIndex index_;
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

RuleSet parse_rules(std::string_view yaml, const Vocabulary& vocabulary) {
  const RuleOptions options{.packs = {}};
  PackLoader loader(options, vocabulary);
  loader.graph.add_root(yaml_source("rules.yaml", yaml));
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
  tested.warnings = loader.problems.warnings_or_fail();
  return tested;
}

LockFile lock_packs(const RuleOptions& options, const Vocabulary& vocabulary, BuiltinFiles builtin) {
  RuleOptions unlocked = options;
  unlocked.locked = false;
  PackLoader loader(unlocked, vocabulary, builtin);
  FileAccesses files{.writes = {{"--lock-file", lock_path(options)}}};
  const RuleSet rules = loader.finish();
  files.add_reads(rules.files);
  check_overwriting(files);
  return {lock_path(options), loader.graph.pins(), rules.warnings};
}

}  // namespace graft
