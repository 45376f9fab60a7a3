#include "engine/base/error.h"

#include <algorithm>

#include "engine/base/text.h"
#include "engine/base/vectors.h"

namespace graft {
namespace {

std::string render_span(const SourceSpan& span, const std::string& hint) {
  const std::string number = std::to_string(span.line());
  const std::string margin(number.size(), ' ');
  const std::string_view marked = span.text().substr(0, span.text().find_first_of("\r\n"));
  std::string line(span.line_text());
  std::ranges::replace(line, '\t', ' ');
  return fmt::format("{0}--> {1}:{2}:{3}\n{2} | {4}\n{0} | {5}{6}{7}{8}\n", margin,
                     printable(span.file->path), number, span.column(), printable(line),
                     std::string(span.column() - 1, ' '),
                     std::string(std::max<size_t>(1, character_count(marked)), '^'), hint.empty() ? "" : " ",
                     printable(hint));
}

}  // namespace

std::string render(const Diagnostic& diagnostic) {
  const bool is_error = diagnostic.severity == Diagnostic::Severity::error;
  std::string text = fmt::format("{}: {}\n", is_error ? "error" : "warning", printable(diagnostic.message));
  if (diagnostic.span) return text + render_span(diagnostic.span, diagnostic.hint);
  if (!diagnostic.hint.empty()) text += fmt::format("  hint: {}\n", printable(diagnostic.hint));
  return text;
}

Error::Error(std::string message, std::string hint)
    : Error(std::vector<Diagnostic>{{.message = std::move(message), .hint = std::move(hint)}}) {}

Error::Error(std::vector<Diagnostic> diagnostics)
    : std::runtime_error(join(mapped(diagnostics, &Diagnostic::message), "; ")),
      diagnostics_(std::move(diagnostics)) {}

Error Error::within(std::string_view place) const {
  std::vector<Diagnostic> placed = diagnostics_;
  for (Diagnostic& diagnostic : placed) diagnostic.message = fmt::format("{}: {}", place, diagnostic.message);
  return Error(std::move(placed));
}

}  // namespace graft
