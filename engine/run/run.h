#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "engine/base/error.h"
#include "engine/interpreter/session.h"
#include "engine/io/numpy.h"

// `graft run` and `graft ops`: the interpreter under the names that users know (names.h), with feeds as they
// type them (io/feeds.h), and its results as text or JSON. A result that could not be computed is reported
// with its cause, and the others are still given.

namespace graft {

/// Tensors go by their key in the signature, by their name, or by the name that inlining would give them.
struct RunRequest {
  /// By default `serving_default`, or the only one.
  std::string signature{};
  /// Numbers are converted to the type that the input takes.
  NamedTensors feeds{};
  /// "name=LITERAL" or "name=FILE.npy". These override `feeds`.
  std::vector<std::string> written_feeds{};
  /// By default the signature's outputs, else the graph's sinks.
  std::vector<std::string> fetches{};
  /// Nodes to run first, after the model's own initializers.
  std::vector<std::string> initializers{};
  uint64_t seed = 0;
  RunLimits limits{};
  /// Compares every tensor that is computed with what shape inference says of it.
  bool check_shapes = false;
};

struct RunReport {
  struct Output {
    /// As it was asked for.
    std::string name;
    Fetched fetched;
  };
  struct ShapeCheck {
    int64_t tensors = 0;
    /// Those of which inference knew the rank, and all dimensions.
    int64_t ranked = 0;
    int64_t fully_known = 0;
    std::vector<std::string> contradictions{};
  };

  std::vector<Output> outputs{};
  /// The Placeholders that the outputs depend on and that got no value, each as "'x' (float32[?, 3])".
  std::vector<std::string> missing_feeds{};
  std::optional<ShapeCheck> shape_check{};

  /// Fails, with each different problem once, unless every output was computed.
  void require_complete() const;
};

/// The files that `written_feeds` name.
std::vector<std::filesystem::path> feed_files(const RunRequest& request);

RunReport run_model(Model model, const RunRequest& request);

/// Writes the outputs that were computed, and warns if the path is named like a file of another format.
std::optional<Diagnostic> save_outputs(const RunReport& report, const std::filesystem::path& path);
/// A sentence for each output that is missing, and for each contradiction.
std::vector<std::string> run_problems(const RunReport& report);
/// A line for each computed output. A long tensor is cut short in the text, and whole in JSON.
std::string run_text(const RunReport& report, bool with_values);
std::string run_json(const RunReport& report, bool with_values);

}  // namespace graft
