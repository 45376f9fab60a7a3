#include <map>

#include "tests/rewrite/rewriting.h"

namespace graft::testing {
namespace {

using Successors = std::map<std::string, std::string>;

Successors successors_of(const std::string& text, const std::string& rule) {
  const Rewritten result = rewritten(text, rule);
  const auto& listed = result.journal.firings().at(0).successors;
  return {listed.begin(), listed.end()};
}

}  // namespace

TEST_CASE("a fusion stands for the ops that it matched, and not for their constants") {
  CHECK(successors_of("c = Const(value=2.0); d = Const(value=3.0); m = Mul(a, c); y = Mul(m, d)",
                      "match: n = Mul(Mul(x, const p), const q)\nreplace: n = Mul(x, p * q)") ==
        Successors{{"m", "y"}});
}

TEST_CASE("each member of a group stands for the ops of its own match") {
  CHECK(successors_of("u = Abs(a); p = Neg(u); v = Abs(b); q = Neg(v); y = p - q",
                      "match: n = Neg(Abs(x))\ngroup: {}\nreplace: n = Unpack(Pack(x), num=len(x))") ==
        Successors{{"u", "p"}, {"v", "p:1"}, {"q", "p:1"}});
}

TEST_CASE("a tensor that is only forwarded stands for the node that it replaces alone") {
  CHECK(successors_of("m = Neg(a); n = Neg(m); y = Abs(n)", "match: n = Neg(Neg(x))\nreplace: n = x") ==
        Successors{{"n", "a"}});
}

TEST_CASE("nothing stands for what only fed a match") {
  CHECK(successors_of("e = Exp(b); r = Abs(e); n = Mul(a, r); y = Abs(n)",
                      "match: n = Mul(x, _)\nreplace: n = Neg(x)")
            .empty());
}

TEST_CASE("a constant's new value stands for the old") {
  const Rewritten result = rewritten("c = Const(value=2.0); y = Mul(a, c)",
                                     "match: Mul(_, const k)\nwhere: k < 3\nreplace: k = k * 2");
  const Firing& firing = result.journal.firings().at(0);
  CHECK(firing.successors == decltype(firing.successors){{"c", firing.added.at(0)}});
}

TEST_CASE("each output of a node has its own successor") {
  CHECK(successors_of("n = IdentityN([a, b]); y = n:0 - n:1",
                      "match: n = IdentityN(p, q)\nreplace: n = [p, q]") ==
        Successors{{"n", "a"}, {"n:1", "b"}});
}

}  // namespace graft::testing
