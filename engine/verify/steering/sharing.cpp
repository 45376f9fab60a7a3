#include "engine/verify/steering/sharing.h"

#include <algorithm>
#include <cmath>

#include "engine/base/hash.h"
#include "engine/graph/numbering.h"
#include "engine/ops/traits.h"
#include "engine/verify/steering/tables.h"

namespace graft {
namespace {

/// Rounding may differ. A difference that is too slight or too rare to show here is for the trials to find.
bool are_close(const Tensor& a, const Tensor& b) {
  constexpr int64_t most_samples = 509;
  if (a.dtype() != b.dtype() || a.dims() != b.dims()) return false;
  if (!is_floating(a.dtype())) return a.object() || identical(a, b);
  Number peak = 0;
  Number gap = 0;
  for (int64_t i = 0; i < a.size(); i += a.size() / most_samples + 1) {
    const Number x = number_at(a, i);
    const Number y = number_at(b, i);
    if (x == y || (std::isnan(x) && std::isnan(y))) {
      if (std::isfinite(x)) peak = std::max(peak, std::abs(x));
    } else if (std::isfinite(x - y)) {
      peak = std::max(peak, std::abs(x));
      gap = std::max(gap, std::abs(x - y));
    } else {
      return false;
    }
  }
  return gap <= peak * (element_size(a.dtype()) == 2 ? 3e-2 : 1e-3);
}

bool are_same(const Tensor& a, const Tensor& b) {
  return (a.shares_storage_with(b) && a.dims() == b.dims()) || identical(a, b);
}

bool chooses_branch(const TapedStep& step) { return step.outputs.empty(); }

}  // namespace

uint64_t kind_of(const TapedStep& step) {
  // A frozen table is read by another op than a variable is, and each If names other functions.
  if (reads_table(step)) return step.node->op->has(Trait::looks_up) ? 0 : 1;
  return chooses_branch(step) ? 2 : hash_bytes(step.node->op->name);
}

bool read_alike(const TapedStep& a, const TapedStep& b) {
  if (reads_table(a)) return are_close(a.inputs[1], b.inputs[1]);
  if (a.inputs.size() != b.inputs.size()) return false;
  for (size_t slot = 0; slot < a.inputs.size(); ++slot) {
    if ((a.varies(slot) || b.varies(slot)) && !are_close(a.inputs[slot], b.inputs[slot])) return false;
  }
  return true;
}

bool act_alike(const TapedStep& a, const TapedStep& b) {
  if (reads_table(a)) {
    const std::optional<Table> ours = table_of(a);
    const std::optional<Table> theirs = table_of(b);
    if (a.node->op->has(Trait::looks_up) && !are_same(a.inputs[2], b.inputs[2])) return false;
    if (!ours || !theirs) return !ours && !theirs;
    if (ours->values.dims() != theirs->values.dims()) return false;
    return (are_same(ours->values, theirs->values) &&
            (!ours->keys.valid() || are_same(ours->keys, theirs->keys))) ||
           differing_keys(*ours, *theirs).empty();
  }
  if (!chooses_branch(a) && !same_operation(*a.node, *b.node, Likeness::value)) return false;
  for (size_t slot = 0; slot < a.inputs.size(); ++slot) {
    if (!a.varies(slot) && !b.varies(slot) && !are_same(a.inputs[slot], b.inputs[slot])) return false;
  }
  return true;
}

}  // namespace graft
