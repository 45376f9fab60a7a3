#include <CLI/CLI.hpp>
#include <cctype>
#include <sstream>

#include "engine/base/input_watch.h"
#include "engine/base/platform.h"
#include "engine/base/signals.h"
#include "engine/base/standard_streams.h"
#include "engine/base/text.h"
#include "engine/base/version.h"
#include "src/caller.h"
#include "src/command.h"
#include "src/config.h"
#include "src/help.h"
#include "src/manual.h"
#include "src/terminal.h"

namespace graft::cli {
namespace {

/// The choice that the text spells, whatever its case and punctuation; else the text.
std::string spelt_choice(const std::string& text, const std::vector<std::string>& choices) {
  const auto letters_of = [](const std::string& word) {
    std::string letters;
    for (const unsigned char letter : word) {
      if (std::isalnum(letter) != 0) letters += static_cast<char>(std::tolower(letter));
    }
    return letters;
  };
  std::string wanted = letters_of(text);
  if (wanted == "binary") wanted = "pb";
  if (wanted == "text") wanted = "pbtxt";
  const auto choice = std::ranges::find(choices, wanted, letters_of);
  return choice == choices.end() ? text : *choice;
}

CLI::Option* declare_parameter(CLI::App& app, const Parameter& parameter) {
  return std::visit(
      [&]<typename T>(T* target) {
        if constexpr (std::is_same_v<T, bool>) {
          return app.add_flag(parameter.names, *target, parameter.help);
        } else if constexpr (std::is_same_v<T, std::filesystem::path>) {
          const auto assign = [target](const std::string& text) { *target = text; };
          return app.add_option_function<std::string>(parameter.names, assign, parameter.help);
        } else if constexpr (std::is_same_v<T, std::optional<double>>) {
          const auto assign = [target](const double& number) { *target = number; };
          return app.add_option_function<double>(parameter.names, assign, parameter.help);
        } else {
          return app.add_option(parameter.names, *target, parameter.help);
        }
      },
      parameter.target);
}

void declare_command(CLI::App& parent, const Command& command, const Command*& chosen) {
  CLI::App& app = *parent.add_subcommand(command.name, command.summary);
  app.footer("Example:\n  " + command.example);
  app.preparse_callback([&](size_t /*arguments_left*/) { chosen = &command; });
  for (const Parameter& parameter : command.parameters) {
    CLI::Option& option = *declare_parameter(app, parameter);
    option.required(parameter.required && !takes_config(command))->type_name(parameter.value_name);
    // A repeatable flag takes one value each time, so that it cannot swallow the model's path, and so that
    // CLI11 does not read a value in brackets, such as a regular expression, as a list.
    if (option.nonpositional() && is_repeatable(parameter))
      option.expected(1)->allow_extra_args(false)->take_all();
    if (parameter.refuses_empty_path)
      option.check(
          [](const std::string& text) { return std::string(text.empty() ? "the path is empty" : ""); });
    if (parameter.choices.empty()) continue;
    option.transform([&](const std::string& text) { return spelt_choice(text, parameter.choices); });
    option.check(CLI::IsMember(parameter.choices));
  }
  app.add_flag("-q,--quiet", quiet(), "Print no summary, progress or warnings");
  for (const Command& subcommand : command.subcommands) declare_command(app, subcommand, chosen);
}

void check_command_name(std::string_view word, const std::vector<Command>& all) {
  std::vector<std::string> names;
  names.reserve(all.size());
  for (const Command& command : all) names.push_back(command.name);
  if (word.starts_with('-') || std::ranges::count(names, word) > 0) return;
  const std::string nearest = did_you_mean(word, names);
  throw Error(fmt::format("unknown command '{}'", word), nearest.empty() ? "see 'graft --help'" : nearest);
}

/// `graft help COMMAND` is `graft COMMAND --help`, and `graft -q COMMAND` is `graft COMMAND -q`.
std::vector<std::string> with_command_first(std::vector<std::string> words) {
  if (!words.empty() && words[0] == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  const auto command = std::ranges::find_if(
      words, [](const std::string& word) { return word != "-q" && word != "--quiet" && word != "--json"; });
  if (command != words.end()) std::rotate(words.begin(), command, command + 1);
  return words;
}

void check_flag_names(const Command& command, const std::vector<std::string>& unexpected) {
  std::vector<std::string> names = {"--quiet"};
  for (const Parameter& parameter : command.parameters) {
    for (const std::string& name : split(parameter.names, ',')) names.push_back(name);
  }
  for (const std::string& word : unexpected) {
    const std::string flag = word.substr(0, word.find('='));
    const std::string nearest = flag.starts_with("--") && flag != "--" ? did_you_mean(flag, names, 2) : "";
    if (!nearest.empty()) throw Error(fmt::format("unknown flag '{}'", flag), nearest);
  }
}

ExitCode run_command_line(int argc, char** argv) {
  CLI::App app("Rewrites TensorFlow graphs by YAML rules, and checks that the numbers did not change.",
               "graft");
  app.formatter_fn(help_text);
  app.set_version_flag("--version", fmt::format("graft {}", version()));
  app.footer("Example:\n  graft rewrite saved_model/ -o graph.pb --audit audit.json");
  app.require_subcommand(1);
  const std::vector<Command> all = commands();
  const Command* chosen = nullptr;
  const std::vector<std::string> words = with_command_first({argv + std::min(argc, 1), argv + argc});
  if (!words.empty()) check_command_name(words[0], all);
  // Declaring all their flags takes time that a short run would notice.
  const bool names_command = !words.empty() && !words[0].starts_with('-');
  for (const Command& command : all) {
    if (!names_command || command.name == words[0]) declare_command(app, command, chosen);
  }
  try {
    app.parse(std::vector(words.rbegin(), words.rend()));
  } catch (const CLI::Success& help_or_version) {
    std::ostringstream text;
    app.exit(help_or_version, text);
    print_result(text.str());
    return ExitCode::done;
  } catch (const CLI::ParseError& error) {
    if (chosen == nullptr) throw Error(error.what(), "see 'graft --help'");
    check_flag_names(*chosen, app.remaining(true));
    throw Error(error.what(), fmt::format("see 'graft {} --help'", words[0]));
  }
  if (takes_config(*chosen)) {
    const CLI::App& given = *app.get_subcommand(chosen->name);
    apply_config(*chosen, [&](const Parameter& parameter) {
      return given.count(split(parameter.names, ',').back()) > 0;
    });
  }
  return chosen->run();
}

}  // namespace
}  // namespace graft::cli

int main(int argc, char** argv) {
  using namespace graft;
  reserve_closed_standard_streams();
  handle_signals(static_cast<int>(cli::ExitCode::bad_input));
  try {
    cli::end_with_caller();
    cli::ExitCode code = cli::ExitCode::done;
    watch_inputs([&] { code = cli::run_command_line(argc, argv); });
    return cli::tell_caller(code);
  } catch (const Error& error) {
    for (const Diagnostic& diagnostic : error.diagnostics()) cli::print_diagnostic(diagnostic);
  } catch (const std::bad_alloc&) {
    cli::print_diagnostic({"out of memory"});
  } catch (const std::exception& error) {
    cli::print_diagnostic({error.what()});
  }
  return cli::tell_caller(cli::ExitCode::bad_input);
}
