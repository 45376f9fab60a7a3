#pragma once

#include "engine/base/error.h"

namespace graft {

/// Runs `body`, and leads any error of it with `place`. Code that runs for every node catches the error
/// itself instead, so that it spells out the place only on failure.
template <typename Body>
auto in_context(std::string_view place, const Body& body) {
  try {
    return body();
  } catch (const Error& error) {
    throw error.within(place);
  }
}

}  // namespace graft
