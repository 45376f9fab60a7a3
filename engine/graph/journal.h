#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/graph/graph.h"

namespace graft {

/// What a rule promises about the numbers, from most to least.
enum class Numerics { exact, rounding, approximate, changes };
std::string_view to_string(Numerics numerics);

/// Whatever changes a graph: a rule, or a step of the engine such as inlining.
struct Rewriter {
  /// "cleanup/bypass-identity", or "graft/inline" for a step.
  std::string id;
  /// "cleanup.yaml:7"; empty for a step.
  std::string source{};
  std::string description{};
  /// The rule as it was written.
  std::string text{};
  Numerics numerics = Numerics::exact;
  /// Relative, for `approximate`.
  double tolerance = 0;
};

/// A few nodes of a graph, as they once were. The ids are those of that graph.
struct Excerpt {
  struct Entry {
    NodeId id;
    std::shared_ptr<const Node> node;
    std::vector<Port> inputs{};
    std::vector<NodeId> control_inputs{};
  };
  /// In topological order.
  std::vector<Entry> nodes;
  std::vector<Port> results;
};

/// Enough to show a firing, and to run both of its sides by themselves.
struct Evidence {
  /// A tensor that the excerpts read but do not compute.
  struct Input {
    Port port;
    std::string name;
    DType dtype;
    Shape shape;
    /// What inference knew of its value, which the rule may have relied on: see `TensorFacts`.
    Tensor value{};
    std::optional<std::vector<std::optional<int64_t>>> elements{};
    /// Unless 0, the rule knew that the inputs with this number have equal first dimensions.
    size_t batch = 0;
  };
  std::vector<Input> inputs;
  /// `before.results[i]` was replaced by `after.results[i]`. There are none when only edges were dropped.
  Excerpt before;
  Excerpt after;
  /// The pattern's names and what they matched, as text.
  std::vector<std::pair<std::string, std::string>> bindings;
};

/// One change to a graph. A name that is there both before and after counts as changed.
struct Firing {
  std::shared_ptr<const Rewriter> rewriter;
  /// 0 for the engine's steps.
  int round = 0;
  /// Empty for the main graph.
  std::string function{};
  std::vector<std::string> removed{};
  std::vector<std::string> added{};
  std::vector<std::string> changed{};
  /// For a removed name, the tensor that stands in its place, where one does.
  std::vector<std::pair<std::string, std::string>> successors{};
  /// Null for the engine's steps.
  std::shared_ptr<const Evidence> evidence{};
};

/// What a model costs to store and to run once, or a change in that. docs/cost.md says what is counted.
struct Cost {
  int64_t bytes = 0;
  int64_t flops = 0;
  bool operator==(const Cost&) const = default;
};

/// The record of one rewrite, in order.
class Journal {
 public:
  /// A large graph is rewritten much faster when nobody will read the firings, and they are only counted.
  enum class Detail { counts, firings };

  struct Tally {
    std::shared_ptr<const Rewriter> rewriter;
    int64_t firings = 0;
    int64_t nodes_removed = 0;
    int64_t nodes_added = 0;
    /// Matches in the final graph that the engine refused, by reason.
    std::map<std::string, int64_t> refusals{};
    /// Since the model was first frozen.
    Cost cost_change{};
  };

  /// Where successive firings of one rewriter changed one graph.
  struct Touch {
    std::shared_ptr<const Rewriter> rewriter;
    /// Empty for the main graph.
    std::string function;
    /// Those that were added, removed or edited, or whose inputs were. Nothing if it may be any.
    std::optional<std::vector<NodeId>> nodes;
  };

  /// What is answerable for a node. Both are null for one that is as it was loaded, but for its name and
  /// inputs.
  struct Origin {
    /// What added it, or gave it its op.
    const Rewriter* maker = nullptr;
    /// The last rule since then that replaced it by a node of the same op, or edited it.
    const Rewriter* changer = nullptr;
  };

  explicit Journal(Detail detail = Detail::firings) : detail_(detail) {}

  bool keeps_firings() const { return detail_ == Detail::firings; }
  /// Names the changes in `firing`, adds a successor for each renamed node, and appends it. Does nothing
  /// when nothing changed.
  void record(Firing firing, const Graph& graph, const Changes& changes);
  /// For a firing whose names are already filled in.
  void record(Firing firing);
  /// Made on first use, so that a rule that never fires is listed too.
  Tally& tally(const std::shared_ptr<const Rewriter>& rewriter);

  const std::vector<Firing>& firings() const { return firings_; }
  const std::vector<Tally>& tallies() const { return tallies_; }
  int64_t firing_count() const { return firing_count_; }
  /// Known at either level of detail. `function` is empty for the main graph.
  Origin origin(const std::string& function, NodeId id) const;
  /// Those since the last call. None are kept before the first.
  std::vector<Touch> take_touches();

 private:
  void count(const Firing& firing, size_t removed, size_t added);
  void note_origins(const Firing& firing, const Graph& graph, const Changes& changes);
  void note_touch(const Firing& firing, const Graph& graph, const Changes& changes);

  Detail detail_;
  std::vector<Firing> firings_;
  std::vector<Tally> tallies_;
  std::unordered_map<std::string, size_t> tally_of_;
  int64_t firing_count_ = 0;
  /// By function, then by node. The tallies keep the rewriters alive.
  std::map<std::string, std::vector<Origin>> origins_;
  std::optional<std::vector<Touch>> touches_;
};

}  // namespace graft
