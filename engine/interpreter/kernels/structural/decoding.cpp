#include <algorithm>

#include "engine/base/error.h"
#include "engine/interpreter/kernels/structural/blocks.h"
#include "engine/interpreter/kernels/structural/partial.h"
#include "engine/interpreter/kernels/structural/rows.h"
#include "engine/interpreter/kernels/structural/table.h"
#include "engine/tensor/convert.h"
#include "engine/tensor/dispatch.h"

// From scores of shape [steps, batch, classes] to a sequence of labels for each item of the batch.

namespace graft::structural {
namespace {

Shapes ctc_greedy_rule(const ShapeCall& call) {
  const Dims dims = with_rank(call.shape(0), 3, "inputs");
  if (dims[0] == 0) fail("the inputs have no steps");
  const int64_t batch = same_dim(dims[1], with_rank(call.shape(1), 1, "sequence_length")[0],
                                 "the batch sizes of the inputs and their lengths");
  return {Dims{unknown_dim, 2}, Shape::of_rank(1), Dims{2}, Dims{batch, 1}};
}

template <typename T>
Tensors best_paths(const Tensor& scores, const Dims& lengths, int64_t blank, bool merges_repeats) {
  Dims labels;
  Dims splits{0};
  std::vector<T> costs(lengths.size());
  for (int64_t item = 0; item < scores.dim(1); ++item) {
    int64_t previous = blank;
    for (int64_t step = 0; step < lengths[item]; ++step) {
      const auto row =
          scores.values<T>().subspan((step * scores.dim(1) + item) * scores.dim(2), scores.dim(2));
      const auto best = std::ranges::max_element(row);
      const int64_t label = best - row.begin();
      costs[item] -= *best;
      if (label != blank && !(merges_repeats && label == previous)) labels.push_back(label);
      previous = label;
    }
    splits.push_back(std::ssize(labels));
  }
  Tensors outputs = sparse_rows(splits, index_vector(DType::int64, labels));
  outputs.push_back(Tensor::of({scores.dim(1), 1}, costs));
  return outputs;
}

Tensors ctc_greedy(const KernelCall& call) {
  const Tensor& scores = call.input(0);
  const Dims lengths = to_integers(call.input(1));
  for (const int64_t length : lengths) {
    if (length > scores.dim(0))
      fail("a sequence has {} steps, but the inputs only {}", length, scores.dim(0));
  }
  const int64_t blank = call.attr("blank_index").integer();
  if (blank < -scores.dim(2) || blank >= scores.dim(2)) fail("blank_index {} is not a class", blank);
  return dispatch(FloatTypes{}, scores.dtype(), [&]<typename T>() {
    return best_paths<T>(scores, lengths, blank < 0 ? blank + scores.dim(2) : blank,
                         call.attr("merge_repeated").boolean());
  });
}

}  // namespace

Kernels decoding_kernels() { return {checked("CTCGreedyDecoder", ctc_greedy_rule, ctc_greedy)}; }

}  // namespace graft::structural
