#include "engine/audit/sarif_places.h"

#include <algorithm>
#include <cctype>

#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/packs/builtin_packs.h"
#include "engine/packs/git_cache.h"

namespace graft {
namespace {

constexpr const char* repository_base = "%SRCROOT%";

std::string percent_encoded(const std::filesystem::path& path) {
  std::string uri;
  for (const char byte : path.string()) {
    const auto code = static_cast<unsigned char>(byte);
    const bool is_plain =
        std::isalnum(code) != 0 || std::string_view("/-._~").find(byte) != std::string::npos;
    uri += is_plain ? std::string(1, byte) : fmt::format("%{:02X}", code);
  }
  return uri;
}

std::filesystem::path repository_root() {
  std::filesystem::path here = std::filesystem::current_path();
  std::error_code unreadable;
  for (std::filesystem::path folder = here; folder.has_relative_path(); folder = folder.parent_path()) {
    if (std::filesystem::exists(folder / ".git", unreadable)) return folder;
  }
  return here;
}

Json folder_location(const std::filesystem::path& folder) {
  return {{"uri", "file://" + percent_encoded(folder / "")}};
}

}  // namespace

SarifPlaces::SarifPlaces() : root_(repository_root()) { bases_[repository_base] = folder_location(root_); }

Json SarifPlaces::of_span(const SourceSpan& span) {
  if (!known_.contains(span.file)) known_[span.file] = artifact_of_source(*span.file);
  const std::string_view marked = span.text().substr(0, span.text().find('\n'));
  const auto width = static_cast<int>(std::max<size_t>(1, character_count(marked)));
  return {
      {"artifactLocation", known_.at(span.file)},
      {"region",
       {{"startLine", span.line()}, {"startColumn", span.column()}, {"endColumn", span.column() + width}}}};
}

Json SarifPlaces::of_file(const std::filesystem::path& path) {
  return {{"artifactLocation", artifact_at(path)}, {"region", {{"startLine", 1}}}};
}

Json SarifPlaces::artifacts() const {
  return mapped(carried_, [](const auto& entry) { return entry.second; });
}

Json SarifPlaces::artifact_of_source(const SourceFile& file) {
  Json location;
  if (is_builtin_source(file)) {
    bases_["BUILT_IN"] = {{"description", {{"text", "The packs inside graft. They are not files."}}}};
    // In a folder, for tools that ignore the base and would take it for a file of the repository.
    location = {{"uri", "graft-built-in/" + percent_encoded(file.path)}, {"uriBaseId", "BUILT_IN"}};
  } else {
    location = artifact_at(file.path);
  }
  std::error_code absent;
  if (location.value("uriBaseId", "") != repository_base ||
      !std::filesystem::is_regular_file(file.path, absent))
    carried_[location["uri"]] = {{"location", location}, {"contents", {{"text", file.text}}}};
  return location;
}

Json SarifPlaces::artifact_at(const std::filesystem::path& path) {
  if (const std::optional<std::filesystem::path> cache = git_cache_holding(path)) {
    bases_["GIT_CACHE"] = folder_location(*cache);
    return {{"uri", percent_encoded(path.lexically_normal().lexically_relative(*cache))},
            {"uriBaseId", "GIT_CACHE"}};
  }
  std::error_code unreadable;
  const std::filesystem::path real = std::filesystem::weakly_canonical(path, unreadable);
  const std::filesystem::path place = std::filesystem::absolute(unreadable ? path : real);
  const std::filesystem::path inside = place.lexically_relative(root_);
  if (inside.empty() || *inside.begin() == "..") return {{"uri", "file://" + percent_encoded(place)}};
  return {{"uri", percent_encoded(inside)}, {"uriBaseId", repository_base}};
}

}  // namespace graft
