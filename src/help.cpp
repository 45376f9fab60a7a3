#include "src/help.h"

#include <fmt/format.h>

namespace graft::cli {
namespace {

std::string help_row(const std::string& term, const std::string& meaning) {
  constexpr size_t width = 28;
  if (term.size() < width) return fmt::format("  {:{}}{}\n", term, width, meaning);
  return fmt::format("  {}\n{}", term, help_row("", meaning));
}

std::string help_section(std::string_view title, const std::string& rows) {
  return rows.empty() ? "" : fmt::format("\n{}:\n{}", title, rows);
}

}  // namespace

std::string help_text(const CLI::App* app, const std::string& path, CLI::AppFormatMode /*mode*/) {
  std::string usage = path + " [OPTIONS]";
  std::string positionals, flags, subcommands;
  for (const CLI::Option* option : app->get_options()) {
    const bool positional = option->get_positional();
    const bool repeats = option->get_expected_max() > 1 ||
                         option->get_multi_option_policy() == CLI::MultiOptionPolicy::TakeAll;
    std::string term = option->get_name(positional, !positional);
    if (positional) {
      const std::string word = repeats ? term + "..." : term;
      usage += option->get_required() ? " " + word : " [" + word + "]";
    }
    if (!option->get_type_name().empty()) term += " " + option->get_type_name();
    if (repeats) term += " ...";
    if (option->get_required()) term += " REQUIRED";
    (positional ? positionals : flags) += help_row(term, option->get_description());
  }
  for (const CLI::App* subcommand : app->get_subcommands({})) {
    subcommands += help_row(subcommand->get_name(), subcommand->get_description());
  }
  if (!subcommands.empty()) usage += app->get_require_subcommand_min() > 0 ? " SUBCOMMAND" : " [SUBCOMMAND]";
  return fmt::format("{}\nUsage: {}\n{}{}{}\n{}\n", app->get_description(), usage,
                     help_section("Positionals", positionals), help_section("Options", flags),
                     help_section("Subcommands", subcommands), app->get_footer());
}

}  // namespace graft::cli
