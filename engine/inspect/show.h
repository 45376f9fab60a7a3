#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/inspect/inspect.h"
#include "engine/io/model/saved_model_outline.h"

namespace graft {

/// The flags of TensorFlow's `saved_model_cli show`.
struct ShowQuery {
  bool all = false;
  /// Separated by commas.
  std::optional<std::string> tag_set{};
  std::optional<std::string> signature{};
  bool list_ops = false;
};

/// As text, the very lines of that tool, which scripts read, short of its list of Python functions.
std::string show_saved_model(std::vector<MetaGraphOutline> meta_graphs, const ShowQuery& query,
                             Rendering rendering);

}  // namespace graft
