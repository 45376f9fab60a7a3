#include "engine/rewrite/rule_families.h"

#include <re2/re2.h>

#include <algorithm>

#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/rewrite/exact_key.h"
#include "engine/rewrite/expressions/evaluator.h"
#include "engine/rewrite/expressions/vocabulary.h"
#include "engine/rewrite/pattern_numbers.h"

namespace graft {
namespace {

template <typename Test>
bool has_part(const Term& term, const Test& test) {
  const auto has = [&](const Term& part) { return has_part(part, test); };
  return test(term) || std::ranges::any_of(term.operands, has) || std::ranges::any_of(term.keywords, has);
}

bool is_name_term(const Term& term) { return term.kind == Term::Kind::name; }

bool calls_unrepeatable(const Term& term) {
  return term.kind == Term::Kind::function && !rule_function(term.text).is_repeatable;
}

bool is_connective(const Term& term) {
  return term.kind == Term::Kind::binary && (term.text == "and" || term.text == "or");
}

bool is_spelt_out(const Term& term) {
  if (term.kind == Term::Kind::literal) return true;
  return (term.kind == Term::Kind::list || term.kind == Term::Kind::unary) &&
         std::ranges::all_of(term.operands, is_spelt_out);
}

/// Whether a term with names is read whole: it looks into a node, or may leave an operand unevaluated.
bool is_read_whole(const Term& term) {
  switch (term.kind) {
    case Term::Kind::list:
    case Term::Kind::spread:
    case Term::Kind::unary: return false;
    case Term::Kind::binary: return is_connective(term);
    case Term::Kind::function:
      return std::ranges::all_of(term.operands, [](const Term& operand) {
        return has_part(operand, is_name_term) && is_read_whole(operand);
      });
    default: return true;
  }
}

/// Moves the parts of a term that are read into `read`, and leaves names for them.
void take_readings(Term& term, std::vector<Term>& read) {
  if (!has_part(term, is_name_term)) return;
  if (is_read_whole(term)) {
    const Term name{.kind = Term::Kind::name, .slot = static_cast<Slot>(read.size()), .span = term.span};
    return read.push_back(std::exchange(term, name));
  }
  for (Term& operand : term.operands) take_readings(operand, read);
}

const std::string* text_in(const Term& term) {
  return term.kind == Term::Kind::literal ? std::get_if<std::string>(&term.literal) : nullptr;
}

std::optional<std::string> regex_for_one_of(std::span<const Term> texts) {
  if (!std::ranges::all_of(texts, text_in)) return std::nullopt;
  const auto quoted = [](const Term& text) { return RE2::QuoteMeta(*text_in(text)); };
  return "^(?:" + join(mapped(texts, quoted), "|") + ")$";
}

/// An expression on which alone the test depends, when its one name stands for a text.
std::optional<std::string> deciding_regex(const Term& test) {
  if (test.operands.size() != 2) return std::nullopt;
  const bool name_is_first = is_name_term(test.operands[0]);
  if (!name_is_first && !is_name_term(test.operands[1])) return std::nullopt;
  const Term& other = test.operands[name_is_first ? 1 : 0];
  if (test.kind == Term::Kind::function && test.text == "matches" && name_is_first &&
      text_in(other) != nullptr)
    return *text_in(other);
  if (test.kind != Term::Kind::binary) return std::nullopt;
  if (test.text == "==" || test.text == "!=") return regex_for_one_of({&other, 1});
  if (test.text != "in" && test.text != "not in") return std::nullopt;
  if (name_is_first && other.kind == Term::Kind::list && !other.operands.empty())
    return regex_for_one_of(other.operands);
  if (!name_is_first && text_in(other) != nullptr) return RE2::QuoteMeta(*text_in(other));
  return std::nullopt;
}

/// One alternative's outline, in which every node and tensor has a name, numbered by its place.
class Outline {
 public:
  /// What the outline leaves out, and the name of the node or constant that it is about.
  struct Detail {
    Slot slot;
    const AttrPattern* attr = nullptr;
    const InputPattern* number = nullptr;
  };

  Outline(const Rule& rule, const Pattern& written) : slots_(rule.names.size(), no_slot) {
    for (const NodePattern& node : written.nodes) add(node);
  }

  /// With the outline's names for the rule's.
  Term renamed(Term term) const {
    rename(term, [&](Slot slot) { return slots_[slot]; });
    return term;
  }

  Pattern pattern;
  std::vector<Detail> details;
  Slot name_count = 0;

 private:
  template <typename Rename>
  static void rename(Term& term, const Rename& new_name) {
    if (term.slot != no_slot) term.slot = new_name(term.slot);
    for (Term& operand : term.operands) rename(operand, new_name);
    for (Term& keyword : term.keywords) rename(keyword, new_name);
  }

  Slot name_for(Slot written) {
    if (written == no_slot) return name_count++;
    return slots_[written] != no_slot ? slots_[written] : slots_[written] = name_count++;
  }

  void add(const NodePattern& written) {
    NodePattern node{.ops = written.ops, .slot = name_for(written.slot), .inputs = inputs(written.inputs)};
    for (const AttrPattern& attr : written.attrs) {
      if (is_spelt_out(attr.value)) {
        details.push_back({.slot = node.slot, .attr = &attr});
      } else {
        rename(node.attrs.emplace_back(attr).value, [&](Slot slot) { return name_for(slot); });
      }
    }
    pattern.nodes.push_back(std::move(node));
  }

  std::vector<InputPattern> inputs(const std::vector<InputPattern>& all) {
    return mapped(all, [&](const InputPattern& written) -> InputPattern {
      if (written.kind == InputPattern::Kind::number) {
        details.push_back({.slot = name_for(no_slot), .number = &written});
        return {.slot = details.back().slot, .constant = true};
      }
      const bool is_named = written.kind == InputPattern::Kind::tensor || written.slot != no_slot;
      return {.kind = written.kind,
              .slot = is_named ? name_for(written.slot) : no_slot,
              .constant = written.constant,
              .node = written.node,
              .port = written.port,
              .items = inputs(written.items)};
    });
  }

  std::vector<Slot> slots_;
};

Rule outline_of(const Rule& rule) {
  Rule whole;
  for (const Pattern& pattern : rule.alternatives) {
    Outline outline(rule, pattern);
    whole.names.resize(std::max<size_t>(whole.names.size(), outline.name_count));
    whole.alternatives.push_back(std::move(outline.pattern));
  }
  return whole;
}

bool has_repeatable_matches(const Rule& rule) {
  for (const Pattern& pattern : rule.alternatives) {
    for (const NodePattern& node : pattern.nodes) {
      for (const AttrPattern& attr : node.attrs) {
        if (has_part(attr.value, calls_unrepeatable)) return false;
      }
    }
  }
  return true;
}

std::optional<bool> truth_of_first(Workspace& /*workspace*/, std::span<const Value> read) {
  return truth_of(read[0]);
}

}  // namespace

class RuleFamily::QuestionWriter {
 public:
  QuestionWriter(RuleFamily& family, size_t rule_index) : family_(family), rule_index_(rule_index) {}

  std::vector<Question> questions_for(const Pattern& pattern) {
    const Rule& rule = family_.rules_[rule_index_];
    const Outline outline(rule, pattern);
    std::vector<Question> questions;
    for (const Outline::Detail& detail : outline.details) {
      if (detail.attr != nullptr) {
        questions.push_back(about_attr(detail.slot, *detail.attr));
        continue;
      }
      // The first is shared by all numbers, and leaves little to the second.
      if (!detail.number->values.valid() || detail.number->values.size() > 0)
        questions.push_back(about_first_element(detail.slot, *detail.number));
      questions.push_back(about_all_elements(detail.slot, *detail.number));
    }
    for (const Term& condition : rule.conditions) questions.push_back(about(outline.renamed(condition)));
    return questions;
  }

 private:
  size_t reading(std::string key, decltype(Reading::read) read) {
    const auto [known, is_new] =
        family_.readings_by_key_.try_emplace(std::move(key), family_.readings_.size());
    if (is_new) family_.readings_.push_back({std::move(read)});
    family_.readings_[known->second].last_rule = rule_index_;
    return known->second;
  }

  Question about_attr(Slot node, const AttrPattern& attr) {
    const auto read = [node, &attr](Workspace& workspace, std::span<const Value> bindings) {
      const AttrValue* value = workspace.graph().node(bindings[node].port()->node).find_attr(attr.name);
      return value != nullptr ? Value::List{to_value(*value)} : Value::List();
    };
    return {.reading = reading(fmt::format("attribute {} {}", node, attr.name), read),
            .test = [&attr](Workspace& workspace, std::span<const Value> value) {
              return !value.empty() && are_alike(Evaluator(workspace, {}).evaluate(attr.value), value[0]);
            }};
  }

  Question about_first_element(Slot tensor, const InputPattern& wanted) {
    const auto read = [tensor](Workspace& workspace, std::span<const Value> bindings) {
      const std::optional<float> first = first_element(*workspace.constant(*bindings[tensor].port()));
      return Value::List{first ? Value(double{*first}) : Value()};
    };
    const double number = wanted.values.valid() ? wanted.values.values<double>()[0] : wanted.number;
    return {.reading = reading(fmt::format("first {}", tensor), read),
            .test = [fitting = roundings_of(number)](Workspace&, std::span<const Value> first) {
              return std::ranges::count(fitting, first[0].number()) > 0;
            }};
  }

  Question about_all_elements(Slot tensor, const InputPattern& wanted) {
    const auto read = [tensor, &wanted](Workspace& workspace, std::span<const Value> bindings) {
      return Value::List{fits_numbers(wanted, *workspace.constant(*bindings[tensor].port()))};
    };
    ExactKey key(fmt::format("elements {}", tensor));
    key.add(wanted);
    return {.reading = reading(key.take(), read), .test = truth_of_first};
  }

  Question about(Term condition) {
    const bool is_negation = condition.kind == Term::Kind::unary && condition.text == "not";
    if (!is_negation && !is_connective(condition)) return about_test(std::move(condition));
    const Question::Kind connective = condition.text == "and" ? Question::Kind::both : Question::Kind::either;
    return {is_negation ? Question::Kind::negation : connective,
            mapped(condition.operands, [&](Term& operand) { return about(std::move(operand)); })};
  }

  Question about_test(Term test) {
    if (has_part(test, calls_unrepeatable)) return {Question::Kind::unrepeatable};
    std::vector<Term> terms;
    take_readings(test, terms);
    const std::optional<std::string> regex = deciding_regex(test);
    ExactKey key(regex ? "text" : "terms");
    key.add_each(terms);
    const size_t index = reading(
        key.take(), [terms = std::move(terms)](Workspace& workspace, std::span<const Value> bindings) {
          Evaluator evaluator(workspace, bindings);
          return mapped(terms, [&](const Term& term) { return evaluator.evaluate(term); });
        });
    if (regex) family_.readings_[index].regexes.push_back(*regex);
    return {.reading = index,
            .test = [test = std::move(test)](Workspace& workspace, std::span<const Value> read) {
              return truth_of(Evaluator(workspace, read).evaluate(test));
            }};
  }

  RuleFamily& family_;
  size_t rule_index_;
};

const std::vector<Question>& RuleFamily::questions(size_t rule_index, size_t alternative) {
  if (questions_.empty()) {
    for (const size_t member : members_) {
      QuestionWriter writer(*this, member);
      questions_[member] = mapped(rules_[member].alternatives,
                                  [&](const Pattern& pattern) { return writer.questions_for(pattern); });
    }
  }
  return questions_.at(rule_index)[alternative];
}

std::vector<RuleFamily> families_of(std::span<const Rule> rules) {
  std::unordered_map<std::string, std::vector<size_t>> by_outline;
  for (size_t index = 0; index < rules.size(); ++index) {
    if (!has_repeatable_matches(rules[index])) continue;
    ExactKey key;
    key.add_each(outline_of(rules[index]).alternatives);
    by_outline[key.take()].push_back(index);
  }
  std::vector<RuleFamily> families;
  for (const auto& [key, members] : by_outline) {
    if (members.size() > 1) families.emplace_back(outline_of(rules[members[0]]), rules, members);
  }
  return families;
}

}  // namespace graft
