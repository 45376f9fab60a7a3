#include <fmt/format.h>

#include <array>

#include "engine/audit/diff.h"
#include "engine/base/json.h"
#include "engine/base/text.h"

namespace graft {
namespace {

struct DiffCounts {
  int64_t removed = 0;
  int64_t added = 0;
  int64_t changed = 0;
};

DiffCounts count_entries(const ModelDiff& diff) {
  DiffCounts counts;
  for (const DiffSection& section : diff) {
    for (const DiffEntry& entry : section.entries)
      ++(entry.after.empty() ? counts.removed : (entry.before.empty() ? counts.added : counts.changed));
  }
  return counts;
}

std::string section_title(const DiffSection& section) {
  constexpr std::array titles = {"graph", "function", "model"};
  return titles[static_cast<size_t>(section.kind)];
}

std::string entry_lines(const DiffEntry& entry) {
  std::string text;
  if (!entry.before.empty()) text += "- " + printable(entry.before) + "\n";
  if (entry.after.empty()) return text;
  // The notation cuts large constants short, so the two lines alone may not show what differs.
  const std::string remark = entry.aspects.empty() ? "" : "  # " + join(entry.aspects, ", ");
  return text + "+ " + printable(entry.after + remark) + "\n";
}

}  // namespace

std::string diff_text(const ModelDiff& diff) { return diff_text(diff, {}); }
std::string diff_json(const ModelDiff& diff) { return diff_json(diff, {}); }

std::string diff_text(const ModelDiff& diff, const DiffOptions& options) {
  const std::string caveat = options.ignored_attrs.empty()
                                 ? ""
                                 : fmt::format(", apart from the ignored attributes ({})",
                                               printable(join(options.ignored_attrs, ", ")));
  if (diff.empty())
    return caveat.empty() ? "The models have the same structure and values.\n"
                          : fmt::format("The models are the same{}.\n", caveat);
  std::string text;
  for (const DiffSection& section : diff) {
    text += fmt::format("@@ {}\n", printable(trimmed(section_title(section) + " " + section.function)));
    for (const DiffEntry& entry : section.entries) text += entry_lines(entry);
    text += "\n";
  }
  const DiffCounts counts = count_entries(diff);
  return text + fmt::format("{} removed, {} added, {} changed{}\n", with_separators(counts.removed),
                            with_separators(counts.added), with_separators(counts.changed), caveat);
}

std::string diff_json(const ModelDiff& diff, const DiffOptions& options) {
  Json entries = Json::array();
  for (const DiffSection& section : diff) {
    for (const DiffEntry& entry : section.entries) {
      entries.push_back({{"in", section_title(section)},
                         {"function", text_or_null(section.function)},
                         {"name", entry.name},
                         {"before", text_or_null(entry.before)},
                         {"after", text_or_null(entry.after)},
                         {"aspects", entry.aspects}});
    }
  }
  const DiffCounts counts = count_entries(diff);
  return json_text({{"format_version", 1},
                    {"same", diff.empty()},
                    {"ignored_attrs", options.ignored_attrs},
                    {"removed", counts.removed},
                    {"added", counts.added},
                    {"changed", counts.changed},
                    {"differences", std::move(entries)}});
}

}  // namespace graft
