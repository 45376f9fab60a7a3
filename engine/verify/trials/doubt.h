#pragma once

#include "engine/verify/trials/tolerance.h"

namespace graft {

/// Two tensors that should agree, and what is still unexplained of how they differ. Runs of the reference in
/// which the expected tensor moved explain it, element by element.
class Doubt {
 public:
  /// What was changed in such a run.
  enum class Change {
    /// Only that nothing overflowed or underflowed.
    range,
    /// The rounding of the steps that the candidate lacks, which may take an operand off a pole.
    own_rounding,
    rounding,
  };

  /// A tensor is invalid if its side has no value. The tolerance must outlive this.
  Doubt(const Tensor& expected, const Tensor& actual, const Tolerance& tolerance);

  /// `coarsest_precision` is that of the least precise type that was nudged.
  void note_run(const Tensor& moved, Change change, double coarsest_precision);

  /// The same for a run of the candidate, in which the actual tensor moved.
  void note_candidate_run(const Tensor& moved);

  /// Whether the open elements are within the tolerance of an element of this size, or of a typical one.
  bool agrees_roughly(double usual_size) const;
  bool is_open() const { return differs_in_form_ || !open_.empty(); }
  size_t open_elements() const { return open_.size(); }
  /// Whether an element is open at which the reference has NaN or an infinity.
  bool expects_non_finite() const;
  /// Whether more runs might close it.
  bool is_within_reach() const { return is_within_reach_; }
  double precision() const;
  /// Of the open floats.
  std::optional<Difference> worst() const;
  /// Why what was explained does not count as agreement; empty if it does.
  std::string_view instability() const { return instability_; }
  double max_error() const { return max_error_; }

 private:
  void explain_non_finite(const Tensor& moved, Change change);
  void explain_finite(const Tensor& moved, double coarsest_precision);
  void explain_stragglers(const Tensor& moved, std::vector<double>& noises);

  Tensor expected_;
  Tensor actual_;
  const Tolerance& tolerance_;
  bool differs_in_form_ = false;
  std::vector<int64_t> open_;
  std::string_view instability_;
  double max_error_ = 0;
  int runs_ = 0;
  /// The furthest that any element has moved.
  double loudest_ = 0;
  bool is_within_reach_ = false;
};

}  // namespace graft
