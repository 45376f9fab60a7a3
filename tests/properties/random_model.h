#pragma once

#include "engine/interpreter/session.h"

namespace graft::testing {

/// A valid model without races, full of what makes rewriting hard: control edges, duplicates, shared nodes,
/// branches, loops, functions and variables. Some of its outputs may be dead, and an assertion may fail.
Model random_model(uint64_t seed, int statements);

/// Over four trials, the two boolean inputs take all their values.
Feeds random_feeds(uint64_t seed, int trial);

}  // namespace graft::testing
