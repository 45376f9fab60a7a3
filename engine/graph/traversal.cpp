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
#include "engine/graph/postorder.h"
#include "engine/graph/searches.h"

namespace graft {
namespace {

BOOST_CONCEPT_ASSERT((boost::BidirectionalGraphConcept<Graph>));
BOOST_CONCEPT_ASSERT((boost::VertexListGraphConcept<Graph>));

using Colors = std::vector<boost::default_color_type>;
using Upstream = boost::reverse_graph<Graph>;

/// `path` leads upstream, and `start` is on it.
[[noreturn]] void refuse_cycle(const Graph& graph, const std::vector<NodeId>& path, NodeId start) {
  std::vector<std::string> names{graph.name(start)};
  for (auto id = path.rbegin(); *id != start; ++id) names.push_back(graph.name(*id));
  fail("the graph has a cycle through {}", list_some(names, 20));
}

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
  std::vector<NodeId> ids = graph.nodes();
  if (std::ranges::all_of(ids, [&](NodeId id) { return follows_its_inputs(graph, id); })) return ids;
  std::vector<NodeId> order;
  order.reserve(ids.size());
  std::vector<NodeId> path;
  std::vector<bool> is_on_path(graph.id_limit());
  Postorder walker;
  const auto add_inputs = [&](NodeId id, std::vector<NodeId>& inputs) {
    path.push_back(id);
    is_on_path[id] = true;
    for_each_predecessor(graph, id, [&](NodeId from) {
      if (walker.is_finished(from) || is_back_edge(graph, from, id)) return;
      if (is_on_path[from]) refuse_cycle(graph, path, from);
      inputs.push_back(from);
    });
  };
  const auto finish = [&](NodeId id) {
    path.pop_back();
    is_on_path[id] = false;
    order.push_back(id);
  };
  for (const NodeId id : ids) {
    if (!walker.is_finished(id)) walker.walk(id, add_inputs, finish);
  }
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
