#include "engine/analysis/ends.h"

#include "engine/base/text.h"
#include "tests/support/notation.h"
#include "tests/support/testing.h"

namespace graft::testing {
namespace {

/// The default outputs, then those that are suggested.
std::string ends_of(const std::string& text) {
  const Model model = model_of(text);
  const auto names = [&](const std::vector<NodeId>& ids) {
    std::vector<std::string> listed;
    listed.reserve(ids.size());
    for (const NodeId id : ids) listed.push_back(model.graph.name(id));
    return join(listed, " ");
  };
  return names(inference_sinks(model)) + "; " + names(likely_ends(model).outputs);
}

const std::string with_gradient = R"(
  x = Placeholder(dtype=float32, shape=[2])
  w = VariableV2(dtype=float32, shape=[2])
  y = Mul(x, w)
  `gradients/unused` = Shape(y)
  `gradients/w` = Neg(y)
)";

TEST_CASE("gradients are training, whichever op applies them") {
  CHECK(ends_of(with_gradient + "ApplyGradientDescent(w, 0.1, `gradients/w`)") == "y; y");
  CHECK(ends_of(with_gradient + "ScatterSub(w, [0, 1], `gradients/w`)") == "y; y");
}

TEST_CASE("a graph that updates no variable is there for its gradients") {
  CHECK(ends_of(with_gradient +
                "saliency = Abs(`gradients/w`, ^check); check = Assert(true, [`gradients/w`])") ==
        "gradients/unused saliency; gradients/unused saliency");
}

TEST_CASE("summaries and savers are neither outputs nor suggested") {
  CHECK(ends_of(R"(
    x = Placeholder(dtype=float32, shape=[])
    w = VariableV2(dtype=float32, shape=[])
    y = Mul(x, w)
    ScalarSummary('y', y)
    file = Identity('model', ^save); save = SaveV2('model', ['w'], [''], [w]))") == "y; y");
}

TEST_CASE("a node that is called gradients lies in no scope of gradients") {
  CHECK(ends_of(with_gradient + "gradients = Abs(y); ApplyGradientDescent(w, 0.1, `gradients/w`)") ==
        "gradients; gradients");
}

TEST_CASE("the outputs of a graph for training are what its loss compares with the labels") {
  const std::string model = R"(
    x = Placeholder(dtype=float32, shape=[2]); labels = Placeholder(dtype=float32, shape=[2])
    w = VariableV2(dtype=float32, shape=[2])
    y = Sigmoid(Mul(x, w))
    loss = Sum(labels * Log(y + 0.001), 0)
    `gradients/w` = y - labels
    ApplyGradientDescent(w, 0.1, `gradients/w`)
  )";
  CHECK(ends_of(model) == "y; y");
  CHECK(ends_of(model + "best = ArgMax(y, 0)") == "y best; y best");
  CHECK(ends_of(model + "HistogramSummary('percent', y * 100.0)") == "y; y");
  CHECK(ends_of(model + "t = Placeholder(dtype=float32, shape=[]); z = y * t") == "z; z");
}

TEST_CASE("what a library built and did not use is not suggested, unless there is nothing else") {
  const std::string x = "x = Placeholder(dtype=float32, shape=[?]);";
  CHECK(ends_of(x + "y = Neg(x); `layer/Shape_1` = Shape(x)") == "y layer/Shape_1; y");
  CHECK(ends_of(x + "y = Neg(x); `layer/extent` = Shape(x)") == "y layer/extent; y layer/extent");
  CHECK(ends_of(x + "y = Neg(x); `layer/Abs` = Abs(x)") == "y layer/Abs; y layer/Abs");
  CHECK(ends_of(x + "`a/Shape` = Shape(x); `a/Size` = Size(x)") == "a/Shape a/Size; a/Shape a/Size");
}

TEST_CASE("a graph that has a loss but does not train keeps it as its default output") {
  Model model = model_of(R"(
    x = Placeholder(dtype=float32, shape=[1, 2]); labels = Placeholder(dtype=float32, shape=[1, 2])
    w = VariableV2(dtype=float32, shape=[2, 2])
    logits = MatMul(x, w)
    surprise = SoftmaxCrossEntropyWithLogits(logits, labels))");
  model.variables["w"] = {};
  CHECK(inference_sinks(model) == std::vector{model.graph.node_named("surprise")});
  CHECK(likely_ends(model).outputs == std::vector{model.graph.node_named("logits")});
}

}  // namespace
}  // namespace graft::testing
