#include "engine/rule_tests/counterexamples.h"

#include <algorithm>
#include <array>
#include <utility>

#include "engine/base/error.h"
#include "engine/base/hash.h"
#include "engine/base/vectors.h"
#include "engine/graph/validate.h"
#include "engine/rewrite/driver.h"
#include "engine/rule_tests/group_members.h"
#include "engine/rule_tests/pattern_walk.h"
#include "engine/rule_tests/variation.h"
#include "engine/verify/blame.h"
#include "engine/verify/inputs/resizing.h"

namespace graft {
namespace {

using VariationList = std::vector<Variation>;

struct Refutation {
  Firing firing;
  std::shared_ptr<const FiringFault> fault;
};

class Search {
 public:
  Search(const Rule& rule, const SearchOptions& options)
      : rule_(rule),
        options_(options),
        random_(hash_bytes(rule.rewriter->id, options.seed)),
        checker_(functions_, nullptr, {.seed = options.seed, .thorough = true, .effort = &*effort_}) {}

  SearchResult run(std::span<const SearchStart> examples) && {
    if (!vary(examples) && !vary(larger_groups(examples))) walk_patterns(examples.empty());
    return std::move(result_);
  }

 private:
  /// Whether the search is over. A graph on which the rule must not fire is a change away from one on which
  /// it wrongly does.
  bool vary(std::span<const SearchStart> starts) {
    std::vector<Variations> variations;
    for (const SearchStart& start : starts) {
      use_rule(*start.rule);
      variations.push_back(variations_of(start.given, *start.rule, random_));
      if (try_each(start.given, variations.back())) return true;
    }
    for (int i = 0; i < options_.combinations && !starts.empty(); ++i) {
      const size_t place = i % starts.size();
      use_rule(*starts[place].rule);
      if (attempt(starts[place].given, combination(variations[place]))) return true;
    }
    return false;
  }

  std::vector<SearchStart> larger_groups(std::span<const SearchStart> examples) {
    if (!rule_.group) return {};
    return mapped(examples.first(std::min<size_t>(examples.size(), 2)), [&](const SearchStart& example) {
      return SearchStart{with_more_members(example.given, *example.rule, random_.between(1, 2), random_),
                         example.rule};
    });
  }

  /// Without tests, these graphs are all there is, so there are more of them, and some are varied as tests
  /// are.
  void walk_patterns(bool is_untested) {
    const int64_t wanted = is_untested ? int64_t{options_.combinations} * 4 : options_.combinations / 2;
    const int64_t graphs = std::max(wanted, std::ssize(rule_.alternatives));
    const int64_t work_per_graph = is_untested ? 150 : 50;
    const int64_t most_varied = is_untested || rule_.group ? 2 : 0;
    use_rule(rule_);
    PatternWalk walk(rule_, random_.bits());
    std::vector<SearchStart> starts;
    // The first graph is the hardest to find.
    std::optional<Model> model = walk.next(graphs * work_per_graph * (is_untested ? 4 : 1));
    const int64_t most_work = walk.work() + graphs * work_per_graph;
    for (int64_t i = 0; model && i < graphs; ++i, model = walk.next(most_work)) {
      const int64_t checked_before = result_.graphs_checked;
      if (rule_.group)
        model = with_more_members(std::move(*model), rule_, rule_.group->least_size - 1 + i % 3, random_);
      if (attempt(*model, {})) return;
      const bool is_due = std::ssize(starts) * graphs < (i + 1) * most_varied;
      if (is_due && result_.graphs_checked > checked_before) starts.push_back({std::move(*model), &rule_});
    }
    vary(starts);
  }

  void use_rule(const Rule& rule) {
    if (std::exchange(rule_in_use_, &rule) != &rule) rules_.rules = {rule};
  }

  bool try_each(const Model& start, const Variations& all) {
    if (attempt(start, {}) || attempt(start, {all.square, all.scramble})) return true;
    for (const Variation& change : all.attributes) {
      if (attempt(start, {change}) || attempt(start, {all.square, all.scramble, change})) return true;
    }
    for (const VariationList* changes : {&all.values, &all.shapes, &all.types}) {
      if (std::ranges::any_of(*changes, [&](const Variation& change) { return attempt(start, {change}); }))
        return true;
    }
    return false;
  }

  VariationList combination(const Variations& all) {
    VariationList changes;
    for (int64_t count = random_.between(2, 3); count > 0; --count) {
      const VariationList* kind =
          random_.pick(std::array{&all.attributes, &all.values, &all.shapes, &all.shapes, &all.types});
      if (!kind->empty()) changes.push_back(random_.pick(*kind));
    }
    if (random_.one_in(2)) changes.push_back(all.square);
    if (random_.one_in(2)) changes.push_back(all.scramble);
    return changes;
  }

  /// Whether the search is over.
  bool attempt(const Model& start, VariationList changes) {
    std::optional<Refutation> found = refute(start, changes, true);
    if (!found) return false;
    for (size_t i = changes.size(); i-- > 0;) {
      VariationList fewer = changes;
      fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(i));
      if (std::optional<Refutation> simpler = refute(start, fewer)) {
        found = std::move(simpler);
        changes = std::move(fewer);
      }
    }
    for (const int64_t from : sizes_in(varied(start, changes))) {
      for (int64_t to = 1; to < std::min<int64_t>(from, 4); ++to) {
        changes.emplace_back([=](Model& model) { model = resized(std::move(model), from, to); });
        if (improve(start, changes, *found)) break;
      }
    }
    simplify_constants(varied(start, changes), *found);
    result_.counterexample = blame(found->firing, 0, found->fault.get());
    if (found->fault->is_only_rounding) result_.hint = rounding_hint(found->firing.rewriter->id);
    return true;
  }

  /// Keeps the last of the changes only if the rule is still wrong after it, and by more than rounding if it
  /// was.
  bool improve(const Model& start, VariationList& changes, Refutation& found) {
    std::optional<Refutation> simpler = refute(start, changes);
    if (!simpler || simpler->fault->is_only_rounding != found.fault->is_only_rounding) {
      changes.pop_back();
      return false;
    }
    found = std::move(*simpler);
    return true;
  }

  void simplify_constants(const Model& model, Refutation& found) {
    VariationList changes;
    for (const NodeId id : model.graph.nodes()) {
      const Constant* constant = constant_of(model.graph.node(id));
      if (constant == nullptr || !is_floating(constant->dtype())) continue;
      simplified(constant->tensor(), [&](const Tensor& plainer) {
        changes.emplace_back([=](Model& changed) { changed.graph.set_attr(id, "value", plainer); });
        return improve(model, changes, found);
      });
    }
  }

  static Model varied(Model model, const VariationList& changes) {
    for (const Variation& change : changes) change(model);
    return model;
  }

  std::optional<Refutation> refute(const Model& start, const VariationList& changes, bool counts = false) {
    // A rule that fires without end is for its tests to catch.
    constexpr int64_t most_firings = 8;
    Journal journal;
    try {
      Model model = varied(start, changes);
      validate(model);
      functions_ = model.functions;
      apply_until_stable(model, rules_, journal, {.firing_limit = most_firings});
    } catch (const Error&) {
      return std::nullopt;
    }
    effort_.emplace(limits_);
    bool is_checked = false;
    for (const Firing& firing : journal.firings()) {
      const FiringResult checked = checker_.check(firing);
      if (checked.fault) return Refutation{firing, checked.fault};
      is_checked = is_checked || checked.obstacle.empty();
    }
    if (is_checked && counts) ++result_.graphs_checked;
    return std::nullopt;
  }

  const Rule& rule_;
  const SearchOptions& options_;
  Random random_;
  const Rule* rule_in_use_ = nullptr;
  RuleSet rules_;
  /// Those of the graph that is being checked.
  FunctionLibrary functions_;
  /// For each graph, since a variation may make a loop endless.
  const VerifyOptions limits_{.budget = 0.25};
  std::optional<Effort> effort_{std::in_place, limits_};
  FiringChecker checker_;
  SearchResult result_;
};

}  // namespace

SearchResult search_counterexample(const Rule& rule, std::span<const SearchStart> examples,
                                   const SearchOptions& options) {
  if (rule.rewriter->numerics == Numerics::changes) return {};
  return Search(rule, options).run(examples);
}

}  // namespace graft
