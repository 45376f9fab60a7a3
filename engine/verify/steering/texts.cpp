#include "engine/verify/steering/texts.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <cctype>

#include "engine/base/text.h"

namespace graft {
namespace {

/// The texts in the step's attributes and scalar operands.
std::vector<std::string> own_texts(const TapedStep& step) {
  std::vector<std::string> texts;
  for (const auto& [name, value] : step.node->attrs) {
    if (value.kind() == AttrValue::Kind::text && !name.starts_with('_')) texts.push_back(value.text());
  }
  for (size_t slot = 1; slot < step.inputs.size(); ++slot) {
    const Tensor& input = step.inputs[slot];
    if (input.dtype() == DType::string && input.size() == 1 && !step.varies(slot))
      texts.push_back(input.item<std::string>());
  }
  return texts;
}

/// The least and the greatest text that each alternative of the pattern may match, and the pattern itself.
void add_matches(const std::string& pattern, std::vector<std::string>& samples) {
  constexpr int longest = 32;
  constexpr size_t most_samples = 24;
  samples.push_back(pattern);
  std::vector<std::string> alternatives = split(pattern, '|');
  if (alternatives.size() > 1) alternatives.insert(alternatives.begin(), pattern);
  for (const std::string& alternative : alternatives) {
    std::string bounds[2];
    if (samples.size() >= most_samples) return;
    if (!RE2(alternative, RE2::Quiet).PossibleMatchRange(bounds, bounds + 1, longest)) continue;
    for (std::string& bound : bounds) {
      // What stands for "any character" there is no text that people send.
      std::ranges::replace_if(
          bound, [](unsigned char c) { return c > '~' || (c < ' ' && std::isspace(c) == 0); }, 'a');
      samples.push_back(bound);
    }
  }
}

}  // namespace

std::vector<std::string> variants_of_text(const std::string& text, const TapedStep& step) {
  constexpr std::string_view marks = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~ \t\n7A";
  constexpr int many_words = 300;
  std::string upper = text;
  for (char& c : upper) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  std::string long_text;
  for (int word = 0; word < many_words; ++word) long_text += text.substr(0, 32) + ' ';
  std::vector<std::string> variants{
      upper,      ' ' + text + ' ', text + "  " + text, text + ", " + text + '!',
      "É" + text, text + "é",       long_text,          ""};
  // Whatever limit a length has, one of these is beyond it in bytes but not in characters.
  for (std::string accents = "éé"; accents.size() <= 512; accents += accents) variants.push_back(accents);
  std::vector<std::string> samples;
  for (const std::string& pattern : own_texts(step)) add_matches(pattern, samples);
  for (const std::string& sample : samples)
    variants.insert(variants.end(),
                    {sample, text + sample, sample + text, fmt::format("{0} {1} {0}", sample, text)});
  for (const char mark : marks) variants.push_back(text + mark);
  return variants;
}

}  // namespace graft
