#pragma once

#include <string_view>

namespace graft {

/// Fails, naming the format, when the bytes are of a kind that people mistake for a TensorFlow graph.
void refuse_foreign_format(std::string_view bytes);

/// Fails when the bytes only stand for a file that was never downloaded.
void refuse_lfs_pointer(std::string_view bytes);

[[noreturn]] void refuse_chunked_saved_model();

}  // namespace graft
