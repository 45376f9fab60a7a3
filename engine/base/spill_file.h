#pragma once

#include <memory>
#include <string_view>

namespace graft {

/// Memory that the system can page out to a nameless temporary file.
class SpillFile {
 public:
  /// Null where there is no room for one.
  static std::shared_ptr<SpillFile> make(size_t size);

  SpillFile() = default;
  ~SpillFile();
  SpillFile(const SpillFile&) = delete;
  SpillFile& operator=(const SpillFile&) = delete;

  void write(size_t offset, std::string_view bytes);
  /// Ends the writing.
  std::string_view finish();

 private:
  int descriptor_ = -1;
  char* start_ = nullptr;
  size_t size_ = 0;
};

}  // namespace graft
