#pragma once

#include <random>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "engine/graph/model.h"

namespace graft::testing {

/// The predicates, each with its value, under which a tensor is live.
using Guard = std::set<std::pair<Port, bool>>;

/// A tensor, or just a node, with what is known of when it is live.
struct Guarded {
  Port port;
  Guard guard{};
  /// Whether it is live whenever the guard holds, and not merely dead when it does not.
  bool is_exact = true;
};

/// What all the regions of one model share.
struct Draft {
  Model model;
  std::mt19937_64 random;
  int statements_left = 0;
  int names = 0;
  /// Some models do without state, so that they can be frozen whole.
  bool has_state = false;
  /// Only without state, since a run that fails leaves that undefined.
  bool has_assertions = false;

  size_t below(size_t bound) { return random() % bound; }
  bool chance(int percent) { return std::cmp_less(below(100), percent); }
};

/// One frame of one graph, which grows by random statements. Every value in it is a 2 by 2 float matrix.
class Region {
 public:
  Region(Draft& draft, Graph& graph, int depth) : draft_(draft), graph_(graph), depth_(depth) {}

  void build_main_graph();

 private:
  using Inputs = std::vector<Guarded>;

  void grow(size_t most_statements);
  Guarded add(std::string_view op, const Inputs& inputs, Attrs attrs = {}, const Inputs& controls = {});
  /// As `add`, perhaps with control inputs, and perhaps twice.
  Guarded compute(std::string_view op, const Inputs& inputs, Attrs attrs = {});
  Guarded constant(const Tensor& tensor);
  Guarded float_constant(const Dims& dims);
  /// Live whenever the present branch is.
  Guarded pick(const Inputs& pool);
  Guarded value();
  Guarded predicate();
  /// The value, live only in the present branch, and after the branch's side effects.
  Guarded tied(const Guarded& result);

  void arithmetic();
  void layer();
  void rearrangement();
  void forwarding();
  void stray();
  void read_weights();
  void assertion();
  Guarded reference_alias();
  void touch_state();
  void conditional();
  void loop();
  void call();
  void functional_conditional();
  void functional_loop();

  /// A region for a function that takes `leading` values of these types, then a predicate and the handles.
  Region function_region(Function& function, const std::vector<DType>& leading);
  Function& new_function();
  std::string random_function();
  void finish_function(Function& function, const Inputs& results);
  Inputs with_shared_arguments(Inputs leading);
  /// Orders the caller among the side effects if `is_stateful`, and keeps its two float results.
  void add_caller(std::string_view op, const Inputs& inputs, Attrs attrs, bool is_stateful);
  bool has_state() const { return counter_.has_value() || reference_.has_value(); }

  Draft& draft_;
  Graph& graph_;
  int depth_;
  bool in_loop_ = false;
  Inputs values_;
  Inputs predicates_;
  /// What control edges may come from.
  Inputs anchors_;
  /// Live exactly in the present branch. There is none at the top of a graph.
  std::optional<Guarded> pivot_;
  /// What the next write must wait for. The first is the last write, which reads wait for.
  Inputs effects_;
  /// A resource variable that is only read, one that is written too, and a written reference variable.
  Guarded weights_;
  std::optional<Guarded> counter_;
  std::optional<Guarded> reference_;
  Inputs aliases_;
};

}  // namespace graft::testing
