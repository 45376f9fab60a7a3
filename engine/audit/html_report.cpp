#include <fmt/format.h>

#include <unordered_map>
#include <utility>

#include "engine/audit/record.h"
#include "engine/base/atomic_file.h"
#include "engine/base/columns.h"
#include "engine/base/embedded.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"

namespace graft {
namespace {

/// Writes firings as the arrays that assets/report.js unpacks, with each text replaced by its index in one
/// table. That keeps the page small, and a search then reads each name once.
class FiringPacker {
 public:
  Json pack(const Firing& firing) {
    return Json::array({text(firing.rewriter->id), firing.round, text(firing.function), texts(firing.removed),
                        texts(firing.added), texts(firing.changed), pairs(firing.successors),
                        firing.evidence ? evidence(*firing.evidence) : Json()});
  }

  const Json& table() const { return table_; }

 private:
  size_t text(const std::string& value) {
    const auto [place, is_new] = indices_.try_emplace(value, table_.size());
    if (is_new) table_.push_back(printable(value));
    return place->second;
  }

  Json texts(const std::vector<std::string>& values) {
    return mapped(values, [&](const std::string& value) { return text(value); });
  }

  Json pairs(const std::vector<std::pair<std::string, std::string>>& values) {
    return mapped(values,
                  [&](const auto& pair) { return Json::array({text(pair.first), text(pair.second)}); });
  }

  static Json ports(const std::vector<Port>& values) {
    return mapped(values, [](Port port) { return Json::array({port.node, port.index}); });
  }

  /// A constant's value, or the attributes that are not the op's defaults.
  static std::string details(const Node& node) {
    constexpr size_t most_characters = 200;
    if (constant_of(node) != nullptr) return shortened(to_string(node.attr("value")), most_characters);
    std::vector<std::string> attrs;
    for (const auto& [name, value] : node.attrs) {
      const AttrDef* declared = node.op->find_attr(name);
      if (name.starts_with('_') || (declared != nullptr && declared->default_value == value)) continue;
      attrs.push_back(name + "=" + to_string(value));
    }
    return shortened(join(attrs, ", "), most_characters);
  }

  Json excerpt(const Excerpt& side) {
    Json nodes = Json::array();
    for (const Excerpt::Entry& entry : side.nodes) {
      const Node& node = *entry.node;
      nodes.push_back(Json::array({entry.id, text(node.name), text(node.op->name), text(details(node)),
                                   ports(entry.inputs), entry.control_inputs}));
    }
    return Json::array({std::move(nodes), ports(side.results)});
  }

  Json evidence(const Evidence& shown) {
    Json inputs = Json::array();
    for (const Evidence::Input& input : shown.inputs) {
      const std::string type = input.dtype == DType::invalid ? "?" : describe_type(input.dtype, input.shape);
      inputs.push_back(Json::array({input.port.node, input.port.index, text(input.name), text(type)}));
    }
    return Json::array(
        {pairs(shown.bindings), std::move(inputs), excerpt(shown.before), excerpt(shown.after)});
  }

  std::unordered_map<std::string, size_t> indices_;
  Json table_ = Json::array();
};

/// Without any '<', nothing in the data can end the script element that holds it.
std::string json_for_page(const Json& value) { return join(split(json_line(value), '<'), "\\u003c"); }

void write_report_data(const Audit& audit, AtomicFile& file) {
  Json summary = summary_record(audit);
  summary.erase("timings");
  for (size_t i = 0; i < audit.journal.tallies().size(); ++i)
    summary["rules"][i]["text"] = audit.journal.tallies()[i].rewriter->text;
  for (size_t i = 0; i < audit.checks.size(); ++i) summary["checks"][i]["text"] = audit.checks[i].check->text;
  file.write(fmt::format("{{\"audit\":{},\n\"firings\":[", json_for_page(summary)));
  FiringPacker packer;
  const char* separator = "\n";
  for (const Firing& firing : audit.journal.firings()) {
    file.write(std::exchange(separator, ",\n"));
    file.write(json_line(packer.pack(firing)));
  }
  file.write(fmt::format("],\n\"texts\":{}}}", json_for_page(packer.table())));
}

}  // namespace

void write_report(const Audit& audit, const std::filesystem::path& path) {
  const std::string assets = "engine/audit/assets/";
  // In the template, @NAME@ stands for the asset of that name, or for the data.
  const std::vector<std::string> parts = split(embedded_file(assets + "report.html"), '@');
  AtomicFile file(path);
  for (size_t i = 0; i < parts.size(); ++i) {
    if (i % 2 == 0) {
      file.write(parts[i]);
    } else if (parts[i] == "data") {
      write_report_data(audit, file);
    } else {
      file.write(embedded_file(assets + parts[i]));
    }
  }
  file.commit();
}

}  // namespace graft
