#include <algorithm>
#include <cmath>

#include "engine/base/text.h"
#include "engine/interpreter/kernels/stateful/parts.h"
#include "engine/tensor/convert.h"

namespace graft::stateful {
namespace {

Tensors assert_condition(const KernelCall& call) {
  if (call.input(0).item<bool>()) return {};
  std::vector<std::string> data;
  for (const Tensor& tensor : call.inputs.subspan(1)) {
    data.push_back(tensor.object()
                       ? describe_type(tensor)
                       : format_values(tensor, std::max<int64_t>(1, call.attr("summarize").integer())));
  }
  fail("assertion failed: {}", join(data, " "));
}

Tensors check_numerics(const KernelCall& call) {
  for (const double value : to_doubles(call.input(0))) {
    if (!std::isfinite(value))
      fail("{}: the tensor holds {}", call.attr("message").text(), std::isnan(value) ? "NaN" : "an infinity");
  }
  return {call.input(0)};
}

Tensors first_input(const KernelCall& call) { return {call.input(0)}; }

std::string printed_text(std::string_view text) {
  constexpr std::string_view escaped = "\n\r\t\"'\\";
  constexpr std::string_view letters = "nrt\"'\\";
  std::string printed = "\"";
  for (const char letter : text) {
    if (escaped.find(letter) != std::string_view::npos) {
      printed += {'\\', letters[escaped.find(letter)]};
    } else if (static_cast<unsigned char>(letter) < ' ' || letter == '\x7f') {
      printed += fmt::format("\\{:03o}", static_cast<int>(letter));
    } else {
      printed += letter;
    }
  }
  return printed + '"';
}

std::string printed_element(const Tensor& scalar) {
  if (scalar.dtype() == DType::string) return printed_text(scalar.item<std::string>());
  if (is_integer(scalar.dtype())) return format_element(scalar, 0);
  const double value = to_doubles(scalar).front();
  const bool is_double = scalar.dtype() == DType::float64;
  // The fewest digits that always read back are used only where the usual number does not.
  std::string usual = fmt::format("{:.{}g}", value, is_double ? 15 : 6);
  const double read_back =
      is_double ? std::strtod(usual.c_str(), nullptr) : std::strtof(usual.c_str(), nullptr);
  return read_back == value || std::isnan(value) ? usual : fmt::format("{:.{}g}", value, is_double ? 17 : 9);
}

/// As tf.print shows it, with `ends` entries at each end of an axis, or all when that is negative.
std::string printed_tensor(const Tensor& tensor, int64_t ends, int depth) {
  if (tensor.rank() == 0) return printed_element(tensor);
  const Dims inner(tensor.dims().begin() + 1, tensor.dims().end());
  const std::string gap = inner.empty() ? " " : std::string(inner.size(), '\n') + std::string(depth + 1, ' ');
  const int64_t count = tensor.dim(0);
  std::vector<std::string> parts;
  for (int64_t i = 0; i < count; ++i) {
    if (i == ends && count - ends > ends) {
      parts.emplace_back("...");
      i = count - ends - 1;
    } else {
      parts.push_back(printed_tensor(tensor.part(i * element_count(inner), inner), ends, depth + 1));
    }
  }
  return "[" + join(parts, gap) + "]";
}

Tensors format_tensors(const KernelCall& call) {
  const std::string& placeholder = call.attr("placeholder").text();
  std::string_view rest = call.attr("template").text();
  std::string text;
  for (const Tensor& tensor : call.inputs) {
    const size_t place = rest.find(placeholder);
    if (place == std::string_view::npos) fail("the template has fewer placeholders than there are inputs");
    text += rest.substr(0, place);
    text += tensor.size() == 0 ? "[]" : printed_tensor(tensor, call.attr("summarize").integer(), 0);
    rest.remove_prefix(place + placeholder.size());
  }
  return {Tensor::scalar(text + std::string(rest))};
}

}  // namespace

std::vector<Kernel> check_kernels() {
  return {
      {"Assert", assert_condition, unknown_outputs},
      {"CheckNumerics", check_numerics, like_first_input, untouched},
      {"CheckNumericsV2", check_numerics, like_first_input, untouched},
      // Printing may name a file to write to, so it is left out.
      {"Print", first_input, like_first_input, untouched},
      {"PrintV2", no_results, unknown_outputs},
      {"StringFormat", format_tensors, scalar_output},
  };
}

}  // namespace graft::stateful
