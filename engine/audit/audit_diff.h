#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

// How one rewrite differs from another, by their audits: `graft diff A.json B.json` and `--baseline`.

namespace graft {

/// One figure that two audits give differently.
struct AuditDifference {
  /// `firings` are those of rules, and `steps` those of graft's own steps, such as "graft/weights".
  enum class Part { packs, firings, ops, signatures, verdict, flops, bytes, steps };
  /// Nothing on the side that lacks the pack or the key. A count that is lacking is 0.
  using Value = std::variant<std::monostate, int64_t, std::string>;

  Part part;
  /// A pack, a rule, an op, "serving_default input x", ...
  std::string name;
  Value before{};
  Value after{};

  /// Bytes and steps are only shown, since new weights alone can change them.
  bool counts() const { return part != Part::bytes && part != Part::steps; }
  bool fails_baseline() const {
    return part == Part::firings || part == Part::ops || part == Part::signatures;
  }
};

struct AuditDiff {
  /// By part, then by name.
  std::vector<AuditDifference> differences{};
  /// What one of the audits lacks, as those of release 0.1 do: "signatures", "cost".
  std::vector<std::string> not_compared{};

  /// Whether no difference counts.
  bool same() const;
  bool fails_baseline() const;
};

/// Whether the file's content, which may be a stream's, is JSON and so no model. It can be read again.
bool holds_audit(const std::filesystem::path& path);

/// Each is what `--audit` wrote or `rewrite --json` printed, in any release. A rule is followed through its
/// former ids.
AuditDiff diff_audits(const std::filesystem::path& before, const std::filesystem::path& after);

std::string_view to_string(AuditDifference::Part part);
/// "5 -> 6".
std::string change_text(const AuditDifference& difference);
std::string diff_text(const AuditDiff& diff);
std::string diff_json(const AuditDiff& diff);

}  // namespace graft
