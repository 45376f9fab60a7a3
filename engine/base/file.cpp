#include "engine/base/file.h"

#include <fcntl.h>
#include <iconv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "engine/base/error_context.h"

namespace graft {
namespace {

[[noreturn]] void fail_reading(const std::filesystem::path& path) {
  fail("cannot read {}: {}", path.string(), std::strerror(errno));
}

FileContent read_stream(int descriptor, const std::filesystem::path& path) {
  auto content = std::make_shared<std::string>();
  std::array<char, 1 << 16> buffer{};
  while (const ssize_t count = ::read(descriptor, buffer.data(), buffer.size())) {
    if (count > 0) content->append(buffer.data(), count);
    if (count < 0 && errno != EINTR) fail_reading(path);
  }
  return {content, *content};
}

FileContent read_descriptor(int descriptor, const std::filesystem::path& path) {
  struct stat status{};
  if (::fstat(descriptor, &status) != 0) fail_reading(path);
  if (!S_ISREG(status.st_mode) || status.st_size == 0) return read_stream(descriptor, path);
  const auto size = static_cast<size_t>(status.st_size);
  void* start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (start == MAP_FAILED) fail_reading(path);
  return {std::shared_ptr<void>(start, [size](void* mapped) { ::munmap(mapped, size); }),
          {static_cast<const char*>(start), size}};
}

std::string utf8_from_utf16(std::string_view bytes) {
  const std::unique_ptr<void, int (*)(iconv_t)> converter(::iconv_open("UTF-8", "UTF-16"), ::iconv_close);
  std::string text(bytes.size() * 2, '\0');
  char* in = const_cast<char*>(bytes.data());
  char* out = text.data();
  size_t in_left = bytes.size();
  size_t out_left = text.size();
  if (::iconv(converter.get(), &in, &in_left, &out, &out_left) == static_cast<size_t>(-1)) {
    fail("starts as UTF-16, but is not UTF-16 at byte {}", bytes.size() - in_left);
  }
  text.resize(text.size() - out_left);
  return text;
}

}  // namespace

FileContent read_file(const std::filesystem::path& path) {
  if (path == "-") return read_stream(STDIN_FILENO, "standard input");
  int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) fail_reading(path);
  const std::unique_ptr<int, void (*)(const int*)> closer(&descriptor,
                                                          [](const int* open) { ::close(*open); });
  return read_descriptor(descriptor, path);
}

std::string decode_text(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) return utf8_from_utf16(bytes);
  return std::string(bytes.substr(bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0));
}

std::string read_text_file(const std::filesystem::path& path) {
  const FileContent content = read_file(path);
  return in_context(path.string(), [&] { return decode_text(content.bytes); });
}

}  // namespace graft
