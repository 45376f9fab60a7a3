#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/base/embedded.h"
#include "engine/rules/rule.h"

// The packs inside the program. rules/NAME.yaml is the current version of each, and
// rules/superseded/NAME@VERSION.yaml an earlier one that was released.

namespace graft {

/// Where built-in packs come from. Tests give files of their own.
using BuiltinFiles = std::span<const EmbeddedFile>;

struct BuiltinVersion {
  PackIdentity identity;
  const EmbeddedFile* file;
};

/// An entry of rules/superseded/unsound.yaml.
struct UnsoundRule {
  /// As "pack/rule".
  std::string id;
  /// The range of the pack's versions that have the fault.
  std::string versions;
  std::string reason;
};

/// Sorted.
std::vector<std::string> builtin_pack_names(BuiltinFiles files = embedded_files());
/// The current version; null if there is no such pack.
const EmbeddedFile* find_builtin_pack(std::string_view name, BuiltinFiles files);
/// Newest first.
std::vector<BuiltinVersion> builtin_versions(std::string_view name, BuiltinFiles files);
std::vector<UnsoundRule> unsound_rules(BuiltinFiles files);

std::string builtin_pack_name(const EmbeddedFile& file);
/// Named without its folder, as audits and messages show it.
std::shared_ptr<const SourceFile> builtin_source(const EmbeddedFile& file);
bool is_superseded(const EmbeddedFile& file);
/// Whether some version of a built-in pack is in a file of this name.
bool is_builtin_file_name(std::string_view file_name);
/// Whether it is what `builtin_source` gives, and not a user's file of the same name.
bool is_builtin_source(const SourceFile& source);

}  // namespace graft
