#pragma once

// Names that release 0.1 gave, and that the engine has since changed or moved to an internal header.
//
// Installing makes every header include this one, so it can include none of them. It declares instead:
// `class New; using Old = New;` for a renamed class, and the prototype of a function that has moved.
// engine/release_0_1.cpp defines those functions.

#include <cstdint>

namespace graft {

class Graph;
struct Node;

class Duplicates;
using Twins = Duplicates;
class TopologicalIndex;
using Positions = TopologicalIndex;

uint64_t operation_hash(const Node& node);
bool are_twins(const Graph& graph, uint32_t a, uint32_t b);

}  // namespace graft
