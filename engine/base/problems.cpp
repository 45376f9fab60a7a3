#include "engine/base/problems.h"

#include <algorithm>

#include "engine/base/limits.h"
#include "engine/base/vectors.h"

namespace graft {

void Problems::error(const SourceSpan& span, std::string message, std::string hint) {
  add({std::move(message), span, std::move(hint)});
}

void Problems::warning(const SourceSpan& span, std::string message, std::string hint) {
  add({std::move(message), span, std::move(hint), Diagnostic::Severity::warning});
}

void Problems::add(Diagnostic diagnostic) {
  const bool is_error = diagnostic.severity == Diagnostic::Severity::error;
  if (is_error) ++error_count_;
  // Looking for the nearest name is slow, so a file that is all errors is not read to its end.
  is_full_ = error_count_ > 10 * limits::diagnostics;
  // A sub-pattern or a YAML alias is checked wherever it is used.
  const bool is_repeat = std::ranges::any_of(diagnostics_, [&](const Diagnostic& earlier) {
    return earlier.span.offset == diagnostic.span.offset && earlier.span.file == diagnostic.span.file &&
           earlier.message == diagnostic.message;
  });
  const bool is_first_error = is_error && error_count_ == 1;
  if (is_first_error || (!is_repeat && diagnostics_.size() < limits::diagnostics))
    diagnostics_.push_back(std::move(diagnostic));
}

std::vector<Diagnostic> Problems::sorted() const {
  const std::vector<const SourceFile*> files =
      mapped(diagnostics_, [](const Diagnostic& diagnostic) { return diagnostic.span.file.get(); });
  std::vector<Diagnostic> ordered = diagnostics_;
  std::ranges::stable_sort(ordered, {}, [&](const Diagnostic& diagnostic) {
    return std::pair(std::ranges::find(files, diagnostic.span.file.get()), diagnostic.span.offset);
  });
  if (ordered.size() >= limits::diagnostics)
    ordered.push_back(
        {.message = "further problems are not shown", .severity = Diagnostic::Severity::warning});
  return ordered;
}

std::vector<Diagnostic> Problems::warnings_or_fail() const {
  if (error_count_ > 0) throw Error(sorted());
  return sorted();
}

}  // namespace graft
