#include "engine/audit/audit_file.h"

#include <algorithm>

#include "engine/audit/audit.h"
#include "engine/base/error_context.h"
#include "engine/base/text.h"
#include "engine/io/model/model_file.h"

namespace graft {
namespace {

/// Without the library's "[json.exception.type_error.302] ".
std::string json_problem(const StoredJson::exception& error) {
  const std::string_view text = error.what();
  return std::string(text.substr(text.find(' ') + 1));
}

void check_audit_format(const StoredJson& document) {
  if (!document.contains("format_version") || !document["format_version"].is_number_integer())
    throw Error("this is not an audit: it has no format_version", how_to_get_an_audit);
  const int64_t version = document["format_version"];
  if (version > audit_format_version) {
    throw Error(fmt::format("this audit has format_version {}, and this graft reads only up to {}", version,
                            audit_format_version),
                "read it with the graft that wrote it, or a newer one");
  }
}

void parse_audit(const std::string& text, const std::function<void(const StoredJson&)>& read) {
  if (!trimmed(text).starts_with('{'))
    throw Error(text.empty() ? "the file is empty" : "this is not an audit, which is JSON",
                how_to_get_an_audit);
  try {
    const StoredJson document = StoredJson::parse(text);
    check_audit_format(document);
    read(document);
  } catch (const StoredJson::exception& error) {
    fail("the audit is damaged: {}", json_problem(error));
  }
}

}  // namespace

void read_audit_file(const std::filesystem::path& path, const std::function<void(const StoredJson&)>& read) {
  const FileContent content = read_repeatably(path);
  in_context(display_name(path), [&] { parse_audit(decode_text(content.bytes), read); });
}

bool holds_audit(const std::filesystem::path& path) {
  std::error_code unreadable;
  if (path != "-" && !std::filesystem::is_regular_file(path, unreadable) &&
      !std::filesystem::is_fifo(path, unreadable))
    return false;
  const FileContent content = read_repeatably(path);
  std::string start(content.bytes.substr(0, 256));
  // What is left of an audit's start is ASCII, whatever the encoding and its byte order mark.
  std::erase_if(start, [](unsigned char byte) { return byte == 0 || byte >= 0x80; });
  // A binary graph starts with a newline and a brace too, if its first node is 123 bytes long.
  const auto is_binary = [](char byte) { return byte < ' ' && byte != '\n' && byte != '\r' && byte != '\t'; };
  return trimmed(start).starts_with('{') && std::ranges::none_of(start, is_binary);
}

}  // namespace graft
