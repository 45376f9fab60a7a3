#include "engine/yaml/yaml.h"

#include <algorithm>
#include <charconv>
#include <limits>

#include "engine/base/file.h"
#include "engine/base/limits.h"
#include "engine/base/text.h"

namespace graft {
namespace {

[[noreturn]] void refuse_value(const Yaml& value, std::string_view wanted) {
  std::string found = value.kind == Yaml::Kind::null   ? "nothing"
                      : value.kind == Yaml::Kind::list ? "a list"
                                                       : "a mapping";
  if (value.kind == Yaml::Kind::scalar)
    found = value.is_plain && value.scalar.text().size() < 40 ? "'" + value.scalar.text() + "'" : "a text";
  const bool has_colon = value.kind == Yaml::Kind::map && wanted == "a text";
  fail_at(value.span, fmt::format("expected {}, but found {}", wanted, found),
          has_colon ? "YAML reads ': ' and '{' as a mapping; put the text in quotes" : "");
}

std::optional<Literal> yaml_number(std::string_view text) {
  const double sign = text.starts_with('-') ? -1 : 1;
  const std::string_view magnitude = text.substr(text.starts_with('-') || text.starts_with('+') ? 1 : 0);
  if (magnitude == ".inf" || magnitude == ".Inf" || magnitude == ".INF")
    return sign * std::numeric_limits<double>::infinity();
  if (text == ".nan" || text == ".NaN" || text == ".NAN") return std::numeric_limits<double>::quiet_NaN();
  if (magnitude.find_first_of("0123456789.") != 0) return std::nullopt;
  const bool is_hex = text.starts_with("0x");
  const char* begin = is_hex ? text.data() + 2 : sign < 0 ? text.data() : magnitude.data();
  const char* end = text.data() + text.size();
  const auto is_whole_text = [&](std::from_chars_result read) {
    return read.ec == std::errc() && read.ptr == end;
  };
  if (int64_t integer = 0; is_whole_text(std::from_chars(begin, end, integer, is_hex ? 16 : 10)))
    return integer;
  if (double real = 0; !is_hex && is_whole_text(std::from_chars(begin, end, real))) return real;
  return std::nullopt;
}

std::string with_unix_endings(std::string text) {
  size_t kept = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '\r' || text[i + 1] != '\n') text[kept++] = text[i] == '\r' ? '\n' : text[i];
  }
  text.resize(kept);
  return text;
}

/// YAML lets UTF-16 go without a byte order mark, since a document starts with an ASCII character.
std::string decode_yaml(std::string_view bytes) {
  if (bytes.starts_with(std::string_view("\xFF\xFE\0\0", 4)) ||
      bytes.starts_with(std::string_view("\0\0\xFE\xFF", 4))) {
    throw Error("the file is UTF-32", "save it as UTF-8");
  }
  if (bytes.size() < 2 || (bytes[0] == '\0') == (bytes[1] == '\0')) return decode_text(bytes);
  return decode_text((bytes[0] == '\0' ? "\xFE\xFF" : "\xFF\xFE") + std::string(bytes));
}

}  // namespace

const Yaml* Yaml::find(std::string_view key) const {
  const auto found = std::ranges::find(keys, key, &Word::text);
  return found == keys.end() ? nullptr : &items[found - keys.begin()];
}

void Yaml::check_keys(std::string_view what, std::span<const std::string_view> known,
                      Problems& problems) const {
  const auto names = [&] { return std::vector<std::string>(known.begin(), known.end()); };
  if (kind != Kind::map) {
    fail_at(span, fmt::format("{} is a mapping of keys to values", what),
            "its keys are " + join(names(), ", "));
  }
  for (const Word& key : keys) {
    if (std::ranges::find(known, key.text) != known.end()) continue;
    const std::string nearest = did_you_mean(key.text, names());
    problems.error(key.span, fmt::format("unknown key '{}' in {}", key.text, what),
                   nearest.empty() ? "the keys are " + join(names(), ", ") : nearest);
  }
}

const Snippet& Yaml::as_snippet() const {
  if (kind != Kind::scalar) refuse_value(*this, "a text");
  return scalar;
}

Literal Yaml::as_literal() const {
  const std::string& text = as_text();
  if (!is_plain) return text;
  if (text == "true" || text == "True" || text == "TRUE") return true;
  if (text == "false" || text == "False" || text == "FALSE") return false;
  return yaml_number(text).value_or(text);
}

bool Yaml::as_bool() const {
  if (is_plain && (as_text() == "yes" || as_text() == "no")) return as_text() == "yes";
  const Literal literal = is_plain ? as_literal() : Literal();
  if (!std::holds_alternative<bool>(literal)) refuse_value(*this, "true or false");
  return std::get<bool>(literal);
}

int64_t Yaml::as_integer() const {
  const Literal literal = is_plain ? as_literal() : Literal();
  if (!std::holds_alternative<int64_t>(literal)) refuse_value(*this, "a whole number");
  return std::get<int64_t>(literal);
}

double Yaml::as_number() const {
  const std::optional<double> number = Syntax{.literal = is_plain ? as_literal() : Literal()}.number();
  if (!number) refuse_value(*this, "a number");
  return *number;
}

std::span<const Yaml> Yaml::as_items() const {
  return kind == Kind::list || kind == Kind::null ? std::span(items) : std::span(this, 1);
}

const Yaml& Yaml::as_map() const {
  if (kind != Kind::map && kind != Kind::null) refuse_value(*this, "a mapping of keys to values");
  return *this;
}

std::shared_ptr<const SourceFile> yaml_source(const std::string& path, std::string_view bytes) {
  try {
    if (bytes.size() > limits::yaml_bytes)
      fail("is too large for a YAML file: the limit is {}", byte_count(limits::yaml_bytes));
    std::string text = with_unix_endings(decode_yaml(bytes));
    const auto is_binary = [](unsigned char byte) { return byte < 0x20 && byte != '\n' && byte != '\t'; };
    if (const auto found = std::ranges::find_if(text, is_binary); found != text.end()) {
      fail("is not YAML text: line {} holds the control character 0x{:02x}",
           1 + std::count(text.begin(), found, '\n'), *found);
    }
    return std::make_shared<SourceFile>(SourceFile{path, std::move(text)});
  } catch (const Error& error) {
    throw error.within(path);
  }
}

std::shared_ptr<const SourceFile> read_yaml_source(const std::filesystem::path& path) {
  return yaml_source(path == "-" ? "standard input" : path.string(), read_file(path).bytes);
}

void check_format_version(const Yaml& document) {
  const Yaml* version = document.find("format_version");
  if (version == nullptr || version->as_integer() == 1) return;
  fail_at(version->span,
          fmt::format("format_version {} is not one that this graft reads", version->as_text()),
          "it reads 1; a later format needs a newer graft");
}

std::string yaml_quoted(std::string_view text) {
  std::string quoted = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') quoted += '\\';
    quoted +=
        static_cast<unsigned char>(letter) < 0x20 ? fmt::format("\\x{:02x}", letter) : std::string(1, letter);
  }
  return quoted + '"';
}

std::string yaml_flow(const Yaml& value) {
  if (value.kind != Yaml::Kind::list) {
    return std::holds_alternative<std::string>(value.as_literal()) ? yaml_quoted(value.as_text())
                                                                   : value.as_text();
  }
  std::vector<std::string> items(value.items.size());
  std::ranges::transform(value.items, items.begin(), yaml_flow);
  return "[" + join(items, ", ") + "]";
}

std::string yaml_flow_mapping(const Yaml& value) {
  std::vector<std::string> entries(value.as_map().keys.size());
  for (size_t i = 0; i < entries.size(); ++i) {
    const Yaml& item = value.items[i];
    entries[i] = fmt::format("{}: {}", yaml_quoted(value.keys[i].text),
                             item.kind == Yaml::Kind::map ? yaml_flow_mapping(item) : yaml_flow(item));
  }
  return "{" + join(entries, ", ") + "}";
}

}  // namespace graft
