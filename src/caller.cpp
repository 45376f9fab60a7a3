#include "src/caller.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <thread>

#include "engine/base/atomic_file.h"
#include "engine/packs/diagnostic_json.h"

namespace graft::cli {

const std::filesystem::path& caller_directory() {
  static const std::filesystem::path directory = [] {
    const char* named = std::getenv("GRAFT_CALLER");
    const std::filesystem::path path = named != nullptr ? named : "";
    // A graft that git starts from a hook has another caller.
    ::unsetenv("GRAFT_CALLER");
    return path;
  }();
  return directory;
}

void end_with_caller() {
  if (caller_directory().empty()) return;
  std::thread([] {
    // With no events asked for, only a hang-up wakes it.
    pollfd socket{.fd = STDIN_FILENO, .events = 0, .revents = 0};
    while (::poll(&socket, 1, -1) < 0 && errno == EINTR) continue;
    ::kill(::getpid(), SIGTERM);
  }).detach();
}

void tell_caller(const std::function<std::string()>& answer_as_json) {
  if (!caller_directory().empty()) write_file(caller_directory() / "answer.json", answer_as_json());
}

void tell_caller(const Diagnostic& diagnostic) {
  if (caller_directory().empty()) return;
  std::ofstream(caller_directory() / "diagnostics.jsonl", std::ios::app)
      << json_line(diagnostic_json(diagnostic)) << '\n';
}

int tell_caller(ExitCode code) {
  const int number = static_cast<int>(code);
  if (!caller_directory().empty()) std::ofstream(caller_directory() / "exit_code") << number;
  return number;
}

bool caller_reviews() {
  return !caller_directory().empty() && std::getenv("GRAFT_CALLER_REVIEWS") != nullptr;
}

Review ask_caller(const std::filesystem::path& original, const std::filesystem::path& draft,
                  const std::filesystem::path& feeds) {
  const std::string question = original.string() + '\0' + draft.string() + '\0' + feeds.string() + '\0';
  ::send(STDIN_FILENO, question.data(), question.size(), MSG_NOSIGNAL);
  int code = 0;
  std::string message;
  if (!std::getline(std::cin >> code >> std::ws, message)) fail("interrupted");
  return {static_cast<ExitCode>(code), message};
}

}  // namespace graft::cli
