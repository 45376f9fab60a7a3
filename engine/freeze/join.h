#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "engine/freeze/freeze.h"

namespace graft {

struct ResizedJoin {
  /// Both models in one graph, but not connected.
  Model apart;
  /// The mapped inputs whose size changes, each with the shape that it is now fed.
  std::vector<Cut> inputs;
};

/// Adds `other` to `into`, with `prefix/` before each name, and with its functions, variables, tables, assets
/// and initializers. It is first cut down to its default signature or its sinks, as `freeze` would.
///
/// In each pair of `input_map`, the readers of the first tensor read the second instead, and a Placeholder
/// that is mapped goes. The first is looked for in `other`, then in the joined graph; the second in the
/// joined graph. A name that both have is `into`'s when `other` is what feeds it. So `{"x", "logits"}` feeds
/// the imported graph, and `{"image", "prefix/decoded"}` is fed by it. A key of a signature stands for its
/// tensor. Where `into` has a default signature, it gains the imported inputs and outputs that stay open.
/// Gives what `check_resized_join` needs, if an input is now fed another fixed size.
std::optional<ResizedJoin> import_model(Model& into, Model other, const std::string& prefix,
                                        const std::vector<std::pair<std::string, std::string>>& input_map,
                                        Journal& journal);

}  // namespace graft
