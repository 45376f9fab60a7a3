#include "engine/notation/graph_notation.h"
#include "tests/rewrite/rewriting.h"

namespace graft::testing {
namespace {

/// What `formulas` gives for a function of the integers i and j.
std::string formula_for(const std::string& statements) {
  Model model = model_of("y = PartitionedCall([1, 2], f='f', Tin=[int32, int32], Tout=[int32])");
  const std::string arguments = "i = Placeholder(dtype=int32); j = Placeholder(dtype=int32)\n";
  model.functions["f"] = parse_function("f", Snippet(arguments + statements, "f"));
  const Rewritten result =
      rewritten(std::move(model),
                one_rule("match: n = PartitionedCall(...)\nreplace: set_device(n, formulas(n.attrs.f)[0])"));
  REQUIRE(result.journal.firing_count() == 1);
  return result.model.graph.node(*result.model.graph.find("y")).device;
}

TEST_CASE("a formula numbers the arguments, shows scalars and looks through Identities") {
  CHECK(formula_for("r = Identity(Identity(j) + 1)") == "AddV2($1, 1)");
  CHECK(formula_for("s = Split(0, i * [1, 2], num_split=2); r = Neg(s:1)") == "Neg(Split(0, Mul($0, _)):1)");
}

TEST_CASE("a formula is cut short where it is deep or wide") {
  CHECK(formula_for("r = Neg(Abs(Neg(Abs(Neg(i)))))") == "Neg(Abs(Neg(Abs(_))))");
  CHECK(formula_for("r = Neg(AddN([i, j, i, j, i]))") == "Neg(_)");
}

}  // namespace
}  // namespace graft::testing
