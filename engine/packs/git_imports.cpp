#include "engine/packs/git_imports.h"

#include <algorithm>
#include <utility>

#include "engine/base/limits.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/packs/git_cache.h"
#include "engine/packs/semver.h"

namespace graft {
namespace {

/// A change may take two passes to reach each further level of imports.
constexpr int most_import_passes = 2 * limits::import_depth;

/// The same for all ways to name one pack of one repository.
std::string key_of_git_pack(const Import& import, const GitOrigin& origin) {
  std::filesystem::path inside = std::filesystem::path("/") / (import.path ? import.path->text : "");
  if (inside.stem() == "pack" && has_yaml_extension(inside)) inside.remove_filename();
  return fmt::format("{}\n{}", origin.repository, (inside / "").lexically_normal().string());
}

}  // namespace

GitOrigin GitImports::fetch(const Import& import, const std::filesystem::path& base) {
  GitOrigin origin{import.git->text, import.revision.text, ""};
  blaming(import.git->span, [&] { check_git_url(origin.url); });
  origin.repository = git_repository(origin.url, base);
  if (origin.revision.empty()) blaming(import.version->span, [&] { choose_revision(import, base, origin); });
  check_git_revision(origin.revision);
  if (lock_ != nullptr) origin.commit = lock_->commit_of(origin);
  const std::string key = fmt::format("{}\n{}\n{}", base.string(), origin.url, origin.revision);
  if (!fetched_.contains(key)) fetched_.emplace(key, fetch_from_git(origin, base));
  origin.commit = fetched_.at(key).commit;
  origin.checkout = fetched_.at(key).checkout;
  return origin;
}

void GitImports::note_version(const Import& import, const GitOrigin& origin, const std::string& version) {
  const std::string pack = key_of_git_pack(import, origin);
  for (Demands* demands : {&demands_[pack], &expected_[pack]}) demands->revisions[origin.revision] = version;
}

bool GitImports::needs_another_pass() {
  std::vector<std::string> unsettled;
  for (const Choice& choice : std::exchange(choices_, {})) {
    if (!stands(choice)) unsettled.push_back(choice.origin.url);
  }
  expected_ = std::exchange(demands_, {});
  if (unsettled.empty()) return false;
  if (++passes_ < most_import_passes) return true;
  sort_and_deduplicate(unsettled);
  throw Error(fmt::format("the version of {} never settles: each choice brings imports that call for another",
                          list_some(unsettled)),
              "narrow the 'version' of its import, or give a 'rev'");
}

void GitImports::choose_revision(const Import& import, const std::filesystem::path& base, GitOrigin& origin) {
  const std::string& range = import.version->text;
  check_version_range(range);
  Choice choice{key_of_git_pack(import, origin), range, origin, base};
  Demands& expected = expected_[choice.pack];
  for (Demands* demands : {&demands_[choice.pack], &expected}) demands->ranges.insert(range);
  origin.revision = choice.origin.revision = best_revision(choice, expected);
  origin.is_highest_tag = !expected.revisions.contains(origin.revision);
  choices_.push_back(std::move(choice));
  if (!origin.revision.empty()) return;
  if (lock_ != nullptr) lock_->refuse_revision(origin.url, "a tag in the range " + range);
  const std::vector<std::string> tags = tags_of(origin, base);
  throw Error(fmt::format("{} has no tag in the range {}", origin.url, range),
              tags.empty() ? "it has no tags such as v1.2.0; give a 'rev' instead"
                           : "its versions are " + list_some(tags));
}

std::string GitImports::best_revision(const Choice& choice, const Demands& demands) {
  const std::vector<std::string> ranges(demands.ranges.begin(), demands.ranges.end());
  for (const auto& named : demands.revisions) {
    const auto allows = [&](const std::string& range) { return is_in_range(named.second, range); };
    if (std::ranges::all_of(ranges, allows)) return named.first;
  }
  const std::vector<std::string> tags = tags_of(choice.origin, choice.base);
  if (const std::optional<std::string> tag = highest_tag(tags, ranges)) return *tag;
  // The imports disagree. Each takes its own, and the conflict is reported with both importers.
  return highest_tag(tags, {&choice.range, 1}).value_or("");
}

bool GitImports::stands(const Choice& choice) {
  try {
    return best_revision(choice, demands_.at(choice.pack)) == choice.origin.revision;
  } catch (const Error&) {
    // The next pass meets this error at its import.
    return false;
  }
}

std::vector<std::string> GitImports::tags_of(const GitOrigin& origin, const std::filesystem::path& base) {
  if (lock_ == nullptr && !tags_.contains(origin.repository))
    tags_.emplace(origin.repository, git_tags(origin.url, base));
  std::vector<std::string> tags =
      lock_ != nullptr ? mapped(lock_->pins_of(origin), &GitOrigin::revision) : tags_.at(origin.repository);
  std::erase_if(tags, [](const std::string& tag) { return !is_version_tag(tag); });
  return tags;
}

}  // namespace graft
