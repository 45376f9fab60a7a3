#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "engine/graph/model.h"

namespace graft {

enum class Format { binary_graph, text_graph, saved_model };

/// "pb", "pbtxt" or "saved_model".
Format parse_format(std::string_view name);
/// By the ending: .pb, .pbtxt, or else a SavedModel directory. Standard output, "-", gets text.
Format format_of(const std::filesystem::path& path);

/// Fails if `save_model` would refuse the path, so that no work is done in vain. A directory is replaced
/// only if it is empty or a SavedModel.
void check_destination(const std::filesystem::path& path, Format format);

/// The model appears whole or not at all, and the same model gives the same bytes. A SavedModel gets
/// the model's assets, and a checkpoint of the `variables` and `tables` that its saver restores.
void save_model(const Model& model, const std::filesystem::path& path, Format format);

/// The SHA-256 of the bytes that `save_model` writes, without writing them.
std::string saved_digest(const Model& model, Format format);
/// The SHA-256 of the files that the model was read from.
std::string source_digest(const Model& model);

}  // namespace graft
