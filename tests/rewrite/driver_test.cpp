#include "engine/packs/load_rules.h"
#include "tests/rewrite/rewriting.h"

namespace graft::testing {
namespace {

RuleSet rules_of(const std::string& list) {
  return parse_rules("pack: p\nversion: 1.0.0\nrules:\n" + list, vocabulary());
}

/// x, then `length` nodes of one op in a row, then y.
Model chain_of(std::string_view op, int length) {
  Model model = model_of("y = Tanh(x)");
  Graph& chain = model.graph;
  Port last = chain.tensor_named("x");
  for (int i = 0; i < length; ++i)
    last = {chain.add(make_node(fmt::format("n{}", i), op, {{"T", DType::float32}}), {last})};
  chain.set_input(chain.node_named("y"), 0, last);
  return model;
}

TEST_CASE("rules that undo each other are stopped, and only they are named") {
  const Stop stop = rewritten(model_of("y = Sin(Identity(x))"), rules_of(R"(
  - {id: harmless, match: n = Identity(x), replace: n = x}
  - {id: there, match: n = Sin(x), replace: n = Cos(x)}
  - {id: back, match: n = Cos(x), replace: n = Sin(x)})"))
                        .stop;
  CHECK(stop.reason == Stop::Reason::loop);
  CHECK(stop.rules == std::vector<std::string>{"p/there", "p/back"});
  CHECK(stop.rounds < 10);
}

TEST_CASE("a rule that grows the graph without end is stopped and named") {
  const Stop stop = rewritten("y = Neg(x)", "match: n = Neg(x)\nreplace: n = Neg(Neg(Neg(x)))").stop;
  CHECK(stop.reason == Stop::Reason::growth);
  CHECK(stop.message == Has{"test/rule"});
}

TEST_CASE("a rule that needs many rounds is not taken for a loop") {
  Model model = chain_of("Neg", 300);
  model.graph.set_input(
      model.graph.node_named("n0"), 0,
      {model.graph.add(make_node("mark", "Abs", {{"T", DType::float32}}), {model.graph.tensor_named("x")})});
  const Rewritten result = rewritten(model, rules_of(R"(
  - {id: second, match: n = Neg(Sin(x)), replace: n = Abs(x)}
  - {id: first, match: n = Neg(Abs(x)), replace: n = Sin(x)})"));
  CHECK(result.stop.reason == Stop::Reason::stable);
  CHECK(result == graph("y = Tanh(Abs(x))"));
}

TEST_CASE("a rule that waits sees only what the rules before it have settled on") {
  const auto after = [](const std::string& waits) {
    return rewritten(model_of("y = Exp(Abs(x))"), rules_of(R"(
  - {id: second, match: n = Exp(Sin(x)), replace: n = Tanh(x)}
  - {id: first, match: n = Abs(x), replace: n = Sin(x)}
  - {id: last, match: n = Sin(x), replace: n = Cos(x), waits: )" +
                                                           waits + "}"));
  };
  CHECK(after("false") == graph("y = Exp(Cos(x))"));
  CHECK(after("true") == graph("y = Tanh(x)"));
}

TEST_CASE("a rule is tried wherever its number is, at any precision and however late it appears") {
  const char* drop_tenth = "match: y = x * 0.1\nreplace: y = Neg(x)";
  for (const std::string dtype : {"float16", "bfloat16", "float32", "float64"}) {
    const std::string input = "x = Placeholder(dtype=" + dtype + "); ";
    CHECK(rewritten(input + "y = x * 0.1", drop_tenth) == graph(input + "y = Neg(x)"));
  }
  CHECK(rewritten(model_of("y = Exp(x * (3.0 - 2.0))"), built_in("inference")) == graph("y = Exp(x)"));
}

TEST_CASE("an unmet count is reported with the count") {
  const Stop stop = rewritten("y = Neg(x)", "match: n = Exp(x)\nreplace: n = x\nfires: {min: 1}").stop;
  CHECK(stop.reason == Stop::Reason::unmet_count);
  CHECK(stop.message == Has{"fired 0 times, but its 'fires' asks for at least 1"});
  CHECK(
      rewritten("y = Neg(Exp(Exp(x)))", "match: n = Exp(x)\nreplace: n = x\nfires: {max: 1}").stop.message ==
      Has{"at most 1"});
}

TEST_CASE("a long chain collapses in one pass, without recursion") {
  Model model = chain_of("Identity", 20'000);
  Journal journal(Journal::Detail::counts);
  CHECK(apply_until_stable(model, built_in("default"), journal).rounds == 2);
  CHECK(graph(model) == graph("y = Tanh(x)"));
}

TEST_CASE("stopping after some firings gives the graph as it was then") {
  Model model = chain_of("Identity", 5);
  Journal journal;
  CHECK(apply_until_stable(model, built_in("default"), journal, {.firing_limit = 3}).reason ==
        Stop::Reason::firing_limit);
  CHECK(graph(model) == graph("y = Tanh(Identity(Identity(x)))"));
}

}  // namespace
}  // namespace graft::testing
