#include "engine/verify/steering/decisions.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/base/hash.h"
#include "engine/base/text.h"
#include "engine/interpreter/work.h"
#include "engine/verify/steering/steering.h"

namespace graft {
namespace {

/// After so many runs that were steered at a way and all failed, the other inputs are made to follow.
constexpr int plain_rejections = 3;
/// From then on a way counts even if the outputs show little, since that may be all that it leads to.
constexpr int attempts_for_telling_run = 6;

}  // namespace

Decisions::Decisions(std::array<std::vector<CalledModel>, 2> models,
                     std::vector<std::span<const InputSpec>> specs, Options options)
    : models_(std::move(models)),
      specs_(std::move(specs)),
      options_(std::move(options)),
      random_(options_.seed),
      sites_(models_[0]) {}

bool Decisions::is_required(const Site& site, const SoughtWay& sought) const {
  return site.is_alone && sought.way.is_required &&
         (!options_.counts || options_.counts(site.function, site.id));
}

void Decisions::note(TapedRun run, Outcome outcome) {
  if (const std::optional<Aim> aim = std::exchange(sole_aim_, std::nullopt)) {
    SoughtWay& sought = aim->site->ways[aim->way];
    ++sought.aimed;
    sought.rejected += outcome == Outcome::rejected ? 1 : 0;
    if (sought.rejected >= plain_rejections + accommodations && sought.rejected == sought.aimed &&
        sought.state == SoughtWay::State::unseen)
      sought.state = SoughtWay::State::impossible;
  }
  // A run that broke off, or that rounding upset, would part decisions that both sides do have.
  if (outcome == Outcome::rejected || outcome == Outcome::unclear) return;
  was_cut_short_ = was_cut_short_ || std::ranges::any_of(run.tapes, &Tape::is_cut_short);
  Visits visits = sites_.visit(run);
  Base base{std::move(run), std::move(visits)};
  for (Site& site : sites_.all()) {
    for (SoughtWay& sought : site.ways) {
      const auto goes_at = [&](size_t place) {
        return goes(sought.way, base.step(site, place), is_required(site, sought));
      };
      const bool counts = outcome == Outcome::agreed || sought.attempts >= attempts_for_telling_run;
      if (!counts || sought.state == SoughtWay::State::seen ||
          std::ranges::none_of(base.places_of(site), goes_at))
        continue;
      sought.state = SoughtWay::State::seen;
      if (origin_ == Bases::Origin::steered && sought.way.is_required) origin_ = Bases::Origin::discovery;
    }
  }
  bases_.add(std::move(base), origin_);
}

void Decisions::rule_out(Site& site, SoughtWay& sought) {
  const Base* base = bases_.choose(site, 0, random_);
  if (base == nullptr) return;
  std::optional<Ranges>& ranges = ranges_[site.side];
  if (!ranges) {
    // The specs of one entry point say nothing of the others' calls.
    const CalledModel& called = models_[site.side][0];
    ranges.emplace(specs_.size() == 1 ? as_specified(called, specs_[0]) : called.model);
  }
  const TapedStep& step = base->step(site, base->places_of(site)[0]);
  if (!ranges->rules_out(sought.way, step)) return;
  sought.state = SoughtWay::State::impossible;
  // A comparison of floats that every number passes is a test for NaN.
  if (sought.way.slot == Way::result && sought.way.range.high == 0 && is_floating(step.inputs[0].dtype())) {
    site.ways.push_back({way_at(step.varies(0) ? 0 : 1, Number{NAN}, "special")});
    site.ways.back().way.is_required = false;
  }
}

int Decisions::allowed_attempts(const Site& site, const SoughtWay& sought, bool has_spare_work) const {
  constexpr int most = 28;
  if (!site.can_vary || sought.state == SoughtWay::State::impossible) return 0;
  if (sought.way.overflows && !options_.tries_overflow) return 0;
  const bool is_seen = sought.state == SoughtWay::State::seen;
  // What a way does may be hidden further on, so even one that was seen is worth more runs.
  if (is_required(site, sought)) return !is_seen || has_spare_work ? most : 0;
  // The first attempt sends all elements one way, as in a row that is all padding.
  if (is_seen && !site.is_alone) return has_spare_work && options_.combinations > 0 ? 1 : 0;
  if (!has_spare_work) return sought.way.is_required && !is_seen ? 1 : 0;
  if (sought.way.kind == Way::Kind::variant) return site.is_alone ? 4 : 1;
  return site.is_alone ? 12 : 4;
}

void Decisions::plan_round(bool has_spare_work) {
  std::map<std::pair<size_t, std::string_view>, Aims> groups;
  std::vector<std::pair<bool, Aims>> planned;
  for (Site& site : sites_.all()) {
    for (size_t place = 0; place < site.ways.size(); ++place) {
      const bool is_needed = site.can_vary && site.ways[place].state == SoughtWay::State::unseen &&
                             is_required(site, site.ways[place]);
      if (is_needed && site.ways[place].attempts == 0) rule_out(site, site.ways[place]);
      const SoughtWay& sought = site.ways[place];
      if (sought.attempts >= allowed_attempts(site, sought, has_spare_work)) continue;
      if (sought.attempts == 0) {
        groups[{site.side, sought.way.group}].push_back({&site, place});
      } else {
        planned.emplace_back(is_needed, Aims{{&site, place}});
      }
    }
  }
  // Second attempts wait until each way has had its first, unless the verdict needs them.
  for (auto& [group, aims] : groups) round_.push_back(std::move(aims));
  std::ranges::stable_partition(planned, [](const auto& each) { return each.first; });
  for (auto& [is_needed, aims] : planned) {
    if (is_needed || groups.empty()) round_.push_back(std::move(aims));
  }
}

std::vector<Wish> Decisions::wishes_for(const Aims& aims, const Base& base, int attempt) {
  constexpr int64_t most_places = 64;
  std::vector<Wish> wishes;
  for (auto first = aims.begin(); first != aims.end();) {
    Site& site = *first->site;
    const auto last = std::find_if(first, aims.end(), [&](const Aim& aim) { return aim.site != &site; });
    const std::span own(std::exchange(first, last), last);
    const std::span<const size_t> visits = base.places_of(site);
    if (visits.empty()) continue;
    const size_t step_place = attempt % 2 == 0 ? visits.back() : random_.pick(visits);
    const TapedStep& step = base.step(site, step_place);
    const Way& first_way = site.ways[own[0].way].way;
    // An example can lack all its features at once, and other ways need an element each.
    const bool share_places = first_way.kind == Way::Kind::absence;
    const int64_t places = place_count(first_way, step);
    const int64_t share = attempt % 3 == 0   ? places
                          : attempt % 3 == 1 ? (places + 1) / 2
                                             : std::min<int64_t>(places, 1);
    const int64_t count = std::min(share, most_places);
    const int64_t offset = count < places ? random_.below(places) : 0;
    const size_t served = share_places || count == 0 ? own.size() : std::min<size_t>(own.size(), count);
    std::map<int, Wish> by_slot;
    for (size_t k = 0; k < served; ++k) {
      SoughtWay& sought = site.ways[own[k].way];
      if (&own[k] != aims.data()) ++sought.attempts;
      Wish& wish = by_slot.try_emplace(sought.way.slot, Wish{step_place, sought.way.slot}).first->second;
      const int64_t own_places = place_count(sought.way, step);
      for (int64_t i = share_places ? 0 : static_cast<int64_t>(k); i < count && own_places > 0;
           i += share_places ? 1 : static_cast<int64_t>(served))
        wish_for(sought.way, step, (offset + i * (places / count)) % own_places, attempt, random_, wish);
    }
    for (auto& [slot, wish] : by_slot) {
      if (wish.size || !wish.edits.empty()) wishes.push_back(std::move(wish));
    }
  }
  return wishes;
}

std::optional<Decisions::Proposal> Decisions::attempt(const Aims& aims) {
  // Steering that has missed this often is not likely to hit.
  constexpr int guesses_from = 21;
  Site& site = *aims[0].site;
  SoughtWay& sought = site.ways[aims[0].way];
  const bool was_refused = sought.rejected >= plain_rejections && sought.rejected == sought.aimed &&
                           sought.state == SoughtWay::State::unseen;
  // The second attempt asks for the least that will do.
  const int attempt = was_refused ? 1 : sought.attempts;
  ++sought.attempts;
  const Base* base = bases_.choose(site, attempt, random_);
  if (base == nullptr) return std::nullopt;
  const std::vector<Wish> wishes = wishes_for(aims, *base, attempt);
  const bool is_wanted =
      sought.state == SoughtWay::State::unseen && sought.way.is_required && !wishes.empty();
  // Long sequences are costly, so only a way that the verdict still needs may ask for them.
  const bool may_be_long = is_required(site, sought) && is_wanted;
  bool is_too_long = false;
  const SteeredInputs start{
      specs_[base->run.entry], base->run.inputs, attempt, random_, work_, may_be_long, is_too_long};
  auto [inputs, last_wanted] = steer(base->run.tapes[site.side], wishes, start);
  const bool may_guess = is_wanted || (is_required(site, sought) && !inputs && !wishes.empty());
  if (may_guess && attempt > 0 && (!inputs || attempt >= guesses_from)) {
    is_too_long = false;
    inputs = guess(last_wanted, start);
  } else if (inputs && aims.size() == 1) {
    sole_aim_ = aims[0];
    if (was_refused) accommodate(*inputs, last_wanted, sought.rejected - plain_rejections, start);
  }
  if (!inputs) return std::nullopt;
  if (!is_too_long && (is_new(*base, *inputs) || (sole_aim_ && sought.rejected > 0)))
    return proposal_from(*base, std::move(*inputs), site.is_alone && sought.way.kind == Way::Kind::variant);
  sole_aim_.reset();
  return std::nullopt;
}

/// What a decision of one side does may be hidden by a shared one, such as a mask or the size of a top-k. So
/// each run takes one more way on top of the last: by turns any decision's, and that of one side alone.
std::optional<Decisions::Proposal> Decisions::combine() {
  constexpr int runs_in_chain = 6;
  constexpr int varieties = 12;
  const int turn = combined_++;
  std::array<std::vector<Site*>, 2> any_and_alone;
  for (Site& site : sites_.all()) {
    if (!site.can_vary || site.ways.empty()) continue;
    any_and_alone[0].push_back(&site);
    if (std::ranges::any_of(site.ways, [&](const SoughtWay& sought) {
          return sought.state == SoughtWay::State::seen && site.is_alone;
        }))
      any_and_alone[1].push_back(&site);
  }
  work_ += work_of_node * std::ssize(any_and_alone[0]);
  is_over_ = any_and_alone[1].empty();
  if (is_over_) return std::nullopt;
  Site& site = *random_.pick(any_and_alone[turn % 2]);
  const Aim aim{&site, static_cast<size_t>(random_.below(std::ssize(site.ways)))};
  const int variety = static_cast<int>(random_.below(varieties));
  const Base* base = turn % runs_in_chain == 0 ? bases_.choose(site, variety, random_) : bases_.latest(site);
  if (base == nullptr || allowed_attempts(site, site.ways[aim.way], true) == 0) return std::nullopt;
  bool is_too_long = false;
  const SteeredInputs start{
      specs_[base->run.entry], base->run.inputs, variety, random_, work_, false, is_too_long};
  std::optional<Tensors> inputs =
      steer(base->run.tapes[site.side], wishes_for({aim}, *base, variety), start).inputs;
  if (!inputs || is_too_long || !is_new(*base, *inputs)) return std::nullopt;
  return proposal_from(*base, std::move(*inputs), false);
}

bool Decisions::is_new(const Base& base, const Tensors& inputs) {
  uint64_t hash = base.run.entry;
  for (const Tensor& input : inputs) hash = hash_combine(hash, input.valid() ? hash_of(input) : 0);
  return proposed_.insert(hash).second;
}

Decisions::Proposal Decisions::proposal_from(const Base& base, Tensors inputs, bool tries_text) {
  const bool is_resized = !std::ranges::equal(inputs, base.run.inputs, {}, &Tensor::dims, &Tensor::dims);
  origin_ = is_resized ? Bases::Origin::discovery : Bases::Origin::steered;
  return {base.run.entry, std::move(inputs), is_resized, tries_text};
}

std::optional<Decisions::Proposal> Decisions::propose(bool has_spare_work) {
  if (round_.empty()) plan_round(has_spare_work);
  if (round_.empty() && has_spare_work && combined_ < options_.combinations) return combine();
  is_over_ = round_.empty();
  if (is_over_) return std::nullopt;
  Aims aims = std::move(round_.front());
  round_.pop_front();
  std::erase_if(aims, [&](const Aim& aim) {
    const std::vector<SoughtWay>& ways = aim.site->ways;
    return aim.way >= ways.size() ||
           ways[aim.way].attempts >= allowed_attempts(*aim.site, ways[aim.way], has_spare_work);
  });
  work_ += work_of_node * std::ssize(aims);
  return aims.empty() ? std::nullopt : attempt(aims);
}

DecisionTally Decisions::tally() const {
  DecisionTally tally;
  for (const Site& site : sites_.all()) {
    std::vector<std::string> unseen;
    bool is_limited = !site.can_vary;
    bool counts = false;
    for (const SoughtWay& sought : site.ways) {
      if (!is_required(site, sought)) continue;
      counts = true;
      is_limited = is_limited || sought.state == SoughtWay::State::impossible;
      if (site.can_vary && sought.state == SoughtWay::State::unseen)
        unseen.emplace_back(trimmed(fmt::format("{} {}", sought.way.group, sought.way.detail)));
    }
    if (unseen.empty()) {
      (is_limited ? tally.limited : tally.seen) += counts ? 1 : 0;
      continue;
    }
    tally.unseen.push_back({site.side, fmt::format("'{}' ({}) was never {}", site.node->name,
                                                   site.node->op->name, list_some(unseen, 2))});
  }
  if (was_cut_short_) tally.gap = "a run was too long to be followed to its end";
  return tally;
}

}  // namespace graft
