#include "engine/yaml/yaml_scalar.h"

#include <algorithm>

namespace graft {
namespace {

constexpr std::string_view yaml_blanks = " \t\n";

bool is_yaml_blank(char letter) { return letter == ' ' || letter == '\t' || letter == '\n'; }

/// Walks the source beside the value: they differ only in blanks and escapes.
class ScalarWalk {
 public:
  ScalarWalk(std::string_view source, size_t at, char quote) : source_(source), at_(at), quote_(quote) {}

  size_t position() const { return at_; }

  size_t place_of(char byte) {
    if (in_escape_ && (byte & 0xC0) == 0x80) return at_ - 1;
    in_escape_ = false;
    if (!is_yaml_blank(byte)) skip_blanks();
    const size_t place = at_;
    if (is_yaml_blank(byte) && !is_yaml_blank(peek()) && !at_escaped_blank()) return place;
    in_escape_ = quote_ == '"' && peek() == '\\';
    at_ = std::min(at_ + width(), source_.size());
    return place;
  }

  /// Whether the closing quote is there.
  bool close() {
    while (is_yaml_blank(peek()) || at_escaped_blank()) at_ += width();
    at_ = std::min(at_, source_.size());
    const bool closed = peek() == quote_;
    if (closed) ++at_;
    return closed;
  }

 private:
  char peek(size_t ahead = 0) const { return at_ + ahead < source_.size() ? source_[at_ + ahead] : '\0'; }

  bool at_escaped_blank() const {
    if (quote_ != '"' || peek() != '\\') return false;
    if (is_yaml_blank(peek(1)) || peek(1) == 'n' || peek(1) == 't') return true;
    const std::string_view code = source_.substr(at_, width());
    const std::string_view digits = code.substr(std::min(code.find_first_not_of('0', 2), code.size()));
    return digits == "20" || digits == "9" || digits == "a" || digits == "A";
  }

  void skip_blanks() {
    while (is_yaml_blank(peek()) || at_escaped_blank()) at_ = std::min(at_ + width(), source_.size());
  }

  size_t width() const {
    if (quote_ == '\'' && peek() == '\'') return 2;
    if (quote_ != '"' || peek() != '\\') return 1;
    return peek(1) == 'x' ? 4 : peek(1) == 'u' ? 6 : peek(1) == 'U' ? 10 : 2;
  }

  std::string_view source_;
  size_t at_;
  char quote_;
  bool in_escape_ = false;
};

}  // namespace

size_t skip_yaml_properties(std::string_view source, size_t at) {
  for (bool any = false;
       at < source.size() && (source[at] == '&' || source[at] == '!' || (any && source[at] == '#'));
       any = true) {
    at = source.find_first_not_of(yaml_blanks,
                                  source.find_first_of(source[at] == '#' ? "\n" : yaml_blanks, at));
  }
  return std::min(at, source.size());
}

Yaml locate_scalar(const std::shared_ptr<const SourceFile>& file, size_t start, const std::string& value) {
  const std::string& source = file->text;
  const char lead = source[start];
  const bool is_quoted = lead == '"' || lead == '\'';
  const bool is_block = lead == '|' || lead == '>';
  const size_t content =
      is_block ? std::min(source.find('\n', start), source.size()) : start + (is_quoted ? 1 : 0);
  ScalarWalk walk(source, content, is_quoted ? lead : '\0');
  std::vector<uint32_t> offsets;
  offsets.reserve(value.size() + 1);
  size_t end = content;
  for (const char byte : value) {
    offsets.push_back(walk.place_of(byte));
    if (!is_yaml_blank(byte)) end = walk.position();
  }
  offsets.push_back(end);
  // yaml-cpp lets an open quote swallow the rest of the file.
  if (is_quoted && !walk.close()) fail_at({file, start, 1}, "this quote is never closed");
  if (is_quoted) end = walk.position();
  return {.kind = Yaml::Kind::scalar,
          .span = {file, start, end - start},
          .scalar = Snippet(value, file, std::move(offsets)),
          .is_plain = !is_quoted && !is_block};
}

}  // namespace graft
