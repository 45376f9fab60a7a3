#pragma once

#include "engine/verify/inputs/inputs.h"
#include "engine/verify/steering/wishes.h"

// Finds inputs that send a decision a given way. A tape (tape.h) holds the steps of an ordinary run. What is
// wished of a decision's operand (ways.h, wishes.h) is carried back along it, one step at a time
// (inversion.h), until it is a change to the model's inputs. decisions.h keeps the score: which decisions
// only one side has, which ways were seen, which cannot be (ranges.h), and what to try next. Steering may
// miss, so a way counts only once a run has been seen to take it.

namespace graft {

/// The inputs of a run, and what they may be changed to.
struct SteeredInputs {
  std::span<const InputSpec> specs;
  const Tensors& inputs;
  /// Each attempt makes other choices.
  int attempt;
  Random& random;
  /// Grows by what steering costs.
  int64_t& work;
  /// Unless this holds, an input that would grow many times over is not made, and `is_too_long` is set.
  bool may_be_long;
  bool& is_too_long;
};

struct Steered {
  /// Changed so that the wishes may come true on another run; nothing if no wish reached them.
  std::optional<Tensors> inputs;
  /// A value or size that was wanted of the earliest tensor to which the wishes were carried.
  Number last_wanted = 0;
};

Steered steer(const Tape& tape, std::span<const Wish> wishes, const SteeredInputs& start);

/// The reference may have rejected a steered input only for the sake of the others: an index needs a longer
/// sequence, a lower bound a higher upper one. Each turn changes the others in one such way.
void accommodate(Tensors& steered, Number wanted, int turn, const SteeredInputs& start);
constexpr int accommodations = 5;

/// For a wish that could not be carried back: inputs that are larger or smaller in all their values or sizes,
/// or that hold the wanted value themselves.
Tensors guess(Number wanted, const SteeredInputs& start);

}  // namespace graft
