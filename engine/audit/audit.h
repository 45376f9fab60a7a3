#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "engine/audit/audit_diff.h"
#include "engine/graph/journal.h"
#include "engine/graph/model.h"
#include "engine/rewrite/checks.h"
#include "engine/rewrite/driver.h"
#include "engine/verify/trials/verdict.h"

// The record of a rewrite, made from its journal: JSON (record.h), the summary, the HTML report, and a node's
// history (history.h); also the difference of two models (diff.h) or two audits (audit_diff.h, baseline.h),
// and findings for code scanning (sarif.h). An audit of any release must stay readable, and a name from a
// model is always shown as text, never as markup.

namespace graft {

/// Raised when a key changes its meaning or goes away. New keys may come without it.
constexpr int audit_format_version = 1;

/// How many nodes a model has, and of which ops.
struct Census {
  /// Of the main graph.
  int64_t nodes = 0;
  int64_t functions = 0;
  int64_t function_nodes = 0;
  /// In the main graph and the functions together.
  std::map<std::string, int64_t> ops{};
};
Census take_census(const Model& model);

/// The model that was read, or the one that came out.
struct AuditedModel {
  /// As the user gave it; empty when there is none.
  std::string path{};
  /// Empty when it was not computed.
  std::string sha256{};
  Census census{};
};

/// What callers of a model rely on: by key, the type and shape of each input and output.
struct AuditedSignature {
  struct TensorType {
    /// Invalid for a node that is only run, and where the type is not known.
    DType dtype = DType::invalid;
    Shape shape{};
  };
  std::map<std::string, TensorType> inputs{};
  std::map<std::string, TensorType> outputs{};
  /// "tensorflow/serving/predict". TensorFlow Serving refuses a request of another method.
  std::string method{};
};
using AuditedSignatures = std::map<std::string, AuditedSignature>;
/// A graph without signatures gets `serving_default`, with the names of its boundary as keys.
AuditedSignatures audited_signatures(const Model& model);

/// How a rewrite differs from the earlier audit at `path`.
struct BaselineComparison {
  std::string path{};
  AuditDiff diff{};
};

/// Seconds on the wall clock: the only part of an audit that differs between runs.
struct Timings {
  /// In the order they ran.
  std::vector<std::pair<std::string, double>> stages{};
  /// By rule id, over all rounds.
  std::map<std::string, double> rules{};
};

/// Everything about one rewrite.
struct Audit {
  std::string graft_version{};
  /// By flag without its dashes, such as "rules". A switch that is on has the one value "true".
  std::map<std::string, std::vector<std::string>> options{};
  AuditedModel input{};
  AuditedModel output{};
  /// False after a dry run, or when the result was not accepted.
  bool output_written = false;
  /// In the main graph, before any rule.
  int64_t frozen_nodes = 0;
  /// Of the result.
  Boundary boundary{};
  /// In the result's main graph. Needed only for `write_audit` and `write_report`.
  std::vector<std::string> result_nodes{};
  std::vector<std::string> notes{};
  std::vector<PackIdentity> packs{};
  Journal journal = Journal();
  Stop stop{};
  Verdict verdict{};
  Timings timings{};
  /// None unless the rules ended well.
  std::vector<CheckResult> checks{};
  Overrides overrides{};
  std::vector<LockDeparture> lock_departures{};
  /// Before any rule, and of the result.
  Cost frozen_cost{};
  Cost output_cost{};
  /// Of the result. A run that only counts its firings may leave them out.
  AuditedSignatures signatures{};
  /// So that an earlier audit's rules can be found among these.
  FormerIds former_ids{};
  std::optional<BaselineComparison> baseline{};
  /// The same as `result_nodes`, for each function of the result, with its arguments.
  std::map<std::string, std::vector<std::string>> result_function_nodes{};
};

/// Fills `result_nodes` and `result_function_nodes`.
void list_result_nodes(const Model& result, Audit& audit);

/// The record that schemas/audit.schema.json describes. It appears whole or not at all; "-" is standard
/// output. The journal must have kept its firings.
void write_audit(const Audit& audit, const std::filesystem::path& path);
/// The same without "firings" and the untouched nodes.
std::string summary_json(const Audit& audit);
/// For a terminal. Apart from its notes and a culprit, it fits one screen whatever the model.
std::string summary_text(const Audit& audit);
/// One HTML file that needs nothing else. The journal must have kept its firings.
void write_report(const Audit& audit, const std::filesystem::path& path);

/// The audit's "verification" as a document of its own, with a "format_version".
std::string verdict_json(const Verdict& verdict);

}  // namespace graft
