#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/rules/rule_scope.h"

// One pack as it was typed: its structure is checked, but its imports are not followed, nor its rules read.

namespace graft {

struct Setting {
  Word name;
  Yaml value;
};

struct Import {
  /// One of the three is set; or `git` is, and `path` is inside the repository.
  std::optional<Word> pack{};
  std::optional<Word> path{};
  std::optional<Word> git{};
  /// Empty where `version` chooses among the repository's tags.
  Word revision{};
  std::optional<Word> version{};
  std::vector<Word> disable{};
  std::vector<Setting> with{};
  SourceSpan span{};
  std::optional<std::vector<Word>> only{};
};

/// An entry of `rules` or of `checks`. The two share their ids, and are chosen in the same ways.
struct WrittenRule {
  Word id;
  Yaml body;
  bool is_check = false;
  std::vector<Word> overrides{};

  const char* noun() const { return is_check ? "check" : "rule"; }
};

/// An entry of `former_ids`.
struct FormerId {
  Word id;
  /// As written: an id of this pack, or "pack/rule".
  std::vector<Word> successors{};
};

struct PackFile {
  PackIdentity identity;
  std::string description;
  std::vector<Import> imports;
  Params params;
  std::vector<std::string> custom_ops;
  std::optional<Yaml> definitions;
  SubPatterns subpatterns;
  /// As written, for showing.
  std::string subpatterns_text;
  std::vector<WrittenRule> rules;
  std::vector<FormerId> former_ids;
  /// Of its name, or else of its start.
  SourceSpan span;

  /// "pack/rule", from a rule's id with or without its pack.
  std::string full_id(const Word& id) const {
    return id.text.find('/') == std::string::npos ? identity.name + "/" + id.text : id.text;
  }
};

/// The first file describes the pack, and any others add rules to it. `default_name` is for a pack that
/// gives none. Fails when there is nothing to go on with.
PackFile read_pack_file(std::span<const std::shared_ptr<const SourceFile>> files, std::string default_name,
                        Problems& problems);

/// A new value for a parameter. Fails unless it is of the same kind as the pack's own.
Syntax param_value(const Yaml& value, const std::string& name, const Syntax& own);

/// The value of a key that must be there. `what` names the mapping in the error.
const Yaml& required(const Yaml& map, std::string_view key, std::string_view what);

/// Fails unless a pack may have this name.
void check_pack_name(std::string_view name);

}  // namespace graft
