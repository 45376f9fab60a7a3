#include <charconv>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/freeze/freeze.h"

namespace graft {
namespace {

[[noreturn]] void fail_to_parse_cut(std::string_view text, std::string_view cause) {
  throw Error(fmt::format("cannot read the input '{}': {}", text, cause),
              "write NAME, NAME=float32, NAME=[1,?,3] or NAME=float32[1,?,3]");
}

Shape parse_cut_shape(std::string_view inside, std::string_view whole) {
  Dims dims;
  if (trimmed(inside).empty()) return dims;
  for (const std::string& part : split(inside, ',')) {
    const std::string_view text = trimmed(part);
    int64_t& dim = dims.emplace_back(unknown_dim);
    if (text == "?" || text == "None") continue;
    const auto [stop, problem] = std::from_chars(text.data(), text.data() + text.size(), dim);
    if (problem != std::errc() || stop != text.data() + text.size() || dim < unknown_dim)
      fail_to_parse_cut(whole, fmt::format("'{}' is no dimension", text));
  }
  return dims;
}

Cut parse_cut(std::string_view text) {
  const size_t equals = text.find('=');
  Cut cut{std::string(trimmed(text.substr(0, equals)))};
  if (cut.tensor.empty()) fail_to_parse_cut(text, "it has no name");
  if (equals == std::string_view::npos) return cut;
  const std::string_view type = trimmed(text.substr(equals + 1));
  if (type.empty()) fail_to_parse_cut(text, "nothing follows the '='");
  const size_t bracket = type.find('[');
  if (const std::string_view name = trimmed(type.substr(0, bracket)); !name.empty()) {
    cut.dtype = parse_dtype(name);
    if (!cut.dtype) {
      throw Error(fmt::format("the input '{}' has an unknown type, '{}'", cut.tensor, name),
                  did_you_mean(name, dtype_names()));
    }
  }
  if (bracket == std::string_view::npos) return cut;
  if (type.back() != ']') fail_to_parse_cut(text, "its shape does not end with ']'");
  cut.shape = parse_cut_shape(type.substr(bracket + 1, type.size() - bracket - 2), text);
  return cut;
}

}  // namespace

std::vector<Cut> parse_cuts(std::string_view text) {
  std::vector<Cut> cuts;
  size_t start = 0;
  bool in_shape = false;
  for (size_t i = 0; i <= text.size(); ++i) {
    if (i < text.size() && (text[i] == '[' || text[i] == ']')) in_shape = text[i] == '[';
    if (i < text.size() && (in_shape || text[i] != ',')) continue;
    const std::string_view part = trimmed(text.substr(start, i - start));
    if (!part.empty()) cuts.push_back(parse_cut(part));
    start = i + 1;
  }
  return cuts;
}

}  // namespace graft
