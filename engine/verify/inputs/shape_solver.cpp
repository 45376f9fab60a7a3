#include "engine/verify/inputs/shape_solver.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "engine/analysis/size_search.h"
#include "engine/base/vectors.h"

// Shape functions take partly unknown shapes, and reject only what is known to be wrong. So ranks and then
// sizes are chosen one by one while the rest stay unknown, and a rejection is blamed on those choices without
// which it goes away. No op is known here by name.

namespace graft {
namespace {

/// In the units of `ShapeCheck::work`; about half a second.
constexpr int64_t most_solver_work = 3'000'000;
constexpr int64_t most_solved_elements = int64_t{1} << 26;
constexpr int most_solved_rank = 6;
/// A wish from this size on is taken to be deliberate.
constexpr int64_t long_axis = 16;
constexpr int scanned_sizes = 256;
constexpr int many_axes = 16;

struct OpenAxis {
  size_t tensor;
  size_t axis;
  auto operator<=>(const OpenAxis&) const = default;
};
using OpenAxes = std::vector<OpenAxis>;

/// Why no size was found for an axis.
struct DeadEnd {
  ShapeRejection rejection;
  /// The axis, and those whose sizes it conflicts with.
  OpenAxes axes{};
};

class ShapeSolver {
 public:
  ShapeSolver(const Model& model, std::span<const OpenShape> open, std::span<const NodeId> outputs)
      : open_(open), check_(model, mapped(open, &OpenShape::port), outputs), shapes_(open.size()) {}

  std::optional<std::vector<Dims>> solve() && {
    std::optional<ShapeRejection> mildest;
    while (has_time()) {
      const std::optional<DeadEnd> end = attempt();
      if (!end) return mapped(shapes_, &Shape::dims);
      if (!end->rejection.is_fatal && !mildest) mildest = end->rejection;
      if (rule_out_rank(end->axes)) continue;
      if (!mildest) break;
      check_.excuse(std::exchange(mildest, std::nullopt)->step);
      ruled_out_.clear();
    }
    return std::nullopt;
  }

 private:
  bool has_time() const { return check_.work() < most_solver_work; }
  bool has_open_rank(size_t tensor) const {
    return !open_[tensor].allowed.has_rank() && !open_[tensor].value.valid();
  }

  /// Once the time is up, everything is rejected, so that all searches end.
  std::optional<ShapeRejection> rejection() {
    return has_time() ? check_.first_rejection() : ShapeRejection{};
  }

  void set_shape(size_t tensor, Shape shape) {
    shapes_[tensor] = std::move(shape);
    check_.feed(tensor, {.shape = shapes_[tensor], .value = open_[tensor].value});
  }

  int64_t size_of(OpenAxis at) const { return shapes_[at.tensor].dims()[at.axis]; }
  void set_size(OpenAxis at, int64_t size) {
    Dims dims = shapes_[at.tensor].dims();
    dims[at.axis] = size;
    set_shape(at.tensor, std::move(dims));
  }
  void set_sizes(std::span<const OpenAxis> axes, int64_t size) {
    for (const OpenAxis at : axes) set_size(at, size);
  }

  int64_t wish(OpenAxis at) const {
    const Dims& wished = open_[at.tensor].wished;
    return at.axis < wished.size() && wished[at.axis] >= 0 ? wished[at.axis] : 2;
  }

  std::optional<DeadEnd> attempt() {
    for (size_t i = 0; i < open_.size(); ++i)
      set_shape(i, open_[i].value.valid() ? open_[i].value.dims() : open_[i].allowed);
    if (std::optional<ShapeRejection> declared = rejection()) return DeadEnd{std::move(*declared)};
    for (size_t i = 0; i < open_.size(); ++i) {
      if (std::optional<DeadEnd> end = has_open_rank(i) ? choose_rank(i) : std::nullopt) return end;
    }
    return choose_sizes();
  }

  std::vector<int> ranks_for(size_t tensor) const {
    const int wished = static_cast<int>(open_[tensor].wished.size());
    std::vector<int> ranks;
    for (int rank = wished; rank <= std::max(wished, most_solved_rank); ++rank) ranks.push_back(rank);
    for (int rank = wished - 1; rank >= 0; --rank) ranks.push_back(rank);
    std::ranges::stable_sort(ranks, {}, [&](int rank) { return std::abs(rank - wished); });
    std::erase_if(ranks, [&](int rank) { return ruled_out_.contains({tensor, rank}); });
    return ranks;
  }

  std::optional<DeadEnd> choose_rank(size_t tensor) {
    DeadEnd end;
    for (const int rank : ranks_for(tensor)) {
      set_shape(tensor, Shape::of_rank(rank));
      const std::optional<ShapeRejection> rejected = rejection();
      if (!rejected) return std::nullopt;
      if (rejected->step >= end.rejection.step) end.rejection = *rejected;
    }
    for (size_t earlier = tensor; earlier-- > 0;) end.axes.push_back({earlier, 0});
    return end;
  }

  /// Bans the present rank of the first of these tensors that has another.
  bool rule_out_rank(const OpenAxes& axes) {
    for (const OpenAxis at : axes) {
      if (!has_open_rank(at.tensor)) continue;
      if (ranks_for(at.tensor).size() > 1)
        return ruled_out_.emplace(at.tensor, shapes_[at.tensor].rank()).second;
    }
    // A scalar has no axis to be blamed.
    for (size_t i = 0; i < open_.size() && !axes.empty(); ++i) {
      if (has_open_rank(i) && shapes_[i].rank() == 0 && ranks_for(i).size() > 1)
        return ruled_out_.emplace(i, 0).second;
    }
    return false;
  }

  /// Those whose wishes count most come first.
  OpenAxes unknown_axes() const {
    OpenAxes axes;
    for (size_t i = 0; i < shapes_.size(); ++i) {
      for (size_t axis = 0; axis < shapes_[i].dims().size(); ++axis) {
        if (size_of({i, axis}) == unknown_dim) axes.push_back({i, axis});
      }
    }
    std::ranges::stable_sort(
        axes, {}, [&](OpenAxis at) { return std::pair(wish(at) >= long_axis ? -wish(at) : 0, at.axis); });
    return axes;
  }

  std::optional<DeadEnd> choose_sizes() {
    constexpr int most_revisions = 8;
    axes_ = unknown_axes();
    // A long axis must be settled before the wishes of those that have to follow it are granted.
    OpenAxes long_axes = axes_;
    std::erase_if(long_axes, [&](OpenAxis at) { return wish(at) < long_axis; });
    if (const std::optional<DeadEnd> end = choose(long_axes)) revise(end->axes);
    for (int revisions = 0;; ++revisions) {
      std::optional<DeadEnd> end = choose(unknown_axes());
      if (!end) return std::nullopt;
      if (revisions == most_revisions || !revise(end->axes)) return end;
    }
  }

  /// Gives each axis its wish, or `size`, but leaves unknown those that conflict. Halving keeps a model with
  /// thousands of inputs cheap, as does giving up after `patience` conflicts. Returns the patience left.
  int grant(std::span<const OpenAxis> axes, std::optional<int64_t> size, int patience = many_axes) {
    if (patience == 0) return 0;
    for (const OpenAxis at : axes) set_size(at, size.value_or(wish(at)));
    if (!rejection()) return patience;
    set_sizes(axes, unknown_dim);
    if (axes.size() < 2) return patience - 1;
    return grant(axes.subspan(axes.size() / 2), size, grant(axes.first(axes.size() / 2), size, patience));
  }

  std::optional<DeadEnd> choose(const OpenAxes& axes) {
    grant(axes, std::nullopt);
    for (const OpenAxis at : axes) {
      if (size_of(at) != unknown_dim) continue;
      const FoundSize found = choose_alone(at);
      if (!found.size) return dead_end(at, found);
      // The same axis of many inputs is most likely their batch.
      OpenAxes alike = axes;
      std::erase_if(alike, [&](OpenAxis other) {
        return other.axis != at.axis || wish(other) != wish(at) || size_of(other) != unknown_dim;
      });
      if (std::ssize(alike) > many_axes) grant(alike, size_of(at));
    }
    return std::nullopt;
  }

  /// Gives all of `axes` one size, near the wish of the first. If there is none, they are left unknown.
  FoundSize choose_together(const OpenAxes& axes, int scanned) {
    set_sizes(axes, unknown_dim);
    int64_t largest = most_solved_elements;
    for (const int64_t size : shapes_[axes[0].tensor].dims()) largest /= std::max<int64_t>(size, 1);
    if (std::ranges::count(axes, axes[0].tensor, &OpenAxis::tensor) > 1)
      largest = static_cast<int64_t>(std::sqrt(largest));
    FoundSize found = search_size(wish(axes[0]), largest, scanned, [&](int64_t size) {
      set_sizes(axes, size);
      return rejection();
    });
    set_sizes(axes, found.size.value_or(unknown_dim));
    return found;
  }

  FoundSize choose_alone(OpenAxis at) {
    FoundSize found = choose_together({at}, scanned_sizes);
    if (found.size > 4 * wish(at)) share_with_neighbour(at);
    return found;
  }

  /// Where only the product of height and width is fixed, a square is nearer the wish than a strip.
  void share_with_neighbour(OpenAxis at) {
    for (size_t axis = 1; at.axis > 0 && axis < shapes_[at.tensor].dims().size(); ++axis) {
      const OpenAxis other{at.tensor, axis};
      const int64_t own = size_of(at);
      const int64_t others = size_of(other);
      const bool is_next = axis + 1 == at.axis || axis == at.axis + 1;
      if (!is_next || others < 0 || others >= own || std::ranges::count(axes_, other) == 0) continue;
      const std::optional<int64_t> side = choose_together({at, other}, 0).size;
      if (side && others < *side && *side < own) return;
      set_size(at, own);
      set_size(other, others);
    }
  }

  DeadEnd dead_end(OpenAxis at, const FoundSize& found) {
    DeadEnd end{found.rejection, {at}};
    set_size(at, found.furthest);
    for (auto other = axes_.rbegin(); other != axes_.rend() && has_time(); ++other) {
      const int64_t size = size_of(*other);
      if (*other == at || size == unknown_dim) continue;
      set_size(*other, unknown_dim);
      const std::optional<ShapeRejection> rest = rejection();
      if (rest && rest->step == found.rejection.step) continue;
      set_size(*other, size);
      end.axes.push_back(*other);
    }
    set_size(at, unknown_dim);
    return end;
  }

  /// Chooses the axes of a conflict anew, while all others are unknown. The first has no size yet, and the
  /// wishes of the rest count more and more.
  bool revise(const OpenAxes& conflict) {
    constexpr size_t most_revised_axes = 5;
    const size_t count = std::min(conflict.size(), most_revised_axes);
    const std::vector<int64_t> sizes = mapped(conflict, [&](OpenAxis at) { return size_of(at); });
    const auto restore = [&] {
      for (size_t i = 0; i < conflict.size(); ++i) set_size(conflict[i], sizes[i]);
    };
    // Each of the other axes in `mask` moves with the first, or gives way to it.
    for (const bool moves : {true, false}) {
      for (unsigned mask = 2; mask < 1U << count && has_time(); mask += 2) {
        OpenAxes others;
        for (size_t i = 1; i < count; ++i) {
          if ((mask >> i & 1) != 0) others.push_back(conflict[i]);
        }
        restore();
        if (moves ? move_together(conflict[0], others) : give_way(conflict[0], others)) return true;
      }
    }
    return false;
  }

  bool move_together(OpenAxis at, OpenAxes others) {
    others.insert(others.begin(), at);
    return choose_together(others, 0).size.has_value();
  }

  /// `at` is chosen first, so that the others follow it; or they are 1, which divides everything.
  bool give_way(OpenAxis at, const OpenAxes& others) {
    const auto finds = [&](OpenAxis next) { return choose_together({next}, 0).size.has_value(); };
    set_sizes(others, unknown_dim);
    if (finds(at) && std::ranges::all_of(others, finds)) return true;
    set_sizes(others, 1);
    return finds(at);
  }

  std::span<const OpenShape> open_;
  ShapeCheck check_;
  std::vector<Shape> shapes_;
  /// Tensors and ranks that led to a dead end.
  std::set<std::pair<size_t, int>> ruled_out_;
  /// All that the solver chooses, for the present ranks.
  OpenAxes axes_;
};

}  // namespace

std::optional<std::vector<Dims>> solve_shapes(const Model& model, std::span<const OpenShape> open,
                                              std::span<const NodeId> outputs) {
  return ShapeSolver(model, open, outputs).solve();
}

}  // namespace graft
