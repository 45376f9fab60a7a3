#include "tests/rewrite/rewriting.h"

namespace graft::testing {
namespace {

const std::string one_reserved_list =
    "a = Placeholder(dtype=float32, shape=[2, 3]); list = TensorListReserve(-1, 2, element_dtype=float32)\n";

/// What `written_shape` gives at the model's TensorListReserve, with -1 for an unknown dimension.
std::string shape_written_in(Model model) {
  const Rewritten result =
      rewritten(std::move(model), one_rule("match: n = TensorListReserve(...)\nreplace: set_device(n, "
                                           "str(fill_unknown(written_shape(n), -1)))"));
  REQUIRE(result.journal.firing_count() == 1);
  return result.journal.firings()[0].evidence->after.nodes.back().node->device;
}

std::string shape_written_by(const std::string& text) {
  return shape_written_in(model_of(one_reserved_list + text));
}

TEST_CASE("written_shape is what all the writes have in common") {
  const std::string first = "one = TensorListSetItem(Identity(list), 0, a)\n";
  CHECK(shape_written_by(first + "y = TensorListStack(one, -1, element_dtype=float32)") == "[2, 3]");
  CHECK(shape_written_by(first + "y = TensorListPushBack(one, ConcatV2([a, a], 0))") == "[-1, 3]");
  CHECK(shape_written_by("y = TensorListLength(list)") == "-1");
}

TEST_CASE("written_shape is unknown where the list is not followed") {
  CHECK(shape_written_by("y = TensorListResize(TensorListSetItem(list, 0, a), 3)") == "-1");
  CHECK(shape_written_by("y = TensorListElementShape(TensorListSetItem(list, 0, a), shape_type=int32)") ==
        "-1");
}

TEST_CASE("written_shape looks into a loop, if the list keeps its place there") {
  const auto in_loop = [](int returned_at) {
    Model model = model_of(one_reserved_list +
                           "other = EmptyTensorList(-1, -1, element_dtype=float32)\n"
                           "y = While([list, other, a], cond='again', body='step')");
    const std::string arguments =
        "l = Placeholder(dtype=variant); m = Placeholder(dtype=variant); x = Placeholder(dtype=float32)\n";
    model.functions["again"] =
        parse_function("again", Snippet(arguments + "r = Less(TensorListLength(l), 4)", "again"));
    Function step =
        parse_function("step", Snippet(arguments + "r = TensorListPushBack(l, Sum(x, 0))", "step"));
    step.add_result("second", DType::variant, {step.arguments[1], 0});
    step.add_result("third", DType::float32, {step.arguments[2], 0});
    std::swap(step.results[0], step.results[returned_at]);
    model.functions["step"] = std::move(step);
    return shape_written_in(std::move(model));
  };
  CHECK(in_loop(0) == "[3]");
  CHECK(in_loop(1) == "-1");
}

}  // namespace
}  // namespace graft::testing
