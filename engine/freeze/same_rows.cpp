#include <algorithm>
#include <map>

#include "engine/analysis/batch_sizes.h"
#include "engine/base/error_context.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/freeze/flag_pattern.h"
#include "engine/freeze/state.h"
#include "engine/freeze/steps/step.h"

namespace graft {
namespace {

/// An input that repeats one row, and the one whose rows say how often.
struct RepeatedInput {
  Endpoint input;
  Endpoint counter;
  Shape shape;
};

class RepeatPlanner {
 public:
  explicit RepeatPlanner(Freezing& work)
      : work_(work), shapes_(work.model), sizes_(work.model, nullptr, shapes_) {
    for (const std::string& text : work.options.same_rows) choose_inputs(text);
  }

  std::vector<RepeatedInput> plan() {
    std::vector<RepeatedInput> planned;
    for (const auto& [tensor, input] : chosen_) {
      in_context(fmt::format("--same-rows: the input '{}'", label_of(input)), [&, &chosen = input] {
        if (const std::optional<Endpoint> counter = counter_of(chosen))
          planned.push_back({chosen, *counter, shape_of(chosen)});
      });
    }
    if (planned.empty()) {
      throw Error("--same-rows matches every input, so none says how many rows there are",
                  "name only the user's inputs, as in --same-rows '^user'");
    }
    return planned;
  }

 private:
  Port port_of(const Endpoint& input) const { return work_.model.graph.tensor_named(input.tensor); }
  bool is_placeholder(const Endpoint& input) const {
    return work_.model.graph.node(port_of(input).node).is("Placeholder");
  }
  Shape shape_of(const Endpoint& input) { return shapes_.shape(port_of(input)); }

  void choose_inputs(const std::string& text) {
    const auto pattern = flag_pattern("--same-rows", text);
    std::vector<std::string> labels;
    bool has_matched = false;
    for (const Entry& entry : work_.entries) {
      for (const Endpoint& input : entry.inputs) {
        if (!RE2::PartialMatch(labels.emplace_back(label_of(input)), *pattern)) continue;
        has_matched = true;
        chosen_.try_emplace(input.tensor, input);
      }
    }
    if (has_matched) return;
    sort_and_deduplicate(labels);
    const std::string nearest = did_you_mean(text, labels, 3);
    throw Error(fmt::format("--same-rows '{}' matches no input", text),
                nearest.empty() ? "the inputs are " + list_some(labels) : nearest);
  }

  /// Those that are not repeated, and that every signature with this input has too. Nothing if those
  /// signatures have only repeated inputs, as that of a user's tower does.
  std::optional<std::vector<Endpoint>> companions_of(const Endpoint& input) const {
    const auto has = [](const Entry& entry, const Endpoint& wanted) {
      return std::ranges::count(entry.inputs, wanted.tensor, &Endpoint::tensor) > 0;
    };
    std::vector<Endpoint> others;
    for (const Entry& entry : work_.entries) {
      if (!has(entry, input) || !others.empty()) continue;
      std::ranges::copy_if(entry.inputs, std::back_inserter(others),
                           [&](const Endpoint& other) { return !chosen_.contains(other.tensor); });
    }
    if (others.empty()) return std::nullopt;
    for (const Entry& entry : work_.entries) {
      if (!has(entry, input)) continue;
      std::erase_if(others, [&](const Endpoint& other) { return !has(entry, other); });
      if (others.empty()) {
        throw Error(fmt::format("the signature '{}' takes it without the other inputs", entry.signature),
                    "rewrite that signature apart, with --signature");
      }
    }
    return others;
  }

  std::optional<Endpoint> counter_of(const Endpoint& input) {
    std::optional<std::vector<Endpoint>> others = companions_of(input);
    if (!others) return std::nullopt;
    const Shape shape = shape_of(input);
    if (!is_placeholder(input)) throw Error("it has a default value", "make it a plain input with --inputs");
    if (input.component) fail("it is a part of a sparse or composite tensor, which has no rows of its own");
    if (shape.rank() == 0) throw Error("it is a scalar, which has no rows", "leave it out of the pattern");
    if (!shape.has_rank()) {
      throw Error("its rank is unknown",
                  fmt::format("give its shape, as in --inputs '{}=[?,4]'", label_of(input)));
    }
    std::erase_if(*others, [&](const Endpoint& other) {
      const Shape rows = shape_of(other);
      return other.component || rows.rank() < 1 || rows.dim(0) != shape.dim(0) || !is_placeholder(other);
    });
    if (others->empty()) fail("no other input has a first dimension like that of its {}", to_string(shape));
    // The graph may show which inputs have its batch. Otherwise that is the size which most of them share.
    const auto size_of = [&](const Endpoint& endpoint) { return sizes_.first_like(port_of(endpoint)); };
    std::map<Port, size_t> votes{{size_of(input), others->size()}};
    for (const Endpoint& other : *others) ++votes[size_of(other)];
    return std::ranges::max(*others, {}, [&](const Endpoint& other) { return votes[size_of(other)]; });
  }

  Freezing& work_;
  ShapeInference shapes_;
  BatchSizes sizes_;
  /// By tensor.
  std::map<std::string, Endpoint> chosen_;
};

/// The readers of `input` get `Tile(GatherV2(input, [0], 0), [rows of counter, 1, ...])`.
void tile_first_row(Graph& graph, Port input, Port counter, const Shape& shape) {
  const std::string scope = graph.name(input.node) + "/same_rows";
  const std::string device = graph.node(input.node).device;
  const auto add = [&](Node node, const std::vector<Port>& inputs) {
    node.name = graph.unique_name(scope + "/" + node.name);
    node.device = device;
    return Port{graph.add(std::move(node), inputs)};
  };
  const auto add_gather = [&](const char* name, DType dtype, Port from, const Dims& dims) {
    return add(make_node(name, "GatherV2",
                         {{"Tparams", dtype}, {"Tindices", DType::int32}, {"Taxis", DType::int32}}),
               {from, add(make_const("index", Tensor::zeros(DType::int32, dims)), {}),
                add(make_const("axis", Tensor::scalar(int32_t{0})), {})});
  };
  const DType dtype = graph.dtype(input);
  const Port tile = add(make_node("Tile", "Tile", {{"T", dtype}, {"Tmultiples", DType::int32}}), {});
  graph.redirect(input, tile);
  const Port dims =
      add(make_node("Shape", "Shape", {{"T", graph.dtype(counter)}, {"out_type", DType::int32}}), {counter});
  std::vector<Port> counts(shape.rank(), add_gather("rows", DType::int32, dims, {}));
  for (size_t axis = 1; axis < counts.size(); ++axis)
    counts[axis] = add(make_const("once", Tensor::scalar(int32_t{1})), {});
  const Port multiples =
      add(make_node("multiples", "Pack", {{"T", DType::int32}, {"N", int64_t{shape.rank()}}}), counts);
  graph.set_inputs(tile.node, std::vector{add_gather("first", dtype, input, {1}), multiples});
}

/// A model that was exported for a fixed batch must now take one row as well.
void free_first_dimension(Freezing& work, const RepeatedInput& repeated) {
  Dims dims = repeated.shape.dims();
  if (std::exchange(dims[0], unknown_dim) == unknown_dim) return;
  work.model.graph.set_attr(work.node_of(repeated.input.tensor), "shape", Shape(dims));
  if (work.reference) {
    Graph& graph = work.reference->graph;
    const NodeId id = graph.tensor_named(repeated.input.reference).node;
    if (graph.node(id).is("Placeholder")) graph.set_attr(id, "shape", Shape(dims));
  }
  for (const Entry& entry : work.entries) {
    for (const Endpoint& input : entry.inputs) {
      if (input.tensor == repeated.input.tensor && !input.key.empty())
        work.model.signatures.at(entry.signature).inputs.at(input.key).shape = dims;
    }
  }
}

}  // namespace

void repeat_first_rows(Freezing& work) {
  if (work.options.same_rows.empty()) return;
  std::map<std::string, std::vector<std::string>> labels_by_counter;
  for (const RepeatedInput& repeated : RepeatPlanner(work).plan()) {
    const auto tile_in = [&](Graph& graph, std::string Endpoint::* name) {
      tile_first_row(graph, graph.tensor_named(repeated.input.*name),
                     graph.tensor_named(repeated.counter.*name), repeated.shape);
    };
    if (work.reference) tile_in(work.reference->graph, &Endpoint::reference);
    work.setup.same_rows[repeated.input.reference] = repeated.counter.reference;
    Step step(work.journal, StepKind::same_rows, work.model.graph);
    tile_in(work.model.graph, &Endpoint::tensor);
    free_first_dimension(work, repeated);
    step.commit();
    labels_by_counter[label_of(repeated.counter)].push_back(label_of(repeated.input));
  }
  for (const auto& [counter, labels] : labels_by_counter) {
    work.notes.push_back(fmt::format("only the first row of {} is read, and counts for each row of '{}'",
                                     list_some(labels), counter));
  }
}

}  // namespace graft
