#include "engine/analysis/shape_check.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/base/vectors.h"
#include "engine/tensor/convert.h"

namespace graft {
namespace {

using StepKind = FlatGraph::Step::Kind;

/// Throwing takes about as long as this many operands do.
constexpr int64_t work_of_rejection = 30;
constexpr size_t most_near_numbers = 48;

std::optional<int64_t> known_choice(const TensorFacts& facts) {
  const bool is_known = facts.value.valid() && facts.value.rank() == 0 &&
                        (facts.dtype == DType::boolean || is_integer(facts.dtype));
  return is_known ? std::optional(static_cast<int64_t>(to_doubles(facts.value)[0])) : std::nullopt;
}

bool is_known_empty(const TensorFacts& facts) {
  return facts.shape.has_rank() && std::ranges::count(facts.shape.dims(), 0) > 0;
}

/// Whether the shape function fails merely because it is told too little.
bool lacks_ranks_to_judge(const ShapeCall& call) {
  if (std::ranges::all_of(call.inputs, &Shape::has_rank, &TensorFacts::shape)) return false;
  const TensorFacts nothing;
  try {
    infer_by_kernel({call.node, std::vector(call.inputs.size(), &nothing)});
    return false;
  } catch (const Error&) {
    return true;
  }
}

/// With the products of the last ones, which is what flattening gives. The unknown count as 1.
void add_sizes(const Dims& sizes, std::vector<int64_t>& numbers) {
  int64_t product = 1;
  for (size_t i = sizes.size(); i-- > 0;) {
    numbers.push_back(sizes[i]);
    if (__builtin_mul_overflow(product, std::max<int64_t>(sizes[i], 1), &product)) product = 1;
    if (i + 1 < sizes.size()) numbers.push_back(product);
  }
}

void add_attr_sizes(const Node& node, std::vector<int64_t>& numbers) {
  for (const auto& [name, value] : node.attrs) {
    if (value.kind() == AttrValue::Kind::integer) numbers.push_back(value.integer());
    if (value.kind() == AttrValue::Kind::shape && value.shape().has_rank())
      add_sizes(value.shape().dims(), numbers);
  }
}

}  // namespace

ShapeCheck::ShapeCheck(const Model& model, std::span<const Port> fed, std::span<const NodeId> outputs)
    : model_(model),
      flat_(model, fed, outputs),
      known_(flat_.producers.size()),
      readers_(flat_.producers.size()),
      is_stale_(flat_.steps.size(), 1),
      is_excused_(flat_.steps.size()),
      follows_feed_(flat_.steps.size()) {
  for (size_t place = 0; place < flat_.steps.size(); ++place) {
    const Step& step = flat_.steps[place];
    for (const size_t control : step.controls) readers_[control].push_back(place);
    for (const size_t input : step.inputs) {
      readers_[input].push_back(place);
      if (follows_feed_[flat_.producers[input]]) follows_feed_[place] = true;
    }
    if (step.kind != StepKind::feed) continue;
    follows_feed_[place] = true;
    is_stale_[place] = 0;
    known_[step.first_output].facts.dtype = without_reference(model.graph.dtype(fed[place]));
  }
}

void ShapeCheck::feed(size_t index, TensorFacts facts) {
  const size_t tensor = flat_.steps[index].first_output;
  facts.dtype = known_[tensor].facts.dtype;
  complete_facts(facts);
  set(tensor, {std::move(facts)});
}

std::optional<ShapeRejection> ShapeCheck::first_rejection() {
  work_ += 1 + std::ssize(is_stale_) / 256;
  const auto end = is_stale_.end();
  for (auto stale = std::find(is_stale_.begin(), end, 1); stale != end; stale = std::find(stale, end, 1)) {
    if (std::optional<ShapeRejection> rejection = run(stale - is_stale_.begin())) return rejection;
    *stale = 0;
  }
  return std::nullopt;
}

std::optional<ShapeRejection> ShapeCheck::run(size_t place) {
  const Step& step = flat_.steps[place];
  work_ += 2 + std::ssize(step.inputs);
  const std::optional<int> undecided = undecided_around(step);
  FactsList outputs;
  try {
    if (undecided) outputs = infer(step);
  } catch (const Unsupported&) {
    // The limit is graft's, and says nothing of the shapes.
    work_ += work_of_rejection;
  } catch (const Error&) {
    work_ += work_of_rejection;
    if (undecided == 0 || !is_excused_[place])
      return ShapeRejection{place, undecided == 0, numbers_near(step)};
  }
  if (follows_feed_[place] && !is_excused_[place] && gives_empty_tensor(step, outputs))
    return ShapeRejection{place, false, numbers_near(step)};
  publish(step, std::move(outputs), undecided);
  return std::nullopt;
}

std::optional<int> ShapeCheck::undecided_around(const Step& step) const {
  std::optional<int> undecided = 0;
  const auto await = [&](size_t tensor) {
    const std::optional<int> own = known_[tensor].undecided;
    undecided = undecided && own ? std::max(undecided, own) : std::nullopt;
  };
  std::ranges::for_each(step.controls, await);
  if (step.kind == StepKind::loop_result) {
    await(step.inputs[0]);
  } else if (step.kind == StepKind::merge) {
    std::vector<int> present;
    for (const size_t input : step.inputs) {
      if (known_[input].undecided) present.push_back(*known_[input].undecided);
    }
    if (present.empty() || !undecided) return std::nullopt;
    // Where branches meet, it no longer matters which was taken.
    return std::max(*undecided, std::ranges::min(present) - (present.size() > 1 ? 1 : 0));
  } else {
    std::ranges::for_each(step.inputs, await);
  }
  const bool is_chosen = step.kind == StepKind::entry && !step.inputs.empty();
  return is_chosen && undecided ? undecided_in_branch(step, step.inputs[0], step.branch, *undecided)
                                : undecided;
}

std::optional<int> ShapeCheck::undecided_in_branch(const Step& step, size_t chooser, int64_t branch,
                                                   int undecided) const {
  std::optional<int64_t> choice = known_choice(known_[chooser].facts);
  if (!choice) return undecided + 1;
  if (step.node->op->call == Op::Call::case_) {
    const int64_t last = std::ssize(step.node->attr("branches").list()) - 1;
    if (*choice < 0 || *choice > last) choice = last;
  } else {
    choice = *choice != 0 ? 1 : 0;
  }
  return choice == branch ? std::optional(undecided) : std::nullopt;
}

FactsList ShapeCheck::infer(const Step& step) const {
  const bool is_switch = step.kind == StepKind::op && step.node->op->flow == Flow::switch_;
  const bool chooses = is_switch || (step.kind == StepKind::entry && !step.inputs.empty() &&
                                     step.node->op->call == Op::Call::case_);
  if (chooses && known_[step.inputs.back()].facts.shape.rank() > 0) fail("a branch is chosen by a scalar");
  if (step.kind == StepKind::op) return infer_op(step);
  if (step.kind == StepKind::entry) return {};
  std::optional<TensorFacts> common;
  for (const size_t input : step.inputs) {
    if (known_[input].undecided) common = common ? either(*common, known_[input].facts) : known_[input].facts;
  }
  if (step.kind == StepKind::loop_result) drop_value(*common);
  return {std::move(*common)};
}

FactsList ShapeCheck::infer_op(const Step& step) const {
  const Node& node = *step.node;
  const auto inputs = mapped(step.inputs, [&](size_t input) { return &known_[input].facts; });
  if (input_count(node).value_or(static_cast<int>(inputs.size())) != std::ssize(inputs)) return {};
  if (node.op->has(Op::Trait::placeholder) && inputs.empty())
    return {{.shape = placeholder_shape(node, model_.producer)}};
  if (node.op->flow != Flow::none || node.op->has(Op::Trait::placeholder))
    return inputs.empty() ? FactsList() : FactsList(step.output_count, *inputs[0]);
  if (node.is("Assert") && (inputs[0]->shape.rank() > 0 || known_choice(*inputs[0]) == 0))
    fail("the assertion fails");
  // `_output_shapes` is not asked, since it may hold the sizes of the inputs that the model was made with.
  try {
    return infer_by_kernel({node, inputs}).value_or(FactsList());
  } catch (const Error&) {
    if (!lacks_ranks_to_judge({node, inputs})) throw;
    return {};
  }
}

void ShapeCheck::publish(const Step& step, FactsList outputs, std::optional<int> undecided) {
  outputs.resize(step.output_count);
  for (size_t port = 0; port < outputs.size(); ++port) {
    Known output{std::move(outputs[port]), undecided};
    if (step.kind == StepKind::op) {
      const DType declared = without_reference(output_dtype(*step.node, static_cast<int>(port)));
      if (declared != DType::invalid) output.facts.dtype = declared;
      if (undecided && step.node->op->flow == Flow::switch_)
        output.undecided =
            undecided_in_branch(step, step.inputs.at(1), static_cast<int64_t>(port), *undecided);
      complete_facts(output.facts);
    }
    set(step.first_output + port, std::move(output));
  }
  set(step.done(), {.undecided = undecided});
}

void ShapeCheck::set(size_t tensor, Known known) {
  if (known.undecided == known_[tensor].undecided && same_facts(known.facts, known_[tensor].facts)) return;
  known_[tensor] = std::move(known);
  for (const size_t reader : readers_[tensor]) is_stale_[reader] = 1;
}

bool ShapeCheck::gives_empty_tensor(const Step& step, const FactsList& outputs) const {
  // The shape of a scalar is empty, and so are many slices of shapes.
  const auto is_empty_data = [](const TensorFacts& facts) {
    return is_known_empty(facts) && !facts.elements && !facts.value.valid();
  };
  return std::ranges::any_of(outputs, is_empty_data) &&
         std::ranges::none_of(step.inputs, [&](size_t input) { return is_known_empty(known_[input].facts); });
}

std::vector<int64_t> ShapeCheck::numbers_near(const Step& step) const {
  std::vector<int64_t> numbers;
  add_attr_sizes(*step.node, numbers);
  std::vector<size_t> tensors = step.inputs;
  for (size_t i = 0; i < std::min(tensors.size(), most_near_numbers) && numbers.size() < most_near_numbers;
       ++i) {
    const TensorFacts& facts = known_[tensors[i]].facts;
    if (facts.elements) {
      add_sizes(mapped(*facts.elements, [](auto element) { return element.value_or(unknown_dim); }), numbers);
    } else if (facts.value.valid() && facts.dtype == DType::boolean) {
      // A failed assertion is explained by what was compared.
      const std::vector<size_t>& compared = flat_.steps[flat_.producers[tensors[i]]].inputs;
      tensors.insert(tensors.end(), compared.begin(), compared.end());
    } else if (facts.shape.has_rank()) {
      add_sizes(facts.shape.dims(), numbers);
    }
  }
  return numbers;
}

}  // namespace graft
