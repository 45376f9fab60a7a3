#include "engine/verify/wider_inputs.h"

#include <algorithm>
#include <array>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/graph/traversal.h"
#include "engine/tensor/convert.h"
#include "engine/verify/resizing.h"
#include "engine/verify/trials/model_trials.h"

namespace graft {
namespace {

/// One run on a fresh model.
struct ObservedRun {
  std::vector<Fetched> outputs{};
  /// Of the main graph.
  std::map<Port, Tensor> values{};

  std::string problem(Fetched::Outcome outcome) const {
    const auto found = std::ranges::find(outputs, outcome, &Fetched::outcome);
    return found == outputs.end() ? "" : found->problem;
  }
  std::string failure() const { return problem(Fetched::Outcome::failed); }
  Tensor at(Port port) const { return values.contains(port) ? values.at(port) : Tensor(); }
};

/// -1 for a tensor that has none.
int64_t row_count(const Tensor& tensor) { return tensor.valid() && tensor.rank() > 0 ? tensor.dim(0) : -1; }

bool is_same_tensor(const Tensor& a, const Tensor& b) { return a.valid() && b.valid() && identical(a, b); }

Tensor one_below_other(const Tensor& top, const Tensor& bottom) {
  Dims dims = top.dims();
  dims[0] *= 2;
  Tensor both = resized(top, dims);
  copy_elements(bottom, 0, both, top.size(), bottom.size());
  return both;
}

class WideningCheck {
 public:
  WideningCheck(const Model& model, const Frozen& frozen)
      : model_(model),
        graph_(model.graph),
        entry_(frozen.entry_points.front()),
        specs_(plan_inputs(model, std::span(&entry_, 1), &Counterpart::result, {}).front().specs) {
    std::map<int, int64_t> size_by_axis;
    for (size_t i = 0; i < specs_.size(); ++i) {
      const auto former = frozen.widened.find(entry_.inputs[i].reference);
      if (former == frozen.widened.end()) continue;
      labels_.push_back(fmt::format("'{}'", specs_[i].label));
      // Of a shape that is given up whole, only the batch is sure to be meant.
      if (!specs_[i].shape.has_rank()) specs_[i].shape = with_open_batch(former->second);
      for (int axis = 0; axis < former->second.rank(); ++axis) {
        const int64_t size = former->second.dim(axis);
        if (size != unknown_dim && specs_[i].shape.dim(axis) == unknown_dim) size_by_axis.emplace(axis, size);
      }
    }
    // Another input's unknown dimension on the same axis most likely goes along.
    for (size_t i = 0; i < specs_.size(); ++i) {
      const auto former = frozen.widened.find(entry_.inputs[i].reference);
      std::vector<int>& axes = open_axes_.emplace_back();
      if (!specs_[i].shape.has_rank()) continue;
      Dims dims = specs_[i].shape.dims();
      for (const auto& [axis, size] : size_by_axis) {
        if (axis >= std::ssize(dims) || dims[axis] != unknown_dim) continue;
        const int64_t own = former != frozen.widened.end() ? former->second.dim(axis) : unknown_dim;
        dims[axis] = own != unknown_dim ? own : size;
        axes.push_back(axis);
      }
      specs_[i].shape = dims;
      specs_[i].optional = specs_[i].optional && axes.empty();
    }
    has_open_batch_ = size_by_axis.erase(0) > 0;
    has_other_open_axes_ = !size_by_axis.empty();
  }

  std::vector<std::string> run() {
    if (find_inputs()) {
      if (has_other_open_axes_) check_other_axes();
      if (has_open_batch_) check_rows();
    }
    if (!obstacle_.empty()) {
      notes_.push_back(
          fmt::format("other sizes of {} could not be tried in full, so try them in TensorFlow: {}",
                      list_some(labels_), obstacle_));
    }
    return notes_;
  }

 private:
  static Shape with_open_batch(const Shape& shape) {
    Dims dims = shape.dims();
    if (!dims.empty()) dims[0] = unknown_dim;
    return dims;
  }

  bool has_rows(size_t input) const { return std::ranges::count(open_axes_[input], 0) > 0; }

  ObservedRun observe(const Tensors& inputs) const {
    ObservedRun run;
    SessionOptions options{.limits = trial_limits()};
    options.observer = [&](const std::string& function, NodeId id, std::span<const Tensor> outputs) {
      for (int port = 0; function.empty() && port < std::ssize(outputs); ++port) {
        if (outputs[port].valid() && !outputs[port].object()) run.values[{id, port}] = outputs[port];
      }
    };
    run.outputs = Session(model_, options)
                      .try_run(feeds_for(entry_, inputs, model_, &Counterpart::result),
                               fetches_for(entry_, &Counterpart::result));
    return run;
  }

  /// Two calls of the former size that work, and differ only in their rows.
  bool find_inputs() {
    obstacle_ = obstacle_to_drawing(specs_);
    if (!obstacle_.empty()) return false;
    Random random(0);
    for (const Style style : {Style::mixed, Style::small_positive}) {
      for (int layout = 0; layout < layout_count(specs_); ++layout) {
        for (Tensors& inputs : inputs_) inputs = draw_inputs(specs_, {style, 0, layout}, random);
        for (size_t i = 0; i < specs_.size(); ++i) {
          if (!has_rows(i) || inputs_[1][i].dims() != inputs_[0][i].dims()) inputs_[1][i] = inputs_[0][i];
        }
        runs_ = {observe(inputs_[0]), observe(inputs_[1])};
        obstacle_ = runs_[0].failure().empty() ? runs_[1].failure() : runs_[0].failure();
        if (!obstacle_.empty()) continue;
        obstacle_ = runs_[0].problem(Fetched::Outcome::unsupported);
        return true;
      }
    }
    return false;
  }

  [[noreturn]] void refuse_size(const std::string& cause) const {
    throw Error(fmt::format("the model works only for the former size of {}: {}", list_some(labels_), cause),
                "keep that size, export the model with an unknown one, or mend that node by a rule");
  }

  std::string node_at(NodeId id) const {
    return fmt::format("node '{}' ({})", graph_.name(id), graph_.node(id).op->name);
  }

  /// `is_wrong` gets the input and the result of a Reshape that used to keep its input's rows.
  template <typename IsWrong>
  void check_reshapes(const ObservedRun& wide, const IsWrong& is_wrong) const {
    for (const NodeId id : topological_order(graph_)) {
      if (!graph_.node(id).is("Reshape")) continue;
      const Port input = graph_.input(id, 0);
      const int64_t rows = row_count(runs_[0].at(input));
      const Tensor before = wide.at(input);
      const Tensor after = wide.at({id});
      if (rows < 0 || rows != row_count(runs_[0].at({id})) || !after.valid() ||
          row_count(before) == row_count(after))
        continue;
      if (is_wrong(before, after, rows))
        refuse_size(
            fmt::format("{} turns {} into {}", node_at(id), describe_type(before), describe_type(after)));
    }
  }

  void check_other_axes() {
    ObservedRun wide;
    for (const int64_t factor : {2, 3}) {
      Tensors inputs = inputs_[0];
      for (size_t i = 0; i < inputs.size(); ++i) {
        if (open_axes_[i].empty()) continue;
        Dims dims = inputs[i].dims();
        for (const int axis : open_axes_[i]) dims[axis] *= axis == 0 ? 1 : factor;
        inputs[i] = resized(inputs[i], dims);
      }
      wide = observe(inputs);
      if (wide.failure().empty()) break;
    }
    if (!wide.failure().empty()) refuse_size(wide.failure());
    // Spilling over into the rows does no harm if a later Reshape undoes it.
    for (size_t i = 0; i < wide.outputs.size(); ++i) {
      const int64_t rows = row_count(runs_[0].outputs[i].value);
      if (row_count(wide.outputs[i].value) == rows) continue;
      check_reshapes(wide, [&](const Tensor& before, const Tensor& /*after*/, int64_t former) {
        return former == rows && row_count(before) == rows;
      });
    }
  }

  ObservedRun observe_together(size_t top) const {
    Tensors inputs = inputs_[top];
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (has_rows(i)) inputs[i] = one_below_other(inputs[i], inputs_[1 - top][i]);
    }
    ObservedRun wide = observe(inputs);
    if (!wide.failure().empty()) refuse_size(wide.failure());
    return wide;
  }

  /// Whether the tensor depends on the rows, yet is what the first of them give, whichever those are.
  bool ignores_later_rows(Port port, const std::array<ObservedRun, 2>& wide) const {
    return !is_same_tensor(runs_[0].at(port), runs_[1].at(port)) &&
           is_same_tensor(wide[0].at(port), runs_[0].at(port)) &&
           is_same_tensor(wide[1].at(port), runs_[1].at(port));
  }

  void check_rows() {
    const std::array wide{observe_together(0), observe_together(1)};
    check_reshapes(wide[0], [](const Tensor& before, const Tensor& after, int64_t former) {
      const bool adds_axis = after.rank() == before.rank() + 1 &&
                             std::ranges::equal(std::span(after.dims()).subspan(1), before.dims());
      return row_count(after) == former && !adds_axis;
    });
    for (size_t i = 0; i < entry_.outputs.size(); ++i) {
      const Fetched& together = wide[0].outputs[i];
      if (!together.value.valid() || together.value.object()) continue;
      Port port = graph_.tensor_named(entry_.outputs[i].result);
      if (ignores_later_rows(port, wide)) {
        const auto ignores = [&](Port input) {
          return ignores_later_rows(input, wide) && !is_back_edge(graph_, input.node, port.node);
        };
        while (std::ranges::any_of(graph_.inputs(port.node), ignores))
          port = *std::ranges::find_if(graph_.inputs(port.node), ignores);
        refuse_size(node_at(port.node) + " leaves out the further rows");
      }
      const Tensor& first = runs_[0].outputs[i].value;
      const Tensor& second = runs_[1].outputs[i].value;
      const bool has_same_layout = row_count(first) > 0 && second.valid() && first.dims() == second.dims() &&
                                   row_count(together.value) == 2 * row_count(first);
      if (has_same_layout &&
          compare_tensors(one_below_other(first, second), together.value, Tolerance::of_rounded_model())
              .difference) {
        notes_.push_back(
            fmt::format("a row of '{}' differs with the other rows of its batch; if it must not, send "
                        "batches of the former size",
                        entry_.outputs[i].label));
      }
    }
  }

  const Model& model_;
  const Graph& graph_;
  const EntryPoint& entry_;
  /// With the former sizes.
  std::vector<InputSpec> specs_;
  /// By input, the axes to try other sizes on.
  std::vector<std::vector<int>> open_axes_;
  bool has_open_batch_ = false;
  bool has_other_open_axes_ = false;
  std::vector<std::string> labels_;
  std::array<Tensors, 2> inputs_;
  std::array<ObservedRun, 2> runs_;
  std::string obstacle_;
  std::vector<std::string> notes_;
};

}  // namespace

std::vector<std::string> check_wider_inputs(const Model& result, const Frozen& frozen) {
  return frozen.widened.empty() ? std::vector<std::string>() : WideningCheck(result, frozen).run();
}

}  // namespace graft
