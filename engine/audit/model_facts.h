#pragma once

#include <map>
#include <string>

#include "engine/graph/model.h"

namespace graft {

/// Parts other than nodes, by name. Two parts are the same just when their texts are.
using NamedFacts = std::map<std::string, std::string>;

/// Signatures, initializers, collections, and digests of saved values and assets, which it reads.
NamedFacts facts_of_model(const Model& model);
/// Its arguments, results and attributes.
NamedFacts facts_of_function(const Function& function);

}  // namespace graft
