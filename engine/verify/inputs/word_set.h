#pragma once

#include <string>
#include <string_view>
#include <unordered_set>

#include "engine/base/text.h"

namespace graft {

/// Names of ops or arguments, written with spaces between them.
class WordSet {
 public:
  explicit WordSet(std::string_view words) {
    for (std::string& word : split(words, ' ')) words_.insert(std::move(word));
  }
  bool has(const std::string& word) const { return words_.contains(word); }

 private:
  std::unordered_set<std::string> words_;
};

}  // namespace graft
