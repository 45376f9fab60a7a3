#include <algorithm>
#include <deque>
#include <utility>

#include "engine/base/error.h"
#include "engine/graph/postorder.h"
#include "engine/graph/traversal.h"
#include "engine/notation/graph_notation.h"
#include "engine/notation/nameless_graph.h"
#include "engine/tensor/convert.h"

namespace graft {
namespace {

class CanonicalWriter {
 public:
  explicit CanonicalWriter(const NamelessGraph& view)
      : view_(view), graph_(view.graph), mentions_(graph_.id_limit()) {}

  void write_from(NodeId root) {
    std::deque<NodeId> roots = {root};
    const auto add_sources = [&](NodeId id, std::vector<NodeId>& sources) {
      for (const Port input : graph_.inputs(id)) {
        is_back_edge(graph_, input.node, id) ? roots.push_back(input.node) : sources.push_back(input.node);
      }
      std::ranges::copy(view_.controls(id), std::back_inserter(sources));
    };
    for (; !roots.empty(); roots.pop_front())
      order_.walk(roots.front(), add_sources, [&](NodeId id) { write(id); });
  }

  std::string text;

 private:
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
  Postorder order_;
  int last_number_ = 0;
};

}  // namespace

std::string canonical_notation(const Model& model, DeadNodes dead) {
  const std::set<std::string> roots = root_names(model.boundary);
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
