#include "engine/rules/rule_check.h"

#include <algorithm>
#include <cmath>

#include "engine/base/limits.h"
#include "engine/base/text.h"
#include "engine/rules/keys.h"

namespace graft {
namespace {

/// `set_attr(n, a=1, b=2)` is short for `set_attr(n, 'a', 1); set_attr(n, 'b', 2)`.
std::vector<Assignment> with_positional_actions(const std::vector<Assignment>& statements) {
  std::vector<Assignment> spelt_out;
  for (const Assignment& statement : statements) {
    const Syntax& call = statement.value;
    if (!call.is_call("set_attr") || call.operands.size() != 1 || call.keywords.empty() ||
        call.keyword("") != nullptr) {
      spelt_out.push_back(statement);
      continue;
    }
    for (const Syntax& keyword : call.keywords) {
      const Syntax name{.span = keyword.words[0].span, .text = keyword.text, .literal = keyword.text};
      const Syntax action{.kind = call.kind,
                          .span = call.span,
                          .words = call.words,
                          .operands = {call.operands[0], name, keyword.operands[0]},
                          .height = call.height};
      spelt_out.push_back({statement.target, statement.port, action, statement.span});
      if (spelt_out.size() > limits::pattern_parts) return spelt_out;
    }
  }
  return spelt_out;
}

/// The rule's own lines, without its tests and its indentation.
std::string rule_text(const Yaml& written) {
  std::string text;
  for (size_t i = 0; i < written.keys.size(); ++i) {
    const Word& key = written.keys[i];
    const SourceSpan& value = written.items[i].span;
    if (key.text == "tests") continue;
    const std::string entry = value.offset > key.span.offset ? std::string(spanning(key.span, value).text())
                                                             : fmt::format("{}: {}", key.text, value.text());
    const auto indent = static_cast<size_t>(key.span.column() - 1);
    for (const std::string& line : split(entry, '\n')) {
      text += line.substr(std::min({indent, line.find_first_not_of(' '), line.size()})) + "\n";
    }
  }
  return text;
}

size_t choice_among(const Yaml& value, const std::vector<std::string>& choices) {
  const auto found = std::ranges::find(choices, value.as_text());
  if (found != choices.end()) return found - choices.begin();
  fail_at(value.span, fmt::format("expected one of {}, but found '{}'", join(choices, ", "), value.as_text()),
          did_you_mean(value.as_text(), choices));
}

void read_numerics(const Yaml& written, Rewriter& rewriter) {
  const Yaml* numerics = written.find("numerics");
  const Yaml* tolerance = written.find("tolerance");
  if (numerics != nullptr) {
    rewriter.numerics =
        static_cast<Numerics>(choice_among(*numerics, {"exact", "rounding", "approximate", "changes"}));
  }
  const bool is_approximate = rewriter.numerics == Numerics::approximate;
  if (is_approximate && tolerance == nullptr)
    fail_at(numerics->span, "'approximate' needs a tolerance", "add tolerance: 0.001");
  if (tolerance == nullptr) return;
  if (!is_approximate) fail_at(tolerance->span, "a tolerance needs 'numerics: approximate'");
  rewriter.tolerance = tolerance->as_number();
  if (!std::isfinite(rewriter.tolerance) || rewriter.tolerance <= 0)
    fail_at(tolerance->span, "a tolerance is a finite number above 0");
}

void read_fires(const Yaml& fires, Rule& rule, Problems& problems) {
  if (fires.kind != Yaml::Kind::map) {
    rule.max_firings = rule.min_firings = fires.as_integer();
  } else {
    fires.check_keys("'fires'", keys::fires, problems);
    if (const Yaml* least = fires.find("min")) rule.min_firings = least->as_integer();
    if (const Yaml* most = fires.find("max")) rule.max_firings = most->as_integer();
  }
  if (rule.min_firings < 0 || rule.max_firings.value_or(rule.min_firings) < rule.min_firings)
    fail("no count of firings meets this");
}

class RuleChecker {
 public:
  explicit RuleChecker(const PackScope& scope) : scope_(scope) {}

  void match(const std::vector<PatternText>& alternatives) {
    for (const PatternText& alternative : alternatives) {
      for (const PatternText& expanded : expand_subpatterns(alternative, scope_.subpatterns)) {
        if (rule.alternatives.size() == limits::pattern_alternatives)
          fail("a rule has at most {} alternatives", limits::pattern_alternatives);
        rule.alternatives.push_back(check_pattern(expanded, bindings_, scope_));
      }
    }
  }
  void lose_match() { bindings_.is_complete = false; }

  void where(const Snippet& condition) {
    rule.conditions.push_back(check_condition(parse_expression(condition), bindings_, scope_));
  }

  void group(const Yaml& written) {
    Grouping& grouping = rule.group.emplace();
    if (written.kind != Yaml::Kind::map)
      throw Error("'group' is a mapping", "as in group: {by: [x], min: 2}");
    written.check_keys("'group'", keys::group, scope_.problems);
    if (const Yaml* least = written.find("min")) {
      grouping.least_size = least->as_integer();
      if (grouping.least_size < 1) fail_at(least->span, "a group has at least one match");
    }
    if (const Yaml* lined_up = written.find("lined_up")) grouping.lined_up = lined_up->as_bool();
    if (const Yaml* by = written.find("by")) {
      for (const Yaml& part : by->as_items()) group_by(part.as_snippet());
    }
  }

  void group_by(const Snippet& part) {
    Grouping& grouping = rule.group ? *rule.group : rule.group.emplace();
    grouping.key.push_back(check_key(parse_expression(part), bindings_, scope_));
  }

  void check_forms() { graft::check_forms(rule, bindings_, scope_); }

  void replace(const Snippet& statements) {
    for (const Assignment& statement : with_positional_actions(parse_statements(statements))) {
      if (rule.replacement.size() == limits::pattern_parts)
        fail("a replacement has at most {} statements", limits::pattern_parts);
      rule.replacement.push_back(check_statement(statement, bindings_, scope_));
    }
  }

  /// A name that is bound and then forgotten is most often an input or attribute that the rule loses.
  void report_unused_names() {
    const auto is_action = [](const Statement& statement) { return statement.target == no_slot; };
    if (std::ranges::all_of(rule.replacement, is_action)) return;
    for (const Pattern& pattern : rule.alternatives) use_parts_of_whole_nodes(pattern);
    for (const BoundName& binding : bindings_.all) {
      if (binding.is_used || is_private_name(binding.name)) continue;
      if (binding.role == BoundName::Role::local) {
        scope_.problems.error(binding.span, fmt::format("unused name '{}'", binding.name),
                              "only a name of the pattern is replaced by assigning to it");
      } else if (!binding.name.starts_with('_')) {
        scope_.problems.error(binding.span, fmt::format("unused name '{}'", binding.name),
                              fmt::format("write '_{}' or '_' if that is meant", binding.name));
      }
    }
  }

  Rule finish(Rewriter rewriter) {
    for (const BoundName& binding : bindings_.all) rule.names.push_back(binding.name);
    rule.rewriter = std::make_shared<Rewriter>(std::move(rewriter));
    return std::move(rule);
  }

  Rule rule;

 private:
  void use(Slot slot) {
    if (slot != no_slot) bindings_.all[slot].is_used = true;
  }

  void use_names(const Term& term) {
    use(term.slot);
    for (const Term& operand : term.operands) use_names(operand);
  }

  void use_names(const InputPattern& input, std::vector<bool>& whole) {
    use(input.slot);
    if (input.kind == InputPattern::Kind::node) whole[input.node] = true;
    for (const InputPattern& item : input.items) use_names(item, whole);
  }

  void use_parts_of_whole_nodes(const Pattern& pattern) {
    std::vector<bool> whole(pattern.nodes.size());
    for (size_t i = whole.size(); i-- > 0;) {
      const NodePattern& node = pattern.nodes[i];
      if (!whole[i] && (node.slot == no_slot || !bindings_.all[node.slot].is_used_whole)) continue;
      for (const InputPattern& input : node.inputs) use_names(input, whole);
      for (const AttrPattern& attr : node.attrs) use_names(attr.value);
    }
  }

  const PackScope& scope_;
  Bindings bindings_;
};

/// False unless all the conditions parse.
bool check_match_and_where(const Yaml& written, const Yaml* match, RuleChecker& checker, Problems& problems) {
  if (match == nullptr || !problems.attempt(match->span, [&] { checker.match(parse_alternatives(*match)); }))
    checker.lose_match();
  bool parses = true;
  if (const Yaml* where = written.find("where")) {
    if (where->kind == Yaml::Kind::null) problems.error(where->span, "'where' is empty");
    for (const Yaml& item : where->as_items())
      parses &= problems.attempt(item.span, [&] { checker.where(item.as_snippet()); });
  }
  return parses;
}

void check_rule_body(const Yaml& written, RuleChecker& checker, Problems& problems) {
  const size_t errors = problems.error_count();
  const Yaml* match = written.find("match");
  const Yaml* replace = written.find("replace");
  if (match == nullptr) problems.error(written.keys[0].span, "this rule has no 'match'");
  bool parses = check_match_and_where(written, match, checker, problems);
  if (const Yaml* group = written.find("group"))
    problems.attempt(group->span, [&] { checker.group(*group); });
  if (replace == nullptr) return problems.error(written.keys[0].span, "this rule has no 'replace'");
  for (const Yaml& item : replace->as_items())
    parses &= problems.attempt(item.span, [&] { checker.replace(item.as_snippet()); });
  if (parses && checker.rule.replacement.empty()) problems.error(replace->span, "'replace' is empty");
  if (problems.error_count() == errors) checker.check_forms();
  // After another error, a name may only seem unused.
  if (problems.error_count() == errors) checker.report_unused_names();
}

/// Also places the rule at its id.
Rewriter rewriter_for(const Yaml& written, std::string id, Rule& rule) {
  rule.span = written.find("id") != nullptr ? written.find("id")->span : written.span;
  return {.id = std::move(id),
          .source = fmt::format("{}:{}", std::filesystem::path(rule.span.file->path).filename().string(),
                                rule.span.line()),
          .text = rule_text(written)};
}

}  // namespace

bool Grouping::keeps_single(Slot name) const {
  return std::ranges::any_of(
      key, [&](const Term& part) { return part.kind == Term::Kind::name && part.slot == name; });
}

Rule check_search(const Yaml& written, const Yaml* pattern, std::string id, const PackScope& scope) {
  RuleChecker checker(scope);
  checker.rule.may_recompute = true;
  if (pattern != nullptr) {
    const size_t errors = scope.problems.error_count();
    check_match_and_where(written, pattern, checker, scope.problems);
    if (scope.problems.error_count() == errors) checker.check_forms();
  }
  return checker.finish(rewriter_for(written, std::move(id), checker.rule));
}

std::optional<Rule> check_rule(const Yaml& written, std::string id, const PackScope& scope) {
  Problems& problems = scope.problems;
  const size_t errors = problems.error_count();
  RuleChecker checker(scope);
  Rule& rule = checker.rule;
  Rewriter rewriter = rewriter_for(written, std::move(id), rule);
  const auto read = [&](std::string_view key, const auto& take) {
    if (const Yaml* value = written.find(key)) problems.attempt(value->span, [&] { take(*value); });
  };
  read("description", [&](const Yaml& value) {
    if (value.kind != Yaml::Kind::null) rewriter.description = trimmed(value.as_text());
  });
  read("shared",
       [&](const Yaml& value) { rule.may_recompute = choice_among(value, {"allow", "refuse"}) == 0; });
  read("once", [&](const Yaml& value) { rule.once = value.as_bool(); });
  read("waits", [&](const Yaml& value) { rule.waits = value.as_bool(); });
  read("sees_updates", [&](const Yaml& value) { rule.sees_updates = value.as_bool(); });
  read("fires", [&](const Yaml& value) { read_fires(value, rule, problems); });
  problems.attempt(rule.span, [&] { read_numerics(written, rewriter); });
  check_rule_body(written, checker, problems);
  if (problems.error_count() > errors) return std::nullopt;
  return checker.finish(std::move(rewriter));
}

Rule parse_search(std::string pattern, const std::vector<std::string>& conditions,
                  const Vocabulary& vocabulary, const std::vector<std::string>& key) {
  Problems problems;
  const Params params;
  const SubPatterns subpatterns;
  return parse_search_in({vocabulary, params, subpatterns, {}, problems}, std::move(pattern), conditions,
                         key);
}

Rule parse_search_in(const PackScope& scope, std::string pattern, const std::vector<std::string>& conditions,
                     const std::vector<std::string>& key) {
  Problems& problems = scope.problems;
  const Snippet text(std::move(pattern), "pattern");
  RuleChecker checker(scope);
  checker.rule.span = text.span();
  checker.rule.may_recompute = true;
  checker.match(parse_alternatives({.kind = Yaml::Kind::scalar, .span = text.span(), .scalar = text}));
  for (const std::string& condition : conditions)
    problems.attempt({}, [&] { checker.where(Snippet(condition, "where")); });
  for (const std::string& part : key)
    problems.attempt({}, [&] { checker.group_by(Snippet(part, "group-by")); });
  if (problems.error_count() == 0) checker.check_forms();
  problems.warnings_or_fail();
  return checker.finish({.id = "search", .text = text.text()});
}

}  // namespace graft
