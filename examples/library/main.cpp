// Builds a graph with a custom op, saves and loads it, looks at it, rewrites it, asks what
// happened and runs it.
#include <graft/graft.h>

#include <algorithm>
#include <fstream>
#include <iostream>

namespace {

using graft::DType;
using graft::Port;
using graft::Tensor;

const char* const rules_in_yaml = R"(
pack: example
version: 1.0.0
description: Leaves only ops that every TensorFlow has.
imports: [default]
rules:
  - id: lower-twice
    description: Twice a number is its sum with itself.
    match: y = Twice(x)
    where: in_scope(y, 'layer')
    replace: y = x + x
    tests:
      - given: x = Placeholder(dtype=float32, shape=[2]); `layer/y` = Twice(x)
        expect: '`layer/y` = AddV2(x, x)'
)";

void register_twice() {
  graft::teach_op({.name = "Twice", .inputs = {{"x", DType::float32}}, .outputs = {{"y", DType::float32}}});
  graft::register_kernel({"Twice", [](const graft::KernelCall& call) {
                            Tensor y = Tensor::uninitialized(DType::float32, call.input(0).dims());
                            std::ranges::transform(call.input(0).values<float>(),
                                                   y.mutable_values<float>().begin(),
                                                   [](float x) { return 2 * x; });
                            return graft::Tensors{y};
                          }});
}

void register_in_scope() {
  graft::register_rule_function(graft::describe_function(
      "in_scope(node, scope)", "Whether the node is under that name scope.", [](const graft::RuleCall& call) {
        return call.graph().name(call.node(0)).starts_with(call[1].text() + "/");
      }));
}

Port dense_layer(graft::GraphBuilder& builder, Port x) {
  const auto scope = builder.name_scope("layer");
  const Port weights = builder.constant(Tensor::of<float>({2, 2}, {1, -2, 3, -4}), "weights");
  return builder.add("Twice", {builder.add("MatMul", {x, weights})});
}

graft::Model build() {
  graft::Model model;
  graft::GraphBuilder builder(model);
  const Port x = builder.placeholder("x", DType::float32, {graft::unknown_dim, 2});
  const Port y = builder.add("Relu", {builder.add("Identity", {dense_layer(builder, x)})}, {}, "y");
  builder.add_signature("serving_default", {{"x", x}}, {{"y", y}});
  return model;
}

void look_at(const graft::Model& model, const std::string& name) {
  const graft::Graph& graph = model.graph;
  const Port tensor = graph.tensor_named(name);
  std::cout << name << " is "
            << describe_type(graph.dtype(tensor), graft::ShapeInference(model).shape(tensor))
            << ", with transpose_a=" << to_string(graph.node(tensor.node).attr("transpose_a")) << '\n';
  for (const Port input : graph.inputs(tensor.node)) std::cout << "  reads " << graph.name(input) << '\n';
  for (const graft::Use use : graph.uses(tensor.node))
    std::cout << "  is read by " << graph.name(use.node) << '\n';
}

/// As `graft test` does, but with this program's kernel and function.
bool passes_its_tests(const std::filesystem::path& pack) {
  const std::vector<graft::PackReport> reports = graft::test_packs({.rules = {.packs = {pack.string()}}});
  std::cout << test_report_text(reports) << '\n';
  return !has_failed_test(reports);
}

/// As `graft explain` and `graft why` do.
void tell_what_happened(const graft::Model& model, const graft::RuleSet& rules,
                        const std::filesystem::path& audit_file) {
  std::cout << '\n' << explanation_text(explain_rule(model, rules, "lower-twice", "layer/Twice"));
  const graft::StoredAudit audit = graft::read_audit(audit_file);
  std::cout << '\n' << history_text(audit, trace_node(audit, "Identity"));
}

bool demonstrate(const std::filesystem::path& directory) {
  register_twice();
  register_in_scope();
  create_directories(directory);
  const std::filesystem::path pack = directory / "example.yaml";
  std::ofstream(pack) << rules_in_yaml;
  if (!passes_its_tests(pack)) return false;

  const std::filesystem::path path = directory / "model";
  save_model(build(), path, graft::Format::saved_model);
  const graft::Model model = graft::load_model(path);
  std::cout << inspect_model(model) << '\n';
  look_at(model, "layer/MatMul:0");
  std::cout << '\n' << pattern_matches_text(find_pattern(model, "Twice(MatMul(x, const w))"));

  const graft::RuleSet rules = parse_rules(rules_in_yaml, graft::vocabulary());
  const graft::Outcome outcome = rewrite(model, rules);
  std::cout << '\n' << summary_text(outcome.audit) << '\n' << graph_notation(outcome.model.graph);
  if (outcome.status != graft::Outcome::Status::accepted) return false;
  write_audit(outcome.audit, directory / "audit.json");
  tell_what_happened(model, rules, directory / "audit.json");

  // The rewrite has checked itself. This needs only the two models, as `graft verify` does.
  const graft::Verdict verdict = compare_models(model, outcome.model);
  std::cout << '\n' << render(verdict);
  if (verdict.status != graft::Verdict::Status::equivalent) return false;

  const Tensor y = graft::Session(outcome.model).run({{"x", Tensor::of<float>({1, 2}, {1, 1})}}, {"y"})[0];
  std::cout << "\ny = " << format_values(y, y.size()) << '\n';
  return identical(y, Tensor::of<float>({1, 2}, {8, 0}));
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return demonstrate(argc > 1 ? argv[1] : "example_files") ? 0 : 1;
  } catch (const graft::Error& error) {
    for (const graft::Diagnostic& diagnostic : error.diagnostics()) std::cerr << render(diagnostic);
    return 2;
  }
}
