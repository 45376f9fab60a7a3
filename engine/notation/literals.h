#pragma once

#include <optional>

#include "engine/notation/syntax.h"

// Attributes and constants that are written out in full.

namespace graft {

/// Both are not yet fitted to an attribute: see `coerce_attr`.
AttrValue attr_of_literal(const Literal& literal);
/// Also reads lists, `shape(...)`, `function(...)` and tensors. Fails on what has to be computed.
AttrValue written_attr(const Syntax& syntax);

/// A number, bool or text, nested lists of them, `random(shape)`, or `Const(value=, dtype=, shape=)`.
class WrittenConstant {
 public:
  /// `seed` is for a `random` that names none.
  WrittenConstant(const Syntax& syntax, uint64_t seed);

  /// Whether a `dtype` was written. If not, a neighbour may choose it.
  bool is_typed() const { return is_typed_; }
  DType dtype() const { return dtype_; }
  Constant as(DType dtype) const;

 private:
  void read_call(const Syntax& call, uint64_t seed);
  void read_values(const Syntax& values);
  void read_random(const Syntax& call, uint64_t seed);
  void read_bytes(const Syntax& call, const Syntax& bytes);
  void reshape(const Syntax& shape);

  /// Flat, and as wide as their kind allows.
  Tensor values_;
  std::optional<Constant> verbatim_;
  Dims dims_;
  DType dtype_ = DType::invalid;
  bool is_typed_ = false;
  bool last_repeats_ = false;
  bool is_random_ = false;
};

/// Whether the keyword of a `Const` call describes its value, unlike `device`.
bool describes_constant(std::string_view keyword);

}  // namespace graft
