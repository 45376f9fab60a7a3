#pragma once

#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "engine/rewrite/expressions/value.h"
#include "engine/rules/rule.h"

namespace graft {

/// Bytes that are the same only for things that nothing can tell apart, but for where they were written.
/// Unlike in a comparison, 1 is not 1.0, and a node is not its first output.
class ExactKey {
 public:
  explicit ExactKey(std::string_view kind = "") { add(kind); }

  void add(const Pattern& pattern);
  void add(const InputPattern& input);
  void add(const Term& term);
  void add(const Value& value);
  void add(std::string_view text);
  template <typename T>
    requires std::is_scalar_v<T>
  void add(T scalar) {
    bytes_.append(reinterpret_cast<const char*>(&scalar), sizeof(T));  // NOLINT(bugprone-sizeof-expression)
  }
  template <typename Items>
  void add_each(const Items& items) {
    add(items.size());
    for (const auto& item : items) add(item);
  }

  /// False if a value was a constant or a function, which have no key.
  bool is_whole() const { return is_whole_; }
  const std::string& bytes() const { return bytes_; }
  std::string take() { return std::move(bytes_); }
  void clear() {
    bytes_.clear();
    is_whole_ = true;
  }

 private:
  std::string bytes_;
  bool is_whole_ = true;
};

}  // namespace graft
