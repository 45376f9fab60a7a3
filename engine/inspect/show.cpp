#include "engine/inspect/show.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/inspect/records.h"
#include "engine/tensor/convert.h"
#include "proto/tensor.pb.h"

namespace graft {
namespace {

/// The outlines to show, with only the signature that was asked for.
std::vector<MetaGraphOutline> select_outlines(std::vector<MetaGraphOutline> outlines,
                                              const ShowQuery& query) {
  std::ranges::stable_sort(outlines, {}, &MetaGraphOutline::tags);
  if (query.all || !query.tag_set) return outlines;
  std::vector<std::string> wanted = split(*query.tag_set, ',');
  std::erase(wanted, "");
  std::vector<std::string> known;
  for (MetaGraphOutline& outline : outlines) {
    known.push_back(quoted_text(join(outline.tags, ",")));
    if (std::set(outline.tags.begin(), outline.tags.end()) != std::set(wanted.begin(), wanted.end()))
      continue;
    if (!query.signature) return {outline};
    known = keys_of(outline.signatures);
    std::erase_if(outline.signatures, [&](const auto& entry) { return entry.first != *query.signature; });
    if (!outline.signatures.empty()) return {outline};
    throw Error(fmt::format("no signature is named '{}'", *query.signature),
                "there are: " + list_some(known, 20));
  }
  throw Error(fmt::format("no meta graph has the tag set '{}'", *query.tag_set),
              "there are: " + list_some(known, 20));
}

std::string quoted_items(const std::vector<std::string>& items) {
  return join(mapped(items, quoted_text), ", ");
}

std::string tag_set_lines(const std::vector<MetaGraphOutline>& outlines) {
  std::string text = "The given SavedModel contains the following tag-sets:\n";
  for (const MetaGraphOutline& outline : outlines) {
    std::vector<std::string> tags = outline.tags;
    std::ranges::sort(tags);
    text += quoted_text(join(tags, ", ")) + "\n";
  }
  return text;
}

std::string op_set_line(const MetaGraphOutline& outline) {
  return fmt::format("The MetaGraph with tag set [{}] contains the following ops: {}\n",
                     quoted_items(outline.tags),
                     outline.ops.empty() ? "set()" : "{" + quoted_items(outline.ops) + "}");
}

std::string signature_key_lines(const MetaGraphOutline& outline) {
  std::string text = "The given SavedModel MetaGraphDef contains SignatureDefs with the following keys:\n";
  for (const auto& [key, signature] : outline.signatures)
    text += fmt::format("SignatureDef key: \"{}\"\n", printable(key));
  return text;
}

std::string signature_lines(const Signature& signature, std::string_view indent) {
  std::string text;
  const auto line = [&](const std::string& content) {
    text.append(indent).append(printable(content)).append("\n");
  };
  for (const auto& [role, tensors] :
       {std::pair("input", &signature.inputs), {"output", &signature.outputs}}) {
    line(fmt::format("The given SavedModel SignatureDef contains the following {}(s):", role));
    for (const auto& [key, tensor] : *tensors) {
      const Shape& shape = tensor.shape;
      line(fmt::format("  {}s['{}'] tensor_info:", role, key));
      line("      dtype: " + pb::DataType_Name(static_cast<pb::DataType>(tensor.dtype)));
      line("      shape: " +
           (shape.has_rank() ? fmt::format("({})", fmt::join(shape.dims(), ", ")) : "unknown_rank"));
      line("      name: " + tensor.tensor);
    }
  }
  line("Method name is: " + signature.method);
  return text;
}

std::string whole_outline_lines(const MetaGraphOutline& outline) {
  std::string text = fmt::format("\nMetaGraphDef with tag-set: '{}' contains the following SignatureDefs:\n",
                                 printable(join(outline.tags, ", ")));
  for (const auto& [key, signature] : outline.signatures)
    text += fmt::format("\nsignature_def['{}']:\n{}", printable(key), signature_lines(signature, "  "));
  return text + op_set_line(outline);
}

std::string outlines_json(const std::vector<MetaGraphOutline>& outlines) {
  Json records = Json::array();
  for (const MetaGraphOutline& outline : outlines)
    records.push_back({{"tags", outline.tags},
                       {"signatures", signature_records(outline.signatures)},
                       {"ops", outline.ops}});
  return json_text({{"format_version", 1}, {"meta_graphs", std::move(records)}});
}

}  // namespace

std::string show_saved_model(std::vector<MetaGraphOutline> meta_graphs, const ShowQuery& query,
                             Rendering rendering) {
  const std::vector<MetaGraphOutline> outlines = select_outlines(std::move(meta_graphs), query);
  if (rendering == Rendering::json) return outlines_json(outlines);
  std::string text;
  if (query.all) {
    for (const MetaGraphOutline& outline : outlines) text += whole_outline_lines(outline);
    return text;
  }
  if (!query.tag_set) {
    if (query.list_ops) text = "--list_ops must be paired with a tag-set or with --all.\n";
    return text + tag_set_lines(outlines);
  }
  if (query.list_ops) text = op_set_line(outlines[0]);
  if (!query.signature) return text + signature_key_lines(outlines[0]);
  return text + signature_lines(outlines[0].signatures.begin()->second, "");
}

}  // namespace graft
