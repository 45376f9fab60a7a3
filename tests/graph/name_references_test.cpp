#include "engine/graph/name_references.h"

#include "tests/support/notation.h"
#include "tests/support/testing.h"

namespace graft::testing {
namespace {

std::string colocation_after(const std::string& groups, const std::string& from, const std::string& to) {
  const Model model = model_of("y = Neg(x, _class=" + groups + ")");
  Node node = model.graph.node(model.graph.node_named("y"));
  follow_colocation(node, renaming(from, to));
  const AttrValue* followed = node.attrs.find(colocation_attr);
  return followed != nullptr ? to_string(*followed) : "none";
}

TEST_CASE("colocation keeps its order and its other entries, and names no node twice") {
  CHECK(colocation_after("['loc:@a', 'other', 'loc:@b']", "a", "c") == "['loc:@c', 'other', 'loc:@b']");
  CHECK(colocation_after("['loc:@a', 'loc:@b']", "a", "b") == "['loc:@b']");
  CHECK(colocation_after("['loc:@a']", "a", "") == "none");
}

}  // namespace
}  // namespace graft::testing
