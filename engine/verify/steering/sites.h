#pragma once

#include <array>
#include <deque>

#include "engine/verify/inputs/sizes.h"
#include "engine/verify/steering/ways.h"

namespace graft {

/// A run of both models, the reference first, on the same inputs.
struct TapedRun {
  size_t entry;
  Tensors inputs;
  std::array<Tape, 2> tapes;
};

/// A way, and how the search for it stands.
struct SoughtWay {
  enum class State { unseen, seen, impossible };

  Way way;
  State state = State::unseen;
  int attempts = 0;
  /// Of the runs that were steered at this way alone: how many there were, and how many the reference
  /// rejected.
  int aimed = 0;
  int rejected = 0;
};

/// A node that is a decision.
struct Site {
  size_t side;
  std::string function;
  NodeId id;
  std::shared_ptr<const Node> node;
  /// The same decision in the other model, for as long as every run bears that out.
  const Site* twin = nullptr;
  bool is_alone = false;
  /// It is the reference's, and can only make that fail, as an assertion's condition does.
  bool only_rejects = false;
  /// Whether its operands follow from the inputs, or were seen to change.
  bool can_vary = false;
  uint64_t first_operands = 0;
  std::vector<SoughtWay> ways{};
};

/// The places on one run's tapes at which each site ran.
using Visits = std::unordered_map<const Site*, std::vector<size_t>>;

/// The decisions of two models, as runs meet them.
class Sites {
 public:
  /// By entry point.
  explicit Sites(const std::vector<CalledModel>& reference);

  /// Adds the run's decisions, and settles which of them both models have.
  Visits visit(const TapedRun& run);
  std::deque<Site>& all() { return sites_; }
  const std::deque<Site>& all() const { return sites_; }

 private:
  Site* site_of(size_t side, const TapedStep& step);

  /// By id in the reference's main graph.
  std::vector<bool> bears_on_results_;
  std::deque<Site> sites_;
  /// By side and function, then by id.
  std::map<std::pair<size_t, std::string>, std::unordered_map<NodeId, Site*>> by_place_;
};

}  // namespace graft
