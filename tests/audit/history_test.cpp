#include "engine/audit/history.h"

#include "tests/support/testing.h"

namespace graft::testing {
namespace {

using Fate = NodeHistory::Fate;

/// a gives way to b, b to a port of split, and split is renamed.
StoredAudit chain_audit() {
  return {.firings = {{.index = 0,
                       .rule = "p/one",
                       .removed = {"a"},
                       .added = {"b"},
                       .changed = {"y"},
                       .successors = {{"a", "b"}}},
                      {.index = 1, .rule = "p/inner", .function = "f", .removed = {"b", "local"}},
                      {.index = 2, .rule = "p/two", .removed = {"b"}, .successors = {{"b", "split:1"}}},
                      {.index = 3, .rule = "p/inner", .function = "g", .changed = {"local"}},
                      {.index = 4,
                       .rule = "graft/rename",
                       .removed = {"split", "dead"},
                       .added = {"parts"},
                       .successors = {{"split", "parts"}}}},
          .untouched = {{"x"}},
          .culprit = 2};
}

std::string error_reading(std::string_view content) {
  const Scratch scratch;
  return error_of([&] { read_audit(scratch.write("audit.json", content)); });
}

}  // namespace

TEST_CASE("a removed node is followed to what stands in its place now, port and all") {
  const StoredAudit audit = chain_audit();
  const std::vector<NodeHistory> histories = trace_node(audit, "a");
  REQUIRE(histories.size() == 1);
  CHECK(histories[0].fate == Fate::removed);
  CHECK(histories[0].now == "parts:1");
  CHECK(histories[0].events.size() == 3);
  const std::string text = history_text(audit, histories);
  CHECK(text == Has{"a was removed, and parts:1 stands in its place."});
  CHECK(text == Has{"Firing 2: p/two, THE FIRST FIRING AT FAULT\n  removed b -> split:1"});
}

TEST_CASE("an output with a successor of its own is followed to that one") {
  const StoredAudit audit{
      .firings = {{.removed = {"i"}, .successors = {{"i", "call/n:1"}}},
                  {.removed = {"call/n"}, .successors = {{"call/n", "a"}, {"call/n:1", "b"}}},
                  {.removed = {"b"}, .successors = {{"b", "c"}}}}};
  for (const char* name : {"i", "call/n:1", "n:1", "`call/n`:1"}) {
    CAPTURE(name);
    CHECK(trace_node(audit, name)[0].now == "c");
  }
  CHECK(trace_node(audit, "n")[0].now == "a");
}

TEST_CASE("a node that a rule used up leads to what the rule added") {
  const StoredAudit audit{.firings = {{.round = 1, .removed = {"bias"}, .added = {"y/bias"}}}};
  CHECK(history_text(audit, trace_node(audit, "bias")) == Has{"removed bias, on adding y/bias"});
}

TEST_CASE("each fate is told apart") {
  const StoredAudit audit = chain_audit();
  CHECK(trace_node(audit, "x:0")[0].fate == Fate::untouched);
  CHECK(trace_node(audit, "y")[0].fate == Fate::changed);
  CHECK(trace_node(audit, "parts")[0].fate == Fate::added);
  CHECK(trace_node(audit, "parts")[0].events[0].replaces == std::vector<std::string>{"split"});
  CHECK(history_text(audit, trace_node(audit, "dead")) == Has{"nothing stands in its place"});
}

TEST_CASE("a name that the main graph lacks is traced in each function that has it") {
  const StoredAudit audit = chain_audit();
  CHECK(trace_node(audit, "local").size() == 2);
  CHECK(trace_node(audit, "b")[0].now == "parts:1");
  CHECK(trace_node(audit, "b", "f")[0].now.empty());
  CHECK(error_of([&] { trace_node(audit, "b", "h"); }) == Has{"nothing fired in a function named 'h'"});
}

TEST_CASE("a mistyped node gets the nearest names") {
  const StoredAudit chain = chain_audit();
  CHECK(error_of([&] { trace_node(chain, "splitt"); }) == Has{"did you mean 'split'"});
}

TEST_CASE("the end of a name will do when only one name ends so") {
  const StoredAudit audit{.firings = {{.removed = {"call/a/MatMul", "call/b/MatMul"}}}, .untouched = {{"x"}}};
  CHECK(trace_node(audit, "a/MatMul")[0].node == "call/a/MatMul");
  CHECK(trace_node(audit, ".../b/MatMul")[0].node == "call/b/MatMul");
  CHECK(error_of([&] { trace_node(audit, "MatMul"); }) == Has{"call/a/MatMul, call/b/MatMul"});
}

TEST_CASE("a node of an inlined function is traced in its copy, not reported as lost") {
  const StoredAudit audit{.firings = {{.rule = "graft/inline", .added = {"call/dense"}},
                                      {.rule = "graft/prune", .function = "f", .removed = {"dense"}}}};
  const std::vector<NodeHistory> histories = trace_node(audit, "dense");
  REQUIRE(histories.size() == 1);
  CHECK(histories[0].now == "call/dense");
}

TEST_CASE("a name is found as graft prints it") {
  const StoredAudit audit{
      .firings = {{.removed = {"Func/PartitionedCall/input/_1"},
                   .changed = {"PartitionedCall/y", "PartitionedCall/PartitionedCall/y", "dense/y"},
                   .successors = {{"Func/PartitionedCall/input/_1", "split"}}}}};
  for (const char* name : {"Func/.../input/_1", "Func/…/input/_1:0", " `Func/.../input/_1`:0 ", "^input/_1",
                           "…put/_1", "Fun...t/_1"}) {
    CAPTURE(name);
    CHECK(trace_node(audit, name)[0].now == "split");
  }
  CHECK(trace_node(audit, "Func/…/input/_1:2")[0].now == "split:2");
  CHECK(trace_node(audit, "…/y").size() == 2);
}

TEST_CASE("a function's name tells whether the function is in the result") {
  StoredAudit audit = chain_audit();
  CHECK(history_text(audit, trace_node(audit, "f")) == Has{"too old to say"});
  audit.untouched_in_functions = {{{"g", {}}, {"idle", {"kept"}}}};
  CHECK(history_text(audit, trace_node(audit, "f")) ==
        "The function f was removed, since its calls were inlined or pruned.\n\nFiring 1: p/inner\n  removed "
        "b, local\n");
  CHECK(trace_node(audit, "g")[0].is_function);
  CHECK(trace_node(audit, "g")[0].fate == Fate::changed);
  CHECK(trace_node(audit, "idle")[0].fate == Fate::untouched);
  CHECK(history_text(audit, trace_node(audit, "kept")) ==
        "kept (in idle) is still in the result, as it was loaded.\n");
  CHECK(error_of([&] { trace_node(audit, "lost", "idle"); }) == Has{"no such node"});
}

TEST_CASE("nothing of a removed function is in the result, not even an argument") {
  StoredAudit audit{
      .firings = {{.function = "f", .removed = {"n"}, .changed = {"arg"}, .successors = {{"n", "arg"}}}}};
  audit.untouched_in_functions.emplace();
  CHECK(trace_node(audit, "n")[0].now.empty());
  CHECK(trace_node(audit, "arg")[0].fate == Fate::removed);
}

TEST_CASE("a successor is followed within one firing, and not to an earlier node of its name") {
  const StoredAudit audit{.firings = {{.removed = {"d"}},
                                      {.removed = {"a"}, .added = {"d"}, .successors = {{"a", "b"}}},
                                      {.removed = {"b", "c"}, .successors = {{"b", "c"}, {"c", "d"}}}}};
  CHECK(trace_node(audit, "a")[0].now == "d");
}

TEST_CASE("successors that form a circle end") {
  const StoredAudit audit{.firings = {{.removed = {"a"}, .added = {"b"}, .successors = {{"a", "b"}}},
                                      {.removed = {"b", "c"}, .successors = {{"b", "c"}, {"c", "b"}}}}};
  CHECK(trace_node(audit, "a")[0].events.size() == 2);
}

TEST_CASE("control characters in an audit never reach the terminal") {
  const StoredAudit audit{
      .firings = {{.rule = "\x1b[2J", .removed = {"a\x1b"}, .bindings = {{"n", "\x1b"}}}}};
  CHECK(history_text(audit, trace_node(audit, "a\x1b")).find('\x1b') == std::string::npos);
}

TEST_CASE("a file that is no readable audit is refused with the cause") {
  CHECK(error_reading("") == Has{"audit.json: the file is empty"});
  CHECK(error_reading("node { name: 'x' }") == Has{"not an audit"});
  CHECK(error_reading("{}") == Has{"no format_version"});
  CHECK(error_reading(R"({"format_version": 1})") == Has{"it has no firings"});
  CHECK(error_reading(R"({"format_version": 1, "firings": [)") == Has{"damaged: parse error at line 1"});
  CHECK(error_reading(R"({"format_version": 1, "firings": [{"index": 0}]})") == Has{"key 'rule' not found"});
  CHECK(error_reading(R"({"format_version": 2, "firings": 7})") ==
        Has{"format_version 2, and this graft reads only up to 1"});
  CHECK(error_reading(R"({"format_version": 1, "firings": )" + std::string(100'000, '[') +
                      std::string(100'000, ']') + "}") == Has{"damaged"});
}

}  // namespace graft::testing
