#include "engine/verify/steering/solving.h"

#include <algorithm>
#include <cmath>

namespace graft {
namespace {

/// Numbers of every magnitude that the type has, in ascending order.
std::vector<Number> ladder_for(DType dtype) {
  const Range range = dtype == DType::float16 ? Range{-65504, 65504} : range_of_type(dtype);
  std::vector<Number> rungs{0};
  for (int exponent = is_floating(dtype) ? -16 : 0; exponent < 63; exponent += 2) {
    for (const Number rung : {std::ldexp(1.0L, exponent), -std::ldexp(1.0L, exponent)}) {
      if (range.contains(rung)) rungs.push_back(rung);
    }
  }
  std::ranges::sort(rungs);
  return rungs;
}

class Solver {
 public:
  Solver(const Curve& curve, DType dtype, const std::vector<Unknown>& unknowns)
      : curve_(curve), dtype_(dtype), unknowns_(unknowns) {
    for (const Unknown& unknown : unknowns) best_.push_back({unknown.present, HUGE_VAL});
  }

  std::vector<Solution> run() && {
    Guesses guesses;
    for (size_t i = 0; i < unknowns_.size(); ++i) {
      for (const Element& hint : unknowns_[i].hints) guesses.emplace_back(i, hint);
      guesses.emplace_back(i, unknowns_[i].present);
    }
    try_all(guesses);
    if (dtype_ != DType::string) bisect(climb_ladder());
    if (is_floating(dtype_)) try_all(for_unsolved({NAN, infinite, -infinite}), true);
    return std::move(best_);
  }

 private:
  /// Two xs whose values lie on either side of the target.
  struct Bracket {
    size_t unknown;
    Number short_x;
    Number long_x;
  };

  bool is_solved(size_t i) const {
    const Number* target = std::get_if<Number>(&unknowns_[i].target);
    const bool has_fraction = target != nullptr && *target != std::round(*target);
    return best_[i].miss <= (has_fraction ? 1e-6 * std::min<Number>(std::abs(*target), 1) : 0);
  }

  Guesses for_unsolved(const std::vector<Number>& xs) const {
    Guesses guesses;
    guesses.reserve(unknowns_.size() * xs.size());
    for (size_t i = 0; i < unknowns_.size(); ++i) {
      for (size_t k = 0; k < xs.size() && !is_solved(i); ++k) guesses.emplace_back(i, xs[k]);
    }
    return guesses;
  }

  std::vector<Element> try_all(const Guesses& guesses, bool only_hits = false) {
    if (guesses.empty()) return {};
    std::vector<Element> values = curve_(guesses);
    for (size_t k = 0; k < guesses.size(); ++k) {
      const auto& [i, x] = guesses[k];
      const double miss = distance(values[k], unknowns_[i].target);
      const auto move_to = [&](const Element& place) { return distance(place, unknowns_[i].present); };
      const bool is_nearer =
          miss == best_[i].miss && dtype_ != DType::string && move_to(x) < move_to(best_[i].x);
      if ((miss < best_[i].miss || is_nearer) && (miss == 0 || !only_hits)) best_[i] = {x, miss};
    }
    return values;
  }

  Number excess(size_t i, const Element& value) const {
    return as_number(value) - as_number(unknowns_[i].target);
  }

  std::vector<Bracket> climb_ladder() {
    const Guesses guesses = for_unsolved(ladder_for(dtype_));
    const std::vector<Element> values = try_all(guesses);
    std::vector<Bracket> brackets;
    for (size_t k = 1; k < guesses.size(); ++k) {
      const size_t i = guesses[k].first;
      if (guesses[k - 1].first != i || is_solved(i) || !(excess(i, values[k - 1]) * excess(i, values[k]) < 0))
        continue;
      Bracket found{i, as_number(guesses[k - 1].second), as_number(guesses[k].second)};
      if (excess(i, values[k]) < 0) std::swap(found.short_x, found.long_x);
      const auto move_to = [&](const Bracket& each) { return distance(each.short_x, unknowns_[i].present); };
      if (brackets.empty() || brackets.back().unknown != i) {
        brackets.push_back(found);
      } else if (move_to(found) < move_to(brackets.back())) {
        brackets.back() = found;
      }
    }
    return brackets;
  }

  void bisect(std::vector<Bracket> brackets) {
    const int halvings = is_floating(dtype_) ? 26 : 64;
    for (int halving = 0; halving < halvings && !brackets.empty(); ++halving) {
      Guesses guesses;
      for (const Bracket& each : brackets)
        guesses.emplace_back(each.unknown, (each.short_x + each.long_x) / 2);
      const std::vector<Element> values = try_all(guesses);
      for (size_t k = 0; k < brackets.size(); ++k) {
        Bracket& each = brackets[k];
        (excess(each.unknown, values[k]) < 0 ? each.short_x : each.long_x) = as_number(guesses[k].second);
      }
      std::erase_if(brackets, [&](const Bracket& each) {
        return best_[each.unknown].miss == 0 ||
               (!is_floating(dtype_) && std::abs(each.long_x - each.short_x) < 1);
      });
    }
  }

  const Curve& curve_;
  DType dtype_;
  const std::vector<Unknown>& unknowns_;
  std::vector<Solution> best_;
};

}  // namespace

std::vector<Solution> solve(const Curve& curve, DType dtype, const std::vector<Unknown>& unknowns) {
  return Solver(curve, dtype, unknowns).run();
}

}  // namespace graft
