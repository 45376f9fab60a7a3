#include "engine/notation/syntax.h"

#include <map>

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
  static const std::map<std::string_view, std::string_view> ops = {
      {"+", "AddV2"},         {"-", "Sub"},    {"*", "Mul"},      {"/", "RealDiv"},    {"//", "FloorDiv"},
      {"%", "FloorMod"},      {"**", "Pow"},   {"<", "Less"},     {"<=", "LessEqual"}, {">", "Greater"},
      {">=", "GreaterEqual"}, {"==", "Equal"}, {"!=", "NotEqual"}};
  return ops.at(symbol);
}

std::string_view op_of_arithmetic(const Syntax& syntax) {
  if (syntax.kind == Syntax::Kind::unary && syntax.text == "-") return "Neg";
  const bool is_basic = syntax.text == "+" || syntax.text == "-" || syntax.text == "*" || syntax.text == "/";
  return syntax.kind == Syntax::Kind::binary && is_basic ? op_of_symbol(syntax.text) : "";
}

}  // namespace graft
