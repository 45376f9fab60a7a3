#include "engine/graph/resources.h"

#include "tests/support/notation.h"
#include "tests/support/testing.h"

namespace graft::testing {
namespace {

const std::string anonymous = "shared_name='cd2c89b7-88b7-44c8-ad83-06c2a9158347'";

/// Whether the nodes `a` and `b` of this op, with these attributes, are one variable or table.
bool are_one(const std::string& op, const std::string& of_a, const std::string& of_b) {
  const std::string call =
      op + (op == "HashTableV2" ? "(key_dtype=int64, value_dtype=int64" : "(dtype=float32, shape=[]");
  const auto node = [&](const std::string& attrs) {
    return call + (attrs.empty() ? "" : ", ") + attrs + ")";
  };
  const Model model = model_of("a = " + node(of_a) + "; b = " + node(of_b), {"a", "b"});
  const auto identity = [&](const char* name) {
    return resource_identity(model.graph.node(model.graph.node_named(name)));
  };
  return identity("a") && identity("a") == identity("b");
}

TEST_CASE("a shared name holds within one container, and the default container is localhost") {
  for (const std::string op : {"VarHandleOp", "VariableV2", "HashTableV2"}) {
    CHECK(are_one(op, "shared_name='n'", "shared_name='n'"));
    CHECK(are_one(op, "shared_name='n'", "shared_name='n', container='localhost'"));
    CHECK_FALSE(are_one(op, "shared_name='n'", "shared_name='n', container='other'"));
  }
}

TEST_CASE("each op has its own meaning for an empty shared name") {
  CHECK(are_one("VarHandleOp", "", ""));
  CHECK_FALSE(are_one("VariableV2", "", ""));
  CHECK(are_one("VariableV2", "", "shared_name='a'"));
  CHECK_FALSE(are_one("HashTableV2", "", "shared_name='a'"));
  CHECK(are_one("HashTableV2", "use_node_name_sharing=true", "shared_name='a'"));
}

TEST_CASE("the anonymous name keeps handles apart, but not reference variables") {
  CHECK_FALSE(are_one("VarHandleOp", anonymous, anonymous));
  CHECK(are_one("VariableV2", anonymous, anonymous));
}

TEST_CASE("a saved value goes to the nodes of its own variable, and to no others") {
  const auto handle = [](const std::string& name, const std::string& attrs) {
    return name + " = VarHandleOp(dtype=float32, shape=[], " + attrs + ")\n";
  };
  Model model = model_of(handle("v", "shared_name='n'") + handle("alias", "shared_name='n'") +
                         handle("first", anonymous) + handle("second", anonymous));
  model.variables = {{"v", {"key of v", {}}}, {"first", {"key of first", {}}}};
  share_saved_values(model);
  CHECK(model.variables.at("alias").key == "key of v");
  CHECK_FALSE(model.variables.contains("second"));
}

}  // namespace
}  // namespace graft::testing
