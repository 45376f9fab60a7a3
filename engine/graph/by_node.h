#pragma once

#include <algorithm>
#include <functional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "engine/graph/graph.h"

namespace graft {

/// At most one item for each node, in the order they came. Most such lists are short, and are scanned; a long
/// one gets a hash table.
template <typename Item, auto node_of = std::identity{}>
class ByNode {
 public:
  const Item* find(NodeId id) const {
    if (places_.empty()) {
      const auto found = std::ranges::find(items_, id, node_of);
      return found != items_.end() ? &*found : nullptr;
    }
    const auto place = places_.find(id);
    return place != places_.end() ? &items_[place->second] : nullptr;
  }
  Item* find(NodeId id) { return const_cast<Item*>(std::as_const(*this).find(id)); }
  bool contains(NodeId id) const { return find(id) != nullptr; }

  /// False, and nothing changes, if the node has an item already.
  bool add(Item item) {
    if (contains(std::invoke(node_of, item))) return false;
    items_.push_back(std::move(item));
    for (size_t place = places_.size(); items_.size() > most_scanned && place < items_.size(); ++place)
      places_.emplace(std::invoke(node_of, items_[place]), place);
    return true;
  }

  bool empty() const { return items_.empty(); }
  size_t size() const { return items_.size(); }
  Item& operator[](size_t place) { return items_[place]; }
  const Item& operator[](size_t place) const { return items_[place]; }
  auto begin() { return items_.begin(); }
  auto end() { return items_.end(); }
  auto begin() const { return items_.begin(); }
  auto end() const { return items_.end(); }
  auto rbegin() const { return items_.rbegin(); }
  auto rend() const { return items_.rend(); }

 private:
  static constexpr size_t most_scanned = 32;

  std::vector<Item> items_;
  std::unordered_map<NodeId, size_t> places_;
};

using NodeSet = ByNode<NodeId>;

}  // namespace graft
