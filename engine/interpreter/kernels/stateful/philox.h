#pragma once

#include <array>
#include <cstdint>

namespace graft::stateful {

/// Philox 4x32-10, the counter-based generator that TensorFlow draws from.
class Philox {
 public:
  /// The counter's halves count blocks of four words.
  Philox(uint64_t key, uint64_t counter_low, uint64_t counter_high)
      : key_(key), low_(counter_low), high_(counter_high) {}

  /// A generator that starts so many blocks further on.
  Philox after(uint64_t blocks) const {
    return {key_, low_ + blocks, high_ + (low_ + blocks < low_ ? 1 : 0)};
  }

  uint32_t next() {
    if (used_ == block_.size()) refill();
    return block_[used_++];
  }

  /// Two words, the first as the low half.
  uint64_t next_wide() {
    const uint64_t low = next();
    return low | uint64_t{next()} << 32;
  }

 private:
  static uint32_t low_word(uint64_t value) { return static_cast<uint32_t>(value); }
  static uint32_t high_word(uint64_t value) { return static_cast<uint32_t>(value >> 32); }

  void refill() {
    constexpr int rounds = 10;
    block_ = {low_word(low_), high_word(low_), low_word(high_), high_word(high_)};
    std::array<uint32_t, 2> key = {low_word(key_), high_word(key_)};
    for (int round = 0; round < rounds; ++round) {
      const uint64_t first = uint64_t{0xD2511F53} * block_[0];
      const uint64_t second = uint64_t{0xCD9E8D57} * block_[2];
      block_ = {high_word(second) ^ block_[1] ^ key[0], low_word(second),
                high_word(first) ^ block_[3] ^ key[1], low_word(first)};
      key = {key[0] + 0x9E3779B9, key[1] + 0xBB67AE85};
    }
    if (++low_ == 0) ++high_;
    used_ = 0;
  }

  uint64_t key_;
  uint64_t low_;
  uint64_t high_;
  std::array<uint32_t, 4> block_{};
  size_t used_ = 4;
};

}  // namespace graft::stateful
