// Uses what docs/library.md offered in release 0.1. It must build and exit 0 against every later release.
#include <graft/graft.h>

#include <algorithm>
#include <iostream>

using namespace graft;

static int failures = 0;
#define EXPECT(condition) \
  if (!(condition)) std::cerr << "failed: " #condition "\n", ++failures

static Model build() {
  Model model;
  GraphBuilder builder(model);
  Port x = builder.placeholder("x", DType::float32, {unknown_dim, 3});
  Port check = builder.add("CheckNumerics", {x}, {{"message", "x is not finite"}});
  auto scope = builder.name_scope("head");
  auto device = builder.device("/device:CPU:0");
  auto order = builder.control_dependencies({check});
  Port joined = builder.add("ConcatV2", {{x, x}, builder.constant(Tensor::scalar(1), "axis")}, {}, "joined");
  Port y = builder.add("Twice", {builder.add("Identity", {joined})}, {}, "y");
  builder.add_to_collection("heads", y);
  builder.add_signature("serving_default", {{"x", x}}, {{"y", y}});
  return model;
}

static void extend() {
  teach_op({.name = "Twice", .inputs = {{"x", DType::float32}}, .outputs = {{"y", DType::float32}}});
  register_kernel({"Twice", [](const KernelCall& call) {
                     Tensor y = Tensor::uninitialized(DType::float32, call.input(0).dims());
                     std::ranges::transform(call.input(0).values<float>(), y.mutable_values<float>().begin(),
                                            [](float x) { return 2 * x; });
                     return Tensors{y};
                   }});
  register_rule_function(describe_function(
      "is_named(node, name)", "Whether that is its name.",
      [](const RuleCall& call) { return call.graph().name(call.node(0)) == call[1].text(); }));
}

static void look(const Model& model) {
  const Graph& graph = model.graph;
  const NodeId id = graph.node_named("head/joined");
  const Port port = graph.tensor_named("head/joined:0");
  EXPECT(graph.node(id).op->name == "ConcatV2" && graph.node(id).device == "/device:CPU:0");
  EXPECT(graph.inputs(id).size() == 3 && graph.control_inputs(id).size() == 1);
  EXPECT(graph.uses(id).size() == 1 && graph.control_consumers(id).empty());
  EXPECT(constant_of(graph.node(graph.node_named("head/axis")))->tensor().size() == 1);
  EXPECT(graph.node(graph.node_named("x")).attr("dtype").dtype() == graph.dtype(port));
  EXPECT(topological_order(graph).size() == graph.size() && model.signatures.size() == 1);
  const Shape shape = ShapeInference(model).shape(port);
  EXPECT(shape.is_compatible_with(Shape{2, 6}) && shape.merge(Shape{2, 6}) &&
         shape.concatenate(shape).dims().size() == 4);
  EXPECT(!graph_notation(graph).empty());
  diff_models(model, model);
}

int main() {
  extend();
  save_model(build(), "built", Format::saved_model);
  const Model model = load_model("built");
  look(model);

  const RuleSet rules = parse_rules(R"yaml(
imports: [default]
rules:
  - {id: lower, match: y = Twice(x), where: "is_named(y, 'y')", replace: y = x + x}
)yaml",
                                    vocabulary());
  const Outcome outcome = rewrite(model, rules);
  EXPECT(outcome.status == Outcome::Status::accepted && !summary_text(outcome.audit).empty());
  write_audit(outcome.audit, "built.json");
  write_report(outcome.audit, "built.html");
  const Tensors results = Session(outcome.model).run({{"x", Tensor::of<float>({1, 3}, {1, 2, 3})}}, {"y"});
  EXPECT(identical(results[0], Tensor::of<float>({1, 6}, {2, 4, 6, 2, 4, 6})));

  RewriteOptions options;
  options.freezing.outputs = {"pred_like"};
  EXPECT(
      rewrite(load_model("model"), load_rules({.packs = {"default", "fusions.yaml"}}, vocabulary()), options)
          .status == Outcome::Status::accepted);
  EXPECT(rewrite_files({.model = "model", .out = "from_job.pb"}).status == Outcome::Status::accepted);
  write_npz("copy.npz", read_npz("feeds.npz"));
  try {
    load_model("missing");
    EXPECT(false);
  } catch (const Error& error) {
    EXPECT(!render(error.diagnostics()[0]).empty());
  }
  return failures == 0 ? 0 : 1;
}
