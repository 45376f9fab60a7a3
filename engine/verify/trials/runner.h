#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/base/random.h"
#include "engine/interpreter/session.h"
#include "engine/verify/trials/result_cache.h"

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

/// Runs one side of a comparison, and watches its arithmetic.
class Runner {
 public:
  struct Options {
    uint64_t seed = 0;
    std::map<std::string, std::string> random_names{};
    /// Filled by the side that `leads`, and read by the other.
    ResultCache* cache = nullptr;
    bool leads = false;
    Coverage* coverage = nullptr;
    /// Seeds a nudge to every rounded result, as large as another implementation's rounding might be.
    std::optional<uint64_t> jitter{};
    /// Makes the nudges this large, relatively.
    double jitter_reach = 0;
    /// See SessionOptions.
    uint64_t order_seed = 0;
  };

  Runner(const Model& model, Options options);
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;

  std::vector<Fetched> run(const Feeds& feeds, const std::vector<std::string>& fetches);

  /// If a result of the last run came from an op that saturates, what went into it; else invalid.
  Tensor before_saturation(const Tensor& result) const;
  /// Of all runs, in units of about one elementwise operation. Unlike time, it is the same on every machine.
  int64_t work() const { return work_; }
  /// The least precise type in which anything was rounded.
  DType coarsest() const { return coarsest_; }
  /// Only with jitter: whether the last run overflowed, or lost digits to underflow.
  bool left_range() const { return left_range_; }

 private:
  SessionOptions session_options();
  Tensors evaluate_watched(const Node& node, std::span<const Tensor> inputs);

  Options options_;
  Random random_;
  Session session_;
  std::vector<std::pair<Tensor, Tensor>> saturations_;
  int64_t work_ = 0;
  DType coarsest_ = DType::invalid;
  bool left_range_ = false;
};

/// Bounds under which generated inputs run, so that one that never ends a loop costs little.
RunLimits trial_limits();

}  // namespace graft
