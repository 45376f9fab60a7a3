#include "engine/interpreter/kernels/structural/fingerprints.h"

#include <farmhash.h>
#include <openssl/core_names.h>
#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "engine/base/error.h"

namespace graft::structural {
namespace {

constexpr uint64_t murmur_multiplier = 0xC6A4A7935BD1E995;

uint64_t fold_high_bits(uint64_t value) { return value ^ (value >> 47); }

uint64_t absorb_word(uint64_t hash, uint64_t word) {
  return (hash ^ fold_high_bits(word * murmur_multiplier) * murmur_multiplier) * murmur_multiplier;
}

uint64_t finish_murmur(uint64_t hash) { return fold_high_bits(fold_high_bits(hash) * murmur_multiplier); }

}  // namespace

uint64_t fingerprint(std::string_view bytes) { return util::Fingerprint64(bytes.data(), bytes.size()); }

uint64_t chain_fingerprints(uint64_t so_far, uint64_t next) {
  return finish_murmur(absorb_word(so_far ^ murmur_multiplier, next));
}

uint64_t murmur_hash(std::string_view bytes) {
  constexpr uint64_t seed = 0xDECAFCAFFE;
  uint64_t hash = seed ^ (bytes.size() * murmur_multiplier);
  while (!bytes.empty()) {
    uint64_t word = 0;
    const size_t taken = std::min(bytes.size(), sizeof word);
    std::memcpy(&word, bytes.data(), taken);
    hash = taken == sizeof word ? absorb_word(hash, word) : (hash ^ word) * murmur_multiplier;
    bytes.remove_prefix(taken);
  }
  return finish_murmur(hash);
}

KeyedHash::KeyedHash(Dims key) : key_(std::move(key)) {
  if (key_.size() != 2) fail("the key must have 2 elements, not {}", key_.size());
  const std::unique_ptr<EVP_MAC, void (*)(EVP_MAC*)> method(EVP_MAC_fetch(nullptr, "SIPHASH", nullptr),
                                                            EVP_MAC_free);
  if (method) context_.reset(EVP_MAC_CTX_new(method.get()), EVP_MAC_CTX_free);
  if (!context_) unsupported("this OpenSSL lacks SipHash");
}

uint64_t KeyedHash::operator()(std::string_view bytes) const {
  uint64_t hash = 0;
  size_t size = sizeof hash;
  const std::array settings{OSSL_PARAM_construct_size_t(OSSL_MAC_PARAM_SIZE, &size),
                            OSSL_PARAM_construct_end()};
  const auto* key = reinterpret_cast<const unsigned char*>(key_.data());
  if (EVP_MAC_init(context_.get(), key, key_.size() * sizeof(int64_t), settings.data()) != 1 ||
      EVP_MAC_update(context_.get(), reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size()) !=
          1 ||
      EVP_MAC_final(context_.get(), reinterpret_cast<unsigned char*>(&hash), &size, sizeof hash) != 1) {
    unsupported("OpenSSL could not compute a SipHash");
  }
  return hash;
}

}  // namespace graft::structural
