#include "engine/analysis/predictions.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "engine/analysis/nesting.h"
#include "engine/analysis/shapes.h"
#include "engine/analysis/value_flow.h"
#include "engine/graph/searches.h"
#include "engine/graph/traversal.h"
#include "engine/ops/traits.h"

namespace graft {
namespace {

bool is_among_ops(const Node& node, std::initializer_list<std::string_view> ops) {
  return std::ranges::count(ops, node.op->name) > 0;
}

/// Those that people write between a prediction and the sum that makes a loss of it.
bool may_prepare_loss(const Node& node) {
  return is_among_ops(node, {"Abs", "Cast", "ClipByValue", "Log", "Log1p", "Maximum", "Minimum", "Neg", "Pow",
                             "Square", "SquaredDifference", "Sub"});
}

bool picks_class(const Node& node) { return is_among_ops(node, {"ArgMax", "ArgMin", "TopKV2"}); }

class PredictionFinder {
 public:
  PredictionFinder(const Model& model, const std::vector<bool>& training,
                   const std::vector<NodeId>& objectives)
      : graph_(model.graph),
        nesting_(graph_),
        shapes_(model),
        order_(topological_order(graph_)),
        training_(training),
        objectives_(objectives) {}

  std::vector<NodeId> run() {
    find_totals();
    find_layers();
    find_losses();
    peel_losses();
    judged_ = value_ancestors(graph_, nodes_where(graph_, [&](NodeId id) { return loss_[id]; }));
    return last_candidates();
  }

 private:
  bool is_forward(NodeId id) const { return !training_[id] && !writes_variable(graph_, id); }

  /// A total is a scalar that a whole tensor was reduced to, or one computed from such.
  void find_totals() {
    total_.resize(graph_.id_limit());
    for (const NodeId id : order_) {
      const bool may_be =
          is_among_ops(graph_.node(id), {"Sum", "Mean", "Max", "Min", "L2Loss"}) ||
          std::ranges::any_of(graph_.inputs(id), [&](Port input) { return total_[input.node]; });
      total_[id] =
          may_be && is_forward(id) && output_count(graph_.node(id)) != 0 && shapes_.shape({id}).rank() == 0;
    }
  }

  /// Not the step, the counts of metrics or moving averages, which gradients do not change.
  std::vector<NodeId> trained_variables() const {
    const std::vector<bool> follows = value_descendants(graph_, objectives_);
    std::vector<NodeId> variables;
    for (const NodeId id : graph_.nodes()) {
      if (training_[id] && follows[id] && writes_variable(graph_, id))
        variables.push_back(forwarded_source(graph_, graph_.input(id, 0)).node);
    }
    if (!variables.empty()) return variables;
    return nodes_where(graph_, [&](NodeId id) {
      const Node& node = graph_.node(id);
      return node.op->has(Trait::variable) && is_floating(node.attr("dtype").dtype());
    });
  }

  void find_layers() {
    const auto forward = [&](NodeId id) { return is_forward(id); };
    const auto is_source = [&](NodeId id) {
      return brings_data(graph_.node(id)) || graph_.node(id).op->has(Trait::random);
    };
    data_ = value_descendants(graph_, nodes_where(graph_, is_source), forward);
    const std::vector<bool> weights = value_descendants(
        graph_, trained_variables(), [&](NodeId id) { return is_forward(id) && !data_[id] && !total_[id]; });
    layers_ = nodes_where(graph_, [&](NodeId id) {
      return data_[id] && !total_[id] &&
             std::ranges::any_of(graph_.inputs(id), [&](Port input) { return weights[input.node]; });
    });
    learned_ = value_descendants(graph_, layers_, forward);
    before_layer_ = value_ancestors(graph_, layers_);
  }

  /// By port, since one node of a dataset or a parser gives both features and labels.
  std::vector<NodeId> readers_of_labels() {
    const std::vector<bool> trains = ancestors(graph_, objectives_);
    std::vector<NodeId> readers;
    for (const NodeId id : graph_.nodes()) {
      const Node& node = graph_.node(id);
      const bool splits = output_count(node) > 1 && node.op->flow == Flow::none;
      if (!data_[id] || learned_[id] || (!brings_data(node) && !splits)) continue;
      std::set<int> features;
      for (const Use use : graph_.uses(id)) {
        if (before_layer_[use.node] && carries_value(graph_, use)) features.insert(graph_.source(use).index);
      }
      for (const Use use : graph_.uses(id)) {
        const Port port = graph_.source(use);
        // A scalar is a setting, such as a temperature.
        if (trains[id] && !features.contains(port.index) && shapes_.shape(port).rank() != 0 &&
            carries_value(graph_, use))
          readers.push_back(use.node);
      }
    }
    return readers;
  }

  void find_losses() {
    std::vector<NodeId> roots = readers_of_labels();
    std::ranges::copy_if(graph_.nodes(), std::back_inserter(roots),
                         [&](NodeId id) { return is_loss_op(*graph_.node(id).op) && !total_[id]; });
    loss_ = value_descendants(graph_, roots, [&](NodeId id) { return !before_layer_[id]; });
    for (const NodeId id : graph_.nodes()) {
      loss_[id] = (loss_[id] || total_[id]) && learned_[id] && !before_layer_[id];
      if (loss_[id]) loss_scopes_.insert(scope_of(graph_.name(id)));
    }
    loss_scopes_.erase("");
    for (const NodeId id : layers_) {
      for (auto scope = scope_of(graph_.name(id)); !scope.empty(); scope = scope_of(scope))
        loss_scopes_.erase(scope);
    }
  }

  bool can_be_fetched(NodeId id) const {
    return !nesting_.in_loop_or_branch(id) && output_count(graph_.node(id)) != 0 &&
           !gives_opaque_value(graph_, id);
  }

  template <typename Holds>
  bool all_readers(NodeId id, const Holds& holds) const {
    return std::ranges::all_of(graph_.uses(id),
                               [&](Use use) { return !carries_value(graph_, use) || holds(use.node); });
  }

  /// Counts to the loss what only prepares a tensor for it, or for a summary.
  void peel_losses() {
    std::vector<bool> reported(graph_.id_limit());
    for (const NodeId id : order_ | std::views::reverse) {
      const Node& node = graph_.node(id);
      const bool is_read = !graph_.uses(id).empty();
      reported[id] =
          node.op->has(Trait::bookkeeping) ||
          (is_read ? all_readers(id, [&](NodeId reader) { return reported[reader]; }) : !can_be_fetched(id));
      if (!learned_[id] || loss_[id] || before_layer_[id]) continue;
      const bool in_loss_scope = loss_scopes_.contains(scope_of(node.name));
      const bool serves_a_metric = in_loss_scope && is_library_internal(node);
      if (is_among_ops(node, {"Softmax", "Sigmoid"}) || (picks_class(node) && !serves_a_metric)) continue;
      if (!all_readers(id, [&](NodeId reader) { return loss_[reader] || !learned_[reader]; })) continue;
      const bool guards_logarithm = node.op->has(Trait::adds) && all_readers(id, [&](NodeId reader) {
                                      return graph_.node(reader).is("Log") || !learned_[reader];
                                    });
      const bool prepares = reported[id] || in_loss_scope || may_prepare_loss(node) || guards_logarithm;
      loss_[id] = !can_be_fetched(id) || (is_read ? prepares : serves_a_metric);
    }
  }

  std::vector<NodeId> last_layers() const {
    // In a loop every layer feeds itself, and yet one may be the last.
    std::vector<NodeId> feeding;
    for (const NodeId id : layers_) {
      for (const Port input : graph_.inputs(id)) {
        if (!nesting_.in_loop(input.node)) feeding.push_back(input.node);
      }
    }
    const std::vector<bool> is_early = value_ancestors(graph_, feeding);
    std::vector<NodeId> last = layers_;
    std::erase_if(last, [&](NodeId id) { return is_early[id]; });

    // Of those that no loss reads, a copy for evaluation shares its weights with one that a loss does read.
    // The others are trial calls, such as Keras makes of a recurrent cell.
    std::vector<NodeId> judged_weights;
    for (const NodeId id : last) {
      for (const Port input : graph_.inputs(id)) {
        if (judged_[id] && !data_[input.node]) judged_weights.push_back(input.node);
      }
    }
    if (judged_weights.empty()) return last;
    const std::vector<bool> sources = value_ancestors(graph_, judged_weights);
    const std::vector<bool> shares =
        value_descendants(graph_, nodes_where(graph_, [&](NodeId id) { return sources[id]; }),
                          [&](NodeId id) { return !data_[id]; });
    std::erase_if(last, [&](NodeId id) {
      return std::ranges::none_of(graph_.inputs(id), [&](Port input) { return shares[input.node]; });
    });
    return last;
  }

  std::vector<NodeId> last_candidates() const {
    const std::vector<bool> is_late = value_descendants(graph_, last_layers());
    std::vector<NodeId> candidates = nodes_where(graph_, [&](NodeId id) {
      if (!learned_[id] || loss_[id] || !can_be_fetched(id)) return false;
      // A head may branch off before the last layers, as a detector's coarser scales do.
      if (graph_.has_consumers(id)) return is_late[id] || (judged_[id] && !before_layer_[id]);
      return is_late[id] ? !is_unread_state(id) : !is_library_internal(graph_.node(id));
    });
    // Whoever wants the best class often wants the scores too.
    std::vector<NodeId> producers;
    for (const NodeId id : candidates) {
      for (const Port input : graph_.inputs(id)) {
        if (!picks_class(graph_.node(id))) producers.push_back(input.node);
      }
    }
    const std::vector<bool> is_inner = value_ancestors(graph_, producers);
    std::erase_if(candidates, [&](NodeId id) { return is_inner[id]; });
    return candidates;
  }

  /// A result of a loop or a branch that nothing asked for.
  bool is_unread_state(NodeId id) const {
    const Node& node = graph_.node(id);
    return node.op->flow == Flow::exit || (node.is("Identity") && is_library_internal(node) &&
                                           graph_.node(graph_.input(id, 0).node).op->call != Op::Call::none);
  }

  const Graph& graph_;
  const Nesting nesting_;
  ShapeInference shapes_;
  const std::vector<NodeId> order_;
  const std::vector<bool>& training_;
  const std::vector<NodeId>& objectives_;
  std::vector<NodeId> layers_;
  /// By id. What is `learned_` follows from a layer, and a layer is `before_layer_` too. What is `judged_`
  /// reaches a loss.
  std::vector<bool> total_, data_, learned_, before_layer_, loss_, judged_;
  /// Those that hold a part of a loss or a metric, and no layer.
  std::set<std::string_view> loss_scopes_;
};

}  // namespace

bool is_loss_op(const Op& op) {
  return op.name.ends_with("CrossEntropyWithLogits") || op.name.starts_with("CTCLoss");
}

std::vector<NodeId> find_predictions(const Model& model, const std::vector<bool>& training,
                                     const std::vector<NodeId>& objectives) {
  return PredictionFinder(model, training, objectives).run();
}

}  // namespace graft
