#pragma once

#include <span>
#include <string_view>

namespace graft {

/// A file of the source tree that the build copies into the program.
struct EmbeddedFile {
  std::string_view path;
  std::string_view content;
};

/// Sorted by path. Defined in a source that cmake/Embed.cmake generates.
std::span<const EmbeddedFile> embedded_files();

inline std::string_view embedded_file(std::string_view path) {
  for (const EmbeddedFile& file : embedded_files()) {
    if (file.path == path) return file.content;
  }
  return {};
}

}  // namespace graft
