#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/audit/audit.h"
#include "engine/freeze/freeze.h"
#include "engine/io/load.h"
#include "engine/io/save.h"
#include "engine/packs/load_rules.h"
#include "engine/verify/verify.h"

// The top of the engine puts the folders below together into what users call: this file `rewrite`, commands.h
// the other commands that take several folders, and graph_builder.h the making of graphs. The command line
// calls the same functions, and adds only flags, printing and exit codes.
//
// Nothing here prints, or knows a rule by name. A rewrite checks all its paths before it starts, and
// writes the model only when it is accepted. These headers are installed (include/headers.txt), so what they
// declare stays in every later release.

namespace graft {

struct RewriteOptions {
  /// `keep_reference` is set to suit `verification`.
  FreezeOptions freezing{};
  VerifyOptions verification{};
  /// Write inferred shapes into `_output_shapes`.
  bool add_shapes = false;
  /// List in `original_node_names` the nodes that a new one stands for.
  bool record_origins = false;
  /// Without this and without verifying, firings are only counted, which is faster.
  bool keep_firings = true;
  /// Told what is being worked on, as that changes.
  std::function<void(std::string_view)> on_progress{};
};

struct Outcome {
  enum class Status {
    accepted,
    /// The results differ, the rules never settled, a `fires` count was not met, a pack's check failed, or
    /// the rewrite is not the baseline's.
    rejected,
    /// A full check was required, and could not be made.
    not_fully_checked,
  };

  Status status = Status::accepted;
  /// Not to be used unless accepted.
  Model model;
  Audit audit;
};

/// Freezes the model and applies the rules, by turns until nothing changes, runs the packs' checks, and
/// verifies the result.
Outcome rewrite(Model model, const RuleSet& rules, const RewriteOptions& options = {});

/// A rewrite from files to files, as `graft rewrite` does it.
struct RewriteJob {
  std::filesystem::path model;
  LoadOptions loading{};
  RuleOptions rules{};
  RewriteOptions rewriting{};
  /// Prefix and path of each model to join in, and the tensors to connect: see `import_model`.
  std::vector<std::pair<std::string, std::filesystem::path>> imports{};
  std::vector<std::pair<std::string, std::string>> input_map{};
  /// May be empty in a dry run.
  std::filesystem::path out{};
  /// By default from the ending of `out`. It sets `rewriting.freezing.for_saved_model`.
  std::optional<Format> format{};
  bool dry_run = false;
  /// Each is written whatever the outcome, unless its path is empty.
  std::filesystem::path audit{};
  std::filesystem::path report{};
  /// Compute the digests of input and output even without an audit or a report.
  bool wants_digests = false;
  /// For the audit to record.
  std::map<std::string, std::vector<std::string>> flags{};
  std::function<void(const Diagnostic&)> on_warning{};
  /// Files that the caller read to make the job, such as its feeds. Nothing is written over them.
  std::vector<std::filesystem::path> other_inputs{};
  /// An earlier audit. The result is rejected if its firings by rule, op counts or signatures are others.
  std::filesystem::path baseline{};
  /// Where to write what is at fault as SARIF, also when the job fails with an error; unless empty.
  std::filesystem::path sarif{};
  /// A directory for the inputs that verification used. It is written whatever the outcome.
  std::filesystem::path save_feeds{};
  /// Keep every firing in the outcome's audit, even if no file records them.
  bool wants_firings = false;
  /// Sees an accepted result before it is written, in a dry run too, and may change its status.
  std::function<void(Outcome&, Format)> review{};
};

/// Writes `out` only when the outcome is accepted.
Outcome rewrite_files(const RewriteJob& job);

/// The model frozen, for searching it or explaining a rule.
Model as_rules_see_it(const Model& model, FreezeOptions options);

/// Seconds by stage and by rule, slowest rules first.
std::string profile_text(const Timings& timings);

}  // namespace graft
