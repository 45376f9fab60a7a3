#include "engine/audit/audit_diff.h"

#include "engine/audit/audit.h"
#include "engine/base/json.h"
#include "tests/support/notation.h"
#include "tests/support/testing.h"

namespace graft::testing {
namespace {

/// Of an empty audit with each of these merged in.
AuditDiff diff_of_audits(const std::string& before, const std::string& after) {
  const Scratch scratch;
  const auto stored = [&](const char* name, const std::string& patch) {
    Json audit = Json::parse(summary_json({}));
    audit.merge_patch(Json::parse(patch));
    return scratch.write(name, audit.dump());
  };
  return diff_audits(stored("a", before), stored("b", after));
}

std::string audit_with_firings(const std::map<std::string, int>& firings, const char* former_ids = "{}") {
  Json rules = Json::array();
  for (const auto& [id, count] : firings)
    rules.push_back({{"rule", id}, {"source", "p.yaml:1"}, {"firings", count}});
  return Json{{"rules", rules}, {"former_ids", Json::parse(former_ids)}}.dump();
}

}  // namespace

TEST_CASE("the number that ends a function's name is no difference, but that of an op is") {
  CHECK(diff_of_audits(R"({"output": {"ops": {"__inference_f_12": 1, "__inference_f_30": 1}}})",
                       R"({"output": {"ops": {"__inference_f_345": 2}}})")
            .same());
  CHECK(diff_of_audits(R"({"output": {"ops": {"Acme_1": 1}}})", R"({"output": {"ops": {"Acme_2": 1}}})")
            .fails_baseline());
}

TEST_CASE("a rule that never fired is as good as none") {
  CHECK(diff_of_audits(audit_with_firings({{"p/a", 0}}), audit_with_firings({{"p/b", 0}})).same());
}

TEST_CASE("rules that were split or merged are compared by their sum, in either direction") {
  const std::string whole = audit_with_firings({{"p/a", 3}});
  const char* split = R"({"p/a": ["p/b", "p/c"]})";
  const std::string parts = audit_with_firings({{"p/b", 1}, {"p/c", 2}}, split);
  CHECK(diff_of_audits(whole, parts).same());
  CHECK(diff_of_audits(parts, whole).same());
  CHECK(diff_text(diff_of_audits(audit_with_firings({{"p/a", 4}}), parts)) == Has{"p/a + p/b + p/c  4 -> 3"});
  CHECK(diff_of_audits(parts, audit_with_firings({{"p/b", 2}, {"p/c", 1}}, split)).fails_baseline());
  CHECK(
      diff_of_audits(parts, audit_with_firings({{"p/d", 3}}, R"({"p/b": ["p/d"], "p/c": ["p/d"]})")).same());
  CHECK(diff_of_audits(whole, audit_with_firings({}, R"({"p/a": []})")).fails_baseline());
}

TEST_CASE("packs, the verdict and flops are differences that a baseline allows") {
  const AuditDiff diff = diff_of_audits(
      R"({"output": {"flops": 1000}, "rules": [{"rule": "p/a", "source": "", "firings": 1, "flops_change": -5}]})",
      R"({"output": {"flops": 1200}, "rules": [{"rule": "p/a", "source": "", "firings": 1, "flops_change": -7}],
          "packs": [{"name": "p", "version": "1.0.0", "sha256": "0123456789"}], "verification": {"status": "partial"}})");
  CHECK(diff_text(diff) ==
        "@@ packs\n  p  none -> 1.0.0 (01234567)\n\n@@ verdict\n  verification  off -> partial\n\n"
        "@@ flops\n  output  1,000 -> 1,200\n  p/a     -5 -> -7\n\n"
        "The audits differ in packs, verdict, flops, which --baseline allows.\n");
  CHECK(!diff.same());
  CHECK(!diff.fails_baseline());
}

TEST_CASE("bytes and graft's own steps are shown, and do not count") {
  const AuditDiff diff = diff_of_audits(
      R"({"output": {"bytes": 10}})",
      R"({"output": {"bytes": 12}, "rules": [{"rule": "graft/weights", "source": null, "firings": 1}]})");
  CHECK(diff_text(diff) == Has{"@@ bytes\n  output  10 -> 12\n\n@@ steps\n  graft/weights  0 -> 1\n"});
  CHECK(diff.same());
}

TEST_CASE("a signature's keys and types count, unless an audit lacks signatures") {
  const auto with_input = [](const std::string& key) {
    return R"({"signatures": {"s": {"inputs": {")" + key +
           R"(": {"dtype": "int64", "shape": [null]}}, "outputs": {}}}})";
  };
  CHECK(diff_text(diff_of_audits(with_input("id"), with_input("ids"))) ==
        Has{"  s input id   int64[?] -> none\n  s input ids  none -> int64[?]\n"});
  const AuditDiff older = diff_of_audits(R"({"signatures": null})", with_input("id"));
  CHECK(older.same());
  CHECK(diff_text(older) == Has{"Not compared, since an audit lacks them: signatures"});
}

TEST_CASE("each component of a sparse input is audited") {
  Model model =
      model_of("i = Placeholder(dtype=int64, shape=[?, 2]); v = Placeholder(dtype=float32, shape=[?])");
  model.signatures["s"].inputs["ids"].components = {"v:0", "i:0"};
  const AuditedSignature signature = audited_signatures(model).at("s");
  CHECK(signature.inputs.at("ids/0").dtype == DType::float32);
  CHECK(signature.inputs.at("ids/1").shape == Shape{unknown_dim, 2});
}

TEST_CASE("a sparse input's dense shape and a signature's method fail the baseline") {
  const auto audit_with = [](int64_t columns, const char* method) {
    Model model = model_of("v = Placeholder(dtype=float32, shape=[?])");
    model.signatures["s"] = {.inputs = {{"ids",
                                         {.tensor = "",
                                          .dtype = DType::float32,
                                          .shape = {unknown_dim, columns},
                                          .components = {"v:0"}}}},
                             .outputs = {},
                             .method = method,
                             .carried_fields = {}};
    return summary_json({.signatures = audited_signatures(model)});
  };
  const AuditDiff wider = diff_of_audits(audit_with(100, "predict"), audit_with(200, "predict"));
  CHECK(wider.fails_baseline());
  CHECK(diff_text(wider) == Has{"s input ids  float32[?, 100] -> float32[?, 200]"});
  CHECK(diff_text(diff_of_audits(audit_with(100, "predict"), audit_with(100, "regress"))) ==
        Has{"s method  predict -> regress"});
}

TEST_CASE("an audit is known in UTF-16, and a binary graph that starts with a brace is none") {
  const Scratch scratch;
  CHECK(holds_audit(scratch.write("wide", std::string("\xFF\xFE{\0}\0", 6))));
  CHECK(!holds_audit(scratch.write("graph", "\n{\n\"" + std::string(34, 'n') + "\x12\x04NoOp")));
}

}  // namespace graft::testing
