#include "engine/rewrite/screening.h"

#include <re2/set.h>

#include <algorithm>

#include "engine/base/vectors.h"
#include "engine/rewrite/exact_key.h"
#include "engine/rewrite/firing/refusal.h"
#include "engine/rewrite/matcher.h"

namespace graft {
namespace {

enum class Answer : uint8_t {
  not_asked,
  no,
  yes,
  unknown,
  /// Only the rule itself can tell.
  open,
};

/// False if the work raised an error or a refusal. The rule will meet it again, and knows what to do.
template <typename Work>
bool goes_through(const Work& work) {
  try {
    work();
    return true;
  } catch (const Error&) {
    return false;
  } catch (const Refusal&) {
    return false;
  }
}

}  // namespace

/// Sorts texts by which of many regular expressions they match, in one scan of each.
class TextClasses {
 public:
  explicit TextClasses(std::vector<std::string> regexes) {
    // For a few, compiling would cost more than it saves.
    constexpr size_t fewest = 8;
    sort_and_deduplicate(regexes);
    if (regexes.size() < fewest) return;
    RE2::Options options(RE2::Quiet);
    options.set_max_mem(int64_t{64} << 20);
    set_.emplace(options, RE2::UNANCHORED);
    const auto is_added = [&](const std::string& regex) { return set_->Add(regex, nullptr) >= 0; };
    if (!std::ranges::all_of(regexes, is_added) || !set_->Compile()) set_.reset();
  }

  /// False, with nothing added, for values that are no text, or if RE2 runs out of memory.
  bool add_class(const Value::List& values, ExactKey& key) {
    if (!set_ || !values[0].is<std::string>()) return false;
    RE2::Set::ErrorInfo error{};
    if (!set_->Match(values[0].text(), &matched_, &error) && error.kind != RE2::Set::kNoError) return false;
    std::ranges::sort(matched_);
    key.add_each(matched_);
    return true;
  }

 private:
  std::optional<RE2::Set> set_;
  std::vector<int> matched_;
};

/// The results of one reading, for the matches at which a rule has needed it.
class ReadValues {
 public:
  /// For a reading that failed, or is too large to keep.
  static constexpr uint32_t open = 0;

  ReadValues(const Reading& reading, TextClasses& classes) : reading_(reading), classes_(classes) {}

  /// The same for two matches only if no test can tell their values apart.
  uint32_t number_at(size_t match, Workspace& workspace, std::span<const Value> bindings) {
    if (known_number(match) != not_read) return numbers_[match];
    has_grown = true;
    if (match >= numbers_.size()) numbers_.resize(2 * match + 1, not_read);
    return numbers_[match] = read(workspace, bindings);
  }
  uint32_t known_number(size_t match) const { return match < numbers_.size() ? numbers_[match] : not_read; }
  const Value::List& values(uint32_t number) const { return distinct_[number]; }

  /// Whether it was read at some match since the matches were last sorted into kinds.
  bool has_grown = false;

 private:
  static constexpr uint32_t not_read = UINT32_MAX;

  uint32_t read(Workspace& workspace, std::span<const Value> bindings) {
    constexpr size_t longest_key = 1024;
    Value::List values;
    if (!goes_through([&] { values = reading_.read(workspace, bindings); })) return open;
    key_.clear();
    const bool has_class = classes_.add_class(values, key_);
    if (!has_class) key_.add_each(values);
    key_.add(has_class);
    if (!key_.is_whole() || key_.bytes().size() > longest_key) return open;
    const auto [known, is_new] = by_key_.try_emplace(key_.bytes(), distinct_.size());
    if (is_new) distinct_.push_back(std::move(values));
    return known->second;
  }

  const Reading& reading_;
  TextClasses& classes_;
  std::vector<uint32_t> numbers_;
  std::vector<Value::List> distinct_{1};
  std::unordered_map<std::string, uint32_t> by_key_;
  ExactKey key_;
};

/// The matches of a family's outline at the roots of one pass, in order, as far as a rule has needed them.
class OutlineMatches {
 public:
  struct Entry {
    NodeId root;
    /// Negative for a root whose matches could not all be listed.
    int alternative;
  };

  OutlineMatches(const RuleFamily& family, Worklist& worklist, Worklist::Pass pass)
      : outline_(family.outline()),
        width_(outline_.names.size()),
        matcher_(worklist.workspace(), outline_, [this](const Match& match) { return !add(match); }) {
    worklist.visit(outline_, pass, [&](NodeId root) {
      roots_.push_back(root);
      return true;
    });
  }

  /// Whether there is a match of this index.
  bool reach(size_t index) {
    while (index >= entries_.size() && next_root_ < roots_.size()) match_at(roots_[next_root_++]);
    return index < entries_.size();
  }
  Entry entry(size_t index) const { return entries_[index]; }
  std::span<const Value> bindings(size_t index) const { return {bindings_.data() + index * width_, width_}; }

  /// Matches are of one kind while all that has been read of them is the same. Gives the first of each kind,
  /// or none if that is not known.
  std::span<const size_t> first_of_each_kind() const {
    const auto has_grown = [](const auto& entry) { return entry.second.has_grown; };
    return std::ranges::any_of(read, has_grown) ? std::span<const size_t>() : first_of_each_kind_;
  }

  /// Once all matches are listed.
  void sort_into_kinds() {
    if (kinds_.empty()) split_kinds_by([&](size_t match) { return entries_[match].alternative; });
    for (auto& entry : read) {
      ReadValues& values = entry.second;
      if (std::exchange(values.has_grown, false))
        split_kinds_by([&](size_t match) { return values.known_number(match); });
    }
  }

  std::map<const Reading*, ReadValues> read;

 private:
  template <typename NumberOf>
  void split_kinds_by(const NumberOf& number_of) {
    kinds_.resize(entries_.size());
    first_of_each_kind_.clear();
    std::unordered_map<uint64_t, uint32_t> new_kinds;
    for (size_t match = 0; match < kinds_.size(); ++match) {
      const uint64_t both = uint64_t{kinds_[match]} << 32 | static_cast<uint32_t>(number_of(match));
      const auto [kind, is_new] = new_kinds.try_emplace(both, first_of_each_kind_.size());
      if (is_new) first_of_each_kind_.push_back(match);
      kinds_[match] = kind->second;
    }
  }

  void match_at(NodeId root) {
    first_at_root_ = entries_.size();
    bool is_cut_short = false;
    if (goes_through([&] { is_cut_short = matcher_.match_at(root); }) && !is_cut_short) return;
    entries_.push_back({root, -1});
    bindings_.resize(bindings_.size() + width_);
  }

  /// Whether there is room for more. With side nodes, a root has as many matches as a tensor has consumers.
  bool add(const Match& match) {
    constexpr size_t most_at_root = 32;
    // A commutative root matches twice.
    if (bindings_.empty()) bindings_.reserve(2 * (roots_.size() - next_root_ + 1) * width_);
    entries_.push_back({match.root(), static_cast<int>(match.pattern - outline_.alternatives.data())});
    bindings_.insert(bindings_.end(), match.bindings.begin(), match.bindings.end());
    return entries_.size() - first_at_root_ < most_at_root;
  }

  const Rule& outline_;
  size_t width_;
  Matcher matcher_;
  std::vector<NodeId> roots_;
  size_t next_root_ = 0;
  size_t first_at_root_ = 0;
  std::vector<Entry> entries_;
  std::vector<Value> bindings_;
  std::vector<uint32_t> kinds_;
  std::vector<size_t> first_of_each_kind_;
};

namespace {

/// A question, with its answers so far in one pass.
class Inquiry {
 public:
  template <typename ValuesOf>
  Inquiry(const Question& question, const ValuesOf& values_of)
      : question_(&question),
        values_(question.kind == Question::Kind::test ? values_of(question.reading) : nullptr) {
    for (const Question& part : question.parts) parts_.emplace_back(part, values_of);
  }

  Answer at(size_t match, Workspace& workspace, std::span<const Value> bindings) {
    if (values_ == nullptr) return combine_parts(match, workspace, bindings);
    const uint32_t number = values_->number_at(match, workspace, bindings);
    return number < answers_.size() && answers_[number] != Answer::not_asked ? answers_[number]
                                                                             : test(number, workspace);
  }

 private:
  /// As the evaluator does, which goes on to the right of an unknown.
  Answer combine_parts(size_t match, Workspace& workspace, std::span<const Value> bindings) {
    if (question_->kind == Question::Kind::unrepeatable) return Answer::open;
    const Answer left = parts_[0].at(match, workspace, bindings);
    if (question_->kind == Question::Kind::negation)
      return left == Answer::yes ? Answer::no : left == Answer::no ? Answer::yes : left;
    const Answer deciding = question_->kind == Question::Kind::either ? Answer::yes : Answer::no;
    if (left == deciding || left == Answer::open) return left;
    const Answer right = parts_[1].at(match, workspace, bindings);
    return right == deciding || right == Answer::open || left != Answer::unknown ? right : left;
  }

  Answer test(uint32_t number, Workspace& workspace) {
    std::optional<bool> truth;
    if (number == ReadValues::open ||
        !goes_through([&] { truth = question_->test(workspace, values_->values(number)); }))
      return Answer::open;
    if (number >= answers_.size()) answers_.resize(2 * size_t{number}, Answer::not_asked);
    return answers_[number] = !truth ? Answer::unknown : *truth ? Answer::yes : Answer::no;
  }

  const Question* question_;
  ReadValues* values_;
  std::vector<Inquiry> parts_;
  /// By the number of the value.
  std::vector<Answer> answers_;
};

bool may_all_hold(std::vector<Inquiry>& inquiries, size_t match, Workspace& workspace,
                  std::span<const Value> bindings) {
  for (Inquiry& inquiry : inquiries) {
    const Answer answer = inquiry.at(match, workspace, bindings);
    if (answer != Answer::yes) return answer == Answer::open;
  }
  return true;
}

}  // namespace

Screening::Screening(std::span<const Rule> rules)
    : families_(families_of(rules)), families_by_rule_(rules.size()) {
  for (RuleFamily& family : families_) {
    for (const size_t member : family.members()) families_by_rule_[member] = &family;
  }
}

Screening::~Screening() = default;

std::optional<NodeId> Screening::first_candidate(size_t rule_index, Worklist& worklist, Worklist::Pass pass) {
  RuleFamily& family = *families_by_rule_[rule_index];
  const auto kept = matches_.try_emplace({&family, &worklist, pass}, family, worklist, pass).first;
  OutlineMatches& matches = kept->second;
  const std::optional<NodeId> first =
      matches.reach(0) ? search(rule_index, matches, worklist.workspace()) : std::nullopt;
  std::erase_if(matches.read, [&](const auto& entry) { return entry.first->last_rule <= rule_index; });
  if (rule_index == family.members().back()) {
    matches_.erase(kept);
  } else if (!first) {
    matches.sort_into_kinds();
  }
  return first;
}

std::optional<NodeId> Screening::search(size_t rule_index, OutlineMatches& matches, Workspace& workspace) {
  RuleFamily& family = *families_by_rule_[rule_index];
  std::vector<const ReadValues*> needed;
  const auto values_of = [&](size_t index) {
    const Reading& reading = family.reading(index);
    TextClasses& classes = text_classes_.try_emplace(&reading, reading.regexes).first->second;
    ReadValues* values = &matches.read.try_emplace(&reading, reading, classes).first->second;
    needed.push_back(values);
    return values;
  };
  const auto inquiry_of = [&](const Question& question) { return Inquiry(question, values_of); };
  std::vector<std::vector<Inquiry>> inquiries(family.outline().alternatives.size());
  for (size_t alternative = 0; alternative < inquiries.size(); ++alternative)
    inquiries[alternative] = mapped(family.questions(rule_index, alternative), inquiry_of);
  const auto is_candidate = [&](size_t match) {
    const int alternative = matches.entry(match).alternative;
    return alternative < 0 || may_all_hold(inquiries[alternative], match, workspace, matches.bindings(match));
  };
  size_t match = 0;
  // One match speaks for its kind, until something new is read of it.
  const std::span<const size_t> firsts = matches.first_of_each_kind();
  for (const size_t first : firsts) {
    if (is_candidate(first)) return matches.entry(first).root;
    match = first + 1;
    if (std::ranges::any_of(needed, &ReadValues::has_grown)) break;
    if (first == firsts.back()) return std::nullopt;
  }
  for (; matches.reach(match); ++match) {
    if (is_candidate(match)) return matches.entry(match).root;
  }
  return std::nullopt;
}

void Screening::forget() { matches_.clear(); }

}  // namespace graft
