#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "engine/graph/journal.h"
#include "engine/graph/model.h"

namespace graft {

/// Keeps the cost of each node of a model that is being rewritten, so that charging a rule for its changes
/// takes work only for the nodes that it touched. It infers shapes for itself: those that rules see must not
/// depend on it, nor take unknown dimensions for one.
class CostLedger {
 public:
  /// Both must outlive it.
  CostLedger(const Model& model, Journal& journal);
  ~CostLedger();

  /// Settles, and then measures the whole model afresh.
  Cost measure();
  /// Adds to the journal's tallies what the firings since the last call changed. Each node's change goes to
  /// the last rewriter that touched it.
  void settle();

 private:
  /// In doubles, since declared shapes can overflow any integer.
  struct Amount {
    double bytes = 0;
    double flops = 0;
  };
  struct Entry : Amount {
    bool calls = false;
  };
  /// Of the main graph or of one function.
  struct Account {
    std::vector<Entry> nodes;
    Amount sum;
    /// How many calls of it one run of the model holds.
    double runs = 0;
  };
  class Shapes;

  /// Gives the change for the whole model.
  Amount update(const std::string& function, const std::optional<std::vector<NodeId>>& nodes);
  /// Gives the change in flops.
  double count_runs();
  void charge(const Journal::Touch& touch, Amount change);

  const Model& model_;
  Journal& journal_;
  /// By function; the main graph has the empty name.
  std::map<std::string, Account> accounts_;
  std::unique_ptr<Shapes> shapes_;
  /// Whether `runs` may be out of date.
  bool calls_changed_ = false;
};

}  // namespace graft
