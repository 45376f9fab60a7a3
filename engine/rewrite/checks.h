#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/graph/journal.h"
#include "engine/graph/model.h"
#include "engine/rules/check.h"

namespace graft {

/// A node at which a check fails: one of an op that is not allowed, or the root of a forbidden pattern.
struct Violation {
  /// A rule, or a step of the engine, and what it did to a node of the match.
  struct Cause {
    std::string node;
    std::string rule;
    /// Empty for a step.
    std::string source;
    /// It added the node or gave it its op. Otherwise it changed the node in another way.
    bool made = true;
  };

  std::string node;
  /// Empty for the main graph.
  std::string function;
  std::string op;
  /// The pattern's other nodes.
  std::vector<std::string> with{};
  /// The root's come first. There are none when the nodes are as they were loaded.
  std::vector<Cause> causes{};
};

/// A root of a forbidden pattern at which `where` is neither true nor false. The check does not fail there.
struct UndecidedNode {
  std::string node;
  /// Empty for the main graph.
  std::string function;
  std::string op;
  /// The part of `where`, as written, and what follows it in a sentence, such as "is not known".
  std::string term;
  std::string reason;
};

struct CheckResult {
  std::shared_ptr<const Check> check;
  /// In topological order, the main graph first.
  std::vector<Violation> violations{};
  std::vector<UndecidedNode> undecided{};

  /// Whether it has violations, and is no mere warning.
  bool rejects() const { return !violations.empty() && check->severity == Diagnostic::Severity::error; }
};

/// A result for each check, from the main graph and every function. The model is left as it was. `journal`
/// is that of the rewrite that gave the model, and tells the causes.
std::vector<CheckResult> run_checks(Model& model, std::span<const std::shared_ptr<const Check>> checks,
                                    const Journal& journal = Journal());

/// "y (Erfc) in function f, made by acme/use-erfc (acme.yaml:7)".
std::string to_string(const Violation& violation);
/// The check's message on one line, or what stands in for it.
std::string failure_reason(const Check& check);
/// For a result with violations: the count and the check's message, at the check's place in its pack.
Diagnostic check_diagnostic(const CheckResult& result);
/// A line for each of a few violations, of as many ops as possible, and one that counts the rest.
std::string violations_text(const CheckResult& result);
/// The same two for a result with undecided nodes. The diagnostic is a warning.
Diagnostic undecided_diagnostic(const CheckResult& result);
std::string undecided_text(const CheckResult& result);

}  // namespace graft
