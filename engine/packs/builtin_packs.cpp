#include "engine/packs/builtin_packs.h"

#include <algorithm>
#include <filesystem>

#include "engine/packs/pack_file.h"
#include "engine/packs/semver.h"
#include "engine/rules/keys.h"

namespace graft {
namespace {

bool is_current(const EmbeddedFile& file) {
  return std::filesystem::path(file.path).parent_path() == "rules";
}

std::string file_name_of(const EmbeddedFile& file) { return std::filesystem::path(file.path).filename(); }

}  // namespace

std::vector<std::string> builtin_pack_names(BuiltinFiles files) {
  std::vector<std::string> names;
  for (const EmbeddedFile& file : files) {
    if (is_current(file)) names.push_back(builtin_pack_name(file));
  }
  return names;
}

const EmbeddedFile* find_builtin_pack(std::string_view name, BuiltinFiles files) {
  const auto found = std::ranges::find_if(
      files, [&](const EmbeddedFile& file) { return is_current(file) && builtin_pack_name(file) == name; });
  return found != files.end() ? &*found : nullptr;
}

std::vector<BuiltinVersion> builtin_versions(std::string_view name, BuiltinFiles files) {
  std::vector<BuiltinVersion> versions;
  for (const EmbeddedFile& file : files) {
    if (!(is_current(file) || is_superseded(file)) || builtin_pack_name(file) != name) continue;
    Problems problems;
    const std::shared_ptr<const SourceFile> source = builtin_source(file);
    versions.push_back({read_pack_file({&source, 1}, std::string(name), problems).identity, &file});
    problems.warnings_or_fail();
  }
  std::ranges::stable_sort(versions, [](const BuiltinVersion& a, const BuiltinVersion& b) {
    return is_newer(a.identity.version, b.identity.version);
  });
  return versions;
}

std::vector<UnsoundRule> unsound_rules(BuiltinFiles files) {
  const auto file = std::ranges::find(files, "rules/superseded/unsound.yaml", &EmbeddedFile::path);
  if (file == files.end()) return {};
  Problems problems;
  const Yaml document = parse_yaml(builtin_source(*file), problems);
  check_format_version(document);
  std::vector<UnsoundRule> rules;
  for (const Yaml& entry : required(document, "rules", "list of unsound rules").as_items()) {
    entry.check_keys("an unsound rule", keys::unsound_rule, problems);
    const auto text = [&](std::string_view key) { return required(entry, key, "unsound rule").as_text(); };
    rules.push_back({text("rule"), text("version"), text("reason")});
  }
  problems.warnings_or_fail();
  return rules;
}

std::string builtin_pack_name(const EmbeddedFile& file) {
  const std::string stem = std::filesystem::path(file.path).stem();
  return stem.substr(0, stem.find('@'));
}

std::shared_ptr<const SourceFile> builtin_source(const EmbeddedFile& file) {
  return yaml_source(file_name_of(file), file.content);
}

bool is_superseded(const EmbeddedFile& file) {
  return file.path.starts_with("rules/superseded/") && file.path.find('@') != std::string_view::npos;
}

bool is_builtin_file_name(std::string_view file_name) {
  return std::ranges::any_of(embedded_files(), [&](const EmbeddedFile& file) {
    return (is_current(file) || is_superseded(file)) && file_name_of(file) == file_name;
  });
}

bool is_builtin_source(const SourceFile& source) {
  return std::ranges::any_of(embedded_files(), [&](const EmbeddedFile& file) {
    return file_name_of(file) == source.path && file.content == source.text;
  });
}

}  // namespace graft
