#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "engine/audit/history_index.h"

namespace graft {

/// Finds the subjects that a user's name stands for.
class HistoryLookup {
 public:
  struct Found {
    std::vector<const Subject*> subjects{};
    int port = 0;
    /// When the name fits several and so stands for none: those, sorted.
    std::vector<std::string> candidates{};
  };

  explicit HistoryLookup(const HistoryIndex& index);

  /// As `trace_node` describes it.
  Found find(const std::string& name, const std::string& function) const;
  /// The names that may stand for something, other than those of the main graph's nodes and their endings.
  std::vector<std::string> aliases() const;

 private:
  using Subjects = std::vector<const Subject*>;

  Subjects named_exactly(const std::string& name, const std::string& function) const;
  Subjects printed_as(const std::string& name, const std::string& function) const;
  Subjects ending_in(const std::string& name, const std::string& function) const;
  Subjects in_functions(const std::string& name, bool has_inlined_copy) const;

  const HistoryIndex& index_;
  /// The nodes whose names are printed without their calls' scopes, by what is printed.
  std::map<std::string, Subjects> by_short_name_;
  /// By function and reversed name, so that the names with one ending lie together.
  std::map<std::pair<std::string, std::string>, const Subject*> by_ending_;
  /// The nodes of all functions.
  std::map<std::string, Subjects> by_name_in_function_;
  std::map<std::string, Subjects> by_renamed_key_;
};

}  // namespace graft
