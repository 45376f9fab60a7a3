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

void ImportGraph::read_roots(std::span<const std::string> arguments) {
  read_until_tags_agree([&] {
    for (const std::string& argument : arguments)
      problems_.attempt({}, [&] { roots_.push_back(load_argument(argument)); });
  });
}

void ImportGraph::read_root(const std::shared_ptr<const SourceFile>& text) {
  read_until_tags_agree([&] {
    problems_.attempt({}, [&] {
      roots_.push_back(add(read_pack_file({&text, 1}, "pack", problems_), {.file = text->path}));
    });
  });
}

void ImportGraph::read_until_tags_agree(const std::function<void()>& read) {
  const Problems before = problems_;
  do {
    problems_ = before;
    packs_.clear();
    copies_.clear();
    roots_.clear();
    by_location_.clear();
    by_name_.clear();
    read();
  } while (git_.needs_another_pass());
}

size_t ImportGraph::load_argument(const std::string& argument) {
  const std::optional<GitOrigin> git = pack_in_git(argument);
  if (!git) return load(locate_pack(argument, builtin_));
  Import import{.git = Word{git->url}};
  // No revision starts as these ranges do.
  if (git->revision.find_first_of("^~<>=*") == 0) {
    import.version = Word{git->revision};
  } else {
    check_git_revision(git->revision);
    import.revision.text = git->revision;
  }
  PackLocation location = locate_in_git(import, {});
  if (location.git) location.git->is_argument = true;
  const size_t pack = load(std::move(location));
  require_version(pack, import, argument);
  return pack;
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
  if (location.builtin != nullptr) return read_pack_file(location.read(), location.default_name(), problems_);
  // There may be another pass, and a pipe can be read only once.
  if (!sources_.contains(location.file)) sources_.emplace(location.file, location.read());
  return read_pack_file(sources_.at(location.file), location.default_name(), problems_);
}

void ImportGraph::take_pinned_version(PackFile& file, PackLocation& location) {
  const PinnedPack* pin = lock_->find(file.identity.name);
  if (pin == nullptr || pin->identity.sha256 == file.identity.sha256) return;
  for (const BuiltinVersion& kept : builtin_versions(pin->identity.name, builtin_)) {
    if (kept.identity.sha256 != pin->identity.sha256) continue;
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
      require_version(imported, import, file(pack).identity.name);
    });
  }
  chain_.pop_back();
}

void ImportGraph::require_version(size_t pack, const Import& import, const std::string& asker) {
  if (!import.version) return;
  const Word& range = *import.version;
  const bool fits = blaming(range.span, [&] { return is_in_range(file(pack).identity.version, range.text); });
  packs_[pack].ranges.push_back(range.text);
  if (fits || take_version_in_range(pack)) return;
  const bool chose_tag = import.git && import.revision.text.empty();
  fail_at(range.span,
          fmt::format("version conflict: '{}' needs '{}' {}, but found {}", asker, file(pack).identity.name,
                      range.text, provenance(file(pack), packs_[pack].location, std::nullopt)),
          chose_tag ? "the tag is in range, but the pack's own 'version' is not" : "");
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
  const GitOrigin git = git_.fetch(import, base);
  PackLocation location = locate_inside(git, git.checkout / (import.path ? import.path->text : "."));
  if (import.revision.text.empty()) return location;
  // What is wrong with the pack is reported when it is loaded.
  Problems unreported;
  unreported.attempt({}, [&] {
    const std::string version =
        read_pack_file(location.read(), location.default_name(), unreported).identity.version;
    check_version(version);
    git_.note_version(import, git, version);
  });
  return location;
}

std::string ImportGraph::provenance(const PackFile& pack, const PackLocation& location,
                                    std::optional<size_t> importer) const {
  const std::string by = importer ? fmt::format(", imported by '{}'", file(*importer).identity.name) : "";
  return fmt::format("{} ({}{})", pack.identity.version, location.description(), by);
}

}  // namespace graft
