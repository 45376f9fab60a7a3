#pragma once

#include <cstdio>
#include <filesystem>
#include <string_view>

namespace graft {

/// A file that appears whole, on `commit`, or not at all. "-" is standard output; it and other
/// streams, such as pipes and devices, are written directly.
class AtomicFile {
 public:
  /// Errors call the file `known_as`, if that is given.
  explicit AtomicFile(std::filesystem::path path, const std::filesystem::path& known_as = {});
  ~AtomicFile();
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  void write(std::string_view bytes);
  void commit();

 private:
  [[noreturn]] void fail_writing() const;

  std::filesystem::path path_;
  std::filesystem::path known_as_;
  std::filesystem::path draft_;
  std::FILE* stream_ = nullptr;
};

void write_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace graft
