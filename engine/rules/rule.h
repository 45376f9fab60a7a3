#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "engine/base/error.h"
#include "engine/graph/journal.h"
#include "engine/notation/literal_value.h"

// This folder turns the YAML of one rule into a checked `Rule`: ops and names are resolved, and parameters
// are filled in. rule_check.cpp reads the rule's keys, subpatterns.cpp expands named sub-patterns,
// pattern_check.cpp checks `match`, term_check.cpp `where` and `replace`, and form_check.cpp that lists and
// tensors stand where each is wanted; rule_scope.h is what they share. Over several rules, shadowing.cpp
// finds those that can never fire, and rule_index.h finds one by its id. check_reading.cpp reads a
// pack's `Check` (check.h) with the same parts.
//
// Nothing here reads a file or a model. A mistake that shows without a model is reported here, with its
// place, so the rewriter may trust a `Rule`. A rule that a release accepted stays valid and keeps its
// meaning.

namespace graft {

/// A name of a rule, as an index into `Rule::names`.
using Slot = int;
constexpr Slot no_slot = -1;

/// An expression in a condition, in a replacement, or for an attribute in a pattern.
struct Term {
  enum class Kind {
    literal,
    /// `slot`.
    name,
    /// `[operands]`.
    list,
    /// `operands[0]...`, among the items of a list or the inputs of an op.
    spread,
    /// `operands[0].text`.
    member,
    /// `operands[0][operands[1]]`.
    index,
    /// `operands[0][operands[1]:operands[2]]`, where a bound left out is the literal none.
    slice,
    /// `operands[0]:port`.
    port,
    /// `text operands[0]`, with `text` one of "-" and "not".
    unary,
    /// `operands[0] text operands[1]`, with `text` one of + - * / // % ** == != < <= > >= and or in "not in".
    binary,
    /// `operands[0] if operands[1] else operands[2]`.
    choice,
    /// `text(operands)`, a function or action of the vocabulary.
    function,
    /// `op(operands, keywords)`, a new node. The operands are as written: see `group_inputs`.
    node,
    /// Only among `keywords`: `text=operands[0]`, or `**operands[0]` when `text` is empty.
    keyword,
    /// `[operands[0] for operands[1] in operands[2] if operands[3]]`, where the last may be absent, and
    /// `operands[1]` is an `item` or nested lists of them.
    comprehension,
    /// A name that a comprehension binds. `port` counts those that are in scope, from the outermost.
    item,
    /// `operands[0].op(the other operands, keywords)`, a new node of another node's op.
    same_op,
  };

  Kind kind = Kind::literal;
  Literal literal{};
  Slot slot = no_slot;
  int port = 0;
  std::string text{};
  const Op* op = nullptr;
  std::vector<Term> operands{};
  std::vector<Term> keywords{};
  SourceSpan span{};
};

/// What a pattern asks of one input.
struct InputPattern {
  enum class Kind {
    /// Any tensor.
    tensor,
    /// Output `port` of a node that matches `Pattern::nodes[node]`.
    node,
    /// A constant filled with `number`, or one that is `values`.
    number,
    /// `items`, for exactly the tensors of one list argument of the op.
    list,
    /// Any number of tensors, bound as a list. There is at most one in a sequence, at any place.
    rest,
  };

  Kind kind = Kind::tensor;
  /// For `tensor` and `rest`. A slot that is already bound must have the same value.
  Slot slot = no_slot;
  /// For `tensor` and `rest`: constants only.
  bool constant = false;
  int node = 0;
  int port = 0;
  double number = 0;
  /// Valid, and float64, where a list of numbers was written.
  Tensor values{};
  std::vector<InputPattern> items{};
  SourceSpan span{};
};

struct AttrPattern {
  std::string name;
  /// Literals and lists of them must be equal; names, also inside lists, are bound.
  Term value;
};

struct NodePattern {
  /// Empty for any op.
  std::vector<const Op*> ops;
  /// Bound to the node, when the pattern names it.
  Slot slot = no_slot;
  std::vector<InputPattern> inputs{};
  std::vector<AttrPattern> attrs{};
  SourceSpan span{};
};

/// Nodes come after those they read, and the last is the root. A node that the root does not depend on
/// shares a tensor or a node with those that it does, and is looked for among that one's consumers.
struct Pattern {
  std::vector<NodePattern> nodes;
};

/// `target = value`, `target:port = value`, or an action when there is no target.
struct Statement {
  /// A name of the pattern is replaced; any other name is local to the replacement. Either way, later
  /// statements see the new value.
  Slot target = no_slot;
  std::optional<int> port{};
  Term value{};
  SourceSpan span{};
};

/// `group`: one firing for all the matches that have the same key.
struct Grouping {
  std::vector<Term> key{};
  int64_t least_size = 2;
  /// Whether the matches stand in the order in which their results are joined.
  bool lined_up = false;

  /// Whether the name is itself a part of the key, and so stays single while the others become lists.
  bool keeps_single(Slot name) const;
};

struct Rule {
  std::shared_ptr<const Rewriter> rewriter;
  std::vector<std::string> names;
  /// Tried in order. Named sub-patterns are already expanded into these.
  std::vector<Pattern> alternatives;
  std::vector<Term> conditions;
  std::vector<Statement> replacement;
  /// `shared: allow`.
  bool may_recompute = false;
  bool once = false;
  int64_t min_firings = 0;
  std::optional<int64_t> max_firings{};
  SourceSpan span{};
  std::optional<Grouping> group{};
  /// Whether it may match the updates of variables that no output runs, which freezing would prune.
  bool sees_updates = false;
  /// Whether it is tried only in a round in which no earlier rule has fired.
  bool waits = false;
};

/// A function or action that rules may call. The rewriting engine supplies them.
struct RuleFunctionSignature {
  std::string name;
  int min_arguments = 0;
  int max_arguments = 0;
  /// Stands alone as a statement of a replacement, and gives no value.
  bool is_action = false;
  /// The argument that is an RE2 expression, if any.
  int regex_argument = -1;
  /// "matches(text, regex)", and a sentence on what it does.
  std::string usage{};
  std::string description{};
  /// Whether the first argument is one node or tensor, and never a list.
  bool takes_tensor = false;
  /// Whether a pack's custom op of this name hides it, as it hides all that came after release 0.1.
  bool yields_to_ops = false;
};
using Vocabulary = std::vector<RuleFunctionSignature>;

struct PackIdentity {
  std::string name;
  std::string version;
  std::string sha256;
};

/// For each id that a rule no longer has, or now shares, the ids that took its place. All are "pack/rule".
using FormerIds = std::map<std::string, std::vector<std::string>>;

/// For each rule or check that runs in the place of others, their ids. All are "pack/rule".
using Overrides = std::map<std::string, std::vector<std::string>>;

/// One way in which a run without --locked differs from a lock file that lies beside its packs.
struct LockDeparture {
  std::filesystem::path lock;
  /// Empty when the lock cannot be read.
  std::string pack;
  /// Nothing when the lock lacks the pack.
  std::optional<PackIdentity> pinned;
  /// A sentence that names the lock and both versions.
  std::string message;
};

struct Check;
struct Definition;

/// The rules to apply, in order, and the packs they came from.
struct RuleSet {
  std::vector<Rule> rules;
  std::vector<PackIdentity> packs;
  std::vector<Diagnostic> warnings;
  FormerIds former_ids{};
  /// Those that were read: the packs' and the lock.
  std::vector<std::filesystem::path> files{};
  std::vector<std::shared_ptr<const Check>> checks{};
  /// The custom ops that the packs give a meaning.
  std::vector<std::shared_ptr<const Definition>> definitions{};
  Overrides overrides{};
  std::vector<LockDeparture> lock_departures{};
};

/// A rule with this pattern, these conditions and no replacement, for searching. With a `key` it has a group.
Rule parse_search(std::string pattern, const std::vector<std::string>& conditions,
                  const Vocabulary& vocabulary, const std::vector<std::string>& key = {});

}  // namespace graft
