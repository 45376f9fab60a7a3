#pragma once

#include <re2/re2.h>

#include <memory>
#include <string>

#include "engine/base/error.h"

namespace graft {

/// The regular expression that was given with a flag. Fails, naming the flag, if it is none.
inline std::shared_ptr<const RE2> flag_pattern(std::string_view flag, const std::string& text) {
  auto pattern = std::make_shared<const RE2>(text, RE2::Quiet);
  if (!pattern->ok()) fail("{} '{}' is no regular expression: {}", flag, text, pattern->error());
  return pattern;
}

}  // namespace graft
