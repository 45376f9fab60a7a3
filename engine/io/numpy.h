#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "engine/tensor/tensor.h"

namespace graft {

using NamedTensors = std::map<std::string, Tensor>;

Tensor read_npy(const std::filesystem::path& path);
NamedTensors read_npz(const std::filesystem::path& path);
void write_npz(const std::filesystem::path& path, const NamedTensors& tensors);

}  // namespace graft
