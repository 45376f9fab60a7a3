#include "engine/packs/written_tests.h"

#include <re2/re2.h>

#include <algorithm>

#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/notation/graph_notation.h"
#include "engine/packs/pack_file.h"

namespace graft {
namespace {

/// Each item is a node's name, or a regular expression for whole names.
std::vector<std::string> kept_nodes(const Yaml& keep, const Graph& graph) {
  std::vector<std::string> kept;
  for (const Yaml& item : keep.as_items()) {
    const RE2 regex(item.as_text(), RE2::Quiet);
    const size_t before = kept.size();
    for (const NodeId id : graph.nodes()) {
      if (graph.name(id) == item.as_text() || RE2::FullMatch(graph.name(id), regex))
        kept.push_back(graph.name(id));
    }
    if (kept.size() == before)
      fail_at(item.span, fmt::format("no node of 'given' is named '{}'", item.as_text()));
  }
  return kept;
}

GraphOptions test_graph_options(const Yaml& written, const std::vector<std::string>& custom_ops) {
  GraphOptions options{.custom_ops = custom_ops};
  if (const Yaml* outputs = written.find("outputs")) {
    for (const Yaml& item : outputs->as_items()) {
      for (const std::string& name : split(item.as_text(), ',')) options.outputs.emplace_back(trimmed(name));
    }
  }
  return options;
}

Model given_model(const Yaml& written, const GraphOptions& options) {
  const Yaml* outputs = written.find("outputs");
  const Snippet& given = written.find("given")->as_snippet();
  Model model =
      blaming(outputs != nullptr ? outputs->span : written.span, [&] { return parse_model(given, options); });
  if (const Yaml* keep = written.find("keep")) model.boundary.kept = kept_nodes(*keep, model.graph);
  const Yaml* functions = written.find("functions");
  for (size_t i = 0; functions != nullptr && i < functions->as_map().keys.size(); ++i) {
    const std::string& name = functions->keys[i].text;
    model.functions[name] =
        parse_function(name, functions->items[i].as_snippet(), {.custom_ops = options.custom_ops});
  }
  return model;
}

std::string node_of_test(const Yaml& written, const Model& given) {
  const std::string& name = written.as_text();
  const auto has_it = [&](const auto& entry) { return entry.second.body.find(name).has_value(); };
  if (std::ranges::none_of(given.functions, has_it))
    blaming(written.span, [&] { given.graph.node_named(name); });
  return name;
}

}  // namespace

std::string test_name(const Yaml& written, size_t number) {
  const Yaml* name = written.find("name") != nullptr ? written.find("name") : written.find("description");
  return name != nullptr ? std::string(trimmed(name->as_text())) : fmt::format("test {}", number);
}

Params test_params(const Yaml& written, Params params) {
  const Yaml* with = written.find("with");
  for (size_t i = 0; with != nullptr && i < with->as_map().keys.size(); ++i) {
    const Word& name = with->keys[i];
    if (!params.contains(name.text))
      fail_at(name.span, fmt::format("there is no parameter '{}'", name.text),
              did_you_mean(name.text, keys_of(params)));
    params[name.text] = param_value(with->items[i], name.text, params[name.text]);
  }
  return params;
}

void read_test_graphs(const Yaml& written, const std::vector<std::string>& custom_ops, RuleTest& test) {
  const GraphOptions options = test_graph_options(written, custom_ops);
  test.given = given_model(written, options);
  const Snippet& expect = written.find("expect")->as_snippet();
  if (trimmed(expect.text()) == "unchanged") return;
  test.expected =
      parse_expected_model(expect, written.find("given")->as_snippet(), test.given.boundary, options);
  test.expected->functions = test.given.functions;
}

void read_test_graphs(const Yaml& written, const std::vector<std::string>& custom_ops, CheckTest& test) {
  test.given = given_model(written, test_graph_options(written, custom_ops));
  const Yaml& expect = *written.find("expect");
  const std::string_view word = trimmed(expect.as_text());
  if (word != "passes" && word != "fails")
    fail_at(expect.span, "a test of a check expects one of two words", "write passes or fails");
  test.should_fail = word == "fails";
  const Yaml* nodes = written.find("nodes");
  if (nodes == nullptr) return;
  if (!test.should_fail) fail_at(nodes->span, "a check that passes names no nodes", "write expect: fails");
  test.nodes = mapped(nodes->as_items(), [&](const Yaml& item) { return node_of_test(item, test.given); });
}

}  // namespace graft
