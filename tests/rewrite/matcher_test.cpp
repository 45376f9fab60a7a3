#include "engine/packs/load_rules.h"
#include "engine/rewrite/find.h"
#include "tests/rewrite/rewriting.h"

namespace graft::testing {
namespace {

/// The bindings of each match, as "a=x b=y; ...".
std::string bound_in(std::string text, std::string pattern, const std::vector<std::string>& conditions = {}) {
  Model model = model_of(std::move(text));
  std::string all;
  for (const PatternMatch& found :
       find_matches(model, parse_search(std::move(pattern), conditions, vocabulary()))) {
    all += found.root + ":";
    for (const auto& [name, value] : std::map(found.bindings.begin(), found.bindings.end())) {
      all.append(" ").append(name).append("=").append(value);
    }
    all += ";";
  }
  return all;
}

bool holds_for(const std::string& text, const std::string& condition) {
  return !bound_in(text, "n = Neg(x)", {condition}).empty();
}

TEST_CASE("commutative ops match in either order, with backtracking") {
  CHECK(bound_in("y = Mul(p, q) + q", "Mul(a, b) + a") == "y: a=q b=p;");
  CHECK(bound_in("y = q + Mul(p, q)", "Mul(a, b) + a") == "y: a=q b=p;");
  CHECK(bound_in("y = Sub(q, Neg(p))", "Neg(a) - b").empty());
}

TEST_CASE("a condition that fails in one order is tried in the other") {
  CHECK(bound_in("y = p * q", "a * b", {"a.name == 'q'"}) == "y: a=q b=p;");
}

TEST_CASE("joining strings does not commute") {
  CHECK(bound_in("s = Placeholder(dtype=string); y = Add('a', s)", "Add(x, const c)").empty());
}

TEST_CASE("a repeated name is the same tensor, port and all") {
  CHECK(bound_in("s = Split(0, x, num_split=2); y = Sub(s:0, s:1)", "Sub(a, a)").empty());
  CHECK(bound_in("s = Split(0, x, num_split=2); y = Sub(s:1, s:1)", "Sub(a, a)") == "y: a=s:1;");
}

TEST_CASE("a number matches a constant filled with it, to the precision of its type") {
  CHECK(bound_in("y = x * [0.1, 0.1]", "a * 0.1") == "y: a=x;");
  CHECK(bound_in("y = x * [0.1, 0.2]", "a * 0.1").empty());
  CHECK(bound_in("i = Placeholder(dtype=int32); y = i * 0", "a * 0.5").empty());
  CHECK(bound_in("y = x * Identity(1.0)", "a * 1") == "y: a=x;");
}

TEST_CASE("an absent attribute has its default") {
  CHECK(bound_in("y = MatMul(p, q)", "MatMul(_, _, transpose_a=false, transpose_b=t)") == "y: t=false;");
  CHECK(bound_in("y = MatMul(p, q, transpose_a=true)", "MatMul(_, _, transpose_a=false)").empty());
}

TEST_CASE("lists and the remaining inputs are bound") {
  const std::string concat = "axis = Const(value=0, dtype=int32); y = ConcatV2([p, q, r], axis)";
  CHECK(bound_in(concat, "ConcatV2([a, xs...], _)") == "y: a=p xs=[q, r];");
  CHECK(bound_in(concat, "ConcatV2(xs..., const c)") == "y: c=axis xs=[p, q, r];");
  CHECK(bound_in(concat, "ConcatV2([a, b], _)").empty());
}

TEST_CASE("a node that the root does not read is found among its neighbours") {
  CHECK(bound_in("s = Sin(x); c = Cos(x); y = s + c", "a = Sin(v); b = Cos(v)") == "c: a=s b=c v=x;");
  CHECK(bound_in("s = Sin(x); c = Cos(z); y = s + c", "a = Sin(v); b = Cos(v)").empty());
}

TEST_CASE("a condition on something unknown does not hold, negated or not") {
  const std::string text = "x = Placeholder(dtype=float32, shape=[?, 3]); y = Neg(x)";
  CHECK(holds_for(text, "x.shape[1] == 3 and x.rank == 2"));
  CHECK_FALSE(holds_for(text, "x.shape[0] == 1"));
  CHECK_FALSE(holds_for(text, "x.shape[0] != 1"));
  CHECK_FALSE(holds_for(text, "not (x.shape[0] > 1)"));
  CHECK_FALSE(holds_for(text, "x.shape == x.shape"));
  CHECK_FALSE(holds_for(text, "x.shape[5] == 1"));
  CHECK(holds_for(text, "x.shape[0] == 1 or x.dtype == float32"));
  CHECK(holds_for(text, "x.shape != [1, 4]"));
}

TEST_CASE("conditions compute as Python does") {
  const std::string text = "c = Const(value=[[1, -2], [3, 4]], dtype=int32); y = Neg(c, device='/cpu:0')";
  for (const char* condition :
       {"-7 // 2 == -4 and -7 % 2 == 1 and 2 ** 10 == 1024 and 1 / 2 == 0.5", "x.value[0][-1] == -2",
        "sum(x) == 6 and prod(x) == -24 and min(x) == -2 and max(x, 9) == 9", "any(x < 0) and not all(x > 0)",
        "sorted(x) == [-2, 1, 3, 4] and take([5, 6, 7], [2, 0]) == [7, 5]",
        "n.op in ['Neg', 'Abs'] and 'cpu' in n.device", "len(x.consumers) == 1 and x.consumers[0] == n",
        "substitute(n.device, '(\\\\d)', '<\\\\1>') == '/cpu:<0>'",
        "abs(-3) == 3 and sqrt(16) == 4 and bytes(x) == 16 and x.size == 4"}) {
    CAPTURE(condition);
    CHECK(holds_for(text, condition));
  }
}

TEST_CASE("a condition that makes no sense points at itself") {
  const std::string error = error_of([] { holds_for("y = Neg(x)", "n.name - 1 > 0"); });
  CHECK(error == Has{"'-' cannot take a text and an integer"});
  CHECK(error == Has{"^^^^^^^^^^"});
}

}  // namespace
}  // namespace graft::testing
