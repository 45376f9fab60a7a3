#pragma once

#include <algorithm>
#include <functional>
#include <vector>

namespace graft {

/// What `change` gives for each item, in order. It may be a pointer to a member.
template <typename Items, typename Change>
auto mapped(Items&& items, const Change& change) {
  std::vector<std::remove_cvref_t<decltype(std::invoke(change, *std::begin(items)))>> results;
  results.reserve(std::size(items));
  for (auto&& item : items) results.push_back(std::invoke(change, item));
  return results;
}

template <typename Map>
std::vector<typename Map::key_type> keys_of(const Map& map) {
  return mapped(map, &Map::value_type::first);
}

template <typename T>
void sort_and_deduplicate(std::vector<T>& items) {
  std::sort(items.begin(), items.end());
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

}  // namespace graft
