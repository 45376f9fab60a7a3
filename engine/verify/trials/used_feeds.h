#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "engine/freeze/freeze.h"

// The calls with which two whole models were compared, and all that another runtime needs to repeat them.
// Tensors and nodes have the names that they have in the models' files.

namespace graft {

struct UsedCall {
  /// An `extra` call was made only to be saved, and the verdict does not rest on it.
  enum class Kind { trial, steered, extra };
  /// `rounding` is a difference beyond the tolerance that rounding explains.
  enum class Outcome { agreed, rounding, unstable, inconclusive, differed, not_compared };

  Kind kind = Kind::trial;
  /// The place of its entry point.
  size_t entry = 0;
  /// One for each input, invalid if it was left at its default.
  std::vector<Tensor> inputs{};
  /// One for each output.
  std::vector<Outcome> outcomes{};
  /// Whether the models had the state that the call before left them in.
  bool continues = false;
  /// Whether generated values took the place of ops without a kernel.
  bool has_stand_ins = false;
  /// Neither steered nor oversized, so that the size of an error says something of the model in use.
  bool is_ordinary = false;
  /// For each output, how far rounding may move each element. Invalid where that is not known.
  std::vector<Tensor> rounding{};
  /// Whether the original was seen to draw random numbers.
  bool draws = false;
};

struct UsedFeeds {
  /// See `Tolerance`.
  struct Bounds {
    double units = 0;
    double short_units = 0;
    double of_peak = 0;
    double rtol = 0;
    double atol = 0;
  };

  /// `reference` is the name in the original. `result` is empty for an input that only the original takes.
  std::vector<EntryPoint> entry_points{};
  ReferenceSetup original{};
  std::vector<std::string> result_initializers{};
  /// In the order that they were made, without those that the original rejected.
  std::vector<UsedCall> calls{};
  /// Whether one call can bear on the next.
  bool has_state = false;
  /// Whether the original's outputs vary with an order of reads and writes that TensorFlow leaves open.
  bool has_race = false;
  Bounds tolerance{};
  /// Without what the user, or a rule with too wide a tolerance, said to overlook.
  Bounds standard_tolerance{};
  /// The rules under which the outputs are meant to differ.
  std::vector<std::string> changing_rules{};
};

/// Fails unless `directory` is new, empty, or holds only what `save_feeds` wrote.
void check_feeds_destination(const std::filesystem::path& directory);
/// Writes an .npz file for each call, and index.json. The directory appears whole or not at all.
void save_feeds(const UsedFeeds& feeds, const std::filesystem::path& directory);

}  // namespace graft
