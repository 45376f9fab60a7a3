#include <filesystem>

#include "engine/base/json.h"
#include "tests/support/testing.h"

namespace graft {
namespace {

using testing::Has;

constexpr std::string_view pack_with_failing_tests = R"(pack: mine
version: 1.0.0
description: For a test.
rules:
  - id: double-negation
    description: Two negations cancel.
    match: y = Neg(Neg(x))
    replace: y = x
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          y = Sin(Neg(Neg(a)))
        expect: y = Sin(a)
      - name: a <wrong> "guess"
        given: |
          a = Placeholder(dtype=float32, shape=[2])
          y = Sin(Neg(Neg(a)))
        expect: y = Cos(a)
  - id: drop-abs
    description: Wrong, though its test has the right shape.
    match: y = Abs(x)
    replace: y = x
    tests:
      - given: |
          a = Placeholder(dtype=float32, shape=[2])
          y = Sin(Abs(a))
        expect: y = Sin(a)
)";

testing::Finished test_built_in_packs(std::vector<std::string> arguments) {
  for (const auto& file : std::filesystem::directory_iterator(testing::source_path("rules"))) {
    if (file.path().extension() == ".yaml") arguments.push_back(file.path().stem());
  }
  return testing::run_graft(arguments);
}

TEST_CASE("every built-in pack passes its tests") {
  const testing::Finished done = test_built_in_packs({"test", "--no-search"});
  INFO(done.out, done.err);
  CHECK(done.exit_code == 0);
}

TEST_CASE("every built-in pack passes the search" * doctest::test_suite("slow")) {
  const testing::Finished done = test_built_in_packs({"test"});
  INFO(done.out, done.err);
  CHECK(done.exit_code == 0);
  CHECK(done.out == Has{"no counterexample in"});
}

TEST_CASE("test shows a failure as a diff, and checks the numbers too") {
  const testing::Scratch scratch;
  const testing::Finished done =
      testing::run_graft({"test", scratch.write("mine.yaml", pack_with_failing_tests), "--no-search"});
  CHECK(done.exit_code == 1);
  CHECK(done.out == Has{"mine.yaml:14): the result is not as expected"});
  CHECK(done.out == Has{"  - y = Cos(a)\n  + y = Sin(a)\n"});
  CHECK(done.out == Has{"the rule changes the numbers"});
  CHECK(done.out == Has{"mine: 2 rules, 2 of 3 tests failed\n"});
}

TEST_CASE("test passes an exact rule that relies on how float16 rounds inside an op") {
  const testing::Scratch scratch;
  const testing::Finished done = testing::run_graft({"test", scratch.write("fuse.yaml", R"(rules:
  - id: fuse-square
    numerics: exact
    match: y = Square(a - b)
    where: is_floating(a)
    replace: y = SquaredDifference(a, b)
    tests:
      - given: |
          a = Placeholder(dtype=float16, shape=[?, 8])
          b = Placeholder(dtype=float16, shape=[?, 8])
          y = Square(a - b)
        expect: y = SquaredDifference(a, b)
)")});
  CHECK_MESSAGE(done.exit_code == 0, done.out, done.err);
}

TEST_CASE("test writes JSON and JUnit XML") {
  const testing::Scratch scratch;
  const testing::Finished done =
      testing::run_graft({"test", scratch.write("mine.yaml", pack_with_failing_tests), "--json", "--junit",
                          scratch / "report.xml"});
  const Json pack = Json::parse(done.out)["packs"][0];
  CHECK(pack["passed"] == 2);
  CHECK(pack["failed"] == 3);
  CHECK(pack["results"].back()["reproducer"].get<std::string>() == Has{"- given: |"});
  CHECK(scratch.read("report.xml") == Has{R"(<testsuite name="mine" tests="5" failures="3")"});
  CHECK(scratch.read("report.xml") == Has{R"(name="a &lt;wrong&gt; &quot;guess&quot;")"});
}

TEST_CASE("test exits 2 on a rule or a pack that is not there") {
  CHECK(testing::run_graft({"test", "cleanup", "--rule", "nothing"}).exit_code == 2);
  CHECK(testing::run_graft({"test", "no-such-pack"}).exit_code == 2);
}

}  // namespace
}  // namespace graft
