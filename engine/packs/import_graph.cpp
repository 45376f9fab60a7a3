#include "engine/packs/import_graph.h"

#include <algorithm>

#include "engine/base/limits.h"
#include "engine/packs/git_cache.h"
#include "engine/packs/semver.h"

namespace graft {
namespace {

PackLocation locate_inside(const GitOrigin& git, const std::filesystem::path& path) {
  const std::filesystem::path inside = path.lexically_normal().lexically_relative(git.checkout);
  if (inside.empty() || *inside.begin() == "..") fail("this path leads out of the repository {}", git.url);
  if (!std::filesystem::exists(git.checkout / inside))
    fail("{} has no pack {} at {}", git.url, inside.string(), git.revision);
  PackLocation location = locate_pack_at((git.checkout / inside).lexically_normal());
  location.git = git;
  return location;
}

void add_in_order(const ImportGraph& graph, size_t pack, std::vector<bool>& seen,
                  std::vector<size_t>& order) {
  if (seen[pack]) return;
  seen[pack] = true;
  for (const ImportGraph::Edge& edge : graph.packs()[pack].imports)
    add_in_order(graph, edge.pack, seen, order);
  order.push_back(pack);
}

}  // namespace

bool ImportGraph::Pack::allows(const std::string& version) const {
  return std::ranges::all_of(ranges, [&](const std::string& range) { return is_in_range(version, range); });
}

void ImportGraph::add_root(const std::string& argument) {
  problems_.attempt({}, [&] { roots_.push_back(load(locate_pack(argument, builtin_))); });
}

void ImportGraph::add_root(const std::shared_ptr<const SourceFile>& text) {
  problems_.attempt({}, [&] {
    roots_.push_back(add(read_pack_file({&text, 1}, "pack", problems_), {.file = text->path}));
  });
}

std::vector<size_t> ImportGraph::in_order(std::span<const size_t> packs, std::vector<bool> left_out) const {
  std::vector<size_t> order;
  left_out.resize(packs_.size());
  for (const size_t pack : packs) add_in_order(*this, pack, left_out, order);
  return order;
}

RuleIndex ImportGraph::rule_index(std::span<const size_t> packs) const {
  RuleIndex index;
  for (const size_t pack : packs) {
    for (const WrittenRule& rule : file(pack).rules) index.ids.push_back(file(pack).full_id(rule.id));
    for (const FormerId& former : file(pack).former_ids) {
      std::vector<std::string>& successors = index.former_ids[file(pack).full_id(former.id)];
      for (const Word& id : former.successors) successors.push_back(file(pack).full_id(id));
    }
  }
  return index;
}

std::vector<PinnedPack> ImportGraph::pins() const {
  std::vector<PinnedPack> pins;
  for (const size_t pack : in_order(roots_)) pins.push_back({file(pack).identity, packs_[pack].location.git});
  // Every revision that an import names needs its commit, also where two lead to one pack.
  for (const Pack& copy : copies_) {
    if (copy.location.git) pins.push_back({copy.file.identity, copy.location.git});
  }
  return pins;
}

size_t ImportGraph::load(PackLocation location) {
  const auto key =
      location.key() + (location.git ? "@" + location.git->url + "@" + location.git->revision : "");
  if (const auto known = by_location_.find(key); known != by_location_.end()) return known->second;
  if (chain_.size() >= limits::import_depth)
    fail("imports are nested more than {} deep", limits::import_depth);
  if (packs_.size() + copies_.size() >= limits::packs) fail("there are more than {} packs", limits::packs);
  PackFile loaded = read_at(location);
  if (lock_ && location.builtin != nullptr) take_pinned_version(loaded, location);
  const auto same_name = by_name_.find(loaded.identity.name);
  by_location_[key] = same_name == by_name_.end() ? packs_.size() : same_name->second;
  return add(std::move(loaded), location);
}

PackFile ImportGraph::read_at(const PackLocation& location) {
  return read_pack_file(location.read(), location.default_name(), problems_);
}

void ImportGraph::take_pinned_version(PackFile& file, PackLocation& location) {
  const PackIdentity* pin = lock_->find(file.identity.name);
  if (pin == nullptr || pin->sha256 == file.identity.sha256) return;
  for (const BuiltinVersion& kept : builtin_versions(pin->name, builtin_)) {
    if (kept.identity.sha256 != pin->sha256) continue;
    location.builtin = kept.file;
    file = read_at(location);
  }
}

/// In place, since other packs may have imported the newer version already.
bool ImportGraph::take_version_in_range(size_t index) {
  Pack& pack = packs_[index];
  if (lock_ || pack.location.builtin == nullptr) return false;
  for (const BuiltinVersion& kept : builtin_versions(pack.file.identity.name, builtin_)) {
    if (!pack.allows(kept.identity.version)) continue;
    pack.location.builtin = kept.file;
    pack.imports.clear();
    pack.file = read_at(pack.location);
    follow_imports(index, pack.file.imports, pack.location);
    return true;
  }
  return false;
}

size_t ImportGraph::add(PackFile read, const PackLocation& location) {
  if (lock_) problems_.attempt(read.span, [&] { lock_->check(read.identity, location.builtin != nullptr); });
  const std::optional<size_t> importer = chain_.empty() ? std::nullopt : std::optional(chain_.back());
  const auto [named, is_new] = by_name_.emplace(read.identity.name, packs_.size());
  const size_t pack = named->second;
  if (!is_new && file(pack).identity.sha256 != read.identity.sha256) {
    throw Error(
        fmt::format("version conflict: two different packs are named '{}': {}, and {}", read.identity.name,
                    provenance(file(pack), packs_[pack].location, packs_[pack].importer),
                    provenance(read, location, importer)),
        "a run holds one pack of each name; import the same one in both places, or rename one");
  }
  // The same text in another place may import other files, so its imports are followed too.
  const Pack& added = (is_new ? packs_ : copies_).emplace_back(Pack{std::move(read), location, {}, importer});
  follow_imports(pack, added.file.imports, location);
  return pack;
}

void ImportGraph::follow_imports(size_t pack, const std::vector<Import>& imports, const PackLocation& from) {
  chain_.push_back(pack);
  for (const Import& import : imports) {
    problems_.attempt(import.span, [&] {
      const size_t imported = load(locate(import, from));
      const PackIdentity& identity = file(imported).identity;
      if (const auto start = std::ranges::find(chain_, imported); start != chain_.end()) {
        std::string cycle;
        for (const size_t link : std::span(start, chain_.end())) cycle += file(link).identity.name + " -> ";
        throw Error("import cycle: " + cycle + identity.name, "move what they share into a pack of its own");
      }
      packs_[pack].imports.push_back({&import, imported});
      if (!import.version) return;
      const bool fits =
          blaming(import.version->span, [&] { return is_in_range(identity.version, import.version->text); });
      packs_[imported].ranges.push_back(import.version->text);
      if (fits || take_version_in_range(imported)) return;
      fail_at(import.version->span,
              fmt::format("version conflict: '{}' needs '{}' {}, but found {}", file(pack).identity.name,
                          identity.name, import.version->text,
                          provenance(file(imported), packs_[imported].location, std::nullopt)));
    });
  }
  chain_.pop_back();
}

PackLocation ImportGraph::locate(const Import& import, const PackLocation& from) {
  if (import.pack)
    return blaming(import.pack->span, [&] { return locate_named_pack(import.pack->text, builtin_); });
  const std::filesystem::path base = from.file.parent_path();
  if (import.git) return locate_in_git(import, base);
  return blaming(import.path->span, [&] {
    if (from.git) return locate_inside(*from.git, base / import.path->text);
    return locate_pack_at((base.empty() && import.path->text == "-" ? "." : base) / import.path->text);
  });
}

PackLocation ImportGraph::locate_in_git(const Import& import, const std::filesystem::path& base) {
  GitOrigin origin{import.git->text, import.revision.text, ""};
  blaming(import.git->span, [&] { check_git_url(origin.url); });
  blaming(import.revision.span, [&] { check_git_revision(origin.revision); });
  if (lock_) origin.commit = lock_->commit_of(origin.url, origin.revision);
  const std::string key = fmt::format("{}\n{}\n{}", base.string(), origin.url, origin.revision);
  if (!fetched_.contains(key)) fetched_.emplace(key, fetch_from_git(origin, base));
  const GitOrigin& git = fetched_.at(key);
  return locate_inside(git, git.checkout / (import.path ? import.path->text : "."));
}

std::string ImportGraph::provenance(const PackFile& pack, const PackLocation& location,
                                    std::optional<size_t> importer) const {
  const std::string by = importer ? fmt::format(", imported by '{}'", file(*importer).identity.name) : "";
  return fmt::format("{} ({}{})", pack.identity.version, location.description(), by);
}

}  // namespace graft
