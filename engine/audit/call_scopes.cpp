#include "engine/audit/call_scopes.h"

#include <re2/re2.h>

namespace graft {

std::string without_call_scopes(std::string text) {
  static const RE2 call_scopes(R"(\b((Stateful)?PartitionedCall(_\d+)?/)+)");
  RE2::GlobalReplace(&text, call_scopes, ".../");
  return text;
}

}  // namespace graft
