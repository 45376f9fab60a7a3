#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>

#include "engine/base/error.h"
#include "engine/interpreter/session.h"

namespace graft {

/// Why a tensor has no value.
struct RunProblem {
  /// True when the interpreter lacks something; false when TensorFlow would fail too.
  bool is_unsupported;
  std::string message;
};

/// State that kernels share through a handle.
struct Resource : TensorObject {
  /// What an op that takes a plain tensor gets from a reference to this.
  virtual Tensor read() { unsupported("this kind of handle has no value to read"); }
  virtual bool is_readable() const { return false; }

  /// Set once a write to it had to be skipped, after which its content is unknown.
  std::shared_ptr<const RunProblem> unknown_because;
};

/// The place in a random op's sequence of draws.
struct RandomStream {
  uint64_t key = 0;
  uint64_t sequence = 0;
  uint64_t position = 0;
};

/// What lasts from one node to the next, and from run to run.
class SessionState {
 public:
  SessionState(const Model& model, const SessionOptions& options);

  /// The variable or table that the node declares, which other nodes may declare too. Null until set.
  std::shared_ptr<Resource>& declared_by(const Node& node);
  /// What the checkpoint holds for it, or null.
  const SavedTensor* saved_variable(const Node& node) const;
  const SavedTable* saved_table(const Node& node) const;

  RandomStream& random_stream(const Node& node);
  /// A path to the named file. Unsupported unless it is an asset or lies in the model's directory.
  std::filesystem::path model_file(const std::string& name) const;

  /// Gives the ops without seeds of their own new values to draw.
  void next_run();

  /// While it lives, nodes run within the given call.
  class CallScope {
   public:
    CallScope(SessionState& state, const Node& call);
    ~CallScope() { state_.scope_.swap(outer_); }
    CallScope(const CallScope&) = delete;
    CallScope& operator=(const CallScope&) = delete;

   private:
    SessionState& state_;
    std::string outer_;
  };

 private:
  std::string resource_key(const Node& node) const;
  std::string name_to_draw_under(const std::string& name) const;

  const Model& model_;
  const SessionOptions& options_;
  /// The names of the calls around the running node, each followed by a slash.
  std::string scope_;
  uint64_t run_ = 0;
  std::map<std::string, std::shared_ptr<Resource>> resources_;
  std::map<std::string, const SavedTensor*> saved_variables_;
  std::map<std::string, const SavedTable*> saved_tables_;
  std::map<std::string, RandomStream> seeded_streams_;
  std::map<std::string, RandomStream> unseeded_streams_;
};

}  // namespace graft
