#include "engine/base/source.h"

#include <algorithm>

#include "engine/base/text.h"

namespace graft {
namespace {

std::string_view text_before(const SourceSpan& span) {
  return std::string_view(span.file->text).substr(0, span.offset);
}

size_t line_start(const SourceSpan& span) { return text_before(span).rfind('\n') + 1; }

}  // namespace

int SourceSpan::line() const { return 1 + static_cast<int>(std::ranges::count(text_before(*this), '\n')); }

int SourceSpan::column() const {
  return 1 + static_cast<int>(character_count(text_before(*this).substr(line_start(*this))));
}

std::string_view SourceSpan::text() const {
  return std::string_view(file->text).substr(text_before(*this).size(), length);
}

std::string_view SourceSpan::line_text() const {
  const std::string_view rest = std::string_view(file->text).substr(line_start(*this));
  return rest.substr(0, rest.find_first_of("\r\n"));
}

}  // namespace graft
