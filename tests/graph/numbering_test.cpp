#include "engine/graph/numbering.h"

#include "engine/base/hash.h"
#include "tests/support/notation.h"
#include "tests/support/testing.h"

namespace graft::testing {
namespace {

uint64_t number_of(const std::string& text, Likeness likeness) {
  const Model model = model_of(text);
  const Graph& graph = model.graph;
  const Numbering numbering(graph, likeness, [&](NodeId id) {
    const Node& node = graph.node(id);
    return hash_bytes(node.is("Placeholder") ? node.name : "", operation_hash(node, likeness));
  });
  return numbering.of(graph.tensor_named("y"));
}

/// The likenesses under which the two are the same computation.
std::string alike_as(const std::string& a, const std::string& b) {
  std::string names;
  for (const auto& [likeness, name] : {std::pair{Likeness::written, "written "},
                                       {Likeness::interchangeable, "interchangeable "},
                                       {Likeness::value, "value"}}) {
    if (number_of(a, likeness) == number_of(b, likeness)) names += name;
  }
  return names;
}

TEST_CASE("names and attributes that have their default never count") {
  CHECK(alike_as("m = MatMul(a, b); y = Neg(m)", "y = Neg(MatMul(a, b, transpose_a=false))") ==
        "written interchangeable value");
  CHECK(alike_as("y = MatMul(a, b)", "y = MatMul(a, b, transpose_a=true)").empty());
}

TEST_CASE("recorded shapes and the order of commutative operands count only as written") {
  CHECK(alike_as("y = Neg(x)", "y = Neg(x, _output_shapes=[[2]])") == "interchangeable value");
  CHECK(alike_as("y = a * b", "y = b * a") == "interchangeable value");
}

TEST_CASE("operands keep their order where it changes the bits") {
  CHECK(alike_as("y = a - b", "y = b - a").empty());
  CHECK(alike_as("y = Maximum(a, b)", "y = Maximum(b, a)").empty());
  const std::string texts = "a = Placeholder(dtype=string); b = Placeholder(dtype=string); ";
  CHECK(alike_as(texts + "y = Add(a, b)", texts + "y = Add(b, a)").empty());
}

TEST_CASE("where and when a node runs does not change its value") {
  CHECK(alike_as("y = Neg(x)", "y = Neg(x, device='/cpu:0')") == "value");
  CHECK(alike_as("y = Neg(x)", "y = Neg(x, _class=['loc:@x'])") == "value");
  CHECK(alike_as("y = Neg(x)", "y = Neg(x, ^z)") == "value");
  CHECK(alike_as("y = Neg(b)", "n = IdentityN([a, b]); y = Neg(n:1)") == "value");
}

TEST_CASE("a difference counts however far upstream it lies") {
  CHECK(alike_as("y = Sin(Abs(Neg(a)) - Abs(Neg(b)))", "y = Sin(Abs(Neg(b)) - Abs(Neg(a)))").empty());
  CHECK(alike_as("s = Split(0, x, num_split=2); y = Neg(s:0)", "s = Split(0, x, num_split=2); y = Neg(s:1)")
            .empty());
}

TEST_CASE("the value that leaves a loop depends on the loop's body") {
  const auto loop = [](const std::string& step) {
    return "m = Merge(Enter(x, frame_name='f'), next); s = Switch(m, LoopCond(IsFinite(m)));"
           "next = NextIteration(" +
           step + "(s:1)); y = Exit(s:0)";
  };
  CHECK(number_of(loop("Exp"), Likeness::value) == number_of(loop("Exp"), Likeness::value));
  CHECK(number_of(loop("Exp"), Likeness::value) != number_of(loop("Square"), Likeness::value));
}

}  // namespace
}  // namespace graft::testing
