#include "engine/rewrite/watchdog.h"

#include "engine/base/hash.h"
#include "engine/base/text.h"
#include "engine/graph/numbering.h"

namespace graft {

Watchdog::Watchdog(const RuleSet& rules, std::deque<Workspace>& workspaces)
    : rules_(rules), workspaces_(workspaces), last_fired_(rules.rules.size()) {
  for (Workspace& workspace : workspaces) nodes_ += static_cast<int64_t>(workspace.graph().size());
  most_nodes_ = 5'000 + 20 * nodes_;
  most_firings_ = 10'000 + 50 * nodes_;
}

std::optional<Stop> Watchdog::note_firing(size_t rule_index, const Changes& changes) {
  last_fired_[rule_index] = ++firings_;
  if (rules_.rules[rule_index].once) ++firings_once_;
  nodes_ += std::ssize(changes.added) - std::ssize(changes.removed);
  // Rules that settled early are not to blame.
  if (nodes_ > most_nodes_) return stop_for(Stop::Reason::growth, firings_ / 4);
  if (firings_ > most_firings_) return stop_for(Stop::Reason::loop, firings_ / 4);
  return std::nullopt;
}

std::optional<Stop> Watchdog::note_round() {
  // Sound rules are mostly done by then, and so never pay for a fingerprint.
  constexpr int unwatched_rounds = 4;
  constexpr int nodes_per_firing = 64;
  if (++rounds_ <= unwatched_rounds || (firings_ - firings_at_fingerprint_) * nodes_per_firing < nodes_) {
    return std::nullopt;
  }
  firings_at_fingerprint_ = firings_;
  Visit& visit = visits_[fingerprint()];
  // Twice may be chance, since a round can change nothing but names.
  if (++visit.times == 3) return stop_for(Stop::Reason::loop, visit.firings);
  visit.firings = firings_;
  return std::nullopt;
}

uint64_t Watchdog::fingerprint() {
  uint64_t all = firings_once_;
  for (Workspace& workspace : workspaces_) {
    const Graph& graph = workspace.graph();
    const Numbering numbering(graph, Likeness::written, [&](NodeId id) {
      // Spelling out a default is a change too.
      const uint64_t hash = operation_hash(graph.node(id), Likeness::written) + graph.node(id).attrs.size();
      return workspace.pin(id) != nullptr ? hash_bytes(graph.name(id), hash) : hash;
    });
    uint64_t sum = workspace.rename_digest;
    for (const NodeId id : graph.nodes()) sum += numbering.of({id});
    all = hash_combine(all, sum);
  }
  return all;
}

Stop Watchdog::stop_for(Stop::Reason reason, int64_t since) const {
  Stop stop{.reason = reason};
  std::vector<std::string> described;
  for (size_t index = 0; index < last_fired_.size(); ++index) {
    if (last_fired_[index] <= since) continue;
    const Rewriter& rewriter = *rules_.rules[index].rewriter;
    stop.rules.push_back(rewriter.id);
    described.push_back(fmt::format("{} ({})", rewriter.id, rewriter.source));
  }
  const bool is_one = described.size() == 1;
  const char* what =
      reason == Stop::Reason::growth
          ? (is_one ? "this rule grows the graph without end" : "these rules grow the graph without end")
          : (is_one ? "this rule loops, and never settles" : "these rules loop, and never settle");
  stop.message = fmt::format("{}: {}", what, join(described, ", "));
  return stop;
}

}  // namespace graft
