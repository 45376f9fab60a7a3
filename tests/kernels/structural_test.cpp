#include <numeric>

#include "engine/analysis/shapes.h"
#include "engine/base/error.h"
#include "engine/interpreter/session.h"
#include "engine/tensor/convert.h"
#include "tests/support/notation.h"
#include "tests/support/testing.h"

// The expected values are TensorFlow's.
namespace graft::testing {
namespace {

constexpr std::string_view structural_inputs = R"(
m = Const(value=[[1, 2, 3], [4, 5, 6]], dtype=int32)
words = Const(value=['a b', '', 'Cd'], dtype=string)
x = Placeholder(dtype=float32, shape=[?, 8, 6])
s = Shape(x)
)";

/// The last statement defines y.
Model structural_model(const std::string& statements) {
  return model_of(std::string(structural_inputs) + statements);
}

std::string printed_value(const std::string& statements, const std::string& fetch = "y") {
  const Model model = structural_model(statements);
  return format_values(Session(model).run({}, {fetch})[0], 100);
}

std::string refusal_of(const std::string& statements) {
  return error_of([&] { printed_value(statements); });
}

std::string inferred_shape(const std::string& statements) {
  const Model model = structural_model(statements);
  return to_string(ShapeInference(model).shape({*model.graph.find("y"), 0}));
}

Tensor counting(const Dims& dims) {
  std::vector<int32_t> values(element_count(dims));
  std::iota(values.begin(), values.end(), 0);
  return Tensor::of(dims, values);
}

Tensor moved_by(std::string_view op, const Tensor& input, const std::vector<int32_t>& setting) {
  const Tensors inputs{input, Tensor::of({std::ssize(setting)}, setting)};
  return evaluate(make_node("n", op, {{"T", input.dtype()}}), inputs)[0];
}

}  // namespace

TEST_CASE("an empty list of inputs is an error where the op needs one") {
  const Node node = make_node("n", "ConcatOffset", {{"N", 0}});
  CHECK(testing::error_of([&] { evaluate(node, std::array{Tensor::scalar(0)}); }) ==
        testing::Has{"is an empty list"});
}

TEST_CASE("elements are sliced, joined, padded and gathered") {
  CHECK(printed_value(
            "y = StridedSlice(m, [1, 0], [2, 0], [1, -2], shrink_axis_mask=1, begin_mask=2, end_mask=2)") ==
        "[6, 4]");
  CHECK(printed_value("y = StridedSlice(m, [0, 0], [0, 0], [1, 1], ellipsis_mask=1, new_axis_mask=2)") ==
        "[[[1], [2], [3]], [[4], [5], [6]]]");
  CHECK(printed_value("y = ConcatV2([m, Slice(m, [0, 2], [-1, 1])], -1)") == "[[1, 2, 3, 3], [4, 5, 6, 6]]");
  CHECK(printed_value("y = SplitV(m, [1, -1], 1, num_split=2)", "y:1") == "[[2, 3], [5, 6]]");
  CHECK(printed_value("y = MirrorPad(m, [[0, 0], [2, 1]], mode='REFLECT')") ==
        "[[3, 2, 1, 2, 3, 2], [6, 5, 4, 5, 6, 5]]");
  CHECK(printed_value("y = GatherV2(m, [[2], [0]], 1, batch_dims=1)") == "[[3], [4]]");
  CHECK(printed_value("y = SpaceToBatchND(m, [2], [[1, 0]])") == "[[0, 2], [0, 5], [1, 3], [4, 6]]");
  CHECK(printed_value("y = ScatterNd([[1], [1]], m, [2, 3])") == "[[0, 0, 0], [5, 7, 9]]");
  CHECK(printed_value("y = MatrixDiagPartV3(m, [-1, 0], 9)") == "[[1, 5], [4, 9]]");
  CHECK(printed_value("y = Unique(Tile(words, [2]))", "y:1") == "[0, 1, 2, 0, 1, 2]");
  CHECK(printed_value("y = Pad(ReverseV2(words, [0]), [[1, 0]])") == "['', 'Cd', '', 'a b']");
}

TEST_CASE("text is split, hashed and parsed") {
  CHECK(printed_value("y = StringSplitV2(StringLower(words), '')", "y:1") == "['a', 'b', 'cd']");
  CHECK(printed_value("t = StringSplitV2(words, '')\ny = SparseFillEmptyRows(t, t:1, t:2, '-')", "y:1") ==
        "['a', 'b', '-', 'Cd']");
  CHECK(printed_value("y = StringToHashBucketFast(['Hello', 'TensorFlow', '2.x'], num_buckets=3)") ==
        "[0, 2, 2]");
  CHECK(printed_value("y = StringToHashBucketStrong(['Hello', 'TF'], num_buckets=3, key=[1, 2])") ==
        "[2, 0]");
  CHECK(printed_value("y = StringToNumber(ReduceJoin(AsString(m), [0, 1]), out_type=int32)") == "142536");
}

TEST_CASE("an example's features are parsed, and a missing one takes its default") {
  // The feature "k" with the integers 7 and 8, and an example without features.
  const std::string example = "\x0a\x0d\x0a\x0b\x0a\x01k\x12\x06\x1a\x04\x0a\x02\x07\x08";
  const Node node = make_node("n", "ParseExample",
                              {{"Nsparse", 0},
                               {"Ndense", 1},
                               {"sparse_types", AttrValue::List{}},
                               {"Tdense", AttrValue::List{DType::int64}},
                               {"dense_shapes", AttrValue::List{Shape{2}}}});
  const auto parsed = [&](const std::string& second, const Tensor& fallback) {
    const Tensors inputs{Tensor::of<std::string>({2}, {example, second}), Tensor::zeros(DType::string, {0}),
                         Tensor::scalar<std::string>("k"), fallback};
    return format_values(evaluate(node, inputs)[0], 9);
  };
  const Tensor zeros = Tensor::zeros(DType::int64, {2});
  CHECK(parsed("", zeros) == "[[7, 8], [0, 0]]");
  CHECK(error_of([&] { parsed("", zeros.part(0, {0})); }) == Has{"example 1 lacks the required feature 'k'"});
  CHECK(error_of([&] { parsed(example.substr(0, 9), zeros); }) == Has{"input 1 is not a tf.Example"});
}

TEST_CASE("a single example keeps a feature's values when the name comes again without a list") {
  const std::string example = "\x0a\x0d\x0a\x0b\x0a\x01k\x12\x06\x1a\x04\x0a\x02\x07\x08";
  const std::string bare_name("\x0a\x07\x0a\x05\x0a\x01k\x12\x00", 9);
  const Node node = make_node("n", "ParseSingleExample",
                              {{"num_sparse", 1},
                               {"sparse_keys", AttrValue::List{"k"}},
                               {"dense_keys", AttrValue::List{}},
                               {"sparse_types", AttrValue::List{DType::int64}},
                               {"Tdense", AttrValue::List{}},
                               {"dense_shapes", AttrValue::List{}}});
  CHECK(format_values(evaluate(node, Tensors{Tensor::scalar(example + bare_name)})[1], 9) == "[7, 8]");
}

TEST_CASE("a WAV file gives back its samples, clipped and padded with silence") {
  const std::string file = "f = EncodeWav(Const(value=[[0.5], [-2.0]], dtype=float32), 8000)\n";
  CHECK(printed_value(file + "y = DecodeWav(f, desired_samples=3)") == "[[0.5], [-1.0], [0.0]]");
  CHECK(printed_value(file + "y = DecodeWav(f)", "y:1") == "8000");
  CHECK(refusal_of(file + "y = DecodeWav(Substr(f, 0, 46))") == Has{"cut short"});
}

TEST_CASE("each row of a set operation's operands is a set") {
  CHECK(printed_value("y = DenseToDenseSetOperation(m, [[3, 3], [9, 4]], set_operation='a-b')", "y:1") ==
        "[1, 2, 5, 6]");
}

TEST_CASE("a bad index or shape is refused by name") {
  CHECK(refusal_of("y = GatherV2(m, [3], 1)") == Has{"index 3 is not in [0, 3)"});
  CHECK(refusal_of("y = GatherNd(m, [[0, -1]])") == Has{"index -1 on axis 1 is not in [0, 3)"});
  CHECK(refusal_of("y = Reshape(m, [4, -1])") == Has{"cannot reshape [2, 3] to [4, ?]"});
  CHECK(refusal_of("y = Slice(m, [1, 0], [2, 1])") == Has{"reaches outside a dimension of 2"});
  CHECK(refusal_of("y = Transpose(m, [1, 1])") == Has{"names axis 1 twice"});
  CHECK(refusal_of("y = MirrorPad(m, [[2, 0], [0, 0]], mode='REFLECT')") == Has{"too wide"});
  CHECK(refusal_of("y = Tile(m, [2147483647, 1000000])") == Has{"over the limit"});
}

TEST_CASE("an empty tensor with huge dimensions takes no time") {
  const std::string huge = "e = Fill([0, 2147483647, 2147483647], 1)\n";
  CHECK(printed_value(huge + "y = Size(Transpose(e, [1, 0, 2]))") == "0");
  CHECK(printed_value(huge + "y = Size(ConcatV2([e, e], 0))") == "0");
  CHECK(printed_value(huge + "y = Size(GatherV2(e, [1, 2], 2))") == "0");
}

TEST_CASE("reshaping shares storage, and so does any move that keeps the order") {
  const Tensor input = counting({4, 1, 6});
  CHECK(moved_by("Reshape", input, {-1, 8}).shares_storage_with(input));
  CHECK(moved_by("Transpose", input, {1, 0, 2}).shares_storage_with(input));
  CHECK(moved_by("BroadcastTo", input, {1, 4, 1, 6}).shares_storage_with(input));
}

TEST_CASE("a transposition larger than a tile moves every element") {
  const Tensor output = moved_by("Transpose", counting({70, 3, 45}), {2, 1, 0});
  std::vector<int32_t> expected(output.size());
  for (int i = 0; i < std::ssize(expected); ++i) expected[i] = i % 70 * 135 + i / 70 % 3 * 45 + i / 210;
  CHECK(identical(output, Tensor::of({45, 3, 70}, expected)));
}

TEST_CASE("the known elements of a shape reach the ops that use it") {
  const std::string batch = "n = StridedSlice(s, [0], [1], [1], shrink_axis_mask=1)\n";
  CHECK(inferred_shape(batch + "y = Reshape(x, Pack([n, 4, GatherV2(s, 2, 0), 2]))") == "[?, 4, 6, 2]");
  CHECK(inferred_shape("y = Fill(ConcatV2([Slice(s, [1], [2]), s], 0), 1.0)") == "[8, 6, ?, 8, 6]");
  CHECK(inferred_shape("u = Unpack(s, num=3)\ny = Tile(m, Pack([u, u:2]))") == "[?, 18]");
  CHECK(inferred_shape("y = BroadcastTo(1.0, ExpandDims(Rank(x), 0))") == "[3]");
  CHECK(inferred_shape("y = Fill(ReverseV2(s, [0]), 1.0)") == "[6, 8, ?]");
}

TEST_CASE("what depends on an unknown dimension stays unknown") {
  CHECK(inferred_shape("y = Reshape(x, [-1, 6])") == "[?, 6]");
  CHECK(inferred_shape("y = Squeeze(x)") == "?");
  CHECK(inferred_shape("y = StridedSlice(x, [0, 0], [2, 20], [1, 3])") == "[?, 3, 6]");
  CHECK(inferred_shape("y = Fill(ExpandDims(Size(x), 0), 1.0)") == "[?]");
}

}  // namespace graft::testing
