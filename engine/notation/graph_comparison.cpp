#include <algorithm>
#include <cmath>
#include <deque>

#include "engine/notation/graph_notation.h"
#include "engine/notation/nameless_graph.h"
#include "engine/notation/node_typing.h"
#include "engine/tensor/convert.h"

namespace graft {
namespace {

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

bool close_attrs(const AttrValue& a, const AttrValue& b) {
  if (a == any_type() || b == any_type()) return true;
  if (a.kind() == AttrValue::Kind::list && b.kind() == a.kind())
    return std::ranges::equal(a.list(), b.list(), close_attrs);
  const bool are_tensors = a.kind() == AttrValue::Kind::tensor && b.kind() == a.kind();
  return are_tensors ? close_constants(a.constant(), b.constant()) : a == b;
}

bool same_node(const Node& a, const Node& b) {
  if (a.op != b.op) return false;
  if (a.is("Const") && (constant_of(a) == nullptr || constant_of(b) == nullptr)) return true;
  return same_operation(a, b, Likeness::written, close_attrs);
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

}  // namespace

bool same_graph(const Model& a, const Model& b, DeadNodes dead) {
  std::set<std::string> roots = root_names(a.boundary);
  roots.merge(root_names(b.boundary));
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

}  // namespace graft
