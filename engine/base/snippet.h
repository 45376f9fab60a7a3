#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "engine/base/error.h"

namespace graft {

/// A text that knows where each of its bytes was written, though YAML took quotes and indentation away.
class Snippet {
 public:
  Snippet() = default;
  /// A text that is a file by itself. Errors call it `origin`.
  Snippet(std::string text, std::string origin);
  /// `offsets` has the place in `file` of each byte of `text`, and one more for its end.
  Snippet(std::string text, std::shared_ptr<const SourceFile> file, std::vector<uint32_t> offsets);

  const std::string& text() const { return text_; }
  SourceSpan span(size_t begin, size_t end) const;
  SourceSpan span() const { return span(0, text_.size()); }

 private:
  std::string text_;
  std::shared_ptr<const SourceFile> file_;
  std::vector<uint32_t> offsets_;
};

/// From the start of one to the end of the other.
SourceSpan spanning(const SourceSpan& first, const SourceSpan& last);

[[noreturn]] void fail_at(const SourceSpan& span, std::string message, std::string hint = {});

/// The error's diagnostics, with `span` given to those that have none.
std::vector<Diagnostic> placed_at(const SourceSpan& span, const Error& error);

/// Runs `body`, and points any error of it that has no place yet at `span`.
template <typename Body>
auto blaming(const SourceSpan& span, const Body& body) {
  try {
    return body();
  } catch (const Error& error) {
    throw Error(placed_at(span, error));
  }
}

}  // namespace graft
