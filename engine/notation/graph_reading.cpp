#include <algorithm>

#include "engine/base/text.h"
#include "engine/graph/postorder.h"
#include "engine/notation/statement_builder.h"
#include "engine/ops/traits.h"

namespace graft {
namespace {

template <typename Visit>
void for_each_part(const Syntax& syntax, const Visit& visit) {
  visit(syntax);
  for (const Syntax& operand : syntax.operands) for_each_part(operand, visit);
}

const Op* called_op(const Syntax& syntax) {
  return syntax.kind == Syntax::Kind::call ? find_op(syntax.words[0].text) : nullptr;
}

bool calls_flow(const Syntax& syntax, Flow flow) {
  const Op* op = called_op(syntax);
  return op != nullptr && op->flow == flow;
}

/// Statements that are built on demand, each after those that it reads.
class WrittenGraph {
 public:
  /// Statements from `given` count only where `own` has none of their name.
  WrittenGraph(std::vector<Assignment> own, std::vector<Assignment> given, const GraphOptions& options)
      : statements_(std::move(own)),
        own_count_(statements_.size()),
        builder_(options, index(std::move(given))),
        is_begun_(statements_.size()),
        ports_(statements_.size()) {}

  std::span<const Assignment> own() const { return std::span(statements_).first(own_count_); }
  bool is_built(size_t statement) const { return order_.is_finished(statement); }

  Port build(size_t root) {
    std::vector<uint32_t> postponed = {static_cast<uint32_t>(root)};
    const auto begin = [&](uint32_t statement, std::vector<uint32_t>& sources) {
      is_begun_[statement] = true;
      add_sources(statements_[statement].value, false, sources, postponed);
    };
    while (!postponed.empty()) {
      const uint32_t next = postponed.back();
      postponed.pop_back();
      order_.walk(next, begin,
                  [&](uint32_t statement) { ports_[statement] = builder_.add(statements_[statement]); });
    }
    return ports_[root];
  }

  /// The tensor's name in the graph, or nothing if no statement defines it.
  std::optional<std::string> build(const std::string& tensor) {
    const auto found = by_name_.find(parse_tensor_name(tensor).node);
    if (found == by_name_.end()) return std::nullopt;
    build(found->second);
    return name_of(tensor);
  }

  std::string name_of(Port port) { return builder_.graph().name(port); }
  std::string name_of(const std::string& tensor) { return name_of(builder_.tensor_named(tensor)); }

  Model finish(Boundary boundary) {
    builder_.close_loops();
    constexpr int current_producer = 2129;
    Model model;
    model.graph = std::move(builder_.graph());
    model.boundary = std::move(boundary);
    model.producer = current_producer;
    model.boundary.inputs.clear();
    for (const NodeId id : model.graph.nodes()) {
      const Node& node = model.graph.node(id);
      if (node.op->has(Trait::placeholder) && !node.is("PlaceholderWithDefault"))
        model.boundary.inputs.push_back(node.name);
    }
    return model;
  }

 private:
  std::unordered_set<std::string> index(std::vector<Assignment> given) {
    std::ranges::move(given, std::back_inserter(statements_));
    std::unordered_set<std::string> names;
    for (size_t i = 0; i < statements_.size(); ++i) {
      const auto declare = [&](const std::string& name, const SourceSpan& span) {
        const auto [earlier, is_new] = by_name_.emplace(name, i);
        if (!is_new && earlier->second != i && i < own_count_)
          fail_at(span, fmt::format("'{}' is defined twice", name));
        names.insert(name);
      };
      const Word& target = statements_[i].target;
      if (!target.text.empty()) declare(target.text, target.span);
      for_each_part(statements_[i].value, [&](const Syntax& part) {
        if (const std::string* name = explicit_name(part)) declare(*name, part.span);
      });
    }
    return names;
  }

  void add_sources(const Syntax& syntax, bool feeds_merge, std::vector<uint32_t>& sources,
                   std::vector<uint32_t>& postponed) {
    const auto found = syntax.kind == Syntax::Kind::name ? by_name_.find(syntax.text) : by_name_.end();
    if (found != by_name_.end()) {
      const bool closes_loop =
          feeds_merge && calls_flow(statements_[found->second].value, Flow::next_iteration);
      if (!closes_loop && is_begun_[found->second] && !is_built(found->second)) {
        fail_at(syntax.span, fmt::format("'{}' depends on itself", syntax.text),
                "only a NextIteration with a statement of its own may close a loop, at a Merge");
      }
      (closes_loop ? postponed : sources).push_back(found->second);
    }
    feeds_merge = calls_flow(syntax, Flow::merge) || (feeds_merge && syntax.kind == Syntax::Kind::list);
    for (const Syntax& operand : syntax.operands) add_sources(operand, feeds_merge, sources, postponed);
  }

  std::vector<Assignment> statements_;
  size_t own_count_;
  std::unordered_map<std::string, size_t> by_name_;
  StatementBuilder builder_;
  Postorder order_;
  std::vector<bool> is_begun_;
  std::vector<Port> ports_;
};

std::vector<Assignment> statements_of_graph(const Snippet& text) {
  std::vector<Assignment> statements = parse_statements(text);
  if (statements.empty()) fail_at(text.span(), "this graph is empty");
  return statements;
}

void refuse_unused_statements(const WrittenGraph& written, const Boundary& boundary) {
  for (size_t i = 0; i < written.own().size(); ++i) {
    const Assignment& statement = written.own()[i];
    const Op* op = called_op(statement.value);
    if (written.is_built(i) || (op != nullptr && op->has(Trait::placeholder))) continue;
    fail_at(statement.span, "no output depends on this statement",
            "the outputs are " + list_some(boundary.outputs));
  }
}

}  // namespace

Model parse_model(const Snippet& text, const GraphOptions& options) {
  WrittenGraph written(statements_of_graph(text), {}, options);
  Port last;
  for (size_t i = 0; i < written.own().size(); ++i) last = written.build(i);
  Boundary boundary;
  for (const std::string& output : options.outputs) boundary.outputs.push_back(written.name_of(output));
  if (boundary.outputs.empty()) boundary.outputs.push_back(written.name_of(last));
  return written.finish(std::move(boundary));
}

Function parse_function(std::string name, const Snippet& text, const GraphOptions& options) {
  Model model = parse_model(text, options);
  Function function{.name = std::move(name), .body = std::move(model.graph)};
  Graph& body = function.body;
  function.control_sink = body.add(make_node(body.unique_name("_control_sink"), control_sink_op));
  for (const std::string& input : model.boundary.inputs) {
    const NodeId id = body.node_named(input);
    body.update(
        id, make_node(input, "_Arg", {{"T", body.dtype({id})}, {"index", std::ssize(function.arguments)}}));
    function.arguments.push_back(id);
  }
  for (const std::string& output : model.boundary.outputs) {
    const Port port = body.tensor_named(output);
    if (body.dtype(port) == DType::invalid)
      fail_at(text.span(), fmt::format("a function's result needs a type, and '{}' has none", output));
    function.add_result(fmt::format("result_{}", function.results.size()), body.dtype(port), port);
  }
  function.stateful = std::ranges::any_of(
      body.nodes(), [&](NodeId id) { return !function.is_interface(id) && body.node(id).op->stateful; });
  return function;
}

Model parse_expected_model(const Snippet& expect, const Snippet& given, const Boundary& boundary,
                           const GraphOptions& options) {
  WrittenGraph written(statements_of_graph(expect), statements_of_graph(given), options);
  const auto build_all = [&](const std::vector<std::string>& names) {
    std::vector<std::string> built;
    for (const std::string& name : names) {
      const std::optional<std::string> tensor = blaming(expect.span(), [&] { return written.build(name); });
      if (!tensor)
        fail_at(given.span(), fmt::format("'{}' needs a statement that names it", name), "write y = ...");
      built.push_back(*tensor);
    }
    return built;
  };
  Boundary needed{.inputs = {},
                  .outputs = build_all(boundary.outputs),
                  .initializers = build_all(boundary.initializers),
                  .kept = build_all(boundary.kept)};
  refuse_unused_statements(written, boundary);
  for (const Assignment& statement : written.own()) {
    for_each_part(statement.value, [&](const Syntax& part) {
      if (const std::string* name = explicit_name(part)) needed.kept.push_back(*written.build(*name));
    });
  }
  return written.finish(std::move(needed));
}

}  // namespace graft
