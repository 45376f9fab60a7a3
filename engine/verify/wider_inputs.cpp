#include "engine/verify/wider_inputs.h"

#include <algorithm>
#include <array>
#include <set>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/graph/name_references.h"
#include "engine/graph/traversal.h"
#include "engine/tensor/convert.h"
#include "engine/verify/inputs/resizing.h"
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

/// `base`, made larger with the elements of `rest`, which has the same dimensions.
Tensor extended(const Tensor& base, const Tensor& rest, const Dims& dims) {
  if (dims == base.dims()) return base;
  Tensor both = resized(rest, dims);
  for (int64_t index = 0; index < base.size(); ++index) {
    int64_t place = 0;
    int64_t stride = 1;
    int64_t left = index;
    for (int axis = base.rank() - 1; axis >= 0; --axis) {
      place += left % base.dim(axis) * stride;
      left /= base.dim(axis);
      stride *= dims[axis];
    }
    copy_elements(base, index, both, place, 1);
  }
  return both;
}

/// Two runs, the first of which starts with the first of two inputs, and the second with the second.
using RunPair = std::array<ObservedRun, 2>;

/// By input, the fixed shape that it was given in place of another; of unknown rank if it was given none.
using NewSizes = std::vector<Shape>;

struct Findings {
  std::vector<std::string> inputs{};
  /// The node that fixes the size, and how.
  std::string fault{};
  /// Why not all could be tried.
  std::string obstacle{};
  std::vector<std::string> notes{};
};

class WideningCheck {
 public:
  /// With `others_follow`, an unknown dimension of another input on the same axis grows along. With
  /// `new_sizes`, the model leaves those open, and has to work for them alone.
  WideningCheck(const Model& model, const Frozen& frozen, bool others_follow, const NewSizes& new_sizes)
      : new_sizes_(new_sizes),
        model_(model),
        graph_(model.graph),
        entry_(frozen.entry_points.front()),
        specs_(plan_inputs(model, std::span(&entry_, 1), &Counterpart::result, {}).front().specs) {
    std::map<int, int64_t> size_by_axis;
    for (size_t i = 0; i < specs_.size(); ++i) {
      const auto former = frozen.widened.find(entry_.inputs[i].reference);
      if (former == frozen.widened.end()) continue;
      findings_.inputs.push_back(fmt::format("'{}'", specs_[i].label));
      // Of a shape that is given up whole, only the batch is sure to be meant.
      if (!specs_[i].shape.has_rank()) specs_[i].shape = with_open_batch(former->second);
      for (int axis = 0; axis < former->second.rank(); ++axis) {
        const int64_t size = former->second.dim(axis);
        if (size != unknown_dim && specs_[i].shape.dim(axis) == unknown_dim) size_by_axis.emplace(axis, size);
      }
    }
    for (size_t i = 0; i < specs_.size(); ++i) {
      const auto former = frozen.widened.find(entry_.inputs[i].reference);
      std::vector<int>& axes = open_axes_.emplace_back();
      if (!specs_[i].shape.has_rank()) continue;
      Dims dims = specs_[i].shape.dims();
      for (const auto& [axis, size] : size_by_axis) {
        if (axis >= std::ssize(dims) || dims[axis] != unknown_dim) continue;
        const int64_t own = former != frozen.widened.end() ? former->second.dim(axis) : unknown_dim;
        if (own == unknown_dim && !others_follow) continue;
        dims[axis] = own != unknown_dim ? own : size;
        axes.push_back(axis);
      }
      specs_[i].shape = dims;
      specs_[i].optional = specs_[i].optional && axes.empty();
    }
    if (auto batch = size_by_axis.extract(0)) former_batch_ = batch.mapped();
    has_other_open_axes_ = !size_by_axis.empty();
  }

  Findings run() {
    if (former_batch_ == 0 && !has_other_open_axes_) return {};
    constexpr int most_flags = 3;
    const auto is_flag = [](const InputSpec& spec) {
      return spec.dtype == DType::boolean && spec.shape.rank() <= 0;
    };
    const int rounds = 1 << std::min<int64_t>(std::ranges::count_if(specs_, is_flag), most_flags);
    for (int round = 0; round < rounds && findings_.fault.empty() && find_inputs(round); ++round) {
      if (!new_sizes_.empty()) check_new_sizes();
      if (has_other_open_axes_ && findings_.fault.empty() && (new_sizes_.empty() || grows_))
        check_other_axes();
      if (former_batch_ > 0) check_rows();
    }
    sort_and_deduplicate(findings_.notes);
    return findings_;
  }

 private:
  static Shape with_open_batch(const Shape& shape) {
    Dims dims = shape.dims();
    if (!dims.empty()) dims[0] = unknown_dim;
    return dims;
  }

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
  bool find_inputs(int round) {
    findings_.obstacle = obstacle_to_drawing(specs_);
    if (!findings_.obstacle.empty()) return false;
    Random random(0);
    for (const Style style : {Style::mixed, Style::small_positive}) {
      for (int layout = 0; layout < layout_count(specs_); ++layout) {
        for (Tensors& inputs : inputs_) inputs = draw_inputs(specs_, {style, round, layout}, random);
        for (size_t i = 0; i < specs_.size(); ++i) {
          if (open_axes_[i].empty() || inputs_[1][i].dims() != inputs_[0][i].dims())
            inputs_[1][i] = inputs_[0][i];
        }
        runs_ = {observe(inputs_[0]), observe(inputs_[1])};
        findings_.obstacle = runs_[0].failure().empty() ? runs_[1].failure() : runs_[0].failure();
        if (!findings_.obstacle.empty()) continue;
        findings_.obstacle = runs_[0].problem(Fetched::Outcome::unsupported);
        return true;
      }
    }
    return false;
  }

  void blame(NodeId id, const std::string& deed) {
    if (findings_.fault.empty())
      findings_.fault = fmt::format("node '{}' ({}) {}", graph_.name(id), graph_.node(id).op->name, deed);
  }

  /// Either the batch or all other open axes grow by the factor. Nothing if a run fails.
  std::optional<RunPair> observe_larger(bool batch, int64_t factor) {
    RunPair wide;
    for (size_t first = 0; first < wide.size(); ++first) {
      Tensors inputs = inputs_[first];
      for (size_t i = 0; i < inputs.size(); ++i) {
        if (open_axes_[i].empty()) continue;
        Dims dims = inputs[i].dims();
        for (const int axis : open_axes_[i]) dims[axis] *= (axis == 0) == batch ? factor : 1;
        inputs[i] = extended(inputs[i], inputs_[1 - first][i], dims);
      }
      wide[first] = observe(inputs);
      if (new_sizes_.empty()) findings_.fault = wide[first].failure();
      if (!wide[first].failure().empty()) return std::nullopt;
    }
    return wide;
  }

  /// `is_wrong` gets the input and the result of a Reshape that used to keep its input's rows, and their
  /// number.
  template <typename IsWrong>
  void check_reshapes(const ObservedRun& wide, const IsWrong& is_wrong) {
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
        blame(id, fmt::format("turns {} into {}", describe_type(before), describe_type(after)));
    }
  }

  /// Blames the first node behind an output that gives for the larger inputs what one of their parts gave
  /// alone. The output itself may be a class that no input moves, so the evidence can lie anywhere on the
  /// way.
  void check_nothing_left_out(const RunPair& wide, size_t part) {
    const auto is_unchanged = [&](Port port) {
      return !runs_[0].at(port).valid() || (is_same_tensor(wide[0].at(port), runs_[part].at(port)) &&
                                            is_same_tensor(wide[1].at(port), runs_[1 - part].at(port)));
    };
    std::set<Port> reached;
    for (const Counterpart& output : entry_.outputs) {
      const TensorName name = parse_tensor_name(output.result);
      reached.insert({graph_.node_named(name.node), name.port});
    }
    std::optional<NodeId> first;
    const std::vector<NodeId> order = topological_order(graph_);
    for (auto id = order.rbegin(); id != order.rend(); ++id) {
      for (auto port = reached.lower_bound({*id}); port != reached.end() && port->node == *id; ++port) {
        if (!is_unchanged(*port)) continue;
        if (runs_[0].at(*port).valid() && !is_same_tensor(runs_[0].at(*port), runs_[1].at(*port)))
          first = *id;
        reached.insert(graph_.inputs(*id).begin(), graph_.inputs(*id).end());
      }
    }
    if (first) blame(*first, "leaves out a part of a larger input");
  }

  /// Spilling over into the rows does no harm if a later Reshape undoes it.
  void check_no_spill(const ObservedRun& larger) {
    for (size_t i = 0; i < larger.outputs.size(); ++i) {
      const int64_t rows = row_count(runs_[0].outputs[i].value);
      if (row_count(larger.outputs[i].value) == rows) continue;
      check_reshapes(larger, [&](const Tensor& before, const Tensor& /*after*/, int64_t former) {
        return former == rows && row_count(before) == rows;
      });
    }
  }

  /// At the new sizes, on the axes from `first_axis` on.
  ObservedRun observe_resized(int first_axis) {
    Tensors inputs = inputs_[0];
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (open_axes_[i].empty()) continue;
      Dims dims = inputs[i].dims();
      for (const int axis : open_axes_[i]) {
        const auto says = [&](const Shape& shape) {
          return axis < shape.rank() && shape.dim(axis) != unknown_dim;
        };
        const Shape& leader = says(new_sizes_[i]) ? new_sizes_[i] : *std::ranges::find_if(new_sizes_, says);
        grows_ = grows_ || (axis > 0 && leader.dim(axis) > dims[axis]);
        if (axis >= first_axis) dims[axis] = leader.dim(axis);
      }
      inputs[i] = resized(inputs[i], dims);
    }
    return observe(inputs);
  }

  /// After a padded convolution the values at the edge change with the size, so only shapes show a crop.
  void check_no_crop(const ObservedRun& larger) {
    for (const NodeId id : topological_order(graph_)) {
      if (!graph_.node(id).is("Slice") && !graph_.node(id).is("StridedSlice")) continue;
      const Port input = graph_.input(id, 0);
      const std::array tensors = {runs_[0].at(input), runs_[0].at({id}), larger.at(input), larger.at({id})};
      const auto& [former_input, former, before, after] = tensors;
      const auto is_comparable = [&](const Tensor& t) { return t.valid() && t.rank() == tensors[0].rank(); };
      if (!std::ranges::all_of(tensors, is_comparable)) continue;
      for (int axis = 0; axis < former.rank(); ++axis) {
        // One of one may well mean the first or the last of many.
        const bool took_all = former.dim(axis) > 1 && former.dim(axis) == former_input.dim(axis);
        if (took_all && after.dim(axis) < before.dim(axis))
          blame(id, fmt::format("crops {} to {}", describe_type(before), describe_type(after)));
      }
    }
  }

  void check_new_sizes() {
    const ObservedRun whole = observe_resized(0);
    findings_.fault = whole.failure();
    if (findings_.obstacle.empty()) findings_.obstacle = whole.problem(Fetched::Outcome::unsupported);
    check_no_crop(whole);
    if (findings_.fault.empty() && has_other_open_axes_)
      check_no_spill(former_batch_ > 0 ? observe_resized(1) : whole);
  }

  void check_other_axes() {
    std::optional<RunPair> wide = observe_larger(false, 2);
    if (!wide) wide = observe_larger(false, 3);
    if (!wide) return;
    const ObservedRun& larger = wide->front();
    check_nothing_left_out(*wide, 0);
    if (new_sizes_.empty()) check_no_spill(larger);
    const auto has_grown = [&](Port port) { return larger.at(port).dims() != runs_[0].at(port).dims(); };
    for (const NodeId id : graph_.nodes()) {
      if (graph_.node(id).op->name.starts_with("Resize") && has_grown(graph_.input(id, 0)) &&
          !has_grown({id}))
        findings_.notes.push_back(fmt::format(
            "'{}' resizes every image to one size; to follow the input, export with an unknown size",
            graph_.name(id)));
    }
  }

  /// Whether a tensor grew along another axis than one that could hold the batch.
  static bool runs_rows_together(const Tensor& former, const Tensor& wide) {
    if (former.rank() != wide.rank() || row_count(former) != row_count(wide)) return false;
    for (int axis = 1; axis < former.rank(); ++axis) {
      if (wide.dim(axis) > former.dim(axis)) return former.dim(axis) != row_count(former);
    }
    return false;
  }

  void check_rows() {
    const std::optional<RunPair> wide = findings_.fault.empty() ? observe_larger(true, 2) : std::nullopt;
    if (!wide) return;
    const ObservedRun& larger = wide->front();
    check_reshapes(larger, [](const Tensor& before, const Tensor& after, int64_t former) {
      const bool adds_axis = after.rank() == before.rank() + 1 &&
                             std::ranges::equal(std::span(after.dims()).subspan(1), before.dims());
      return row_count(after) == former && !adds_axis;
    });
    check_nothing_left_out(*wide, 0);
    check_nothing_left_out(*wide, 1);
    for (size_t i = 0; i < entry_.outputs.size(); ++i) {
      const Tensor& together = larger.outputs[i].value;
      const Tensor& first = runs_[0].outputs[i].value;
      const Tensor& second = runs_[1].outputs[i].value;
      if (row_count(together) < 0 || row_count(first) <= 0 || together.object() ||
          first.dims() != second.dims())
        continue;
      const std::string& label = entry_.outputs[i].label;
      Dims both = first.dims();
      both[0] *= 2;
      if (row_count(first) == former_batch_ && runs_rows_together(first, together)) {
        Port port = graph_.tensor_named(entry_.outputs[i].result);
        const auto has_it = [&](Port input) {
          return runs_rows_together(runs_[0].at(input), larger.at(input)) &&
                 !is_back_edge(graph_, input.node, port.node);
        };
        while (std::ranges::any_of(graph_.inputs(port.node), has_it))
          port = *std::ranges::find_if(graph_.inputs(port.node), has_it);
        blame(port.node, fmt::format("runs the rows together, into {}", describe_type(larger.at(port))));
      } else if (together.dims() == both && compare_tensors(extended(first, second, both), together,
                                                            Tolerance::of_rounded_model().rough())
                                                .difference) {
        findings_.notes.push_back(
            fmt::format("a row of '{}' differs with the other rows of its batch; if it must not, send "
                        "batches of the former size",
                        label));
      }
    }
  }

  const NewSizes& new_sizes_;
  /// Whether one of those is larger than before, on another axis than the batch.
  bool grows_ = false;
  const Model& model_;
  const Graph& graph_;
  const EntryPoint& entry_;
  /// With the former sizes.
  std::vector<InputSpec> specs_;
  /// By input, the axes to try other sizes on.
  std::vector<std::vector<int>> open_axes_;
  /// 0 unless the batch is open.
  int64_t former_batch_ = 0;
  bool has_other_open_axes_ = false;
  std::array<Tensors, 2> inputs_;
  RunPair runs_;
  Findings findings_;
};

std::vector<std::string> try_other_sizes(const Model& result, const Frozen& frozen,
                                         const NewSizes& new_sizes) {
  Findings found = WideningCheck(result, frozen, true, new_sizes).run();
  const bool is_clean = found.fault.empty() && found.obstacle.empty() && found.notes.empty();
  if (!is_clean && frozen.entry_points.front().inputs.size() > 1) {
    Findings alone = WideningCheck(result, frozen, false, new_sizes).run();
    if (alone.obstacle.empty() && (alone.fault.empty() || !found.obstacle.empty())) found = std::move(alone);
  }
  if (!found.fault.empty()) {
    throw Error(fmt::format("the model works only for the former size of {}: {}", list_some(found.inputs),
                            found.fault),
                new_sizes.empty()
                    ? "keep that size, export the model with an unknown one, or mend that node by a rule"
                    : "keep that size, or export the model with the new one");
  }
  if (!found.obstacle.empty()) {
    found.notes.push_back(
        fmt::format("other sizes of {} could not be tried in full, so try them in TensorFlow: {}",
                    list_some(found.inputs), found.obstacle));
  }
  return found.notes;
}

}  // namespace

std::vector<std::string> check_wider_inputs(const Model& result, const Frozen& frozen) {
  return frozen.widened.empty() ? std::vector<std::string>() : try_other_sizes(result, frozen, {});
}

std::vector<std::string> check_resized_inputs(const Frozen& frozen) {
  if (frozen.widened.empty()) return {};
  const EntryPoint& entry = frozen.entry_points.front();
  Model open = frozen.model;
  open.signatures.clear();
  NewSizes new_sizes(entry.inputs.size());
  for (size_t i = 0; i < entry.inputs.size(); ++i) {
    const auto former = frozen.widened.find(entry.inputs[i].reference);
    if (former == frozen.widened.end()) continue;
    const NodeId id = open.graph.tensor_named(entry.inputs[i].result).node;
    const Shape asked = open.graph.node(id).attr("shape").shape();
    // What was made unknown is tried after the rules, so here it keeps its former size.
    Dims dims = former->second.dims();
    Dims sizes(dims.size(), unknown_dim);
    for (int axis = 0; axis < asked.rank(); ++axis) {
      if (asked.dim(axis) == unknown_dim || asked.dim(axis) == dims[axis]) continue;
      if (dims[axis] != unknown_dim) sizes[axis] = asked.dim(axis);
      dims[axis] = dims[axis] == unknown_dim ? asked.dim(axis) : unknown_dim;
    }
    new_sizes[i] = sizes;
    forget_recorded_shapes(open, open.graph, id);
    open.graph.set_attr(id, "shape", Shape(dims));
  }
  return try_other_sizes(open, frozen, new_sizes);
}

}  // namespace graft
