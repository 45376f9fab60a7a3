#pragma once

#include "engine/definitions/definition.h"

namespace graft {

/// Fills in the `op` and the `inputs` of a definition that has its statements, and checks those. `heading` is
/// the call before the colon. `stated` is the signature that the op has already, or null.
void settle_signature(Definition& definition, const Syntax& written, const Op* stated);

}  // namespace graft
