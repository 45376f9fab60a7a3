#include "engine/verify/inputs/inputs.h"

#include <algorithm>
#include <set>

#include "engine/interpreter/session.h"
#include "engine/io/load.h"
#include "engine/tensor/convert.h"
#include "engine/verify/compare_models.h"
#include "tests/support/notation.h"
#include "tests/support/testing.h"

namespace graft {
namespace {

Tensor drawn(const Model& model, const std::string& input, const Recipe& recipe = {}, uint64_t seed = 0) {
  DomainFinder finder(model);
  const InputSpec spec = describe_input(model, finder, model.graph.tensor_named(input), input);
  Random random(seed);
  return draw_inputs({&spec, 1}, recipe, random)[0];
}

std::set<double> values_drawn(const std::string& graph, Style style = Style::mixed) {
  const std::vector<double> values = to_doubles(drawn(testing::model_of(graph), "x", {style}));
  return {values.begin(), values.end()};
}

TEST_CASE("floats include negatives, zeros and ties, and follow the seed") {
  const Model model = testing::model_of("x = Placeholder(dtype=float32, shape=[200]); y = Neg(x)");
  const std::vector<double> values = to_doubles(drawn(model, "x"));
  CHECK(std::ranges::min(values) < 0);
  CHECK(std::ranges::count(values, 0.0) > 0);
  CHECK(std::ranges::adjacent_find(values, [](double a, double b) { return a == b && a != 0; }) !=
        values.end());
  CHECK(identical(drawn(model, "x"), drawn(model, "x")));
  CHECK_FALSE(identical(drawn(model, "x"), drawn(model, "x", {}, 1)));
}

TEST_CASE("indices fill the smallest table that they reach, and no more") {
  CHECK(values_drawn(R"(
    x = Placeholder(dtype=int64, shape=[200])
    y = AddV2(GatherV2(random([9]), x, 0), GatherV2(random([4]), Cast(Identity(x), DstT=int32), 0))
  )") == std::set<double>{0, 1, 2, 3});
}

TEST_CASE("floats that become indices are whole, and an offset is allowed for") {
  CHECK(values_drawn(R"(
    x = Placeholder(dtype=float32, shape=[200])
    y = GatherV2(random([2, 5]), AddV2(Cast(x, DstT=int32), 2), 1)
  )") == std::set<double>{0, 1, 2});
}

TEST_CASE("segment ids fit their count, or are sorted") {
  CHECK(
      values_drawn("x = Placeholder(dtype=int32, shape=[99]); y = UnsortedSegmentSum(random([99]), x, 3)") ==
      std::set<double>{0, 1, 2});
  const Model sorted =
      testing::model_of("x = Placeholder(dtype=int32, shape=[99]); y = SegmentSum(random([99]), x)");
  CHECK(std::ranges::is_sorted(to_integers(drawn(sorted, "x"))));
}

TEST_CASE("a divisor is never zero") {
  CHECK_FALSE(
      values_drawn("x = Placeholder(dtype=int32, shape=[200]); y = FloorDiv(7, x)", Style::ties).contains(0));
}

TEST_CASE("unknown dimensions vary, but for those that a consumer fixes") {
  const Model model = testing::model_of("y = MatMul(x, random([5, 2]))");
  CHECK(drawn(model, "x", {Style::mixed, 0}).dims() == Dims{1, 5});
  CHECK(drawn(model, "x", {Style::mixed, 2}).dims() == Dims{3, 5});
}

TEST_CASE("strings come from the table that they are looked up in, and sometimes miss") {
  const Model model = testing::model_of(R"(
    x = Placeholder(dtype=string, shape=[100])
    table = HashTableV2(key_dtype=string, value_dtype=int32)
    fill = LookupTableImportV2(table, ['cat', 'dog'], [1, 2])
    y = LookupTableFindV2(table, x, 0)
  )");
  const Tensor words = drawn(model, "x");
  const std::set<std::string> distinct(words.values<std::string>().begin(),
                                       words.values<std::string>().end());
  CHECK(distinct.contains("cat"));
  CHECK(distinct.contains("dog"));
  CHECK(distinct.size() > 2);
}

TEST_CASE("a parser gets examples with its features, fitted to what reads them") {
  const Model model = testing::model_of(R"(
    x = Placeholder(dtype=string, shape=[])
    nothing = Const(value=[], dtype=int64)
    p = ParseSingleExample(x, [nothing], num_sparse=0, sparse_keys=[], sparse_types=[], dense_keys=['id'], dense_shapes=[[40]])
    y = GatherV2([5, 6, 7], p, 0)
  )");
  const std::vector<int64_t> found = to_integers(Session(model).run({{"x", drawn(model, "x")}}, {"y"})[0]);
  CHECK(std::set(found.begin(), found.end()) == std::set<int64_t>{5, 6, 7});
}

TEST_CASE("saved models with tables, loops and state need no feeds") {
  for (const char* name : {"examples/ranking/model", "tests/data/models/vocabulary/model",
                           "tests/data/models/control_flow/model", "tests/data/models/counter/model"}) {
    CAPTURE(name);
    const Model model = load_model(testing::source_path(name));
    CHECK(render(compare_models(model, model, {}, {})) == testing::Has{"equivalent: "});
  }
}

}  // namespace
}  // namespace graft
