#include "src/manual.h"

#include <fmt/format.h>

#include <array>
#include <memory>

#include "engine/base/json.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/base/version.h"
#include "src/terminal.h"

namespace graft::cli {
namespace {

constexpr std::array<std::string_view, 4> exit_code_meanings = {
    "Done",
    "The answer is no: results, models or audits differ, a test failed, rules loop, or a rule's count was "
    "not met",
    "Bad usage or bad input",
    "Verification was required, and equivalence could not be fully checked",
};

void add_command_pages(const std::string& prefix, const std::vector<Command>& some,
                       std::vector<CommandPage>& pages) {
  for (const Command& command : some) {
    pages.push_back({prefix + command.name, command});
    add_command_pages(prefix + command.name + " ", command.subcommands, pages);
  }
}

/// "-o, --out PATH", "--verify auto|require|off", "PACK...".
std::string parameter_form(const Parameter& parameter) {
  if (is_positional(parameter)) return parameter.names + (is_repeatable(parameter) ? "..." : "");
  std::string names = join(split(parameter.names, ','), ", ");
  if (is_switch(parameter)) return names;
  if (!parameter.choices.empty()) return names + " " + join(parameter.choices, "|");
  return names + " " + (parameter.value_name.empty() ? "VALUE" : parameter.value_name);
}

std::string usage_line(const CommandPage& page) {
  std::string line = "graft " + page.path;
  bool has_options = false;
  for (const Parameter& parameter : page.command.parameters) {
    if (is_positional(parameter)) {
      line += parameter.required ? " " + parameter_form(parameter) : " [" + parameter_form(parameter) + "]";
    } else if (parameter.required) {
      line += " " + split(parameter.names, ',').front() + " " + parameter.value_name;
    } else {
      has_options = true;
    }
  }
  return line + (has_options ? " [OPTIONS]" : "");
}

std::string with_backslashes(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char letter : text) {
    if (special.find(letter) != std::string_view::npos) escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

/// The lines after the first are indented to line up in --help.
std::vector<std::string> example_lines(const Command& command) {
  std::vector<std::string> lines;
  for (const std::string& line : split(command.example, '\n')) lines.emplace_back(trimmed(line));
  return lines;
}

std::string markdown_section(const CommandPage& page) {
  std::string text =
      fmt::format("\n## graft {}\n\n`{}`\n\n{}.\n\n```sh\n{}\n```\n", page.path, usage_line(page),
                  page.command.summary, join(example_lines(page.command), "\n"));
  if (!page.command.parameters.empty()) text += "\n| Argument | Meaning |\n|---|---|\n";
  for (const Parameter& parameter : page.command.parameters) {
    text += fmt::format("| `{}` | {} |\n", with_backslashes(parameter_form(parameter), "|"),
                        with_backslashes(parameter.help, "|<*"));
  }
  return text;
}

std::string markdown_manual() {
  const std::vector<CommandPage> pages = command_pages();
  std::string text =
      "# Commands\n\n<!-- Written by `graft manual markdown > docs/commands.md`. -->\n\n"
      "Every command takes `--help` and `--quiet`. Results go to standard output; progress and warnings go "
      "to\n"
      "standard error.\n\n| Command | Job |\n|---|---|\n";
  for (const CommandPage& page : pages) {
    text += fmt::format("| [{}](#graft-{}) | {} |\n", page.path, join(split(page.path, ' '), "-"),
                        page.command.summary);
  }
  text += "\n| Exit code | Meaning |\n|---|---|\n";
  for (size_t code = 0; code < exit_code_meanings.size(); ++code)
    text += fmt::format("| {} | {} |\n", code, exit_code_meanings[code]);
  for (const CommandPage& page : pages) text += markdown_section(page);
  return text;
}

/// One line of text that cannot be read as a request, with quotes and dashes that paste into a shell.
std::string roff_line(std::string_view text) {
  std::string line = "\\&";
  for (const char letter : with_backslashes(text, "\\-"))
    line += letter == '\'' ? "\\(aq" : std::string(1, letter);
  return line + "\n";
}

std::string roff_item(std::string_view term, std::string_view meaning) {
  return ".TP\n.B\n" + roff_line(term) + roff_line(meaning);
}

std::string roff_section(const CommandPage& page) {
  std::string text = ".SS\n" + roff_line(usage_line(page)) + roff_line(page.command.summary + ".");
  text += ".IP\n.EX\n";
  for (const std::string& line : example_lines(page.command)) text += roff_line(line);
  text += ".EE\n";
  for (const Parameter& parameter : page.command.parameters)
    text += roff_item(parameter_form(parameter), parameter.help);
  return text;
}

std::string roff_manual() {
  std::string text = ".TH GRAFT 1 \"\" \"graft " + std::string(version()) + R"(" "User Commands"
.SH NAME
graft \- rewrite TensorFlow graphs by YAML rules
.SH SYNOPSIS
.B graft
.I COMMAND
.RI [ ARGUMENTS ]
.SH DESCRIPTION
graft rewrites TensorFlow graphs by YAML rules, checks that the numbers did not change, and records what it did.
A MODEL is a SavedModel, a binary or text GraphDef, or a MetaGraph with its checkpoint.
.PP
Every command takes \fB\-\-help\fR and \fB\-\-quiet\fR.
Results go to standard output; progress and warnings go to standard error.
.SH COMMANDS
)";
  for (const CommandPage& page : command_pages()) text += roff_section(page);
  text += ".SH EXIT STATUS\n";
  for (size_t code = 0; code < exit_code_meanings.size(); ++code)
    text += roff_item(std::to_string(code), exit_code_meanings[code]);
  text += ".SH ENVIRONMENT\n" + roff_item("NO_COLOR", "When set, messages have no colour.");
  return text + ".SH SEE ALSO\nThe pages in share/doc/graft, under the prefix that graft is installed in.\n";
}

Json parameter_json(const Parameter& parameter) {
  constexpr std::array types = {"switch", "text", "path", "list", "integer", "number"};
  static_assert(types.size() == std::variant_size_v<Parameter::Target>);
  constexpr std::array kinds = {"text", "path", "named_path", "named_mapping", "pack", "setting", "binding"};
  return {{"names", split(parameter.names, ',')},
          {"type", types.at(parameter.target.index())},
          {"kind", kinds.at(static_cast<size_t>(parameter.kind))},
          {"value_name", parameter.value_name},
          {"required", parameter.required},
          {"choices", parameter.choices},
          {"help", parameter.help}};
}

Json command_json(const CommandPage& page) {
  return {{"command", page.path},
          {"summary", page.command.summary},
          {"parameters", mapped(page.command.parameters, parameter_json)}};
}

std::string manual_in(const std::string& format) {
  if (format == "json")
    return json_text({{"format_version", 1}, {"commands", mapped(command_pages(), command_json)}});
  return format == "man" ? roff_manual() : markdown_manual();
}

Command describe_manual() {
  const auto format = std::make_shared<std::string>("man");
  return {.name = "manual",
          .summary = "Print the reference of all commands, as a manual page, Markdown or JSON",
          .example = "graft manual | man -l -",
          .parameters = {{.names = "FORMAT",
                          .target = format.get(),
                          .help = "man (the default), markdown or json",
                          .choices = {"man", "markdown", "json"}}},
          .run = [format] {
            print_result(manual_in(*format));
            return ExitCode::done;
          }};
}

const Registration manual_registration(describe_manual);

}  // namespace

std::vector<CommandPage> command_pages() {
  std::vector<CommandPage> pages;
  add_command_pages("", commands(), pages);
  return pages;
}

}  // namespace graft::cli
