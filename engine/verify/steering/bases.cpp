#include "engine/verify/steering/bases.h"

#include <algorithm>

namespace graft {
namespace {

int64_t bytes_of(const Base& base) { return base.run.tapes[0].bytes() + base.run.tapes[1].bytes(); }

bool can_steer(const Base& base, const Site& site) {
  const std::span<const size_t> places = base.places_of(site);
  return !places.empty() && base.step(site, places.back()).dependence != Dependence::none;
}

}  // namespace

std::span<const size_t> Base::places_of(const Site& site) const {
  const auto visited = visits.find(&site);
  return visited != visits.end() ? std::span<const size_t>(visited->second) : std::span<const size_t>();
}

void Bases::add(Base base, Origin origin) {
  constexpr int varied_bases = 3;
  constexpr size_t most_discoveries = 32;
  // A tape holds every tensor of its run, so a large one is kept only if nothing else will do.
  constexpr int64_t small_run = 16 << 20;
  const Kept kept = std::make_shared<const Base>(std::move(base));
  const bool is_small = bytes_of(*kept) < small_run;
  const auto is_first_to_reach = [&](const auto& visited) {
    const Site& site = *visited.first;
    const Base* earlier = site.ways.empty() ? kept.get() : plain_base(site, 0);
    return earlier == nullptr || (can_steer(*kept, site) && !can_steer(*earlier, site));
  };
  const auto same_entry =
      std::ranges::count(plain_, kept->run.entry, [](const Kept& each) { return each->run.entry; });
  const bool adds_variety = is_small && origin == Origin::ordinary && same_entry < varied_bases;
  if (adds_variety || std::ranges::any_of(kept->visits, is_first_to_reach)) plain_.push_back(kept);
  if (!is_small || origin == Origin::ordinary) return;
  latest_ = kept;
  if (origin != Origin::discovery) return;
  if (discoveries_.size() < most_discoveries) discoveries_.push_back(kept);
  if (!largest_ || bytes_of(*kept) > bytes_of(*largest_)) largest_ = kept;
}

const Base* Bases::plain_base(const Site& site, int attempt) const {
  const Base* unsteerable = nullptr;
  for (size_t k = 0; k < plain_.size(); ++k) {
    const Base& base = *plain_[(plain_.size() - 1 - k + static_cast<size_t>(attempt)) % plain_.size()];
    if (can_steer(base, site)) return &base;
    if (!base.places_of(site).empty()) unsteerable = &base;
  }
  return unsteerable;
}

const Base* Bases::choose(const Site& site, int attempt, Random& random) const {
  Kept steered;
  if (attempt % 4 == 3) steered = largest_;
  // A run that fell short may have come nearer.
  if (attempt > 3 && attempt % 4 == 1) steered = latest_;
  if (attempt > 3 && attempt % 2 == 0 && !discoveries_.empty()) steered = random.pick(discoveries_);
  return steered && can_steer(*steered, site) ? steered.get() : plain_base(site, attempt);
}

const Base* Bases::latest(const Site& site) const {
  return latest_ && can_steer(*latest_, site) ? latest_.get() : plain_base(site, 0);
}

}  // namespace graft
