#include "engine/packs/pack_file.h"

#include <algorithm>
#include <cctype>
#include <unordered_map>

#include "engine/base/hash.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/notation/lexer.h"
#include "engine/packs/git_cache.h"
#include "engine/packs/semver.h"
#include "engine/rules/keys.h"

namespace graft {
namespace {

constexpr size_t most_rules = 5000;

bool is_label(std::string_view text) {
  const auto is_allowed = [](unsigned char byte) {
    return byte >= 0x80 || std::isalnum(byte) != 0 || byte == '-' || byte == '_' || byte == '.';
  };
  return !text.empty() && text[0] != '.' && text[0] != '-' && std::ranges::all_of(text, is_allowed);
}

void check_id(std::string_view id) {
  if (!is_label(id))
    throw Error(fmt::format("'{}' cannot be an id", id), "use letters, digits, '-', '_' and '.'");
}

Syntax value_syntax(const Yaml& value) {
  if (value.kind == Yaml::Kind::scalar) return {.span = value.span, .literal = value.as_literal()};
  if (value.kind != Yaml::Kind::list)
    fail_at(value.span, "a parameter is a number, a text, a bool or a list of these");
  Syntax list{.kind = Syntax::Kind::list, .span = value.span};
  for (const Yaml& item : value.items) list.operands.push_back(value_syntax(item));
  return list;
}

std::string_view kind_of_value(const Syntax& value) {
  if (value.kind == Syntax::Kind::list) return "a list";
  return value.number() ? "a number" : value.string() != nullptr ? "a text" : "true or false";
}

bool looks_like_path(std::string_view text) {
  return text.starts_with('.') || text.starts_with('/') || text.ends_with(".yaml") || text.ends_with(".yml");
}

void read_import_source(const Yaml& written, Import& import) {
  const auto word = [&](std::string_view key) {
    const Yaml* value = written.find(key);
    return value != nullptr ? std::optional(value->as_word()) : std::nullopt;
  };
  import.pack = word("pack");
  import.path = word("path");
  import.git = word("git");
  import.version = word("version");
  const std::optional<Word> revision = word("rev") ? word("rev") : word("revision");
  if (word("rev") && word("revision")) fail("'rev' and 'revision' are one key; give it once");
  if (import.pack.has_value() == (import.path || import.git))
    fail("an import has one source: 'pack', 'path', or 'git' with 'rev'");
  if (import.git && !revision && !import.version) {
    throw Error("an import from git needs a 'rev' or a 'version'",
                "give rev: a tag, a branch or a commit; or version: a range of tags, such as ^1.2");
  }
  if (revision && !import.git) fail_at(revision->span, "a revision needs a 'git' URL");
  if (revision) blaming(revision->span, [&] { check_git_revision(revision->text); });
  if (revision) import.revision = *revision;
}

Import read_import(const Yaml& written, Problems& problems) {
  Import import{.span = written.span};
  if (written.kind == Yaml::Kind::scalar) {
    (looks_like_path(written.as_text()) ? import.path : import.pack) = written.as_word();
    return import;
  }
  written.check_keys("an import", keys::import, problems);
  read_import_source(written, import);
  if (const Yaml* disable = written.find("disable"))
    import.disable = mapped(disable->as_items(), &Yaml::as_word);
  if (const Yaml* only = written.find("only")) {
    if (only->kind == Yaml::Kind::null)
      throw Error("'only' is empty", "list the rules to take, or write [] to take none");
    import.only = mapped(only->as_items(), &Yaml::as_word);
  }
  if (const Yaml* with = written.find("with")) {
    for (size_t i = 0; i < with->as_map().keys.size(); ++i)
      import.with.push_back({with->keys[i], with->items[i]});
  }
  return import;
}

class PackReader {
 public:
  explicit PackReader(Problems& problems) : problems_(problems) {}

  void read_heading(const Yaml& document) {
    document.check_keys("a pack", keys::pack, problems_);
    pack.span = document.keys.empty() ? document.span : document.keys[0].span;
    read(document, "pack", [&](const Yaml& name) {
      check_pack_name(name.as_text());
      pack.identity.name = name.as_text();
      pack.span = name.span;
    });
    read(document, "version", [&](const Yaml& version) {
      check_version(version.as_text());
      pack.identity.version = version.as_text();
    });
    read(document, "description", [&](const Yaml& text) {
      if (text.kind != Yaml::Kind::null) pack.description = trimmed(text.as_text());
    });
    read(document, "params", [&](const Yaml& params) { read_params(params.as_map()); });
    read(document, "definitions", [&](const Yaml& definitions) { pack.definitions = definitions.as_map(); });
    read(document, "former_ids", [&](const Yaml& ids) { read_former_ids(ids.as_map()); });
    read_each(document, "ops", [&](const Yaml& name) { pack.custom_ops.push_back(name.as_text()); });
    read_each(document, "imports",
              [&](const Yaml& import) { pack.imports.push_back(read_import(import, problems_)); });
  }

  void read_rules(Yaml document) {
    read(document, "patterns", [&](const Yaml& patterns) {
      read_subpatterns(patterns, pack.subpatterns, problems_);
      if (!pack.subpatterns_text.empty()) pack.subpatterns_text += "\n";
      pack.subpatterns_text += fmt::format("  {}", patterns.span.text());
    });
    read_entries(document, "rules", false);
    read_entries(document, "checks", true);
  }

  /// Once all the rules are read. Ids of other packs are checked when those are loaded.
  void check_former_ids() {
    std::vector<std::string> ids = mapped(pack.rules, [&](const WrittenRule& rule) { return rule.id.text; });
    for (const FormerId& former : pack.former_ids) {
      bool lists_itself = false;
      for (const Word& successor : former.successors) {
        const std::string full = pack.full_id(successor);
        const size_t slash = full.rfind('/');
        if (full.substr(0, slash) != pack.identity.name) continue;
        const std::string id = full.substr(slash + 1);
        lists_itself |= id == former.id.text;
        if (!ids_.contains(id))
          problems_.error(successor.span, fmt::format("this pack has no rule '{}'", id),
                          did_you_mean(id, ids));
      }
      if (ids_.contains(former.id.text) && !lists_itself) {
        problems_.error(former.id.span, fmt::format("'{}' is still the id of a rule", former.id.text),
                        "if that rule is a part of the old one, add it to this list");
      }
    }
  }

  PackFile pack;

 private:
  template <typename Take>
  void read(const Yaml& map, std::string_view key, const Take& take) {
    if (const Yaml* value = map.find(key)) problems_.attempt(value->span, [&] { take(*value); });
  }

  template <typename Take>
  void read_each(const Yaml& map, std::string_view key, const Take& take) {
    read(map, key, [&](const Yaml& list) {
      for (const Yaml& item : list.as_items()) problems_.attempt(item.span, [&] { take(item); });
    });
  }

  void read_params(const Yaml& params) {
    for (size_t i = 0; i < params.keys.size(); ++i) {
      const Word& name = params.keys[i];
      if (!is_plain_name(name.text))
        problems_.error(name.span, fmt::format("a rule could not mention '{}'", name.text),
                        "use letters, digits and '_'");
      problems_.attempt(name.span, [&] { pack.params[name.text] = value_syntax(params.items[i]); });
    }
  }

  void read_former_ids(const Yaml& ids) {
    for (size_t i = 0; i < ids.keys.size(); ++i) {
      problems_.attempt(ids.keys[i].span, [&] {
        check_id(ids.keys[i].text);
        FormerId former{ids.keys[i]};
        if (ids.items[i].kind == Yaml::Kind::null)
          throw Error("this former id leads nowhere", "give the new ids, or [] for a rule that was removed");
        for (const Yaml& item : ids.items[i].as_items()) {
          for (const std::string& part : split(item.as_text(), '/'))
            blaming(item.span, [&] { check_id(part); });
          former.successors.push_back(item.as_word());
        }
        pack.former_ids.push_back(std::move(former));
      });
    }
  }

  void read_entries(Yaml& document, const std::string& plural, bool are_checks) {
    const auto key = std::ranges::find(document.keys, plural, &Word::text);
    if (key == document.keys.end()) return;
    Yaml& entries = document.items[key - document.keys.begin()];
    if (entries.kind != Yaml::Kind::list && entries.kind != Yaml::Kind::null) {
      return problems_.error(key->span, fmt::format("'{}' is a list", plural),
                             fmt::format("start each {} with '- id:'", are_checks ? "check" : "rule"));
    }
    if (pack.rules.size() + entries.items.size() > most_rules) {
      return problems_.error(key->span, fmt::format("a pack has at most {} rules and checks", most_rules),
                             "split it into packs that one imports");
    }
    for (Yaml& entry : entries.items)
      problems_.attempt(SourceSpan(entry.span), [&] { add_rule({{}, std::move(entry), are_checks}); });
  }

  void add_rule(WrittenRule added) {
    const Yaml& rule = added.body;
    if (added.is_check) {
      rule.check_keys("a check", keys::check, problems_);
    } else {
      rule.check_keys("a rule", keys::rule, problems_);
    }
    if (rule.keys.empty()) fail("this {} is empty", added.noun());
    Word& id = added.id = {"", rule.keys[0].span};
    if (rule.find("id") == nullptr)
      problems_.error(id.span, fmt::format("this {} has no 'id'", added.noun()));
    read(rule, "id", [&](const Yaml& written) {
      id = written.as_word();
      check_id(id.text);
      const auto [first, is_new] = ids_.emplace(id.text, id.span);
      if (!is_new)
        throw Error(fmt::format("duplicate id '{}'", id.text),
                    fmt::format("it is also at {}:{}", first->second.file->path, first->second.line()));
    });
    read(rule, "overrides", [&](const Yaml& ids) {
      if (ids.as_items().empty()) throw Error("'overrides' is empty", "give an id, as pack/rule");
      added.overrides = mapped(ids.as_items(), &Yaml::as_word);
    });
    read_each(rule, "tests", [&](const Yaml& test) { check_test(test, added.is_check); });
    pack.rules.push_back(std::move(added));
  }

  void check_test(const Yaml& test, bool is_of_check) {
    if (is_of_check) {
      test.check_keys("a test of a check", keys::check_test, problems_);
    } else {
      test.check_keys("a test", keys::test, problems_);
    }
    if (test.find("given") == nullptr) fail("this test has no 'given'");
    if (test.find("expect") == nullptr) {
      throw Error("this test has no 'expect'",
                  is_of_check ? "give the word passes or fails" : "give a graph, or the word unchanged");
    }
  }

  Problems& problems_;
  std::unordered_map<std::string, SourceSpan> ids_;
};

/// That of a single file is the SHA-256 of its text.
std::string digest_of(std::span<const std::shared_ptr<const SourceFile>> files) {
  Sha256 digest;
  digest.update(files[0]->text);
  for (const auto& file : files.subspan(1)) {
    digest.update(std::string(1, '\0') + std::filesystem::path(file->path).filename().string() + '\0');
    digest.update(file->text);
  }
  return digest.hex();
}

}  // namespace

PackFile read_pack_file(std::span<const std::shared_ptr<const SourceFile>> files, std::string default_name,
                        Problems& problems) {
  PackReader reader(problems);
  reader.pack.identity = {std::move(default_name), "0.0.0", digest_of(files)};
  Yaml document = parse_yaml(files[0], problems);
  if (document.kind == Yaml::Kind::null)
    throw Error(fmt::format("{} is empty", files[0]->path), "'graft packs new' writes a pack to start from");
  check_format_version(document);
  reader.read_heading(document);
  const auto is_given = [&](std::string_view key) { return document.find(key) != nullptr; };
  if (files.size() == 1 &&
      std::ranges::none_of(keys::of("rules", "imports", "checks", "patterns", "definitions"), is_given)) {
    problems.error(reader.pack.span, "this pack has neither 'rules' nor 'imports'",
                   "a pack may also hold just 'checks', 'patterns' or 'definitions'");
  }
  reader.read_rules(std::move(document));
  for (const auto& file : files.subspan(1)) {
    problems.attempt({}, [&] {
      Yaml more = parse_yaml(file, problems);
      more.check_keys("a file of rules", keys::rule_file, problems);
      reader.read_rules(std::move(more));
    });
  }
  reader.check_former_ids();
  return std::move(reader.pack);
}

Syntax param_value(const Yaml& value, const std::string& name, const Syntax& own) {
  if (own.string() != nullptr && value.kind == Yaml::Kind::scalar)
    return {.span = value.span, .literal = value.as_text()};
  Syntax given = value_syntax(value);
  if (kind_of_value(given) != kind_of_value(own)) {
    fail_at(value.span,
            fmt::format("the parameter '{}' is {}, not {}", name, kind_of_value(own), kind_of_value(given)));
  }
  return given;
}

const Yaml& required(const Yaml& map, std::string_view key, std::string_view what) {
  if (map.find(key) == nullptr) fail_at(map.span, fmt::format("this {} has no '{}'", what, key));
  return *map.find(key);
}

void check_pack_name(std::string_view name) {
  if (!name.empty() && std::ranges::all_of(split(name, '/'), is_label)) return;
  throw Error(fmt::format("'{}' cannot be the name of a pack", name),
              "use letters, digits, '-', '_' and '.', with '/' after a team's name");
}

}  // namespace graft
