#pragma once

#include <filesystem>
#include <functional>

#include "engine/base/file.h"

// A model's files are mapped, so whatever another process writes to them shows in graft's tensors, even after
// their checksums have been verified. A run therefore notes each file's size and time of change, and compares
// them before it gives any result. A file that is replaced by renaming has not changed: the mapping keeps
// the old one.

namespace graft {

/// Runs `body`, and watches the files that it reads with `read_watched_file` on this thread. If `body` fails
/// after one has changed, that change is the error. Calls may nest, and then share the outermost watch.
void watch_inputs(const std::function<void()>& body);

/// As `read_file`.
FileContent read_watched_file(const std::filesystem::path& path);

/// Fails, naming the file, if one that this thread watches has changed.
void check_watched_inputs();

/// What `check_watched_inputs` would say, or null. It is safe in a signal handler on any thread, provided
/// that only one thread of the process watches inputs.
const char* changed_input_message();

}  // namespace graft
