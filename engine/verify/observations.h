#pragma once

#include <map>
#include <mutex>
#include <string>

#include "engine/verify/trials/trials.h"

namespace graft {

/// What a real run showed of inner tensors, for firings whose inputs inference knows too little about.
/// Nothing is run until the first question.
class Observations {
 public:
  struct Seen {
    DType dtype;
    Dims dims;
    /// Only of a few integers.
    Tensor value;
  };

  /// `before` and `after` are the model before and after the journal's rules. All must outlive this.
  Observations(const Model& before, const Model& after, const Journal& journal,
               std::span<const EntryPoint> entry_points, std::span<const InputPlan> plans)
      : before_(before), after_(after), journal_(journal), entry_points_(entry_points), plans_(plans) {}

  /// Null if the tensor was never computed. Any thread may ask, and the answer does not depend on earlier
  /// questions.
  const Seen* find(const std::string& function, Port port);

 private:
  void observe_entry(size_t entry);
  /// False if the run failed. What earlier runs saw stays.
  bool observe(const Model& model, size_t entry, const Tensors& inputs);
  void follow_replacements();

  const Model& before_;
  const Model& after_;
  const Journal& journal_;
  std::span<const EntryPoint> entry_points_;
  std::span<const InputPlan> plans_;
  std::mutex mutex_;
  bool has_run_ = false;
  /// Those that the model took before the rules, and that have not been made after them.
  std::vector<ModelCall> calls_for_result_;
  std::map<std::string, std::unordered_map<Port, Seen>> seen_;
};

}  // namespace graft
