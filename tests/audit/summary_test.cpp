#include <algorithm>

#include "engine/audit/audit.h"
#include "engine/base/text.h"
#include "tests/support/testing.h"

namespace graft::testing {
namespace {

Audit audit_of_many_rules(int count, const std::string& name) {
  Audit audit;
  for (int i = 0; i < count; ++i) {
    const auto rule = std::make_shared<Rewriter>(Rewriter{"pack/rule-" + std::to_string(i), "pack.yaml:1"});
    audit.journal.record({.rewriter = rule, .round = 1, .removed = {name}});
    audit.boundary.outputs.push_back(name);
  }
  audit.notes.push_back(name);
  return audit;
}

}  // namespace

TEST_CASE("the summary fits one screen whatever the model") {
  const std::string text = summary_text(audit_of_many_rules(500, "some/long/name/of/a/node\x1b[2J"));
  CHECK(std::ranges::count(text, '\n') <= 30);
  for (const std::string& line : split(text, '\n')) CHECK(character_count(line) <= 100);
  CHECK(text == Has{"other rules"});
  CHECK(text.find('\x1b') == std::string::npos);
}

TEST_CASE("among busier rules, the summary still shows one of each of one's own packs") {
  Audit audit;
  const auto fire = [&](const std::string& pack, int rule, int times) {
    const auto rewriter =
        std::make_shared<Rewriter>(Rewriter{pack + "/" + std::to_string(rule), pack + ".yaml:1"});
    for (int i = 0; i < times; ++i) audit.journal.record({.rewriter = rewriter, .round = 1});
  };
  for (int rule = 0; rule < 40; ++rule) {
    fire("cleanup", rule, 3);
    fire("routine", rule, 2);
  }
  fire("mine", 0, 1);
  CHECK(summary_text(audit) == Has{"\nmine/0 "});
  CHECK(summary_text(audit) == Has{"other rules (see --json)"});
}

TEST_CASE("the summary shows every note in full") {
  Audit audit;
  for (int i = 0; i < 9; ++i) audit.notes.push_back(std::string(400, 'x') + std::to_string(i));
  const std::string text = summary_text(audit);
  for (const std::string& note : audit.notes) CHECK(text == Has{"Note: " + note + "\n"});
}

TEST_CASE("the summary names one's own rules that never fired, and not the built-in ones") {
  Audit audit;
  audit.journal.tally(std::make_shared<Rewriter>(Rewriter{"cleanup/idle", "cleanup.yaml:7"}));
  audit.journal.tally(std::make_shared<Rewriter>(Rewriter{"mine/idle", "mine.yaml:7"}))
      .refusals["it is shared"] = 2;
  CHECK(summary_text(audit) ==
        Has{"\n\nNever fired: mine/idle, refused 2 times: it is shared\nVerdict: off; "});
}

TEST_CASE("after an approximate rule the summary gives each output's error, the worst first") {
  const auto summary_after = [](Numerics numerics) {
    Audit audit;
    const auto rule = std::make_shared<Rewriter>(Rewriter{"pack/rule", "pack.yaml:1"});
    rule->numerics = numerics;
    audit.journal.record({.rewriter = rule, .round = 1});
    audit.verdict.status = Verdict::Status::equivalent;
    audit.verdict.outputs = {{"boxes", "", true, "", 3, 0.01, 0.002},
                             {"classes", "", true},
                             {"scores", "", true, "", 0.05, 0.0625, 0.03}};
    return summary_text(audit);
  };
  CHECK(summary_after(Numerics::approximate)
            .ends_with("\nError in scores: at most 0.05, or 6.25% of its largest value; 3% on average\n"
                       "Error in boxes: at most 3, or 1% of its largest value; 0.2% on average\n"));
  CHECK(summary_after(Numerics::rounding).find("Error in") == std::string::npos);
}

TEST_CASE("a culprit is shown whole, without the scopes of calls") {
  Audit audit = audit_of_many_rules(500, "n");
  audit.verdict.status = Verdict::Status::different;
  const Node relu = make_node("StatefulPartitionedCall/PartitionedCall_1/y", "Relu",
                              {{"_output_shapes", AttrValue::List{Shape{unknown_dim, 2}}}});
  const Node text = make_const("text", Tensor::scalar<std::string>("PartitionedCall/kept"));
  const Excerpt before{{{1, std::make_shared<Node>(relu), {{0}}}, {2, std::make_shared<Node>(text)}}, {}};
  const Evidence evidence{{{{0}, "x", DType::float32, {}}}, before, {}, {}};
  audit.journal.record(
      {.rewriter = audit.journal.firings()[0].rewriter, .evidence = std::make_shared<Evidence>(evidence)});
  audit.verdict.culprit = {.index = 500, .reproducer = std::string(40, '\n') + "the last line"};
  CHECK(summary_text(audit) == Has{"`.../y` = Relu(x)\n"});
  CHECK(summary_text(audit) == Has{"'PartitionedCall/kept'"});
  CHECK(summary_text(audit) == Has{"the last line"});
}

TEST_CASE("no name can end the element that holds the report's data") {
  const Scratch scratch;
  write_report(audit_of_many_rules(1, "</script><!--<b id=mark>\xff"), scratch / "report.html");
  const std::string page = scratch.read("report.html");
  CHECK(page == Has{"\\u003c/script>\\u003c!--\\u003cb id=mark>"});
  CHECK(page.find("<b id=mark") == std::string::npos);
}

}  // namespace graft::testing
