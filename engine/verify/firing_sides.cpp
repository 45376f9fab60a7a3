#include "engine/verify/firing_sides.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "engine/base/error.h"
#include "engine/base/hash.h"
#include "engine/definitions/expansion.h"
#include "engine/graph/numbering.h"
#include "engine/interpreter/session.h"
#include "engine/ops/traits.h"

namespace graft {
namespace {

using EntriesById = std::unordered_map<NodeId, const Excerpt::Entry*>;

/// The numbers of both sides' tensors.
struct SideNumbers {
  explicit SideNumbers(const Evidence& evidence) {
    std::unordered_map<NodeId, std::string> first_names;
    const auto number = [&](const Excerpt& excerpt, Numbering& side) {
      for (const Excerpt::Entry& entry : excerpt.nodes) {
        const Node& node = *entry.node;
        uint64_t operation = operation_hash(node, Likeness::value);
        // Two draws or reads are alike only if they are one node, be it renamed or rebuilt.
        if (node.op->effect != Effect::none)
          operation = hash_bytes(first_names.emplace(entry.id, node.name).first->second, operation);
        side.add(entry.id, node, operation, entry.inputs);
      }
    };
    number(evidence.before, before);
    // The new side may go on reading a node that only the old side lists.
    after = before;
    number(evidence.after, after);
  }

  Numbering before{Likeness::value};
  Numbering after{Likeness::value};
};

EntriesById entries_by_id(const Excerpt& excerpt) {
  EntriesById entries;
  for (const Excerpt::Entry& entry : excerpt.nodes) entries[entry.id] = &entry;
  return entries;
}

class Isolation {
 public:
  Isolation(const Evidence& evidence, const FunctionLibrary& library)
      : evidence_(evidence),
        library_(library),
        numbering_(evidence),
        old_entries_(entries_by_id(evidence.before)),
        new_entries_(entries_by_id(evidence.after)) {
    for (const Evidence::Input& input : evidence.inputs) declared_[input.port] = &input;
  }

  FiringSides build() && {
    Copies old_copies;
    Copies new_copies;
    for (size_t i = 0; i < evidence_.before.results.size(); ++i) {
      const Port was = evidence_.before.results[i];
      const Port is = evidence_.after.results[i];
      if (numbering_.before.of(was) == numbering_.after.of(is)) continue;
      const std::string before = sides_.before.graph.name(copy(was, false, old_copies));
      const std::string after = sides_.after.graph.name(copy(is, true, new_copies));
      sides_.entry.outputs.push_back({before, after, before});
      sides_.before.boundary.outputs.push_back(before);
      sides_.after.boundary.outputs.push_back(after);
    }
    return std::move(sides_);
  }

 private:
  using Copies = std::unordered_map<const Excerpt::Entry*, NodeId>;

  const Excerpt::Entry* entry_for(NodeId id, bool is_new) const {
    if (const auto found = new_entries_.find(id); is_new && found != new_entries_.end()) return found->second;
    const auto found = old_entries_.find(id);
    return found != old_entries_.end() ? found->second : nullptr;
  }

  bool runs_alone(const Node& node) const {
    if (!called_functions(node, library_).empty() || node.op->has(Trait::random)) return true;
    if (node.op->flow != Flow::none) return node.op->flow == Flow::switch_;
    return can_run(*node.op) && (node.op->effect == Effect::none || node.op->effect == Effect::write);
  }

  /// Null for a tensor that is to be fed.
  const Excerpt::Entry* computed_entry(Port port, bool is_new) const {
    const Excerpt::Entry* entry = entry_for(port.node, is_new);
    return entry != nullptr && runs_alone(*entry->node) ? entry : nullptr;
  }

  /// Copies what computes the tensor into one side, and gives its place there.
  Port copy(Port result, bool is_new, Copies& copies) {
    const auto copy_of = [&](Port port, DType wanted) -> Port {
      const Excerpt::Entry* entry = computed_entry(port, is_new);
      return entry != nullptr ? Port{copies.at(entry), port.index} : input_for(port, is_new, wanted);
    };
    Model& model = is_new ? sides_.after : sides_.before;
    std::vector<std::pair<const Excerpt::Entry*, size_t>> path;
    const auto reach = [&](Port port) {
      const Excerpt::Entry* entry = computed_entry(port, is_new);
      if (entry != nullptr && !copies.contains(entry)) path.emplace_back(entry, 0);
    };
    for (reach(result); !path.empty();) {
      const Excerpt::Entry& entry = *path.back().first;
      if (path.back().second < entry.inputs.size()) {
        reach(entry.inputs[path.back().second++]);
        continue;
      }
      path.pop_back();
      Node node = *entry.node;
      std::vector<Port> inputs;
      inputs.reserve(entry.inputs.size());
      for (const Port input : entry.inputs) {
        inputs.push_back(copy_of(input, input_dtype(node, static_cast<int>(inputs.size()))));
      }
      node.name = model.graph.unique_name(node.name);
      copy_functions(node, model.functions);
      copies[&entry] = model.graph.add(std::move(node), inputs);
    }
    return copy_of(result, DType::invalid);
  }

  /// Unlike `callees_first` it takes recursive functions, which a rule's test may have.
  void copy_functions(const Node& caller, FunctionLibrary& copies) const {
    for (std::vector<const Node*> pending = {&caller}; !pending.empty();) {
      const Node& node = *pending.back();
      pending.pop_back();
      for (const std::string& name : called_functions(node, library_)) {
        const auto function = library_.find(name);
        if (function == library_.end() || !copies.insert(*function).second) continue;
        const Graph& body = function->second.body;
        for (const NodeId id : body.nodes()) pending.push_back(&body.node(id));
      }
    }
  }

  /// A node that cannot run is an input as long as the firing leaves it alone.
  Port input_for(Port port, bool is_new, DType wanted) {
    const Excerpt::Entry* entry = entry_for(port.node, is_new);
    const uint64_t number = is_new ? numbering_.after.of(port) : numbering_.before.of(port);
    auto known = input_by_number_.find(number);
    if (known == input_by_number_.end()) {
      known = input_by_number_.emplace(number, sides_.inputs.size()).first;
      if (entry == nullptr && !declared_.contains(port)) unsupported("its evidence is incomplete");
      add_input(entry == nullptr ? *declared_.at(port) : kept_result(port, *entry, is_new, wanted));
    }
    const Counterpart& names = sides_.entry.inputs[known->second];
    return is_new ? sides_.after.graph.tensor_named(names.result)
                  : sides_.before.graph.tensor_named(names.reference);
  }

  Evidence::Input kept_result(Port port, const Excerpt::Entry& entry, bool is_new, DType wanted) const {
    const Node& node = *entry.node;
    const auto is_read = [&](const Excerpt::Entry& reader) {
      return std::ranges::count(reader.inputs, port) > 0;
    };
    const bool stays = new_entries_.contains(port.node) ||
                       std::ranges::count(evidence_.after.results, port) > 0 ||
                       std::ranges::any_of(evidence_.after.nodes, is_read);
    if (!stays || !old_entries_.contains(port.node) ||
        numbering_.before.of(port) != numbering_.after.of(port)) {
      if (node.op->flow != Flow::none) unsupported("{} depends on the control flow around it", node.op->name);
      if (!can_run(*node.op)) unsupported("the interpreter lacks op {}", node.op->name);
      unsupported("{} {} depends on state or on a feed", is_new ? "the new" : "the replaced", node.op->name);
    }
    const DType dtype = output_dtype(node, port.index);
    return {port, to_string(TensorName{node.name, port.index}), dtype != DType::invalid ? dtype : wanted,
            node.is("Placeholder") ? node.attr("shape").shape() : Shape()};
  }

  void add_input(Evidence::Input input) {
    input.dtype = without_reference(input.dtype);
    Counterpart names{.reference = {}, .result = {}, .label = legal_node_name(input.name)};
    for (const auto& [model, name] :
         {std::pair(&sides_.before, &names.reference), {&sides_.after, &names.result}}) {
      *name = model->graph.unique_name(names.label);
      model->graph.add(make_placeholder(*name, input.dtype, Shape()));
      model->boundary.inputs.push_back(*name);
    }
    sides_.entry.inputs.push_back(std::move(names));
    sides_.inputs.push_back(std::move(input));
  }

  const Evidence& evidence_;
  const FunctionLibrary& library_;
  SideNumbers numbering_;
  EntriesById old_entries_;
  EntriesById new_entries_;
  std::unordered_map<Port, const Evidence::Input*> declared_;
  std::unordered_map<uint64_t, size_t> input_by_number_;
  FiringSides sides_;
};

uint64_t hash_of_side(const Model& model, uint64_t hash) {
  const auto add_port = [&](Port port) { hash = hash_combine(hash_combine(hash, port.node), port.index); };
  for (const NodeId id : model.graph.nodes()) {
    hash = hash_combine(hash, operation_hash(model.graph.node(id), Likeness::value));
    if (model.graph.node(id).op->has(Trait::random)) hash = hash_bytes(model.graph.name(id), hash);
    for (const Port input : model.graph.inputs(id)) add_port(input);
  }
  for (const std::string& output : model.boundary.outputs) add_port(model.graph.tensor_named(output));
  return hash;
}

}  // namespace

bool is_same_computation(const Evidence& evidence) {
  const SideNumbers numbering(evidence);
  return std::ranges::equal(evidence.before.results, evidence.after.results, [&](Port was, Port is) {
    return numbering.before.of(was) == numbering.after.of(is);
  });
}

bool alters_side_effects(const Evidence& evidence) {
  const SideNumbers numbering(evidence);
  const auto writes_in = [&](const Excerpt& excerpt, const Numbering& side) {
    std::set<uint64_t> writes;
    for (const Excerpt::Entry& entry : excerpt.nodes) {
      if (entry.node->op->effect == Effect::write) writes.insert(side.of({entry.id}));
    }
    return writes;
  };
  return writes_in(evidence.before, numbering.before) != writes_in(evidence.after, numbering.after);
}

FiringSides isolate(const Evidence& evidence, const FunctionLibrary& library) {
  return Isolation(evidence, library).build();
}

FiringSides expanded(FiringSides sides) {
  for (Model* side : {&sides.before, &sides.after}) {
    const DefinitionExpansion expansion = expand_definitions(*side);
    if (!expansion.gaps.empty()) throw Unsupported(*expansion.gaps.begin());
  }
  return sides;
}

uint64_t hash_of(const FiringSides& sides) {
  uint64_t hash = hash_of_side(sides.after, hash_of_side(sides.before, 0));
  for (const Evidence::Input& input : sides.inputs) {
    hash = hash_combine(hash_combine(hash, AttrValue(input.shape).hash()), input.batch);
    if (input.value.valid()) hash = hash_combine(hash, hash_of(input.value));
    if (!input.elements) continue;
    for (const std::optional<int64_t>& element : *input.elements)
      hash = hash_combine(hash, element.value_or(INT64_MIN));
  }
  return hash;
}

}  // namespace graft
