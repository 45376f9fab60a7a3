#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/rules/rule.h"
#include "engine/rules/subpatterns.h"

// What the parts of a rule share while they are checked.

namespace graft {

/// Each value is a literal or a list of them.
using Params = std::map<std::string, Syntax, std::less<>>;

/// All that a rule may mention besides its own names.
struct PackScope {
  const Vocabulary& vocabulary;
  const Params& params;
  const SubPatterns& subpatterns;
  std::span<const std::string> custom_ops;
  Problems& problems;
};

struct BoundName {
  enum class Role { tensor, node, tensors, attribute, local };

  std::string name;
  Role role;
  SourceSpan span;
  /// How many of the rule's alternatives bind it.
  size_t alternatives = 0;
  /// For a node, the ops that it may have, unless it may have any.
  std::vector<const Op*> ops{};
  bool any_op = false;
  bool is_used = false;
  /// The replacement takes the node as a whole, and so all that the pattern says of it.
  bool is_used_whole = false;
  /// Some alternative asks for a constant.
  bool is_constant = false;
};

/// A rule's names; a `Slot` is a place among them.
struct Bindings {
  std::vector<BoundName> all;
  size_t alternatives = 0;
  /// False when the pattern could not be read, so that no name is known to be unbound.
  bool is_complete = true;

  Slot find(std::string_view name) const {
    for (size_t slot = 0; slot < all.size(); ++slot) {
      if (all[slot].name == name) return static_cast<Slot>(slot);
    }
    return no_slot;
  }

  Slot add(BoundName binding) {
    all.push_back(std::move(binding));
    return static_cast<Slot>(all.size() - 1);
  }
};

/// One alternative, from text without sub-patterns.
Pattern check_pattern(const PatternText& text, Bindings& bindings, const PackScope& scope);
Term check_condition(const Syntax& syntax, Bindings& bindings, const PackScope& scope);
Term check_key(const Syntax& syntax, Bindings& bindings, const PackScope& scope);
Statement check_statement(const Assignment& statement, Bindings& bindings, const PackScope& scope);

/// Notes each list that stands where one tensor is wanted, and the reverse, in a rule that has no other
/// error.
void check_forms(const Rule& rule, const Bindings& bindings, const PackScope& scope);

/// A literal, `?`, or nested lists of these.
Term literal_term(const Syntax& syntax, const SourceSpan& span);
/// Fails unless the op has the attribute and, where `value` is written out in full, allows it.
void check_attribute(const Op& op, const Word& name, const Term& value);

}  // namespace graft
