#include <algorithm>

#include "engine/graph/resources.h"
#include "engine/interpreter/kernels/stateful/parts.h"
#include "engine/tensor/convert.h"

namespace graft::stateful {
namespace {

/// Of the resource or the reference kind. A write replaces the tensor, so earlier reads keep their values.
class Variable : public Resource {
 public:
  Variable(std::string name, const SavedTensor* saved) : name_(std::move(name)), saved_(saved) {}

  bool is_readable() const override { return value_.valid() || saved_ != nullptr; }
  Tensor read() override {
    if (!is_readable()) fail("variable '{}' has no value: no checkpoint or initializer gave it one", name_);
    if (!value_.valid()) value_ = saved_->read();
    return value_;
  }
  void write(Tensor value) { value_ = std::move(value); }
  void destroy() {
    value_ = {};
    saved_ = nullptr;
  }

  /// What a reference variable's node says, which holds until its first value.
  Shape declared_shape;

 private:
  std::string name_;
  const SavedTensor* saved_;
  Tensor value_;
};

std::shared_ptr<Variable> variable_of(const KernelCall& call) {
  return object_at<Variable>(call, 0, "a variable");
}

/// The oldest op could not tell a scalar from an unknown shape.
Shape declared_variable_shape(const Node& node) {
  const Shape& shape = node.attr("shape").shape();
  return node.is("Variable") && shape.rank() == 0 ? Shape() : shape;
}

Tensors declare_variable(const KernelCall& call) {
  SessionState& state = state_of(call);
  std::shared_ptr<Resource>& resource = state.declared_by(call.node);
  if (!resource || is_anonymous_variable(call.node)) {
    const auto variable = std::make_shared<Variable>(call.node.name, state.saved_variable(call.node));
    variable->declared_shape = declared_variable_shape(call.node);
    resource = variable;
  }
  return {Tensor::of_object(DType::resource, resource)};
}

/// The reference forms hand the variable on; the resource forms have no outputs.
Tensors after_write(const KernelCall& call) {
  return call.node.op->outputs.empty() ? Tensors() : Tensors{call.input(0)};
}

Tensor value_as_declared(const KernelCall& call) {
  Tensor value = variable_of(call)->read();
  const DType declared = call.attr("dtype").dtype();
  if (value.dtype() != declared)
    fail("the variable holds {}, not {}", describe_type(value), to_string(declared));
  return value;
}

Tensors read_variable(const KernelCall& call) { return {value_as_declared(call)}; }

Tensors assign_variable(const KernelCall& call) {
  const std::shared_ptr<Variable> variable = variable_of(call);
  const Tensor& value = call.input(1);
  if (call.attr("validate_shape").boolean() && (variable->is_readable() || call.node.is("Assign"))) {
    const Shape shape = variable->is_readable() ? variable->read().dims() : variable->declared_shape;
    if (!shape.is_compatible_with(value.dims())) {
      fail("cannot assign {} to a variable of shape {}", describe_type(value), to_string(shape));
    }
  }
  variable->write(value);
  return after_write(call);
}

Tensor combined(std::string_view op, const Tensor& a, const Tensor& b) {
  return evaluate(make_node("", op, {{"T", a.dtype()}}), Tensors{a, b}).front();
}

Compute update_with(std::string_view op) {
  return [op](const KernelCall& call) {
    const std::shared_ptr<Variable> variable = variable_of(call);
    const Tensor old = variable->read();
    if (old.dims() != call.input(1).dims())
      fail("cannot update {} with {}", describe_type(old), describe_type(call.input(1)));
    variable->write(combined(op, old, call.input(1)));
    return after_write(call);
  };
}

/// The parts of a variable that a scatter changes, in order.
struct ScatterTargets {
  std::vector<int64_t> starts{};
  Dims outer_dims;
  Dims part_dims;
};

ScatterTargets scatter_targets(const Tensor& old, const Tensor& indices, bool is_nd) {
  const bool has_depth_axis = is_nd && indices.rank() > 1;
  const int64_t depth = has_depth_axis ? indices.dim(-1) : 1;
  if (depth > old.rank()) fail("{} cannot index {}", describe_type(indices), describe_type(old));
  ScatterTargets targets{
      .outer_dims = {indices.dims().begin(), indices.dims().end() - (has_depth_axis ? 1 : 0)},
      .part_dims = {old.dims().begin() + depth, old.dims().end()}};
  const std::vector<int64_t> flat = to_integers(indices);
  const int64_t count = element_count(targets.outer_dims);
  for (int64_t i = 0; i < count; ++i) {
    int64_t start = 0;
    for (int64_t axis = 0; axis < depth; ++axis) {
      const int64_t index = flat[i * depth + axis];
      if (index < 0 || index >= old.dim(axis)) fail("index {} is not in [0, {})", index, old.dim(axis));
      start = start * old.dim(axis) + index;
    }
    targets.starts.push_back(start * element_count(targets.part_dims));
  }
  return targets;
}

/// `op` combines a part with its update; with none, the update replaces it.
Compute scatter_with(std::string_view op, bool is_nd) {
  return [op, is_nd](const KernelCall& call) {
    const std::shared_ptr<Variable> variable = variable_of(call);
    const Tensor old = variable->read();
    const Tensor& updates = call.input(2);
    const auto [starts, outer_dims, part_dims] = scatter_targets(old, call.input(1), is_nd);
    const bool is_broadcast = !is_nd && updates.rank() == 0;
    if (!is_broadcast && Shape(outer_dims).concatenate(part_dims) != Shape(updates.dims())) {
      fail("{} cannot update {} at {}", describe_type(updates), describe_type(old),
           describe_type(call.input(1)));
    }
    Tensor result = Tensor::uninitialized(old.dtype(), old.dims());
    copy_elements(old, 0, result, 0, old.size());
    const int64_t size = element_count(part_dims);
    for (int64_t i = 0; i < std::ssize(starts); ++i) {
      Tensor part = is_broadcast ? Constant::padded({size}, updates.reshaped({1})).tensor()
                                 : updates.part(i * size, {size});
      if (!op.empty()) part = combined(op, result.part(starts[i], {size}), part);
      copy_elements(part, 0, result, starts[i], size);
    }
    variable->write(result);
    return after_write(call);
  };
}

Tensors count_up_to(const KernelCall& call) {
  const std::shared_ptr<Variable> variable = variable_of(call);
  const Tensor old = variable->read();
  if (old.rank() != 0) fail("the variable must be a scalar, not {}", describe_type(old));
  if (to_integer(old) >= call.attr("limit").integer())
    fail("reached the limit of {}", call.attr("limit").integer());
  variable->write(cast(Tensor::scalar(to_integer(old) + 1), old.dtype()));
  return {old};
}

/// The op that does the same to a plain tensor.
Node plain_gather(const Node& node) {
  Attrs attrs = {{"Tparams", node.attr("dtype")}, {"Tindices", node.attr("Tindices")}};
  if (node.is("ResourceGatherNd")) return make_node("", "GatherNd", std::move(attrs));
  attrs.set("Taxis", DType::int64);
  attrs.set("batch_dims", node.attr("batch_dims"));
  return make_node("", "GatherV2", std::move(attrs));
}

Tensors gather_from_variable(const KernelCall& call) {
  Tensors inputs = {value_as_declared(call), call.input(1)};
  if (call.node.is("ResourceGather")) inputs.push_back(Tensor::scalar(call.attr("batch_dims").integer()));
  return evaluate(plain_gather(call.node), inputs);
}

std::vector<TensorFacts> gathered_shape(const ShapeCall& call) {
  const Node gather = plain_gather(call.node);
  const TensorFacts content{.dtype = call.attr("dtype").dtype(), .shape = call.input(0).content_shape};
  TensorFacts axis{.dtype = DType::int64, .shape = Shape::scalar()};
  std::vector<const TensorFacts*> inputs = {&content, &call.input(1)};
  if (gather.is("GatherV2")) {
    axis.value = Tensor::scalar(call.attr("batch_dims").integer());
    axis.elements = {{call.attr("batch_dims").integer()}};
    inputs.push_back(&axis);
  }
  const Kernel* kernel = find_kernel(*gather.op);
  return kernel != nullptr && kernel->infer_shapes ? kernel->infer_shapes({gather, inputs}) : shaped({});
}

Tensors variable_dims(const KernelCall& call) {
  const Tensor value = variable_of(call)->read();
  return {cast(Tensor::of({value.rank()}, value.dims()), call.attr("out_type").dtype())};
}

std::vector<TensorFacts> variable_dims_facts(const ShapeCall& call) {
  const Shape& content = call.input(0).content_shape;
  TensorFacts facts{.shape = {content.rank()}};
  if (!content.has_rank()) return {facts};
  facts.elements.emplace();
  for (const int64_t dim : content.dims())
    facts.elements->push_back(dim < 0 ? std::nullopt : std::optional(dim));
  return {facts};
}

Tensors is_variable_initialized(const KernelCall& call) {
  return {Tensor::scalar(variable_of(call)->is_readable())};
}

Tensors destroy_variable(const KernelCall& call) {
  const auto variable = std::dynamic_pointer_cast<Variable>(call.input(0).object());
  if (!variable) unsupported("only variables can be destroyed");
  variable->destroy();
  return {};
}

std::vector<TensorFacts> handle_facts(const ShapeCall& call) {
  return {{.shape = Shape::scalar(), .content_shape = call.attr("shape").shape()}};
}

std::vector<TensorFacts> reference_shape(const ShapeCall& call) {
  return shaped(declared_variable_shape(call.node));
}
std::vector<TensorFacts> content_of_handle(const ShapeCall& call) {
  return shaped(call.input(0).content_shape);
}

}  // namespace

std::vector<Kernel> variable_kernels() {
  std::vector<Kernel> kernels = {
      {"Assign", assign_variable, like_first_input},
      {"AssignAdd", update_with("AddV2"), like_first_input},
      {"AssignAddVariableOp", update_with("AddV2"), unknown_outputs},
      {"AssignSub", update_with("Sub"), like_first_input},
      {"AssignSubVariableOp", update_with("Sub"), unknown_outputs},
      {"AssignVariableOp", assign_variable, unknown_outputs},
      {"CountUpTo", count_up_to, scalar_output},
      {"DestroyResourceOp", destroy_variable, unknown_outputs},
      {"DisableCopyOnRead", no_results, unknown_outputs},
      {"IsVariableInitialized", is_variable_initialized, scalar_output},
      {"ReadVariableOp", read_variable, content_of_handle},
      {"ResourceCountUpTo", count_up_to, scalar_output},
      {"ResourceGather", gather_from_variable, gathered_shape},
      {"ResourceGatherNd", gather_from_variable, gathered_shape},
      {"VarHandleOp", declare_variable, handle_facts},
      {"VarIsInitializedOp", is_variable_initialized, scalar_output},
      {"Variable", declare_variable, reference_shape},
      {"VariableShape", variable_dims, variable_dims_facts},
      {"VariableV2", declare_variable, reference_shape},
  };
  const std::pair<std::string_view, std::string_view> scatters[] = {
      {"Update", ""}, {"Add", "AddV2"},   {"Sub", "Sub"},    {"Mul", "Mul"},
      {"Div", "Div"}, {"Min", "Minimum"}, {"Max", "Maximum"}};
  for (const auto& [ending, op] : scatters) {
    for (const std::string_view stem : {"Scatter", "ResourceScatter", "ScatterNd", "ResourceScatterNd"}) {
      const bool is_nd = stem.ends_with("Nd");
      if (is_nd && (op == "Mul" || op == "Div")) continue;
      kernels.push_back({fmt::format("{}{}", stem, ending), scatter_with(op, is_nd), like_first_input});
    }
  }
  for (Kernel& kernel : kernels) kernel.short_floats = untouched;
  return kernels;
}

}  // namespace graft::stateful
