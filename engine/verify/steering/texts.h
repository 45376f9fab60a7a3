#pragma once

#include <string>
#include <vector>

#include "engine/verify/steering/tape.h"

namespace graft {

/// Texts on which the step may act otherwise than on `text`: that text with capitals, spaces, punctuation,
/// digits or accents, at length, and with what the step's own patterns and separators match. Their number
/// does not depend on `text`.
std::vector<std::string> variants_of_text(const std::string& text, const TapedStep& step);

}  // namespace graft
