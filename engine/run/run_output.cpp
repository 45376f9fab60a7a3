#include "engine/base/error.h"
#include "engine/base/json.h"
#include "engine/base/text.h"
#include "engine/run/run.h"
#include "engine/tensor/convert.h"

namespace graft {
namespace {

std::string_view outcome_word(Fetched::Outcome outcome) {
  switch (outcome) {
    case Fetched::Outcome::computed: return "computed";
    case Fetched::Outcome::dead: return "dead";
    case Fetched::Outcome::unsupported: return "unsupported";
    case Fetched::Outcome::failed: break;
  }
  return "failed";
}

/// JSON has no numbers for NaN and the infinities, so they are the strings "nan", "inf" and "-inf".
Json flat_values(const Tensor& tensor) {
  if (tensor.dtype() == DType::string) return tensor.values<std::string>();
  Json values = Json::array();
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const std::string text = format_element(tensor, i);
    Json number = Json::parse(text, nullptr, false);
    values.push_back(number.is_discarded() ? Json(text) : std::move(number));
  }
  return values;
}

Json output_json(const RunReport::Output& output, bool with_values) {
  const Fetched& fetched = output.fetched;
  Json entry = {{"name", output.name}, {"outcome", outcome_word(fetched.outcome)}};
  if (!fetched.problem.empty()) entry["problem"] = fetched.problem;
  if (!fetched.value.valid()) return entry;
  entry["dtype"] = to_string(fetched.value.dtype());
  entry["shape"] = fetched.value.dims();
  if (with_values) entry["values"] = flat_values(fetched.value);
  return entry;
}

std::string output_text(const Fetched& fetched, bool with_values) {
  constexpr int64_t most_shown = 100;
  if (!fetched.value.valid()) return "done";
  return describe_type(fetched.value) + (with_values ? " = " + format_values(fetched.value, most_shown) : "");
}

}  // namespace

std::vector<std::string> run_problems(const RunReport& report) {
  std::vector<std::string> problems;
  for (const auto& [name, fetched] : report.outputs) {
    if (!fetched.problem.empty())
      problems.push_back(fmt::format("no value for '{}': {}", name, fetched.problem));
  }
  if (!report.shape_check) return problems;
  for (const std::string& contradiction : report.shape_check->contradictions)
    problems.push_back(contradiction);
  return problems;
}

std::string run_text(const RunReport& report, bool with_values) {
  std::string text;
  for (const auto& [name, fetched] : report.outputs) {
    if (!fetched.problem.empty()) continue;
    text += printable(fmt::format("{}: {}", name, output_text(fetched, with_values))) + "\n";
  }
  if (const auto& check = report.shape_check) {
    text += fmt::format("Checked {} against shape inference: {} of known rank, {} of known shape, {}.\n",
                        counted(check->tensors, "tensor"), with_separators(check->ranked),
                        with_separators(check->fully_known),
                        counted(std::ssize(check->contradictions), "contradiction"));
  }
  return text;
}

std::string run_json(const RunReport& report, bool with_values) {
  Json document = {{"format_version", 1}, {"outputs", Json::array()}};
  for (const RunReport::Output& output : report.outputs)
    document["outputs"].push_back(output_json(output, with_values));
  if (const auto& check = report.shape_check) {
    document["shape_check"] = {{"tensors", check->tensors},
                               {"ranked", check->ranked},
                               {"fully_known", check->fully_known},
                               {"contradictions", check->contradictions}};
  }
  return json_text(document);
}

}  // namespace graft
