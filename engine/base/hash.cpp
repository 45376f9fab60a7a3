#include "engine/base/hash.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
// The newer EVP interface takes a millisecond of every run to load its providers.
#define OPENSSL_API_COMPAT 10101
#include <openssl/sha.h>
#include <xxhash.h>
// The same hashes by the processor's widest vectors, where the library was built with that.
#if __has_include(<xxh_x86dispatch.h>)
#include <xxh_x86dispatch.h>
#endif

#include <array>

namespace graft {

uint64_t hash_bytes(std::string_view bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

Sha256::Sha256() : context_(std::make_shared<SHA256_CTX>()) {
  SHA256_Init(static_cast<SHA256_CTX*>(context_.get()));
}

void Sha256::update(std::string_view bytes) {
  SHA256_Update(static_cast<SHA256_CTX*>(context_.get()), bytes.data(), bytes.size());
}

std::string Sha256::hex() {
  std::array<unsigned char, 32> digest{};
  SHA256_Final(digest.data(), static_cast<SHA256_CTX*>(context_.get()));
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

std::string sha256(std::string_view bytes) {
  Sha256 digest;
  digest.update(bytes);
  return digest.hex();
}

}  // namespace graft
