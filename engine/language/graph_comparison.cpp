#include <algorithm>
#include <cmath>
#include <deque>
#include <set>
#include <tuple>
#include <utility>

#include "engine/base/hash.h"
#include "engine/base/text.h"
#include "engine/graph/traversal.h"
#include "engine/language/graph_notation.h"
#include "engine/ops/traits.h"
#include "engine/tensor/convert.h"

namespace graft {
namespace {

using NameSet = std::set<std::string>;

void add_root_names(const Boundary& boundary, NameSet& names) {
  for (const auto* list : {&boundary.outputs, &boundary.initializers, &boundary.kept}) {
    for (const std::string& tensor : *list) names.insert(parse_tensor_name(tensor).node);
  }
}

/// A graph as it looks once the names of its inner nodes are forgotten.
class NamelessGraph {
 public:
  NamelessGraph(const Graph& viewed, const NameSet& roots)
      : graph(viewed), roots_(roots), outlines_(viewed.id_limit()) {
    for (const NodeId id : topological_order(graph)) {
      uint64_t outline = hash_bytes(is_named(id) ? graph.name(id) : graph.node(id).op->name);
      for (const Port input : graph.inputs(id)) {
        if (!is_back_edge(graph, input.node, id))
          outline = hash_combine(outline, outlines_[input.node] + input.index);
      }
      uint64_t unordered = 0;
      for (const NodeId control : graph.control_inputs(id)) unordered += outlines_[control];
      for (const auto& [name, value] : graph.node(id).attrs) {
        const AttrDef* definition = graph.node(id).op->find_attr(name);
        const bool is_default = definition != nullptr && definition->default_value == value;
        if (!is_default && !graph.node(id).is("Const")) unordered += hash_bytes(name, value.hash());
      }
      outlines_[id] = hash_combine(outline, unordered);
    }
  }

  bool is_named(NodeId id) const {
    return roots_.contains(graph.name(id)) || is_placeholder(*graph.node(id).op);
  }

  /// Whether it makes no difference that the node is shared or copied.
  bool is_plain_constant(NodeId id) const {
    return graph.node(id).is("Const") && !is_named(id) && graph.control_inputs(id).empty() &&
           graph.control_consumers(id).empty();
  }

  /// Ordered so that equal graphs give their counterparts in the same places.
  std::vector<NodeId> ordered(std::vector<NodeId> ids) const {
    const auto key = [&](NodeId id) {
      const Constant* constant = constant_of(graph.node(id));
      return std::tuple(outlines_[id], constant != nullptr ? constant->hash() : 0, id);
    };
    std::ranges::sort(ids, {}, key);
    return ids;
  }

  std::vector<NodeId> controls(NodeId id) const {
    return ordered({graph.control_inputs(id).begin(), graph.control_inputs(id).end()});
  }

  std::vector<NodeId> dead_ends() const {
    std::vector<NodeId> ends = graph.nodes();
    std::erase_if(ends, [&](NodeId id) { return graph.has_consumers(id) || is_named(id); });
    return ordered(std::move(ends));
  }

  const Graph& graph;

 private:
  const NameSet& roots_;
  /// A digest of all that a node depends on, but for the values of constants.
  std::vector<uint64_t> outlines_;
};

bool close_constants(const Constant& a, const Constant& b) {
  if (a == b) return true;
  constexpr int64_t most_expanded = 1 << 24;
  if (a.dtype() != b.dtype() || a.dims() != b.dims() || !is_floating(a.dtype()) || a.size() > most_expanded)
    return false;
  const size_t width = element_size(a.dtype());
  const double tolerance = width == 8 ? 1e-12 : width == 4 ? 1e-6 : 0;
  return std::ranges::equal(to_doubles(a.tensor()), to_doubles(b.tensor()), [&](double x, double y) {
    if (x == y) return std::signbit(x) == std::signbit(y);
    return (std::isnan(x) && std::isnan(y)) || std::abs(x - y) / std::abs(x) <= tolerance;
  });
}

bool has_attrs_of(const Node& a, const Node& b) {
  return std::ranges::all_of(b.attrs, [&](const Attrs::Entry& entry) {
    const AttrValue* own = a.find_attr(entry.first);
    if (own == nullptr || own->kind() != entry.second.kind()) return false;
    return own->kind() == AttrValue::Kind::tensor ? close_constants(own->constant(), entry.second.constant())
                                                  : *own == entry.second;
  });
}

bool same_node(const Node& a, const Node& b) {
  if (a.op != b.op) return false;
  if (a.is("Const") && (constant_of(a) == nullptr || constant_of(b) == nullptr)) return true;
  return a.device == b.device && has_attrs_of(a, b) && has_attrs_of(b, a);
}

/// Walks two graphs in step, from their roots up.
class Pairing {
 public:
  Pairing(const NamelessGraph& a, const NamelessGraph& b)
      : a_(a), b_(b), partner_(a.graph.id_limit(), no_node), taken_(b.graph.id_limit()) {}

  bool pair(NodeId x, NodeId y) {
    if (partner_[x] == y) return true;
    if (a_.is_plain_constant(x) && b_.is_plain_constant(y))
      return same_node(a_.graph.node(x), b_.graph.node(y));
    if (partner_[x] != no_node || taken_[y] || !same_node(a_.graph.node(x), b_.graph.node(y))) return false;
    if ((a_.is_named(x) || b_.is_named(y)) && a_.graph.name(x) != b_.graph.name(y)) return false;
    partner_[x] = y;
    taken_[y] = true;
    inputs_due_.push_back(x);
    controls_due_.push_back(x);
    return true;
  }

  bool pair_all(const std::vector<NodeId>& xs, const std::vector<NodeId>& ys) {
    return std::ranges::equal(xs, ys, [&](NodeId x, NodeId y) { return pair(x, y); });
  }

  /// Data edges go first: they have an order, and so settle most of what control edges leave open.
  bool follow_edges() {
    while (!inputs_due_.empty() || !controls_due_.empty()) {
      const bool data = !inputs_due_.empty();
      std::deque<NodeId>& due = data ? inputs_due_ : controls_due_;
      const NodeId x = due.front();
      due.pop_front();
      if (!(data ? pair_inputs(x, partner_[x]) : pair_controls(x, partner_[x]))) return false;
    }
    return true;
  }

 private:
  bool pair_inputs(NodeId x, NodeId y) {
    return std::ranges::equal(a_.graph.inputs(x), b_.graph.inputs(y),
                              [&](Port p, Port q) { return p.index == q.index && pair(p.node, q.node); });
  }

  bool pair_controls(NodeId x, NodeId y) {
    std::vector<NodeId> xs = a_.controls(x);
    std::vector<NodeId> ys = b_.controls(y);
    if (xs.size() != ys.size()) return false;
    std::erase_if(
        xs, [&](NodeId id) { return partner_[id] != no_node && b_.graph.has_control(partner_[id], y); });
    std::erase_if(ys, [&](NodeId id) { return taken_[id]; });
    return pair_all(xs, ys);
  }

  const NamelessGraph& a_;
  const NamelessGraph& b_;
  std::vector<NodeId> partner_;
  std::vector<bool> taken_;
  std::deque<NodeId> inputs_due_;
  std::deque<NodeId> controls_due_;
};

class CanonicalWriter {
 public:
  explicit CanonicalWriter(const NamelessGraph& view)
      : view_(view), graph_(view.graph), mentions_(graph_.id_limit()), states_(graph_.id_limit()) {}

  void write_from(NodeId root) {
    for (std::deque<NodeId> roots = {root}; !roots.empty(); roots.pop_front()) {
      for (std::vector<NodeId> stack = {roots.front()}; !stack.empty();) step(stack, roots);
    }
  }

  std::string text;

 private:
  enum class State { waiting, open, written };

  void step(std::vector<NodeId>& stack, std::deque<NodeId>& roots) {
    const NodeId id = stack.back();
    if (states_[id] != State::waiting) {
      if (std::exchange(states_[id], State::written) == State::open) write(id);
      stack.pop_back();
      return;
    }
    states_[id] = State::open;
    std::vector<NodeId> sources;
    for (const Port input : graph_.inputs(id)) {
      is_back_edge(graph_, input.node, id) ? roots.push_back(input.node) : sources.push_back(input.node);
    }
    std::ranges::copy(view_.controls(id), std::back_inserter(sources));
    std::copy_if(sources.rbegin(), sources.rend(), std::back_inserter(stack),
                 [&](NodeId source) { return states_[source] == State::waiting; });
  }

  const std::string& mention(NodeId id) {
    if (view_.is_named(id)) mentions_[id] = name_notation(graph_.name(id));
    while (mentions_[id].empty()) {
      const std::string name = fmt::format("t{}", ++last_number_);
      const std::optional<NodeId> owner = graph_.find(name);
      if (!owner || !view_.is_named(*owner)) mentions_[id] = name;
    }
    return mentions_[id];
  }

  std::string call(NodeId id) {
    const Node& node = graph_.node(id);
    const Constant* constant = constant_of(node);
    if (node.is("Const") && constant == nullptr) return "const _";
    const bool is_bare = view_.is_plain_constant(id) && node.attrs.size() == 2 && node.device.empty() &&
                         (constant->dtype() == DType::float32 || constant->dtype() == DType::int32) &&
                         constant->size() > 0 && constant->size() <= most_values;
    if (is_bare) return format_values(constant->tensor(), most_values);
    std::vector<std::string> inputs;
    std::vector<std::string> controls;
    for (const Port input : graph_.inputs(id))
      inputs.push_back(to_string(TensorName{mention(input.node), input.index}));
    for (const NodeId control : view_.controls(id)) controls.push_back(mention(control));
    return call_notation(node, inputs, controls, {.most_values = most_values, .output_shapes = true});
  }

  void write(NodeId id) {
    std::string written = call(id);
    const Constant* constant = constant_of(graph_.node(id));
    const bool is_cut = constant != nullptr && constant->size() > most_values && !constant->is_uniform();
    const bool is_nested = !view_.is_named(id) && mentions_[id].empty() &&
                           graph_.control_consumers(id).empty() && graph_.uses(id).size() == 1 &&
                           written.size() <= longest_nested;
    if (!is_cut && (is_nested || (view_.is_plain_constant(id) && graph_.has_consumers(id)))) {
      mentions_[id] = std::move(written);
      return;
    }
    text += mention(id) + " = " + written;
    text += is_cut ? fmt::format("  # digest {:08x}\n", static_cast<uint32_t>(constant->hash())) : "\n";
  }

  static constexpr int64_t most_values = 16;
  static constexpr size_t longest_nested = 50;

  const NamelessGraph& view_;
  const Graph& graph_;
  /// How consumers write each node: by a name, or in full.
  std::vector<std::string> mentions_;
  std::vector<State> states_;
  int last_number_ = 0;
};

}  // namespace

bool same_graph(const Model& a, const Model& b, DeadNodes dead) {
  NameSet roots;
  add_root_names(a.boundary, roots);
  add_root_names(b.boundary, roots);
  const NamelessGraph left(a.graph, roots);
  const NamelessGraph right(b.graph, roots);
  Pairing pairing(left, right);
  for (const std::string& name : roots) {
    const std::optional<NodeId> x = a.graph.find(name);
    const std::optional<NodeId> y = b.graph.find(name);
    if (!x || !y || !pairing.pair(*x, *y)) return false;
  }
  if (dead == DeadNodes::count && !pairing.pair_all(left.dead_ends(), right.dead_ends())) return false;
  return pairing.follow_edges();
}

std::string canonical_notation(const Model& model, DeadNodes dead) {
  NameSet roots;
  add_root_names(model.boundary, roots);
  const NamelessGraph view(model.graph, roots);
  CanonicalWriter writer(view);
  for (const std::string& name : roots) {
    if (const std::optional<NodeId> id = model.graph.find(name)) writer.write_from(*id);
  }
  if (dead == DeadNodes::count) {
    for (const NodeId id : view.dead_ends()) writer.write_from(id);
  }
  return std::move(writer.text);
}

}  // namespace graft
