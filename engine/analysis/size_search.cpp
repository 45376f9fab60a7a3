#include "engine/analysis/size_search.h"

#include <algorithm>
#include <bit>
#include <map>

#include "engine/base/vectors.h"

namespace graft {
namespace {

/// Whether nothing suggests that a size between the two would fare otherwise: they stop at one step, and no
/// number there has overtaken another.
bool are_rejected_alike(const ShapeRejection& a, const ShapeRejection& b) {
  if (a.step != b.step || a.numbers.size() != b.numbers.size()) return false;
  for (size_t i = 0; i < a.numbers.size(); ++i) {
    for (size_t j = 0; j < i; ++j) {
      const auto before = a.numbers[i] <=> a.numbers[j];
      const auto after = b.numbers[i] <=> b.numbers[j];
      if ((before < 0 && after > 0) || (before > 0 && after < 0)) return false;
    }
  }
  return true;
}

/// The number between the two that can be halved most often, since strides ask for such sizes.
int64_t roundest_between(int64_t low, int64_t high) {
  const auto unit = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(low ^ (high - 1))));
  return (high - 1) / unit * unit;
}

class SizeSearch {
 public:
  SizeSearch(int64_t wished, int64_t largest, const SizeTrial& trial)
      : wished_(wished), largest_(largest), trial_(trial) {}

  FoundSize run(int scanned) && {
    if (accepts(wished_)) return found_;
    if (!accepts_any(guesses()) && !halve_gaps()) {
      const int64_t furthest = found_.furthest;
      if (!accepts_any(around(wished_, scanned / 2))) accepts_any(around(furthest, scanned / 4));
    }
    if (found_.size) approach_wish();
    return found_;
  }

 private:
  bool accepts(int64_t size) {
    if (size < 1 || size > largest_ || tried_.contains(size)) return false;
    const std::optional<ShapeRejection>& rejection = tried_[size] = trial_(size);
    if (!rejection) {
      found_.size = size;
    } else if (found_.furthest == 0 || rejection->step > found_.rejection.step) {
      found_.furthest = size;
      found_.rejection = *rejection;
    }
    return !rejection;
  }

  bool accepts_any(const std::vector<int64_t>& sizes) {
    return std::ranges::any_of(sizes, [&](int64_t size) { return accepts(size); });
  }

  static std::vector<int64_t> around(int64_t size, int64_t reach) {
    std::vector<int64_t> sizes;
    for (int64_t step = 1; step <= reach; ++step) sizes.insert(sizes.end(), {size + step, size - step});
    return sizes;
  }

  std::vector<int64_t> guesses() const {
    std::vector<int64_t> units = found_.rejection.numbers;
    for (int64_t power = 2; power <= largest_; power *= 2) units.push_back(power);
    std::vector<int64_t> sizes = around(wished_, 2);
    for (const int64_t unit : units) {
      if (unit > 1 && unit <= largest_)
        sizes.insert(sizes.end(), {unit, wished_ / unit * unit, (wished_ / unit + 1) * unit});
    }
    std::erase_if(sizes, [](int64_t size) { return size <= 1; });
    sort_and_deduplicate(sizes);
    std::ranges::stable_sort(sizes, {}, [&](int64_t size) { return size_distance(size, wished_); });
    // 1 fits wherever tensors broadcast, but leaves their other sizes untried.
    sizes.push_back(1);
    return sizes;
  }

  /// First the gaps next to the sizes that got furthest, and of those the nearest.
  bool halve_gaps() {
    constexpr int most_halvings = 120;
    for (int i = 0; i < most_halvings; ++i) {
      std::optional<std::tuple<size_t, double, int64_t>> best;
      for (auto low = tried_.begin(), high = std::next(low); high != tried_.end(); low = high++) {
        if (high->first - low->first < 2 || are_rejected_alike(*low->second, *high->second)) continue;
        const int64_t middle = roundest_between(low->first, high->first);
        const std::tuple gap{std::max(low->second->step, high->second->step), -size_distance(middle, wished_),
                             middle};
        if (!best || gap > *best) best = gap;
      }
      if (!best) return false;
      if (accepts(std::get<2>(*best))) return true;
    }
    return false;
  }

  /// Halves the gap between what was found and its neighbour on the side of the wish.
  void approach_wish() {
    while (*found_.size > 1) {
      const auto at = tried_.find(*found_.size);
      const int64_t other = (at->first > wished_ ? std::prev(at) : std::next(at))->first;
      const auto [low, high] = std::minmax(at->first, other);
      if (high - low < 2) return;
      accepts(roundest_between(low, high));
    }
  }

  int64_t wished_;
  int64_t largest_;
  const SizeTrial& trial_;
  std::map<int64_t, std::optional<ShapeRejection>> tried_;
  FoundSize found_;
};

}  // namespace

double size_distance(int64_t size, int64_t wished) {
  const auto [low, high] = std::minmax({std::max<int64_t>(size, 1), std::max<int64_t>(wished, 1)});
  return static_cast<double>(high) / static_cast<double>(low) - 1;
}

FoundSize search_size(int64_t wished, int64_t largest, int scanned, const SizeTrial& trial) {
  wished = std::max<int64_t>(wished, 1);
  return SizeSearch(wished, std::max(wished, largest), trial).run(scanned);
}

}  // namespace graft
