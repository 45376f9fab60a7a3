#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "engine/base/source.h"

// What any program needs, and nothing that knows of TensorFlow: errors with their places in a source, text,
// hashes, limits, and files. Bad input is reported by throwing Error, never by a return value or an abort. A
// file is written through AtomicFile or AtomicDirectory, so that it appears whole or not at all.

namespace graft {

/// One problem: what it is, where, and what to do about it.
struct Diagnostic {
  enum class Severity { error, warning };

  std::string message;
  SourceSpan span{};
  std::string hint{};
  Severity severity = Severity::error;
};

/// The diagnostic as a terminal shows it, with the source line and a marker under the span.
std::string render(const Diagnostic& diagnostic);

/// Bad input or bad usage. It may carry several problems, so that all are reported at once.
class Error : public std::runtime_error {
 public:
  explicit Error(std::string message, std::string hint = {});
  explicit Error(std::vector<Diagnostic> diagnostics);

  const std::vector<Diagnostic>& diagnostics() const { return diagnostics_; }
  /// The same problems, each message led by `place`: a file, a function or a node.
  Error within(std::string_view place) const;

 private:
  std::vector<Diagnostic> diagnostics_;
};

/// The input is sound, but graft cannot do this with it: no kernel for an op or type, or a limit reached.
class Unsupported : public Error {
 public:
  using Error::Error;
};

template <typename... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
[[noreturn]] void unsupported(fmt::format_string<Args...> format, Args&&... args) {
  throw Unsupported(fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace graft
