#pragma once

#include <unordered_set>

#include "engine/verify/steering/bases.h"
#include "engine/verify/steering/ranges.h"
#include "engine/verify/steering/tally.h"
#include "engine/verify/steering/wishes.h"

namespace graft {

/// The search for inputs that send every decision every way. It learns of each run, and proposes the next.
class Decisions {
 public:
  enum class Outcome {
    agreed,
    /// The outputs agreed, but were all empty, NaN or saturated.
    showed_little,
    unclear,
    /// By the reference.
    rejected,
  };
  struct Proposal {
    size_t entry;
    Tensors inputs;
    bool is_resized;
    /// Whether it tries a kind of text on a node that only one side has.
    bool tries_text;
  };

  struct Options {
    DecisionFilter counts;
    uint64_t seed;
    /// How many attempts may go into taking several ways in one run, once each has been tried alone.
    int combinations;
    bool tries_overflow;
  };

  /// The models by side and entry point, and the specs by entry point. What they refer to must outlive this.
  Decisions(std::array<std::vector<CalledModel>, 2> models, std::vector<std::span<const InputSpec>> specs,
            Options options);

  /// Of an ordinary run, or of the one that was last proposed.
  void note(TapedRun run, Outcome outcome);
  /// Makes one attempt, which may find nothing. Without work to spare, the search tries little beyond what
  /// the verdict needs.
  std::optional<Proposal> propose(bool has_spare_work);
  bool is_over() const { return is_over_; }

  /// What proposing has cost so far.
  int64_t work() const { return work_; }
  DecisionTally tally() const;

 private:
  struct Aim {
    Site* site;
    size_t way;
  };
  using Aims = std::vector<Aim>;

  bool is_required(const Site& site, const SoughtWay& sought) const;
  int allowed_attempts(const Site& site, const SoughtWay& sought, bool has_spare_work) const;
  void rule_out(Site& site, SoughtWay& sought);
  void plan_round(bool has_spare_work);

  std::vector<Wish> wishes_for(const Aims& aims, const Base& base, int attempt);
  std::optional<Proposal> attempt(const Aims& aims);
  std::optional<Proposal> combine();
  bool is_new(const Base& base, const Tensors& inputs);
  Proposal proposal_from(const Base& base, Tensors inputs, bool tries_text);

  std::array<std::vector<CalledModel>, 2> models_;
  std::vector<std::span<const InputSpec>> specs_;
  Options options_;
  Random random_;
  Sites sites_;
  /// By side, made on demand.
  std::array<std::optional<Ranges>, 2> ranges_;
  Bases bases_;
  std::deque<Aims> round_;
  /// The one way at which the last proposal was steered, if so.
  std::optional<Aim> sole_aim_;
  std::unordered_set<uint64_t> proposed_;
  /// Of the run that is to be noted next.
  Bases::Origin origin_ = Bases::Origin::ordinary;
  int combined_ = 0;
  bool was_cut_short_ = false;
  bool is_over_ = false;
  int64_t work_ = 0;
};

}  // namespace graft
