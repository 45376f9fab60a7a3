#include "engine/base/snippet.h"

#include <algorithm>

namespace graft {

Snippet::Snippet(std::string text, std::string origin)
    : text_(std::move(text)), file_(std::make_shared<SourceFile>(SourceFile{std::move(origin), text_})) {}

Snippet::Snippet(std::string text, std::shared_ptr<const SourceFile> file, std::vector<uint32_t> offsets)
    : text_(std::move(text)), file_(std::move(file)), offsets_(std::move(offsets)) {}

SourceSpan Snippet::span(size_t begin, size_t end) const {
  if (offsets_.empty()) return {file_, begin, end - begin};
  const size_t start = offsets_[begin];
  return {file_, start, end > begin ? std::max<size_t>(offsets_[end - 1] + 1, start) - start : 0};
}

SourceSpan spanning(const SourceSpan& first, const SourceSpan& last) {
  return {first.file, first.offset, std::max(last.offset + last.length, first.offset) - first.offset};
}

void fail_at(const SourceSpan& span, std::string message, std::string hint) {
  throw Error(std::vector<Diagnostic>{{std::move(message), span, std::move(hint)}});
}

std::vector<Diagnostic> placed_at(const SourceSpan& span, const Error& error) {
  std::vector<Diagnostic> diagnostics = error.diagnostics();
  for (Diagnostic& diagnostic : diagnostics) {
    if (!diagnostic.span) diagnostic.span = span;
  }
  return diagnostics;
}

}  // namespace graft
