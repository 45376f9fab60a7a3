#pragma once

// A draft is a file or directory under a temporary name. A signal that would end the program while one is
// open is put off: writing fails at its next step, the drafts are removed as the error unwinds, and then the
// program ends as it would have.

namespace graft {

/// Makes SIGINT, SIGTERM and SIGHUP wait for open drafts, and makes SIGBUS from a mapped file that has shrunk
/// an error with this exit code. It affects the whole process, so it is for a program to call, not a library.
void handle_signals(int exit_code_for_bad_input);

/// Lives from before a draft is made until after it is removed.
class DraftGuard {
 public:
  DraftGuard();
  ~DraftGuard();
  DraftGuard(const DraftGuard&) = delete;
  DraftGuard& operator=(const DraftGuard&) = delete;
};

/// Fails if a signal has been put off.
void check_not_interrupted();

}  // namespace graft
