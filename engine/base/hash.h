#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace graft {

/// Fast, and the same on every run and machine.
uint64_t hash_bytes(std::string_view bytes, uint64_t seed = 0);

inline uint64_t hash_combine(uint64_t hash, uint64_t value) {
  const uint64_t mixed = (hash ^ (hash >> 29) ^ value) * 0x9E3779B97F4A7C15ULL + 1;
  return mixed ^ (mixed >> 32);
}

class Sha256 {
 public:
  Sha256();
  void update(std::string_view bytes);
  /// Ends the digest.
  std::string hex();

 private:
  std::shared_ptr<void> context_;
};

std::string sha256(std::string_view bytes);

}  // namespace graft
