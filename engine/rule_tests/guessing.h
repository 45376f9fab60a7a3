#pragma once

#include <string>
#include <vector>

#include "engine/base/random.h"
#include "engine/graph/function.h"
#include "engine/rules/rule.h"

// Guesses at the operands and attributes of a node. They know no op, only the forms that operands often have
// beside each other; a shape function and a kernel then say which guesses are valid.

namespace graft {

constexpr int64_t most_built_elements = 1 << 14;

/// What guesses take from the rule.
struct RuleHints {
  explicit RuleHints(const Rule& rule);

  /// Those that it mentions. Its conditions are likely to turn on them.
  std::vector<double> numbers;
  std::vector<std::string> texts;
  /// Only then are extreme values fair: any regrouping of arithmetic overflows somewhere.
  bool is_exact;
};

/// What a guess may take after.
struct Surroundings {
  const RuleHints& hints;
  /// For a tensor that has nothing to take after.
  Dims usual_dims;
  /// The node's other operands, the main one first.
  Tensors operands{};
  /// Those of the nodes before it.
  Tensors earlier{};

  const Dims& main_dims() const { return operands.empty() ? usual_dims : operands[0].dims(); }
};

Dims guess_usual_dims(const RuleHints& hints, Random& random);
Dims guess_data_dims(const Surroundings& around, Random& random);
/// With `is_plain`, without special values.
Tensor guess_data(DType dtype, const Dims& dims, const Surroundings& around, bool is_plain, Random& random);
/// For integers that say where or how: axes, sizes, paddings, ids.
Dims guess_index_dims(const Surroundings& around, Random& random);
Tensor guess_indices(DType dtype, const Dims& dims, const Surroundings& around, Random& random);
/// Fails for the kinds that cannot be guessed, such as a function.
AttrValue guess_attr(const AttrDef& attr, const Surroundings& around, Random& random);

/// It changes each argument a little, in a way that other guesses do not.
Function guess_function(std::string name, const std::vector<DType>& types, Random& random);

/// Whether the attribute is a hint or a message, which no result depends on.
bool is_without_effect(const AttrDef& attr);

}  // namespace graft
