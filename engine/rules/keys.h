#pragma once

#include <array>
#include <string_view>

/// The keys of each part of a pack and of a lock file. A test holds schemas/ to these.
namespace graft::keys {

template <typename... Keys>
constexpr std::array<std::string_view, sizeof...(Keys)> of(Keys... names) {
  return {names...};
}

constexpr auto pack = of("format_version", "pack", "version", "description", "imports", "params", "ops",
                         "definitions", "patterns", "rules", "checks", "former_ids");
/// A file in the rules/ folder of a directory pack.
constexpr auto rule_file = of("patterns", "rules", "checks");
constexpr auto import = of("pack", "path", "git", "rev", "revision", "version", "only", "disable", "with");
constexpr auto rule = of("id", "description", "match", "where", "group", "replace", "numerics", "tolerance",
                         "shared", "once", "waits", "sees_updates", "fires", "overrides", "tests");
constexpr auto group = of("by", "min", "lined_up");
constexpr auto fires = of("min", "max");
constexpr auto test = of("name", "description", "functions", "given", "expect", "outputs", "keep", "with");
constexpr auto check =
    of("id", "description", "forbid", "where", "allow_ops", "message", "severity", "overrides", "tests");
constexpr auto check_test =
    of("name", "description", "functions", "given", "expect", "nodes", "outputs", "with");
constexpr auto lock = of("format_version", "packs");
constexpr auto pin = of("name", "version", "sha256", "git", "rev", "commit");
/// An entry of rules/superseded/unsound.yaml, which users do not write and which has no schema.
constexpr auto unsound_rule = of("rule", "version", "reason");

}  // namespace graft::keys
