#pragma once

#include <optional>

#include "engine/verify/steering/elements.h"
#include "engine/verify/steering/tape.h"

namespace graft {

/// What a step looks values up in: the rows of a constant or a variable, or a lookup table.
struct Table {
  /// The input that holds the keys to look up.
  size_t slot;
  /// Invalid where the keys are the rows' numbers.
  Tensor keys;
  /// A row for each key.
  Tensor values;

  int64_t size() const { return values.dim(0); }
  int64_t width() const { return values.size() / size(); }
  Element key(int64_t row) const;
};

/// Whether the step reads some rows of a table that the model's inputs do not change.
bool reads_table(const TapedStep& step);
/// Nothing for any other step, and for a table that is empty or holds no numbers or texts.
std::optional<Table> table_of(const TapedStep& step);

/// The keys of `table` that `other` lacks or gives other values, those that differ the most first.
std::vector<Element> differing_keys(const Table& table, const Table& other);
/// A key of this type that no table is likely to have.
Element unlikely_key(DType dtype);

}  // namespace graft
