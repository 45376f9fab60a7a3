#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

#include "engine/base/error.h"

namespace graft::cli {

/// Whether --quiet was given.
bool& quiet();

/// To standard output.
void print_result(std::string_view text);
/// To standard error. A failure there has nowhere to be told, and changes neither the run nor its exit code.
void print_aside(std::string_view text);
/// To standard error, in colour on a terminal unless NO_COLOR is set. --quiet hides warnings, but for
/// those of a departure from a lock.
void print_diagnostic(const Diagnostic& diagnostic);
void print_warning(std::string message);

/// Warns of those of the flags that were given, each listed with whether it was. `circumstance` continues
/// "--seed has no effect".
void warn_of_idle_flags(std::initializer_list<std::pair<const char*, bool>> flags,
                        std::string_view circumstance, std::string remedy);

}  // namespace graft::cli
