#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/freeze/steps/step.h"
#include "engine/freeze/value_targets.h"

// Every stated value is checked against the model as it was loaded, and only then is any put in.

namespace graft {

struct PlannedValue {
  /// `bind` or `weights`.
  StepKind kind;
  /// As the user gave it.
  std::string name;
  ValueTarget target;
  Tensor value;
  /// What was known of the target.
  Shape shape{};
};

/// "--bind 'x'", to lead an error.
std::string statement_of(StepKind kind, const std::string& name);

/// bind.cpp. A key gives a value for each signature's tensor.
std::vector<PlannedValue> plan_bindings(const Freezing& work, const ValueTargets& targets,
                                        const std::map<std::string, Signature>& loaded);
/// Takes the tensor out of the inputs of every entry and signature. Gives a key that it had there, if any.
std::string drop_bound_input(Freezing& work, const std::string& tensor);
/// Makes the tensor a constant, and gives that constant.
NodeId bind_tensor(Freezing& work, const PlannedValue& planned);

/// weights.cpp. A partitioned variable gives a value for each part.
std::vector<PlannedValue> plan_weights(const Freezing& work, const ValueTargets& targets);
void note_weights(Freezing& work, const ValueTargets& targets, const std::vector<PlannedValue>& weights);

}  // namespace graft
