#include "engine/verify/steering/inversion.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "engine/base/error.h"
#include "engine/base/vectors.h"
#include "engine/interpreter/kernel.h"
#include "engine/interpreter/work.h"
#include "engine/ops/traits.h"
#include "engine/verify/inputs/examples.h"
#include "engine/verify/inputs/sampling.h"
#include "engine/verify/steering/solving.h"
#include "engine/verify/steering/tables.h"
#include "engine/verify/steering/texts.h"

namespace graft {
namespace {

/// Of an operand that is changed as a whole.
constexpr int64_t most_moved_elements = 4096;
constexpr int64_t work_per_guess = 60;

class Inversion {
 public:
  Inversion(const TapedStep& step, size_t port, const Edits& wanted, int attempt, int64_t& work)
      : step_(step),
        result_(step.outputs[port]),
        port_(port),
        wanted_(wanted),
        attempt_(attempt),
        work_(work) {
    for (size_t slot = 0; slot < step.inputs.size(); ++slot) {
      const Tensor& input = step.inputs[slot];
      if (step.varies(slot) && can_draw(input.dtype()) && input.size() > 0) slots_.push_back(slot);
    }
    if (!slots_.empty()) std::ranges::rotate(slots_, slots_.begin() + attempt % std::ssize(slots_));
    std::ranges::stable_sort(slots_, std::greater(),
                             [&](size_t slot) { return step.sources[slot].dependence; });
  }

  OperandEdits run() {
    const Op& op = *step_.node->op;
    if (slots_.empty()) return {};
    if (op.has(Trait::parses_examples)) return by_editing_examples();
    if (op.has(Trait::hashes)) return by_trying_texts();
    if (op.has(Trait::elementwise)) return by_solving_elements();
    if (const std::optional<Table> table = table_of(step_); table && op.rounding == Rounding::exact)
      return by_choosing_keys(*table);
    if (op.effect != Effect::none) return {};
    least_miss_ = miss_of(result_);
    if (op.rounding == Rounding::exact) {
      consider([&] { return by_following_elements(); });
      consider([&] { return by_matching_values(); });
    }
    for (const size_t slot : slots_) {
      if (is_passed_over(slot)) continue;
      for (int motion = 0; motion < motion_count; ++motion)
        consider([&] { return by_moving(slot, static_cast<Motion>((motion + attempt_) % motion_count)); });
    }
    return best_;
  }

 private:
  enum class Motion { one_element, fill, scale, shift };
  static constexpr int motion_count = 4;

  Tensor evaluated(const Node& node, const Tensors& inputs) {
    const Tensors outputs = evaluate(node, inputs);
    work_ += work_of_node + work_of(node, inputs, outputs);
    return outputs.at(port_);
  }

  Tensor result_after(const OperandEdits& edits) {
    Tensors inputs = step_.inputs;
    for (const auto& [slot, each] : edits) inputs[slot] = edited(inputs[slot], each);
    return evaluated(*step_.node, inputs);
  }

  double miss_of(const Tensor& result) const {
    double miss = 0;
    for (const auto& [index, target] : wanted_)
      miss += index < result.size() ? distance(element_at(result, index), target) : HUGE_VAL;
    return miss;
  }

  template <typename Propose>
  void consider(const Propose& propose) {
    constexpr double near_enough = 1e-5;
    if (!best_.empty() && least_miss_ < near_enough) return;
    try {
      OperandEdits edits = propose();
      const double miss = edits.empty() ? HUGE_VAL : miss_of(result_after(edits));
      if (miss >= least_miss_) return;
      least_miss_ = miss;
      best_ = std::move(edits);
    } catch (const Error&) {
      // The op does not take those values or that type.
      return;
    }
  }

  /// Whether the operand is one of a list, as Pack joins, and the first wanted element comes from another. A
  /// search on each of hundreds of these would be in vain.
  bool is_passed_over(size_t slot) const {
    const ArgDef& argument = argument_at(*step_.node, slot);
    return first_source_ && slot != *first_source_ && !argument.number_attr.empty() &&
           argument.type_attr == argument_of_output(*step_.node, port_).type_attr;
  }

  /// For an op that only moves elements: runs it on their addresses.
  OperandEdits by_following_elements() {
    constexpr int slot_shift = 40;
    const std::string& type = argument_of_output(*step_.node, port_).type_attr;
    Node node = *step_.node;
    node.attrs.set(type, DType::int64);
    Tensors inputs = step_.inputs;
    for (size_t slot = 0; slot < inputs.size() && !type.empty(); ++slot) {
      if (argument_at(node, slot).type_attr != type) continue;
      inputs[slot] = Tensor::uninitialized(DType::int64, inputs[slot].dims());
      const std::span<int64_t> addresses = inputs[slot].mutable_values<int64_t>();
      std::iota(addresses.begin(), addresses.end(), static_cast<int64_t>(slot + 1) << slot_shift);
    }
    const Tensor moved = evaluated(node, inputs);
    OperandEdits edits;
    for (const auto& [index, target] : wanted_) {
      if (moved.dims() != result_.dims()) break;
      const int64_t address = moved.values<int64_t>()[index];
      const size_t slot = (address >> slot_shift) - 1;
      if (index == wanted_.begin()->first && slot < inputs.size()) first_source_ = slot;
      const int64_t source = address & ((int64_t{1} << slot_shift) - 1);
      if (std::ranges::count(slots_, slot) > 0 && source < inputs[slot].size()) edits[slot][source] = target;
    }
    return edits;
  }

  /// For an op whose order depends on the values, such as Unique, or that takes words out of texts.
  OperandEdits by_matching_values() {
    std::map<Element, Element> replacements;
    for (const auto& [index, target] : wanted_) {
      if (const Element present = element_at(result_, index); present == present)  // NOLINT: false for NaN
        replacements.emplace(present, target);
    }
    OperandEdits edits;
    for (const size_t slot : slots_) {
      const Tensor& input = step_.inputs[slot];
      if (input.dtype() != result_.dtype() || input.size() > most_moved_elements) continue;
      work_ += work_per_guess * input.size();
      for (int64_t index = 0; index < input.size(); ++index) {
        if (std::optional<Element> changed = replaced(element_at(input, index), replacements))
          edits[slot][index] = std::move(*changed);
      }
    }
    return edits;
  }

  static std::optional<Element> replaced(const Element& element,
                                         const std::map<Element, Element>& replacements) {
    for (const auto& [from, to] : replacements) {
      if (from == element) return to;
      const std::string* text = std::get_if<std::string>(&element);
      const size_t at =
          text != nullptr && !as_text(from).empty() ? text->find(as_text(from)) : std::string::npos;
      if (at != std::string::npos) return std::string(*text).replace(at, as_text(from).size(), as_text(to));
    }
    return std::nullopt;
  }

  /// For any op on numbers: moves an operand along one line until the first wanted element is reached.
  OperandEdits by_moving(size_t slot, Motion motion) {
    constexpr int64_t most_work = 200'000;
    const Tensor& input = step_.inputs[slot];
    const bool is_too_large = work_of(*step_.node, step_.inputs, step_.outputs) > most_work ||
                              (motion != Motion::one_element && input.size() > most_moved_elements);
    // Other values for a shape or a count may cost any amount.
    if (is_too_large || !holds_numbers(input.dtype()) || gives_structure(*step_.node, slot)) return {};
    const auto& [index, target] = *wanted_.begin();
    const int64_t place = index * input.size() / result_.size();
    const int64_t near = (place + attempt_ / motion_count) % input.size();
    const auto moved = [&](const Element& amount) {
      if (motion == Motion::one_element) return OperandEdits{{slot, {{near, amount}}}};
      Edits edits;
      for (int64_t i = 0; i < input.size(); ++i) {
        const Number x = number_at(input, i);
        const Number by = as_number(amount);
        edits.emplace_hint(edits.end(), i,
                           motion == Motion::fill    ? by
                           : motion == Motion::scale ? x * by
                                                     : x + by);
      }
      work_ += work_per_guess * input.size();
      return OperandEdits{{slot, std::move(edits)}};
    };
    const Curve curve = [&](const Guesses& guesses) {
      return mapped(guesses, [&](const auto& guess) -> Element {
        const Tensor result = result_after(moved(guess.second));
        return result.dims() == result_.dims() ? element_at(result, index) : Number{NAN};
      });
    };
    const Number present = motion == Motion::one_element ? number_at(input, near) : motion == Motion::scale;
    const auto column = static_cast<Number>(result_.rank() > 0 ? index % result_.dim(-1) : 0);
    return moved(solve(curve, input.dtype(), {{present, target, {target, column}}})[0].x);
  }

  /// Values that the operand may need, to judge by the target and the other operands.
  std::vector<Element> hints_for(const Element& present, const Element& target,
                                 const std::vector<Element>& others) const {
    std::vector<Element> hints{target};
    hints.insert(hints.end(), others.begin(), others.end());
    if (const std::string* text = std::get_if<std::string>(&present)) {
      constexpr Number longest = 1 << 16;
      if (result_.dtype() == DType::string) return hints;
      // A length may count bytes or characters.
      const auto length = static_cast<size_t>(std::fmax(0, std::fmin(as_number(target), longest)));
      const size_t accents = attempt_ % 2 == 0 ? 0 : length / 2;
      std::string of_length(length - 2 * accents, 'a');
      for (size_t i = 0; i < accents; ++i) of_length += "é";
      hints.emplace_back(std::move(of_length));
      std::ranges::move(variants_of_text(*text, step_), std::back_inserter(hints));
      return hints;
    }
    // An order is reached with a margin that differs from one attempt to the next.
    constexpr std::array margins{0.25L, 0.0L, 20.0L, 0.002L};
    const bool orders = step_.node->op->has(Trait::monotone) && step_.node->op->has(Trait::compares) &&
                        result_.dtype() == DType::boolean;
    if (orders) hints.clear();
    const Number goal = as_number(target);
    for (const Element& each : others) {
      const Number other = as_number(each);
      const Number margin = margins[attempt_ % margins.size()] * (1 + std::abs(other));
      const std::vector<Number> near =
          orders ? std::vector{other + margin, other - margin, other + margin + 1, other - margin - 1}
                 : std::vector{goal + other, goal - other, other - goal,
                               goal * other, goal / other, other / goal};
      std::ranges::copy_if(near, std::back_inserter(hints), [](Number hint) { return std::isfinite(hint); });
    }
    return hints;
  }

  /// Of an elementwise op. The guesses stand for all the `slots`.
  std::vector<Element> results_for(const std::vector<int64_t>& places, const std::vector<size_t>& slots,
                                   const Guesses& guesses) {
    Tensors inputs = step_.inputs;
    for (size_t slot = 0; slot < inputs.size(); ++slot) {
      const Tensor& input = step_.inputs[slot];
      const bool is_guessed = std::ranges::count(slots, slot) > 0;
      // A pattern must stay a scalar.
      if (!is_guessed && slot > 0 && input.dtype() == DType::string && input.rank() == 0) continue;
      const bool is_divisor = slot == 1 && step_.node->op->has(Trait::divides) && is_integer(input.dtype());
      const std::vector<Element> elements = mapped(guesses, [&](const auto& guess) -> Element {
        if (!is_guessed) return element_at(input, broadcast_index(input, result_, places[guess.first]));
        return is_divisor && std::abs(as_number(guess.second)) < 1.5 ? Number{1} : guess.second;
      });
      inputs[slot] = tensor_of(input.dtype(), elementwise_dims(*step_.node, slot, guesses.size()), elements);
    }
    work_ += work_per_guess * std::ssize(guesses);
    std::vector<Element> results(guesses.size(), Number{NAN});
    try {
      const Tensor result = evaluated(*step_.node, inputs);
      for (int64_t i = 0; i < result.size(); ++i) results[i] = element_at(result, i);
    } catch (const Error&) {
      // One guess that the op rejects loses all, and then the first hint is as good as any.
      return results;
    }
    return results;
  }

  std::vector<Solution> solutions_for(const std::vector<size_t>& slots) {
    const Tensor& input = step_.inputs[slots[0]];
    std::vector<Unknown> unknowns;
    for (const auto& [place, target] : wanted_) {
      std::vector<Element> others;
      for (size_t slot = 0; slot < step_.inputs.size(); ++slot) {
        const Tensor& other = step_.inputs[slot];
        if (std::ranges::count(slots, slot) == 0 && other.dtype() == input.dtype())
          others.push_back(element_at(other, broadcast_index(other, result_, place)));
      }
      const Element present = element_at(input, broadcast_index(input, result_, place));
      unknowns.push_back({present, target, hints_for(present, target, others)});
    }
    const std::vector<int64_t> places = keys_of(wanted_);
    return solve([&](const Guesses& guesses) { return results_for(places, slots, guesses); }, input.dtype(),
                 unknowns);
  }

  /// Tries each operand by itself, and then all of them at once, as a LogicalAnd may need.
  OperandEdits by_solving_elements() {
    std::vector<std::vector<size_t>> choices;
    for (const size_t slot : slots_) {
      std::vector<size_t>& same = choices.emplace_back(slots_);
      std::erase_if(
          same, [&](size_t other) { return !step_.inputs[other].shares_storage_with(step_.inputs[slot]); });
    }
    if (slots_.size() > 1) choices.push_back(slots_);
    std::vector<std::pair<const std::vector<size_t>*, Solution>> best(wanted_.size(),
                                                                      {nullptr, {{}, HUGE_VAL}});
    for (const std::vector<size_t>& slots : choices) {
      if (std::ranges::all_of(best, [](const auto& each) { return each.second.miss == 0; })) break;
      const std::vector<Solution> solutions = solutions_for(slots);
      for (size_t i = 0; i < best.size(); ++i) {
        if (solutions[i].miss < best[i].second.miss / 2) best[i] = {&slots, solutions[i]};
      }
    }
    OperandEdits edits;
    auto found = best.begin();
    for (const auto& [place, target] : wanted_) {
      const auto& [slots, solution] = *found++;
      for (const size_t slot : *slots)
        edits[slot].emplace(broadcast_index(step_.inputs[slot], result_, place), solution.x);
    }
    return edits;
  }

  OperandEdits by_choosing_keys(const Table& table) {
    const bool can_miss = table.keys.valid() && step_.inputs[2].size() > 0;
    Edits keys;
    const int64_t most_work = work_ + work_per_second / 50;
    for (const auto& [index, target] : wanted_) {
      if (work_ > most_work) break;
      if (keys.contains(index / table.width())) continue;
      const int64_t column = index % table.width();
      Element& key = keys[index / table.width()] = unlikely_key(step_.inputs[table.slot].dtype());
      double least = can_miss ? distance(element_at(step_.inputs[2], 0), target) : HUGE_VAL;
      for (int64_t row = 0; row < table.size() && least > 0; ++row, work_ += work_per_guess / 4) {
        const double miss = distance(element_at(table.values, row * table.width() + column), target);
        if (miss < least) std::tie(least, key) = std::pair(miss, table.key(row));
      }
    }
    return {{table.slot, keys}};
  }

  /// With numerals, since the texts may have been made from numbers.
  OperandEdits by_trying_texts() {
    constexpr int64_t batch = 4096;
    constexpr int64_t most_texts = 1 << 23;
    const int64_t buckets = step_.node->attr("num_buckets").integer();
    std::multimap<int64_t, int64_t> places;
    for (const auto& [index, target] : wanted_)
      places.emplace(std::fmax(0, std::fmin(as_number(target), static_cast<Number>(buckets - 1))), index);
    Edits texts;
    for (int64_t first = 0; !places.empty() && first < most_texts; first += batch) {
      std::vector<std::string> numerals;
      for (int64_t i = first; i < first + batch; ++i) numerals.push_back(std::to_string(i));
      const Tensor hashed = evaluated(*step_.node, {Tensor::of({batch}, numerals)});
      work_ += batch * work_per_guess / 2;
      for (int64_t i = 0; i < batch; ++i) {
        const auto [begin, end] = places.equal_range(hashed.values<int64_t>()[i]);
        for (auto place = begin; place != end; ++place) texts[place->second] = numerals[i];
        places.erase(begin, end);
      }
    }
    return {{0, texts}};
  }

  OperandEdits by_editing_examples() {
    Edits examples;
    const Tensor values = edited(result_, wanted_);
    for (const ParsedFeature& feature : parsed_features(*step_.node, step_.inputs)) {
      for (int64_t row = 0; feature.port == port_ && row < step_.inputs[0].size(); ++row) {
        const auto [begin, end] = values_of_example(feature, step_.outputs, row, step_.inputs[0].size());
        if (wanted_.lower_bound(begin) == wanted_.lower_bound(end)) continue;
        examples[row] = with_feature(step_.inputs[0].values<std::string>()[row], feature,
                                     values.part(begin, {end - begin}));
      }
    }
    return {{0, examples}};
  }

  const TapedStep& step_;
  const Tensor& result_;
  size_t port_;
  const Edits& wanted_;
  int attempt_;
  int64_t& work_;
  /// Those that can be changed, in the order in which to try them.
  std::vector<size_t> slots_;
  /// The operand that the first wanted element was moved from, if that is known.
  std::optional<size_t> first_source_;
  OperandEdits best_;
  double least_miss_ = 0;
};

}  // namespace

OperandEdits invert(const TapedStep& step, size_t port, const Edits& wanted, int attempt, int64_t& work) {
  return Inversion(step, port, wanted, attempt, work).run();
}

}  // namespace graft
