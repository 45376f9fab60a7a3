#pragma once

#include <algorithm>
#include <vector>

namespace graft {

template <typename T>
void sort_and_deduplicate(std::vector<T>& items) {
  std::sort(items.begin(), items.end());
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

}  // namespace graft
