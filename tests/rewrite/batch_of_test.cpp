#include "tests/rewrite/rewriting.h"

namespace graft::testing {
namespace {

const std::string two_batches =
    "a = Placeholder(dtype=float32, shape=[?, 4]); b = Placeholder(dtype=float32, shape=[?, 4])\n";

/// Whether the graph shows that the inputs of its Atan2 have equally many rows.
bool has_one_batch(Model model) {
  const RuleSet rule =
      one_rule("match: n = Atan2(p, q)\nwhere: batch_of(p) == batch_of(q)\nreplace: set_device(n, '/cpu:0')");
  return rewritten(std::move(model), rule).journal.firing_count() == 1;
}

bool has_one_batch(const std::string& text) { return has_one_batch(model_of(two_batches + text)); }

TEST_CASE("a batch passes through ops that keep it") {
  CHECK(has_one_batch("y = Atan2(a, Reshape(Sum(Reshape(a * Neg(a), [-1, 2, 2]), 2), [-1, 2, 1]))"));
  CHECK_FALSE(has_one_batch("y = Atan2(a, Reshape(a, [-1, 1]))"));
  CHECK_FALSE(has_one_batch("y = Atan2(a, StridedSlice(a, [0], [100], [1]))"));
  CHECK_FALSE(has_one_batch("y = Atan2(a, ConcatV2([a, a], 0))"));
  CHECK_FALSE(has_one_batch("y = Atan2(a, a * b)"));
}

TEST_CASE("joining columns shows two batches to be equal, and broadcasting or joining rows does not") {
  CHECK(has_one_batch("y = ConcatV2([Atan2(a, b), Abs(a), Neg(b)], 1)"));
  CHECK_FALSE(has_one_batch("y = ConcatV2([Atan2(a, b), a, b], 0)"));
  CHECK_FALSE(has_one_batch("y = Atan2(a, b) + a * b"));
}

TEST_CASE("a join that may not run shows nothing") {
  CHECK_FALSE(
      has_one_batch("c = Placeholder(dtype=bool, shape=[]); s = Switch(a, c); t = Switch(b, c)\n"
                    "y = Merge([ConcatV2([s:1, t:1, a, b], 1), Atan2(a, b) + s:0])"));
  Model model = model_of(two_batches + "y = Atan2(a, b); z = ConcatV2([a, b], 1)", {"y", "z"});
  CHECK(has_one_batch(model));
  model.signatures["apart"].outputs["y"].tensor = "y:0";
  CHECK_FALSE(has_one_batch(model));
}

}  // namespace
}  // namespace graft::testing
