#pragma once

#include <filesystem>
#include <utility>

#include "engine/graph/node.h"

namespace graft::stateful {

/// The keys and the values that an InitializeTableFromTextFile node takes from a file.
std::pair<Tensor, Tensor> read_vocabulary(const std::filesystem::path& file, const Node& node,
                                          DType key_dtype, DType value_dtype);

}  // namespace graft::stateful
