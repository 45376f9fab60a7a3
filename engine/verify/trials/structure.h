#pragma once

#include "engine/verify/trials/model_numbers.h"
#include "engine/verify/trials/side_by_side.h"

namespace graft {

/// How much of two models is the same computation.
struct Sameness {
  /// By entry point and output. Such an output needs no trial.
  std::vector<std::vector<bool>> outputs{};
  /// The candidate's nodes that the outputs need, and those that the reference has too.
  int64_t nodes = 0;
  int64_t same_nodes = 0;
  /// Whether all outputs are the same, and the candidate has no other node that could fail.
  bool is_complete = true;
};

/// Where the order of writes or of random draws may matter, no output counts as the same.
Sameness compare_structure(const ModelPair& pair);

/// Of one side, with its inputs and random ops under the reference's names.
ModelNumbers numbers_of(const ModelPair& pair, std::string Counterpart::* side);

}  // namespace graft
