#include "engine/base/source.h"

#include <algorithm>
#include <vector>

#include "engine/base/text.h"

namespace graft {
namespace {

std::string_view text_before(const SourceSpan& span) {
  return std::string_view(span.file->text).substr(0, span.offset);
}

size_t line_start(const SourceSpan& span) { return text_before(span).rfind('\n') + 1; }

/// Kept for the file that was last asked about, since every rule of a pack asks for its line.
const std::vector<size_t>& line_ends_of(const std::shared_ptr<const SourceFile>& file) {
  thread_local std::weak_ptr<const SourceFile> last;
  thread_local std::vector<size_t> ends;
  if (last.lock() == file) return ends;
  last = file;
  ends.clear();
  for (size_t end = file->text.find('\n'); end != std::string::npos; end = file->text.find('\n', end + 1))
    ends.push_back(end);
  return ends;
}

}  // namespace

int SourceSpan::line() const {
  const std::vector<size_t>& ends = line_ends_of(file);
  return 1 + static_cast<int>(std::ranges::lower_bound(ends, offset) - ends.begin());
}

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
