#include "engine/rewrite/driver.h"

#include <chrono>
#include <unordered_set>

#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/definitions/use_definitions.h"
#include "engine/rewrite/groups.h"
#include "engine/rewrite/screening.h"
#include "engine/rewrite/watchdog.h"
#include "engine/rewrite/worklist.h"

namespace graft {
namespace {

std::deque<Workspace> workspaces_of(Model& model, Effects& effects, int64_t constant_growth) {
  std::deque<Workspace> workspaces;
  const auto shared = std::make_shared<Workspace::Shared>();
  shared->constant_growth = constant_growth;
  workspaces.emplace_back(model, effects, nullptr, shared);
  for (auto& [name, function] : model.functions) workspaces.emplace_back(model, effects, &function, shared);
  return workspaces;
}

/// A round is full, and then tries every rule everywhere on fresh analyses, or it only revisits what has
/// changed. Only a full round can show that the graph is stable.
class Driver {
 public:
  Driver(Model& model, const RuleSet& rules, Journal& journal, const DriverOptions& options)
      : model_(model),
        rules_(rules.rules),
        journal_(journal),
        options_(options),
        effects_(std::in_place, model),
        workspaces_(workspaces_of(model, *effects_, 0)),
        screening_(rules_),
        watchdog_(rules, workspaces_),
        spent_(workspaces_.size() * rules_.size()) {
    for (Workspace& workspace : workspaces_) worklists_.emplace_back(workspace, rules_.size());
    for (const Rule& rule : rules_) journal.tally(rule.rewriter);
  }

  Stop run() {
    if (options_.firing_limit == 0) return {.reason = Stop::Reason::firing_limit};
    for (bool is_full = true; !stop_;) {
      const int64_t before = firings_;
      run_round(is_full);
      if (stop_) break;
      if (firings_ > before) {
        stop_ = watchdog_.note_round();
      } else if (is_full && !resume()) {
        stop_ = check_counts();
      }
      is_full = firings_ == before || has_changed_widely();
    }
    stop_->rounds = round_;
    return *stop_;
  }

 private:
  /// Whether `when_stable` gave the rules more to do. All that was known of the graphs is then out of date.
  bool resume() {
    if (!options_.when_stable) return false;
    std::vector<std::string> names;
    names.reserve(workspaces_.size());
    for (const Workspace& workspace : workspaces_) names.push_back(workspace.function_name());
    screening_.forget();
    if (!options_.when_stable(model_, journal_)) return false;
    const int64_t constant_growth = workspaces_.front().constant_growth();
    worklists_.clear();
    workspaces_ = workspaces_of(model_, effects_.emplace(model_), constant_growth);
    for (Workspace& workspace : workspaces_) worklists_.emplace_back(workspace, rules_.size());
    carry_spent_nodes(names);
    return true;
  }

  /// `names` are those of the graphs as they were, which are sorted.
  void carry_spent_nodes(const std::vector<std::string>& names) {
    std::vector<std::unordered_set<NodeId>> spent;
    spent.reserve(workspaces_.size() * rules_.size());
    for (Workspace& workspace : workspaces_) {
      const auto was = std::ranges::lower_bound(names, workspace.function_name());
      for (size_t rule = 0; rule < rules_.size(); ++rule) {
        std::unordered_set<NodeId>& nodes = spent.emplace_back();
        if (was != names.end() && *was == workspace.function_name()) {
          nodes = std::move(spent_[(was - names.begin()) * rules_.size() + rule]);
        } else if (rules_[rule].once) {
          // A new function is the copy of one that the rule has been through.
          for (const NodeId id : workspace.graph().nodes()) nodes.insert(id);
        }
      }
    }
    spent_ = std::move(spent);
  }

  void run_round(bool is_full) {
    ++round_;
    screening_.forget();
    if (is_full) {
      effects_->forget();
      for (Worklist& worklist : worklists_) worklist.start_full_round();
    }
    const int64_t before = firings_;
    for (size_t rule = 0; rule < rules_.size() && !stop_; ++rule) {
      if (rules_[rule].waits && (!is_full || firings_ > before)) continue;
      const auto start = std::chrono::steady_clock::now();
      refusals_.clear();
      for (size_t graph = 0; graph < workspaces_.size() && !stop_; ++graph) run_pass(rule, graph, is_full);
      if (is_full) journal_.tally(rules_[rule].rewriter).refusals = refusals_;
      const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
      if (options_.on_pass) options_.on_pass(rules_[rule], round_, taken.count());
    }
  }

  void run_pass(size_t rule_index, size_t graph_index, bool is_full) {
    const Rule& rule = rules_[rule_index];
    Worklist& worklist = worklists_[graph_index];
    const std::optional<Worklist::Pass> pass = worklist.start_pass(rule, rule_index, is_full);
    if (!pass) return;
    std::optional<NodeId> first;
    if (screening_.has_family(rule_index) && spent_[graph_index * rules_.size() + rule_index].empty()) {
      first = screening_.first_candidate(rule_index, worklist, *pass);
      if (!first) return;
    }
    rule.group ? fire_groups(rule_index, graph_index, *pass)
               : fire_matches(rule_index, graph_index, *pass, first);
    workspaces_[graph_index].end_pass();
  }

  /// The roots before `first` are ruled out.
  void fire_matches(size_t rule_index, size_t graph_index, Worklist::Pass pass, std::optional<NodeId> first) {
    const Rule& rule = rules_[rule_index];
    Workspace& workspace = workspaces_[graph_index];
    Matcher matcher(workspace, rule, [&](const Match& match) {
      try {
        if (unmet_condition(workspace, rule, match) != nullptr) return false;
        const std::span<const Match> one(&match, 1);
        screening_.forget();
        auto outcome = fire(workspace, rule, one, firing_options());
        if (const Fired* fired = std::get_if<Fired>(&outcome)) matcher.note(fired->changes);
        return note_outcome(rule_index, graph_index, one, std::move(outcome));
      } catch (const Refusal& refusal) {
        refused_ = refusal.reason;
        return false;
      }
    });
    worklists_[graph_index].visit(rule, pass, [&](NodeId root) {
      if (first && workspace.positions().key(root) < workspace.positions().key(*first)) return true;
      first.reset();
      if (is_spent(rule_index, graph_index, root)) return true;
      count_refusal_in([&] { return matcher.match_at(root); });
      return !stop_;
    });
  }

  void fire_groups(size_t rule_index, size_t graph_index, Worklist::Pass pass) {
    const Rule& rule = rules_[rule_index];
    Workspace& workspace = workspaces_[graph_index];
    Worklist& worklist = worklists_[graph_index];
    GroupFinder finder(workspace, rule);
    // One new match may join any number of old ones.
    bool has_news = !pass.since;
    if (!has_news)
      worklist.visit(rule, pass, [&](NodeId root) { return !(has_news = finder.matches_at(root)); });
    if (!has_news) return;
    std::vector<NodeId> roots;
    worklist.visit(rule, {}, [&](NodeId root) {
      if (!is_spent(rule_index, graph_index, root)) roots.push_back(root);
      return true;
    });
    const auto fires = [&](Group& group) {
      screening_.forget();
      auto outcome = fire_group(workspace, rule, group, firing_options());
      return note_outcome(rule_index, graph_index, group, std::move(outcome));
    };
    for (const Group& planned : finder.groups_among(roots)) {
      // The firings before this one may have changed what its members read.
      roots = mapped(planned, &Match::root);
      std::erase_if(roots, [&](NodeId id) {
        return !workspace.graph().contains(id) || is_spent(rule_index, graph_index, id);
      });
      std::vector<Group> groups = finder.regroup(roots);
      count_refusal_in([&] { return std::ranges::any_of(groups, fires); });
      if (stop_) return;
    }
  }

  FiringOptions firing_options() const { return {journal_.keeps_firings(), options_.record_origins}; }

  bool is_spent(size_t rule_index, size_t graph_index, NodeId root) const {
    return rules_[rule_index].once && spent_[graph_index * rules_.size() + rule_index].contains(root);
  }

  /// `attempt` tells whether the rule fired.
  template <typename Attempt>
  void count_refusal_in(const Attempt& attempt) {
    refused_.reset();
    if (!attempt() && refused_) ++refusals_[std::string(to_string(*refused_))];
  }

  /// Whether the rule fired.
  bool note_outcome(size_t rule_index, size_t graph_index, std::span<const Match> matches,
                    std::variant<Fired, Refusal> outcome) {
    if (const Refusal* refusal = std::get_if<Refusal>(&outcome)) {
      refused_ = refusal->reason;
      return false;
    }
    auto& [changes, firing] = std::get<Fired>(outcome);
    if (changes.empty()) return false;
    if (rules_[rule_index].once) {
      std::unordered_set<NodeId>& spent = spent_[graph_index * rules_.size() + rule_index];
      for (const Match& match : matches) spent.insert(match.root());
      spent.insert(changes.added.begin(), changes.added.end());
    }
    Workspace& workspace = workspaces_[graph_index];
    firing.round = round_;
    firing.function = workspace.function_name();
    journal_.record(std::move(firing), workspace.graph(), changes);
    worklists_[graph_index].note(changes);
    stop_ = watchdog_.note_firing(rule_index, changes);
    if (++firings_ == options_.firing_limit) stop_ = Stop{.reason = Stop::Reason::firing_limit};
    return true;
  }

  /// Whether revisiting the changes would cost about as much as a full round.
  bool has_changed_widely() {
    size_t changed = 0;
    size_t nodes = 0;
    for (const Worklist& worklist : worklists_) changed += worklist.changed_count();
    for (Workspace& workspace : workspaces_) nodes += workspace.graph().size();
    return changed * 4 >= nodes;
  }

  Stop check_counts() {
    Stop stop;
    std::vector<std::string> sentences;
    for (const Rule& rule : rules_) {
      const int64_t firings = journal_.tally(rule.rewriter).firings;
      const bool too_few = firings < rule.min_firings;
      if (!too_few && firings <= rule.max_firings.value_or(firings)) continue;
      stop.reason = Stop::Reason::unmet_count;
      stop.rules.push_back(rule.rewriter->id);
      sentences.push_back(fmt::format("{} ({}) fired {}, but its 'fires' asks for at {} {}",
                                      rule.rewriter->id, rule.rewriter->source, counted(firings, "time"),
                                      too_few ? "least" : "most",
                                      too_few ? rule.min_firings : *rule.max_firings));
    }
    stop.message = join(sentences, "; ");
    return stop;
  }

  Model& model_;
  const std::vector<Rule>& rules_;
  Journal& journal_;
  const DriverOptions& options_;
  std::optional<Effects> effects_;
  std::deque<Workspace> workspaces_;
  std::deque<Worklist> worklists_;
  Screening screening_;
  Watchdog watchdog_;
  /// For each graph and each rule with `once`, the nodes at which it may no longer fire.
  std::vector<std::unordered_set<NodeId>> spent_;
  std::map<std::string, int64_t> refusals_;
  std::optional<Refusal::Reason> refused_;
  std::optional<Stop> stop_;
  int round_ = 0;
  int64_t firings_ = 0;
};

}  // namespace

Stop apply_until_stable(Model& model, const RuleSet& rules, Journal& journal, const DriverOptions& options) {
  if (!rules.definitions.empty()) use_definitions(model, rules.definitions);
  return Driver(model, rules, journal, options).run();
}

}  // namespace graft
