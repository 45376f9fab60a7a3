#include "engine/ops/upgrades.h"

#include <map>

#include "engine/base/embedded.h"
#include "engine/base/error.h"
#include "engine/base/text.h"

namespace graft {
namespace {

struct AttrUpgrade {
  std::string attr;
  /// The attributes that give its value, and for a list its length.
  std::string value;
  std::string length;
};

std::multimap<std::string, AttrUpgrade> read_attr_upgrades() {
  std::multimap<std::string, AttrUpgrade> upgrades;
  for (const std::string& line : split(trimmed(embedded_file("proto/op_upgrades.txt")), '\n')) {
    if (line.starts_with('#')) continue;
    const std::vector<std::string> words = split(line, ' ');
    const bool is_list = words.size() == 5 && words[3] == "*";
    if (!is_list && words.size() != 3) fail("the built-in upgrade '{}' is damaged", line);
    upgrades.emplace(words[0], AttrUpgrade{words[1], words[2], is_list ? words[4] : ""});
  }
  return upgrades;
}

std::optional<AttrValue> upgraded_value(const AttrUpgrade& upgrade, const Attrs& attrs, size_t input_count) {
  const AttrValue* value = attrs.find(upgrade.value);
  if (value == nullptr) return std::nullopt;
  if (upgrade.length.empty()) return *value;
  const AttrValue* length = attrs.find(upgrade.length);
  if (length == nullptr || length->kind() != AttrValue::Kind::integer ||
      static_cast<size_t>(length->integer()) > input_count)
    return std::nullopt;
  return AttrValue::List(length->integer(), *value);
}

}  // namespace

std::vector<std::string> upgrade_attrs(const Op& op, Attrs& attrs, size_t input_count) {
  static const std::multimap<std::string, AttrUpgrade> upgrades = read_attr_upgrades();
  std::vector<std::string> added;
  for (auto [entry, end] = upgrades.equal_range(op.name); entry != end; ++entry) {
    const AttrUpgrade& upgrade = entry->second;
    if (attrs.find(upgrade.attr) != nullptr) continue;
    if (std::optional<AttrValue> value = upgraded_value(upgrade, attrs, input_count)) {
      attrs.set(upgrade.attr, std::move(*value));
      added.push_back(upgrade.attr);
    }
  }
  return added;
}

}  // namespace graft
