#include "engine/yaml/yaml.h"

#include "engine/packs/semver.h"
#include "tests/support/testing.h"

namespace graft::testing {
namespace {

Yaml yaml_of(std::string_view bytes) {
  Problems problems;
  Yaml document = parse_yaml(yaml_source("f.yaml", bytes), problems);
  problems.warnings_or_fail();
  return document;
}

std::string yaml_error(std::string_view bytes) {
  return error_of([&] { yaml_of(bytes); });
}

/// Where the word "here", in the value of the key k, was written.
std::string place_of_here(std::string_view bytes) {
  const Snippet value = yaml_of(bytes).find("k")->as_snippet();
  const SourceSpan span = value.span(value.text().find("here"), value.text().find("here") + 4);
  return fmt::format("{}:{} {}", span.line(), span.column(), span.text());
}

TEST_CASE("a place is exact inside every kind of scalar") {
  CHECK(place_of_here("k: a here") == "1:6 here");
  CHECK(place_of_here("k: a\n   b\n\n   here") == "4:4 here");
  CHECK(place_of_here("k: 'it''s ''é'' here'") == "1:17 here");
  CHECK(place_of_here(R"(k: "\"\\ \u00e9\n\x20\t\x41 here")") == "1:29 here");
  CHECK(place_of_here("k: \"a\\\n   here\"") == "2:4 here");
  CHECK(place_of_here("k: |  # here\n  a\n\n    b here\n") == "4:7 here");
  CHECK(place_of_here("k: >-\n  a\n  b here\n") == "3:5 here");
  CHECK(place_of_here("k: &here !!str |2\n    here\n") == "2:5 here");
  CHECK(place_of_here("a: &x b here\nk: *x") == "1:9 here");
  CHECK(place_of_here("{a: 模型, k: here}") == "1:12 here");
  CHECK(place_of_here("\xEF\xBB\xBFk: |\r\n  a\r\n  here\r\n") == "3:3 here");
}

TEST_CASE("it does not matter how a file was saved") {
  const std::string plain = "k: v\nl: w\n";
  std::string little;
  std::string big;
  for (const char letter : plain) {
    little += {letter, '\0'};
    big += {'\0', letter};
  }
  for (const std::string& bytes : {"\xEF\xBB\xBF" + plain, "\xFF\xFE" + little, "\xFE\xFF" + big, little, big,
                                   std::string("k: v\r\nl: w\r\n"), std::string("k: v\rl: w\r")}) {
    CHECK(yaml_source("f", bytes)->text == plain);
  }
  CHECK(yaml_of("%YAML 1.2\n---\n# note\nk: v\n...\n").find("k")->as_text() == "v");
  CHECK(yaml_of("---\nk: v\n---\n").find("k")->as_text() == "v");
}

TEST_CASE("merge keys are merged, and a mapping's own keys win") {
  const Yaml merged = *yaml_of("a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nk: {<<: [*a, *b], x: 3}").find("k");
  CHECK(merged.find("x")->as_integer() == 3);
  CHECK(merged.find("y")->as_integer() == 1);
  CHECK(merged.find("z")->as_integer() == 2);
}

TEST_CASE("what YAML would misread is refused") {
  CHECK(yaml_error("k: !pure(n) and x") == Has{"write 'not'"});
  CHECK(yaml_error("k: !pure(n)") == Has{"write 'not'"});
  CHECK(yaml_error("k:\n- !pure(n)\n- a") == Has{"write 'not'"});
  CHECK(yaml_error("k: ! pure(n)") == Has{"write 'not'"});
  CHECK(yaml_error("k: !matches(n.name, 'a')") == Has{"write 'not'"});
  CHECK(yaml_error("k: [Add(x, y), z]") == Has{"cuts this text at the comma"});
  CHECK(yaml_error("{k: Add(x, y)}") == Has{"cuts this text at the comma"});
  CHECK(yaml_error("k: 1\nk: 2") == Has{"f.yaml:2:1"});
  CHECK(yaml_error("k: 1\n---\nl: 2") == Has{"a second YAML document"});
  CHECK(yaml_error("k: \"open\nl: 2\n") == Has{"never closed"});
  CHECK(yaml_error("k:\n\tl: 2") == Has{"spaces, not tabs"});
  CHECK(yaml_error("k: 'a' in b") == Has{"double quotes"});
  CHECK(yaml_error("k:\u00A0a\nl: 2") == Has{"line 1 has a no-break space"});
  CHECK(yaml_error("```yaml\nk: a\n```") == Has{"Markdown fence"});
  CHECK(yaml_error(",") == Has{"not valid YAML"});
  CHECK(yaml_error(std::string("k: a\nl: \0b", 10)) == Has{"line 2 holds the control character"});
}

TEST_CASE("nesting and aliases are bounded") {
  CHECK(yaml_error(std::string(100000, '[')) == Has{"nested more than 200"});
  std::string dashes;
  for (int i = 0; i < 5000; ++i) dashes += "- ";
  CHECK(yaml_error(dashes + "a") == Has{"nested more than 200"});
  CHECK(yaml_error("k: &a [*a]") == Has{"inside the value that it stands for"});
  std::string laughs = "a0: &a0 " + std::string(10000, 'x') + "\n";
  for (int i = 1; i < 30; ++i) laughs += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", i, i - 1);
  CHECK(yaml_error(laughs) == Has{"aliases expand to more than"});
  CHECK(yaml_error(std::string(5 << 20, 'x')) == Has{"too large"});
}

TEST_CASE("only plain scalars are numbers and bools") {
  const Yaml list = yaml_of("[12, -1.5e3, 0x10, true, '12', 1.2.0, -.inf]");
  CHECK(list.items[0].as_literal() == Literal(int64_t{12}));
  CHECK(list.items[1].as_literal() == Literal(-1500.0));
  CHECK(list.items[2].as_integer() == 16);
  CHECK(list.items[3].as_bool());
  CHECK(list.items[4].as_literal() == Literal("12"));
  CHECK(list.items[5].as_literal() == Literal("1.2.0"));
  CHECK(list.items[6].as_number() < -1e308);
}

TEST_CASE("version ranges") {
  for (const char* range : {"1.2.3", "1.2", "1", "1.x", "*", "^1.1", "~1.2.1", ">=1.2, <2", ">= 1.0 < 1.10",
                            "!=1.3", ">1.2.3-rc.1"}) {
    CAPTURE(range);
    CHECK(is_in_range("1.2.3", range));
  }
  for (const char* range : {"1.2.4", "^1.3", "^0.9", "^2", "~1.1", ">1.2", "<1.2.3", ">=1, <1.2"}) {
    CAPTURE(range);
    CHECK(!is_in_range("1.2.3", range));
  }
  CHECK(!is_in_range("0.3.0", "^0.2"));
  CHECK(is_in_range("1.0.0-rc.10", ">1.0.0-rc.9"));
  for (const char* range : {"", "latest", "=>1", "1.x.2", "1.2.3.4", "1 || 2"}) {
    CHECK(error_of([&] { is_in_range("1.0.0", range); }) == Has{"version range"});
  }
}

}  // namespace
}  // namespace graft::testing
