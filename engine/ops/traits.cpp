#include "engine/ops/traits.h"

#include <algorithm>
#include <map>

#include "engine/base/error.h"
#include "engine/base/text.h"

namespace graft {
namespace {

bool name_has_any(const Op& op, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts,
                             [&](std::string_view part) { return op.name.find(part) != std::string::npos; });
}

/// TensorFlow calls these stateless, though they touch state, files, other machines or their input's memory.
bool writes_unflagged(const Op& op) {
  return op.outputs.empty() || takes_state(op) ||
         std::ranges::count(op.attrs, AttrValue::Kind::function, &AttrDef::kind) > 0 ||
         name_has_any(op, {"Inplace", "TensorArray", "Queue", "TPU", "Xla", "PyFunc", "Debug"});
}

template <typename Field>
bool read_word(const std::map<std::string_view, Field>& meanings, std::string_view word, Field& field) {
  const auto found = meanings.find(word);
  if (found != meanings.end()) field = found->second;
  return found != meanings.end();
}

const std::map<std::string_view, Rounding> rounding_words = {{"exact", Rounding::exact},
                                                             {"fixed", Rounding::fixed},
                                                             {"last_bits", Rounding::last_bits},
                                                             {"summation", Rounding::summation}};
const std::map<std::string_view, Effect> effect_words = {
    {"pure", Effect::none}, {"source", Effect::source}, {"reads", Effect::read}, {"writes", Effect::write}};
const std::map<std::string_view, Flow> flow_words = {{"switch", Flow::switch_},
                                                     {"merge", Flow::merge},
                                                     {"enter", Flow::enter},
                                                     {"exit", Flow::exit},
                                                     {"next_iteration", Flow::next_iteration},
                                                     {"loop_condition", Flow::loop_condition},
                                                     {"trigger", Flow::trigger}};
const std::map<std::string_view, Op::Call> call_words = {
    {"call", Op::Call::once}, {"if", Op::Call::if_}, {"case", Op::Call::case_}, {"while", Op::Call::while_}};
const std::map<std::string_view, Trait> trait_words = {
    {"placeholder", Trait::placeholder},
    {"variable", Trait::variable},
    {"table", Trait::table},
    {"random", Trait::random},
    {"aliases", Trait::aliases},
    {"picks_first_of_equals", Trait::picks_first_of_equals},
    {"overwrites", Trait::overwrites},
    {"exports", Trait::exports},
    {"checkpoint", Trait::checkpoint},
    {"trains", Trait::trains},
    {"bookkeeping", Trait::bookkeeping},
    {"structural", Trait::structural},
    {"saturates", Trait::saturates},
    {"has_pole", Trait::has_pole},
    {"keeps_values", Trait::keeps_values},
    {"moves_values", Trait::moves_values},
    {"keeps_magnitude", Trait::keeps_magnitude},
    {"adds", Trait::adds},
    {"divides", Trait::divides},
    {"compares", Trait::compares},
    {"broadcasts", Trait::broadcasts},
    {"multiplies_matrices", Trait::multiplies_matrices},
    {"convolves", Trait::convolves},
    {"indexes_rows", Trait::indexes_rows},
    {"indexes_columns", Trait::indexes_columns},
    {"indexes_elements", Trait::indexes_elements},
    {"indexes_segments", Trait::indexes_segments},
    {"takes_sparse", Trait::takes_sparse},
    {"parses_examples", Trait::parses_examples},
    {"splits_text", Trait::splits_text},
    {"looks_up", Trait::looks_up},
    {"adds_keys", Trait::adds_keys},
    {"adds_keys_from_file", Trait::adds_keys_from_file},
    {"in_place", Trait::in_place},
    {"may_alias", Trait::may_alias},
    {"elementwise", Trait::elementwise},
    {"monotone", Trait::monotone},
    {"steps", Trait::steps},
    {"underflows", Trait::underflows},
    {"measures", Trait::measures},
    {"edits_text", Trait::edits_text},
    {"hashes", Trait::hashes},
    {"batches", Trait::batches}};

void add_trait(Op& op, Trait trait) { op.traits |= uint64_t{1} << static_cast<int>(trait); }

void apply_word(Op& op, std::string_view word) {
  if (word == "forwards") {
    op.forwards_inputs = true;
  } else if (word == "commutes") {
    op.commutative = true;
  } else if (const auto trait = trait_words.find(word); trait != trait_words.end()) {
    add_trait(op, trait->second);
  } else if (!read_word(effect_words, word, op.effect) && !read_word(flow_words, word, op.flow) &&
             !read_word(call_words, word, op.call)) {
    fail("the traits of {} have the unknown word '{}'", op.name, word);
  }
}

}  // namespace

bool takes_state(const Op& op) {
  return std::ranges::any_of(
      op.inputs, [](const ArgDef& input) { return input.is_reference || input.type == DType::resource; });
}

void add_traits(Op& op, std::string_view line) {
  op.effect = op.stateful || writes_unflagged(op) ? Effect::write : Effect::none;
  if (op.effect == Effect::write && name_has_any(op, {"Apply"})) add_trait(op, Trait::trains);
  if (op.name.ends_with("Summary")) add_trait(op, Trait::bookkeeping);
  if (op.name.starts_with("Stateless") && !name_has_any(op, {"If", "Case", "While"}))
    add_trait(op, Trait::seeded);
  if (name_has_any(op, {"Quant", "Dequant"})) add_trait(op, Trait::quantization);
  if (line.empty()) return;
  const std::vector<std::string> words = split(line, ' ');
  if (words.size() < 2 || !read_word(rounding_words, words[1], op.rounding))
    fail("the traits of {} must start with its rounding", op.name);
  for (const std::string& word : std::span(words).subspan(2)) apply_word(op, word);
  if (op.has(Trait::monotone)) add_trait(op, Trait::elementwise);
  if (op.flow != Flow::none) op.effect = Effect::none;
  if (op.has(Trait::placeholder) || op.has(Trait::random) || holds_state(op)) op.effect = Effect::source;
}

}  // namespace graft
