#include "engine/verify/steering/steering.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/base/error.h"
#include "engine/interpreter/work.h"
#include "engine/ops/traits.h"
#include "engine/tensor/convert.h"
#include "engine/verify/inputs/resizing.h"
#include "engine/verify/steering/inversion.h"

namespace graft {
namespace {

/// Of a size that is asked for, and of an input that gives one.
constexpr int64_t largest_size = 1 << 17;

bool is_open(const InputSpec& spec, const Tensor& input, int axis) {
  return input.valid() && !spec.value.valid() &&
         (!spec.shape.has_rank() || spec.shape.dim(axis) == unknown_dim);
}

/// Gives each open dimension the size that `resize` returns for its axis and its present size.
template <typename Resize>
bool resize_inputs(Tensors& inputs, const SteeredInputs& start, const Resize& resize) {
  constexpr int64_t most_elements = 1 << 22;
  constexpr double most_growth = 64;
  constexpr int64_t work_of_drawing = 4;
  bool has_changed = false;
  for (size_t i = 0; i < inputs.size(); ++i) {
    Dims dims = inputs[i].dims();
    double elements = 1;
    for (int axis = 0; axis < std::ssize(dims); ++axis) {
      if (is_open(start.specs[i], inputs[i], axis))
        dims[axis] = std::max<int64_t>(resize(axis, dims[axis]), 0);
      elements *= static_cast<double>(dims[axis]);
    }
    if (dims == inputs[i].dims() || elements > most_elements) continue;
    if (!start.may_be_long &&
        elements > most_growth * static_cast<double>(std::max<int64_t>(start.inputs[i].size(), 16)))
      return start.is_too_long = true;
    start.work += work_of_drawing * static_cast<int64_t>(elements);
    // Values that are repeated are sure to be accepted, and new ones show more.
    inputs[i] = start.attempt % 2 == 0 ? resized(inputs[i], dims)
                                       : draw_input(start.specs[i], dims, Style::mixed, start.random);
    has_changed = true;
  }
  return has_changed;
}

/// A text gets so many words, and an example so many values of each feature that takes any number.
std::string at_length(const std::string& text, const Domain& domain, int64_t length, Random& random) {
  std::string result = domain.role == Domain::Role::example ? text : "";
  for (const ExampleFeature& feature : domain.features) {
    if (!feature.repeats) continue;
    result = with_feature(
        result, feature,
        draw_tensor(feature.dtype, {feature.count * length}, *feature.domain, Style::mixed, random));
  }
  for (int64_t word = 0; domain.role == Domain::Role::data && word < length; ++word)
    result += (word > 0 ? " " : "") +
              draw_tensor(DType::string, {}, domain, Style::small_positive, random).item<std::string>();
  return result;
}

bool lengthen_texts(Tensors& inputs, const SteeredInputs& start, int64_t length) {
  bool has_changed = false;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const InputSpec& spec = start.specs[i];
    const bool has_length =
        spec.domain.role == Domain::Role::data || spec.domain.role == Domain::Role::example;
    if (inputs[i].dtype() != DType::string || spec.value.valid() || !has_length) continue;
    Edits texts;
    for (int64_t k = 0; k < inputs[i].size(); ++k)
      texts[k] = at_length(inputs[i].values<std::string>()[k], spec.domain, length, start.random);
    inputs[i] = edited(inputs[i], texts);
    has_changed = true;
  }
  return has_changed;
}

/// A dimension of an inner tensor that should change. `is_batch` if it is that tensor's first.
struct Growth {
  bool is_batch;
  int64_t from;
  int64_t to;
};

/// The tape does not tell which input gave an inner tensor its size, so each attempt starts from another
/// guess.
bool grow(Tensors& inputs, const SteeredInputs& start, const Growth& growth) {
  const auto [is_batch, from, to] = growth;
  const auto is_alike = [&](int axis) { return (axis == 0) == growth.is_batch; };
  const auto scaled = [&](int64_t size) {
    return (size * growth.to + growth.from - 1) / std::max<int64_t>(growth.from, 1);
  };
  const std::array<std::function<int64_t(int, int64_t)>, 5> guesses{
      [&](int axis, int64_t size) { return is_alike(axis) && size == growth.from ? growth.to : size; },
      [&](int, int64_t size) { return size == growth.from ? growth.to : size; },
      [&](int axis, int64_t size) { return is_alike(axis) ? scaled(size) : size; },
      [&](int axis, int64_t size) { return is_alike(axis) ? size + growth.to - growth.from : size; },
      [&](int axis, int64_t size) { return is_alike(axis) ? size : scaled(size); }};
  for (size_t k = 0; k <= guesses.size() && to != from && to <= largest_size; ++k) {
    const size_t turn = (k + start.attempt / 2) % (guesses.size() + 1);
    const bool tries_texts = turn == 1;
    if (tries_texts ? lengthen_texts(inputs, start, to)
                    : resize_inputs(inputs, start, guesses[turn - (turn > 0 ? 1 : 0)]))
      return true;
  }
  return false;
}

/// Without the changes that the input does not allow.
Edits allowed_edits(const InputSpec& spec, const Tensor& input, Edits edits) {
  std::erase_if(edits, [&](const auto& edit) {
    const auto& [index, element] = edit;
    const bool is_fixed = index < std::ssize(spec.elements) && spec.elements[index];
    const bool is_costly =
        spec.domain.role == Domain::Role::structure && !(std::abs(as_number(element)) <= largest_size);
    return is_fixed || is_costly || element == element_at(input, index);
  });
  return edits;
}

/// With each number changed, unless the input is fixed or an index.
template <typename Change>
Tensor with_all(const InputSpec& spec, const Tensor& input, const Change& change) {
  if (spec.value.valid() || !holds_numbers(input.dtype()) || spec.domain.limit) return input;
  Edits edits;
  for (int64_t k = 0; k < input.size(); ++k) edits.emplace_hint(edits.end(), k, change(number_at(input, k)));
  return edited(input, allowed_edits(spec, input, std::move(edits)));
}

class Steering {
 public:
  Steering(const Tape& tape, const SteeredInputs& start) : steps_(tape.steps()), start_(start) {}

  void add(const Wish& wish) {
    const TapedStep& step = steps_[wish.step];
    if (wish.size) {
      last_wanted_ = static_cast<Number>(wish.size->second);
      growth_ = {wish.size->first == 0, step.inputs[wish.slot].dim(wish.size->first), wish.size->second};
    } else {
      want(wish.slot == Way::result ? Source{step.dependence, static_cast<int64_t>(wish.step)}
                                    : step.sources[wish.slot],
           wish.edits);
    }
  }

  Steered run() && {
    const int64_t most_work = start_.work + work_per_second / 4;
    Tensors inputs = start_.inputs;
    bool has_changed = false;
    while (!pending_.empty()) {
      const auto last = pending_.extract(std::prev(pending_.end()));
      const auto [step, port] = last.key();
      last_wanted_ = as_number(last.mapped().begin()->second);
      if (step != Source::fed) {
        if (start_.work < most_work) carry_back(steps_[step], port, last.mapped());
      } else if (const Edits edits = allowed_edits(start_.specs[port], inputs[port], last.mapped());
                 !edits.empty()) {
        inputs[port] = edited(inputs[port], edits);
        has_changed = true;
      }
    }
    // New sizes mean new values, so they come only where no value would do, or on every other attempt.
    if (growth_ && (!has_changed || start_.attempt % 2 == 1)) has_changed |= grow(inputs, start_, *growth_);
    return {has_changed ? std::optional(std::move(inputs)) : std::nullopt, last_wanted_};
  }

 private:
  /// Where two wishes conflict, the first stays.
  void want(const Source& source, const Edits& edits) {
    if (source.dependence == Dependence::none || source.step == Source::untraced || edits.empty()) return;
    Edits& all = pending_[{source.step, source.port}];
    for (const auto& [index, element] : edits) all.emplace(index + source.offset, element);
  }

  void carry_back(const TapedStep& step, size_t port, const Edits& wanted) {
    if (port >= step.outputs.size() || step.node->op->name.ends_with("Like")) return;
    if (step.node->op->has(Trait::measures)) {
      const auto& [index, size] = *wanted.begin();
      const bool is_batch = step.node->is("Size") ? step.inputs[0].rank() <= 1 : index == 0;
      growth_ = {is_batch, static_cast<int64_t>(number_at(step.outputs[port], index)),
                 static_cast<int64_t>(std::fmax(0, std::fmin(as_number(size), largest_size + 1)))};
      return;
    }
    // Each step chooses by itself, or some combinations of choices would never come.
    const int variety = start_.attempt == 0 ? 0 : static_cast<int>(start_.random.below(1 << 10));
    for (const auto& [slot, edits] : invert(step, port, wanted, variety, start_.work))
      want(step.sources[slot], edits);
  }

  const std::vector<TapedStep>& steps_;

  const SteeredInputs& start_;
  /// By step and output. The latest goes first, so that each step meets all wishes for it at once.
  std::map<std::pair<int64_t, size_t>, Edits> pending_;
  std::optional<Growth> growth_;
  Number last_wanted_ = 0;
};

}  // namespace

Steered steer(const Tape& tape, std::span<const Wish> wishes, const SteeredInputs& start) {
  Steering steering(tape, start);
  for (const Wish& wish : wishes) steering.add(wish);
  return std::move(steering).run();
}

void accommodate(Tensors& steered, Number wanted, int turn, const SteeredInputs& start) {
  const Number beyond = std::fmin(std::abs(wanted), INT32_MAX) * 1.25 + 2;
  SteeredInputs repeating = start;
  repeating.attempt = 0;
  const auto is_steered = [&](size_t i) { return !steered[i].shares_storage_with(start.inputs[i]); };
  if (turn < 3) {
    // By turn: the first axis, the second, and all later ones.
    const auto length = static_cast<int64_t>(std::min<Number>(beyond, largest_size));
    const Tensors unresized = steered;
    resize_inputs(steered, repeating, [&](int axis, int64_t size) {
      return std::min(axis, 2) == turn ? std::max(size, length) : size;
    });
    // Rows that repeat would hide which of them was read.
    for (size_t i = 0; i < steered.size(); ++i) {
      if (is_floating(steered[i].dtype()) && unresized[i].shares_storage_with(start.inputs[i]) &&
          is_steered(i))
        steered[i] = draw_input(start.specs[i], steered[i].dims(), Style::small_positive, start.random);
    }
    return;
  }
  for (size_t i = 0; i < steered.size(); ++i) {
    if (!is_steered(i))
      steered[i] = with_all(start.specs[i], steered[i], [&](Number) { return turn == 3 ? beyond : -beyond; });
  }
}

Tensors guess(Number wanted, const SteeredInputs& start) {
  // By turn: a factor for the floats, or else other lengths (1 and 4) or the wanted value (2).
  constexpr std::array factors{30.0, 1.0, 1.0, 0.0, 1.0, -1000.0, 1e6};
  const size_t turn = (start.attempt + factors.size() - 1) % factors.size();
  Tensors inputs = start.inputs;
  if (turn == 1 || turn == 4) {
    // A loop's counter is compared with a limit, and it is a length that lets it get there.
    const auto length = static_cast<int64_t>(std::fmin(std::abs(wanted), 1024)) * (turn == 1 ? 1 : 3) + 2;
    const auto lengthened = [&](int axis, int64_t size) { return axis > 0 ? length : size; };
    if (resize_inputs(inputs, start, lengthened) || lengthen_texts(inputs, start, length)) return inputs;
    resize_inputs(inputs, start, [&](int, int64_t) { return length; });
    return inputs;
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    // Bytes are pixels or samples, and scaling drives them to the ends of their range.
    const DType dtype = start.specs[i].dtype;
    const Number middle = dtype == DType::uint8 ? 127.5 : 0;
    if (turn == 2 || is_floating(dtype) || (is_integer(dtype) && element_size(dtype) == 1))
      inputs[i] = with_all(start.specs[i], inputs[i], [&](Number x) {
        return turn == 2 ? wanted : (x - middle) * factors[turn] + middle;
      });
  }
  return inputs;
}

}  // namespace graft
