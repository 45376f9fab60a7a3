#pragma once

#include <string>
#include <vector>

#include "engine/rules/rule.h"

namespace graft {

/// An entry of a pack's `checks`: nodes that a result must not have.
struct Check {
  /// As "pack/check".
  std::string id;
  /// "serving.yaml:7".
  std::string source{};
  /// Of its id.
  SourceSpan span{};
  std::string description{};
  /// For whoever meets a failure; it may be empty.
  std::string message{};
  /// The check as it was written.
  std::string text{};
  Diagnostic::Severity severity = Diagnostic::Severity::error;
  /// `forbid` with its `where`, as a rule without a replacement. Without it, the check has `allowed_ops`.
  std::optional<Rule> forbidden{};
  /// Sorted.
  std::vector<std::string> allowed_ops{};
};

/// "error" or "warning".
std::string_view to_string(Diagnostic::Severity severity);

}  // namespace graft
