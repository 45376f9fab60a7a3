#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

namespace graft {

/// A depth-first walk over densely numbered items, without recursion. Each item is finished once, over
/// all calls of `walk`.
class Postorder {
 public:
  /// Calls `finish(item)` for the root and all it needs, needs first. `add_needs(item, list)` appends an
  /// item's needs. Needs that would close a cycle are passed over, and one of them is returned.
  template <typename AddNeeds, typename Finish>
  std::optional<uint32_t> walk(uint32_t root, const AddNeeds& add_needs, const Finish& finish) {
    std::optional<uint32_t> on_cycle;
    std::vector<uint32_t> pending = {root};
    std::vector<size_t> open;
    while (!pending.empty()) {
      const uint32_t item = pending.back();
      if (!open.empty() && open.back() == pending.size()) {
        open.pop_back();
        pending.pop_back();
        mark(item) = Mark::finished;
        finish(item);
      } else if (mark(item) != Mark::unseen) {
        if (mark(item) == Mark::open) on_cycle = item;
        pending.pop_back();
      } else {
        mark(item) = Mark::open;
        open.push_back(pending.size());
        add_needs(item, pending);
        std::reverse(pending.begin() + static_cast<ptrdiff_t>(open.back()), pending.end());
      }
    }
    return on_cycle;
  }

  bool is_finished(uint32_t item) const { return item < marks_.size() && marks_[item] == Mark::finished; }
  void forget(uint32_t item) { mark(item) = Mark::unseen; }

 private:
  enum class Mark : uint8_t { unseen, open, finished };

  Mark& mark(uint32_t item) {
    if (item >= marks_.size()) marks_.resize(item + 1);
    return marks_[item];
  }

  std::vector<Mark> marks_;
};

}  // namespace graft
