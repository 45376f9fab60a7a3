#include "engine/graph/traversal.h"

#include <algorithm>
#include <boost/graph/breadth_first_search.hpp>
#include <boost/graph/depth_first_search.hpp>
#include <boost/graph/filtered_graph.hpp>
#include <boost/graph/reverse_graph.hpp>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/graph/boost_graph.h"
#include "engine/graph/searches.h"

namespace graft {
namespace {

BOOST_CONCEPT_ASSERT((boost::BidirectionalGraphConcept<Graph>));
BOOST_CONCEPT_ASSERT((boost::VertexListGraphConcept<Graph>));

using Colors = std::vector<boost::default_color_type>;
using Upstream = boost::reverse_graph<Graph>;

struct OpensNoLoop {
  const Graph* graph = nullptr;
  bool operator()(const boost::graph_traits<Upstream>::edge_descriptor& edge) const {
    return !is_back_edge(*graph, edge.underlying_descx.from, edge.underlying_descx.to);
  }
};

/// Walks upstream, so a node finishes once all its inputs have.
class OrderRecorder : public boost::default_dfs_visitor {
 public:
  OrderRecorder(const Graph& graph, std::vector<NodeId>& order) : graph_(graph), order_(order) {}

  void discover_vertex(NodeId id, const auto& /*view*/) { path_.push_back(id); }
  void finish_vertex(NodeId id, const auto& /*view*/) {
    path_.pop_back();
    if (graph_.contains(id)) order_.push_back(id);
  }
  void back_edge(const auto& edge, const auto& view) {
    const NodeId start = target(edge, view);
    std::vector<std::string> names{graph_.name(start)};
    for (auto id = path_.rbegin(); *id != start; ++id) names.push_back(graph_.name(*id));
    fail("the graph has a cycle through {}", list_some(names, 20));
  }

 private:
  const Graph& graph_;
  std::vector<NodeId>& order_;
  std::vector<NodeId> path_;
};

bool follows_its_inputs(const Graph& graph, NodeId id) {
  bool follows = true;
  for_each_predecessor(graph, id, [&](NodeId from) { follows = follows && from < id; });
  return follows;
}

template <typename View>
std::vector<bool> reachable(const View& view, std::span<const NodeId> roots, std::span<const NodeId> stops) {
  Colors colors(num_vertices(view), boost::white_color);
  std::vector<bool> is_stop(colors.size());
  for (const NodeId stop : stops) is_stop[stop] = true;
  for (const NodeId root : roots) {
    if (colors[root] != boost::white_color) continue;
    boost::depth_first_visit(view, root, boost::default_dfs_visitor(), colors.data(),
                             [&](NodeId id, const View& /*view*/) -> bool { return is_stop[id]; });
  }
  std::vector<bool> reached(colors.size());
  for (size_t id = 0; id < colors.size(); ++id) reached[id] = colors[id] != boost::white_color;
  return reached;
}

template <typename View>
void mark_within(const View& view, NodeId center, int64_t depth, std::vector<bool>& marked) {
  std::vector<int64_t> distances(marked.size(), INT64_MAX);
  distances[center] = 0;
  boost::breadth_first_search(view, center,
                              boost::visitor(boost::make_bfs_visitor(
                                  boost::record_distances(distances.data(), boost::on_tree_edge()))));
  for (size_t id = 0; id < marked.size(); ++id)
    marked[id] = marked[id] || distances[id] <= std::min(depth, INT64_MAX - 1);
}

}  // namespace

std::vector<NodeId> topological_order(const Graph& graph) {
  std::vector<NodeId> order = graph.nodes();
  if (std::ranges::all_of(order, [&](NodeId id) { return follows_its_inputs(graph, id); })) return order;
  order.clear();
  const Upstream upstream(graph);
  const boost::filtered_graph<Upstream, OpensNoLoop> acyclic(upstream, OpensNoLoop{&graph});
  Colors colors(graph.id_limit());
  boost::depth_first_search(acyclic, OrderRecorder(graph, order), colors.data());
  return order;
}

std::vector<bool> ancestors(const Graph& graph, std::span<const NodeId> roots,
                            std::span<const NodeId> stops) {
  return reachable(Upstream(graph), roots, stops);
}

std::vector<bool> descendants(const Graph& graph, std::span<const NodeId> roots) {
  return reachable(graph, roots, {});
}

std::vector<bool> data_descendants(const Graph& graph, std::span<const NodeId> roots,
                                   const std::function<bool(NodeId)>& enters) {
  const std::function<bool(Edge)> is_followed = [&](Edge edge) {
    return edge.carries_data() && enters(edge.to);
  };
  return reachable(boost::filtered_graph<Graph, std::function<bool(Edge)>>(graph, is_followed), roots, {});
}

std::vector<bool> neighbourhood(const Graph& graph, NodeId center, int64_t depth) {
  std::vector<bool> near(graph.id_limit());
  mark_within(graph, center, depth, near);
  mark_within(Upstream(graph), center, depth, near);
  return near;
}

std::optional<NodeId> find_node_of(const Graph& graph, std::string_view tensor) {
  return graph.find(parse_tensor_name(tensor).node);
}

std::vector<NodeId> find_nodes_of(const Graph& graph, const std::vector<std::string>& tensors) {
  std::vector<NodeId> ids;
  for (const std::string& tensor : tensors) {
    if (const std::optional<NodeId> id = find_node_of(graph, tensor)) ids.push_back(*id);
  }
  return ids;
}

std::vector<std::string> node_names(const Graph& graph) {
  return mapped(graph.nodes(), [&](NodeId id) { return graph.name(id); });
}

}  // namespace graft
