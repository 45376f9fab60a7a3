#pragma once

#include <string>
#include <vector>

#include "engine/freeze/join.h"

namespace graft {

/// Tries what reads the mapped inputs at their new sizes, as if `--inputs` had given those, for each
/// signature that `options` keep. Fails, naming the node that fixes the size. Gives notes for the user.
std::vector<std::string> check_resized_join(const ResizedJoin& join, const Model& joined,
                                            const FreezeOptions& options);

}  // namespace graft
