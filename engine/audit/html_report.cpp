#include <fmt/format.h>

#include <utility>

#include "engine/audit/history_sentences.h"
#include "engine/audit/record.h"
#include "engine/audit/report_packing.h"
#include "engine/base/atomic_file.h"
#include "engine/base/embedded.h"
#include "engine/base/text.h"

namespace graft {
namespace {

/// Without any '<', nothing in the data can end the script element that holds it.
std::string json_for_page(const Json& value) { return join(split(json_line(value), '<'), "\\u003c"); }

/// The audit's summary, with what the page shows beside each rule and check.
Json summary_for_page(const Audit& audit, const StoredAudit& stored) {
  Json summary = summary_record(audit);
  summary.erase("timings");
  for (size_t i = 0; i < audit.journal.tallies().size(); ++i) {
    const Rewriter& rule = *audit.journal.tallies()[i].rewriter;
    summary["rules"][i]["text"] = rule.text;
    summary["rules"][i]["given"] = flags_behind(stored, rule.id);
  }
  for (size_t i = 0; i < audit.checks.size(); ++i) summary["checks"][i]["text"] = audit.checks[i].check->text;
  return summary;
}

/// An item at a time, since the whole would take much memory.
template <typename Items, typename Pack>
void write_packed(AtomicFile& file, std::string_view key, const Items& items, const Pack& pack) {
  file.write(fmt::format(",\n\"{}\":[", key));
  const char* separator = "";
  for (const auto& item : items) file.write(std::exchange(separator, ",\n") + json_for_page(pack(item)));
  file.write("]");
}

void write_report_data(const Audit& audit, AtomicFile& file) {
  const StoredAudit stored = as_stored(audit);
  const HistoryIndex index(stored);
  const HistoryLookup lookup(index);
  TextTable texts;
  file.write("{\"audit\":" + json_for_page(summary_for_page(audit, stored)));
  write_packed(file, "firings", audit.journal.firings(),
               [&](const Firing& firing) { return packed_firing(firing, texts); });
  write_packed(file, "events", index.events(),
               [&](const LinkedEvent& event) { return packed_event(event, texts); });
  write_packed(file, "histories", index.subjects(),
               [&](const Subject& subject) { return packed_history(index, subject, texts); });
  write_packed(file, "aliases", lookup.aliases(),
               [&](const std::string& alias) { return packed_alias(lookup, alias, texts); });
  file.write(",\n\"texts\":" + json_for_page(texts.all()) + "}");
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
