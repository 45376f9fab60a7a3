#include <random>

#include "engine/base/text.h"
#include "engine/packs/load_rules.h"
#include "engine/rewrite/expressions/vocabulary.h"
#include "tests/rewrite/rewriting.h"

namespace graft::testing {
namespace {

/// Rules r0, r1, ... of these keys. Each has a condition of its own, so that none shadows another.
RuleSet numbered_rules(const std::vector<std::string>& all_keys, std::string_view first_condition = "true") {
  std::string yaml = "pack: p\nrules:\n";
  for (size_t i = 0; i < all_keys.size(); ++i) {
    std::string keys = all_keys[i];
    const std::string where = fmt::format("where: [{}, {} >= 0, ", first_condition, i);
    keys.replace(keys.find("where: ["), 8, where);
    yaml += fmt::format("  - {{id: r{}, {}}}\n", i, keys);
  }
  return parse_rules(yaml, vocabulary());
}

std::string rule_keys(std::string_view match, std::string_view where, std::string_view replace) {
  return fmt::format(R"(match: "{}", where: ["{}"], replace: "{}")", match, where, replace);
}

/// Each firing in order, each rule's refusals, and the result; or else the error.
std::string story_of(const std::string& text, const RuleSet& rules) {
  Model model = model_of(text);
  Journal journal;
  std::string story;
  const auto on_pass = [&](const Rule& rule, int round, double /*seconds*/) {
    const Journal::Tally& tally = journal.tally(rule.rewriter);
    story += fmt::format("{} {} {}", round, rule.rewriter->id, tally.firings);
    for (const auto& [reason, count] : tally.refusals) story += fmt::format(" {}={}", reason, count);
    story += "\n";
  };
  try {
    apply_until_stable(model, rules, journal, {.firing_limit = 200, .on_pass = on_pass});
  } catch (const Error& error) {
    story += error.diagnostics().front().message;
  }
  for (const NodeId id : model.graph.nodes()) {
    story += fmt::format("{} = {}", model.graph.name(id), model.graph.node(id).op->name);
    for (const Port input : model.graph.inputs(id)) story += " " + model.graph.name(input);
    story += "\n";
  }
  return story;
}

TEST_CASE("rules with one pattern each fire where their own conditions hold") {
  const RuleSet rules = numbered_rules({
      rule_keys("n = Neg(x)", "n.name == 'nowhere'", "n = Tan(x)"),
      rule_keys("m = Neg(z)", "m.name == 'b'", "m = Sin(z)"),
      rule_keys("n = Neg(x, T=int64)", "true", "n = Abs(x)"),
      rule_keys("n = Neg(x, T=float32)", "n.name == 'c'", "n = Cos(x)"),
  });
  CHECK(rewritten(model_of("a = Neg(x); b = Neg(a); c = Neg(b); y = Exp(c)"), rules) ==
        graph("a = Neg(x); b = Sin(a); c = Cos(b); y = Exp(c)"));
}

TEST_CASE("a rule sees what was changed since another with its pattern looked") {
  const RuleSet rules = numbered_rules({
      rule_keys("n = Neg(x)", "x.op == 'Tan'", "n = x"),
      rule_keys("n = Sin(x)", "true", "n = Cos(x)"),
      rule_keys("n = Neg(x)", "x.op == 'Cos'", "n = Abs(x)"),
      rule_keys("n = Neg(x)", "x.op != 'Tan'", "n = Exp(x)"),
  });
  CHECK(rewritten(model_of("y = Neg(Sin(x))"), rules) == graph("y = Abs(Cos(x))"));
}

TEST_CASE("a firing makes a later root match in the same pass") {
  const RuleSet rules = numbered_rules({
      rule_keys("n = Neg(x)", "x.op == 'Tan'", "n = x"),
      rule_keys("n = Neg(x)", "x.op == 'Sin'", "n = Sin(x)"),
      rule_keys("n = Neg(x)", "x.op != 'Tan'", "n = Exp(x)"),
  });
  CHECK(rewritten(model_of("y = Neg(Neg(Neg(Sin(x))))"), rules) == graph("y = Sin(Sin(Sin(Sin(x))))"));
}

TEST_CASE("among many tests of a name, each rule finds its own nodes") {
  std::vector<std::string> keys(10);
  for (size_t i = 0; i < keys.size(); ++i)
    keys[i] = rule_keys("n = Neg(x)", fmt::format("matches(n.name, '^t{}_')", i), "n = Sin(x)");
  keys.push_back(rule_keys("n = Neg(x)", "n.name == 'a.c'", "n = Tan(x)"));
  keys.push_back(rule_keys("n = Neg(x)", "n.name in ['ab', 'abc']", "n = Cos(x)"));
  keys.push_back(rule_keys("n = Neg(x)", "'7_' in n.name", "n = Abs(x)"));
  CHECK(rewritten(model_of("abcd = Neg(x); at7_ = Neg(abcd); t7_ = Neg(at7_); abc = Neg(t7_); y = Exp(abc)"),
                  numbered_rules(keys)) == graph("y = Exp(Cos(Sin(Abs(Neg(x)))))"));
}

TEST_CASE("rules that differ in a number each match it to the precision of the constant") {
  const RuleSet rules = numbered_rules({
      rule_keys("n = Sub(x, 3)", "true", "n = Tan(x)"),
      rule_keys("n = Sub(x, 0.1)", "true", "n = Sin(x)"),
      rule_keys("n = Sub(x, [3, 4])", "true", "n = Cos(x)"),
  });
  const std::string input = "x = Placeholder(dtype=float16, shape=[2]); ";
  CHECK(rewritten(model_of(input + "y = Sub(Sub(Sub(x, [3, 5]), [3, 4]), 0.1)"), rules) ==
        graph(input + "y = Sin(Cos(Sub(x, [3, 5])))"));
}

TEST_CASE("an error to the right of an unknown is raised among rules with one pattern") {
  const RuleSet rules = numbered_rules({
      rule_keys("n = Neg(x)", "n.attrs['none'] == 1 and x.op == 'Tan'", "n = x"),
      rule_keys("n = Neg(x)", "n.attrs['none'] == 1 and n.name > 3", "n = x"),
  });
  CHECK(story_of("y = Neg(x)", rules) == Has{"'>' cannot take a text and an integer"});
}

TEST_CASE("a function of the library's user is called for every rule") {
  static int calls = 0;
  register_rule_function(describe_function("is_third_call()", "For a test.",
                                           [](const RuleCall&) -> Value { return ++calls == 3; }));
  const RuleSet rules = numbered_rules({
      rule_keys("n = Neg(x)", "is_third_call()", "n = Sin(x)"),
      rule_keys("n = Neg(x)", "is_third_call()", "n = Cos(x)"),
      rule_keys("n = Neg(x)", "is_third_call()", "n = Tan(x)"),
  });
  CHECK(rewritten(model_of("y = Neg(x)"), rules) == graph("y = Tan(x)"));
}

class RandomPacks {
 public:
  explicit RandomPacks(unsigned seed) : random_(seed) {}

  std::string graph_text() {
    std::vector<std::string> names = {"u", "v", "w"};
    std::string text =
        "u = Placeholder(dtype=float32, shape=[2, 3]); v = Placeholder(dtype=float32, shape=[-1, 3]);"
        "w = Placeholder(dtype=float32)";
    for (int i = 0; i < 40; ++i) {
      const std::string second =
          below(2) == 0 ? one_of(names) : one_of({"1.0", "2.0", "0.1", "[1.0, 2.0, 3.0]"});
      text += below(3) == 0
                  ? fmt::format("; n{} = {}({})", i, one_of({"Neg", "Sin"}), one_of(names))
                  : fmt::format("; n{} = {}({}, {})", i, one_of({"Mul", "Sub"}), one_of(names), second);
      names.push_back(fmt::format("n{}", i));
    }
    return text;
  }

  std::string rule() {
    const std::string match =
        one_of({"y = Mul(x, _)", "y = Mul(x, _z)", "y = Mul(x, x)", "y = Sub(_, x)",
                "y = Sub(x, _, T=float32)", "y = Sub(x, _, T=int64)", "y = Mul(x, 1)", "y = Mul(x, 0.1)",
                "y = Mul(x, [1, 2, 3])", "y = Mul(x, const _c)", "y = Neg(x, T=_t)", "y = Neg(x)",
                "y = Mul(Neg(x), _)", "_s = Sin(x); y = Neg(x)", "y = Neg|Sin(x)"});
    const std::string replace = one_of({"y = x", "y = Neg(x)", "y = Cos(x)", "y = Cast(x, DstT=int32)"});
    return rule_keys(match, condition(2), replace) + one_of({"", "", "", ", once: true", ", waits: true"});
  }

 private:
  std::string condition(int depth) {
    if (depth > 0 && below(2) == 0) {
      const std::string left = condition(depth - 1);
      return fmt::format("({} {} {})", left, one_of({"and", "and", "and", "and not", "or"}),
                         condition(depth - 1));
    }
    // These raise an error and a refusal.
    if (below(150) == 0) return "y.name > 3";
    if (below(30) == 0) return "len(zip(y.inputs, [1, 2, 3])) == 2";
    return fmt::format(fmt::runtime(one_of({"x.rank == {} % 3", "x.shape[0] == {} % 4", "x.size > {}",
                                            "matches(y.name, '^n{}')", "y.name == 'n{}'", "'{}' in y.name",
                                            "len(x.consumers) * 9 == {} + x.rank", "x.op == 'Cos' and {} > 9",
                                            "y.name in ['n{}', 'n7']", "is_const(y.inputs[-1]) and {} < 5"})),
                       below(40));
  }

  size_t below(size_t limit) { return random_() % limit; }
  std::string one_of(const std::vector<std::string>& choices) { return choices[below(choices.size())]; }

  std::mt19937 random_;
};

TEST_CASE("rules fire, fail and are refused alike whether or not they share their work") {
  register_rule_function(
      describe_function("unshared()", "For a test.", [](const RuleCall&) -> Value { return true; }));
  std::string stories;
  for (unsigned seed = 0; seed < 100; ++seed) {
    CAPTURE(seed);
    RandomPacks random(seed);
    const std::string text = random.graph_text();
    std::vector<std::string> keys(80);
    for (std::string& rule : keys) rule = random.rule();
    const std::string story = story_of(text, numbered_rules(keys, "\"y.name != ''\""));
    REQUIRE(story == story_of(text, numbered_rules(keys, "unshared()")));
    stories += story;
  }
  for (const char* part : {"cannot take", "invalid-node=", "dtype=", "= Cos", "\n3 p/r0"})
    CHECK(stories.find(part) != std::string::npos);
}

TEST_CASE("side nodes are found among many consumers, also those that a firing has just made") {
  std::string text = "first = Sin(x)";
  for (int i = 0; i < 40; ++i) text += fmt::format("; n{} = Neg(x)", i);
  const RuleSet rules = one_rule(
      "match: s = Sin(x); n = Neg(x)\n"
      "where: s.name == ('first' if n.name == 'n0' else 'n' + str(len([c for c in x.consumers if c.op == "
      "'Sin']) - 2))\n"
      "replace: n = Sin(x)");
  const Rewritten result = rewritten(model_of(text), rules);
  CHECK(result.journal.firing_count() == 40);
  CHECK(result.stop.rounds == 2);
}

}  // namespace
}  // namespace graft::testing
