#pragma once

#include <cstddef>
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
/// One YAML file, and the memory that its aliases may expand to.
constexpr size_t yaml_bytes = size_t{4} << 20;
constexpr size_t yaml_alias_bytes = size_t{64} << 20;
/// The patterns that one rule stands for once its sub-patterns are expanded, and the parts of each.
constexpr size_t pattern_alternatives = 256;
constexpr size_t pattern_parts = 2000;
/// The packs that one run loads, and the length of a chain of imports.
constexpr size_t packs = 1000;
constexpr size_t import_depth = 64;
/// The YAML files of one git repository.
constexpr size_t repository_bytes = size_t{256} << 20;
/// The problems that are reported at once.
constexpr size_t diagnostics = 200;

}  // namespace graft::limits
