#include "engine/base/signals.h"

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <string_view>

#include "engine/base/error.h"
#include "engine/base/input_watch.h"

namespace graft {
namespace {

std::atomic<int> open_drafts = 0;
std::atomic<int> pending_signal = 0;
int bad_input_exit_code = 0;
size_t bytes_per_page = 0;

void die_by_signal(int number) {
  static_cast<void>(std::signal(number, SIG_DFL));
  static_cast<void>(std::raise(number));
}

[[noreturn]] void exit_for_lost_page() {
  const char* change = changed_input_message();
  for (const std::string_view part :
       {"error: ", change != nullptr ? change : "a file shrank or failed while graft was reading it", "\n"}) {
    if (::write(STDERR_FILENO, part.data(), part.size()) < 0) break;
  }
  ::_exit(bad_input_exit_code);
}

void act_on_pending_signal() {
  const int number = pending_signal;
  if (number == SIGBUS) exit_for_lost_page();
  if (number != 0) die_by_signal(number);
}

/// The signal is noted before the drafts are counted, and DraftGuard does the reverse, so one of the two
/// acts.
void on_ending_signal(int number) {
  pending_signal = number;
  if (open_drafts == 0) act_on_pending_signal();
}

void on_bus_error(int number, siginfo_t* info, void* /*context*/) {
  if (info->si_code != BUS_ADRERR) return die_by_signal(number);
  const int saved_errno = errno;
  on_ending_signal(number);
  // The faulting read must go on for the draft to be removed. It gets zeros, which are never committed.
  char* address = static_cast<char*>(info->si_addr);
  char* page = address - reinterpret_cast<uintptr_t>(address) % bytes_per_page;
  if (::mmap(page, bytes_per_page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
    exit_for_lost_page();
  errno = saved_errno;
}

}  // namespace

void handle_signals(int exit_code_for_bad_input) {
  bad_input_exit_code = exit_code_for_bad_input;
  bytes_per_page = static_cast<size_t>(::sysconf(_SC_PAGESIZE));
  struct sigaction ending{};
  ending.sa_handler = on_ending_signal;
  ending.sa_flags = SA_RESTART;
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    // What the caller ignores, as nohup does, stays ignored.
    struct sigaction inherited{};
    ::sigaction(number, nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN) ::sigaction(number, &ending, nullptr);
  }
  struct sigaction bus_error{};
  bus_error.sa_sigaction = on_bus_error;
  bus_error.sa_flags = SA_SIGINFO;
  ::sigaction(SIGBUS, &bus_error, nullptr);
}

DraftGuard::DraftGuard() {
  if (open_drafts++ == 0) act_on_pending_signal();
}

DraftGuard::~DraftGuard() {
  if (--open_drafts == 0) act_on_pending_signal();
}

void check_not_interrupted() {
  if (pending_signal != 0) fail("interrupted");
}

}  // namespace graft
