#include <re2/re2.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <sstream>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "engine/base/limits.h"
#include "engine/base/text.h"
#include "engine/yaml/yaml_scalar.h"

namespace graft {
namespace {

constexpr const char* quoting_hint = "put the whole text in double quotes, or on lines of its own under '|'";

/// YAML allows no bracket in a text inside `[ ]` or `{ }`, but `by: [w.shape[1]]` can mean only one thing. So
/// a file that fails is read again, with parentheses in the place of its subscripts' brackets.
std::string without_subscripts(std::string text) {
  static const RE2 subscript(R"(([\w)\]])\[([-\w:]*)\])");
  // Of `a[0][1]`, each pass takes every other one.
  for (int pass = 0; pass < 2; ++pass) RE2::GlobalReplace(&text, subscript, R"(\1(\2))");
  return text;
}

std::string with_subscripts(const Snippet& scalar) {
  std::string text = scalar.text();
  for (size_t i = text.find_first_of("()"); i < text.size(); i = text.find_first_of("()", i + 1)) {
    const std::string_view written = scalar.span(i, i + 1).text();
    if (written.starts_with(text[i] == '(' ? '[' : ']')) text[i] = written[0];
  }
  return text;
}

class YamlBuilder : public YAML::EventHandler {
 public:
  YamlBuilder(std::shared_ptr<const SourceFile> file, bool has_hidden_subscripts, Problems& problems)
      : file_(std::move(file)), has_hidden_subscripts_(has_hidden_subscripts), problems_(problems) {}

  Yaml take_document() { return std::exchange(document_, {}); }

  SourceSpan span_at(const YAML::Mark& mark) const {
    const size_t last = file_->text.find_last_not_of(" \t\n");
    return {file_, last == std::string::npos ? 0 : std::min<size_t>(std::max(mark.pos, 0), last), 1};
  }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    // The mark of a value that is left out is that of whatever comes next.
    const bool has_key = !open_.empty() && open_.back().key;
    add({.span = has_key ? open_.back().key->span : span_at(mark)}, anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) fail_at(span_at(mark), "this alias is inside the value that it stands for");
    charge(found->second, open_.size(), span_at(mark));
    add(found->second, YAML::NullAnchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    const size_t start = value.empty() && tag == "?" ? span_at(mark).offset : start_of(mark, tag);
    Yaml scalar = locate_scalar(file_, start, value);
    if (has_hidden_subscripts_) scalar = locate_scalar(file_, start, with_subscripts(scalar.scalar));
    if (tag.ends_with(":str")) scalar.is_plain = false;
    const bool in_flow = !open_.empty() && open_.back().is_flow;
    if (in_flow && scalar.is_plain && std::ranges::count(value, '(') > std::ranges::count(value, ')')) {
      fail_at(scalar.span, "inside [ ] or { }, YAML cuts this text at the comma", "put it in double quotes");
    }
    add(std::move(scalar), anchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value style) override {
    open(Yaml::Kind::list, {file_, start_of(mark, tag), 1}, anchor, style);
  }
  void OnSequenceEnd() override { close(); }

  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override {
    open(Yaml::Kind::map, {file_, start_of(mark, tag), 1}, anchor, style);
  }
  void OnMapEnd() override { close(); }

 private:
  struct Collection {
    Yaml value;
    YAML::anchor_t anchor;
    bool is_flow;
    std::optional<Word> key{};
    std::unordered_set<std::string> seen_keys{};
    std::vector<Yaml> merged{};
  };

  size_t start_of(const YAML::Mark& mark, const std::string& tag) {
    const SourceSpan span = span_at(mark);
    const size_t start = skip_yaml_properties(file_->text, span.offset);
    const std::string_view properties =
        std::string_view(file_->text).substr(span.offset, start - span.offset);
    const bool is_tagged = tag != "?" && !tag.empty() && (tag != "!" || properties.starts_with('!'));
    const bool is_standard = tag.starts_with("tag:yaml.org,2002:") && tag.find('(') == std::string::npos;
    if (is_tagged && !is_standard)
      fail_at(span, "YAML reads a leading '!' as a tag, not as a negation", "write 'not'");
    return start;
  }

  void limit_depth(size_t depth, const SourceSpan& span) const {
    if (depth >= limits::nesting)
      fail_at(span, fmt::format("this is nested more than {} deep", limits::nesting));
  }

  void open(Yaml::Kind kind, const SourceSpan& span, YAML::anchor_t anchor, YAML::EmitterStyle::value style) {
    limit_depth(open_.size(), span);
    open_.push_back({{.kind = kind, .span = span}, anchor, style == YAML::EmitterStyle::Flow});
  }

  void close() {
    Collection done = std::move(open_.back());
    open_.pop_back();
    Yaml& value = done.value;
    if (!value.items.empty()) value.span = spanning(value.span, value.items.back().span);
    const size_t closer = file_->text.find_first_not_of(" \t\n,", value.span.offset + value.span.length);
    const bool is_closed = done.is_flow && closer != std::string::npos &&
                           (file_->text[closer] == ']' || file_->text[closer] == '}');
    if (is_closed) value.span.length = closer + 1 - value.span.offset;
    for (const Yaml& merged : done.merged) {
      for (const Yaml& source : merged.as_items()) merge(source.as_map(), done);
    }
    add(std::move(value), done.anchor);
  }

  static void merge(const Yaml& source, Collection& into) {
    for (size_t i = 0; i < source.keys.size(); ++i) {
      if (!into.seen_keys.insert(source.keys[i].text).second) continue;
      into.value.keys.push_back(source.keys[i]);
      into.value.items.push_back(source.items[i]);
    }
  }

  /// Counts a copy of the value against the limits.
  void charge(const Yaml& value, size_t depth, const SourceSpan& span) {
    limit_depth(depth, span);
    copied_bytes_ += sizeof(Yaml) + (1 + sizeof(uint32_t)) * value.scalar.text().size();
    for (const Word& key : value.keys) copied_bytes_ += key.text.size();
    if (copied_bytes_ > limits::yaml_alias_bytes) {
      fail_at(span, fmt::format("aliases expand to more than {}", byte_count(limits::yaml_alias_bytes)));
    }
    for (const Yaml& item : value.items) charge(item, depth + 1, span);
  }

  void add(Yaml value, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) {
      charge(value, 0, value.span);
      anchors_[anchor] = value;
    }
    if (open_.empty()) {
      document_ = std::move(value);
    } else if (open_.back().value.kind == Yaml::Kind::list) {
      open_.back().value.items.push_back(std::move(value));
    } else if (open_.back().key) {
      add_entry(open_.back(), std::move(value));
    } else if (value.kind == Yaml::Kind::scalar) {
      open_.back().key = value.as_word();
    } else {
      fail_at(value.span, "a key must be a text", quoting_hint);
    }
  }

  void add_entry(Collection& map, Yaml value) {
    Word key = *std::exchange(map.key, std::nullopt);
    if (key.text == "<<") {
      map.merged.push_back(std::move(value));
    } else if (map.seen_keys.insert(key.text).second) {
      map.value.keys.push_back(std::move(key));
      map.value.items.push_back(std::move(value));
    } else {
      problems_.error(key.span, fmt::format("the key '{}' is given twice", key.text),
                      "keep one, or join their values in a list");
    }
  }

  std::shared_ptr<const SourceFile> file_;
  bool has_hidden_subscripts_;
  Problems& problems_;
  Yaml document_;
  std::vector<Collection> open_;
  std::unordered_map<YAML::anchor_t, Yaml> anchors_;
  size_t copied_bytes_ = 0;
};

std::string syntax_hint(const SourceSpan& span) {
  const std::string_view line = span.line_text();
  if (line.find('\t') < line.find_first_not_of(" \t")) return "YAML is indented with spaces, not tabs";
  if (span.file->text.starts_with("```")) return "remove the Markdown fence around the text";
  if (const size_t space = span.file->text.find("\u00A0"); space != std::string::npos) {
    return fmt::format("line {} has a no-break space, which YAML does not take for a space",
                       SourceSpan{span.file, space}.line());
  }
  if (line.find(": !") != std::string_view::npos || line.find("- !") != std::string_view::npos) {
    return "YAML reads a leading '!' as a tag; write 'not'";
  }
  return fmt::format("check the indentation; if YAML trips over a quote, a bracket or ': ', {}",
                     quoting_hint);
}

/// yaml-cpp reads ahead to the end of such a run, at a cost in memory, before it reports the first bracket.
void refuse_bracket_runs(const std::shared_ptr<const SourceFile>& file) {
  int run = 0;
  for (size_t i = 0; i < file->text.size(); ++i) {
    const char letter = file->text[i];
    run = letter == '[' || letter == '{' ? run + 1 : letter == ' ' ? run : 0;
    if (run > limits::nesting)
      fail_at({file, i, 1}, fmt::format("this is nested more than {} deep", limits::nesting));
  }
}

Yaml parse_text(const std::shared_ptr<const SourceFile>& file, const std::string& text, Problems& problems) {
  const bool has_hidden_subscripts = text != file->text;
  YamlBuilder builder(file, has_hidden_subscripts, problems);
  std::istringstream stream(text);
  try {
    YAML::Parser parser(stream);
    Yaml document{.span = {file, 0, 0}};
    // An empty document does no harm, but yaml-cpp finds them without end before a stray comma.
    for (int count = 0; parser.HandleNextDocument(builder); ++count) {
      Yaml next = builder.take_document();
      if (count > limits::nesting) fail_at(next.span, "this is not valid YAML", syntax_hint(next.span));
      if (next.kind == Yaml::Kind::null) continue;
      if (document.kind != Yaml::Kind::null) {
        fail_at(next.span, "a second YAML document starts here",
                "a file holds one; look for '---', or for a line that is indented too little");
      }
      document = std::move(next);
    }
    return document;
  } catch (const YAML::Exception& error) {
    const std::string plainer = without_subscripts(text);
    if (!has_hidden_subscripts && plainer != text) return parse_text(file, plainer, problems);
    const SourceSpan span = builder.span_at(error.mark);
    fail_at(span, "this is not valid YAML: " + error.msg, syntax_hint(span));
  }
}

}  // namespace

Yaml parse_yaml(const std::shared_ptr<const SourceFile>& file, Problems& problems) {
  refuse_bracket_runs(file);
  return parse_text(file, file->text, problems);
}

}  // namespace graft
