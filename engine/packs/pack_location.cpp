#include "engine/packs/pack_location.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <iterator>

#include "engine/base/file_endings.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/packs/git_cache.h"
#include "engine/packs/pack_file.h"

namespace graft {
namespace {

std::filesystem::file_type type_at(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::status(path, ignored).type();
}

bool is_directory_at(const std::filesystem::path& path) {
  return type_at(path) == std::filesystem::file_type::directory;
}
bool is_file_at(const std::filesystem::path& path) {
  return type_at(path) == std::filesystem::file_type::regular;
}
bool is_main_file(const std::filesystem::path& path) {
  return path.stem() == "pack" && has_yaml_extension(path);
}

/// Sorted, and without hidden ones.
std::vector<std::filesystem::path> entries_of(const std::filesystem::path& directory) {
  std::vector<std::filesystem::path> entries;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(directory, ignored)) {
    if (!entry.path().filename().string().starts_with('.')) entries.push_back(entry.path());
  }
  std::ranges::sort(entries);
  return entries;
}

std::vector<std::filesystem::path> yaml_files_in(const std::filesystem::path& directory) {
  std::vector<std::filesystem::path> files = entries_of(directory);
  std::erase_if(files, [](const std::filesystem::path& path) {
    return !has_yaml_extension(path) || !is_file_at(path);
  });
  return files;
}

std::vector<std::string> search_path() {
  const char* value = std::getenv("GRAFT_PATH");
  std::vector<std::string> directories = split(value != nullptr ? value : "", ':');
  std::erase(directories, "");
  return directories;
}

std::optional<PackLocation> find_installed_pack(const std::string& name) {
  for (const std::string& directory : search_path()) {
    for (const char* extension : {".yaml", ".yml", ""}) {
      const std::filesystem::path path = std::filesystem::path(directory) / (name + extension);
      if (is_file_at(path) || is_directory_at(path)) return locate_pack_at(path);
    }
  }
  return std::nullopt;
}

[[noreturn]] void refuse_pack_name(const std::string& name, std::string_view places) {
  std::vector<std::string> known = builtin_pack_names();
  std::ranges::copy(installed_pack_names(), std::back_inserter(known));
  const std::string nearest = did_you_mean(name, known);
  throw Error(fmt::format("there is no pack '{}' {}", name, places),
              nearest.empty() ? "'graft packs' lists those there are" : nearest);
}

void add_installed_names(const std::filesystem::path& directory, const std::string& team,
                         std::vector<std::string>& names) {
  for (const std::filesystem::path& entry : entries_of(directory)) {
    if (!is_directory_at(entry)) {
      if (has_yaml_extension(entry)) names.push_back(team + entry.stem().string());
    } else if (std::ranges::any_of(yaml_files_in(entry), is_main_file)) {
      names.push_back(team + entry.filename().string());
    } else if (team.empty()) {
      add_installed_names(entry, entry.filename().string() + "/", names);
    }
  }
}

/// Where the repository's path starts, after the host and so after any "user@". Nothing for a plain path.
std::optional<size_t> start_of_remote_path(const std::string& url) {
  if (is_git_path(url)) return std::nullopt;
  const size_t colon = url.find(':');
  return url.compare(colon, 3, "://") == 0 ? std::min(url.find('/', colon + 3), url.size()) : colon;
}

}  // namespace

std::string PackLocation::key() const {
  if (builtin != nullptr) return builtin_pack_name(*builtin);
  std::error_code problem;
  const std::filesystem::path real = std::filesystem::canonical(file, problem);
  return problem ? "/" + file.string() : real.string();
}

std::string PackLocation::description() const {
  if (git) return fmt::format("{} at {}", git->url, git->revision);
  return builtin != nullptr ? "built in" : file.string();
}

std::string PackLocation::default_name() const {
  if (builtin != nullptr) return builtin_pack_name(*builtin);
  if (file == "-") return "pack";
  const std::filesystem::path folder = std::filesystem::absolute(file).lexically_normal().parent_path();
  return is_main_file(file) ? folder.filename() : file.stem();
}

std::vector<std::filesystem::path> PackLocation::files() const {
  if (file.empty()) return {};
  if (!is_main_file(file)) return {file};
  std::vector<std::filesystem::path> paths = yaml_files_in(file.parent_path() / "rules");
  paths.insert(paths.begin(), file);
  return paths;
}

std::vector<std::shared_ptr<const SourceFile>> PackLocation::read() const {
  if (builtin != nullptr) return {builtin_source(*builtin)};
  return mapped(files(), read_yaml_source);
}

std::vector<std::string> installed_pack_names() {
  std::vector<std::string> names;
  for (const std::string& directory : search_path()) add_installed_names(directory, "", names);
  return names;
}

PackLocation locate_named_pack(const std::string& name, BuiltinFiles builtin) {
  check_pack_name(name);
  if (const EmbeddedFile* file = find_builtin_pack(name, builtin)) return {.builtin = file};
  const std::optional<PackLocation> location = find_installed_pack(name);
  if (!location) refuse_pack_name(name, "built in or under GRAFT_PATH");
  return *location;
}

PackLocation locate_pack_at(const std::filesystem::path& path) {
  if (is_file_at(path)) return {.file = path};
  if (type_at(path) == std::filesystem::file_type::not_found)
    fail("there is no file or directory {}", path.string());
  if (!is_directory_at(path)) fail("{} is not a file that can hold a pack", path.string());
  const std::vector<std::filesystem::path> files = yaml_files_in(path);
  if (const auto main = std::ranges::find_if(files, is_main_file); main != files.end())
    return {.file = *main};
  if (files.size() == 1) return {.file = files[0]};
  const std::vector<std::string> names(files.begin(), files.end());
  throw Error(fmt::format("the directory {} has no pack.yaml", path.string()),
              names.empty() ? "" : "name one of " + list_some(names));
}

PackLocation locate_pack(const std::string& argument, BuiltinFiles builtin) {
  if (const EmbeddedFile* file = find_builtin_pack(argument, builtin)) return {.builtin = file};
  if (argument == "-" || type_at(argument) == std::filesystem::file_type::fifo) return {.file = argument};
  if (type_at(argument) != std::filesystem::file_type::not_found || has_yaml_extension(argument))
    return locate_pack_at(argument);
  const std::optional<PackLocation> location =
      argument.empty() ? std::nullopt : find_installed_pack(argument);
  if (!location && start_of_remote_path(argument)) {
    throw Error(fmt::format("there is no pack '{}'", argument),
                "for a git repository, write URL@REV, with a tag, a branch or a commit");
  }
  if (!location) refuse_pack_name(argument, "built in, at that path or under GRAFT_PATH");
  return *location;
}

std::optional<GitOrigin> pack_in_git(const std::string& argument, const std::filesystem::path& base) {
  size_t sign = argument.rfind('@');
  if (sign == std::string::npos || type_at(base / argument) != std::filesystem::file_type::not_found ||
      find_installed_pack(argument))
    return std::nullopt;
  const std::optional<size_t> start = start_of_remote_path(argument);
  if (!start && has_yaml_extension(argument)) return std::nullopt;
  // A revision may hold an '@' too.
  while (!start && sign != std::string::npos && sign > 0 && !is_directory_at(base / argument.substr(0, sign)))
    sign = argument.rfind('@', sign - 1);
  if (sign == std::string::npos || sign <= start.value_or(0)) return std::nullopt;
  return GitOrigin{argument.substr(0, sign), argument.substr(sign + 1), ""};
}

bool has_yaml_extension(const std::filesystem::path& path) {
  const std::string extension = lowercase_ending(path);
  return extension == ".yaml" || extension == ".yml";
}

}  // namespace graft
