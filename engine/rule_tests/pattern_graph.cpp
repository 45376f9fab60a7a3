#include "engine/rule_tests/pattern_graph.h"

#include <algorithm>

#include "engine/analysis/tensorflow_kernels.h"
#include "engine/graph/calls.h"
#include "engine/notation/literals.h"
#include "engine/notation/node_typing.h"
#include "engine/rule_tests/pattern_outline.h"
#include "engine/rule_tests/samples.h"
#include "engine/tensor/convert.h"

// Nodes are built in order, and each tensor has a sample value. A node's attributes and then its operands are
// guessed one by one, while its shape function rejects what cannot fit; at last its kernel must run.

namespace graft {
namespace {

constexpr int attempts_at_node = 6;
constexpr int attempts_at_attrs = 4;
constexpr int attempts_at_operand = 16;

bool has_useful_size(const Shape& shape) {
  if (!shape.is_fully_known()) return true;
  const int64_t count = element_count(shape.dims());
  return count > 0 && count <= most_built_elements;
}

bool could_be_shape(const Tensor& sizes) {
  if (sizes.rank() != 1 || (sizes.dtype() != DType::int32 && sizes.dtype() != DType::int64)) return false;
  double count = 1;
  for (const double size : to_doubles(sizes)) count *= std::max(size, 0.0);
  return count > 0 && count <= most_built_elements;
}

class PatternBuilder {
 public:
  PatternBuilder(const Pattern& pattern, const RuleHints& hints, Choices& choices)
      : pattern_(pattern), hints_(hints), choices_(choices) {}

  PatternGraph build() && {
    try {
      ++result_.work;
      outline_ = outline_pattern(pattern_, choices_);
    } catch (const Error&) {
      return result_;
    }
    leaves_.resize(outline_.leaves.size());
    note_decisions();
    for (size_t part = 0; part < outline_.parts.size(); ++part, ++result_.nodes_built) {
      if (!add_part(part)) return result_;
    }
    result_.root = parts_.back().id;
    add_outputs();
    result_.model = std::move(model_);
    return result_;
  }

 private:
  using Operand = PatternOutline::Operand;
  struct Built {
    NodeId id = no_node;
    Tensors samples{};
  };
  /// One try at a node.
  struct Draft {
    size_t part;
    uint64_t attempt;
    Node node;
    Surroundings around;
    std::map<Slot, AttrValue> named_attrs;
    Tensors operands{};
    Tensors outputs{};
  };

  const std::vector<Operand>& operands_of(const Draft& draft) const {
    return outline_.parts[draft.part].operands;
  }
  const Built& source_of(const Operand& operand) const {
    return operand.leaf ? leaves_[*operand.leaf] : parts_[operand.part];
  }

  void note_decisions() {
    for (size_t part = 0; part < outline_.parts.size(); ++part) {
      for (const Operand& operand : outline_.parts[part].operands) {
        if (!operand.leaf) continue;
        for (const Slot slot : {outline_.leaves[*operand.leaf].pattern->slot, pattern_.nodes[part].slot}) {
          for (const char* aspect : {"shape", "value"})
            result_.decisions[slot].push_back({aspect, *operand.leaf});
        }
      }
    }
  }

  bool add_part(size_t part) {
    const Node& node = outline_.parts[part].node;
    const auto lacks_port = [&](const Operand& operand) {
      return !operand.leaf && operand.port >= std::ssize(source_of(operand).samples);
    };
    if (!has_tensorflow_kernel(node, Runtime::cpu) ||
        std::ranges::any_of(outline_.parts[part].operands, lacks_port))
      return false;
    return choices_.try_attempts({"node", part}, attempts_at_node, [&](int attempt) {
      Draft draft = begin_draft(part, attempt);
      if (!guess_attrs(draft) || !guess_operands(draft)) return false;
      commit(std::move(draft));
      return true;
    });
  }

  Draft begin_draft(size_t part, uint64_t attempt) {
    Random random = choices_.stream({"dims"}, attempt);
    Draft draft{
        part, attempt, outline_.parts[part].node, {hints_, guess_usual_dims(hints_, random)}, named_attrs_};
    // Nodes that start side by side mostly have to meet later.
    if (!earlier_.empty() && attempt < attempts_at_node / 2) draft.around.usual_dims = earlier_[0].dims();
    draft.around.earlier = earlier_;
    for (const Operand& operand : operands_of(draft)) {
      const Built& source = source_of(operand);
      draft.operands.push_back(source.id == no_node ? Tensor() : source.samples[operand.port]);
      if (source.id != no_node) draft.around.operands.push_back(draft.operands.back());
    }
    return draft;
  }

  /// Whether nothing speaks against the draft yet. Once it has all its operands, it gets its outputs.
  bool is_possible(Draft& draft) {
    ++result_.work;
    try {
      if (first_argument(draft.node) > 0 && draft.operands[0].rank() > 0) return false;
      const FactsList inferred = infer_from_samples(draft.node, draft.operands);
      if (!inferred.empty() && !has_useful_size(inferred[0].shape) && !inferred[0].elements) return false;
      if (!std::ranges::all_of(draft.operands, &Tensor::valid)) return true;
      draft.outputs = sample_outputs(draft.node, draft.operands, inferred, draft.around.main_dims());
      return draft.outputs.empty() || has_useful_size(draft.outputs[0].dims());
    } catch (const Error&) {
      return false;
    }
  }

  bool guess_attrs(Draft& draft) {
    return choices_.try_attempts({"attrs", draft.part}, attempts_at_attrs, [&](int attempt) {
      draft.node = outline_.parts[draft.part].node;
      draft.named_attrs = named_attrs_;
      try {
        for (const AttrDef& attr : draft.node.op->attrs) {
          if (draft.node.attrs.find(attr.name) == nullptr)
            set_attr(draft, attr, draft.attempt * attempts_at_attrs + attempt);
        }
      } catch (const Error&) {
        ++result_.work;
        return false;
      }
      return is_possible(draft);
    });
  }

  void set_attr(Draft& draft, const AttrDef& attr, uint64_t attempt) {
    const std::vector<AttrPattern>& wanted = pattern_.nodes[draft.part].attrs;
    const auto found = std::ranges::find(wanted, attr.name, &AttrPattern::name);
    if (found == wanted.end() && attr.default_value && is_without_effect(attr)) return;
    const Choices::Key key{attr.name, draft.part};
    Random random = choices_.stream(key, attempt);
    const auto guess = [&]() -> AttrValue {
      // No signature says that these two go together.
      const bool is_needed =
          attr.name == "explicit_paddings" && draft.node.attr("padding") == AttrValue("EXPLICIT");
      const bool is_usual =
          attr.name == "explicit_paddings" || !random.one_in(choices_.is_plain(key) ? 4 : 2);
      if (attr.default_value && is_usual && !is_needed) return *attr.default_value;
      if (draft.node.op->call != Op::Call::none && !attr.default_value)
        return guess_call_attr(draft.node, attr, random);
      if (attr.kind != AttrValue::Kind::tensor) return guess_attr(attr, draft.around, random);
      return guess_data(draft.node.attr("dtype").dtype(), draft.around.usual_dims, draft.around, false,
                        random);
    };
    const AttrValue value =
        found == wanted.end() ? guess() : fitting_value(found->value, guess, draft, random);
    if (value != attr.default_value)
      draft.node.attrs.set(attr.name, coerce_attr(*draft.node.op, attr.name, value));
  }

  /// Functions have results of the types and shapes of their arguments.
  AttrValue guess_call_attr(const Node& call, const AttrDef& attr, Random& random) {
    const AttrValue& types = call.attr("Tin");
    if (attr.kind != AttrValue::Kind::function) return types;
    AttrValue::List functions(attr.is_list ? random.between(2, 3) : 1);
    for (AttrValue& reference : functions) {
      Function function = guess_function(fmt::format("f{}", model_.functions.size()), types.dtypes(), random);
      reference = FunctionRef{function.name};
      model_.functions.emplace(reference.function().name, std::move(function));
    }
    return attr.is_list ? functions : functions[0];
  }

  /// A value that the pattern's term matches.
  static AttrValue fitting_value(const Term& term, const std::function<AttrValue()>& guess, Draft& draft,
                                 Random& random) {
    if (term.kind == Term::Kind::literal) return attr_of_literal(term.literal);
    if (term.kind != Term::Kind::list)
      return term.slot == no_slot ? guess() : draft.named_attrs.try_emplace(term.slot, guess()).first->second;
    const auto guess_one = [&] { return AttrValue(random.between(1, 3)); };
    const auto guess_some = [&] { return AttrValue(AttrValue::List(random.below(4), 1)); };
    AttrValue::List items;
    for (const Term& item : term.operands) {
      const AttrValue::List next = item.kind == Term::Kind::spread
                                       ? fitting_value(item.operands[0], guess_some, draft, random).list()
                                       : AttrValue::List(1, fitting_value(item, guess_one, draft, random));
      items.insert(items.end(), next.begin(), next.end());
    }
    return items;
  }

  /// Data comes first, since indices are guessed to suit it. The first operand is not always the largest.
  bool guess_operands(Draft& draft) {
    const size_t first = choices_.stream({"order", draft.part}, draft.attempt).one_in(3) ? 1 : 0;
    for (const bool are_indices : {false, true}) {
      for (size_t i = 0; i < draft.operands.size(); ++i) {
        const size_t slot = (first + i) % draft.operands.size();
        if (draft.operands[slot].valid()) continue;
        const size_t leaf = *operands_of(draft)[slot].leaf;
        if (outline_.leaves[leaf].is_index == are_indices && !guess_operand(draft, leaf)) return false;
      }
    }
    return true;
  }

  bool guess_operand(Draft& draft, size_t leaf) {
    const int attempts = outline_.leaves[leaf].is_index ? 2 * attempts_at_operand : attempts_at_operand;
    return choices_.try_attempts({"leaf", leaf}, attempts, [&](int attempt) {
      const Tensor sample = guess_leaf(leaf, draft.around, draft.attempt * attempts + attempt);
      if (!sample.valid()) return false;
      for (size_t slot = 0; slot < draft.operands.size(); ++slot) {
        if (operands_of(draft)[slot].leaf == leaf) draft.operands[slot] = sample;
      }
      if (!is_possible(draft)) return false;
      draft.around.operands.push_back(sample);
      return true;
    });
  }

  Tensor guess_leaf(size_t index, const Surroundings& around, uint64_t attempt) {
    const PatternOutline::Leaf& leaf = outline_.leaves[index];
    const bool is_number = leaf.pattern->kind == InputPattern::Kind::number;
    if (is_number && leaf.dtype == DType::string) return {};
    if (leaf.pattern->values.valid()) return cast(leaf.pattern->values, leaf.dtype);
    Random shapes = choices_.stream({"shape", index}, attempt);
    if (leaf.is_index && !is_number && !around.earlier.empty() && shapes.one_in(4)) {
      // One op often undoes or repeats what an earlier one did.
      const Tensor earlier = shapes.pick(around.earlier);
      if (is_integer(earlier.dtype())) return cast(earlier, leaf.dtype);
    }
    Dims dims = leaf.is_index ? guess_index_dims(around, shapes) : guess_data_dims(around, shapes);
    if (is_number && shapes.one_in(2)) dims.clear();
    if (std::ranges::count(dims, 0) == 0 && !has_useful_size(dims)) return {};
    if (is_number)
      return cast(Tensor::of(dims, std::vector(element_count(dims), leaf.pattern->number)), leaf.dtype);
    const Choices::Key key{"value", index};
    Random values = choices_.stream(key, attempt);
    return leaf.is_index ? guess_indices(leaf.dtype, dims, around, values)
                         : guess_data(leaf.dtype, dims, around, choices_.is_plain(key), values);
  }

  void commit(Draft draft) {
    std::vector<Port> inputs;
    for (const Operand& operand : operands_of(draft)) {
      if (source_of(operand).id == no_node) add_leaf(draft, inputs.size());
      inputs.push_back({source_of(operand).id, operand.port});
    }
    earlier_.insert(earlier_.end(), draft.around.operands.begin(), draft.around.operands.end());
    named_attrs_ = std::move(draft.named_attrs);
    draft.node.name = model_.graph.unique_name("y");
    if (draft.node.is("Placeholder")) model_.boundary.inputs.push_back(draft.node.name);
    parts_.push_back({model_.graph.add(std::move(draft.node), inputs), std::move(draft.outputs)});
  }

  void add_leaf(const Draft& draft, size_t slot) {
    const size_t index = *operands_of(draft)[slot].leaf;
    const PatternOutline::Leaf& leaf = outline_.leaves[index];
    const Tensor& sample = draft.operands[slot];
    leaves_[index] = {leaf.is_constant
                          ? add_constant(sample)
                          : add_any_tensor(index, sample, gives_shape(draft.node, draft.operands, slot)),
                      {sample}};
  }

  NodeId add_any_tensor(size_t index, const Tensor& sample, bool is_structure) {
    const Choices::Key key{"feed", index};
    Random random = choices_.stream(key);
    const bool is_plain = choices_.is_plain(key);
    const bool is_index = outline_.leaves[index].is_index;
    const bool is_mostly_fed = !is_structure && !(is_index && (sample.rank() == 0 || random.one_in(2)));
    // Rounding is judged by the size of ordinary results, of which a graph without inputs shows nothing.
    const bool must_be_fed = is_mostly_fed && !hints_.is_exact && model_.boundary.inputs.empty();
    if (is_mostly_fed == (!is_plain && random.one_in(3)) && !must_be_fed) return add_constant(sample);
    const bool is_vague = !is_plain && random.one_in(2);
    const auto add_input = [&](DType dtype, Dims dims) {
      for (int64_t& dim : dims) dim = is_vague && random.one_in(2) ? unknown_dim : dim;
      model_.boundary.inputs.push_back(model_.graph.unique_name("x"));
      return model_.graph.add(make_placeholder(model_.boundary.inputs.back(), dtype, dims));
    };
    if (!is_structure || !is_index || !could_be_shape(sample))
      return add_input(sample.dtype(), sample.dims());
    // Sizes that are not constant mostly come from another tensor.
    const Port measured{add_input(DType::float32, to_integers(sample))};
    return model_.graph.add(make_node(model_.graph.unique_name("s"), "Shape",
                                      {{"T", DType::float32}, {"out_type", sample.dtype()}}),
                            {measured});
  }

  NodeId add_constant(const Tensor& value) {
    return model_.graph.add(make_const(model_.graph.unique_name("c"), value));
  }

  /// Some rules may not touch an output, and some go wrong only where a later port is read.
  void add_outputs() {
    Random random = choices_.stream({"outputs"});
    const bool is_wrapped = random.one_in(3);
    const bool reads_all = random.one_in(2);
    Graph& graph = model_.graph;
    for (const Built& part : parts_) {
      if (graph.has_consumers(part.id)) continue;
      const int count = static_cast<int>(part.samples.size());
      if (count == 0) {
        const NodeId waiting = add_constant(Tensor::scalar(0.0F));
        graph.add_control(part.id, waiting);
        model_.boundary.outputs.push_back(graph.name(waiting));
      }
      for (int index = 0; index < (reads_all ? count : std::min(count, 1)); ++index) {
        Port port{part.id, index};
        if (is_wrapped || count > 1)
          port = {graph.add(make_identity(graph.unique_name("z"), graph.dtype(port)), {port})};
        model_.boundary.outputs.push_back(graph.name(port));
      }
    }
  }

  const Pattern& pattern_;
  const RuleHints& hints_;
  Choices& choices_;
  PatternOutline outline_;
  Model model_;
  PatternGraph result_;
  /// As in the outline.
  std::vector<Built> leaves_;
  std::vector<Built> parts_;
  Tensors earlier_;
  std::map<Slot, AttrValue> named_attrs_;
};

}  // namespace

PatternGraph graph_from_pattern(const Pattern& pattern, const RuleHints& hints, Choices& choices) {
  return PatternBuilder(pattern, hints, choices).build();
}

}  // namespace graft
