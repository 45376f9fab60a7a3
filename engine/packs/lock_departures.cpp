#include "engine/packs/lock_departures.h"

#include <algorithm>
#include <set>

#include "engine/base/text.h"
#include "engine/packs/semver.h"

namespace graft {
namespace {

constexpr std::string_view departs_from = "this run departs from";
constexpr std::string_view does_not_follow = "this run does not follow";

/// Whether --locked would take the pinned pack in this one's place.
bool lock_can_restore(const ImportGraph::Pack& pack, const PinnedPack& pin, const LockFile& lock) {
  if (!pack.allows(pin.identity.version)) return false;
  const std::optional<GitOrigin>& git = pack.location.git;
  // No lock can bring back an earlier text of a file.
  if (!git) return pack.location.builtin != nullptr && !pin.git;
  return std::ranges::any_of(lock.pins_of(*git), [&](const GitOrigin& pinned) {
    return git->is_highest_tag ? is_version_tag(pinned.revision) : pinned.revision == git->revision;
  });
}

std::string describe_content(const PackIdentity& pack, const std::optional<GitOrigin>& git) {
  if (git) return fmt::format("{} ({}, commit {:.12})", pack.version, git->revision, git->commit);
  return fmt::format("{} (sha256 {:.12})", pack.version, pack.sha256);
}

class LockComparison {
 public:
  LockComparison(const ImportGraph& graph, Problems& problems) : graph_(graph), problems_(problems) {}

  /// `expected` are the packs that the lock should have; any other is compared if it is there.
  void compare(const std::filesystem::path& path, const std::vector<size_t>& expected) {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(path, ignored) || !compared_.insert(path).second) return;
    try {
      compare(LockFile::read(path), expected);
    } catch (const Error& error) {
      departures.push_back({path, "", std::nullopt,
                            fmt::format("{} {}, which cannot be read: {}", does_not_follow, path.string(),
                                        error.diagnostics()[0].message)});
      problems_.warning({}, departures.back().message, "write it anew with 'graft packs lock'");
    }
  }

  std::vector<LockDeparture> departures;

 private:
  void compare(const LockFile& lock, const std::vector<size_t>& expected) {
    const std::string opening = fmt::format("{} {}", departs_from, lock.path.string());
    std::vector<std::string> unpinned;
    for (const size_t index : graph_.in_order(graph_.roots())) {
      const PackIdentity& pack = graph_.file(index).identity;
      const PinnedPack* pin = lock.find(pack.name);
      if (pin == nullptr && std::ranges::count(expected, index) > 0) {
        unpinned.push_back(pack.name);
        departures.push_back({lock.path, pack.name, std::nullopt,
                              fmt::format("{}, which does not pin {}", opening, pack.name)});
      }
      if (pin == nullptr || pin->identity.sha256 == pack.sha256) continue;
      const PackLocation& location = graph_.packs()[index].location;
      departures.push_back(
          {lock.path, pack.name, pin->identity,
           fmt::format("{}: it takes '{}' {}, but the lock pins {}", opening, pack.name,
                       describe_content(pack, location.git), describe_content(pin->identity, pin->git))});
      const bool can_go_back = lock_can_restore(graph_.packs()[index], *pin, lock);
      problems_.warning(
          {}, departures.back().message,
          can_go_back ? "add --locked to take what it pins, or run 'graft packs lock' again" : meant_hint);
    }
    if (!unpinned.empty())
      problems_.warning({}, fmt::format("{}, which does not pin {}", opening, list_some(unpinned)),
                        meant_hint);
  }

  static constexpr const char* meant_hint =
      "if that is meant, run 'graft packs lock' again; --locked would refuse it";

  const ImportGraph& graph_;
  Problems& problems_;
  std::set<std::filesystem::path> compared_;
};

}  // namespace

std::vector<LockDeparture> note_lock_departures(const ImportGraph& graph,
                                                const std::vector<std::string>& arguments,
                                                Problems& problems) {
  if (arguments.empty()) return {};
  LockComparison comparison(graph, problems);
  // The one that --locked would read. A lock that lies beside no pack may be meant for other runs.
  const std::filesystem::path main = default_lock_path(arguments);
  comparison.compare(
      main, main == lock_in_current_directory ? std::vector<size_t>() : graph.in_order(graph.roots()));
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::filesystem::path own = default_lock_path({arguments[i]});
    if (own != lock_in_current_directory) comparison.compare(own, graph.in_order({&graph.roots()[i], 1}));
  }
  return std::move(comparison.departures);
}

bool is_lock_departure(const Diagnostic& diagnostic) {
  return diagnostic.message.starts_with(departs_from) || diagnostic.message.starts_with(does_not_follow);
}

}  // namespace graft
