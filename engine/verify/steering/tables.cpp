#include "engine/verify/steering/tables.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/base/vectors.h"
#include "engine/interpreter/state.h"
#include "engine/ops/traits.h"
#include "engine/tensor/convert.h"
#include "engine/verify/inputs/sampling.h"

namespace graft {
namespace {

Table rows_or_entries(const TapedStep& step) {
  if (step.node->op->has(Trait::looks_up)) {
    const Node exporter = make_node("", "LookupTableExportV2");
    const Tensors entries = find_kernel(*exporter.op)->compute({exporter, {step.inputs.data(), 1}});
    return {1, entries[0], entries[1]};
  }
  const auto variable = std::dynamic_pointer_cast<Resource>(step.inputs[0].object());
  return {1, {}, variable ? variable->read() : step.inputs[0]};
}

double row_distance(const Tensor& a, const Tensor& b) {
  double farthest = 0;
  if (identical(a, b)) return farthest;
  if (a.dtype() == DType::float32 && b.dtype() == DType::float32) {
    const auto gap = [](float x, float y) {
      return x == y ? 0 : std::isnan(x - y) ? HUGE_VALF : std::abs(x - y);
    };
    const std::span<const float> xs = a.values<float>();
    return std::transform_reduce(xs.begin(), xs.end(), b.values<float>().begin(), 0.0F, std::ranges::max,
                                 gap);
  }
  for (int64_t i = 0; i < a.size(); ++i)
    farthest = std::max(farthest, distance(element_at(a, i), element_at(b, i)));
  return farthest;
}

}  // namespace

Element Table::key(int64_t row) const {
  return keys.valid() ? element_at(keys, row) : static_cast<Number>(row);
}

bool reads_table(const TapedStep& step) {
  const Node& node = *step.node;
  if (node.op->has(Trait::looks_up)) return true;
  const bool gathers = node.op->has(Trait::indexes_rows) || node.is("ResourceGather") ||
                       (node.is("GatherV2") && to_integer(step.inputs[2]) == 0) ||
                       (node.is("GatherNd") && step.inputs[1].rank() > 0 && step.inputs[1].dim(-1) == 1);
  return gathers && !step.varies(0);
}

std::optional<Table> table_of(const TapedStep& step) {
  if (!reads_table(step)) return std::nullopt;
  try {
    Table table = rows_or_entries(step);
    const bool is_plain = table.values.rank() > 0 && table.values.size() > 0 &&
                          can_draw(table.values.dtype()) &&
                          (!table.keys.valid() || table.keys.size() == table.size());
    return is_plain ? std::optional(std::move(table)) : std::nullopt;
  } catch (const Error&) {
    // Not every kind of table can be exported.
    return std::nullopt;
  }
}

std::vector<Element> differing_keys(const Table& table, const Table& other) {
  std::map<Element, int64_t> rows_of_other;
  for (int64_t row = 0; other.keys.valid() && row < other.size(); ++row) rows_of_other[other.key(row)] = row;
  const Dims dims{table.width()};
  std::vector<std::pair<double, int64_t>> differing;
  for (int64_t row = 0; row < table.size(); ++row) {
    int64_t other_row = row;
    if (other.keys.valid()) {
      const auto found = rows_of_other.find(table.key(row));
      other_row = found != rows_of_other.end() ? found->second : other.size();
    }
    const double apart = other_row >= other.size() || other.width() != table.width()
                             ? std::numeric_limits<double>::infinity()
                             : row_distance(table.values.part(row * dims[0], dims),
                                            other.values.part(other_row * dims[0], dims));
    if (apart > 0) differing.emplace_back(-apart, row);
  }
  std::ranges::sort(differing);
  return mapped(differing, [&](const auto& entry) { return table.key(entry.second); });
}

Element unlikely_key(DType dtype) {
  if (dtype == DType::string) return "qzx";
  return Number{987'654'321};
}

}  // namespace graft
