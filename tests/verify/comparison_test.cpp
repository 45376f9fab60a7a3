#include <limits>

#include "engine/tensor/convert.h"
#include "engine/verify/trials/tolerance.h"
#include "tests/support/testing.h"

namespace graft {
namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

bool agree(const std::vector<float>& a, const std::vector<float>& b, const Tolerance& tolerance) {
  return !compare_tensors(Tensor::of({std::ssize(a)}, a), Tensor::of({std::ssize(b)}, b), tolerance)
              .difference;
}

TEST_CASE("errors are judged by each element's own size, or roughly by the tensor's") {
  const Tolerance rounded = Tolerance::of_rounded_model();
  CHECK_FALSE(agree({1e-12F, 2e-12F}, {1.01e-12F, 2e-12F}, rounded));
  CHECK(agree({1e12F, 2e12F}, {1.00001e12F, 2e12F}, rounded));
  CHECK_FALSE(agree({1, 1e-7F}, {1, -1e-7F}, rounded));
  CHECK(agree({1, 1, 1e-7F}, {1, 1, -1e-7F}, rounded.rough()));
}

TEST_CASE("a huge mask does not hide errors in the elements beside it") {
  CHECK_FALSE(agree({-1e9F, 1, 2, 3}, {-1e9F, 1, 2.1F, 3}, Tolerance::of_rounded_model().rough()));
}

TEST_CASE("no tolerance reaches from a finite value to one that is not") {
  CHECK_FALSE(agree({infinity, 1}, {100, 1}, Tolerance::of_rounded_firing()));
  CHECK_FALSE(agree({100, 1}, {infinity, 1}, Tolerance::of_rounded_firing()));
  CHECK_FALSE(agree({100, 1}, {not_a_number, 1}, Tolerance::of_rounded_firing()));
  CHECK_FALSE(agree({infinity, 1}, {100, 1}, {}));
}

TEST_CASE("an exact comparison minds the last bit, but not the sign of zero") {
  CHECK(agree({0.0F, not_a_number}, {-0.0F, not_a_number}, {}));
  CHECK_FALSE(agree({1}, {1.0000001F}, {}));
}

TEST_CASE("the tolerance follows the type") {
  const auto agree_as = [](DType dtype, double other) {
    return !compare_tensors(cast(Tensor::scalar(1.0), dtype), cast(Tensor::scalar(other), dtype),
                            Tolerance::of_rounded_firing())
                .difference;
  };
  CHECK(agree_as(DType::float16, 1.002));
  CHECK_FALSE(agree_as(DType::float32, 1.002));
  CHECK(agree_as(DType::float32, 1.000001));
  CHECK_FALSE(agree_as(DType::float64, 1.000001));
}

TEST_CASE("integers and strings compare exactly, whatever the tolerance") {
  const Tolerance loose{.rtol = 1, .atol = 10};
  const Comparison numbers = compare_tensors(Tensor::of<int64_t>({2, 2}, {1, 2, 3, (1LL << 60) + 1}),
                                             Tensor::of<int64_t>({2, 2}, {1, 2, 3, 1LL << 60}), loose);
  REQUIRE(numbers.difference);
  CHECK(to_string(*numbers.difference) == "[1, 1]: expected 1152921504606846977, got 1152921504606846976");
  CHECK(
      compare_tensors(Tensor::scalar<std::string>("a"), Tensor::scalar<std::string>("b"), loose).difference);
}

TEST_CASE("another shape is a difference") {
  const Comparison shapes =
      compare_tensors(Tensor::zeros(DType::float32, {2}), Tensor::zeros(DType::float32, {1, 2}), {});
  REQUIRE(shapes.difference);
  CHECK(shapes.difference->actual == "float32[1, 2]");
}

}  // namespace
}  // namespace graft
