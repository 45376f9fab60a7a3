#include "engine/rules/check_reading.h"

#include <algorithm>

#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/notation/statement_builder.h"
#include "engine/ops/builtin_attrs.h"
#include "engine/rules/rule_check.h"

namespace graft {
namespace {

/// A parameter is how a pack's users allow ops of their own, so its ops need not be known.
void allow_ops_of_param(const Syntax& value, const std::string& name, std::vector<std::string>& ops) {
  if (value.kind != Syntax::Kind::list && value.string() == nullptr)
    fail("the parameter '{}' holds something other than names of ops", name);
  if (value.string() != nullptr) ops.push_back(*value.string());
  for (const Syntax& item : value.operands) allow_ops_of_param(item, name, ops);
}

std::vector<std::string> read_allowed_ops(const Yaml& written, const PackScope& scope) {
  if (written.as_items().empty())
    throw Error("'allow_ops' is empty", "list the ops that a result may have, as in [Const, MatMul]");
  std::vector<std::string> ops;
  for (const Yaml& item : written.as_items()) {
    scope.problems.attempt(item.span, [&] {
      const auto param = scope.params.find(item.as_text());
      if (param != scope.params.end()) return allow_ops_of_param(param->second, param->first, ops);
      ops.push_back(resolve_op(item.as_word(), scope.custom_ops).name);
    });
  }
  sort_and_deduplicate(ops);
  return ops;
}

Diagnostic::Severity read_severity(const Yaml& written) {
  if (written.as_text() == "error") return Diagnostic::Severity::error;
  if (written.as_text() == "warning") return Diagnostic::Severity::warning;
  throw Error(fmt::format("'{}' is no severity", written.as_text()), "write error or warning");
}

void check_kind_of_check(const Yaml& written, const SourceSpan& span, Problems& problems) {
  const bool forbids = written.find("forbid") != nullptr;
  const bool allows = written.find("allow_ops") != nullptr;
  if (forbids && allows) {
    problems.error(span, "this check has both 'forbid' and 'allow_ops'", "write two checks");
  } else if (!forbids && !allows) {
    problems.error(span, "this check has neither 'forbid' nor 'allow_ops'", "add forbid: Einsum(...)");
  } else if (allows && written.find("where") != nullptr) {
    problems.error(written.find("where")->span, "'where' needs the pattern of a 'forbid'",
                   "write a second check, with forbid: n = _(...)");
  }
}

void check_some_op_has(const std::string& attr, const SourceSpan& span, Problems& problems) {
  if (attr.starts_with('_') || some_builtin_op_has(attr)) return;
  std::vector<std::string> known;
  for (const std::string& name : op_names()) {
    const Op& op = op_named(name);
    if (op.find_attr(attr) != nullptr) return;
    for (const AttrDef& other : op.attrs) known.push_back(other.name);
  }
  sort_and_deduplicate(known);
  const std::string nearest = did_you_mean(attr, known);
  problems.error(
      span, fmt::format("no known op has the attribute '{}'", attr),
      nearest.empty() ? "if a custom op has it, list that op under 'ops', or give --op-defs" : nearest);
}

void check_attrs_read_by(const Term& term, Problems& problems) {
  for (const Term& operand : term.operands) check_attrs_read_by(operand, problems);
  for (const Term& keyword : term.keywords) check_attrs_read_by(keyword, problems);
  if (term.operands.empty() || term.operands[0].kind != Term::Kind::member ||
      term.operands[0].text != "attrs")
    return;
  if (term.kind == Term::Kind::member) check_some_op_has(term.text, term.span, problems);
  const std::string* key = std::get_if<std::string>(&term.operands.back().literal);
  if (term.kind == Term::Kind::index && key != nullptr) check_some_op_has(*key, term.span, problems);
}

/// Where the op is left open, a misspelt attribute only keeps a rule from firing, but makes a check pass.
void check_attrs_of_any_op(const Rule& search, const PackScope& scope) {
  const auto may_have_any = [](const std::string& name) { return !op_named(name).has_signature(); };
  if (std::ranges::any_of(scope.custom_ops, may_have_any)) return;
  for (const Term& condition : search.conditions) check_attrs_read_by(condition, scope.problems);
  for (const Pattern& pattern : search.alternatives) {
    for (const NodePattern& node : pattern.nodes) {
      for (const AttrPattern& attr : node.attrs) check_some_op_has(attr.name, node.span, scope.problems);
    }
  }
}

}  // namespace

std::string_view to_string(Diagnostic::Severity severity) {
  return severity == Diagnostic::Severity::error ? "error" : "warning";
}

std::shared_ptr<const Check> read_check(const Yaml& written, std::string id, const PackScope& scope) {
  Problems& problems = scope.problems;
  const size_t errors = problems.error_count();
  Rule search = check_search(written, written.find("forbid"), id, scope);
  if (problems.error_count() == errors) check_attrs_of_any_op(search, scope);
  Check check{.id = std::move(id),
              .source = search.rewriter->source,
              .span = search.span,
              .text = search.rewriter->text};
  check_kind_of_check(written, check.span, problems);
  if (written.find("forbid") != nullptr) check.forbidden = std::move(search);
  const auto read = [&](std::string_view key, const auto& take) {
    if (const Yaml* value = written.find(key)) problems.attempt(value->span, [&] { take(*value); });
  };
  const auto text_of = [](const Yaml& value) {
    return value.kind == Yaml::Kind::null ? "" : std::string(trimmed(value.as_text()));
  };
  read("description", [&](const Yaml& value) { check.description = text_of(value); });
  read("message", [&](const Yaml& value) { check.message = text_of(value); });
  read("severity", [&](const Yaml& value) { check.severity = read_severity(value); });
  read("allow_ops", [&](const Yaml& value) { check.allowed_ops = read_allowed_ops(value, scope); });
  return problems.error_count() > errors ? nullptr : std::make_shared<const Check>(std::move(check));
}

}  // namespace graft
