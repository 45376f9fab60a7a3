#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "engine/base/error.h"
#include "engine/interpreter/kernel.h"
#include "engine/tensor/convert.h"
#include "tests/support/testing.h"

// The expected values are TensorFlow's.
namespace graft {
namespace {

using testing::Has;

constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

Tensor reals(const std::vector<float>& values) { return Tensor::of({std::ssize(values)}, values); }
Tensor int32s(const std::vector<int32_t>& values) { return Tensor::of({std::ssize(values)}, values); }

/// 1, 2, 3...
Tensor ramp(const Dims& dims) {
  std::vector<float> values(element_count(dims));
  std::iota(values.begin(), values.end(), 1.0F);
  return Tensor::of(dims, values);
}

/// Values whose sums depend on the order of adding.
Tensor uneven(const Dims& dims) {
  std::vector<float> values(element_count(dims));
  for (size_t i = 0; i < values.size(); ++i) values[i] = std::sin(static_cast<float>(i));
  return Tensor::of(dims, values);
}

AttrValue ints_attr(const Dims& values) { return AttrValue::list_of(values); }

Node typed_node(std::string_view op, const std::vector<DType>& inputs, Attrs attrs) {
  Node node = make_node("n", op, std::move(attrs));
  std::vector<std::vector<DType>> arguments(node.op->inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i)
    arguments[std::min(i, arguments.size() - 1)].push_back(inputs[i]);
  infer_attrs(node, arguments);
  return node;
}

Tensors numeric_outputs(std::string_view op, const Tensors& inputs, Attrs attrs = {}) {
  std::vector<DType> types;
  for (const Tensor& input : inputs) types.push_back(input.dtype());
  return evaluate(typed_node(op, types, std::move(attrs)), inputs);
}

/// The first output's elements, flattened.
std::string computed(std::string_view op, const Tensors& inputs, Attrs attrs = {}) {
  const Tensor output = numeric_outputs(op, inputs, std::move(attrs))[0];
  return format_values(output.reshaped({output.size()}), 100);
}

std::string refusal(std::string_view op, const Tensors& inputs, const Attrs& attrs = {}) {
  return testing::error_of([&] { numeric_outputs(op, inputs, attrs); });
}

TensorFacts inferred(std::string_view op, const std::vector<TensorFacts>& inputs, Attrs attrs = {}) {
  std::vector<DType> types;
  std::vector<const TensorFacts*> pointers;
  for (const TensorFacts& input : inputs) {
    types.push_back(input.dtype);
    pointers.push_back(&input);
  }
  const Node node = typed_node(op, types, std::move(attrs));
  return find_kernel(*node.op)->infer_shapes({node, pointers}).at(0);
}

Attrs sliding(const char* padding, const Dims& strides = {1, 1, 1, 1}) {
  return {{"padding", padding}, {"strides", ints_attr(strides)}};
}

Attrs plus_attr(Attrs attrs, std::string_view name, AttrValue value) {
  attrs.set(name, std::move(value));
  return attrs;
}

TEST_CASE("a broadcast that TensorFlow has no kernel for fails") {
  const Tensor whole = ramp({2, 2, 2, 3, 3, 2});
  const Tensor shape = int32s({2, 2, 2, 3, 3, 2});
  CHECK(refusal("AddV2", {ramp({2, 1, 2, 1, 3, 1}), whole}) == Has{"more than 5 dimensions"});
  CHECK(refusal("BroadcastTo", {ramp({2, 1, 2, 1, 3, 1}), shape}) == Has{"more than 5 dimensions"});
  CHECK(refusal("AddV2", {ramp({2, 2, 2, 1, 3, 1}), whole}) == "no error");
  CHECK(refusal("BroadcastTo", {ramp({2, 2, 2, 1, 3, 1}), shape}) == "no error");
}

TEST_CASE("integers wrap, and only division by zero is an error") {
  constexpr int64_t least = std::numeric_limits<int64_t>::min();
  CHECK(computed("AddV2", {int32s({2147483647}), int32s({1})}) == "[-2147483648]");
  CHECK(computed("Mul", {Tensor::scalar<uint8_t>(200), Tensor::scalar<uint8_t>(2)}) == "[144]");
  CHECK(computed("Abs", {Tensor::scalar(least)}) == "[-9223372036854775808]");
  CHECK(computed("FloorDiv", {Tensor::scalar(least), Tensor::scalar<int64_t>(-1)}) ==
        "[-9223372036854775808]");
  CHECK(computed("FloorDiv", {int32s({7, -7, 7}), int32s({2, 2, -2})}) == "[3, -4, -4]");
  CHECK(computed("FloorMod", {int32s({7, -7, 7}), int32s({3, 3, -3})}) == "[1, 2, -2]");
  CHECK(computed("LeftShift", {int32s({1}), int32s({-1, 3, 40})}) == "[1, 8, -2147483648]");
  CHECK(refusal("Div", {int32s({1}), int32s({0})}) == Has{"division by zero"});
  CHECK(refusal("Pow", {int32s({2}), int32s({-1})}) == Has{"negative power"});
}

TEST_CASE("NaN, infinity, signed zeros and subnormals come out as in TensorFlow") {
  CHECK(computed("Maximum", {reals({not_a_number, 1}), reals({1, not_a_number})}) == "[nan, nan]");
  CHECK(computed("Relu6", {reals({not_a_number, -infinity, infinity})}) == "[nan, 0.0, 6.0]");
  CHECK(computed("Round", {reals({0.5, 1.5, 2.5, -0.5})}) == "[0.0, 2.0, 2.0, -0.0]");
  CHECK(computed("Rsqrt", {reals({-0.0F, 0})}) == "[-inf, inf]");
  CHECK(computed("MulNoNan", {reals({infinity, 0}), reals({0, infinity})}) == "[0.0, nan]");
  CHECK(computed("Softplus", {reals({1000, -1000})}) == "[1000.0, 0.0]");
  CHECK(computed("Softmax", {reals({1000, 1000, -infinity})}) == "[0.5, 0.5, 0.0]");
  CHECK(computed("Exp", {reals({-100})}) == "[0.0]");
  const volatile float tiny = std::numeric_limits<float>::denorm_min();
  CHECK(tiny * 2 > 0);  // The caller's arithmetic is left as it was.
}

TEST_CASE("a float16 difference is rounded before it is squared") {
  const Tensors operands{cast(reals({1}), DType::float16), cast(reals({-0.099975586F}), DType::float16)};
  const Tensors difference = numeric_outputs("Sub", operands);
  CHECK(computed("SquaredDifference", operands) == "[1.2089844]");
  CHECK(computed("Square", difference) == "[1.2089844]");
}

TEST_CASE("complex numbers multiply, and an infinite one is not guessed at") {
  const Tensor z = numeric_outputs("Complex", {reals({3, 0}), reals({4, -2})})[0];
  CHECK(computed("Mul", {z, z}) == "[-7.0+24.0j, -4.0-0.0j]");
  CHECK(computed("ComplexAbs", {z}) == "[5.0, 2.0]");
  const Tensor endless = numeric_outputs("Complex", {reals({infinity}), reals({0})})[0];
  CHECK_THROWS_AS(numeric_outputs("Mul", {z, endless}), Unsupported);
}

TEST_CASE("a real signal of any length comes back from its spectrum") {
  CHECK(computed("RFFT", {ramp({4}), int32s({4})}) == "[10.0+0.0j, -2.0+2.0j, -2.0+0.0j]");
  CHECK(refusal("RFFT", {ramp({4}), int32s({5})}) == Has{"fft_length needs 5"});
  for (const int32_t length : {1, 6, 37, 400}) {
    const Tensor signal = uneven({2, length});
    const Tensor spectrum = numeric_outputs("RFFT", {signal, int32s({length})})[0];
    const Tensor restored = numeric_outputs("IRFFT", {spectrum, int32s({length})})[0];
    const auto is_near = [](double a, double b) { return std::abs(a - b) < 1e-6; };
    CHECK(std::ranges::equal(to_doubles(restored), to_doubles(signal), is_near));
  }
}

TEST_CASE("operands broadcast, or are refused by their shapes") {
  CHECK(computed("Sub", {ramp({2, 1}), ramp({3})}) == "[0.0, -1.0, -2.0, 1.0, 0.0, -1.0]");
  CHECK(computed("Sub", {ramp({0, 1}), ramp({3})}) == "[]");
  CHECK(computed("BiasAdd", {ramp({1, 2, 2}), reals({10, 20})}, {{"data_format", "NCHW"}}) ==
        "[11.0, 12.0, 23.0, 24.0]");
  CHECK(computed("Select", {Tensor::of<bool>({2}, {false, true}), ramp({2, 2}),
                            Tensor::zeros(DType::float32, {2, 2})}) == "[0.0, 0.0, 3.0, 4.0]");
  CHECK(refusal("Mul", {ramp({2, 3}), ramp({2})}) == Has{"shapes [2, 3] and [2] do not broadcast"});
  CHECK(refusal("BiasAdd", {ramp({2, 3}), ramp({2})}) == Has{"the bias must have shape [3]"});
}

TEST_CASE("reductions keep their identities and break ties towards the first") {
  CHECK(computed("Sum", {ramp({2, 2, 2}), int32s({0, -1})}) == "[14.0, 22.0]");
  CHECK(computed("Max", {ramp({0}), int32s({0})}) == "[-inf]");
  CHECK(computed("Min", {Tensor::zeros(DType::int8, {0}), int32s({0})}) == "[127]");
  CHECK(computed("Mean", {ramp({0}), int32s({0})}) == "[nan]");
  CHECK(computed("ArgMax", {reals({1, 3, 3}), Tensor::scalar(0)}) == "[1]");
  CHECK(computed("Cumsum", {ramp({3}), Tensor::scalar(0)}, {{"exclusive", true}, {"reverse", true}}) ==
        "[5.0, 3.0, 0.0]");
  CHECK(format_values(numeric_outputs("TopKV2", {reals({1, 3, 2, 3}), Tensor::scalar(3)})[1], 9) ==
        "[1, 3, 2]");
  CHECK(refusal("Sum", {ramp({2}), int32s({1})}) == Has{"has no axis 1"});
  CHECK_THROWS_AS(numeric_outputs("TopKV2", {reals({not_a_number, 1}), Tensor::scalar(1)}), Unsupported);
}

TEST_CASE("segments and bins check their indices") {
  CHECK(computed("SegmentMax", {reals({-1, -2, -3}), int32s({0, 0, 2})}) == "[-1.0, 0.0, -3.0]");
  CHECK(computed("UnsortedSegmentSum", {ramp({3}), int32s({1, -1, 1}), Tensor::scalar(2)}) == "[0.0, 4.0]");
  CHECK(computed("SparseSegmentMean", {ramp({3}), int32s({0, 2, 1}), int32s({0, 0, 1})}) == "[2.0, 2.0]");
  CHECK(computed("Bincount", {int32s({1, 1, 5}), Tensor::scalar(2), int32s({})}) == "[0, 2]");
  CHECK(refusal("SparseSegmentSum", {ramp({3}), int32s({3}), int32s({0})}) ==
        Has{"index 3 is outside [0, 3)"});
  CHECK(refusal("UnsortedSegmentSum", {ramp({1}), int32s({2}), Tensor::scalar(2)}) ==
        Has{"segment 2 is outside"});
}

TEST_CASE("matrices multiply under transposes, batches and equations") {
  CHECK(computed("MatMul", {ramp({2, 2}), ramp({2, 2})}, {{"transpose_a", true}}) ==
        "[10.0, 14.0, 14.0, 20.0]");
  CHECK(computed("MatMul", {ramp({1, 0}), ramp({0, 2})}) == "[0.0, 0.0]");
  CHECK(computed("BatchMatMulV2", {ramp({1, 2}), ramp({2, 2, 1})}) == "[5.0, 11.0]");
  CHECK(computed("Einsum", {ramp({2, 2}), ramp({2})}, {{"equation", "ii,j->ji"}}) == "[1.0, 4.0, 2.0, 8.0]");
  CHECK(refusal("MatMul", {ramp({2, 3}), ramp({2, 3})}) ==
        Has{"cannot multiply float32[2, 3] by float32[2, 3]"});
  CHECK(refusal("Einsum", {ramp({2})}, {{"equation", "ij->i"}}) == Has{"does not fit shape [2]"});
}

TEST_CASE("a large product is accurate, and its bits do not depend on where the weights lie") {
  for (const int64_t rows : {1, 20}) {
    const Tensor x = uneven({rows, 500});
    const Tensor weights = uneven({500, 2100});
    const Tensor product = numeric_outputs("MatMul", {x, weights})[0];
    Tensor shifted = Tensor::zeros(DType::float32, {weights.size() + 1});
    copy_elements(weights, 0, shifted, 1, weights.size());
    CHECK(identical(product, numeric_outputs("MatMul", {x, shifted.part(1, weights.dims())})[0]));
    const Tensor precise = numeric_outputs(
        "MatMul", {cast(x.part(0, {1, 500}), DType::float64), cast(weights, DType::float64)})[0];
    CHECK(product.values<float>()[2099] == doctest::Approx(precise.values<double>()[2099]).epsilon(1e-4));
  }
}

TEST_CASE("a large product is right at every edge of its tiles, whichever operand is transposed") {
  // Sums of small integers are exact in any order.
  const auto integers = [](const Dims& dims) {
    std::vector<float> values(element_count(dims));
    for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(i * i % 11) - 5;
    return Tensor::of(dims, values);
  };
  for (const auto& [rows, columns, depth] :
       {std::array<int64_t, 3>{779, 5, 300}, {61, 131, 257}, {1031, 33, 32}}) {
    for (const int transposed : {0, 1, 2, 3}) {
      const Tensor a = integers((transposed & 1) != 0 ? Dims{depth, rows} : Dims{rows, depth});
      const Tensor b = integers((transposed & 2) != 0 ? Dims{columns, depth} : Dims{depth, columns});
      const Attrs attrs{{"transpose_a", (transposed & 1) != 0}, {"transpose_b", (transposed & 2) != 0}};
      const Tensor precise =
          numeric_outputs("MatMul", {cast(a, DType::float64), cast(b, DType::float64)}, attrs)[0];
      CHECK(identical(numeric_outputs("MatMul", {a, b}, attrs)[0], cast(precise, DType::float32)));
    }
  }
}

TEST_CASE("windows put the odd padding last, and leave it out of averages") {
  const Tensor image = ramp({1, 1, 4, 1});
  const Tensor pair = ramp({1, 2, 1, 1});
  CHECK(computed("Conv2D", {image, pair}, sliding("SAME")) == "[5.0, 8.0, 11.0, 4.0]");
  CHECK(computed("Conv2D", {image, pair},
                 plus_attr(sliding("VALID"), "dilations", ints_attr({1, 1, 2, 1}))) == "[7.0, 10.0]");
  CHECK(computed("Conv2D", {ramp({1, 1, 1, 4}), ramp({1, 1, 2, 2})}, sliding("VALID")) == "[7.0, 22.0]");
  CHECK(computed("DepthwiseConv2dNative", {ramp({1, 1, 1, 2}), ramp({1, 1, 2, 2})}, sliding("VALID")) ==
        "[1.0, 2.0, 6.0, 8.0]");
  CHECK(computed("Conv2DBackpropInput", {int32s({1, 1, 4, 1}), pair, pair.reshaped({1, 1, 2, 1})},
                 sliding("SAME", {1, 1, 2, 1})) == "[1.0, 2.0, 2.0, 4.0]");
  CHECK(computed("AvgPool", {image}, plus_attr(sliding("SAME"), "ksize", ints_attr({1, 1, 2, 1}))) ==
        "[1.5, 2.5, 3.5, 4.0]");
  CHECK(refusal("Conv2D", {image, ramp({1, 1, 2, 1})}, sliding("SAME")) ==
        Has{"does not fit 1 input channels"});
  CHECK(refusal("Conv2D", {image, ramp({3, 1, 1, 1})}, sliding("VALID")) ==
        Has{"a window of 3 does not fit"});
  CHECK(refusal("Conv2D", {image, pair}, sliding("SAME", {1, 0, 1, 1})) ==
        Has{"strides must be 4 positive numbers"});
  CHECK(refusal("Conv2D", {ramp({4}), pair}, sliding("SAME")) == Has{"the input must have rank 4"});
}

TEST_CASE("batch norm in training uses the batch's statistics, and reports an unbiased variance") {
  const Tensors inputs{reals({1, 5}).reshaped({2, 1, 1, 1}), reals({3}), reals({10}), reals({}), reals({})};
  const Tensors outputs = numeric_outputs("FusedBatchNormV3", inputs, {{"epsilon", 0.0F}});
  CHECK(format_values(outputs[0].reshaped({2}), 9) == "[7.0, 13.0]");
  CHECK(outputs[1].item<float>() == 3);
  CHECK(outputs[2].item<float>() == 8);
  CHECK(refusal("FusedBatchNormV3", inputs, {{"is_training", false}}) == Has{"the mean must have shape [1]"});
}

TEST_CASE("images resize by each convention for pixel positions") {
  const Tensors inputs{ramp({1, 1, 2, 1}), int32s({1, 4})};
  CHECK(computed("ResizeBilinear", inputs) == "[1.0, 1.5, 2.0, 2.0]");
  CHECK(computed("ResizeBilinear", inputs, {{"half_pixel_centers", true}}) == "[1.0, 1.25, 1.75, 2.0]");
  CHECK(computed("ResizeNearestNeighbor", inputs, {{"align_corners", true}}) == "[1.0, 1.0, 2.0, 2.0]");
  CHECK(computed("ResizeArea", {ramp({1, 1, 4, 1}), int32s({1, 2})}) == "[1.5, 3.5]");
  CHECK(refusal("ResizeBicubic", {inputs[0], int32s({0, 4})}) == Has{"cannot resize"});
  CHECK(refusal("CropAndResize", {inputs[0], ramp({1, 4}), int32s({1}), inputs[1]}) ==
        Has{"box index 1 is outside"});
}

TEST_CASE("a box is suppressed by a better one that overlaps it") {
  const Tensor boxes = reals({0, 0, 2, 2, 0, 0, 2, 3, 5, 5, 6, 6}).reshaped({3, 4});
  CHECK(computed("NonMaxSuppressionV2", {boxes, reals({2, 3, 1}), Tensor::scalar(9), Tensor::scalar(0.5F)}) ==
        "[1, 2]");
}

TEST_CASE("a batch that is large enough to share among cores gives the bits of its images one by one") {
  const Dims image = {1, 37, 41, 43};
  const Tensor batch = uneven({7, 37, 41, 43});
  const auto check = [&](std::string_view op, Tensors inputs, const Attrs& attrs = {}) {
    CAPTURE(op);
    inputs.insert(inputs.begin(), batch);
    const Tensor whole = numeric_outputs(op, inputs, attrs)[0];
    std::string one_by_one;
    for (int64_t first = 0; first < batch.size(); first += element_count(image)) {
      const std::span<const float> values = batch.values<float>().subspan(first, element_count(image));
      inputs[0] = Tensor::of(image, std::vector(values.begin(), values.end()));
      one_by_one += numeric_outputs(op, inputs, attrs)[0].bytes();
    }
    CHECK((whole.bytes() == one_by_one));
  };
  check("Tanh", {});
  for (const Dims& other : {Dims{43}, Dims{41, 1}, Dims{37, 1, 43}, Dims{}}) check("Sub", {uneven(other)});
  const Tensor channels = ramp({43});
  check("FusedBatchNormV3", {channels, channels, channels, channels}, {{"is_training", false}});
  Attrs pool = sliding("SAME");
  pool.set("ksize", ints_attr({1, 3, 3, 1}));
  check("MaxPool", {}, pool);
  check("ResizeBilinear", {int32s({50, 30})});
  CHECK(identical(numeric_outputs("Mul", {batch, batch})[0], numeric_outputs("Square", {batch})[0]));
}

TEST_CASE("shape functions keep what is known of dimensions and of elements") {
  const TensorFacts image{DType::float32, {unknown_dim, 224, unknown_dim, 3}};
  CHECK(to_string(inferred("Conv2D", {image, {DType::float32, {7, 7, 3, 64}}}, sliding("SAME", {1, 2, 2, 1}))
                      .shape) == "[?, 112, ?, 64]");
  CHECK(to_string(inferred("Mean", {image, {DType::int32, {2}, int32s({1, 2})}}).shape) == "[?, 3]");
  CHECK(to_string(inferred("MatMul", {{DType::float32}, {DType::float32, {5, 7}}}).shape) == "[?, 7]");

  using Elements = std::vector<std::optional<int64_t>>;
  const TensorFacts partly{DType::int32, {2}, {}, Elements{std::nullopt, 300}};
  CHECK(inferred("Mul", {partly, {DType::int32, Shape::scalar(), Tensor::scalar(2)}}).elements ==
        Elements{std::nullopt, 600});
  CHECK(inferred("Cast", {partly}, {{"DstT", DType::uint8}}).elements == Elements{std::nullopt, 44});
  CHECK(!inferred("Prod", {partly, {DType::int32, {1}, int32s({0})}}).elements);
}

}  // namespace
}  // namespace graft
