#include "engine/graph/graph.h"

#include "engine/graph/journal.h"
#include "engine/graph/traversal.h"
#include "tests/support/testing.h"

namespace graft::testing {
namespace {

struct Chain {
  Graph graph;
  NodeId x = graph.add(make_placeholder("x", DType::float32, {2}));
  NodeId a = graph.add(make_identity("a", DType::float32), {{x}});
  NodeId y = graph.add(make_identity("y", DType::float32), {{a}});
};

using Names = std::vector<std::string>;

}  // namespace

TEST_CASE_FIXTURE(Chain, "an edit that is not committed leaves no trace") {
  graph.add_control(x, y);
  graph.add_control(a, y);
  {
    const Graph::Edit edit(graph);
    graph.redirect({a}, {x});
    graph.remove(a);
    graph.rename(y, "a");
    graph.add(make_identity("y", DType::float32), {{x}});
  }
  CHECK(graph.nodes() == std::vector{x, a, y});
  CHECK(graph.find("a") == a);
  CHECK(graph.input(y, 0) == Port{a});
  CHECK(graph.uses(x).size() == 1);
  CHECK(graph.has_control(a, y));
  CHECK(graph.has_control(x, y));
}

TEST_CASE_FIXTURE(Chain, "the journal names the net effect of an edit") {
  Graph::Edit edit(graph);
  graph.remove(y);
  graph.rename(a, "y");
  Journal journal;
  journal.record({.rewriter = std::make_shared<Rewriter>(Rewriter{.id = "test"})}, graph, edit.commit());
  CHECK(journal.firings().at(0).removed == Names{"a"});
  CHECK(journal.firings().at(0).added.empty());
  CHECK(journal.firings().at(0).changed == Names{"y"});
}

TEST_CASE_FIXTURE(Chain, "a cycle is listed") {
  graph.add_control(y, a);
  CHECK(error_of([&] { topological_order(graph); }) == Has{"cycle through a, y"});
}

TEST_CASE_FIXTURE(Chain, "a wrong name gets the nearest") {
  graph.rename(a, "dense/BiasAdd");
  CHECK(error_of([&] { graph.tensor_named("dense/BaisAdd:0"); }) == Has{"did you mean 'dense/BiasAdd'?"});
  CHECK(error_of([&] { graph.tensor_named("y:1"); }) == Has{"has 1 output"});
}

TEST_CASE("a long chain listed consumer first is ordered without recursion") {
  constexpr NodeId length = 100'000;
  Graph graph;
  for (NodeId id = 0; id < length; ++id) graph.add(make_node("n" + std::to_string(id), "NoOp"));
  for (NodeId id = 1; id < length; ++id) graph.add_control(id, id - 1);
  const std::vector<NodeId> order = topological_order(graph);
  CHECK(order.front() == length - 1);
  CHECK(order.back() == 0);
}

}  // namespace graft::testing
