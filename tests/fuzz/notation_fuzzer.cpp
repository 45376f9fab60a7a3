#include "engine/notation/graph_notation.h"
#include "engine/packs/load_rules.h"
#include "engine/rewrite/driver.h"
#include "tests/fuzz/harness.h"

namespace graft::fuzzing {

/// The first letter chooses what the rest is read as: a pattern, a condition, or else a graph.
void exercise(std::string_view input) {
  if (input.empty()) return;
  const std::string text(input.substr(1));
  if (input[0] == 'p') {
    parse_search(text, {}, vocabulary());
  } else if (input[0] == 'c') {
    parse_search("n = Add(x, const y)", {text}, vocabulary());
  } else {
    graph_notation(parse_model(Snippet(text, "input"), {.lenient = input[0] == 'l'}).graph);
  }
}

}  // namespace graft::fuzzing
