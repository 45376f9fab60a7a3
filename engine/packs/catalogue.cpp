#include "engine/packs/catalogue.h"

#include <algorithm>

#include "engine/base/atomic_file.h"
#include "engine/base/columns.h"
#include "engine/base/embedded.h"
#include "engine/base/json.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/notation/literals.h"
#include "engine/packs/diagnostic_json.h"
#include "engine/packs/pack_file.h"

namespace graft {
namespace {

std::string short_id(const std::string& id) { return id.substr(id.rfind('/') + 1); }

std::vector<std::string> overridden_by(const TestedPack& pack, const std::string& id) {
  return pack.overrides.contains(id) ? pack.overrides.at(id) : std::vector<std::string>();
}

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

Json rule_json(const TestedPack& pack, const TestedRule& tested) {
  const Rewriter& rule = *tested.rule.rewriter;
  return {{"id", rule.id},
          {"description", rule.description},
          {"numerics", to_string(rule.numerics)},
          {"tolerance", rule.numerics == Numerics::approximate ? Json(rule.tolerance) : Json()},
          {"source", rule.source},
          {"text", rule.text},
          {"tests", tested.tests.size()},
          {"overrides", overridden_by(pack, rule.id)}};
}

Json check_json(const TestedPack& pack, const TestedCheck& tested) {
  const Check& check = *tested.check;
  return {{"id", check.id},
          {"description", check.description},
          {"severity", to_string(check.severity)},
          {"message", text_or_null(check.message)},
          {"source", check.source},
          {"text", check.text},
          {"tests", tested.tests.size()},
          {"overrides", overridden_by(pack, check.id)}};
}

Json definition_json(const ListedDefinition& definition) {
  return {{"op", definition.op},
          {"heading", definition.heading},
          {"statements", definition.statements},
          {"source", definition.source}};
}

std::vector<std::string> listed_row(const TestedPack& pack, const std::string& id, std::string kind,
                                    const std::string& description) {
  std::string text = on_one_line(description);
  if (pack.overrides.contains(id))
    text += fmt::format("{}(overrides {})", text.empty() ? "" : " ", join(pack.overrides.at(id), ", "));
  return {short_id(id), std::move(kind), std::move(text)};
}

/// Without the id and the description, which the page gives as prose.
std::string rule_equation(const std::string& written) {
  std::string text;
  bool is_shown = true;
  for (const std::string& line : split(trimmed(written), '\n')) {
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
  if (!pack.definitions.empty()) {
    text += "\n```yaml\ndefinitions:\n";
    for (const ListedDefinition& definition : pack.definitions)
      text += fmt::format("  {}: |\n{}", definition.heading, indented_lines(definition.statements, "    "));
    text += "```\n";
  }
  const auto add_section = [&](const auto& entry) {
    text += fmt::format("\n### {}\n\n{}\n\n```yaml\n{}```\n", entry.id, on_one_line(entry.description),
                        rule_equation(entry.text));
  };
  for (const TestedRule& tested : pack.rules) add_section(*tested.rule.rewriter);
  for (const TestedCheck& tested : pack.checks) add_section(*tested.check);
  return text;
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
    for (const std::string& heading : pack.pattern_headings) text += printable("  pattern " + heading) + "\n";
    for (const ListedDefinition& definition : pack.definitions)
      text += printable("  definition " + definition.heading) + "\n";
    TextRows rows;
    for (const TestedRule& tested : pack.rules) {
      const Rewriter& rule = *tested.rule.rewriter;
      rows.push_back(listed_row(pack, rule.id, std::string(to_string(rule.numerics)), rule.description));
    }
    for (const TestedCheck& tested : pack.checks) {
      const Check& check = *tested.check;
      rows.push_back(listed_row(pack, check.id, fmt::format("check: {}", to_string(check.severity)),
                                check.description.empty() ? check.message : check.description));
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
    listed.push_back(
        {{"name", pack.identity.name},
         {"version", pack.identity.version},
         {"sha256", pack.identity.sha256},
         {"description", pack.description},
         {"origin", pack.origin},
         {"imports", pack.imports},
         {"params", params},
         {"rules", mapped(pack.rules, [&](const TestedRule& rule) { return rule_json(pack, rule); })},
         {"checks", mapped(pack.checks, [&](const TestedCheck& check) { return check_json(pack, check); })},
         {"patterns", pack.pattern_headings},
         {"definitions", mapped(pack.definitions, definition_json)}});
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
  return join(mapped(split(text, '\n'), printable), "\n");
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
  return fmt::format("{}, {}{}: {}", counted(packs, "pack"), counted(rules, "rule"),
                     checks > 0 ? ", " + counted(checks, "check") : "",
                     warnings > 0 ? counted(warnings, "warning") : "no problems");
}

std::string LintReport::json() const {
  const Json listed = mapped(diagnostics, diagnostic_json);
  return json_text({{"format_version", 1}, {"ok", error_count() == 0}, {"diagnostics", listed}});
}

LintReport lint_packs(const RuleOptions& options, const Vocabulary& vocabulary) {
  LintReport report;
  std::vector<std::string> shown;
  const auto note = [&](const std::vector<Diagnostic>& diagnostics, const std::string& pack) {
    for (const Diagnostic& diagnostic : diagnostics) {
      // Several of the packs may import the one at fault.
      shown.push_back(render(diagnostic));
      if (std::ranges::count(shown, shown.back()) > 1) continue;
      report.diagnostics.push_back(diagnostic);
      report.named_packs.push_back(pack);
    }
  };
  for (const std::string& pack : options.packs) {
    ++report.packs;
    try {
      const TestedPack tested = load_tested_pack(pack, options, vocabulary);
      report.rules += std::ssize(tested.rules);
      report.checks += std::ssize(tested.checks);
      std::ranges::copy(tested.files, std::back_inserter(report.files));
      note(tested.warnings, pack);
    } catch (const Error& error) {
      note(error.diagnostics(), pack);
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
