#include "tests/freeze/checked_freeze.h"

namespace graft::testing {
namespace {

const std::string looked_up = R"(
  ids = Placeholder(dtype=int32)
  y = LookupTableFindV2(table, ids, -1.0))";

const std::string from_asset = R"(
  path = Placeholder(dtype=string)
  holder = VarHandleOp(dtype=string, shape=shape([]), shared_name='holder')
  set = AssignVariableOp(holder, path)
  table = HashTableV2(key_dtype=string, value_dtype=int64, shared_name='table')
  fill = InitializeTableFromTextFileV2(table, ReadVariableOp(holder, ^set, dtype=string), key_index=-2, value_index=-1)
  main = NoOp(^set, ^fill)
  words = Placeholder(dtype=string)
  other = Neg(x)
  y = LookupTableFindV2(table, words, Const(-1, dtype=int64)))";

Model with_asset() {
  Model model = model_of(from_asset);
  model.kind = Model::Kind::saved_model;
  model.boundary.initializers = {"main"};
  model.assets = {{"path:0", "words.txt", "/models/assets/words.txt"}};
  return model;
}

const Feeds two_ids{{"ids", Tensor::of<int32_t>({2}, {2, 9})}};

TEST_CASE("a table keeps its initializer, though nobody named it") {
  const Frozen frozen = checked_freeze(model_of(R"(
    table = HashTableV2(key_dtype=int32, value_dtype=float32, shared_name='table')
    fill = InitializeTableV2(table, [1, 2], [0.5, 1.5])
    init_all_tables = NoOp(^fill))" + looked_up),
                                       {.outputs = {"y"}});
  CHECK(frozen.model.boundary.initializers == Names{"init_all_tables"});
  CHECK(notes_of(frozen) == Has{"run 'init_all_tables' once"});
  CHECK(result_of(frozen, two_ids) == std::vector<double>{1.5, -1});
}

TEST_CASE("an initializer that would also reset saved variables is not taken") {
  Model model = model_of(R"(
    table = HashTableV2(key_dtype=int32, value_dtype=float32, shared_name='table')
    fill = InitializeTableV2(table, [1, 2], [0.5, 1.5])
    v = VariableV2(dtype=float32, shape=[1])
    reset = Assign(v, [0.0])
    everything = NoOp(^fill, ^reset))" +
                         looked_up + "; z = y * v");
  store(model, "v", floats({2}));
  const Frozen frozen = checked_freeze(model);
  CHECK(frozen.model.boundary.initializers == Names{"fill"});
  CHECK(result_of(frozen, two_ids) == std::vector<double>{3, -2});
}

TEST_CASE("a mutable table gets its saved contents back before the model's own initializer runs") {
  Model model = model_of(R"(
    table = MutableHashTableV2(key_dtype=int32, value_dtype=float32, shared_name='table')
    insert = LookupTableInsertV2(table, [9], [9.5])
    main = NoOp(^insert))" +
                         looked_up);
  model.boundary.initializers = {"main"};
  model.tables["table"] = {{"k", [] { return Tensor::of<int32_t>({1}, {2}); }},
                           {"v", [] { return floats({2.5}); }}};
  const Frozen frozen = checked_freeze(model);
  CHECK(frozen.model.tables.empty());
  CHECK(frozen.model.boundary.initializers == Names{"init"});
  CHECK(waits_for(frozen.model.graph, "insert", "table/restore"));
  CHECK(result_of(frozen, two_ids) == std::vector<double>{2.5, 9.5});
  CHECK(checked_freeze(model, {.freeze_variables = false, .for_saved_model = true}).model.saver.has_value());
}

TEST_CASE("a GraphDef holds the paths of its assets, and a SavedModel is fed them") {
  const Frozen plain = checked_freeze(with_asset(), {.outputs = {"y"}});
  const Graph& result = plain.model.graph;
  CHECK(constant_of(result.node(result.node_named("path")))->tensor().item<std::string>() ==
        "/models/assets/words.txt");
  CHECK(plain.model.boundary.inputs == Names{"words"});
  CHECK(notes_of(plain) == Has{"the result reads /models/assets/words.txt"});
  const Model saved = checked_freeze(with_asset(), {.outputs = {"y"}, .for_saved_model = true}).model;
  CHECK(saved.graph.node(saved.graph.node_named("path")).is("Placeholder"));
  CHECK(saved.assets.size() == 1);
}

TEST_CASE("a GraphDef has no initializer for what it does not use") {
  const Frozen frozen = checked_freeze(with_asset(), {.outputs = {"other"}});
  CHECK(graph(frozen.model) == graph("other = Neg(x)"));
  CHECK(frozen.model.assets.empty());
  CHECK(frozen.notes.empty());
}

TEST_CASE("several initializers become one for a SavedModel, in their order") {
  const Model model = model_of(R"(
    v = VariableV2(dtype=float32, shape=[1])
    first = Assign(v, [1.0])
    second = AssignAdd(v, [2.0])
    y = Neg(v))");
  Journal journal;
  FreezeOptions options{.outputs = {"y"}, .initializers = {"first", "second"}};
  CHECK(notes_of(freeze(model, options, journal)) == Has{"run 'first', then 'second' once"});
  options.for_saved_model = true;
  const Frozen frozen = freeze(model, options, journal);
  CHECK(frozen.model.boundary.initializers.size() == 1);
  CHECK(waits_for(frozen.model.graph, "second", "first"));
  CHECK(result_of(frozen, {}) == std::vector<double>{-3});
}

}  // namespace
}  // namespace graft::testing
