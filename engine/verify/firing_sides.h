#pragma once

#include <vector>

#include "engine/freeze/freeze.h"

namespace graft {

/// Whether each result is the same computation on both sides, once identities, annotations, defaults and the
/// order of commutative operands are set aside. Then no numbers are needed.
bool is_same_computation(const Evidence& evidence);

/// Whether a node that may write was removed, added or changed, which no comparison of results would show.
bool alters_side_effects(const Evidence& evidence);

/// The two sides of a firing as models that run by themselves. Both have a Placeholder for every input.
struct FiringSides {
  Model before;
  Model after;
  EntryPoint entry;
  /// As `entry.inputs`: the evidence's own, and the results of nodes that both sides keep but cannot run.
  std::vector<Evidence::Input> inputs;
};

/// Throws Unsupported, with a reason that many firings may share, when a side cannot run by itself.
FiringSides isolate(const Evidence& evidence, const FunctionLibrary& library);

/// With ordinary nodes in the place of defined ops. Throws Unsupported if a definition does not cover one.
FiringSides expanded(FiringSides sides);

/// The same for sides that differ only in names.
uint64_t hash_of(const FiringSides& sides);

}  // namespace graft
