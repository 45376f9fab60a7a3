#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/interpreter/session.h"
#include "engine/verify/steering/tape.h"
#include "engine/verify/trials/effort.h"

namespace graft {

/// The nodes that ran, by function and id. The main graph's name is empty.
class Coverage {
 public:
  void note(const std::string& function, NodeId id, std::span<const Tensor> outputs);
  bool entered(const std::string& function) const { return marks_.contains(function); }
  bool ran(const std::string& function, NodeId id) const { return has_mark(function, id, 0); }
  /// Whether the tensor ever had a value, as one side of a Switch may not. No for a port that is not marked.
  bool gave(const std::string& function, Port port) const {
    return port.index < marked_ports && has_mark(function, port.node, port.index + 1);
  }

 private:
  static constexpr int marked_ports = 7;

  bool has_mark(const std::string& function, NodeId id, int bit) const;

  /// By function and node: a bit for the node, then one for each of its first ports.
  std::map<std::string, std::vector<uint8_t>> marks_;
};

/// Runs one side of a comparison, and counts its work.
class Runner {
 public:
  struct Options {
    uint64_t seed = 0;
    std::map<std::string, std::string> random_names{};
    /// See SessionOptions.
    uint64_t order_seed = 0;
    /// If there is one, a run ends as unsupported once it is spent.
    Effort* effort = nullptr;
  };
  /// Stands in for `evaluate` on nodes without effects.
  using Evaluate = decltype(SessionOptions::evaluate_pure);
  /// Who takes part in one run. Each may be absent.
  struct Watch {
    Evaluate evaluate{};
    Coverage* coverage = nullptr;
    Tape* tape = nullptr;
  };

  Runner(const Model& model, Options options);
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;

  std::vector<Fetched> run(const Feeds& feeds, const std::vector<std::string>& fetches, Watch watch);
  /// Of all runs.
  int64_t work() const { return work_; }

 private:
  SessionOptions session_options();
  void spend(int64_t work);

  Options options_;
  Watch watch_;
  Session session_;
  int64_t work_ = 0;
};

/// Whether a call that fetches these nodes may write a variable or a table.
bool writes_state(const Model& model, std::span<const NodeId> outputs);
/// Whether any node that such a call may run passes the test.
bool runs_any(const Model& model, std::span<const NodeId> outputs,
              const std::function<bool(const Node&)>& test);

/// Bounds under which generated inputs run, so that one that never ends a loop costs little.
RunLimits trial_limits();

}  // namespace graft
