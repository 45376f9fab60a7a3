#include "engine/io/model/graph_def.h"

#include "engine/base/error.h"
#include "engine/base/hash.h"
#include "engine/io/load.h"
#include "engine/io/save.h"
#include "tests/support/testing.h"

namespace graft::testing {
namespace {

Model model_from_text(std::string_view text, const LoadOptions& options = {}) {
  const Scratch scratch;
  return load_model(scratch.write("graph", text), options);
}

Model reloaded(const Model& model, Format format = Format::binary_graph) {
  const Scratch scratch;
  save_model(model, scratch / "graph", format);
  return load_model(scratch / "graph", {.unused_functions = true});
}

constexpr std::string_view graph_with_functions = R"(
  node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
  node { name: "y" op: "f" input: "x" }
  library {
    function {
      signature { name: "f" input_arg { name: "a" type: DT_FLOAT } output_arg { name: "r" type: DT_FLOAT }
                  control_output: "first" }
      node_def { name: "rows" op: "Unpack" input: "a"
                 attr { key: "T" value { type: DT_FLOAT } } attr { key: "num" value { i: 2 } } }
      node_def { name: "sum" op: "AddN" input: "rows:output"
                 attr { key: "T" value { type: DT_FLOAT } } attr { key: "N" value { i: 2 } } }
      node_def { name: "top" op: "Unique" input: "sum:sum:0" attr { key: "T" value { type: DT_FLOAT } } }
      node_def { name: "odd" op: "Mystery" input: "top:idx:0" }
      node_def { name: "log" op: "NoOp" input: "^top" }
      ret { key: "r" value: "odd:late:3" }
      control_ret { key: "first" value: "log" }
      arg_attr { key: 0 value { attr { key: "_user_specified_name" value { s: "given" } } } }
    }
    function { signature { name: "unused" } }
    gradient { function_name: "f" gradient_func: "unused" }
  }
  versions { producer: 27 min_consumer: 12 })";

TEST_CASE("a function's references become ports, and survive writing") {
  const Model first = model_from_text(graph_with_functions);
  for (const Model& model : {first, reloaded(first), reloaded(first, Format::text_graph)}) {
    const Function& f = model.functions.at("f");
    const Graph& body = f.body;
    CHECK(body.name(body.input(body.node_named("sum"), 1)) == "rows:1");
    CHECK(body.name(body.input(body.node_named("odd"), 0)) == "top:1");
    CHECK(body.node(body.node_named("odd")).extras->port_names == std::vector<std::string>{"late:3"});
    CHECK(body.has_control(body.node_named("log"), f.control_sink));
    CHECK(body.node(f.arguments[0]).attr("_user_specified_name").text() == "given");
    CHECK(model.producer == 27);
  }
}

TEST_CASE("a function that nothing calls is read only on request, and its gradient goes with it") {
  const Model lean = model_from_text(graph_with_functions);
  const Model full = model_from_text(graph_with_functions, {.unused_functions = true});
  CHECK(!lean.functions.contains("unused"));
  CHECK(encode_graph_def(lean).flattened().find("unused") == std::string::npos);
  CHECK(reloaded(full).carried_fields == Has{"unused"});
}

TEST_CASE("control inputs of a function's result are stored on an Identity") {
  Model model = model_from_text(graph_with_functions);
  Function& f = model.functions.at("f");
  f.body.add_control(f.body.node_named("log"), f.results[0]);
  const Function stored = reloaded(model).functions.at("f");
  const NodeId identity = stored.body.input(stored.results[0], 0).node;
  CHECK(stored.body.node(identity).is("Identity"));
  CHECK(stored.body.has_control(stored.body.node_named("log"), identity));
}

TEST_CASE("--op-defs gives an unknown op's outputs their ports") {
  const Scratch scratch;
  const std::string op_defs = scratch.write("ops.pbtxt", R"(op { name: "TwoWay"
      output_arg { name: "left" type: DT_FLOAT } output_arg { name: "right" type: DT_INT32 } })");
  const Model model = model_from_text(R"(node { name: "t" op: "TwoWay" })", {.op_defs = {op_defs}});
  CHECK(model.graph.dtype({0, 1}) == DType::int32);
  CHECK(error_of([&] { load_op_defs(scratch.write("bad", "op { nam: 1 }")); }) == Has{"bad: line 1"});
}

TEST_CASE("unknown fields of a node and of the graph pass through") {
  WireWriter node;
  node.add(1, "n");
  node.add(2, "NoOp");
  node.add(99, "of the node");
  WireWriter graph;
  graph.add(1, node);
  graph.add(98, "of the graph");
  CHECK(encode_graph_def(model_from_text(graph.flattened())).flattened() == graph.flattened());
}

TEST_CASE("nodes are written after their inputs") {
  const Model model =
      reloaded(model_from_text(R"(node { name: "b" op: "NoOp" input: "^a" } node { name: "a" op: "NoOp" })"));
  CHECK(model.graph.name(NodeId{0}) == "a");
}

TEST_CASE("a large constant keeps its bits, and a padded one stays small") {
  Tensor large = Tensor::zeros(DType::float64, {30, 100});
  large.mutable_values<double>()[2999] = -1.5;
  Model model;
  model.graph.add(make_const("large", large));
  model.graph.add(make_const("huge", Constant::padded({1 << 30, 1 << 20}, Tensor::of<float>({1}, {7}))));
  CHECK(encode_graph_def(model).size() < 25'000);
  for (const Format format : {Format::binary_graph, Format::text_graph}) {
    const Graph graph = reloaded(model, format).graph;
    CHECK(identical(constant_of(graph.node(0))->tensor(), large));
    CHECK(constant_of(graph.node(1))->stored().size() == 1);
  }
}

TEST_CASE("an opaque constant whose bytes are damaged is refused, not written in part") {
  Model model;
  model.graph.add(make_const("c", Constant::opaque(DType::variant, {}, "\xff")));
  CHECK(error_of([&] { reloaded(model); }) == Has{"a variant constant are not a serialized TensorProto"});
}

TEST_CASE("a graph over 2 GiB is refused, and nothing is written") {
  const Tensor shared = Tensor::uninitialized(DType::uint8, {16 << 20});
  Model model;
  for (int i = 0; i < 129; ++i) model.graph.add(make_const(fmt::format("c{}", i), shared));
  const Scratch scratch;
  for (const Format format : {Format::binary_graph, Format::text_graph, Format::saved_model}) {
    const std::string error = error_of([&] { save_model(model, scratch / "out", format); });
    CHECK(error == Has{"limit of 2 GiB"});
    CHECK(error == Has{"--no-freeze"});
  }
  CHECK(std::filesystem::is_empty(scratch.path()));
}

TEST_CASE("long text is parsed in batches, and errors keep their line") {
  std::string text;
  for (int i = 0; i < 3000; ++i)
    text += fmt::format("node {{ name: 'n{}' op: 'NoOp' device: '}}#' }} # {{\n", i);
  CHECK(model_from_text(text).graph.size() == 3000);
  CHECK(error_of([&] { model_from_text(text + "node { nam: 'x' }"); }) == Has{"line 3001, column"});
}

TEST_CASE("digests are those of the files") {
  const Scratch scratch;
  const Model model = model_from_text(graph_with_functions);
  save_model(model, scratch / "out.pb", Format::binary_graph);
  CHECK(saved_digest(model, Format::binary_graph) == sha256(scratch.read("out.pb")));
  CHECK(source_digest(load_model(scratch / "out.pb")) == sha256(scratch.read("out.pb")));
}

}  // namespace
}  // namespace graft::testing
