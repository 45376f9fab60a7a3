#include "engine/packs/git_imports.h"

#include <algorithm>
#include <utility>

#include "engine/base/text.h"
#include "engine/packs/git_cache.h"
#include "engine/packs/semver.h"

namespace graft {

GitOrigin GitImports::fetch(const Import& import, const std::filesystem::path& base) {
  GitOrigin origin{import.git->text, import.revision.text, ""};
  blaming(import.git->span, [&] { check_git_url(origin.url); });
  const std::filesystem::path inside = import.path ? import.path->text : "";
  Demands& demands =
      demands_[fmt::format("{}\n{}", git_address(origin.url, base), inside.lexically_normal().string())];
  if (origin.revision.empty()) {
    origin.revision = blaming(import.version->span, [&] {
      check_version_range(import.version->text);
      has_new_demands_ |= demands.ranges.insert(import.version->text).second;
      return choose_tag(import, base, demands);
    });
  } else if (is_version_tag(origin.revision)) {
    has_new_demands_ |= demands.tags.insert(origin.revision).second;
  }
  check_git_revision(origin.revision);
  demands.taken.insert(origin.revision);
  if (lock_ != nullptr) origin.commit = lock_->commit_of(origin.url, origin.revision);
  const std::string key = fmt::format("{}\n{}\n{}", base.string(), origin.url, origin.revision);
  if (!fetched_.contains(key)) fetched_.emplace(key, fetch_from_git(origin, base));
  return fetched_.at(key);
}

bool GitImports::needs_another_pass() {
  bool disagrees = false;
  for (auto& [pack, demands] : demands_) {
    disagrees |= demands.taken.size() > 1 && !demands.ranges.empty();
    demands.taken.clear();
  }
  return std::exchange(has_new_demands_, false) && disagrees;
}

std::string GitImports::choose_tag(const Import& import, const std::filesystem::path& base,
                                   const Demands& demands) {
  const std::string& url = import.git->text;
  const std::string& range = import.version->text;
  const std::vector<std::string> ranges(demands.ranges.begin(), demands.ranges.end());
  const std::vector<std::string> tags = tags_of(url, base);
  std::vector<std::string> named = tags;
  std::erase_if(named, [&](const std::string& tag) { return !demands.tags.contains(tag); });
  std::optional<std::string> tag = highest_tag(named, ranges);
  if (!tag) tag = highest_tag(tags, ranges);
  // The imports disagree. Each takes its own, and the conflict is reported with both importers.
  if (!tag) tag = highest_tag(tags, {&range, 1});
  if (tag) return *tag;
  if (lock_ != nullptr) lock_->refuse_revision(url, "a tag in the range " + range);
  throw Error(fmt::format("{} has no tag in the range {}", url, range),
              tags.empty() ? "it has no tags such as v1.2.0; give a 'rev' instead"
                           : "its versions are " + list_some(tags));
}

std::vector<std::string> GitImports::tags_of(const std::string& url, const std::filesystem::path& base) {
  std::vector<std::string> tags;
  if (lock_ != nullptr) {
    for (const PinnedPack& pin : lock_->packs) {
      if (pin.git && pin.git->url == url) tags.push_back(pin.git->revision);
    }
  } else {
    const std::string address = git_address(url, base);
    if (!tags_.contains(address)) tags_.emplace(address, git_tags(url, base));
    tags = tags_.at(address);
  }
  std::erase_if(tags, [](const std::string& tag) { return !is_version_tag(tag); });
  return tags;
}

}  // namespace graft
