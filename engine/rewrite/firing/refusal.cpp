#include "engine/rewrite/firing/refusal.h"

#include <array>

namespace graft {

std::string_view to_string(Refusal::Reason reason) {
  constexpr std::array names = {"pinned",       "side-effect", "control-flow",  "cycle",
                                "stateful",     "shared",      "dtype",         "shape",
                                "in-use",       "edge-growth", "unknown-value", "not-evaluated",
                                "invalid-node", "no-kernel",   "cluster",       "gradient"};
  return names[static_cast<size_t>(reason)];
}

}  // namespace graft
