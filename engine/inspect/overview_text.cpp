#include <fmt/format.h>

#include "engine/base/columns.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/inspect/records.h"

namespace graft {
namespace {

using NameList = std::vector<std::string>;

std::string totals_text(const Json& totals, std::string_view element_noun) {
  return fmt::format("{}, with {} in {}", with_separators(totals["tensors"]),
                     counted(totals["elements"], element_noun), byte_count(totals["bytes"]));
}

std::string tag_sets_text(const Json& record) {
  NameList sets;
  for (const Json& tags : record["tag_sets"]) {
    const bool is_marked = record["tag_sets"].size() > 1 && tags == record["tags"];
    sets.push_back((tags.empty() ? "(no tags)" : join(tags.get<NameList>(), ",")) +
                   (is_marked ? " (shown)" : ""));
  }
  return join(sets, "; ");
}

std::string node_count_text(const Json& record) {
  int64_t in_functions = 0;
  for (const Json& function : record["functions"]) in_functions += function["nodes"].get<int64_t>();
  std::string text = with_separators(record["nodes"]);
  if (record["functions"].empty()) return text;
  return fmt::format("{}, and {} in {}", text, with_separators(in_functions),
                     counted(std::ssize(record["functions"]), "function"));
}

/// The `key` of each record.
NameList names_under(const Json& records, const char* key) {
  return mapped(records, [&](const Json& record) { return record[key].get<std::string>(); });
}

std::string headline_facts(const Json& record) {
  TextRows rows;
  const auto add = [&](const char* title, const std::string& value) {
    if (!value.empty()) rows.push_back({title, value});
  };
  NameList devices;
  for (const auto& device : record["devices"].items())
    devices.push_back(fmt::format("{} ({})", device.key(), counted(device.value(), "node")));
  add("Format",
      fmt::format("{}, producer {}", record["kind"].get<std::string>(), record["producer"].get<int>()));
  add("Tag sets", tag_sets_text(record));
  add("Nodes", node_count_text(record));
  if (record["variables"]["tensors"] != 0) add("Variables", totals_text(record["variables"], "parameter"));
  if (record["constants"]["tensors"] != 0) add("Constants", totals_text(record["constants"], "element"));
  add("Run first", list_some(record["initializers"].get<NameList>()));
  add("Devices", list_some(devices));
  add("Collections", list_some(names_under(record["collections"], "name")));
  add("Assets", list_some(names_under(record["assets"], "file")));
  return format_columns(rows);
}

std::string signature_text(const std::string& key, const Json& signature) {
  TextRows rows;
  for (const std::string role : {"input", "output"}) {
    for (const auto& item : signature[role + "s"].items()) {
      const Json& tensor = item.value();
      const std::string name = tensor.contains("components")
                                   ? join(tensor["components"].get<NameList>(), ", ")
                                   : tensor["name"].get<std::string>();
      rows.push_back({role, item.key(), tensor_type_text(tensor), name});
    }
  }
  const std::string method = signature["method"];
  return titled_section(fmt::format("Signature {}{}", key, method.empty() ? "" : " (" + method + ")"),
                        rows.empty() ? "  no inputs or outputs\n" : format_columns(rows, "  "));
}

std::string likely_ends_text(const Json& ends) {
  constexpr int64_t most_rows = 30;
  const auto row = [](const Json& end) { return NameList{end["name"], end["op"], tensor_type_text(end)}; };
  return first_rows(mapped(ends, row), most_rows);
}

std::string op_remark(const Json& op) {
  if (op["runs"]) return "";
  return op["needed"] ? "the interpreter lacks it" : "the interpreter lacks it, but no output needs it";
}

std::string op_table(const Json& record) {
  const bool has_functions = !record["functions"].empty();
  const auto cell = [](int64_t count) { return count == 0 ? "" : with_separators(count); };
  TextRows rows = {{"Op", has_functions ? "In the graph" : "Nodes", has_functions ? "In functions" : ""}};
  for (const Json& op : record["ops"])
    rows.push_back({op["op"], cell(op["in_graph"]), cell(op["in_functions"]), op_remark(op)});
  return "\n" + format_columns(rows, "", "lrr");
}

}  // namespace

std::string overview_text(const Json& record) {
  std::string text = headline_facts(record);
  for (const auto& signature : record["signatures"].items())
    text += signature_text(signature.key(), signature.value());
  if (record["signatures"].empty()) {
    const std::string inputs = likely_ends_text(record["likely_inputs"]);
    text += titled_section(
        "Likely inputs", inputs.empty() ? "  none; 'graft rewrite --inputs' makes any tensor one\n" : inputs);
    text += titled_section("Likely outputs", likely_ends_text(record["likely_outputs"]));
  }
  return text + op_table(record);
}

}  // namespace graft
