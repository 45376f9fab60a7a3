#pragma once

#include <functional>
#include <string>

#include "engine/graph/journal.h"
#include "engine/graph/model.h"

namespace graft {

/// Inlines every call that may be, in the main graph and in the functions that are still called then.
/// A call in the main graph whose name `survives` stays, as an IdentityN of its results.
void inline_calls(Model& model, const std::function<bool(const std::string&)>& survives, Journal& journal);

}  // namespace graft
