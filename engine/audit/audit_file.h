#pragma once

#include <filesystem>
#include <functional>
#include <nlohmann/json.hpp>

// Opening an audit of any release, for all that read one.

namespace graft {

/// Unlike `Json`, it reads an object of many keys in less than quadratic time.
using StoredJson = nlohmann::json;

constexpr const char* how_to_get_an_audit = "'graft rewrite MODEL --audit FILE.json' writes one";

/// Gives `read` the document, once its format is known to be one that this program reads. Errors name the
/// file, and a key that `read` misses or finds of another type means that the audit is damaged.
void read_audit_file(const std::filesystem::path& path, const std::function<void(const StoredJson&)>& read);

/// Leaves `value` as it is when the key is absent or null.
template <typename T>
void read_optional_key(const StoredJson& record, const char* key, T& value) {
  const auto place = record.find(key);
  if (place != record.end() && !place->is_null()) place->get_to(value);
}

}  // namespace graft
