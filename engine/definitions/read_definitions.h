#pragma once

#include <optional>
#include <span>

#include "engine/definitions/use_definitions.h"
#include "engine/ops/defined_ops.h"
#include "engine/yaml/yaml.h"

namespace graft {

/// Checks the `definitions` of all the packs of one run, and adds their ops to `scope`, which must be the
/// innermost. An op whose definition is wrong is added without a signature, so that it causes no more errors.
Definitions read_definitions(std::span<const std::optional<Yaml>> packs, OpScope& scope, Problems& problems);

/// Lets what is parsed next name these ops.
void add_defined_ops(const Definitions& definitions, OpScope& scope);

}  // namespace graft
