#pragma once

#include <cstdint>

/// Bounds on what an input may ask of graft, each far above real use.
namespace graft::limits {

/// TensorFlow's own bound.
constexpr int rank = 254;
/// One tensor held in memory.
constexpr int64_t tensor_bytes = int64_t{8} << 30;
/// The outputs of one node.
constexpr int64_t ports = 1 << 20;
/// Brackets and operators in notation, and collections in YAML.
constexpr int nesting = 200;
/// One `random(...)` in notation.
constexpr int64_t random_elements = 1 << 24;
/// What inlining may add to a model.
constexpr int64_t inlined_nodes = 4'000'000;
constexpr int64_t inlined_name_bytes = int64_t{1} << 30;
/// The copies of one function whose callers freeze different arguments.
constexpr int64_t function_variants = 256;

}  // namespace graft::limits
