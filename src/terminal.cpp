#include "src/terminal.h"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

#include "engine/base/atomic_file.h"
#include "engine/base/text.h"
#include "engine/packs/lock_departures.h"
#include "src/caller.h"

namespace graft::cli {
namespace {

bool wants_colour() {
  const char* no_colour = std::getenv("NO_COLOR");
  return ::isatty(STDERR_FILENO) != 0 && (no_colour == nullptr || *no_colour == '\0');
}

}  // namespace

bool& quiet() {
  static bool is_quiet = false;
  return is_quiet;
}

void print_result(std::string_view text) { write_file("-", text); }

void print_aside(std::string_view text) {
  static_cast<void>(std::fwrite(text.data(), 1, text.size(), stderr));
}

void print_diagnostic(const Diagnostic& diagnostic) {
  const bool is_error = diagnostic.severity == Diagnostic::Severity::error;
  if (quiet() && !is_error && !is_lock_departure(diagnostic)) return;
  tell_caller(diagnostic);
  std::string text = render(diagnostic);
  if (wants_colour())
    text.insert(text.find(':'), "\x1b[0m").insert(0, is_error ? "\x1b[1;31m" : "\x1b[1;33m");
  print_aside(text);
}

void print_warning(std::string message) {
  print_diagnostic({.message = std::move(message), .severity = Diagnostic::Severity::warning});
}

void warn_of_idle_flags(std::initializer_list<std::pair<const char*, bool>> flags,
                        std::string_view circumstance, std::string remedy) {
  std::vector<std::string> names;
  for (const auto& [name, is_given] : flags) {
    if (is_given) names.emplace_back(name);
  }
  if (names.empty()) return;
  print_diagnostic({.message = fmt::format("{} {} no effect {}", join(names, ", "),
                                           names.size() == 1 ? "has" : "have", circumstance),
                    .hint = std::move(remedy),
                    .severity = Diagnostic::Severity::warning});
}

}  // namespace graft::cli
