#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace graft {

/// A file's content, mapped where that is possible. Views of it stay valid while `owner` lives.
struct FileContent {
  std::shared_ptr<const void> owner;
  std::string_view bytes;
};

/// "-" is standard input.
FileContent read_file(const std::filesystem::path& path);

/// UTF-8 without a byte order mark, from UTF-8 or from UTF-16 that starts with one.
std::string decode_text(std::string_view bytes);
std::string read_text_file(const std::filesystem::path& path);

inline std::filesystem::path with_suffix(std::filesystem::path prefix, std::string_view suffix) {
  return prefix += suffix;
}

}  // namespace graft
