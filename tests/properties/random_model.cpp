#include "tests/properties/random_model.h"

#include <algorithm>

#include "tests/properties/region.h"

namespace graft::testing {

void Region::build_main_graph() {
  Model& model = draft_.model;
  const auto input = [&](const std::string& name, DType dtype, Shape shape) -> Guarded {
    model.boundary.inputs.push_back(name);
    return anchors_.emplace_back(Guarded{{graph_.add(make_placeholder(name, dtype, std::move(shape)))}});
  };
  const auto variable = [&](std::string_view op, const std::string& name) {
    return add(op, {}, {{"dtype", DType::float32}, {"shape", Shape{2, 2}}, {"shared_name", name}});
  };
  const auto initialize = [&](std::string_view op, const Guarded& target) {
    const Guarded start =
        add("Const", {}, {{"dtype", DType::float32}, {"value", Tensor::of<float>({2, 2}, {0.5, 1, -1, 0})}});
    model.boundary.initializers.push_back(graph_.name(add(op, {target, start}).port.node));
    return target;
  };
  values_ = {input("x", DType::float32, {2, 2}),
             input("z", DType::float32, draft_.chance(70) ? Shape{unknown_dim, 2} : Shape())};
  predicates_ = {input("p", DType::boolean, Shape::scalar()), input("q", DType::boolean, Shape::scalar())};
  weights_ = variable("VarHandleOp", "weights");
  model.variables[graph_.name(weights_.port)] = {
      "weights", [] { return Tensor::of<float>({2, 2}, {0.25, -0.5, 0.75, 1}); }};
  if (draft_.has_state) counter_ = initialize("AssignVariableOp", variable("VarHandleOp", "counter"));
  if (draft_.has_state) reference_ = initialize("Assign", variable("VariableV2", "reference"));
  grow(draft_.statements_left);

  Inputs outputs = {tied(pick(values_))};
  while (outputs.size() < 2 || draft_.chance(60)) outputs.push_back(values_[draft_.below(values_.size())]);
  while (draft_.chance(20)) model.boundary.kept.push_back(graph_.name(pick(anchors_).port.node));
  for (const Guarded& output : outputs) {
    const std::string name = graph_.name(output.port);
    if (std::ranges::count(model.boundary.outputs, name) == 0) model.boundary.outputs.push_back(name);
  }
}

Model random_model(uint64_t seed, int statements) {
  constexpr int recent_producer = 1882;
  Draft draft{.model = {}, .random = std::mt19937_64(seed), .statements_left = statements};
  draft.has_state = draft.chance(40);
  draft.has_assertions = !draft.has_state && draft.chance(30);
  draft.model.producer = recent_producer;
  Region(draft, draft.model.graph, 0).build_main_graph();
  return std::move(draft.model);
}

Feeds random_feeds(uint64_t seed, int trial) {
  std::mt19937_64 random(seed * 4 + trial);
  const auto matrix = [&] {
    std::vector<float> values(4);
    std::ranges::generate(values, [&] { return static_cast<float>(random() % 2001) / 1000 - 1; });
    return Tensor::of({2, 2}, values);
  };
  return {{"x", matrix()},
          {"z", matrix()},
          {"p", Tensor::scalar(trial % 2 == 1)},
          {"q", Tensor::scalar(trial / 2 % 2 == 1)}};
}

}  // namespace graft::testing
