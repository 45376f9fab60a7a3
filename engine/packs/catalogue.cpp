#include "engine/packs/catalogue.h"

#include <algorithm>

#include "engine/base/atomic_file.h"
#include "engine/base/columns.h"
#include "engine/base/embedded.h"
#include "engine/base/json.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/notation/literals.h"
#include "engine/packs/pack_file.h"

namespace graft {
namespace {

std::string short_id(const Rewriter& rule) { return rule.id.substr(rule.id.rfind('/') + 1); }

std::string on_one_line(std::string text) {
  std::ranges::replace(text, '\n', ' ');
  return text;
}

Json param_json(const Syntax& value) {
  if (const auto* integer = std::get_if<int64_t>(&value.literal)) return *integer;
  if (const auto* truth = std::get_if<bool>(&value.literal)) return *truth;
  if (value.number()) return *value.number();
  if (value.string() != nullptr) return *value.string();
  return mapped(value.operands, param_json);
}

std::string value_notation(const Syntax& value) {
  if (const auto* real = std::get_if<double>(&value.literal)) return fmt::format("{}", *real);
  if (value.kind != Syntax::Kind::list) return to_string(written_attr(value));
  return "[" + join(mapped(value.operands, value_notation), ", ") + "]";
}

Json rule_json(const TestedRule& tested) {
  const Rewriter& rule = *tested.rule.rewriter;
  return {{"id", rule.id},
          {"description", rule.description},
          {"numerics", to_string(rule.numerics)},
          {"tolerance", rule.numerics == Numerics::approximate ? Json(rule.tolerance) : Json()},
          {"source", rule.source},
          {"text", rule.text},
          {"tests", tested.tests.size()}};
}

/// Without the id and the description, which the page gives as prose.
std::string rule_equation(const Rewriter& rule) {
  std::string text;
  bool is_shown = true;
  for (const std::string& line : split(trimmed(rule.text), '\n')) {
    if (!line.empty() && line[0] != ' ' && line[0] != '-')
      is_shown = !line.starts_with("id:") && !line.starts_with("description:");
    if (is_shown) text += line + "\n";
  }
  return text;
}

std::string pack_markdown(const TestedPack& pack) {
  std::string text =
      fmt::format("\n## {}\n\n{}{}Version {}.", pack.identity.name, on_one_line(pack.description),
                  pack.description.empty() ? "" : " ", pack.identity.version);
  if (!pack.imports.empty()) text += fmt::format(" Imports `{}`.", join(pack.imports, "`, `"));
  text += pack.params.empty() ? "\n" : "\n\n| Parameter | Default |\n|---|---|\n";
  for (const auto& [name, value] : pack.params)
    text += fmt::format("| `{}` | `{}` |\n", name, join(split(value_notation(value), '|'), "\\|"));
  if (!pack.patterns.empty()) text += fmt::format("\n```yaml\npatterns:\n{}\n```\n", pack.patterns);
  for (const TestedRule& tested : pack.rules) {
    const Rewriter& rule = *tested.rule.rewriter;
    text += fmt::format("\n### {}\n\n{}\n\n```yaml\n{}```\n", rule.id, on_one_line(rule.description),
                        rule_equation(rule));
  }
  return text;
}

Json diagnostic_json(const Diagnostic& diagnostic) {
  const SourceSpan& span = diagnostic.span;
  return {{"severity", diagnostic.severity == Diagnostic::Severity::error ? "error" : "warning"},
          {"message", diagnostic.message},
          {"hint", text_or_null(diagnostic.hint)},
          {"file", span ? Json(span.file->path) : Json()},
          {"line", span ? Json(span.line()) : Json()},
          {"column", span ? Json(span.column()) : Json()},
          {"source_line", span ? Json(span.line_text()) : Json()}};
}

}  // namespace

std::string packs_text(std::span<const TestedPack> packs) {
  std::string text;
  for (const TestedPack& pack : packs) {
    if (!text.empty()) text += "\n";
    text +=
        printable(fmt::format("{} {} ({})", pack.identity.name, pack.identity.version, pack.origin)) + "\n";
    if (!pack.description.empty()) text += "  " + printable(on_one_line(pack.description)) + "\n";
    if (!pack.imports.empty()) text += "  imports " + printable(join(pack.imports, ", ")) + "\n";
    for (const auto& [name, value] : pack.params)
      text += printable(fmt::format("  parameter {} = {}", name, value_notation(value))) + "\n";
    TextRows rows;
    for (const TestedRule& tested : pack.rules) {
      const Rewriter& rule = *tested.rule.rewriter;
      rows.push_back({short_id(rule), std::string(to_string(rule.numerics)), on_one_line(rule.description)});
    }
    text += format_columns(rows, "    ");
  }
  return text;
}

std::string packs_json(std::span<const TestedPack> packs) {
  Json listed = Json::array();
  for (const TestedPack& pack : packs) {
    Json params = Json::object();
    for (const auto& [name, value] : pack.params) params[name] = param_json(value);
    listed.push_back({{"name", pack.identity.name},
                      {"version", pack.identity.version},
                      {"sha256", pack.identity.sha256},
                      {"description", pack.description},
                      {"origin", pack.origin},
                      {"imports", pack.imports},
                      {"params", params},
                      {"rules", mapped(pack.rules, rule_json)}});
  }
  return json_text({{"format_version", 1}, {"packs", listed}});
}

std::string packs_markdown(std::span<const TestedPack> packs) {
  std::string text =
      "# Catalogue of rules\n\nWritten by `graft packs --markdown`. A rule without `numerics` is exact.\n\n"
      "| Pack | Rules | What it does |\n|---|---|---|\n";
  for (const TestedPack& pack : packs) {
    std::string anchor = pack.identity.name;
    std::erase_if(anchor, [](char letter) { return letter == '/' || letter == '.'; });
    text += fmt::format("| [{}](#{}) | {} | {} |\n", pack.identity.name, anchor, pack.rules.size(),
                        on_one_line(pack.description));
  }
  for (const TestedPack& pack : packs) text += pack_markdown(pack);
  return text;
}

std::string lock_json(const LockFile& lock) {
  Json listed = Json::array();
  for (const auto& [identity, git] : lock.packs) {
    listed.push_back({{"name", identity.name}, {"version", identity.version}, {"sha256", identity.sha256}});
    if (git) listed.back().update({{"git", git->url}, {"rev", git->revision}, {"commit", git->commit}});
  }
  return json_text({{"format_version", 1}, {"path", lock.path.string()}, {"packs", listed}});
}

int64_t LintReport::error_count() const {
  return std::ranges::count(diagnostics, Diagnostic::Severity::error, &Diagnostic::severity);
}

std::string LintReport::summary() const {
  const int64_t warnings = std::ssize(diagnostics) - error_count();
  if (error_count() > 0)
    return counted(error_count(), "error") + (warnings > 0 ? " and " + counted(warnings, "warning") : "");
  return fmt::format("{}, {}: {}", counted(packs, "pack"), counted(rules, "rule"),
                     warnings > 0 ? counted(warnings, "warning") : "no problems");
}

std::string LintReport::json() const {
  const Json listed = mapped(diagnostics, diagnostic_json);
  return json_text({{"format_version", 1}, {"ok", error_count() == 0}, {"diagnostics", listed}});
}

LintReport lint_packs(const RuleOptions& options, const Vocabulary& vocabulary) {
  LintReport report;
  std::vector<std::string> shown;
  const auto note = [&](const std::vector<Diagnostic>& diagnostics) {
    for (const Diagnostic& diagnostic : diagnostics) {
      // Several of the packs may import the one at fault.
      shown.push_back(render(diagnostic));
      if (std::ranges::count(shown, shown.back()) == 1) report.diagnostics.push_back(diagnostic);
    }
  };
  for (const std::string& pack : options.packs) {
    ++report.packs;
    try {
      const TestedPack tested = load_tested_pack(pack, options, vocabulary);
      report.rules += std::ssize(tested.rules);
      note(tested.warnings);
    } catch (const Error& error) {
      note(error.diagnostics());
    }
  }
  return report;
}

std::filesystem::path write_starter_pack(const std::filesystem::path& destination, std::string name) {
  std::filesystem::path file = has_yaml_extension(destination) ? destination : destination / "pack.yaml";
  if (name.empty()) {
    name = PackLocation{.file = file}.default_name();
    std::ranges::replace(name, ' ', '-');
  }
  check_pack_name(name);
  if (std::ranges::count(builtin_pack_names(), name) > 0)
    throw Error(fmt::format("'{}' is a built-in pack", name), "choose another with --name");
  if (std::filesystem::exists(file)) fail("{} already exists", file.string());
  if (file.has_parent_path()) std::filesystem::create_directories(file.parent_path());
  constexpr std::string_view own_name = "starter";
  std::string text(embedded_file("engine/packs/assets/starter.yaml"));
  const bool needs_quotes = name == "null" || name == "Null" || name == "NULL";
  write_file(file,
             text.replace(text.find(own_name), own_name.size(), needs_quotes ? yaml_quoted(name) : name));
  return file;
}

}  // namespace graft
