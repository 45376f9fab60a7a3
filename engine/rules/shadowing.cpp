#include <algorithm>
#include <map>
#include <unordered_map>

#include "engine/base/hash.h"
#include "engine/base/vectors.h"
#include "engine/rules/rule_check.h"

namespace graft {
namespace {

bool same_input(const InputPattern& a, const InputPattern& b) {
  if (a.kind != b.kind) return false;
  if (a.kind == InputPattern::Kind::node) return a.node == b.node && a.port == b.port;
  return a.slot != no_slot && a.slot == b.slot;
}

/// Whether one pattern matches wherever another does. In doubt, it says no.
class Coverage {
 public:
  Coverage(const Pattern& wide, const Pattern& narrow) : wide_(wide), narrow_(narrow) {}

  bool holds() {
    return covers(static_cast<int>(wide_.nodes.size() - 1), static_cast<int>(narrow_.nodes.size() - 1)) &&
           nodes_.size() == wide_.nodes.size();
  }

  /// Whether the two say the same of what the patterns bind.
  bool same_term(const Term& wide, const Term& narrow) const {
    const auto same = [&](const Term& a, const Term& b) { return same_term(a, b); };
    const auto slot = slots_.find(wide.slot);
    return wide.kind == narrow.kind && wide.literal == narrow.literal && wide.text == narrow.text &&
           wide.port == narrow.port &&
           (wide.slot == no_slot || (slot != slots_.end() && slot->second == narrow.slot)) &&
           std::ranges::equal(wide.operands, narrow.operands, same) &&
           std::ranges::equal(wide.keywords, narrow.keywords, same);
  }

 private:
  bool covers(int wide_index, int narrow_index) {
    const NodePattern& wide = wide_.nodes[wide_index];
    const NodePattern& narrow = narrow_.nodes[narrow_index];
    const auto is_taken = [&](const Op* op) { return std::ranges::count(wide.ops, op) > 0; };
    if (!wide.ops.empty() && (narrow.ops.empty() || !std::ranges::all_of(narrow.ops, is_taken))) return false;
    if (const auto [earlier, is_new] = nodes_.emplace(wide_index, narrow_index); !is_new)
      return earlier->second == narrow_index;
    slots_[wide.slot] = narrow.slot;
    return covers(wide.inputs, narrow.inputs) &&
           std::ranges::all_of(wide.attrs, [&](const AttrPattern& attr) {
             const auto other = std::ranges::find(narrow.attrs, attr.name, &AttrPattern::name);
             const Slot theirs = other != narrow.attrs.end() ? other->value.slot : no_slot;
             const bool is_free =
                 attr.value.kind == Term::Kind::name &&
                 (attr.value.slot == no_slot || slots_.emplace(attr.value.slot, theirs).second);
             return is_free || (other != narrow.attrs.end() && same_term(attr.value, other->value));
           });
  }

  bool covers(const std::vector<InputPattern>& wide, const std::vector<InputPattern>& narrow) {
    const bool takes_all = wide.size() == 1 && wide[0].kind == InputPattern::Kind::rest &&
                           !wide[0].constant && wide[0].slot == no_slot;
    return takes_all || std::ranges::equal(wide, narrow, [&](const InputPattern& a, const InputPattern& b) {
             return covers(a, b);
           });
  }

  bool covers(const InputPattern& wide, const InputPattern& narrow) {
    using Kind = InputPattern::Kind;
    if (wide.kind == Kind::number) {
      return narrow.kind == Kind::number && wide.number == narrow.number && !wide.values.valid() &&
             !narrow.values.valid();
    }
    if (wide.kind == Kind::list) return narrow.kind == Kind::list && covers(wide.items, narrow.items);
    if (wide.kind == Kind::node)
      return narrow.kind == Kind::node && wide.port == narrow.port && covers(wide.node, narrow.node);
    if (narrow.kind == Kind::list || (narrow.kind == Kind::rest && wide.kind != Kind::rest)) return false;
    if (wide.constant && !narrow.constant && narrow.kind != Kind::number) return false;
    if (wide.slot == no_slot) return true;
    slots_.emplace(wide.slot, narrow.slot);
    const auto [earlier, is_new] = inputs_.emplace(wide.slot, &narrow);
    return is_new || same_input(*earlier->second, narrow);
  }

  const Pattern& wide_;
  const Pattern& narrow_;
  std::map<int, int> nodes_;
  std::map<Slot, Slot> slots_;
  std::map<Slot, const InputPattern*> inputs_;
};

bool calls_function(const Term& term) {
  return term.kind == Term::Kind::function || std::ranges::any_of(term.operands, calls_function);
}

/// Actions and functions may decline, which leaves the match to a later rule.
bool always_replaces_root(const Rule& rule) {
  const auto is_replaced = [&](const Pattern& pattern) {
    const Slot root = pattern.nodes.back().slot;
    return root != no_slot && std::ranges::count(rule.replacement, root, &Statement::target) > 0;
  };
  return std::ranges::all_of(rule.alternatives, is_replaced) &&
         std::ranges::none_of(rule.replacement, calls_function, &Statement::value);
}

bool shadows(const Rule& earlier, const Rule& later) {
  if (later.may_recompute && !earlier.may_recompute) return false;
  return std::ranges::all_of(later.alternatives, [&](const Pattern& narrow) {
    return std::ranges::any_of(earlier.alternatives, [&](const Pattern& wide) {
      Coverage coverage(wide, narrow);
      return coverage.holds() && std::ranges::all_of(earlier.conditions, [&](const Term& condition) {
               return std::ranges::any_of(
                   later.conditions, [&](const Term& own) { return coverage.same_term(condition, own); });
             });
    });
  });
}

/// Hashes of what a pattern and its conditions ask for, blind to names. A pattern that covers another has no
/// demand that the other lacks.
class Demands {
 public:
  Demands(const Pattern& pattern, const std::vector<Term>& conditions) : pattern_(pattern) {
    for (const Term& condition : conditions) hashes.push_back(hash_of(condition));
    for (const NodePattern& node : pattern.nodes) {
      if (has_one_op(node)) hashes.push_back(hash_of(node));
      for (const AttrPattern& attr : node.attrs) {
        if (attr.value.kind != Term::Kind::name) hashes.push_back(hash_bytes(attr.name, hash_of(attr.value)));
      }
      add_inputs(node, node.inputs);
    }
    sort_and_deduplicate(hashes);
  }

  std::vector<uint64_t> hashes;

 private:
  static bool has_one_op(const NodePattern& node) {
    return !node.ops.empty() && std::ranges::count(node.ops, node.ops[0]) == std::ssize(node.ops);
  }

  static uint64_t hash_of(const NodePattern& node) { return hash_bytes(node.ops[0]->name); }

  static uint64_t hash_of(const Term& term) {
    uint64_t hash = hash_bytes(term.text, std::hash<Literal>()(term.literal));
    for (const Term& operand : term.operands) hash = hash_combine(hash, hash_of(operand));
    return hash;
  }

  void add_inputs(const NodePattern& consumer, const std::vector<InputPattern>& inputs) {
    for (size_t place = 0; place < inputs.size(); ++place) {
      const InputPattern& input = inputs[place];
      if (input.kind == InputPattern::Kind::number) hashes.push_back(std::hash<double>()(input.number));
      if (input.kind == InputPattern::Kind::node && has_one_op(consumer) &&
          has_one_op(pattern_.nodes[input.node]))
        hashes.push_back(hash_combine(hash_of(consumer) + place, hash_of(pattern_.nodes[input.node])));
      add_inputs(consumer, input.items);
    }
  }

  const Pattern& pattern_;
};

bool lists_numbers(const std::vector<InputPattern>& inputs) {
  return std::ranges::any_of(
      inputs, [](const InputPattern& input) { return input.values.valid() || lists_numbers(input.items); });
}

/// Rules in a trie of their sorted demands, so that a rule is compared only with those that ask no more.
class EarlierRules {
 public:
  /// All rules are in one array, so their addresses give their order.
  void add(const Rule& rule) {
    for (const Pattern& pattern : rule.alternatives) {
      // Such a pattern is never found to cover another.
      if (std::ranges::any_of(pattern.nodes, lists_numbers, &NodePattern::inputs)) continue;
      // Two paths that hash alike only cost a comparison.
      uint64_t path = 0;
      for (const uint64_t demand : Demands(pattern, rule.conditions).hashes)
        by_path_[path = hash_combine(path, demand)];
      by_path_[path].push_back(&rule);
    }
  }

  /// The first that shadows the rule, or null.
  const Rule* shadowing(const Rule& rule) const {
    std::vector<const Rule*> candidates;
    collect(0, Demands(rule.alternatives[0], rule.conditions).hashes, candidates);
    sort_and_deduplicate(candidates);
    const auto first =
        std::ranges::find_if(candidates, [&](const Rule* other) { return shadows(*other, rule); });
    return first == candidates.end() ? nullptr : *first;
  }

 private:
  void collect(uint64_t path, std::span<const uint64_t> demands, std::vector<const Rule*>& found) const {
    const auto rules = by_path_.find(path);
    if (rules == by_path_.end()) return;
    found.insert(found.end(), rules->second.begin(), rules->second.end());
    for (size_t i = 0; i < demands.size(); ++i)
      collect(hash_combine(path, demands[i]), demands.subspan(i + 1), found);
  }

  std::unordered_map<uint64_t, std::vector<const Rule*>> by_path_{{0, {}}};
};

std::string_view pack_of(const Rule& rule) {
  return std::string_view(rule.rewriter->id).substr(0, rule.rewriter->id.rfind('/'));
}

}  // namespace

void check_shadowing(std::span<const Rule> rules, Problems& problems) {
  EarlierRules always_replacing;
  for (const Rule& rule : rules) {
    if (!always_replaces_root(rule)) continue;
    const Rule* earlier = always_replacing.shadowing(rule);
    if (earlier == nullptr) {
      if (!rule.once && !rule.group && !rule.waits) always_replacing.add(rule);
      continue;
    }
    const Rewriter& cause = *earlier->rewriter;
    std::string message = fmt::format(
        "this rule is shadowed by '{}' ({}), which replaces all that it matches", cause.id, cause.source);
    // Packs are written apart, so an overlap between two is nobody's mistake.
    if (pack_of(*earlier) == pack_of(rule)) {
      const bool was_moved = earlier->span.file == rule.span.file && earlier->span.offset > rule.span.offset;
      problems.error(rule.span, std::move(message),
                     was_moved ? "that one runs first, in the place of the rule that it overrides; narrow it"
                               : "put the narrower rule first");
    } else {
      problems.warning(rule.span, std::move(message), "disable one of them");
    }
  }
}

}  // namespace graft
