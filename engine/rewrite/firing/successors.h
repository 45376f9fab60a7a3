#pragma once

#include <string>
#include <utility>
#include <vector>

#include "engine/rewrite/firing/draft.h"

namespace graft {

/// What stands in the place of each node that a committed firing removed, as `Firing::successors` has it.
std::vector<std::pair<std::string, std::string>> name_successors(const Draft& draft, const Changes& changes);

}  // namespace graft
