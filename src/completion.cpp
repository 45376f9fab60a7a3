#include <fmt/format.h>

#include <memory>

#include "engine/base/text.h"
#include "src/manual.h"
#include "src/terminal.h"

namespace graft::cli {
namespace {

/// The program itself first, as a command with an empty path.
std::vector<CommandPage> completion_pages() {
  static bool ignored = false;
  std::vector<CommandPage> pages = command_pages();
  for (CommandPage& page : pages)
    page.command.parameters.push_back({"-q,--quiet", &ignored, "Print no summary, progress or warnings"});
  pages.insert(pages.begin(),
               {"", {"graft", "", "", {{"--version", &ignored, "Print the version"}}, {}, commands()}});
  for (CommandPage& page : pages) page.command.parameters.push_back({"-h,--help", &ignored, "Print help"});
  return pages;
}

/// A shell pattern for the path of any command.
std::string any_command_pattern() {
  std::vector<std::string> patterns;
  for (const CommandPage& page : command_pages()) patterns.push_back("'" + page.path + "'");
  return join(patterns, "|");
}

std::string bash_case(const CommandPage& page) {
  std::vector<std::string> flags;
  std::vector<std::string> words;
  std::string values;
  words.reserve(page.command.subcommands.size());
  for (const Command& subcommand : page.command.subcommands) words.push_back(subcommand.name);
  for (const Parameter& parameter : page.command.parameters) {
    if (is_positional(parameter)) {
      words.insert(words.end(), parameter.choices.begin(), parameter.choices.end());
      continue;
    }
    const std::vector<std::string> names = split(parameter.names, ',');
    flags.insert(flags.end(), names.begin(), names.end());
    if (!is_switch(parameter))
      values += fmt::format("        {}) words='{}' ;;\n", join(names, "|"), join(parameter.choices, " "));
  }
  std::string text =
      fmt::format("    '{}')\n      flags='{}' words='{}'\n", page.path, join(flags, " "), join(words, " "));
  if (!values.empty()) text += "      case $3 in\n" + values + "      esac\n";
  return text + "      ;;\n";
}

std::string bash_completion() {
  std::string cases;
  for (const CommandPage& page : completion_pages()) cases += bash_case(page);
  return fmt::format(R"(# Written by 'graft completion bash'.
_graft() {{
  local command='' word flags words
  for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
    word=${{command:+$command }}$word
    case $word in {}) command=$word ;; *) break ;; esac
  done
  case $command in
{}  esac
  [[ $2 == -* ]] && words=$flags
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}}
complete -o default -F _graft graft
)",
                     any_command_pattern(), cases);
}

/// For a description inside a single-quoted specification.
std::string zsh_description(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (std::string_view("[]:\\\"$`").find(letter) != std::string_view::npos) escaped += '\\';
    escaped += letter == '\'' ? "'\\''" : std::string(1, letter);
  }
  return escaped;
}

std::vector<std::string> zsh_specifications(const Parameter& parameter) {
  const std::string values = parameter.choices.empty() ? "_files" : "(" + join(parameter.choices, " ") + ")";
  const char* repeat = is_repeatable(parameter) ? "*" : "";
  if (is_positional(parameter)) return {fmt::format("'{}:{}:{}'", repeat, parameter.names, values)};
  const std::string value =
      is_switch(parameter) ? "" : fmt::format(":{}:{}", zsh_description(parameter.value_name), values);
  std::vector<std::string> specifications;
  for (const std::string& name : split(parameter.names, ','))
    specifications.push_back(
        fmt::format("'{}{}[{}]{}'", repeat, name, zsh_description(parameter.help), value));
  return specifications;
}

std::string zsh_case(const CommandPage& page) {
  std::vector<std::string> specifications;
  std::vector<std::string> subcommands;
  subcommands.reserve(page.command.subcommands.size());
  for (const Command& subcommand : page.command.subcommands)
    subcommands.push_back(fmt::format(R"({}\:"{}")", subcommand.name, zsh_description(subcommand.summary)));
  if (!subcommands.empty()) specifications.push_back("':command:((" + join(subcommands, " ") + "))'");
  for (const Parameter& parameter : page.command.parameters) {
    for (std::string& one : zsh_specifications(parameter)) specifications.push_back(std::move(one));
  }
  return fmt::format("  '{}')\n    _arguments \\\n      {}\n    ;;\n", page.path,
                     join(specifications, " \\\n      "));
}

std::string zsh_completion() {
  std::string cases;
  for (const CommandPage& page : completion_pages()) cases += zsh_case(page);
  return fmt::format(R"(#compdef graft
# Written by 'graft completion zsh'.
local command='' word
while (( CURRENT > 2 )); do
  word=${{command:+$command }}$words[2]
  case $word in {}) command=$word ;; *) break ;; esac
  shift words
  (( CURRENT-- ))
done
case $command in
{}esac
)",
                     any_command_pattern(), cases);
}

Command describe_completion() {
  const auto shell = std::make_shared<std::string>();
  return {.name = "completion",
          .summary = "Print the script that completes graft's commands and flags in a shell",
          .example = "source <(graft completion bash)",
          .parameters = {{.names = "SHELL",
                          .target = shell.get(),
                          .help = "bash, or zsh for a file named _graft in a directory of $fpath",
                          .required = true,
                          .choices = {"bash", "zsh"}}},
          .run = [shell] {
            print_result(*shell == "bash" ? bash_completion() : zsh_completion());
            return ExitCode::done;
          }};
}

const Registration completion_registration(describe_completion);

}  // namespace
}  // namespace graft::cli
