#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

#include "engine/tensor/tensor.h"

namespace graft {

using NamedTensors = std::map<std::string, Tensor>;

/// Text arrays, of bytes or of Unicode, become UTF-8 strings. Pickled objects are refused.
Tensor read_npy(const std::filesystem::path& path);
NamedTensors read_npz(const std::filesystem::path& path);
/// NumPy has no bfloat16, so that is written as float32. Nor does it keep zero bytes at the end of a text, so
/// where NAME has those, an archive also gets the array NAME:lengths, by which `read_npz` puts them back.
void write_npy(const std::filesystem::path& path, const Tensor& tensor);
void write_npz(const std::filesystem::path& path, const NamedTensors& tensors);

/// The same, in memory.
Tensor decode_npy(std::string_view bytes);
NamedTensors decode_npz(std::string_view bytes);
std::string encode_npy(const Tensor& tensor);

}  // namespace graft
