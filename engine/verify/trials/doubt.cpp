#include "engine/verify/trials/doubt.h"

#include <algorithm>
#include <cmath>

#include "engine/verify/steering/elements.h"
#include "engine/verify/trials/noise.h"

namespace graft {
namespace {

constexpr std::string_view rounds_too_much = "rounding alone changed it by more than the tolerance";

double gap_at(const Tensor& a, const Tensor& b, int64_t index) {
  return static_cast<double>(std::abs(number_at(a, index) - number_at(b, index)));
}

}  // namespace

Doubt::Doubt(const Tensor& expected, const Tensor& actual, const Tolerance& tolerance)
    : expected_(as_real(expected)), actual_(as_real(actual)), tolerance_(tolerance) {
  if (!expected.valid() || !actual.valid()) {
    differs_in_form_ = expected.valid() != actual.valid();
    return;
  }
  Comparison comparison = compare_tensors(expected, actual, tolerance);
  differs_in_form_ = comparison.difference && !comparison.difference->element;
  max_error_ = comparison.max_error;
  open_ = std::move(comparison.beyond);
}

bool Doubt::expects_non_finite() const {
  return is_floating(expected_.dtype()) && std::ranges::any_of(open_, [&](int64_t index) {
           return !std::isfinite(number_at(expected_, index));
         });
}

double Doubt::precision() const {
  return precision_of(is_floating(expected_.dtype()) ? expected_.dtype() : DType::float32);
}

std::optional<Difference> Doubt::worst() const {
  if (open_.empty() || !is_floating(expected_.dtype())) return std::nullopt;
  const auto apart = [&](int64_t index) {
    return distance(number_at(expected_, index), number_at(actual_, index));
  };
  return difference_at(expected_, actual_, std::ranges::max(open_, {}, apart));
}

void Doubt::note_run(const Tensor& moved, Change change, double coarsest_precision) {
  const Tensor real = as_real(moved);
  if (real.valid() != expected_.valid() || real.dims() != expected_.dims()) {
    if (!differs_in_form_ || !tolerance_.rounds) return;
    differs_in_form_ = false;
    instability_ = rounds_too_much;
  } else if (!is_floating(expected_.dtype())) {
    const auto flipped = [&](int64_t index) {
      return !identical(real.part(index, {}), expected_.part(index, {}));
    };
    if (tolerance_.rounds && std::erase_if(open_, flipped) > 0) instability_ = rounds_too_much;
  } else if (change != Change::rounding) {
    explain_non_finite(real, change);
  } else if (!open_.empty()) {
    explain_finite(real, coarsest_precision);
  }
}

bool Doubt::agrees_roughly(double usual_size) const {
  if (differs_in_form_) return false;
  Tolerance rough = tolerance_.rough();
  rough.atol += relative_tolerance(rough, expected_.dtype()) * usual_size;
  const std::vector<int64_t> beyond = compare_tensors(expected_, actual_, rough).beyond;
  return std::ranges::none_of(open_,
                              [&](int64_t index) { return std::ranges::binary_search(beyond, index); });
}

void Doubt::note_candidate_run(const Tensor& moved) {
  const Tensor real = as_real(moved);
  if (!real.valid() || real.dims() != actual_.dims()) return;
  std::erase_if(open_, [&](int64_t index) {
    return gap_at(expected_, actual_, index) <= noise_margin * gap_at(actual_, real, index);
  });
}

void Doubt::explain_non_finite(const Tensor& moved, Change change) {
  std::erase_if(open_, [&](int64_t index) {
    const Number expected = number_at(expected_, index);
    if (std::isfinite(expected) || distance(expected, number_at(moved, index)) == 0) return false;
    if (change == Change::own_rounding) {
      instability_ = rounds_too_much;
    } else if (std::isnan(expected)) {
      instability_ = "the original overflowed or underflowed on the way to it";
    }
    return true;
  });
}

void Doubt::explain_finite(const Tensor& moved, double coarsest_precision) {
  // For an element that is not finite in the candidate.
  constexpr int most_blind_runs = 8;
  const double slight = std::max(5e-3, 16 * coarsest_precision);
  const double typical = typical_magnitude(expected_);
  double widest_gap = 0;
  std::vector<double> noises;
  std::erase_if(open_, [&](int64_t index) {
    const auto size = static_cast<double>(std::abs(number_at(expected_, index)));
    const double gap = gap_at(expected_, actual_, index);
    const double noise = gap_at(expected_, moved, index);
    if (!std::isfinite(size) || (std::isfinite(noise) && !(gap <= noise_margin * noise))) {
      if (std::isfinite(gap)) widest_gap = std::max(widest_gap, gap);
      return false;
    }
    if (!(gap <= slight * std::max(size, typical))) instability_ = rounds_too_much;
    if (std::isfinite(noise) && gap <= slight * typical) noises.push_back(noise);
    return true;
  });
  explain_stragglers(moved, noises);
  if (!open_.empty())
    loudest_ = std::max(loudest_, compare_tensors(expected_, moved, {.atol = HUGE_VAL}).max_error);
  is_within_reach_ = widest_gap > 0 ? widest_gap <= 64 * loudest_ : ++runs_ < most_blind_runs;
}

/// Among many elements, some always happen to be nudged too little. So that they need no runs of their own,
/// the typical noise of the others stands for theirs, unless theirs is too much less for that to be chance.
void Doubt::explain_stragglers(const Tensor& moved, std::vector<double>& noises) {
  constexpr size_t least_majority = 4;
  constexpr double least_share = 1.0 / 512;
  if (open_.empty() || noises.size() < least_majority * open_.size()) return;
  const auto middle = noises.begin() + std::ssize(noises) / 2;
  std::ranges::nth_element(noises, middle);
  std::erase_if(open_, [&](int64_t index) {
    return gap_at(expected_, actual_, index) <= noise_margin * *middle &&
           gap_at(expected_, moved, index) >= least_share * *middle;
  });
}

}  // namespace graft
