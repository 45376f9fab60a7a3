#pragma once

#include "engine/rules/check.h"
#include "engine/rules/rule_scope.h"

namespace graft {

/// The check that a YAML mapping describes, under the full `id`. Null if it has errors.
std::shared_ptr<const Check> read_check(const Yaml& written, std::string id, const PackScope& scope);

}  // namespace graft
