#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/graph/journal.h"
#include "engine/graph/model.h"

namespace graft {

/// Whose marks keep a call from being inlined: `_noinline`, and those that ask for XLA.
enum class HeededMarks { call_and_function, call, none };

/// Inlines every call that may be, in the main graph and in the functions that are still called then.
/// A call in the main graph whose name `survives` stays, as an IdentityN of its results.
/// Returns a note on each function that stays though no marks were to be heeded.
std::vector<std::string> inline_calls(Model& model, const std::function<bool(const std::string&)>& survives,
                                      Journal& journal, HeededMarks heeded = HeededMarks::call_and_function);

/// As in inline_call.h. A rule heeds only the call's marks, since it can take no others off. A call that
/// `survives` stays, as an IdentityN of its results.
bool inline_call(Graph& graph, NodeId call, const FunctionLibrary& library, HeededMarks heeded,
                 bool survives);

}  // namespace graft
