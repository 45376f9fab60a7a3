#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <utility>

namespace graft {

/// Why the engine would not let a rule fire where it matched. Thrown while a firing is under way, which
/// undoes the firing whole.
struct Refusal {
  enum class Reason {
    pinned,
    side_effect,
    control_flow,
    cycle,
    stateful,
    shared,
    dtype,
    shape,
    in_use,
    edge_growth,
    unknown_value,
    not_evaluated,
    invalid_node,
    no_kernel,
    cluster,
    gradient,
  };

  Reason reason;
  /// A sentence that names the nodes.
  std::string message;
};

/// As the audit counts them: "pinned", "side-effect".
std::string_view to_string(Refusal::Reason reason);

template <typename... Args>
[[noreturn]] void refuse(Refusal::Reason reason, fmt::format_string<Args...> format, Args&&... args) {
  throw Refusal{reason, fmt::format(format, std::forward<Args>(args)...)};
}

}  // namespace graft
