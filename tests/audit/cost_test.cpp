#include "engine/audit/cost_ledger.h"
#include "engine/io/model/graph_def.h"
#include "engine/pipeline.h"
#include "tests/support/functions.h"
#include "tests/support/notation.h"
#include "tests/support/testing.h"

namespace graft::testing {
namespace {

Cost cost_of(const Model& model) {
  Journal journal;
  return CostLedger(model, journal).measure();
}

/// Of a graph on the inputs `x` and `w`.
int64_t flops_on(const Shape& x, const Shape& w, const std::string& text) {
  Model model = model_of(text);
  for (const auto& [name, shape] : {std::pair("x", x), std::pair("w", w)}) {
    if (const std::optional<NodeId> id = model.graph.find(name)) {
      model.graph.set_attr(*id, "shape", shape);
      model.boundary.inputs.emplace_back(name);
    }
  }
  return cost_of(model).flops;
}

}  // namespace

TEST_CASE("a multiply-add is two flops") {
  CHECK(flops_on({2, 3}, {3, 5}, "y = MatMul(x, w)") == 60);
  CHECK(flops_on({3, 2}, {5, 3}, "y = MatMul(x, w, transpose_a=true, transpose_b=true)") == 60);
  CHECK(flops_on({7, 2, 3}, {3, 5}, "y = BatchMatMulV2(x, w)") == 420);
  CHECK(flops_on({7, 2, 3}, {3, 4, 5}, "y = Einsum([x, w], equation='...c,chd->...hd')") == 1680);
  CHECK(flops_on({7, 2, 3}, {7, 5, 3}, "y = Einsum([x, w], equation='...ik,...jk->...ij')") == 420);
}

TEST_CASE("a convolution uses each weight once at each position") {
  const std::string layout = "strides=[1, 2, 2, 1], padding='SAME')";
  CHECK(flops_on({1, 8, 8, 4}, {3, 3, 4, 6}, "y = Conv2D(x, w, " + layout) == 2 * 16 * 216);
  CHECK(flops_on({1, 8, 8, 4}, {3, 3, 2, 6}, "y = Conv2D(x, w, " + layout) == 2 * 16 * 108);
  CHECK(flops_on({1, 8, 8, 4}, {3, 3, 4, 2}, "y = DepthwiseConv2dNative(x, w, " + layout) == 2 * 16 * 72);
  CHECK(flops_on({1, 4, 4, 6}, {3, 3, 4, 6}, "y = Conv2DBackpropInput([1, 8, 8, 4], w, x, " + layout) ==
        2 * 16 * 216);
  CHECK(flops_on({1, 4, 8, 8}, {3, 3, 4, 6},
                 "y = Conv2D(x, w, strides=[1, 1, 2, 2], padding='SAME', data_format='NCHW')") ==
        2 * 16 * 216);
}

TEST_CASE("other arithmetic counts by the element, and moving values is free") {
  CHECK(flops_on({2, 3}, {3}, "y = Relu(x + w)") == 12);
  CHECK(flops_on({2, 3}, {2, 3}, "y = AddN([x, w, x])") == 12);
  CHECK(flops_on({2, 3}, {}, "y = Max(x, 1)") == 6);
  CHECK(flops_on({1, 4, 4, 1}, {},
                 "y = MaxPool(x, ksize=[1, 3, 3, 1], strides=[1, 1, 1, 1], padding='VALID')") == 36);
  CHECK(flops_on({1000, 3}, {}, "y = SparseSegmentSum(x, [5, 7], [0, 0])") == 6);
  CHECK(flops_on({2, 3}, {}, "y = Reshape(Transpose(x, [1, 0]), Shape(x) * 1)") == 0);
}

TEST_CASE("an unknown dimension counts as one, also behind a Reshape") {
  CHECK(flops_on({unknown_dim, 10, 3}, {3, 5}, "y = MatMul(Reshape(x, [-1, 3]), w)") == 300);
  CHECK(flops_on(Shape(), {3, 5}, "y = MatMul(x, w)") == 30);
}

TEST_CASE("an unknown dimension still counts as one behind an op that shrinks it") {
  CHECK(flops_on({unknown_dim, unknown_dim, unknown_dim, 4}, {3, 3, 4, 6},
                 "p = MaxPool(x, ksize=[1, 2, 2, 1], strides=[1, 2, 2, 1], padding='VALID');"
                 "y = Conv2D(p, w, strides=[1, 1, 1, 1], padding='SAME')") == 16 + 2 * 216);
  CHECK(flops_on({unknown_dim, 3}, {3, 5}, "y = MatMul(Slice(x, [1, 0], [-1, 3]), w)") == 30);
  CHECK(flops_on({0, 3}, {3, 5}, "y = MatMul(Neg(x), w)") == 0);
}

TEST_CASE("an op that touches a part of a large tensor counts that part") {
  CHECK(flops_on({1000, 3}, {2, 3}, "y = TensorScatterAdd(x, [[5], [7]], w)") == 6);
  CHECK(flops_on({2, 3}, {}, "y = UnsortedSegmentSum(x, [5, 7], 1000)") == 6);
  CHECK(flops_on({1, 99, 99, 3}, {1, 4}, "y = CropAndResize(x, w, [0], [2, 2])") == 12);
  CHECK(flops_on({2}, {1000, 8},
                 "i = Const(value=[[0, 1], [3, 2]], dtype=int64); s = Const(value=[4, 1000], dtype=int64);"
                 "y = SparseTensorDenseMatMul(i, x, s, w)") == 2 * 2 * 8);
}

TEST_CASE("a loop whose body cannot be instantiated is measured all the same") {
  Model model =
      model_of("x = Placeholder(dtype=float32, shape=[4]); y = StatelessWhile([x], cond='c', body='b')");
  add_function(model, "c", "r = Less(Sum(v, 0), 1.0)");
  add_function(model, "b", "r = LeakyRelu(v)");
  Graph& body = model.functions.at("b").body;
  body.set_attr(*body.find("r"), "alpha", AttrPlaceholder{"missing"});
  CHECK(cost_of(model).bytes > 0);
}

TEST_CASE("a count too large for an integer saturates") {
  constexpr int64_t huge = int64_t{1} << 30;
  CHECK(flops_on({huge, huge}, {huge, huge}, "y = MatMul(x, w)") == 9'000'000'000'000'000'000);
}

TEST_CASE("a function counts once for each call") {
  Model model = model_of(
      "x = Placeholder(dtype=float32, shape=[4]);"
      "a = PartitionedCall([x], Tout=[float32], f='f'); y = PartitionedCall([a], Tout=[float32], f='f')");
  add_function(model, "f", "r = Tanh(Exp(v))");
  CHECK(cost_of(model).flops == 16);
}

TEST_CASE("the bytes are those of the file") {
  const Model model = model_of("y = Relu(x * [1.0, 2.0, 3.0])");
  Model empty = model;
  empty.graph = {};
  CHECK(cost_of(model).bytes == encode_graph_def(model).size() - encode_graph_def(empty).size());
}

TEST_CASE("each rule is charged for its own changes, and they add up") {
  const Model model = model_of("x = Placeholder(dtype=float32, shape=[5]); y = Exp(Identity(x)) + Exp(x)");
  const Audit audit = rewrite(model, load_rules({}, vocabulary())).audit;
  std::map<std::string, Cost> changes;
  Cost sum = audit.frozen_cost;
  for (const Journal::Tally& tally : audit.journal.tallies()) {
    changes[tally.rewriter->id] = tally.cost_change;
    sum = {sum.bytes + tally.cost_change.bytes, sum.flops + tally.cost_change.flops};
  }
  CHECK(audit.frozen_cost.flops == 15);
  CHECK(changes["cleanup/bypass-identity"].flops == 0);
  CHECK(changes["cleanup/bypass-identity"].bytes < 0);
  CHECK(changes["cleanup/merge-duplicates"].flops == -5);
  CHECK(sum == audit.output_cost);
  CHECK(summary_text(audit) == Has{"; flops 15 -> 10\n"});
}

}  // namespace graft::testing
