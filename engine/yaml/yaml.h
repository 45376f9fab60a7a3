#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "engine/base/problems.h"
#include "engine/notation/syntax.h"

// YAML for packs, lock files and pipeline files: yaml-cpp's events, built into a tree in which every value,
// and every byte of a scalar, knows where it was written. No
// file may exceed the limits of base/limits.h, however its aliases expand.

namespace graft {

/// A YAML value that knows its place, with aliases and `<<` already resolved. Each `as_` fails, at that
/// place, on a value of another kind.
struct Yaml {
  enum class Kind { null, scalar, list, map };

  Kind kind = Kind::null;
  SourceSpan span{};
  Snippet scalar{};
  /// Without quotes, so that it may be a number or a bool.
  bool is_plain = false;
  /// A map's keys, each for the item at the same place.
  std::vector<Word> keys{};
  std::vector<Yaml> items{};

  /// Null when this is no map or lacks the key.
  const Yaml* find(std::string_view key) const;
  /// Notes every key that is not among `known`. Fails if this is no map, calling it `what`.
  void check_keys(std::string_view what, std::span<const std::string_view> known, Problems& problems) const;

  const Snippet& as_snippet() const;
  const std::string& as_text() const { return as_snippet().text(); }
  Word as_word() const { return {as_text(), span}; }
  bool as_bool() const;
  int64_t as_integer() const;
  double as_number() const;
  /// A scalar as YAML types it.
  Literal as_literal() const;
  /// Anything but a list or null is a list of one.
  std::span<const Yaml> as_items() const;
  /// Null is an empty map.
  const Yaml& as_map() const;
};

/// As UTF-8 with "\n" endings, so that neither places nor digests depend on how the file was saved.
std::shared_ptr<const SourceFile> yaml_source(const std::string& path, std::string_view bytes);
std::shared_ptr<const SourceFile> read_yaml_source(const std::filesystem::path& path);

/// Fails on bad syntax. Notes what YAML would read otherwise than its author meant.
Yaml parse_yaml(const std::shared_ptr<const SourceFile>& file, Problems& problems);

/// Fails unless `format_version` is absent or 1.
void check_format_version(const Yaml& document);

/// In double quotes, for writing YAML.
std::string yaml_quoted(std::string_view text);
/// A scalar or nested lists of them, on one line.
std::string yaml_flow(const Yaml& value);
/// The same for a mapping, which may hold others.
std::string yaml_flow_mapping(const Yaml& value);

}  // namespace graft
