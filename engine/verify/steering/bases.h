#pragma once

#include "engine/base/random.h"
#include "engine/verify/steering/sites.h"

namespace graft {

/// A run to steer from.
struct Base {
  TapedRun run;
  Visits visits;

  /// At which the site ran, in order; none if it did not.
  std::span<const size_t> places_of(const Site& site) const;
  const TapedStep& step(const Site& site, size_t place) const { return run.tapes[site.side].steps()[place]; }
};

/// The runs that are kept to steer from.
class Bases {
 public:
  enum class Origin {
    ordinary,
    steered,
    /// Steered, and it was the first to take some way, or has other sizes.
    discovery,
  };

  void add(Base base, Origin origin);
  /// An ordinary run at first. Later attempts also build on what steering found, since the effect of one way
  /// may show only together with another. Null if no run met the site.
  const Base* choose(const Site& site, int attempt, Random& random) const;
  /// The last steered run, if it met the site; or else an ordinary one.
  const Base* latest(const Site& site) const;

 private:
  using Kept = std::shared_ptr<const Base>;

  const Base* plain_base(const Site& site, int attempt) const;

  /// A few ordinary runs, and each that was the first to reach some site.
  std::vector<Kept> plain_;
  std::vector<Kept> discoveries_;
  Kept largest_;
  Kept latest_;
};

}  // namespace graft
