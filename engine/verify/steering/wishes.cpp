#include "engine/verify/steering/wishes.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/verify/inputs/examples.h"
#include "engine/verify/steering/constants.h"
#include "engine/verify/steering/texts.h"

namespace graft {
namespace {

const Tensor& tested_tensor(const Way& way, const TapedStep& step) {
  return way.slot == Way::result ? step.outputs[0] : step.inputs[way.slot];
}

int64_t index_at(const Way& way, const TapedStep& step, int64_t place) {
  const Tensor& tested = tested_tensor(way, step);
  if (way.against) return broadcast_index(tested, step.outputs[0], place);
  return way.kind == Way::Kind::number && way.place ? place * tested.dim(-1) + *way.place : place;
}

Number offset_at(const Way& way, const TapedStep& step, int64_t place) {
  if (!way.against) return 0;
  const Tensor& other = step.inputs[*way.against];
  return number_at(other, broadcast_index(other, step.outputs[0], place));
}

bool changes_text(const TapedStep& step) {
  const Tensor& texts = step.inputs[0];
  return std::ranges::none_of(step.outputs, [&](const Tensor& output) {
    return output.size() == texts.size() && identical(output.reshaped(texts.dims()), texts);
  });
}

bool passes_at(const Way& way, const TapedStep& step, int64_t place) {
  const Tensor& tested = tested_tensor(way, step);
  switch (way.kind) {
    case Way::Kind::number: {
      const Number number = number_at(tested, index_at(way, step, place)) - offset_at(way, step, place);
      return std::isnan(way.range.low) ? std::isnan(number) : way.range.contains(number) != way.is_negated;
    }
    case Way::Kind::text: return (tested.values<std::string>()[place] == way.text) != way.is_negated;
    case Way::Kind::size: return way.range.contains(static_cast<Number>(tested.dim(*way.place)));
    case Way::Kind::edit: return place == 0 && changes_text(step);
    case Way::Kind::absence: return !has_feature(tested.values<std::string>()[place], way.text);
    case Way::Kind::entry: return uses_entry(way, step);
    case Way::Kind::variant: break;
  }
  return false;
}

/// Well past the bound, so that the effect shows; then just past it; then far.
Number step_past(Number bound, bool is_whole, int attempt, Random& random) {
  constexpr std::array reaches{0.6L, 0.002L, 20.0L};
  const Number reach = reaches[attempt % reaches.size()];
  const Number scale = std::abs(bound) + (reach < 0.1 && bound != 0 ? 0 : 1);
  if (!is_whole) {
    // The float may have been made from a count or from digits.
    const Number step = reach * scale * (1 + random.unit());
    return step > 4 && attempt % 2 == 0 ? std::round(step) : step;
  }
  // Large numbers that lie close together show most plainly what a narrow type loses.
  const int64_t spread = std::abs(bound) > 1000 ? 60 : 2;
  return std::floor(reach * scale) + static_cast<Number>(1 + (reach < 0.1 ? 0 : random.below(spread)));
}

Number number_within(const Way& way, Number offset, bool is_whole, int attempt, Random& random) {
  const Number low = way.range.low + offset;
  const Number high = way.range.high + offset;
  if (way.is_negated) return low + step_past(low, is_whole, 0, random);
  if (std::isnan(low) || low == high) return low;
  if (std::isinf(high)) return low + step_past(low, is_whole, attempt, random);
  if (std::isinf(low)) return high - step_past(high, is_whole, attempt, random);
  // The middle, the edge, and then anywhere, since what lies behind may show only some values.
  const Number inside = low + (high - low) * (attempt == 0 ? 0.5 : attempt % 4 == 1 ? 0 : random.unit());
  return is_whole ? std::clamp(std::round(inside), std::ceil(low), std::max(std::ceil(low), std::floor(high)))
                  : inside;
}

}  // namespace

int64_t place_count(const Way& way, const TapedStep& step) {
  const Tensor& tested = tested_tensor(way, step);
  if (way.kind == Way::Kind::entry) return *way.place < tested.size() ? 1 : 0;
  if (way.kind == Way::Kind::size) return *way.place < tested.rank() ? 1 : 0;
  if (way.against)
    return tested.size() > 0 && step.inputs[*way.against].size() > 0 ? step.outputs[0].size() : 0;
  if (way.kind != Way::Kind::number || !way.place) return tested.size();
  return tested.rank() > 0 && *way.place < tested.dim(-1) ? tested.size() / tested.dim(-1) : 0;
}

bool goes(const Way& way, const TapedStep& step, bool matters) {
  constexpr int64_t few_places = 2048;
  const int64_t places = way.kind == Way::Kind::variant ? 0 : place_count(way, step);
  for (int64_t place = 0; place < places; place += matters ? 1 : (places / few_places) | 1) {
    if (passes_at(way, step, place)) return true;
  }
  return false;
}

void wish_for(const Way& way, const TapedStep& step, int64_t place, int attempt, Random& random, Wish& wish) {
  const Tensor& tested = tested_tensor(way, step);
  if (way.kind == Way::Kind::size) {
    const Number size = std::isinf(way.range.high) ? way.range.low * (attempt % 2 + 1) + 1 : way.range.high;
    wish.size = {static_cast<int>(*way.place), static_cast<int64_t>(size)};
    return;
  }
  if (way.kind == Way::Kind::entry) {
    std::tie(wish.slot, wish.edits) = edits_to_use(way, step, attempt);
    return;
  }
  const int64_t index = index_at(way, step, place);
  const auto earlier = wish.edits.find(index);
  const Element present = earlier != wish.edits.end() ? earlier->second : element_at(tested, index);
  Element& wanted = wish.edits[index];
  if (way.kind == Way::Kind::number) {
    wanted = number_within(way, offset_at(way, step, place), !is_floating(tested.dtype()), attempt, random);
  } else if (way.kind == Way::Kind::text) {
    wanted = way.is_negated ? way.text + "x" : way.text;
  } else if (way.kind == Way::Kind::absence) {
    wanted = without_feature(as_text(present), way.text);
  } else {
    const std::vector<std::string> variants = variants_of_text(as_text(present), step);
    wanted = variants[way.place.value_or(random.below(std::ssize(variants))) % variants.size()];
  }
}

}  // namespace graft
