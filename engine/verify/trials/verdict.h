#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace graft {

/// How two tensors that should agree do not.
struct Difference {
  /// An output's label, or an inner tensor's name.
  std::string output;
  /// The indices of the element that is furthest off. Absent when types or shapes differ, or a side fails.
  std::optional<std::vector<int64_t>> element{};
  /// The element in rule notation; without one, the type and shape, or why there is no value.
  std::string expected{};
  std::string actual{};
  /// Counted from 0.
  int trial = 0;
};

/// The first firing at fault.
struct Culprit {
  /// Among all the journal's firings.
  int64_t index = 0;
  std::string rule{};
  std::string source{};
  /// Empty for the main graph.
  std::string function{};
  std::vector<std::string> nodes{};
  /// In rule notation.
  std::string before{};
  std::string after{};
  /// At the tensor that the firing replaced; absent when only the model's outputs show the fault.
  std::optional<Difference> difference{};
  /// YAML for an item of the rule's `tests`; empty when the firing does not fail by itself.
  std::string reproducer{};
};

struct OutputCheck {
  std::string output;
  /// Empty for a bare graph.
  std::string signature{};
  bool checked = false;
  /// Why it was not checked.
  std::string reason{};
  /// The largest absolute difference.
  double max_error = 0;
  /// The largest difference over the original's largest magnitude, and the mean one over its mean magnitude.
  /// Absent unless trials compared floats other than 0.
  std::optional<double> relative_max_error{};
  std::optional<double> relative_mean_error{};
};

/// What a verdict rests on.
struct Basis {
  /// The nodes that compute the outputs of the second model, and those that the first has too.
  int64_t nodes = 0;
  int64_t same_nodes = 0;
  /// The sizes on which the outputs agreed, as in "x[1-4, 3]".
  std::vector<std::string> inputs{};
  /// In words.
  std::string tolerance{};
  /// The runs, beyond the trials, whose inputs were steered at a decision.
  int64_t steered_runs = 0;
  /// Of the decisions that only one side has: those that went every way, those that went every way that they
  /// can, and the others.
  int64_t decisions_seen = 0;
  int64_t decisions_limited = 0;
  std::vector<std::string> decisions_unseen{};
  /// The nodes without a kernel, in whose place both sides got the same generated values.
  std::vector<std::string> stand_ins{};
  /// The custom ops that were taken to do what a pack's `definitions` say.
  std::vector<std::string> definitions{};
};

struct Verdict {
  enum class Status { equivalent, different, partial, unverified, off };

  Status status = Status::off;
  /// For `partial` and `unverified`: what was not checked and why, a sentence each.
  std::vector<std::string> reasons{};
  uint64_t seed = 0;
  int trials = 0;
  /// The largest absolute difference in any output on inputs of ordinary size, and that output.
  double max_error = 0;
  std::string max_error_output{};
  std::vector<OutputCheck> outputs{};
  /// At an output. A verdict may be `different` without one, when the outputs hide a firing's fault.
  std::optional<Difference> difference{};
  /// Between two unrelated models: the first inner tensor, under a name that both have, at which they part.
  std::optional<Difference> first_divergence{};
  std::optional<Culprit> culprit{};
  /// Firings of rules that were checked by themselves, and the others by reason.
  int64_t firings_checked = 0;
  std::map<std::string, int64_t> firings_unchecked{};
  Basis basis{};
};

std::string_view to_string(Verdict::Status status);
/// "y[0, 3]: expected 1.5, got 1.25".
std::string to_string(const Difference& difference);
/// The firing before and after, the values at which the two part, and the reproducer.
std::string render_firing(const Culprit& culprit);
/// A few lines for a terminal, each ending in a newline. The first starts with the status.
std::string render(const Verdict& verdict);

}  // namespace graft
