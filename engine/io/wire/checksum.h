#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace graft {

/// CRC-32C, as checkpoints and event files store it.
class Crc32c {
 public:
  Crc32c& update(std::string_view bytes);
  uint32_t masked() const;

 private:
  uint32_t state_ = UINT32_MAX;
};

inline uint32_t masked_crc(std::string_view bytes) { return Crc32c().update(bytes).masked(); }

/// A fuzzer cannot forge checksums, so in its builds they all match.
inline bool checksums_match([[maybe_unused]] uint32_t computed, [[maybe_unused]] uint32_t stored) {
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
  return true;
#else
  return computed == stored;
#endif
}

/// Little-endian, like the machines that graft runs on.
template <typename Integer>
std::string fixed_bytes(Integer value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

/// The caller checks that there are four bytes.
inline uint32_t fixed32_at(std::string_view bytes, size_t offset) {
  uint32_t value = 0;
  std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

}  // namespace graft
