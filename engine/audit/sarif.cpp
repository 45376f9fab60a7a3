#include "engine/audit/sarif.h"

#include <utility>

#include "engine/audit/sarif_places.h"
#include "engine/base/atomic_file.h"
#include "engine/base/file.h"
#include "engine/base/hash.h"
#include "engine/base/standard_streams.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/base/version.h"
#include "engine/io/save.h"
#include "engine/packs/pack_location.h"

namespace graft {
namespace {

constexpr const char* sarif_schema =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// In SARIF a brace starts a placeholder and "[a](b)" is a link, but a user's text must stay text.
Json sarif_message(std::string_view text) {
  std::string plain;
  for (const char letter : join(mapped(split(text, '\n'), printable), "\n")) {
    if (letter == '(' && plain.ends_with(']')) plain += ' ';
    plain.append(letter == '{' || letter == '}' ? 2 : 1, letter);
  }
  return {{"text", plain}};
}

/// What a result and a notification have in common.
Json sarif_entry(const Diagnostic& diagnostic, SarifPlaces& places) {
  Json entry = {{"level", to_string(diagnostic.severity)},
                {"message", sarif_message(diagnostic.message + (diagnostic.hint.empty() ? "" : "\n") +
                                          diagnostic.hint)}};
  if (diagnostic.span) entry["locations"][0]["physicalLocation"] = places.of_span(diagnostic.span);
  return entry;
}

Json sarif_node(const std::string& node, const std::string& function) {
  return {{"name", node}, {"fullyQualifiedName", function.empty() ? node : function + "/" + node}};
}

class SarifResults {
 public:
  explicit SarifResults(SarifPlaces& places) : places_(places) {}

  void add(const Finding& finding) {
    Json& rule = rules_[finding.rule];
    rule["id"] = finding.rule;
    if (!finding.description.empty()) rule["shortDescription"] = sarif_message(trimmed(finding.description));
    Json result = {{"ruleId", finding.rule}};
    result.update(sarif_entry(finding.diagnostic, places_));
    if (!finding.diagnostic.span && !finding.file.empty())
      result["locations"][0]["physicalLocation"] = places_.of_file(finding.file);
    for (const std::string& node : finding.nodes)
      result["locations"][0]["logicalLocations"].push_back(sarif_node(node, finding.function));
    result["partialFingerprints"]["primaryLocationLineHash"] = fingerprint(finding);
    results_.push_back(std::move(result));
  }

  Json rules() const {
    return mapped(rules_, [](const auto& entry) { return entry.second; });
  }
  const Json& results() const { return results_; }

 private:
  /// Without one, code scanning tells results apart by their lines, and a check's nodes share one line.
  std::string fingerprint(const Finding& finding) {
    const uint64_t hash = hash_bytes(finding.rule + "\n" + finding.subject);
    return fmt::format("{:016x}:{}", hash, ++occurrences_[hash]);
  }

  SarifPlaces& places_;
  std::map<std::string, Json> rules_;
  std::map<uint64_t, int64_t> occurrences_;
  Json results_ = Json::array();
};

std::string sarif_text(const SarifLog& log) {
  SarifPlaces places;
  SarifResults results(places);
  for (const Finding& finding : log.findings) results.add(finding);
  const Json invocation = {{"executionSuccessful", log.ran_to_its_end},
                           {"toolExecutionNotifications", mapped(log.notices, [&](const Diagnostic& notice) {
                              return sarif_entry(notice, places);
                            })}};
  const Json run = {
      {"tool", {{"driver", {{"name", "graft"}, {"version", version()}, {"rules", results.rules()}}}}},
      {"invocations", Json::array({invocation})},
      {"columnKind", "unicodeCodePoints"},
      {"originalUriBaseIds", places.bases()},
      {"results", results.results()},
      {"artifacts", places.artifacts()}};
  return json_text({{"$schema", sarif_schema}, {"version", "2.1.0"}, {"runs", Json::array({run})}});
}

/// Whether writing there could lose anything but an earlier log.
bool holds_other_than_sarif(const std::filesystem::path& path) {
  std::error_code absent;
  if (is_standard_output(path) || is_standard_error(path) || !std::filesystem::is_regular_file(path, absent))
    return false;
  const FileContent content = read_file(path);
  if (trimmed(content.bytes).empty()) return false;
  const auto document = nlohmann::json::parse(content.bytes, nullptr, false);
  return !document.contains("runs") || !document.contains("version");
}

void add_ending_error(const std::vector<Diagnostic>& diagnostics, SarifLog& log) {
  log.ran_to_its_end = false;
  for (const Diagnostic& diagnostic : diagnostics) {
    if (diagnostic.span) {
      log.add_pack_problem(diagnostic);
    } else {
      log.notices.push_back(diagnostic);
    }
  }
}

void write_sarif(const SarifLog& log) {
  const std::filesystem::path& path = log.path;
  if (path.empty()) return;
  if (!log.spares_inputs && holds_other_than_sarif(path)) {
    throw Error(fmt::format("--sarif {} was not written: that file is no SARIF log, and may be an input",
                            path.string()),
                "name another file, or remove this one");
  }
  write_file(path, sarif_text(log));
}

}  // namespace

void SarifLog::check_overwriting(FileAccesses files) {
  files.writes.push_back({"--sarif", std::exchange(path, {})});
  graft::check_overwriting(files);
  path = files.writes.back().path;
  spares_inputs = true;
}

void with_sarif(const std::filesystem::path& path, const RuleOptions& rules, FileAccesses named,
                const std::function<void(SarifLog&)>& work) {
  SarifLog log{path};
  if (path.empty()) return work(log);
  check_destination(path, Format::text_graph);
  for (const std::string& pack : rules.packs) {
    if (has_yaml_extension(pack)) named.reads.push_back({pack});
  }
  named.writes.push_back({"--sarif", path});
  check_overwriting(named);
  try {
    work(log);
  } catch (const Error& error) {
    std::vector<Diagnostic> diagnostics = error.diagnostics();
    add_ending_error(diagnostics, log);
    try {
      write_sarif(log);
    } catch (const Error& second) {
      diagnostics.push_back(second.diagnostics()[0]);
      throw Error(std::move(diagnostics));
    }
    throw;
  }
  write_sarif(log);
}

}  // namespace graft
