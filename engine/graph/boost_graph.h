#pragma once

#include <boost/graph/graph_traits.hpp>
#include <boost/graph/properties.hpp>
#include <boost/iterator/counting_iterator.hpp>
#include <boost/iterator/transform_iterator.hpp>
#include <boost/property_map/property_map.hpp>

#include "engine/graph/graph.h"

// Makes Graph a BidirectionalGraph and a VertexListGraph for Boost.Graph's algorithms. The storage is ours
// because adjacency_list scans a node's whole fan-out to remove one edge, and keeps no order of inputs.
// Data and control edges both count. A removed node stays as a vertex without edges.

namespace graft {

struct Edge {
  static constexpr uint32_t control = UINT32_MAX;

  NodeId from = no_node;
  NodeId to = no_node;
  /// Which input of `to` it is.
  uint32_t slot = control;

  bool carries_data() const { return slot != control; }
  bool operator==(const Edge&) const = default;
};

/// A node's edges by number: its data edges, then its control edges.
template <bool outgoing>
struct EdgeAt {
  const Graph* graph = nullptr;
  NodeId id = no_node;

  Edge operator()(size_t i) const {
    if constexpr (outgoing) {
      const std::span<const Use> uses = graph->uses(id);
      if (i < uses.size()) return {id, uses[i].node, uses[i].slot};
      return {id, graph->control_consumers(id)[i - uses.size()].node};
    } else {
      const std::span<const InputEdge> inputs = graph->inputs(id);
      if (i < inputs.size()) return {inputs[i].node, id, static_cast<uint32_t>(i)};
      return {graph->control_inputs(id)[i - inputs.size()].node, id};
    }
  }
};

template <bool outgoing>
using EdgeIterator =
    boost::transform_iterator<EdgeAt<outgoing>, boost::counting_iterator<size_t>, Edge, Edge>;
using VertexIterator = boost::counting_iterator<NodeId>;

template <bool outgoing>
std::pair<EdgeIterator<outgoing>, EdgeIterator<outgoing>> edge_range(EdgeAt<outgoing> at, size_t count) {
  using Number = boost::counting_iterator<size_t>;
  return {EdgeIterator<outgoing>(Number(0), at), EdgeIterator<outgoing>(Number(count), at)};
}

inline size_t out_degree(NodeId id, const Graph& graph) {
  return graph.uses(id).size() + graph.control_consumers(id).size();
}
inline size_t in_degree(NodeId id, const Graph& graph) {
  return graph.inputs(id).size() + graph.control_inputs(id).size();
}
inline size_t degree(NodeId id, const Graph& graph) { return in_degree(id, graph) + out_degree(id, graph); }
inline auto out_edges(NodeId id, const Graph& graph) {
  return edge_range<true>({&graph, id}, out_degree(id, graph));
}
inline auto in_edges(NodeId id, const Graph& graph) {
  return edge_range<false>({&graph, id}, in_degree(id, graph));
}
inline NodeId source(Edge edge, const Graph& /*graph*/) { return edge.from; }
inline NodeId target(Edge edge, const Graph& /*graph*/) { return edge.to; }
inline size_t num_vertices(const Graph& graph) { return graph.id_limit(); }
inline std::pair<VertexIterator, VertexIterator> vertices(const Graph& graph) {
  return {VertexIterator(0), VertexIterator(static_cast<NodeId>(graph.id_limit()))};
}
inline boost::typed_identity_property_map<NodeId> get(boost::vertex_index_t /*tag*/, const Graph& /*graph*/) {
  return {};
}

}  // namespace graft

template <>
struct boost::graph_traits<graft::Graph> {
  struct traversal_category : bidirectional_graph_tag, vertex_list_graph_tag {};
  using directed_category = directed_tag;
  using edge_parallel_category = allow_parallel_edge_tag;
  using vertex_descriptor = graft::NodeId;
  using edge_descriptor = graft::Edge;
  using vertex_iterator = graft::VertexIterator;
  using out_edge_iterator = graft::EdgeIterator<true>;
  using in_edge_iterator = graft::EdgeIterator<false>;
  using adjacency_iterator = void;
  using edge_iterator = void;
  using vertices_size_type = size_t;
  using edges_size_type = size_t;
  using degree_size_type = size_t;
  static vertex_descriptor null_vertex() { return graft::no_node; }
};

template <>
struct boost::property_map<graft::Graph, boost::vertex_index_t> {
  using type = typed_identity_property_map<graft::NodeId>;
  using const_type = type;
};
