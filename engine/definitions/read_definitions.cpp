#include "engine/definitions/read_definitions.h"

#include <algorithm>
#include <mutex>
#include <set>

#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/definitions/op_signature.h"

namespace graft {
namespace {

/// Definitions that each use the one before twice would otherwise grow without bound.
constexpr int64_t most_definition_nodes = 10'000;
constexpr int deepest_definition = 32;

struct WrittenDefinition {
  Syntax heading;
  std::vector<Assignment> statements{};
  /// Both as they were typed.
  std::string text{};
  enum class State { unread, begun, done } state = State::unread;
  /// Null if it is wrong.
  std::shared_ptr<const Definition> checked{};

  const Word& name() const { return heading.words[0]; }
  std::string source() const { return fmt::format("{}:{}", heading.span.file->path, heading.span.line()); }
};

bool same_syntax(const Syntax& a, const Syntax& b) {
  return a.kind == b.kind && (a.text == b.text || (a.number() && a.literal == b.literal)) &&
         (a.number() || a.literal == b.literal) && a.port == b.port &&
         std::ranges::equal(a.words, b.words, {}, &Word::text, &Word::text) &&
         std::ranges::equal(a.operands, b.operands, same_syntax) &&
         std::ranges::equal(a.keywords, b.keywords, same_syntax);
}

bool same_definition(const WrittenDefinition& a, const WrittenDefinition& b) {
  return same_syntax(a.heading, b.heading) &&
         std::ranges::equal(a.statements, b.statements, [](const Assignment& x, const Assignment& y) {
           return x.target.text == y.target.text && x.port == y.port && same_syntax(x.value, y.value);
         });
}

Syntax parse_definition_heading(const Word& key) {
  const std::string hint = "write AcmeScale(x, factor=2.0): x * factor";
  // A key in quotes starts one byte later, and one with escapes is blamed as a whole.
  const size_t start = key.span.text().find(key.text);
  std::vector<uint32_t> offsets(key.text.size() + 1, key.span.offset);
  for (size_t i = 0; i < offsets.size() && start != std::string_view::npos; ++i) offsets[i] += start + i;
  Syntax heading;
  try {
    heading = parse_expression({key.text, key.span.file, std::move(offsets)});
  } catch (const Error& error) {
    fail_at(key.span, error.diagnostics().front().message, hint);
  }
  if (heading.kind != Syntax::Kind::call || heading.words.size() != 1 || !is_op_name(heading.words[0].text))
    fail_at(key.span, "a definition has an op's name, which starts with a capital, and a list of parameters",
            hint);
  return heading;
}

void check_parameters(const Syntax& heading) {
  std::set<std::string> seen;
  for (const std::vector<Syntax>* parameters : {&heading.operands, &heading.keywords}) {
    for (const Syntax& parameter : *parameters) {
      const bool is_attr = parameter.kind == Syntax::Kind::keyword;
      const std::string name = parameter.text.substr(is_attr && parameter.text.starts_with('_') ? 1 : 0);
      if ((!is_attr && parameter.kind != Syntax::Kind::name) || name.empty() ||
          (is_attr && name.starts_with('_')))
        fail_at(parameter.span, "this is no parameter",
                "write an input as x, and an attribute as epsilon=0.001");
      if (name == "T")
        fail_at(parameter.span, "'T' is the type of the inputs",
                "leave it out; the statements can use it anyway");
      if (!seen.insert(name).second)
        fail_at(parameter.span, fmt::format("'{}' is given twice", name), "rename one of the two");
    }
  }
}

void collect_callees(const Syntax& syntax, std::vector<Word>& callees) {
  if (syntax.kind == Syntax::Kind::call) {
    if (syntax.words.size() > 1 || !is_op_name(syntax.words[0].text)) {
      fail_at(syntax.words.back().span, "a definition can call only ops",
              "an op's name starts with a capital; patterns and the functions of rules have no place here");
    }
    callees.push_back(syntax.words[0]);
  }
  for (const Syntax& operand : syntax.operands) collect_callees(operand, callees);
  for (const Syntax& keyword : syntax.keywords) collect_callees(keyword, callees);
}

void check_inner_op(const Word& name, std::span<const std::string> defined) {
  if (find_op(name.text) == nullptr) {
    std::vector<std::string> known = op_names();
    known.insert(known.end(), defined.begin(), defined.end());
    const std::string nearest = did_you_mean(name.text, known);
    fail_at(name.span, fmt::format("unknown op '{}'", name.text),
            nearest.empty() ? "a custom op needs a definition too, in this pack or in one that it imports"
                            : nearest);
  }
  const Op& op = op_named(name.text);
  if (op.origin == Op::Origin::builtin &&
      (op.effect != Effect::none || op.flow != Flow::none || op.call != Op::Call::none)) {
    fail_at(name.span, fmt::format("a definition cannot use {}", op.name),
            "its outputs must follow from its inputs: no state, random numbers, calls or control flow");
  }
  if (op.origin != Op::Origin::builtin || find_kernel(op) == nullptr) {
    fail_at(name.span, fmt::format("graft cannot run {}", op.name),
            "use the ops that 'graft ops' lists, and other defined ops");
  }
}

/// Nodes point at their op, and may outlive the rule set. So definitions are never freed, and loading a pack
/// again must not add to them.
std::shared_ptr<const Definition> lasting(std::shared_ptr<Definition> definition, const std::string& text) {
  static std::mutex mutex;
  static std::map<std::string, std::shared_ptr<const Definition>> by_content;
  std::string key = fmt::format("{} {} {}", definition->source, definition->has_stated_signature, text);
  for (const Definition* used : definition->uses) key += fmt::format(" {}", fmt::ptr(used));
  const std::lock_guard lock(mutex);
  const auto [entry, is_new] = by_content.emplace(std::move(key), definition);
  if (is_new) {
    definition->kernel = kernel_of(*definition);
    set_meaning(definition->op, {definition.get(), &definition->kernel});
  }
  return entry->second;
}

class DefinitionReader {
 public:
  DefinitionReader(OpScope& scope, Problems& problems) : scope_(scope), problems_(problems) {}

  void add(const Word& key, const Yaml& body) {
    WrittenDefinition written{parse_definition_heading(key)};
    const Word name = written.name();
    if (op_named(name.text).origin == Op::Origin::builtin) {
      fail_at(name.span, fmt::format("{} is one of TensorFlow's own ops", name.text),
              "only a custom op can be defined; to replace this one, write a rule");
    }
    const bool is_readable = problems_.attempt(key.span, [&] {
      check_parameters(written.heading);
      if (body.kind == Yaml::Kind::scalar) written.statements = parse_statements(body.as_snippet());
      if (written.statements.empty()) {
        fail_at(key.span, fmt::format("{} needs statements, as a text", name.text),
                "put them in a block that starts with '|', where YAML leaves brackets alone");
      }
      written.text = key.text + "\n" + body.as_text();
    });
    if (!is_readable) written.state = WrittenDefinition::State::done;
    const auto [entry, is_new] = written_.emplace(name.text, written);
    if (is_new || !is_readable || same_definition(entry->second, written)) return;
    fail_at(name.span, fmt::format("{} is defined differently at {}", name.text, entry->second.source()),
            "an op has one meaning in a run: keep one definition, and import its pack");
  }

  Definitions finish() {
    Definitions definitions;
    for (auto& [name, written] : written_) {
      check(written);
      if (written.checked) definitions.push_back(written.checked);
    }
    for (const auto& [name, written] : written_)
      scope_.add(written.checked ? written.checked->op : op_named(name));
    return definitions;
  }

 private:
  void check(WrittenDefinition& written) {
    if (written.state != WrittenDefinition::State::unread) return;
    written.state = WrittenDefinition::State::begun;
    path_.push_back(written.name().text);
    problems_.attempt(written.heading.span, [&] { define(written); });
    path_.pop_back();
    written.state = WrittenDefinition::State::done;
  }

  void define(WrittenDefinition& written) {
    const Word& name = written.name();
    auto definition = std::make_shared<Definition>(
        Definition{.op = {.name = name.text}, .source = written.source(), .statements = written.statements});
    std::vector<Word> callees;
    for (const Assignment& statement : written.statements) collect_callees(statement.value, callees);
    bool is_sound = true;
    for (const Word& callee : callees) is_sound &= add_use(callee, *definition);
    if (!is_sound) return;
    settle_signature(*definition, written.heading, find_op(name.text));
    if (definition->size > most_definition_nodes || definition->depth > deepest_definition) refuse_size(name);
    written.checked = lasting(std::move(definition), written.text);
  }

  /// False if the op cannot be used, which has then been reported here or at its own definition.
  bool add_use(const Word& callee, Definition& user) {
    const auto found = written_.find(callee.text);
    if (found == written_.end())
      return problems_.attempt(callee.span, [&] { check_inner_op(callee, keys_of(written_)); });
    if (found->second.state == WrittenDefinition::State::begun) {
      const std::vector<std::string> cycle(std::ranges::find(path_, callee.text), path_.end());
      fail_at(callee.span,
              fmt::format("{} is defined by itself: {} -> {}", callee.text, join(cycle, " -> "), callee.text),
              "a definition may use others, but in the end only TensorFlow's ops");
    }
    if (std::ssize(path_) >= deepest_definition) refuse_size(callee);
    check(found->second);
    const Definition* used = found->second.checked.get();
    if (used != nullptr && std::ranges::count(user.uses, used) == 0) user.uses.push_back(used);
    return used != nullptr;
  }

  [[noreturn]] static void refuse_size(const Word& name) {
    fail_at(name.span, "this definition is too large",
            fmt::format("with those that it uses, it may have {} nodes and nest {} deep",
                        with_separators(most_definition_nodes), deepest_definition));
  }

  OpScope& scope_;
  Problems& problems_;
  std::map<std::string, WrittenDefinition> written_;
  /// The definitions that are being checked, each used by the one before.
  std::vector<std::string> path_;
};

}  // namespace

Definitions read_definitions(std::span<const std::optional<Yaml>> packs, OpScope& scope, Problems& problems) {
  DefinitionReader reader(scope, problems);
  for (const std::optional<Yaml>& pack : packs) {
    for (size_t i = 0; pack && i < pack->keys.size(); ++i)
      problems.attempt(pack->keys[i].span, [&] { reader.add(pack->keys[i], pack->items[i]); });
  }
  return reader.finish();
}

void add_defined_ops(const Definitions& definitions, OpScope& scope) {
  for (const auto& definition : definitions) scope.add(definition->op);
}

}  // namespace graft
