#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/verify/inputs/sampling.h"

// Inputs for trials. domain.h finds what a tensor's consumers ask of it, such as an index below a table's
// size or a key of a vocabulary (table_keys.h); this file and sizes.h choose shapes, and sampling.h draws
// values. The same seed gives the same inputs on every machine.

namespace graft {

/// One tensor to be generated.
struct InputSpec {
  std::string label;
  DType dtype;
  Shape shape;
  Domain domain{};
  /// It has a default, so some trials leave it unfed.
  bool optional = false;
  /// The value for every trial, or those of its elements that are fixed.
  Tensor value{};
  std::vector<std::optional<int64_t>> elements{};
  /// Unless 0, some trials give this size to its open dimensions but the first. See sizes.h.
  int64_t roomy_size = 0;
};

/// Of a tensor of the finder's model.
InputSpec describe_input(const Model& model, DomainFinder& finder, Port port, std::string label);

/// How one trial's inputs are made.
struct Recipe {
  Style style = Style::mixed;
  /// Picks the sizes of unknown dimensions. The first round has the smallest batch.
  int round = 0;
  /// Picks how unknown ranks and dimensions relate, below `layout_count`. The first varies the most.
  int layout = 0;
  /// Sizes that suit the networks for images give way to small ones.
  bool stays_small = false;
};

/// How many layouts are worth trying.
int layout_count(std::span<const InputSpec> inputs);
/// Why they cannot be generated; empty when they can.
std::string obstacle_to_drawing(std::span<const InputSpec> inputs);
/// Unsupported if it would be too large.
Tensor draw_input(const InputSpec& input, const Dims& dims, Style style, Random& random);
/// One for each input; invalid where it is left unfed.
Tensors draw_inputs(std::span<const InputSpec> inputs, const Recipe& recipe, Random& random);

}  // namespace graft
