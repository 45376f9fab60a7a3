#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <queue>

#include "engine/base/error.h"
#include "engine/interpreter/kernels/numeric/operands.h"
#include "engine/interpreter/kernels/numeric/strided.h"
#include "engine/interpreter/kernels/numeric/table.h"
#include "engine/tensor/convert.h"

namespace graft::numeric {
namespace {

/// Each box is two opposite corners: y, x, y, x.
float intersection_over_union(const float* a, const float* b) {
  const auto area = [](const float* box) { return std::fabs(box[2] - box[0]) * std::fabs(box[3] - box[1]); };
  const auto shared = [&](int axis) {
    const float low = std::max(std::min(a[axis], a[axis + 2]), std::min(b[axis], b[axis + 2]));
    const float high = std::min(std::max(a[axis], a[axis + 2]), std::max(b[axis], b[axis + 2]));
    return std::max(high - low, 0.0F);
  };
  if (area(a) <= 0 || area(b) <= 0) return 0;
  const float intersection = shared(0) * shared(1);
  return intersection / (area(a) + area(b) - intersection);
}

struct SuppressionLimits {
  int64_t most;
  float overlap;
  float score = std::numeric_limits<float>::lowest();
  /// If positive, overlap lowers a box's score instead of ruling the box out.
  float sigma = 0;
};

struct Candidate {
  int32_t box;
  float score;
  /// How many of the chosen boxes the score already accounts for.
  size_t compared = 0;

  bool operator<(const Candidate& other) const {
    return score != other.score ? score < other.score : box > other.box;
  }
};

using Overlap = std::function<float(int64_t candidate, int64_t chosen)>;

/// False if the candidate is ruled out.
bool survives(Candidate& next, const std::vector<Candidate>& chosen, const Overlap& overlap,
              const SuppressionLimits& limits) {
  for (size_t i = chosen.size(); i-- > next.compared;) {
    const float shared = overlap(next.box, chosen[i].box);
    if (limits.sigma > 0) {
      next.score *= std::exp(-0.5F / limits.sigma * shared * shared);
      if (!(next.score > limits.score)) return false;
    } else if (shared > limits.overlap) {
      return false;
    }
  }
  next.compared = chosen.size();
  return true;
}

std::vector<Candidate> choose_boxes(std::span<const float> scores, const Overlap& overlap,
                                    const SuppressionLimits& limits) {
  std::priority_queue<Candidate> waiting;
  for (int64_t box = 0; box < std::ssize(scores); ++box) {
    if (scores[box] > limits.score) waiting.push({static_cast<int32_t>(box), scores[box]});
  }
  std::vector<Candidate> chosen;
  while (std::ssize(chosen) < limits.most && !waiting.empty()) {
    Candidate next = waiting.top();
    waiting.pop();
    const float score = next.score;
    if (!survives(next, chosen, overlap, limits)) continue;
    if (next.score == score) {
      chosen.push_back(next);
    } else {
      waiting.push(next);
    }
  }
  return chosen;
}

/// Each version of the op has one more of these as an input.
SuppressionLimits limits_of(const KernelCall& call) {
  const size_t inputs = call.inputs.size();
  SuppressionLimits limits{
      integer_scalar(call.input(2), "max_output_size"),
      inputs > 3 ? real_scalar(call.input(3), "the overlap threshold") : call.attr("iou_threshold").real()};
  if (inputs > 4) limits.score = real_scalar(call.input(4), "score_threshold");
  if (inputs > 5) limits.sigma = real_scalar(call.input(5), "soft_nms_sigma");
  if (limits.most < 0 || limits.sigma < 0) fail("max_output_size and soft_nms_sigma must not be negative");
  return limits;
}

bool pads_selection(const Node& node) {
  return node.op->outputs.size() > 1 && node.attr("pad_to_max_output_size").boolean();
}

/// The indices, then the scores and the count for the versions that give them.
Tensors selection_outputs(const KernelCall& call, const std::vector<Candidate>& chosen, int64_t most) {
  Tensor indices = Tensor::zeros(DType::int32, {pads_selection(call.node) ? most : std::ssize(chosen)});
  Tensor scores = Tensor::zeros(DType::float32, indices.dims());
  for (size_t i = 0; i < chosen.size(); ++i) {
    indices.mutable_values<int32_t>()[i] = chosen[i].box;
    scores.mutable_values<float>()[i] = chosen[i].score;
  }
  Tensors outputs{indices};
  if (call.node.op->outputs.size() > 2) outputs.push_back(scores);
  if (call.node.op->outputs.size() > 1)
    outputs.push_back(Tensor::scalar(static_cast<int32_t>(chosen.size())));
  return outputs;
}

Facts selection_shapes(const ShapeCall& call) {
  Facts facts(call.node.op->outputs.size(),
              {.shape = Dims{pads_selection(call.node) ? known_dim(call.input(2)) : unknown_dim}});
  if (facts.size() > 1) facts.back().shape = Shape::scalar();
  return facts;
}

void expect_fraction(float iou_threshold) {
  if (!(iou_threshold >= 0 && iou_threshold <= 1)) fail("iou_threshold must be in [0, 1]");
}

Overlap overlap_of(const float* boxes, int64_t pitch) {
  return [=](int64_t a, int64_t b) { return intersection_over_union(boxes + a * pitch, boxes + b * pitch); };
}

Tensors suppress_boxes(const KernelCall& call) {
  if (input_dtype(call.node, 0) != DType::float32) unsupported("only float32 boxes are supported");
  const Tensor& scores = call.input(1);
  expect_rank(scores, 1, "the scores");
  expect_dims(call.input(0), {scores.size(), 4}, "the boxes");
  const SuppressionLimits limits = limits_of(call);
  expect_fraction(limits.overlap);
  const Overlap overlap = overlap_of(call.input(0).values<float>().data(), 4);
  return selection_outputs(call, choose_boxes(scores.values<float>(), overlap, limits), limits.most);
}

Tensors suppress_by_overlaps(const KernelCall& call) {
  const Tensor& scores = call.input(1);
  expect_rank(scores, 1, "the scores");
  expect_dims(call.input(0), {scores.size(), scores.size()}, "the overlaps");
  const SuppressionLimits limits = limits_of(call);
  const auto overlap = [&](int64_t a, int64_t b) {
    return call.input(0).values<float>()[a * scores.size() + b];
  };
  return selection_outputs(call, choose_boxes(scores.values<float>(), overlap, limits), limits.most);
}

struct Detection {
  const float* box;
  float score;
  int64_t label;
};

/// The best first. `boxes` is [boxes, 1 or classes, 4], and `scores` [classes, boxes].
std::vector<Detection> detect_in_image(const Tensor& boxes, const Tensor& scores,
                                       const SuppressionLimits& limits) {
  const int64_t count = boxes.dim(0);
  const int64_t pitch = boxes.dim(1) * 4;
  std::vector<Detection> detections;
  for (int64_t label = 0; label * count < scores.size(); ++label) {
    const float* first = boxes.values<float>().data() + (boxes.dim(1) > 1 ? label * 4 : 0);
    const auto own_scores = scores.values<float>().subspan(label * count, count);
    for (const Candidate& chosen : choose_boxes(own_scores, overlap_of(first, pitch), limits)) {
      detections.push_back({first + chosen.box * pitch, chosen.score, label});
    }
  }
  const auto better = [](const Detection& a, const Detection& b) { return a.score > b.score; };
  std::sort(detections.begin(), detections.end(), better);
  return detections;
}

Tensor image_of_batch(const Tensor& batch, int64_t image) {
  return batch.part(image * (batch.size() / batch.dim(0)), slice(batch.dims(), 1, batch.rank()));
}

/// Writes one image's rows of the boxes, the scores, the classes and the counts.
void write_detections(std::span<const Detection> detections, int64_t image, bool clips, Tensors& outputs) {
  const int64_t room = outputs[1].dim(1);
  const int64_t count = std::min(room, std::ssize(detections));
  for (int64_t i = 0; i < count; ++i) {
    const int64_t slot = image * room + i;
    for (int side = 0; side < 4; ++side) {
      const float value = detections[i].box[side];
      outputs[0].mutable_values<float>()[slot * 4 + side] = clips ? std::clamp(value, 0.0F, 1.0F) : value;
    }
    outputs[1].mutable_values<float>()[slot] = detections[i].score;
    outputs[2].mutable_values<float>()[slot] = static_cast<float>(detections[i].label);
  }
  outputs[3].mutable_values<int32_t>()[image] = static_cast<int32_t>(count);
}

Tensors suppress_by_class(const KernelCall& call) {
  const Tensor& boxes = call.input(0);
  expect_rank(boxes, 4, "the boxes");
  expect_rank(call.input(1), 3, "the scores");
  const Tensor scores = permuted(call.input(1), {0, 2, 1});
  const int64_t batch = scores.dim(0);
  expect_dims(boxes, {batch, scores.dim(2), boxes.dim(2) == 1 ? 1 : scores.dim(1), 4}, "the boxes");
  const SuppressionLimits limits{integer_scalar(call.input(2), "max_output_size_per_class"),
                                 real_scalar(call.input(4), "iou_threshold"),
                                 real_scalar(call.input(5), "score_threshold")};
  expect_fraction(limits.overlap);
  int64_t room = integer_scalar(call.input(3), "max_total_size");
  if (limits.most <= 0 || room <= 0) fail("max_output_size_per_class and max_total_size must be positive");
  if (call.attr("pad_per_class").boolean())
    room = std::min(room, element_count({limits.most, scores.dim(1)}));
  Tensors outputs{Tensor::zeros(DType::float32, {batch, room, 4}),
                  Tensor::zeros(DType::float32, {batch, room}), Tensor::zeros(DType::float32, {batch, room}),
                  Tensor::zeros(DType::int32, {batch})};
  for (int64_t image = 0; image < batch; ++image) {
    write_detections(detect_in_image(image_of_batch(boxes, image), image_of_batch(scores, image), limits),
                     image, call.attr("clip_boxes").boolean(), outputs);
  }
  return outputs;
}

Facts detection_shapes(const ShapeCall& call) {
  const int64_t batch = dims_at_rank(call.shape(0), 4)[0];
  const int64_t room = call.attr("pad_per_class").boolean() ? unknown_dim : known_dim(call.input(3));
  return {{.shape = Dims{batch, room, 4}},
          {.shape = Dims{batch, room}},
          {.shape = Dims{batch, room}},
          {.shape = Dims{batch}}};
}

}  // namespace

std::vector<Kernel> suppression_kernels() {
  return {
      {"NonMaxSuppression", suppress_boxes, selection_shapes},
      {"NonMaxSuppressionV2", suppress_boxes, selection_shapes},
      {"NonMaxSuppressionV3", suppress_boxes, selection_shapes},
      {"NonMaxSuppressionV4", suppress_boxes, selection_shapes},
      {"NonMaxSuppressionV5", suppress_boxes, selection_shapes},
      {"NonMaxSuppressionWithOverlaps", suppress_by_overlaps, selection_shapes},
      {"CombinedNonMaxSuppression", suppress_by_class, detection_shapes},
  };
}

}  // namespace graft::numeric
