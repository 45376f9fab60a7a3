#include "engine/notation/syntax.h"

namespace graft {

const Syntax* Syntax::keyword(std::string_view name) const {
  for (const Syntax& candidate : keywords) {
    if (candidate.text == name) return candidate.operands.data();
  }
  return nullptr;
}

std::optional<double> Syntax::number() const {
  if (const auto* integer = std::get_if<int64_t>(&literal)) return static_cast<double>(*integer);
  if (const auto* real = std::get_if<double>(&literal)) return *real;
  return std::nullopt;
}

const std::string* Syntax::string() const { return std::get_if<std::string>(&literal); }

bool is_op_name(std::string_view name) {
  const size_t first = name.find_first_not_of('_');
  return first != std::string_view::npos && name[first] >= 'A' && name[first] <= 'Z';
}

std::string_view op_of_symbol(std::string_view symbol) {
  if (symbol == "+") return "AddV2";
  if (symbol == "-") return "Sub";
  if (symbol == "*") return "Mul";
  return symbol == "/" ? "RealDiv" : "";
}

}  // namespace graft
