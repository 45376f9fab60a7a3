#pragma once

#include <map>
#include <set>
#include <span>
#include <string_view>

#include "engine/base/hash.h"
#include "engine/base/random.h"

namespace graft {

/// The random decisions from which a graph is built. Each has a stream of its own, so that one can be drawn
/// anew while the others stay, and what depends on it adapts.
class Choices {
 public:
  struct Key {
    std::string_view aspect;
    size_t subject = 0;
    auto operator<=>(const Key&) const = default;
  };

  /// With `is_plain`, decisions are the commonest ones until they are drawn anew.
  Choices(uint64_t seed, bool is_plain) : seed_(seed), is_plain_(is_plain) {}

  /// `attempt` tells the tries at one decision apart.
  Random stream(Key key, uint64_t attempt = 0) {
    asked_.insert(key);
    const auto found = redrawn_.find(key);
    const uint64_t seed = found == redrawn_.end() ? seed_ : found->second;
    return Random(hash_combine(hash_combine(hash_bytes(key.aspect, seed), key.subject), attempt));
  }
  bool is_plain(Key key) const { return is_plain_ && !redrawn_.contains(key); }

  /// Calls `succeeds` with attempts below `count` until it does. The attempt that succeeded in the neighbour
  /// comes first, which spares repeating its failures.
  template <typename Succeeds>
  bool try_attempts(Key key, int count, const Succeeds& succeeds) {
    const int first = successes_[key];
    for (int i = 0; i < count; ++i) {
      if (!succeeds((first + i) % count)) continue;
      successes_[key] = (first + i) % count;
      return true;
    }
    return false;
  }

  /// With one or two of the decisions that were asked for drawn anew; often those in `suspects`.
  Choices neighbour(std::span<const Key> suspects, Random& random) const {
    Choices next(seed_, is_plain_);
    next.redrawn_ = redrawn_;
    next.successes_ = successes_;
    for (int64_t count = random.between(1, 2); count > 0; --count) {
      const Key key = !suspects.empty() && random.one_in(2)
                          ? random.pick(suspects)
                          : *std::next(asked_.begin(), random.below(std::ssize(asked_)));
      next.redrawn_[key] = random.bits();
    }
    return next;
  }

 private:
  uint64_t seed_;
  bool is_plain_;
  std::map<Key, uint64_t> redrawn_;
  std::map<Key, int> successes_;
  std::set<Key> asked_;
};

}  // namespace graft
