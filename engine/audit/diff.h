#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/graph/model.h"

namespace graft {

struct DiffOptions {
  /// Attributes that do not count, such as "_output_shapes".
  std::vector<std::string> ignored_attrs{};
};

/// A node, or another named part of a model, that only one side has or that the two have differently.
struct DiffEntry {
  std::string name;
  /// A node is in rule notation. Empty on the side that lacks it.
  std::string before{};
  std::string after{};
  /// What differs, for a node that both have: "op", "inputs", "control inputs", "device", or an attribute.
  std::vector<std::string> aspects{};
};

struct DiffSection {
  enum class Kind {
    graph,
    function,
    /// Signatures, saved values, assets and the like.
    model,
  };

  Kind kind;
  std::string function{};
  std::vector<DiffEntry> entries{};
};

/// Only the sections that have entries, so it is empty when the models are the same.
using ModelDiff = std::vector<DiffSection>;

/// Pairs nodes and functions by name. The order of nodes and of control inputs does not count, nor whether a
/// default is spelled out, nor how a constant is stored.
ModelDiff diff_models(const Model& before, const Model& after, const DiffOptions& options = {});

std::string diff_text(const ModelDiff& diff);
std::string diff_json(const ModelDiff& diff);
/// The same, saying what the options left out of the comparison.
std::string diff_text(const ModelDiff& diff, const DiffOptions& options);
std::string diff_json(const ModelDiff& diff, const DiffOptions& options);

}  // namespace graft
