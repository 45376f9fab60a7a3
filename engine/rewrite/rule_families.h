#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "engine/rewrite/expressions/value.h"
#include "engine/rewrite/workspace.h"
#include "engine/rules/rule.h"

// What the rules of a large pack have in common. A rule's outline is its pattern without the numbers and the
// literal attributes, and rules with the same outline are a family. All else that a rule asks of a match is
// put as questions: each tests a reading, which is the part that looks at the graph. So
//
//   Mul(x, _, T=int64) where x.size > 7     and     Mul(a, b) where a.size * 4 == 64
//
// share the outline `Mul($0, $1)` and the reading `$0.size`. screening.h makes use of that.

namespace graft {

/// What questions want to know of a match of the outline.
struct Reading {
  std::function<Value::List(Workspace&, std::span<const Value> bindings)> read;
  /// If there are any, the tests tell two texts apart only by which of these RE2 expressions they match.
  std::vector<std::string> regexes{};
  /// The index of the last rule that needs it.
  size_t last_rule = 0;
};

struct Question {
  enum class Kind {
    test,
    /// `and`, `or` and `not` of `parts`.
    both,
    either,
    negation,
    /// It calls a function that may answer differently each time.
    unrepeatable,
  };

  Kind kind = Kind::test;
  std::vector<Question> parts{};
  size_t reading = 0;
  /// Of what was read. Nothing when unknown.
  std::function<std::optional<bool>(Workspace&, std::span<const Value>)> test{};
};

class RuleFamily {
 public:
  RuleFamily(Rule outline, std::span<const Rule> rules, std::vector<size_t> members)
      : outline_(std::move(outline)), rules_(rules), members_(std::move(members)) {}

  /// It matches wherever a member's pattern does.
  const Rule& outline() const { return outline_; }
  /// The indices of the rules, rising.
  const std::vector<size_t>& members() const { return members_; }
  /// What must all be true for the rule to match, in the order in which the rule itself would ask.
  const std::vector<Question>& questions(size_t rule_index, size_t alternative);
  /// Of a question.
  const Reading& reading(size_t index) const { return readings_[index]; }

 private:
  class QuestionWriter;

  Rule outline_;
  std::span<const Rule> rules_;
  std::vector<size_t> members_;
  /// For each member and alternative. Written when first needed, since most outlines match nowhere.
  std::unordered_map<size_t, std::vector<std::vector<Question>>> questions_;
  std::vector<Reading> readings_;
  std::unordered_map<std::string, size_t> readings_by_key_;
};

/// Those of two rules or more. The rules must outlive them.
std::vector<RuleFamily> families_of(std::span<const Rule> rules);

}  // namespace graft
