#pragma once

#include <unordered_map>

#include "engine/base/hash.h"
#include "engine/graph/numbering.h"
#include "engine/rewrite/expressions/value.h"

namespace graft {

struct KeyHash {
  uint64_t operator()(const Value& key) const {
    if (key.port()) return std::hash<Port>()(*key.port());
    if (key.number()) return std::hash<double>()(*key.number());
    if (key.is<std::string>()) return hash_bytes(key.text());
    if (key.is<Tensor>()) return hash_of(*key.get<Tensor>());
    if (key.is<Value::AttrsOf>()) return operation_hash(*key.get<Value::AttrsOf>()->node, Likeness::value);
    if (!key.is<Value::List>()) return 0;
    uint64_t hash = 1;
    for (const Value& item : key.list()) hash = hash_combine(hash, (*this)(item));
    return hash;
  }
};

struct SameKey {
  bool operator()(const Value& a, const Value& b) const { return are_equal(a, b) == true; }
};

/// Its keys are compared as `==` does in a rule.
template <typename T>
using ValueMap = std::unordered_map<Value, T, KeyHash, SameKey>;

}  // namespace graft
