#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "engine/base/error.h"
#include "src/command.h"

// The program's side of a call from the Python package; python/graft/_program.py is the other. The two are
// released together, so this is no public interface.
//
// GRAFT_CALLER names a directory of the caller's. The program prints what it always prints, and also leaves
// its answer there as answer.json, its diagnostics in diagnostics.jsonl, and the tensors of `run` in
// outputs.npz. Standard input is a socket, and the program ends when the caller's end closes. With
// GRAFT_CALLER_REVIEWS set, `rewrite` asks over that socket before it writes a model.

namespace graft::cli {

/// Empty unless the Python package started the program.
const std::filesystem::path& caller_directory();

/// From now on, the end of the caller acts as SIGTERM. Does nothing without a caller.
void end_with_caller();

/// These do nothing without a caller, so the JSON costs nothing then.
void tell_caller(const std::function<std::string()>& answer_as_json);
void tell_caller(const Diagnostic& diagnostic);
/// Leaves the code in the file exit_code, and returns it. A caller that ignores SIGCHLD learns it no other
/// way.
int tell_caller(ExitCode code);

struct Review {
  ExitCode code = ExitCode::done;
  std::string message{};
};

bool caller_reviews();
/// Waits for the caller's opinion of the model at `draft`, for which it may read answer.json and `feeds`.
Review ask_caller(const std::filesystem::path& original, const std::filesystem::path& draft,
                  const std::filesystem::path& feeds);

}  // namespace graft::cli
