#include "engine/verify/steering/constants.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "engine/base/error.h"
#include "engine/base/vectors.h"
#include "engine/interpreter/kernel.h"
#include "engine/interpreter/work.h"
#include "engine/ops/traits.h"
#include "engine/verify/inputs/domain.h"
#include "engine/verify/inputs/sampling.h"

namespace graft {
namespace {

bool is_constant_operand(const TapedStep& step, size_t slot) {
  const Tensor& input = step.inputs[slot];
  return !step.varies(slot) && input.size() > 0 && can_draw(input.dtype()) &&
         !gives_structure(*step.node, slot);
}

bool is_threshold(const TapedStep& step, size_t slot) {
  return step.node->op->has(Trait::compares) && step.outputs[0].dtype() == DType::boolean &&
         holds_numbers(step.inputs[slot].dtype());
}

Dims coordinates_of(const Tensor& tensor, int64_t index) {
  Dims coordinates(tensor.rank());
  for (int axis = tensor.rank() - 1; axis >= 0; index /= tensor.dim(axis--))
    coordinates[axis] = index % tensor.dim(axis);
  return coordinates;
}

/// Those that differ the most first. None if most do, since then any run uses some.
std::vector<int64_t> differing_entries(const Tensor& ours, const Tensor& theirs) {
  std::vector<int64_t> indices;
  const size_t width = element_size(ours.dtype());
  const auto most = static_cast<size_t>(ours.size() + 1) / 2;
  // Weights that were folded differ throughout, and are many.
  constexpr int64_t telling_start = 4096;
  for (int64_t i = 0; i < ours.size(); ++i) {
    const bool is_same =
        width > 0 ? ours.bytes().substr(i * width, width) == theirs.bytes().substr(i * width, width)
                  : element_at(ours, i) == element_at(theirs, i);
    if (!is_same) indices.push_back(i);
    if (indices.size() > most ||
        (i == telling_start && std::ssize(indices) > i - i / 8 && ours.size() > 4 * i))
      return {};
  }
  const auto apart = [&](int64_t i) { return distance(element_at(ours, i), element_at(theirs, i)); };
  std::erase_if(indices, [&](int64_t i) { return apart(i) == 0; });
  const auto end = indices.begin() + std::min<ptrdiff_t>(std::ssize(indices), 64);
  std::ranges::partial_sort(indices, end, std::greater(), apart);
  indices.erase(end, indices.end());
  return indices;
}

Way way_to_entry(size_t slot, const Tensor& ours, const Tensor& theirs, int64_t index) {
  return {.kind = Way::Kind::entry,
          .group = "seen to use the other side's constant at",
          .detail = fmt::format("[{}]", fmt::join(coordinates_of(ours, index), ", ")),
          .slot = static_cast<int>(slot),
          .place = index,
          .other_constant = theirs,
          // A scalar is used by every run, though it may make a difference in none.
          .is_required = ours.size() > 1};
}

/// A comparison with a list of constants: each that the other side's list lacks must be met.
std::vector<Way> ways_to_listed_values(size_t slot, const Tensor& ours, const Tensor& theirs) {
  std::set<Element> values;
  for (int64_t i = 0; i < ours.size(); ++i) {
    if (const Element value = element_at(ours, i);
        !std::isnan(as_number(value)) || ours.dtype() == DType::string)
      values.insert(value);
  }
  for (int64_t i = 0; i < theirs.size(); ++i)
    std::erase_if(values, [value = element_at(theirs, i)](const Element& each) { return each == value; });
  if (values.size() > 64) return {};
  return mapped(values, [&](const Element& value) { return way_at(static_cast<int>(1 - slot), value); });
}

std::vector<Way> ways_against(const TapedStep& step, const TapedStep& other) {
  // Each way costs a run of the node, until it is seen.
  const size_t most = work_of(*step.node, step.inputs, step.outputs) > 1'000'000 ? 4 : 16;
  std::vector<Way> ways;
  for (size_t slot = 0; slot < step.inputs.size(); ++slot) {
    const Tensor& ours = step.inputs[slot];
    const Tensor& theirs = other.inputs[slot];
    if (!is_constant_operand(step, slot) || ours.dtype() != theirs.dtype() || ours.rank() != theirs.rank())
      continue;
    if (ours.dims() == theirs.dims()) {
      const std::vector<int64_t> indices = differing_entries(ours, theirs);
      for (const int64_t index : std::span(indices).first(std::min(indices.size(), most)))
        ways.push_back(way_to_entry(slot, ours, theirs, index));
      if (ours.size() == 1 && !indices.empty() && is_threshold(step, slot)) {
        const Number own = number_at(ours, 0);
        const Number others = number_at(theirs, 0);
        ways.back().range = {std::fmin(own, others), std::fmax(own, others)};
        ways.back().is_required = true;
        ways.back().group = "between the two sides' thresholds";
        ways.back().detail.clear();
      }
    } else if (step.node->op->has(Trait::compares) && step.inputs.size() == 2) {
      if (ours.size() * theirs.size() < 1 << 24)
        std::ranges::move(ways_to_listed_values(slot, ours, theirs), std::back_inserter(ways));
    } else if (ours.dim(0) > theirs.dim(0) && step.node->op->has(Trait::moves_values)) {
      ways.push_back(way_to_entry(slot, ours, theirs, ours.size() / ours.dim(0) * theirs.dim(0)));
    }
  }
  return ways;
}

}  // namespace

bool reads_constant(const TapedStep& step) {
  if (step.dependence == Dependence::none || step.outputs.empty() || step.node->op->effect != Effect::none)
    return false;
  for (size_t slot = 0; slot < step.inputs.size(); ++slot) {
    if (is_constant_operand(step, slot)) return true;
  }
  return false;
}

std::vector<Way> ways_to_constants(const TapedStep& step, const std::vector<const TapedStep*>& others) {
  std::vector<Way> nearest;
  for (const TapedStep* other : others) {
    if (other->node->op != step.node->op || !reads_constant(step)) continue;
    std::vector<Way> ways = ways_against(step, *other);
    if (nearest.empty() || (!ways.empty() && ways.size() < nearest.size())) nearest = std::move(ways);
  }
  return nearest;
}

bool uses_entry(const Way& way, const TapedStep& step, size_t slot, const Edits& edits) {
  Tensors inputs = step.inputs;
  if (!edits.empty()) inputs[slot] = edited(inputs[slot], edits);
  Tensors expected = step.outputs;
  try {
    if (!edits.empty()) expected = evaluate(*step.node, inputs);
  } catch (const Error&) {
    return false;
  }
  Tensor& constant = inputs[way.slot];
  const bool has_same_shape = constant.dims() == way.other_constant.dims();
  constant = has_same_shape ? edited(constant, {{*way.place, element_at(way.other_constant, *way.place)}})
                            : way.other_constant;
  try {
    return !std::ranges::equal(evaluate(*step.node, inputs), expected, identical);
  } catch (const Error&) {
    return true;
  }
}

std::pair<size_t, Edits> edits_to_use(const Way& way, const TapedStep& step, int attempt) {
  const Tensor& constant = step.inputs[way.slot];
  if (*way.place >= constant.size()) return {};
  const Dims coordinates = coordinates_of(constant, *way.place);
  std::vector<Element> values{element_at(constant, *way.place)};
  if (*way.place < way.other_constant.size()) values.push_back(element_at(way.other_constant, *way.place));
  if (std::isfinite(way.range.low + way.range.high))
    values.emplace(values.begin(), (way.range.low + way.range.high) / 2);
  std::vector<std::pair<size_t, Edits>> candidates;
  for (size_t slot = 0; slot < step.inputs.size(); ++slot) {
    const Tensor& input = step.inputs[slot];
    if (!step.varies(slot) || input.size() == 0 || !can_draw(input.dtype())) continue;
    const int64_t width = input.rank() > 0 ? input.dim(-1) : 1;
    // The operand is compared with the entry, is its index, ends a slice beyond it, or is multiplied by it.
    for (const Element& value : values) {
      if (input.dtype() != constant.dtype() || gives_structure(*step.node, slot)) continue;
      for (const int64_t index : {*way.place % input.size(), attempt % input.size()})
        candidates.push_back({slot, {{index, value}}});
    }
    if (input.dtype() == DType::string) continue;
    Edits whole_index;
    for (const int64_t coordinate : coordinates) {
      const auto number = static_cast<Number>(coordinate);
      if (std::ssize(whole_index) < width) whole_index.emplace(whole_index.size(), number);
      if (coordinate < width) candidates.push_back({slot, {{coordinate, Number{1}}}});
      if (is_integer(input.dtype()))
        candidates.insert(candidates.end(), {{slot, {{0, number}}}, {slot, {{0, number + 1}}}});
    }
    if (is_integer(input.dtype()) && !whole_index.empty()) candidates.emplace_back(slot, whole_index);
  }
  for (size_t k = 0; k < candidates.size(); ++k) {
    const auto& [slot, edits] = candidates[(k + attempt) % candidates.size()];
    if (uses_entry(way, step, slot, edits)) return {slot, edits};
  }
  return {};
}

}  // namespace graft
