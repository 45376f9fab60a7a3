#include "engine/verify/steering/sites.h"

#include <algorithm>

#include "engine/base/hash.h"
#include "engine/base/vectors.h"
#include "engine/graph/searches.h"
#include "engine/ops/traits.h"
#include "engine/verify/steering/sharing.h"

namespace graft {
namespace {

/// By id: the nodes whose values reach an output or a write to state.
std::vector<bool> nodes_that_bear_on_results(const std::vector<CalledModel>& entries) {
  const Graph& graph = entries[0].model.graph;
  std::vector<NodeId> pending = nodes_where(graph, [&](NodeId id) {
    return graph.node(id).op->effect == Effect::write &&
           std::ranges::any_of(graph.inputs(id), [&](Port input) {
             return graph.dtype(input) == DType::resource || is_reference(graph.dtype(input));
           });
  });
  for (const CalledModel& entry : entries)
    pending.insert(pending.end(), entry.outputs.begin(), entry.outputs.end());
  std::vector<bool> bears(graph.id_limit());
  while (!pending.empty()) {
    const NodeId id = pending.back();
    pending.pop_back();
    if (bears[id]) continue;
    bears[id] = true;
    for (const Port input : graph.inputs(id)) pending.push_back(input.node);
    // A constant on a branch is tied to it by a control edge alone.
    for (const NodeId control : graph.control_inputs(id)) {
      if (graph.node(control).op->forwards_inputs &&
          graph.node(graph.input(control, 0).node).op->flow == Flow::switch_)
        pending.push_back(control);
    }
  }
  return bears;
}

uint64_t hash_of_operands(const TapedStep& step) {
  constexpr int64_t most_hashed = 256;
  uint64_t hash = 0;
  for (const Tensor& input : step.inputs) {
    if (!input.object())
      hash = hash_combine(hash, hash_of(input.part(0, {std::min(input.size(), most_hashed)})));
  }
  return hash;
}

/// Finds the twins of one run's sites.
class TwinSearch {
 public:
  TwinSearch(const TapedRun& run, const Visits& visits, const std::vector<Site*>& order)
      : run_(run), visits_(visits) {
    for (Site* site : order) {
      Kind& kind = by_kind_[site->side][kind_of(first_step(*site))];
      kind.places.emplace(site->node->name, kind.sites.size());
      kind.sites.push_back(site);
    }
  }

  const TapedStep& first_step(const Site& site) const { return step_at(site, 0); }

  /// In its first, middle and last visit.
  bool reads_as(const Site& site, const Site& other) const {
    const auto theirs = visits_.find(&other);
    const size_t count = visits_.at(&site).size();
    if (theirs == visits_.end() || theirs->second.size() != count) return false;
    const auto agree_at = [&](size_t visit) {
      return read_alike(step_at(site, visit), step_at(other, visit));
    };
    return agree_at(0) && (count == 1 || (agree_at(count / 2) && agree_at(count - 1)));
  }

  const Site* find_twin(const Site& site) {
    Kind& kind = others_of(site);
    // A twin mostly has the same name. If not, it mostly comes next, so the search goes on where the last ended.
    if (const auto named = kind.places.find(site.node->name); named != kind.places.end()) {
      if (reads_as(site, *kind.sites[named->second])) kind.next = named->second;
    }
    for (size_t k = 0; k < std::min(kind.sites.size(), most_compared); ++k) {
      const size_t place = (kind.next + k) % kind.sites.size();
      const Site& other = *kind.sites[place];
      if (!reads_as(site, other) || !act_alike(first_step(site), first_step(other))) continue;
      kind.next = place;
      return &other;
    }
    return nullptr;
  }

  /// The steps of the other model that have no twin, and read what this site reads.
  std::vector<const TapedStep*> counterparts_of(const Site& site) {
    std::vector<const TapedStep*> counterparts;
    const std::vector<Site*>& others = others_of(site).sites;
    for (const Site* other : std::span(others).first(std::min(others.size(), most_compared))) {
      if (other->twin == nullptr && reads_as(site, *other)) counterparts.push_back(&first_step(*other));
    }
    return counterparts;
  }

 private:
  static constexpr size_t most_compared = 2000;

  struct Kind {
    std::vector<Site*> sites;
    std::unordered_map<std::string_view, size_t> places;
    size_t next = 0;
  };

  Kind& others_of(const Site& site) { return by_kind_[1 - site.side][kind_of(first_step(site))]; }
  const TapedStep& step_at(const Site& site, size_t visit) const {
    return run_.tapes[site.side].steps()[visits_.at(&site)[visit]];
  }

  const TapedRun& run_;
  const Visits& visits_;
  std::array<std::unordered_map<uint64_t, Kind>, 2> by_kind_;
};

}  // namespace

Sites::Sites(const std::vector<CalledModel>& reference)
    : bears_on_results_(nodes_that_bear_on_results(reference)) {}

Site* Sites::site_of(size_t side, const TapedStep& step) {
  Site*& site = by_place_[{side, std::string(step.function)}][step.id];
  if (site != nullptr) return site;
  site = &sites_.emplace_back(side, std::string(step.function), step.id, step.node);
  site->only_rejects = side == 0 && step.function.empty() && !bears_on_results_[step.id];
  site->first_operands = hash_of_operands(step);
  return site;
}

Visits Sites::visit(const TapedRun& run) {
  Visits visits;
  std::vector<Site*> order;
  for (size_t side = 0; side < run.tapes.size(); ++side) {
    const std::vector<TapedStep>& steps = run.tapes[side].steps();
    for (size_t place = 0; place < steps.size(); ++place) {
      if (!is_decision(steps[place])) continue;
      Site* site = site_of(side, steps[place]);
      if (visits[site].empty()) order.push_back(site);
      visits[site].push_back(place);
      site->can_vary = site->can_vary || steps[place].dependence != Dependence::none ||
                       hash_of_operands(steps[place]) != site->first_operands;
    }
  }
  TwinSearch search(run, visits, order);
  std::vector<Site*> changed;
  for (Site* site : order) {
    if (site->is_alone || (site->twin != nullptr && search.reads_as(*site, *site->twin))) continue;
    site->twin = search.find_twin(*site);
    site->is_alone = site->twin == nullptr;
    changed.push_back(site);
  }
  for (Site* site : changed) {
    const std::vector<const TapedStep*> counterparts =
        site->is_alone ? search.counterparts_of(*site) : std::vector<const TapedStep*>();
    // Of two twins, one is enough to steer by.
    if (site->only_rejects || (!site->is_alone && site->side == 1)) continue;
    site->ways = mapped(ways_of(search.first_step(*site), site->is_alone ? &counterparts : nullptr),
                        [](Way& way) { return SoughtWay{std::move(way)}; });
  }
  return visits;
}

}  // namespace graft
