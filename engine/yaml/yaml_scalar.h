#pragma once

#include "engine/yaml/yaml.h"

namespace graft {

/// Where a value starts, past the anchor and the tag that may lead it.
size_t skip_yaml_properties(std::string_view source, size_t at);

/// The scalar that starts at `start` and reads as `value`, with the place of each of its bytes.
Yaml locate_scalar(const std::shared_ptr<const SourceFile>& file, size_t start, const std::string& value);

}  // namespace graft
