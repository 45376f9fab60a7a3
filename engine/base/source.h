#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

namespace graft {

/// A text that errors can point into.
struct SourceFile {
  std::string path;
  std::string text;
};

/// A run of bytes in a source file. Lines and columns count from 1, columns in characters.
struct SourceSpan {
  std::shared_ptr<const SourceFile> file;
  size_t offset = 0;
  size_t length = 0;

  explicit operator bool() const { return file != nullptr; }
  int line() const;
  int column() const;
  std::string_view text() const;
  /// The whole line on which the span starts, without its ending.
  std::string_view line_text() const;
};

}  // namespace graft
