#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "engine/tensor/shape.h"

// The hash functions whose values TensorFlow's models depend on.

struct evp_mac_ctx_st;

namespace graft::structural {

/// FarmHash's Fingerprint64.
uint64_t fingerprint(std::string_view bytes);
/// Of a sequence, from that of its beginning and that of its next item.
uint64_t chain_fingerprints(uint64_t so_far, uint64_t next);
/// MurmurHash64A with TensorFlow's seed.
uint64_t murmur_hash(std::string_view bytes);

/// SipHash-2-4.
class KeyedHash {
 public:
  /// Fails unless the key is two numbers.
  explicit KeyedHash(Dims key);
  uint64_t operator()(std::string_view bytes) const;

 private:
  Dims key_;
  std::shared_ptr<evp_mac_ctx_st> context_;
};

}  // namespace graft::structural
