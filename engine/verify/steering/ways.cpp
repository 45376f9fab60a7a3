#include "engine/verify/steering/ways.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "engine/base/vectors.h"
#include "engine/graph/calls.h"
#include "engine/ops/traits.h"
#include "engine/tensor/convert.h"
#include "engine/verify/inputs/examples.h"
#include "engine/verify/inputs/sampling.h"
#include "engine/verify/steering/constants.h"
#include "engine/verify/steering/tables.h"
#include "engine/verify/steering/texts.h"

namespace graft {
namespace {

using Ways = std::vector<Way>;
using Others = const std::vector<const TapedStep*>*;

/// Of a table's entries or a list of edges.
constexpr size_t most_required_entries = 64;
constexpr size_t most_tried_entries = 1024;

Way only_tried(Way way) {
  way.is_required = false;
  return way;
}

Way other_than(Way way) {
  way.group = "other than";
  way.is_negated = true;
  return way;
}

void add_order(Way tie, bool is_required, Ways& ways) {
  for (const bool is_below : {true, false}) {
    Way& way = ways.emplace_back(tie);
    way.group = is_below ? "below" : "above";
    way.range = is_below ? below(tie.range.low) : above(tie.range.low);
    way.is_required = is_required;
  }
  ways.push_back(only_tried(std::move(tie)));
}

Way tie_between(const TapedStep& step, size_t slot, size_t against) {
  if (step.sources[against].dependence > step.sources[slot].dependence) std::swap(slot, against);
  const Tensor& bound = step.inputs[against];
  Way tie = way_at(static_cast<int>(slot), Number{0});
  tie.against = against;
  tie.detail = bound.size() == 1 && !step.varies(against) ? format_element(bound, 0) : "its other operand";
  return tie;
}

Ways ways_of_test(const TapedStep& step, Others /*others*/) {
  Ways ways{{.group = "true", .slot = Way::result, .range = {1, 1}},
            {.group = "false", .slot = Way::result, .range = {0, 0}}};
  if (step.node->op->has(Trait::compares) && holds_numbers(step.inputs[0].dtype()))
    add_order(tie_between(step, 0, 1), false, ways);
  // Other values pass these tests too, and may fare otherwise behind them.
  if (step.node->is("IsInf") || step.node->is("IsFinite")) {
    for (const Number special : {infinite, -infinite, std::numeric_limits<Number>::quiet_NaN()})
      ways.push_back(only_tried(way_at(0, special, "special")));
  }
  return ways;
}

Ways ways_of_bounds(const TapedStep& step, Others /*others*/) {
  Ways ways;
  for (size_t bound = 1; bound < step.inputs.size(); ++bound) {
    // Nothing lies beyond infinity, which is how a clip leaves one side open.
    const Tensor& limit = step.inputs[bound];
    const bool is_open = !step.varies(bound) && limit.size() == 1 && is_floating(limit.dtype()) &&
                         std::isinf(number_at(limit, 0));
    add_order(tie_between(step, 0, bound), !is_open, ways);
  }
  return ways;
}

Ways ways_of_kinks(const TapedStep& step, Others /*others*/) {
  std::vector<double> kinks{0};
  if (step.node->is("Relu6")) kinks.push_back(6);
  if (step.node->op->has(Trait::quantization))
    kinks = {step.node->attr("min").real(), step.node->attr("max").real()};
  Ways ways;
  for (const double kink : kinks) add_order(way_at(0, Number{kink}), true, ways);
  return ways;
}

Ways ways_of_condition(const TapedStep& step, Others /*others*/) {
  const Node& node = *step.node;
  if (node.op->call != Op::Call::case_ && !node.is("_SwitchN")) {
    return {{.group = "true", .range = {0, 0}, .is_negated = true}, {.group = "false", .range = {0, 0}}};
  }
  const int64_t branches =
      node.is("_SwitchN") ? output_count(node).value_or(0) : std::ssize(branches_of(node));
  Ways ways{only_tried(way_at(0, Number{-1}))};
  for (int64_t branch = 0; branch < branches; ++branch)
    ways.push_back(way_at(0, static_cast<Number>(branch)));
  return ways;
}

Ways ways_of_guarded_zero(const TapedStep& step, Others /*others*/) {
  const int slot = step.node->op->name.starts_with('X') ? 0 : 1;
  Ways ways{way_at(slot, Number{0}), other_than(way_at(slot, Number{0}))};
  if (step.node->is("MulNoNan")) ways.push_back(only_tried(way_at(0, infinite, "special")));
  return ways;
}

Ways ways_of_remainder(const TapedStep& step, Others /*others*/) {
  Way wraps = tie_between(step, 0, 1);
  wraps.group = "above";
  wraps.range = {0, infinite};
  return {wraps, only_tried({.group = "below", .detail = "0", .range = below(0)})};
}

/// The whole numbers that the type holds without a gap.
Range exact_integers(DType dtype) {
  const int digits = dtype == DType::float64   ? 53
                     : dtype == DType::float32 ? 24
                     : dtype == DType::float16 ? 11
                                               : 8;
  return is_floating(dtype) ? Range{-std::ldexp(1.0L, digits), std::ldexp(1.0L, digits)}
                            : range_of_type(dtype);
}

Ways ways_of_cast(const TapedStep& step, Others /*others*/) {
  const DType from = step.inputs[0].dtype();
  const DType to = step.outputs[0].dtype();
  if (from == DType::boolean || !holds_numbers(from) || !holds_numbers(to)) return {};
  if (to == DType::boolean) return {way_at(0, Number{0}), other_than(way_at(0, Number{0}))};
  const Range kept = exact_integers(to);
  if (is_floating(from)) {
    if (is_floating(to) && exact_integers(from).high <= kept.high) return {};
    Ways ways{only_tried({.group = "beyond", .range = {kept.high + 1, 4 * kept.high + 1}})};
    if (to == DType::float16)
      ways.push_back(only_tried({.group = "too large", .range = {1e5, 1e7}, .overflows = true}));
    return ways;
  }
  // No size comes near the limit of an int32, or of a float32.
  if (step.dependence != Dependence::values && kept.high > UINT16_MAX) return {};
  Ways ways;
  if (const Number period = kept.high - kept.low + 1; is_integer(to) && range_of_type(from).high > period)
    ways.push_back(only_tried({.group = "wrapped around", .range = {period + 1, period + 40}}));
  if (range_of_type(from).high > kept.high)
    ways.push_back({.group = "beyond", .detail = as_text(kept.high), .range = above(kept.high)});
  if (range_of_type(from).low < kept.low) {
    ways.push_back({.group = "below", .detail = as_text(kept.low), .range = below(kept.low)});
    ways.back().is_required = is_unsigned(to);
  }
  return ways;
}

void add_size_bound(int64_t axis, int64_t bound, bool may_be_shorter, Ways& ways) {
  if (bound == 0 || bound <= -INT32_MAX || bound >= INT32_MAX) return;
  bound = std::abs(bound);
  const std::string detail = fmt::format("{} on axis {}", bound, axis);
  const Number size = static_cast<Number>(bound);
  ways.push_back({Way::Kind::size, "longer than", detail, 0, {size + 1, infinite}, {}, false, axis});
  if (may_be_shorter && bound > 1)
    ways.push_back(only_tried({Way::Kind::size, "shorter than", detail, 0, {1, size - 1}, {}, false, axis}));
}

Ways ways_of_slice(const TapedStep& step, Others /*others*/) {
  Ways ways;
  const std::vector<int64_t> begins = to_integers(step.inputs[1]);
  const std::vector<int64_t> ends = to_integers(step.inputs[2]);
  const bool is_strided = step.node->is("StridedSlice");
  const auto mask = [&](std::string_view name) { return is_strided ? step.node->attr(name).integer() : 0; };
  const auto new_axes = std::popcount(static_cast<uint32_t>(mask("new_axis_mask")));
  int64_t axis = 0;
  for (size_t i = 0; i < std::min<size_t>(begins.size(), 32) && axis < step.inputs[0].rank(); ++i) {
    const auto has = [&](std::string_view name) { return (mask(name) >> i & 1) != 0; };
    if (has("ellipsis_mask")) {
      axis += step.inputs[0].rank() - (std::ssize(begins) - 1 - new_axes);
      continue;
    }
    if (has("new_axis_mask")) continue;
    // A bound that is computed from the size itself is none to reach.
    const bool is_span = !has("shrink_axis_mask");
    if (is_span && !step.varies(1) && !has("begin_mask")) add_size_bound(axis, begins[i], is_strided, ways);
    if (is_span && !step.varies(2) && !has("end_mask") && (is_strided || ends[i] >= 0))
      add_size_bound(axis, is_strided ? ends[i] : begins[i] + ends[i], is_strided, ways);
    ++axis;
  }
  return ways;
}

Ways ways_of_text(const TapedStep& step, Others others) {
  Ways ways = step.outputs[0].dtype() == DType::boolean ? ways_of_test(step, others) : Ways();
  if (step.node->op->has(Trait::edits_text))
    ways.push_back({Way::Kind::edit, "given a text that it changes"});
  const int64_t variants = std::ssize(variants_of_text("", step));
  for (int64_t variant = 0; variant < variants; ++variant)
    ways.push_back(only_tried({.kind = Way::Kind::variant, .group = "variant", .place = variant}));
  return ways;
}

Ways ways_of_parser(const TapedStep& step, Others /*others*/) {
  Ways ways;
  for (const ParsedFeature& feature : parsed_features(*step.node, step.inputs)) {
    if (feature.may_be_absent)
      ways.push_back({.kind = Way::Kind::absence,
                      .group = "without",
                      .detail = quoted_text(feature.key),
                      .text = feature.key});
  }
  return ways;
}

Ways ways_of_buckets(const TapedStep& step, Others others) {
  const auto edges_of = [](const TapedStep& each) {
    std::set<Number> edges;
    for (const AttrValue& edge : each.node->attr("boundaries").list()) edges.insert(edge.real());
    return edges;
  };
  std::set<Number> own = edges_of(step);
  std::set<Number> all = own;
  all.insert({-infinite, infinite});
  if (others != nullptr && !others->empty()) {
    for (const Number edge : edges_of(*others->front())) {
      own.erase(edge);
      all.insert(edge);
    }
  }
  Ways ways;
  for (auto edge = std::next(all.begin()); *edge != infinite && ways.size() < most_tried_entries; ++edge) {
    if (!own.contains(*edge)) continue;
    const Range sides[] = {{*std::prev(edge), below(*edge).high}, {*edge, below(*std::next(edge)).high}};
    for (const Range& side : sides) {
      const bool is_empty = is_integer(step.inputs[0].dtype()) && std::ceil(side.low) > side.high;
      const std::string detail = fmt::format("{} {}", side.low == *edge ? "from" : "up to", as_text(*edge));
      if (!is_empty) ways.push_back({.group = "in the bucket", .detail = detail, .range = side});
    }
  }
  for (Way& way : ways) way.is_required = own.size() <= most_required_entries;
  return ways;
}

/// The entries in which the table differs from the nearest of the others. When most do, ordinary trials
/// meet some, so none is required.
Ways ways_to_entries(const Table& table, const std::vector<Table>& others) {
  std::vector<Element> keys;
  for (int64_t row = 0; others.empty() && row < std::min<int64_t>(table.size(), most_tried_entries); ++row)
    keys.push_back(table.key(row % 2 == 0 ? row / 2 : table.size() - 1 - row / 2));
  for (const Table& other : others) {
    std::vector<Element> differing = differing_keys(table, other);
    if (&other == others.data() || differing.size() < keys.size()) keys = std::move(differing);
  }
  const bool are_few = !others.empty() && std::ssize(keys) <= (table.size() + 1) / 2;
  Ways ways;
  for (size_t i = 0; i < std::min(keys.size(), most_tried_entries); ++i) {
    ways.push_back(way_at(static_cast<int>(table.slot), keys[i], "asked for entry"));
    ways.back().is_required = are_few && i < most_required_entries;
  }
  return ways;
}

std::vector<Table> tables_of(const std::vector<const TapedStep*>& steps) {
  std::vector<Table> tables;
  for (const TapedStep* step : steps) {
    if (std::optional<Table> table = table_of(*step)) tables.push_back(std::move(*table));
  }
  return tables;
}

Ways ways_of_table(const TapedStep& step, Others others) {
  const bool has_keys = step.node->op->has(Trait::looks_up);
  const std::optional<Table> table = others != nullptr ? table_of(step) : std::nullopt;
  Ways ways = table ? ways_to_entries(*table, tables_of(*others)) : Ways();
  if (!has_keys || step.inputs[2].size() == 0 || !can_draw(step.inputs[2].dtype())) return ways;
  ways.push_back(way_at(Way::result, element_at(step.inputs[2], 0), "a miss, giving"));
  if (table) ways.push_back(other_than(ways.back()));
  return ways;
}

/// Where a guard against a pole or an overflow was dropped, the op itself is all that is left.
Ways ways_to_edge(const TapedStep& step, Others /*others*/) {
  const Node& node = *step.node;
  if (!is_floating(step.inputs[0].dtype())) return {};
  if (node.is("Exp")) return {only_tried({.group = "overflowing", .range = {100, 200}})};
  if (node.op->name.starts_with("CheckNumerics")) return {only_tried(way_at(0, Number{NAN}, "special"))};
  return {only_tried(way_at(node.is("RealDiv") || node.is("Div") ? 1 : 0, Number{0}, "at a pole"))};
}

Ways ways_to_empty_axes(const TapedStep& step, int64_t first_axis) {
  Ways ways;
  for (int64_t axis = first_axis; axis < step.inputs[0].rank(); ++axis)
    ways.push_back(only_tried({.kind = Way::Kind::size, .group = "empty", .range = {0, 0}, .place = axis}));
  return ways;
}

/// A size of -1 follows from the others, unless one of those is zero.
Ways ways_of_reshape(const TapedStep& step, Others others) {
  const bool is_open = others != nullptr && std::ranges::count(to_integers(step.inputs[1]), unknown_dim) > 0;
  return is_open ? ways_to_empty_axes(step, 0) : Ways();
}

/// A sum may have no terms, as over an empty history. An image is never empty.
Ways ways_of_sum(const TapedStep& step, Others others) {
  constexpr int image_rank = 4;
  return others != nullptr && step.inputs[0].rank() < image_rank ? ways_to_empty_axes(step, 1) : Ways();
}

Ways ways_of_one_hot(const TapedStep& step, Others /*others*/) {
  const Number depth = number_at(step.inputs[1], 0);
  return {only_tried({.group = "below", .range = {-1, -1}}),
          only_tried({.group = "above", .range = {depth, depth}})};
}

Ways ways_of_sparse_slice(const TapedStep& step, Others /*others*/) {
  Ways ways;
  for (int64_t axis = 0; axis < step.inputs[4].size() && !step.varies(3) && !step.varies(4); ++axis) {
    const Number end = number_at(step.inputs[3], axis) + number_at(step.inputs[4], axis);
    if (end < INT32_MAX)
      ways.push_back(
          {.group = "longer than", .detail = as_text(end), .slot = 2, .range = above(end), .place = axis});
  }
  return ways;
}

using FindWays = Ways (*)(const TapedStep&, Others);

FindWays finder_for(const TapedStep& step) {
  static const std::map<std::string_view, FindWays> by_op = {
      {"Abs", ways_of_kinks},
      {"Bucketize", ways_of_buckets},
      {"Cast", ways_of_cast},
      {"CheckNumerics", ways_to_edge},
      {"CheckNumericsV2", ways_to_edge},
      {"Div", ways_to_edge},
      {"DivNoNan", ways_of_guarded_zero},
      {"Elu", ways_of_kinks},
      {"Exp", ways_to_edge},
      {"FakeQuantWithMinMaxArgs", ways_of_kinks},
      {"FakeQuantWithMinMaxVars", ways_of_bounds},
      {"FakeQuantWithMinMaxVarsPerChannel", ways_of_bounds},
      {"FloorMod", ways_of_remainder},
      {"LeakyRelu", ways_of_kinks},
      {"Log", ways_to_edge},
      {"Mod", ways_of_remainder},
      {"MulNoNan", ways_of_guarded_zero},
      {"OneHot", ways_of_one_hot},
      {"RealDiv", ways_to_edge},
      {"Reciprocal", ways_to_edge},
      {"RegexFullMatch", ways_of_text},
      {"Relu", ways_of_kinks},
      {"Relu6", ways_of_kinks},
      {"Reshape", ways_of_reshape},
      {"Rsqrt", ways_to_edge},
      {"Select", ways_of_condition},
      {"SelectV2", ways_of_condition},
      {"Selu", ways_of_kinks},
      {"Sign", ways_of_kinks},
      {"Slice", ways_of_slice},
      {"SparseSlice", ways_of_sparse_slice},
      {"StaticRegexFullMatch", ways_of_text},
      {"StridedSlice", ways_of_slice},
      {"StringLength", ways_of_text},
      {"TruncateMod", ways_of_remainder},
      {"Xdivy", ways_of_guarded_zero},
      {"Xlog1py", ways_of_guarded_zero},
      {"Xlogy", ways_of_guarded_zero}};
  const Op& op = *step.node->op;
  if (op.flow == Flow::switch_ || op.call != Op::Call::none) return ways_of_condition;
  if (reads_table(step)) return ways_of_table;
  if (op.has(Trait::edits_text)) return ways_of_text;
  if (op.has(Trait::parses_examples)) return ways_of_parser;

  if (op.has(Trait::elementwise) && !can_draw(step.inputs[0].dtype())) return nullptr;
  if (const auto found = by_op.find(op.name); found != by_op.end()) return found->second;
  if (!op.has(Trait::elementwise))
    return op.rounding == Rounding::summation && !step.inputs.empty() ? ways_of_sum : nullptr;
  if (step.outputs[0].dtype() == DType::boolean)
    return step.inputs[0].dtype() == DType::boolean ? nullptr : ways_of_test;
  return op.has(Trait::compares) ? ways_of_bounds : nullptr;
}

}  // namespace

Way way_at(int slot, const Element& element, std::string_view group) {
  if (const std::string* text = std::get_if<std::string>(&element))
    return {
        .kind = Way::Kind::text, .group = group, .detail = quoted_text(*text), .slot = slot, .text = *text};
  const Number number = std::get<Number>(element);
  return {.group = group, .detail = as_text(element), .slot = slot, .range = {number, number}};
}

bool is_decision(const TapedStep& step) { return finder_for(step) != nullptr || reads_constant(step); }

std::vector<Way> ways_of(const TapedStep& step, const std::vector<const TapedStep*>* others) {
  const FindWays find = finder_for(step);
  Ways ways = find != nullptr ? find(step, others) : Ways();
  if (others != nullptr && !reads_table(step))
    std::ranges::move(ways_to_constants(step, *others), std::back_inserter(ways));
  return ways;
}

}  // namespace graft
